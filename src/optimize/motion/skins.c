/* Cutting and rounding the weights of skins. */
#include "base/map.h"
#include "base/threads.h"
#include "optimize/motion/skin_error.h"
#include "scene/toolkit.h"

/* Shares of what is left of the bound. Keys need some of it in any case. */
#define MOST_SHARE 0.9
#define ROUNDING_SHARE 0.7

/* The joints and weights that some meshes share. */
typedef struct binding {
    const mw_mesh *mesh; /* the first of them */
    MWI_LIST(mwi_skin_use) uses;
    bool instanced;
    mwi_streams streams; /* the new ones */
    mw_influence_outcome outcome;
    double cut_error;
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

/* Rounds down to whole steps, and gives the steps that are left to the largest remainders. */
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

/* One way to store the weights. */
typedef struct storage {
    size_t kept;
    unsigned bits; /* 8 to 16, or 0 for no rounding */
} storage;

static mw_type type_of(storage form) {
    if (form.bits == 0) {
        return MW_F64;
    }
    return form.bits == 8 ? MW_U8 : MW_U16;
}

/* Shorts with low bits of 0 code far smaller than others, but would sum to 65536. */
static void round_to_storage(double *weights, storage form) {
    round_vertex(weights, form.kept, form.bits == 8 ? UINT8_MAX : 1 << form.bits);
    for (size_t k = 0; form.bits > 8 && k < form.kept; k++) {
        weights[k] = (weights[k] * (UINT16_MAX + 1) - (k == 0)) / UINT16_MAX;
    }
}

typedef struct trial {
    mwi_job *job;
    const skinning *work;
    binding *bound;
    mwi_skin_weights source;
    double *weights;
} trial;

/* Fills in the trial's weights and the uses' errors, and returns the largest error. */
static double try_storage(const trial *own, storage form) {
    const size_t slots = own->source.slots;
    for (size_t first = 0; first < own->source.vertex_count * slots; first += slots) {
        const double *from = own->source.weights + first;
        double lost = 0;
        for (size_t k = form.kept; k < slots; k++) {
            lost += from[k];
        }
        for (size_t k = 0; k < slots; k++) {
            own->weights[first + k] = k < form.kept ? from[k] / (1 - lost) : 0;
        }
        if (form.bits > 0) {
            round_to_storage(own->weights + first, form);
        }
    }
    double error = 0;
    for (size_t i = 0; i < own->bound->uses.count && mwi_ok(own->job); i++) {
        error = fmax(error, mwi_skin_error(own->job, own->work->rig, &own->work->poses,
                                           &own->bound->uses.items[i], &own->source, own->weights));
    }
    return error;
}

/* Of the influences that have weight. Neighbouring vertices then differ least. */
static size_t list_by_joint(const trial *own, size_t first, size_t count, mwi_influence *list) {
    size_t listed = 0;
    for (size_t slot = first; slot < first + count; slot++) {
        if (own->weights[slot] > 0) {
            const mwi_influence added = {own->source.joints[slot], own->weights[slot]};
            listed = mwi_influences_insert(list, listed, added);
        }
    }
    return listed;
}

static void store_set(const trial *own, uint32_t set, mw_type type) {
    mwi_job *job = own->job;
    const size_t count = own->source.vertex_count;
    mw_array *joints = mwi_array_create(job, MW_F64, 4, count);
    mw_array *weights = mwi_array_create(job, MW_F64, 4, count);
    if (joints != NULL && weights != NULL) {
        const double one = type == MW_U8 ? UINT8_MAX : UINT16_MAX;
        double *joint_values = mwi_array_data(joints);
        double *weight_values = mwi_array_data(weights);
        for (size_t i = 0; i < count; i++) {
            mwi_influence list[4] = {{0}};
            list_by_joint(own, i * own->source.slots + (size_t)4 * set, 4, list);
            for (size_t k = 0; k < 4; k++) {
                joint_values[4 * i + k] = list[k].joint;
                weight_values[4 * i + k] =
                    type == MW_F64 ? list[k].weight : rint(list[k].weight * one);
            }
        }
        const mw_type joint_type = mwi_array_highest(joints) <= UINT8_MAX ? MW_U8 : MW_U16;
        mwi_array_replace(&joints, mwi_array_convert(job, joints, joint_type));
        mwi_array_replace(&weights, mwi_array_convert(job, weights, type));
    }
    if (weights != NULL) {
        weights->view.normalized = type != MW_F64;
    }
    mwi_streams_put(job, &own->bound->streams, MW_JOINTS, set, joints);
    mwi_streams_put(job, &own->bound->streams, MW_WEIGHTS, set, weights);
}

static void choose_storage(const trial *own, size_t most, double allowance) {
    const mwi_motion_goal *goal = own->work->rig->goal;
    binding *bound = own->bound;
    storage form = {goal->reduce ? most : own->source.slots, 0};
    double limit = ROUNDING_SHARE * allowance;
    if (goal->reduce && goal->influences > 0 && most > goal->influences) {
        bound->cut_error = try_storage(own, (storage){goal->influences, 0});
        bound->outcome = MW_INFLUENCES_KEPT;
        if (bound->cut_error <= MOST_SHARE * allowance) {
            bound->outcome = MW_INFLUENCES_CUT;
            form.kept = goal->influences;
            limit = fmin(limit + bound->cut_error, (1 + MOST_SHARE) / 2 * allowance);
        }
    }
    form.bits = goal->round ? 8 : 0;
    for (double error = try_storage(own, form); error > limit && form.bits > 0;) {
        /* Each bit halves it. Shorts cost so much already that they may as well be well within. */
        const double more = mwi_clamp(ceil(log2(error / limit)), 1, 8) + (form.bits == 8);
        form.bits = form.bits < 16 ? (unsigned)fmin(form.bits + more, 16) : 0;
        error = try_storage(own, form);
    }
    const bool changed = form.bits > 0 || bound->outcome == MW_INFLUENCES_CUT ||
                         mwi_round_up(form.kept, 4) < own->source.slots;
    for (uint32_t set = 0; changed && (size_t)4 * set < form.kept && mwi_ok(own->job); set++) {
        store_set(own, set, type_of(form));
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
    const trial own = {job,
                       work,
                       bound,
                       {mwi_alloc_zeroed(job, count, slots * sizeof(uint32_t)),
                        mwi_alloc_zeroed(job, count, slots * sizeof(double)), slots, count},
                       mwi_alloc(job, count, slots * sizeof(double))};
    if (mwi_ok(job) && joint_count > 0 && count > 0) {
        const size_t most = read_weights(job, bound->mesh, (uint32_t)joint_count, &own.source);
        if (mwi_ok(job)) {
            /* Instances may enlarge an error in ways that are not measured. */
            choose_storage(&own, most, bound->instanced ? 0 : allowance);
        }
    }
    mwi_free(job->ctx, own.source.joints);
    mwi_free(job->ctx, own.source.weights);
    mwi_free(job->ctx, own.weights);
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
