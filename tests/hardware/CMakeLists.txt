if(CMAKE_CROSSCOMPILING OR NOT UNIX)
  return()
endif()

add_library(hardware_check STATIC check.cpp)
target_link_libraries(hardware_check PUBLIC nvprof::nvprof)
target_include_directories(hardware_check SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
nvprof_warnings(hardware_check)

# Each file becomes a string constant in a header of the same name, such as spin_ptx.hpp.
foreach(source spin.ptx overhead.comp)
  file(READ ${source} text)
  string(REPLACE "." "_" name ${source})
  file(CONFIGURE OUTPUT ${name}.hpp
    CONTENT "#pragma once\nconstexpr const char* ${name} = R\"(${text})\";\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
endforeach()

# Each API has its own program, so a machine that lacks one API's library can still check the others.
# The programs and the script use relative paths, so the build directory can be copied.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
configure_file(${PROJECT_SOURCE_DIR}/scripts/hardware-check ${PROJECT_BINARY_DIR}/bin/hardware-check
  COPYONLY)
foreach(api vulkan gl)
  if(TARGET example_${api})
    file(GLOB sources CONFIGURE_DEPENDS ${api}*.cpp)
    nvprof_program(hardware_${api} SOURCES ${sources} LIBRARIES hardware_check example_${api})
  endif()
endforeach()
if(TARGET hardware_vulkan)
  target_link_libraries(hardware_vulkan PRIVATE counted_pass)
endif()

file(GLOB sources CONFIGURE_DEPENDS cuda*.cpp)
if(BUILD_SHARED_LIBS)
  # The check loads the driver with the backend's loader, which a shared library does not export.
  list(APPEND sources ${PROJECT_SOURCE_DIR}/backends/cuda/cuda_functions.cpp)
endif()
nvprof_program(hardware_cuda SOURCES ${sources}
  LIBRARIES hardware_check nvprof::cuda ${CMAKE_DL_LIBS})

# The overhead benchmark also has one program for each API.
add_library(hardware_overhead STATIC overhead.cpp)
target_link_libraries(hardware_overhead PUBLIC hardware_check)
nvprof_warnings(hardware_overhead)
nvprof_program(hardware_overhead_cuda SOURCES overhead_cuda.cpp
  LIBRARIES hardware_overhead nvprof::cuda ${CMAKE_DL_LIBS})
if(TARGET example_gl)
  nvprof_program(hardware_overhead_gl SOURCES overhead_gl.cpp
    LIBRARIES hardware_overhead example_gl)
endif()
if(TARGET example_vulkan)
  add_custom_command(OUTPUT overhead.comp.spv.inc DEPENDS overhead.comp
    COMMAND ${NVPROF_GLSLANG} --quiet -V -x -o overhead.comp.spv.inc
            ${CMAKE_CURRENT_SOURCE_DIR}/overhead.comp
    VERBATIM)
  add_custom_target(overhead_shader DEPENDS overhead.comp.spv.inc)
  add_dependencies(generated_sources overhead_shader)
  nvprof_program(hardware_overhead_vulkan SOURCES overhead_vulkan.cpp overhead_vulkan_commands.cpp
    LIBRARIES hardware_overhead example_vulkan)
  add_dependencies(hardware_overhead_vulkan overhead_shader)
endif()

# The sanitizers report errors inside the drivers, and these programs have no suppression list.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_test(NAME hardware_check COMMAND ${PROJECT_BINARY_DIR}/bin/hardware-check --quick)
  set_tests_properties(hardware_check PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON LABELS driver)
endif()
add_test(NAME hardware_check_verdicts
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/verdicts ${PROJECT_SOURCE_DIR}/scripts/hardware-check)

if(TARGET fake_cuda)
  # The check must pass when the fake driver's clock is accurate, and fail when it runs 10% fast.
  add_test(NAME hardware_cuda_true_clock COMMAND hardware_cuda $<TARGET_FILE:fake_cuda>)
  set_tests_properties(hardware_cuda_true_clock PROPERTIES
    ENVIRONMENT "FAKE_CUDA_CLOCK_RATE=1;NVPROF_CUPTI=absent")
  add_test(NAME hardware_cuda_fast_clock COMMAND hardware_cuda $<TARGET_FILE:fake_cuda>)
  set_tests_properties(hardware_cuda_fast_clock PROPERTIES
    ENVIRONMENT "FAKE_CUDA_CLOCK_RATE=1.1;NVPROF_CUPTI=absent"
    PASS_REGULAR_EXPRESSION "FAILED +CUDA +fake [01][^\n]* ms, \\+")
  add_test(NAME hardware_overhead_cuda
    COMMAND hardware_overhead_cuda --quick $<TARGET_FILE:fake_cuda>)
  set_tests_properties(hardware_overhead_cuda PROPERTIES ENVIRONMENT FAKE_CUDA_CLOCK_RATE=1)
  if(TARGET fake_cupti)
    add_dependencies(hardware_cuda fake_cupti)
    add_test(NAME hardware_cuda_tasks COMMAND hardware_cuda $<TARGET_FILE:fake_cuda>)
    set_tests_properties(hardware_cuda_tasks PROPERTIES
      ENVIRONMENT "FAKE_CUDA_CLOCK_RATE=1;NVPROF_CUPTI=$<TARGET_FILE:fake_cupti>"
      PASS_REGULAR_EXPRESSION "ok +CUDA +fake 1, task of a copy" FAIL_REGULAR_EXPRESSION FAILED)
  endif()
  find_program(NVPROF_PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR})
  if(NVPROF_PTXAS)
    add_test(NAME hardware_cuda_kernel_assembles COMMAND ${NVPROF_PTXAS} --warning-as-error
      -arch=sm_90 ${CMAKE_CURRENT_SOURCE_DIR}/spin.ptx -o spin.cubin)
  endif()
endif()
