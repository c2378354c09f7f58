find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS
  main.c arguments/*.c folders/*.c manuals/*.c platform/*.c run/*.c support/*.c)

add_executable(meshwright ${sources})
meshwright_configure(meshwright)
set_target_properties(meshwright PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(meshwright PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(meshwright PRIVATE CLI_WITH_VIEWER=$<BOOL:${MESHWRIGHT_VIEWER}>)
target_link_libraries(meshwright PRIVATE meshwright::static Threads::Threads m ${CMAKE_DL_LIBS})

if(MESHWRIGHT_VIEWER)
  include(view/Viewer.cmake)
endif()
