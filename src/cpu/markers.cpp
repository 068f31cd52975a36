#include "cpu/markers.hpp"

#include "base/singleton.hpp"
#include "cpu/host_allocator.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

/// Mirrors the tool's stack of open ranges on one thread.
struct MarkerStack {
  struct Range {
    const void* owner;
    Marker marker;
  };

  std::array<Range, std::size_t{2} * max_depth> ranges;
  std::size_t size = 0;
};

namespace {

struct MarkerMemory : Memory {
  MarkerMemory() : Memory(get_default_allocator(), ~std::size_t{0} / 2) {}
};

/// Caches the tool's name handles. A tool never frees a registered name, so their number is
/// limited, and further names are passed as text.
class RegisteredNames {
 public:
  const void* find_or_register(const Name& name) {
    constexpr std::size_t max_names = 65536;
    const Lock lock(mutex_);
    if (const auto index = by_hash_.find(name.hash)) return handles_[*index];
    if (handles_.size() == max_names || !handles_.reserve_additional(1) ||
        !by_hash_.reserve_additional(1))
      return nullptr;
    by_hash_.insert(name.hash, static_cast<std::uint32_t>(handles_.size()));
    handles_.push_reserved(get_marker_tool()->register_name(name.text));
    return handles_.back();
  }

 private:
  Mutex mutex_;
  MarkerMemory memory_;
  KeyMap by_hash_{memory_};
  Vector<const void*> handles_{memory_};
};

/// Returns a color with channels from 0x50 to 0xCF, on which black and white text are both legible.
std::uint32_t get_name_color(std::uint64_t name_hash) {
  return 0xFF505050U + (static_cast<std::uint32_t>(name_hash) & 0x7F7F7FU);
}

}  // namespace

const MarkerTool* get_marker_tool() noexcept {
#ifdef NVPROF_WITH_NVTX
  static const MarkerTool* const tool = find_nvtx_tool();
  return tool;
#else
  return nullptr;
#endif
}

void open_range(const void* owner, const Name& name, const void*& registered,
                std::optional<std::uint64_t> payload) noexcept {
  NVPROF_ASSERT(get_marker_tool() != nullptr);
  MarkerStack*& stack = get_thread_state().markers;
  if (stack == nullptr) stack = get_singleton<MarkerMemory>().create<MarkerStack>();
  if (stack == nullptr || stack->size == stack->ranges.size()) return;
  if (registered == nullptr) registered = get_singleton<RegisteredNames>().find_or_register(name);
  const Marker marker{.registered = registered,
                      .text = name.text,
                      .color = get_name_color(name.hash),
                      .payload = payload};
  stack->ranges[stack->size++] = {owner, marker};
  get_marker_tool()->push(marker);
}

void close_range(const void* owner) noexcept {
  MarkerStack* stack = get_thread_state().markers;
  std::size_t next_index = stack != nullptr ? stack->size : 0;
  while (next_index != 0 && stack->ranges[next_index - 1].owner != owner) --next_index;
  if (next_index == 0) return;
  const MarkerTool& tool = *get_marker_tool();
  for (std::size_t index = next_index - 1; index < stack->size; ++index) tool.pop();
  for (; next_index < stack->size; ++next_index) {
    stack->ranges[next_index - 1] = stack->ranges[next_index];
    tool.push(stack->ranges[next_index].marker);
  }
  --stack->size;
}

void release_ranges(ThreadState& thread) noexcept {
  MarkerStack* stack = std::exchange(thread.markers, nullptr);
  if (stack == nullptr) return;
  for (; stack->size != 0; --stack->size) get_marker_tool()->pop();
  get_singleton<MarkerMemory>().destroy(stack);
}

}  // namespace nvprof::detail
