# The unit tests for Windows, against an archive of the library that is already built. They are one
# program, which takes a suite's name, since linking each would take minutes.
cmake_minimum_required(VERSION 3.21)
project(windows_unit_tests C CXX)

set(MESHWRIGHT_ARCHIVE "" CACHE FILEPATH "libmeshwright.a")
set(MESHWRIGHT_LIBRARIES "" CACHE PATH "The prefix that has the codecs")
set(MESHWRIGHT_CMOCKA "" CACHE PATH "The source of cmocka")

set(root ${PROJECT_SOURCE_DIR}/../../..)
set(MESHWRIGHT_WERROR ON)
include(${root}/cmake/Compiler.cmake)

add_library(cmocka STATIC ${MESHWRIGHT_CMOCKA}/src/cmocka.c)
target_include_directories(cmocka SYSTEM PUBLIC ${MESHWRIGHT_CMOCKA}/include)
target_compile_options(cmocka PRIVATE -w)
target_compile_definitions(cmocka PRIVATE _GNU_SOURCE HAVE_SIGNAL_H HAVE_VSNPRINTF HAVE_SNPRINTF)

file(GLOB sources CONFIGURE_DEPENDS ../*.c *.c)
set(suites "")
enable_testing()
foreach(source ${sources})
  if(source MATCHES "/test_([a-z0-9_]+)\\.c$")
    set(name ${CMAKE_MATCH_1})
    set_source_files_properties(${source} PROPERTIES
      COMPILE_DEFINITIONS main=suite_${name}
      COMPILE_OPTIONS -Wno-missing-prototypes)
    string(APPEND suites "SUITE(${name})\n")
    add_test(NAME unit.${name} COMMAND unit_tests ${name})
  endif()
endforeach()
file(CONFIGURE OUTPUT suites.h CONTENT "${suites}")

add_executable(unit_tests ${sources} ${root}/tests/faults/heap.c)
meshwright_configure(unit_tests)
target_compile_options(unit_tests PRIVATE -Wformat=0) # cmocka declares Microsoft's printf
target_include_directories(unit_tests PRIVATE
  ${root}/include ${root}/src ${root}/tests/faults ${PROJECT_BINARY_DIR})
target_include_directories(unit_tests SYSTEM PRIVATE ${MESHWRIGHT_LIBRARIES}/include)
set_target_properties(unit_tests PROPERTIES LINKER_LANGUAGE CXX)
file(GLOB codecs ${MESHWRIGHT_LIBRARIES}/lib/*.a)
target_link_libraries(unit_tests PRIVATE cmocka ${MESHWRIGHT_ARCHIVE}
  -Wl,--start-group ${codecs} -Wl,--end-group -static -pthread)
