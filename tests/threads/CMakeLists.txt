add_library(pool_probe OBJECT EXCLUDE_FROM_ALL pool_probe.c)
meshwright_configure(pool_probe)
target_include_directories(pool_probe PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)

add_executable(library_calls EXCLUDE_FROM_ALL library_calls.c)
meshwright_configure(library_calls)
target_link_libraries(library_calls PRIVATE meshwright::static)

# For scripts/check-threads, these programs call the pool through the probe.
if(MESHWRIGHT_SANITIZE STREQUAL "thread")
  foreach(program meshwright library_calls)
    add_dependencies(${program} pool_probe)
    target_sources(${program} PRIVATE $<TARGET_OBJECTS:pool_probe>)
    target_link_options(${program} PRIVATE
      "LINKER:--wrap=mwi_parallel_for,--wrap=mwi_parallel_tasks,--wrap=mwi_parallel_by_size")
  endforeach()

  add_custom_target(thread_checks DEPENDS meshwright library_calls test_threads test_shared_context)
endif()
