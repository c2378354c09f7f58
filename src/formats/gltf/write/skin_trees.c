/* glTF requires a skin's joints to have a common root, in each scene that shows the skinned
 * mesh. */
#include "formats/gltf/write/conform.h"

#include "base/sets.h"

mwi_trees mwi_trees_begin(mwi_job *job, mw_scene *scene) {
    mw_index *tops = mwi_nodes_find_tops(job, scene);
    const size_t count = tops != NULL ? scene->nodes.count : 0;
    return (mwi_trees){job, scene, {tops, count, count}};
}

static mw_index root_of(const mwi_trees *trees, mw_index node) {
    return mwi_sets_find(trees->tops.items, node);
}

mw_index mwi_trees_join(mwi_trees *trees, mw_index skin) {
    mw_scene *scene = trees->scene;
    const bool has_room = MWI_RESERVE(trees->job, &trees->tops, 1);
    const mw_index root = has_room ? mwi_node_add(trees->job, scene) : MW_NONE;
    if (root == MW_NONE) {
        return MW_NONE;
    }
    trees->tops.items[trees->tops.count++] = root;
    const mw_skin *record = &scene->skins.items[skin];
    for (size_t i = 0; i < record->joint_count; i++) {
        const mw_index top = root_of(trees, record->joints[i]);
        if (top != root) {
            mwi_node_link(scene, root, top);
            trees->tops.items[top] = root;
        }
    }
    return root;
}

/* A node's subtree, as a range of indices in a pre-order traversal. */
typedef struct span {
    size_t first;
    size_t last;
} span;

static span *find_spans(mwi_job *job, const mw_scene *scene) {
    mwi_indices walk = {0};
    span *spans = mwi_stage_list_nodes(job, scene, MW_NONE, &walk)
                      ? mwi_alloc_zeroed(job, scene->nodes.count, sizeof *spans)
                      : NULL;
    for (size_t i = walk.count; spans != NULL && i-- > 0;) {
        const mw_index last_child = scene->nodes.items[walk.items[i]].last_child;
        spans[walk.items[i]] = (span){i, last_child != MW_NONE ? spans[last_child].last : i};
    }
    mwi_free(job->ctx, walk.items);
    return spans;
}

static void check_skeleton(mwi_job *job, mw_skin *skin, size_t index, const span *spans) {
    for (size_t i = 0; skin->skeleton != MW_NONE && i < skin->joint_count; i++) {
        const size_t place = spans[skin->joints[i]].first;
        if (place < spans[skin->skeleton].first || place > spans[skin->skeleton].last) {
            mwi_warn(job, "value-mended",
                     "skin %zu names a skeleton that is not above all of its joints, so that was "
                     "dropped",
                     index);
            skin->skeleton = MW_NONE;
        }
    }
}

static void check_skeletons(mwi_job *job, mw_scene *scene) {
    span *spans = find_spans(job, scene);
    for (size_t i = 0; spans != NULL && i < scene->skins.count; i++) {
        check_skeleton(job, &scene->skins.items[i], i, spans);
    }
    mwi_free(job->ctx, spans);
}

static void join_if_apart(mwi_trees *trees, mw_index index) {
    const mw_skin *skin = &trees->scene->skins.items[index];
    for (size_t i = 1; i < skin->joint_count; i++) {
        if (root_of(trees, skin->joints[i]) != root_of(trees, skin->joints[0])) {
            mwi_warn(trees->job, "node-added",
                     "the joints of skin %u had no common root, and got one", index);
            mwi_trees_join(trees, index);
            return;
        }
    }
}

/* `last_stage` tells for each root which stage listed it last. */
static void relist_roots(const mwi_trees *trees, mw_index index, mw_index *last_stage) {
    mw_stage *stage = &trees->scene->stages.items[index];
    size_t kept = 0;
    for (size_t i = 0; i < stage->root_count; i++) {
        const mw_index top = root_of(trees, stage->roots[i]);
        if (last_stage[top] != index) {
            last_stage[top] = index;
            stage->roots[kept++] = top;
        }
    }
    stage->root_count = kept;
}

static void show_joints(const mwi_trees *trees, mw_index stage, mw_index *last_stage) {
    mw_scene *scene = trees->scene;
    for (size_t i = 0; i < scene->stages.items[stage].root_count && mwi_ok(trees->job); i++) {
        const mw_index root = scene->stages.items[stage].roots[i];
        for (mw_index node = root; node != MW_NONE; node = mwi_node_next(scene, node, root)) {
            const mw_skin *skin = mw_scene_skin(scene, scene->nodes.items[node].skin);
            const mw_index joints = skin != NULL ? root_of(trees, skin->joints[0]) : root;
            if (last_stage[joints] != stage) {
                mwi_warn(trees->job, "value-mended",
                         "scene %u lacked the joints of node %u, and got them", stage, node);
                last_stage[joints] = stage;
                mwi_stage_add_root(trees->job, scene, stage, joints);
            }
        }
    }
}

static void conform_stages(const mwi_trees *trees) {
    const mw_scene *scene = trees->scene;
    mw_index *last_stage = mwi_alloc(trees->job, scene->nodes.count, sizeof *last_stage);
    if (last_stage == NULL) {
        return;
    }
    memset(last_stage, 0xff, scene->nodes.count * sizeof *last_stage);
    for (mw_index i = 0; i < scene->stages.count; i++) {
        relist_roots(trees, i, last_stage);
        show_joints(trees, i, last_stage);
    }
    mwi_free(trees->job->ctx, last_stage);
}

void mwi_trees_conform(mwi_trees *trees) {
    if (trees->scene->skins.count == 0 || !mwi_ok(trees->job)) {
        return;
    }
    check_skeletons(trees->job, trees->scene);
    for (mw_index i = 0; i < trees->scene->skins.count && mwi_ok(trees->job); i++) {
        join_if_apart(trees, i);
    }
    conform_stages(trees);
}
