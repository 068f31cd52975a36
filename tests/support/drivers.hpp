#pragma once

#include <dlfcn.h>

#include <memory>

#include "support/test.hpp"

namespace test {

/// Creates a `VulkanContext` or `GlContext`, or skips the test if the driver or layer is absent.
template <class Context, class Options>
std::unique_ptr<Context> create_context_or_skip(const Options& options) {
  try {
    auto context = std::make_unique<Context>(options);
    // Keep the drivers loaded, so that LeakSanitizer can attribute their leaks to them.
    for (const char* library : {"libvulkan_lvp.so", "libVkLayer_khronos_validation.so"}) {
      dlopen(library, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
    return context;
  } catch (const std::runtime_error& error) {
    skip_without_tool(error.what());
  }
}

}  // namespace test
