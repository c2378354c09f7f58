add_executable(highest_point highest_point.c)
meshwright_configure(highest_point)
target_link_libraries(highest_point PRIVATE meshwright::shared)

# The arm is 0.2 m thick, and its clip bends it forward by a right angle at a height of 1 m.
add_test(NAME example_highest_point
  COMMAND highest_point ${CMAKE_CURRENT_SOURCE_DIR}/arm.gltf 1)
set_tests_properties(example_highest_point PROPERTIES PASS_REGULAR_EXPRESSION "^1\\.100 m")
