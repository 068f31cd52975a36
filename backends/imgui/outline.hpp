// Filters and sorts the rows of the section table.
#pragma once

#include <functional>
#include <unordered_set>

#include "columns.hpp"

namespace nvprof::detail::panel {

/// Holds the user's choice of order and filter.
struct Arrangement {
  std::optional<Column> sort;  ///< Empty keeps the order of first appearance.
  bool descending = true;
  bool flat = false;
  char filter[128] = {};
};

class Outline {
 public:
  struct Entry {
    std::size_t row;  ///< An index into the rows; for a thread's heading, its first row.
    std::uint32_t indent;
    bool heading;
    bool has_children;
    bool open;
  };

  const std::vector<Entry>& get_entries() const { return entries_; }

  /// Expands or collapses `entry`, effective at the next `arrange`.
  void toggle_entry(const Entry& entry, const std::vector<SectionRow>& rows) {
    const std::uint64_t key = get_key(rows[entry.row], entry.heading);
    if (collapsed_keys_.erase(key) == 0) collapsed_keys_.insert(key);
  }

  /// Rebuilds the entries from the rows of `cache`.
  void rebuild_entries(ResultCache& cache, const Arrangement& arrangement) {
    const std::vector<SectionRow>& rows = cache.get_rows();
    build_nodes(cache, arrangement);
    entries_.clear();
    siblings_.clear();
    if (arrangement.flat) {
      for (std::size_t index = 0; index < rows.size(); ++index) {
        if (nodes_[index].matches) siblings_.push_back(index);
      }
      sort_siblings(rows, arrangement, 0);
      for (const std::size_t index : siblings_) entries_.push_back({index, 0, false, false, false});
      return;
    }
    for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
      bool is_visible = false;
      for (; end < rows.size() && rows[end].thread == rows[first].thread; end = nodes_[end].end) {
        is_visible = is_visible || nodes_[end].is_visible;
      }
      if (!is_visible) continue;
      const bool has_heading = !rows[first].thread.empty();
      const bool open = !has_heading || is_open(rows[first], true, arrangement);
      if (has_heading) entries_.push_back({first, 0, true, true, open});
      if (open) add_siblings(rows, arrangement, first, end, has_heading ? 1 : 0);
    }
  }

 private:
  struct Node {
    std::optional<double> value;
    std::size_t end;  ///< One past the index of its last descendant.
    bool matches;     ///< The filter matches the row, an ancestor or its thread.
    bool is_visible;  ///< The row or a descendant matches.
  };

  static std::uint64_t get_key(const SectionRow& row, bool heading) {
    return heading ? ~std::uint64_t{std::hash<std::string>()(row.thread)} : row.section.handle;
  }

  bool is_open(const SectionRow& row, bool heading, const Arrangement& arrangement) const {
    return arrangement.filter[0] != '\0' || collapsed_keys_.count(get_key(row, heading)) == 0;
  }

  void build_nodes(ResultCache& cache, const Arrangement& arrangement) {
    const std::vector<SectionRow>& rows = cache.get_rows();
    const std::string_view filter = arrangement.filter;
    const Column column = arrangement.sort.value_or(Column::name);
    nodes_.clear();
    for (const SectionRow& row : rows) {
      const bool matches =
          filter.empty() || contains_ignoring_case(row.name, filter) ||
          (row.parent ? nodes_[*row.parent].matches : contains_ignoring_case(row.thread, filter));
      const std::optional<double> value =
          needs_detail(column) ? get_column_value(column, cache.get_detail(row.section))
                               : get_column_value(column, row);
      nodes_.push_back({value, nodes_.size() + 1, matches, matches});
    }
    for (std::size_t index = rows.size(); index-- > 0;) {
      const std::optional<std::size_t> parent = rows[index].parent;
      if (!parent) continue;
      nodes_[*parent].end = std::max(nodes_[*parent].end, nodes_[index].end);
      nodes_[*parent].is_visible = nodes_[*parent].is_visible || nodes_[index].is_visible;
    }
  }

  /// Sorts `siblings_` from `first_sibling` on. Unknown values come last in either direction, and
  /// ties keep their order.
  void sort_siblings(const std::vector<SectionRow>& rows, const Arrangement& arrangement,
                     std::size_t first_sibling) {
    if (!arrangement.sort) return;
    const auto precedes = [&](std::size_t a, std::size_t b) {
      if (arrangement.sort == Column::name && rows[a].name != rows[b].name) {
        return (rows[a].name > rows[b].name) == arrangement.descending;
      }
      const std::optional<double>& left = nodes_[a].value;
      const std::optional<double>& right = nodes_[b].value;
      if (left == right) return a < b;
      return left && right ? (*left > *right) == arrangement.descending : left.has_value();
    };
    std::sort(siblings_.begin() + static_cast<std::ptrdiff_t>(first_sibling), siblings_.end(),
              precedes);
  }

  void add_siblings(const std::vector<SectionRow>& rows, const Arrangement& arrangement,
                    std::size_t first, std::size_t end, std::uint32_t indent) {
    const std::size_t first_sibling = siblings_.size();
    for (std::size_t index = first; index < end; index = nodes_[index].end) {
      if (nodes_[index].is_visible) siblings_.push_back(index);
    }
    sort_siblings(rows, arrangement, first_sibling);
    for (std::size_t position = first_sibling; position < siblings_.size(); ++position) {
      const std::size_t index = siblings_[position];
      const bool has_children = nodes_[index].end > index + 1;
      const bool open = has_children && is_open(rows[index], false, arrangement);
      entries_.push_back({index, indent, false, has_children, open});
      if (open) add_siblings(rows, arrangement, index + 1, nodes_[index].end, indent + 1);
    }
    siblings_.resize(first_sibling);
  }

  std::vector<Entry> entries_;
  std::vector<Node> nodes_;
  std::vector<std::size_t> siblings_;  ///< A stack with one range per tree level in progress.
  std::unordered_set<std::uint64_t> collapsed_keys_;
};

}  // namespace nvprof::detail::panel
