// Replays CPU events and frames, and assembles the results.
#include "replay.hpp"

#include <algorithm>
#include <format>

#include "analysis/ingest.hpp"
#include "analysis/verdict.hpp"
#include "output/findings.hpp"

namespace nvprof::frames {

using detail::CallSample;
using detail::no_section;
using detail::SectionKind;
using detail::SectionTable;

namespace {

/// Limits gaps in section ids, which writers assign consecutively, so that `targets_` stays small.
constexpr std::uint64_t max_unused_ids = 1U << 20U;
constexpr std::uint64_t max_calls_per_sum = std::uint64_t{1} << 40U;

void accumulate_calls(CallSample& sum, const CallSample& sample) {
  sum.traits |= sample.traits;
  sum.calls += sample.calls;
  sum.ticks += sample.ticks;
  sum.self_ticks += sample.self_ticks;
  sum.longest = std::max(sum.longest, sample.longest);
  sum.shortest = std::min(sum.shortest, sample.shortest);
}

CallSample make_empty_sample(SectionIndex section) {
  return {.section = section,
          .traits = 0,
          .calls = 0,
          .ticks = 0,
          .self_ticks = 0,
          .longest = 0,
          .shortest = detail::no_shortest_ticks};
}

}  // namespace

Replay::Replay(const ByteSource& source, const ReplayOptions& options)
    : options_(options),
      state_(std::make_unique<ReplayState>(max_report_sections)),
      batch_(state_->memory),
      capture_statistics_(state_->analyzer, options.aggregation_mode, options.sample_bytes) {
  HitchRule rule;
  rule.enabled = options.aggregation_mode == AggregationMode::percentiles;
  rule.threshold_ms = options.hitch_ms;
  state_->analyzer.hitches.set_rule(rule);
  const ParsedFile file =
      parse_capture(source, [this](const Event& event) { process_event(event); });
  metadata_.header = file.header;
  metadata_.cut_off = metadata_.cut_off || !file.is_complete;
  finish_replay();
}

void Replay::process_event(const Event& event) {
  const std::string_view phase = event.get_text(Key::ph);
  const std::string_view category = event.get_text_or_empty(Key::cat);
  const bool is_slice = phase == "X";
  if (is_slice && (category == "cpu" || category == "wait" || category == "part")) {
    return process_call(event, category);
  }
  if (is_slice && category == "gpu") return process_gpu_span(event);
  if (is_slice && category == "frame") return process_frame(event);
  if (phase == "M") return process_metadata(event);
  if (phase == "C" && category == "counter") return process_value(event);
  if (phase == "b" && category == "queue") return process_queue_item(event);
  if (phase != "e" && event.has(Key::sec)) ++metadata_.unknown_events;
}

// Negative times are clamped: the clocks of two cores can differ by more than a short duration.
void Replay::process_queue_item(const Event& event) {
  items_.push_back({.queue = get_section_index(event, Target::Kind::queue),
                    .wait_ns = std::max(0.0, event.args.get_time_ns(Key::wait)),
                    .run_ns = std::max(0.0, event.args.get_time_ns(Key::run))});
}

void Replay::process_metadata(const Event& event) {
  const std::string_view name = event.get_text_or_empty(Key::name);
  const Fields& args = event.args;
  if (name == "nvprof_sum") return process_sum(args);
  if (name == "nvprof_count") return process_count(args);
  if (name == "nvprof_counter") return define_counter(args);
  if (name == "nvprof_gpu_frame") return process_gpu_frame(args);
  if (name == "nvprof_gpu_delay") return process_gpu_delay(args);
  if (name == "nvprof_section") return define_section(args);
  if (name == "nvprof_suspended") return process_suspension(args);
  if (name == "nvprof_gpu_queue") return define_gpu_queue(args);
  if (name == "nvprof_gpu_void") {
    add_gpu_span(args, get_section_index(args, Target::Kind::section), detail::invalid_sample);
  } else if (name == "nvprof_losses") {
    metadata_.dropped_events = args.get_integer(Key::dropped_events);
    metadata_.gpu_error = args.get_text_or_empty(Key::gpu_error);
    metadata_.losses = event.problems.empty() ? event.counts : event.problems;
  } else if (name == "nvprof_end") {
    metadata_.cut_off = false;
  } else if (name == "thread_name" && options_.timeline && event.has(Key::tid)) {
    timeline_.set_track_name(event.get_integer(Key::tid), args.get_text_or_empty(Key::name));
  }
}

void Replay::define_section(const Fields& args) {
  const std::uint64_t id = args.get_integer(Key::id);
  if (id > ++definition_count_ + max_unused_ids) {
    throw InvalidEvent(
        std::format("section id {} is out of range after {} definitions", id, definition_count_));
  }
  const std::string_view kind = args.get_text(Key::kind);
  const detail::Name name = detail::Text(args.get_text(Key::name)).hashed();
  SectionTable& sections = state_->sections;

  Target target;
  if (kind == "frame_thread") {
    target = {Target::Kind::root, SectionTable::frame_root};
  } else if (kind == "workers") {
    target = {Target::Kind::root, SectionTable::workers_root};
  } else if (kind == "thread") {
    target = {Target::Kind::root, sections.find_or_add_thread_root(name, 0)};
  } else if (kind == "overflow") {
    target = {Target::Kind::section, SectionTable::overflow};
  } else if (kind == "queue") {
    const std::size_t queue = capture_statistics_.add_work_queue({name.text, name.size});
    target = {Target::Kind::queue, static_cast<std::uint32_t>(queue)};
  } else if (kind == "counter" || kind == "gauge") {
    const SectionKind section_kind = kind == "gauge" ? SectionKind::gauge : SectionKind::counter;
    target = {Target::Kind::value,
              sections.find_or_add_child(SectionTable::counters_root, name, section_kind, 0)};
  } else if (kind == "rolling" || kind == "once") {
    const Target parent = get_target(args.get_integer(Key::parent));
    if (parent.kind != Target::Kind::root && parent.kind != Target::Kind::section) {
      throw InvalidEvent(std::format("the parent of section {} is a counter, gauge or queue", id));
    }
    const SectionKind section_kind = kind == "once" ? SectionKind::once : SectionKind::rolling;
    target = {Target::Kind::section,
              sections.find_or_add_child(parent.index, name, section_kind, 0)};
  } else {
    return;
  }
  if (target.index == no_section) metadata_.too_many_sections = true;
  targets_.resize(std::max(targets_.size(), static_cast<std::size_t>(id) + 1));
  targets_[static_cast<std::size_t>(id)] = target;
}

Replay::Target Replay::get_target(std::uint64_t id) const {
  const Target target = id < targets_.size() ? targets_[static_cast<std::size_t>(id)] : Target();
  if (target.kind == Target::Kind::undefined) {
    throw InvalidEvent(std::format("section {} has not been defined", id));
  }
  return target;
}

std::uint32_t Replay::get_section_index(const Fields& fields, Target::Kind kind) const {
  const std::uint64_t id = fields.get_integer(Key::sec);
  const Target target = get_target(id);
  if (target.kind != kind) {
    throw InvalidEvent(std::format("section {} has the wrong kind for this event", id));
  }
  return target.index;
}

bool Replay::is_single_shot(SectionIndex index) const {
  return state_->sections[index].kind == SectionKind::once;
}

void Replay::process_call(const Event& event, std::string_view category) {
  const SectionIndex section = get_section_index(event, Target::Kind::section);
  const std::uint64_t ns = event.get_duration_ns(Key::dur);
  const bool is_wait = category == "wait";
  if (options_.timeline) {
    timeline_.add_call({.begin_ns = event.get_time_ns(Key::ts),
                        .duration_ns = static_cast<double>(ns),
                        .track = event.get_integer(Key::tid),
                        .section = section,
                        .kind = is_wait ? Timeline::Kind::wait : Timeline::Kind::cpu});
  }
  if (category == "part") return;
  const std::uint64_t self = event.has(Key::self) ? event.get_duration_ns(Key::self) : ns;
  add_calls({.section = section,
             .traits = is_wait ? detail::trait_wait : 0,
             .calls = 1,
             .ticks = ns,
             .self_ticks = self,
             .longest = ns,
             .shortest = ns});
}

void Replay::process_sum(const Fields& args) {
  CallSample sample = make_empty_sample(get_section_index(args, Target::Kind::section));
  sample.traits = args.get_flag(Key::estimated) ? detail::trait_estimated : 0;
  sample.calls = args.get_integer(Key::calls);
  sample.ticks = args.get_duration_ns(Key::dur);
  sample.self_ticks = args.get_duration_ns(Key::self);
  if (args.has(Key::shortest)) {
    sample.longest = args.get_duration_ns(Key::longest);
    sample.shortest = args.get_duration_ns(Key::shortest);
  }
  if (sample.calls > max_calls_per_sum) {
    throw InvalidEvent(
        std::format(R"("calls" is {}; expected <= {})", sample.calls, max_calls_per_sum));
  }
  if (sample.calls != 0) add_calls(sample);
}

void Replay::add_calls(CallSample sample) {
  if (sample.section == no_section) sample = detail::to_overflow_sample(sample);
  if (is_single_shot(sample.section)) return add_once_sample(sample);
  if (sample.section >= call_indices_.size())
    call_indices_.resize(state_->sections.get_end_index());
  std::uint32_t& index = call_indices_[sample.section];
  if (index < calls_.size() && calls_[index].section == sample.section) {
    return accumulate_calls(calls_[index], sample);
  }
  index = static_cast<std::uint32_t>(calls_.size());
  calls_.push_back(sample);
}

void Replay::add_once_sample(const CallSample& sample) {
  const SectionIndex root = state_->sections[sample.section].once_root;
  const detail::OnceSample empty_sample{
      .calls = make_empty_sample(sample.section), .run = 0, .frame = 0, .suspended_ticks = 0};
  accumulate_calls(
      pending_once_samples_.try_emplace({root, sample.section}, empty_sample).first->second.calls,
      sample);
  if (sample.section != root) return;

  ++once_run_count_;
  auto entry = pending_once_samples_.lower_bound({root, 0});
  for (; entry != pending_once_samples_.end() && entry->first.first == root;
       entry = pending_once_samples_.erase(entry)) {
    entry->second.run = once_run_count_;
    entry->second.frame = frame_end_;
    batch_.once.push_or_drop(entry->second);
  }
  flush_batch();
}

void Replay::process_suspension(const Fields& args) {
  const SectionIndex section = get_section_index(args, Target::Kind::section);
  const double ns = args.get_nullable_duration_ns(Key::dur);
  if (section != no_section && !is_single_shot(section)) values_[section] += ns;
}

void Replay::process_value(const Event& event) {
  const SectionIndex index = get_section_index(event, Target::Kind::value);
  if (index == no_section || event.args.get_type(Key::value) == Fields::Type::null) return;
  double& value = values_[index];
  if (state_->sections[index].kind == SectionKind::gauge) value = 0;
  value += event.args.get_number(Key::value);
}

void Replay::process_frame(const Event& event) {
  detail::FrameSample frame{};
  frame.index = event.args.get_integer(Key::frame);
  frame.interval_ticks = event.args.get_nullable_duration_ns(Key::interval);
  frame.work_ticks = event.args.get_nullable_duration_ns(Key::work);
  const auto duration = static_cast<double>(event.get_duration_ns(Key::dur));
  const double end = event.get_time_ns(Key::ts) + duration;
  if (frame.index < frame_end_) {
    throw InvalidEvent(
        std::format("frame {} is out of order; it follows frame {}", frame.index, frame_end_ - 1));
  }
  frame_end_ = frame.index + 1;

  if (event.args.get_flag(Key::partial)) {
    ++metadata_.partial_frames;
  } else if (metadata_.skipped_frames < options_.skip_frames) {
    ++metadata_.skipped_frames;
  } else {
    frame.counted = true;
  }
  // As in the live profiler, frame 0 has no preceding gap and uses the gap before frame 1 instead.
  if (frame.counted && frame.index == 1 && get_frame_count() == 1 &&
      frame.interval_ticks > duration) {
    frame.previous_gap_ticks = frame.interval_ticks - duration;
  }

  if (!frame.counted) calls_.clear();
  for (const CallSample& sample : calls_) batch_.calls.push_or_drop(sample);
  for (const auto& [index, value] : values_)
    batch_.values.push_or_drop({.section = index, .value = value, .order = ++value_order_});
  frame.calls_end = batch_.calls.size();
  frame.values_end = batch_.values.size();
  batch_.frames.push_or_drop(frame);

  if (frame.counted) {
    const FramePosition frame_position{frame.index, get_frame_count()};
    if (run_starts_.empty() || run_starts_.back().frame - run_starts_.back().position !=
                                   frame_position.frame - frame_position.position) {
      run_starts_.push_back(frame_position);
    }
    for (const QueueItem& item : items_)
      capture_statistics_.add_item(item.queue, item.wait_ns, item.run_ns);
    capture_statistics_.add_counts(detail::no_queue, frame_position, counts_);
    if (options_.timeline)
      timeline_.add_frame({.frame_position = frame_position,
                           .end_ns = end,
                           .interval_ns = frame.interval_ticks,
                           .work_ns = frame.work_ticks});
  } else {
    timeline_.discard_frame();
  }
  flush_batch();
  calls_.clear();
  values_.clear();
  items_.clear();
  counts_.clear();
  flush_once_counts();
  for (auto& [id, queue] : gpu_queues_) flush_gpu_frames(queue);
}

void Replay::flush_batch() {
  detail::ingest_batch(batch_, state_->sections.get_end_index(), state_->statistics,
                       state_->analyzer);
  if (state_->memory.get_failure_count() != 0) throw std::bad_alloc();
  if (!batch_.frames.empty() && batch_.frames[0].counted) capture_statistics_.add_frame(batch_);
  batch_.clear();
}

void Replay::finish_replay() {
  flush_once_counts();
  for (const CallSample& sample : calls_) metadata_.unframed_calls += sample.calls;
  for (auto& [id, queue] : gpu_queues_) finish_gpu_queue(queue);
  capture_statistics_.finish();
  metadata_.percentile_error = capture_statistics_.get_percentile_error();
}

Snapshot Replay::get_snapshot() {
  NVPROF_ASSERT(options_.aggregation_mode == AggregationMode::percentiles);
  Snapshot result = capture_statistics_.make_snapshot();
  detail::GpuLoad load;
  for (const GpuQueueSnapshot& queue : result.gpu_queues) load.add_queue(queue.stats.covered);
  result.verdict = detail::classify_bottleneck(load, result.frame);
  result.diagnostics.gpu_error = Error(metadata_.gpu_error.c_str());
  for (const Loss& loss : metadata_.losses) {
    if (const std::optional<Problem> problem = find_problem(loss))
      result.diagnostics.counts[std::to_underlying(*problem)] = loss.count;
  }
  return result;
}

std::vector<std::string> Replay::format_hitch_lines() const {
  const detail::HitchLog& log = state_->analyzer.hitches;
  std::vector<std::string> lines(log.size());
  for (std::size_t index = 0; index < log.size(); ++index)
    detail::write_hitch(lines[index], log[index]);
  return lines;
}

void Replay::write_timeline(detail::JsonWriter& json) {
  NVPROF_ASSERT(options_.timeline);
  timeline_.write_json(json, [this](SectionIndex index) {
    return state_->analyzer.reader.get_name(index != no_section ? index : SectionTable::overflow);
  });
}

}  // namespace nvprof::frames
