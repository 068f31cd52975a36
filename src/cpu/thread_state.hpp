// The library's thread-local state.
#pragma once

#include "cpu/thread_tree.hpp"

namespace nvprof::detail {

struct MarkerStack;

/// Holds one thread's private state. It has no destructor, so it is usable throughout thread exit.
struct ThreadState {
  ThreadTree* trees;
  MarkerStack* markers;
  std::uint32_t attached_id;    ///< Zero: the oldest profiler.
  std::uint32_t open_frame_id;  ///< The profiler whose frame this thread is in.
  bool exited;
  ThreadName name;
};

// Returns the calling thread's state. Neither this nor `set_cursor` is inlined, so no caller can
// cache a thread-local's address across a fiber switch.
ThreadState& get_thread_state() noexcept;
void set_cursor(Cursor& cursor) noexcept;

inline const void* get_thread_id() noexcept { return &get_thread_state(); }

/// Serves as the cursor of threads without a tree. Its mode is `mode_off` while there is no
/// profiler, and `mode_stale` otherwise.
extern Cursor no_tree;

/// Arranges for `handler`, which must always be the same function, to be called when the calling
/// thread exits with trees. It must be called after each change to `ThreadState::trees`: macOS and
/// emulated TLS free a thread's variables before that, so the list is saved outside of them. A
/// `thread_local` with a destructor cannot replace this, because one that is first used during
/// other destructors is never destroyed.
void save_trees_for_exit(void (*handler)()) noexcept;

/// Puts the saved list back into `ThreadState::trees`, in case the thread's variables have been
/// freed and initialized again. It must be called before a tree is added to the list.
void restore_saved_trees() noexcept;

}  // namespace nvprof::detail
