# Rejects a compiler or a macOS deployment target that is too old. A leading space keeps CMake from
# wrapping a message.

# A parent project or a toolchain file chooses its own compiler, and any C++23 compiler will do.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  set(compiler_id "${CMAKE_CXX_COMPILER_ID}")
  set(compiler_version "${CMAKE_CXX_COMPILER_VERSION}")
  if((compiler_id STREQUAL "GNU" AND compiler_version VERSION_LESS 16)
     OR (compiler_id STREQUAL "Clang" AND compiler_version VERSION_LESS 22))
    string(REPLACE GNU GCC compiler_name ${compiler_id})
    message(FATAL_ERROR " nvprof needs GCC 16 or Clang 22, but ${CMAKE_CXX_COMPILER} is "
      "${compiler_name} ${compiler_version}")
  endif()
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Darwin" AND CMAKE_OSX_DEPLOYMENT_TARGET
   AND CMAKE_OSX_DEPLOYMENT_TARGET VERSION_LESS NVPROF_MIN_MACOS_VERSION)
  message(FATAL_ERROR " nvprof needs macOS ${NVPROF_MIN_MACOS_VERSION}, but "
    "CMAKE_OSX_DEPLOYMENT_TARGET is ${CMAKE_OSX_DEPLOYMENT_TARGET}")
endif()
