// `nvprof-frames run --live`.
#pragma once

#include <filesystem>
#include <string>

namespace nvprof::frames {

/// Draws the overlay below the terminal's cursor, where the program's output can overwrite it.
class LiveView {
 public:
  /// Creates a view of the overlay text in the file `source`.
  explicit LiveView(std::filesystem::path source) : source_(std::move(source)) {}
  ~LiveView();
  LiveView(const LiveView&) = delete;
  LiveView& operator=(const LiveView&) = delete;

  /// Draws the file on standard error, if it has changed.
  void refresh();

 private:
  const std::filesystem::path source_;
  std::string displayed_text_;
};

}  // namespace nvprof::frames
