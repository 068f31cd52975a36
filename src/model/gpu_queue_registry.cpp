#include "model/gpu_queue_registry.hpp"

#include <algorithm>
#include <cstring>

#include "model/section_table.hpp"

namespace nvprof::detail {

GpuQueueRegistry::~GpuQueueRegistry() {
  for (QueueLabel& label : labels_) {
    label.api.release(memory_);
    label.name.release(memory_);
    label.device.release(memory_);
  }
}

std::optional<std::uint32_t> GpuQueueRegistry::register_queue(const char* api,
                                                              const char* name) noexcept {
  const std::string_view api_name = api;
  const Name base_name = Text(name).hashed();
  const Lock lock(mutex_);
  for (std::uint32_t ordinal = 1; ordinal <= max_gpu_queues; ++ordinal) {
    const NumberedName numbered(base_name, ordinal);
    const Name candidate = ordinal == 1 ? base_name : numbered.get_name();
    const auto label = std::ranges::find_if(labels_, [&](const QueueLabel& existing) {
      return existing.name.text == nullptr ||
             (existing.api.get_view() == api_name &&
              existing.name.get_view() == std::string_view(candidate.text, candidate.size));
    });
    if (label == labels_.end()) break;
    if (label->in_use) continue;
    if (label->name.text == nullptr &&
        !(label->api.assign(memory_, api, api_name.size()) &&
          label->name.assign(memory_, candidate.text, candidate.size))) {
      break;
    }
    label->in_use = true;
    return static_cast<std::uint32_t>(label - labels_.begin());
  }
  return std::nullopt;
}

void GpuQueueRegistry::set_device(std::uint32_t queue, const char* device, std::uint32_t valid_bits,
                                  double ns_per_tick) noexcept {
  const Lock lock(mutex_);
  NVPROF_ASSERT(get_label(queue).in_use);
  QueueLabel& label = labels_[queue];
  if (!label.device.assign(memory_, device, std::strlen(device))) label.device.release(memory_);
  label.valid_bits = valid_bits;
  label.ns_per_tick = ns_per_tick;
}

void GpuQueueRegistry::release_queue(std::uint32_t queue) noexcept {
  NVPROF_ASSERT(queue < max_gpu_queues);
  const Lock lock(mutex_);
  labels_[queue].in_use = false;
}

}  // namespace nvprof::detail
