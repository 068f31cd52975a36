// Declares the part of OpenGL that the provider uses, so that it builds without any GL header.
#pragma once

#include "nvprof/gl.hpp"
#include "nvprof/pipeline_statistics.hpp"

#ifdef _WIN32
#define NVPROF_GL_CALL __stdcall
#else
#define NVPROF_GL_CALL
#endif

namespace nvprof::detail {

/// Lists values from the Khronos registry. GL_EXT_disjoint_timer_query uses the same values.
enum class GlEnum : unsigned {
  renderer = 0x1F01,
  version = 0x1F02,
  extensions = 0x1F03,
  num_extensions = 0x821D,
  debug_source_third_party = 0x8249,
  max_debug_group_stack_depth = 0x826C,
  vertices_submitted = 0x82EE,
  primitives_submitted = 0x82EF,
  fragment_shader_invocations = 0x82F4,
  compute_shader_invocations = 0x82F5,
  query_counter_bits = 0x8864,
  current_query = 0x8865,
  query_result = 0x8866,
  query_result_available = 0x8867,
  timestamp = 0x8E28,
  gpu_disjoint = 0x8FBB,
  max_debug_message_length = 0x9143,
  query_buffer = 0x9192,
  query_buffer_binding = 0x9193,
};

/// Maps each `PipelineStatistic` to its query target.
constexpr GlEnum statistic_targets[pipeline_statistic_count] = {
    GlEnum::vertices_submitted, GlEnum::primitives_submitted, GlEnum::fragment_shader_invocations,
    GlEnum::compute_shader_invocations};

/// Holds the entry points and capabilities of one context.
struct GlFunctions {
  /// Loads the current context's functions through `loader`, including those for debug groups if
  /// `enable_debug_groups` is set or a debugger is attached. An error names what is missing.
  Error load(const GlLoader& loader, bool enable_debug_groups) noexcept;

  /// Returns why the `PipelineStatistic` with index `counter` is unsupported, or null if it works.
  const char* get_unsupported_reason(std::uint32_t counter) const noexcept;

  /// Returns the value of the integer state `name`.
  int read_integer(GlEnum name) const noexcept {
    int value = 0;
    get_integer(name, &value);
    return value;
  }

  int timestamp_bits = 0;
  bool is_es = false;
  bool has_compute_shaders = false;
  const char* renderer = nullptr;

  void(NVPROF_GL_CALL* get_integer)(GlEnum, int*) = nullptr;
  void(NVPROF_GL_CALL* gen_queries)(int, unsigned*) = nullptr;
  void(NVPROF_GL_CALL* delete_queries)(int, const unsigned*) = nullptr;
  void(NVPROF_GL_CALL* query_counter)(unsigned, GlEnum) = nullptr;
  void(NVPROF_GL_CALL* get_query)(GlEnum, GlEnum, int*) = nullptr;
  void(NVPROF_GL_CALL* get_query_object)(unsigned, GlEnum, unsigned*) = nullptr;
  void(NVPROF_GL_CALL* get_query_object64)(unsigned, GlEnum, std::uint64_t*) = nullptr;

  // These are null if the context does not support the feature.
  void(NVPROF_GL_CALL* get_integer64)(GlEnum, std::int64_t*) = nullptr;
  void(NVPROF_GL_CALL* bind_query_buffer)(GlEnum, unsigned) = nullptr;
  void(NVPROF_GL_CALL* push_debug_group)(GlEnum, unsigned, int, const char*) = nullptr;
  void(NVPROF_GL_CALL* pop_debug_group)() = nullptr;
  void(NVPROF_GL_CALL* begin_query)(GlEnum, unsigned) = nullptr;  ///< For pipeline statistics.
  void(NVPROF_GL_CALL* end_query)(GlEnum) = nullptr;
};

}  // namespace nvprof::detail
