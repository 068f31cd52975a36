#pragma once

#include <atomic>
#include <charconv>
#include <cstring>
#include <string_view>

#include "base/system.hpp"
#include "base/vector.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

/// Returns the error "`function_name`: `action` `path`: ...", with the text and the number of
/// `errno_value`.
Error make_file_error(const char* function_name, const char* action, const char* path,
                      int errno_value) noexcept;

/// Appends JSON text to a buffer without bounds checks. The caller reserves the capacity.
class JsonCursor {
 public:
  explicit JsonCursor(char* position) noexcept : position_(position) {}
  /// Returns the address after the last byte written.
  char* get_end() const noexcept { return position_; }

  /// Appends `text` without escaping it.
  NVPROF_INLINE JsonCursor& write_raw(std::string_view text) noexcept {
    std::memcpy(position_, text.data(), text.size());
    position_ += text.size();
    return *this;
  }

  /// Appends the first `size` bytes of `text`. It copies the whole array, because a copy of
  /// constant size is faster.
  template <std::size_t Bytes>
  NVPROF_INLINE JsonCursor& write_padded(const char (&text)[Bytes], std::size_t size) noexcept {
    NVPROF_ASSERT(size <= Bytes);
    std::memcpy(position_, text, Bytes);
    position_ += size;
    return *this;
  }

  /// Appends `text` as a JSON string. It needs up to six bytes per byte of `text`, plus two.
  JsonCursor& write_string(std::string_view text) noexcept;

  /// Appends `value` in decimal.
  NVPROF_INLINE JsonCursor& write_integer(std::uint64_t value) noexcept {
    const auto value_32 = static_cast<std::uint32_t>(value);  // 32-bit division is faster.
    char* const limit = position_ + max_number_bytes;
    position_ = (value_32 == value ? std::to_chars(position_, limit, value_32)
                                   : std::to_chars(position_, limit, value))
                    .ptr;
    return *this;
  }

  /// Appends `value`, or null if it is not finite.
  JsonCursor& write_number(double value) noexcept;

  /// Appends `ns` as microseconds with three decimals, or null if it is not finite or out of range.
  JsonCursor& write_us(double ns) noexcept;

  /// Appends `ns` as microseconds with three decimals.
  NVPROF_INLINE JsonCursor& write_us(std::int64_t ns) noexcept {
    auto magnitude = static_cast<std::uint64_t>(ns);
    if (NVPROF_UNLIKELY(ns < 0)) {
      write_raw("-");
      magnitude = 0 - magnitude;
    }
    const auto fraction = static_cast<std::uint32_t>(magnitude % 1000);
    char* const point = write_integer(magnitude / 1000).get_end();
    point[0] = '.';
    point[1] = static_cast<char>('0' + fraction / 100);
    point[2] = static_cast<char>('0' + fraction / 10 % 10);
    point[3] = static_cast<char>('0' + fraction % 10);
    position_ = point + 4;
    return *this;
  }

 private:
  static constexpr std::size_t max_number_bytes = 32;

  char* position_;
};

/// Buffers the records of a capture and writes them to a file. If the file is seekable, it is a
/// complete JSON document after every flush.
class JsonFile {
 public:
  /// Limits the bytes written between `begin_record` and `end_record`.
  static constexpr std::size_t max_record_bytes = 16384;

  /// Constructs a closed file. Error messages start with `function_name`, a string literal.
  JsonFile(Memory& memory, const char* function_name) noexcept
      : buffer_(memory), memory_(memory), function_name_(function_name) {}
  ~JsonFile();

  /// Creates or truncates the file `path` and allocates the buffer.
  Error open(const char* path) noexcept;

  /// Returns a cursor with capacity for `max_record_bytes`, after flushing the buffer if it is
  /// full.
  NVPROF_INLINE JsonCursor begin_record() noexcept {
    NVPROF_ASSERT(file_ != nullptr);
    if (NVPROF_UNLIKELY(buffer_.size() >= flush_threshold_bytes)) flush();
    return JsonCursor(buffer_.end());
  }
  /// Begins a record with the metadata event `name` of the track `track_id` in `process_id`. The
  /// cursor is inside the event's `args` object.
  JsonCursor begin_metadata(std::string_view name, std::uint32_t process_id = 1,
                            std::uint64_t track_id = 0) noexcept;
  /// Commits the text that `cursor` has written since `begin_record`.
  void end_record(const JsonCursor& cursor) noexcept {
    NVPROF_ASSERT(cursor.get_end() >= buffer_.end() &&
                  cursor.get_end() <= buffer_.end() + max_record_bytes);
    buffer_.set_end(cursor.get_end());
  }

  /// Writes the buffer followed by the closing brackets, which the next flush overwrites.
  void flush() noexcept;
  /// Writes the buffer and the closing brackets, and closes the file.
  void close() noexcept;

  /// Records a write failure with `errno_value`, unless an earlier one is recorded.
  void set_write_error(int errno_value) noexcept;

  /// Returns the first failure, after which nothing more is written.
  const Error& get_error() const noexcept { return error_; }
  /// Returns the file's size without the closing brackets. Any thread may call it.
  std::uint64_t get_bytes_written() const noexcept {
    return bytes_written_.load(std::memory_order_relaxed);
  }

 private:
  /// Is small enough that the buffer stays in the CPU cache between formatting and writing.
  static constexpr std::size_t flush_threshold_bytes = std::size_t{256} << 10U;

  void write_buffer(bool append_closing_brackets) noexcept;

  Vector<char> buffer_;
  Memory& memory_;
  const char* const function_name_;
  StoredName path_;
  std::FILE* file_ = nullptr;
  bool is_seekable_ = false;
  Error error_;
  std::atomic<std::uint64_t> bytes_written_{0};
};

}  // namespace nvprof::detail
