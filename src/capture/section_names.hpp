#pragma once

#include "capture/json_file.hpp"
#include "model/model.hpp"
#include "nvprof/capture.hpp"
#include "trace/trace_buffer.hpp"

namespace nvprof::detail {

/// Selects sections by `CaptureOptions::only` and `except`. It stores path hashes, so a section is
/// matched from its parent's result and its own name, without building its path.
class SectionFilter {
 public:
  /// Holds a path's hash, and whether the path or an ancestor is in `only` and in `except`.
  struct PathMatch {
    std::uint64_t path_hash = 0;
    bool included = false;
    bool excluded = false;
  };

  explicit SectionFilter(Memory& memory) noexcept
      : included_hashes_(memory), excluded_hashes_(memory) {}

  /// Hashes the paths in `options`. Returns false if an allocation fails.
  [[nodiscard]] bool init(const CaptureOptions& options) noexcept;
  /// Returns the result for a thread's root, whose path is empty.
  PathMatch match_root() const noexcept { return {.included = included_hashes_.empty()}; }
  /// Returns the result for the section `name` whose parent has the result `parent`.
  PathMatch match_child(const PathMatch& parent, std::string_view name) const noexcept;

 private:
  Vector<std::uint64_t> included_hashes_;
  Vector<std::uint64_t> excluded_hashes_;
};

/// Assigns each section an id within one file and writes its definition on first use. It caches the
/// name as escaped JSON, so that writing an event only copies it.
class SectionNames {
 public:
  struct Entry {
    SectionHandle handle = 0;
    std::uint64_t id = 0;
    char* json = nullptr;  ///< `,"name":"...","sec":N`
    std::uint32_t json_size = 0;
    SectionKind kind = SectionKind::root;
    SectionFilter::PathMatch match;

    /// Returns whether the filter selects the section.
    bool is_enabled() const noexcept { return match.included && !match.excluded; }
    /// Returns the `name` and `sec` members of the section's events, with a leading comma.
    std::string_view get_json_fields() const noexcept { return {json, json_size}; }
  };

  SectionNames(Model& model, Memory& memory, JsonFile& file) noexcept
      : filter(memory),
        model_(model),
        memory_(memory),
        file_(file),
        entries_(memory),
        queue_ids_(memory) {}
  ~SectionNames();

  /// Returns the entry for `handle`, which is valid until the next call. Returns null if the
  /// section has been reclaimed or an allocation fails. Do not call it inside an open record.
  NVPROF_INLINE const Entry* find_or_define(SectionHandle handle) noexcept {
    const SectionIndex index = get_section_index(handle);
    return NVPROF_LIKELY(index < entries_.size() && entries_[index].handle == handle)
               ? &entries_[index]
               : define_section(handle);
  }

  /// Returns the id of the work queue `name`, and defines it on first use. Work queues and sections
  /// share one sequence of ids.
  std::uint64_t get_work_queue_id(const StoredName& name) noexcept;

  SectionFilter filter;

 private:
  const Entry* define_section(SectionHandle handle) noexcept;
  void write_definition(std::uint64_t id, std::uint64_t parent_id, std::string_view kind,
                        std::string_view name) noexcept;

  Model& model_;
  Memory& memory_;
  JsonFile& file_;
  Vector<Entry> entries_;
  KeyMap queue_ids_;
  std::uint32_t last_id_ = 0;
};

}  // namespace nvprof::detail
