#include "nvprof/profiler.hpp"

#include <utility>

#include "api/profiler_state.hpp"
#include "cpu/thread_attachment.hpp"
#include "nvprof/detail/shared_profiler.hpp"
#include "nvprof/gpu.hpp"
#include "nvprof/work_queue.hpp"
#include "output/rows.hpp"

NVPROF_BEGIN_NAMESPACE

namespace {

using Reader = detail::ProfilerState::Reader;

/// Locks `FrameState::mutex`. If a frame was ended, it delivers the alerts after unlocking.
class FrameLock {
 public:
  explicit FrameLock(detail::ProfilerState& state) noexcept : state_(state) {
    state.frame.mutex.lock();
  }
  ~FrameLock() {
    state_.frame.mutex.unlock();
    if (ended_) state_.analyzer.alerts.deliver();
  }
  FrameLock(const FrameLock&) = delete;
  FrameLock& operator=(const FrameLock&) = delete;

  void end_frame(std::uint64_t now) noexcept {
    state_.end_frame(now);
    ended_ = true;
  }

 private:
  detail::ProfilerState& state_;
  bool ended_ = false;
};

constexpr const char* window_range = "1 to 16,777,216";

bool is_valid_window(std::uint32_t frames) { return frames >= 1 && frames <= max_window_frames; }

/// Replaces each out-of-range field of `config` by its default and counts it in `repair_count`.
/// Returns an error for the first such field.
Error repair_config(Config& config, std::uint64_t& repair_count) {
  constexpr std::uint32_t mebi = 1U << 20U;
  const Config defaults;
  Error error;
  const auto check = [&](auto member, const char* name, bool valid, const char* expected) {
    if (valid) return;
    if (repair_count++ == 0) {
      error = format_error("Profiler: Config::%s is %zu; expected %s", name,
                           std::size_t{config.*member}, expected);
    }
    config.*member = defaults.*member;
  };
  check(&Config::window_frames, "window_frames", is_valid_window(config.window_frames),
        window_range);
  check(&Config::max_sections, "max_sections",
        config.max_sections >= 1 && config.max_sections <= mebi, "1 to 1,048,576");
  check(&Config::max_memory_bytes, "max_memory_bytes",
        config.max_memory_bytes == 0 || config.max_memory_bytes >= mebi, "0 or at least 1 MiB");
  return error;
}

}  // namespace

Profiler::Profiler(const Config& config) noexcept {
  Config valid = config;
  std::uint64_t repair_count = 0;
  const Error error = repair_config(valid, repair_count);
  if (!error && detail::SharedProfiler::begin(*this, valid)) return;
  state_ = detail::ProfilerState::create(valid, error);
  if (state_ != nullptr) state_->problems.add(Problem::invalid_config, repair_count);
}

Profiler::~Profiler() {
  stop_capture();
  stop_flight_recorder();
  if (detail::SharedProfiler::is_attached(*this)) detail::SharedProfiler::end(*this);
  if (state_ != nullptr) state_->close();
}

Error Profiler::setup_error() const noexcept {
  return state_ != nullptr ? state_->setup_error
                           : Error("Profiler: not enough memory to start with this Config");
}

void Profiler::begin_frame() noexcept {
  if (state_ == nullptr) return;
  FrameLock lock(*state_);
  if (state_->frame.is_open()) {
    state_->problems.add(Problem::missing_end_frame);
    lock.end_frame(state_->clock.now());
  }
  state_->collector.begin_frame(std::nullopt);
}

void Profiler::end_frame() noexcept {
  if (state_ == nullptr) return;
  const std::uint64_t now = state_->clock.now();
  FrameLock lock(*state_);
  if (!state_->frame.is_open()) return state_->problems.add(Problem::missing_begin_frame);
  lock.end_frame(now);
}

void Profiler::next_frame() noexcept {
  if (state_ == nullptr) return;
  const std::uint64_t now = state_->clock.now();
  FrameLock lock(*state_);
  if (state_->frame.is_open()) lock.end_frame(now);
  state_->collector.begin_frame(now);
}

std::uint64_t Profiler::frame_index() const noexcept {
  return state_ != nullptr ? state_->frame.get_index() : 0;
}

void Profiler::attach_thread() noexcept {
  if (state_ != nullptr) detail::attach(state_->profiler_id);
}

void Profiler::set_enabled(bool enabled) noexcept {
  if (state_ == nullptr) return;
  const detail::Lock lock(state_->frame.mutex);
  state_->threads.set_enabled(enabled);
  state_->collector.on_enabled_changed(enabled);
}

bool Profiler::enabled() const noexcept { return state_ != nullptr && state_->enabled.load(); }

void Profiler::reset(std::uint32_t warmup_frames) noexcept {
  if (state_ == nullptr) return;
  const detail::Lock lock(state_->frame.mutex);
  const std::uint32_t skipped = state_->collector.reset(warmup_frames);
  const Reader reader(*state_);
  state_->statistics.reset(skipped);
  state_->analyzer.reset();
  state_->clear_diagnostics();
}

Error Profiler::set_window(std::uint32_t frames) noexcept {
  if (state_ == nullptr) return setup_error();
  if (!is_valid_window(frames)) {
    return format_error("set_window: frames is %u; expected %s", frames, window_range);
  }
  const Reader reader(*state_);
  return state_->set_window(frames);
}

void Profiler::poll_gpu() noexcept {
  if (state_ == nullptr) return;
  const detail::Lock lock(state_->frame.mutex);
  state_->collector.poll_gpu();
  state_->publish_batch();
}

std::optional<SectionStats> Profiler::find(std::string_view path) const {
  if (state_ == nullptr) return std::nullopt;
  const Reader reader(*state_);
  state_->query.begin_path_lookup();
  for (std::size_t slash = 0; slash != std::string_view::npos; path.remove_prefix(slash + 1)) {
    slash = path.find('/');
    state_->query.match_path_component(path.substr(0, slash));
  }
  return state_->query.finish_path_lookup();
}

std::optional<SectionStats> Profiler::find(std::initializer_list<std::string_view> path) const {
  return find(path.begin(), path.size());
}

std::optional<SectionStats> Profiler::find(const std::string_view* names, std::size_t count) const {
  if (state_ == nullptr) return std::nullopt;
  const Reader reader(*state_);
  state_->query.begin_path_lookup();
  for (std::size_t index = 0; index < count; ++index)
    state_->query.match_path_component(names[index]);
  return state_->query.finish_path_lookup();
}

std::optional<CounterStats> Profiler::find_counter(std::string_view name) const {
  if (state_ == nullptr) return std::nullopt;
  const Reader reader(*state_);
  return state_->query.find_counter(name);
}

FrameStats Profiler::frame_stats() const {
  if (state_ == nullptr) return {};
  const Reader reader(*state_);
  return state_->query.get_frame_stats();
}

std::optional<OwnCost> Profiler::own_cost() const noexcept {
  if (state_ == nullptr) return std::nullopt;
  const Reader reader(*state_);
  return state_->analyzer.own_cost.estimate(state_->query);
}

std::vector<GpuQueueStats> Profiler::gpu_queues() const {
  if (state_ == nullptr) return {};
  const Reader reader(*state_);
  return state_->query.list_gpu_queues();
}

Diagnostics Profiler::diagnostics() const noexcept {
  if (state_ != nullptr) {
    const Reader reader(*state_);
    return state_->get_diagnostics();
  }
  Diagnostics failed;
  failed.counts[std::to_underlying(Problem::out_of_memory)] = 1;
  return failed;
}

Snapshot Profiler::snapshot() const {
  if (state_ == nullptr) {
    Snapshot empty;
    empty.diagnostics = diagnostics();
    return empty;
  }
  const Reader reader(*state_);
  Snapshot result = state_->analyzer.get_snapshot();
  result.comparison = detail::compare_rows(state_->analyzer);
  return result;
}

std::string Profiler::overlay(const OverlayOptions& options) const {
  std::string text;
  overlay(text, options);
  return text;
}

void Profiler::overlay(std::string& text, const OverlayOptions& options) const {
  if (state_ == nullptr) {
    text.assign("! ").append(setup_error().message()).append("\n");
    return;
  }
  const Reader reader(*state_);
  state_->overlay.write(text, options);
}

WorkQueue::WorkQueue(Profiler& profiler, detail::Text name) noexcept {
  if (profiler.state_ != nullptr) counters_ = profiler.state_->work_queues.open(name.hashed());
  if (counters_ != nullptr) profiler.state_->add_reference();
}

detail::GpuRegistry* GpuDevice::get_registry(Profiler& profiler) noexcept {
  return profiler.state_ != nullptr ? &profiler.state_->gpu : nullptr;
}

NVPROF_END_NAMESPACE
