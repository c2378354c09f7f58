#include "mesh/deform.h"

#include "base/threads.h"

#include <meshwright/animation.h>

#include <stdalign.h>
#include <string.h>

enum {
    CACHE_LINE = 64,

    /* Morphing without skinning reads many streams and needs little scratch memory, so longer
     * blocks are faster. */
    MORPH_BLOCK = 4 * MWI_BLOCK
};

typedef struct deform_task {
    const mw_mesh *mesh;
    const mwi_deformation *deformation;
    mwi_vertices out;
} deform_task;

/* Far from the origin, blending the joints' whole translations would lose precision in each
 * product. So the offset that all joints share is subtracted first, and added back once. */
static double shared_offset(const mwi_matrix *joints, size_t count, size_t axis) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, joints[i].m[12 + axis]);
        high = fmax(high, joints[i].m[12 + axis]);
    }
    const double nearest = mwi_clamp(0, low, high);
    return fabs(nearest) > high - low ? nearest : 0;
}

bool mwi_palette_create(mwi_job *job, mwi_palette *palette, const mwi_matrix *joints,
                        size_t count) {
    char *allocation = mwi_alloc(job, count + 1, sizeof(mwi_joint_matrix));
    if (allocation == NULL) {
        return false;
    }
    void *aligned = allocation + (CACHE_LINE - (uintptr_t)allocation % CACHE_LINE) % CACHE_LINE;
    *palette = (mwi_palette){.matrices = aligned, .count = count, .allocation = allocation};
    for (size_t row = 0; row < 3; row++) {
        palette->origin[row] = shared_offset(joints, count, row);
        for (size_t i = 0; i < count; i++) {
            for (size_t column = 0; column < 4; column++) {
                palette->matrices[i].rows[row][column] = joints[i].m[4 * column + row];
            }
            palette->matrices[i].rows[row][3] -= palette->origin[row];
        }
    }
    return true;
}

void mwi_palette_free(const mw_context *ctx, mwi_palette *palette) {
    mwi_free(ctx, palette->allocation);
    mwi_free(ctx, palette->dual_joints);
    *palette = (mwi_palette){0};
}

uint32_t mwi_mesh_dual_share_set(const mw_mesh *mesh) {
    for (uint32_t set = 0; set < mesh->custom_names.count; set++) {
        const mw_array *array = mwi_mesh_array(mesh, MW_CUSTOM, set);
        if (array != NULL && array->view.components == 1 &&
            strcmp(mesh->custom_names.items[set], MW_DUAL_QUATERNION_SHARE) == 0) {
            return set;
        }
    }
    return MW_NONE;
}

void mwi_mesh_remove_dual_shares(mw_mesh *mesh) {
    const uint32_t set = mwi_mesh_dual_share_set(mesh);
    if (set != MW_NONE) {
        mwi_mesh_remove_set(mesh, MW_CUSTOM, set);
    }
}

bool mwi_deformation_skins(const mwi_deformation *deformation, const mw_mesh *mesh) {
    return deformation->palette.count > 0 && mwi_mesh_array(mesh, MW_JOINTS, 0) != NULL;
}

static const mw_array *weighted_target(const mwi_deformation *deformation, const mw_mesh *mesh,
                                       size_t target, mw_attribute attribute, uint32_t set) {
    if (deformation->weights == NULL || deformation->weights[target] == 0) {
        return NULL;
    }
    return mwi_streams_find(&mesh->targets.items[target], attribute, set);
}

bool mwi_deformation_morphs(const mwi_deformation *deformation, const mw_mesh *mesh,
                            mw_attribute attribute, uint32_t set) {
    for (size_t target = 0; target < mesh->targets.count; target++) {
        if (weighted_target(deformation, mesh, target, attribute, set) != NULL) {
            return true;
        }
    }
    return false;
}

/* `out` is the whole stream; this fills one block of it. */
static void morph_run(const deform_task *work, mw_attribute attribute, uint32_t set, size_t first,
                      size_t count, double *out) {
    const mw_mesh *mesh = work->mesh;
    const mw_view *base = &mwi_mesh_array(mesh, attribute, set)->view;
    out += first * base->components;
    mwi_view_read(mesh->ctx, base, first, count, out);
    for (size_t target = 0; target < mesh->targets.count; target++) {
        const mw_array *shift = weighted_target(work->deformation, mesh, target, attribute, set);
        if (shift != NULL) {
            mwi_view_add_scaled(mesh->ctx, &shift->view, first, count,
                                work->deformation->weights[target], out, base->components);
        }
    }
}

static void normalize_vectors(double *vectors, size_t count, size_t components) {
    for (size_t i = 0; i < count; i++, vectors += components) {
        mwi_vec3_store(vectors, mwi_unit(mwi_vec3_load(vectors)));
    }
}

static void transform_tangent(const mwi_matrix *matrix, double *tangent) {
    const mwi_vec3 before = mwi_vec3_load(tangent);
    mwi_vec3_store(tangent, mwi_unit_or(mwi_matrix_vector(matrix, before), mwi_unit(before)));
    tangent[3] = mwi_matrix_determinant(matrix) < 0 ? -tangent[3] : tangent[3];
}

static void skin_tangents(const mwi_skin_block *block, double *tangents) {
    for (size_t i = 0; i < block->count; i++) {
        mwi_matrix matrix = mwi_matrix_identity();
        for (size_t entry = 0; entry < 9 && block->totals[i] > MWI_NO_WEIGHT; entry++) {
            matrix.m[4 * (entry / 3) + entry % 3] = block->blended[i].rows[entry % 3][entry / 3];
        }
        transform_tangent(&matrix, tangents + 4 * i);
    }
}

/* One set of joints and weights for a run of vertices. */
typedef struct influence_run {
    alignas(CACHE_LINE) uint32_t joints[4 * MWI_BLOCK];
    alignas(CACHE_LINE) double weights[4 * MWI_BLOCK];
} influence_run;

/* False when there is no such set. */
static bool read_set(const deform_task *work, uint32_t set, size_t first, size_t count,
                     influence_run *out) {
    const mw_mesh *mesh = work->mesh;
    mw_array *joints = mwi_mesh_array(mesh, MW_JOINTS, set);
    if (joints == NULL) {
        return false;
    }

    /* Exporters leave arbitrary joint indices in slots with zero weight. */
    const size_t joint_count = work->deformation->palette.count;
    const bool in_range = mwi_array_highest(joints) < (double)joint_count;
    mwi_view_read_whole(&joints->view, first, count,
                        in_range ? UINT32_MAX : (uint32_t)joint_count - 1, out->joints);
    mwi_view_read(mesh->ctx, &mwi_mesh_array(mesh, MW_WEIGHTS, set)->view, first, count,
                  out->weights);
    return true;
}

static void blend_linearly(const deform_task *work, const mwi_skin_block *block, size_t first) {
    const mwi_joint_matrix *matrices = work->deformation->palette.matrices;
    influence_run run;
    for (uint32_t set = 0; read_set(work, set, first, block->count, &run); set++) {
        mwi_kernels_for(work->mesh->ctx)->blend(block, matrices, run.joints, run.weights, set == 0);
    }
}

static void blend_dual_quaternions(const deform_task *work, const mwi_skin_block *linear,
                                   size_t first) {
    const mw_mesh *mesh = work->mesh;
    const mwi_palette *palette = &work->deformation->palette;
    mwi_dual_sum sums[MWI_BLOCK] = {0};
    const mwi_dual_block block = {linear, palette->matrices, palette->dual_joints, sums};
    influence_run run;
    for (uint32_t set = 0; read_set(work, set, first, linear->count, &run); set++) {
        mwi_dual_survey(&block, run.joints, run.weights);
    }
    for (uint32_t set = 0; read_set(work, set, first, linear->count, &run); set++) {
        mwi_dual_add(&block, run.joints, run.weights);
    }
    const uint32_t share_set = palette->takes_shares ? mwi_mesh_dual_share_set(mesh) : MW_NONE;
    double shares[MWI_BLOCK];
    if (share_set != MW_NONE) {
        mwi_view_read(mesh->ctx, &mwi_mesh_array(mesh, MW_CUSTOM, share_set)->view, first,
                      linear->count, shares);
    }
    mwi_dual_finish(&block, share_set != MW_NONE ? shares : NULL);
}

static void blend_run(const deform_task *work, const mwi_skin_block *block, size_t first) {
    blend_linearly(work, block, first);
    if (work->deformation->palette.dual_joints != NULL) {
        blend_dual_quaternions(work, block, first);
    }
}

static void note_upcoming(const deform_task *work, size_t first, mwi_upcoming *upcoming) {
    static const mw_attribute inputs[] = {MW_POSITION, MW_NORMAL, MW_JOINTS, MW_WEIGHTS};
    const mw_mesh *mesh = work->mesh;
    const size_t next =
        first + (size_t)2 * MWI_BLOCK <= mesh->vertex_count ? first + MWI_BLOCK : first;
    for (size_t i = 0; i < MWI_COUNT(inputs); i++) {
        const mw_array *array = mwi_mesh_array(mesh, inputs[i], 0);
        const mw_view *view = &(array != NULL ? array : mwi_mesh_array(mesh, MW_POSITION, 0))->view;
        *upcoming++ = (mwi_upcoming){mwi_view_at(view, next), view->stride};
    }
    const mwi_vertices *out = &work->out;
    const double *const outputs[] = {out->positions,
                                     out->normals != NULL ? out->normals : out->positions};
    for (size_t i = 0; i < MWI_COUNT(outputs); i++) {
        *upcoming++ = (mwi_upcoming){(const char *)(outputs[i] + 3 * next), 3 * sizeof(double)};
    }
}

static void skin_run(const deform_task *work, size_t first, size_t count) {
    alignas(CACHE_LINE) mwi_joint_matrix blended[MWI_BLOCK];
    alignas(CACHE_LINE) double totals[MWI_BLOCK];
    mwi_skin_block block = {.count = count, .blended = blended, .totals = totals};
    memcpy(block.origin, work->deformation->palette.origin, sizeof block.origin);
    note_upcoming(work, first, block.upcoming);
    blend_run(work, &block, first);

    const mwi_vertices *out = &work->out;
    double *normals = out->normals != NULL ? out->normals + 3 * first : NULL;
    mwi_kernels_for(work->mesh->ctx)->skin(&block, out->positions + 3 * first, normals);
    for (size_t i = 0; normals != NULL && i < count; i++) {
        if (totals[i] <= MWI_NO_WEIGHT) {
            normalize_vectors(normals + 3 * i, 1, 3);
        }
    }
    if (out->tangents != NULL) {
        skin_tangents(&block, out->tangents + 4 * first);
    }
}

static void deform_run(const deform_task *work, size_t first, size_t count, bool skinned) {
    const mwi_vertices *out = &work->out;
    morph_run(work, MW_POSITION, 0, first, count, out->positions);
    if (out->normals != NULL) {
        morph_run(work, MW_NORMAL, 0, first, count, out->normals);
    }
    if (out->tangents != NULL) {
        morph_run(work, MW_TANGENT, 0, first, count, out->tangents);
    }
    if (skinned) {
        skin_run(work, first, count);
        return;
    }
    if (out->normals != NULL) {
        normalize_vectors(out->normals + 3 * first, count, 3);
    }
    if (out->tangents != NULL) {
        normalize_vectors(out->tangents + 4 * first, count, 4);
    }
}

static void deform_range(void *data, size_t begin, size_t end) {
    const deform_task *work = data;
    const bool skinned = mwi_deformation_skins(work->deformation, work->mesh);
    const size_t block = skinned ? MWI_BLOCK : MORPH_BLOCK;
    for (size_t first = begin; first < end; first += block) {
        deform_run(work, first, mwi_min(block, end - first), skinned);
    }
}

void mwi_deform(const mw_mesh *mesh, const mwi_deformation *deformation, mwi_vertices out) {
    deform_task work = {mesh, deformation, out};
    mwi_parallel_for(mesh->ctx, mesh->vertex_count, MWI_VERTEX_GRAIN / 2, deform_range, &work);
}

void mwi_skin_matrices(const mw_mesh *mesh, const mwi_deformation *deformation, size_t first,
                       size_t count, mwi_matrix *out) {
    const deform_task work = {.mesh = mesh, .deformation = deformation};
    alignas(CACHE_LINE) mwi_joint_matrix blended[MWI_BLOCK] = {0};
    alignas(CACHE_LINE) double totals[MWI_BLOCK] = {0};
    mwi_skin_block block = {.count = count, .blended = blended, .totals = totals};
    blend_run(&work, &block, first);
    for (size_t i = 0; i < count; i++) {
        out[i] = mwi_matrix_identity();
        for (size_t row = 0; row < 3 && totals[i] > MWI_NO_WEIGHT; row++) {
            for (size_t column = 0; column < 4; column++) {
                out[i].m[4 * column + row] = blended[i].rows[row][column] / totals[i];
            }
            out[i].m[12 + row] += deformation->palette.origin[row];
        }
    }
}

void mwi_morph_stream(const mw_mesh *mesh, const mwi_deformation *deformation,
                      mw_attribute attribute, uint32_t set, double *out) {
    const deform_task work = {.mesh = mesh, .deformation = deformation};
    for (size_t first = 0; first < mesh->vertex_count; first += MORPH_BLOCK) {
        morph_run(&work, attribute, set, first, mwi_min(MORPH_BLOCK, mesh->vertex_count - first),
                  out);
    }
}

typedef struct transform_task {
    mwi_vertices vertices;
    mwi_matrix matrix;
    mwi_matrix for_normals;
} transform_task;

static void transform_range(void *data, size_t begin, size_t end) {
    const transform_task *work = data;
    const mwi_vertices *v = &work->vertices;
    for (size_t i = begin; i < end; i++) {
        mwi_vec3_store(v->positions + 3 * i,
                       mwi_matrix_point(&work->matrix, mwi_vec3_at(v->positions, i)));
        if (v->normals != NULL) {
            const mwi_vec3 normal = mwi_vec3_at(v->normals, i);
            mwi_vec3_store(v->normals + 3 * i,
                           mwi_unit_or(mwi_matrix_vector(&work->for_normals, normal), normal));
        }
        if (v->tangents != NULL) {
            transform_tangent(&work->matrix, v->tangents + 4 * i);
        }
    }
}

void mwi_vertices_transform(const mw_context *ctx, mwi_vertices vertices, size_t count,
                            const mwi_matrix *matrix) {
    transform_task work = {vertices, *matrix, mwi_matrix_for_normals(matrix)};
    mwi_parallel_for(ctx, count, MWI_VERTEX_GRAIN, transform_range, &work);
}
