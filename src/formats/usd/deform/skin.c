/* Joint influences. A gprim's geomBindTransform is baked into its vertices, so that all the meshes
 * of a skeleton share one skin. */
#include "formats/usd/deform/deform.h"
#include "mesh/influences.h"

enum {
    MOST_INFLUENCES = 4 * MWI_MOST_SETS
};

/* ---- The binding ---- */

static const mwi_usd_value *inherited_joint_order(const mwi_usd_prim *prim) {
    const mwi_usd_value *order = NULL;
    for (; prim != NULL && order == NULL; prim = prim->parent) {
        order = mwi_usd_value_of(prim, "skel:joints");
    }
    return order;
}

static size_t flat_count(const mwi_usd_primvar *primvar) {
    return primvar->indices.value != NULL
               ? mwi_size_product(mwi_usd_element_count(primvar->indices.value, 1),
                                  primvar->element_size)
               : mwi_usd_element_count(primvar->values.value, 1);
}

static bool influences_agree(const mwi_usd_primvar *joints, const mwi_usd_primvar *weights) {
    return joints->scope == weights->scope && joints->element_size == weights->element_size &&
           (joints->scope == MWI_PER_POINT || joints->scope == MWI_PER_MESH) &&
           mwi_usd_element_count(joints->values.value, 1) > 0 &&
           mwi_usd_element_count(weights->values.value, 1) > 0 &&
           flat_count(joints) == flat_count(weights) && joints->element_size > 0 &&
           flat_count(joints) >= joints->element_size;
}

static bool read_geom_bind(mwi_usd_importer *im, const mwi_usd_prim *gprim, mwi_matrix *out) {
    const mwi_usd_primvar primvar = mwi_usd_find_primvar(gprim, "skel:geomBindTransform");
    mwi_matrix stated = mwi_matrix_identity();
    mwi_usd_vector_at(&primvar.values, im->start, 16, stated.m);
    *out = mwi_matrix_load(stated.m);
    if (primvar.values.sample_count > 1) {
        mwi_warn(im->job, "skin-approximated", "%s keeps the geomBindTransform that it starts with",
                 mwi_usd_show(gprim->path).text);
    }
    return mwi_all_finite(out->m, 16) ||
           mwi_fail(im->job, MW_ERROR_MALFORMED,
                    "%s: a number in its geomBindTransform is not finite",
                    mwi_usd_show(gprim->path).text);
}

bool mwi_usd_read_skin(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                       const mwi_usd_prim *skeleton, mwi_usd_deformation *deformation) {
    const mwi_usd_skeleton *joints = mwi_usd_provide_skeleton(im, skeleton);
    if (joints == NULL) {
        return false;
    }
    deformation->joint_indices = mwi_usd_find_primvar(gprim, "skel:jointIndices");
    deformation->joint_weights = mwi_usd_find_primvar(gprim, "skel:jointWeights");
    if (joints->joint_count == 0 ||
        !influences_agree(&deformation->joint_indices, &deformation->joint_weights)) {
        mwi_warn(im->job, "data-dropped", "%s is not skinned, as %s",
                 mwi_usd_show(gprim->path).text,
                 joints->joint_count == 0 ? "its skeleton has no joints"
                                          : "its jointIndices and jointWeights do not match");
        return true;
    }
    if (deformation->joint_indices.values.sample_count > 1 ||
        deformation->joint_weights.values.sample_count > 1) {
        mwi_warn(im->job, "skin-approximated", "%s keeps the first sample of its joint influences",
                 mwi_usd_show(gprim->path).text);
    }
    const char *method =
        mwi_usd_text(mwi_usd_find_primvar(gprim, "skel:skinningMethod").values.value);
    if (method != NULL && strcmp(method, "dualQuaternion") == 0) {
        deformation->skinning = MW_SKINNING_DUAL_QUATERNION;
    }
    deformation->skeleton = joints;
    deformation->joint_order = inherited_joint_order(gprim);
    return read_geom_bind(im, gprim, &deformation->geom_bind);
}

/* ---- Influences ---- */

typedef struct influence_table {
    double *joints; /* the skeleton's */
    double *weights;
    size_t width;
    size_t row_count;
    bool is_rigid; /* its one row serves all points */
    const mwi_submesh *piece;
} influence_table;

/* The values of a primvar with its indices applied. An index out of range gives zeros. */
static double *load_flat(mwi_job *job, const mwi_usd_prim *prim, const char *name,
                         const mwi_usd_primvar *primvar) {
    const mwi_usd_value *stored = primvar->values.value;
    double *values = mwi_usd_load_finite(job, prim, name, mwi_usd_held(stored));
    if (values == NULL || primvar->indices.value == NULL) {
        return values;
    }
    const size_t width = primvar->element_size;
    const size_t stored_rows = stored->count / width;
    double *rows = mwi_usd_load_finite(job, prim, name, mwi_usd_held(primvar->indices.value));
    double *flat = rows != NULL && mwi_usd_budget(job, prim, flat_count(primvar), sizeof *flat)
                       ? mwi_alloc_zeroed(job, flat_count(primvar), sizeof *flat)
                       : NULL;
    for (size_t i = 0; flat != NULL && i < primvar->indices.value->count; i++) {
        if (rows[i] >= 0 && rows[i] < (double)stored_rows) {
            memcpy(flat + i * width, values + (size_t)rows[i] * width, width * sizeof *flat);
        }
    }
    mwi_free(job->ctx, rows);
    mwi_free(job->ctx, values);
    return flat;
}

/* From the gprim's order of joints to the skeleton's. The caller frees it. */
static mw_index *map_joints(mwi_job *job, const mwi_usd_deformation *deformation, size_t *count) {
    const mwi_usd_value *order = deformation->joint_order;
    *count = order != NULL ? mwi_usd_text_count(order) : deformation->skeleton->joint_count;
    mw_index *map = mwi_alloc(job, *count, sizeof *map);
    for (mw_index i = 0; map != NULL && i < *count; i++) {
        map[i] = order != NULL ? mwi_usd_find_joint(deformation->skeleton, order->texts[i]) : i;
    }
    return map;
}

/* A joint that the skeleton lacks leaves its share of a point unmoved, as in USD. */
static bool renumber_joints(mwi_job *job, const mwi_usd_shape *shape, influence_table *table) {
    mwi_usd_deformation *deformation = shape->deformation;
    size_t count = 0;
    mw_index *map = map_joints(job, deformation, &count);
    bool missing = false;
    for (size_t i = 0; map != NULL && i < table->row_count * table->width; i++) {
        const double stated = table->joints[i];
        const mw_index joint =
            stated >= 0 && stated < (double)count ? map[(size_t)stated] : MW_NONE;
        table->joints[i] = (double)mwi_min(joint, deformation->skeleton->joint_count);
        missing |= joint == MW_NONE && table->weights[i] > 0;
    }
    if (missing) {
        deformation->has_unweighted_points = true;
        mwi_warn(job, "skin-approximated", "%s has weights for joints that its skeleton lacks",
                 mwi_usd_show(shape->prim->path).text);
    }
    mwi_free(job->ctx, map);
    return mwi_ok(job);
}

static void check_weights(mwi_job *job, const mwi_usd_prim *prim, const influence_table *table) {
    const double rounding = 0.01;
    bool regular = true;
    for (size_t row = 0; row < table->row_count; row++) {
        double total = 0;
        for (size_t i = row * table->width; i < (row + 1) * table->width; i++) {
            regular &= table->weights[i] >= 0;
            total += table->weights[i];
        }
        regular &= fabs(total - 1) <= rounding;
    }
    if (!regular) {
        mwi_warn(job, "weights-mended", "%s has weights that are negative or do not sum to 1",
                 mwi_usd_show(prim->path).text);
    }
}

static size_t read_vertex(const void *data, size_t vertex, mwi_influence *out) {
    const influence_table *table = data;
    const size_t row = table->is_rigid ? 0 : table->piece->points[vertex];
    size_t count = 0;
    for (size_t i = 0; row < table->row_count && i < table->width; i++) {
        const size_t at = row * table->width + i;
        if (table->weights[at] > 0) {
            const mwi_influence added = {(uint32_t)table->joints[at],
                                         fmin(table->weights[at], 1e30)};
            count = mwi_influences_insert(out, count, added);
        }
    }
    return count;
}

static void write_influences(mwi_job *job, const mwi_usd_shape *shape, influence_table *table) {
    const uint32_t neutral = (uint32_t)shape->deformation->skeleton->joint_count;
    const mwi_influence_rules rules = {MOST_INFLUENCES, neutral + 1, neutral};
    const mwi_influence_source source = {read_vertex, table, table->width};
    mwi_influence_changes changes = {0};
    for (size_t i = 0; i < shape->submeshes.count && mwi_ok(job); i++) {
        table->piece = &shape->submeshes.items[i];
        if (mwi_usd_budget(job, shape->prim, table->piece->mesh->vertex_count,
                           10 * (uint64_t)table->width)) {
            mwi_influences_write(job, table->piece->mesh, &source, &rules, &changes);
        }
    }
    if (changes.shortened > 0) {
        mwi_warn(job, "influences-dropped", "%zu vertices lost their weakest joints, to keep %d",
                 changes.shortened, MOST_INFLUENCES);
    }
    shape->deformation->has_unweighted_points |= changes.weightless > 0;
}

bool mwi_usd_add_influences(mwi_job *job, const mwi_usd_shape *shape, size_t point_count) {
    const mwi_usd_primvar *joints = &shape->deformation->joint_indices;
    influence_table table = {
        .joints = load_flat(job, shape->prim, "jointIndices", joints),
        .weights = load_flat(job, shape->prim, "jointWeights", &shape->deformation->joint_weights),
        .width = joints->element_size,
        .row_count = flat_count(joints) / joints->element_size,
        .is_rigid = joints->scope == MWI_PER_MESH};
    if (!table.is_rigid && table.row_count != point_count) {
        mwi_warn(job, "weights-mended", "%s has %zu points, and joint influences for %zu",
                 mwi_usd_show(shape->prim->path).text, point_count, table.row_count);
    }
    if (table.joints != NULL && table.weights != NULL && renumber_joints(job, shape, &table)) {
        check_weights(job, shape->prim, &table);
        write_influences(job, shape, &table);
    }
    mwi_free(job->ctx, table.joints);
    mwi_free(job->ctx, table.weights);
    return mwi_ok(job);
}

/* ---- Skins ---- */

/* Unweighted points are bound to the Skeleton's own node. */
static mw_index add_skin(mwi_usd_importer *im, const mwi_usd_rig *rig,
                         const mwi_usd_deformation *deformation) {
    const mwi_usd_skeleton *skeleton = deformation->skeleton;
    const size_t count = skeleton->joint_count + deformation->has_unweighted_points;
    mw_skin *skin = mwi_usd_budget(im->job, rig->prim, count, sizeof(mwi_matrix))
                        ? mwi_scene_add_skin(im->job, im->scene, count)
                        : NULL;
    if (skin == NULL) {
        return MW_NONE;
    }
    skin->name = mwi_arena_string(im->job, im->scene->arena, rig->prim->name);
    skin->skinning = deformation->skinning;
    mwi_matrix *binds = mwi_array_data(skin->inverse_binds);
    for (size_t i = 0; i < count; i++) {
        const bool real = i < skeleton->joint_count;
        skin->joints[i] = real ? rig->nodes[i] : rig->root;
        binds[i] =
            real ? mwi_usd_convert(im, &skeleton->joints[i].inverse_bind) : mwi_matrix_identity();
    }
    return (mw_index)im->scene->skins.count - 1;
}

static bool is_mirrored(const mw_scene *scene, mw_index node) {
    const mwi_matrix world = mwi_node_world(scene, node);
    return mwi_matrix_determinant(&world) < 0;
}

/* A skin ignores its node's transform, but viewers still turn the faces over if that mirrors. So
 * the node must mirror just when the joints mirror the vertices. */
static mw_index match_mirror(mwi_usd_importer *im, const mwi_usd_skeleton *skeleton,
                             const mwi_usd_rig *rig, mw_index node) {
    const bool bound_mirrored = mwi_matrix_determinant(&skeleton->joints[0].inverse_bind) < 0;
    if (is_mirrored(im->scene, node) == (is_mirrored(im->scene, rig->nodes[0]) != bound_mirrored)) {
        return node;
    }
    const mw_index helper = mwi_node_add_helper(im->job, im->scene, node, "mirror");
    if (helper != MW_NONE) {
        mw_node *nodes = im->scene->nodes.items;
        nodes[helper].transform.scale[0] = -1;
        mwi_node_move_geometry(&nodes[node], &nodes[helper]);
    }
    return helper;
}

mw_index mwi_usd_attach_skin(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                             const mwi_usd_deformation *deformation, mw_index node) {
    const mwi_usd_prim *skeleton = mwi_usd_bound_skeleton(im, gprim);
    mwi_usd_rig *rig = skeleton != NULL ? mwi_usd_provide_rig(im, skeleton) : NULL;
    if (rig == NULL) {
        return MW_NONE;
    }
    mw_index *skin = &rig->skins[deformation->skinning][deformation->has_unweighted_points];
    *skin = *skin != MW_NONE ? *skin : add_skin(im, rig, deformation);
    node = *skin != MW_NONE ? match_mirror(im, deformation->skeleton, rig, node) : MW_NONE;
    if (node != MW_NONE) {
        im->scene->nodes.items[node].skin = *skin;
    }
    return node;
}
