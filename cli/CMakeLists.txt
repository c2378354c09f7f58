find_package(Threads REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_executable(meshwright ${sources})
meshwright_configure(meshwright)
set_target_properties(meshwright PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(meshwright PRIVATE meshwright::static Threads::Threads m)
