# The library that the Python package loads with ctypes. It does not link to Python, so one build
# serves every version.
if(APPLE)
  # A module would be a bundle, which Zig cannot link.
  add_library(meshwright_python SHARED EXCLUDE_FROM_ALL progress.c)
  set_target_properties(meshwright_python PROPERTIES SUFFIX .so)
else()
  add_library(meshwright_python MODULE EXCLUDE_FROM_ALL progress.c)
endif()
meshwright_configure(meshwright_python)
target_link_libraries(meshwright_python PRIVATE meshwright_bridge)
set_target_properties(meshwright_python PROPERTIES PREFIX lib)
if(NOT APPLE)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  # Zig refuses the form that LINKER: expands to.
  target_link_options(meshwright_python PRIVATE -Wl,--version-script=${exports})
  set_target_properties(meshwright_python PROPERTIES LINK_DEPENDS ${exports})
endif()
if(MINGW)
  target_link_options(meshwright_python PRIVATE -static LINKER:--export-all-symbols)
endif()

# The rest is for scikit-build-core, which pyproject.toml sets up.
if(NOT SKBUILD)
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
set(bindings ${PROJECT_SOURCE_DIR}/bindings)
set(steps ${CMAKE_CURRENT_BINARY_DIR}/_steps.py)
file(GLOB generator_inputs CONFIGURE_DEPENDS ${bindings}/generator/*.py ${bindings}/table/*.json)
add_custom_command(OUTPUT ${steps}
  COMMAND Python::Interpreter ${bindings}/generator/generate.py python ${steps}
  DEPENDS ${generator_inputs}
  VERBATIM)
add_custom_target(wheel_contents DEPENDS ${steps})
add_dependencies(wheel_contents meshwright meshwright_python)

set(licences ${SKBUILD_METADATA_DIR}/licenses)
install(TARGETS meshwright_python DESTINATION meshwright COMPONENT wheel)
install(FILES ${steps} DESTINATION meshwright COMPONENT wheel)
install(TARGETS meshwright DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
if(MESHWRIGHT_VIEWER)
  get_target_property(viewer_licences meshwright MESHWRIGHT_VIEWER_LICENCES)
  install(FILES ${viewer_licences} DESTINATION ${licences} RENAME LICENSE.viewer COMPONENT wheel)
endif()
if(MESHWRIGHT_NOTICES)
  install(FILES ${MESHWRIGHT_NOTICES} DESTINATION ${licences} COMPONENT wheel)
endif()
