#include "base/names.h"

#include "base/accents.h"

void mwi_names_free(const mw_context *ctx, mwi_names *names) {
    mwi_map_free(ctx, &names->places);
    mwi_free(ctx, names->entries.items);
    *names = (mwi_names){0};
}

/* A name whose hash is taken by another has the next key that is free. */
static mw_index find_place(const mwi_names *names, const char *name, uint64_t *key) {
    for (*key = mwi_name_hash(name);; ++*key) {
        const mw_index place = mwi_map_get(&names->places, *key);
        if (place == MW_NONE || strcmp(names->entries.items[place].name, name) == 0) {
            return place;
        }
    }
}

mw_index mwi_names_get(const mwi_names *names, const char *name) {
    uint64_t key = 0;
    const mw_index place = name != NULL ? find_place(names, name, &key) : MW_NONE;
    return place != MW_NONE ? names->entries.items[place].value : MW_NONE;
}

mw_index mwi_names_match(const mwi_names *names, const char *name) {
    const mw_index exact = mwi_names_get(names, name);
    if (exact != MW_NONE || name == NULL) {
        return exact;
    }
    for (uint64_t key = mwi_name_hash(name);; key++) {
        const mw_index place = mwi_map_get(&names->places, key);
        if (place == MW_NONE) {
            return MW_NONE;
        }
        if (mwi_names_alike(names->entries.items[place].name, name)) {
            return names->entries.items[place].value;
        }
    }
}

bool mwi_names_add(mwi_job *job, mwi_names *names, const char *name, mw_index value) {
    uint64_t key = 0;
    if (name == NULL || find_place(names, name, &key) != MW_NONE) {
        return true;
    }
    mwi_name_entry *entry = MWI_PUSH(job, &names->entries);
    if (entry == NULL) {
        return false;
    }
    *entry = (mwi_name_entry){name, value};
    return mwi_map_set(job, &names->places, key, (mw_index)(names->entries.count - 1));
}
