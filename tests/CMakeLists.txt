find_package(Catch2 QUIET)
if(NOT Catch2_FOUND)
  nvprof_skip("the test suite" "Catch2 2.13 or 3 was not found")
  return()
endif()
include(Catch)
find_package(Threads REQUIRED)

# Test code takes far longer to optimize than to run, so it is compiled with -O0. The exceptions are
# the tests of the inline recording path, whose use of thread-locals across fibers and modules depends
# on the optimizer, and the programs that measure time on real GPUs.
set(optimized_targets "nvprof_soak|outside_main|.*_plugin")
if(NVPROF_OPTIMIZE_CORE_TESTS)
  string(APPEND optimized_targets "|core_tests|coroutine_tests|hardware_.*")
endif()
set(optimized_targets "^(${optimized_targets})$")
if(NOT MSVC)
  add_compile_options("$<$<BOOL:$<FILTER:$<TARGET_PROPERTY:NAME>,EXCLUDE,${optimized_targets}>>:-O0>")
endif()

# In a unity file, the COM declarations of windows.h would be shadowed by other files' variables.
if(WIN32)
  add_compile_definitions(WIN32_LEAN_AND_MEAN)
endif()

# Catch2 2.13 uses std::nothrow without including <new>, which is an error with libc++, and its
# macros expand to __COUNTER__, which Clang 22 reports as an extension.
if(NOT MSVC)
  target_compile_options(Catch2::Catch2 INTERFACE $<$<CXX_COMPILER_ID:Clang,AppleClang>:-includenew>
    $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)
endif()

# Catch2's own library saves compiling its implementation, but it needs the system's C++ library.
if(TARGET Catch2::Catch2WithMain AND NOT CMAKE_CROSSCOMPILING
   AND NOT CMAKE_CXX_FLAGS MATCHES "-stdlib=")
  add_library(test_main INTERFACE)
  target_link_libraries(test_main INTERFACE Catch2::Catch2WithMain)
else()
  add_library(test_main STATIC support/main.cpp)
  target_link_libraries(test_main PUBLIC Catch2::Catch2)
  target_compile_definitions(test_main PRIVATE CATCH_MAJOR=${Catch2_VERSION_MAJOR})
endif()

# The headers of Catch2 and the standard library take most of a test file's parsing time.
add_library(test_headers OBJECT support/precompiled.cpp)
target_link_libraries(test_headers PRIVATE Catch2::Catch2 Threads::Threads)
target_compile_definitions(test_headers PRIVATE CATCH_MAJOR=${Catch2_VERSION_MAJOR})
target_precompile_headers(test_headers PRIVATE support/precompiled.hpp)
nvprof_warnings(test_headers)

add_library(test_support STATIC support/test.cpp)
target_link_libraries(test_support PUBLIC nvprof::nvprof test_main Threads::Threads
  ${CMAKE_DL_LIBS})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC CATCH_MAJOR=${Catch2_VERSION_MAJOR})
nvprof_warnings(test_support)

# An object library, because no test refers to these symbols and an archive member would be dropped.
add_library(test_suppressions OBJECT support/suppressions.cpp)
nvprof_warnings(test_suppressions)

# Adds a Catch2 program and registers each of its cases as a test that runs in its own process:
# nvprof_test(target SOURCES ... LIBRARIES ... [PROPERTIES ...]).
function(nvprof_test target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;PROPERTIES")
  nvprof_program(${target} SOURCES ${arg_SOURCES}
    LIBRARIES test_support test_suppressions ${arg_LIBRARIES})
  # A precompiled header is valid only at the optimization level that it was compiled with.
  if(NOT target MATCHES "${optimized_targets}" AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM test_headers)
  endif()
  catch_discover_tests(${target} TEST_PREFIX "${target}: "
    PROPERTIES SKIP_RETURN_CODE 77 ${arg_PROPERTIES})
endfunction()

set(NVPROF_SKIP_TESTS "" CACHE STRING "Subdirectories of tests that are neither built nor run")
nvprof_add_directories(. ${NVPROF_SKIP_TESTS})
