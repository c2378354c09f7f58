/* Nodes, their hierarchy, scenes and skins. */
#include "check/gltf_checker.h"

#include <inttypes.h>
#include <math.h>

typedef struct tree_node {
    mw_index parent;
    mw_index root;   /* MW_NONE in or below a cycle */
    size_t waiting;  /* children that are not yet in the order */
    size_t size;     /* of its subtree */
    size_t start;    /* of its subtree in a depth-first order */
    size_t numbered; /* how much of that range has been handed out */
    size_t scene;    /* 1 + the last scene that has it as a root */

    /* From a root, a list of the skinned nodes below it, one for each root of their joints. */
    mw_index first_skinned;
    mw_index next_skinned;
    mw_index joints_root;
} tree_node;

static double single(double value) {
    return (double)(float)value;
}

static void read_floats(const mwi_gltf_checker *c, mwi_json_value *array, double *out) {
    MWI_JSON_EACH (item, array) {
        *out++ = single(mwi_rule_value(c, item, 0));
    }
}

/* Shepperd's method, with no normalising, so that shear shows in the result. */
static void to_quaternion(const double r[3][3], double q[4]) {
    const double trace = r[0][0] + r[1][1] + r[2][2];
    if (trace > 0) {
        const double root = sqrt(trace + 1);
        for (int i = 0; i < 3; i++) {
            q[i] =
                single((r[(i + 1) % 3][(i + 2) % 3] - r[(i + 2) % 3][(i + 1) % 3]) * (0.5 / root));
        }
        q[3] = single(root / 2);
        return;
    }
    int i = r[0][0] < r[1][1] ? 1 : 0;
    i = r[i][i] < r[2][2] ? 2 : i;
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    const double root = sqrt(r[i][i] - r[j][j] - r[k][k] + 1);
    q[i] = single(root / 2);
    q[j] = single((r[i][j] + r[j][i]) * (0.5 / root));
    q[k] = single((r[i][k] + r[k][i]) * (0.5 / root));
    q[3] = single((r[j][k] - r[k][j]) * (0.5 / root));
}

/* The largest sum of magnitudes in a column. */
static double matrix_norm(const double m[16]) {
    double norm = 0;
    for (const double *column = m; column < m + 16; column += 4) {
        norm = fmax(norm, fabs(column[0]) + fabs(column[1]) + fabs(column[2]) + fabs(column[3]));
    }
    return norm;
}

/* The specification gives no tolerance, so this is the validator's test: decompose in single
 * precision, compose again, and compare the norms. */
static bool is_decomposable(const double m[16]) {
    const double determinant = m[0] * (m[5] * m[10] - m[6] * m[9]) -
                               m[4] * (m[1] * m[10] - m[2] * m[9]) +
                               m[8] * (m[1] * m[6] - m[2] * m[5]);
    if (m[3] != 0 || m[7] != 0 || m[11] != 0 || m[15] != 1 || determinant == 0) {
        return false;
    }
    double scale[3];
    double rotation[3][3];
    for (size_t i = 0; i < 3; i++) {
        const double *axis = m + 4 * i;
        const double length = sqrt(axis[0] * axis[0] + axis[1] * axis[1] + axis[2] * axis[2]);
        scale[i] = i == 0 && determinant < 0 ? -length : length;
        for (size_t k = 0; k < 3; k++) {
            rotation[i][k] = single(axis[k] * (1 / scale[i]));
        }
    }
    double q[4];
    double again[16];
    to_quaternion((const double(*)[3])rotation, q);
    memcpy(again, m, sizeof again);
    for (size_t i = 0; i < 3; i++) {
        const size_t j = (i + 1) % 3;
        const size_t k = (i + 2) % 3;
        const double size = single(scale[i]);
        again[4 * i + i] = single(single(1 - 2 * (q[j] * q[j] + q[k] * q[k])) * size);
        again[4 * i + j] = single(single(2 * (q[i] * q[j] + q[3] * q[k])) * size);
        again[4 * i + k] = single(single(2 * (q[i] * q[k] - q[3] * q[j])) * size);
    }
    return fabs(matrix_norm(again) - matrix_norm(m)) < 0.00005;
}

static void check_transform(mwi_gltf_checker *c, mwi_json_value *node) {
    mwi_json_value *matrix = mwi_rule_member(c, node, "matrix");
    mwi_json_value *rotation = mwi_rule_member(c, node, "rotation");
    double q[4] = {0, 0, 0, 1};
    read_floats(c, rotation, q);
    const double length = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    if (fabs(length - 1) > MWI_GLTF_QUATERNION_TOLERANCE) {
        mwi_rule_broken(c, rotation, "ROTATION_NON_UNIT", "has the length %s, which must be 1",
                        mwi_rule_spell(length).text);
    }
    if (matrix == NULL) {
        return;
    }
    if (rotation != NULL || mwi_rule_member(c, node, "translation") != NULL ||
        mwi_rule_member(c, node, "scale") != NULL) {
        mwi_rule_broken(c, matrix, "NODE_MATRIX_TRS",
                        "a node with a matrix cannot have a translation, rotation or scale");
    }
    double m[16] = {0};
    read_floats(c, matrix, m);
    if (!is_decomposable(m)) {
        mwi_rule_broken(c, matrix, "NODE_MATRIX_NON_TRS",
                        "is not made of a translation, a rotation and a scale");
    }
}

static void check_node(mwi_gltf_checker *c, tree_node *tree, mw_index index) {
    mwi_json_value *node = c->lists[MWI_NODES].items[index];
    mwi_json_value *mesh = mwi_rule_follow(c, node, "mesh", MWI_MESHES);
    mwi_json_value *children = mwi_rule_member(c, node, "children");
    const mwi_json_value *weights = mwi_rule_member(c, node, "weights");
    check_transform(c, node);
    if (weights != NULL && mesh != NULL && weights->size != mwi_rule_morph_count(c, mesh)) {
        mwi_rule_broken(c, weights, "NODE_WEIGHTS_INVALID", "has %u weights for %zu morph targets",
                        weights->size, mwi_rule_morph_count(c, mesh));
    }
    MWI_JSON_EACH (item, children) {
        const mw_index child = mwi_rule_index(c, item);
        if (child != MW_NONE && tree[child].parent != MW_NONE) {
            mwi_rule_broken(c, item, "NODE_PARENT_OVERRIDE",
                            "node %u is already a child of node %u", child, tree[child].parent);
        } else if (child != MW_NONE) {
            tree[child].parent = index;
            tree[index].waiting++;
        }
    }
}

/* Puts children before their parents (Kahn's algorithm), which leaves out the nodes of cycles. The
 * reverse of that order then gives each node its root and its range. */
static void number_tree(mwi_gltf_checker *c, tree_node *tree, mw_index *order, size_t count) {
    size_t ordered = 0;
    for (mw_index i = 0; i < count; i++) {
        if (tree[i].waiting == 0) {
            order[ordered++] = i;
        }
    }
    for (size_t i = 0; i < ordered; i++) {
        const mw_index parent = tree[order[i]].parent;
        if (parent != MW_NONE) {
            tree[parent].size += tree[order[i]].size;
            if (--tree[parent].waiting == 0) {
                order[ordered++] = parent;
            }
        }
    }
    while (ordered-- > 0) {
        tree_node *node = &tree[order[ordered]];
        node->root = order[ordered];
        if (node->parent != MW_NONE) {
            tree_node *parent = &tree[node->parent];
            node->root = parent->root;
            node->start = parent->start + 1 + parent->numbered;
            parent->numbered += node->size;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (tree[i].waiting > 0) {
            mwi_rule_broken(c, c->lists[MWI_NODES].items[i], "NODE_LOOP", "is its own ancestor");
        }
    }
}

static bool is_within(const tree_node *node, const tree_node *top) {
    return node->root == top->root && node->start - top->start < top->size;
}

static void check_bind_matrices(mwi_gltf_checker *c, mwi_json_value *skin, size_t joint_count) {
    const mwi_json_value *place = mwi_rule_member(c, skin, "inverseBindMatrices");
    mwi_checked_accessor *a = mwi_rule_use_accessor(c, place, MWI_USE_BIND_MATRICES);
    if (a == NULL) {
        return;
    }
    if (a->view != NULL && a->view->stride > 0) {
        mwi_rule_broken(c, place, "SKIN_IBM_ACCESSOR_WITH_BYTESTRIDE",
                        "a view of inverse bind matrices cannot have a stride");
    }
    if (mwi_rule_expect_format(c, place, "SKIN_IBM_INVALID_FORMAT", a, MWI_SHAPE_MAT4,
                               MWI_FORMAT_FLOAT)) {
        mwi_rule_check_values(c, place, a, MWI_AFFINE_MATRICES);
    }
    if (a->count > 0 && a->count < joint_count) {
        mwi_rule_broken(c, place, "INVALID_IBM_ACCESSOR_COUNT",
                        "has %" PRIu64 " matrices for %zu joints", a->count, joint_count);
    }
}

/* Returns the root that the joints share, or MW_NONE. Like the validator, this starts afresh after
 * a joint of another tree, so that both pass the same files. */
static mw_index check_skin(mwi_gltf_checker *c, const tree_node *tree, mwi_json_value *skin) {
    mwi_json_value *joints = mwi_rule_member(c, skin, "joints");
    const mwi_json_value *place = mwi_rule_member(c, skin, "skeleton");
    const mw_index skeleton = mwi_rule_index(c, place);
    check_bind_matrices(c, skin, mwi_json_count(joints));
    mw_index root = MW_NONE;
    bool apart = false;
    bool below_skeleton = true;
    MWI_JSON_EACH (item, joints) {
        const mw_index joint = mwi_rule_index(c, item);
        if (joint != MW_NONE && tree[joint].root != MW_NONE) {
            below_skeleton |= root == MW_NONE;
            below_skeleton &= skeleton == MW_NONE || is_within(&tree[joint], &tree[skeleton]);
            apart = root != MW_NONE && root != tree[joint].root;
            root = apart ? MW_NONE : tree[joint].root;
        }
    }
    if (apart) {
        mwi_rule_broken(c, joints, "SKIN_NO_COMMON_ROOT", "the joints have no common root");
    }
    if (!below_skeleton) {
        mwi_rule_broken(c, place, "SKIN_SKELETON_INVALID", "node %u is not above all the joints",
                        skeleton);
    }
    return root;
}

static void check_skins(mwi_gltf_checker *c, tree_node *tree, mw_index *roots) {
    for (size_t i = 0; i < c->lists[MWI_SKINS].count; i++) {
        roots[i] = check_skin(c, tree, c->lists[MWI_SKINS].items[i]);
    }
    mwi_map listed = {0};
    for (mw_index i = 0; i < c->lists[MWI_NODES].count; i++) {
        const mw_index skin =
            mwi_rule_index(c, mwi_rule_member(c, c->lists[MWI_NODES].items[i], "skin"));
        if (skin == MW_NONE || roots[skin] == MW_NONE || tree[i].root == MW_NONE) {
            continue;
        }
        const uint64_t pair = (uint64_t)tree[i].root << 32 | roots[skin];
        if (mwi_map_get(&listed, pair) == MW_NONE && mwi_map_set(c->job, &listed, pair, i)) {
            tree[i].joints_root = roots[skin];
            tree[i].next_skinned = tree[tree[i].root].first_skinned;
            tree[tree[i].root].first_skinned = i;
        }
    }
    mwi_map_free(c->job->ctx, &listed);
}

static void check_scene(mwi_gltf_checker *c, tree_node *tree, size_t scene) {
    mwi_json_value *roots = mwi_rule_member(c, c->lists[MWI_SCENES].items[scene], "nodes");
    MWI_JSON_EACH (item, roots) {
        const mw_index root = mwi_rule_index(c, item);
        if (root != MW_NONE && tree[root].parent != MW_NONE) {
            mwi_rule_broken(c, item, "SCENE_NON_ROOT_NODE", "node %u is a child of node %u", root,
                            tree[root].parent);
        } else if (root != MW_NONE) {
            tree[root].scene = scene + 1;
        }
    }
    MWI_JSON_EACH (item, roots) {
        const mw_index root = mwi_rule_index(c, item);
        mw_index node = root != MW_NONE ? tree[root].first_skinned : MW_NONE;
        for (; node != MW_NONE; node = tree[node].next_skinned) {
            if (tree[tree[node].joints_root].scene != scene + 1) {
                mwi_rule_broken(c, c->lists[MWI_NODES].items[node], "NODE_SKIN_NO_SCENE",
                                "is in scene %zu, but the joints of its skin are not", scene);
                break;
            }
        }
    }
}

void mwi_check_gltf_nodes(mwi_gltf_checker *c) {
    const size_t count = c->lists[MWI_NODES].count;
    tree_node *tree = mwi_arena_alloc(c->job, c->arena, count, sizeof *tree);
    mw_index *order = mwi_arena_alloc(c->job, c->arena, count, sizeof *order);
    mw_index *roots = mwi_arena_alloc(c->job, c->arena, c->lists[MWI_SKINS].count, sizeof *roots);
    if (!mwi_ok(c->job)) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        tree[i] = (tree_node){MW_NONE, MW_NONE, .size = 1, .first_skinned = MW_NONE};
    }
    for (mw_index i = 0; i < count; i++) {
        check_node(c, tree, i);
    }
    number_tree(c, tree, order, count);
    check_skins(c, tree, roots);
    for (size_t i = 0; i < c->lists[MWI_SCENES].count; i++) {
        check_scene(c, tree, i);
    }
}
