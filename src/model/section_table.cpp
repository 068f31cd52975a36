#include "model/section_table.hpp"

#include <charconv>

#include "nvprof/detail/utf8.hpp"

namespace nvprof::detail {
namespace {

constexpr std::uint32_t max_thread_names = 4096;

bool is_value(SectionKind kind) {
  return kind == SectionKind::counter || kind == SectionKind::gauge;
}

}  // namespace

NumberedName::NumberedName(const Name& name, std::uint32_t ordinal) noexcept : text_() {
  constexpr std::size_t suffix_bytes = 11;
  size_ = truncate_utf8({name.text, name.size}, sizeof(text_) - suffix_bytes).size();
  std::memcpy(text_, name.text, size_);
  text_[size_++] = '#';
  const char* end = std::to_chars(text_ + size_, text_ + sizeof(text_), ordinal).ptr;
  size_ = static_cast<std::size_t>(end - text_);
}

SectionTable::SectionTable(Memory& memory, std::uint32_t max_sections) noexcept
    : memory_(memory),
      max_sections_(max_sections),
      chunks_(memory),
      free_indices_(memory),
      index_by_key_(memory) {}

SectionTable::~SectionTable() {
  for (SectionIndex index = 0; index < end_index_; ++index) (*this)[index].name.release(memory_);
  for (Chunk* chunk : chunks_) memory_.destroy(chunk);
}

bool SectionTable::init() noexcept {
  const std::size_t max_entries = max_sections_ + max_counters + max_thread_names + permanent_count;
  const auto add_root = [this](const char* name, SectionIndex expected) {
    return add(no_section, mix_hash(expected + 1), Text(name).hashed(), SectionKind::root) ==
           expected;
  };
  const bool added =
      chunks_.resize(max_entries / chunk_size + 1, nullptr) && add_root("frame", frame_root) &&
      add_root("workers", workers_root) && add_root("counters", counters_root) &&
      find_or_add_child(frame_root, Text("(overflow)").hashed(), SectionKind::rolling, 0) ==
          overflow;
  section_count_ = root_count_ = 0;  // Permanent entries count against no limit.
  return added;
}

SectionIndex SectionTable::find_child(SectionIndex parent, std::uint64_t name_hash) const noexcept {
  return index_by_key_.find(mix_hash((*this)[parent].key + name_hash)).value_or(no_section);
}

SectionIndex SectionTable::find_or_add_child(SectionIndex parent, const Name& name,
                                             SectionKind kind, std::uint64_t frame) noexcept {
  if (parent == no_section || (*this)[parent].depth >= max_depth) return no_section;
  if ((*this)[parent].once_root != no_section) kind = SectionKind::once;

  SectionIndex index = find_child(parent, name.hash);
  if (index == no_section) {
    index = add(parent, mix_hash((*this)[parent].key + name.hash), name, kind);
  } else if ((*this)[index].kind != kind) {
    // The name belongs to a section of another kind, such as rolling instead of single-shot, so
    // append a number to it.
    for (std::uint32_t ordinal = 2; index != no_section && (*this)[index].kind != kind; ++ordinal) {
      const NumberedName numbered(name, ordinal);
      index = find_child(parent, numbered.get_name().hash);
      if (index == no_section) return find_or_add_child(parent, numbered.get_name(), kind, frame);
    }
  }
  if (index != no_section) (*this)[index].last_used = frame;
  return index;
}

SectionIndex SectionTable::find_or_add_thread_root(const Name& name, std::uint64_t frame) noexcept {
  if (name.size == 0) return workers_root;
  SectionIndex index = index_by_key_.find(name.hash).value_or(no_section);
  if (index == no_section) index = add(no_section, name.hash, name, SectionKind::root);
  if (index == no_section) return workers_root;
  (*this)[index].last_used = frame;
  return index;
}

std::uint32_t& SectionTable::get_count_of_kind(SectionKind kind) noexcept {
  if (kind == SectionKind::root) return root_count_;
  return is_value(kind) ? counter_count_ : section_count_;
}

bool SectionTable::is_near_capacity(SectionKind kind) const noexcept {
  switch (kind) {
    case SectionKind::root: return root_count_ > max_thread_names / 2;
    case SectionKind::rolling:
      return section_count_ > max_sections_ / 2 || root_count_ > max_thread_names / 2 ||
             memory_.get_used_bytes() > memory_.get_cap_bytes() / 2;
    case SectionKind::once: return once_section_count_ > max_sections_ / 2;
    default: return counter_count_ > max_counters / 2;
  }
}

SectionIndex SectionTable::allocate_index() noexcept {
  if (!free_indices_.empty()) {
    const SectionIndex index = free_indices_.back();
    free_indices_.pop();
    return index;
  }
  Chunk*& chunk = chunks_[end_index_ / chunk_size];
  if (chunk == nullptr) chunk = memory_.create<Chunk>();
  return chunk != nullptr && free_indices_.reserve(end_index_ + std::size_t{1}) ? end_index_++
                                                                                : no_section;
}

SectionIndex SectionTable::add(SectionIndex parent, std::uint64_t key, const Name& name,
                               SectionKind kind) noexcept {
  const std::uint32_t row_limit = is_value(kind) ? max_counters : max_sections_;
  const std::uint32_t limit = kind == SectionKind::root ? max_thread_names : row_limit;
  StoredName copy;
  if (get_count_of_kind(kind) >= limit || !copy.assign(memory_, name.text, name.size))
    return no_section;
  const SectionIndex index = index_by_key_.reserve_additional(1) ? allocate_index() : no_section;
  if (index == no_section) {
    copy.release(memory_);
    return no_section;
  }

  Section& section = (*this)[index];
  section.key = key;
  section.name = copy;
  section.name_hash = name.hash;
  section.parent = parent;
  section.kind = kind;
  section.depth = 0;
  section.once_root = no_section;
  if (parent != no_section) {
    Section& parent_section = (*this)[parent];
    ++parent_section.children;
    section.depth = parent_section.depth + 1;
    section.once_root = parent_section.once_root;
  }
  if (kind == SectionKind::once && section.once_root == no_section) section.once_root = index;
  if (++last_generation_ == 0) ++last_generation_;
  section.generation.store(last_generation_, std::memory_order_release);
  index_by_key_.insert(key, index);
  ++get_count_of_kind(kind);
  is_full_.store(section_count_ >= max_sections_, std::memory_order_relaxed);
  if (kind == SectionKind::once) ++once_section_count_;
  return index;
}

void SectionTable::remove(SectionIndex index) noexcept {
  Section& section = (*this)[index];
  NVPROF_ASSERT(index >= permanent_count && section.children == 0);
  section.generation.store(0, std::memory_order_release);
  index_by_key_.erase(section.key);
  section.name.release(memory_);
  if (section.parent != no_section) --(*this)[section.parent].children;
  --get_count_of_kind(section.kind);
  is_full_.store(section_count_ >= max_sections_, std::memory_order_relaxed);
  if (section.kind == SectionKind::once) --once_section_count_;
  free_indices_.push_reserved(index);
}

}  // namespace nvprof::detail
