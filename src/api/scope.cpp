// The functions of scope.hpp.
#include "nvprof/scope.hpp"

#include "cpu/calls.hpp"
#include "cpu/thread_attachment.hpp"
#include "cpu/tree_collector.hpp"

NVPROF_BEGIN_NAMESPACE

struct OpenSectionAccess {
  static OpenSection open(detail::ScopeHandle scope_handle) noexcept {
    OpenSection section;
    section.scope_handle_ = scope_handle;
    section.open_ = true;
    return section;
  }

  static std::optional<detail::ScopeHandle> close(OpenSection& section) noexcept {
    return std::exchange(section.open_, false) ? std::optional(section.scope_handle_)
                                               : std::nullopt;
  }
};

void OpenSection::abandon() noexcept {
  open_ = false;
  if (scope_handle_ != 0) detail::abandon_call(scope_handle_);
}

void OpenSection::replace(OpenSection& other) noexcept {
  // If the new call has the same node, the old call was already abandoned when its parent ended.
  // Abandoning that handle again would drop the new call.
  if (open_ && (!other.open_ || other.scope_handle_ != scope_handle_)) abandon();
  scope_handle_ = other.scope_handle_;
  open_ = std::exchange(other.open_, false);
}

OpenSection begin_section(detail::Text name) noexcept {
  return OpenSectionAccess::open(detail::begin_scope(detail::get_thread_cursor(), name));
}

void end_section(OpenSection& section) noexcept {
  if (const auto scope_handle = OpenSectionAccess::close(section)) {
    detail::end_scope(*scope_handle);
  } else if (detail::ThreadTree* tree = detail::get_recording_tree()) {
    tree->model.problems.add(Problem::unbalanced_end);
  }
}

void set_thread_name(detail::Text name) noexcept { detail::rename_thread(name.hashed()); }

void split() noexcept {
  if (detail::ThreadTree* tree = detail::get_recording_tree()) detail::split_children(*tree);
}

SectionRef current_section() noexcept {
  detail::ThreadTree* tree = detail::get_recording_tree();
  if (tree == nullptr) return {};
  return {tree->has_open_calls() ? detail::get_node_section(*tree, tree->get_top_node()) : 0,
          tree->profiler_id};
}

NVPROF_END_NAMESPACE
