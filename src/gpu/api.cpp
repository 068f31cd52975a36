// Implements the public classes of gpu.hpp.
#include "cpu/call_tracing.hpp"
#include "cpu/calls.hpp"
#include "cpu/thread_attachment.hpp"
#include "cpu/tree_collector.hpp"
#include "gpu/device.hpp"

NVPROF_BEGIN_NAMESPACE

namespace {

detail::List* as_list(detail::Writer* writer) { return static_cast<detail::List*>(writer); }

bool can_write(const detail::Writer* writer) {
  return writer != nullptr && writer->device.is_timing() && !writer->has_ended();
}

/// Begins the CPU part of a GPU scope, in the profiler `profiler_id` unless that is zero.
NVPROF_NOINLINE detail::ScopeHandle begin_cpu_scope(std::uint32_t profiler_id,
                                                    const detail::Name& name,
                                                    detail::ScopeKind kind, SectionRef parent) {
  if (profiler_id != 0 && parent.profiler_id != profiler_id) parent = {0, profiler_id};
  detail::Cursor& cursor = detail::get_thread_cursor();
  return detail::can_use_fast_path(cursor, kind, parent)
             ? detail::begin_scope(cursor, name)
             : detail::begin_special_scope(name, kind, parent);
}

}  // namespace

void GpuDevice::detach() noexcept {
  close();
  counters_.device_ = nullptr;
  if (device_ != nullptr) std::exchange(device_, nullptr)->release();
  if (registry_ != nullptr) std::exchange(registry_, nullptr)->model.release_reference();
  profiler_id_ = 0;
}

Error GpuDevice::attach(Profiler& profiler) noexcept {
  detach();
  registry_ = get_registry(profiler);
  if (registry_ == nullptr) {
    return Error("GpuDevice::attach: the Profiler did not start; see Profiler::setup_error");
  }
  registry_->model.add_reference();
  profiler_id_ = registry_->model.profiler_id;
  return {};
}

Error GpuDevice::open(GpuProvider& provider, const GpuDeviceInfo& info) noexcept {
  if (registry_ == nullptr || device_ != nullptr) {
    return report(
        Error(registry_ == nullptr
                  ? "GpuDevice::open: attach must succeed first"
                  : "GpuDevice::open: the device was already opened; attach it again first"));
  }
  if (info.api == nullptr) return report(Error("GpuDevice::open: GpuDeviceInfo::api is null"));
  constexpr std::uint32_t max_scope_limit = 1U << 24U;
  if (info.max_scopes_in_flight == 0 || info.max_scopes_in_flight > max_scope_limit) {
    return report(
        format_error("GpuDevice::open: GpuDeviceInfo::max_scopes_in_flight is %u; expected 1 to %u",
                     info.max_scopes_in_flight, max_scope_limit));
  }
  device_ = registry_->model.memory.create<detail::Device>(*registry_, provider, info);
  counters_.device_ = device_;
  if (device_ != nullptr) device_->start();
  if (is_timing()) return {};
  return report(format_error("GpuDevice::open: not enough memory for the %s provider", info.api));
}

void GpuDevice::close() noexcept {
  if (device_ != nullptr) device_->close();
}

Error GpuDevice::fail(const Error& reason) noexcept {
  if (device_ != nullptr) device_->stop();
  return report(reason);
}

Error GpuDevice::report(const Error& reason) noexcept {
  if (registry_ != nullptr && reason) registry_->model.report_gpu_error(reason);
  return reason;
}

void GpuDevice::count(Problem problem) noexcept {
  if (registry_ != nullptr) registry_->model.problems.add(problem);
}

bool GpuDevice::is_timing() const noexcept { return device_ != nullptr && device_->is_timing(); }

bool GpuDevice::is_enabled() const noexcept {
  return registry_ != nullptr && registry_->model.enabled.load(std::memory_order_relaxed);
}

Error GpuDevice::add_queue(const GpuQueueInfo& info, GpuQueue& queue) noexcept {
  if (!is_timing()) return Error("GpuDevice::add_queue: the device is not timing");
  return report(device_->add_queue(info, queue));
}

void* GpuDevice::allocate(std::size_t bytes) noexcept {
  return registry_ != nullptr ? registry_->model.memory.allocate(bytes) : nullptr;
}

void GpuDevice::release(void* memory, std::size_t bytes) noexcept {
  if (registry_ != nullptr) registry_->model.memory.release(memory, bytes);
}

void GpuWriter::pause_counting(GpuPause pause) noexcept {
  if (can_write(writer_)) writer_->pause_counting(pause);
}

void GpuWriter::resume_counting() noexcept {
  if (can_write(writer_)) writer_->resume_counting();
}

void GpuStream::open_untimed(GpuDevice& device) noexcept {
  close();
  profiler_id_ = device.profiler_id_;
}

void GpuStream::open(GpuDevice& device, GpuQueue queue, void* target) noexcept {
  open_untimed(device);
  if (device.device_ != nullptr) writer_ = device.device_->open_stream(queue, target);
}

void GpuStream::close() noexcept {
  if (detail::Writer* writer = std::exchange(writer_, nullptr)) {
    writer->device.close_stream(*static_cast<detail::Stream*>(writer));
  }
}

void GpuStream::set_paused(bool paused) noexcept {
  if (writer_ != nullptr) writer_->set_paused(paused);
}

GpuLinkedScope::GpuLinkedScope(const GpuDevice& device, detail::Text name,
                               SectionRef parent) noexcept {
  if (!device.is_timing()) return;
  detail::Model& model = device.device_->model;
  if (!model.enabled.load(std::memory_order_relaxed)) return;
  if (parent.handle == 0) parent = current_section();
  const bool has_valid_parent =
      parent.profiler_id == model.profiler_id && model.sections.is_alive(parent.handle);

  const detail::Name section_name = detail::validate_name(model, name.hashed());
  const detail::Lock lock(model.mutex);
  const detail::SectionIndex index = model.sections.find_or_add_child(
      has_valid_parent ? detail::get_section_index(parent.handle)
                       : detail::SectionTable::frame_root,
      section_name, detail::SectionKind::rolling, model.frame.get_index());
  if (index == detail::no_section) {
    model.problems.add(Problem::gpu_overflow);
    return;
  }
  static std::atomic<std::uint32_t> last_id{0};
  section_ = {model.sections.get_handle(index), model.profiler_id};
  id_ = last_id.fetch_add(1, std::memory_order_relaxed);
}

GpuList::~GpuList() {
  if (writer_ != nullptr) writer_->device.close_list(*as_list(writer_));
  if (allocation_failed_device_ != nullptr) allocation_failed_device_->release();
}

void GpuList::swap(GpuList& other) noexcept {
  std::swap(writer_, other.writer_);
  std::swap(allocation_failed_device_, other.allocation_failed_device_);
  std::swap(nonempty_sets_, other.nonempty_sets_);
  std::swap(profiler_id_, other.profiler_id_);
}

void GpuList::open_untimed(GpuDevice& device) noexcept {
  *this = GpuList();
  profiler_id_ = device.profiler_id_;
}

void GpuList::open(GpuDevice& device, const GpuListInfo& info) noexcept {
  open_untimed(device);
  if (!device.is_timing()) return;
  writer_ = device.device_->open_list(info);
  if (writer_ != nullptr) {
    nonempty_sets_ = as_list(writer_)->get_nonempty_sets();
  } else {
    allocation_failed_device_ = device.device_;
    allocation_failed_device_->retain();
  }
}

bool GpuList::is_timed() const noexcept {
  return writer_ != nullptr && writer_->device.is_timing();
}

bool GpuList::is_recording() const noexcept { return can_write(writer_); }

void GpuList::set_width(std::uint32_t slots) noexcept {
  if (writer_ != nullptr) writer_->set_width(std::clamp(slots, 1U, detail::max_timestamp_width));
}

void GpuList::write_linked_timestamp(const GpuLinkedScope& scope, bool is_begin) noexcept {
  if (!is_timed() || scope.section_.handle == 0) return;
  detail::List& list = *as_list(writer_);
  if (list.has_ended() || list.info.secondary || scope.section_.profiler_id != profiler_id_) {
    return list.device.model.problems.add(Problem::gpu_misuse);
  }
  list.write_linked_timestamp(
      scope.section_.handle, scope.id_,
      is_begin ? detail::TimestampKind::link_begin : detail::TimestampKind::link_end);
}

void GpuList::include(const GpuList& secondary) noexcept {
  if (!is_timed()) return;
  detail::List& list = *as_list(writer_);
  if (secondary.writer_ == nullptr) {
    if (list.has_ended()) return;
    if (secondary.allocation_failed_device_ != nullptr) list.has_unknown_drops = true;
    return list.account_for_secondary(false);
  }
  detail::List& secondary_list = *as_list(secondary.writer_);
  if (list.has_ended() || list.info.secondary || !secondary_list.has_ended() ||
      !secondary_list.info.secondary || &secondary_list.device != &list.device) {
    if (!list.has_ended()) list.account_for_secondary(false);
    return list.device.model.problems.add(Problem::gpu_misuse);
  }
  const std::scoped_lock lock(list.device.mutex);
  const bool has_results =
      secondary_list.has_spans() || secondary_list.get_first_block() != nullptr;
  list.account_for_secondary(has_results);
  if (has_results) list.include(secondary_list);
}

bool GpuList::end(GpuSlot& first_slot) noexcept {
  if (!is_recording()) return false;
  detail::List& list = *as_list(writer_);
  const bool has_timestamps = list.end();
  nonempty_sets_ = list.get_nonempty_sets();
  if (has_timestamps) first_slot = list.get_first_block()->first_slot;
  return has_timestamps;
}

void GpuList::set_tag(std::uint64_t tag) noexcept {
  if (writer_ != nullptr) as_list(writer_)->tag = tag;
}

void GpuList::visit_ranges(GpuSlotSet set, RangeVisitor visit, void* user) const noexcept {
  if (is_timed()) as_list(writer_)->visit_ranges(set, visit, user);
}

void GpuList::visit_query_ranges(GpuSlotSet set, RangeVisitor visit, void* user) const noexcept {
  if (is_timed()) as_list(writer_)->visit_query_ranges(set, visit, user);
}

bool GpuList::submitted(GpuQueue queue, std::uint64_t task) const noexcept {
  if (allocation_failed_device_ != nullptr) allocation_failed_device_->invalidate_frame(queue);
  return writer_ != nullptr && writer_->device.submit(*as_list(writer_), queue, task);
}

GpuScope::GpuScope(const GpuWriter& writer, const detail::Name& name, detail::ScopeKind kind,
                   SectionRef parent) noexcept {
  detail::Writer* target = writer.writer_;
  const bool must_poll = target != nullptr && target->is_stream && target->device.has_missed_poll();
  detail::Cursor* cursor = nullptr;
  if (NVPROF_LIKELY(kind == detail::ScopeKind::normal && parent.handle == 0 &&
                    parent.profiler_id == 0 && !must_poll)) {
    cursor = &detail::get_thread_cursor();
    scope_handle_ = NVPROF_LIKELY(cursor->profiler_id == writer.profiler_id_)
                        ? detail::begin_scope(*cursor, name)
                        : begin_cpu_scope(writer.profiler_id_, name, detail::ScopeKind::normal, {});
  } else {
    if (must_poll) target->device.poll();
    cursor = &detail::get_thread_cursor();
    scope_handle_ = begin_cpu_scope(writer.profiler_id_, name, kind, parent);
  }
  if (scope_handle_ == 0 || target == nullptr || !target->device.is_timing()) return;

  if (NVPROF_UNLIKELY(scope_handle_ != detail::get_scope_handle(cursor->current))) {
    cursor = &detail::get_thread_cursor();
  }
  auto& tree = static_cast<detail::ThreadTree&>(*cursor);
  // The writer's profiler was destroyed.
  if (NVPROF_UNLIKELY(tree.profiler_id != writer.profiler_id_)) return;
  detail::TreeNode& node = tree.get_top_node();
  const detail::SectionHandle handle = detail::get_node_section(tree, node);
  const std::uint32_t once_run =
      handle != 0 ? tree.model.sections.get_once_run(detail::get_section_index(handle)) : 0;
  writer_ = target;
  generation_ = target->generation.load(std::memory_order_relaxed);
  const bool traced = NVPROF_UNLIKELY(detail::is_traced(tree)) && handle != 0;
  depth_ = target->begin_span(handle, once_run, node.name,
                              traced ? detail::trace_gpu_link(tree, handle) : 0);
}

GpuScope::~GpuScope() {
  if (depth_ != 0) detail::end_or_discard_span(*writer_, generation_, depth_);
  detail::end_scope(scope_handle_);
}

NVPROF_END_NAMESPACE
