/* Resolves instances to their source objects, and counts the expanded tree before building it. */
#include "base/sizes.h"
#include "formats/alembic/archive.h"

/* An entry of the depth-first stack. */
typedef struct visit {
    mw_index object;
    mw_index counted;
    uint64_t size;
} visit;

typedef MWI_LIST(visit) visits;

/* Many instances can share one stored path, so its length is limited to bound the work. */
#define LONGEST_PATH 16384

#define BEING_COUNTED UINT64_MAX
#define BEING_RESOLVED (MW_NONE - 1)

static uint64_t child_key(mw_index parent, const char *name, size_t length) {
    return mwi_hash_mix(mwi_hash_bytes(name, length), parent);
}

static bool index_children(const mwi_abc_archive *archive, mwi_map *children) {
    for (mw_index parent = 0; parent < archive->objects.count; parent++) {
        const mwi_abc_object *object = &archive->objects.items[parent];
        for (mw_index i = object->first_child; i < object->first_child + object->child_count; i++) {
            const char *name = archive->objects.items[i].name;
            if (!mwi_map_set(archive->job, children, child_key(parent, name, strlen(name)), i)) {
                return false;
            }
        }
    }
    return true;
}

/* MW_NONE reports failure. */
static mw_index resolve(mwi_abc_archive *archive, const mwi_map *children, mw_index index,
                        size_t depth) {
    mwi_abc_object *link = &archive->objects.items[index];
    if (link->target == BEING_RESOLVED || depth > archive->job->ctx->opts.max_nesting) {
        mwi_abc_set_error(archive, link->header, "instance \"%s\" leads round a loop", link->name);
        return MW_NONE;
    }
    if (link->target != MW_NONE) {
        return link->target;
    }
    link->target = BEING_RESOLVED;
    const mwi_abc_sample source =
        mwi_abc_sample_at(archive, mwi_abc_member(&link->properties, ".instanceSource"), 0);
    if (source.count > LONGEST_PATH) {
        mwi_abc_set_error(archive, link->header, "instance \"%s\" has a path of %zu bytes",
                          link->name, source.count);
        return MW_NONE;
    }
    const char *path = (const char *)source.data;
    mw_index at = 0;
    size_t start = 0;
    for (size_t end = 0; source.pod == MWI_ABC_STRING && end < source.count && at != MW_NONE;
         end++) {
        if (path[end] != '/' && path[end] != '\0') {
            continue;
        }
        if (end > start) {
            at = mwi_map_get(children, child_key(at, path + start, end - start));
            at = at != MW_NONE ? resolve(archive, children, at, depth + 1) : MW_NONE;
        }
        start = end + 1;
    }
    if (at == 0 || at == MW_NONE) {
        mwi_abc_set_error(archive, link->header, "instance \"%s\" is of no object", link->name);
        return MW_NONE;
    }
    link->target = at;
    return at;
}

static void enter(mwi_job *job, visits *stack, uint64_t *sizes, mw_index object) {
    MWI_ADD(job, stack, (visit){.object = object, .size = 1});
    sizes[object] = BEING_COUNTED;
}

/* Each subtree is counted once, however often it is used. Sizes stop growing at UINT32_MAX. */
static void count_subtrees(const mwi_abc_archive *archive, uint64_t *sizes) {
    visits stack = {0};
    enter(archive->job, &stack, sizes, 0);
    while (stack.count > 0 && mwi_ok(archive->job)) {
        visit *top = &stack.items[stack.count - 1];
        const mwi_abc_object *object = &archive->objects.items[top->object];
        if (top->counted == object->child_count) {
            sizes[top->object] = mwi_min64(top->size, UINT32_MAX);
            stack.count--;
            continue;
        }
        const mwi_abc_object *child = &archive->objects.items[object->first_child + top->counted];
        if (sizes[child->target] == BEING_COUNTED) {
            mwi_abc_set_error(archive, child->header, "instance \"%s\" leads round a loop",
                              child->name);
        } else if (sizes[child->target] == 0) {
            enter(archive->job, &stack, sizes, child->target);
        } else {
            top->size += sizes[child->target];
            top->counted++;
        }
    }
    mwi_free(archive->job->ctx, stack.items);
}

bool mwi_abc_resolve_instances(mwi_abc_archive *archive, uint64_t *expanded) {
    mwi_job *job = archive->job;
    bool linked = false;
    for (mw_index i = 0; i < archive->objects.count; i++) {
        mwi_abc_object *object = &archive->objects.items[i];
        object->target = mwi_abc_metadata_is(object->metadata, "isInstance", "1") ? MW_NONE : i;
        linked |= object->target == MW_NONE;
    }
    mwi_map children = {0};
    if (linked && index_children(archive, &children)) {
        for (mw_index i = 0; i < archive->objects.count && mwi_ok(job); i++) {
            resolve(archive, &children, i, 0);
        }
    }
    mwi_map_free(job->ctx, &children);

    uint64_t *sizes = mwi_alloc_zeroed(job, archive->objects.count, sizeof *sizes);
    if (sizes != NULL && mwi_ok(job)) {
        count_subtrees(archive, sizes);
        *expanded = sizes[0];
    }
    mwi_free(job->ctx, sizes);
    return mwi_ok(job);
}
