#include "run/lookalikes.h"

#include "support/support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct entry {
    uint64_t key;
    char *name;
} entry;

typedef struct cli_listing {
    char *path;
    entry *entries; /* by key */
    size_t count;
    uint64_t subfolders; /* a hash of their names */
} cli_listing;

static int compare_entries(const void *a, const void *b) {
    const uint64_t keys[] = {((const entry *)a)->key, ((const entry *)b)->key};
    return (keys[0] > keys[1]) - (keys[0] < keys[1]);
}

static bool add_entry(void *data, const char *name, bool may_be_folder) {
    const cli_listings *listings = data;
    cli_listing *listing = &listings->items[listings->count - 1];
    if (name[0] == '.') {
        return true;
    }
    entry *added = CLI_APPEND(listing->entries, listing->count);
    if (added == NULL) {
        return false;
    }
    *added = (entry){mw_path_stem_key(name), strdup(name)};
    char *path = may_be_folder ? cli_format("%s%s", listing->path, name) : NULL;
    const mwi_stamp stamp = path != NULL ? mwi_os_stat(path) : (mwi_stamp){0};
    if (stamp.folder && cli_compare_identities(&stamp.identity, &listings->out) != 0) {
        listing->subfolders += cli_hash(0, name);
    }
    const bool ok = added->name != NULL && (path != NULL || !may_be_folder);
    free(path);
    return ok;
}

static bool fill(cli_listings *listings, cli_listing *last) {
    const int error = mwi_os_list(last->path[0] != '\0' ? last->path : ".", add_entry, listings);
    cli_sort(last->entries, last->count, sizeof(entry), compare_entries);
    return error != ENOMEM;
}

/* The folders that were listed last are the likeliest. It is empty if memory has run out. */
static cli_listing listing_of(cli_listings *listings, const char *path) {
    for (size_t i = listings->count; i > 0 && !listings->incomplete; i--) {
        if (strcmp(listings->items[i - 1].path, path) == 0) {
            return listings->items[i - 1];
        }
    }
    cli_listing *added = listings->incomplete ? NULL : CLI_APPEND(listings->items, listings->count);
    if (added != NULL) {
        added->path = strdup(path);
    }
    listings->incomplete = added == NULL || added->path == NULL || !fill(listings, added);
    return listings->incomplete ? (cli_listing){0} : *added;
}

/* What a run writes beside its inputs must not pass for an image with another ending. */
static bool may_stand_in(const char *name, const char *sought) {
    const char *ending = name + cli_stem_length(name);
    const bool is_no_image =
        mw_format_from_path(name) != MW_FORMAT_UNKNOWN ||
        (*ending == '.' && cli_is_among(ending + 1, strlen(ending + 1), "bin|mtl|json|d"));
    return !is_no_image || cli_same_ending(ending, sought + cli_stem_length(sought));
}

static uint64_t hash_below(cli_listings *listings, const char *folder, const char *rest);

static uint64_t hash_within(cli_listings *listings, const char *folder, const char *step,
                            const char *rest) {
    char *inner = cli_format("%s%s/", folder, step);
    listings->incomplete |= inner == NULL;
    const uint64_t hash = inner != NULL ? hash_below(listings, inner, rest) : 0;
    free(inner);
    return hash;
}

/* `rest` is NULL for the last step. The result is a sum, so the order of entries does not count. */
static uint64_t hash_alike(cli_listings *listings, const char *folder, const char *step,
                           const char *rest) {
    const cli_listing listing = listing_of(listings, folder);
    const entry key = {.key = mw_path_stem_key(step)};
    const entry *at = cli_search(&key, listing.entries, listing.count, sizeof key, compare_entries);
    if (at == NULL) {
        return 0;
    }
    while (at > listing.entries && at[-1].key == key.key) {
        at--;
    }
    uint64_t sum = 0;
    for (; at < listing.entries + listing.count && at->key == key.key; at++) {
        if (rest != NULL) {
            sum += hash_within(listings, folder, at->name, rest);
        } else if (may_stand_in(at->name, step)) {
            sum += cli_hash(0, at->name);
        }
    }
    return sum;
}

/* `folder` is empty or ends in a slash. A step that exists as it is spelled is taken as it is. */
static uint64_t hash_below(cli_listings *listings, const char *folder, const char *rest) {
    if (*rest == '\0') {
        return listing_of(listings, folder).subfolders;
    }
    const size_t length = strcspn(rest, "/");
    const char *after = rest[length] == '/' ? rest + length + 1 : NULL;
    char *path = cli_format("%s%.*s/", folder, (int)length, rest);
    if (path == NULL) {
        listings->incomplete = true;
        return 0;
    }
    uint64_t hash = 0;
    if (after != NULL && mwi_os_stat(path).size >= 0) {
        hash = hash_below(listings, path, after);
    } else {
        path[strlen(path) - 1] = '\0';
        hash = hash_alike(listings, folder, path + strlen(folder), after);
    }
    free(path);
    return hash;
}

mwi_stamp cli_stamp_of_absent(cli_listings *listings, const char *path) {
    const mwi_stamp stamp = mwi_os_stat(path);
    return stamp.regular ? stamp
                         : (mwi_stamp){.size = -1, .time = (int64_t)hash_below(listings, "", path)};
}

void cli_listings_free(cli_listings *listings) {
    for (size_t i = 0; i < listings->count; i++) {
        for (size_t k = 0; k < listings->items[i].count; k++) {
            free(listings->items[i].entries[k].name);
        }
        free(listings->items[i].entries);
        free(listings->items[i].path);
    }
    free(listings->items);
    *listings = (cli_listings){0};
}
