# Under Emscripten the program and the bridge are linked into meshwright.wasm, the engine of the npm
# package. Its loader is bindings/npm/src/engine, so Emscripten writes no JavaScript.

set_target_properties(meshwright_objects meshwright_bridge PROPERTIES POSITION_INDEPENDENT_CODE OFF)
set_target_properties(meshwright PROPERTIES SUFFIX .wasm)
target_link_libraries(meshwright PRIVATE meshwright_bridge)

set(bridge_header ${PROJECT_SOURCE_DIR}/bindings/bridge/bridge.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${bridge_header})
file(READ ${bridge_header} declarations)
string(REGEX MATCHALL "mwb_[a-z_]+\\(" exports "${declarations}")
list(TRANSFORM exports REPLACE "(.*)\\(" "_\\1")
list(JOIN exports "," exports)

# With the stack first, an overflow traps and cannot overwrite data.
target_link_options(meshwright PRIVATE
  --oformat=bare -Wno-experimental -Wno-pthreads-mem-growth
  -sEXPORTED_FUNCTIONS=_main,_malloc,_free,${exports}
  -sFILESYSTEM=0 -sALLOW_TABLE_GROWTH -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB
  -sINITIAL_MEMORY=32MB -sSTACK_SIZE=8MB
  LINKER:--stack-first LINKER:--compress-relocations,--strip-all)

# Emscripten makes an archive of a shared library too.
set_target_properties(meshwright_shared PROPERTIES OUTPUT_NAME meshwright_unused)
