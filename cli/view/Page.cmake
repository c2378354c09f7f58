# A script that bundles the page in VIEWER, and writes it as the C file PAGE.c, with
# PAGE-licences.txt beside it.

function(run_or_stop)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${VIEWER} RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "The viewer's page could not be built")
  endif()
endfunction()

# The same mark as in scripts/common.sh.
set(mark ${VIEWER}/node_modules/.installed)
execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files ${VIEWER}/package-lock.json ${mark}
  RESULT_VARIABLE differs OUTPUT_QUIET ERROR_QUIET)
if(differs)
  run_or_stop(${NPM} ci --no-audit --no-fund --loglevel=error)
  configure_file(${VIEWER}/package-lock.json ${mark} COPYONLY)
endif()

run_or_stop(${NODE} build.mjs ${PAGE}.html ${PAGE}-licences.txt)
file(READ ${PAGE}.html digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE ${PAGE}.c "#include <stddef.h>
const unsigned char view_page[] = {${bytes}};
const size_t view_page_size = sizeof view_page;
")
