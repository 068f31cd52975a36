#pragma once

#include "analysis/analyzer.hpp"
#include "output/counter_columns.hpp"

namespace nvprof::detail {

/// Formats the overlay. It reuses its memory, so repeated calls allocate nothing.
class Overlay {
 public:
  explicit Overlay(Analyzer& analyzer) noexcept
      : analyzer_(analyzer),
        query_(analyzer.query),
        rows_(query_),
        counter_columns_(query_),
        trees_(query_.get_statistics().get_model().memory) {}

  /// Replaces `text` with the overlay that `options` describe. Needs the statistics lock.
  void write(std::string& text, const OverlayOptions& options);

 private:
  void write_queue_lines(std::string& text);
  void write_header(std::string& text) const;
  void write_children(std::string& text, const OverlayRow& parent, std::size_t depth);
  void write_row(std::string& text, const OverlayRow& row, std::size_t depth) const;
  void write_name(std::string& text, SectionIndex index, std::size_t depth) const;
  void write_queue_name(std::string& text, std::uint32_t queue) const;
  void write_counters(std::string& text);
  void write_work_queues(std::string& text);
  void write_problems(std::string& text) const;

  Analyzer& analyzer_;
  Query& query_;
  OverlayRows rows_;
  CounterColumns counter_columns_;
  Vector<OverlayRow> trees_;
  Columns columns_ = Columns::standard;
  std::size_t name_width_ = 0;
  bool has_multiple_queues_ = false;
};

}  // namespace nvprof::detail
