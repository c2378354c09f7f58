/* Keeping precision far from the origin. glTF's positions are floats, which are half a metre apart
 * at the Earth's radius. A geometry that rounding would distort is moved to its own centre, and a
 * node, whose numbers are doubles, holds the offset. */
#include "formats/gltf/write/conform.h"
#include "math/bounds.h"
#include "scene/curve.h"

#include <float.h>

#define ALLOWED_FRACTION 1e-6 /* the error allowed, as a fraction of a bounding box's diagonal */

static bool rounding_exceeds(const mw_array *positions, double allowed) {
    if (positions == NULL || positions->view.type != MW_F64) {
        return false;
    }
    for (size_t i = 0; i < positions->view.count; i++) {
        const mwi_vec3 p = mwi_vec3_load(mwi_view_at(&positions->view, i));
        const mwi_vec3 narrowed = {(double)(float)p.x, (double)(float)p.y, (double)(float)p.z};
        if (mwi_length(mwi_sub(p, narrowed)) > allowed) {
            return true;
        }
    }
    return false;
}

static mwi_reframing choose_shift(const mw_geometry *geometry) {
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_bounds part = mw_mesh_bounds(geometry->parts[i].mesh);
        mwi_bounds_join(&bounds, &part);
    }
    mwi_reframing chosen = {mwi_bounds_centre(&bounds), 1, false};
    const double diagonal = mwi_length(mwi_bounds_size(&bounds));
    const double worst = (mwi_length(chosen.offset) + diagonal) * (double)FLT_EPSILON / 2;
    for (size_t i = 0; worst > ALLOWED_FRACTION * diagonal && i < geometry->part_count; i++) {
        chosen.needed |= rounding_exceeds(mwi_mesh_array(geometry->parts[i].mesh, MW_POSITION, 0),
                                          ALLOWED_FRACTION * diagonal);
    }
    return chosen;
}

static mw_array *shifted_copy(mwi_job *job, const mw_array *positions, mwi_vec3 centre) {
    mw_array *shifted = mwi_array_convert(job, positions, MW_F64);
    for (size_t i = 0; shifted != NULL && i < shifted->view.count; i++) {
        double *p = (double *)mwi_array_data(shifted) + 3 * i;
        mwi_vec3_store(p, mwi_sub(mwi_vec3_load(p), centre));
    }
    return shifted;
}

static bool shift_parts(mwi_job *job, const mw_geometry *geometry, mwi_vec3 centre) {
    mw_array *before = NULL;
    mw_array *after = NULL;
    for (size_t i = 0; i < geometry->part_count && mwi_ok(job); i++) {
        mw_array *positions = mwi_mesh_array(geometry->parts[i].mesh, MW_POSITION, 0);
        if (positions != NULL && positions != before) {
            mwi_array_replace(&before, mwi_array_retain(positions));
            mwi_array_replace(&after, shifted_copy(job, positions, centre));
        }
        mw_mesh *mesh = positions != NULL ? mwi_gltf_edit_part(job, &geometry->parts[i]) : NULL;
        if (mesh != NULL) {
            mwi_streams_put(job, &mesh->streams, MW_POSITION, 0, mwi_array_retain(after));
        }
    }
    mwi_array_release(before);
    mwi_array_release(after);
    return mwi_ok(job);
}

/* The offset needs a place: a node that shows the geometry, or a skin that no other node uses. */
static bool choose_shifts(const mw_scene *scene, mwi_reframing *shifts, size_t *skin_users) {
    for (size_t i = 0; i < scene->nodes.count; i++) {
        if (scene->nodes.items[i].geometry != MW_NONE) {
            shifts[scene->nodes.items[i].geometry].needed = true;
        }
        if (scene->nodes.items[i].skin != MW_NONE) {
            skin_users[scene->nodes.items[i].skin]++;
        }
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        if (scene->nodes.items[i].skin != MW_NONE && skin_users[scene->nodes.items[i].skin] > 1) {
            shifts[scene->nodes.items[i].geometry].needed = false;
        }
    }
    bool any = false;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        shifts[i] = shifts[i].needed ? choose_shift(&scene->geometries.items[i]) : shifts[i];
        any |= shifts[i].needed;
    }
    return any;
}

bool mwi_gltf_recentre(mwi_job *job, mw_scene *scene) {
    mwi_reframing *shifts = mwi_alloc_zeroed(job, scene->geometries.count, sizeof *shifts);
    size_t *skin_users = mwi_alloc_zeroed(job, scene->skins.count, sizeof *skin_users);
    if (shifts != NULL && skin_users != NULL && choose_shifts(scene, shifts, skin_users)) {
        for (size_t i = 0; i < scene->geometries.count && mwi_ok(job); i++) {
            if (shifts[i].needed) {
                shift_parts(job, &scene->geometries.items[i], shifts[i].offset);
            }
        }
        mwi_gltf_reframe(job, scene, shifts, false);
    }
    mwi_free(job->ctx, shifts);
    mwi_free(job->ctx, skin_users);
    return mwi_ok(job);
}

/* Animation keys are floats too. A node that moves a little, far from its parent's origin, gets a
 * static parent that holds the large offset in double, and its keys become relative to that. */

#define ALLOWED_METRES 1e-4

/* The node whose translation a channel drives with doubles, or MW_NONE. */
static mw_index moved_node(const mw_clip *clip, const mw_channel *channel) {
    const bool computed = clip->curves[channel->curve].values->view.type == MW_F64;
    return computed && channel->property == MW_TRANSLATION ? channel->node : MW_NONE;
}

/* A cubic spline's tangents are velocities, so they are not shifted. */
static bool is_position(const mw_curve *curve, size_t element) {
    return curve->interpolation != MW_CUBIC || element % 3 == 1;
}

static void measure_paths(const mw_clip *clip, mw_bounds *paths) {
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mw_index node = moved_node(clip, &clip->channels[i]);
        const mw_curve *curve = &clip->curves[clip->channels[i].curve];
        for (size_t k = 0; node != MW_NONE && k < curve->values->view.count; k++) {
            if (is_position(curve, k)) {
                mwi_bounds_add(&paths[node], mwi_vec3_load(mwi_view_at(&curve->values->view, k)));
            }
        }
    }
}

static bool needs_anchor(const mw_bounds *path) {
    const double error = mwi_length(mwi_bounds_centre(path)) * (double)FLT_EPSILON / 2;
    return !mwi_bounds_is_empty(path) && error > ALLOWED_METRES &&
           error > ALLOWED_FRACTION * mwi_length(mwi_bounds_size(path));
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
        mwi_vec3_store(value,
                       mwi_sub(mwi_vec3_load(value), mwi_scale(centre, is_position(keys, k))));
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
