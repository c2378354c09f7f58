/* The sample vertices for measuring motion error. An error in a joint is affine, so it is worst at
 * an extreme of what the joint moves. An error in a morph weight is worst where the target moves
 * most. An error in the mesh's own weights or targets shows in its features. */
#include "diff/measure/measure.h"

enum {
    AXES = 3,
    DISSIMILAR_SAMPLE_VERTICES = 24
};

/* The axes, and then a cube's diagonals. */
static const mwi_vec3 directions[] = {{1, 0, 0},  {0, 1, 0},  {0, 0, 1}, {1, 1, 1},
                                      {1, 1, -1}, {1, -1, 1}, {-1, 1, 1}};

typedef struct record {
    double value;
    size_t holder; /* a vertex plus 1, or 0 for none */
} record;

static void challenge(record *best, double value, size_t vertex) {
    if (best->holder == 0 || value > best->value) {
        *best = (record){value, vertex + 1};
    }
}

static void choose_holders(const record *records, size_t count, bool *chosen) {
    for (size_t i = 0; i < count; i++) {
        if (records[i].holder > 0) {
            chosen[records[i].holder - 1] = true;
        }
    }
}

/* Of each vertex's first four, which are the strongest in all but odd files. */
static void read_strongest_joints(const mw_mesh *mesh, size_t first, size_t count, uint32_t *out) {
    uint32_t joints[4 * MWI_BLOCK];
    double weights[4 * MWI_BLOCK];
    mwi_view_read_whole(&mwi_mesh_array(mesh, MW_JOINTS, 0)->view, first, count, UINT16_MAX,
                        joints);
    mwi_view_read(mesh->ctx, &mwi_mesh_array(mesh, MW_WEIGHTS, 0)->view, first, count, weights);
    for (size_t i = 0; i < count; i++) {
        size_t strongest = 4 * i;
        for (size_t k = 4 * i + 1; k < 4 * i + 4; k++) {
            strongest = weights[k] > weights[strongest] ? k : strongest;
        }
        out[i] = joints[strongest];
    }
}

static bool choose_extremes(mwi_job *job, const mw_mesh *mesh, bool *chosen) {
    mw_array *joint_set = mwi_mesh_array(mesh, MW_JOINTS, 0);
    const size_t joint_count =
        joint_set != NULL ? (size_t)mwi_clamp(mwi_array_highest(joint_set), 0, UINT16_MAX) + 1 : 1;
    const size_t ways = joint_set != NULL ? AXES : MWI_COUNT(directions);
    record *records = mwi_alloc_zeroed(job, 2 * ways * joint_count, sizeof *records);
    if (records == NULL) {
        return false;
    }
    const double *positions = mwi_mesh_array(mesh, MW_POSITION, 0)->view.data;
    uint32_t joints[MWI_BLOCK] = {0};
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        if (joint_set != NULL && i % MWI_BLOCK == 0) {
            read_strongest_joints(mesh, i, mwi_min(MWI_BLOCK, mesh->vertex_count - i), joints);
        }
        record *own = records + 2 * ways * joints[i % MWI_BLOCK];
        for (size_t way = 0; way < ways; way++) {
            const double along = mwi_dot(mwi_vec3_at(positions, i), directions[way]);
            challenge(&own[2 * way], along, i);
            challenge(&own[2 * way + 1], -along, i);
        }
    }
    choose_holders(records, 2 * ways * joint_count, chosen);
    mwi_free(job->ctx, records);
    return true;
}

static void choose_most_morphed(const mw_mesh *mesh, bool *chosen) {
    for (size_t target = 0; target < mesh->targets.count; target++) {
        const mw_array *array = mwi_streams_find(&mesh->targets.items[target], MW_POSITION, 0);
        record farthest = {0};
        for (size_t first = 0; array != NULL && first < mesh->vertex_count; first += MWI_BLOCK) {
            const size_t count = mwi_min(MWI_BLOCK, mesh->vertex_count - first);
            double shifts[3 * MWI_BLOCK];
            mwi_view_read(mesh->ctx, &array->view, first, count, shifts);
            for (size_t i = 0; i < count; i++) {
                const mwi_vec3 shift = mwi_vec3_at(shifts, i);
                challenge(&farthest, mwi_dot(shift, shift), first + i);
            }
        }
        choose_holders(&farthest, 1, chosen);
    }
}

/* The most dissimilar pair in each of several ranges, so that they are spread over the mesh. */
static void choose_dissimilar(const mwi_match *match, bool *chosen) {
    const size_t first = mwi_match_has_normals(match) ? 3 : 0;
    const size_t count = match->points[MWI_SOURCE].feature_count - first;
    record records[DISSIMILAR_SAMPLE_VERTICES] = {0};
    const size_t run = match->pair_count / DISSIMILAR_SAMPLE_VERTICES + 1;
    for (size_t i = 0; count > 0 && i < match->pair_count; i++) {
        const double dissimilarity =
            mwi_dissimilarity(mwi_match_features(match, MWI_SOURCE, i) + first,
                              mwi_match_features(match, MWI_DECODED, i) + first, count);
        challenge(&records[i / run], dissimilarity, i);
    }
    choose_holders(records, DISSIMILAR_SAMPLE_VERTICES, chosen);
}

static bool select_sample_vertices(mwi_job *job, mwi_part_pair_group *group, const bool *chosen) {
    const size_t total = group->paired[MWI_SOURCE]->vertex_count;
    uint32_t *vertices = mwi_alloc(job, total, sizeof *vertices);
    if (vertices == NULL) {
        return false;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < total; i++) {
        if (chosen[i]) {
            vertices[count++] = i;
        }
    }
    for (size_t side = 0; side < MWI_SIDES && group->paired[side] != NULL; side++) {
        group->sample_vertices[side] = mwi_mesh_select(job, group->paired[side], vertices, count);
    }
    mwi_free(job->ctx, vertices);
    return mwi_ok(job);
}

/* A side's vertex for each pair, with only what decides where it goes. */
static mw_mesh *select_pairs(mwi_job *job, const mwi_part_pair_group *group, const mwi_match *match,
                             size_t side) {
    static const mw_attribute unneeded[] = {MW_NORMAL, MW_TANGENT, MW_UV, MW_COLOR, MW_CUSTOM};
    mw_mesh *bare = mwi_mesh_copy(job, group->meshes[side]);
    if (bare == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < MWI_COUNT(unneeded); i++) {
        mwi_mesh_remove(bare, unneeded[i], 0);
    }
    mw_mesh *selected = mwi_mesh_select(job, bare, match->pairs[side], match->pair_count);
    mw_mesh_release(bare);
    return selected;
}

static bool add_offsets(mwi_job *job, mw_mesh *mesh, const mwi_match *match) {
    mw_array *moved = mwi_array_create(job, MW_F64, 3, mesh->vertex_count);
    if (moved == NULL) {
        return false;
    }
    double *positions = mwi_array_data(moved);
    mwi_view_read_all(job->ctx, &mwi_mesh_array(mesh, MW_POSITION, 0)->view, positions);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        mwi_vec3_store(positions + 3 * i,
                       mwi_add(mwi_vec3_at(positions, i), mwi_match_offset(match, i)));
    }
    return mwi_streams_put(job, &mesh->streams, MW_POSITION, 0, moved);
}

bool mwi_group_prepare_motion(mwi_job *job, mwi_part_pair_group *group, const mwi_match *match) {
    mw_mesh *source = group->paired[MWI_SOURCE] = select_pairs(job, group, match, MWI_SOURCE);
    if (!mwi_group_is_rigid(group)) {
        group->paired[MWI_DECODED] = select_pairs(job, group, match, MWI_DECODED);
    }
    if (source == NULL || !mwi_ok(job) || !add_offsets(job, source, match)) {
        return false;
    }
    bool *chosen = mwi_alloc_zeroed(job, match->pair_count, sizeof *chosen);
    if (chosen != NULL && choose_extremes(job, source, chosen)) {
        choose_most_morphed(source, chosen);
        choose_dissimilar(match, chosen);
        select_sample_vertices(job, group, chosen);
    }
    mwi_free(job->ctx, chosen);
    return mwi_ok(job);
}
