/* Morph displacements that are all zero.
 *
 * Where some targets displace an attribute and one does not, three.js adds the attribute itself in
 * place of the missing displacement. So a stream goes only with those of all other targets, and
 * otherwise becomes zeros that take no room. Positions always do, since a target needs a stream. */
#include "optimize/tidy/tidy.h"

bool mwi_array_is_all(mw_array *array, double value) {
    const mwi_range range = mwi_array_range(array);
    const double stored = value * mwi_view_divisor(&array->view);
    bool all = array->view.components <= MWI_COUNT(range.low);
    for (size_t i = 0; all && i < array->view.components; i++) {
        all = range.low[i] == stored && range.high[i] == stored;
    }
    return all;
}

static bool is_zero(mw_array *array) {
    return mwi_array_is_all(array, 0);
}

bool mwi_mesh_is_displaced(const mw_mesh *mesh, mw_attribute attribute, uint32_t set) {
    for (size_t i = 0; i < mesh->targets.count; i++) {
        mw_array *array = mwi_streams_find(&mesh->targets.items[i], attribute, set);
        if (array != NULL && !is_zero(array)) {
            return true;
        }
    }
    return false;
}

static bool has_zeros(const mw_mesh *mesh) {
    bool found = false;
    for (size_t i = 0; i < mesh->targets.count; i++) {
        const mwi_streams *target = &mesh->targets.items[i];
        for (size_t k = 0; k < target->count; k++) {
            found |= is_zero(target->items[k].array);
        }
    }
    return found;
}

static void remove_stream(mwi_streams *target, mwi_stream *stream) {
    mwi_array_release(stream->array);
    target->count--;
    memmove(stream, stream + 1, (size_t)(target->items + target->count - stream) * sizeof *stream);
}

static void settle_attribute(mwi_job *job, mw_mesh *mesh, const mwi_stream *base) {
    const bool stays =
        base->attribute == MW_POSITION || mwi_mesh_is_displaced(mesh, base->attribute, base->set);
    for (size_t i = 0; i < mesh->targets.count; i++) {
        mwi_streams *target = &mesh->targets.items[i];
        mwi_stream *stream = mwi_streams_entry(target, base->attribute, base->set);
        if (stream != NULL && !stays) {
            remove_stream(target, stream);
        } else if (stream != NULL && is_zero(stream->array)) {
            const mw_view *view = &stream->array->view;
            mwi_streams_put(job, target, base->attribute, base->set,
                            mwi_array_zeros(job, MW_F32, view->components, view->count));
        }
    }
}

bool mwi_mesh_fill_targets(mwi_job *job, mw_mesh *mesh) {
    bool any_empty = false;
    for (size_t i = 0; i < mesh->targets.count; i++) {
        any_empty |= mesh->targets.items[i].count == 0;
    }
    for (size_t i = 0; any_empty && i < mesh->targets.count; i++) {
        if (mwi_streams_find(&mesh->targets.items[i], MW_POSITION, 0) == NULL) {
            mwi_streams_put(job, &mesh->targets.items[i], MW_POSITION, 0,
                            mwi_array_zeros(job, MW_F32, 3, mesh->vertex_count));
        }
    }
    return mwi_ok(job);
}

bool mwi_drop_zero_displacements(mwi_job *job, mw_scene *scene) {
    mwi_mesh_table table;
    mwi_mesh_table_take(job, scene, &table);
    for (size_t i = 0; i < table.meshes.count && mwi_ok(job); i++) {
        mw_mesh *mesh = table.meshes.items[i];
        if (mwi_mesh_array(mesh, MW_POSITION, 0) == NULL || !has_zeros(mesh)) {
            continue;
        }
        mesh = mwi_mesh_table_edit(job, &table, i);
        for (size_t k = 0; mesh != NULL && k < mesh->streams.count; k++) {
            settle_attribute(job, mesh, &mesh->streams.items[k]);
        }
        if (mesh != NULL) {
            mwi_mesh_fill_targets(job, mesh);
        }
    }
    return mwi_mesh_table_return(job, scene, &table);
}
