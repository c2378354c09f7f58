file(GLOB targets CONFIGURE_DEPENDS targets/*.c)

# Any compiler can check the sources, so the linter finds them in a build with tests.
if(NOT MESHWRIGHT_FUZZ)
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL harness.c mutator.c ${targets})
  meshwright_configure(fuzz_sources)
  target_link_libraries(fuzz_sources PRIVATE meshwright::static)
  return()
endif()

if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang" OR NOT MESHWRIGHT_SANITIZE MATCHES "address")
  message(FATAL_ERROR "MESHWRIGHT_FUZZ needs Clang, and `address` in MESHWRIGHT_SANITIZE")
endif()

target_compile_options(meshwright_objects PRIVATE -fsanitize=fuzzer-no-link)

# With a block for each allocation, AddressSanitizer sees a write past one in an arena.
target_compile_definitions(meshwright_objects PRIVATE MWI_LARGEST_ARENA_BLOCK=0)

add_library(fuzz_harness OBJECT harness.c mutator.c)
meshwright_configure(fuzz_harness)
target_link_libraries(fuzz_harness PUBLIC meshwright::static)

# The program makes some of the seeds.
add_custom_target(fuzzers)
add_dependencies(fuzzers meshwright)

foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  meshwright_configure(fuzz_${name})
  set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
