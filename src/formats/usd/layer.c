/* The store: its tokens, paths and specs, each found through a hash table. */
#include "formats/usd/layer.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"

#include <stdio.h>

enum {
    FIRST_BUCKETS = 256,
    LONGEST_PATH = 4 * MWI_USD_MAX_DEPTH /* bounds the recursion on paths that arcs lengthen */
};

/* Records are chained through their own first member, so a table costs one pointer for each. */
typedef struct link {
    struct link *next;
    size_t hash;
} link;

typedef struct table {
    link **buckets;
    size_t capacity;
    size_t count;
} table;

typedef struct token_record {
    link link;
    size_t length;
    char text[];
} token_record;

typedef struct path_record {
    link link;
    mwi_usd_path path;
} path_record;

typedef struct spec_record {
    link link;
    const mwi_usd_layer *layer;
    mwi_usd_spec spec;
} spec_record;

typedef struct mwi_usd_tables {
    table tokens;
    table paths;
    table specs;
    MWI_LIST(mwi_blob *) files;
} mwi_usd_tables;

static link *chain(const table *records, size_t hash) {
    return records->capacity > 0 ? records->buckets[hash & (records->capacity - 1)] : NULL;
}

static void insert(table *records, link *record) {
    link **bucket = &records->buckets[record->hash & (records->capacity - 1)];
    record->next = *bucket;
    *bucket = record;
    records->count++;
}

static bool grow(mwi_job *job, table *records) {
    table grown = {.capacity = mwi_max(4 * records->capacity, FIRST_BUCKETS)};
    grown.buckets = mwi_alloc_zeroed(job, grown.capacity, sizeof(link *));
    if (grown.buckets == NULL) {
        return false;
    }
    for (size_t i = 0; i < records->capacity; i++) {
        for (link *record = records->buckets[i], *next = NULL; record != NULL; record = next) {
            next = record->next;
            insert(&grown, record);
        }
    }
    mwi_free(job->ctx, records->buckets);
    *records = grown;
    return true;
}

static void *add_record(mwi_usd_store *store, table *records, size_t hash, size_t size) {
    if (records->count == records->capacity && !grow(store->job, records)) {
        return NULL;
    }
    link *record = mwi_arena_alloc(store->job, store->arena, 1, size);
    if (record != NULL) {
        record->hash = hash;
        insert(records, record);
    }
    return record;
}

static size_t hash_pair(const void *first, const void *second) {
    return (size_t)mwi_hash_mix(mwi_pointer_key(first) << 21, mwi_pointer_key(second));
}

bool mwi_usd_store_open(mwi_usd_store *store, mwi_job *job) {
    static const mwi_usd_path root = {.name = "", .kind = MWI_USD_PATH_ROOT};
    *store = (mwi_usd_store){.job = job, .arena = mwi_arena_create(job, NULL), .root = &root};
    if (store->arena != NULL) {
        store->tables = mwi_arena_alloc(job, store->arena, 1, sizeof *store->tables);
    }
    return store->tables != NULL;
}

void mwi_usd_store_close(mwi_usd_store *store) {
    mwi_usd_tables *tables = store->tables;
    if (tables != NULL) {
        for (size_t i = 0; i < tables->files.count; i++) {
            mwi_blob_release(tables->files.items[i]);
        }
        mwi_free(store->job->ctx, tables->files.items);
        mwi_free(store->job->ctx, tables->tokens.buckets);
        mwi_free(store->job->ctx, tables->paths.buckets);
        mwi_free(store->job->ctx, tables->specs.buckets);
    }
    mwi_arena_release(store->arena);
    *store = (mwi_usd_store){0};
}

/* ---- Tokens ---- */

static mwi_usd_token find_token(const mwi_usd_store *store, size_t hash, const char *text,
                                size_t length) {
    for (const link *at = chain(&store->tables->tokens, hash); at != NULL; at = at->next) {
        const token_record *record = (const token_record *)at;
        if (at->hash == hash && record->length == length &&
            memcmp(record->text, text, length) == 0) {
            return record->text;
        }
    }
    return NULL;
}

mwi_usd_token mwi_usd_find_token(const mwi_usd_store *store, const char *text) {
    if (text == NULL) {
        return NULL;
    }
    const size_t length = strlen(text);
    return find_token(store, (size_t)mwi_hash_bytes(text, length), text, length);
}

mwi_usd_token mwi_usd_intern(mwi_usd_store *store, const char *text, size_t length) {
    const size_t hash = (size_t)mwi_hash_bytes(text, length);
    const mwi_usd_token known = find_token(store, hash, text, length);
    if (known != NULL) {
        return known;
    }
    if (memchr(text, '\0', length) != NULL) {
        return mwi_usd_intern(store, text, strlen(text));
    }
    if (!mwi_utf8_valid(text, length)) {
        const char *mended = mwi_utf8_copy(store->job, store->arena, text, length);
        return mended != NULL ? mwi_usd_intern(store, mended, strlen(mended)) : NULL;
    }
    token_record *record =
        add_record(store, &store->tables->tokens, hash, sizeof *record + length + 1);
    if (record == NULL) {
        return NULL;
    }
    record->length = length;
    return memcpy(record->text, text, length);
}

/* ---- Paths ---- */

const mwi_usd_path *mwi_usd_find_path(const mwi_usd_store *store, const mwi_usd_path *parent,
                                      mwi_usd_path_kind kind, mwi_usd_token name) {
    const size_t hash = hash_pair(parent, name);
    for (const link *at = chain(&store->tables->paths, hash); at != NULL; at = at->next) {
        const mwi_usd_path *path = &((const path_record *)at)->path;
        if (path->parent == parent && path->name == name && path->kind == kind) {
            return path;
        }
    }
    return NULL;
}

const mwi_usd_path *mwi_usd_path_child(mwi_usd_store *store, const mwi_usd_path *parent,
                                       mwi_usd_path_kind kind, mwi_usd_token name) {
    const mwi_usd_path *known = mwi_usd_find_path(store, parent, kind, name);
    if (known != NULL || parent == NULL || name == NULL) {
        return known;
    }
    if (parent->depth >= LONGEST_PATH) {
        mwi_set_error(store->job, MW_ERROR_LIMIT, "%s: a path has more than %d parts",
                      mwi_usd_show(parent).text, LONGEST_PATH);
        return NULL;
    }
    path_record *record =
        add_record(store, &store->tables->paths, hash_pair(parent, name), sizeof *record);
    if (record == NULL) {
        return NULL;
    }
    record->path = (mwi_usd_path){parent, name, parent->depth + 1, kind};
    return &record->path;
}

/* ---- Specs ---- */

mwi_usd_key mwi_usd_key_named(const char *name, size_t length) {
    static const struct {
        const char *text;
        size_t length;
    } names[] = {
#define NAME(key, text) {(text), sizeof(text) - 1},
        MWI_USD_FIELDS(NAME)
#undef NAME
    };
    size_t key = 0;
    while (key < MWI_USD_FIELD_COUNT &&
           (names[key].length != length || memcmp(names[key].text, name, length) != 0)) {
        key++;
    }
    return (mwi_usd_key)key;
}

static mwi_usd_spec *find_spec(const mwi_usd_layer *layer, const mwi_usd_path *path) {
    const size_t hash = hash_pair(layer, path);
    for (link *at = chain(&layer->store->tables->specs, hash); at != NULL; at = at->next) {
        spec_record *record = (spec_record *)at;
        if (record->layer == layer && record->spec.path == path) {
            return &record->spec;
        }
    }
    return NULL;
}

const mwi_usd_spec *mwi_usd_find_spec(const mwi_usd_layer *layer, const mwi_usd_path *path) {
    return layer != NULL && path != NULL ? find_spec(layer, path) : NULL;
}

const mwi_usd_value *mwi_usd_get(const mwi_usd_spec *spec, mwi_usd_key key) {
    for (uint32_t i = 0; spec != NULL && i < spec->field_count; i++) {
        if (spec->fields[i].key == key) {
            return &spec->fields[i].value;
        }
    }
    return NULL;
}

static mwi_usd_spec *new_spec(mwi_usd_layer *layer, const mwi_usd_path *path) {
    mwi_usd_store *store = layer->store;
    spec_record *record =
        add_record(store, &store->tables->specs, hash_pair(layer, path), sizeof *record);
    if (record == NULL) {
        return NULL;
    }
    record->layer = layer;
    record->spec.path = path;
    layer->spec_count++;
    return &record->spec;
}

mwi_usd_spec *mwi_usd_add_spec(mwi_usd_layer *layer, mwi_usd_spec *parent,
                               const mwi_usd_path *path) {
    if (parent == NULL || path == NULL) {
        return NULL;
    }
    mwi_usd_spec *spec = find_spec(layer, path);
    if (spec != NULL) {
        return spec;
    }
    spec = new_spec(layer, path);
    if (spec != NULL) {
        mwi_usd_specs *list = path->kind == MWI_USD_PATH_PROPERTY      ? &parent->properties
                              : path->kind == MWI_USD_PATH_VARIANT_SET ? &parent->variant_sets
                                                                       : &parent->children;
        *(list->last != NULL ? &list->last->next : &list->first) = spec;
        list->last = spec;
    }
    return spec;
}

mwi_usd_layer *mwi_usd_layer_create(mwi_usd_store *store, const char *name, mwi_slice bytes) {
    mwi_job *job = store->job;
    mwi_usd_layer *layer = mwi_arena_alloc(job, store->arena, 1, sizeof *layer);
    if (layer == NULL || !MWI_ADD(job, &store->tables->files, mwi_blob_retain(bytes.blob))) {
        return NULL;
    }
    *layer = (mwi_usd_layer){store, mwi_arena_string(job, store->arena, name), bytes, NULL, 0};
    layer->root = new_spec(layer, store->root);
    return mwi_ok(job) ? layer : NULL;
}

bool mwi_usd_layer_fail(mwi_job *job, const mwi_usd_layer *layer, mw_status status,
                        const char *place, const char *format, ...) {
    enum {
        LONGEST_NAME = 100
    };
    char named[LONGEST_NAME + 64];
    if (layer->name != NULL && !mwi_same_string(layer->name, job->subject)) {
        const size_t length = strlen(layer->name);
        const size_t cut = length - mwi_min(length, LONGEST_NAME);
        snprintf(named, sizeof named, "%s%.100s%s%.56s", cut > 0 ? "..." : "", layer->name + cut,
                 place != NULL ? ": " : "", mwi_name_or_empty(place));
        place = named;
    }
    va_list arguments;
    va_start(arguments, format);
    mwi_fail_at(job, status, place, format, arguments);
    va_end(arguments);
    return false;
}
