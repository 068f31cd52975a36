// Parses the bytes of a capture into events, in constant memory.
#pragma once

#include <functional>

#include "event.hpp"

namespace nvprof::frames {

/// Returns the next chunk of input, which stays valid until the next call. Every chunk but the last
/// has at least four bytes, and an empty chunk marks the end.
using ByteSource = std::function<std::string_view()>;

/// Describes a capture after all its events have been parsed.
struct ParsedFile {
  Fields header;             ///< `otherData`.
  bool is_complete = false;  ///< False if the JSON document is truncated.
};

/// Reads `source` to its end and calls `on_event` for each event. Throws `Failure` if the input is
/// not a capture, is corrupt or has a newer format version.
ParsedFile parse_capture(const ByteSource& source,
                         const std::function<void(const Event&)>& on_event);

}  // namespace nvprof::frames
