/* Parts of one geometry with the same material and attributes are merged, which saves their draw
 * calls. */
#include "mesh/operations.h"
#include "optimize/tidy/tidy.h"
#include "scene/toolkit.h"

typedef struct joining {
    mwi_job *job;
    mwi_mesh_table table;
    size_t *users; /* for each mesh: the parts that have it */
    mw_geometry *geometry;
} joining;

/* A mesh that other parts have too stays apart, or it would be stored twice. */
static void serialize_part(mwi_text *out, const void *things, size_t index) {
    const joining *work = things;
    const mw_part *part = &work->geometry->parts[index];
    const bool joins = work->users[mwi_mesh_table_find(&work->table, part)] == 1 &&
                       mwi_mesh_array(part->mesh, MW_POSITION, 0) != NULL;
    mwi_serialize_number(out, joins ? MW_NONE : index);
    mwi_serialize_number(out, mwi_mesh_merge_key(part->mesh, true));
    mwi_serialize_appearance(out, part);
}

/* Gives the first of a chain of parts all their triangles, and leaves the others with no mesh. */
static void join_chain(mwi_job *job, mw_part *parts, const mw_index *next, mw_index first) {
    MWI_LIST(mw_mesh *) meshes = {0};
    for (mw_index i = first; i != MW_NONE && mwi_mesh_drop_unused(job, &parts[i].mesh);
         i = next[i]) {
        mw_mesh **added = mwi_list_extend(job, &meshes, 1, sizeof(mw_mesh *));
        if (added != NULL) {
            *added = parts[i].mesh;
        }
    }
    mw_mesh *joined = mwi_ok(job) ? mwi_merge_meshes(job, meshes.items, meshes.count) : NULL;
    for (mw_index i = first; joined != NULL && i != MW_NONE; i = next[i]) {
        mwi_mesh_replace(&parts[i].mesh, i == first ? joined : NULL);
    }
    mwi_free(job->ctx, meshes.items);
}

static void join_originals(mwi_job *job, mw_geometry *geometry, const mw_index *originals,
                           mw_index *next) {
    memset(next, 0xff, geometry->part_count * sizeof *next);
    for (mw_index i = (mw_index)geometry->part_count; i-- > 0;) {
        if (originals[i] != i) {
            next[i] = next[originals[i]];
            next[originals[i]] = i;
        }
    }
    for (mw_index i = 0; i < geometry->part_count && mwi_ok(job); i++) {
        if (originals[i] == i && next[i] != MW_NONE) {
            join_chain(job, geometry->parts, next, i);
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < geometry->part_count; i++) {
        geometry->parts[kept] = geometry->parts[i];
        kept += geometry->parts[kept].mesh != NULL;
    }
    geometry->part_count = kept;
}

static void join_geometry(const joining *work) {
    const size_t count = work->geometry->part_count;
    mw_index *originals = mwi_find_originals(work->job, work, count, serialize_part);
    mw_index *next = mwi_alloc(work->job, count, sizeof *next);
    if (originals != NULL && next != NULL) {
        join_originals(work->job, work->geometry, originals, next);
    }
    mwi_free(work->job->ctx, originals);
    mwi_free(work->job->ctx, next);
}

bool mwi_join_parts(mwi_job *job, mw_scene *scene) {
    joining work = {.job = job};
    if (mwi_mesh_table_take(job, scene, &work.table)) {
        work.users = mwi_alloc_zeroed(job, work.table.meshes.count, sizeof *work.users);
    }
    for (size_t i = 0; work.users != NULL && i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            work.users[mwi_mesh_table_find(&work.table, &geometry->parts[k])]++;
        }
    }
    for (size_t i = 0; i < scene->geometries.count && mwi_ok(job); i++) {
        work.geometry = &scene->geometries.items[i];
        if (work.geometry->part_count > 1 && work.geometry->target_count == 0) {
            join_geometry(&work);
        }
    }
    mwi_free(job->ctx, work.users);
    mwi_mesh_table_free(job->ctx, &work.table);
    return mwi_ok(job);
}
