#include "formats/blend_shapes.h"

/* Adds nothing when none of the piece's vertices have an offset. */
static void scatter_offsets(mwi_job *job, const mwi_blend_target *target, const mwi_submesh *piece,
                            mw_attribute attribute, const mwi_matrix *matrix) {
    const mwi_offsets *offsets = attribute == MW_NORMAL ? &target->normals : &target->positions;
    mw_mesh *mesh = piece->mesh;
    mw_array *array = NULL;
    for (size_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        const uint32_t entry = target->entries[piece->points[vertex]];
        const mwi_vec3 offset =
            entry < offsets->count ? mwi_vec3_at(offsets->values, entry) : (mwi_vec3){0, 0, 0};
        if (mwi_dot(offset, offset) == 0) {
            continue;
        }
        if (array == NULL) {
            array = target->budget(target->user, mesh->vertex_count, sizeof offset)
                        ? mwi_array_create(job, MW_F64, 3, mesh->vertex_count)
                        : NULL;
            if (array == NULL) {
                return;
            }
            memset(mwi_array_data(array), 0, mwi_array_bytes(array));
        }
        mwi_vec3_store((double *)mwi_array_data(array) + 3 * vertex,
                       mwi_matrix_vector(matrix, offset));
    }
    if (array != NULL) {
        mwi_streams_put(job, &mesh->targets.items[mesh->targets.count - 1], attribute, 0, array);
    }
}

bool mwi_add_blend_target(mwi_job *job, const mwi_blend_target *target,
                          const mwi_submeshes *pieces) {
    /* Normals stay unit, so their offsets turn with them and keep their size. */
    mwi_matrix turn = mwi_matrix_for_normals(&target->matrix);
    const double size = cbrt(fabs(mwi_matrix_determinant(&turn)));
    for (size_t i = 0; i < 12 && size > 0; i++) {
        turn.m[i] /= size;
    }
    for (size_t i = 0; i < pieces->count && mwi_ok(job); i++) {
        const mwi_submesh *piece = &pieces->items[i];
        if (MWI_PUSH(job, &piece->mesh->targets) == NULL) {
            return false;
        }
        scatter_offsets(job, target, piece, MW_POSITION, &target->matrix);
        if (target->normals.count > 0 && mwi_mesh_array(piece->mesh, MW_NORMAL, 0) != NULL) {
            scatter_offsets(job, target, piece, MW_NORMAL, &turn);
        }
    }
    return mwi_ok(job);
}

static double stop_at(const void *stops, size_t stride, size_t index) {
    double stop = 0;
    memcpy(&stop, (const char *)stops + index * stride, sizeof stop);
    return stop;
}

void mwi_inbetween_weights(const void *stops, size_t stride, size_t count, double value,
                           double *weights) {
    size_t base = 0; /* the base mesh's position among the targets */
    for (size_t i = 0; i < count; i++) {
        weights[i] = 0;
        base += stop_at(stops, stride, i) < 0;
    }
    for (size_t upper = 1; upper <= count; upper++) {
        const size_t ends[2] = {upper - 1, upper};
        double at[2];
        for (size_t k = 0; k < 2; k++) {
            at[k] = ends[k] == base ? 0 : stop_at(stops, stride, ends[k] - (ends[k] > base));
        }
        if (value > at[1] && upper < count) {
            continue;
        }
        const double share = at[1] > at[0] ? (value - at[0]) / (at[1] - at[0]) : 0;
        for (size_t k = 0; k < 2; k++) {
            if (ends[k] != base) {
                weights[ends[k] - (ends[k] > base)] = k == 1 ? share : 1 - share;
            }
        }
        return;
    }
}

bool mwi_fill_targets_with_zeros(mwi_job *job, const mw_mesh *mesh) {
    bool turns_normals = false;
    for (size_t i = 0; i < mesh->targets.count; i++) {
        turns_normals |= mwi_streams_find(&mesh->targets.items[i], MW_NORMAL, 0) != NULL;
    }
    mw_array *zeros = mwi_array_zeros(job, MW_F32, 3, mesh->vertex_count);
    for (size_t i = 0; i < mesh->targets.count; i++) {
        for (mw_attribute attribute = MW_POSITION;
             attribute <= (turns_normals ? MW_NORMAL : MW_POSITION); attribute++) {
            if (mwi_streams_find(&mesh->targets.items[i], attribute, 0) == NULL) {
                mwi_streams_put(job, &mesh->targets.items[i], attribute, 0,
                                mwi_array_retain(zeros));
            }
        }
    }
    mwi_array_release(zeros);
    return mwi_ok(job);
}
