cmake_minimum_required(VERSION 4.4)
project(with_add_subdirectory CXX)

add_subdirectory(${NVPROF_SOURCE} nvprof)

include(../app/app.cmake)
check_embedding()
