#pragma once

#include <map>

#include "support/test.hpp"

namespace test {

/// Holds one event of a capture, with the members of `args` merged into its own.
struct Event {
  std::map<std::string, std::string> text;
  std::map<std::string, double> number;  ///< Booleans are 0 and 1; nulls are absent.
  std::string path;                      ///< The path of its section, without the thread.

  double operator[](const std::string& key) const { return number.at(key); }
  bool has(const std::string& key) const { return number.contains(key); }
};

/// Owns a unique path in the temporary directory, and parses the capture there with a JSON library
/// that is independent of nvprof's reader.
class CaptureFile {
 public:
  /// Chooses a path that ends in `suffix`. The destructor deletes the file.
  explicit CaptureFile(const std::string& suffix = ".json");
  ~CaptureFile();

  /// Returns the events whose category, or metadata name, is `kind`, in file order.
  std::vector<Event> get_events(const std::string& kind) const;

  /// Returns the paths of the CPU calls, with "|" and the index after each frame and "?" after a
  /// partial one: "A/B A |0 A |1? ".
  std::string get_outline() const;

  /// Returns the bytes of the file.
  std::string read_contents() const;

  const std::string path;
};

}  // namespace test
