# For CMAKE_PROJECT_INCLUDE. CMake sets these only on a Mac, and without them it names a dylib by
# its build folder and not by @rpath.
set(CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG -Wl,-rpath,)
set(CMAKE_EXECUTABLE_RUNTIME_C_FLAG -Wl,-rpath,)
