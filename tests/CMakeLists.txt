# unit/ tests the library from C. command/ runs the program, and judges it with other readers.
add_subdirectory(unit)
add_subdirectory(command)
