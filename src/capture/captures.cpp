#include "capture/captures.hpp"

#include <algorithm>
#include <utility>

namespace nvprof::detail {
namespace {

constexpr std::size_t min_buffer_bytes = std::size_t{1} << 20U;
/// The number of frames to wait for GPU results before a file is finished or a hitch is saved.
constexpr std::uint32_t gpu_latency_frames = 8;
constexpr std::uint64_t gauge_refresh_frames = 16;
constexpr std::size_t hitch_suffix_bytes = 32;
constexpr double max_option_seconds = 1e9;
constexpr std::uint32_t max_flush_interval_ms = 60000;

bool is_valid_duration(double seconds) {
  return !is_invalid(seconds) && seconds >= 0 && seconds <= max_option_seconds;
}

Error validate_capture_options(const CaptureOptions& options) {
  if (!is_valid_duration(options.delay_seconds)) {
    return format_error("start_capture: CaptureOptions::delay_seconds is %g; expected 0 to %g",
                        options.delay_seconds, max_option_seconds);
  }
  if (const auto seconds = options.duration_seconds;
      seconds && (!is_valid_duration(*seconds) || *seconds == 0)) {
    return format_error(
        "start_capture: CaptureOptions::duration_seconds is %g; expected > 0 and <= %g", *seconds,
        max_option_seconds);
  }
  if (options.frames == std::uint64_t{0}) {
    return Error("start_capture: CaptureOptions::frames is 0; expected >= 1");
  }
  if (options.flush_interval_ms == 0 || options.flush_interval_ms > max_flush_interval_ms) {
    return format_error("start_capture: CaptureOptions::flush_interval_ms is %u; expected 1 to %u",
                        options.flush_interval_ms, max_flush_interval_ms);
  }
  if (options.buffer_bytes < min_buffer_bytes) {
    return format_error("start_capture: CaptureOptions::buffer_bytes is %zu; expected >= %zu",
                        options.buffer_bytes, min_buffer_bytes);
  }
  return {};
}

Error validate_flight_options(const FlightRecorderOptions& options) {
  if (!is_valid_duration(options.seconds) || options.seconds == 0) {
    return format_error(
        "start_flight_recorder: FlightRecorderOptions::seconds is %g; expected > 0 and <= %g",
        options.seconds, max_option_seconds);
  }
  if (options.buffer_bytes < min_buffer_bytes) {
    return format_error(
        "start_flight_recorder: FlightRecorderOptions::buffer_bytes is %zu; expected >= %zu",
        options.buffer_bytes, min_buffer_bytes);
  }
  return {};
}

}  // namespace

double Captures::get_elapsed_ns(std::uint64_t now) const noexcept {
  return model_.clock.to_ns(std::max(0.0, get_signed_difference(now, capture_.state_begin_ticks)));
}

void Captures::update_trace_buffer() noexcept {
  NVPROF_ASSERT(model_.frame.mutex.is_locked_by_caller());
  const bool running = capture_.state == CaptureState::running;
  const bool capturing =
      capture_.state != CaptureState::none && capture_.state != CaptureState::finished;
  if (flight_.recording) {
    trace_.open(flight_.buffer_bytes, true);
  } else if (capturing) {
    trace_.open(capture_.buffer_bytes, false);
  }
  if (running != trace_.get_state().is_captured()) {
    if (model_.frame.is_open()) trace_.mark_partial(model_.frame.get_index());
    trace_.set_captured(running);
  }
  threads_.set_tracing(running || flight_.recording);
  gauges_requested_ = running || flight_.recording;
  if (!flight_.recording && !capturing) {
    const Lock lock(model_.mutex);
    trace_.close();
  }
}

void Captures::set_capture_state(CaptureState state, std::uint64_t now) noexcept {
  NVPROF_ASSERT(model_.frame.mutex.is_locked_by_caller());
  if (capture_.state == CaptureState::running && capture_.remaining_ns)
    *capture_.remaining_ns -= get_elapsed_ns(now);
  capture_.state = state;
  capture_.state_begin_ticks = now;
  capture_.counted_to_frame = model_.frame.get_index();
  update_trace_buffer();
  if (state == CaptureState::finished) capture_.job->request_finish();
}

void Captures::finish_capture(std::uint64_t now) noexcept {
  NVPROF_ASSERT(model_.frame.mutex.is_locked_by_caller());
  if (capture_.state == CaptureState::finished) return;
  const bool running = capture_.state == CaptureState::running;
  const std::uint64_t frame_end = running ? model_.frame.get_index() + 1 : capture_.frame_end;
  gpu_.for_each_source([=](GpuResultSource& source) { source.flush(frame_end); });
  set_capture_state(CaptureState::finished, now);
}

Error Captures::start_capture(const char* path, const CaptureOptions& options) noexcept {
  if (path == nullptr || *path == '\0') return Error("start_capture: path is empty");
  if (Error error = validate_capture_options(options)) return error;
  constexpr const char* already_active = "start_capture: a capture is already in progress";
  const CaptureState state = get_status().state;
  if (state != CaptureState::none && state != CaptureState::finished) return Error(already_active);
  stop_capture();

  const Lock control(control_mutex_);
  if (capture_.job != nullptr) return Error(already_active);
  const FileJob::StartResult job = FileJob::start_capture(model_, trace_, path, options);
  if (!job) return job.error();

  const Lock lock(model_.frame.mutex);
  capture_ = {};
  capture_.job = *job;
  capture_.paused = options.start_paused;
  capture_.buffer_bytes = options.buffer_bytes;
  capture_.delay_ns = options.delay_seconds * 1e9;
  if (options.duration_seconds) capture_.remaining_ns = *options.duration_seconds * 1e9;
  capture_.frame_limit = options.frames;
  capture_.initial_dropped_count = trace_.get_dropped_count();
  const CaptureState initial_state =
      options.start_paused ? CaptureState::paused : CaptureState::running;
  set_capture_state(options.delay_seconds > 0 ? CaptureState::delayed : initial_state,
                    model_.clock.now());
  return {};
}

Error Captures::stop_capture() noexcept {
  const Lock control(control_mutex_);
  FileJob* job = capture_.job;
  if (job == nullptr) return {};
  {
    const Lock lock(model_.frame.mutex);
    finish_capture(model_.clock.now());
  }
  job->join();
  const CaptureStatus final_status = get_status();
  {
    const Lock lock(model_.frame.mutex);
    last_capture_status_ = final_status;
    capture_ = {};
  }
  job->destroy();
  return final_status.error;
}

void Captures::set_paused(bool paused) noexcept {
  const Lock lock(model_.frame.mutex);
  capture_.paused = paused;
  if (capture_.state == (paused ? CaptureState::running : CaptureState::paused)) {
    set_capture_state(paused ? CaptureState::paused : CaptureState::running, model_.clock.now());
  }
}

void Captures::advance_sessions(std::uint64_t now,
                                std::optional<std::uint64_t> last_hitch_frame) noexcept {
  advance_capture(now);
  if (!flight_.recording) return;
  advance_flight_recorder(last_hitch_frame);
  gauges_requested_ = gauges_requested_ || model_.frame.get_index() % gauge_refresh_frames == 0;
}

void Captures::advance_capture(std::uint64_t now) noexcept {
  if (capture_.job == nullptr || capture_.state == CaptureState::finished) return;
  // A job only finishes by itself after a write error.
  if (capture_.job->is_done()) return set_capture_state(CaptureState::finished, now);

  if (capture_.state == CaptureState::delayed && get_elapsed_ns(now) >= capture_.delay_ns) {
    set_capture_state(capture_.paused ? CaptureState::paused : CaptureState::running, now);
  } else if (capture_.state == CaptureState::running) {
    // The frame index does not advance while the profiler is disabled, so such frames are not
    // counted.
    const std::uint64_t frame = model_.frame.get_index();
    capture_.frame_count += frame - std::exchange(capture_.counted_to_frame, frame);
    capture_.frame_end = frame;
    if ((capture_.frame_limit && capture_.frame_count >= *capture_.frame_limit) ||
        (capture_.remaining_ns && get_elapsed_ns(now) >= *capture_.remaining_ns)) {
      capture_.remaining_gpu_wait_frames = gpu_latency_frames;
      set_capture_state(gpu_.has_sources() ? CaptureState::finishing : CaptureState::finished, now);
    }
  } else if (capture_.state == CaptureState::finishing &&
             --capture_.remaining_gpu_wait_frames == 0) {
    finish_capture(now);
  }
}

Error Captures::start_flight_recorder(const FlightRecorderOptions& options) noexcept {
  if (Error error = validate_flight_options(options)) return error;
  const Lock control(control_mutex_);
  const Lock lock(model_.frame.mutex);
  if (flight_.recording)
    return Error("start_flight_recorder: the flight recorder is already running");
  const std::string& prefix = options.hitch_path_prefix;
  if (!hitch_path_.reserve(prefix.size() + hitch_suffix_bytes)) {
    return format_error(
        "start_flight_recorder: cannot allocate FlightRecorderOptions::hitch_path_prefix of %zu "
        "bytes",
        prefix.size());
  }
  hitch_path_.set_end(std::ranges::copy(prefix, hitch_path_.begin()).out);

  flight_ = {};
  flight_.recording = true;
  flight_.window_ns = options.seconds * 1e9;
  flight_.buffer_bytes = options.buffer_bytes;
  flight_.started_ticks = model_.clock.now();
  flight_.remaining_hitch_saves = prefix.empty() ? 0 : options.max_hitch_saves;
  flight_.first_unsaved_frame = model_.frame.get_index();
  update_trace_buffer();
  return {};
}

std::uint64_t Captures::get_flight_origin_ticks() const noexcept {
  const std::uint64_t now = model_.clock.now();
  const double window_ticks =
      std::min(flight_.window_ns / model_.clock.get_ns_per_tick(),
               std::max(0.0, get_signed_difference(now, flight_.started_ticks)));
  return now - static_cast<std::uint64_t>(window_ticks);
}

void Captures::complete_flight_save(FileJob& job) noexcept {
  NVPROF_ASSERT(model_.frame.mutex.is_locked_by_caller());
  if (job.get_error()) {
    flight_.error = job.get_error();
  } else {
    ++flight_.saved_count;
  }
  flight_.job = nullptr;
  job.destroy();
}

void Captures::advance_flight_recorder(std::optional<std::uint64_t> last_hitch_frame) noexcept {
  if (last_hitch_frame && *last_hitch_frame >= flight_.first_unsaved_frame &&
      !flight_.pending_hitch_frame && flight_.remaining_hitch_saves != 0) {
    flight_.pending_hitch_frame = last_hitch_frame;
  }
  if (host_is_saving_) return;
  if (flight_.job != nullptr && flight_.job->is_done()) {
    flight_.job->join();
    complete_flight_save(*flight_.job);
  }
  const std::uint64_t frame = model_.frame.get_index();
  if (flight_.job != nullptr || !flight_.pending_hitch_frame ||
      frame <= *flight_.pending_hitch_frame + gpu_latency_frames)
    return;
  start_hitch_save();
}

void Captures::start_hitch_save() noexcept {
  NVPROF_ASSERT(model_.frame.mutex.is_locked_by_caller());
  NVPROF_ASSERT(flight_.job == nullptr && flight_.remaining_hitch_saves != 0);
  *JsonCursor(hitch_path_.end())
       .write_integer(*flight_.pending_hitch_frame)
       .write_raw(".json")
       .get_end() = '\0';
  const FileJob::StartResult job = FileJob::start_flight_save(
      model_, trace_, hitch_path_.begin(), get_flight_origin_ticks(), /*defer_open=*/true);
  flight_.job = job.value_or(nullptr);
  if (!job) flight_.error = job.error();
  flight_.pending_hitch_frame.reset();
  // This file also contains any other hitch before the current frame.
  flight_.first_unsaved_frame = model_.frame.get_index();
  --flight_.remaining_hitch_saves;
}

/// Waits for the save in progress, if any, and sets `host_is_saving_`, which the caller must clear.
void Captures::wait_for_flight_save() noexcept {
  NVPROF_ASSERT(control_mutex_.is_locked_by_caller());
  std::unique_lock lock(model_.frame.mutex);
  host_is_saving_ = true;
  FileJob* job = flight_.job;
  if (job == nullptr) return;
  lock.unlock();
  job->join();
  lock.lock();
  complete_flight_save(*job);
}

Error Captures::save_flight_recording(const char* path) noexcept {
  if (path == nullptr || *path == '\0') return Error("save_flight_recording: path is empty");
  const Lock control(control_mutex_);
  if (!flight_.recording) return Error("save_flight_recording: the flight recorder is not running");
  if (get_status().saving_flight)
    return Error("save_flight_recording: an earlier flight recording is still being saved");
  wait_for_flight_save();
  const FileJob::StartResult job = FileJob::start_flight_save(
      model_, trace_, path, get_flight_origin_ticks(), /*defer_open=*/false);
  const Lock lock(model_.frame.mutex);
  flight_.job = job.value_or(nullptr);
  host_is_saving_ = false;
  return job ? Error() : job.error();
}

Error Captures::stop_flight_recorder() noexcept {
  const Lock control(control_mutex_);
  if (!flight_.recording) return {};
  wait_for_flight_save();
  {
    const Lock lock(model_.frame.mutex);
    if (flight_.pending_hitch_frame) start_hitch_save();
  }
  wait_for_flight_save();
  const Lock lock(model_.frame.mutex);
  host_is_saving_ = false;
  flight_.recording = false;
  update_trace_buffer();
  return flight_.error;
}

CaptureStatus Captures::get_status() noexcept {
  const Lock lock(model_.frame.mutex);
  CaptureStatus status = last_capture_status_;
  if (const FileJob* job = capture_.job) {
    const bool done = job->is_done();
    const bool is_flushing = capture_.state == CaptureState::finished;
    status = {};
    status.state = is_flushing ? CaptureState::finishing : capture_.state;
    if (done) status.state = CaptureState::finished;
    if (done) status.error = job->get_error();
    status.frames = capture_.frame_count;
    status.bytes_written = job->get_bytes_written();
    status.dropped_events = trace_.get_dropped_count() - capture_.initial_dropped_count;
  }
  const bool saved = flight_.job != nullptr && flight_.job->is_done();
  const bool failed = saved && flight_.job->get_error();
  status.flight_recording = flight_.recording;
  status.saving_flight = flight_.job != nullptr && !saved;
  status.flights_saved = flight_.saved_count + (saved && !failed ? 1 : 0);
  status.flight_error = failed ? flight_.job->get_error() : flight_.error;
  return status;
}

}  // namespace nvprof::detail
