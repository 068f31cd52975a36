#include "capture/file_job.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>

namespace nvprof::detail {
namespace {

constexpr std::size_t job_alignment = 64;
/// The writer's memory is proportional to the number of sections, which is capped elsewhere.
constexpr std::size_t job_memory_cap = ~std::size_t{0};
constexpr std::uint32_t max_poll_interval_ms = 10;
/// During a long backlog, read chunks return to the pool after this many thread events.
constexpr std::uint64_t mark_read_interval_events = 16384;

/// Returns the public function that error messages name for a job of `reader`.
const char* get_function_name(TraceReader reader) {
  return reader == TraceReader::capture ? "start_capture" : "save_flight_recording";
}

/// Returns the frame that a result belongs to, for the kinds that may arrive after that frame.
std::optional<std::uint64_t> get_result_frame(const TraceSlot* slot) {
  switch (slot->get_kind()) {
    case TraceKind::gpu_span: return load_event<GpuSpanEvent>(slot).frame;
    case TraceKind::gpu_frame: return load_event<GpuFrameSample>(slot).frame;
    case TraceKind::gpu_delay: return load_event<GpuDelaySample>(slot).frame;
    case TraceKind::count: return load_event<CountSample>(slot).frame;
    default: return std::nullopt;
  }
}

}  // namespace

FileJob::FileJob(Model& model, TraceBuffer& trace, TraceReader reader,
                 std::uint64_t origin_ticks) noexcept
    : model_(model),
      trace_(trace),
      reader_(reader),
      origin_ticks_(origin_ticks),
      memory_(model.memory.get_allocator(), job_memory_cap),
      file_(memory_, get_function_name(reader)),
      writer_(model, memory_, file_, origin_ticks),
      deferred_path_(memory_),
      ranges_(memory_),
      written_frames_(memory_),
      initial_diagnostics_(reader == TraceReader::capture ? model.get_lifetime_diagnostics()
                                                          : Diagnostics()),
      initial_dropped_count_(reader == TraceReader::capture ? trace.get_dropped_count() : 0) {}

FileJob* FileJob::create(Model& model, TraceBuffer& trace, TraceReader reader,
                         std::uint64_t origin_ticks) noexcept {
  const Allocator& allocator = model.memory.get_allocator();
  void* storage = allocator.allocate(allocator.user, sizeof(FileJob), job_alignment);
  return storage != nullptr ? new (storage) FileJob(model, trace, reader, origin_ticks) : nullptr;
}

void FileJob::destroy() noexcept {
  if (get_process_id() != owner_process_id_) return;  // A forked child may inherit locked mutexes.
  NVPROF_ASSERT(!is_joinable_);
  const Allocator allocator = memory_.get_allocator();
  this->~FileJob();
  allocator.release(allocator.user, this, sizeof(FileJob), job_alignment);
}

FileJob::StartResult FileJob::start_thread(FileJob* job, TraceReader reader, const char* path,
                                           bool defer_open) noexcept {
  Error error;
  const std::size_t path_size = std::strlen(path) + 1;
  if (job == nullptr || !job->deferred_path_.resize(defer_open ? path_size : 0)) {
    if (job != nullptr) job->destroy();
    return std::unexpected(
        make_file_error(get_function_name(reader), "cannot write", path, ENOMEM));
  }
  if (defer_open) {
    std::memcpy(job->deferred_path_.begin(), path, path_size);
  } else {
    error = job->file_.open(path);
  }
  if (!error) {
    job->first_frame_ = job->trace_.add_reader(job->reader_);
    job->is_joinable_ =
        job->thread_.start([](void* self) { static_cast<FileJob*>(self)->run_writer_loop(); }, job);
    if (job->is_joinable_) return job;
    job->trace_.remove_reader(job->reader_);
    error = format_error("%s: cannot start a thread to write %s", get_function_name(reader), path);
  }
  job->destroy();
  return std::unexpected(error);
}

FileJob::StartResult FileJob::start_capture(Model& model, TraceBuffer& trace, const char* path,
                                            const CaptureOptions& options) noexcept {
  const std::uint64_t origin =
      model.frame.is_open() ? model.frame.get_begin_ticks() : model.clock.now();
  FileJob* job = create(model, trace, TraceReader::capture, origin);
  if (job != nullptr && !job->writer_.get_filter().init(options))
    std::exchange(job, nullptr)->destroy();
  if (job != nullptr) job->flush_interval_ms_ = options.flush_interval_ms;
  return start_thread(job, TraceReader::capture, path, /*defer_open=*/false);
}

FileJob::StartResult FileJob::start_flight_save(Model& model, TraceBuffer& trace, const char* path,
                                                std::uint64_t from_ticks,
                                                bool defer_open) noexcept {
  FileJob* job = create(model, trace, TraceReader::flight, from_ticks);
  if (job != nullptr) job->finish_requested_ = true;
  return start_thread(job, TraceReader::flight, path, defer_open);
}

void FileJob::request_finish() noexcept {
  if (get_process_id() != owner_process_id_) return;
  const std::scoped_lock lock(mutex_);
  finish_requested_ = true;
  finish_condition_.notify_one();
}

void FileJob::join() noexcept {
  request_finish();
  if (std::exchange(is_joinable_, false) && get_process_id() == owner_process_id_) thread_.join();
  is_done_.store(true, std::memory_order_release);
}

void FileJob::run_writer_loop() noexcept {
  using SteadyClock = std::chrono::steady_clock;
  const bool is_open = deferred_path_.empty() || !file_.open(deferred_path_.begin());
  if (is_open) writer_.write_header(reader_ == TraceReader::capture ? "capture" : "flight");
  SteadyClock::time_point next_flush = SteadyClock::now();
  for (bool is_final_pass = !is_open; !is_final_pass && !file_.get_error();) {
    {
      const std::scoped_lock lock(mutex_);
      is_final_pass = finish_requested_;
    }
    write_unread_events();
    if (is_final_pass || SteadyClock::now() >= next_flush) {
      next_flush = SteadyClock::now() + std::chrono::milliseconds(flush_interval_ms_);
      writer_.write_losses(initial_diagnostics_,
                           trace_.get_dropped_count() - initial_dropped_count_);
      if (is_final_pass) writer_.write_end();
      file_.flush();
    }
    std::unique_lock lock(mutex_);
    finish_condition_.wait_for(
        lock, std::chrono::milliseconds(std::min(flush_interval_ms_, max_poll_interval_ms)),
        [this] { return finish_requested_; });
  }
  trace_.remove_reader(reader_);
  file_.close();
  if (file_.get_error()) model_.problems.add(Problem::capture_failed);
  is_done_.store(true, std::memory_order_release);
}

bool FileJob::should_write(TraceState state) const noexcept {
  return reader_ == TraceReader::capture ? state.is_captured() : state.get_frame() >= first_frame_;
}

bool FileJob::has_written_frame(std::uint64_t frame) const noexcept {
  return std::ranges::any_of(written_frames_, [=](const FrameRange& range) {
    return range.first <= frame && frame < range.end;
  });
}

void FileJob::write_thread_events(std::span<TraceRange> thread_ranges,
                                  std::uint64_t last_frame) noexcept {
  for (TraceRange& range : thread_ranges) {
    TraceChunk::Position position = range.position;
    if (position.index == range.end || range.chunk->first_frame > last_frame ||
        position.state.get_frame() > last_frame)
      continue;
    const TraceSlot* events = range.chunk->slots;
    bool is_selected = should_write(position.state);
    bool has_set_source = false;
    for (; position.index < range.end && position.state.get_frame() <= last_frame;
         ++position.index) {
      const TraceSlot& event = events[position.index];
      if (event.get_kind() == TraceKind::state) {
        position.state = load_event<TraceState>(&event);
        is_selected = should_write(position.state);
      } else if (is_selected) {
        if (!std::exchange(has_set_source, true)) writer_.set_source(range.chunk->source);
        writer_.write_event(&event);
      }
    }
    has_unframed_events_ = has_unframed_events_ || has_set_source;
    events_since_mark_read_ += position.index - range.position.index;
    range.position = position;
  }
}

void FileJob::write_collector_event(const TraceSlot* event, TraceState state,
                                    std::span<TraceRange> thread_ranges) noexcept {
  if (const std::optional<std::uint64_t> frame = get_result_frame(event)) {
    if (*frame >= state.get_frame() ? should_write(state) : has_written_frame(*frame))
      writer_.write_event(event);
    return;
  }
  if (event->get_kind() != TraceKind::frame) {
    if (should_write(state)) writer_.write_event(event);
    return;
  }
  auto frame_event = load_event<FrameEvent>(event);
  write_thread_events(thread_ranges, frame_event.index);
  if (!should_write(state)) {
    if (!has_unframed_events_) return;
    frame_event.partial = true;  // The capture was paused during this frame.
  }
  writer_.write_frame(frame_event);

  has_unframed_events_ = false;
  const std::uint64_t frame = frame_event.index;
  constexpr std::size_t max_ranges = 256;
  if (!written_frames_.empty() && written_frames_.back().end == frame) {
    ++written_frames_.back().end;
    return;
  }
  if (written_frames_.size() == max_ranges)
    written_frames_.erase(written_frames_.begin(), written_frames_.begin() + 1);
  written_frames_.push_or_drop({.first = frame, .end = frame + 1});
}

/// Excludes the frames that ended before `origin_ticks_` from a flight recording, and moves the
/// time origin to the beginning of the first remaining frame.
void FileJob::apply_flight_window(std::span<const TraceRange> collector_ranges) noexcept {
  for (const TraceRange& range : collector_ranges) {
    for (std::uint32_t index = range.position.index; index < range.end; ++index) {
      const TraceSlot* slot = range.chunk->slots + index;
      if (slot->get_kind() != TraceKind::frame) continue;
      const auto frame = load_event<FrameEvent>(slot);
      if (is_negative_duration(frame.end_ticks - origin_ticks_)) {
        first_frame_ = std::max(first_frame_, frame.index + 1);
      }
      if (frame.index == first_frame_) writer_.set_origin(frame.begin_ticks);
    }
  }
}

// Writes each frame's thread events directly before its frame event, so that a reader of the file
// needs to buffer only one frame.
void FileJob::write_unread_events() noexcept {
  // Read before `find_unread`, so that `ranges_` contains the frame event of every earlier frame.
  const std::uint64_t open_frame = trace_.get_state().get_frame();
  if (!trace_.find_unread(reader_, ranges_)) return file_.set_write_error(ENOMEM);
  TraceRange* const boundary = std::ranges::find_if(
      ranges_, [](const TraceRange& range) { return range.chunk->source.number != 0; });
  const std::span<TraceRange> collector_ranges(ranges_.begin(), boundary);
  const std::span<TraceRange> thread_ranges(boundary, ranges_.end());
  if (reader_ == TraceReader::flight) apply_flight_window(collector_ranges);
  for (TraceRange& range : collector_ranges) {
    for (TraceChunk::Position& position = range.position; position.index < range.end;
         ++position.index) {
      const TraceSlot* event = range.chunk->slots + position.index;
      if (event->get_kind() == TraceKind::state) {
        position.state = load_event<TraceState>(event);
      } else {
        write_collector_event(event, position.state, thread_ranges);
      }
      if (events_since_mark_read_ >= mark_read_interval_events) {
        events_since_mark_read_ = 0;
        trace_.mark_read(reader_, ranges_);
      }
    }
  }
  write_thread_events(thread_ranges, open_frame);
  trace_.mark_read(reader_, ranges_);
}

}  // namespace nvprof::detail
