add_library(small_library MODULE small_library.cpp)
add_library(old_library MODULE old_library.cpp)
set_target_properties(small_library old_library PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS ON)
set(stand_ins SMALL_LIBRARY="$<TARGET_FILE:small_library>" OLD_LIBRARY="$<TARGET_FILE:old_library>")
nvprof_test(cuda_loading_tests SOURCES loading.cpp LIBRARIES nvprof::cuda)
target_compile_definitions(cuda_loading_tests PRIVATE ${stand_ins})
add_dependencies(cuda_loading_tests small_library old_library)

nvprof_program(cuda_disabled SOURCES disabled/disabled.cpp)
target_include_directories(cuda_disabled PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(cuda_disabled PRIVATE NVPROF_DISABLE)
add_test(NAME cuda_disabled COMMAND cuda_disabled)

if(CMAKE_CROSSCOMPILING)
  return()
endif()

if(TARGET cuda_example)
  add_test(NAME cuda_example COMMAND cuda_example)
  set(time " +[0-9]+\\.[0-9]+")
  set_tests_properties(cuda_example PROPERTIES LABELS driver
    PASS_REGULAR_EXPRESSION "Integrate${time}${time}${time}${time};nothing to run on: CUDA: ")
endif()

set(sources scopes.cpp capture.cpp lifetimes.cpp declarations.cpp cupti_selection.cpp)
set(libraries nvprof::cuda)
if(TARGET example_vulkan AND TARGET example_gl)
  list(APPEND sources one_tree.cpp)
  list(APPEND libraries example_vulkan example_gl)
endif()

if(NOT NVPROF_CUDA_INCLUDE_DIR)
  nvprof_skip_cuda("the test on a fake CUDA driver" "it needs Linux and the toolkit's headers")
  # This target is never built. It supplies the linter with these files' flags.
  add_library(cuda_tests OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(cuda_tests PRIVATE test_support ${libraries})
  target_compile_definitions(cuda_tests PRIVATE ${stand_ins})
  return()
endif()

# The tests link this library under the real driver's name, so the provider finds it.
add_library(fake_cuda SHARED fake_driver.cpp fake_launches.cpp fake_controls.cpp)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake)
target_include_directories(fake_cuda SYSTEM PUBLIC ${NVPROF_CUDA_INCLUDE_DIR})
target_link_libraries(fake_cuda PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# An installed driver on LD_LIBRARY_PATH must not override it.
target_link_options(fake_cuda INTERFACE LINKER:--disable-new-dtags)
nvprof_warnings(fake_cuda)
nvprof_test(cuda_tests SOURCES ${sources} LIBRARIES ${libraries} fake_cuda)
target_compile_definitions(cuda_tests PRIVATE ${stand_ins})
add_dependencies(cuda_tests small_library old_library)

include(tasks.cmake)
