nvprof_test(gl_fake_tests SOURCES fake_driver.cpp statistics.cpp LIBRARIES nvprof::gl)
if(TARGET example_gl)
  nvprof_test(gl_driver_tests SOURCES driver.cpp driver_statistics.cpp LIBRARIES example_gl
    PROPERTIES LABELS driver)
  if(TARGET example_vulkan)
    target_sources(gl_driver_tests PRIVATE beside_vulkan.cpp)
    target_link_libraries(gl_driver_tests PRIVATE example_vulkan)
  endif()
endif()
