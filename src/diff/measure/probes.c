/* Morphing is linear, so a sum of the weights of all keys, each with a random factor, is one set of
 * weights that shows every key. It means the same on both sides, whatever their targets are. */
#include "diff/measure/measure.h"
#include "scene/curve.h"

typedef struct probing {
    mwi_comparison *comparison;
    mw_index *decoded_curves; /* for each decoded node, its weights' curve in the clip at hand */
    double *squares;          /* for each source node, the sum of its factors' squares */
    double *scratch;
} probing;

/* From 1 to 2 in size, of either sign. It looks random, and depends on the two numbers alone. */
static double random_factor(uint64_t a, uint64_t b) {
    const double unit = (double)(mwi_hash_mix(mwi_hash_mix(1, a), b) >> 11) * 0x1p-52 - 1;
    return unit + copysign(1, unit);
}

static size_t target_count(const mw_scene *scene, mw_index node) {
    return mwi_node_target_count(scene, &scene->nodes.items[node]);
}

static mw_index morphed_node(const mw_scene *scene, const mw_channel *channel) {
    const mwi_node_target target = mwi_channel_target(scene, channel);
    return target.property == MW_MORPH_WEIGHTS ? target.node : MW_NONE;
}

static void add_key(const probing *work, size_t side, mw_index node, const mw_curve *curve,
                    double time, double factor) {
    const mwi_comparison *comparison = work->comparison;
    const double *stored = comparison->stored[side]->nodes[node].weights;
    double *sum = comparison->probes[side]->nodes[node].weights;
    const size_t count = target_count(comparison->scenes[side], node);
    mwi_curve_evaluate(curve, time, false, work->scratch);
    for (size_t i = 0; i < count; i++) {
        sum[i] += factor * (work->scratch[i] - stored[i]);
    }
}

static void add_curve(const probing *work, mw_index clip, mw_index node, const mw_curve *curve) {
    const mw_index mesh_node = work->comparison->mesh_nodes[node];
    const mw_clip *decoded = mw_scene_clip(work->comparison->scenes[MWI_DECODED], clip);
    for (size_t key = 0; mesh_node != MW_NONE && key < curve->times->view.count; key++) {
        const double factor = random_factor(clip, key);
        double time = 0;
        mwi_view_read(curve->times->ctx, &curve->times->view, key, 1, &time);
        add_key(work, MWI_SOURCE, node, curve, time, factor);
        if (work->decoded_curves[mesh_node] != MW_NONE) {
            const mw_curve *other = &decoded->curves[work->decoded_curves[mesh_node]];
            add_key(work, MWI_DECODED, mesh_node, other, time, factor);
        }
        work->squares[node] += factor * factor;
    }
}

static void note_decoded_curves(const probing *work, mw_index index, bool present) {
    const mw_scene *scene = work->comparison->scenes[MWI_DECODED];
    const mw_clip *clip = mw_scene_clip(scene, index);
    for (size_t i = 0; clip != NULL && i < clip->channel_count; i++) {
        const mw_index node = morphed_node(scene, &clip->channels[i]);
        if (node != MW_NONE) {
            work->decoded_curves[node] = present ? clip->channels[i].curve : MW_NONE;
        }
    }
}

static void add_clip(const probing *work, mw_index index) {
    const mw_scene *scene = work->comparison->scenes[MWI_SOURCE];
    const mw_clip *clip = &scene->clips.items[index];
    note_decoded_curves(work, index, true);
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mw_index node = morphed_node(scene, &clip->channels[i]);
        if (node != MW_NONE) {
            add_curve(work, index, node, &clip->curves[clip->channels[i].curve]);
        }
    }
    note_decoded_curves(work, index, false);
}

/* Where the two sums agree, the targets are still the same ones. Equal weights then serve better:
 * they have no noise from the keys, and a target that is seldom used counts in full. */
static void finish_node(const probing *work, mw_index node) {
    const mwi_comparison *comparison = work->comparison;
    const mw_index nodes[] = {node, comparison->mesh_nodes[node]};
    double *sums[MWI_SIDES];
    size_t counts[MWI_SIDES];
    for (size_t side = 0; side < MWI_SIDES; side++) {
        sums[side] = comparison->probes[side]->nodes[nodes[side]].weights;
        counts[side] = target_count(comparison->scenes[side], nodes[side]);
        for (size_t i = 0; i < counts[side]; i++) {
            sums[side][i] /= sqrt(fmax(work->squares[node], 1));
        }
    }
    bool agree = counts[MWI_SOURCE] == counts[MWI_DECODED];
    for (size_t i = 0; agree && i < counts[MWI_SOURCE]; i++) {
        agree = fabs(sums[MWI_SOURCE][i] - sums[MWI_DECODED][i]) < 0.05;
    }
    for (size_t i = 0; agree && i < counts[MWI_SOURCE]; i++) {
        sums[MWI_SOURCE][i] = sums[MWI_DECODED][i] = random_factor(MW_NONE, i) / 2;
    }
}

/* Returns the most targets that a node has. */
static size_t clear_weights(mw_pose *pose) {
    size_t most = 0;
    for (mw_index node = 0; node < pose->scene->nodes.count; node++) {
        const size_t count = target_count(pose->scene, node);
        for (size_t i = 0; i < count; i++) {
            pose->nodes[node].weights[i] = 0;
        }
        most = mwi_max(most, count);
    }
    return most;
}

bool mwi_comparison_make_probes(mwi_job *job, mwi_comparison *comparison) {
    size_t most_targets = 0;
    for (size_t side = 0; side < MWI_SIDES; side++) {
        comparison->probes[side] = mwi_pose_create(job, comparison->scenes[side]);
        if (comparison->probes[side] == NULL) {
            return false;
        }
        most_targets = mwi_max(most_targets, clear_weights(comparison->probes[side]));
    }
    const mw_scene *source = comparison->scenes[MWI_SOURCE];
    const size_t decoded_nodes = comparison->scenes[MWI_DECODED]->nodes.count;
    const probing work = {comparison, mwi_alloc(job, decoded_nodes, sizeof(mw_index)),
                          mwi_alloc_zeroed(job, source->nodes.count, sizeof(double)),
                          mwi_alloc(job, most_targets, sizeof(double))};
    if (work.decoded_curves != NULL && work.squares != NULL && work.scratch != NULL) {
        memset(work.decoded_curves, 0xff, decoded_nodes * sizeof(mw_index));
        for (mw_index clip = 0; clip < source->clips.count; clip++) {
            add_clip(&work, clip);
        }
        for (mw_index node = 0; node < source->nodes.count; node++) {
            if (comparison->mesh_nodes[node] != MW_NONE) {
                finish_node(&work, node);
            }
        }
    }
    mwi_free(job->ctx, work.decoded_curves);
    mwi_free(job->ctx, work.squares);
    mwi_free(job->ctx, work.scratch);
    return mwi_ok(job);
}
