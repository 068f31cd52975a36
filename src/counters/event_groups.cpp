#include "counters/event_groups.hpp"

#ifdef __linux__
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/mutex.hpp"
#include "base/singleton.hpp"
#include "cpu/host_allocator.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

struct EventGroups::Group {
  /// Lists all groups of the process. It is global because a thread may exit while the owner of its
  /// group is being destroyed.
  struct List {
    Mutex mutex;
    Group* first = nullptr;
  };

  Group* next;
  const EventGroups* owner;
  pthread_t thread;
  std::array<int, capacity> descriptors;
  bool complete;
  std::uint64_t missed_ns;
};

namespace {

int open_event(PerfEvent event, int leader) {
  perf_event_attr attributes{};
  attributes.size = sizeof(attributes);
  attributes.type = event.type;
  attributes.config = event.config;
  // An event that joins a running group would count nothing until the thread is next scheduled.
  if (leader < 0) attributes.disabled = 1;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  attributes.read_format =
      PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  return static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, 0, -1, leader, PERF_FLAG_FD_CLOEXEC));
}

template <class T>
T* create_object(const Allocator& allocator) {
  void* memory = allocator.allocate(allocator.user, sizeof(T), alignof(T));
  return memory != nullptr ? new (memory) T{} : nullptr;
}

template <class T>
void release_object(Allocator allocator, T* object) {
  allocator.release(allocator.user, object, sizeof(T), alignof(T));
}

}  // namespace

Error EventGroups::check_event(PerfEvent event) noexcept {
  const int descriptor = open_event(event, -1);
  if (descriptor >= 0) {
    close(descriptor);
    return {};
  }
  const int error_number = errno;
  const char* cause = std::strerror(error_number);
  if (error_number == EACCES || error_number == EPERM) {
    cause =
        "not permitted; kernel.perf_event_paranoid must be 2 or less, and a container must allow "
        "the call";
  } else if (error_number == ENOENT || error_number == EOPNOTSUPP || error_number == ENODEV) {
    cause = "this CPU or virtual machine does not support the event";
  }
  return format_error("perf_event_open: %s (errno %d)", cause, error_number);
}

EventGroups* EventGroups::create(std::span<const PerfEvent> events) noexcept {
  NVPROF_ASSERT(!events.empty() && events.size() <= capacity);
  const Allocator allocator = get_process_allocator();
  auto* groups = create_object<EventGroups>(allocator);
  if (groups == nullptr) return nullptr;
  if (pthread_key_create(&groups->key_, close_at_exit) != 0) {
    release_object(allocator, groups);
    return nullptr;
  }
  groups->allocator_ = allocator;
  groups->count_ = events.size();
  std::ranges::copy(events, groups->events_.begin());
  return groups;
}

void EventGroups::destroy() noexcept {
  pthread_key_delete(key_);
  {
    auto& list = get_singleton<Group::List>();
    const Lock lock(list.mutex);
    for (Group** link = &list.first; *link != nullptr;) {
      if ((*link)->owner == this) {
        close_group(*link);
      } else {
        link = &(*link)->next;
      }
    }
  }
  release_object(allocator_, this);
}

void EventGroups::close_group(Group*& link) noexcept {
  NVPROF_ASSERT(get_singleton<Group::List>().mutex.is_locked_by_caller());
  Group* group = std::exchange(link, link->next);
  for (const int descriptor : group->descriptors) {
    if (descriptor >= 0) close(descriptor);
  }
  release_object(group->owner->allocator_, group);
}

void EventGroups::close_at_exit(void* group) noexcept {
  auto& list = get_singleton<Group::List>();
  const Lock lock(list.mutex);
  Group** link = &list.first;
  while (*link != nullptr && *link != group) link = &(*link)->next;
  // The group may have been freed already, and its address reused for another thread's group.
  if (*link != nullptr && pthread_equal((*link)->thread, pthread_self()) != 0) close_group(*link);
}

EventGroups::Group* EventGroups::open_group() noexcept {
  auto* group = create_object<Group>(allocator_);
  if (group == nullptr) return nullptr;
  if (pthread_setspecific(key_, group) != 0) {
    release_object(allocator_, group);
    return nullptr;
  }
  group->owner = this;
  group->thread = pthread_self();
  group->descriptors.fill(-1);
  group->complete = true;
  for (std::size_t index = 0; index < count_ && group->complete; ++index) {
    group->descriptors[index] = open_event(events_[index], group->descriptors[0]);
    group->complete = group->descriptors[index] >= 0;
  }
  group->complete = group->complete && ioctl(group->descriptors[0], PERF_EVENT_IOC_ENABLE, 0) == 0;
  auto& list = get_singleton<Group::List>();
  const Lock lock(list.mutex);
  group->next = std::exchange(list.first, group);
  return group;
}

bool EventGroups::read(Totals& totals) noexcept {
  auto* group = static_cast<Group*>(pthread_getspecific(key_));
  if (group == nullptr) group = open_group();
  if (group == nullptr || !group->complete) return false;
  struct {
    std::uint64_t count;
    std::uint64_t enabled_ns;
    std::uint64_t running_ns;
    Totals totals;
  } result{};
  if (::read(group->descriptors[0], &result, sizeof(result)) <= 0) return false;
  totals = result.totals;
  // A group does not count while it is multiplexed out, or on the other core type of a hybrid CPU.
  const std::uint64_t missed_ns = result.enabled_ns - result.running_ns;
  return std::exchange(group->missed_ns, missed_ns) == missed_ns;
}

}  // namespace nvprof::detail
#endif
