/* Cutting and rounding the weights of skins. */
#include "base/map.h"
#include "base/threads.h"
#include "optimize/motion/skin_error.h"
#include "scene/toolkit.h"

/* Shares of what is left of the bound. Keys need some of it in any case. */
#define CUT_SHARE 0.9
#define BYTES_SHARE 0.7
#define SHORTS_SHARE 0.55

/* The joints and weights that some meshes share. */
typedef struct binding {
    const mw_mesh *mesh; /* the first of them */
    MWI_LIST(mwi_skin_use) uses;
    bool instanced;
    double stored_bound; /* the goal's, or less */
    mwi_streams streams; /* the new ones */
    mw_influence_outcome outcome;
    double cut_error;
    double stored_error; /* of the new weights, in the stored pose */
} binding;

typedef struct skinning {
    mwi_rig *rig;
    mwi_joint_poses poses;
    MWI_LIST(binding) bindings;
    mwi_map by_arrays;
    mwi_map known_uses;
} skinning;

static uint64_t hash_influences(const mw_mesh *mesh) {
    uint64_t hash = 0;
    for (uint32_t set = 0; set < mwi_influence_slots(mesh) / 4; set++) {
        hash = mwi_hash_mix(hash, mwi_pointer_key(mwi_mesh_array(mesh, MW_JOINTS, set)));
        hash = mwi_hash_mix(hash, mwi_pointer_key(mwi_mesh_array(mesh, MW_WEIGHTS, set)));
    }
    return hash;
}

static binding *find_binding(const skinning *work, const mw_mesh *mesh) {
    const mw_index found = mwi_map_get(&work->by_arrays, hash_influences(mesh));
    return found < work->bindings.count ? &work->bindings.items[found] : NULL;
}

static void add_use(mwi_job *job, skinning *work, mw_index index, const mw_mesh *mesh) {
    const mw_node *node = &work->rig->scene->nodes.items[index];
    const mw_array *positions = mwi_mesh_array(mesh, MW_POSITION, 0);
    if (positions == NULL || mwi_influence_slots(mesh) == 0) {
        return;
    }
    binding *bound = find_binding(work, mesh);
    if (bound == NULL) {
        mwi_map_set(job, &work->by_arrays, hash_influences(mesh), (mw_index)work->bindings.count);
        bound = MWI_PUSH(job, &work->bindings);
        if (bound == NULL) {
            return;
        }
        bound->mesh = mesh;
        bound->stored_bound = work->rig->goal->stored_bound;
    }
    const mwi_limit *limits = work->rig->goal->geometry_limits;
    if (limits != NULL) {
        bound->stored_bound =
            fmin(bound->stored_bound, MWI_LIMIT_WEIGHT_SHARE * limits[node->geometry].world);
    }
    bound->instanced |= node->instance_count > 0;
    uint64_t key = mwi_hash_mix(hash_influences(mesh), mwi_pointer_key(positions));
    key = mwi_hash_mix(key, node->skin);
    const mw_index known = mwi_map_get(&work->known_uses, key);
    const mwi_rig_node *nodes = work->rig->nodes;
    if (known != MW_NONE && nodes[known].morph_radius >= nodes[index].morph_radius) {
        return;
    }
    mwi_skin_use *use = MWI_PUSH(job, &bound->uses);
    if (use != NULL && mwi_map_set(job, &work->known_uses, key, index)) {
        const size_t joints = work->rig->scene->skins.items[node->skin].joint_count;
        *use = (mwi_skin_use){index, positions,
                              mwi_arena_alloc(job, work->rig->arena, joints, sizeof(double))};
    }
}

/* Returns the most influences that a vertex has. */
static size_t read_weights(mwi_job *job, const mw_mesh *mesh, uint32_t joint_count,
                           const mwi_skin_weights *source) {
    mwi_influence *list = mwi_alloc(job, source->slots, sizeof *list);
    const mwi_influence_rules rules = {source->slots, joint_count, 0};
    mwi_influence_changes changes = {0};
    size_t most = 0;
    for (size_t vertex = 0; list != NULL && vertex < source->vertex_count; vertex++) {
        const size_t read = mwi_influences_read(mesh, vertex, list);
        const size_t count = mwi_influences_apply_rules(list, read, &rules, &changes);
        for (size_t k = 0; k < count; k++) {
            source->joints[vertex * source->slots + k] = list[k].joint;
            source->weights[vertex * source->slots + k] = list[k].weight;
        }
        most = mwi_max(most, count);
    }
    mwi_free(job->ctx, list);
    return most;
}

/* Quantises by the largest remainder method, so that the sum is exact. */
static void round_vertex(double *weights, size_t count, double steps) {
    double missing = steps;
    for (size_t k = 0; k < count; k++) {
        weights[k] *= steps;
        missing -= floor(weights[k]);
    }
    for (long left = lround(missing); left > 0; left--) {
        size_t best = 0;
        for (size_t k = 1; k < count; k++) {
            best = weights[k] - floor(weights[k]) > weights[best] - floor(weights[best]) ? k : best;
        }
        weights[best] = floor(weights[best]) + 1;
    }
    for (size_t k = 0; k < count; k++) {
        weights[k] = floor(weights[k]) / steps;
    }
}

typedef struct trial {
    mwi_job *job;
    const skinning *work;
    binding *bound;
    mwi_skin_weights source;
    mwi_skin_change change;
    size_t kept;   /* influences */
    mw_type type;  /* MW_F64 for no rounding */
    uint8_t *bits; /* with MW_U16, for each vertex: how many of them are used */
} trial;

/* Shorts whose low bits are 0 compress to nearly the size of bytes. They would sum to 65536, so the
 * first is 1 less. */
static void round_to_shorts(double *weights, size_t count, unsigned bits) {
    round_vertex(weights, count, 1 << bits);
    for (size_t k = 0; k < count; k++) {
        weights[k] = (weights[k] * (UINT16_MAX + 1) - (k == 0)) / UINT16_MAX;
    }
}

/* Fills in the change and the uses' errors, and returns the largest error. */
static double try_weights(const trial *own) {
    const size_t slots = own->source.slots;
    for (size_t vertex = 0; vertex < own->source.vertex_count; vertex++) {
        const double *from = own->source.weights + vertex * slots;
        double *to = own->change.weights + vertex * slots;
        double lost = 0;
        for (size_t k = own->kept; k < slots; k++) {
            lost += from[k];
        }
        for (size_t k = 0; k < slots; k++) {
            to[k] = k < own->kept ? from[k] / (1 - lost) : 0;
        }
        if (own->type == MW_U8) {
            round_vertex(to, own->kept, UINT8_MAX);
        } else if (own->type == MW_U16) {
            round_to_shorts(to, own->kept, own->bits[vertex]);
        }
        own->change.errors[vertex] = 0;
    }
    double error = 0;
    for (size_t i = 0; i < own->bound->uses.count && mwi_ok(own->job); i++) {
        error = fmax(error, mwi_skin_error(own->job, own->work->rig, &own->work->poses,
                                           &own->bound->uses.items[i], &own->source, &own->change));
    }
    return error;
}

/* The stored pose's error with the weights last tried. Raises the change's errors to `scale` times
 * those in that pose. */
static double stored_error(const trial *own, double scale) {
    const binding *bound = own->bound;
    double error = 0;
    for (size_t i = 0; i < bound->uses.count; i++) {
        error = fmax(error, mwi_skin_stored_error(own->job, own->work->rig, &own->work->poses,
                                                  &bound->uses.items[i], &own->source, &own->change,
                                                  scale));
    }
    return error;
}

/* A stored pose that is not the bind pose has a bound of its own. Its errors are scaled so that the
 * two bounds are one. */
static double try_rounding(const trial *own, double limit) {
    const double stored_bound = own->bound->stored_bound;
    const double error = try_weights(own);
    if (stored_bound == 0) {
        return error;
    }
    own->bound->stored_error = stored_error(own, limit / stored_bound);
    return fmax(error, own->bound->stored_error * limit / stored_bound);
}

/* Gives more bits to the vertices that move too far. False if none could take more. */
static bool refine_shorts(const trial *own, double limit) {
    bool refined = false;
    for (size_t i = 0; i < own->source.vertex_count; i++) {
        if (own->change.errors[i] > limit && own->bits[i] < 16) {
            own->bits[i] += 4;
            refined = true;
        }
    }
    return refined;
}

/* Bytes if they will do, or else shorts, or else no rounding. */
static void round_weights(trial *own, double cut_error, double allowance) {
    const double limit = fmin(cut_error + BYTES_SHARE * allowance, (cut_error + 3 * allowance) / 4);
    own->type = MW_U8;
    double error = try_rounding(own, limit);
    if (error > limit) {
        own->type = MW_U16;
        memset(own->bits, 8, own->source.vertex_count);
        do {
            error = try_rounding(own, limit);
        } while (refine_shorts(own, fmin(limit, cut_error + SHORTS_SHARE * allowance)));
    }
    if (error > limit) {
        own->type = MW_F64;
        try_rounding(own, limit);
    }
}

static void store_set(const trial *own, uint32_t set) {
    mwi_job *job = own->job;
    const size_t count = own->source.vertex_count;
    mw_array *joints = mwi_array_create(job, MW_F64, 4, count);
    mw_array *weights = mwi_array_create(job, MW_F64, 4, count);
    if (joints != NULL && weights != NULL) {
        const double one = own->type == MW_U8 ? UINT8_MAX : UINT16_MAX;
        double *joint_values = mwi_array_data(joints);
        double *weight_values = mwi_array_data(weights);
        for (size_t i = 0; i < 4 * count; i++) {
            const size_t slot = i / 4 * own->source.slots + (size_t)4 * set + i % 4;
            const double weight = own->change.weights[slot];
            joint_values[i] = weight > 0 ? own->source.joints[slot] : 0;
            weight_values[i] = own->type == MW_F64 ? weight : rint(weight * one);
        }
        const mw_type joint_type = mwi_array_highest(joints) <= UINT8_MAX ? MW_U8 : MW_U16;
        mwi_array_replace(&joints, mwi_array_convert(job, joints, joint_type));
        mwi_array_replace(&weights, mwi_array_convert(job, weights, own->type));
    }
    if (weights != NULL) {
        weights->view.normalized = own->type != MW_F64;
    }
    mwi_streams_put(job, &own->bound->streams, MW_JOINTS, set, joints);
    mwi_streams_put(job, &own->bound->streams, MW_WEIGHTS, set, weights);
}

/* `most` is how many influences the vertices have. */
static void choose_weights(trial *own, size_t most, double allowance) {
    const mwi_motion_goal *goal = own->work->rig->goal;
    binding *bound = own->bound;
    if (goal->reduce && goal->influences > 0 && most > goal->influences) {
        own->kept = goal->influences;
        bound->cut_error = try_weights(own);
        const bool fits =
            bound->cut_error <= CUT_SHARE * allowance &&
            (bound->stored_bound == 0 || stored_error(own, 0) <= CUT_SHARE * bound->stored_bound);
        bound->outcome = fits ? MW_INFLUENCES_CUT : MW_INFLUENCES_KEPT;
    }
    const bool cut = bound->outcome == MW_INFLUENCES_CUT;
    if (!cut) {
        own->kept = goal->reduce ? most : own->source.slots;
    }
    if (goal->round) {
        round_weights(own, cut ? bound->cut_error : 0, allowance);
    } else if (bound->outcome == MW_INFLUENCES_KEPT) {
        try_weights(own);
    }
    const bool changed =
        cut || own->type != MW_F64 || mwi_round_up(own->kept, 4) < own->source.slots;
    for (uint32_t set = 0; changed && (size_t)4 * set < own->kept && mwi_ok(own->job); set++) {
        store_set(own, set);
    }
}

static bool reduce_binding(mwi_job *job, void *data, size_t index) {
    const skinning *work = data;
    const mw_scene *scene = work->rig->scene;
    binding *bound = &work->bindings.items[index];
    const size_t slots = mwi_influence_slots(bound->mesh);
    const size_t count = bound->mesh->vertex_count;
    double allowance = HUGE_VAL;
    size_t joint_count = UINT32_MAX;
    for (size_t i = 0; i < bound->uses.count; i++) {
        const mw_index node = bound->uses.items[i].node;
        allowance = fmin(allowance, mwi_rig_shown_allowance(work->rig, node));
        joint_count =
            mwi_min(joint_count, scene->skins.items[scene->nodes.items[node].skin].joint_count);
    }
    trial own = {.job = job, .work = work, .bound = bound, .type = MW_F64};
    own.source =
        (mwi_skin_weights){mwi_alloc_zeroed(job, count, slots * sizeof(uint32_t)),
                           mwi_alloc_zeroed(job, count, slots * sizeof(double)), slots, count};
    own.change = (mwi_skin_change){mwi_alloc(job, count, slots * sizeof(double)),
                                   mwi_alloc(job, count, sizeof(double))};
    own.bits = mwi_alloc(job, count, sizeof *own.bits);
    if (mwi_ok(job) && joint_count > 0 && count > 0) {
        const size_t most = read_weights(job, bound->mesh, (uint32_t)joint_count, &own.source);
        if (mwi_ok(job)) {
            /* Instances may enlarge an error in ways that are not measured. */
            choose_weights(&own, most, bound->instanced ? 0 : allowance);
        }
    }
    mwi_free(job->ctx, own.source.joints);
    mwi_free(job->ctx, own.source.weights);
    mwi_free(job->ctx, own.change.weights);
    mwi_free(job->ctx, own.change.errors);
    mwi_free(job->ctx, own.bits);
    return mwi_ok(job);
}

static void account_for(mwi_rig *rig, const binding *bound, mw_optimize_report *report) {
    for (size_t i = 0; i < bound->uses.count; i++) {
        const mwi_skin_use *use = &bound->uses.items[i];
        const mw_skin *skin = &rig->scene->skins.items[rig->scene->nodes.items[use->node].skin];
        for (size_t k = 0; k < skin->joint_count; k++) {
            double *spent = &rig->nodes[skin->joints[k]].spent[MWI_SPENT_ON_SKINS];
            *spent = fmax(*spent, use->errors[k]);
        }
    }
    report->influences = bound->outcome > report->influences ? bound->outcome : report->influences;
    report->influence_error = fmax(report->influence_error, bound->cut_error);
    report->position_error = fmax(report->position_error, bound->stored_error);
}

static mw_mesh *rebound(mwi_job *job, const mw_mesh *mesh, const binding *bound) {
    mw_mesh *copy = mwi_mesh_copy(job, mesh);
    if (copy == NULL) {
        return NULL;
    }
    mwi_mesh_remove(copy, MW_JOINTS, (uint32_t)bound->streams.count / 2);
    mwi_mesh_remove(copy, MW_WEIGHTS, (uint32_t)bound->streams.count / 2);
    for (size_t i = 0; i < bound->streams.count; i++) {
        const mwi_stream *stream = &bound->streams.items[i];
        mwi_streams_put(job, &copy->streams, stream->attribute, stream->set,
                        mwi_array_retain(stream->array));
    }
    return copy;
}

/* Geometries that have the same meshes still do afterwards. */
static void replace_meshes(mwi_job *job, const skinning *work) {
    mwi_mesh_runs all;
    if (!mwi_mesh_runs_take(job, work->rig->scene, &all)) {
        mwi_mesh_runs_return(job, work->rig->scene, &all);
        return;
    }
    for (size_t i = 0; i < all.runs.count; i++) {
        const mwi_mesh_run *run = &all.runs.items[i];
        for (size_t k = 0; k < run->count && mwi_ok(job); k++) {
            const binding *bound = find_binding(work, run->meshes[k]);
            mw_mesh *copy = bound != NULL && bound->streams.count > 0
                                ? rebound(job, run->meshes[k], bound)
                                : NULL;
            if (copy != NULL) {
                mwi_mesh_replace(&run->meshes[k], copy);
            }
        }
    }
    mwi_mesh_runs_return(job, work->rig->scene, &all);
}

bool mwi_reduce_skins(mwi_job *job, mwi_rig *rig, mw_optimize_report *report) {
    const mw_scene *scene = rig->scene;
    skinning work = {.rig = rig};
    for (mw_index i = 0; i < scene->nodes.count && mwi_ok(job); i++) {
        const mw_node *node = &scene->nodes.items[i];
        const mw_geometry *geometry = mw_scene_geometry(scene, node->geometry);
        for (size_t k = 0; node->skin != MW_NONE && geometry != NULL && k < geometry->part_count;
             k++) {
            add_use(job, &work, i, geometry->parts[k].mesh);
        }
    }
    if (mwi_ok(job) && work.bindings.count > 0 && mwi_joint_poses_create(job, rig, &work.poses) &&
        mwi_parallel_tasks(job, "reducing skins", work.bindings.count, reduce_binding, &work)) {
        for (size_t i = 0; i < work.bindings.count; i++) {
            account_for(rig, &work.bindings.items[i], report);
        }
        replace_meshes(job, &work);
    }
    for (size_t i = 0; i < work.bindings.count; i++) {
        mwi_free(job->ctx, work.bindings.items[i].uses.items);
        mwi_streams_free(job->ctx, &work.bindings.items[i].streams);
    }
    mwi_free(job->ctx, work.bindings.items);
    mwi_map_free(job->ctx, &work.by_arrays);
    mwi_map_free(job->ctx, &work.known_uses);
    return mwi_ok(job);
}
