cmake_minimum_required(VERSION 4.4)
project(with_find_package CXX)

find_package(nvprof 0.1 REQUIRED COMPONENTS gl)

include(../app/app.cmake)

if(IMGUI_LIBRARIES)
  add_executable(panel ../app/panel.cpp)
  target_include_directories(panel SYSTEM PRIVATE ${IMGUI_INCLUDE_DIR})
  require_cxx17(panel)
  target_link_libraries(panel PRIVATE nvprof::imgui ${IMGUI_LIBRARIES})
endif()
