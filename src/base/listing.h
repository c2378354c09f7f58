/* The entries of a folder, to be found in any letter case and with any ending. */
#ifndef MWI_BASE_LISTING_H
#define MWI_BASE_LISTING_H

#include "base/arena.h"
#include "base/map.h"
#include "base/memory.h"

typedef struct mwi_entry {
    const char *name;
    bool may_be_folder; /* a link may be one */
    mw_index next;      /* whose stem has the same hash, or MW_NONE */
} mwi_entry;

typedef struct mwi_listing {
    MWI_LIST(mwi_entry) entries; /* sorted, so that no result depends on the file system's order */
    mwi_map by_stem;
} mwi_listing;

/* Lists a real folder, with the names in `arena`. False if it cannot; free the listing anyway. */
bool mwi_listing_read(mwi_job *job, mwi_arena *arena, const char *folder, mwi_listing *listing);
void mwi_listing_free(const mw_context *ctx, mwi_listing *listing);

/* The entries whose stem is that of `name` in any case: the one that follows `after`, or the first
 * if that is NULL. NULL at the end. */
const mwi_entry *mwi_listing_next(const mwi_listing *listing, const char *name,
                                  const mwi_entry *after);

/* The entry of this name, or else the first that differs only in letter case and in how its
 * accents are stored, or else NULL. */
const mwi_entry *mwi_listing_find(const mwi_listing *listing, const char *name);

#endif
