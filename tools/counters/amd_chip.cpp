// AMD's counters, from GPUPerfAPI's counter library.
#include <charconv>
#include <optional>

#include "chip.hpp"
#include "gpa_library.hpp"

namespace nvprof::frames {
namespace {

/// GPUPerfAPI accepts only device ids, so the largest chip of a generation represents it.
struct Generation {
  const char* name;
  const char* architecture;
  std::uint16_t device_id;
};

constexpr Generation generations[] = {
    {"gfx8", "polaris", 0x67DF},  {"gfx9", "vega", 0x687F},   {"gfx10", "rdna1", 0x731F},
    {"gfx10.3", "rdna2", 0x73BF}, {"gfx11", "rdna3", 0x744C}, {"gfx12", "rdna4", 0x7550},
};

/// Indexed by GpaUsageType.
constexpr const char* units[] = {"ratio", "percent", "cycles", "ms", "bytes", "count", "KiB", "ns"};

/// The prefixes of a device id. `lspci -n` prints the second, which is AMD's vendor id.
constexpr std::string_view id_prefixes[] = {"0x", "1002:"};

std::optional<std::uint16_t> parse_device_id(const std::string& name) {
  const std::string lower = to_lower_case(name);
  for (const Generation& generation : generations) {
    if (lower == generation.name || lower == generation.architecture) return generation.device_id;
  }
  for (const std::string_view prefix : id_prefixes) {
    if (!lower.starts_with(prefix)) continue;
    std::uint16_t id = 0;
    const char* end = lower.data() + lower.size();
    const auto [rest, error] = std::from_chars(lower.data() + prefix.size(), end, id, 16);
    if (error == std::errc() && rest == end) return id;
  }
  return std::nullopt;
}

class AmdChip final : public Chip {
 public:
  AmdChip(std::uint16_t device_id, const std::string& library)
      : gpa_(library),
        device_id_(device_id),
        context_(gpa_.open_context(device_id), gpa_.close_context) {
    if (!context_) throw_unsupported_chip();
    std::uint32_t count = 0;
    GpaLibrary::check_status("GpaCounterLibGetNumCounters", gpa_.get_count(context_.get(), &count));
    for (std::uint32_t index = 0; index < count; ++index)
      counters_.push_back(describe_counter(index));
  }

  std::string get_title() const override {
    std::string text = std::format("AMD device {:#06x}", device_id_);
    for (const Generation& generation : generations) {
      if (generation.device_id == device_id_) text += std::format(" ({})", generation.name);
    }
    return text + " in GPUPerfAPI " + format_version(gpa_.version);
  }

  std::vector<Counter> get_counters() const override { return counters_; }

  Counter find_counter(const std::string& name) const override {
    return counters_[find_counter_index(name)];
  }

  std::size_t count_passes(const std::vector<Counter>& counters) override {
    std::vector<std::uint32_t> indices;
    indices.reserve(counters.size());
    for (const Counter& counter : counters) indices.push_back(find_counter_index(counter.name));
    std::uint32_t pass_count = 0;
    GpaLibrary::check_status(
        "GpaCounterLibGetPassCount",
        gpa_.get_pass_count(context_.get(), indices.data(),
                            static_cast<std::uint32_t>(indices.size()), &pass_count));
    return pass_count;
  }

 private:
  /// Returns the index of the counter `name`, ignoring case as GPUPerfAPI does.
  std::uint32_t find_counter_index(const std::string& name) const {
    const std::string lower_name = to_lower_case(name);
    for (std::uint32_t index = 0; index < counters_.size(); ++index) {
      if (to_lower_case(counters_[index].name) == lower_name) return index;
    }
    throw_unknown_counter(name);
  }

  Counter describe_counter(std::uint32_t index) const {
    const auto query_text = [&](const char* call, GpaLibrary::TextQuery query) {
      const char* result = nullptr;
      GpaLibrary::check_status(call, query(context_.get(), index, &result));
      return copy_nullable_string(result);
    };
    int usage = 0;
    GpaLibrary::check_status("GpaCounterLibGetCounterUsageType",
                             gpa_.get_usage(context_.get(), index, &usage));
    return {.name = query_text("GpaCounterLibGetCounterName", gpa_.get_name),
            .unit = static_cast<std::size_t>(usage) < std::size(units) ? units[usage] : "",
            .description = query_text("GpaCounterLibGetCounterDescription", gpa_.get_description),
            .group = query_text("GpaCounterLibGetCounterGroup", gpa_.get_group)};
  }

  GpaLibrary gpa_;
  std::uint16_t device_id_;
  std::unique_ptr<void, decltype(GpaLibrary::close_context)> context_;
  std::vector<Counter> counters_;
};

}  // namespace

bool is_amd_chip_name(const std::string& name) {
  const std::string lower = to_lower_case(name);
  return parse_device_id(name) || lower.starts_with("gfx") || lower.starts_with("rdna") ||
         lower.starts_with(id_prefixes[0]) || lower.starts_with(id_prefixes[1]);
}

std::unique_ptr<Chip> open_amd_chip(const std::string& name, const std::string& library) {
  if (const auto id = parse_device_id(name)) return std::make_unique<AmdChip>(*id, library);
  std::vector<std::string> generation_names;
  for (const Generation& generation : generations) generation_names.emplace_back(generation.name);
  throw Failure(std::format("unknown chip \"{}\"; for AMD give {}, or a device id, as 0x744c", name,
                            join_with_commas(generation_names)));
}

std::vector<std::string> list_amd_chips(const std::string& library) {
  const GpaLibrary gpa(library);
  std::vector<std::string> names;
  for (const Generation& generation : generations) {
    if (GpaLibrary::Context context = gpa.open_context(generation.device_id)) {
      gpa.close_context(context);
      names.emplace_back(generation.name);
    }
  }
  return names;
}

}  // namespace nvprof::frames
