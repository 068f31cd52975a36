#pragma once

#include <mutex>
#include <nvprof/detail/gpu_span.hpp>
#include <nvprof/vulkan.hpp>
#include <span>
#include <utility>
#include <vector>

namespace nvprof::layer {

/// Holds the timing state that all command buffers of one device share.
class DeviceTimer {
 public:
  /// Returns the scope that times rendering from its suspension to the end of its last resumption.
  /// One scope per device is sufficient, because suspended rendering cannot nest.
  const GpuLinkedScope& get_suspended_rendering_scope();

  VulkanProvider provider;

 private:
  std::once_flag once_;
  GpuLinkedScope suspended_rendering_;
};

/// Tells whether a command sequence starts by resuming dynamic rendering, and whether it ends by
/// suspending it. Vulkan allows no timestamp between a suspension and its resumption, which may be
/// in another command buffer.
struct SuspensionFlags {
  bool resumes = false;
  bool suspends = false;
};

/// Holds the view mask of each subpass. It is empty without multiview.
using ViewMasks = std::vector<std::uint32_t>;

/// Describes a recording at `vkBeginCommandBuffer`.
struct RecordingInfo {
  VulkanBufferInfo buffer;
  bool secondary = false;
  bool timed = false;  ///< Timestamps may be added.
  /// The first work command might resume rendering, so no command may be added before it.
  bool may_resume = false;
  std::uint32_t view_mask = 0;  ///< Inherited from the primary command buffer.
};

/// Adds timestamps to one recording of a command buffer, where Vulkan allows them. Spans nest: the
/// buffer contains its render passes and labels. A label that does not nest properly is not timed.
class Recording {
 public:
  /// Starts a recording of `buffer` that writes its timestamps through `timer`.
  Recording(DeviceTimer& timer, VkCommandBuffer buffer, const RecordingInfo& info);

  /// Handles an action or synchronization command. Call it before forwarding the command.
  void before_work();

  /// Opens a span for the debug label `name`.
  void begin_label(const char* name);
  /// Closes the innermost open debug label.
  void end_label();

  /// Opens the span of a render pass. `suspension` holds its dynamic rendering flags, and
  /// `view_masks` has one mask per subpass. Call it before forwarding the begin command.
  void before_pass(SuspensionFlags suspension, ViewMasks view_masks);
  /// Advances to the next subpass. `is_inline` is false if it accepts only secondary command
  /// buffers.
  void enter_subpass(bool is_inline);
  /// Closes the span of the render pass. Call it after forwarding the end command.
  void after_pass();

  /// Prepares to execute `secondaries`. Call it before forwarding `vkCmdExecuteCommands`.
  void before_secondaries(std::span<const Recording* const> secondaries);
  /// Resumes timing if the secondary command buffers completed suspended rendering.
  void after_secondaries();

  /// Closes the recording. Call it before forwarding `vkEndCommandBuffer`.
  void end();
  /// Reports a successful submission to `queue`. `call_name` is the section under which a linked
  /// submission appears, or null if submissions are not linked.
  void on_submitted(VkQueue queue, const char* call_name = nullptr) const;

 private:
  /// `undecided` lasts until the first work command shows whether the buffer resumes rendering.
  enum class Phase : std::uint8_t { undecided, running, suspended };
  /// `ended_label` is a label that ended inside a render pass that it encloses.
  enum class SpanKind : std::uint8_t { buffer, pass, label, ended_label };

  struct StackEntry {
    SpanKind kind;
    SectionRef section;
    detail::GpuSpan span;
  };

  bool can_write_timestamp() const noexcept {
    return info_.timed && phase_ == Phase::running && is_inline_;
  }
  VulkanCommands& get_open_segment();
  void end_segment();
  void set_view_mask(std::uint32_t mask);
  void push_span(SpanKind kind, const char* name);
  void begin_span(StackEntry& entry);
  void end_span_at(std::size_t depth);
  void set_initial_phase(bool resumes);
  void suspend_timing_if_needed(SuspensionFlags suspension);
  void resume_timing_if_possible();

  DeviceTimer& timer_;
  VkCommandBuffer buffer_;
  const RecordingInfo info_;
  /// Suspended rendering splits a buffer into segments, each of which reads back its own results.
  std::vector<VulkanCommands> segments_;
  bool segment_is_open_ = false;
  std::vector<StackEntry> span_stack_;

  Phase phase_ = Phase::undecided;
  SuspensionFlags suspension_;  ///< Of the entire recording so far.
  bool in_pass_ = false;
  bool is_inline_ = true;
  ViewMasks view_masks_;
  std::size_t next_subpass_ = 0;
  std::uint32_t view_mask_;
};

}  // namespace nvprof::layer
