#include "gl_functions.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <string_view>

namespace nvprof::detail {
namespace {

template <class Function>
bool load_function(const GlLoader& loader, const char* name, const char* suffix,
                   Function& function) {
  char full_name[64];
  static_cast<void>(std::snprintf(full_name, sizeof(full_name), "%s%s", name, suffix));
  function = reinterpret_cast<Function>(loader.load(full_name));
  return function != nullptr;
}

Error make_missing_function_error(const char* name, const char* suffix) {
  return format_error("OpenGL: missing entry point %s%s", name, suffix);
}

/// Detects features from the version and extension strings. A non-null entry point proves nothing,
/// because a loader may return an address for any name.
class GlFeatures {
 public:
  Error read(const GlLoader& loader, const GlFunctions& gl) {
    if (!load_function(loader, "glGetString", "", get_string_)) {
      return make_missing_function_error("glGetString", "");
    }
    const char* text = get_string_(GlEnum::version);
    if (text == nullptr) return Error("OpenGL: glGetString(GL_VERSION) returned null");
    const std::string_view version(text);
    is_es_ = version.starts_with("OpenGL ES");
    const char* end = text + version.size();
    const char* dot =
        std::from_chars(text + std::min(version.find_first_of("0123456789"), version.size()), end,
                        major_)
            .ptr;
    if (dot != end) std::from_chars(dot + 1, end, minor_);

    if (major_ >= 3 && load_function(loader, "glGetStringi", "", get_indexed_string_)) {
      extension_count_ = static_cast<unsigned>(gl.read_integer(GlEnum::num_extensions));
    }
    return {};
  }

  const char* get_renderer() const { return get_string_(GlEnum::renderer); }
  bool is_es() const { return is_es_; }
  bool has_desktop_version(int major, int minor) const {
    return !is_es_ && is_version_at_least(major, minor);
  }
  bool has_es_version(int major, int minor) const {
    return is_es_ && is_version_at_least(major, minor);
  }

  bool has_extension(std::string_view extension) const {
    for (unsigned index = 0; index < extension_count_; ++index) {
      const char* name = get_indexed_string_(GlEnum::extensions, index);
      if (name != nullptr && extension == name) return true;
    }
    // glGetString(GL_EXTENSIONS) is an error in a core profile, so only old contexts use it.
    const char* list = major_ < 3 ? get_string_(GlEnum::extensions) : nullptr;
    for (std::string_view rest = list != nullptr ? list : ""; !rest.empty();) {
      const std::size_t length = std::min(rest.find(' '), rest.size());
      if (rest.substr(0, length) == extension) return true;
      rest.remove_prefix(std::min(length + 1, rest.size()));
    }
    return false;
  }

 private:
  bool is_version_at_least(int major, int minor) const {
    return major_ > major || (major_ == major && minor_ >= minor);
  }

  const char*(NVPROF_GL_CALL* get_string_)(GlEnum) = nullptr;
  const char*(NVPROF_GL_CALL* get_indexed_string_)(GlEnum, unsigned) = nullptr;
  unsigned extension_count_ = 0;
  bool is_es_ = false;
  int major_ = 0;
  int minor_ = 0;
};

}  // namespace

Error GlFunctions::load(const GlLoader& loader, bool enable_debug_groups) noexcept {
  if (!load_function(loader, "glGetIntegerv", "", get_integer)) {
    return make_missing_function_error("glGetIntegerv", "");
  }
  GlFeatures features;
  if (Error error = features.read(loader, *this)) return error;
  is_es = features.is_es();
  renderer = features.get_renderer();
  if (is_es && !features.has_extension("GL_EXT_disjoint_timer_query")) {
    return Error("OpenGL ES: the context lacks GL_EXT_disjoint_timer_query");
  }
  if (!is_es && !features.has_desktop_version(3, 3) &&
      !features.has_extension("GL_ARB_timer_query")) {
    return Error("OpenGL: the context has neither version 3.3 nor GL_ARB_timer_query");
  }

  const char* suffix = is_es ? "EXT" : "";
  const char* missing = nullptr;
  const auto require_function = [&](const char* name, auto& function) {
    if (missing == nullptr && !load_function(loader, name, suffix, function)) missing = name;
  };
  require_function("glGenQueries", gen_queries);
  require_function("glDeleteQueries", delete_queries);
  require_function("glQueryCounter", query_counter);
  require_function("glGetQueryiv", get_query);
  require_function("glGetQueryObjectuiv", get_query_object);
  require_function("glGetQueryObjectui64v", get_query_object64);
  if (features.has_desktop_version(4, 4) || features.has_extension("GL_ARB_query_buffer_object") ||
      features.has_extension("GL_AMD_query_buffer_object")) {
    require_function("glBindBuffer", bind_query_buffer);
  }
  if (missing != nullptr) return make_missing_function_error(missing, suffix);
  get_query(GlEnum::timestamp, GlEnum::query_counter_bits, &timestamp_bits);
  if (timestamp_bits <= 0)
    return Error("OpenGL: the timestamp counter has 0 bits (GL_QUERY_COUNTER_BITS)");

  if (features.has_desktop_version(3, 2) || features.has_es_version(3, 0) ||
      features.has_extension("GL_ARB_sync")) {
    load_function(loader, "glGetInteger64v", "", get_integer64);
  }
  if ((features.has_desktop_version(4, 6) ||
       (!is_es && features.has_extension("GL_ARB_pipeline_statistics_query"))) &&
      load_function(loader, "glEndQuery", "", end_query)) {
    load_function(loader, "glBeginQuery", "", begin_query);
    has_compute_shaders =
        features.has_desktop_version(4, 3) || features.has_extension("GL_ARB_compute_shader");
  }
  const bool has_core_debug_groups =
      features.has_desktop_version(4, 3) || features.has_es_version(3, 2);
  if ((enable_debug_groups || features.has_extension("GL_EXT_debug_tool")) &&
      (has_core_debug_groups || features.has_extension("GL_KHR_debug"))) {
    const char* debug_suffix = is_es && !has_core_debug_groups ? "KHR" : "";
    if (load_function(loader, "glPopDebugGroup", debug_suffix, pop_debug_group)) {
      load_function(loader, "glPushDebugGroup", debug_suffix, push_debug_group);
    }
  }
  return {};
}

const char* GlFunctions::get_unsupported_reason(std::uint32_t counter) const noexcept {
  const GlEnum target = statistic_targets[counter];
  if (is_es) return "OpenGL ES has no pipeline statistics";
  if (begin_query == nullptr) {
    return "OpenGL: the context has neither version 4.6 nor GL_ARB_pipeline_statistics_query";
  }
  if (target == GlEnum::compute_shader_invocations && !has_compute_shaders) {
    return "OpenGL: the context has no compute shaders";
  }
  int bits = 0;
  get_query(target, GlEnum::query_counter_bits, &bits);
  return bits > 0 ? nullptr : "OpenGL: the counter has 0 bits";
}

}  // namespace nvprof::detail
