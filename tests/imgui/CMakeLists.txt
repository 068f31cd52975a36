if(TARGET example_imgui)
  nvprof_test(imgui_tests SOURCES panel.cpp LIBRARIES example_imgui)
endif()

find_program(NVPROF_XVFB_RUN xvfb-run)
if(TARGET panel_example AND NVPROF_XVFB_RUN)
  add_test(NAME panel_example COMMAND ${NVPROF_XVFB_RUN} -a $<TARGET_FILE:panel_example> 30)
  # Mesa leaks, and is unloaded before LeakSanitizer could match a suppression against its name.
  set_tests_properties(panel_example PROPERTIES LABELS driver
    ENVIRONMENT ASAN_OPTIONS=detect_leaks=0
    PASS_REGULAR_EXPRESSION "Decode texture +[0-9].*Panel +[0-9].*UI vertices +[1-9]")
elseif(TARGET panel_example AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  nvprof_skip("the test of the panel example" "xvfb-run was not found")
endif()
