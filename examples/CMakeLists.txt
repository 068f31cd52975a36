# The tests and benchmarks use the libraries here too.
find_package(Threads REQUIRED)

# Depends on the generated files that clang-tidy needs to parse the sources.
add_custom_target(generated_sources)

# Adds a static library that is built only if a program links it: example_library(target SOURCES ...
# LIBRARIES ...).
function(example_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_link_libraries(${target} PUBLIC ${arg_LIBRARIES})
  target_include_directories(${target} PUBLIC .)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  nvprof_warnings(${target})
endfunction()

# Calls nvprof_program if NVPROF_BUILD_EXAMPLES is on.
function(example_program)
  if(NVPROF_BUILD_EXAMPLES)
    nvprof_program(${ARGN})
  endif()
endfunction()

example_program(minimal_example SOURCES minimal.cpp LIBRARIES nvprof::nvprof)
example_library(example_scene SOURCES scene/scene.cpp LIBRARIES nvprof::nvprof Threads::Threads)

if(CMAKE_CROSSCOMPILING)
  return()
endif()

# Both APIs get the same shader text: the shared part, then one stage.
set(shaders shadow.vert scene.vert scene.frag post.vert post.frag)
set(shader_sources "")
file(READ scene/shaders/common.glsl common)
foreach(shader IN LISTS shaders)
  file(READ scene/shaders/${shader} stage)
  set(text "#version 450\n${common}${stage}")
  file(CONFIGURE OUTPUT ${shader} CONTENT "${text}" @ONLY)
  string(REPLACE "." "_" variable ${shader})
  string(APPEND shader_sources "constexpr const char* ${variable} = R\"(${text})\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    scene/shaders/${shader} scene/shaders/common.glsl)
endforeach()
file(CONFIGURE OUTPUT shader_sources.hpp CONTENT "${shader_sources}" @ONLY)

find_package(Vulkan QUIET)
find_program(NVPROF_GLSLANG glslangValidator HINTS ENV VULKAN_SDK PATH_SUFFIXES bin)
if(TARGET nvprof::vulkan AND Vulkan_FOUND AND NVPROF_GLSLANG)
  foreach(shader IN LISTS shaders)
    add_custom_command(OUTPUT ${shader}.spv.inc DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${shader}
      COMMAND ${NVPROF_GLSLANG} --quiet -V -x -o ${shader}.spv.inc ${shader} VERBATIM)
  endforeach()
  list(TRANSFORM shaders APPEND .spv.inc OUTPUT_VARIABLE compiled_shaders)
  add_custom_target(example_shaders DEPENDS ${compiled_shaders})
  example_library(example_vulkan
    SOURCES support/vulkan_context.cpp support/vulkan_pipeline.cpp vulkan/pass.cpp
            vulkan/renderer.cpp
    LIBRARIES nvprof::vulkan example_scene Vulkan::Vulkan)
  add_dependencies(example_vulkan example_shaders)
  add_dependencies(generated_sources example_shaders)
  example_program(vulkan_example SOURCES vulkan/main.cpp LIBRARIES example_vulkan)
else()
  nvprof_skip("the Vulkan example" "it needs Vulkan's headers and loader, and glslangValidator")
endif()

find_path(NVPROF_EGL_INCLUDE_DIR EGL/egl.h)
find_library(NVPROF_EGL_LIBRARY EGL)
find_program(NVPROF_GLAD glad)
if(NVPROF_EGL_INCLUDE_DIR AND NVPROF_EGL_LIBRARY AND NVPROF_GLAD)
  add_custom_command(OUTPUT glad/src/gl.c glad/include/glad/gl.h
    COMMAND ${NVPROF_GLAD} --quiet --reproducible --api gl:core=4.5 --extensions GL_KHR_debug
            --out-path glad c
    VERBATIM)
  set_source_files_properties(glad/src/gl.c PROPERTIES LANGUAGE CXX)
  add_library(example_glad STATIC EXCLUDE_FROM_ALL glad/src/gl.c)
  target_include_directories(example_glad SYSTEM PUBLIC
    ${CMAKE_CURRENT_BINARY_DIR}/glad/include ${NVPROF_EGL_INCLUDE_DIR})
  add_dependencies(generated_sources example_glad)
  example_library(example_gl SOURCES support/gl_context.cpp gl/renderer.cpp
    LIBRARIES nvprof::gl example_scene example_glad ${NVPROF_EGL_LIBRARY})
  example_program(gl_example SOURCES gl/main.cpp LIBRARIES example_gl)
else()
  nvprof_skip("the GL example" "it needs EGL and glad 2")
endif()

nvprof_add_directories(.)
