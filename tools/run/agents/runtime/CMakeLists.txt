find_package(Threads REQUIRED)

# A process loads one library for each soname, so the agents and a program that links the shared
# nvprof use the same core. A static build therefore compiles a shared core for the agents too.
if(BUILD_SHARED_LIBS)
  add_library(nvprof_agent_core ALIAS nvprof)
else()
  nvprof_agent_library(nvprof_agent_core)
  nvprof_compile_again(nvprof_agent_core nvprof)
  get_target_property(soversion nvprof SOVERSION)
  set_target_properties(nvprof_agent_core PROPERTIES OUTPUT_NAME nvprof SOVERSION ${soversion})
  target_compile_definitions(nvprof_agent_core PUBLIC NVPROF_SHARED)
  target_include_directories(nvprof_agent_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
  # It is always loaded at program start, which allows the initial-exec TLS model.
  target_compile_options(nvprof_agent_core PRIVATE
    -ftls-model=initial-exec -fno-semantic-interposition)
  target_link_options(nvprof_agent_core PRIVATE LINKER:-Bsymbolic-functions)
  target_link_libraries(nvprof_agent_core PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nvprof_agent_library(nvprof_agent ${sources})
target_include_directories(nvprof_agent PUBLIC ${NVPROF_TOOLS_DIR})
target_link_libraries(nvprof_agent PUBLIC nvprof_agent_core Threads::Threads)
add_dependencies(nvprof_agents nvprof_agent)
