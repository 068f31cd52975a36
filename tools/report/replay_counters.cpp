// Replays the events of section counters.
#include <format>

#include "replay.hpp"

namespace nvprof::frames {

void Replay::define_counter(const Fields& args) {
  const std::uint64_t id = args.get_integer(Key::id);
  CounterUnit unit = CounterUnit::count;
  for (const CounterUnit candidate : {CounterUnit::nanoseconds, CounterUnit::bytes}) {
    if (args.get_text(Key::unit) == describe(candidate)) unit = candidate;
  }
  const std::optional<std::uint32_t> counter =
      state_->counters.register_counter(args.get_text(Key::name), unit);
  if (!counter || id >= max_section_counters) {
    throw InvalidEvent(
        std::format("counter {} exceeds the limit of {} counters", id, max_section_counters));
  }
  counters_[id] = *counter;
}

void Replay::process_count(const Fields& args) {
  const SectionIndex section = get_section_index(args, Target::Kind::section);
  const std::uint64_t id = args.get_integer(Key::id);
  const auto counter = counters_.find(id);
  if (counter == counters_.end()) {
    throw InvalidEvent(std::format("its counter has not been defined: id is {}", id));
  }
  const std::uint64_t frame = args.get_integer(Key::frame);
  const bool is_unknown = args.get_type(Key::value) == Fields::Type::null;
  const double value = is_unknown ? detail::invalid_sample : args.get_number(Key::value);
  GpuQueue* queue = args.has(Key::queue) ? &get_gpu_queue(args) : nullptr;
  if (section == detail::no_section) return;

  const CountKey key{section, counter->second};
  if (!is_single_shot(section)) {
    if (queue == nullptr) counts_[key] += value;
    if (queue != nullptr && frame >= queue->flushed_end)
      queue->pending_frames[frame].counts[key] += value;
  } else if (queue != nullptr) {
    batch_.counts.push_or_drop({.section = state_->sections.get_handle(section),
                                .frame = frame,
                                .value = value,
                                .counter = key.second,
                                .queue = queue->index,
                                .once_run = latest_run,
                                .execution = static_cast<std::uint32_t>(frame)});
    flush_batch();
  } else {
    once_counts_[key].add({frame, value}, static_cast<std::uint32_t>(args.get_integer(Key::run)),
                          0);
  }
}

// A single-shot run's counts precede its calls in the file, but the replay numbers the run when it
// reads the calls. The counts are therefore buffered until the frame ends.
void Replay::flush_once_counts() {
  if (once_counts_.empty()) return;
  detail::Statistics& statistics = state_->statistics;
  for (const auto& [key, once] : std::exchange(once_counts_, {})) {
    if (!statistics.is_listed(key.first) || !statistics.has_once_sample(key.first)) continue;
    batch_.counts.push_or_drop({.section = state_->sections.get_handle(key.first),
                                .frame = once.sample.frame,
                                .value = once.sample.value,
                                .counter = key.second,
                                .queue = detail::no_queue,
                                .once_run = statistics.get_row(key.first).once.run});
  }
  flush_batch();
}

}  // namespace nvprof::frames
