if(NOT NVPROF_WITH_NVTX OR NOT NVPROF_NVTX_INCLUDE_DIR OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux"
   OR CMAKE_CROSSCOMPILING)
  return()
endif()

nvprof_program(nvtx_program SOURCES program.cpp LIBRARIES nvprof::nvprof Threads::Threads)
add_library(nvtx_injection MODULE injection.cpp)
target_include_directories(nvtx_injection SYSTEM PRIVATE ${NVPROF_NVTX_INCLUDE_DIR})
nvprof_warnings(nvtx_injection)

set(check_ranges ${CMAKE_CURRENT_SOURCE_DIR}/check-ranges)
add_test(NAME "nvtx: an injected tool sees nested ranges"
  COMMAND ${check_ranges} injection $<TARGET_FILE:nvtx_injection> $<TARGET_FILE:nvtx_program>)

find_program(NVPROF_NSYS nsys)
if(NVPROF_NSYS)
  add_test(NAME "nvtx: Nsight Systems reports nested ranges"
    COMMAND ${check_ranges} nsys ${NVPROF_NSYS} $<TARGET_FILE:nvtx_program>)
  set_tests_properties("nvtx: Nsight Systems reports nested ranges" PROPERTIES LABELS build)
else()
  message(STATUS "nvprof: the test with Nsight Systems is off: nsys was not found (NVPROF_NSYS)")
endif()
