/* Finding what deforms a gprim, building its meshes, and attaching them to their nodes. */
#include "formats/usd/deform/deform.h"

#include <stdio.h>

/* ---- Records ---- */

mwi_usd_deformers *mwi_usd_deformers_of(mwi_usd_importer *im) {
    if (im->deformers == NULL) {
        im->deformers = mwi_arena_alloc(im->job, im->arena, 1, sizeof *im->deformers);
    }
    return im->deformers;
}

void *mwi_usd_find_record(const mwi_usd_records *records, uint64_t key) {
    const mw_index place = mwi_map_get(&records->places, key);
    return place != MW_NONE ? records->list.items[place] : NULL;
}

void *mwi_usd_add_record(mwi_usd_importer *im, mwi_usd_records *records, uint64_t key,
                         size_t size) {
    void *record = mwi_arena_alloc(im->job, im->arena, 1, size);
    const bool added =
        record != NULL && MWI_ADD(im->job, &records->list, record) &&
        mwi_map_set(im->job, &records->places, key, (mw_index)records->list.count - 1);
    return added ? record : NULL;
}

static void free_records(const mw_context *ctx, mwi_usd_records *records) {
    mwi_map_free(ctx, &records->places);
    mwi_free(ctx, records->list.items);
}

void mwi_usd_deformers_free(mwi_usd_importer *im) {
    const mw_context *ctx = im->job->ctx;
    mwi_usd_deformers *all = im->deformers;
    if (all == NULL) {
        return;
    }
    for (size_t i = 0; i < all->skeletons.list.count; i++) {
        mwi_usd_skeleton *skeleton = all->skeletons.list.items[i];
        mwi_map_free(ctx, &skeleton->joints_by_path);
    }
    free_records(ctx, &all->skeletons);
    free_records(ctx, &all->rigs);
    free_records(ctx, &all->deformations);
    free_records(ctx, &all->caches);
    free_records(ctx, &all->joint_motions);
    free_records(ctx, &all->weight_motions);
}

bool mwi_usd_repeat_channel(mwi_usd_importer *im, const mwi_usd_prim *prim, size_t channel,
                            mw_index node) {
    if (!mwi_usd_budget(im->job, prim, 1, 4 * (sizeof(mw_channel) + sizeof(mw_curve)))) {
        return false;
    }
    mw_channel copy = im->clip.channels[channel];
    mw_curve curve = im->clip.curves[copy.curve];
    mwi_array_retain(curve.times);
    mwi_array_retain(curve.values);
    copy.node = node;
    return mwi_clip_add(im->job, im->scene, &im->clip, copy, &curve);
}

/* ---- Bindings ---- */

/* A relationship with no targets also hides those above it. */
const mwi_usd_prim *mwi_usd_bound_prim(mwi_usd_importer *im, const mwi_usd_prim *prim,
                                       const char *relationship, const char *type_name) {
    while (prim != NULL &&
           mwi_usd_property_field(prim, relationship, MWI_USD_FIELD_TARGET_PATHS) == NULL) {
        prim = prim->parent;
    }
    const mwi_usd_path *path = prim != NULL ? mwi_usd_target(&im->stage, prim, relationship) : NULL;
    const mwi_usd_prim *bound = path != NULL ? mwi_usd_prim_at(&im->stage, path) : NULL;
    if (path != NULL && !mwi_usd_is_a(bound, type_name)) {
        mwi_warn(im->job, "data-dropped", "%s: its %s, %s, is no %s", mwi_usd_show(prim->path).text,
                 relationship, mwi_usd_show(path).text, type_name);
        return NULL;
    }
    return bound;
}

static bool is_under_skel_root(const mwi_usd_prim *prim) {
    while (prim != NULL && !mwi_usd_is_a(prim, "SkelRoot")) {
        prim = prim->parent;
    }
    return prim != NULL;
}

/* NULL unless the gprim is skinned. */
static const mwi_usd_prim *skinning_skeleton(mwi_usd_importer *im, const mwi_usd_prim *gprim) {
    const bool rooted = is_under_skel_root(gprim);
    const mwi_usd_value *influences =
        rooted ? mwi_usd_find_primvar(gprim, "skel:jointIndices").values.value
               : mwi_usd_value_of(gprim, "primvars:skel:jointIndices");
    if (influences == NULL) {
        return NULL;
    }
    const mwi_usd_prim *skeleton = rooted ? mwi_usd_bound_skeleton(im, gprim) : NULL;
    if (skeleton == NULL) {
        mwi_warn(im->job, "data-dropped", "%s is not skinned, as %s",
                 mwi_usd_show(gprim->path).text,
                 rooted ? "it is bound to no skeleton" : "it is not below a SkelRoot");
    }
    return skeleton;
}

/* Instances of a character have equal keys, even if they play different animations. */
static uint64_t deformation_key(const mwi_usd_importer *im, const mwi_usd_prim *gprim,
                                const mwi_usd_prim *skeleton, const mwi_usd_item_list *targets) {
    static const char *const inherited[] = {
        "primvars:skel:jointIndices",      "primvars:skel:jointWeights",   "skel:joints",
        "primvars:skel:geomBindTransform", "primvars:skel:skinningMethod",
    };
    uint64_t hash = mwi_usd_mix_prim(mwi_usd_mix_prim(1, gprim), skeleton);
    for (const mwi_usd_prim *at = gprim; skeleton != NULL && at != NULL; at = at->parent) {
        for (size_t i = 0; i < MWI_COUNT(inherited); i++) {
            const mwi_usd_value *value = mwi_usd_value_of(at, inherited[i]);
            hash = value != NULL ? mwi_hash_mix(hash + i, mwi_pointer_key(value)) : hash;
        }
    }
    for (size_t i = 0; i < targets->count; i++) {
        hash = mwi_usd_mix_prim(hash, mwi_usd_prim_at(&im->stage, targets->items[i].path));
    }
    return hash;
}

static mwi_usd_deformation *provide_deformation(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                                                const mwi_usd_prim *skeleton,
                                                const mwi_usd_item_list *targets) {
    mwi_usd_deformers *all = mwi_usd_deformers_of(im);
    const uint64_t key = deformation_key(im, gprim, skeleton, targets);
    mwi_usd_deformation *found = all != NULL ? mwi_usd_find_record(&all->deformations, key) : NULL;
    if (all == NULL || found != NULL) {
        return found;
    }
    mwi_usd_deformation *made = mwi_usd_add_record(im, &all->deformations, key, sizeof *made);
    if (made == NULL || (skeleton != NULL && !mwi_usd_read_skin(im, gprim, skeleton, made)) ||
        (targets->count > 0 && !mwi_usd_read_blend_shapes(im, gprim, targets, made))) {
        return NULL;
    }
    made->has_cache = mwi_usd_has_cache(im, gprim);
    return made;
}

mwi_usd_deformation *mwi_usd_find_deformation(mwi_usd_importer *im, const mwi_usd_prim *gprim) {
    const mwi_usd_prim *skeleton = skinning_skeleton(im, gprim);
    mwi_usd_item_list targets = {0};
    mwi_usd_deformation *deformation = NULL;
    if (mwi_usd_targets(&im->stage, gprim, "skel:blendShapeTargets", &targets) &&
        (skeleton != NULL || targets.count > 0 || mwi_usd_has_cache(im, gprim))) {
        deformation = provide_deformation(im, gprim, skeleton, &targets);
    }
    mwi_free(im->job->ctx, targets.items);
    return deformation;
}

bool mwi_usd_is_skinned(const mwi_usd_deformation *deformation) {
    return deformation != NULL && deformation->skeleton != NULL;
}

/* ---- Meshes and nodes ---- */

static uint64_t shape_key(const mwi_usd_importer *im, const mwi_usd_shape *shape) {
    return (uint64_t)(shape - im->shapes.items);
}

/* The one that drives its blend shapes, or NULL. */
static const mwi_usd_prim *animation_of(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                                        const mwi_usd_shape *shape) {
    return shape->deformation->blend_shape_count > 0
               ? mwi_usd_bound_animation(im, mwi_usd_bound_skeleton(im, gprim))
               : NULL;
}

/* Targets have names only if there are blend shapes, but then all of them need one. */
static bool name_samples(mwi_usd_importer *im, mwi_usd_shape *shape, size_t count) {
    mwi_arena *arena = im->scene->arena;
    shape->target_names = mwi_arena_alloc(im->job, arena, shape->target_count, sizeof(char *));
    for (size_t i = 0; shape->target_names != NULL && i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "sample_%zu", i + 1);
        shape->target_names[i] = mwi_arena_string(im->job, arena, name);
    }
    return mwi_ok(im->job);
}

bool mwi_usd_build_deformed(mwi_usd_importer *im, mwi_usd_shape *shape, mwi_usd_surface *surface) {
    const mwi_usd_deformation *deformation = shape->deformation;
    mwi_polygons *polygons = &surface->polygons;
    if (mwi_usd_is_skinned(deformation)) {
        polygons->matrix = mwi_matrix_multiply(&polygons->matrix, &deformation->geom_bind);
    }
    mwi_usd_cache *cache =
        mwi_usd_add_record(im, &im->deformers->caches, shape_key(im, shape), sizeof *cache);
    if (cache == NULL ||
        !(deformation->has_cache ? mwi_usd_build_cache(im, shape, surface, cache)
                                 : mwi_polygons_build(im->job, polygons, &shape->submeshes))) {
        return false;
    }
    const size_t sampled = cache->count > 0 ? cache->shown[cache->count - 1] : 0;
    shape->target_count = sampled + deformation->stop_count;
    if (deformation->stop_count > 0 && name_samples(im, shape, sampled) &&
        mwi_usd_add_blend_targets(im, shape, surface)) {
        shape->weights =
            mwi_usd_morph_weights(im, animation_of(im, shape->prim, shape), shape, cache, MW_NONE);
    }
    return mwi_ok(im->job) && (!mwi_usd_is_skinned(deformation) ||
                               mwi_usd_add_influences(im->job, shape, polygons->point_count));
}

/* What the first node got that shows a shape under some animation. */
typedef struct weight_motion {
    const double *weights;
    size_t channel;
    bool has_channel;
} weight_motion;

/* Returns the weights at the start, or NULL on failure. */
static const double *add_weight_keys(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                                     const mwi_usd_shape *shape, mw_index node) {
    mwi_usd_deformers *all = im->deformers;
    const mwi_usd_prim *animation = animation_of(im, gprim, shape);
    const uint64_t key = mwi_usd_mix_prim(mwi_hash_mix(1, shape_key(im, shape)), animation);
    weight_motion *motion = mwi_usd_find_record(&all->weight_motions, key);
    if (motion != NULL) {
        if (motion->has_channel) {
            mwi_usd_repeat_channel(im, gprim, motion->channel, node);
        }
        return motion->weights;
    }
    motion = mwi_usd_add_record(im, &all->weight_motions, key, sizeof *motion);
    if (motion == NULL) {
        return NULL;
    }
    const mwi_usd_cache *cache = mwi_usd_find_record(&all->caches, shape_key(im, shape));
    motion->channel = im->clip.channel_count;
    motion->weights = mwi_usd_morph_weights(im, animation, shape, cache, node);
    motion->has_channel = im->clip.channel_count > motion->channel;
    return motion->weights;
}

bool mwi_usd_attach_deformation(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                                const mwi_usd_shape *shape, mw_index node) {
    if (mwi_usd_is_skinned(shape->deformation)) {
        node = mwi_usd_attach_skin(im, gprim, shape->deformation, node);
    }
    if (node == MW_NONE || shape->target_count == 0) {
        return mwi_ok(im->job);
    }
    const double *weights = add_weight_keys(im, gprim, shape, node);
    if (weights != NULL && shape->weights != NULL &&
        !mwi_all_equal(weights, shape->weights, shape->target_count)) {
        im->scene->nodes.items[node].weights = weights;
    }
    return mwi_ok(im->job);
}
