// Mirrors scopes as ranges in an external tool such as Nsight Systems.
#pragma once

#include "cpu/thread_state.hpp"

namespace nvprof::detail {

struct Marker {
  const void* registered;  ///< The tool's handle for the name, or null to use `text`.
  const char* text;
  std::uint32_t color;  ///< ARGB.
  std::optional<std::uint64_t> payload;
};

/// Holds the entry points of a tool that has a stack of ranges for each thread.
struct MarkerTool {
  const void* (*register_name)(const char* name);
  void (*push)(const Marker& marker);
  void (*pop)();
  void (*name_thread)(const char* name);
};

/// Returns the NVTX tool that is attached to the process, or null. backends/nvtx defines it.
const MarkerTool* find_nvtx_tool() noexcept;

/// Returns the process's marker tool, or null. The result never changes.
const MarkerTool* get_marker_tool() noexcept;

// Opens a range on the calling thread; a tool must be attached. `owner` identifies the range and
// keeps `name` alive. `registered` caches the tool's handle for the name.
void open_range(const void* owner, const Name& name, const void*& registered,
                std::optional<std::uint64_t> payload = std::nullopt) noexcept;

/// Closes the range of `owner`. Frames and scopes need not nest, so any ranges that were opened
/// after it are closed and reopened.
void close_range(const void* owner) noexcept;

/// Closes the remaining ranges of `thread` and frees their stack.
void release_ranges(ThreadState& thread) noexcept;

}  // namespace nvprof::detail
