#include "modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

namespace nvprof::agent::gl {
namespace {

/// Fills `module` with the first module that satisfies `predicate`, and returns whether there is
/// one. `predicate` runs under the dynamic loader's lock, so it must not load or look up anything.
template <class Predicate>
bool find_module(Module& module, Predicate predicate) {
  module.load_index = 0;
  auto visit = [&](const dl_phdr_info& info) {
    if (!predicate(info)) {
      ++module.load_index;
      return 0;
    }
    static_cast<void>(std::snprintf(module.path, sizeof(module.path), "%s", info.dlpi_name));
    return 1;
  };
  const auto callback = [](dl_phdr_info* info, std::size_t /*size*/, void* user) {
    return (*static_cast<decltype(visit)*>(user))(*info);
  };
  return dl_iterate_phdr(callback, &visit) != 0;
}

}  // namespace

bool find_module_by_address(const void* address, Module& module) noexcept {
  return find_module(module, [&](const dl_phdr_info& info) {
    const ElfW(Addr) offset = reinterpret_cast<ElfW(Addr)>(address) - info.dlpi_addr;
    return std::ranges::any_of(
        std::span(info.dlpi_phdr, info.dlpi_phnum), [&](const auto& segment) {
          return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
        });
  });
}

bool find_module_by_index(int load_index, Module& module) noexcept {
  return find_module(module,
                     [&](const dl_phdr_info& /*info*/) { return module.load_index == load_index; });
}

bool is_system_gl(const Module& module) noexcept {
  // System libraries have a versioned file name, unlike those that applications bundle, such as
  // ANGLE. A library opened through its unversioned symbolic link is identified by the link's
  // target.
  char resolved[PATH_MAX];
  std::string_view name = module.path;
  if (!name.contains("GL")) return false;
  if (!name.contains(".so.") && realpath(module.path, resolved) != nullptr) {
    name = resolved;
  }
  name.remove_prefix(name.rfind('/') + 1);
  constexpr std::string_view prefixes[] = {"libGL.so.",        "libOpenGL.so.", "libGLESv2.so.",
                                           "libGLESv1_CM.so.", "libGLX.so.",    "libEGL.so.",
                                           "libGLdispatch.so."};
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_system_gl(const void* address) noexcept {
  Module module;
  return find_module_by_address(address, module) && is_system_gl(module);
}

void pin_module(const void* address) noexcept {
  Module module;
  if (find_module_by_address(address, module))
    dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

}  // namespace nvprof::agent::gl
