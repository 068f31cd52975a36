find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  nvprof_skip("the benchmark" "Google Benchmark was not found")
  return()
endif()

# nvprof_bench_scopes has only the rows that scripts/bench compares across compilers and between
# static and shared libraries. nvprof_bench has all rows.
add_library(bench_scopes OBJECT main.cpp scopes.cpp features.cpp)
target_link_libraries(bench_scopes PUBLIC nvprof::nvprof benchmark::benchmark)
nvprof_warnings(bench_scopes)
nvprof_program(nvprof_bench_scopes SOURCES one_scope.cpp LIBRARIES bench_scopes)
nvprof_program(nvprof_bench SOURCES inflation.cpp counters.cpp LIBRARIES bench_scopes)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(microprofile QUIET IMPORTED_TARGET microprofile)
endif()
if(microprofile_FOUND)
  target_sources(nvprof_bench PRIVATE microprofile.cpp)
  target_link_libraries(nvprof_bench PRIVATE PkgConfig::microprofile)
else()
  nvprof_skip("the comparison with microprofile" "pkg-config did not find it")
endif()

nvprof_add_directories(.)
