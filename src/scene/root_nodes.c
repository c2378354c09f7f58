#include "scene/root_nodes.h"

#include "scene/pose.h"

enum {
    MAX_ROOT_DEPTH = 256 /* bounds the walks from a root to the top of its tree */
};

/* Less than this share of a subtree's vertices is stray weight, and does not make a body. */
#define MIN_BODY_FRACTION 0.002

/* A node's load is the number of vertices that it moves, by weight where they are skinned. */
typedef struct node_load {
    double own;
    double total;   /* including its descendants */
    size_t size;    /* of its subtree, in nodes */
    mw_index skin;  /* one that it is a joint of, or MW_NONE */
    bool has_joint; /* in its subtree */
    bool in_skeleton;
    bool is_body;
} node_load;

static void add_weights(const mw_mesh *mesh, const mw_skin *skin, node_load *loads) {
    for (uint32_t set = 0; mwi_mesh_array(mesh, MW_JOINTS, set) != NULL; set++) {
        const mw_view *joints = &mwi_mesh_array(mesh, MW_JOINTS, set)->view;
        const mw_view *weights = &mwi_mesh_array(mesh, MW_WEIGHTS, set)->view;
        double joint[256];
        double weight[256];
        for (size_t first = 0; first < mesh->vertex_count; first += 64) {
            const size_t count = mwi_min(mesh->vertex_count - first, 64);
            mwi_view_read(mesh->ctx, joints, first, count, joint);
            mwi_view_read(mesh->ctx, weights, first, count, weight);
            for (size_t i = 0; i < 4 * count; i++) {
                if (joint[i] < (double)skin->joint_count) {
                    loads[skin->joints[(size_t)joint[i]]].own += weight[i];
                }
            }
        }
    }
}

static void measure_own_loads(const mw_scene *scene, node_load *loads) {
    for (size_t i = 0; i < scene->nodes.count; i++) {
        loads[i] = (node_load){.skin = MW_NONE};
    }
    for (mw_index i = 0; i < scene->skins.count; i++) {
        const mw_skin *skin = &scene->skins.items[i];
        for (size_t k = 0; k < skin->joint_count; k++) {
            loads[skin->joints[k]].skin = i;
        }
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        const mw_geometry *geometry = mw_scene_geometry(scene, node->geometry);
        const bool skinned = geometry != NULL && mwi_node_is_skinned(scene, node);
        for (size_t k = 0; geometry != NULL && k < geometry->part_count; k++) {
            if (skinned) {
                add_weights(geometry->parts[k].mesh, &scene->skins.items[node->skin], loads);
            } else {
                loads[i].own += (double)geometry->parts[k].mesh->vertex_count;
            }
        }
    }
}

static bool is_heavier(const node_load *a, const node_load *b) {
    return a->total != b->total ? a->total > b->total : a->size > b->size;
}

/* A file of motion alone has no vertices. Its body starts, at the latest, where the skeleton forks
 * into limbs of like size. */
static bool forks_evenly(const mw_scene *scene, mw_index node, mw_index main_child,
                         const node_load *loads) {
    for (mw_index child = scene->nodes.items[node].first_child; child != MW_NONE;
         child = scene->nodes.items[child].next_sibling) {
        if (child != main_child && 2 * loads[child].size > loads[main_child].size) {
            return true;
        }
    }
    return false;
}

/* The node's children have been summed already. */
static void sum_subtree(const mw_scene *scene, mw_index node, node_load *loads,
                        mwi_root_node *roots) {
    node_load *load = &loads[node];
    const bool is_joint = load->skin != MW_NONE;
    mw_index main_child = MW_NONE;
    load->total = load->own;
    load->size = 1;
    load->has_joint = is_joint;
    for (mw_index child = scene->nodes.items[node].first_child; child != MW_NONE;
         child = scene->nodes.items[child].next_sibling) {
        load->total += loads[child].total;
        load->size += loads[child].size;
        load->has_joint |= loads[child].has_joint;
        if (main_child == MW_NONE || is_heavier(&loads[child], &loads[main_child])) {
            main_child = child;
        }
    }
    roots[node].main_child = main_child;

    /* A mesh with a skeleton below it is what the character stands on, and not its body. */
    load->is_body = load->total > 0 ? load->own > MIN_BODY_FRACTION * load->total &&
                                          (is_joint || !load->has_joint)
                                    : forks_evenly(scene, node, main_child, loads);
}

/* Whether a node is an object or a character of its own, beside its parent's main child. */
static bool is_independent(const node_load *load, const node_load *parent, const node_load *main) {
    if (load->skin != MW_NONE) {
        return load->skin != main->skin && load->total > 0 && !parent->in_skeleton;
    }
    return (load->total > 0 || load->has_joint) && !parent->in_skeleton;
}

/* The node's parent has its role already. */
static void assign_role(const mw_scene *scene, mw_index node, node_load *loads,
                        mwi_root_node *roots) {
    const mw_index parent = scene->nodes.items[node].parent;
    node_load *load = &loads[node];
    load->in_skeleton = load->skin != MW_NONE || (parent != MW_NONE && loads[parent].in_skeleton);
    if (parent == MW_NONE) {
        /* A camera or a light alone has no root motion. */
        const bool is_idle = load->total == 0 && load->size == 1 && !load->has_joint;
        roots[node].role = is_idle ? MWI_ROOT_NONE : MWI_ROOT_CARRIER;
        return;
    }
    const mwi_root_node *above = &roots[parent];
    roots[node].depth = above->depth + 1;
    if (above->role == MWI_ROOT_NONE || loads[parent].is_body || above->depth >= MAX_ROOT_DEPTH) {
        return;
    }
    const bool carries = above->role == MWI_ROOT_CARRIER &&
                         (node == above->main_child ||
                          is_independent(load, &loads[parent], &loads[above->main_child]));
    roots[node].role = carries ? MWI_ROOT_CARRIER : MWI_ROOT_FOLLOWER;
}

mwi_root_node *mwi_find_root_nodes(mwi_job *job, const mw_scene *scene) {
    mwi_root_node *roots = mwi_alloc_zeroed(job, scene->nodes.count, sizeof *roots);
    node_load *loads = mwi_alloc(job, scene->nodes.count, sizeof *loads);
    mwi_indices order = {0};
    if (roots != NULL && loads != NULL && mwi_stage_list_nodes(job, scene, MW_NONE, &order)) {
        measure_own_loads(scene, loads);
        for (size_t i = order.count; i-- > 0;) {
            sum_subtree(scene, order.items[i], loads, roots);
        }
        for (size_t i = 0; i < order.count; i++) {
            assign_role(scene, order.items[i], loads, roots);
        }
    } else {
        mwi_free(job->ctx, roots);
        roots = NULL;
    }
    mwi_free(job->ctx, loads);
    mwi_free(job->ctx, order.items);
    return roots;
}
