# Defines the project's targets. Every flag is private, so none reaches a parent project.

# Reports that `part` is not built because of `reason`. NVPROF_STRICT makes that an error.
function(nvprof_skip part reason)
  if(NVPROF_STRICT)
    message(SEND_ERROR "nvprof: ${part} cannot be built: ${reason}")
  else()
    message(STATUS "nvprof: ${part} is off: ${reason}")
  endif()
endfunction()

# Enables the project's warnings for `target` in a top-level build.
function(nvprof_warnings target)
  if(NOT PROJECT_IS_TOP_LEVEL)
    return()
  elseif(MSVC)
    target_compile_options(${target} PRIVATE /W4 /wd4324 /wd4251 $<$<BOOL:${NVPROF_STRICT}>:/WX>)
  else()
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion
      $<$<BOOL:${NVPROF_STRICT}>:-Werror>>)
  endif()
endfunction()

# Adds a library that users link as nvprof::<name>. The remaining arguments are its sources.
function(nvprof_library name)
  set(target nvprof_${name})
  if(name STREQUAL "nvprof")
    set(target nvprof)
  endif()
  add_library(${target} ${ARGN})
  add_library(nvprof::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON)
  target_compile_features(${target} PRIVATE cxx_std_23 INTERFACE cxx_std_17)
  # An STB_GNU_UNIQUE symbol, even one from the standard library, stops dlclose from unloading.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  nvprof_warnings(${target})
  set_property(GLOBAL APPEND PROPERTY nvprof_libraries ${target})
endfunction()

# Adds the library nvprof::<name> for one GPU API. The remaining arguments are its sources.
function(nvprof_backend name)
  nvprof_library(${name} ${ARGN})
  target_link_libraries(nvprof_${name} PUBLIC nvprof::nvprof)
  target_compile_definitions(nvprof_${name} PRIVATE NVPROF_BUILDING_BACKEND)
  if(APPLE)
    set_target_properties(nvprof_${name} PROPERTIES INSTALL_RPATH @loader_path)
  else()
    set_target_properties(nvprof_${name} PROPERTIES INSTALL_RPATH $ORIGIN)
  endif()
endfunction()

# Adds an executable: nvprof_program(target SOURCES ... LIBRARIES ...).
function(nvprof_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${target} ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
  nvprof_warnings(${target})
endfunction()

# Adds each subdirectory of `parent` that has a CMakeLists.txt, except those that the remaining
# arguments name.
function(nvprof_add_directories parent)
  file(GLOB list_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list_file IN LISTS list_files)
    cmake_path(GET list_file PARENT_PATH directory)
    cmake_path(NORMAL_PATH directory)
    cmake_path(GET directory FILENAME name)
    if(NOT name IN_LIST ARGN)
      add_subdirectory(${directory})
    endif()
  endforeach()
endfunction()
