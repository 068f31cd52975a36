# Embeds the HTML page as a list of bytes, because it exceeds the maximum length of a string literal.
set(page_dir ${CMAKE_CURRENT_SOURCE_DIR}/page)
file(GLOB page_files ${page_dir}/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
file(READ ${page_dir}/page.html page)
foreach(path IN LISTS page_files)
  cmake_path(GET path FILENAME name)
  file(READ ${path} part)
  string(REPLACE "@${name}@" "${part}" page "${page}")
endforeach()
string(HEX "${page}" page)
string(REGEX REPLACE "(..)" "0x\\1," page "${page}")
file(CONFIGURE OUTPUT page.inc CONTENT "${page}\n")

nvprof_tool_library(nvprof_frames_lib)
target_link_libraries(nvprof_frames_lib PUBLIC nvprof_frames_common)
target_include_directories(nvprof_frames_lib PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(nvprof_frames_lib SYSTEM PRIVATE ${NVPROF_RAPIDJSON_INCLUDE_DIR})
# RapidJSON 1.1 does arithmetic on a null pointer when it checks the capacity of an empty stack.
set_source_files_properties(json_parser.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=pointer-overflow>)
