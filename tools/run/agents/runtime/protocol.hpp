// The protocol between the launcher, `nvprof-frames run`, and the agents. It is not versioned,
// because both come from the same build.
#pragma once

namespace nvprof::agent {

/// Names the environment variables that carry the options. Numbers are decimal integers, so parsing
/// does not depend on the application's locale.
namespace variable {
constexpr const char* output = "NVPROF_RUN_OUTPUT";  ///< Absolute; "%p" is the process id.
/// The temporary directory of one run, which holds `messages_file` and `overlay_file`.
constexpr const char* directory = "NVPROF_RUN_DIRECTORY";
constexpr const char* pause_file = "NVPROF_RUN_PAUSE_FILE";  ///< Pauses while it exists.
constexpr const char* delay_ns = "NVPROF_RUN_DELAY_NS";
constexpr const char* duration_ns = "NVPROF_RUN_DURATION_NS";
constexpr const char* frames = "NVPROF_RUN_FRAMES";
constexpr const char* flush_ms = "NVPROF_RUN_FLUSH_MS";
constexpr const char* filter = "NVPROF_RUN_FILTER";  ///< Space-separated shell patterns.
constexpr const char* stacks_ns = "NVPROF_RUN_STACKS_NS";
constexpr const char* live = "NVPROF_RUN_LIVE";
constexpr const char* submits = "NVPROF_RUN_SUBMITS";
constexpr const char* cupti = "NVPROF_RUN_CUPTI";  ///< Absolute.
}  // namespace variable

// Paths relative to the agent directory.
constexpr const char* runtime_library = "libnvprof_agent.so";
constexpr const char* gl_library = "libnvprof_gl_agent.so";
constexpr const char* cuda_library = "libnvprof_cuda_agent.so";
constexpr const char* vulkan_library = "libnvprof_vulkan_layer.so";
/// The helper of `GroupSignalDetector`. It reads signal numbers from a socket on its standard
/// input, and replies with the `pid_t` that sent it that signal since the previous query, or with
/// -1.
constexpr const char* signal_helper_program = "signal-witness";
constexpr const char* vulkan_layer_directory = "vulkan/implicit_layer.d";

/// Each process appends records to this file: its process id, a space, a `MessageKind`, the text
/// and a null byte.
constexpr const char* messages_file = "messages";
/// Holds the most recent overlay text, for `--live`.
constexpr const char* overlay_file = "overlay";
/// Is appended to a capture's path to name the file of stack traces.
constexpr const char* stacks_suffix = ".stacks.txt";

/// The text of a `MessageKind::api` message for CUDA.
constexpr const char* cuda_name = "CUDA";

/// Tells what the text of a message holds.
enum class MessageKind : char {
  capture = 'c',  ///< The path of the process's capture.
  api = 'a',      ///< The name of an API that the process used.
  warning = 'r',  ///< A line for the summary.
  error = 'e',    ///< Why the process's capture is missing or truncated.
};

}  // namespace nvprof::agent
