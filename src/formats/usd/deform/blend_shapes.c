/* BlendShape prims as morph targets, one for the shape and one for each of its in-betweens. */
#include "formats/blend_shapes.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/usd/deform/deform.h"
#include "mesh/toolkit/shading.h"

#include <stdlib.h>

#define INBETWEENS "inbetweens:"

static int compare_stops(const void *a, const void *b) {
    const double first = ((const mwi_usd_stop *)a)->weight;
    const double second = ((const mwi_usd_stop *)b)->weight;
    return (first > second) - (first < second);
}

static void read_inbetween(mwi_job *job, const char *name, mwi_map *weights,
                           mwi_usd_blend_shape *shape) {
    const mwi_usd_prim *prim = shape->prim;
    const double weight =
        mwi_usd_number(mwi_usd_property_field(prim, name, MWI_USD_FIELD_WEIGHT), 0);
    const uint64_t key = mwi_hash_bytes(&weight, sizeof weight);
    if (!isnormal(weight) || weight == 1 || mwi_map_get(weights, key) != MW_NONE) {
        mwi_warn(job, "data-dropped", "%s: \"%.120s\" needs a weight of its own, not 0 or 1",
                 mwi_usd_show(prim->path).text, name);
        return;
    }
    mwi_map_set(job, weights, key, 0);
    mwi_text normals = mwi_text_begin(job);
    mwi_text_format(&normals, "%s:normalOffsets", name);
    if (mwi_ok(job)) {
        shape->stops[shape->stop_count++] =
            (mwi_usd_stop){weight, mwi_usd_value_of(prim, name),
                           mwi_usd_value_of(prim, mwi_text_string(&normals))};
    }
    mwi_text_free(&normals);
}

static bool read_stops(mwi_usd_importer *im, mwi_usd_blend_shape *shape) {
    mwi_job *job = im->job;
    mwi_usd_token_list names = {0};
    mwi_map weights = {0};
    if (mwi_usd_property_names(job, shape->prim, INBETWEENS, &names) &&
        mwi_usd_budget(job, shape->prim, names.count + 1, 256)) {
        shape->stops = mwi_arena_alloc(job, im->arena, names.count + 1, sizeof *shape->stops);
    }
    if (shape->stops != NULL) {
        shape->stops[shape->stop_count++] =
            (mwi_usd_stop){1, mwi_usd_value_of(shape->prim, "offsets"),
                           mwi_usd_value_of(shape->prim, "normalOffsets")};
        for (size_t i = 0; i < names.count; i++) {
            if (strchr(names.items[i] + strlen(INBETWEENS), ':') == NULL) {
                read_inbetween(job, names.items[i], &weights, shape);
            }
        }
        qsort(shape->stops, shape->stop_count, sizeof *shape->stops, compare_stops);
    }
    mwi_map_free(job->ctx, &weights);
    mwi_free(job->ctx, names.items);
    return mwi_ok(job);
}

bool mwi_usd_read_blend_shapes(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                               const mwi_usd_item_list *targets, mwi_usd_deformation *deformation) {
    const mwi_usd_value *channels = mwi_usd_value_of(gprim, "skel:blendShapes");
    if (mwi_usd_text_count(channels) != targets->count) {
        mwi_warn(im->job, "data-dropped", "%s names %zu blend shapes for %zu targets, so has none",
                 mwi_usd_show(gprim->path).text, mwi_usd_text_count(channels), targets->count);
        return true;
    }
    mwi_usd_blend_shape *shapes = deformation->blend_shapes =
        mwi_arena_alloc(im->job, im->arena, targets->count, sizeof *shapes);
    for (size_t i = 0; shapes != NULL && i < targets->count && mwi_ok(im->job); i++) {
        const mwi_usd_prim *prim = mwi_usd_prim_at(&im->stage, targets->items[i].path);
        if (!mwi_usd_is_a(prim, "BlendShape")) {
            mwi_warn(im->job, "data-dropped", "%s: its target %s is no BlendShape",
                     mwi_usd_show(gprim->path).text, mwi_usd_show(targets->items[i].path).text);
            continue;
        }
        mwi_usd_blend_shape *shape = &shapes[deformation->blend_shape_count++];
        *shape = (mwi_usd_blend_shape){.channel = channels->texts[i], .prim = prim};
        read_stops(im, shape);
        deformation->stop_count += shape->stop_count;
    }
    return mwi_ok(im->job);
}

/* ---- Targets ---- */

typedef struct target_builder {
    mwi_usd_importer *im;
    mwi_usd_shape *shape;
    const mwi_polygons *polygons;
    uint32_t *entries;
    size_t entry_count; /* how many offsets the current blend shape should have */
} target_builder;

static bool budget(void *user, uint64_t count, uint64_t size) {
    const target_builder *work = user;
    return mwi_usd_budget(work->im->job, work->shape->prim, count, 2 * size); /* with normals */
}

/* With no pointIndices, there is an offset for each point. */
static bool find_entries(target_builder *work, const mwi_usd_prim *prim) {
    mwi_job *job = work->im->job;
    const size_t point_count = work->polygons->point_count;
    const mwi_usd_value *listed = mwi_usd_value_of(prim, "pointIndices");
    const size_t count = mwi_usd_element_count(listed, 1);
    work->entry_count = count > 0 ? count : point_count;
    for (uint32_t i = 0; i < point_count; i++) {
        work->entries[i] = count > 0 ? MW_NONE : i;
    }
    double *points =
        count > 0 ? mwi_usd_load_finite(job, prim, "pointIndices", mwi_usd_held(listed)) : NULL;
    for (uint32_t i = 0; points != NULL && i < count; i++) {
        if (points[i] >= 0 && points[i] < (double)point_count) {
            work->entries[(size_t)points[i]] = i;
        } else {
            mwi_warn(job, "data-dropped", "%s moves a point that its mesh lacks",
                     mwi_usd_show(prim->path).text);
        }
    }
    mwi_free(job->ctx, points);
    return mwi_ok(job);
}

/* NULL if there are none, or not the right number. */
static double *load_offsets(const target_builder *work, const mwi_usd_prim *prim, const char *name,
                            const mwi_usd_value *value) {
    const size_t count = mwi_usd_element_count(value, 3);
    if (count > 0 && count != work->entry_count) {
        mwi_warn(work->im->job, "data-dropped", "%s has %zu %s for %zu points",
                 mwi_usd_show(prim->path).text, count, name, work->entry_count);
    }
    return count > 0 && count == work->entry_count
               ? mwi_usd_load_finite(work->im->job, prim, name, mwi_usd_held(value))
               : NULL;
}

static void add_target(target_builder *work, const mwi_usd_prim *prim, const mwi_usd_stop *stop) {
    mwi_job *job = work->im->job;
    const size_t overhead = 256; /* of a target in each piece */
    double *positions = load_offsets(work, prim, "offsets", stop->offsets);
    double *normals = load_offsets(work, prim, "normalOffsets", stop->normal_offsets);
    const mwi_blend_target target = {
        .entries = work->entries,
        .positions = {positions, positions != NULL ? work->entry_count : 0},
        .normals = {normals, normals != NULL ? work->entry_count : 0},
        .matrix = work->polygons->matrix,
        .budget = budget,
        .user = work};
    if (mwi_usd_budget(job, prim, work->shape->submeshes.count, overhead) &&
        mwi_usd_budget(job, prim, work->polygons->point_count, 1)) {
        mwi_add_blend_target(job, &target, &work->shape->submeshes);
    }
    mwi_free(job->ctx, positions);
    mwi_free(job->ctx, normals);
}

/* An in-between is named as "smile_50". */
static const char *target_name(mwi_usd_importer *im, const mwi_usd_prim *prim, double weight) {
    const char *shown = mwi_usd_text(mwi_usd_prim_field(prim, MWI_USD_FIELD_DISPLAY_NAME));
    mwi_text text = mwi_text_begin(im->job);
    mwi_text_format(&text, "%s", shown != NULL && shown[0] != '\0' ? shown : prim->name);
    if (weight != 1) {
        mwi_text_format(&text, "_%s", mwi_show(round(1e4 * weight) / 100).text);
    }
    const char *name = mwi_arena_string(im->job, im->scene->arena, mwi_text_string(&text));
    mwi_text_free(&text);
    return name;
}

static bool has_target_normals(const mw_mesh *mesh) {
    bool found = false;
    for (size_t i = 0; i < mesh->targets.count; i++) {
        found |= mwi_streams_find(&mesh->targets.items[i], MW_NORMAL, 0) != NULL;
    }
    return found;
}

/* Few exporters write normalOffsets, and without them the shading would not follow the shape. */
static bool derive_normals(mwi_job *job, const mwi_submeshes *pieces) {
    MWI_LIST(mw_mesh *) meshes = {0};
    bool authored = false;
    for (size_t i = 0; i < pieces->count; i++) {
        mw_mesh *mesh = pieces->items[i].mesh;
        authored |= has_target_normals(mesh);
        if (mesh->topology == MW_TRIANGLES && mwi_mesh_array(mesh, MW_NORMAL, 0) != NULL) {
            mw_mesh **added = mwi_list_extend(job, &meshes, 1, sizeof(mw_mesh *));
            if (added != NULL) {
                *added = mesh;
            }
        }
    }
    if (!authored && mwi_ok(job)) {
        mwi_renew_target_normals(job, meshes.items, meshes.count);
    }
    mwi_free(job->ctx, meshes.items);
    return mwi_ok(job);
}

bool mwi_usd_add_blend_targets(mwi_usd_importer *im, mwi_usd_shape *shape,
                               const mwi_usd_surface *surface) {
    mwi_job *job = im->job;
    const mwi_usd_deformation *deformation = shape->deformation;
    target_builder work = {.im = im, .shape = shape, .polygons = &surface->polygons};
    work.entries = mwi_alloc(job, surface->polygons.point_count, sizeof *work.entries);
    size_t target = shape->target_count - deformation->stop_count;
    for (size_t i = 0; work.entries != NULL && i < deformation->blend_shape_count; i++) {
        const mwi_usd_blend_shape *blend = &deformation->blend_shapes[i];
        const bool found = mwi_ok(job) && find_entries(&work, blend->prim);
        for (size_t k = 0; found && k < blend->stop_count && mwi_ok(job); k++) {
            add_target(&work, blend->prim, &blend->stops[k]);
            shape->target_names[target++] = target_name(im, blend->prim, blend->stops[k].weight);
        }
    }
    mwi_free(job->ctx, work.entries);
    if (mwi_ok(job) && derive_normals(job, &shape->submeshes)) {
        for (size_t i = 0; i < shape->submeshes.count; i++) {
            mwi_fill_targets_with_zeros(job, shape->submeshes.items[i].mesh);
        }
    }
    return mwi_ok(job);
}
