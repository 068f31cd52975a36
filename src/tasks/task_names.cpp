#include "tasks/task_names.hpp"

#include <cstdio>
#include <cstdlib>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace nvprof::detail {
namespace {

/// The demangler's stack use grows with the symbol, and GCC's demangler rejects longer ones.
constexpr std::size_t max_symbol_bytes = 1024;

/// Returns the demangled `name`, which the caller must `free`, or null if it is not a C++ symbol.
char* demangle([[maybe_unused]] const Name& name) {
#if __has_include(<cxxabi.h>)
  // Without the prefix, a kernel called "f" would become "float".
  if (name.size > 2 && name.size <= max_symbol_bytes && name.text[0] == '_' &&
      name.text[1] == 'Z') {
    char symbol[max_symbol_bytes + 1];
    *std::copy_n(name.text, name.size, symbol) = '\0';
    return abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
  }
#endif
  return nullptr;
}

}  // namespace

TaskNames::~TaskNames() {
  for (Entry& entry : entries_) entry.text.release(memory_);
}

bool TaskNames::init(std::uint32_t max_names) noexcept {
  capacity_ = std::size_t{max_names} + 2;
  if (!entries_.reserve(capacity_)) return false;
  add_name(NVPROF_LITERAL("(other tasks)"));
  return add_name(NVPROF_LITERAL("(unnamed task)")) == unnamed;
}

StoredTaskName TaskNames::store_name(const TaskName& name) noexcept {
  const Name text = name.text.hashed();
  if (text.size != 0) {
    return {.index_or_hash = intern_name(text), .kind = StoredTaskName::Kind::text};
  }
  return name.hash ? StoredTaskName{.index_or_hash = *name.hash, .kind = StoredTaskName::Kind::hash}
                   : StoredTaskName();
}

NameIndex TaskNames::intern_name(const Name& name) noexcept {
  const std::optional<NameIndex> existing = by_text_.find(name.hash);
  return NVPROF_LIKELY(existing.has_value()) ? *existing : add_name(name);
}

NameIndex TaskNames::add_name(const Name& name) noexcept {
  if (entries_.size() == capacity_ || !by_text_.reserve_additional(1)) return overflow_name;
  char* demangled = demangle(name);
  const Name display_name = demangled != nullptr ? Text(demangled).hashed() : name;
  Entry entry{.text = {}, .hash = display_name.hash};
  const bool copied = entry.text.assign(memory_, display_name.text, display_name.size);
  std::free(demangled);
  if (!copied) return overflow_name;
  const auto index = static_cast<NameIndex>(entries_.size());
  entries_.push_reserved(entry);
  by_text_.insert(name.hash, index);
  return index;
}

NameIndex TaskNames::join_names(NameIndex first, NameIndex second) noexcept {
  if (first == overflow_name || second == overflow_name) return overflow_name;
  char joined[2 * max_name_bytes + sizeof(" or ")];
  static_cast<void>(std::snprintf(joined, sizeof(joined), "%s or %s", entries_[first].text.text,
                                  entries_[second].text.text));
  return intern_name(Text(joined).hashed());
}

bool TaskNames::define_hash(std::uint64_t hash, Text text) noexcept {
  const Name name = text.hashed();
  const std::uint64_t key = mix_hash(hash);
  const std::uint64_t pair = mix_hash(key + name.hash);
  if (name.size == 0 || defined_pairs_.find(pair)) return true;

  const bool has_capacity = pair_count_ < 2 * capacity_ && defined_pairs_.reserve_additional(1) &&
                            by_hash_.reserve_additional(1);
  const std::optional<NameIndex> previous = by_hash_.find(key);
  if (has_capacity) {
    defined_pairs_.insert(pair, 0);
    ++pair_count_;
  } else if (!previous || *previous == overflow_name) {
    return true;
  }
  const NameIndex name_index = has_capacity ? intern_name(name) : overflow_name;
  if (previous) by_hash_.erase(key);
  by_hash_.insert(key, previous ? join_names(*previous, name_index) : name_index);
  return !previous;
}

NameIndex TaskNames::resolve_hash(std::uint64_t hash) noexcept {
  if (const std::optional<NameIndex> existing = by_hash_.find(mix_hash(hash))) return *existing;
  char number[32];
  static_cast<void>(
      std::snprintf(number, sizeof(number), "(task %llx)", static_cast<unsigned long long>(hash)));
  return intern_name(Text(number).hashed());
}

}  // namespace nvprof::detail
