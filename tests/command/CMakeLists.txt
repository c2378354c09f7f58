find_program(NODE_PROGRAM NAMES node nodejs REQUIRED)

file(GLOB suites CONFIGURE_DEPENDS *.test.mjs)

# These spend their time in Chromium, which is not instrumented. Other suites call the same routes.
if(MESHWRIGHT_SANITIZE)
  list(FILTER suites EXCLUDE REGEX "(view-page|render-three)[^/]*$")
endif()

foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME command/${name} COMMAND ${NODE_PROGRAM} --test ${suite})
  set_tests_properties(command/${name} PROPERTIES
    ENVIRONMENT "MESHWRIGHT_PROGRAM=$<TARGET_FILE:meshwright>"
    TIMEOUT 600)
endforeach()
