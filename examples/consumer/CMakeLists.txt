# A project that uses Meshwright. Copy this folder to start your own.
cmake_minimum_required(VERSION 3.16)
project(convert LANGUAGES C)

set(MESHWRIGHT_URL "" CACHE STRING "A git repository to build Meshwright from, if not installed")
set(MESHWRIGHT_REVISION main CACHE STRING "Its branch, tag or commit")

if(MESHWRIGHT_URL)
  include(FetchContent)
  FetchContent_Declare(meshwright GIT_REPOSITORY ${MESHWRIGHT_URL} GIT_TAG ${MESHWRIGHT_REVISION})
  FetchContent_MakeAvailable(meshwright)
else()
  find_package(meshwright 1.0 REQUIRED)
endif()

add_executable(convert convert.c)
target_link_libraries(convert PRIVATE meshwright::meshwright)
