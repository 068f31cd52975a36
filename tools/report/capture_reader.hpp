// Reads a capture from a file or from standard input.
#pragma once

#include <memory>
#include <string>

#include "replay.hpp"

namespace nvprof::frames {

/// Replays the capture `path`, or standard input if `path` is "-", with `options`. Shows progress
/// on a terminal. Throws a `Failure` whose message starts with the path.
std::unique_ptr<Replay> replay_file(const std::string& path, const ReplayOptions& options);

}  // namespace nvprof::frames
