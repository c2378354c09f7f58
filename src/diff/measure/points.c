/* A mesh's vertices as points to match: morphed as they are stored, but not skinned. */
#include "base/threads.h"
#include "diff/measure/measure.h"

/* A feature's unit is about a degree of a normal, 1/64 of a skin weight, or the motion tolerance.
 */
static const double normal_scale = 64;
static const double weight_scale = 64;
static const double largest_feature = 1e15;

typedef struct reading {
    const mw_mesh *mesh;
    mwi_points *points;
    const mwi_matrix *frame; /* NULL for the source */
    const double *stored_weights;
    const double *probe_weights;
    const mw_skin *skin;
    bool with_normals;
    bool with_skin;
    bool with_morphs;
    double morph_scale;
} reading;

static void add_targets(const mw_mesh *mesh, mw_attribute attribute, const double *weights,
                        size_t first, size_t count, double *out) {
    for (size_t target = 0; weights != NULL && target < mesh->targets.count; target++) {
        const mw_array *shift = mwi_streams_find(&mesh->targets.items[target], attribute, 0);
        if (shift != NULL && weights[target] != 0) {
            mwi_view_add_scaled(mesh->ctx, &shift->view, first, count, weights[target], out, 3);
        }
    }
}

static void read_stored(const reading *work, mw_attribute attribute, size_t first, size_t count,
                        double *out) {
    const mw_mesh *mesh = work->mesh;
    mwi_view_read(mesh->ctx, &mwi_mesh_array(mesh, attribute, 0)->view, first, count, out);
    add_targets(mesh, attribute, work->stored_weights, first, count, out);
}

static void store_feature(float *feature, mwi_vec3 value, double scale) {
    feature[0] = (float)mwi_clamp(scale * value.x, -largest_feature, largest_feature);
    feature[1] = (float)mwi_clamp(scale * value.y, -largest_feature, largest_feature);
    feature[2] = (float)mwi_clamp(scale * value.z, -largest_feature, largest_feature);
}

static void read_normals(const reading *work, size_t first, size_t count, float *feature) {
    double normals[3 * MWI_BLOCK];
    read_stored(work, MW_NORMAL, first, count, normals);
    for (size_t i = 0; i < count; i++, feature += work->points->feature_count) {
        const mwi_vec3 normal = mwi_vec3_at(normals, i);
        const double length = mwi_length(normal);
        store_feature(feature, normal, length > 0 ? normal_scale / length : 0);
    }
}

/* Each joint's node stands for a random vector, and a vertex for the blend of its joints'. */
static void read_skin(const reading *work, size_t first, size_t count, float *feature) {
    const mw_mesh *mesh = work->mesh;
    mwi_vec3 blends[MWI_BLOCK] = {0};
    double totals[MWI_BLOCK] = {0};
    for (uint32_t set = 0; work->skin != NULL && set < mw_mesh_attribute_count(mesh, MW_JOINTS);
         set++) {
        uint32_t joints[4 * MWI_BLOCK];
        double weights[4 * MWI_BLOCK];
        mwi_view_read_whole(&mwi_mesh_array(mesh, MW_JOINTS, set)->view, first, count,
                            (uint32_t)work->skin->joint_count - 1, joints);
        mwi_view_read(mesh->ctx, &mwi_mesh_array(mesh, MW_WEIGHTS, set)->view, first, count,
                      weights);
        for (size_t i = 0; i < 4 * count; i++) {
            const uint64_t bits = mwi_hash_mix(1, work->skin->joints[joints[i]]);
            const mwi_vec3 mark = {(uint16_t)bits, (uint16_t)(bits >> 16), (uint16_t)(bits >> 32)};
            blends[i / 4] = mwi_add(blends[i / 4], mwi_scale(mark, weights[i] / UINT16_MAX));
            totals[i / 4] += weights[i];
        }
    }
    for (size_t i = 0; i < count; i++, feature += work->points->feature_count) {
        store_feature(feature, blends[i], totals[i] > MWI_NO_WEIGHT ? weight_scale / totals[i] : 0);
    }
}

static void read_morphs(const reading *work, size_t first, size_t count, float *feature) {
    double shifts[3 * MWI_BLOCK] = {0};
    add_targets(work->mesh, MW_POSITION, work->probe_weights, first, count, shifts);
    for (size_t i = 0; i < count; i++, feature += work->points->feature_count) {
        const mwi_vec3 shift = mwi_vec3_at(shifts, i);
        store_feature(feature, work->frame != NULL ? mwi_matrix_vector(work->frame, shift) : shift,
                      work->morph_scale);
    }
}

static void read_range(void *data, size_t begin, size_t end) {
    const reading *work = data;
    for (size_t first = begin; first < end; first += MWI_BLOCK) {
        const size_t count = mwi_min(MWI_BLOCK, end - first);
        double *positions = work->points->positions + 3 * first;
        read_stored(work, MW_POSITION, first, count, positions);
        for (size_t i = 0; work->frame != NULL && i < count; i++) {
            mwi_vec3_store(positions + 3 * i,
                           mwi_matrix_point(work->frame, mwi_vec3_at(positions, i)));
        }
        float *features = work->points->features + work->points->feature_count * first;
        if (work->with_normals) {
            read_normals(work, first, count, features);
            features += 3;
        }
        if (work->with_skin) {
            read_skin(work, first, count, features);
            features += 3;
        }
        if (work->with_morphs) {
            read_morphs(work, first, count, features);
        }
    }
}

static bool read_points(mwi_job *job, reading *work) {
    mwi_points *points = work->points;
    points->count = work->mesh->vertex_count;
    points->feature_count = 3 * (size_t)(work->with_normals + work->with_skin + work->with_morphs);
    points->positions = mwi_alloc(job, 3 * points->count, sizeof *points->positions);
    points->features =
        mwi_alloc(job, points->feature_count * points->count, sizeof *points->features);
    if (points->positions == NULL || points->features == NULL) {
        return false;
    }
    mwi_parallel_for(job->ctx, points->count, MWI_VERTEX_GRAIN, read_range, work);
    return true;
}

bool mwi_match_has_normals(const mwi_match *match) {
    return mwi_mesh_array(match->meshes[MWI_SOURCE], MW_NORMAL, 0) != NULL &&
           mwi_mesh_array(match->meshes[MWI_DECODED], MW_NORMAL, 0) != NULL;
}

bool mwi_group_read_points(mwi_job *job, const mwi_comparison *comparison,
                           const mwi_part_pair_group *group, mwi_match *match) {
    const mwi_part_pair *part_pair = &comparison->part_pairs.items[group->first];
    const double stored_scale = mwi_group_scale(comparison, group);
    const double scale = isnormal(stored_scale) ? stored_scale : 1;
    *match = (mwi_match){.meshes = {group->meshes[MWI_SOURCE], group->meshes[MWI_DECODED]},
                         .tolerance = comparison->tolerance / scale};
    for (size_t side = 0; side < MWI_SIDES; side++) {
        const mw_index node = part_pair->nodes[side];
        const mw_index skin = mwi_part_pair_node(comparison, part_pair, side)->skin;
        reading work = {.mesh = group->meshes[side],
                        .points = &match->points[side],
                        .frame = side == MWI_DECODED ? &group->frame : NULL,
                        .stored_weights = comparison->stored[side]->nodes[node].weights,
                        .probe_weights = comparison->probes[side]->nodes[node].weights,
                        .skin = mw_scene_skin(comparison->scenes[side], skin),
                        .with_normals = mwi_match_has_normals(match),
                        .with_skin = group->skinned,
                        .with_morphs = group->morphed && group->moves,
                        .morph_scale = scale / fmax(comparison->motion_tolerance, 1e-12)};
        if (!read_points(job, &work)) {
            return false;
        }
    }
    return true;
}
