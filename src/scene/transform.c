/* Applying a matrix M to a whole scene, so that a point at p moves to M p, in every clip too. This
 * is a change of basis. Each node has a basis B, which is baked into its mesh, and its local
 * transform L becomes B L B^-1. That must still be a translation, a rotation and a scale, which
 * limits B to a uniform scale and a mirror unless the node has no rotation. Where the parent's
 * basis A differs (above a root it is M), the node's transform also takes the remainder A B^-1. */
#include "scene/transform.h"
#include "base/text.h"
#include "scene/curve.h"
#include "scene/nodes.h"
#include "scene/pose.h"
#include "scene/remove.h"
#include "scene/stored_tails.h"
#include "scene/toolkit.h"

#define SHEAR_TOLERANCE 1e-6 /* the rounding error of a float matrix */

typedef struct node_plan {
    bool moves;       /* it is a joint, or a clip drives its transform */
    bool holds_mesh;  /* in itself or below */
    bool holds_joint; /* likewise */
    bool takes_rigid; /* its keys take the remainder too, which is rigid */
} node_plan;

typedef struct transformer {
    mwi_job *job;
    mw_scene *scene;
    const mwi_matrix *matrix;
    node_plan *plans;
    double signs[3];       /* of the mirror in `basis` */
    mwi_matrix basis;      /* a uniform scale and a mirror */
    mwi_matrix mesh_basis; /* of the nodes that hold meshes: `basis`, or more of the matrix */
} transformer;

static bool is_rigid(const mwi_matrix *matrix) {
    mw_transform nearest = mwi_matrix_decompose(matrix);
    nearest.scale[0] = nearest.scale[1] = nearest.scale[2] = 1;
    return mwi_matrix_shear(matrix, &nearest) <= SHEAR_TOLERANCE;
}

static double mean_scale(const mwi_matrix *matrix) {
    const double scale = cbrt(fabs(mwi_matrix_determinant(matrix)));
    const double first = mwi_length(mwi_matrix_column(matrix, 0));
    const double exact = fabs(first - scale) <= 1e-14 * scale ? first : scale;
    return fabs(exact - 1) <= 1e-14 ? 1 : exact;
}

static mwi_matrix scaling(const double signs[3], double factor) {
    mw_transform transform = mwi_transform_identity();
    mwi_vec3_store(transform.scale, mwi_scale(mwi_vec3_load(signs), factor));
    return mwi_matrix_compose(&transform);
}

/* Cameras and lights face along -Z with +Y up, so only X can be mirrored for them. */
static size_t mirror_axis(const mw_scene *scene, const double *m) {
    const size_t axis = m[5] < m[0] ? 1 : 0;
    if (scene->cameras.count + scene->lights.count > 0) {
        return 0;
    }
    return m[10] < m[5 * axis] ? 2 : axis;
}

/* A mirror is always baked, since viewers disagree on the winding of a mirrored skin. */
static void choose_basis(transformer *t) {
    const double size = mean_scale(t->matrix);
    if (mwi_matrix_determinant(t->matrix) < 0) {
        t->signs[mirror_axis(t->scene, t->matrix->m)] = -1;
    }
    const mwi_matrix back = scaling(t->signs, 1 / size);
    const mwi_matrix rest = mwi_matrix_multiply(t->matrix, &back);
    t->basis = scaling(t->signs, is_rigid(&rest) ? size : 1);
}

static void survey_nodes(const mw_scene *scene, node_plan *plans) {
    for (size_t i = 0; i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->channel_count; k++) {
            const mwi_node_target target = mwi_channel_target(scene, &clip->channels[k]);
            if (target.node != MW_NONE && target.property <= MW_SCALE) {
                plans[target.node].moves = true;
            }
        }
    }
    for (size_t i = 0; i < scene->skins.count; i++) {
        for (size_t k = 0; k < scene->skins.items[i].joint_count; k++) {
            mw_index above = scene->skins.items[i].joints[k];
            plans[above].moves = true;
            for (; above != MW_NONE && !plans[above].holds_joint;
                 above = scene->nodes.items[above].parent) {
                plans[above].holds_joint = true;
            }
        }
    }
    for (mw_index i = 0; i < scene->nodes.count; i++) {
        mw_index above = scene->nodes.items[i].geometry != MW_NONE ? i : MW_NONE;
        for (; above != MW_NONE && !plans[above].holds_mesh;
             above = scene->nodes.items[above].parent) {
            plans[above].holds_mesh = true;
        }
    }
}

/* Whether any basis suits the node: it is a plain mesh with no animation, rotation or non-uniform
 * scale. */
static bool is_upright(const mw_node *node, const node_plan *plan) {
    const mwi_matrix local = mwi_node_matrix(node);
    const mwi_matrix even = scaling((double[]){1, 1, 1}, local.m[0]);
    return mwi_all_equal(local.m, even.m, 12) && !plan->moves && node->skin == MW_NONE &&
           node->instance_count == 0 && node->camera == MW_NONE && node->light == MW_NONE;
}

/* The translation is baked too if every mesh is in the world's frame. Otherwise it moves the nodes'
 * origins. */
static void choose_mesh_basis(transformer *t) {
    bool upright = true;
    bool at_origin = true;
    for (size_t i = 0; i < t->scene->nodes.count; i++) {
        if (t->plans[i].holds_mesh) {
            const mwi_matrix local = mwi_node_matrix(&t->scene->nodes.items[i]);
            upright &= is_upright(&t->scene->nodes.items[i], &t->plans[i]);
            at_origin &= mwi_matrix_is_identity(&local);
        }
    }
    t->mesh_basis = upright ? *t->matrix : t->basis;
    if (!at_origin) {
        mwi_vec3_store(t->mesh_basis.m + 12, (mwi_vec3){0, 0, 0});
    }
}

static const mwi_matrix *basis_of(const transformer *t, mw_index node) {
    if (node == MW_NONE) {
        return t->matrix;
    }
    return t->plans[node].holds_mesh ? &t->mesh_basis : &t->basis;
}

/* The remainder of the parent's basis, which the node's transform takes. */
static mwi_matrix remainder_of(const transformer *t, mw_index parent, mw_index node) {
    const mwi_matrix *above = basis_of(t, parent);
    const mwi_matrix *own = basis_of(t, node);
    mwi_matrix inverse;
    if (mwi_all_equal(above->m, own->m, 16) || !mwi_matrix_invert(own, &inverse)) {
        return mwi_matrix_identity();
    }
    return mwi_all_equal(above->m, own->m, 12) ? mwi_matrix_translation(mwi_matrix_column(above, 3))
                                               : mwi_matrix_multiply(above, &inverse);
}

/* A mirror reflects the axis of a rotation, and negates its angle. */
static void rebase_rotation(const transformer *t, double *rotation) {
    const double handedness = t->signs[0] * t->signs[1] * t->signs[2];
    for (size_t k = 0; k < 3; k++) {
        rotation[k] = 0.0 + rotation[k] * handedness * t->signs[k];
    }
}

static void rebase_translation(const mwi_matrix *basis, double *translation) {
    mwi_vec3_store(translation, mwi_matrix_vector(basis, mwi_vec3_load(translation)));
}

static mwi_matrix rebased(const transformer *t, const mwi_matrix *basis, mwi_matrix matrix) {
    for (size_t column = 0; column < 3; column++) {
        for (size_t row = 0; row < 3; row++) {
            matrix.m[4 * column + row] *= t->signs[column] * t->signs[row];
        }
    }
    rebase_translation(basis, matrix.m + 12);
    return matrix;
}

static void rebase_values(const transformer *t, mw_property property, mw_array *array) {
    double *values = mwi_array_data(array);
    for (size_t i = 0; i < array->view.count; i++) {
        if (property == MW_TRANSLATION) {
            rebase_translation(&t->basis, values + 3 * i);
        } else {
            rebase_rotation(t, values + 4 * i);
        }
    }
}

static bool changes_basis(const transformer *t, mw_property property) {
    const bool mirrors = t->signs[0] * t->signs[1] * t->signs[2] < 0;
    return property == MW_TRANSLATION ? !mwi_matrix_is_identity(&t->basis) : mirrors;
}

static void check_finite(const transformer *t, bool finite, const char *what) {
    if (!finite) {
        mwi_set_error(t->job, MW_ERROR_ARGUMENT, "the matrix makes %s too large to hold", what);
    }
}

static void rebase_instances(const transformer *t, const mw_node *node) {
    for (size_t i = 0; i < node->instance_attribute_count; i++) {
        mw_instance_attribute *attribute = &node->instance_attributes[i];
        const bool turns = strcmp(attribute->name, "ROTATION") == 0;
        const mw_property property = turns ? MW_ROTATION : MW_TRANSLATION;
        mw_array *values =
            (turns || strcmp(attribute->name, "TRANSLATION") == 0) && changes_basis(t, property)
                ? mwi_array_convert(t->job, attribute->values, MW_F64)
                : NULL;
        if (values != NULL) {
            rebase_values(t, property, values);
            mwi_array_replace(&attribute->values, values);
            check_finite(t, mwi_array_range(values).finite, "the instances' translations");
        }
    }
}

static void rebase_node(const transformer *t, mw_index index) {
    mw_node *node = &t->scene->nodes.items[index];
    if (node->matrix != NULL) {
        const mwi_matrix matrix = rebased(t, basis_of(t, index), mwi_node_matrix(node));
        mwi_node_set_matrix(t->job, t->scene, index, &matrix);
    } else {
        rebase_translation(basis_of(t, index), node->transform.translation);
        rebase_rotation(t, node->transform.rotation);
    }
    rebase_instances(t, node);
    mwi_vec3 tail;
    if (mwi_node_read_tail(t->job, node, &tail)) {
        mwi_node_store_tail(t->job, t->scene, index, mwi_matrix_vector(&t->basis, tail));
    }
}

static void rebase_skin(const transformer *t, mw_skin *skin) {
    mw_array *binds = skin->inverse_binds != NULL && !mwi_matrix_is_identity(&t->basis)
                          ? mwi_array_convert(t->job, skin->inverse_binds, MW_F64)
                          : NULL;
    if (binds == NULL) {
        return;
    }
    mwi_matrix *matrices = mwi_array_data(binds);
    for (size_t i = 0; i < binds->view.count; i++) {
        matrices[i] = rebased(t, &t->basis, matrices[i]);
    }
    mwi_array_replace(&skin->inverse_binds, binds);
    check_finite(t, mwi_array_range(binds).finite, "the bind matrices");
}

/* Skinned vertices ignore their node, and glTF wants such a node to have no transform. */
static bool only_shows_skin(const mw_scene *scene, const node_plan *plans, mw_index index) {
    const mw_node *node = &scene->nodes.items[index];
    const mw_geometry *geometry = mw_scene_geometry(scene, node->geometry);
    bool only = geometry != NULL && node->skin != MW_NONE && node->first_child == MW_NONE &&
                node->camera == MW_NONE && node->light == MW_NONE && !plans[index].moves;
    for (size_t i = 0; only && i < geometry->part_count; i++) {
        only = mwi_mesh_array(geometry->parts[i].mesh, MW_JOINTS, 0) != NULL;
    }
    return only;
}

static void rotate_by(const mw_transform *rigid, double *rotation) {
    mwi_quat_store(rotation,
                   mwi_quat_multiply(mwi_quat_load(rigid->rotation), mwi_quat_load(rotation)));
}

/* Stores the matrix as TRS if it has no shear. The writer splits a sheared matrix. */
static void set_local_matrix(mwi_job *job, mw_scene *scene, mw_node *node,
                             const mwi_matrix *matrix) {
    const bool square = mwi_matrix_has_orthogonal_axes(matrix);
    node->transform = square ? mwi_matrix_decompose(matrix) : mwi_transform_identity();
    node->matrix = square ? NULL : mwi_arena_copy(job, scene->arena, matrix->m, 16, sizeof(double));
}

static void add_parent(const transformer *t, mw_index index, const mwi_matrix *matrix) {
    mwi_warn(t->job, "node-added",
             "node %u \"%s\" cannot hold an uneven scale, so a new parent does", index,
             mwi_name_or_empty(t->scene->nodes.items[index].name));
    const mw_index parent = mwi_node_insert_parent(t->job, t->scene, index);
    if (parent != MW_NONE) {
        set_local_matrix(t->job, t->scene, &t->scene->nodes.items[parent], matrix);
    }
}

static void take_remainder(const transformer *t, mw_index index) {
    mw_node *node = &t->scene->nodes.items[index];
    const mwi_matrix rest = remainder_of(t, node->parent, index);
    if (mwi_matrix_is_identity(&rest) ||
        (is_rigid(&rest) && only_shows_skin(t->scene, t->plans, index))) {
        return;
    }
    const mwi_matrix local = mwi_node_matrix(node);
    const mwi_matrix placed = mwi_matrix_multiply(&rest, &local);
    if (is_rigid(&rest) && node->matrix == NULL) {
        const mw_transform rigid = mwi_matrix_decompose(&rest);
        mwi_vec3_store(node->transform.translation, mwi_matrix_column(&placed, 3));
        rotate_by(&rigid, node->transform.rotation);
        t->plans[index].takes_rigid = true;
    } else if (is_rigid(&rest) ||
               (!t->plans[index].moves && mwi_matrix_has_orthogonal_axes(&placed))) {
        set_local_matrix(t->job, t->scene, node, &placed);
    } else {
        add_parent(t, index, &rest);
    }
}

static bool is_affected(const void *data, const mw_channel *channel) {
    const transformer *t = data;
    const mwi_node_target target = mwi_channel_target(t->scene, channel);
    return target.node != MW_NONE && target.property <= MW_ROTATION &&
           (changes_basis(t, target.property) || t->plans[target.node].takes_rigid);
}

/* A spline's tangents are derivatives, so they are rotated but not translated. */
static void transform_keys(const void *data, const mw_channel *channel, const mw_curve *keys) {
    const transformer *t = data;
    const mwi_node_target target = mwi_channel_target(t->scene, channel);
    rebase_values(t, target.property, keys->values);
    if (!t->plans[target.node].takes_rigid) {
        return;
    }
    const mwi_matrix rest = remainder_of(t, t->scene->nodes.items[target.node].parent, target.node);
    const mw_transform rigid = mwi_matrix_decompose(&rest);
    double *values = mwi_array_data(keys->values);
    for (size_t i = 0; i < keys->values->view.count; i++) {
        if (target.property == MW_ROTATION) {
            rotate_by(&rigid, values + 4 * i);
        } else if (keys->interpolation == MW_CUBIC && i % 3 != 1) {
            rebase_translation(&rest, values + 3 * i);
        } else {
            mwi_vec3_store(values + 3 * i, mwi_matrix_point(&rest, mwi_vec3_at(values, i)));
        }
    }
}

static void bake(transformer *t) {
    mw_scene *scene = t->scene;
    const size_t node_count = scene->nodes.count;
    survey_nodes(scene, t->plans);
    choose_basis(t);
    choose_mesh_basis(t);
    mwi_scene_apply(t->job, scene, "transforming", mwi_transform_meshes, &t->mesh_basis);
    for (mw_index i = 0; i < node_count && mwi_ok(t->job); i++) {
        rebase_node(t, i);
        take_remainder(t, i);
        const mwi_matrix local = mwi_node_matrix(&scene->nodes.items[i]);
        check_finite(t, mwi_all_finite(local.m, 16), "the nodes' transforms");
    }
    for (size_t i = 0; i < scene->skins.count && mwi_ok(t->job); i++) {
        rebase_skin(t, &scene->skins.items[i]);
    }
    mwi_scene_edit_keys(t->job, scene, &(mwi_key_editor){is_affected, transform_keys, t});
}

static bool has_extensions(const char *json) {
    return json != NULL && strstr(json, "\"extensions\"") != NULL;
}

/* Splats, colliders and the like have sizes and axes of their own, in a node's frame. */
static bool must_keep_frames(const mw_scene *scene) {
    bool found = has_extensions(scene->json);
    for (size_t i = 0; i < scene->nodes.count; i++) {
        found |= has_extensions(scene->nodes.items[i].json);
    }
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        found |= has_extensions(geometry->json);
        for (size_t k = 0; k < geometry->part_count; k++) {
            found |= has_extensions(geometry->parts[k].json);
        }
    }
    return found && mwi_scene_has_unknown_extension(scene);
}

static bool place_by_parents(mwi_job *job, mw_scene *scene, const mwi_matrix *matrix) {
    mwi_warn(job, "node-added",
             "an unknown extension may hold lengths or directions, so the matrix was not baked: "
             "each root has it in a new parent");
    mw_node place = mwi_default_node();
    set_local_matrix(job, scene, &place, matrix);
    return mwi_scene_wrap_roots(job, scene, &place) &&
           mwi_scene_scale_lengths(job, scene, mean_scale(matrix), 1);
}

bool mwi_scene_transform(mwi_job *job, mw_scene *scene, const mwi_matrix *matrix) {
    if (must_keep_frames(scene)) {
        return place_by_parents(job, scene, matrix);
    }
    transformer t = {.job = job,
                     .scene = scene,
                     .matrix = matrix,
                     .plans = mwi_alloc_zeroed(job, scene->nodes.count, sizeof(node_plan)),
                     .signs = {1, 1, 1}};
    if (t.plans != NULL) {
        bake(&t);
    }
    mwi_free(job->ctx, t.plans);
    return mwi_ok(job) &&
           mwi_scene_scale_lengths(job, scene, mean_scale(matrix), mean_scale(&t.mesh_basis));
}

/* Transforming a whole scene by adding a parent above each root. */

/* An unknown extension may put a tree that no stage shows in the place of another node, as MSFT_lod
 * does, where it would be placed twice. Joints count wherever they are. The caller frees it. */
static bool *find_roots_to_wrap(mwi_job *job, const mw_scene *scene) {
    mw_index *tops = mwi_nodes_find_tops(job, scene);
    bool *wanted = tops != NULL ? mwi_alloc(job, scene->nodes.count, sizeof *wanted) : NULL;
    const bool all = !mwi_scene_has_unknown_extension(scene) || scene->stages.count == 0;
    for (mw_index i = 0; wanted != NULL && i < scene->nodes.count; i++) {
        wanted[i] = all && tops[i] == i;
    }
    for (size_t i = 0; wanted != NULL && i < scene->stages.count; i++) {
        for (size_t k = 0; k < scene->stages.items[i].root_count; k++) {
            wanted[tops[scene->stages.items[i].roots[k]]] = true;
        }
    }
    for (size_t i = 0; wanted != NULL && i < scene->skins.count; i++) {
        for (size_t k = 0; k < scene->skins.items[i].joint_count; k++) {
            wanted[tops[scene->skins.items[i].joints[k]]] = true;
        }
    }
    mwi_free(job->ctx, tops);
    return wanted;
}

/* Each root gets a parent of its own, since stages may share some roots and not others. */
bool mwi_scene_wrap_roots(mwi_job *job, mw_scene *scene, const mw_node *place) {
    const size_t count = scene->nodes.count;
    bool *wanted = find_roots_to_wrap(job, scene);
    for (mw_index i = 0; wanted != NULL && i < count && mwi_ok(job); i++) {
        const mw_index parent = wanted[i] ? mwi_node_insert_parent(job, scene, i) : MW_NONE;
        if (parent != MW_NONE) {
            scene->nodes.items[parent].transform = place->transform;
            scene->nodes.items[parent].matrix = place->matrix;
        }
    }
    mwi_free(job->ctx, wanted);
    return mwi_ok(job);
}

bool mwi_scene_reorient(mwi_job *job, mw_scene *scene, bool z_up, double scale) {
    if (!z_up && scale == 1) {
        return mwi_ok(job);
    }
    const double part = z_up ? sqrt(0.5) : 0;
    const mw_node place = {.transform = {.rotation = {0.0 - part, 0, 0, z_up ? part : 1},
                                         .scale = {scale, scale, scale}}};
    return mwi_scene_wrap_roots(job, scene, &place) &&
           mwi_scene_scale_lengths(job, scene, scale, 1);
}

/* Scaling and moving a whole scene by its roots. */

#define PLACEMENT "placement"

bool mwi_node_is_placement(const mw_node *node) {
    const char *suffix = node->name != NULL ? strrchr(node->name, '_') : NULL;
    return node->parent == MW_NONE && suffix != NULL && strcmp(suffix + 1, PLACEMENT) == 0;
}

/* Keys would override a root's new transform, also those of clips that are added later, which reach
 * a skeleton or any node with a name. And an unknown extension may depend on the old transform. */
static bool needs_parent(const mw_scene *scene, const mw_node *root, const node_plan *plan) {
    const bool may_move = plan->holds_joint || mwi_name_or_empty(root->name)[0] != '\0';
    return plan->moves || (may_move && !mwi_node_is_placement(root)) ||
           (has_extensions(root->json) && mwi_scene_has_unknown_extension(scene));
}

/* A uniform scale commutes with a rotation, so a TRS transform stays TRS. */
static void scale_and_move_node(mwi_job *job, mw_scene *scene, mw_index index,
                                const mwi_matrix *change) {
    mw_node *node = &scene->nodes.items[index];
    const mwi_matrix local = mwi_node_matrix(node);
    const mwi_matrix placed = mwi_matrix_multiply(change, &local);
    if (!mwi_all_finite(placed.m, 16)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT,
                      "the transform of node %u \"%s\" becomes too large to hold", index,
                      mwi_name_or_empty(node->name));
    } else if (node->matrix != NULL) {
        mwi_node_set_matrix(job, scene, index, &placed);
    } else {
        mwi_vec3_store(node->transform.translation, mwi_matrix_column(&placed, 3));
        mwi_vec3_store(node->transform.scale,
                       mwi_scale(mwi_vec3_load(node->transform.scale), change->m[0]));
    }
}

static void scale_and_move_root(mwi_job *job, mw_scene *scene, const node_plan *plans,
                                mw_index root, const mwi_matrix *change) {
    const mw_node *node = &scene->nodes.items[root];
    if (only_shows_skin(scene, plans, root) &&
        !mwi_geometry_has_volume(scene, mw_scene_geometry(scene, node->geometry))) {
        return;
    }
    if (!needs_parent(scene, node, &plans[root])) {
        scale_and_move_node(job, scene, root, change);
        return;
    }
    const mw_index parent = mwi_node_insert_parent(job, scene, root);
    if (parent != MW_NONE) {
        mwi_node_name_helper(job, scene, parent, root, PLACEMENT);
        scale_and_move_node(job, scene, parent, change);
    }
}

bool mwi_scene_scale_and_move(mwi_job *job, mw_scene *scene, double scale, mwi_vec3 shift) {
    const size_t count = scene->nodes.count;
    mwi_matrix change = scaling((double[]){1, 1, 1}, scale);
    mwi_vec3_store(change.m + 12, shift);
    node_plan *plans = mwi_alloc_zeroed(job, count, sizeof *plans);
    bool *wanted = plans != NULL ? find_roots_to_wrap(job, scene) : NULL;
    if (wanted != NULL) {
        survey_nodes(scene, plans);
    }
    for (mw_index i = 0; wanted != NULL && i < count && mwi_ok(job); i++) {
        if (wanted[i]) {
            scale_and_move_root(job, scene, plans, i, &change);
        }
    }
    mwi_free(job->ctx, plans);
    mwi_free(job->ctx, wanted);
    return mwi_ok(job) && (scale == 1 || mwi_scene_scale_lengths(job, scene, scale, 1));
}
