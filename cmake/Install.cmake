# What `cmake --install` gives. No file holds the prefix, so the tree can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(generated ${PROJECT_BINARY_DIR}/install-files)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/meshwright)
set(doc_folder ${CMAKE_INSTALL_DOCDIR})
if(NOT is_top_level)
  # That may have the name of the parent project.
  set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/meshwright)
endif()
get_target_property(library_names meshwright_static MESHWRIGHT_LIBRARY_NAMES)
get_target_property(runtime meshwright_static MESHWRIGHT_RUNTIME)

function(meshwright_install_cmake_package)
  foreach(kind static shared)
    install(TARGETS meshwright_${kind} EXPORT meshwright-${kind}
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT meshwright-${kind} NAMESPACE meshwright:: DESTINATION ${package_folder}/${kind})
  endforeach()
  configure_file(cmake/meshwright-config.cmake.in ${generated}/meshwright-config.cmake @ONLY)
  # A new major version changes the ABI, but sources that ask for an earlier one still compile.
  write_basic_package_version_file(${generated}/meshwright-config-version.cmake
    COMPATIBILITY AnyNewerVersion)
  install(FILES ${generated}/meshwright-config.cmake ${generated}/meshwright-config-version.cmake
    DESTINATION ${package_folder})
endfunction()

# Not Requires.private, which would make users of the shared library install every codec's headers.
function(meshwright_private_flags result)
  set(archive_of_amd_needs suitesparseconfig)
  set(archive_of_spng_needs z)
  set(archive_of_tiff_needs webp Lerc jbig zstd lzma jpeg deflate z)
  set(archive_of_webp_needs sharpyuv)
  set(flags "")
  foreach(name ${library_names})
    string(APPEND flags "-l${name} ")
    foreach(needed ${archive_of_${name}_needs})
      find_library(MESHWRIGHT_${needed}_LIBRARY ${needed})
      if(MESHWRIGHT_${needed}_LIBRARY)
        string(APPEND flags "-l${needed} ")
      endif()
    endforeach()
  endforeach()
  list(JOIN runtime " -l" runtime_flags)
  set(${result} "${flags}-l${runtime_flags} -pthread" PARENT_SCOPE)
endfunction()

function(meshwright_install_pkg_config)
  set(prefix ${CMAKE_INSTALL_PREFIX}/.)
  file(RELATIVE_PATH path_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${prefix})
  file(RELATIVE_PATH path_to_libraries ${prefix} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH path_to_headers ${prefix} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  string(REGEX REPLACE "/$" "" path_to_prefix ${path_to_prefix})
  meshwright_private_flags(private_flags)
  set(run_path "")
  if(APPLE)
    # The dylib's name starts with @rpath, so a program must say where it is.
    set(run_path " -Wl,-rpath,\${libdir}")
  endif()
  configure_file(cmake/meshwright.pc.in ${generated}/meshwright.pc @ONLY)
  install(FILES ${generated}/meshwright.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

meshwright_install_cmake_package()
meshwright_install_pkg_config()
install(DIRECTORY include/meshwright TYPE INCLUDE)
install(FILES LICENSE README.md CHANGELOG.md DESTINATION ${doc_folder})
install(DIRECTORY docs examples DESTINATION ${doc_folder} PATTERN __pycache__ EXCLUDE)

if(TARGET meshwright)
  install(TARGETS meshwright)
  include(cmake/Manuals.cmake)
  if(MESHWRIGHT_VIEWER)
    get_target_property(licences meshwright MESHWRIGHT_VIEWER_LICENCES)
    install(FILES ${licences} DESTINATION ${doc_folder} RENAME LICENSE.viewer)
  endif()
endif()

if(is_top_level AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  include(cmake/Package.cmake)
endif()
