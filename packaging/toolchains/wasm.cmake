# Objects that are compiled for threads can also be linked without them, so all is compiled once.
set(EMSCRIPTEN_SYSTEM_PROCESSOR wasm32)
include($ENV{MESHWRIGHT_CACHE}/tools/emscripten/lib/emscripten-4.0.9/cmake/Modules/Platform/Emscripten.cmake)
set(features "-msimd128 -pthread -fwasm-exceptions -Wno-version-check")
set(CMAKE_C_FLAGS_INIT ${features})
set(CMAKE_CXX_FLAGS_INIT ${features})
