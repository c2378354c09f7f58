#include "base/listing.h"

#include "base/names.h"
#include "base/path.h"
#include "base/platform/platform.h"

#include <errno.h>
#include <stdlib.h>

static uint64_t hash_stem(const char *name) {
    return mwi_name_hash_in_any_case(name, mwi_path_stem_length(name));
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const mwi_entry *)a)->name, ((const mwi_entry *)b)->name);
}

static bool index_entries(mwi_job *job, mwi_listing *listing) {
    if (listing->entries.count > 0) {
        qsort(listing->entries.items, listing->entries.count, sizeof(mwi_entry), compare_entries);
    }
    for (size_t i = listing->entries.count; i-- > 0 && mwi_ok(job);) {
        mwi_entry *entry = &listing->entries.items[i];
        const uint64_t hash = hash_stem(entry->name);
        entry->next = mwi_map_get(&listing->by_stem, hash);
        mwi_map_set(job, &listing->by_stem, hash, (mw_index)i);
    }
    return mwi_ok(job);
}

typedef struct reader {
    mwi_job *job;
    mwi_arena *arena;
    mwi_listing *listing;
} reader;

static bool add_entry(void *data, const char *name, bool may_be_folder) {
    const reader *r = data;
    const char *kept = mwi_arena_string(r->job, r->arena, name);
    mwi_entry *entry = kept != NULL ? MWI_PUSH(r->job, &r->listing->entries) : NULL;
    if (entry != NULL) {
        *entry = (mwi_entry){kept, may_be_folder, MW_NONE};
    }
    return entry != NULL;
}

bool mwi_listing_read(mwi_job *job, mwi_arena *arena, const char *folder, mwi_listing *listing) {
    *listing = (mwi_listing){0};
    const int error = mwi_os_list(folder, add_entry, &(reader){job, arena, listing});
    if (error == ENOMEM) {
        mwi_set_error(job, MW_ERROR_MEMORY, "out of memory for a folder");
    }
    return index_entries(job, listing) && error == 0;
}

void mwi_listing_free(const mw_context *ctx, mwi_listing *listing) {
    mwi_free(ctx, listing->entries.items);
    mwi_map_free(ctx, &listing->by_stem);
}

/* Stems are compared by their hashes alone, which have 64 bits. */
const mwi_entry *mwi_listing_next(const mwi_listing *listing, const char *name,
                                  const mwi_entry *after) {
    const mw_index index =
        after != NULL ? after->next : mwi_map_get(&listing->by_stem, hash_stem(name));
    return index != MW_NONE ? &listing->entries.items[index] : NULL;
}

const mwi_entry *mwi_listing_find(const mwi_listing *listing, const char *name) {
    const mwi_entry *alike = NULL;
    for (const mwi_entry *entry = NULL; (entry = mwi_listing_next(listing, name, entry)) != NULL;) {
        if (strcmp(entry->name, name) == 0) {
            return entry;
        }
        if (alike == NULL && mwi_names_alike_in_any_case(entry->name, name)) {
            alike = entry;
        }
    }
    return alike;
}
