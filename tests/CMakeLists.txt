# unit/ tests the library from C. command/ runs the program, and judges it with other readers.
# faults/ has the programs with which command/ makes things go wrong, and threads/ has what
# scripts/check-threads runs. released/ has the programs of the released manual.
add_subdirectory(unit)
add_subdirectory(command)
add_subdirectory(faults)
add_subdirectory(threads)
add_subdirectory(released)
