# unit/ tests the library from C. command/ runs the program, and judges it with other readers.
# faults/ has the programs with which command/ makes things go wrong.
add_subdirectory(unit)
add_subdirectory(command)
add_subdirectory(faults)
