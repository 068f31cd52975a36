cmake_minimum_required(VERSION 4.4)
project(with_fetch_content CXX)

include(FetchContent)
FetchContent_Declare(nvprof GIT_REPOSITORY ${NVPROF_URL} GIT_TAG main)
FetchContent_MakeAvailable(nvprof)

include(../app/app.cmake)
check_embedding()
