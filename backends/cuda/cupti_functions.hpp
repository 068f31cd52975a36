// Declares the part of CUPTI's callback and activity APIs that `CudaTasks` uses, so that it builds
// without the toolkit. The tests compare every declaration with CUPTI's headers.
#pragma once

#include "../common/cupti_library.hpp"
#include "cuda_functions.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct CUpti_Subscriber_st;
struct CUgraphNode_st;
// NOLINTEND(readability-identifier-naming)

namespace nvprof::detail {

enum class CuptiResult : int { success = 0, max_limit_reached = 12, multiple_subscribers = 39 };
enum class CuptiDomain : int { driver_api = 1, resource = 3 };
enum class CuptiSite : int { enter = 0, exit = 1 };
enum class CuptiKind : int { copy = 1, fill = 2, concurrent_kernel = 10, peer_copy = 22 };

/// Lists the callback ids of the resource domain that concern graph nodes.
enum class CuptiNodeEvent : std::uint32_t { created = 13, destroy_starting = 14, cloned = 20 };

constexpr std::uint32_t cupti_flush_forced = 1;

struct CuptiCallData {
  CuptiSite site;
  const char* function_name;
  const void* parameters;
  const CuResult* result;
  const char* symbol_name;
  CuContext context;
  std::uint32_t context_id;
  std::uint64_t* correlation_data;
  std::uint32_t correlation_id;
};

struct CuptiGraphData {
  void* graph;
  void* original_graph;
  CUgraphNode_st* node;
  CUgraphNode_st* original_node;
};

struct CuptiResourceData {
  CuContext context;
  void* handle;
  const CuptiGraphData* graph_data;  ///< Other callbacks of the domain use other types.
};

// Each CUPTI release appends fields to its records. The prefixes below are the same in all of CUDA
// 12 and 13, and `CuptiFunctions::load` rejects other versions. A `graph_node_id` is zero for a
// task that no graph launched.

struct CuptiRecord {
  CuptiKind kind;
};

struct CuptiKernel {
  CuptiKind kind;
  std::uint32_t unused_configuration[3];
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t completed;
  std::uint32_t device_id;
  std::uint32_t context_id;
  std::uint32_t stream_id;
  std::uint32_t unused_dimensions[10];
  std::uint32_t correlation_id;
  std::int64_t grid_id;
  const char* name;
  std::uint64_t unused[4];
  std::uint64_t graph_node_id;
};

/// Describes a copy within one device or to or from the host, or a fill.
struct CuptiCopy {
  CuptiKind kind;
  std::uint8_t direction;  ///< It has no meaning for a fill.
  std::uint64_t bytes;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t device_id;
  std::uint32_t context_id;
  std::uint32_t stream_id;
  std::uint32_t correlation_id;
  std::uint64_t unused[2];
  std::uint64_t graph_node_id;
};

struct CuptiPeerCopy {
  CuptiKind kind;
  std::uint8_t direction;
  std::uint64_t bytes;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t device_id;
  std::uint32_t context_id;
  std::uint32_t stream_id;
  std::uint32_t unused_peer_ids[4];
  std::uint32_t correlation_id;
  std::uint64_t unused;
  std::uint64_t graph_node_id;
};

using CuptiSubscriber = CUpti_Subscriber_st*;
using CuptiCallback = void(NVPROF_CUDA_CALL*)(void*, CuptiDomain, std::uint32_t, const void*);
using CuptiBufferRequested = void(NVPROF_CUDA_CALL*)(std::uint8_t**, std::size_t*, std::size_t*);
using CuptiBufferCompleted = void(NVPROF_CUDA_CALL*)(CuContext, std::uint32_t, std::uint8_t*,
                                                     std::size_t, std::size_t);

// Lists each function's member name, parameters and exported name.
#define NVPROF_CUPTI_FUNCTIONS(X)                                                             \
  X(subscribe, (CuptiSubscriber*, CuptiCallback, void*), cuptiSubscribe)                      \
  X(unsubscribe, (CuptiSubscriber), cuptiUnsubscribe)                                         \
  X(get_callback_name, (CuptiDomain, std::uint32_t, const char**), cuptiGetCallbackName)      \
  X(enable_callback, (std::uint32_t, CuptiSubscriber, CuptiDomain, std::uint32_t),            \
    cuptiEnableCallback)                                                                      \
  X(get_timestamp, (std::uint64_t*), cuptiGetTimestamp)                                       \
  X(get_graph_node_id, (CUgraphNode_st*, std::uint64_t*), cuptiGetGraphNodeId)                \
  X(register_buffer_callbacks, (CuptiBufferRequested, CuptiBufferCompleted),                  \
    cuptiActivityRegisterCallbacks)                                                           \
  X(enable_activity, (CuptiKind), cuptiActivityEnable)                                        \
  X(disable_activity, (CuptiKind), cuptiActivityDisable)                                      \
  X(flush_all, (std::uint32_t), cuptiActivityFlushAll)                                        \
  X(get_next_record, (std::uint8_t*, std::size_t, CuptiRecord**), cuptiActivityGetNextRecord) \
  X(take_dropped_count, (CuContext, std::uint32_t, std::size_t*), cuptiActivityGetNumDroppedRecords)

struct CuptiFunctions {
  /// Loads CUPTI from `location`, as `CuptiLibrary::open` does. The library then stays loaded.
  Error load(const char* location) noexcept {
    // CUDA 12.0 and 12.1 report the API version of 11.8, so that version cannot be rejected.
    constexpr LibraryVersion oldest{.major = 11, .minor = 8};
    library.open(location, oldest);
    library.require_version(library.toolkit(), oldest, 13);
#define NVPROF_CUPTI_REQUIRE(member, parameters, name) library.require({#name}, member);
    NVPROF_CUPTI_FUNCTIONS(NVPROF_CUPTI_REQUIRE)
#undef NVPROF_CUPTI_REQUIRE
    library.leave_loaded();
    return library.finish();
  }

  /// Returns an error that names `function`, unless `result` is a success.
  Error check_result(const char* function, CuptiResult result) const noexcept {
    return library.check(function, static_cast<int>(result));
  }

  CuptiLibrary library;
  // NOLINTBEGIN(bugprone-macro-parentheses)
#define NVPROF_CUPTI_MEMBER(member, parameters, name) \
  CuptiResult(NVPROF_CUDA_CALL* member) parameters{};
  // NOLINTEND(bugprone-macro-parentheses)
  NVPROF_CUPTI_FUNCTIONS(NVPROF_CUPTI_MEMBER)
#undef NVPROF_CUPTI_MEMBER
};

}  // namespace nvprof::detail
