if(NOT UNIX OR CMAKE_CROSSCOMPILING OR NOT TARGET nvprof::vulkan)
  return()
endif()

foreach(check headers unity)
  add_test(NAME "builds: ${check}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-${check} ${CMAKE_CXX_COMPILER})
  set_tests_properties("builds: ${check}" PROPERTIES LABELS build)
endforeach()

add_test(NAME "builds: requirements"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-requirements ${CMAKE_COMMAND})
set_tests_properties("builds: requirements" PROPERTIES LABELS build)
