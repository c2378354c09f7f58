cmake_minimum_required(VERSION 3.16)

file(STRINGS include/meshwright/base.h version_line REGEX "define MW_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(meshwright VERSION ${version} LANGUAGES C)

option(MESHWRIGHT_DRACO "Decode KHR_draco_mesh_compression (needs libdraco and C++)" ON)
option(MESHWRIGHT_MESHOPT "Decode EXT_ and KHR_meshopt_compression (needs libmeshoptimizer)" ON)
option(MESHWRIGHT_TESTS "Build the tests, examples and benchmark programs (needs cmocka)" OFF)
option(MESHWRIGHT_WERROR "Treat warnings as errors" OFF)
set(MESHWRIGHT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(MESHWRIGHT_DRACO)
  enable_language(CXX)
endif()

include(cmake/Compiler.cmake)
add_subdirectory(src)
add_subdirectory(cli)

if(MESHWRIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
