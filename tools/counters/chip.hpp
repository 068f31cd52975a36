// The hardware counters of a GPU chip, as its vendor's library describes them without a GPU. Every
// function here throws `Failure` on error.
#pragma once

#include <format>
#include <memory>

#include "common/dynamic_library.hpp"
#include "common/failure.hpp"
#include "counter_list.hpp"

namespace nvprof::frames {

/// Describes the counters of one chip.
class Chip {
 public:
  Chip() = default;
  Chip(const Chip&) = delete;
  Chip& operator=(const Chip&) = delete;
  virtual ~Chip() = default;

  /// Returns the chip's name, with the name and version of the vendor's library.
  virtual std::string get_title() const = 0;
  /// Returns all counters of the chip.
  virtual std::vector<Counter> get_counters() const = 0;

  /// Returns the counter that the user's `name` selects, with the full name that `count_passes`
  /// needs.
  virtual Counter find_counter(const std::string& name) const = 0;

  /// Returns how many passes are needed to read `counters`, which must be non-empty and unique.
  virtual std::size_t count_passes(const std::vector<Counter>& counters) = 0;

 protected:
  [[noreturn]] void throw_unsupported_chip() const {
    throw Failure(std::format("{} is not supported; see --list-chips", get_title()));
  }
  [[noreturn]] void throw_unknown_counter(const std::string& name) const {
    throw Failure(std::format("{} has no counter \"{}\"; search with --filter", get_title(), name));
  }
};

/// Formats `version` as "major.minor".
inline std::string format_version(detail::LibraryVersion version) {
  return std::format("{}.{}", version.major, version.minor);
}

// In the functions below, `library` is the vendor library's file or directory, or is empty to use
// the system's search path.

/// Opens the NVIDIA chip `name` through the CUPTI `library`.
std::unique_ptr<Chip> open_nvidia_chip(const std::string& name, const std::string& library);
/// Returns the chips that the CUPTI `library` can profile.
std::vector<std::string> list_nvidia_chips(const std::string& library);

/// Returns whether `name` has the form of an AMD generation or device id, even an unknown one.
bool is_amd_chip_name(const std::string& name);
/// Opens the AMD generation or device id `name` through the GPUPerfAPI `library`.
std::unique_ptr<Chip> open_amd_chip(const std::string& name, const std::string& library);
/// Returns the generations that the GPUPerfAPI `library` supports.
std::vector<std::string> list_amd_chips(const std::string& library);

}  // namespace nvprof::frames
