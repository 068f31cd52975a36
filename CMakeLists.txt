cmake_minimum_required(VERSION 4.4)

file(STRINGS include/nvprof/nvprof.hpp nvprof_version REGEX "^#define NVPROF_VERSION_")
list(TRANSFORM nvprof_version REPLACE "^.* " "")
list(JOIN nvprof_version "." nvprof_version)

# Apple's libc++ has std::to_chars for floating-point values from this version on. CMake reads the
# deployment target in project(), and a parent project sets its own.
set(NVPROF_MIN_MACOS_VERSION 13.3)
if(CMAKE_HOST_APPLE AND CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR
   AND NOT DEFINED ENV{MACOSX_DEPLOYMENT_TARGET})
  set(CMAKE_OSX_DEPLOYMENT_TARGET ${NVPROF_MIN_MACOS_VERSION} CACHE STRING "Minimum macOS version")
endif()

project(nvprof VERSION ${nvprof_version} LANGUAGES CXX
  DESCRIPTION "A frame profiler that render engines link in and leave on")
include(cmake/Requirements.cmake)

set(nvprof_tools_default ${PROJECT_IS_TOP_LEVEL})
if(CMAKE_CROSSCOMPILING)
  set(nvprof_tools_default OFF)
endif()

option(NVPROF_BUILD_TOOLS "Build the nvprof-frames command" ${nvprof_tools_default})
option(NVPROF_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(NVPROF_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(NVPROF_BUILD_BENCH "Build the benchmarks" OFF)
option(NVPROF_OPTIMIZE_CORE_TESTS "Optimize the tests of the recording path and the hardware check" ON)
option(NVPROF_OPTIMIZE_TOOLS "Optimize nvprof-frames and its agents" ON)
option(NVPROF_WITH_NVTX "Show scopes in Nsight, if NVTX's headers are found" ON)
option(NVPROF_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(NVPROF_ASSERTIONS "Check internal preconditions, and abort if one fails" OFF)
option(NVPROF_STRICT "Treat warnings as errors, and a missing SDK or test tool as a failure" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

# These apply to this directory and those below it, so a parent project keeps its own.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
include(cmake/Targets.cmake)

if(NVPROF_ASSERTIONS)
  add_compile_definitions(NVPROF_ENABLE_ASSERTIONS)
endif()

add_subdirectory(src)
nvprof_add_directories(backends)

# The remaining targets are unity builds by default. The libraries above are not, so that a linker
# can leave out the object files that a host does not use.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

if(NVPROF_BUILD_TOOLS OR NVPROF_BUILD_TESTS)
  # FindPython3 starts the interpreter many times, which takes seconds through a version manager.
  find_program(Python3_EXECUTABLE python3 HINTS /usr/bin)
endif()

if(NVPROF_BUILD_EXAMPLES OR NVPROF_BUILD_TESTS OR NVPROF_BUILD_BENCH)
  add_subdirectory(examples)
endif()
if(NVPROF_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
if(NVPROF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(NVPROF_BUILD_BENCH)
  # Each benchmark file includes the same workloads with its own profiler's scope macro.
  set(CMAKE_UNITY_BUILD OFF)
  add_subdirectory(bench)
endif()
if(NVPROF_INSTALL)
  include(cmake/Install.cmake)
endif()
