if(TARGET nvprof::vulkan)
  nvprof_test(vulkan_fake_tests
    SOURCES devices.cpp fake_vulkan.cpp readback.cpp schedules.cpp statistics.cpp
            statistics_schedules.cpp submissions.cpp
    LIBRARIES nvprof::vulkan)
endif()
if(TARGET example_vulkan)
  foreach(shader counted.vert counted.frag counted.comp)
    add_custom_command(OUTPUT ${shader}.spv.inc DEPENDS ${shader}
      COMMAND ${NVPROF_GLSLANG} --quiet -V -x -o ${shader}.spv.inc
              ${CMAKE_CURRENT_SOURCE_DIR}/${shader}
      VERBATIM)
    list(APPEND counted_shaders ${shader}.spv.inc)
  endforeach()
  add_custom_target(counted_shaders DEPENDS ${counted_shaders})
  add_dependencies(generated_sources counted_shaders)
  example_library(counted_pass SOURCES counted_pass.cpp LIBRARIES example_vulkan)
  add_dependencies(counted_pass counted_shaders)

  nvprof_test(vulkan_driver_tests SOURCES driver.cpp driver_statistics.cpp LIBRARIES counted_pass
    PROPERTIES LABELS driver)
endif()
