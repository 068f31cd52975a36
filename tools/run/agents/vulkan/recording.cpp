#include "recording.hpp"

#include <algorithm>
#include <atomic>
#include <optional>

#include "run/agents/runtime/agent.hpp"

namespace nvprof::layer {
namespace {

/// Limits the nesting depth, because labels that are never ended would fill the section table.
constexpr std::size_t max_section_depth = 32;

void report_untimed_label() {
  static std::atomic<bool> reported{false};
  if (reported.exchange(true)) return;
  agent::report_limitation(
      agent::Api::vulkan,
      "some labels have no GPU time: they cross command buffers or render passes, or "
      "lie where no timestamp may be added");
}

}  // namespace

const GpuLinkedScope& DeviceTimer::get_suspended_rendering_scope() {
  std::call_once(once_,
                 [&] { suspended_rendering_ = provider.linked_scope("Suspended rendering"); });
  return suspended_rendering_;
}

Recording::Recording(DeviceTimer& timer, VkCommandBuffer buffer, const RecordingInfo& info)
    : timer_(timer), buffer_(buffer), info_(info), view_mask_(info.view_mask) {
  push_span(SpanKind::buffer, info.secondary ? "Secondary buffers" : "Submit");
  if (!info.may_resume) set_initial_phase(false);
}

VulkanCommands& Recording::get_open_segment() {
  if (!std::exchange(segment_is_open_, true)) {
    VulkanProvider& provider = timer_.provider;
    segments_.push_back(info_.secondary ? provider.begin_secondary(buffer_, info_.buffer)
                                        : provider.begin(buffer_, info_.buffer));
    segments_.back().set_view_mask(view_mask_);
  }
  return segments_.back();
}

void Recording::end_segment() {
  if (std::exchange(segment_is_open_, false)) segments_.back().end();
}

void Recording::set_view_mask(std::uint32_t mask) {
  view_mask_ = mask;
  if (segment_is_open_) segments_.back().set_view_mask(mask);
}

void Recording::push_span(SpanKind kind, const char* name) {
  const SectionRef parent = span_stack_.empty() ? SectionRef() : span_stack_.back().section;
  const bool has_section = info_.timed && span_stack_.size() < max_section_depth;
  span_stack_.push_back(
      {.kind = kind,
       .section = has_section ? timer_.provider.linked_scope(name, parent).section() : SectionRef(),
       .span = {}});
  begin_span(span_stack_.back());
}

void Recording::begin_span(StackEntry& entry) {
  // The span of the primary command buffer already covers a secondary one.
  if (!can_write_timestamp() || (info_.secondary && entry.kind == SpanKind::buffer)) return;
  entry.span.begin(get_open_segment().writer(), entry.section);
}

/// Ends the span at `depth` of the stack, and discards those of the labels still open inside it.
void Recording::end_span_at(std::size_t depth) {
  for (std::size_t inner = span_stack_.size() - 1; inner > depth; --inner) {
    span_stack_[inner].span.discard();
  }
  span_stack_[depth].span.end();
}

/// Leaves `Phase::undecided`, and begins the deferred spans unless the buffer `resumes` rendering.
void Recording::set_initial_phase(bool resumes) {
  suspension_.resumes = resumes;
  phase_ = resumes ? Phase::suspended : Phase::running;
  for (StackEntry& entry : span_stack_) begin_span(entry);
}

void Recording::before_work() {
  if (phase_ == Phase::undecided) set_initial_phase(false);
}

void Recording::begin_label(const char* name) { push_span(SpanKind::label, name); }

void Recording::end_label() {
  const auto label = std::ranges::find(span_stack_.rbegin(), span_stack_.rend(), SpanKind::label,
                                       &StackEntry::kind);
  if (label == span_stack_.rend()) return report_untimed_label();
  const bool innermost = label == span_stack_.rbegin();
  const bool timed = innermost && can_write_timestamp() && label->span.is_open();
  if (timed) label->span.end();
  if (!timed && phase_ != Phase::undecided) report_untimed_label();
  if (innermost) {
    span_stack_.pop_back();
  } else {
    label->kind = SpanKind::ended_label;
  }
}

/// Runs before a command sequence. If the sequence suspends rendering, this is the last position
/// where a timestamp is allowed, so the buffer's span ends here and the suspended rendering scope
/// begins.
void Recording::suspend_timing_if_needed(SuspensionFlags suspension) {
  if (phase_ == Phase::undecided) set_initial_phase(suspension.resumes);
  suspension_.suspends = suspension.suspends;
  if (phase_ != Phase::running || !suspension.suspends) return;
  end_span_at(0);
  if (info_.timed) get_open_segment().begin_linked(timer_.get_suspended_rendering_scope());
  end_segment();
  phase_ = Phase::suspended;
}

/// Runs after a command sequence. If the sequence completed suspended rendering, ends that scope
/// and begins the buffer's span again.
void Recording::resume_timing_if_possible() {
  if (phase_ != Phase::suspended || suspension_.suspends) return;
  phase_ = Phase::running;
  if (info_.timed) get_open_segment().end_linked(timer_.get_suspended_rendering_scope());
  begin_span(span_stack_.front());
}

void Recording::before_pass(SuspensionFlags suspension, ViewMasks view_masks) {
  if (in_pass_) after_pass();  // Ended by a command that the layer does not hook.
  suspend_timing_if_needed(suspension);
  if (phase_ == Phase::running) push_span(SpanKind::pass, "Render pass");
  in_pass_ = true;
  view_masks_ = std::move(view_masks);
  next_subpass_ = 0;
}

void Recording::enter_subpass(bool is_inline) {
  is_inline_ = is_inline;
  set_view_mask(next_subpass_ < view_masks_.size() ? view_masks_[next_subpass_++] : 0);
}

void Recording::after_pass() {
  in_pass_ = false;
  is_inline_ = true;
  set_view_mask(0);
  const auto pass = std::ranges::find(span_stack_, SpanKind::pass, &StackEntry::kind);
  if (pass != span_stack_.end()) {
    end_span_at(static_cast<std::size_t>(pass - span_stack_.begin()));
    std::erase_if(span_stack_, [](const StackEntry& entry) {
      return entry.kind == SpanKind::pass || entry.kind == SpanKind::ended_label;
    });
  }
  resume_timing_if_possible();
}

void Recording::before_secondaries(std::span<const Recording* const> secondaries) {
  std::optional<SuspensionFlags> suspension;
  for (const Recording* secondary : secondaries) {
    if (secondary->phase_ == Phase::undecided) continue;
    suspension = SuspensionFlags{
        .resumes = suspension ? suspension->resumes : secondary->suspension_.resumes,
        .suspends = secondary->suspension_.suspends};
  }
  if (suspension && !in_pass_) suspend_timing_if_needed(*suspension);
  // Even an untimed primary command buffer must reset the queries of its secondary ones.
  for (const Recording* secondary : secondaries) {
    for (const VulkanCommands& commands : secondary->segments_)
      get_open_segment().include(commands);
  }
}

void Recording::after_secondaries() {
  if (!in_pass_) resume_timing_if_possible();
}

void Recording::end() {
  if (in_pass_) after_pass();
  if (span_stack_.size() > 1) report_untimed_label();
  end_span_at(0);
  end_segment();
}

void Recording::on_submitted(VkQueue queue, const char* call_name) const {
  VulkanSubmitInfo info;
  if (call_name != nullptr) info.section = timer_.provider.linked_scope(call_name).section();
  for (const VulkanCommands& commands : segments_) timer_.provider.submitted(queue, commands, info);
}

}  // namespace nvprof::layer
