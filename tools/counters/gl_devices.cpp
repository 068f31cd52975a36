// Queries OpenGL through EGL devices, which need no window system.
#include <cstdint>
#include <format>

#include "common/dynamic_library.hpp"
#include "common/failure.hpp"
#include "gl/gl_functions.hpp"
#include "machine.hpp"

namespace nvprof::frames {
namespace {

// Values from the Khronos registry.
constexpr unsigned egl_platform_device = 0x313F;
constexpr unsigned egl_opengl_api = 0x30A2;
constexpr std::int32_t egl_major_version = 0x3098;
constexpr std::int32_t egl_minor_version = 0x30FB;
constexpr std::int32_t egl_none = 0x3038;

class EglLibrary {
 public:
  EglLibrary() {
    library_.load(nullptr, {"libEGL.so.1", "libEGL.dll"});
    library_.require({"eglGetProcAddress"}, get_address_);
    library_.require({"eglGetCurrentContext"}, get_current_);
    library_.require({"eglInitialize"}, initialize_);
    library_.require({"eglTerminate"}, terminate_);
    library_.require({"eglBindAPI"}, bind_api_);
    library_.require({"eglCreateContext"}, create_context_);
    library_.require({"eglMakeCurrent"}, make_current_);
    if (const Error error = library_.finish()) throw Failure(error.message());
    library_.leave_loaded();
  }

  std::vector<void*> get_displays() const {
    const auto query = reinterpret_cast<unsigned (*)(std::int32_t, void**, std::int32_t*)>(
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): `finish` checked for null.
        get_address_("eglQueryDevicesEXT"));
    const auto get_display = reinterpret_cast<void* (*)(unsigned, void*, const std::int32_t*)>(
        get_address_("eglGetPlatformDisplayEXT"));
    std::vector<void*> handles(max_devices);
    std::int32_t count = 0;
    if (query == nullptr || get_display == nullptr ||
        query(max_devices, handles.data(), &count) == 0 || count <= 0) {
      throw Failure("no EGL driver has a device");
    }
    handles.resize(static_cast<std::size_t>(count));
    for (void*& handle : handles) handle = get_display(egl_platform_device, handle, nullptr);
    return handles;
  }

  /// Queries the pipeline statistics of `display`. `name` is used if no renderer name is available.
  DeviceSupport query_device(void* display, const std::string& name) const {
    if (initialize_(display, nullptr, nullptr) == 0) return {name, "eglInitialize failed"};
    // A driver returns the latest version that is compatible with the requested one.
    const std::int32_t core_profile[] = {egl_major_version, 3, egl_minor_version, 2, egl_none};
    void* context = bind_api_(egl_opengl_api) != 0
                        ? create_context_(display, nullptr, nullptr, core_profile)
                        : nullptr;
    DeviceSupport device{name, "cannot create an OpenGL context of version 3.2 or later"};
    if (context != nullptr && make_current_(display, nullptr, nullptr, context) != 0) {
      detail::GlFunctions gl;
      device.unavailable_reason = gl.load({get_address_, get_current_}, false).message();
      if (gl.renderer != nullptr) device.name = gl.renderer;
      for (std::uint32_t counter = 0; counter < pipeline_statistic_count; ++counter) {
        if (device.unavailable_reason.empty())
          device.unsupported_reasons[counter] =
              copy_nullable_string(gl.get_unsupported_reason(counter));
      }
      make_current_(display, nullptr, nullptr, nullptr);
    }
    terminate_(display);
    return device;
  }

 private:
  detail::DynamicLibrary library_{"EGL"};
  void (*(*get_address_)(const char*))() = nullptr;
  void* (*get_current_)() = nullptr;
  unsigned (*initialize_)(void*, std::int32_t*, std::int32_t*) = nullptr;
  unsigned (*terminate_)(void*) = nullptr;
  unsigned (*bind_api_)(unsigned) = nullptr;
  void* (*create_context_)(void*, void*, void*, const std::int32_t*) = nullptr;
  unsigned (*make_current_)(void*, void*, void*, void*) = nullptr;
};

}  // namespace

std::vector<DeviceSupport> query_gl_devices() {
  const EglLibrary egl;
  std::vector<DeviceSupport> devices;
  for (void* display : egl.get_displays()) {
    devices.push_back(egl.query_device(display, std::format("EGL device {}", devices.size())));
  }
  return devices;
}

}  // namespace nvprof::frames
