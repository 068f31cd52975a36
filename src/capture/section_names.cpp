#include "capture/section_names.hpp"

#include <algorithm>

namespace nvprof::detail {
namespace {

/// Returns `hash` extended by each slash-separated component of `path`. A section name that
/// contains slashes hashes like a path, so a filter can name that section.
std::uint64_t extend_path_hash(std::uint64_t hash, std::string_view path) {
  for (std::size_t slash = 0; slash != std::string_view::npos; path.remove_prefix(slash + 1)) {
    slash = path.find('/');
    const std::string_view name = path.substr(0, slash);
    hash = mix_hash(hash + hash_text(name.data(), name.size()));
  }
  return hash;
}

std::string_view get_kind_keyword(SectionIndex index, SectionKind kind) {
  if (index == SectionTable::frame_root) return "frame_thread";
  if (index == SectionTable::workers_root) return "workers";
  if (index == SectionTable::overflow) return "overflow";
  switch (kind) {
    case SectionKind::root: return "thread";
    case SectionKind::rolling: return "rolling";
    case SectionKind::once: return "once";
    case SectionKind::counter: return "counter";
    case SectionKind::gauge: return "gauge";
  }
  return "";
}

}  // namespace

bool SectionFilter::init(const CaptureOptions& options) noexcept {
  const auto hash_paths = [](Vector<std::uint64_t>& hashes, const std::vector<std::string>& paths) {
    if (!hashes.reserve(paths.size())) return false;
    for (const std::string& path : paths) hashes.push_reserved(extend_path_hash(0, path));
    std::ranges::sort(hashes);
    return true;
  };
  return hash_paths(included_hashes_, options.only) && hash_paths(excluded_hashes_, options.except);
}

SectionFilter::PathMatch SectionFilter::match_child(const PathMatch& parent,
                                                    std::string_view name) const noexcept {
  const std::uint64_t hash = extend_path_hash(parent.path_hash, name);
  return {.path_hash = hash,
          .included = parent.included || std::ranges::binary_search(included_hashes_, hash),
          .excluded = parent.excluded || std::ranges::binary_search(excluded_hashes_, hash)};
}

SectionNames::~SectionNames() {
  for (const Entry& entry : entries_) memory_.release(entry.json, entry.json_size);
}

const SectionNames::Entry* SectionNames::define_section(SectionHandle handle) noexcept {
  const SectionIndex index = get_section_index(handle);
  if (index >= entries_.size() && !entries_.resize(index + std::size_t{1})) return nullptr;

  Entry entry{.handle = handle, .match = filter.match_root()};
  std::uint64_t parent_id = 0;
  SectionHandle parent = 0;
  {
    const Lock lock(model_.mutex);
    if (!model_.sections.is_alive(handle)) return nullptr;
    const SectionIndex parent_index = model_.sections[index].parent;
    if (parent_index != no_section && parent_index != SectionTable::counters_root)
      parent = model_.sections.get_handle(parent_index);
  }
  if (parent != 0) {
    const Entry* parent_entry = find_or_define(parent);
    if (parent_entry == nullptr) return nullptr;
    parent_id = parent_entry->id;
    entry.match = parent_entry->match;
  }

  const JsonCursor out = file_.begin_record();
  char name[max_name_bytes];
  std::size_t name_size = 0;
  {
    const Lock lock(model_.mutex);
    if (!model_.sections.is_alive(handle)) return nullptr;
    const Section& section = model_.sections[index];
    name_size = section.name.size;
    NVPROF_ASSERT(name_size <= sizeof(name));
    std::memcpy(name, section.name.text, name_size);
    entry.kind = section.kind;
  }
  if (parent != 0) entry.match = filter.match_child(entry.match, {name, name_size});
  entry.id = ++last_id_;

  // The uncommitted record is scratch space for the escaped name.
  const char* fields = out.get_end();
  const char* fields_end = JsonCursor(out.get_end())
                               .write_raw(R"(,"name":)")
                               .write_string({name, name_size})
                               .write_raw(R"(,"sec":)")
                               .write_integer(entry.id)
                               .get_end();
  entry.json_size = static_cast<std::uint32_t>(fields_end - fields);
  entry.json = static_cast<char*>(memory_.allocate(entry.json_size));
  if (entry.json == nullptr) return nullptr;
  std::memcpy(entry.json, fields, entry.json_size);
  memory_.release(entries_[index].json, entries_[index].json_size);
  entries_[index] = entry;

  write_definition(entry.id, parent_id, get_kind_keyword(index, entry.kind), {name, name_size});
  return &entries_[index];
}

std::uint64_t SectionNames::get_work_queue_id(const StoredName& name) noexcept {
  const std::uint64_t key = mix_hash(reinterpret_cast<std::uintptr_t>(&name));
  if (const auto existing_id = queue_ids_.find(key)) return *existing_id;
  write_definition(++last_id_, 0, "queue", {name.text, name.size});
  if (queue_ids_.reserve_additional(1)) queue_ids_.insert(key, last_id_);
  return last_id_;
}

void SectionNames::write_definition(std::uint64_t id, std::uint64_t parent_id,
                                    std::string_view kind, std::string_view name) noexcept {
  JsonCursor out = file_.begin_metadata("nvprof_section");
  out.write_raw(R"("id":)")
      .write_integer(id)
      .write_raw(R"(,"parent":)")
      .write_integer(parent_id)
      .write_raw(R"(,"kind":)")
      .write_string(kind);
  file_.end_record(out.write_raw(R"(,"name":)").write_string(name).write_raw("}}"));
}

}  // namespace nvprof::detail
