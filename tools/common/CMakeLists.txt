nvprof_tool_library(nvprof_frames_common)
target_include_directories(nvprof_frames_common
  PUBLIC ${NVPROF_TOOLS_DIR} ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
if(BUILD_SHARED_LIBS)
  # The shared library hides the internals that a replay uses, so the command links its objects.
  find_package(Threads REQUIRED)
  target_sources(nvprof_frames_common PRIVATE $<TARGET_OBJECTS:nvprof>)
  target_link_libraries(nvprof_frames_common PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
else()
  target_link_libraries(nvprof_frames_common PUBLIC nvprof::nvprof)
endif()
