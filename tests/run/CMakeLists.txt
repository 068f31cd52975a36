if(NOT TARGET nvprof_agent OR NOT TARGET nvprof-frames)
  return()
endif()

if(TARGET nvprof_vulkan_layer)
  get_target_property(layer_dir nvprof_vulkan_layer SOURCE_DIR)
  get_target_property(registry_dir nvprof_vulkan_layer BINARY_DIR)
  nvprof_test(layer_fake_tests
    SOURCES timestamp_placement.cpp ../vulkan/fake_vulkan.cpp ${layer_dir}/recording.cpp
            ${layer_dir}/command_buffer_registry.cpp
    LIBRARIES nvprof::vulkan)
  target_include_directories(layer_fake_tests PRIVATE ${PROJECT_SOURCE_DIR}/tools)
  target_include_directories(layer_fake_tests SYSTEM PRIVATE ${registry_dir})
  add_dependencies(layer_fake_tests nvprof_vulkan_registry)
endif()

# The tests use the command and the agents that tests/package has unpacked.
if(NOT NVPROF_UNPACKED_ARCHIVE)
  return()
endif()
find_package(Python3 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND OR NOT TARGET nvprof_vulkan_layer OR NOT TARGET example_vulkan)
  nvprof_skip("the tests of nvprof-frames run" "they need Python 3, the layer and a Vulkan loader")
  return()
endif()

find_package(Vulkan REQUIRED)
nvprof_program(run_vulkan_program SOURCES vulkan_program.cpp LIBRARIES example_vulkan)
nvprof_program(run_linked_program SOURCES linked_program.cpp LIBRARIES nvprof_agent_core
  Vulkan::Vulkan)

# Each class of each *_tests.py is one test.
file(GLOB scripts CONFIGURE_DEPENDS *_tests.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script IN LISTS scripts)
  file(STRINGS ${script} classes REGEX "^class ")
  list(TRANSFORM classes REPLACE "^class ([A-Za-z]+).*" "\\1")
  foreach(class IN LISTS classes)
    add_test(NAME "run: ${class}" COMMAND Python3::Interpreter -B ${script} ${class})
    set_tests_properties("run: ${class}" PROPERTIES
      FIXTURES_REQUIRED archive LABELS driver SKIP_RETURN_CODE 77 ENVIRONMENT
      "FRAMES_COMMAND=${NVPROF_UNPACKED_ARCHIVE}/${CMAKE_INSTALL_BINDIR}/nvprof-frames;PROGRAMS=$<TARGET_FILE_DIR:run_vulkan_program>")
  endforeach()
endforeach()

file(GLOB further CONFIGURE_DEPENDS *.cmake)
foreach(list IN LISTS further)
  include(${list})
endforeach()
