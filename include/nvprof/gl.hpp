// Measures GPU times with OpenGL and OpenGL ES. Link nvprof::gl, and see docs/opengl.md.
// This header includes no GL header, so it works with any function loader.
#pragma once

#include "nvprof/gpu.hpp"
#include "nvprof/profiler.hpp"

namespace nvprof::detail {
class GlBackend;
}

NVPROF_BEGIN_NAMESPACE

/// Holds the two window system functions that the provider needs, whatever their exact types:
///
///     {eglGetProcAddress, eglGetCurrentContext}
///     {glfwGetProcAddress, glfwGetCurrentContext}
///     {SDL_GL_GetProcAddress, SDL_GL_GetCurrentContext}
class GlLoader {
 public:
  using Function = void (*)();

  /// Constructs a loader without functions, which `GlProvider::init` rejects.
  GlLoader() = default;

  /// Stores both functions. `get_proc_address` must find core functions as well as extensions.
  /// `get_current_context` is called from any thread that ends a frame.
  template <class GetProcAddress, class GetCurrentContext>
  GlLoader(GetProcAddress* get_proc_address, GetCurrentContext* get_current_context) noexcept
      : get_proc_address_(reinterpret_cast<Function>(get_proc_address)),
        get_current_context_(reinterpret_cast<Function>(get_current_context)),
        call_get_proc_address_([](Function erased, const char* name) {
          return reinterpret_cast<Function>(
              reinterpret_cast<GetProcAddress*>(erased)(AnyCharacterPointer{name}));
        }),
        call_get_current_context_([](Function erased) {
          return static_cast<const void*>(reinterpret_cast<GetCurrentContext*>(erased)());
        }) {}

  /// Returns whether both functions are non-null.
  bool is_complete() const noexcept {
    return get_proc_address_ != nullptr && get_current_context_ != nullptr;
  }

  /// Returns the address of the GL function called `name`, or null.
  Function load(const char* name) const { return call_get_proc_address_(get_proc_address_, name); }

  /// Returns the context that is current on the calling thread, or null.
  const void* current_context() const { return call_get_current_context_(get_current_context_); }

 private:
  /// Converts to any character pointer, because glXGetProcAddress takes unsigned characters.
  struct AnyCharacterPointer {
    const char* text;
    template <class Character>
    operator const Character*() const noexcept {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<const Character*>(text);
    }
  };

  Function get_proc_address_ = nullptr;
  Function get_current_context_ = nullptr;
  Function (*call_get_proc_address_)(Function, const char*) = nullptr;
  const void* (*call_get_current_context_)(Function) = nullptr;
};

/// Holds the options of `GlProvider::init`.
struct GlConfig {
  /// Names the context's queue, which distinguishes the times of several contexts. It is copied.
  const char* name = "context";

  /// Pushes a debug group for each scope. A debugger that offers GL_EXT_debug_tool also enables
  /// this. It is off by default because each group sends two messages to the host's debug callback.
  bool debug_groups = false;

  /// Returns whether GL_GPU_DISJOINT_EXT has been set since this function's previous call. Reading
  /// that OpenGL ES flag clears it, so set this if the host reads the flag itself.
  bool (*was_disjoint)() = nullptr;

  /// Limits the number of scopes whose timestamps have been issued but not yet read.
  std::uint32_t max_scopes_in_flight = GpuDeviceInfo().max_scopes_in_flight;
};

/// Times one context. Call `init`, and begin and end scopes, only while that context is current.
class NVPROF_BACKEND_API GlProvider {
 public:
  /// Constructs a provider whose scopes time only the CPU until `init` succeeds.
  GlProvider() = default;

  /// Calls `shutdown`.
  ~GlProvider() { shutdown(); }

  GlProvider(const GlProvider&) = delete;
  GlProvider& operator=(const GlProvider&) = delete;

  /// Starts timing the current context for `profiler`, with the functions that `loader` finds and
  /// the options in `config`. After an error the provider's scopes still time the CPU.
  [[nodiscard]] Error init(Profiler& profiler, const GlLoader& loader,
                           const GlConfig& config = {}) noexcept NVPROF_IF_DISABLED({});

  /// Stops timing. If the context is current, it reads the available results and deletes the
  /// queries. Otherwise it makes no GL call, and the queries are deleted with the context. While
  /// the process exits it does not call the loader either, so a provider can be a global.
  void shutdown() noexcept NVPROF_IF_DISABLED();

  /// Stops timing without calling GL or the loader, even if a new context has the same handle.
  void context_lost() noexcept NVPROF_IF_DISABLED();

  /// Returns the pipeline statistics for `Profiler::select_counters`. `shutdown` deselects them.
  CounterSource& counters() noexcept { return device_.counters(); }

  /// Ends the queries of the selected pipeline statistics, which are active while a scope is open.
  /// Call it before the host begins such a query in a scope. The open scopes then have no counts.
  void pause_counting() noexcept { stream_.pause_counting(GpuPause::uncounted); }

  /// Undoes one call of `pause_counting`.
  void resume_counting() noexcept { stream_.resume_counting(); }

  /// Returns the writer that the scope macros use.
  const GpuWriter& writer() const noexcept { return stream_; }

 private:
  GpuDevice device_;
  GpuStream stream_;
  detail::GlBackend* backend_ = nullptr;
};

NVPROF_END_NAMESPACE

/// Times the rest of the block on the CPU, and the GL commands issued in it on the GPU. `provider`
/// is a `GlProvider`, and `literal` is the section's name.
#define NVPROF_GL_SCOPE(provider, literal) NVPROF_GPU_SCOPE((provider).writer(), literal)

/// Works like `NVPROF_GL_SCOPE`, with a `name` that is computed at run time.
#define NVPROF_GL_SCOPE_DYNAMIC(provider, name) NVPROF_GPU_SCOPE_DYNAMIC((provider).writer(), name)

/// Works like `NVPROF_GL_SCOPE`, for single-shot work such as loading. See `NVPROF_ONCE`.
#define NVPROF_GL_SCOPE_ONCE(provider, literal) NVPROF_GPU_SCOPE_ONCE((provider).writer(), literal)

/// Works like `NVPROF_GL_SCOPE`, with the `SectionRef` in `parent` as the section's parent.
#define NVPROF_GL_SCOPE_UNDER(provider, parent, literal) \
  NVPROF_GPU_SCOPE_UNDER((provider).writer(), parent, literal)

/// Works like `NVPROF_GL_SCOPE_UNDER`, with a `name` that is computed at run time.
#define NVPROF_GL_SCOPE_UNDER_DYNAMIC(provider, parent, name) \
  NVPROF_GPU_SCOPE_UNDER_DYNAMIC((provider).writer(), parent, name)
