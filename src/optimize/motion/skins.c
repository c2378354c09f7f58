/* Cutting and rounding the weights of skins. */
#include "base/map.h"
#include "base/threads.h"
#include "mesh/influence_block.h"
#include "mesh/influences.h"
#include "optimize/motion/skin_error.h"
#include "scene/toolkit.h"

/* Shares of what is left of the bound. Keys need some of it in any case. */
#define CUT_SHARE 0.9
#define BYTES_SHARE 0.7
#define SHORTS_SHARE 0.55

enum {
    LARGE_MESH = 4 * MWI_VERTEX_GRAIN,
    SPARE_BITS = 3,
    FEW_VERTICES = 8 /* one in so many */
};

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

/* Copies one set's joints and weights into their slots, as they are. */
static void read_set(const mw_mesh *mesh, uint32_t set, size_t begin, size_t end,
                     const mwi_skin_weights *source) {
    for (size_t first = begin; first < end; first += MWI_BLOCK) {
        mwi_influence_block block;
        mwi_influence_block_read(mesh, set, first, &block);
        for (size_t i = 0; i < block.count; i++) {
            const size_t at = (first + i) * source->slots + (size_t)4 * set;
            for (size_t k = 0; k < 4; k++) {
                source->joints[at + k] = (uint16_t)block.joints[4 * i + k];
                source->weights[at + k] = (float)block.weights[4 * i + k];
            }
        }
    }
}

/* Whether the weights are strongest first, with no joint that is unknown or named twice. Exporters
 * mostly write them so. */
static inline bool is_in_order(const uint16_t *joints, const float *weights, size_t slots,
                               uint32_t joint_count) {
    bool in_order = (double)weights[0] > MWI_NO_WEIGHT && weights[slots - 1] >= 0;
    for (size_t k = 0; k < slots; k++) {
        in_order &= joints[k] < joint_count;
        for (size_t before = 0; before < k; before++) {
            in_order &= weights[before] >= weights[k];
            in_order &= (joints[before] != joints[k]) | (weights[k] == 0);
        }
    }
    return in_order;
}

static void put_in_order(uint16_t *joints, float *weights, const mwi_influence_rules *rules,
                         mwi_influence *list) {
    size_t count = 0;
    for (size_t k = 0; k < rules->most; k++) {
        if (weights[k] != 0) {
            const mwi_influence added = {joints[k], (double)weights[k]};
            count = mwi_influences_insert(list, count, added);
        }
    }
    count = mwi_influences_apply_rules(list, count, rules, &(mwi_influence_changes){0});
    for (size_t k = 0; k < rules->most; k++) {
        joints[k] = k < count ? (uint16_t)list[k].joint : 0;
        weights[k] = k < count ? (float)list[k].weight : 0;
    }
}

static inline double sum_of(const float *weights, size_t count) {
    double total = 0;
    for (size_t k = 0; k < count; k++) {
        total += (double)weights[k];
    }
    return total;
}

/* Gives the first `kept` weights a sum of 1, and clears the rest. `to` may be `from`. */
static inline void keep_strongest(const float *from, float *to, size_t kept, size_t slots) {
    const double scale = 1 / sum_of(from, kept);
    for (size_t k = 0; k < slots; k++) {
        to[k] = k < kept ? (float)((double)from[k] * scale) : 0;
    }
}

static inline void tidy_vertex(uint16_t *joints, float *weights, size_t slots,
                               const mwi_influence_rules *rules, mwi_influence *list) {
    if (is_in_order(joints, weights, slots, rules->joint_count)) {
        keep_strongest(weights, weights, slots, slots);
    } else {
        put_in_order(joints, weights, rules, list);
    }
}

/* Vertices are shared among threads in runs. */
static size_t run_count(const mwi_skin_weights *source) {
    return (source->vertex_count + MWI_VERTEX_GRAIN - 1) / MWI_VERTEX_GRAIN;
}

static size_t run_end(const mwi_skin_weights *source, size_t run) {
    return mwi_min((run + 1) * MWI_VERTEX_GRAIN, source->vertex_count);
}

typedef struct reading {
    const mw_mesh *mesh;
    const mwi_skin_weights *source;
    mwi_influence_rules rules;
} reading;

static bool read_run(mwi_job *job, void *data, size_t run) {
    const reading *work = data;
    const size_t slots = work->source->slots;
    const size_t end = run_end(work->source, run);
    for (uint32_t set = 0; set < slots / 4; set++) {
        read_set(work->mesh, set, run * MWI_VERTEX_GRAIN, end, work->source);
    }
    mwi_influence *list = mwi_alloc(job, slots, sizeof *list);
    for (size_t i = run * MWI_VERTEX_GRAIN; list != NULL && i < end; i++) {
        uint16_t *joints = work->source->joints + i * slots;
        float *weights = work->source->weights + i * slots;

        /* A constant count lets the compiler unroll the usual case. */
        if (slots == 4) {
            tidy_vertex(joints, weights, 4, &work->rules, list);
        } else {
            tidy_vertex(joints, weights, slots, &work->rules, list);
        }
    }
    mwi_free(job->ctx, list);
    return mwi_ok(job);
}

static size_t most_influences(const mwi_skin_weights *source) {
    size_t most = 0;
    for (size_t i = 0; i < source->vertex_count && most < source->slots; i++) {
        while (most < source->slots && source->weights[i * source->slots + most] > 0) {
            most++;
        }
    }
    return most;
}

/* Quantises by the largest remainder method, so that the sum is exactly `steps`. Each weight then
 * is its number of steps times `step`. `remainders` is scratch space. */
static inline void round_vertex(float *weights, size_t count, int32_t steps, double step,
                                float *restrict remainders) {
    int32_t missing = steps;
    for (size_t k = 0; k < count; k++) {
        const float scaled = weights[k] * (float)steps;
        const int32_t whole = (int32_t)scaled;
        remainders[k] = scaled - (float)whole;
        weights[k] = (float)whole;
        missing -= whole;
    }
    for (size_t k = 0; k < count; k++) {
        int32_t rank = 0;
        for (size_t other = 0; other < count; other++) {
            rank +=
                other < k ? remainders[other] >= remainders[k] : remainders[other] > remainders[k];
        }
        weights[k] = (float)((double)((int32_t)weights[k] + (rank < missing)) * step);
    }
}

typedef struct trial {
    mwi_job *job;
    const skinning *work;
    binding *bound;
    mwi_skin_weights source;
    mwi_skin_change change;
    mwi_skin_gauge **gauges; /* for each use */
    size_t kept;             /* influences */
    mw_type type;            /* MW_F64 for no rounding */
    uint8_t *bits;           /* with MW_U16, for each vertex: how many of them are used */
} trial;

/* Shorts whose low bits are 0 compress to nearly the size of bytes. They would sum to 65536, so the
 * first is 1 less. */
static inline void round_to_shorts(float *weights, size_t count, unsigned bits, float *remainders) {
    round_vertex(weights, count, 1 << bits, (double)(1 << (16 - bits)), remainders);
    for (size_t k = 0; k < count; k++) {
        weights[k] = (weights[k] - (float)(k == 0)) / UINT16_MAX;
    }
}

static inline void change_vertex(const trial *own, size_t vertex, size_t slots, float *remainders) {
    const float *from = own->source.weights + vertex * slots;
    float *to = own->change.weights + vertex * slots;
    if (own->kept < slots && from[own->kept] > 0) {
        keep_strongest(from, to, own->kept, slots);
    } else {
        memcpy(to, from, slots * sizeof *to);
    }
    if (own->type == MW_U8) {
        round_vertex(to, slots, UINT8_MAX, 1.0 / UINT8_MAX, remainders);
    } else if (own->type == MW_U16) {
        round_to_shorts(to, slots, own->bits[vertex], remainders);
    }
}

static bool change_run(mwi_job *job, void *data, size_t run) {
    const trial own = **(const trial *const *)data;
    const size_t end = run_end(&own.source, run);
    float *remainders = mwi_alloc(job, own.source.slots, sizeof *remainders);
    for (size_t i = run * MWI_VERTEX_GRAIN; remainders != NULL && i < end; i++) {
        if (own.source.slots == 4) {
            change_vertex(&own, i, 4, (float[4]){0});
        } else {
            change_vertex(&own, i, own.source.slots, remainders);
        }
    }
    mwi_free(job->ctx, remainders);
    return mwi_ok(job);
}

/* Fills in the change and the uses' errors, and returns the largest error. */
static double try_weights(const trial *own, double limit) {
    mwi_parallel_tasks(own->job, NULL, run_count(&own->source), change_run, (void *)&own);
    memset(own->change.errors, 0, own->source.vertex_count * sizeof *own->change.errors);
    double error = 0;
    for (size_t i = 0; i < own->bound->uses.count && mwi_ok(own->job); i++) {
        error =
            fmax(error, mwi_skin_error(own->gauges[i], &own->change, limit, own->type == MW_U8));
    }
    return error;
}

/* The stored pose's error with the weights last tried. Raises the change's errors to `scale` times
 * those in that pose. */
static double stored_error(const trial *own, double scale) {
    const binding *bound = own->bound;
    double error = 0;
    for (size_t i = 0; i < bound->uses.count && mwi_ok(own->job); i++) {
        error = fmax(
            error, mwi_skin_stored_error(own->gauges[i], &own->change, bound->stored_bound, scale));
    }
    return error;
}

/* A stored pose that is not the bind pose has a bound of its own. Its errors are scaled so that the
 * two bounds are one. A vertex that is over `aim` will get more bits. */
static double try_rounding(const trial *own, double limit, double aim) {
    const double stored_bound = own->bound->stored_bound;
    const double error = try_weights(own, aim);
    if (stored_bound == 0 || (own->type == MW_U8 && error > limit)) {
        return error;
    }
    own->bound->stored_error = stored_error(own, limit / stored_bound);
    return fmax(error, own->bound->stored_error * limit / stored_bound);
}

static bool can_refine(const trial *own, size_t vertex, double limit) {
    return (double)own->change.errors[vertex] > limit && own->bits[vertex] < 16;
}

/* Each bit about halves an error, so the vertices that move too far get as many more as should do.
 * Spare bits save another pass and leave more of the bound to keys, and they are given unless this
 * is the first try for many vertices. The others keep their weights, and so their errors.
 * False if none could take more. */
static bool refine_shorts(const trial *own, double limit, bool first) {
    size_t count = 0;
    for (size_t i = 0; i < own->source.vertex_count; i++) {
        count += can_refine(own, i, limit);
    }
    const int spare = first && count > own->source.vertex_count / FEW_VERTICES ? 0 : SPARE_BITS;
    for (size_t i = 0; count > 0 && i < own->source.vertex_count; i++) {
        if (can_refine(own, i, limit)) {
            const double excess = fmin((double)own->change.errors[i] / limit, 256);
            const int bits = own->bits[i] + ilogb(excess) + 1 + spare;
            own->bits[i] = (uint8_t)(bits < 16 ? bits : 16);
            own->change.ceilings[i] = HUGE_VALF;
        } else {
            own->change.ceilings[i] = own->change.errors[i];
        }
    }
    return count > 0;
}

static void forget_ceilings(const trial *own) {
    for (size_t i = 0; i < own->source.vertex_count; i++) {
        own->change.ceilings[i] = HUGE_VALF;
    }
}

/* Bytes if they will do, or else shorts, or else no rounding. */
static void round_weights(trial *own, double cut_error, double allowance) {
    const double limit = fmin(cut_error + BYTES_SHARE * allowance, (cut_error + 3 * allowance) / 4);
    own->type = MW_U8;
    const double aim = fmin(limit, cut_error + SHORTS_SHARE * allowance);
    double error = try_rounding(own, limit, limit);
    if (error > limit) {
        own->type = MW_U16;
        memset(own->bits, 8, own->source.vertex_count);
        error = try_rounding(own, limit, aim);
        for (bool first = true; refine_shorts(own, aim, first); first = false) {
            error = try_rounding(own, limit, aim);
        }
    }
    if (error > limit) {
        own->type = MW_F64;
        forget_ceilings(own);
        try_rounding(own, limit, limit);
    }
}

static void store_weights(const trial *own, uint32_t set, uint16_t *joints, void *weights) {
    const mw_type type = own->type;
    for (size_t i = 0; i < own->source.vertex_count; i++) {
        const size_t at = i * own->source.slots + (size_t)4 * set;
        const float *from = own->change.weights + at;
        const double total = type == MW_F64 ? sum_of(from - (size_t)4 * set, own->kept) : 1;
        for (size_t k = 0; k < 4; k++) {
            joints[4 * i + k] = (uint16_t)(own->source.joints[at + k] * (from[k] > 0));
            if (type == MW_U8) {
                ((uint8_t *)weights)[4 * i + k] = (uint8_t)(from[k] * UINT8_MAX + 0.5F);
            } else if (type == MW_U16) {
                ((uint16_t *)weights)[4 * i + k] = (uint16_t)(from[k] * UINT16_MAX + 0.5F);
            } else {
                ((double *)weights)[4 * i + k] = (double)from[k] / total;
            }
        }
    }
}

static void store_set(const trial *own, uint32_t set) {
    mwi_job *job = own->job;
    mw_array *joints = mwi_array_create(job, MW_U16, 4, own->source.vertex_count);
    mw_array *weights = mwi_array_create(job, own->type, 4, own->source.vertex_count);
    if (joints != NULL && weights != NULL) {
        store_weights(own, set, mwi_array_data(joints), mwi_array_data(weights));
        weights->view.normalized = own->type != MW_F64;
        if (mwi_array_highest(joints) <= UINT8_MAX) {
            mwi_array_replace(&joints, mwi_array_convert(job, joints, MW_U8));
        }
    }
    mwi_streams_put(job, &own->bound->streams, MW_JOINTS, set, joints);
    mwi_streams_put(job, &own->bound->streams, MW_WEIGHTS, set, weights);
}

/* `most` is how many influences the vertices have. */
static void choose_weights(trial *own, size_t most, double allowance) {
    const mwi_motion_goal *goal = own->work->rig->goal;
    binding *bound = own->bound;
    forget_ceilings(own);
    if (goal->reduce && goal->influences > 0 && most > goal->influences) {
        own->kept = goal->influences;
        bound->cut_error = try_weights(own, CUT_SHARE * allowance);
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
        try_weights(own, HUGE_VAL);
    }
    const bool changed =
        cut || own->type != MW_F64 || mwi_round_up(own->kept, 4) < own->source.slots;
    for (uint32_t set = 0; changed && (size_t)4 * set < own->kept && mwi_ok(own->job); set++) {
        store_set(own, set);
    }
}

static bool create_gauges(const trial *own) {
    for (size_t i = 0; i < own->bound->uses.count && mwi_ok(own->job); i++) {
        own->gauges[i] = mwi_skin_gauge_create(own->job, own->work->rig, &own->work->poses,
                                               &own->bound->uses.items[i], &own->source);
    }
    return mwi_ok(own->job);
}

static void free_trial(const trial *own) {
    for (size_t i = 0; own->gauges != NULL && i < own->bound->uses.count; i++) {
        mwi_skin_gauge_free(own->gauges[i]);
    }
    void *const blocks[] = {own->source.joints, own->source.weights,  own->change.weights,
                            own->change.errors, own->change.ceilings, own->bits,
                            (void *)own->gauges};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(own->job->ctx, blocks[i]);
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
    own.source = (mwi_skin_weights){mwi_alloc(job, count, slots * sizeof(uint16_t)),
                                    mwi_alloc(job, count, slots * sizeof(float)), slots, count};
    own.change = (mwi_skin_change){mwi_alloc(job, count, slots * sizeof(float)),
                                   mwi_alloc(job, count, sizeof(float)),
                                   mwi_alloc(job, count, sizeof(float))};
    own.gauges =
        (mwi_skin_gauge **)mwi_alloc_zeroed(job, bound->uses.count, sizeof(mwi_skin_gauge *));
    own.bits = mwi_alloc(job, count, sizeof *own.bits);
    if (mwi_ok(job) && joint_count > 0 && count > 0) {
        reading from = {bound->mesh, &own.source, {slots, (uint32_t)joint_count, 0}};
        if (mwi_parallel_tasks(job, NULL, run_count(&own.source), read_run, &from) &&
            create_gauges(&own)) {
            /* Instances may enlarge an error in ways that are not measured. */
            choose_weights(&own, most_influences(&own.source), bound->instanced ? 0 : allowance);
        }
    }
    free_trial(&own);
    return mwi_ok(job);
}

static bool is_large(const void *data, size_t index) {
    return ((const skinning *)data)->bindings.items[index].mesh->vertex_count > LARGE_MESH;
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
        mwi_parallel_by_size(job, "reducing skins", work.bindings.count, is_large, reduce_binding,
                             &work)) {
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
    mwi_joint_poses_free(job->ctx, &work.poses);
    mwi_map_free(job->ctx, &work.by_arrays);
    mwi_map_free(job->ctx, &work.known_uses);
    return mwi_ok(job);
}
