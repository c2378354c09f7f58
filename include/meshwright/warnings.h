/* The codes that an mw_warning can have. The strings are static. */
#ifndef MESHWRIGHT_WARNINGS_H
#define MESHWRIGHT_WARNINGS_H

#include "base.h"

/* Every code, in alphabetical order from index 0, and NULL past the last. */
MW_API const char *mw_warning_code(size_t index);

/* What a code means, as an English phrase. NULL for anything that is not a code. */
MW_API const char *mw_warning_meaning(const char *code);

#endif
