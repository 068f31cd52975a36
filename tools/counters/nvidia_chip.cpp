// NVIDIA's metrics, from CUPTI's profiler host API.
#include <algorithm>
#include <map>
#include <tuple>

#include "chip.hpp"
#include "common/cupti_library.hpp"
#include "cupti_host.hpp"

namespace nvprof::frames {
namespace {

/// Loads CUPTI, and calls the function that belongs to each parameter struct in `Calls`.
template <class... Calls>
class CuptiCalls {
 public:
  explicit CuptiCalls(const std::string& path) {
    library_.open(path.c_str(), {12, 6});
    (library_.require({Calls::function}, std::get<Function<Calls>>(functions_)), ...);
    if (const Error error = library_.finish()) {
      throw Failure(std::format("{} (--cupti names the library)", error.message()));
    }
    // CUPTI loads further libraries and never closes them, so it must stay loaded.
    library_.leave_loaded();
  }

  template <class Call>
  int try_call(Call& call) const noexcept {
    return std::get<Function<Call>>(functions_)(&call);
  }

  void check(const char* function, int result) const {
    if (const Error error = library_.check(function, result)) throw Failure(error.message());
  }

  template <class Call>
  void operator()(Call& call) const {
    check(Call::function, try_call(call));
  }

  std::string get_title() const { return "CUPTI " + format_version(library_.toolkit()); }

 private:
  template <class Call>
  using Function = int (*)(Call*);

  detail::CuptiLibrary library_;
  std::tuple<Function<Calls>...> functions_;
};

using Cupti = CuptiCalls<cupti::SupportedChips, cupti::Initialize, cupti::Deinitialize,
                         cupti::BaseMetrics, cupti::SubMetrics, cupti::MetricProperties,
                         cupti::AddMetrics, cupti::ImageSize, cupti::Image, cupti::Passes>;

/// Returns all chips that CUPTI lists, including those that it cannot profile.
std::vector<std::string> list_known_chips(const Cupti& api) {
  cupti::SupportedChips chips;
  api(chips);
  return {chips.names, chips.names + chips.count};
}

struct CloseHost {
  void operator()(void* host) const noexcept {
    cupti::Deinitialize deinitialize;
    deinitialize.host = host;
    api.try_call(deinitialize);
  }
  const Cupti& api;
};
using Host = std::unique_ptr<void, CloseHost>;

/// Creates the profiler host object for `chip`. Returns null if CUPTI cannot profile it.
Host open_host(const Cupti& api, const std::string& chip) {
  cupti::Initialize initialize;
  initialize.chip = chip.c_str();
  const int result = api.try_call(initialize);
  if (result == cupti::not_supported) return {nullptr, {api}};
  api.check(cupti::Initialize::function, result);
  return {initialize.host, {api}};
}

/// Returns CUPTI's spelling of the chip `name`, which is matched ignoring case.
std::string find_chip_name(const Cupti& api, const std::string& name) {
  for (const std::string& chip : list_known_chips(api)) {
    if (to_lower_case(chip) == to_lower_case(name)) return chip;
  }
  throw Failure(
      std::format("{} does not support the chip \"{}\"; see --list-chips", api.get_title(), name));
}

/// Returns the default suffix for a metric of `type`. CUPTI needs a suffix to schedule a metric
/// and, before version 13, to describe it.
const char* get_default_suffix(cupti::MetricType type) {
  if (type == cupti::MetricType::counter) return ".sum";
  return type == cupti::MetricType::ratio ? ".ratio" : ".avg.pct_of_peak_sustained_elapsed";
}

/// Returns those of `suffixes` that do not extend another. A counter has dozens of suffixes, but
/// only a few such roots.
std::vector<std::string> find_root_suffixes(const std::vector<std::string>& suffixes) {
  std::vector<std::string> roots;
  for (const std::string& suffix : suffixes) {
    const auto extends = [&](const std::string& other) { return suffix.starts_with(other + '.'); };
    if (std::ranges::none_of(suffixes, extends)) roots.push_back(suffix);
  }
  return roots;
}

class NvidiaChip final : public Chip {
 public:
  NvidiaChip(const std::string& name, const std::string& library)
      : cupti_(library), name_(find_chip_name(cupti_, name)), host_(open_host(cupti_, name_)) {
    using cupti::MetricType;
    if (!host_) throw_unsupported_chip();
    for (const MetricType type : {MetricType::counter, MetricType::ratio, MetricType::throughput}) {
      auto base = make_host_parameters<cupti::BaseMetrics>();
      base.type = type;
      cupti_(base);
      for (std::size_t index = 0; index < base.count; ++index) metrics_[base.names[index]] = type;
    }
  }

  std::string get_title() const override { return name_ + " in " + cupti_.get_title(); }

  std::vector<Counter> get_counters() const override {
    std::vector<Counter> counters;
    for (const auto& [name, type] : metrics_) {
      counters.push_back(describe_counter(name + get_default_suffix(type)));
      counters.back().name = name;
    }
    return counters;
  }

  Counter find_counter(const std::string& name) const override {
    // Strip suffixes one at a time, because some base names contain dots.
    std::string base = name;
    while (!metrics_.contains(base)) {
      const std::size_t dot = base.rfind('.');
      if (dot == std::string::npos) throw_unknown_counter(name);
      base.resize(dot);
    }
    auto sub = make_host_parameters<cupti::SubMetrics>();
    sub.type = metrics_.at(base);
    const std::string default_name = base + get_default_suffix(sub.type);
    if (name == base) return describe_counter(default_name);

    sub.metric = default_name.c_str();
    cupti_(sub);
    const std::vector<std::string> suffixes(sub.suffixes, sub.suffixes + sub.count);
    const std::string suffix = name.substr(base.size());
    if (!std::ranges::contains(suffixes, suffix)) {
      throw Failure(std::format("{} has no suffix \"{}\"; try {}", base, suffix,
                                join_with_commas(find_root_suffixes(suffixes))));
    }
    return describe_counter(name);
  }

  std::size_t count_passes(const std::vector<Counter>& counters) override {
    std::vector<const char*> names;
    names.reserve(counters.size());
    for (const Counter& counter : counters) names.push_back(counter.name.c_str());
    auto add = make_host_parameters<cupti::AddMetrics>();
    add.names = names.data();
    add.count = names.size();
    const int result = cupti_.try_call(add);
    if (result == cupti::not_supported) {
      throw Failure(get_title() + " cannot schedule these counters together");
    }
    cupti_.check(cupti::AddMetrics::function, result);
    auto size = make_host_parameters<cupti::ImageSize>();
    cupti_(size);
    std::vector<std::uint8_t> bytes(size.bytes);
    auto image = make_host_parameters<cupti::Image>();
    cupti::Passes passes;
    passes.bytes = image.bytes = bytes.size();
    passes.image = image.image = bytes.data();
    cupti_(image);
    cupti_(passes);
    return passes.count;
  }

 private:
  template <class Call>
  Call make_host_parameters() const noexcept {
    Call call;
    call.host = host_.get();
    return call;
  }

  Counter describe_counter(const std::string& name) const {
    auto metric = make_host_parameters<cupti::MetricProperties>();
    metric.metric = name.c_str();
    cupti_(metric);
    return {.name = name,
            .unit = copy_nullable_string(metric.unit),
            .description = copy_nullable_string(metric.description),
            .group = copy_nullable_string(metric.hardware_unit)};
  }

  Cupti cupti_;
  std::string name_;
  Host host_;
  std::map<std::string, cupti::MetricType> metrics_;  ///< By base name.
};

}  // namespace

std::unique_ptr<Chip> open_nvidia_chip(const std::string& name, const std::string& library) {
  return std::make_unique<NvidiaChip>(name, library);
}

std::vector<std::string> list_nvidia_chips(const std::string& library) {
  const Cupti api(library);
  std::vector<std::string> chips;
  for (const std::string& chip : list_known_chips(api)) {
    if (open_host(api, chip)) chips.push_back(chip);
  }
  return chips;
}

}  // namespace nvprof::frames
