# The programs that release 1.0.0 showed. They must go on compiling and running as they are, so they
# are never edited. command/released.test.mjs runs them.
foreach(name readme fragments highest_point windmill convert)
  add_executable(released_${name} ${name}.c)
  meshwright_configure(released_${name})
  target_link_libraries(released_${name} PRIVATE meshwright::shared m)
endforeach()
