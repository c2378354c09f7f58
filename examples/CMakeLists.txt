add_executable(highest_point highest_point.c)
meshwright_configure(highest_point)
target_link_libraries(highest_point PRIVATE meshwright::shared)

# The arm is 0.2 m thick, and its clip bends it forward by a right angle at a height of 1 m.
add_test(NAME example_highest_point
  COMMAND highest_point ${CMAKE_CURRENT_SOURCE_DIR}/arm.gltf 1)
set_tests_properties(example_highest_point PROPERTIES PASS_REGULAR_EXPRESSION "^1\\.100 m")

# consumer/ is a project of its own. Its source is built here too, for the warnings and the linter.
add_executable(example_convert consumer/convert.c)
meshwright_configure(example_convert)
target_link_libraries(example_convert PRIVATE meshwright::meshwright)

add_executable(windmill windmill.c)
meshwright_configure(windmill)
target_link_libraries(windmill PRIVATE meshwright::shared m)

add_executable(web_character web_character.c)
meshwright_configure(web_character)
target_link_libraries(web_character PRIVATE meshwright::shared)
