// Low-level writers for the JSON and CSV exports.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "nvprof/detail/assert.hpp"
#include "nvprof/detail/number_text.hpp"
#include "nvprof/snapshot.hpp"

namespace nvprof::detail {

/// Appends JSON to a string and inserts the commas. Each function writes one member named `key`, or
/// an array element if `key` is empty. Empty and non-finite numbers are written as null.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) noexcept : out_(out) {}

  void write_text(std::string_view key, std::string_view value);
  void write_number(std::string_view key, std::optional<double> value);
  void write_integer(std::string_view key, std::optional<std::uint64_t> value);
  void write_flag(std::string_view key, bool value);
  void write_null(std::string_view key);

  /// Writes `value` as a string, formatted for display.
  void write_formatted(std::string_view key, const DisplayNumber& value) {
    write_text(key, NumberText(value).get_view());
  }

  /// Writes an object whose members `body()` writes.
  template <class Body>
  void write_object(std::string_view key, Body body) {
    open_container(key, '{');
    body();
    close_container('}');
  }

  /// Writes an object whose members `body(*value)` writes, or null if `value` is empty.
  template <class Value, class Body>
  void write_object(std::string_view key, const std::optional<Value>& value, Body body) {
    if (!value) return write_null(key);
    write_object(key, [&] { body(*value); });
  }

  /// Writes an array whose elements `body()` writes.
  template <class Body>
  void write_array(std::string_view key, Body body) {
    open_container(key, '[');
    body();
    close_container(']');
  }

  /// Writes an array with one object for each of `items`, whose members `body(item)` writes.
  template <class Items, class Body>
  void write_objects(std::string_view key, const Items& items, Body body) {
    write_array(key, [&] {
      for (const auto& item : items) write_object({}, [&] { body(item); });
    });
  }

 private:
  void begin_value(std::string_view key);
  void append_quoted(std::string_view value);
  void open_container(std::string_view key, char bracket);
  void close_container(char bracket);

  std::string& out_;
  bool is_first_value_ = true;
};

/// Appends CSV cells to a string. Empty and non-finite numbers are written as empty cells.
class CsvWriter {
 public:
  explicit CsvWriter(std::string& out) noexcept : out_(out) {}

  /// Writes `value`, quoted as needed and escaped so that no spreadsheet evaluates it.
  CsvWriter& write_text(std::string_view value);
  CsvWriter& write_number(std::optional<double> value);
  CsvWriter& write_integer(std::uint64_t value);
  /// Ends a row that has at least one cell.
  void end_row() {
    NVPROF_ASSERT(out_.ends_with(','));
    out_.back() = '\n';
  }

 private:
  std::string& out_;
};

/// Selects the optional parts of the JSON export.
struct SnapshotParts {
  bool history = false;
  bool queue_depths = true;  ///< If false, the depths of work queues are written as null.
};

/// Writes the members of the object that `to_json` returns for `snapshot`.
void write_snapshot(JsonWriter& json, const Snapshot& snapshot, SnapshotParts parts);

/// Writes `difference` as an object named `key`, or null if it is empty.
void write_difference(JsonWriter& json, std::string_view key,
                      const std::optional<Difference>& difference);

/// Returns the identifier of `change` in the exports, such as "slower".
const char* get_change_keyword(Change change) noexcept;

/// Returns the API and the name of `queue`, as the overlay shows them.
inline std::string get_full_name(const GpuQueueName& queue) { return queue.api + ' ' + queue.name; }

}  // namespace nvprof::detail
