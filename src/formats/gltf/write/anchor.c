/* Keys are floats too. A node that moves a little, far from its parent's origin, gets a still
 * parent whose doubles carry the distance, and moves about that. */
#include "formats/gltf/write/conform.h"
#include "math/bounds.h"
#include "scene/curve.h"
#include "scene/edit_keys.h"

#include <float.h>

#define ALLOWED_METRES 1e-4
#define ALLOWED_SHARE 1e-6 /* of the size of the node's whole path */

/* The node whose translation a channel drives with doubles, or MW_NONE. */
static mw_index moved_node(const mw_clip *clip, const mw_channel *channel) {
    const bool computed = clip->curves[channel->curve].values->view.type == MW_F64;
    return computed && channel->property == MW_TRANSLATION ? channel->node : MW_NONE;
}

/* A spline's tangents are rates, and not places. */
static bool is_place(const mw_curve *curve, size_t element) {
    return curve->interpolation != MW_CUBIC || element % 3 == 1;
}

static void measure_paths(const mw_clip *clip, mw_bounds *paths) {
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mw_index node = moved_node(clip, &clip->channels[i]);
        const mw_curve *curve = &clip->curves[clip->channels[i].curve];
        for (size_t k = 0; node != MW_NONE && k < curve->values->view.count; k++) {
            if (is_place(curve, k)) {
                mwi_bounds_add(&paths[node], mwi_vec3_load(mwi_view_at(&curve->values->view, k)));
            }
        }
    }
}

static bool needs_anchor(const mw_bounds *path) {
    const double error = mwi_length(mwi_bounds_centre(path)) * (double)FLT_EPSILON / 2;
    return !mwi_bounds_is_empty(path) && error > ALLOWED_METRES &&
           error > ALLOWED_SHARE * mwi_length(mwi_bounds_size(path));
}

typedef struct anchoring {
    const mw_scene *scene;
    const mw_bounds *paths; /* for each node */
} anchoring;

static bool is_anchored(const void *data, const mw_channel *channel) {
    const anchoring *work = data;
    const mwi_node_target target = mwi_channel_target(work->scene, channel);
    return target.node != MW_NONE && target.property == MW_TRANSLATION &&
           needs_anchor(&work->paths[target.node]);
}

static void shift_keys(const void *data, const mw_channel *channel, const mw_curve *keys) {
    const anchoring *work = data;
    const mwi_vec3 centre =
        mwi_bounds_centre(&work->paths[mwi_channel_target(work->scene, channel).node]);
    for (size_t k = 0; k < keys->values->view.count; k++) {
        double *value = (double *)mwi_array_data(keys->values) + 3 * k;
        mwi_vec3_store(value, mwi_sub(mwi_vec3_load(value), mwi_scale(centre, is_place(keys, k))));
    }
}

static void add_anchor(mwi_job *job, mw_scene *scene, mw_index node, mwi_vec3 centre) {
    const mw_index anchor = mwi_node_insert_parent(job, scene, node);
    if (anchor != MW_NONE) {
        double *translation = scene->nodes.items[node].transform.translation;
        mwi_vec3_store(scene->nodes.items[anchor].transform.translation, centre);
        mwi_vec3_store(translation, mwi_sub(mwi_vec3_load(translation), centre));
    }
}

bool mwi_gltf_anchor(mwi_job *job, mw_scene *scene) {
    const size_t count = scene->clips.count > 0 ? scene->nodes.count : 0;
    mw_bounds *paths = mwi_alloc(job, count, sizeof *paths);
    if (paths == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        paths[i] = mwi_bounds_empty();
    }
    for (size_t i = 0; i < scene->clips.count; i++) {
        measure_paths(&scene->clips.items[i], paths);
    }
    const anchoring work = {scene, paths};
    mwi_scene_edit_keys(job, scene, &(mwi_key_editor){is_anchored, shift_keys, &work});
    for (mw_index i = 0; i < count && mwi_ok(job); i++) {
        if (needs_anchor(&paths[i])) {
            add_anchor(job, scene, i, mwi_bounds_centre(&paths[i]));
        }
    }
    mwi_free(job->ctx, paths);
    return mwi_ok(job);
}
