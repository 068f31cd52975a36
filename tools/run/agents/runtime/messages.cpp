#include "messages.hpp"

#include <map>
#include <mutex>
#include <set>

#include "agent.hpp"
#include "settings.hpp"
#include "system.hpp"

namespace nvprof::agent {
namespace {

struct MessageState {
  std::mutex mutex;
  std::set<std::string> sent_messages;
  std::map<std::string, std::uint64_t> failure_counts;
};

MessageState& get_message_state() {
  static auto* const instance = new MessageState;
  return *instance;
}

std::string get_api_name(Api api) {
  constexpr const char* names[] = {"Vulkan", "OpenGL", cuda_name};
  return names[static_cast<std::size_t>(api)];
}

void send_once(MessageKind kind, const std::string& text) {
  const ErrnoGuard errno_guard;
  if (get_profiler() == nullptr) return;
  const std::lock_guard lock(get_message_state().mutex);
  if (get_message_state().sent_messages.insert(text).second) send_message(kind, text);
}

}  // namespace

std::string get_run_file_path(const std::string& name) {
  return get_settings().directory + "/" + name;
}

void send_message(MessageKind kind, const std::string& text) noexcept {
  if (get_settings().directory.empty()) return;
  write_file(get_run_file_path(messages_file),
             std::to_string(getpid()) + ' ' + static_cast<char>(kind) + text + '\0',
             WriteMode::append);
}

void report_api_used(Api api) noexcept { send_once(MessageKind::api, get_api_name(api)); }

void report_limitation(Api api, const char* reason) noexcept {
  send_once(MessageKind::warning, get_api_name(api) + ": " + reason);
}

void count_failure(const char* call, const char* result) noexcept {
  const ErrnoGuard errno_guard;
  if (get_profiler() == nullptr || is_filtered(call)) return;
  const std::string name = std::string(call) + " failed: " + result;
  NVPROF_COUNTER_DYNAMIC(name, 1);
  // Count it for the summary too: a capture has counters only for completed frames, and a failure
  // often terminates the application.
  const std::lock_guard lock(get_message_state().mutex);
  ++get_message_state().failure_counts[name];
}

void send_failure_counts() noexcept {
  const std::lock_guard lock(get_message_state().mutex);
  for (const auto& [name, count] : get_message_state().failure_counts) {
    send_message(MessageKind::warning,
                 name + (count == 1 ? ", once" : ", " + std::to_string(count) + " times"));
  }
}

}  // namespace nvprof::agent
