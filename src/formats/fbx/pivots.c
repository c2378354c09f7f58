/* Moves each node's origin to its rotation pivot, and removes Blender's root scale of 100. This is
 * a change of basis C: a node's matrix M becomes Cparent⁻¹ M C and its vertices C⁻¹ v, so world
 * positions do not change. */
#include "formats/fbx/importer.h"

/* By default Blender writes centimetres by scaling each root, and leaves all below it in metres. */
#define BLENDER_SCALE 100.0

static const mwi_fbx_basis unchanged = {.scale = 1};

static double size_of(const mwi_fbx_node *root) {
    const double *scale = root->parameters.of[MWI_FBX_SCALING];
    return cbrt(fabs(scale[0] * scale[1] * scale[2]));
}

static bool has_size(const mwi_fbx_node *root, double size) {
    return fabs(size_of(root) - size) < 1e-4 * size;
}

static bool is_large(const mwi_fbx_node *root) {
    return size_of(root) > sqrt(BLENDER_SCALE) * (1 - 1e-4);
}

/* Blender's "Apply Transform" puts the scale into meshes and empties, but never into these. */
static bool is_never_applied(const mwi_fbx_node *root) {
    bool is_armature = false;
    MWI_FBX_EACH_SOURCE (link, root->object, MWI_FBX_MODEL) {
        is_armature |= mwi_fbx_is(link->source->subtype, "LimbNode");
    }
    return is_armature || root->camera != NULL || root->light != NULL;
}

/* The file does not record whether "Apply Transform" was on. Most objects are unscaled, so roots of
 * scale 100 are counted against those of scale 1, and the others only break a tie. */
static bool roots_are_scaled(const mwi_fbx_importer *im) {
    int64_t exact = 0;
    int64_t rough = 0;
    for (const mwi_fbx_node *node = im->nodes.items; node < im->nodes.items + im->nodes.count;
         node++) {
        if (node->parent == MW_NONE && !is_never_applied(node)) {
            exact += has_size(node, BLENDER_SCALE) - has_size(node, 1);
            rough += is_large(node) ? 1 : -1;
        }
    }
    return (exact != 0 ? exact : rough) > 0;
}

/* An armature is judged alone, so that files which hold only its clips come out the same. */
static bool has_blender_scale(const mwi_fbx_node *root, bool most_have) {
    if (is_never_applied(root)) {
        return is_large(root);
    }
    return has_size(root, BLENDER_SCALE) || (most_have && !has_size(root, 1));
}

bool mwi_fbx_choose_bases(mwi_fbx_importer *im) {
    const bool may_fold = im->exporter == MWI_FBX_FROM_BLENDER && im->frame.unit < 0.1;
    const bool most_have = may_fold && im->nodes.count > 0 && roots_are_scaled(im);
    for (size_t i = 0; i < im->order.count; i++) {
        mwi_fbx_node *node = &im->nodes.items[im->order.items[i]];
        node->basis = unchanged;
        if (node->parent != MW_NONE) {
            node->basis.scale = im->nodes.items[node->parent].basis.scale;
        } else if (may_fold && has_blender_scale(node, most_have)) {
            node->basis.scale = BLENDER_SCALE;
        }
        /* glTF has a camera or a light at its node's origin. */
        if (node->camera == NULL && node->light == NULL) {
            node->basis.origin =
                mwi_matrix_vector(&im->frame.matrix, mwi_fbx_pivot(&node->parameters));
        }
    }
    return true;
}

static const mwi_fbx_basis *basis_of(const mwi_fbx_importer *im, mw_index node) {
    return node < im->nodes.count ? &im->nodes.items[node].basis : &unchanged;
}

static mwi_matrix scale_and_move(double scale, mwi_vec3 offset) {
    return mwi_matrix_from_columns((mwi_vec3){scale, 0, 0}, (mwi_vec3){0, scale, 0},
                                   (mwi_vec3){0, 0, scale}, offset);
}

mwi_matrix mwi_fbx_rebase_matrix(const mwi_fbx_importer *im, mw_index to, const mwi_matrix *matrix,
                                 mw_index from) {
    const mwi_fbx_basis *outer = basis_of(im, to);
    const mwi_fbx_basis *inner = basis_of(im, from);
    const mwi_matrix left = scale_and_move(outer->scale, mwi_scale(outer->origin, -outer->scale));
    const mwi_matrix right = scale_and_move(1 / inner->scale, inner->origin);
    const mwi_matrix product = mwi_matrix_multiply(matrix, &right);
    return mwi_matrix_multiply(&left, &product);
}

mw_transform mwi_fbx_rebase_transform(const mwi_fbx_importer *im, mw_index to,
                                      const mw_transform *transform, mw_index from) {
    const mwi_fbx_basis *outer = basis_of(im, to);
    const mwi_fbx_basis *inner = basis_of(im, from);
    const mwi_matrix matrix = mwi_matrix_compose(transform);
    const mwi_vec3 place = mwi_sub(mwi_matrix_point(&matrix, inner->origin), outer->origin);
    mw_transform rebased = *transform;
    mwi_vec3_store(rebased.translation, mwi_scale(place, outer->scale));
    for (size_t axis = 0; axis < 3; axis++) {
        rebased.scale[axis] /= inner->scale / outer->scale;
    }
    return rebased;
}

static bool is_zero(mwi_vec3 v) {
    return v.x == 0 && v.y == 0 && v.z == 0;
}

bool mwi_fbx_same_basis(const mwi_fbx_node *a, const mwi_fbx_node *b) {
    return a->basis.scale == b->basis.scale && is_zero(mwi_sub(a->basis.origin, b->basis.origin));
}

mwi_fbx_local mwi_fbx_node_local(const mwi_fbx_importer *im, const mwi_fbx_node *node,
                                 const mwi_fbx_parameters *parameters,
                                 const mwi_fbx_inheritance *parent) {
    const mwi_fbx_basis *above = basis_of(im, node->parent);
    mwi_fbx_local local = mwi_fbx_local_of(&im->frame, parameters, parent);
    mwi_vec3 place = mwi_vec3_load(local.outer.translation);
    if (!is_zero(node->basis.origin)) {
        const mwi_matrix inner = mwi_matrix_compose(&local.inner);
        const mwi_matrix outer = mwi_matrix_compose(&local.outer);
        place = mwi_matrix_point(&outer, mwi_matrix_vector(&inner, node->basis.origin));
    }
    mwi_vec3_store(local.outer.translation, mwi_scale(mwi_sub(place, above->origin), above->scale));
    for (size_t axis = 0; axis < 3; axis++) {
        local.inner.scale[axis] /= node->basis.scale / above->scale;
    }
    return local;
}
