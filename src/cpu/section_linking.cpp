// Maps the nodes of a thread's tree to the sections that all threads share.
#include "cpu/tree_collector.hpp"

namespace nvprof::detail {

SectionIndex TreeCollector::resolve_section(TreeNode& node) noexcept {
  SectionTable& sections = model_.sections;
  if (node.role == NodeRole::root) {
    return tree_.was_frame_tree
               ? SectionTable::frame_root
               : sections.find_or_add_thread_root(Text(tree_.name.get_view()).hashed(), frame_);
  }
  if (node.role == NodeRole::overflow) return no_section;
  const std::uint32_t epoch = tree_.link_epoch.load(std::memory_order_relaxed);
  const SectionHandle linked = node.section.load(std::memory_order_relaxed);
  if (node.link_epoch.load(std::memory_order_relaxed) == epoch && sections.is_alive(linked)) {
    sections[get_section_index(linked)].last_used = frame_;
    return get_section_index(linked);
  }
  const SectionIndex index = resolve_child_section(
      *node.get_parent(),
      {.name = node.get_name(), .role = node.role, .explicit_section = node.explicit_section});
  node.section.store(index != no_section ? sections.get_handle(index) : 0,
                     std::memory_order_release);
  node.link_epoch.store(epoch, std::memory_order_release);
  return index;
}

SectionIndex TreeCollector::resolve_child_section(TreeNode& parent, const NodeSpec& spec) noexcept {
  SectionTable& sections = model_.sections;
  const SectionIndex given = sections.is_alive(spec.explicit_section)
                                 ? get_section_index(spec.explicit_section)
                                 : no_section;
  const auto add_under = [&](SectionIndex parent_section, SectionKind kind) {
    return sections.find_or_add_child(parent_section, spec.name, kind, frame_);
  };
  switch (spec.role) {
    case NodeRole::resumed: return given;
    case NodeRole::counter: return add_under(SectionTable::counters_root, SectionKind::counter);
    case NodeRole::gauge: return add_under(SectionTable::counters_root, SectionKind::gauge);
    default:
      return add_under(given != no_section ? given : resolve_section(parent),
                       spec.role == NodeRole::once ? SectionKind::once : SectionKind::rolling);
  }
}

bool try_create_section(ThreadTree& tree, TreeNode& parent, const NodeSpec& spec) noexcept {
  const Lock lock(tree.model.mutex);
  TreeCollector collector(tree);
  collector.update_active_nodes();  // Calls that have already ended get their sections first.
  return collector.resolve_child_section(parent, spec) != no_section;
}

SectionHandle link_section(ThreadTree& tree, TreeNode& node) noexcept {
  const Lock lock(tree.model.mutex);
  TreeCollector collector(tree);
  collector.update_frame_role();
  const SectionIndex index = collector.resolve_section(node);
  return index != no_section ? tree.model.sections.get_handle(index) : 0;
}

}  // namespace nvprof::detail
