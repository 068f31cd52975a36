// The members of `Profiler` that write files.
#include "api/profiler_state.hpp"
#include "nvprof/detail/shared_profiler.hpp"

NVPROF_BEGIN_NAMESPACE

Error Profiler::start_capture(const std::string& path, const CaptureOptions& options) noexcept {
  return state_ != nullptr ? state_->captures.start_capture(path.c_str(), options) : setup_error();
}

Error Profiler::stop_capture() noexcept {
  if (capture_status().state == CaptureState::none || detail::SharedProfiler::is_attached(*this))
    return {};
  poll_gpu();
  return state_->captures.stop_capture();
}

void Profiler::pause_capture() noexcept {
  if (state_ != nullptr && !detail::SharedProfiler::is_attached(*this))
    state_->captures.set_paused(true);
}

void Profiler::resume_capture() noexcept {
  if (state_ != nullptr && !detail::SharedProfiler::is_attached(*this))
    state_->captures.set_paused(false);
}

Error Profiler::start_flight_recorder(const FlightRecorderOptions& options) noexcept {
  return state_ != nullptr ? state_->captures.start_flight_recorder(options) : setup_error();
}

Error Profiler::save_flight_recording(const std::string& path) noexcept {
  return state_ != nullptr ? state_->captures.save_flight_recording(path.c_str()) : setup_error();
}

Error Profiler::stop_flight_recorder() noexcept {
  return state_ != nullptr ? state_->captures.stop_flight_recorder() : Error();
}

CaptureStatus Profiler::capture_status() const noexcept {
  return state_ != nullptr ? state_->captures.get_status() : CaptureStatus();
}

NVPROF_END_NAMESPACE
