#include "scene/nodes.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

mw_index mwi_node_add(mwi_job *job, mw_scene *scene) {
    if (scene->nodes.count >= scene->ctx->opts.max_objects) {
        mwi_set_error(job, MW_ERROR_LIMIT, "there are more nodes than the limit of %" PRIu64,
                      scene->ctx->opts.max_objects);
        return MW_NONE;
    }
    mw_node *node = MWI_PUSH(job, &scene->nodes);
    if (node == NULL) {
        return MW_NONE;
    }
    *node = mwi_default_node();
    return (mw_index)scene->nodes.count - 1;
}

void mwi_node_link(mw_scene *scene, mw_index parent, mw_index child) {
    mw_node *nodes = scene->nodes.items;
    if (nodes[parent].first_child == MW_NONE) {
        nodes[parent].first_child = child;
    } else {
        nodes[nodes[parent].last_child].next_sibling = child;
    }
    nodes[child].previous_sibling = nodes[parent].last_child;
    nodes[parent].last_child = child;
    nodes[child].parent = parent;
    nodes[child].next_sibling = MW_NONE;
}

/* Callers mostly go through the roots in order, so the search goes on from the last one found. */
static void replace_root(mw_scene *scene, mw_index node, mw_index replacement) {
    for (size_t i = 0; i < scene->stages.count; i++) {
        const mw_stage *stage = &scene->stages.items[i];
        for (size_t k = 0; k < stage->root_count; k++) {
            const size_t place = (scene->last_replaced_root + k) % stage->root_count;
            if (stage->roots[place] == node) {
                stage->roots[place] = replacement;
                scene->last_replaced_root = place;
                break;
            }
        }
    }
}

static void replace_child(mw_scene *scene, mw_index node, mw_index replacement) {
    mw_node *nodes = scene->nodes.items;
    mw_node *parent = &nodes[nodes[node].parent];
    const mw_index previous = nodes[node].previous_sibling;
    const mw_index next = nodes[node].next_sibling;
    *(previous != MW_NONE ? &nodes[previous].next_sibling : &parent->first_child) = replacement;
    *(next != MW_NONE ? &nodes[next].previous_sibling : &parent->last_child) = replacement;
    nodes[replacement].parent = nodes[node].parent;
    nodes[replacement].previous_sibling = previous;
    nodes[replacement].next_sibling = next;
}

void mwi_node_name_helper(mwi_job *job, mw_scene *scene, mw_index helper, mw_index node,
                          const char *purpose) {
    mwi_text name = mwi_text_begin(job);
    mwi_text_format(&name, "%s_%s", mwi_name_or_empty(scene->nodes.items[node].name), purpose);
    scene->nodes.items[helper].name = mwi_arena_string(job, scene->arena, mwi_text_string(&name));
    mwi_text_free(&name);
}

mw_index mwi_node_add_helper(mwi_job *job, mw_scene *scene, mw_index node, const char *purpose) {
    const mw_index helper = mwi_node_add(job, scene);
    if (helper != MW_NONE) {
        mwi_node_name_helper(job, scene, helper, node, purpose);
        mwi_node_link(scene, node, helper);
    }
    return helper;
}

mw_index mwi_node_insert_parent(mwi_job *job, mw_scene *scene, mw_index node) {
    const mw_index added = mwi_node_add(job, scene);
    if (added == MW_NONE) {
        return MW_NONE;
    }
    if (scene->nodes.items[node].parent == MW_NONE) {
        replace_root(scene, node, added);
    } else {
        replace_child(scene, node, added);
    }
    mwi_node_link(scene, added, node);
    return added;
}

bool mwi_stage_add_root(mwi_job *job, mw_scene *scene, mw_index stage, mw_index node) {
    mw_stage *record = &scene->stages.items[stage];
    mw_index *root = MWI_APPEND(job, scene->arena, record->roots, record->root_count);
    if (root != NULL) {
        *root = node;
    }
    return root != NULL;
}

bool mwi_scene_add_root(mwi_job *job, mw_scene *scene, mw_index node) {
    if (scene->stages.count == 0) {
        if (MWI_PUSH(job, &scene->stages) == NULL) {
            return false;
        }
        scene->chosen_stage = 0;
    }
    return mwi_stage_add_root(job, scene, mw_scene_default_stage(scene), node);
}

mw_index mwi_node_next(const mw_scene *scene, mw_index node, mw_index root) {
    const mw_node *nodes = scene->nodes.items;
    if (nodes[node].first_child != MW_NONE) {
        return nodes[node].first_child;
    }
    while (node != root && nodes[node].next_sibling == MW_NONE) {
        node = nodes[node].parent;
    }
    return node != root ? nodes[node].next_sibling : MW_NONE;
}

bool mwi_stage_list_nodes(mwi_job *job, const mw_scene *scene, mw_index stage, mwi_indices *nodes) {
    if (!MWI_RESERVE(job, nodes, scene->nodes.count)) {
        return false;
    }
    const mw_stage *record = mw_scene_stage(scene, stage);
    const size_t candidates = record != NULL ? record->root_count : scene->nodes.count;
    for (mw_index i = 0; i < candidates; i++) {
        const mw_index root = record != NULL ? record->roots[i] : i;
        if (scene->nodes.items[root].parent != MW_NONE) {
            continue;
        }
        for (mw_index node = root; node != MW_NONE; node = mwi_node_next(scene, node, root)) {
            nodes->items[nodes->count++] = node;
        }
    }
    return true;
}

mw_index *mwi_nodes_find_tops(mwi_job *job, const mw_scene *scene) {
    mw_index *tops = mwi_alloc(job, scene->nodes.count, sizeof *tops);
    if (tops == NULL) {
        return NULL;
    }
    memset(tops, 0xff, scene->nodes.count * sizeof *tops);
    for (mw_index top = 0; top < scene->nodes.count; top++) {
        if (scene->nodes.items[top].parent != MW_NONE) {
            continue;
        }
        for (mw_index node = top; node != MW_NONE; node = mwi_node_next(scene, node, top)) {
            tops[node] = top;
        }
    }
    return tops;
}

/* A node under no root is in a cycle or below one, so following its parents ends inside the cycle.
 * */
mw_index mwi_nodes_find_cycle(const mw_scene *scene, const mw_index *tops) {
    mw_index node = 0;
    while (node < scene->nodes.count && tops[node] != MW_NONE) {
        node++;
    }
    if (node == scene->nodes.count) {
        return MW_NONE;
    }
    for (size_t step = 0; step < scene->nodes.count; step++) {
        node = scene->nodes.items[node].parent;
    }
    return node;
}

mwi_matrix mwi_node_matrix(const mw_node *node) {
    return node->matrix != NULL ? mwi_matrix_load(node->matrix)
                                : mwi_matrix_compose(&node->transform);
}

mw_transform mwi_node_transform(const mw_node *node) {
    if (node->matrix == NULL) {
        return node->transform;
    }
    const mwi_matrix matrix = mwi_matrix_load(node->matrix);
    return mwi_matrix_decompose(&matrix);
}

mwi_matrix mwi_node_world(const mw_scene *scene, mw_index node) {
    mwi_matrix world = mwi_matrix_identity();
    for (; node != MW_NONE; node = scene->nodes.items[node].parent) {
        const mwi_matrix local = mwi_node_matrix(&scene->nodes.items[node]);
        world = mwi_matrix_multiply(&local, &world);
    }
    return world;
}

bool mwi_node_set_matrix(mwi_job *job, mw_scene *scene, mw_index node, const mwi_matrix *matrix) {
    mw_node *record = &scene->nodes.items[node];
    record->transform = mwi_transform_identity();
    record->matrix = mwi_arena_copy(job, scene->arena, matrix->m, 16, sizeof(double));
    return record->matrix != NULL;
}

void mwi_node_move_geometry(mw_node *from, mw_node *to) {
    to->geometry = from->geometry;
    to->weights = from->weights;
    to->instance_attributes = from->instance_attributes;
    to->instance_attribute_count = from->instance_attribute_count;
    to->instance_count = from->instance_count;
    from->geometry = MW_NONE;
    from->weights = NULL;
    from->instance_attributes = NULL;
    from->instance_attribute_count = 0;
    from->instance_count = 0;
}

mw_array *mwi_node_instance_array(const mw_node *node, const char *name) {
    for (size_t i = 0; i < node->instance_attribute_count; i++) {
        if (strcmp(node->instance_attributes[i].name, name) == 0) {
            return node->instance_attributes[i].values;
        }
    }
    return NULL;
}

mw_transform mwi_node_instance(const mw_context *ctx, const mw_node *node, size_t instance) {
    static const char *const names[] = {"TRANSLATION", "ROTATION", "SCALE"};
    mw_transform transform = mwi_transform_identity();
    double *const fields[] = {transform.translation, transform.rotation, transform.scale};
    for (size_t i = 0; i < MWI_COUNT(names); i++) {
        const mw_array *values = mwi_node_instance_array(node, names[i]);
        if (values != NULL) {
            mwi_view_read(ctx, &values->view, instance, 1, fields[i]);
        }
    }
    return transform;
}

size_t mwi_node_target_count(const mw_scene *scene, const mw_node *node) {
    return node->geometry != MW_NONE ? scene->geometries.items[node->geometry].target_count : 0;
}

mw_skin *mwi_scene_add_skin(mwi_job *job, mw_scene *scene, size_t count) {
    if (count > UINT16_MAX) {
        mwi_set_error(job, MW_ERROR_LIMIT, "a skin would have %zu joints, and the limit is %d",
                      count, UINT16_MAX);
        return NULL;
    }
    mw_index *joints = mwi_arena_array(job, scene->arena, NULL, count, sizeof *joints);
    mw_array *binds = joints != NULL ? mwi_array_create(job, MW_F64, 16, count) : NULL;
    mw_skin *skin = binds != NULL ? MWI_PUSH(job, &scene->skins) : NULL;
    if (skin == NULL) {
        mwi_array_release(binds);
        return NULL;
    }
    binds->columns = 4;
    *skin = (mw_skin){
        .joints = joints, .joint_count = count, .inverse_binds = binds, .skeleton = MW_NONE};
    return skin;
}
