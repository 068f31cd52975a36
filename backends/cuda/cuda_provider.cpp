// Implements the classes of cuda.hpp.
#include "stream_table.hpp"

namespace nvprof::detail {

class CudaBackend {
 public:
  CudaBackend(GpuDevice& device, const CudaConfig& config) noexcept
      : events(device, cuda, config.max_scopes_in_flight), streams(device, cuda, events) {}

  /// Acquires a writer for `stream` after `StreamTable::acquire_cached_writer` has failed.
  /// `id_result` and `id` come from `query_stream_id`.
  NVPROF_NOINLINE std::expected<CudaWriter*, Problem> acquire_writer(CudaStream stream,
                                                                     CuResult id_result,
                                                                     StreamId id) noexcept {
    const std::expected<ContextRef, CuResult> context =
        id_result == CuResult::success ? events.use_context_of(stream) : std::unexpected(id_result);
    if (context) {
      if (CudaWriter* writer = streams.acquire_writer(*context, stream, id)) return writer;
      return std::unexpected(Problem::gpu_overflow);
    }
    if (is_missing_object_error(context.error())) return std::unexpected(Problem::gpu_misuse);
    events.report_fault(context.error());
    return std::unexpected(Problem::gpu_lost);
  }

  CudaFunctions cuda;
  EventStore events;
  StreamTable streams;
};

namespace {

/// Replaces stream 0 with the handle of the default stream that `default_stream` selects.
CudaStream resolve_stream_handle(CudaStream stream, CudaDefaultStream default_stream) {
  if (stream != nullptr) return stream;
  return default_stream == CudaDefaultStream::legacy ? get_legacy_stream()
                                                     : get_per_thread_stream();
}

bool is_default_stream(CudaStream stream) {
  return stream == get_legacy_stream() || stream == get_per_thread_stream();
}

/// A default stream's handle refers to another stream in each context, and the per-thread handle
/// also on each thread, so its id combines the two. Inlining would let a compiler reuse the address
/// of the thread-local after a fiber switch.
NVPROF_NOINLINE CuResult query_default_stream_id(const CudaFunctions& cuda, CudaStream stream,
                                                 StreamId& id) {
  static std::atomic<std::uint32_t> thread_count{0};
  static thread_local const std::uint32_t thread_number = ++thread_count;
  unsigned long long context_id = 0;
  const CuResult result = cuda.get_context_id(nullptr, &context_id);
  constexpr StreamId default_stream_bit = StreamId{1} << 63U;
  id = default_stream_bit | context_id << 32U | (stream == get_legacy_stream() ? 0 : thread_number);
  return result;
}

NVPROF_INLINE CuResult query_stream_id(const CudaFunctions& cuda, CudaStream stream, StreamId& id) {
  return is_default_stream(stream) ? query_default_stream_id(cuda, stream, id)
                                   : cuda.get_stream_id(stream, &id);
}

/// Returns whether the handle in `writer` now names another stream. A default stream's handle
/// follows the current context and thread, which can change inside a scope.
bool has_stream_changed(const CudaWriter& writer) {
  CudaStream stream = writer.target.stream;
  if (NVPROF_LIKELY(!is_default_stream(stream))) return false;
  StreamId id = no_stream_id;
  return query_default_stream_id(*writer.cuda, stream, id) != CuResult::success ||
         id != writer.stream_id;
}

}  // namespace
}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

Error CudaProvider::init(Profiler& profiler, const CudaConfig& config) noexcept {
  shutdown();
  if (Error error = device_.attach(profiler)) return error;
  backend_ = detail::create_in<detail::CudaBackend>(device_, device_, config);
  if (backend_ == nullptr) {
    return device_.report(
        format_error("CUDA: init: cannot allocate %zu bytes", sizeof(detail::CudaBackend)));
  }
  Error error = device_.report(backend_->cuda.load(config.driver_library));
  if (!error) {
    error = device_.open(backend_->events,
                         {.api = "CUDA", .max_scopes_in_flight = config.max_scopes_in_flight});
  }
  if (error) shutdown();
  return error;
}

void CudaProvider::shutdown() noexcept {
  device_.close();
  detail::destroy_in(device_, std::exchange(backend_, nullptr));
}

Error CudaProvider::name_stream(CudaStream stream, const char* name) noexcept {
  if (backend_ == nullptr) return Error("CUDA: name_stream: the provider is not initialized");
  if (name == nullptr || *name == '\0') return Error("CUDA: name_stream: name is null or empty");
  const detail::CudaFunctions& cuda = backend_->cuda;
  stream = detail::resolve_stream_handle(stream, CudaDefaultStream::legacy);
  if (cuda.is_capturing(stream)) {
    return format_error("CUDA: name_stream: the stream for name \"%s\" is being captured", name);
  }
  detail::StreamId id = detail::no_stream_id;
  const detail::CuResult result = detail::query_stream_id(cuda, stream, id);
  if (result != detail::CuResult::success) {
    return cuda.make_error("name_stream: querying the stream", result);
  }
  const auto context = backend_->events.use_context_of(stream);
  if (!context) return cuda.make_error("name_stream: querying the context", context.error());
  return backend_->streams.name_stream(*context, id, name);
}

NVPROF_INLINE CudaScope::WriterLease::WriterLease(detail::CudaBackend* backend,
                                                  CudaStream stream) noexcept {
  if (backend == nullptr) return;
  // This check comes first, because other queries may fail on a stream that is being captured.
  if (NVPROF_LIKELY(!backend->cuda.is_capturing(stream))) {
    detail::StreamId id = detail::no_stream_id;
    const detail::CuResult result = detail::query_stream_id(backend->cuda, stream, id);
    if (NVPROF_LIKELY(result == detail::CuResult::success)) {
      writer = backend->streams.acquire_cached_writer(id);
      if (NVPROF_LIKELY(writer != nullptr)) return;
    }
    const auto acquired = backend->acquire_writer(stream, result, id);
    if (acquired) {
      writer = *acquired;
      return;
    }
    failure_reason = acquired.error();
  }
  enclosing_scope = detail::get_thread_cursor().current;
}

NVPROF_INLINE CudaScope::WriterLease::~WriterLease() {
  if (writer != nullptr) writer->release();
}

CudaScope::CudaScope(CudaProvider& provider, CudaStream stream, CudaDefaultStream default_stream,
                     const detail::Name& name, detail::ScopeKind kind, SectionRef parent) noexcept
    : lease_(provider.device_.is_enabled() ? provider.backend_ : nullptr,
             detail::resolve_stream_handle(stream, default_stream)),
      cpu_only_writer_(provider.device_),
      scope_(lease_.writer != nullptr ? lease_.writer->stream : cpu_only_writer_, name, kind,
             parent) {
  // The missing GPU time is counted only if the CPU scope has begun.
  if (NVPROF_UNLIKELY(lease_.enclosing_scope != nullptr) &&
      detail::get_thread_cursor().current != lease_.enclosing_scope) {
    provider.device_.count(lease_.failure_reason);
  }
}

/// Runs before `scope_` records the end event, and prevents that where it would be wrong. Clearing
/// `stream_id` makes the writer's next scope take the slow path, which restores the writer.
CudaScope::~CudaScope() {
  detail::CudaWriter* writer = lease_.writer;
  if (writer == nullptr) return;
  if (NVPROF_UNLIKELY(writer->cuda->is_capturing(writer->target.stream))) {
    writer->stream.set_paused(true);
    writer->stream_id = detail::no_stream_id;
  } else if (NVPROF_UNLIKELY(detail::has_stream_changed(*writer))) {
    writer->target.stream = nullptr;
    writer->stream_id = detail::no_stream_id;
  }
}

NVPROF_END_NAMESPACE
