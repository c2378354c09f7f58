# A binding links this object library into its own module, and exports mwb_*.

find_package(Threads REQUIRED)
add_library(meshwright_bridge OBJECT arrays.c call.c editor.c lists.c options.c run.c scene.c)
meshwright_configure(meshwright_bridge)
set_target_properties(meshwright_bridge PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(meshwright_bridge PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(meshwright_bridge PUBLIC meshwright::static)

# Prints the step table for the generator.
add_executable(meshwright_table table.c)
meshwright_configure(meshwright_table)
set_target_properties(meshwright_table PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(meshwright_table PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(meshwright_table PRIVATE meshwright::static)

find_program(MESHWRIGHT_PYTHON python3)
set(python ${MESHWRIGHT_PYTHON} -B)
set(generator_folder ${PROJECT_SOURCE_DIR}/bindings/generator)
set(generator ${python} ${generator_folder}/generate.py)
add_custom_target(update_bindings COMMAND ${generator} update $<TARGET_FILE:meshwright_table>)
add_dependencies(update_bindings meshwright_table)

if(MESHWRIGHT_TESTS AND NOT CMAKE_CROSSCOMPILING)
  add_executable(test_bridge tests/test_bridge.c)
  meshwright_configure(test_bridge)
  target_include_directories(test_bridge PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
  target_link_libraries(test_bridge PRIVATE meshwright_bridge unit_support Threads::Threads)
  add_test(NAME unit.bridge COMMAND test_bridge)
  add_test(NAME bindings/generator COMMAND ${python} ${generator_folder}/test_generator.py)
  add_test(NAME bindings/current COMMAND ${generator} check $<TARGET_FILE:meshwright_table>)
endif()
