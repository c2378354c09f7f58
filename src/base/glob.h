#ifndef MWI_BASE_GLOB_H
#define MWI_BASE_GLOB_H

#include <stdbool.h>

/* Matches a whole UTF-8 name against a pattern with *, ?, [a-z] and [!a-z], by grapheme cluster and
 * in any locale. A name equal to the pattern matches too, so brackets in names need no escape. */
bool mwi_glob_matches(const char *pattern, const char *name);

#endif
