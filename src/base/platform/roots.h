/* How paths start and divide on the system that this runs on. */
#ifndef MWI_BASE_PLATFORM_ROOTS_H
#define MWI_BASE_PLATFORM_ROOTS_H

#include <stdbool.h>
#include <stddef.h>

bool mwi_os_is_separator(char character);

/* The length of the "/" that starts a path, and on Windows also of "C:", "C:/" or
 * "//server/share/". It is 0 for a path from the current folder. */
size_t mwi_os_root_length(const char *path);

#endif
