#ifndef MWI_BASE_GLOB_H
#define MWI_BASE_GLOB_H

#include <stdbool.h>

/* Matches a whole UTF-8 name, in any locale, against a pattern with *, ?, [a-z] and [!a-z]. A name
 * that is the pattern itself matches too, so brackets in names need no escape. */
bool mwi_glob_matches(const char *pattern, const char *name);

#endif
