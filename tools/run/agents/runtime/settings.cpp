#include "settings.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "agent.hpp"
#include "protocol.hpp"

namespace nvprof::agent {
namespace {

std::string read_text_variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

std::optional<std::uint64_t> read_number_variable(const char* name) {
  const std::string text = read_text_variable(name);
  std::uint64_t number = 0;
  const bool is_valid =
      std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return is_valid ? std::optional(number) : std::nullopt;
}

/// Reads the environment. The result is never destroyed, because the application's threads may call
/// an API during `exit`.
const Settings& read_settings() {
  const auto to_seconds = [](std::uint64_t ns) { return static_cast<double>(ns) / 1e9; };
  Settings& result = *new Settings;
  result.output = read_text_variable(variable::output);
  result.directory = read_text_variable(variable::directory);
  result.pause_file = read_text_variable(variable::pause_file);
  result.stacks_ns = read_number_variable(variable::stacks_ns);
  result.live = read_number_variable(variable::live).has_value();
  result.submits = read_number_variable(variable::submits).has_value();
  result.cupti = read_text_variable(variable::cupti);
  result.capture.frames = read_number_variable(variable::frames);
  if (const auto ns = read_number_variable(variable::delay_ns))
    result.capture.delay_seconds = to_seconds(*ns);
  if (const auto ns = read_number_variable(variable::duration_ns))
    result.capture.duration_seconds = to_seconds(*ns);
  if (const auto ms = read_number_variable(variable::flush_ms)) {
    result.capture.flush_interval_ms = static_cast<std::uint32_t>(*ms);
  }
  const std::string patterns = read_text_variable(variable::filter);
  for (std::size_t offset = 0; offset < patterns.size();) {
    const std::size_t end = std::min(patterns.find(' ', offset), patterns.size());
    result.filter.push_back(patterns.substr(offset, end - offset));
    offset = end + 1;
  }
  return result;
}

__attribute__((constructor)) void read_settings_on_load() { get_settings(); }

}  // namespace

const Settings& get_settings() noexcept {
  static const Settings& instance = read_settings();
  return instance;
}

bool should_link_submits() noexcept { return get_settings().submits; }

const char* get_cupti_path() noexcept {
  return get_settings().cupti.empty() ? nullptr : get_settings().cupti.c_str();
}

bool is_filtered(const char* name) noexcept {
  const std::vector<std::string>& patterns = get_settings().filter;
  return std::ranges::any_of(
      patterns, [=](const std::string& pattern) { return fnmatch(pattern.c_str(), name, 0) == 0; });
}

}  // namespace nvprof::agent
