/* The tree of nodes, with their transforms and keys. */
#include "formats/usd/importer.h"

#include "base/text.h"
#include "formats/usd/samples.h"
#include "scene/transform_keys.h"

/* The rotations that take the stage's axes to those of a node's parent, and to its own. */
typedef struct node_axes {
    const mwi_matrix *outer;
    const mwi_matrix *inner;
} node_axes;

static const mwi_matrix unturned = {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};

static mwi_matrix transposed(const mwi_matrix *turn) {
    const double *m = turn->m;
    return (mwi_matrix){
        {m[0], m[4], m[8], 0, m[1], m[5], m[9], 0, m[2], m[6], m[10], 0, 0, 0, 0, 1}};
}

static mwi_matrix convert_matrix(node_axes axes, double unit, const mwi_matrix *matrix) {
    const mwi_matrix back = transposed(axes.inner);
    const mwi_matrix turned = mwi_matrix_multiply(axes.outer, matrix);
    mwi_matrix result = mwi_matrix_multiply(&turned, &back);
    mwi_vec3_store(result.m + 12, mwi_scale(mwi_matrix_column(&result, 3), unit));
    return result;
}

mwi_matrix mwi_usd_convert(const mwi_usd_importer *im, const mwi_matrix *matrix) {
    return convert_matrix((node_axes){&im->turn, &im->turn}, im->unit, matrix);
}

static mwi_quat convert_rotation(node_axes axes, const double *rotation) {
    if (axes.outer == axes.inner) { /* turning only the axis is exact */
        const mwi_vec3 axis = mwi_matrix_vector(axes.outer, mwi_vec3_load(rotation));
        return (mwi_quat){axis.x, axis.y, axis.z, rotation[3]};
    }
    const mwi_quat outer = mwi_quat_load(mwi_matrix_decompose(axes.outer).rotation);
    const mwi_quat inner = mwi_quat_load(mwi_matrix_decompose(axes.inner).rotation);
    return mwi_quat_multiply(mwi_quat_multiply(outer, mwi_quat_load(rotation)),
                             mwi_quat_conjugate(inner));
}

/* The turns only exchange axes, so a scale stays a scale. */
static mw_transform convert_transform(node_axes axes, double unit, const mw_transform *transform) {
    mw_transform result = {0};
    const mwi_vec3 place = mwi_matrix_vector(axes.outer, mwi_vec3_load(transform->translation));
    mwi_vec3_store(result.translation, mwi_scale(place, unit));
    mwi_quat_store(result.rotation, convert_rotation(axes, transform->rotation));
    for (size_t i = 0; i < 9; i++) {
        result.scale[i % 3] += fabs(axes.inner->m[4 * (i / 3) + i % 3]) * transform->scale[i / 3];
    }
    return result;
}

mw_index mwi_usd_add_node(mwi_usd_importer *im, mw_index parent, const char *name) {
    const size_t size = sizeof(mw_node) + strlen(mwi_name_or_empty(name));
    const mw_index node = mwi_usd_budget(im->job, im->stage.root, 1, size)
                              ? mwi_node_add(im->job, im->scene)
                              : MW_NONE;
    if (node == MW_NONE) {
        return MW_NONE;
    }
    im->scene->nodes.items[node].name = mwi_arena_string(im->job, im->scene->arena, name);
    if (parent != MW_NONE) {
        mwi_node_link(im->scene, parent, node);
    } else {
        mwi_scene_add_root(im->job, im->scene, node);
    }
    return mwi_ok(im->job) ? node : MW_NONE;
}

static mw_index add_keyed_node(mwi_usd_importer *im, mw_index parent, const char *name,
                               const mwi_usd_times *times, const mw_transform *transforms) {
    const mw_index node = mwi_usd_add_node(im, parent, name);
    return node != MW_NONE &&
                   mwi_usd_key_transforms(im, node, times->items, transforms, times->count)
               ? node
               : MW_NONE;
}

mw_index mwi_usd_add_moving_node(mwi_usd_importer *im, mw_index parent, const char *name,
                                 const mwi_usd_times *times, const mwi_matrix *matrices) {
    mw_transform *outer = mwi_alloc(im->job, times->count, 2 * sizeof *outer);
    if (outer == NULL) {
        return MW_NONE;
    }
    mw_transform *inner = outer + times->count;
    const bool sheared = mwi_matrices_decompose(matrices, times->count, outer, inner);
    if (sheared) {
        mwi_warn(im->job, "node-added", "\"%s\" has shear, which takes two nodes in glTF",
                 mwi_name_or_empty(name));
        parent = add_keyed_node(im, parent, NULL, times, outer);
    }
    const mw_index node = add_keyed_node(im, parent, name, times, inner);
    if (sheared && node != MW_NONE) {
        mwi_node_name_helper(im->job, im->scene, parent, node, "shear");
    }
    mwi_free(im->job->ctx, outer);
    return node;
}

static const mwi_matrix *turn_of(const mwi_usd_importer *im, const mwi_usd_prim *prim) {
    const mwi_usd_role role = mwi_usd_object_of(im, prim)->role;
    return role == MWI_USD_ROLE_CAMERA || role == MWI_USD_ROLE_LIGHT ? &unturned : &im->turn;
}

/* MW_NONE, with no error, if the ops may shear. */
static mw_index add_by_transforms(mwi_usd_importer *im, const mwi_usd_prim *prim, mw_index parent,
                                  node_axes axes, const mwi_usd_times *times) {
    mw_transform *transforms = mwi_alloc(im->job, times->count, sizeof *transforms);
    bool plain = transforms != NULL;
    for (size_t i = 0; plain && i < times->count; i++) {
        plain = mwi_usd_local_transform(prim, times->items[i], &transforms[i]);
        transforms[i] = convert_transform(axes, im->unit, &transforms[i]);
        plain &= mwi_transform_is_finite(&transforms[i]);
    }
    const mw_index node =
        plain ? add_keyed_node(im, parent, mwi_usd_name_of(prim), times, transforms) : MW_NONE;
    mwi_free(im->job->ctx, transforms);
    return node;
}

/* Decomposing multiplies up to four of its numbers. */
static bool is_workable(const mwi_matrix *matrix) {
    bool workable = true;
    for (size_t i = 0; i < MWI_COUNT(matrix->m); i++) {
        workable &= fabs(matrix->m[i]) < 1e70;
    }
    return workable;
}

static mw_index add_by_matrices(mwi_usd_importer *im, const mwi_usd_prim *prim, mw_index parent,
                                node_axes axes, const mwi_usd_times *times) {
    mwi_matrix *matrices = mwi_alloc(im->job, times->count, sizeof *matrices);
    if (matrices == NULL) {
        return MW_NONE;
    }
    for (size_t i = 0; i < times->count; i++) {
        const mwi_matrix local = mwi_usd_local_matrix(im->job, prim, times->items[i]);
        matrices[i] = convert_matrix(axes, im->unit, &local);
        if (!is_workable(&matrices[i])) {
            mwi_warn(im->job, "value-mended", "%s: a transform is too large, and was reset",
                     mwi_usd_show(prim->path).text);
            matrices[i] = unturned;
        }
    }
    const mw_index node =
        mwi_usd_add_moving_node(im, parent, mwi_usd_name_of(prim), times, matrices);
    mwi_free(im->job->ctx, matrices);
    return node;
}

mw_index mwi_usd_add_prim_node(mwi_usd_importer *im, const mwi_usd_prim *prim, mw_index parent) {
    const bool inherits = parent != MW_NONE && parent == mwi_usd_object_of(im, prim->parent)->node;
    const node_axes axes = {inherits ? turn_of(im, prim->parent) : &im->turn, turn_of(im, prim)};
    mwi_usd_check_xform(im->job, prim);
    mwi_usd_times times = {0};
    mwi_usd_xform_times(im, &times, prim);
    mw_index node = mwi_usd_times_finish(im, &times)
                        ? add_by_transforms(im, prim, parent, axes, &times)
                        : MW_NONE;
    if (node == MW_NONE && mwi_ok(im->job)) {
        node = add_by_matrices(im, prim, parent, axes, &times);
    }
    mwi_free(im->job->ctx, times.items);
    return node != MW_NONE && mwi_usd_add_extras(im, prim, node) ? node : MW_NONE;
}

bool mwi_usd_add_nodes(mwi_usd_importer *im) {
    for (size_t i = 1; i < im->stage.prims.count && mwi_ok(im->job); i++) {
        const mwi_usd_prim *prim = im->stage.prims.items[i];
        if (im->objects[i].is_drawn) {
            const mw_index parent = mwi_usd_resets_xform_stack(prim)
                                        ? MW_NONE
                                        : mwi_usd_object_of(im, prim->parent)->node;
            im->objects[i].node = mwi_usd_add_prim_node(im, prim, parent);
        }
    }
    return mwi_ok(im->job);
}
