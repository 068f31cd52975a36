#include "capture/event_writer.hpp"

#include <chrono>
#include <thread>

#include "nvprof/nvprof.hpp"

namespace nvprof::detail {
namespace {

constexpr std::uint32_t cpu_process_id = 1;
constexpr std::uint32_t gpu_process_id = 2;
constexpr std::uint64_t frames_track_id = 1;

std::uint64_t get_cpu_track_id(std::uint64_t number) { return frames_track_id + number; }

std::uint64_t get_gpu_track_id(std::uint32_t queue, std::uint32_t track_index) {
  // Trace viewers require thread ids to be unique across processes.
  return 1'000'000'000 + std::uint64_t{queue} * GpuTrackAllocator::max_tracks + track_index;
}

}  // namespace

EventWriter::EventWriter(Model& model, Memory& memory, JsonFile& file,
                         std::uint64_t origin_ticks) noexcept
    : model_(model),
      memory_(memory),
      file_(file),
      names_(model, memory, file),
      origin_ticks_(origin_ticks),
      ns_per_tick_(model.clock.get_ns_per_tick()),
      named_sources_(memory) {}

EventWriter::~EventWriter() {
  for (QueueTracks* tracks : queues_) memory_.destroy(tracks);
}

NVPROF_INLINE std::int64_t EventWriter::to_ns(std::uint64_t ticks) const noexcept {
  return static_cast<std::int64_t>(get_signed_difference(ticks, 0) * ns_per_tick_);
}

NVPROF_INLINE const SectionNames::Entry* EventWriter::resolve_section(
    SectionHandle section) noexcept {
  const SectionNames::Entry* entry = names_.find_or_define(section);
  if (NVPROF_UNLIKELY(entry == nullptr)) ++unresolved_event_count_;
  return entry;
}

void EventWriter::write_track_name(std::uint32_t process_id, std::uint64_t track_id,
                                   std::string_view name) noexcept {
  file_.end_record(file_.begin_metadata("thread_name", process_id, track_id)
                       .write_raw(R"("name":)")
                       .write_string(name)
                       .write_raw("}}"));
}

void EventWriter::write_header(std::string_view kind) noexcept {
  const auto unix_ms = std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::system_clock::now().time_since_epoch());
  JsonCursor out = file_.begin_record();
  out.write_raw(R"({"displayTimeUnit":"ns","otherData":{"format":"nvprof","version":)")
      .write_integer(capture_format_version);
  out.write_raw(R"(,"library":")")
      .write_integer(NVPROF_VERSION_MAJOR)
      .write_raw(".")
      .write_integer(NVPROF_VERSION_MINOR)
      .write_raw(".")
      .write_integer(NVPROF_VERSION_PATCH);
  out.write_raw(R"(","kind":)")
      .write_string(kind)
      .write_raw(R"(,"unix_time_ms":)")
      .write_integer(static_cast<std::uint64_t>(unix_ms.count()));
  out.write_raw(R"(,"process_id":)")
      .write_integer(get_process_id())
      .write_raw(R"(,"cpu_threads":)")
      .write_integer(std::thread::hardware_concurrency());
  out.write_raw(R"(,"clock":)")
      .write_string(model_.clock.get_name())
      .write_raw(R"(,"ns_per_tick":)")
      .write_number(ns_per_tick_);
  out.write_raw(R"(},"traceEvents":[)"
                "\n");
  file_.end_record(out.write_raw(
      R"({"ph":"M","cat":"__metadata","pid":1,"tid":0,"ts":0,"name":"process_name","args":{"name":"CPU"}})"));
  file_.end_record(
      file_.begin_metadata("process_name", gpu_process_id).write_raw(R"("name":"GPU"}})"));
  write_track_name(cpu_process_id, frames_track_id, "Frames");
}

void EventWriter::set_source(const TraceSource& source) noexcept {
  const std::uint64_t track_id = get_cpu_track_id(source.number);
  track_json_size_ = static_cast<std::size_t>(JsonCursor(track_json_)
                                                  .write_raw(R"(","pid":1,"tid":)")
                                                  .write_integer(track_id)
                                                  .write_raw(R"(,"ts":)")
                                                  .get_end() -
                                              track_json_);
  const std::string_view default_name = source.frame_thread ? "frame thread" : "worker";
  const std::string_view name = source.name.size != 0 ? source.name.get_view() : default_name;
  const std::uint64_t key = mix_hash(hash_text(name.data(), name.size()) + track_id);
  if (source.number == 0 || named_sources_.find(key)) return;
  if (named_sources_.reserve_additional(1)) named_sources_.insert(key, 0);
  write_track_name(cpu_process_id, track_id, name);
}

void EventWriter::write_call(const TraceSlot& event) noexcept {
  const SectionNames::Entry* section = resolve_section(event.get_section());
  if (section == nullptr || !section->is_enabled()) return;
  const auto [begin, ticks, self_ticks] = load_event<CallEvent>(&event);
  // Rounding both ends, instead of the duration, keeps a child within its parent's interval.
  const std::int64_t begin_ns = to_timestamp_ns(begin);
  JsonCursor out = file_.begin_record();
  if (NVPROF_LIKELY(event.get_kind() == TraceKind::call)) {
    out.write_raw(
        ",\n"
        R"({"ph":"X","cat":"cpu)");
  } else {
    out.write_raw(
           ",\n"
           R"({"ph":"X","cat":")")
        .write_raw(event.get_kind() == TraceKind::wait ? "wait" : "part");
  }
  out.write_padded(track_json_, track_json_size_).write_us(begin_ns);
  out.write_raw(R"(,"dur":)")
      .write_us(to_timestamp_ns(begin + ticks) - begin_ns)
      .write_raw(section->get_json_fields());
  if (self_ticks != ticks && event.get_kind() != TraceKind::part) {
    out.write_raw(R"(,"self":)").write_us(std::max<std::int64_t>(to_ns(self_ticks), 0));
  }
  file_.end_record(out.write_raw("}"));
}

void EventWriter::write_non_call_event(const TraceSlot* event) noexcept {
  switch (event->get_kind()) {
    case TraceKind::sum: return write_sum(event);
    case TraceKind::value: return write_value(*event);
    case TraceKind::gpu_link: return write_gpu_link(*event);
    case TraceKind::gpu_span: return write_gpu_span(event);
    case TraceKind::gpu_frame: return write_gpu_frame(event);
    case TraceKind::gpu_delay: return write_gpu_delay(event);
    case TraceKind::queue_item: return write_queue_item(event);
    case TraceKind::count: return write_count(event);
    default: return;
  }
}

void EventWriter::write_sum(const TraceSlot* event) noexcept {
  const SectionNames::Entry* section = resolve_section(event->get_section());
  if (section == nullptr || !section->is_enabled()) return;
  const auto sum = load_event<CallSample>(event);
  JsonCursor out = file_.begin_metadata("nvprof_sum");
  out.write_raw(R"("sec":)")
      .write_integer(section->id)
      .write_raw(R"(,"calls":)")
      .write_integer(sum.calls)
      .write_raw(R"(,"dur":)")
      .write_us(to_ns(sum.ticks));
  out.write_raw(R"(,"self":)").write_us(std::max<std::int64_t>(to_ns(sum.self_ticks), 0));
  if (sum.shortest != no_shortest_ticks) {
    out.write_raw(R"(,"longest":)")
        .write_us(to_ns(sum.longest))
        .write_raw(R"(,"shortest":)")
        .write_us(to_ns(sum.shortest));
  }
  if ((sum.traits & trait_estimated) != 0) out.write_raw(R"(,"estimated":true)");
  file_.end_record(out.write_raw("}}"));
}

void EventWriter::write_value(const TraceSlot& event) noexcept {
  const SectionNames::Entry* section = resolve_section(event.get_section());
  if (section == nullptr) return;
  const auto [time_ticks, value] = load_event<ValueEvent>(&event);
  if (section->kind == SectionKind::counter || section->kind == SectionKind::gauge) {
    JsonCursor out = file_.begin_record();
    out.write_raw(
           ",\n"
           R"({"ph":"C","cat":"counter","pid":1,"tid":1,"ts":)")
        .write_us(to_timestamp_ns(time_ticks));
    file_.end_record(out.write_raw(section->get_json_fields())
                         .write_raw(R"(,"args":{"value":)")
                         .write_number(value)
                         .write_raw("}}"));
  } else if (section->is_enabled()) {
    file_.end_record(file_.begin_metadata("nvprof_suspended")
                         .write_raw(R"("sec":)")
                         .write_integer(section->id)
                         .write_raw(R"(,"dur":)")
                         .write_us(value * ns_per_tick_)
                         .write_raw("}}"));
  }
}

void EventWriter::write_frame(const FrameEvent& frame) noexcept {
  const auto [index, begin, end, interval, work, partial] = frame;
  JsonCursor out = file_.begin_record();
  out.write_raw(
         ",\n"
         R"({"ph":"X","cat":"frame","pid":1,"tid":1,"ts":)")
      .write_us(to_timestamp_ns(begin));
  out.write_raw(R"(,"dur":)")
      .write_us(std::max<std::int64_t>(to_timestamp_ns(end) - to_timestamp_ns(begin), 0));
  out.write_raw(R"(,"name":"Frame","args":{"frame":)").write_integer(index);
  out.write_raw(R"(,"interval":)").write_us(interval * ns_per_tick_);
  out.write_raw(R"(,"work":)").write_us(work * ns_per_tick_);
  file_.end_record(out.write_raw(partial ? R"(,"partial":true}})" : "}}"));
}

EventWriter::QueueTracks* EventWriter::resolve_gpu_queue(std::uint32_t queue) noexcept {
  NVPROF_ASSERT(queue < queues_.size());
  QueueTracks*& tracks = queues_[queue];
  if (tracks != nullptr) return tracks;
  tracks = memory_.create<QueueTracks>();
  if (tracks == nullptr) {
    ++unresolved_event_count_;
    return nullptr;
  }
  JsonCursor out = file_.begin_metadata("nvprof_gpu_queue");
  const Lock lock(model_.mutex);
  const QueueLabel& label = model_.gpu_queues.get_label(queue);
  out.write_raw(R"("id":)")
      .write_integer(queue)
      .write_raw(R"(,"api":)")
      .write_string(label.api.text)
      .write_raw(R"(,"name":)")
      .write_string(label.name.text);
  out.write_raw(R"(,"device":)").write_string({label.device.text, label.device.size});
  out.write_raw(R"(,"valid_bits":)")
      .write_integer(label.valid_bits)
      .write_raw(R"(,"ns_per_tick":)")
      .write_number(label.ns_per_tick);
  file_.end_record(out.write_raw("}}"));
  return tracks;
}

void EventWriter::write_gpu_link(const TraceSlot& event) noexcept {
  const SectionNames::Entry* section = resolve_section(event.get_section());
  if (section == nullptr || !section->is_enabled()) return;
  JsonCursor out = file_.begin_record();
  out.write_raw(
         ",\n"
         R"({"ph":"s","name":"GPU","cat":"link)")
      .write_padded(track_json_, track_json_size_);
  const auto link = load_event<GpuLinkEvent>(&event);
  file_.end_record(out.write_us(to_timestamp_ns(link.time_ticks))
                       .write_raw(R"(,"id":)")
                       .write_integer(link.link_id)
                       .write_raw("}"));
}

void EventWriter::write_gpu_span(const TraceSlot* event) noexcept {
  const auto span = load_event<GpuSpanEvent>(event);
  QueueTracks* tracks = resolve_gpu_queue(span.queue);
  const SectionNames::Entry* section = resolve_section(event->get_section());
  if (tracks == nullptr || section == nullptr || !section->is_enabled()) return;
  const auto write_queue_and_frame = [&](JsonCursor out) {
    return out.write_raw(R"("queue":)")
        .write_integer(span.queue)
        .write_raw(R"(,"frame":)")
        .write_integer(span.frame);
  };
  if (is_invalid(span.duration_ns)) {
    return file_.end_record(write_queue_and_frame(file_.begin_metadata("nvprof_gpu_void"))
                                .write_raw(R"(,"sec":)")
                                .write_integer(section->id)
                                .write_raw("}}"));
  }

  const std::int64_t begin_ns = to_timestamp_ns(span.anchor_ticks) + span.begin_ns;
  const std::int64_t duration_ns = std::llround(span.duration_ns);
  const std::uint32_t track_index =
      tracks->allocator.assign_track(begin_ns, begin_ns + duration_ns, span.depth);
  const std::uint64_t track_id = get_gpu_track_id(span.queue, track_index);
  for (; tracks->named_track_count <= track_index; ++tracks->named_track_count) {
    const QueueLabel& label = model_.gpu_queues.get_label(span.queue);
    char name[2 * max_name_bytes + 16];
    JsonCursor text =
        JsonCursor(name).write_raw(label.api.text).write_raw(" ").write_raw(label.name.text);
    if (track_index != 0) text.write_raw(" +").write_integer(tracks->named_track_count);
    write_track_name(gpu_process_id, get_gpu_track_id(span.queue, tracks->named_track_count),
                     {name, static_cast<std::size_t>(text.get_end() - name)});
  }

  JsonCursor out = file_.begin_record();
  out.write_raw(
         ",\n"
         R"({"ph":"X","cat":"gpu","pid":2,"tid":)")
      .write_integer(track_id)
      .write_raw(R"(,"ts":)")
      .write_us(begin_ns);
  out.write_raw(R"(,"dur":)")
      .write_us(duration_ns)
      .write_raw(section->get_json_fields())
      .write_raw(R"(,"args":{)");
  out = write_queue_and_frame(out).write_raw(span.aligned ? "}}" : R"(,"aligned":false}})");
  if (span.link_id != 0) {
    out.write_raw(
           ",\n"
           R"({"ph":"f","bp":"e","cat":"link","name":"GPU","pid":2,"tid":)")
        .write_integer(track_id);
    out.write_raw(R"(,"ts":)")
        .write_us(begin_ns)
        .write_raw(R"(,"id":)")
        .write_integer(span.link_id)
        .write_raw("}");
  }
  file_.end_record(out);
}

void EventWriter::write_gpu_frame(const TraceSlot* event) noexcept {
  const auto [queue, dropped, frame, covered, span, start] = load_event<GpuFrameSample>(event);
  if (resolve_gpu_queue(queue) == nullptr) return;
  JsonCursor out = file_.begin_metadata("nvprof_gpu_frame");
  out.write_raw(R"("queue":)").write_integer(queue).write_raw(R"(,"frame":)").write_integer(frame);
  if (dropped) return file_.end_record(out.write_raw(R"(,"dropped":true}})"));
  out.write_raw(R"(,"covered":)").write_us(covered).write_raw(R"(,"span":)").write_us(span);
  file_.end_record(out.write_raw(R"(,"start":)").write_us(start * ns_per_tick_).write_raw("}}"));
}

void EventWriter::write_gpu_delay(const TraceSlot* event) noexcept {
  const auto [queue, frame, wait, run] = load_event<GpuDelaySample>(event);
  if (resolve_gpu_queue(queue) == nullptr) return;
  JsonCursor out = file_.begin_metadata("nvprof_gpu_delay");
  out.write_raw(R"("queue":)")
      .write_integer(queue)
      .write_raw(R"(,"frame":)")
      .write_integer(frame)
      .write_raw(R"(,"wait":)")
      .write_us(wait);
  file_.end_record(out.write_raw(R"(,"run":)").write_us(run).write_raw("}}"));
}

void EventWriter::write_queue_item(const TraceSlot* event) noexcept {
  const auto [queue_name, enqueued, started, finished] = load_event<QueueItemEvent>(event);
  const StoredName& queue = *queue_name;
  const std::uint64_t id = names_.get_work_queue_id(queue);
  JsonCursor out = file_.begin_record();
  ++last_item_id_;
  const auto write_endpoint = [&](std::string_view phase, std::uint64_t ticks) {
    out.write_raw(
           ",\n"
           R"({"ph":")")
        .write_raw(phase)
        .write_raw(R"(","cat":"queue)")
        .write_padded(track_json_, track_json_size_)
        .write_us(to_timestamp_ns(ticks));
    out.write_raw(R"(,"name":)")
        .write_string({queue.text, queue.size})
        .write_raw(R"(,"sec":)")
        .write_integer(id)
        .write_raw(R"(,"id":)")
        .write_integer(last_item_id_);
  };
  write_endpoint("b", enqueued);
  out.write_raw(R"(,"args":{"wait":)")
      .write_us(to_timestamp_ns(started) - to_timestamp_ns(enqueued));
  out.write_raw(R"(,"run":)")
      .write_us(to_timestamp_ns(finished) - to_timestamp_ns(started))
      .write_raw("}}");
  write_endpoint("e", finished);
  file_.end_record(out.write_raw("}"));
}

void EventWriter::write_count(const TraceSlot* event) noexcept {
  const auto [handle, frame, value, counter, queue, run, execution] =
      load_event<CountSample>(event);
  const SectionNames::Entry* section = resolve_section(handle);
  if (section == nullptr || !section->is_enabled()) return;
  if (queue != no_queue && resolve_gpu_queue(queue) == nullptr) return;
  NVPROF_ASSERT(counter < defined_counters_.size());
  if (!defined_counters_[counter]) {
    defined_counters_[counter] = true;
    const CounterLabel& label = model_.counters.get_label(counter);
    JsonCursor out = file_.begin_metadata("nvprof_counter");
    out.write_raw(R"("id":)")
        .write_integer(counter)
        .write_raw(R"(,"name":)")
        .write_string(label.name.text);
    file_.end_record(
        out.write_raw(R"(,"unit":)").write_string(describe(label.unit)).write_raw("}}"));
  }
  JsonCursor out = file_.begin_metadata("nvprof_count");
  out.write_raw(R"("sec":)")
      .write_integer(section->id)
      .write_raw(R"(,"id":)")
      .write_integer(counter);
  out.write_raw(R"(,"frame":)").write_integer(frame).write_raw(R"(,"value":)").write_number(value);
  if (queue != no_queue) out.write_raw(R"(,"queue":)").write_integer(queue);
  if (run != 0) out.write_raw(R"(,"run":)").write_integer(run);
  file_.end_record(out.write_raw("}}"));
}

void EventWriter::write_losses(const Diagnostics& baseline, std::uint64_t dropped_events) noexcept {
  const Diagnostics diagnostics = model_.get_lifetime_diagnostics();
  dropped_events += unresolved_event_count_;
  const std::uint64_t total = diagnostics.total() + dropped_events;
  if (std::exchange(written_loss_total_, total) == total) return;
  JsonCursor out = file_.begin_metadata("nvprof_losses");
  out.write_raw(R"("dropped_events":)")
      .write_integer(dropped_events)
      .write_raw(R"(,"gpu_error":)")
      .write_string(diagnostics.gpu_error.message())
      .write_raw(R"(,"counts":{)");
  for (std::size_t index = 0; index < problem_count; ++index) {
    out.write_raw(index == 0 ? "" : ",")
        .write_string(describe(static_cast<Problem>(index)))
        .write_raw(":")
        .write_integer(diagnostics.counts[index] - baseline.counts[index]);
  }
  out.write_raw(R"(},"problems":[)");
  const char* separator = "";
  for (std::size_t index = 0; index < problem_count; ++index) {
    const std::uint64_t count = diagnostics.counts[index] - baseline.counts[index];
    if (count == 0) continue;
    const auto problem = static_cast<Problem>(index);
    out.write_raw(std::exchange(separator, ","))
        .write_raw(R"({"id":)")
        .write_string(get_problem_id(problem));
    out.write_raw(R"(,"text":)").write_string(describe(problem));
    out.write_raw(R"(,"count":)").write_integer(count).write_raw("}");
  }
  file_.end_record(out.write_raw("]}}"));
}

void EventWriter::write_end() noexcept {
  file_.end_record(file_.begin_metadata("nvprof_end").write_raw("}}"));
}

}  // namespace nvprof::detail
