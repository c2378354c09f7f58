/* Folders for the tests that write files. */
#ifndef TESTS_FOLDERS_H
#define TESTS_FOLDERS_H

#include <stddef.h>

/* Makes a folder with a new name, as mkdtemp does, which MinGW lacks. */
void make_folder(char *name_template);

/* Removes the files in a folder, and returns how many there were. */
size_t remove_files(const char *folder);

#endif
