target_sources(nvprof_bench PRIVATE analysis.cpp)
