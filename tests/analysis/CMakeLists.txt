file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nvprof_test(analysis_tests SOURCES ${sources})
target_include_directories(analysis_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
