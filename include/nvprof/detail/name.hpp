// Section names. A name is identified by a 64-bit hash of its text, which is computed at compile
// time for literals. A call site therefore needs no static variable, and the profiler holds no
// pointer into a module that may be unloaded.
#pragma once

#include <cstddef>
#include <cstdint>

#include "nvprof/detail/api.hpp"

namespace nvprof::detail {

/// Mixes `bits` with a bijection in which every input bit affects every output bit.
NVPROF_INLINE constexpr std::uint64_t mix_hash(std::uint64_t bits) noexcept {
  constexpr std::uint64_t multiplier = 0xD6E8FEB86659FD93U;
  bits = (bits ^ (bits >> 32U)) * multiplier;
  bits = (bits ^ (bits >> 32U)) * multiplier;
  return bits ^ (bits >> 32U);
}

NVPROF_INLINE constexpr std::uint64_t get_shifted_byte(const char* text,
                                                       std::size_t index) noexcept {
  return static_cast<std::uint64_t>(static_cast<unsigned char>(text[index])) << (8U * index);
}

/// Returns the first 8 bytes of `text`. This form is a constant expression and compiles to one
/// load.
NVPROF_INLINE constexpr std::uint64_t read_word(const char* text) noexcept {
  return get_shifted_byte(text, 0) | get_shifted_byte(text, 1) | get_shifted_byte(text, 2) |
         get_shifted_byte(text, 3) | get_shifted_byte(text, 4) | get_shifted_byte(text, 5) |
         get_shifted_byte(text, 6) | get_shifted_byte(text, 7);
}

/// Hashes `size` bytes of `text`. Each word is mixed independently, with a salt for its position,
/// so that the multiplications can execute in parallel.
constexpr std::uint64_t hash_text(const char* text, std::size_t size) noexcept {
  constexpr std::uint64_t step = 0x9E3779B97F4A7C15U;
  std::uint64_t salt = (size + 1) * 0xC2B2AE3D27D4EB4FU;
  std::uint64_t hash = 0;
  std::uint64_t last = 0;
  if (size >= 8) {
    for (std::size_t offset = 0; offset + 8 < size; offset += 8, salt += step) {
      hash += mix_hash(read_word(text + offset) + salt);
    }
    last = read_word(text + size - 8);
  } else {
    for (std::size_t offset = 0; offset < size; ++offset) last |= get_shifted_byte(text, offset);
  }
  return hash + mix_hash(last + salt);
}

/// Refers to text, which need not be null-terminated, and holds its hash. The library copies the
/// text on first use.
struct Name {
  const char* text;
  std::size_t size;
  std::uint64_t hash;

  NVPROF_INLINE constexpr Name hashed() const noexcept { return *this; }
};

/// Refers to run-time text, which is hashed only if the scope is recorded.
class Text {
 public:
  constexpr Text(const char* text, std::size_t size) noexcept : text_(text), size_(size) {}

  // NOLINTNEXTLINE(google-explicit-constructor): any kind of string converts.
  constexpr Text(const char* text) noexcept
      : text_(text), size_(text != nullptr ? __builtin_strlen(text) : 0) {}

  template <class String, class = decltype(static_cast<const String*>(nullptr)->data())>
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Text(const String& string) noexcept : text_(string.data()), size_(string.size()) {}

  NVPROF_INLINE constexpr Name hashed() const noexcept {
    return {text_, size_, hash_text(text_, size_)};
  }

 private:
  const char* text_;
  std::size_t size_;
};

/// Forces the hash to be computed at compile time.
template <std::uint64_t Value>
struct Constant {
  enum : std::uint64_t { value = Value };
};

}  // namespace nvprof::detail

// Makes a `Name` at compile time. The adjacent empty strings reject anything but a literal.
#define NVPROF_LITERAL(literal)                                                   \
  (::nvprof::detail::Name{"" literal "", sizeof(literal) - 1,                     \
                          ::nvprof::detail::Constant<::nvprof::detail::hash_text( \
                              "" literal "", sizeof(literal) - 1)>::value})
