/* The table of a scene's distinct meshes, and the deduplication of arrays and then of meshes. */
#include "optimize/tidy/tidy.h"

static bool add_mesh(mwi_job *job, mwi_mesh_table *table, const mw_part *part) {
    if (mwi_mesh_table_find(table, part) != MW_NONE) {
        return true;
    }
    mw_mesh **added = mwi_list_extend(job, &table->meshes, 1, sizeof(mw_mesh *));
    if (added == NULL) {
        return false;
    }
    *added = mw_mesh_retain(part->mesh);
    return mwi_map_set(job, &table->numbers, mwi_pointer_key(part->mesh),
                       (mw_index)table->meshes.count - 1);
}

bool mwi_mesh_table_take(mwi_job *job, const mw_scene *scene, mwi_mesh_table *table) {
    *table = (mwi_mesh_table){0};
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            if (!add_mesh(job, table, &geometry->parts[k])) {
                return false;
            }
        }
    }
    return mwi_ok(job);
}

void mwi_mesh_table_free(const mw_context *ctx, mwi_mesh_table *table) {
    for (size_t i = 0; i < table->meshes.count; i++) {
        mw_mesh_release(table->meshes.items[i]);
    }
    mwi_free(ctx, table->meshes.items);
    mwi_map_free(ctx, &table->numbers);
}

mw_mesh *mwi_mesh_table_edit(mwi_job *job, mwi_mesh_table *table, size_t number) {
    mw_mesh **place = &table->meshes.items[number];
    if (atomic_load(&(*place)->references) == 1) {
        return *place;
    }
    mw_mesh *copy = mwi_mesh_copy(job, *place);
    if (copy != NULL) {
        mwi_mesh_replace(place, copy);
    }
    return copy;
}

bool mwi_mesh_table_return(mwi_job *job, mw_scene *scene, mwi_mesh_table *table) {
    for (size_t i = 0; i < scene->geometries.count && mwi_ok(job); i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            mw_part *part = &geometry->parts[k];
            mw_mesh *mesh = table->meshes.items[mwi_mesh_table_find(table, part)];
            mwi_mesh_replace(&part->mesh, mw_mesh_retain(mesh));
        }
    }
    mwi_mesh_table_free(job->ctx, table);
    return mwi_ok(job);
}

typedef struct sharing {
    mwi_job *job;
    mwi_mesh_table table;
    MWI_LIST(mw_array *) arrays; /* each holds a reference */
    mwi_map numbers;
    const mw_index *originals; /* NULL while the arrays are being listed */
} sharing;

/* Returns the array that should stand in its place, or NULL for no change. */
static mw_array *visit(sharing *work, mw_array *array) {
    const uint64_t key = mwi_pointer_key(array);
    const mw_index number = mwi_map_get(&work->numbers, key);
    if (work->originals != NULL) {
        const bool replaced = number != MW_NONE && work->originals[number] != number;
        return replaced ? work->arrays.items[work->originals[number]] : NULL;
    }
    const bool is_new = array != NULL && number == MW_NONE;
    mw_array **added =
        is_new ? mwi_list_extend(work->job, &work->arrays, 1, sizeof(mw_array *)) : NULL;
    if (added != NULL) {
        *added = mwi_array_retain(array);
        mwi_map_set(work->job, &work->numbers, key, (mw_index)work->arrays.count - 1);
    }
    return NULL;
}

static void visit_place(sharing *work, mw_array **place) {
    mw_array *original = visit(work, *place);
    if (original != NULL) {
        mwi_array_replace(place, mwi_array_retain(original));
    }
}

/* List 0 is the mesh's own, and those of its morph targets follow. */
static const mwi_streams *streams_of(const mw_mesh *mesh, size_t list) {
    return list == 0 ? &mesh->streams : &mesh->targets.items[list - 1];
}

static void visit_mesh(sharing *work, size_t number) {
    mw_mesh *mesh = work->table.meshes.items[number];
    bool changes = visit(work, mesh->indices) != NULL;
    for (size_t list = 0; list <= mesh->targets.count; list++) {
        for (size_t i = 0; i < streams_of(mesh, list)->count; i++) {
            changes |= visit(work, streams_of(mesh, list)->items[i].array) != NULL;
        }
    }
    mesh = changes ? mwi_mesh_table_edit(work->job, &work->table, number) : NULL;
    if (mesh == NULL) {
        return;
    }
    visit_place(work, &mesh->indices);
    for (size_t list = 0; list <= mesh->targets.count; list++) {
        for (size_t i = 0; i < streams_of(mesh, list)->count; i++) {
            visit_place(work, &streams_of(mesh, list)->items[i].array);
        }
    }
}

static void visit_all(sharing *work, const mw_scene *scene) {
    for (size_t i = 0; i < work->table.meshes.count; i++) {
        visit_mesh(work, i);
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        for (size_t k = 0; k < node->instance_attribute_count; k++) {
            visit_place(work, &node->instance_attributes[k].values);
        }
    }
    for (size_t i = 0; i < scene->skins.count; i++) {
        visit_place(work, &scene->skins.items[i].inverse_binds);
    }
    for (size_t i = 0; i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->curve_count; k++) {
            visit_place(work, &clip->curves[k].times);
            visit_place(work, &clip->curves[k].values);
        }
    }
}

bool mwi_share_arrays(mwi_job *job, mw_scene *scene) {
    sharing work = {.job = job};
    if (mwi_mesh_table_take(job, scene, &work.table)) {
        visit_all(&work, scene);
    }
    mw_index *originals = mwi_find_original_arrays(job, work.arrays.items, work.arrays.count);
    if (originals != NULL) {
        work.originals = originals;
        visit_all(&work, scene);
    }
    for (size_t i = 0; i < work.arrays.count; i++) {
        mwi_array_release(work.arrays.items[i]);
    }
    mwi_free(job->ctx, work.arrays.items);
    mwi_free(job->ctx, originals);
    mwi_map_free(job->ctx, &work.numbers);
    return mwi_mesh_table_return(job, scene, &work.table);
}

static void serialize_mesh(mwi_text *out, const void *meshes, size_t index) {
    const mw_mesh *mesh = ((mw_mesh *const *)meshes)[index];
    mwi_serialize_number(out, mesh->topology);
    mwi_serialize_number(out, mwi_pointer_key(mesh->indices));
    mwi_serialize_number(out, mw_mesh_tangent_uv_set(mesh));
    mwi_serialize_number(out, mesh->targets.count);
    for (size_t list = 0; list <= mesh->targets.count; list++) {
        const mwi_streams *streams = streams_of(mesh, list);
        mwi_serialize_number(out, streams->count);
        for (size_t i = 0; i < streams->count; i++) {
            const mwi_stream *stream = &streams->items[i];
            mwi_serialize_number(out, (uint64_t)stream->attribute << 32 | stream->set);
            mwi_serialize_number(out, mwi_pointer_key(stream->array));
        }
    }
    for (size_t i = 0; i < mesh->custom_names.count; i++) {
        mwi_serialize_text(out, mesh->custom_names.items[i]);
    }
}

bool mwi_share_meshes(mwi_job *job, mw_scene *scene) {
    mwi_mesh_table table;
    mwi_mesh_table_take(job, scene, &table);
    mw_mesh **meshes = table.meshes.items;
    mw_index *originals = mwi_find_originals(job, meshes, table.meshes.count, serialize_mesh);
    for (size_t i = 0; originals != NULL && i < table.meshes.count; i++) {
        mwi_mesh_replace(&meshes[i], mw_mesh_retain(meshes[originals[i]]));
    }
    mwi_free(job->ctx, originals);
    return mwi_mesh_table_return(job, scene, &table);
}
