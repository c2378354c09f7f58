/* Equal arrays become one, and then equal meshes. */
#include "optimize/tidy/tidy.h"
#include "optimize/tidy/twins.h"

typedef struct sharing {
    mwi_job *job;
    mwi_mesh_table table;
    MWI_LIST(mw_array *) arrays; /* each holds a reference */
    mwi_map numbers;
    const mw_index *twins; /* NULL while the arrays are being listed */
} sharing;

/* Returns the array that should stand in its place, or NULL for no change. */
static mw_array *visit(sharing *work, mw_array *array) {
    const uint64_t key = mwi_pointer_key(array);
    const mw_index number = mwi_map_get(&work->numbers, key);
    if (work->twins != NULL) {
        const bool replaced = number != MW_NONE && work->twins[number] != number;
        return replaced ? work->arrays.items[work->twins[number]] : NULL;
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
    mw_array *twin = visit(work, *place);
    if (twin != NULL) {
        mwi_array_replace(place, mwi_array_retain(twin));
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
    mw_index *twins = mwi_find_twin_arrays(job, work.arrays.items, work.arrays.count);
    if (twins != NULL) {
        work.twins = twins;
        visit_all(&work, scene);
    }
    for (size_t i = 0; i < work.arrays.count; i++) {
        mwi_array_release(work.arrays.items[i]);
    }
    mwi_free(job->ctx, work.arrays.items);
    mwi_free(job->ctx, twins);
    mwi_map_free(job->ctx, &work.numbers);
    return mwi_mesh_table_return(job, scene, &work.table);
}

static void sign_mesh(mwi_text *out, const void *meshes, size_t index) {
    const mw_mesh *mesh = ((mw_mesh *const *)meshes)[index];
    mwi_sign_number(out, mesh->topology);
    mwi_sign_number(out, mwi_pointer_key(mesh->indices));
    mwi_sign_number(out, mw_mesh_tangent_uv_set(mesh));
    mwi_sign_number(out, mesh->targets.count);
    for (size_t list = 0; list <= mesh->targets.count; list++) {
        const mwi_streams *streams = streams_of(mesh, list);
        mwi_sign_number(out, streams->count);
        for (size_t i = 0; i < streams->count; i++) {
            const mwi_stream *stream = &streams->items[i];
            mwi_sign_number(out, (uint64_t)stream->attribute << 32 | stream->set);
            mwi_sign_number(out, mwi_pointer_key(stream->array));
        }
    }
    for (size_t i = 0; i < mesh->custom_names.count; i++) {
        mwi_sign_text(out, mesh->custom_names.items[i]);
    }
}

bool mwi_share_meshes(mwi_job *job, mw_scene *scene) {
    mwi_mesh_table table;
    mwi_mesh_table_take(job, scene, &table);
    mw_mesh **meshes = table.meshes.items;
    mw_index *twins = mwi_find_twins(job, meshes, table.meshes.count, sign_mesh);
    for (size_t i = 0; twins != NULL && i < table.meshes.count; i++) {
        mwi_mesh_replace(&meshes[i], mw_mesh_retain(meshes[twins[i]]));
    }
    mwi_free(job->ctx, twins);
    return mwi_mesh_table_return(job, scene, &table);
}
