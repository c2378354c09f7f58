find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS
  main.c arguments/*.c folders/*.c manuals/*.c platform/*.c run/*.c support/*.c)
meshwright_choose_platform(sources)

add_executable(meshwright ${sources})
meshwright_configure(meshwright)
set_target_properties(meshwright PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(meshwright PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(meshwright PRIVATE
  CLI_WITH_VIEWER=$<OR:$<BOOL:${MESHWRIGHT_VIEWER}>,$<BOOL:${EMSCRIPTEN}>>)
target_link_libraries(meshwright PRIVATE meshwright::static Threads::Threads m ${CMAKE_DL_LIBS})

if(WIN32)
  # It starts at wmain, needs no DLL of the compiler's, and has as much stack as on other systems.
  target_link_options(meshwright PRIVATE -municode -static LINKER:--stack,8388608)
  target_link_libraries(meshwright PRIVATE ws2_32)
  # libmicrohttpd makes it export names, and its import library would replace the DLL's.
  set_target_properties(meshwright PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

if(EMSCRIPTEN)
  target_sources(meshwright PRIVATE view/wasm/serve.c)
elseif(MESHWRIGHT_VIEWER)
  include(view/Viewer.cmake)
endif()
