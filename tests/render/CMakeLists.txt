# These tests compare measured times, so they run serially.
foreach(api vulkan gl)
  if(TARGET example_${api})
    nvprof_test(${api}_render_tests SOURCES ${api}.cpp LIBRARIES example_${api}
      PROPERTIES RUN_SERIAL ON LABELS driver)
  endif()
  if(TARGET ${api}_example)
    add_test(NAME ${api}_example COMMAND ${api}_example)
    set(time " +[0-9]+\\.[0-9]+")
    # Mesa leaks, and is unloaded before LeakSanitizer could match a suppression against its name.
    set_tests_properties(${api}_example PROPERTIES LABELS driver
      ENVIRONMENT ASAN_OPTIONS=detect_leaks=0
      PASS_REGULAR_EXPRESSION "Shadows${time}${time}${time}${time}.*Post${time}${time}${time}${time}"
      FAIL_REGULAR_EXPRESSION "\n! ")
  endif()
endforeach()
if(TARGET minimal_example)
  add_test(NAME minimal_example COMMAND minimal_example)
  set_tests_properties(minimal_example PROPERTIES PASS_REGULAR_EXPRESSION "4 steps a frame")
endif()
