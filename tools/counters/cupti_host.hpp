// Declares the subset of cupti_profiler_host.h that the listing uses, so that it builds without the
// CUDA toolkit. tests/vendor checks every declaration against that header.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nvprof::frames::cupti {

enum class MetricType : int { counter, ratio, throughput };
constexpr int range_profiler = 0;
constexpr int not_supported = 27;

// Each struct is the parameter of the CUPTI function named by `function`. As CUPTI requires, `size`
// extends to the end of the last member.

struct SupportedChips {
  static constexpr const char* function = "cuptiProfilerHostGetSupportedChips";
  std::size_t size = sizeof(*this);
  void* reserved = nullptr;
  std::size_t count = 0;
  const char* const* names = nullptr;
};

struct Initialize {
  static constexpr const char* function = "cuptiProfilerHostInitialize";
  std::size_t size = sizeof(*this);
  void* reserved = nullptr;
  int profiler_type = range_profiler;
  const char* chip = nullptr;
  const std::uint8_t* availability = nullptr;
  void* host = nullptr;
};

struct Deinitialize {
  static constexpr const char* function = "cuptiProfilerHostDeinitialize";
  std::size_t size = sizeof(*this);
  void* reserved = nullptr;
  void* host = nullptr;
};

struct BaseMetrics {
  static constexpr const char* function = "cuptiProfilerHostGetBaseMetrics";
  std::size_t size = sizeof(*this);
  void* reserved = nullptr;
  void* host = nullptr;
  MetricType type = MetricType::counter;
  const char** names = nullptr;
  std::size_t count = 0;
};

struct SubMetrics {
  static constexpr const char* function = "cuptiProfilerHostGetSubMetrics";
  std::size_t size = sizeof(*this);
  void* reserved = nullptr;
  void* host = nullptr;
  MetricType type = MetricType::counter;
  const char* metric = nullptr;
  std::size_t count = 0;
  const char** suffixes = nullptr;
};

struct MetricProperties {
  static constexpr const char* function = "cuptiProfilerHostGetMetricProperties";
  std::size_t size = offsetof(MetricProperties, type) + sizeof(type);
  void* reserved = nullptr;
  void* host = nullptr;
  const char* metric = nullptr;
  const char* description = nullptr;
  const char* hardware_unit = nullptr;
  const char* unit = nullptr;
  MetricType type = MetricType::counter;
};

struct AddMetrics {
  static constexpr const char* function = "cuptiProfilerHostConfigAddMetrics";
  std::size_t size = sizeof(*this);
  void* reserved = nullptr;
  void* host = nullptr;
  const char** names = nullptr;
  std::size_t count = 0;
};

struct ImageSize {
  static constexpr const char* function = "cuptiProfilerHostGetConfigImageSize";
  std::size_t size = sizeof(*this);
  void* reserved = nullptr;
  void* host = nullptr;
  std::size_t bytes = 0;
};

struct Image {
  static constexpr const char* function = "cuptiProfilerHostGetConfigImage";
  std::size_t size = sizeof(*this);
  void* reserved = nullptr;
  void* host = nullptr;
  std::size_t bytes = 0;
  std::uint8_t* image = nullptr;
};

struct Passes {
  static constexpr const char* function = "cuptiProfilerHostGetNumOfPasses";
  std::size_t size = sizeof(*this);
  void* reserved = nullptr;
  std::size_t bytes = 0;
  std::uint8_t* image = nullptr;
  std::size_t count = 0;
};

}  // namespace nvprof::frames::cupti
