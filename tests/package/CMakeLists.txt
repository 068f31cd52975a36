set(NVPROF_UNPACKED_ARCHIVE "" CACHE INTERNAL "")
if(NOT UNIX OR CMAKE_CROSSCOMPILING)
  return()
endif()

# Adds a test that consumes nvprof by `method`, with BUILD_SHARED_LIBS set to `shared`.
function(add_package_test method shared)
  add_test(NAME "package: ${method} with shared libraries ${shared}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume ${method} ${shared}
            ${CMAKE_CURRENT_BINARY_DIR}/${method})
  set_tests_properties("package: ${method} with shared libraries ${shared}" PROPERTIES
    LABELS build ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endfunction()

# Installed and embedded libraries are each tested as static and as shared. The archive below has
# this build's type of library, and FetchContent embeds through add_subdirectory.
if(BUILD_SHARED_LIBS)
  add_package_test(installed OFF)
else()
  add_package_test(installed ON)
endif()
add_package_test(add_subdirectory ON)
add_package_test(fetch_content OFF)

# A library that is built with a sanitizer cannot be used by a program that is not.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize" OR NOT NVPROF_INSTALL)
  return()
endif()

# This build's archive, unpacked at a path with a space in it. The tests of `run` use it too.
set(unpacked "${CMAKE_CURRENT_BINARY_DIR}/unpacked archive")
set(NVPROF_UNPACKED_ARCHIVE ${unpacked} CACHE INTERNAL "")
add_test(NAME "archive: pack and unpack"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/unpack ${CMAKE_CPACK_COMMAND} ${PROJECT_BINARY_DIR} $<CONFIG>
          ${PROJECT_VERSION} ${unpacked})
set_tests_properties("archive: pack and unpack" PROPERTIES FIXTURES_SETUP archive LABELS build)

set(environment CXX=${CMAKE_CXX_COMPILER} CMAKE_GENERATOR=${CMAKE_GENERATOR} ARCHIVE=${unpacked}
  LIBDIR=${CMAKE_INSTALL_LIBDIR})
if(TARGET example_imgui)
  list(APPEND environment IMGUI_INCLUDE_DIR=${NVPROF_IMGUI_INCLUDE_DIR}
    IMGUI_LIBRARY=${NVPROF_IMGUI_LIBRARY} $<$<BOOL:${NVPROF_STB_LIBRARY}>:STB=${NVPROF_STB_LIBRARY}>)
  # Never built. It gives the linter this file's flags.
  add_library(package_panel OBJECT EXCLUDE_FROM_ALL app/panel.cpp)
  target_link_libraries(package_panel PRIVATE example_imgui)
endif()
add_test(NAME "archive: find_package and pkg-config"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume archive $<BOOL:${BUILD_SHARED_LIBS}>
          ${CMAKE_CURRENT_BINARY_DIR}/archive)
set_tests_properties("archive: find_package and pkg-config" PROPERTIES
  FIXTURES_REQUIRED archive LABELS build ENVIRONMENT "${environment}")
