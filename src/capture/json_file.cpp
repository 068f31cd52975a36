#include "capture/json_file.hpp"

#include <cerrno>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "model/sample_batch.hpp"

namespace nvprof::detail {
namespace {

constexpr std::string_view closing_brackets = "\n]}\n";

}  // namespace

Error make_file_error(const char* function_name, const char* action, const char* path,
                      int errno_value) noexcept {
  return format_error("%s: %s (errno %d)", function_name,
                      make_system_error(action, path, errno_value).message(), errno_value);
}

JsonCursor& JsonCursor::write_string(std::string_view text) noexcept {
  position_ = write_json_string(position_, text);
  return *this;
}

JsonCursor& JsonCursor::write_number(double value) noexcept {
  if (is_invalid(value)) return write_raw("null");
  position_ = std::to_chars(position_, position_ + max_number_bytes, value).ptr;
  return *this;
}

JsonCursor& JsonCursor::write_us(double ns) noexcept {
  return is_invalid(ns) || std::fabs(ns) > 9e18
             ? write_raw("null")
             : write_us(static_cast<std::int64_t>(std::llround(ns)));
}

JsonFile::~JsonFile() {
  if (file_ != nullptr) static_cast<void>(std::fclose(file_));
  path_.release(memory_);
}

Error JsonFile::open(const char* path) noexcept {
  if (!buffer_.reserve(flush_threshold_bytes + max_record_bytes + closing_brackets.size()) ||
      !path_.assign(memory_, path, std::strlen(path))) {
    return error_ = make_file_error(function_name_, "cannot write", path, ENOMEM);
  }
  file_ = open_for_writing(path);
  if (file_ == nullptr)
    return error_ = make_file_error(function_name_, "cannot create", path, errno);
  is_seekable_ = std::fseek(file_, 0, SEEK_CUR) == 0;
  return {};
}

JsonCursor JsonFile::begin_metadata(std::string_view name, std::uint32_t process_id,
                                    std::uint64_t track_id) noexcept {
  JsonCursor out = begin_record();
  out.write_raw(
         ",\n"
         R"({"ph":"M","cat":"__metadata","pid":)")
      .write_integer(process_id)
      .write_raw(R"(,"tid":)")
      .write_integer(track_id);
  return out.write_raw(R"(,"ts":0,"name":")").write_raw(name).write_raw(R"(","args":{)");
}

void JsonFile::set_write_error(int errno_value) noexcept {
  if (!error_) error_ = make_file_error(function_name_, "cannot write", path_.text, errno_value);
}

void JsonFile::write_buffer(bool append_closing_brackets) noexcept {
  const std::size_t content_bytes = buffer_.size();
  if (append_closing_brackets) end_record(JsonCursor(buffer_.end()).write_raw(closing_brackets));
  if (!error_ && std::fwrite(buffer_.begin(), 1, buffer_.size(), file_) != buffer_.size())
    set_write_error(errno);
  if (!error_) bytes_written_.fetch_add(content_bytes, std::memory_order_relaxed);
  buffer_.clear();
}

void JsonFile::flush() noexcept {
  if (buffer_.empty()) return;
  write_buffer(is_seekable_);
  if (is_seekable_ && !error_ &&
      std::fseek(file_, -static_cast<long>(closing_brackets.size()), SEEK_CUR) != 0)
    set_write_error(errno);
}

void JsonFile::close() noexcept {
  if (file_ == nullptr) return;
  write_buffer(true);
  if (std::fclose(std::exchange(file_, nullptr)) != 0) set_write_error(errno);
}

}  // namespace nvprof::detail
