#include "listing.hpp"

#include <algorithm>
#include <format>
#include <optional>

#include "chip.hpp"
#include "common/failure.hpp"
#include "common/io.hpp"
#include "common/table.hpp"
#include "machine.hpp"
#include "output/export_writers.hpp"

namespace nvprof::frames {
namespace {

struct Listing {
  std::vector<CounterList> lists;
  bool can_sample = false;
  std::optional<std::uint64_t> passes = {};
};

bool matches_filters(const Counter& counter, const std::vector<std::string>& filters) {
  const std::string text =
      to_lower_case(counter.name + '\n' + counter.group + '\n' + counter.description);
  return std::ranges::all_of(
      filters, [&](const std::string& filter) { return text.contains(to_lower_case(filter)); });
}

Listing make_chip_listing(const CountersOptions& options) {
  const std::unique_ptr<Chip> chip = is_amd_chip_name(options.chip)
                                         ? open_amd_chip(options.chip, options.gpuperfapi)
                                         : open_nvidia_chip(options.chip, options.cupti);
  if (options.passes.empty())
    return {.lists = {{.source = chip->get_title(), .counters = chip->get_counters()}}};
  std::vector<Counter> selected;
  for (const std::string& name : options.passes) {
    Counter counter = chip->find_counter(name);
    if (!std::ranges::contains(selected, counter.name, &Counter::name))
      selected.push_back(std::move(counter));
  }
  return {.lists = {{.source = chip->get_title(), .counters = selected}},
          .passes = chip->count_passes(selected)};
}

void write_optional(detail::JsonWriter& json, std::string_view key, const std::string& text) {
  text.empty() ? json.write_null(key) : json.write_text(key, text);
}

std::string format_listing_json(const Listing& listing) {
  std::string text;
  detail::JsonWriter json(text);
  json.write_object({}, [&] {
    json.write_flag("can_sample", listing.can_sample);
    json.write_integer("passes", listing.passes);
    json.write_objects("sources", listing.lists, [&](const CounterList& list) {
      json.write_text("name", list.source);
      write_optional(json, "unavailable", list.unavailable_reason);
      json.write_objects("counters", list.counters, [&](const Counter& counter) {
        json.write_text("name", counter.name);
        write_optional(json, "unit", counter.unit);
        write_optional(json, "group", counter.group);
        json.write_text("description", counter.description);
        write_optional(json, "unavailable", counter.unavailable_reason);
      });
    });
  });
  return text + '\n';
}

void write_list(std::string& out, const CounterList& list) {
  out += make_printable(list.source) + ": ";
  if (!list.unavailable_reason.empty()) {
    out += "unavailable: " + make_printable(list.unavailable_reason) + "\n\n";
    return;
  }
  Table table("Counter", {"Unit"});
  std::size_t available_count = 0;
  for (const Counter& counter : list.counters) {
    if (counter.unavailable_reason.empty()) ++available_count;
    table.add(counter.name, {make_printable(counter.unit)},
              counter.unavailable_reason.empty() ? counter.description
                                                 : "unavailable: " + counter.unavailable_reason);
  }
  if (available_count != list.counters.size()) out += std::format("{} of ", available_count);
  out += format_plural(list.counters.size(), "counter") + '\n';
  table.write(out);
  out += '\n';
}

std::string format_listing_text(const Listing& listing) {
  std::string out;
  for (const CounterList& list : listing.lists) write_list(out, list);
  if (listing.passes) {
    out += std::format("Passes needed: {}\n", *listing.passes);
  }
  return out + (listing.can_sample
                    ? "A GPU vendor's own counters can be listed with --chip, but not sampled.\n"
                    : "nvprof lists these counters; sampling them is not supported.\n");
}

/// Prints the chips of each library named in `options`. If none is named, searches for both
/// libraries, and a missing one is not an error.
void list_chips(const CountersOptions& options) {
  const bool search_all = options.cupti.empty() && options.gpuperfapi.empty();
  std::string out;
  const auto append_vendor = [&](const char* vendor, auto& list_vendor_chips,
                                 const std::string& library) {
    if (!search_all && library.empty()) return;
    try {
      out += vendor + make_printable(join_with_commas(list_vendor_chips(library))) + '\n';
    } catch (const Failure& failure) {
      if (!search_all) throw;
      out += vendor + make_printable(std::string("unavailable: ") + failure.what()) + '\n';
    }
  };
  append_vendor("NVIDIA: ", list_nvidia_chips, options.cupti);
  append_vendor("AMD: ", list_amd_chips, options.gpuperfapi);
  write_file("-", out);
}

}  // namespace

void run_counters(const CountersOptions& options) {
  if (options.list_chips) return list_chips(options);
  Listing listing = options.chip.empty()
                        ? Listing{.lists = list_machine_counters(), .can_sample = true}
                        : make_chip_listing(options);
  for (CounterList& list : listing.lists) {
    std::erase_if(list.counters, [&](const Counter& counter) {
      return !matches_filters(counter, options.filters);
    });
  }
  write_file("-", options.json ? format_listing_json(listing) : format_listing_text(listing));
}

}  // namespace nvprof::frames
