if(NOT TARGET nvprof_vulkan)
  return()
endif()
find_package(Python3 QUIET COMPONENTS Interpreter)
find_file(NVPROF_VK_XML vk.xml
  HINTS ${NVPROF_VULKAN_INCLUDE_DIR}/../share PATH_SUFFIXES vulkan/registry)
if(NVPROF_VK_XML)
  file(STRINGS ${NVPROF_VK_XML} tasks REGEX " tasks=" LIMIT_COUNT 1)
endif()
if(NOT Python3_FOUND OR NOT tasks)
  nvprof_skip("the Vulkan layer" "it needs Python 3 and a vk.xml from 2023 on (NVPROF_VK_XML)")
  return()
endif()

add_custom_command(OUTPUT vulkan_registry.inc
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${NVPROF_VK_XML}
    vulkan_registry.inc
  DEPENDS generate.py ${NVPROF_VK_XML}
  VERBATIM)
add_custom_target(nvprof_vulkan_registry DEPENDS vulkan_registry.inc)
if(TARGET generated_sources)
  add_dependencies(generated_sources nvprof_vulkan_registry)
endif()

nvprof_agent(nvprof_vulkan_layer BACKEND vulkan)
add_dependencies(nvprof_vulkan_layer nvprof_vulkan_registry)
target_include_directories(nvprof_vulkan_layer SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The manifest is in an XDG data directory, which every loader version can search. The layer is
# implicit, because the loader sends the program a warning for each layer in VK_INSTANCE_LAYERS.
set(manifest_dir vulkan/implicit_layer.d)
file(GENERATE OUTPUT ${NVPROF_AGENT_BUILD_DIR}/${manifest_dir}/nvprof.json INPUT nvprof.json)
if(NVPROF_INSTALL)
  install(FILES nvprof.json DESTINATION ${NVPROF_AGENT_INSTALL_DIR}/${manifest_dir})
endif()
