/* From gprims to geometries: the shapes are planned in order, built on all threads, and then given
 * each gprim's materials. */
#include "formats/usd/importer.h"

#include "base/text.h"
#include "base/threads.h"

enum {
    LARGE_SHAPE = 1 << 16 /* points, from which one mesh can keep all threads busy */
};

/* Planning. */

static bool is_material_subset(mwi_usd_importer *im, const mwi_usd_prim *prim) {
    if (!mwi_usd_is_a(prim, "GeomSubset")) {
        return false;
    }
    const char *element = mwi_usd_text(mwi_usd_value_of(prim, "elementType"));
    const char *family = mwi_usd_text(mwi_usd_value_of(prim, "familyName"));
    if (mwi_same_string(family, "materialBind") &&
        (element == NULL || strcmp(element, "face") == 0)) {
        return true;
    }
    if (mwi_usd_target(&im->stage, prim, "material:binding") != NULL) {
        mwi_warn(
            im->job, "data-dropped",
            "%s is no subset of faces in the materialBind family, so its material was left out",
            mwi_usd_show(prim->path).text);
    }
    return false;
}

static bool find_groups(mwi_usd_importer *im, mwi_usd_shape *shape) {
    const mwi_usd_prim *child = mwi_usd_is_a(shape->prim, "Mesh") ? shape->prim->first_child : NULL;
    for (; child != NULL; child = child->next_sibling) {
        const mwi_usd_prim **added = is_material_subset(im, child)
                                         ? mwi_arena_append(im->job, im->arena, &shape->subsets,
                                                            &shape->subset_count, sizeof(void *))
                                         : NULL;
        if (added != NULL) {
            *added = child;
        }
    }
    mwi_usd_look *looks =
        mwi_arena_alloc(im->job, im->arena, shape->subset_count + 1, sizeof *looks);
    for (size_t i = 0; looks != NULL && i <= shape->subset_count; i++) {
        looks[i] = mwi_usd_find_look(im, shape->prim, i > 0 ? shape->subsets[i - 1] : NULL);
    }
    shape->looks = looks;
    return mwi_ok(im->job);
}

/* The points come first: only their number is topology. */
static const char *const topology_names[] = {"points", "faceVertexIndices", "faceVertexCounts",
                                             "curveVertexCounts", "holeIndices"};

static size_t count_of(const mwi_usd_value *value) {
    return value != NULL ? value->count : 0;
}

static bool same_topology(const mwi_usd_attribute *attributes, double one, double other) {
    bool same = true;
    for (size_t i = 0; same && i < MWI_COUNT(topology_names); i++) {
        const mwi_usd_value *a = mwi_usd_bracket_at(&attributes[i], one).before;
        const mwi_usd_value *b = mwi_usd_bracket_at(&attributes[i], other).before;
        same = i == 0 ? count_of(a) == count_of(b) : mwi_usd_same_value(a, b);
    }
    return same;
}

static size_t point_count(const mwi_usd_shape *shape) {
    return count_of(mwi_usd_array_at(shape->prim, "points", 3, shape->begin));
}

/* The tasks that build shapes have jobs of their own, so their memory is counted here. */
static bool charge(mwi_job *job, const mwi_usd_shape *shape) {
    const mwi_usd_value *corners =
        mwi_usd_array_at(shape->prim, "faceVertexIndices", 1, shape->begin);
    return mwi_usd_budget(job, shape->prim, point_count(shape), sizeof(mwi_vec3)) &&
           mwi_usd_budget(job, shape->prim, count_of(corners), sizeof(uint32_t));
}

static bool add_use(mwi_usd_importer *im, mwi_usd_signatures *known, const mwi_usd_shape *shape) {
    const size_t known_count = im->shapes.count;
    const mwi_usd_use use = {mwi_usd_provide_shape(im, known, shape), shape->looks, MW_NONE};
    return (use.shape != known_count || charge(im->job, shape)) && MWI_ADD(im->job, &im->uses, use);
}

/* Adds a use for each interval of constant topology. */
static bool plan_gprim(mwi_usd_importer *im, mwi_usd_signatures *known, const mwi_usd_prim *prim,
                       mwi_usd_times *times) {
    mwi_usd_shape shape = {
        .prim = prim, .begin = im->start, .deformation = mwi_usd_find_deformation(im, prim)};
    mwi_usd_attribute attributes[MWI_COUNT(topology_names)];
    times->count = 0;
    for (size_t i = 0; i < MWI_COUNT(topology_names); i++) {
        attributes[i] = mwi_usd_attribute_of(prim, topology_names[i]);
        mwi_usd_times_add(im, times, &attributes[i]);
    }
    if (!find_groups(im, &shape) || !mwi_usd_times_finish(im, times)) {
        return false;
    }
    const size_t first = im->uses.count;
    for (size_t i = 1; i <= times->count && mwi_ok(im->job); i++) {
        shape.end = i < times->count ? times->items[i] : HUGE_VAL;
        if (i == times->count || !same_topology(attributes, times->items[i - 1], shape.end)) {
            add_use(im, known, &shape);
            shape.begin = shape.end;
        }
    }
    mwi_usd_object *object = mwi_usd_object_of(im, prim);
    object->first_use = (mw_index)first;
    object->use_count = (mw_index)(im->uses.count - first);
    return mwi_ok(im->job);
}

static bool plan_shapes(mwi_usd_importer *im) {
    mwi_usd_signatures known = {0};
    mwi_usd_times times = {0};
    for (size_t i = 0; i < im->stage.prims.count && mwi_ok(im->job); i++) {
        if (im->objects[i].role >= MWI_USD_ROLE_MESH) {
            plan_gprim(im, &known, im->stage.prims.items[i], &times);
        }
    }
    mwi_free(im->job->ctx, times.items);
    mwi_usd_signatures_free(im->job->ctx, &known);
    return mwi_ok(im->job);
}

/* Building. */

static void finish_submeshes(const mw_context *ctx, mwi_usd_shape *shape) {
    for (size_t i = 0; i < shape->submeshes.count; i++) {
        mwi_submesh *submesh = &shape->submeshes.items[i];
        const mwi_usd_look *look = &shape->looks[submesh->group];
        if (look->color_name == NULL && look->opacity_name == NULL) {
            mwi_mesh_remove(submesh->mesh, MW_COLOR, 0);
        }
        if (submesh->mesh->topology == MW_POINTS) { /* its indices are 0, 1, 2 */
            mwi_array_replace(&submesh->mesh->indices, NULL);
        }
        if (shape->deformation == NULL) {
            mwi_free(ctx, submesh->points);
            submesh->points = NULL;
        }
    }
}

static bool build_shape(mwi_job *job, mwi_usd_importer *im, mwi_usd_shape *shape) {
    mwi_usd_surface surface = {.job = job};
    if (!mwi_usd_build_indexed(job, im, shape) && mwi_ok(job) &&
        mwi_usd_read_surface(&surface, im, shape) && surface.polygons.face_count > 0) {
        if (shape->deformation != NULL) {
            mwi_usd_build_deformed(im, shape, &surface);
        } else {
            surface.polygons.release_layer = mwi_usd_release_layer;
            surface.polygons.user = &surface;
            mwi_polygons_build(job, &surface.polygons, &shape->submeshes);
        }
    }
    if (mwi_ok(job)) {
        finish_submeshes(job->ctx, shape);
    }
    mwi_usd_surface_free(&surface);
    return mwi_ok(job);
}

/* Those with a deformation add to the importer, so they too run on the job's own thread. */
static bool is_large(const void *data, size_t index) {
    const mwi_usd_shape *shape = &((const mwi_usd_importer *)data)->shapes.items[index];
    return shape->deformation != NULL || point_count(shape) >= LARGE_SHAPE;
}

static bool build_task(mwi_job *job, void *data, size_t index) {
    mwi_usd_importer *im = data;
    return build_shape(job, im, &im->shapes.items[index]);
}

/* Geometries. */

typedef struct geometry_table {
    mwi_map by_parts;
    MWI_LIST(mw_part) parts;
} geometry_table;

static mw_index add_geometry(mwi_usd_importer *im, const mwi_usd_prim *prim,
                             const mwi_usd_shape *shape, const mw_part *parts) {
    mw_scene *scene = im->scene;
    const size_t count = shape->submeshes.count;
    mw_part *own = mwi_arena_array(im->job, scene->arena, parts, count, sizeof *own);
    mw_geometry *geometry = own != NULL ? MWI_PUSH(im->job, &scene->geometries) : NULL;
    if (geometry == NULL) {
        return MW_NONE;
    }
    *geometry =
        (mw_geometry){.name = mwi_arena_string(im->job, scene->arena, mwi_usd_name_of(prim)),
                      .parts = own,
                      .part_count = count,
                      .target_count = shape->target_count,
                      .target_names = shape->target_names,
                      .weights = shape->weights};
    for (size_t i = 0; i < count; i++) {
        mw_mesh_retain(own[i].mesh);
    }
    return (mw_index)scene->geometries.count - 1;
}

/* Gprims with one shape and other materials get another geometry, over the same meshes. */
static void provide_geometry(mwi_usd_importer *im, geometry_table *table, const mwi_usd_prim *prim,
                             mwi_usd_use *use) {
    const mwi_usd_shape *shape = &im->shapes.items[use->shape];
    uint64_t key = mwi_hash_mix(1, use->shape);
    table->parts.count = 0;
    for (size_t i = 0; i < shape->submeshes.count; i++) {
        const mwi_submesh *submesh = &shape->submeshes.items[i];
        const mw_index material =
            mwi_usd_provide_material(im, prim, &use->looks[submesh->group], shape, submesh->mesh);
        MWI_ADD(im->job, &table->parts, (mw_part){.mesh = submesh->mesh, .material = material});
        key = mwi_hash_mix(key, material);
    }
    use->geometry = mwi_map_get(&table->by_parts, key);
    if (use->geometry == MW_NONE && table->parts.count > 0 && mwi_ok(im->job)) {
        use->geometry = add_geometry(im, prim, shape, table->parts.items);
        if (use->geometry != MW_NONE) {
            mwi_map_set(im->job, &table->by_parts, key, use->geometry);
        }
    }
}

static bool add_geometries(mwi_usd_importer *im) {
    geometry_table table = {0};
    for (size_t i = 0; i < im->stage.prims.count && mwi_ok(im->job); i++) {
        const mwi_usd_object *object = &im->objects[i];
        for (size_t k = 0; k < object->use_count; k++) {
            provide_geometry(im, &table, im->stage.prims.items[i],
                             &im->uses.items[object->first_use + k]);
        }
    }
    mwi_map_free(im->job->ctx, &table.by_parts);
    mwi_free(im->job->ctx, table.parts.items);
    return mwi_ok(im->job);
}

bool mwi_usd_build_shapes(mwi_usd_importer *im) {
    return plan_shapes(im) &&
           mwi_parallel_by_size(im->job, "reading", im->shapes.count, is_large, build_task, im) &&
           add_geometries(im);
}

static void attach(mwi_usd_importer *im, const mwi_usd_prim *prim, const mwi_usd_use *use) {
    const mwi_usd_shape *shape = &im->shapes.items[use->shape];
    const bool skinned = shape->deformation != NULL && mwi_usd_is_skinned(shape->deformation);
    const mw_index node = (skinned ? mwi_usd_switched_node
                                   : mwi_usd_content_node)(im, prim, shape->begin, shape->end);
    if (node != MW_NONE) {
        im->scene->nodes.items[node].geometry = use->geometry;
        if (shape->deformation != NULL) {
            mwi_usd_attach_deformation(im, prim, shape, node);
        }
    }
}

bool mwi_usd_add_content(mwi_usd_importer *im, const mwi_usd_prim *prim) {
    const mwi_usd_object *object = mwi_usd_object_of(im, prim);
    if (object->role == MWI_USD_ROLE_CAMERA || object->role == MWI_USD_ROLE_LIGHT) {
        return (object->role == MWI_USD_ROLE_CAMERA ? mwi_usd_add_camera : mwi_usd_add_light)(im,
                                                                                              prim);
    }
    for (size_t i = 0; i < object->use_count && mwi_ok(im->job); i++) {
        const mwi_usd_use *use = &im->uses.items[object->first_use + i];
        if (use->geometry != MW_NONE) {
            attach(im, prim, use);
        }
    }
    return mwi_ok(im->job);
}
