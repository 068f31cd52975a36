// Decides which profiler each thread records into, and gives threads their trees.
#pragma once

#include "cpu/thread_state.hpp"

namespace nvprof::detail {

/// Adds a profiler to the process's list. The caller is its frame thread until a frame begins.
void register_profiler(ThreadRegistry& registry) noexcept;

/// Marks a profiler as closed and removes it from the list. Other threads release their trees in it
/// at their next scope, or when they exit.
void unregister_profiler(ThreadRegistry& registry) noexcept;

/// Returns the tree for the calling thread's new scopes, or null without a profiler or memory.
ThreadTree* get_active_tree() noexcept;

/// Sends the calling thread's new scopes to the profiler `profiler_id` and returns its tree there.
/// Zero, or the id of a destroyed profiler, selects the oldest one.
ThreadTree* attach(std::uint32_t profiler_id) noexcept;

/// Does the same without creating or freeing a tree. The next scope does that if necessary.
void reattach(std::uint32_t profiler_id) noexcept;

/// Returns the calling thread's tree in the profiler `profiler_id`, if both exist.
ThreadTree* find_own_tree(std::uint32_t profiler_id) noexcept;

void rename_thread(const Name& name) noexcept;

/// Releases the calling thread's trees that have no open call and belong to a destroyed profiler.
/// If the thread is exiting, it releases those of live profilers too.
void release_unneeded_trees() noexcept;

/// Counts `problem` if the calling thread has a profiler but there was no memory for its tree.
void count_if_tree_missing(Problem problem) noexcept;

/// Tells all other threads that the call `scope_handle`, which may be on one of their stacks, was
/// ended on the calling thread.
void report_orphan(ScopeHandle scope_handle) noexcept;

}  // namespace nvprof::detail
