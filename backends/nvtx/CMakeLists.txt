if(NOT NVPROF_WITH_NVTX)
  return()
endif()

find_path(NVPROF_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h
  HINTS ENV CUDA_PATH ENV CUDA_HOME ENV CONDA_PREFIX PATHS /usr/local/cuda /opt/cuda
  PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)
if(NOT NVPROF_NVTX_INCLUDE_DIR)
  # Debian has these headers only in non-free, so even a strict build continues without them.
  message(STATUS "nvprof: NVTX is off: nvtx3/nvToolsExt.h was not found (NVPROF_NVTX_INCLUDE_DIR)")
  return()
endif()

target_sources(nvprof PRIVATE nvtx_tool.cpp)
target_include_directories(nvprof SYSTEM PRIVATE ${NVPROF_NVTX_INCLUDE_DIR})
target_compile_definitions(nvprof PRIVATE NVPROF_WITH_NVTX)
if(CMAKE_DL_LIBS)
  target_link_libraries(nvprof PRIVATE ${CMAKE_DL_LIBS})
  set_property(TARGET nvprof APPEND_STRING PROPERTY NVPROF_SYSTEM_LIBS " -l${CMAKE_DL_LIBS}")
endif()
