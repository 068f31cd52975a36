include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY nvprof_libraries)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/nvprof)

install(TARGETS ${libraries} EXPORT nvprof-targets)
install(DIRECTORY include/nvprof TYPE INCLUDE)
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(EXPORT nvprof-targets NAMESPACE nvprof:: DESTINATION ${package_dir})

write_basic_package_version_file(nvprof-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/nvprof-config.cmake ${PROJECT_BINARY_DIR}/nvprof-config-version.cmake
  DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that the installed tree can be moved.
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
  ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library IN LISTS libraries)
  string(REPLACE "_" "-" pc_name ${library})
  get_target_property(pc_libs ${library} NVPROF_SYSTEM_LIBS)
  if(NOT pc_libs)
    set(pc_libs "")
  endif()
  set(pc_requires "")
  set(pc_cflags "")
  if(NOT library STREQUAL "nvprof")
    set(pc_requires "nvprof = ${PROJECT_VERSION}")
  elseif(BUILD_SHARED_LIBS)
    set(pc_cflags -DNVPROF_SHARED)
  endif()
  configure_file(cmake/nvprof.pc.in ${pc_name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

# `cpack` makes nvprof-VERSION-SYSTEM-PROCESSOR.tar.gz. A parent project's own CPack is left alone.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  if(WIN32)
    set(CPACK_GENERATOR ZIP)
  endif()
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build/|[.]git(/|$))")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
