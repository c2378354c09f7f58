find_path(MESHWRIGHT_cmocka_INCLUDE cmocka.h)
find_library(MESHWRIGHT_cmocka_LIBRARY cmocka)
if(NOT MESHWRIGHT_cmocka_INCLUDE OR NOT MESHWRIGHT_cmocka_LIBRARY)
  message(FATAL_ERROR "cmocka was not found: install it, or turn MESHWRIGHT_TESTS off")
endif()

add_library(unit_support STATIC support.c documents.c folders.c meshes.c rigs.c worlds.c)
meshwright_configure(unit_support)
target_include_directories(unit_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_include_directories(unit_support SYSTEM PUBLIC ${MESHWRIGHT_cmocka_INCLUDE})
# cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
target_compile_options(unit_support PUBLIC -Wno-deprecated-declarations)
target_link_libraries(unit_support PUBLIC meshwright::static test_heap ${MESHWRIGHT_cmocka_LIBRARY} m)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(program ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "unit." test ${program})
  add_executable(${program} ${source})
  meshwright_configure(${program})
  target_link_libraries(${program} PRIVATE unit_support)
  add_test(NAME ${test} COMMAND ${program})
endforeach()

target_include_directories(test_crate_compression SYSTEM PRIVATE ${MESHWRIGHT_lz4_INCLUDE})
target_include_directories(test_ktx2 SYSTEM PRIVATE ${MESHWRIGHT_zstd_INCLUDE})
target_include_directories(test_meshopt SYSTEM PRIVATE ${MESHWRIGHT_meshoptimizer_INCLUDE})

# Few machines have a locale with a decimal comma installed, so one is compiled for the test.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
find_program(MESHWRIGHT_LOCALEDEF localedef)
if(MESHWRIGHT_LOCALEDEF AND NOT EXISTS ${locales}/de_DE.UTF-8/LC_NUMERIC)
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND ${MESHWRIGHT_LOCALEDEF} -i de_DE -f UTF-8 ${locales}/de_DE.UTF-8)
endif()
set_tests_properties(unit.locale PROPERTIES
  ENVIRONMENT LOCPATH=${locales}
  SKIP_RETURN_CODE 77)
