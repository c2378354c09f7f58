add_executable(kernels kernels.c)
meshwright_configure(kernels)
target_include_directories(kernels PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(kernels PRIVATE meshwright::static m)

add_custom_target(benchmarks DEPENDS meshwright kernels)
