/* The table of paths: a tree, each of whose rows adds an element to the path of its parent. */
#include "formats/usd/crate/crate.h"

#include "base/sizes.h"

#include <inttypes.h>

/* Positions are row numbers, or in a plain table offsets in the file. */
typedef struct path_row {
    uint32_t index;
    uint32_t token;
    bool is_property;
    bool has_child;
    bool has_sibling;
    uint64_t child;
    uint64_t sibling;
} path_row;

typedef struct pending_row {
    uint64_t position;
    mwi_crate_path *parent; /* NULL for the root */
} pending_row;

typedef struct path_tree {
    mwi_crate *crate;
    const mwi_crate_cursor *in;
    mwi_crate_column indices;
    mwi_crate_column elements; /* tokens, negated for a property */
    mwi_crate_column jumps;
    MWI_LIST(pending_row) pending;
} path_tree;

/* ---- Rows ---- */

static path_row compressed_row(const path_tree *tree, uint64_t position) {
    if (!mwi_crate_has_row(tree->in, position, tree->jumps.count, "row")) {
        return (path_row){0};
    }
    const uint32_t element = tree->elements.items[position];
    const int32_t jump = (int32_t)tree->jumps.items[position];
    const bool is_property = (int32_t)element < 0;
    return (path_row){
        .index = tree->indices.items[position],
        .token = is_property ? 0 - element : element,
        .is_property = is_property,
        .has_child = jump > 0 || jump == MWI_CRATE_JUMP_CHILD,
        .has_sibling = jump >= MWI_CRATE_JUMP_SIBLING,
        .child = position + 1,
        .sibling = position + (jump > 0 ? (uint64_t)jump : 1),
    };
}

static path_row plain_row(const path_tree *tree, uint64_t position) {
    mwi_crate_cursor in = mwi_crate_seek(tree->in, position, "a path");
    mwi_crate_take(&in, tree->crate->version < MWI_CRATE_UNPADDED_ROWS, 4);
    path_row row = {0};
    row.index = mwi_crate_u32(&in);
    row.token = mwi_crate_u32(&in);
    const uint32_t flags = mwi_crate_u32(&in);
    row.has_child = (flags & 1) != 0;
    row.has_sibling = (flags & 2) != 0;
    row.is_property = (flags & 4) != 0;
    row.sibling = row.has_child && row.has_sibling ? mwi_crate_u64(&in) : in.at;
    row.child = in.at;
    return row;
}

/* ---- Elements ---- */

/* "{paint=red}" is a variant, and "{paint=}" its set. */
static const mwi_usd_path *add_selection(const path_tree *tree, const mwi_usd_path *parent,
                                         const char *text) {
    mwi_usd_store *store = tree->crate->store;
    const char *equals = strchr(text, '=');
    const char *last = text + strlen(text) - 1;
    if (equals == NULL || *last != '}') {
        mwi_crate_set_error(tree->in, MW_ERROR_MALFORMED, "a variant of %s is not {set=name}",
                            mwi_usd_show(parent).text);
        return NULL;
    }
    const mwi_usd_token set_name = mwi_usd_intern(store, text + 1, (size_t)(equals - text - 1));
    const mwi_usd_path *set = mwi_usd_path_child(store, parent, MWI_USD_PATH_VARIANT_SET, set_name);
    if (equals + 1 == last) {
        return set;
    }
    const mwi_usd_token name = mwi_usd_intern(store, equals + 1, (size_t)(last - equals - 1));
    return mwi_usd_path_child(store, set, MWI_USD_PATH_VARIANT, name);
}

/* NULL for what lies within a property: its targets, and their attributes. */
static const mwi_usd_path *add_element(const path_tree *tree, const mwi_usd_path *parent,
                                       path_row row) {
    const mwi_usd_token name = mwi_crate_token_at(tree->crate, tree->in, row.token);
    if (name == NULL || parent == NULL || parent->kind == MWI_USD_PATH_PROPERTY ||
        parent->kind == MWI_USD_PATH_VARIANT_SET) {
        return NULL;
    }
    if (row.is_property) {
        return mwi_usd_path_child(tree->crate->store, parent, MWI_USD_PATH_PROPERTY, name);
    }
    if (parent->depth >= MWI_USD_MAX_DEPTH) {
        mwi_crate_set_error(tree->in, MW_ERROR_LIMIT, "prims nest past the limit of %d, at %s",
                            MWI_USD_MAX_DEPTH, mwi_usd_show(parent).text);
        return NULL;
    }
    return name[0] == '{' ? add_selection(tree, parent, name)
                          : mwi_usd_path_child(tree->crate->store, parent, MWI_USD_PATH_PRIM, name);
}

/* ---- The tree ---- */

/* No row is visited twice, since it would define its path again. */
static mwi_crate_path *define_path(const path_tree *tree, path_row row, mwi_crate_path *parent) {
    mwi_crate *crate = tree->crate;
    if (!mwi_crate_has_row(tree->in, row.index, crate->path_count, "path")) {
        return NULL;
    }
    mwi_crate_path *path = &crate->paths[row.index];
    if (path->is_defined) {
        mwi_crate_set_error(tree->in, MW_ERROR_MALFORMED, "path %" PRIu32 " is defined twice",
                            row.index);
        return NULL;
    }
    *path = (mwi_crate_path){.path = crate->store->root, .token = row.token, .is_defined = true};
    if (parent != NULL) {
        path->path = add_element(tree, parent->path, row);
        path->next_sibling = parent->first_child;
        parent->first_child = row.index + 1;
    }
    return mwi_ok(crate->job) ? path : NULL;
}

static bool walk(path_tree *tree, uint64_t first,
                 path_row (*row_at)(const path_tree *tree, uint64_t position)) {
    mwi_job *job = tree->crate->job;
    pending_row next = {first, NULL};
    for (;;) {
        const path_row row = row_at(tree, next.position);
        mwi_crate_path *path = define_path(tree, row, next.parent);
        if (path == NULL) {
            return false;
        }
        if (next.parent == NULL && row.has_sibling) {
            return mwi_crate_malformed(tree->in, "the root has a sibling");
        }
        if (row.has_child && row.has_sibling &&
            !MWI_ADD(job, &tree->pending, (pending_row){row.sibling, next.parent})) {
            return false;
        }
        if (row.has_child) {
            next = (pending_row){row.child, path};
        } else if (row.has_sibling) {
            next.position = row.sibling;
        } else if (tree->pending.count > 0) {
            next = tree->pending.items[--tree->pending.count];
        } else {
            return true;
        }
    }
}

static bool add_paths(path_tree *tree, uint64_t count) {
    mwi_crate *crate = tree->crate;
    if (!mwi_crate_charge(tree->in, count, crate->job->ctx->opts.max_objects,
                          sizeof(mwi_usd_path) + sizeof(mwi_usd_spec))) {
        return false;
    }
    crate->path_count = (size_t)count;
    crate->paths = mwi_alloc_zeroed(crate->job, crate->path_count, sizeof *crate->paths);
    return crate->paths != NULL;
}

/* The empty path has a number and no row. */
static bool check_count(const mwi_crate_cursor *in, uint64_t count, uint64_t most_rows) {
    return count <= most_rows + 1 ||
           mwi_crate_malformed(in, "%s claims %" PRIu64 " paths, but has room for %" PRIu64,
                               in->what, count, most_rows);
}

static bool read_tree(path_tree *tree, mwi_crate_cursor *in) {
    const uint64_t count = mwi_crate_u64(in);
    if (tree->crate->version < MWI_CRATE_COMPRESSED_SECTIONS) {
        return check_count(in, count, (in->layer->bytes.size - in->at) / 12) &&
               add_paths(tree, count) && (count == 0 || walk(tree, in->at, plain_row));
    }
    const uint64_t rows = mwi_crate_u64(in);
    return mwi_crate_read_column(in, rows, &tree->indices) &&
           mwi_crate_read_column(in, rows, &tree->elements) &&
           mwi_crate_read_column(in, rows, &tree->jumps) && check_count(in, count, rows) &&
           add_paths(tree, count) && (rows == 0 || walk(tree, 0, compressed_row));
}

bool mwi_crate_read_paths(mwi_crate *crate, mwi_crate_cursor *in) {
    path_tree tree = {.crate = crate, .in = in};
    const bool ok = read_tree(&tree, in);
    mwi_free(crate->job->ctx, tree.indices.items);
    mwi_free(crate->job->ctx, tree.elements.items);
    mwi_free(crate->job->ctx, tree.jumps.items);
    mwi_free(crate->job->ctx, tree.pending.items);
    return ok;
}
