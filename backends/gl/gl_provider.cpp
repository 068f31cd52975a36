#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "../common/process_exit.hpp"
#include "gl_statistics.hpp"

namespace nvprof::detail {

/// Implements the provider interface with timestamp queries. The core writes timestamps and reads
/// results only while the context is current, so these calls come from one thread at a time.
class GlBackend final : public GpuProvider {
 public:
  GlBackend(GpuDevice& device, const GlLoader& loader, const GlConfig& config) noexcept
      : device_(device),
        loader_(loader),
        context_(loader.current_context()),
        config_(config),
        pages_(device, config.max_scopes_in_flight),
        statistics_(device, gl_, config.max_scopes_in_flight) {}

  /// Loads the GL functions, opens the device and stores the context's queue in `queue`.
  Error start(GpuQueue& queue) noexcept {
    if (context_ == nullptr) {
      return device_.report(Error("GlProvider::init: no context is current on this thread"));
    }
    register_exit_handler();
    if (const Error error = gl_.load(loader_, config_.debug_groups)) return device_.report(error);

    const bool has_labels = gl_.push_debug_group != nullptr;
    if (has_labels) {
      // Overflowing the debug group stack is a GL error, so half of it is left to the host.
      max_label_depth_ = gl_.read_integer(GlEnum::max_debug_group_stack_depth) / 2;
      max_label_length_ = std::max(gl_.read_integer(GlEnum::max_debug_message_length) - 1, 0);
    }
    statistics_.detect_support();
    take_disjoint_flag();  // An event before the first timestamp invalidates nothing.
    const GpuDeviceInfo info{.api = gl_.is_es ? "OpenGL ES" : "OpenGL",
                             .max_scopes_in_flight = config_.max_scopes_in_flight,
                             .labels = has_labels,
                             .counter_queries = &statistics_};
    if (Error error = device_.open(*this, info)) return error;
    return device_.add_queue(
        {.name = config_.name,
         .valid_bits = static_cast<std::uint32_t>(std::min(gl_.timestamp_bits, 64)),
         .ns_per_tick = 1,
         .device = gl_.renderer},
        queue);
  }

  void delete_queries() noexcept {
    if (!is_current()) return;
    for (const Page* page : pages_) gl_.delete_queries(gpu_block_slots, page->names);
    statistics_.delete_queries();
  }

  void forget_context() noexcept { context_ = nullptr; }

  bool create_slots(GpuSlots slots) noexcept override {
    if (!is_current()) {
      device_.count(Problem::gpu_misuse);
      return false;
    }
    return pages_.ensure_page(slots.first, [this](Page& page) {
      gl_.gen_queries(gpu_block_slots, page.names);
      return true;
    });
  }

  void write_timestamp(void* /*target*/, GpuSlot slot) noexcept override {
    gl_.query_counter(pages_.get_page(slot).names[slot % gpu_block_slots], GlEnum::timestamp);
    ++written_count_;
  }

  void begin_label(void* /*target*/, const char* name) noexcept override {
    if (++label_depth_ > max_label_depth_) return;
    gl_.push_debug_group(GlEnum::debug_source_third_party, 0,
                         std::min(static_cast<int>(std::strlen(name)), max_label_length_), name);
  }

  void end_label(void* /*target*/) noexcept override {
    if (label_depth_-- <= max_label_depth_) gl_.pop_debug_group();
  }

  bool begin_reading() noexcept override {
    if (!is_current()) return false;
    // While a query buffer is bound, GL interprets each result pointer as an offset into it.
    if (gl_.bind_query_buffer == nullptr) return true;
    host_query_buffer_ = static_cast<unsigned>(gl_.read_integer(GlEnum::query_buffer_binding));
    if (host_query_buffer_ != 0) gl_.bind_query_buffer(GlEnum::query_buffer, 0);
    return true;
  }

  void end_reading() noexcept override {
    if (host_query_buffer_ != 0) gl_.bind_query_buffer(GlEnum::query_buffer, host_query_buffer_);
  }

  GpuReadStatus read(const GpuRead& request, std::uint64_t* ticks) noexcept override {
    const GpuSlots slots = request.slots;
    const unsigned* names = pages_.get_page(slots.first).names + slots.first % gpu_block_slots;
    // Timestamp queries finish in order, so all are available once the newest one is.
    unsigned available = 0;
    gl_.get_query_object(names[slots.count - 1], GlEnum::query_result_available, &available);
    if (available == 0) return GpuReadStatus::pending;
    for (std::uint32_t index = 0; index < slots.count; ++index) {
      ticks[index] = gpu_no_time;  // After a GPU reset, a robust context leaves it unchanged.
      gl_.get_query_object64(names[index], GlEnum::query_result, &ticks[index]);
    }

    if (take_disjoint_flag()) first_valid_index_ = written_count_;
    const bool is_valid = read_count_ >= first_valid_index_;
    read_count_ += slots.count;
    return is_valid ? GpuReadStatus::ready : GpuReadStatus::invalid;
  }

  bool read_clock(GpuQueue /*queue*/, std::uint64_t& ticks) noexcept override {
    std::int64_t now = 0;
    if (gl_.get_integer64 != nullptr) gl_.get_integer64(GlEnum::timestamp, &now);
    ticks = static_cast<std::uint64_t>(now);
    return now != 0;
  }

 private:
  struct Page {
    unsigned names[gpu_block_slots];
  };

  /// Returns whether GL may be called. At exit the driver may have shut down and the loader's
  /// library may have been unloaded, so the loader is not called then.
  bool is_current() const noexcept {
    return context_ != nullptr && !has_exit_begun.load(std::memory_order_relaxed) &&
           loader_.current_context() == context_;
  }

  /// Returns whether a disjoint event has occurred since the previous call.
  bool take_disjoint_flag() const noexcept {
    if (config_.was_disjoint != nullptr) return config_.was_disjoint();
    return gl_.is_es && gl_.read_integer(GlEnum::gpu_disjoint) != 0;
  }

  GpuDevice& device_;
  const GlLoader loader_;
  const void* context_;
  const GlConfig config_;
  GlFunctions gl_;
  PageTable<Page, gpu_block_slots> pages_;
  GlStatistics statistics_;
  unsigned host_query_buffer_ = 0;
  // Timestamps are read in the order in which they were written, so an index identifies each one.
  std::uint64_t written_count_ = 0;
  std::uint64_t read_count_ = 0;
  std::uint64_t first_valid_index_ = 0;  ///< The first timestamp after the latest disjoint event.
  int label_depth_ = 0;
  int max_label_depth_ = 0;
  int max_label_length_ = 0;
};

}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

Error GlProvider::init(Profiler& profiler, const GlLoader& loader,
                       const GlConfig& config) noexcept {
  shutdown();
  const Error attach_error = device_.attach(profiler);
  stream_.open_untimed(device_);
  if (attach_error) return attach_error;
  if (!loader.is_complete()) {
    return device_.report(Error("GlProvider::init: a function of the GlLoader is null"));
  }

  backend_ = detail::create_in<detail::GlBackend>(device_, device_, loader, config);
  GpuQueue queue{};
  const Error error = backend_ != nullptr
                          ? backend_->start(queue)
                          : device_.report(Error("GlProvider::init: not enough memory"));
  if (error) {
    shutdown();
  } else {
    stream_.open(device_, queue, nullptr);
  }
  return error;
}

void GlProvider::shutdown() noexcept {
  device_.close();
  stream_.close();
  if (backend_ != nullptr) backend_->delete_queries();
  detail::destroy_in(device_, std::exchange(backend_, nullptr));
}

void GlProvider::context_lost() noexcept {
  device_.fail(Error());
  if (backend_ != nullptr) backend_->forget_context();
  shutdown();
}

NVPROF_END_NAMESPACE
