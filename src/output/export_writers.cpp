#include "output/export_writers.hpp"

#include <charconv>
#include <utility>

#include "base/text.hpp"
#include "model/sample_batch.hpp"
#include "output/number_format.hpp"

namespace nvprof::detail {
namespace {

template <class Number>
void append_shortest(std::string& out, Number value) {
  char digits[32];
  out.append(digits, std::to_chars(digits, digits + sizeof(digits), value).ptr);
}

}  // namespace

void JsonWriter::begin_value(std::string_view key) {
  if (!std::exchange(is_first_value_, false)) out_ += ',';
  if (key.empty()) return;
  append_quoted(key);
  out_ += ':';
}

void JsonWriter::append_quoted(std::string_view value) {
  const std::size_t start = out_.size();
  out_.resize(start + 6 * value.size() + 2);
  out_.resize(static_cast<std::size_t>(write_json_string(&out_[start], value) - out_.data()));
}

void JsonWriter::open_container(std::string_view key, char bracket) {
  begin_value(key);
  out_ += bracket;
  is_first_value_ = true;
}

void JsonWriter::close_container(char bracket) {
  out_ += bracket;
  is_first_value_ = false;
}

void JsonWriter::write_text(std::string_view key, std::string_view value) {
  begin_value(key);
  append_quoted(value);
}

void JsonWriter::write_number(std::string_view key, std::optional<double> value) {
  if (!value || is_invalid(*value)) return write_null(key);
  begin_value(key);
  append_shortest(out_, *value);
}

void JsonWriter::write_integer(std::string_view key, std::optional<std::uint64_t> value) {
  if (!value) return write_null(key);
  begin_value(key);
  append_shortest(out_, *value);
}

void JsonWriter::write_flag(std::string_view key, bool value) {
  begin_value(key);
  out_ += value ? "true" : "false";
}

void JsonWriter::write_null(std::string_view key) {
  begin_value(key);
  out_ += "null";
}

CsvWriter& CsvWriter::write_text(std::string_view value) {
  std::string cell;
  // A spreadsheet evaluates a cell that starts with one of these characters as a formula.
  const std::size_t first = value.find_first_not_of(' ');
  if (first != std::string_view::npos && value.find_first_of("=+-@") == first) cell += '\'';
  append_printable(cell, value, unlimited_width);

  // Spreadsheets in some locales split at semicolons.
  const bool quoted = cell.find_first_of(",;\"") != std::string::npos;
  if (quoted) out_ += '"';
  for (const char character : cell) out_.append(character == '"' ? 2 : 1, character);
  out_ += quoted ? "\"," : ",";
  return *this;
}

CsvWriter& CsvWriter::write_number(std::optional<double> value) {
  if (value && !is_invalid(*value)) append_shortest(out_, *value);
  out_ += ',';
  return *this;
}

CsvWriter& CsvWriter::write_integer(std::uint64_t value) {
  append_shortest(out_, value);
  out_ += ',';
  return *this;
}

}  // namespace nvprof::detail
