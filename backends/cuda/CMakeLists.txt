nvprof_backend(cuda context_clock.cpp cuda_functions.cpp cuda_provider.cpp cuda_tasks.cpp
  cupti_buffer_pool.cpp cupti_clock.cpp cupti_records.cpp cupti_source.cpp event_store.cpp
  graph_tracker.cpp stream_table.cpp)
target_link_libraries(nvprof_cuda PRIVATE ${CMAKE_DL_LIBS})
if(CMAKE_DL_LIBS)
  set_target_properties(nvprof_cuda PROPERTIES NVPROF_SYSTEM_LIBS -l${CMAKE_DL_LIBS})
endif()
