/* Vertex caches, compressed by principal component analysis (Alexa and Müller, "Representing
 * Animations by Principal Components", 2000).
 *
 * Targets are frames if there are many; if they have no names, or one name with different numbers;
 * and if clips play nearly all of them, one or two at a time, each handing over to the next. */
#include "base/text.h"
#include "optimize/motion/components.h"
#include "optimize/motion/rig.h"
#include "scene/curve.h"
#include "scene/nodes.h"

/* How far a cross-fade's weights may be from a sum of 1: enough for bytes. */
#define MWI_CROSS_FADE_SLACK 0.01

/* A channel that drives the weights of a node. */
typedef struct mwi_cache_driver {
    mw_clip *clip;
    size_t channel;
} mwi_cache_driver;

typedef struct mwi_cache {
    mwi_indices nodes; /* that show the geometry */
    MWI_LIST(mwi_cache_driver) drivers;
    bool pointed_into; /* some clip has a pointer to one weight, or to the geometry's own */
} mwi_cache;

static inline const mw_curve *mwi_driver_curve(const mwi_cache_driver *own) {
    return &own->clip->curves[own->clip->channels[own->channel].curve];
}

enum {
    FEWEST_FRAMES = 8
};

static const char *skip_digits(const char *text) {
    return text + strspn(text, "0123456789");
}

static bool differ_only_in_numbers(const char *a, const char *b) {
    a = skip_digits(a);
    b = skip_digits(b);
    while (*a == *b && *a != '\0') {
        a = skip_digits(a + 1);
        b = skip_digits(b + 1);
    }
    return *a == *b;
}

static bool has_frame_names(const mw_geometry *geometry) {
    const char *const *names = geometry->target_names;
    bool alike = true;
    for (size_t i = 1; names != NULL && i < geometry->target_count; i++) {
        alike &= differ_only_in_numbers(mwi_name_or_empty(names[0]), mwi_name_or_empty(names[i]));
    }
    return alike;
}

/* The mesh itself may be the first frame or the last, but a return to it between shapes is typical
 * of a demonstration of blend shapes. Marks the targets that are played. */
static bool plays_frames(const mw_curve *curve, size_t width, double *key, bool *played) {
    bool begun = false;
    bool ended = false;
    for (size_t i = 0; i < curve->times->view.count; i++) {
        mwi_view_read(curve->values->ctx, &curve->values->view, i * width, width, key);
        size_t active = 0;
        double sum = 0;
        for (size_t k = 0; k < width; k++) {
            active += key[k] != 0;
            played[k] |= key[k] != 0;
            sum += fabs(key[k]);
        }
        const bool whole = sum >= 1 - MWI_CROSS_FADE_SLACK;
        if (active > 2 || sum > 1 + MWI_CROSS_FADE_SLACK || (whole && ended)) {
            return false;
        }
        begun |= whole;
        ended |= begun && !whole;
    }
    return curve->interpolation != MW_CUBIC;
}

static bool is_cache(mwi_job *job, const mw_geometry *geometry, const mwi_cache *own) {
    const size_t width = geometry->target_count;
    if (width < FEWEST_FRAMES || own->drivers.count == 0 || own->pointed_into ||
        !has_frame_names(geometry)) {
        return false;
    }
    double *key = mwi_alloc(job, width, sizeof *key);
    bool *played = mwi_alloc_zeroed(job, width, sizeof *played);
    bool frames = key != NULL && played != NULL;
    for (size_t i = 0; frames && i < own->drivers.count; i++) {
        frames = plays_frames(mwi_driver_curve(&own->drivers.items[i]), width, key, played);
    }
    size_t played_count = 0;
    for (size_t i = 0; frames && i < width; i++) {
        played_count += played[i];
    }
    mwi_free(job->ctx, key);
    mwi_free(job->ctx, played);
    return frames && played_count >= width - width / 8;
}

/* The geometry whose weights a pointer leads into, or MW_NONE. */
static mw_index pointed_geometry(const mw_scene *scene, const char *pointer) {
    const char *rest = NULL;
    const mw_index node = mwi_pointer_index(pointer, "/nodes/", &rest);
    if (node < scene->nodes.count) {
        return mwi_starts_with(rest, "/weights") ? scene->nodes.items[node].geometry : MW_NONE;
    }
    return mwi_pointer_index(pointer, "/meshes/", &rest);
}

static void list_drivers(mwi_job *job, const mw_scene *scene, mw_clip *clip, mwi_cache *caches) {
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(scene, &clip->channels[i]);
        if (target.node != MW_NONE && target.property == MW_MORPH_WEIGHTS) {
            mwi_cache_driver *added =
                MWI_PUSH(job, &caches[scene->nodes.items[target.node].geometry].drivers);
            if (added != NULL) {
                *added = (mwi_cache_driver){clip, i};
            }
            continue;
        }
        const mw_index geometry = pointed_geometry(scene, clip->channels[i].pointer);
        if (geometry < scene->geometries.count) {
            caches[geometry].pointed_into = true;
        }
    }
}

/* One for each geometry, cache or not. The caller frees them and their lists. */
static mwi_cache *survey_caches(mwi_job *job, mw_scene *scene) {
    mwi_cache *caches = mwi_alloc_zeroed(job, scene->geometries.count, sizeof *caches);
    if (caches == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < scene->clips.count; i++) {
        list_drivers(job, scene, &scene->clips.items[i], caches);
    }
    for (mw_index i = 0; i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        if (mwi_node_target_count(scene, node) > 0 &&
            MWI_RESERVE(job, &caches[node->geometry].nodes, 1)) {
            caches[node->geometry].nodes.items[caches[node->geometry].nodes.count++] = i;
        }
    }
    return caches;
}

/* Of the bound. Targets cost far more than the keys, which get the rest. */
#define CACHE_SHARE 0.8
#define SKINNED_CACHE_SHARE 0.5

#define DIRECTION_TOLERANCE 0.05 /* about 3 degrees */
#define OTHER_TOLERANCE 0.001    /* UVs, colours and custom values */

/* The largest error, in metres, that an error of one unit in every frame can cause. */
static double gain_of(const mwi_rig *rig, const mwi_cache *own, size_t width) {
    double gain = 0;
    for (size_t i = 0; i < own->nodes.count; i++) {
        const mw_index node = own->nodes.items[i];
        const double *stored = mwi_node_stored_weights(rig->scene, &rig->scene->nodes.items[node]);
        double sum = 0;
        for (size_t k = 0; stored != NULL && k < width; k++) {
            sum += fabs(stored[k]);
        }
        gain = fmax(gain, fmax(sum, 1 + MWI_CROSS_FADE_SLACK) * mwi_rig_shown_stretch(rig, node));
    }
    return gain;
}

static void add_stream(mwi_job *job, mwi_frames *frames, size_t first, mwi_frame_stream stream) {
    for (size_t i = first; i < frames->streams.count; i++) {
        mwi_frame_stream *known = &frames->streams.items[i];
        if (known->attribute == stream.attribute && known->set == stream.set) {
            known->components = (uint32_t)mwi_max(known->components, stream.components);
            return;
        }
    }
    mwi_frame_stream *added = MWI_PUSH(job, &frames->streams);
    if (added != NULL) {
        *added = stream;
    }
}

static bool repeats_part(const mw_geometry *geometry, size_t part) {
    return part > 0 &&
           mwi_mesh_same_vertices(geometry->parts[part].mesh, geometry->parts[part - 1].mesh);
}

static bool list_streams(mwi_job *job, const mw_geometry *geometry, double tolerance,
                         mwi_frames *frames) {
    frames->count = geometry->target_count;
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_mesh *mesh = geometry->parts[i].mesh;
        const size_t first = frames->streams.count;
        for (size_t k = 0; k < mesh->targets.count && !repeats_part(geometry, i); k++) {
            for (size_t n = 0; n < mesh->targets.items[k].count; n++) {
                const mwi_stream *own = &mesh->targets.items[k].items[n];
                const double other =
                    own->attribute <= MW_TANGENT ? DIRECTION_TOLERANCE : OTHER_TOLERANCE;
                if (own->array->view.components > 4 || mesh->targets.count != frames->count) {
                    return false;
                }
                add_stream(job, frames, first,
                           (mwi_frame_stream){mesh, own->attribute, own->set,
                                              own->array->view.components,
                                              own->attribute == MW_POSITION ? tolerance : other});
            }
        }
    }
    return mwi_ok(job);
}

/* Components are dense, and so are their weights. They may take 3/4 of the numbers there were. */
static size_t most_components(const mwi_frames *frames, const mwi_cache *own) {
    uint64_t each = 1;
    uint64_t before = 0;
    for (size_t i = 0; i < own->drivers.count; i++) {
        each += mwi_driver_curve(&own->drivers.items[i])->times->view.count;
    }
    for (size_t i = 0; i < frames->streams.count; i++) {
        const mwi_frame_stream *stream = &frames->streams.items[i];
        const size_t size = stream->mesh->vertex_count * stream->components;
        each += size;
        for (size_t k = 0; k < frames->count; k++) {
            const mwi_streams *target = &stream->mesh->targets.items[k];
            before += mwi_streams_find(target, stream->attribute, stream->set) != NULL ? size : 0;
        }
    }
    return (size_t)(before * 3 / 4 / each);
}

typedef struct replacement {
    mwi_job *job;
    mw_scene *scene;
    mwi_array_pool *pool;
    mwi_frames frames;
    mwi_components found;
} replacement;

/* A component's largest weight, by which all of them are divided. */
static double peak_of(const replacement *work, size_t component) {
    const double *row = work->found.basis + component * work->frames.count;
    double peak = 0;
    for (size_t i = 0; i < work->frames.count; i++) {
        peak = fabs(row[i]) > fabs(peak) ? row[i] : peak;
    }
    return peak != 0 ? peak : 1;
}

static void project(const replacement *work, const double *weights, size_t keys, double *out) {
    const size_t width = work->frames.count;
    for (size_t k = 0; k < work->found.count; k++) {
        const double peak = peak_of(work, k);
        for (size_t key = 0; key < keys; key++) {
            double sum = 0;
            for (size_t i = 0; i < width; i++) {
                sum += weights[key * width + i] * work->found.basis[k * width + i];
            }
            out[key * work->found.count + k] = sum / peak;
        }
    }
}

static void project_stored(const replacement *work, const double **weights) {
    double *projected = *weights != NULL ? mwi_arena_alloc(work->job, work->scene->arena,
                                                           work->found.count, sizeof *projected)
                                         : NULL;
    if (projected != NULL) {
        project(work, *weights, 1, projected);
    }
    *weights = projected;
}

/* The old curve may drive another geometry too, so the channel gets a new one. */
static void project_channel(const replacement *work, const mwi_cache_driver *own) {
    mwi_job *job = work->job;
    const mw_curve old = *mwi_driver_curve(own);
    const size_t keys = old.times->view.count;
    mw_array *weights = mwi_array_convert(job, old.values, MW_F64);
    mw_array *values = mwi_array_create(job, MW_F64, 1, keys * work->found.count);
    if (weights != NULL && values != NULL) {
        project(work, mwi_array_data(weights), keys, mwi_array_data(values));
        mw_curve *added =
            MWI_APPEND(job, work->scene->arena, own->clip->curves, own->clip->curve_count);
        if (added != NULL) {
            *added = (mw_curve){old.json, mwi_array_retain(old.times), mwi_array_retain(values),
                                old.interpolation};
            own->clip->channels[own->channel].curve = (mw_index)own->clip->curve_count - 1;
        }
    }
    mwi_array_release(weights);
    mwi_array_release(values);
}

/* `*next` is the first of the mesh's streams, and is moved past them. */
static void fill_targets(const replacement *work, const mw_mesh *old, mw_mesh *mesh, size_t *next) {
    const mwi_frames *frames = &work->frames;
    for (; *next < frames->streams.count && frames->streams.items[*next].mesh == old; ++*next) {
        const mwi_frame_stream *stream = &frames->streams.items[*next];
        for (size_t k = 0; k < work->found.count && mwi_ok(work->job); k++) {
            const double *row = work->found.basis + k * frames->count;
            mw_array *array = mwi_component_array(work->job, frames, stream, row, peak_of(work, k));
            if (array != NULL) {
                mwi_array_pool_share(work->job, work->pool,
                                     mwi_array_hash(array, stream->attribute), &array);
            }
            mwi_streams_put(work->job, &mesh->targets.items[k], stream->attribute, stream->set,
                            array);
        }
    }
}

static void replace_targets(const replacement *work, mw_geometry *geometry) {
    mwi_job *job = work->job;
    mw_mesh **meshes = mwi_alloc_zeroed(job, geometry->part_count, sizeof(mw_mesh *));
    size_t next = 0;
    for (size_t i = 0; meshes != NULL && i < geometry->part_count && mwi_ok(job); i++) {
        meshes[i] = mwi_mesh_copy(job, geometry->parts[i].mesh);
        if (meshes[i] != NULL && repeats_part(geometry, i)) {
            mwi_mesh_share_vertices(job, meshes[i], meshes[i - 1]);
        } else if (meshes[i] != NULL) {
            mwi_mesh_remove_targets(meshes[i]);
            if (MWI_EXTEND(job, &meshes[i]->targets, work->found.count) != NULL) {
                fill_targets(work, geometry->parts[i].mesh, meshes[i], &next);
            }
        }
    }
    for (size_t i = 0; meshes != NULL && i < geometry->part_count && meshes[i] != NULL; i++) {
        mwi_mesh_replace(&geometry->parts[i].mesh, meshes[i]);
    }
    mwi_free(job->ctx, meshes);
    geometry->target_count = work->found.count;
    geometry->target_names = NULL;
}

static void reduce_cache(mwi_job *job, mwi_rig *rig, mwi_array_pool *pool, mw_geometry *geometry,
                         const mwi_cache *own) {
    bool skinned = false;
    double bound = rig->goal->bound;
    for (size_t i = 0; i < own->nodes.count; i++) {
        bound = fmin(bound, mwi_rig_shown_bound(rig, own->nodes.items[i]));
        skinned |= rig->scene->nodes.items[own->nodes.items[i]].skin != MW_NONE;
    }
    const double metres = bound * (skinned ? SKINNED_CACHE_SHARE : CACHE_SHARE);
    const double tolerance = metres / gain_of(rig, own, geometry->target_count);
    replacement work = {.job = job, .scene = rig->scene, .pool = pool};
    if (tolerance > 0 && list_streams(job, geometry, tolerance, &work.frames) &&
        mwi_components_find(job, &work.frames, most_components(&work.frames, own), &work.found) &&
        work.found.count > 0) {
        project_stored(&work, &geometry->weights);
        for (size_t i = 0; i < own->nodes.count; i++) {
            const mw_index node = own->nodes.items[i];
            project_stored(&work, &rig->scene->nodes.items[node].weights);
            mwi_rig_spend(rig, node, MWI_SPENT_ON_CACHES, metres * work.found.position_error);
        }
        for (size_t i = 0; i < own->drivers.count; i++) {
            project_channel(&work, &own->drivers.items[i]);
        }
        replace_targets(&work, geometry);
    }
    mwi_free(job->ctx, work.frames.streams.items);
    mwi_free(job->ctx, work.found.basis);
}

bool mwi_reduce_caches(mwi_job *job, mwi_rig *rig) {
    mw_scene *scene = rig->scene;
    mwi_cache *caches = survey_caches(job, scene);
    if (caches == NULL) {
        return false;
    }
    mwi_array_pool pool = {0};
    for (size_t i = 0; i < scene->geometries.count; i++) {
        if (mwi_ok(job) && is_cache(job, &scene->geometries.items[i], &caches[i])) {
            reduce_cache(job, rig, &pool, &scene->geometries.items[i], &caches[i]);
        }
        mwi_free(job->ctx, caches[i].nodes.items);
        mwi_free(job->ctx, caches[i].drivers.items);
    }
    mwi_array_pool_free(job->ctx, &pool);
    mwi_free(job->ctx, caches);
    return mwi_ok(job);
}
