// The interface between the core and a GPU API. A provider only calls its API; the core handles
// frames in flight, slot reuse, wrap-around, validity, overlap and clock alignment.
// docs/gpu-providers.md explains a complete provider.
#pragma once

#include "nvprof/diagnostics.hpp"
#include "nvprof/pipeline_statistics.hpp"
#include "nvprof/scope.hpp"

namespace nvprof::detail {
class GpuRegistry;
class Device;
class Writer;
class List;
class Stream;
class GpuSpan;
}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

class Profiler;
class GpuCounterQueries;

/// Identifies the storage of one timestamp, such as a query or an event. Slots count from zero.
using GpuSlot = std::uint32_t;

/// Describes `count` consecutive slots that start at `first`.
struct GpuSlots {
  GpuSlot first = 0;
  std::uint32_t count = 0;
};

/// Gives the size of the aligned blocks in which slots are created, assigned and read.
constexpr std::uint32_t gpu_block_slots = 128;

/// Stands for a single timestamp that the provider could not obtain.
constexpr std::uint64_t gpu_no_time = ~std::uint64_t{0};

/// Limits the unread submissions of one list. A list that exceeds it is no longer timed.
constexpr std::uint32_t gpu_max_unread_executions = 60;

/// Identifies a queue of a device: a timeline on which work runs in order.
enum class GpuQueue : std::uint32_t {};

/// Describes a queue to `GpuDevice::add_queue`.
struct GpuQueueInfo {
  const char* name = "queue";     ///< The name that reports show. It is copied.
  std::uint32_t valid_bits = 64;  ///< The width at which ticks wrap. Zero means no timestamps.
  double ns_per_tick = 1;         ///< The timestamp period, which must be positive.
  const char* device = "";        ///< The GPU's name, for captures.
};

/// Describes a device to `GpuDevice::open`.
struct GpuDeviceInfo {
  const char* api = "GPU";  ///< The API name that reports show. It is copied.
  /// Limits the scopes that are recorded but not yet read: 1 to 16,777,216. Slots are created on
  /// demand.
  std::uint32_t max_scopes_in_flight = 131072;
  /// Set it to false if `reset_slots` is unavailable and lists reset their slots with commands.
  /// Lists must then reset slots in advance, so up to twice as many are created.
  bool resets_on_host = true;
  bool labels = false;  ///< Whether to call `begin_label` and `end_label`.
  /// Implements pipeline statistics, or is null. It must live as long as the provider.
  GpuCounterQueries* counter_queries = nullptr;
};

/// Describes the results that the core requests from a provider.
struct GpuRead {
  GpuQueue queue{};  ///< The queue on which the slots were written.
  /// Lies within one block. For a list, these are result slots: see `GpuList::for_each_result`.
  GpuSlots slots;
  // The remaining fields are zero for a stream.
  /// The value that was passed to `GpuList::set_tag`.
  std::uint64_t list_tag = 0;
  std::uint64_t execution = 0;   ///< The index of the requested submission of the list.
  std::uint64_t executions = 0;  ///< The number of submissions of the list so far.
};

/// Reports the outcome of a read.
enum class GpuReadStatus : std::uint8_t {
  ready,        ///< All requested values were written.
  pending,      ///< Some results are not available yet. The core repeats the request later.
  invalid,      ///< The results are available but unreliable.
  lost,         ///< The results were overwritten.
  device_lost,  ///< The device was lost. The core stops timing it.
};

/// Defines the operations that a GPU API implements. No function may wait for the GPU.
class GpuProvider {
 public:
  GpuProvider(const GpuProvider&) = delete;
  GpuProvider& operator=(const GpuProvider&) = delete;

  /// Creates `slots`, which is the next block, and returns whether it succeeded. A recording thread
  /// calls it under a lock, in ascending order of slots.
  virtual bool create_slots(GpuSlots slots) noexcept = 0;

  /// Resets `slots`, which lie in one block, if the API requires that before a write. It is called
  /// under the same lock as `create_slots`.
  virtual void reset_slots(GpuSlots /*slots*/) noexcept {}

  /// Issues a command that writes the GPU time to `slot`. `target` is the value that the stream or
  /// list was opened with.
  virtual void write_timestamp(void* target, GpuSlot slot) noexcept = 0;

  /// Opens a debug label called `name` on `target`, if `GpuDeviceInfo::labels` is set.
  virtual void begin_label(void* /*target*/, const char* /*name*/) noexcept {}

  /// Closes the innermost debug label on `target`.
  virtual void end_label(void* /*target*/) noexcept {}

  /// Starts a series of `read` and `read_clock` calls, which come from one thread at a time.
  /// Returns false if the calling thread cannot read; the next scope on a stream then retries on
  /// its own thread.
  virtual bool begin_reading() noexcept { return true; }

  /// Ends the series that a successful `begin_reading` started.
  virtual void end_reading() noexcept {}

  /// Reads the timestamps of `request`. If it returns `ready`, it has written `request.slots.count`
  /// values to `ticks`.
  virtual GpuReadStatus read(const GpuRead& request, std::uint64_t* ticks) noexcept = 0;

  /// Stores the current time of `queue` in `ticks`. Returns false if the API cannot read that
  /// clock; GPU times are then not aligned with the CPU clock.
  virtual bool read_clock(GpuQueue /*queue*/, std::uint64_t& /*ticks*/) noexcept { return false; }

  /// Receives the first and last timestamps of a submission on `queue` that was reported with a
  /// nonzero `task`. Both are `gpu_no_time` if the results were lost. It is called on the same
  /// threads as `read`, and from `GpuDevice::close`.
  virtual void executed(std::uint64_t /*task*/, GpuQueue /*queue*/, std::uint64_t /*first_tick*/,
                        std::uint64_t /*last_tick*/) noexcept {}

 protected:
  GpuProvider() = default;
  ~GpuProvider() = default;
};

/// Holds the results of one counter query, indexed by `PipelineStatistic`.
using GpuCounts = std::array<std::uint64_t, pipeline_statistic_count>;

/// Stands for a single count that the provider could not obtain.
constexpr std::uint64_t gpu_no_count = ~std::uint64_t{0};

/// Defines the additional operations of a GPU API that has pipeline statistics. Each slot has a
/// counter query with the same width as its timestamp. At most one query is active on a target, and
/// it ends immediately before the timestamp of its slot. No function may wait for the GPU.
class GpuCounterQueries {
 public:
  GpuCounterQueries(const GpuCounterQueries&) = delete;
  GpuCounterQueries& operator=(const GpuCounterQueries&) = delete;

  /// Returns the reason why `statistic` cannot be counted, or no error. Any thread may call it.
  virtual Error check(PipelineStatistic statistic) const noexcept = 0;

  /// Creates the queries of `block` for `counters`, resets them if the device resets on the host,
  /// and returns whether it succeeded. Any recording thread calls it before each use of the block.
  virtual bool prepare(GpuSlots block, CounterSet counters) noexcept = 0;

  /// Begins the query of `slot` for `counters` on `target`. Returns the counters that began.
  virtual CounterSet begin(void* target, GpuSlot slot, CounterSet counters) noexcept = 0;

  /// Ends the query of `slot` for `counters` on `target`. Returns the counters that were active for
  /// the whole query.
  virtual CounterSet end(void* target, GpuSlot slot, CounterSet counters) noexcept = 0;

  /// Reads the queries of `request` into `counts`, one element for each slot. For each slot,
  /// `queried` holds the counters that `end` returned. The core may request the same slots again.
  virtual GpuReadStatus read(const GpuRead& request, const std::uint8_t* queried,
                             GpuCounts* counts) noexcept = 0;

 protected:
  GpuCounterQueries() = default;
  ~GpuCounterQueries() = default;
};

/// Connects a provider to a `Profiler`, which it may outlive. `attach`, `open`, `close` and
/// destruction must not overlap other calls; any thread may call the other functions.
class NVPROF_API GpuDevice {
 public:
  GpuDevice() = default;
  ~GpuDevice() { detach(); }
  GpuDevice(const GpuDevice&) = delete;
  GpuDevice& operator=(const GpuDevice&) = delete;

  /// Attaches the device to `profiler`, as the first step of setup. Later errors also appear in the
  /// diagnostics of `profiler`.
  Error attach(Profiler& profiler) noexcept NVPROF_IF_DISABLED({});

  /// Starts timing with `provider` and `info`, as the second step of setup. `provider` must live
  /// until `close` or `fail`. An error is also passed to `report`.
  Error open(GpuProvider& provider, const GpuDeviceInfo& info) noexcept NVPROF_IF_DISABLED({});

  /// Reads the available results and counts the rest as lost. The provider is not called again.
  void close() noexcept NVPROF_IF_DISABLED();

  /// Stops GPU timing, reports `reason` and returns it. The provider is not called again, and
  /// scopes continue to measure CPU time.
  Error fail(const Error& reason) noexcept NVPROF_IF_DISABLED({});

  /// Shows `reason`, which says why part of the device cannot be timed, in the diagnostics and the
  /// overlay. Returns `reason`.
  Error report(const Error& reason) noexcept NVPROF_IF_DISABLED({});

  /// Counts one occurrence of `problem` in the diagnostics.
  void count(Problem problem) noexcept NVPROF_IF_DISABLED();

  /// Returns whether the device is open and has neither been closed nor failed.
  bool is_timing() const noexcept NVPROF_IF_DISABLED(false);

  /// Returns whether the profiler is enabled. A provider may skip its own work while it is not.
  bool is_enabled() const noexcept NVPROF_IF_DISABLED(false);

  /// Registers the queue that `info` describes and stores its id in `queue`. A profiler holds at
  /// most 256 queues. An error is also passed to `report`.
  Error add_queue(const GpuQueueInfo& info, GpuQueue& queue) noexcept NVPROF_IF_DISABLED({});

  /// Returns the source to pass to `Profiler::select_counters`. A selection lasts until `close`.
  PipelineStatistics& counters() noexcept { return counters_; }

  /// Allocates `bytes` for the provider from the host's allocator, within the profiler's memory
  /// cap. Returns null on failure. Release the memory before the device is destroyed or attached
  /// again.
  void* allocate(std::size_t bytes) noexcept NVPROF_IF_DISABLED(nullptr);

  /// Frees `memory`, which `allocate` returned for the same `bytes`.
  void release(void* memory, std::size_t bytes) noexcept NVPROF_IF_DISABLED();

 private:
  friend class GpuWriter;
  friend class GpuStream;
  friend class GpuList;
  friend class GpuLinkedScope;
  friend class TaskLinker;
  static detail::GpuRegistry* get_registry(Profiler& profiler) noexcept;

  void detach() noexcept NVPROF_IF_DISABLED();

  detail::GpuRegistry* registry_ = nullptr;
  detail::Device* device_ = nullptr;
  std::uint32_t profiler_id_ = 0;
  PipelineStatistics counters_;
};

/// Receives the timestamps of GPU scopes, from one thread at a time. If it is not open, or its
/// device has failed, scopes measure only CPU time.
class NVPROF_API GpuWriter {
 public:
  GpuWriter() = default;

  /// Constructs a writer whose scopes measure only CPU time, in the profiler of `device`.
  explicit GpuWriter(const GpuDevice& device) noexcept : profiler_id_(device.profiler_id_) {}

  GpuWriter(const GpuWriter&) = delete;
  GpuWriter& operator=(const GpuWriter&) = delete;

  /// Suspends counter queries until the matching `resume_counting`. `pause` describes the work that
  /// is issued meanwhile. Pauses nest.
  void pause_counting(GpuPause pause) noexcept NVPROF_IF_DISABLED();

  /// Ends the innermost pause of counter queries.
  void resume_counting() noexcept NVPROF_IF_DISABLED();

 protected:
  friend class GpuScope;
  friend class detail::GpuSpan;
  detail::Writer* writer_ = nullptr;
  std::uint32_t profiler_id_ = 0;
};

/// Records scopes for APIs whose commands run once and in order, such as OpenGL and CUDA. A span is
/// attributed to the frame in which its scope ends. Several streams may share one queue.
class NVPROF_API GpuStream : public GpuWriter {
 public:
  GpuStream() = default;
  ~GpuStream() { close(); }

  /// Opens the stream on `queue` of `device`. The provider receives `target` with each command.
  void open(GpuDevice& device, GpuQueue queue, void* target) noexcept NVPROF_IF_DISABLED();

  /// Opens the stream so that its scopes measure only CPU time, in the profiler of `device`.
  void open_untimed(GpuDevice& device) noexcept NVPROF_IF_DISABLED();

  /// Ends the open spans and closes the stream. Timestamps that it has written are still read.
  void close() noexcept NVPROF_IF_DISABLED();

  /// Stops writing timestamps while `paused` is true. Spans that begin or end during the pause are
  /// counted as `Problem::gpu_skipped`.
  void set_paused(bool paused) noexcept NVPROF_IF_DISABLED();
};

/// Identifies a GPU-only section whose span begins in one list and ends in another on the same
/// queue. The lists may be recorded in any order and on any threads. It is copyable.
class NVPROF_API GpuLinkedScope {
 public:
  GpuLinkedScope() = default;

  /// Registers the section `name` in the profiler of `device`, under `parent`. An empty `parent`
  /// means the innermost scope of the calling thread.
  GpuLinkedScope(const GpuDevice& device, detail::Text name, SectionRef parent = {}) noexcept
      NVPROF_IF_DISABLED();

  /// Returns the section, for use as the parent of the scopes that run inside the span.
  SectionRef section() const noexcept { return section_; }

 private:
  friend class GpuList;
  SectionRef section_;
  std::uint32_t id_ = 0;
};

/// Describes a list to `GpuList::open`.
struct GpuListInfo {
  void* target = nullptr;  ///< The provider receives it with each command.
  /// Whether the list is included in other lists, which reset and read its slots, and is not
  /// submitted itself.
  bool secondary = false;
  /// Whether the list is submitted at most once.
  bool single_use = false;
  /// Whether its commands reset its slots after use, so that they can be written again. It becomes
  /// true when the list includes such a secondary list. If it is false and the list is not
  /// `single_use`, the host resets the slots, so each submission must be read before the next.
  bool resets_after_use = true;
  bool labels = true;  ///< Set it to false if this list cannot record the device's debug labels.
  /// Gives the number of scopes to reset slots for, if the device cannot reset on the host. With
  /// zero, the core estimates it.
  std::uint32_t expected_scopes = 0;
  /// Lists the pipeline statistics that its commands can increment. Its spans have no sample of the
  /// others.
  CounterSet possible_counters = all_pipeline_statistics;
  /// Lists those of `possible_counters` that it may query. It counts the ones that are selected
  /// when it is opened.
  CounterSet allowed_counters = 0;
};

/// Selects a set of a list's slots, for the commands that reset and copy them.
enum class GpuSlotSet : std::uint8_t {
  /// Must be reset before the first write. Final after `open`, or after `end` for a secondary list.
  fresh,
  written,   ///< The list's own timestamps, without padding slots. It has no counter queries.
  used,      ///< The list's own timestamps, with the padding slots.
  included,  ///< The `used` slots of its secondary lists.
  skipped,   ///< The slots of secondary lists that exceeded a capacity limit. They are only reset.
  /// Must be reset by the list, for later lists; it does not write them. Final after `open`.
  refill,
};

/// Records scopes for APIs whose commands are recorded first and then submitted any number of
/// times, such as Vulkan and Direct3D 12. A span is attributed to each frame that submits it.
/// Destroying the list declares that it will not be submitted again; earlier submissions are still
/// read.
class NVPROF_API GpuList : public GpuWriter {
 public:
  GpuList() = default;
  GpuList(GpuList&& other) noexcept { swap(other); }
  GpuList& operator=(GpuList&& other) noexcept {
    GpuList previous(static_cast<GpuList&&>(other));
    swap(previous);
    return *this;
  }
  ~GpuList() NVPROF_IF_DISABLED();

  /// Starts a new recording on `device`, as `info` describes, and releases the previous one.
  void open(GpuDevice& device, const GpuListInfo& info) noexcept NVPROF_IF_DISABLED();

  /// Opens the list so that its scopes measure only CPU time, in the profiler of `device`.
  void open_untimed(GpuDevice& device) noexcept NVPROF_IF_DISABLED();

  /// Returns whether the list is open on a device that is timing.
  bool is_timed() const noexcept NVPROF_IF_DISABLED(false);

  /// Returns whether the list is timed and has not ended.
  bool is_recording() const noexcept NVPROF_IF_DISABLED(false);

  /// Makes each following timestamp occupy `slots` slots, as in a multiview pass: 1 to 32.
  void set_width(std::uint32_t slots) noexcept NVPROF_IF_DISABLED();

  /// Writes the begin timestamp of `scope`. A secondary list must not call it.
  void begin_linked(const GpuLinkedScope& scope) noexcept { write_linked_timestamp(scope, true); }

  /// Writes the end timestamp of `scope`. A secondary list must not call it.
  void end_linked(const GpuLinkedScope& scope) noexcept { write_linked_timestamp(scope, false); }

  /// Declares that `secondary`, which must have ended, runs as part of this list. If this list
  /// counts pipeline statistics, call it during a pause; otherwise this list's own spans have no
  /// counts.
  void include(const GpuList& secondary) noexcept NVPROF_IF_DISABLED();

  /// Ends the open spans and the recording. Returns false if the list has no timestamps to read.
  /// Otherwise `first_slot` receives the start of a block that the list owns for as long as it may
  /// run. If the list includes others, its last timestamp follows all of theirs.
  bool end(GpuSlot& first_slot) noexcept NVPROF_IF_DISABLED(false);

  /// Sets the `GpuRead::list_tag` of each read of this list to `tag`.
  void set_tag(std::uint64_t tag) noexcept NVPROF_IF_DISABLED();

  /// Calls `visit(GpuSlots slots, GpuSlot results)` for each maximal range of consecutive slots in
  /// `set`. The core reads the results of `slots` from the result slots that start at `results`.
  /// That equals `slots.first`, except for a secondary list that another list already includes:
  /// each further inclusion has its own result slots, so that no result is overwritten.
  template <class Visit>
  void for_each_result(GpuSlotSet set, Visit visit) const noexcept {
    const RangeVisitor trampoline = [](void* user, GpuSlots slots, GpuSlot results,
                                       CounterSet /*none*/) {
      (*static_cast<Visit*>(user))(slots, results);
    };
    if (may_have_slots(set)) visit_ranges(set, trampoline, &visit);
  }

  /// Calls `visit(GpuSlots slots, GpuSlot results, CounterSet counters)` for each maximal range of
  /// counter queries in `set`, as `for_each_result` does for timestamps.
  template <class Visit>
  void for_each_query_run(GpuSlotSet set, Visit visit) const noexcept {
    const RangeVisitor trampoline = [](void* user, GpuSlots slots, GpuSlot results,
                                       CounterSet counters) {
      (*static_cast<Visit*>(user))(slots, results, counters);
    };
    if (may_have_slots(set)) visit_query_ranges(set, trampoline, &visit);
  }

  /// Reports one submission of the list to `queue`; call it in submission order. Returns whether
  /// the submission is timed. If so, a nonzero `task` is later passed to `GpuProvider::executed`.
  bool submitted(GpuQueue queue, std::uint64_t task = 0) const noexcept NVPROF_IF_DISABLED(false);

 private:
  using RangeVisitor = void (*)(void*, GpuSlots, GpuSlot, CounterSet);
  bool may_have_slots(GpuSlotSet set) const noexcept {
    return (nonempty_sets_ & 1U << static_cast<unsigned>(set)) != 0;
  }
  void visit_ranges(GpuSlotSet set, RangeVisitor visit, void* user) const noexcept
      NVPROF_IF_DISABLED();
  void visit_query_ranges(GpuSlotSet set, RangeVisitor visit, void* user) const noexcept
      NVPROF_IF_DISABLED();
  void write_linked_timestamp(const GpuLinkedScope& scope, bool is_begin) noexcept
      NVPROF_IF_DISABLED();
  void swap(GpuList& other) noexcept NVPROF_IF_DISABLED();

  /// Set if `open` could not allocate the list. Each submission then invalidates its frame.
  detail::Device* allocation_failed_device_ = nullptr;
  /// Has a bit for each `GpuSlotSet` that may be nonempty, which saves most visits a call.
  std::uint32_t nonempty_sets_ = 0;
};

#ifndef NVPROF_DISABLE
/// Implements the GPU scope macros: it measures the CPU time and the GPU time of one section.
class NVPROF_API GpuScope : detail::ScopeGuardBase {
 public:
  /// Begins the scope `name` of `kind` under `parent`, and writes its begin timestamp to `writer`.
  GpuScope(const GpuWriter& writer, const detail::Name& name, detail::ScopeKind kind,
           SectionRef parent) noexcept;

  /// Writes the end timestamp and ends the scope.
  ~GpuScope();

 private:
  detail::ScopeHandle scope_handle_ = 0;
  detail::Writer* writer_ = nullptr;
  std::uint32_t generation_ = 0;  ///< The writer's generation when the span began.
  std::uint32_t depth_ = 0;       ///< The span's depth from one, or zero if no span began.
};
#endif

NVPROF_END_NAMESPACE

#ifdef NVPROF_DISABLE
#define NVPROF_GPU_SCOPE(writer, literal) NVPROF_IGNORE(writer, "" literal "")
#define NVPROF_GPU_SCOPE_DYNAMIC(writer, name) NVPROF_IGNORE(writer, name)
#define NVPROF_GPU_SCOPE_ONCE(writer, literal) NVPROF_IGNORE(writer, "" literal "")
#define NVPROF_GPU_SCOPE_UNDER(writer, parent, literal) NVPROF_IGNORE(writer, parent, "" literal "")
#define NVPROF_GPU_SCOPE_UNDER_DYNAMIC(writer, parent, name) NVPROF_IGNORE(writer, parent, name)
#else
#define NVPROF_GPU_GUARD(writer, name, kind, parent)        \
  const ::nvprof::GpuScope NVPROF_UNIQUE(nvprof_guard_) {   \
    writer, name, ::nvprof::detail::ScopeKind::kind, parent \
  }

/// Measures the CPU time of the rest of the block, and the GPU time of the commands that it issues
/// on `writer`, as the section `literal`.
#define NVPROF_GPU_SCOPE(writer, literal) \
  NVPROF_GPU_SCOPE_UNDER(writer, ::nvprof::SectionRef(), literal)

/// Works like `NVPROF_GPU_SCOPE`, with a `name` that is computed at run time and copied.
#define NVPROF_GPU_SCOPE_DYNAMIC(writer, name) \
  NVPROF_GPU_SCOPE_UNDER_DYNAMIC(writer, ::nvprof::SectionRef(), name)

/// Works like `NVPROF_GPU_SCOPE` for a single-shot section, which belongs to no frame.
#define NVPROF_GPU_SCOPE_ONCE(writer, literal) \
  NVPROF_GPU_GUARD(writer, NVPROF_LITERAL(literal), once, ::nvprof::SectionRef())

/// Works like `NVPROF_GPU_SCOPE`, with the section `parent` as its parent.
#define NVPROF_GPU_SCOPE_UNDER(writer, parent, literal) \
  NVPROF_GPU_GUARD(writer, NVPROF_LITERAL(literal), normal, parent)

/// Works like `NVPROF_GPU_SCOPE_UNDER`, with a `name` that is computed at run time and copied.
#define NVPROF_GPU_SCOPE_UNDER_DYNAMIC(writer, parent, name) \
  NVPROF_GPU_GUARD(writer, ::nvprof::detail::Text(name).hashed(), normal, parent)
#endif
