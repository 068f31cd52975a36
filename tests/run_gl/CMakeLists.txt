# Like those of tests/run, these use the unpacked archive, and are left out under sanitizers.
if(NOT TARGET nvprof_gl_agent OR NOT TARGET run_linked_program)
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(OpenGL QUIET COMPONENTS OpenGL EGL)
if(NOT TARGET OpenGL::OpenGL OR NOT TARGET OpenGL::EGL)
  nvprof_skip("the tests of nvprof-frames run on GL" "they need libOpenGL and libEGL")
  return()
endif()

nvprof_program(run_gl_program SOURCES gl_program.cpp
  LIBRARIES OpenGL::OpenGL OpenGL::EGL Threads::Threads)
nvprof_program(run_gl_lookups SOURCES lookups.cpp LIBRARIES ${CMAKE_DL_LIBS})
set_target_properties(run_gl_lookups PROPERTIES ENABLE_EXPORTS ON)

set(environment
  "FRAMES_COMMAND=${NVPROF_UNPACKED_ARCHIVE}/${CMAKE_INSTALL_BINDIR}/nvprof-frames"
  PROGRAMS=$<TARGET_FILE_DIR:run_gl_program> PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../run)
foreach(class ThirdPartyPrograms Contexts Lookups)
  add_test(NAME "run_gl: ${class}"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/gl_tests.py ${class})
  set_tests_properties("run_gl: ${class}" PROPERTIES
    FIXTURES_REQUIRED archive LABELS driver SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endforeach()
