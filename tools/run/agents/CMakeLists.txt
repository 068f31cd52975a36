if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING)
  message(STATUS "nvprof: `nvprof-frames run` is off: it needs a native Linux build")
  return()
endif()

# The agents' path relative to the command is the same in the build tree and in an installed tree.
set(install_dir ${CMAKE_INSTALL_LIBDIR}/nvprof)
file(RELATIVE_PATH from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/nvprof)
set(command_dir ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
if(NOT command_dir)
  set(command_dir ${PROJECT_BINARY_DIR}/tools/cli)
endif()
get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(multi_config)
  string(APPEND command_dir /$<CONFIG>)
endif()
cmake_path(SET build_dir NORMALIZE ${command_dir}/${from_command})
set(NVPROF_AGENT_FROM_COMMAND ${from_command} CACHE INTERNAL "")
set(NVPROF_AGENT_BUILD_DIR ${build_dir} CACHE INTERNAL "")
set(NVPROF_AGENT_INSTALL_DIR ${install_dir} CACHE INTERNAL "")

# Adds a shared library in the agents' directory. The remaining arguments are its sources.
function(nvprof_agent_library target)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${NVPROF_AGENT_BUILD_DIR}
    INSTALL_RPATH "$ORIGIN;$ORIGIN/.."
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE -fno-plt)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  nvprof_warnings(${target})
  if(NVPROF_INSTALL)
    install(TARGETS ${target} LIBRARY DESTINATION ${NVPROF_AGENT_INSTALL_DIR} NAMELINK_SKIP)
  endif()
endfunction()

# Compiles the sources of `original` into `target` too, as part of a shared build.
function(nvprof_compile_again target original)
  get_target_property(directory ${original} SOURCE_DIR)
  get_target_property(sources ${original} SOURCES)
  list(TRANSFORM sources PREPEND ${directory}/ REGEX "^[^/]")
  target_sources(${target} PRIVATE ${sources})
  target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:${original},COMPILE_DEFINITIONS>)
  target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:${original},INCLUDE_DIRECTORIES>)
endfunction()

# Builds an agent from the sources of the current directory, the generated SOURCES and those of
# BACKEND. See runtime/agent.hpp.
function(nvprof_agent target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "BACKEND" "SOURCES")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  nvprof_agent_library(${target} ${sources} ${arg_SOURCES})
  nvprof_compile_again(${target} nvprof_${arg_BACKEND})
  target_link_libraries(${target} PRIVATE nvprof_agent ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  add_dependencies(nvprof_agents ${target})
endfunction()

# Depends on every library and executable that `run` loads or starts.
add_custom_target(nvprof_agents)

add_subdirectory(runtime)
add_subdirectory(vulkan)
add_subdirectory(gl)
add_subdirectory(cuda)
