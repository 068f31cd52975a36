// Checks that a global GlProvider does not crash at exit when `shutdown` was never called.
#pragma once

#include <span>

#include "check.hpp"

namespace hardware {

/// Starts `program` as a child process for each way of leaving the context of EGL device `device`
/// at exit, and reports whether it exits normally. That device's context must be current.
void check_exit_without_shutdown(Report& report, const char* program, int device);

/// Runs the child process of that check with its command line `arguments`, and exits.
[[noreturn]] void run_exit_child(std::span<char*> arguments);

}  // namespace hardware
