/* From a crate's table of specs, which has no order, to the tree of a layer. A spec's fields name
 * its children, and so give their order. */
#include "formats/usd/crate/crate.h"

enum {
    CHILD_LIST_COUNT = 4,

    /* Fields that only a crate has follow those of a layer. */
    FIRST_CHILD_LIST = MWI_USD_FIELD_COUNT + 1,
    SUB_LAYER_OFFSETS = FIRST_CHILD_LIST + CHILD_LIST_COUNT,
    KEY_COUNT,
    KEY_NOT_KNOWN_YET = UINT8_MAX
};

static const struct {
    const char *field;
    mwi_usd_path_kind kind;
} child_lists[CHILD_LIST_COUNT] = {
    {"primChildren", MWI_USD_PATH_PRIM},
    {"properties", MWI_USD_PATH_PROPERTY},
    {"variantSetChildren", MWI_USD_PATH_VARIANT_SET},
    {"variantChildren", MWI_USD_PATH_VARIANT},
};

typedef struct name_list {
    const mwi_usd_token *items;
    size_t count;
} name_list;

typedef struct field_set {
    const mwi_usd_field *fields;
    uint32_t count;
    const name_list *children; /* for each of child_lists, or NULL if it has none */
} field_set;

typedef struct tree_builder {
    mwi_crate *crate;
    mwi_job *job;
    uint8_t *key_by_token;
    MWI_LIST(field_set) sets;
    uint32_t *set_by_start; /* its place in `sets` plus 1, once it has been read */
    mwi_map row_by_path;
    mwi_usd_spec **spec_by_row; /* once it is in the tree */
    size_t strays;              /* names of children that have no spec, or are repeats */
} tree_builder;

/* ---- Fields ---- */

static uint8_t key_named(const char *name) {
    for (unsigned i = 0; i < CHILD_LIST_COUNT; i++) {
        if (strcmp(name, child_lists[i].field) == 0) {
            return (uint8_t)(FIRST_CHILD_LIST + i);
        }
    }
    return strcmp(name, "subLayerOffsets") == 0 ? SUB_LAYER_OFFSETS
                                                : (uint8_t)mwi_usd_key_named(name, strlen(name));
}

static uint8_t key_of(const tree_builder *builder, uint32_t field) {
    const uint32_t token = builder->crate->field_names.items[field];
    if (builder->key_by_token[token] == KEY_NOT_KNOWN_YET) {
        builder->key_by_token[token] = key_named(builder->crate->tokens[token].text);
    }
    return builder->key_by_token[token];
}

/* Reads the fields that are kept, and takes the first of any that is repeated. */
static bool read_fields(const tree_builder *builder, uint32_t start, field_set *set) {
    mwi_crate *crate = builder->crate;
    mwi_usd_field fields[MWI_USD_FIELD_COUNT];
    fields[0] = (mwi_usd_field){0}; /* for GCC, which sees an empty set copied */
    name_list children[CHILD_LIST_COUNT] = {0};
    bool is_present[KEY_COUNT] = {[MWI_USD_FIELD_COUNT] = true};
    bool has_children = false;
    mwi_usd_value offsets = {0};
    for (const uint32_t *field = &crate->field_sets.items[start];
         *field != MWI_CRATE_END_OF_FIELD_SET; field++) {
        const uint8_t key = key_of(builder, *field);
        mwi_usd_value value;
        if (is_present[key]) {
            continue;
        }
        is_present[key] = true;
        if (!mwi_crate_read_value(crate, crate->field_reps[*field], &value)) {
            return false;
        }
        if (key < MWI_USD_FIELD_COUNT) {
            fields[set->count++] = (mwi_usd_field){key, value};
        } else if (key == SUB_LAYER_OFFSETS) {
            offsets = value;
        } else if (value.type == MWI_USD_TEXTS) {
            children[key - FIRST_CHILD_LIST] = (name_list){value.texts, value.count};
            has_children = true;
        }
    }
    const bool is_root = builder->sets.count == 1; /* whose fields are read first */
    for (uint32_t i = 0; is_root && i < set->count; i++) {
        if (fields[i].key == MWI_USD_FIELD_SUB_LAYERS) {
            mwi_crate_join_sublayers(crate, &offsets, &fields[i].value);
        }
    }
    mwi_arena *arena = crate->store->arena;
    set->fields = mwi_arena_copy(builder->job, arena, fields, set->count, sizeof *fields);
    if (has_children) {
        set->children = mwi_arena_copy(builder->job, arena, children, 1, sizeof children);
    }
    return mwi_ok(builder->job);
}

/* It is good until the next call. */
static const field_set *field_set_of(tree_builder *builder, size_t row) {
    const mwi_crate *crate = builder->crate;
    const uint32_t start = crate->spec_field_sets.items[row];
    if (!mwi_crate_has_row(&crate->specs_place, start, crate->field_sets.count, "field set")) {
        return NULL;
    }
    if (builder->set_by_start[start] == 0) {
        if (start > 0 && crate->field_sets.items[start - 1] != MWI_CRATE_END_OF_FIELD_SET) {
            mwi_crate_set_error(&crate->specs_place, MW_ERROR_MALFORMED,
                                "spec %zu starts in the middle of a field set", row);
            return NULL;
        }
        field_set *set = MWI_PUSH(builder->job, &builder->sets);
        if (set == NULL || !read_fields(builder, start, set)) {
            return NULL;
        }
        builder->set_by_start[start] = (uint32_t)builder->sets.count;
    }
    return &builder->sets.items[builder->set_by_start[start] - 1];
}

/* ---- Specs ---- */

static const mwi_usd_path *path_of(const tree_builder *builder, size_t row) {
    mwi_crate *crate = builder->crate;
    return mwi_crate_path_at(crate, &crate->specs_place, crate->spec_paths.items[row]);
}

static bool index_specs(tree_builder *builder) {
    const mwi_crate *crate = builder->crate;
    for (size_t row = 0; row < crate->spec_paths.count && mwi_ok(builder->job); row++) {
        const mwi_usd_path *path = path_of(builder, row);
        const size_t before = builder->row_by_path.count;
        if (path != NULL &&
            mwi_map_set(builder->job, &builder->row_by_path, mwi_pointer_key(path),
                        (mw_index)row) &&
            builder->row_by_path.count == before) {
            return mwi_crate_malformed(&crate->specs_place, "%s has two specs",
                                       mwi_usd_show(path).text);
        }
    }
    return mwi_ok(builder->job);
}

static mw_index row_of(const tree_builder *builder, const mwi_usd_path *path) {
    return path != NULL ? mwi_map_get(&builder->row_by_path, mwi_pointer_key(path)) : MW_NONE;
}

static bool fill_spec(tree_builder *builder, mwi_usd_spec *spec, size_t row);

/* OpenUSD passes over a name that leads nowhere. Specs may share a list of names, so the number of
 * those is bounded. */
static bool add_child(tree_builder *builder, mwi_usd_spec *parent, mwi_usd_path_kind kind,
                      mwi_usd_token name) {
    mwi_crate *crate = builder->crate;
    const mwi_usd_path *path = mwi_usd_find_path(crate->store, parent->path, kind, name);
    const mw_index row = row_of(builder, path);
    if (row == MW_NONE || builder->spec_by_row[row] != NULL) {
        return ++builder->strays <= crate->layer->bytes.size ||
               mwi_crate_malformed(&crate->specs_place, "%s names children that it does not have",
                                   mwi_usd_show(parent->path).text);
    }
    return fill_spec(builder, mwi_usd_add_spec(crate->layer, parent, path), row);
}

/* The depth of paths bounds the recursion. */
static bool fill_spec(tree_builder *builder, mwi_usd_spec *spec, size_t row) {
    const field_set *set = spec != NULL ? field_set_of(builder, row) : NULL;
    if (set == NULL) {
        return false;
    }
    builder->spec_by_row[row] = spec;
    spec->fields = set->fields;
    spec->field_count = set->count;
    spec->is_relationship = builder->crate->spec_types.items[row] == MWI_CRATE_RELATIONSHIP_SPEC;
    const name_list *children = set->children;
    for (size_t list = 0; children != NULL && list < CHILD_LIST_COUNT; list++) {
        for (size_t i = 0; i < children[list].count; i++) {
            if (!add_child(builder, spec, child_lists[list].kind, children[list].items[i])) {
                return false;
            }
        }
    }
    return true;
}

/* OpenUSD finds a property by its path, even if its prim does not list it. */
static bool add_unlisted_properties(tree_builder *builder) {
    for (size_t row = 0; row < builder->crate->spec_paths.count && mwi_ok(builder->job); row++) {
        const mwi_usd_path *path = builder->spec_by_row[row] == NULL ? path_of(builder, row) : NULL;
        if (path != NULL && path->kind == MWI_USD_PATH_PROPERTY) {
            const mw_index owner = row_of(builder, path->parent);
            if (owner != MW_NONE && builder->spec_by_row[owner] != NULL) {
                add_child(builder, builder->spec_by_row[owner], path->kind, path->name);
            }
        }
    }
    return mwi_ok(builder->job);
}

static bool build_tree(tree_builder *builder) {
    const mwi_crate *crate = builder->crate;
    builder->key_by_token = mwi_alloc(builder->job, crate->token_count, 1);
    builder->set_by_start =
        mwi_alloc_zeroed(builder->job, crate->field_sets.count, sizeof(uint32_t));
    builder->spec_by_row =
        mwi_alloc_zeroed(builder->job, crate->spec_paths.count, sizeof(mwi_usd_spec *));
    if (builder->key_by_token == NULL || builder->set_by_start == NULL ||
        builder->spec_by_row == NULL || !index_specs(builder)) {
        return false;
    }
    memset(builder->key_by_token, KEY_NOT_KNOWN_YET, crate->token_count);
    const mw_index root = row_of(builder, crate->store->root);
    if (root == MW_NONE) {
        return crate->spec_paths.count == 0 ||
               mwi_crate_malformed(&crate->specs_place, "there is no spec for the root");
    }
    return fill_spec(builder, crate->layer->root, root) && add_unlisted_properties(builder);
}

bool mwi_usd_read_crate(mwi_usd_layer *layer) {
    mwi_job *job = layer->store->job;
    mwi_crate crate = {.job = job, .store = layer->store, .layer = layer};
    tree_builder builder = {.crate = &crate, .job = job};
    const bool ok =
        mwi_crate_read_sections(&crate) && mwi_crate_add_storages(&crate) && build_tree(&builder);
    mwi_free(job->ctx, builder.key_by_token);
    mwi_free(job->ctx, builder.sets.items);
    mwi_free(job->ctx, builder.set_by_start);
    mwi_free(job->ctx, (void *)builder.spec_by_row);
    mwi_map_free(job->ctx, &builder.row_by_path);
    mwi_free(job->ctx, crate.known.items);
    mwi_map_free(job->ctx, &crate.known_by_rep);
    mwi_crate_free_sections(&crate);
    return ok;
}
