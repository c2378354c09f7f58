# The .deb that `cpack` makes.

# Older versions would skip DebianLayout.cmake without a word.
if(CMAKE_VERSION VERSION_LESS 3.19)
  return()
endif()

set(CPACK_PACKAGE_CONTACT "The Meshwright authors" CACHE STRING "The package's maintainer")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_VENDOR "The Meshwright authors")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
set(CPACK_PACKAGE_DESCRIPTION
  "Meshwright takes a 3D model to a correct, small glTF, computing in 64-bit.
This package has the command, the C library and its headers.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# Only those who compile against the library need these, and all but the first only to link it
# statically.
set(package_of_draco libdraco-dev g++)
set(package_of_expat libexpat1-dev)
set(package_of_turbojpeg libturbojpeg0-dev)
set(package_of_amd libsuitesparse-dev)
set(suggested libc6-dev)
foreach(name ${library_names})
  if(DEFINED package_of_${name})
    list(APPEND suggested ${package_of_${name}})
  else()
    list(APPEND suggested lib${name}-dev)
  endif()
endforeach()
if(TARGET meshwright AND MESHWRIGHT_VIEWER)
  list(APPEND suggested xdg-utils)

  # dpkg-shlibdeps cannot see a library that is loaded later. Its package is named for its soname.
  get_target_property(http_library meshwright MESHWRIGHT_HTTP_LIBRARY)
  string(REPLACE ".so." "" CPACK_DEBIAN_PACKAGE_DEPENDS ${http_library})
endif()
list(JOIN suggested ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)

# Debian runs ldconfig by a trigger. Given no scripts, CPack would write some that run it again.
set(control ${generated}/control)
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
file(WRITE ${control}/postinst "#!/bin/sh\nset -e\n")
file(WRITE ${control}/postrm "#!/bin/sh\nset -e\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/triggers ${control}/postinst ${control}/postrm)

include(CPack)
