// The executable and the libraries that are loaded in this process.
#pragma once

#include <climits>

namespace nvprof::agent::gl {

/// Identifies the executable or a shared library.
struct Module {
  int load_index = 0;   ///< Position in the dynamic loader's list.
  char path[PATH_MAX];  ///< Empty for the executable. Copied, as a library can unload.
};

/// Fills `module` with the module that contains `address`. Returns false if there is none.
bool find_module_by_address(const void* address, Module& module) noexcept;
/// Fills `module` with the module at `load_index`. Returns false if there is none.
bool find_module_by_index(int load_index, Module& module) noexcept;

/// Returns whether `module` is one of the system's GL, GLES, GLX and EGL libraries.
bool is_system_gl(const Module& module) noexcept;
/// Returns whether `address` is in one of the system's GL, GLES, GLX and EGL libraries.
bool is_system_gl(const void* address) noexcept;

/// Prevents the library that contains `address` from ever being unloaded.
void pin_module(const void* address) noexcept;

}  // namespace nvprof::agent::gl
