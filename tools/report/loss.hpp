#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "nvprof/diagnostics.hpp"

namespace nvprof::frames {

/// Holds one nonzero problem count of a capture's `nvprof_losses` event.
struct Loss {
  std::string id;    ///< The writer's `get_problem_id`, or empty if the capture has no ids.
  std::string text;  ///< The writer's description.
  std::uint64_t count = 0;
};

/// Returns the problem that has the id of `loss`, or, if it has no id, the problem with that text
/// in format version 1. Returns `std::nullopt` for a problem that this release does not know.
std::optional<Problem> find_problem(const Loss& loss);

}  // namespace nvprof::frames
