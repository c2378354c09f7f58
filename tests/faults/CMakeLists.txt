add_library(test_heap STATIC heap.c)
meshwright_configure(test_heap)
target_include_directories(test_heap PUBLIC .)
target_link_libraries(test_heap PUBLIC meshwright::static)

# The command tests look for these two below the program's folder.
add_executable(exhaust exhaust.c operations.c)
meshwright_configure(exhaust)
target_link_libraries(exhaust PRIVATE meshwright::static test_heap)

# It is preloaded, and makes the system calls of Linux.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()
add_library(failing_system MODULE failing_system.c)
meshwright_configure(failing_system)
set_target_properties(failing_system PROPERTIES
  C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# A sanitizer must keep its own malloc.
if(NOT MESHWRIGHT_SANITIZE)
  target_compile_definitions(failing_system PRIVATE WITH_MALLOC)
endif()
