# Tests device tasks on a fake CUPTI, and on the real one as far as possible without a GPU.
set(cupti_hints ${CUDAToolkit_TARGET_DIR} ${CUDAToolkit_TARGET_DIR}/extras/CUPTI
  ${CUDAToolkit_BIN_DIR}/.. ${CUDAToolkit_BIN_DIR}/../extras/CUPTI)
find_path(NVPROF_CUPTI_ACTIVITY_DIR cupti_activity.h
  HINTS ${NVPROF_CUDA_INCLUDE_DIR} ${cupti_hints} PATH_SUFFIXES include)
find_library(NVPROF_CUPTI_ACTIVITY_LIBRARY cupti HINTS ${cupti_hints} PATH_SUFFIXES lib64 lib)
if(NOT NVPROF_CUPTI_ACTIVITY_DIR OR NOT NVPROF_CUPTI_ACTIVITY_LIBRARY)
  nvprof_skip_cuda("the tests of CUDA's tasks" "they need the toolkit's CUPTI")
  return()
endif()

add_library(fake_cupti SHARED fake_cupti.cpp)
set_target_properties(fake_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 12
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_cupti)
target_include_directories(fake_cupti SYSTEM PUBLIC ${NVPROF_CUPTI_ACTIVITY_DIR})
target_link_libraries(fake_cupti PUBLIC fake_cuda)
nvprof_warnings(fake_cupti)
nvprof_test(cuda_task_tests SOURCES tasks.cpp graphs.cpp cupti_clients.cpp
  LIBRARIES nvprof::cuda fake_cupti)
add_library(cupti_13_2 MODULE cupti_13_2.cpp)
add_dependencies(cuda_task_tests cupti_13_2)
target_compile_definitions(cuda_task_tests PRIVATE FAKE_CUPTI="$<TARGET_FILE:fake_cupti>"
  CUPTI_13_2="$<TARGET_FILE:cupti_13_2>")

nvprof_test(cuda_cupti_tests SOURCES cupti_declarations.cpp LIBRARIES nvprof::cuda)
if(BUILD_SHARED_LIBS) # A shared backend does not export its record parser.
  target_sources(cuda_cupti_tests PRIVATE ${PROJECT_SOURCE_DIR}/backends/cuda/cupti_records.cpp)
endif()
target_include_directories(cuda_cupti_tests SYSTEM
  PRIVATE ${NVPROF_CUPTI_ACTIVITY_DIR} ${NVPROF_CUDA_INCLUDE_DIR})
target_compile_definitions(cuda_cupti_tests PRIVATE REAL_CUPTI="${NVPROF_CUPTI_ACTIVITY_LIBRARY}")

# An agent that is built with a sanitizer cannot be loaded into a program that is not.
find_package(Python3 QUIET COMPONENTS Interpreter)
if(TARGET nvprof_cuda_agent AND TARGET nvprof-frames AND Python3_FOUND
   AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  nvprof_program(cuda_run_program SOURCES run_program.cpp LIBRARIES fake_cuda)
  add_dependencies(cuda_run_program fake_cupti)
  add_test(NAME cuda_run COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run_tests.py)
  set_property(TEST cuda_run PROPERTY ENVIRONMENT
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/run FRAMES_COMMAND=$<TARGET_FILE:nvprof-frames>
    PROGRAMS=$<TARGET_FILE_DIR:cuda_run_program> FAKE_CUPTI=$<TARGET_FILE:fake_cupti>)
  if(CUDAToolkit_VERSION VERSION_LESS 13.2) # Later ones are rejected before they subscribe.
    set_property(TEST cuda_run APPEND PROPERTY ENVIRONMENT
      REAL_CUPTI=${NVPROF_CUPTI_ACTIVITY_LIBRARY})
  endif()
endif()
