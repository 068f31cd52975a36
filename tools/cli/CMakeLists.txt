file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT TARGET nvprof_frames_run)
  list(FILTER sources EXCLUDE REGEX "/run_command.cpp$")
endif()

nvprof_program(nvprof-frames SOURCES ${sources}
  LIBRARIES nvprof_frames_lib nvprof_frames_counters CLI11::CLI11)
target_compile_definitions(nvprof-frames PRIVATE NVPROF_FRAMES_VERSION="${PROJECT_VERSION}")
if(TARGET nvprof_frames_run)
  target_link_libraries(nvprof-frames PRIVATE nvprof_frames_run)
  add_dependencies(nvprof-frames nvprof_agents)
endif()
if(NOT MSVC)
  # Option parsing takes no time to run, and CLI11 takes long to optimize.
  target_compile_options(nvprof-frames PRIVATE -O0)
endif()
if(NVPROF_INSTALL)
  install(TARGETS nvprof-frames)
endif()
