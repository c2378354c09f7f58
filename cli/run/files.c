#include "run/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int cli_compare_identities(const void *a, const void *b) {
    return memcmp(a, b, sizeof(mwi_file_id));
}

bool cli_identities_add(cli_identities *set, const mwi_stamp *stamp) {
    mwi_file_id *added = CLI_APPEND(set->items, set->count);
    if (added != NULL) {
        *added = stamp->identity;
    }
    return added != NULL;
}

void cli_identities_sort(cli_identities *set) {
    cli_sort(set->items, set->count, sizeof *set->items, cli_compare_identities);
}

bool cli_identities_have(const cli_identities *set, const mwi_stamp *stamp) {
    return stamp->size >= 0 && cli_search(&stamp->identity, set->items, set->count,
                                          sizeof *set->items, cli_compare_identities) != NULL;
}

bool cli_is_same_file(const char *path, const char *other) {
    const mwi_stamp stamps[2] = {mwi_os_stat(path), mwi_os_stat(other)};
    return stamps[0].size >= 0 &&
           cli_compare_identities(&stamps[0].identity, &stamps[1].identity) == 0;
}

bool cli_files_add(cli_files *files, char *path, mw_file_use use, mwi_stamp stamp) {
    cli_file *file = path != NULL ? CLI_APPEND(files->items, files->count) : NULL;
    if (file == NULL) {
        free(path);
        files->incomplete = true;
        return false;
    }
    *file = (cli_file){path, use, stamp};
    return true;
}

uint64_t cli_files_size(const cli_files *files, mw_file_use use) {
    uint64_t size = 0;
    for (size_t i = 0; i < files->count; i++) {
        const cli_file *file = &files->items[i];
        size += file->use == use && file->stamp.size > 0 ? (uint64_t)file->stamp.size : 0;
    }
    return size;
}

void cli_files_free(cli_files *files) {
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i].path);
    }
    free(files->items);
    *files = (cli_files){0};
}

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

/* What a run writes beside its inputs must not be taken for an image with another ending. */
static bool may_substitute(const char *name, const char *sought) {
    const char *ending = name + cli_stem_length(name);
    const bool is_no_image =
        mw_format_from_path(name) != MW_FORMAT_UNKNOWN ||
        (*ending == '.' && cli_is_among(ending + 1, strlen(ending + 1), "bin|mtl|json|d"));
    return !is_no_image || cli_same_ending(ending, sought + cli_stem_length(sought));
}

static uint64_t hash_below(cli_listings *listings, const char *folder, const char *rest);

static uint64_t hash_within(cli_listings *listings, const char *folder, const char *component,
                            const char *rest) {
    char *inner = cli_format("%s%s/", folder, component);
    listings->incomplete |= inner == NULL;
    const uint64_t hash = inner != NULL ? hash_below(listings, inner, rest) : 0;
    free(inner);
    return hash;
}

/* `rest` is NULL for the last component. The result is a sum, so the order of entries does not
 * count. */
static uint64_t hash_similar(cli_listings *listings, const char *folder, const char *component,
                             const char *rest) {
    const cli_listing listing = listing_of(listings, folder);
    const entry key = {.key = mw_path_stem_key(component)};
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
        } else if (may_substitute(at->name, component)) {
            sum += cli_hash(0, at->name);
        }
    }
    return sum;
}

/* `folder` is empty, a root, or ends in a slash. A component that exists is followed as spelled. */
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
        hash = hash_similar(listings, folder, path + strlen(folder), after);
    }
    free(path);
    return hash;
}

mwi_stamp cli_stamp_of_absent(cli_listings *listings, const char *path) {
    const mwi_stamp stamp = mwi_os_stat(path);
    if (stamp.regular) {
        return stamp;
    }
    char *root = cli_format("%.*s", (int)mwi_os_root_length(path), path);
    listings->incomplete |= root == NULL;
    const uint64_t hash = root != NULL ? hash_below(listings, root, path + strlen(root)) : 0;
    free(root);
    return (mwi_stamp){.size = -1, .time = (int64_t)hash};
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
