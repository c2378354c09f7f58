/* Converts a <morph>, whose targets are whole geometries, to glTF's displacements. */
#include "formats/collada/importer.h"

/* What one target does to one attribute. */
typedef struct change {
    mw_attribute attribute;
    const double *base;   /* NULL when the attribute is not morphed */
    const double *target; /* NULL when this target leaves it alone */
    bool relative;        /* the target holds displacements already */
} change;

static mwi_vec3 displacement(const change *c, const mwi_matrix *matrix, uint32_t point) {
    const mwi_vec3 base = mwi_vec3_at(c->base, point);
    const mwi_vec3 target = mwi_vec3_at(c->target, point);
    if (c->attribute == MW_POSITION) {
        return mwi_matrix_vector(matrix, c->relative ? target : mwi_sub(target, base));
    }
    const mwi_vec3 none = {0, 0, 0};
    const mwi_vec3 from = mwi_unit_or(mwi_matrix_vector(matrix, base), none);
    const mwi_vec3 to = mwi_matrix_vector(matrix, c->relative ? mwi_add(base, target) : target);
    const mwi_vec3 moved = mwi_sub(mwi_unit_or(to, from), from);
    return isfinite(mwi_dot(moved, moved)) ? moved : none;
}

static bool displace(mwi_job *job, const mwi_dae_mesh *shape, const mwi_submesh *piece,
                     const change *c) {
    mw_mesh *mesh = piece->mesh;
    if (c->base == NULL || mwi_mesh_array(mesh, c->attribute, 0) == NULL) {
        return true;
    }
    if (!mwi_xml_budget(job, shape->morph->element, mesh->vertex_count + 16, sizeof(mwi_vec3))) {
        return false;
    }
    const mwi_matrix matrix =
        c->attribute == MW_POSITION ? shape->matrix : mwi_matrix_for_normals(&shape->matrix);
    mw_array *array = c->target != NULL ? mwi_array_create(job, MW_F64, 3, mesh->vertex_count)
                                        : mwi_array_zeros(job, MW_F32, 3, mesh->vertex_count);
    for (size_t i = 0; array != NULL && c->target != NULL && i < mesh->vertex_count; i++) {
        mwi_vec3_store((double *)mwi_array_data(array) + 3 * i,
                       displacement(c, &matrix, piece->points[i]));
    }
    return mwi_streams_put(job, &mesh->targets.items[mesh->targets.count - 1], c->attribute, 0,
                           array);
}

/* NULL unless there is one for each of the shape's points. */
static const double *by_point(mwi_dae_importer *im, const mwi_dae_mesh *shape,
                              const mwi_xml *geometry, const char *semantic) {
    const mwi_dae_table *table = mwi_dae_point_table(im, geometry, semantic);
    return table != NULL && table->count == shape->points->count ? mwi_dae_rows(&im->doc, table, 3)
                                                                 : NULL;
}

static bool is_finite_where_used(const mwi_dae_mesh *shape, const double *points) {
    bool finite = true;
    for (size_t i = 0; i < shape->pieces.count; i++) {
        const mwi_submesh *piece = &shape->pieces.items[i];
        for (size_t k = 0; finite && k < piece->mesh->vertex_count; k++) {
            finite = mwi_all_finite(points + 3 * (size_t)piece->points[k], 3);
        }
    }
    return finite;
}

static bool add_target(mwi_dae_importer *im, const mwi_dae_mesh *shape, const mwi_xml *target) {
    const mwi_xml *morph = shape->morph->element;
    const bool relative = mwi_xml_has(morph, "method", "RELATIVE");
    change points = {MW_POSITION, by_point(im, shape, shape->geometry, "POSITION"),
                     by_point(im, shape, target, "POSITION"), relative};
    const change normals = {MW_NORMAL, by_point(im, shape, shape->geometry, "NORMAL"),
                            by_point(im, shape, target, "NORMAL"), relative};
    if (points.target == NULL || !is_finite_where_used(shape, points.target)) {
        mwi_xml_warn(im->job, morph, "data-dropped",
                     "a morph target is missing or does not fit its mesh, and moves nothing");
        points.target = NULL;
    }
    bool ok = mwi_ok(im->job);
    for (size_t i = 0; ok && i < shape->pieces.count; i++) {
        const mwi_submesh *piece = &shape->pieces.items[i];
        ok = MWI_PUSH(im->job, &piece->mesh->targets) != NULL &&
             displace(im->job, shape, piece, &points) && displace(im->job, shape, piece, &normals);
    }
    return ok;
}

static bool index_by_id(mwi_dae_importer *im, const mwi_xml *morph, const mwi_xml *holder) {
    const char *id = mwi_xml_attribute(holder, "id");
    return id == NULL ||
           mwi_map_set(im->job, &im->morphs_by_id, mwi_hash_bytes(id, strlen(id)), morph->order);
}

/* Channels name the weights by their source or by its array. */
static bool read_weights(mwi_dae_importer *im, mwi_xml *morph, size_t count) {
    const mwi_dae_table *weights = mwi_dae_numbers_of(
        &im->doc, mwi_dae_input(mwi_xml_child(morph, "targets"), "MORPH_WEIGHT"));
    mwi_dae_animatable *animatable = mwi_arena_alloc(im->job, im->doc.arena, 1, sizeof *animatable);
    double *values = mwi_arena_alloc(im->job, im->doc.arena, count, sizeof *values);
    if (animatable == NULL || values == NULL) {
        return false;
    }
    *animatable = (mwi_dae_animatable){.element = morph, .values = values, .value_count = count};
    morph->made = animatable;
    if (weights != NULL && mwi_dae_check_finite(im->job, weights) &&
        index_by_id(im, morph, weights->element) &&
        index_by_id(im, morph, weights->element->parent)) {
        memcpy(values, weights->numbers,
               mwi_min(count, weights->count * weights->width) * sizeof *values);
    }
    return mwi_ok(im->job);
}

bool mwi_dae_build_targets(mwi_dae_importer *im, mwi_dae_mesh *shape, mwi_xml *morph) {
    const mwi_dae_table *targets =
        mwi_dae_names_of(&im->doc, mwi_dae_input(mwi_xml_child(morph, "targets"), "MORPH_TARGET"));
    if (targets == NULL || targets->count == 0 ||
        (morph->made == NULL && !read_weights(im, morph, targets->count))) {
        return mwi_ok(im->job);
    }
    shape->morph = morph->made;
    shape->target_names =
        mwi_arena_alloc(im->job, im->scene->arena, targets->count, sizeof(const char *));
    for (size_t i = 0; i < targets->count && mwi_ok(im->job); i++) {
        const mwi_xml *target = mwi_xml_find(&im->doc, "geometry", targets->names[i], NULL);
        shape->target_names[i] = mwi_name_or_empty(mwi_dae_name(im, target));
        add_target(im, shape, target);
    }
    return mwi_ok(im->job);
}
