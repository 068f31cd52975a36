// scripts/bench times the compilation of this file.
#include <nvprof/scope.hpp>

// NOLINTNEXTLINE(misc-use-internal-linkage): an unused internal function would not be compiled.
void update() { NVPROF_SCOPE("Update"); }
