nvprof_tool_library(nvprof_frames_run)
target_link_libraries(nvprof_frames_run PUBLIC nvprof_frames_common PRIVATE nvprof_frames_lib)
target_compile_definitions(nvprof_frames_run
  PUBLIC NVPROF_AGENT_FROM_COMMAND="${NVPROF_AGENT_FROM_COMMAND}")

add_executable(nvprof_signal_helper signal_helper/main.cpp)
set_target_properties(nvprof_signal_helper PROPERTIES OUTPUT_NAME signal-witness
  RUNTIME_OUTPUT_DIRECTORY $<1:${NVPROF_AGENT_BUILD_DIR}>)
nvprof_warnings(nvprof_signal_helper)
add_dependencies(nvprof_agents nvprof_signal_helper)
if(NVPROF_INSTALL)
  install(TARGETS nvprof_signal_helper RUNTIME DESTINATION ${NVPROF_AGENT_INSTALL_DIR})
endif()
