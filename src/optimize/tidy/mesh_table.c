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
