# Finds the CUDA toolkit, for this example and the tests. The backend does not need it.
option(NVPROF_REQUIRE_CUDA "Treat a missing CUDA toolkit or host compiler as a failure" OFF)

# Like nvprof_skip, but NVPROF_REQUIRE_CUDA makes it an error: scripts/test installs no toolkit.
function(nvprof_skip_cuda part reason)
  set(NVPROF_STRICT ${NVPROF_REQUIRE_CUDA})
  nvprof_skip("${part}" "${reason}")
endfunction()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT CUDAToolkit_FOUND)
  set(NVPROF_CUDA_INCLUDE_DIR "" CACHE INTERNAL "")
  nvprof_skip_cuda("the CUDA example" "it needs Linux and CUDA 12 or later (CUDAToolkit_ROOT)")
  return()
endif()
set(NVPROF_CUDA_INCLUDE_DIR "${CUDAToolkit_INCLUDE_DIRS}" CACHE INTERNAL "")
if(NOT NVPROF_BUILD_EXAMPLES)
  return()
endif()

if(CMAKE_CXX_FLAGS MATCHES "-stdlib=libc")
  nvprof_skip_cuda("the CUDA example" "nvcc does not support libc++")
  return()
endif()

# nvcc is called directly, because enabling CUDA as a language adds seconds to each configuration.
set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -Wno-deprecated-gpu-targets)

# Sets `result` to false if nvcc rejects `compiler` as its host compiler.
function(validate_host_compiler result compiler)
  execute_process(COMMAND ${nvcc} -ccbin ${compiler} -E -x cu /dev/null
    RESULT_VARIABLE exit_status OUTPUT_QUIET ERROR_QUIET)
  if(exit_status)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# nvcc rejects a compiler that is newer than the toolkit, so older versions of GCC are tried too.
cmake_path(GET CMAKE_CXX_COMPILER FILENAME compiler_name)
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_directory)
find_program(NVPROF_CUDA_HOST_COMPILER NAMES ${compiler_name} g++-15 g++-14 g++-13 g++-12
  HINTS ${compiler_directory} VALIDATOR validate_host_compiler DOC "The host compiler for .cu files")
if(NOT NVPROF_CUDA_HOST_COMPILER)
  nvprof_skip_cuda("the CUDA example"
    "no host compiler that nvcc ${CUDAToolkit_VERSION} accepts was found (NVPROF_CUDA_HOST_COMPILER)")
  return()
endif()
add_custom_command(OUTPUT main.o DEPENDS main.cu DEPFILE main.d
  COMMAND ${nvcc} -ccbin ${NVPROF_CUDA_HOST_COMPILER} -I${PROJECT_SOURCE_DIR}/include -O2
          -Xcompiler=-fPIC "$<$<BOOL:${NVPROF_STRICT}>:-Werror=all-warnings>" -MD -MF main.d
          -c ${CMAKE_CURRENT_SOURCE_DIR}/main.cu -o ${CMAKE_CURRENT_BINARY_DIR}/main.o
  COMMAND_EXPAND_LISTS VERBATIM)
nvprof_program(cuda_example SOURCES main.o LIBRARIES nvprof::cuda CUDA::cudart_static)
set_target_properties(cuda_example PROPERTIES LINKER_LANGUAGE CXX)
