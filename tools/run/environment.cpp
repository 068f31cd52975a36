// Sets the environment variables that load the agents into a program and pass the options to them.
#include <cmath>
#include <cstdlib>
#include <format>
#include <sstream>

#include "common/failure.hpp"
#include "common/io.hpp"
#include "run.hpp"
#include "run/agents/runtime/protocol.hpp"

namespace nvprof::frames {
namespace {

namespace fs = std::filesystem;

/// Linux allows 128 KiB for one variable.
constexpr std::size_t max_filter_bytes = 100'000;

void set_variable(const char* name, const std::optional<std::string>& value) {
  value ? setenv(name, value->c_str(), 1) : unsetenv(name);
}

/// Prepends `item` to the colon-separated list in the variable `name`. `default_list` is the list's
/// value if the variable is unset or empty.
void prepend_to_variable(const char* name, const std::string& item,
                         const std::string& default_list = "") {
  const char* current = std::getenv(name);
  const std::string rest = current != nullptr && *current != '\0' ? current : default_list;
  set_variable(name, rest.empty() ? item : item + ':' + rest);
}

struct OptionRange {
  double min;
  double max;
  const char* description;  ///< Starts the error message.
};

/// Sets the variable `name` to `value` times `scale`, or unsets it if there is no `value`. Throws
/// `Failure` if `value` is outside `range`.
template <class Number>
void set_number_variable(const char* name, std::optional<Number> value, OptionRange range,
                         double scale = 1) {
  if (!value) return set_variable(name, std::nullopt);
  const auto number = static_cast<double>(*value);
  if (std::isnan(number) || number < range.min || number > range.max)
    throw Failure(std::format("{}, but is {}", range.description, *value));
  set_variable(name, std::to_string(std::llround(number * scale)));
}

std::string read_filter(const std::string& path) {
  const std::optional<std::string> text = read_text_file(path);
  if (!text) throw Failure("cannot read the filter file " + path);
  std::string patterns;
  std::istringstream lines(*text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    for (std::string word; words >> word;) patterns += word + ' ';
  }
  if (patterns.size() > max_filter_bytes || patterns.contains('\0')) {
    throw Failure(path + " must be text with at most 100,000 bytes of names");
  }
  return patterns;
}

void export_options(const RunOptions& options, const RunPaths& paths) {
  namespace variable = agent::variable;
  set_variable(variable::output, paths.output);
  set_variable(variable::directory, paths.temporary_directory);
  set_variable(variable::pause_file, paths.pause_file);
  set_variable(variable::live, options.live ? std::optional("1") : std::nullopt);
  set_variable(variable::submits, options.submits ? std::optional("1") : std::nullopt);
  set_variable(variable::filter,
               options.filter_file.empty() ? "" : read_filter(options.filter_file));
  set_number_variable(variable::delay_ns, options.delay_seconds,
                      {.min = 0, .max = 1e9, .description = "--delay must be 0 to 1e9"}, 1e9);
  set_number_variable(variable::duration_ns, options.duration_seconds,
                      {.min = 1e-6, .max = 1e9, .description = "--duration must be 1e-6 to 1e9"},
                      1e9);
  set_number_variable(variable::frames, options.frames,
                      {.min = 1, .max = 1e15, .description = "--frames must be 1 to 1e15"});
  set_number_variable(variable::flush_ms, options.flush_ms,
                      {.min = 1, .max = 60000, .description = "--flush-ms must be 1 to 60,000"});
  set_number_variable(variable::stacks_ns, options.stacks_ms,
                      {.min = 0, .max = 1e9, .description = "--stacks must be 0 to 1e9"}, 1e6);
}

/// Returns a path to the agent directory that is safe in `LD_PRELOAD` and similar lists, which
/// cannot quote their separators. Creates a symbolic link if necessary.
fs::path make_list_safe_agent_path(const RunPaths& paths) {
  const auto is_list_safe = [](const fs::path& path) {
    return path.string().find_first_of(" :$") == std::string::npos;
  };
  if (is_list_safe(paths.agent_directory)) return paths.agent_directory;
  fs::path link = paths.temporary_directory / "agents";
  if (!is_list_safe(link)) throw Failure("set TMPDIR to a path without spaces or colons");
  fs::create_directory_symlink(paths.agent_directory, link);
  return link;
}

/// Makes the CUDA driver load `library`, unless another tool is registered: it supports only one.
void inject_into_cuda(const RunOptions& options, const fs::path& library) {
  constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";
  const bool has_cupti_path = !options.cupti.empty();
  if (has_cupti_path && !fs::exists(options.cupti))
    throw Failure(options.cupti + " does not exist");
  set_variable(agent::variable::cupti, has_cupti_path ? fs::absolute(options.cupti).string() : "");
  const char* injected_library = std::getenv(injection_variable);
  if (injected_library != nullptr && *injected_library != '\0' &&
      fs::path(injected_library).filename() != agent::cuda_library) {
    return print_diagnostic(
        std::format("CUDA is not profiled: another tool has set {}", injection_variable));
  }
  set_variable(injection_variable, library);
}

}  // namespace

void prepare_environment(const RunOptions& options, const RunPaths& paths) {
  export_options(options, paths);
  const fs::path agent_directory = make_list_safe_agent_path(paths);
  if (fs::exists(agent_directory / agent::gl_library))
    prepend_to_variable("LD_PRELOAD", agent_directory / agent::gl_library);
  prepend_to_variable("LD_PRELOAD", agent_directory / agent::runtime_library);
  // A program built with AddressSanitizer aborts by default if another library is loaded first.
  prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");

  if (!options.no_cuda) inject_into_cuda(options, agent_directory / agent::cuda_library);

  if (!fs::exists(agent_directory / agent::vulkan_library)) return;
  prepend_to_variable("XDG_DATA_DIRS", agent_directory, "/usr/local/share:/usr/share");
  // If this variable is set, newer loaders ignore XDG_DATA_DIRS.
  if (std::getenv("VK_IMPLICIT_LAYER_PATH") != nullptr) {
    prepend_to_variable("VK_IMPLICIT_LAYER_PATH", agent_directory / agent::vulkan_layer_directory);
  }
}

}  // namespace nvprof::frames
