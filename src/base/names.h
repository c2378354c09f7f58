/* A hash map from names to indices. It starts as all zeros, and does not copy the names. */
#ifndef MWI_BASE_NAMES_H
#define MWI_BASE_NAMES_H

#include "base/map.h"
#include "base/memory.h"

typedef struct mwi_name_entry {
    const char *name;
    mw_index value;
} mwi_name_entry;

typedef struct mwi_names {
    mwi_map places; /* in `entries` */
    MWI_LIST(mwi_name_entry) entries;
} mwi_names;

void mwi_names_free(const mw_context *ctx, mwi_names *names);

/* MW_NONE when the name is absent or NULL. */
mw_index mwi_names_get(const mwi_names *names, const char *name);

/* For a name that someone typed: failing that, one whose accents are stored the other way. */
mw_index mwi_names_match(const mwi_names *names, const char *name);

/* A name keeps the first value that it is given, and NULL is passed over. */
bool mwi_names_add(mwi_job *job, mwi_names *names, const char *name, mw_index value);

#endif
