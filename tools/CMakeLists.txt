# The tools include each other's headers by their path from this directory.
set(NVPROF_TOOLS_DIR ${CMAKE_CURRENT_SOURCE_DIR})

if(NOT NVPROF_OPTIMIZE_TOOLS AND NOT MSVC)
  add_compile_options(-O0)
endif()

# An agent that is built with a sanitizer cannot be loaded into a program that is not, so a sanitizer
# build compiles the agents only on request, with the target nvprof_agents.
set(agents_exclusion "")
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(agents_exclusion EXCLUDE_FROM_ALL)
endif()
add_subdirectory(run/agents ${agents_exclusion})

find_package(CLI11 2.1 QUIET)
find_path(NVPROF_RAPIDJSON_INCLUDE_DIR rapidjson/reader.h)
if(NOT CLI11_FOUND OR NOT NVPROF_RAPIDJSON_INCLUDE_DIR)
  nvprof_skip("the nvprof-frames command" "it needs CLI11 2.1 and RapidJSON")
  return()
endif()

# Builds the sources of the current directory as one part of nvprof-frames.
function(nvprof_tool_library target)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${target} STATIC ${sources})
  nvprof_warnings(${target})
endfunction()

add_subdirectory(common)
add_subdirectory(report)
add_subdirectory(counters)
if(TARGET nvprof_agent)
  add_subdirectory(run)
endif()
add_subdirectory(cli)
