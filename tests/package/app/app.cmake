# Compiles `target` as strict C++17. CMake would silently raise the standard if nvprof exported a
# later one, so the sources compare __cplusplus with EXPECTED_STANDARD.
function(require_cxx17 target)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
  target_compile_definitions(${target} PRIVATE EXPECTED_STANDARD=201703L)
  target_compile_options(${target} PRIVATE -pedantic-errors)
endfunction()

add_executable(app ${CMAKE_CURRENT_LIST_DIR}/main.cpp)
require_cxx17(app)
target_link_libraries(app PRIVATE nvprof::nvprof nvprof::gl)

# Fails if an embedded nvprof has added more than its libraries or changed this project's settings.
function(check_embedding)
  foreach(target minimal_example core_tests test_support nvprof_bench)
    if(TARGET ${target})
      message(FATAL_ERROR "embedding added ${target}")
    endif()
  endforeach()
  get_target_property(options nvprof INTERFACE_COMPILE_OPTIONS)
  if(options OR CMAKE_BUILD_TYPE OR CMAKE_CXX_STANDARD OR CMAKE_CXX_FLAGS OR NVPROF_INSTALL)
    message(FATAL_ERROR "embedding changed the parent's settings")
  endif()
endfunction()
