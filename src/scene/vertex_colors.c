#include "scene/vertex_colors.h"

void mwi_white_arrays_free(const mw_context *ctx, mwi_white_arrays *whites) {
    mwi_streams_free(ctx, &whites->streams);
    mwi_map_free(ctx, &whites->by_count);
}

static bool is_white(mw_array *colors) {
    const mwi_range range = mwi_array_range(colors);
    bool white = true;
    for (size_t k = 0; k < colors->view.components; k++) {
        white &= range.low[k] >= mwi_view_divisor(&colors->view);
    }
    return white;
}

bool mwi_mesh_is_tinted(const mw_mesh *mesh) {
    mw_array *colors = mwi_mesh_array(mesh, MW_COLOR, 0);
    bool tinted = colors != NULL && !is_white(colors);
    for (size_t i = 0; i < mesh->targets.count; i++) {
        tinted |= mwi_streams_find(&mesh->targets.items[i], MW_COLOR, 0) != NULL;
    }
    return tinted;
}

static mw_array *provide_white(mwi_job *job, mwi_white_arrays *known, size_t count) {
    const mw_index earlier = mwi_map_get(&known->by_count, count);
    if (earlier < known->streams.count) {
        return mwi_array_retain(known->streams.items[earlier].array);
    }
    mwi_stream *white = MWI_PUSH(job, &known->streams);
    if (white == NULL || (white->array = mwi_array_create(job, MW_U8, 4, count)) == NULL) {
        return NULL;
    }
    white->array->view.normalized = true;
    memset(mwi_array_data(white->array), UINT8_MAX, 4 * count);
    mwi_map_set(job, &known->by_count, count, (mw_index)known->streams.count - 1);
    return mwi_array_retain(white->array);
}

void mwi_part_hide_colors(mwi_job *job, mw_part *part, mwi_white_arrays *whites) {
    mw_mesh *mesh = mwi_mesh_copy(job, part->mesh);
    if (mesh == NULL) {
        return;
    }
    mwi_mesh_remove(mesh, MW_COLOR, MWI_MOST_SETS - 1);
    for (uint32_t set = (uint32_t)mw_mesh_attribute_count(mesh, MW_COLOR); set > 0; set--) {
        mwi_streams_put(job, &mesh->streams, MW_COLOR, set,
                        mwi_array_retain(mwi_mesh_array(mesh, MW_COLOR, set - 1)));
    }
    mwi_streams_put(job, &mesh->streams, MW_COLOR, 0,
                    provide_white(job, whites, mesh->vertex_count));
    for (size_t i = 0; i < mesh->targets.count; i++) {
        const mwi_streams *target = &mesh->targets.items[i];
        for (size_t k = 0; k < target->count; k++) {
            target->items[k].set += target->items[k].attribute == MW_COLOR;
        }
    }
    mwi_mesh_replace(&part->mesh, mesh);
}

void mwi_part_show_colors(mwi_job *job, mw_part *part) {
    const bool hidden =
        mwi_mesh_array(part->mesh, MW_COLOR, 1) != NULL && !mwi_mesh_is_tinted(part->mesh);
    mw_mesh *mesh = hidden ? mwi_mesh_copy(job, part->mesh) : NULL;
    if (mesh != NULL) {
        mwi_mesh_remove_set(mesh, MW_COLOR, 0);
        mwi_mesh_replace(&part->mesh, mesh);
    }
}
