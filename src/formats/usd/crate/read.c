/* From a crate's table of specs, which has no order, to the tree of a layer. A spec's fields name
 * its children, and so give their order. */
#include "formats/usd/crate/crate.h"

#include "base/bytes.h"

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

typedef struct field_set {
    const mwi_usd_field *fields;
    uint32_t count;
    uint32_t children[CHILD_LIST_COUNT]; /* the field that has each list */
} field_set;

/* What a path leads to. */
typedef struct spec_slot {
    uint32_t row;
    bool is_in_tree;
} spec_slot;

typedef struct pending_spec {
    mwi_usd_spec *spec;
    uint32_t path;
} pending_spec;

/* Here a path, a row or a field is its index plus 1, so that 0 is none. */
typedef struct tree_builder {
    mwi_crate *crate;
    mwi_job *job;
    uint8_t *key_by_token;
    MWI_LIST(field_set) sets;
    uint32_t *set_by_start; /* once it has been read */
    spec_slot *slots;       /* for each path */
    MWI_LIST(pending_spec) pending;

    /* A child is found by the number of its name, which spares a large file many cache misses. The
     * map is for the rest: variants, and names that the table of tokens repeats. */
    uint32_t *child_by_token;
    mwi_map child_by_path;
    size_t strays; /* names of children that have no spec, or are repeats */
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
    uint32_t field_by_key[KEY_COUNT] = {0};
    uint8_t keys[MWI_USD_FIELD_COUNT] = {0};
    for (size_t i = start; crate->field_sets.items[i] != MWI_CRATE_END_OF_FIELD_SET; i++) {
        const uint8_t key = key_of(builder, crate->field_sets.items[i]);
        if (field_by_key[key] == 0) {
            field_by_key[key] = crate->field_sets.items[i] + 1;
            if (key < MWI_USD_FIELD_COUNT) {
                keys[set->count++] = key;
            }
        }
    }
    memcpy(set->children, &field_by_key[FIRST_CHILD_LIST], sizeof set->children);
    mwi_usd_field *fields =
        mwi_crate_alloc(crate, &crate->fields_place, set->count, sizeof *fields);
    set->fields = fields;
    for (size_t i = 0; fields != NULL && i < set->count; i++) {
        fields[i].key = keys[i];
        mwi_crate_read_value(crate, crate->field_reps[field_by_key[keys[i]] - 1], &fields[i].value);
        /* The root's fields are read first. */
        if (keys[i] == MWI_USD_FIELD_SUB_LAYERS && builder->sets.count == 1 && mwi_ok(crate->job)) {
            const uint32_t offsets = field_by_key[SUB_LAYER_OFFSETS];
            mwi_crate_join_sublayers(crate, offsets > 0 ? crate->field_reps[offsets - 1] : 0,
                                     &fields[i].value);
        }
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

/* ---- Children ---- */

static const mwi_crate_path *path_at(const tree_builder *builder, uint32_t path) {
    return &builder->crate->paths[path - 1];
}

static bool is_child(const tree_builder *builder, uint32_t child, const mwi_usd_spec *parent,
                     mwi_usd_path_kind kind) {
    const mwi_usd_path *path = child > 0 ? path_at(builder, child)->path : NULL;
    return path != NULL && path->parent == parent->path && path->kind == kind;
}

static bool add_child(tree_builder *builder, mwi_usd_spec *parent, uint32_t child) {
    spec_slot *slot = &builder->slots[child - 1];
    if (slot->row == 0 || slot->is_in_tree) {
        return false;
    }
    slot->is_in_tree = true;
    mwi_usd_spec *spec =
        mwi_usd_add_spec(builder->crate->layer, parent, path_at(builder, child)->path);
    return MWI_ADD(builder->job, &builder->pending, (pending_spec){spec, child});
}

/* In the table, a variant is a sibling of its set, and so is in the map by the time of its turn. */
static void map_children(tree_builder *builder, uint32_t parent) {
    for (uint32_t child = path_at(builder, parent)->first_child; child > 0;
         child = path_at(builder, child)->next_sibling) {
        mwi_map_set(builder->job, &builder->child_by_path,
                    mwi_pointer_key(path_at(builder, child)->path), child);
    }
}

static uint32_t look_up_child(const tree_builder *builder, const mwi_crate_cursor *in,
                              const mwi_usd_spec *parent, mwi_usd_path_kind kind, uint32_t token) {
    const mwi_usd_token name = mwi_crate_token_at(builder->crate, in, token);
    const mwi_usd_path *path = mwi_usd_find_path(builder->crate->store, parent->path, kind, name);
    const mw_index child =
        path != NULL ? mwi_map_get(&builder->child_by_path, mwi_pointer_key(path)) : MW_NONE;
    return child != MW_NONE ? child : 0;
}

/* OpenUSD passes over a name that leads nowhere. Specs may share a list of names, so the number of
 * those is bounded. */
static bool add_listed(tree_builder *builder, pending_spec parent, mwi_usd_path_kind kind,
                       uint64_t rep) {
    const mwi_crate *crate = builder->crate;
    if (mwi_crate_type_of(rep) != MWI_CRATE_TOKEN_VECTOR) {
        return mwi_crate_malformed(&crate->fields_place, "the children of %s are no list of tokens",
                                   mwi_usd_show(parent.spec->path).text);
    }
    mwi_crate_cursor in =
        mwi_crate_seek(&crate->fields_place, mwi_crate_payload(rep), "a list of children");
    const size_t count = in.start > 0 ? mwi_crate_count(&in, 4) : 0;
    const uint8_t *names = mwi_crate_take(&in, count, 4);
    bool is_mapped = false;
    for (size_t i = 0; i < count && mwi_ok(builder->job); i++) {
        const uint32_t token = mwi_load_u32(names + 4 * i);
        uint32_t child = token < crate->token_count ? builder->child_by_token[token] : 0;
        if (!is_child(builder, child, parent.spec, kind)) {
            if (!is_mapped) {
                map_children(builder, parent.path);
                is_mapped = true;
            }
            child = look_up_child(builder, &in, parent.spec, kind, token);
        }
        if ((child == 0 || !add_child(builder, parent.spec, child)) &&
            ++builder->strays > crate->layer->bytes.size) {
            return mwi_crate_malformed(&in, "%s names children that it does not have",
                                       mwi_usd_show(parent.spec->path).text);
        }
    }
    return mwi_ok(builder->job);
}

static bool add_children(tree_builder *builder, pending_spec parent, const field_set *set) {
    const uint32_t first = path_at(builder, parent.path)->first_child;
    for (uint32_t child = first; child > 0; child = path_at(builder, child)->next_sibling) {
        builder->child_by_token[path_at(builder, child)->token] = child;
    }
    for (size_t i = 0; i < CHILD_LIST_COUNT; i++) {
        if (set->children[i] > 0 && !add_listed(builder, parent, child_lists[i].kind,
                                                builder->crate->field_reps[set->children[i] - 1])) {
            return false;
        }
    }
    /* OpenUSD finds a property by its path, even if its prim does not list it. */
    for (uint32_t child = first; child > 0; child = path_at(builder, child)->next_sibling) {
        if (!builder->slots[child - 1].is_in_tree &&
            is_child(builder, child, parent.spec, MWI_USD_PATH_PROPERTY)) {
            add_child(builder, parent.spec, child);
        }
    }
    return mwi_ok(builder->job);
}

/* ---- Specs ---- */

static bool fill_spec(tree_builder *builder, pending_spec next) {
    const size_t row = builder->slots[next.path - 1].row - 1;
    builder->crate->owner = next.spec->path;
    const field_set *set = field_set_of(builder, row);
    if (set == NULL) {
        return false;
    }
    next.spec->fields = set->fields;
    next.spec->field_count = set->count;
    next.spec->is_relationship =
        builder->crate->spec_types.items[row] == MWI_CRATE_RELATIONSHIP_SPEC;
    return add_children(builder, next, set);
}

/* Gives each path its row, and makes the root pending. */
static bool index_specs(tree_builder *builder) {
    mwi_crate *crate = builder->crate;
    for (uint32_t row = 0; row < crate->spec_paths.count && mwi_ok(builder->job); row++) {
        const uint32_t index = crate->spec_paths.items[row];
        const mwi_usd_path *path = mwi_crate_path_at(crate, &crate->specs_place, index);
        if (path == NULL) {
            continue;
        }
        if (builder->slots[index].row > 0) {
            return mwi_crate_malformed(&crate->specs_place, "%s has two specs",
                                       mwi_usd_show(path).text);
        }
        builder->slots[index].row = row + 1;
        if (path == crate->store->root) {
            MWI_ADD(builder->job, &builder->pending, (pending_spec){crate->layer->root, index + 1});
        }
    }
    if (builder->pending.count == 0 && crate->spec_paths.count > 0) {
        return mwi_crate_malformed(&crate->specs_place, "there is no spec for the root");
    }
    return mwi_ok(builder->job);
}

static bool build_tree(tree_builder *builder) {
    const mwi_crate *crate = builder->crate;
    mwi_job *job = builder->job;
    builder->key_by_token = mwi_alloc(job, crate->token_count, 1);
    builder->child_by_token = mwi_alloc_zeroed(job, crate->token_count, sizeof(uint32_t));
    builder->set_by_start = mwi_alloc_zeroed(job, crate->field_sets.count, sizeof(uint32_t));
    builder->slots = mwi_alloc_zeroed(job, crate->path_count, sizeof *builder->slots);
    if (builder->key_by_token == NULL || builder->child_by_token == NULL ||
        builder->set_by_start == NULL || builder->slots == NULL) {
        return false;
    }
    memset(builder->key_by_token, KEY_NOT_KNOWN_YET, crate->token_count);
    bool ok = index_specs(builder);
    while (ok && builder->pending.count > 0) {
        ok = fill_spec(builder, builder->pending.items[--builder->pending.count]);
    }
    return ok;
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
    mwi_free(job->ctx, builder.slots);
    mwi_free(job->ctx, builder.pending.items);
    mwi_free(job->ctx, builder.child_by_token);
    mwi_map_free(job->ctx, &builder.child_by_path);
    mwi_free(job->ctx, crate.known.items);
    mwi_map_free(job->ctx, &crate.known_by_rep);
    mwi_crate_free_sections(&crate);
    return ok;
}
