include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__GLIBC__ cstdlib NVPROF_HAVE_GLIBC)
find_package(Python3 QUIET COMPONENTS Interpreter)

# Debian's khronos-api lacks egl.xml, while glad has all three.
file(GLOB glad_directories /usr/lib/python3*/*-packages/glad/files)
set(registries "")
foreach(api gl glx egl)
  string(TOUPPER NVPROF_${api}_XML variable)
  find_file(${variable} ${api}.xml PATHS ${glad_directories} /usr/share/khronos-api)
  list(APPEND registries ${${variable}})
endforeach()

if(NOT NVPROF_HAVE_GLIBC OR NOT Python3_FOUND OR registries MATCHES NOTFOUND)
  nvprof_skip("`nvprof-frames run` for GL" "it needs glibc, Python 3, gl.xml, glx.xml and egl.xml")
  return()
endif()

add_custom_command(OUTPUT wrappers.cpp DEPENDS generate.py ${registries}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate.py wrappers.cpp ${registries}
  VERBATIM)

nvprof_agent(nvprof_gl_agent BACKEND gl SOURCES ${CMAKE_CURRENT_BINARY_DIR}/wrappers.cpp)
target_include_directories(nvprof_gl_agent PRIVATE .)
# A wrapper's address must resolve inside this library, even if the program defines the same symbol.
target_link_options(nvprof_gl_agent PRIVATE LINKER:-Bsymbolic-functions)

# dlsym needs its tail call in every kind of build, and runs before sanitizers are ready.
set_source_files_properties(dlsym.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-lto")
# These thousands of functions are only tail calls, so more optimization would only add build time.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/wrappers.cpp PROPERTIES
  COMPILE_OPTIONS "-O1;-foptimize-sibling-calls;-fno-sanitize=all;-g0")
