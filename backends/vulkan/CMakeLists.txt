find_path(NVPROF_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h
  HINTS ENV VULKAN_SDK PATH_SUFFIXES include Include)
if(NVPROF_VULKAN_INCLUDE_DIR)
  nvprof_backend(vulkan query_pages.cpp query_readback.cpp
    vulkan_functions.cpp vulkan_provider.cpp)
  target_include_directories(nvprof_vulkan SYSTEM
    PUBLIC $<BUILD_INTERFACE:${NVPROF_VULKAN_INCLUDE_DIR}>)
  target_compile_definitions(nvprof_vulkan PRIVATE VK_NO_PROTOTYPES)
else()
  nvprof_skip("the Vulkan backend" "vulkan/vulkan_core.h was not found (NVPROF_VULKAN_INCLUDE_DIR)")
endif()
