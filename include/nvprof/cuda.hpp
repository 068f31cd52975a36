// Measures GPU times in programs that use CUDA's driver or runtime API. Link nvprof::cuda and see
// docs/cuda.md. It includes no CUDA header and links no CUDA library.
#pragma once

#include "nvprof/gpu.hpp"
#include "nvprof/profiler.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming)

namespace nvprof::detail {
class CudaBackend;
struct CudaWriter;
}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

/// Names the same type as `CUstream` and `cudaStream_t`.
using CudaStream = CUstream_st*;

/// Selects the default stream that the handle 0 refers to.
enum class CudaDefaultStream : std::uint8_t { legacy, per_thread };

struct CudaConfig {
  /// Names the driver's library file. Null selects libcuda.so.1, or on Windows nvcuda.dll.
  const char* driver_library = nullptr;

  /// Limits the scopes that are recorded and not yet read. Further scopes time only the CPU.
  std::uint32_t max_scopes_in_flight = GpuDeviceInfo().max_scopes_in_flight;
};

/// Times all streams, contexts and devices of the process. `init` and `shutdown` must not overlap
/// its scopes; everything else may be called from any thread. It may be a global.
class NVPROF_BACKEND_API CudaProvider {
 public:
  CudaProvider() = default;
  ~CudaProvider() { shutdown(); }
  CudaProvider(const CudaProvider&) = delete;
  CudaProvider& operator=(const CudaProvider&) = delete;

  /// Attaches to `profiler`, loads the driver that `config` names and calls cuInit, but creates no
  /// context. After an error, scopes still work and time only the CPU.
  [[nodiscard]] Error init(Profiler& profiler, const CudaConfig& config = {}) noexcept
      NVPROF_IF_DISABLED({});

  /// Reads the available results and destroys the events, without waiting for the GPU. It is safe
  /// to call after contexts have been destroyed or the driver has shut down.
  void shutdown() noexcept NVPROF_IF_DISABLED();

  /// Assigns later scopes on `stream` to a queue called `name`, of which 63 bytes are copied. If
  /// another stream of the same context has that name, `stream` takes over its queue. Stream 0 is
  /// always the legacy stream here.
  Error name_stream(CudaStream stream, const char* name) noexcept NVPROF_IF_DISABLED({});

 private:
  friend class CudaScope;

  GpuDevice device_;
  detail::CudaBackend* backend_ = nullptr;
};

#ifndef NVPROF_DISABLE
/// Implements the CUDA scope macros.
class NVPROF_BACKEND_API CudaScope : detail::ScopeGuardBase {
 public:
  CudaScope(CudaProvider& provider, CudaStream stream, CudaDefaultStream default_stream,
            const detail::Name& name, detail::ScopeKind kind, SectionRef parent) noexcept;
  ~CudaScope();

 private:
  /// Owns a writer exclusively until the span has ended, or holds the reason why it has none.
  struct WriterLease {
    WriterLease(detail::CudaBackend* backend, CudaStream stream) noexcept;
    ~WriterLease();

    Problem failure_reason = Problem::gpu_skipped;
    detail::CudaWriter* writer = nullptr;
    const void* enclosing_scope = nullptr;  ///< It is set only if acquiring a writer failed.
  };

  WriterLease lease_;
  GpuWriter cpu_only_writer_;
  GpuScope scope_;
};
#endif

NVPROF_END_NAMESPACE

#ifdef NVPROF_DISABLE
#define NVPROF_CUDA_SCOPE(provider, stream, literal) NVPROF_IGNORE(provider, stream, "" literal "")
#define NVPROF_CUDA_SCOPE_DYNAMIC(provider, stream, name) NVPROF_IGNORE(provider, stream, name)
#define NVPROF_CUDA_SCOPE_ONCE(provider, stream, literal) \
  NVPROF_IGNORE(provider, stream, "" literal "")
#define NVPROF_CUDA_SCOPE_UNDER(provider, stream, parent, literal) \
  NVPROF_IGNORE(provider, stream, parent, "" literal "")
#define NVPROF_CUDA_SCOPE_UNDER_DYNAMIC(provider, stream, parent, name) \
  NVPROF_IGNORE(provider, stream, parent, name)
#else
// CUDA_API_PER_THREAD_DEFAULT_STREAM is tested at each scope, because a file may define it after
// including this header. An undefined macro expands to its own name.
#define NVPROF_CUDA_QUOTE(...) #__VA_ARGS__
#define NVPROF_CUDA_IS_DEFINED(macro) (sizeof(NVPROF_CUDA_QUOTE(macro)) != sizeof(#macro))
#define NVPROF_CUDA_GUARD(provider, stream, name, kind, parent)          \
  const ::nvprof::CudaScope NVPROF_UNIQUE(nvprof_guard_) {               \
    provider, stream,                                                    \
        static_cast<::nvprof::CudaDefaultStream>(                        \
            NVPROF_CUDA_IS_DEFINED(CUDA_API_PER_THREAD_DEFAULT_STREAM)), \
        name, ::nvprof::detail::ScopeKind::kind, parent                  \
  }

/// Times the rest of the block on the CPU, and the work that it launches on `stream` on the GPU.
/// `stream` must outlive the block. Stream 0 has the same meaning as in the file's CUDA calls.
#define NVPROF_CUDA_SCOPE(provider, stream, literal) \
  NVPROF_CUDA_SCOPE_UNDER(provider, stream, ::nvprof::SectionRef(), literal)

/// Times the block like NVPROF_CUDA_SCOPE, with a `name` that is computed at run time.
#define NVPROF_CUDA_SCOPE_DYNAMIC(provider, stream, name) \
  NVPROF_CUDA_SCOPE_UNDER_DYNAMIC(provider, stream, ::nvprof::SectionRef(), name)

/// Times the block as a single-shot section, inside or outside a frame.
#define NVPROF_CUDA_SCOPE_ONCE(provider, stream, literal) \
  NVPROF_CUDA_GUARD(provider, stream, NVPROF_LITERAL(literal), once, ::nvprof::SectionRef())

/// Times the block as a child of the section `parent`.
#define NVPROF_CUDA_SCOPE_UNDER(provider, stream, parent, literal) \
  NVPROF_CUDA_GUARD(provider, stream, NVPROF_LITERAL(literal), normal, parent)

/// Times the block as a child of `parent`, with a `name` that is computed at run time.
#define NVPROF_CUDA_SCOPE_UNDER_DYNAMIC(provider, stream, parent, name) \
  NVPROF_CUDA_GUARD(provider, stream, ::nvprof::detail::Text(name).hashed(), normal, parent)
#endif
