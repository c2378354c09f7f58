/* A skin ignores its node's transform, but viewers still take the winding from it, and the Khronos
 * validator warns of it. So each mesh node becomes a root with no transform. One that has another
 * use stays as it is, and hands its geometry to a new root. */
#include "base/text.h"
#include "mesh/toolkit/parts.h"
#include "rig/scene/rigging.h"
#include "scene/curve.h"

typedef struct node_usage {
    bool moved;         /* it or an ancestor is animated */
    bool toggled;       /* a clip hides it */
    bool has_other_use; /* more than its geometry depends on where it is */
    mw_index mesh_node; /* the node that gets its geometry, or MW_NONE */
} node_usage;

typedef struct reparent_context {
    mwi_job *job;
    const mw_pose *pose;
    const mw_index *bones; /* for each node, the bone that matches it */
    const mw_scene *source;
    mw_scene *scene;
    mwi_indices order; /* the default stage's nodes, parents first */
    node_usage *nodes;
    size_t *users; /* for each geometry, the nodes that still need it as it was */
} reparent_context;

static void note_clip(const reparent_context *work, const mw_clip *clip) {
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(work->source, &clip->channels[i]);
        if (target.node != MW_NONE) {
            work->nodes[target.node].moved |= target.property <= MW_SCALE;
            work->nodes[target.node].toggled |= target.visibility;
        }
    }
}

static void note_uses(const reparent_context *work) {
    const mw_scene *source = work->source;
    for (size_t i = 0; i < source->clips.count; i++) {
        note_clip(work, &source->clips.items[i]);
    }
    for (size_t i = 0; i < source->nodes.count; i++) {
        const mw_node *node = &source->nodes.items[i];
        node_usage *usage = &work->nodes[i];
        usage->has_other_use = usage->moved || node->camera != MW_NONE || node->light != MW_NONE;
        usage->mesh_node = MW_NONE;
        if (node->geometry != MW_NONE) {
            work->users[node->geometry]++;
        }
    }
    for (size_t i = 0; i < source->skins.count; i++) {
        for (size_t k = 0; k < source->skins.items[i].joint_count; k++) {
            work->nodes[source->skins.items[i].joints[k]].has_other_use = true;
        }
    }
}

static bool can_bind(const reparent_context *work, mw_index index) {
    const mw_node *node = &work->source->nodes.items[index];
    const mw_geometry *geometry = mw_scene_geometry(work->source, node->geometry);
    bool placed = false;
    for (size_t i = 0; geometry != NULL && i < geometry->part_count; i++) {
        placed |= mwi_part_has_vertices(geometry->parts[i].mesh, NULL);
    }
    if (placed && !mwi_node_is_skinned(work->source, node) &&
        mwi_matrix_stretch(&work->pose->nodes[index].world) == 0) {
        mwi_warn(work->job, "mesh-not-bound",
                 "node %u \"%s\" is scaled to nothing, and got no skin", index,
                 mwi_name_or_empty(node->name));
        return false;
    }
    return placed;
}

/* Children are visited first, since a parent must stay in place only if a child stays under it. */
static void choose_mesh_nodes(const reparent_context *work) {
    for (size_t i = work->order.count; i-- > 0 && mwi_ok(work->job);) {
        const mw_index index = work->order.items[i];
        const mw_index parent = work->source->nodes.items[index].parent;
        node_usage *usage = &work->nodes[index];
        const bool in_place = parent == MW_NONE && !usage->moved &&
                              mwi_matrix_is_identity(&work->pose->nodes[index].world);
        if (can_bind(work, index)) {
            usage->mesh_node =
                usage->has_other_use && !in_place ? mwi_node_add(work->job, work->scene) : index;
        }
        if (parent != MW_NONE) {
            work->nodes[parent].has_other_use |= usage->mesh_node != index;
        }
    }
}

static void warn_of_losses(const reparent_context *work, mw_index index) {
    const mw_node *node = &work->source->nodes.items[index];
    const node_usage *usage = &work->nodes[index];
    const char *name = mwi_name_or_empty(node->name);
    if (mwi_node_is_skinned(work->source, node)) {
        mwi_warn(work->job, "skin-replaced",
                 "node %u \"%s\" had a skin, which was replaced; joints that no bone stands for "
                 "are gone",
                 index, name);
    } else if (usage->moved || (usage->toggled && usage->mesh_node != index)) {
        mwi_warn(work->job, "motion-ignored",
                 "a clip moved or hid node %u \"%s\", whose mesh now follows its bones alone",
                 index, name);
    }
    if (node->instance_count > 0) {
        mwi_warn(work->job, "instances-expanded",
                 "the %zu GPU instances of node %u \"%s\" became one mesh, with no attributes of "
                 "their own",
                 node->instance_count, index, name);
    }
}

/* The last user of a geometry reuses its slot in the list, and the others get new slots. */
static void bake_node(const reparent_context *work, mw_index index, mwi_vec3 origin) {
    mw_scene *scene = work->scene;
    mw_index slot = work->source->nodes.items[index].geometry;
    if (--work->users[slot] > 0) {
        slot = (mw_index)scene->geometries.count;
        if (MWI_PUSH(work->job, &scene->geometries) == NULL) {
            return;
        }
    }
    mwi_geometry_clear(&scene->geometries.items[slot]);
    mwi_bake_geometry(work->job, work->pose, index, origin, scene, &scene->geometries.items[slot]);

    mw_node *node = &scene->nodes.items[index];
    mw_node *mesh_node = &scene->nodes.items[work->nodes[index].mesh_node];
    mwi_node_clear_instances(node);
    node->geometry = slot;
    node->skin = MW_NONE;
    if (mesh_node != node) {
        mwi_node_move_geometry(node, mesh_node);
        mwi_node_name_helper(work->job, scene, work->nodes[index].mesh_node, index, "skinned");
    }
    mesh_node->transform = mwi_transform_identity();
    mesh_node->matrix = NULL;
    mesh_node->hidden = work->pose->nodes[index].hidden_in_tree;
}

static void unlink_mesh_nodes(const reparent_context *work, mw_index parent) {
    mw_node *nodes = work->scene->nodes.items;
    mw_index child = nodes[parent].first_child;
    nodes[parent].first_child = nodes[parent].last_child = MW_NONE;
    while (child != MW_NONE) {
        const mw_index next = nodes[child].next_sibling;
        nodes[child].parent = nodes[child].previous_sibling = nodes[child].next_sibling = MW_NONE;
        if (work->nodes[child].mesh_node != child) {
            mwi_node_link(work->scene, parent, child);
        }
        child = next;
    }
}

/* Each stage that showed a geometry still does. */
static void list_mesh_nodes(const reparent_context *work, mw_index stage) {
    const mw_scene *source = work->source;
    for (size_t i = 0; i < source->stages.items[stage].root_count; i++) {
        const mw_index root = source->stages.items[stage].roots[i];
        for (mw_index node = root; node != MW_NONE; node = mwi_node_next(source, node, root)) {
            const mw_index mesh_node = work->nodes[node].mesh_node;
            if (mesh_node != MW_NONE && mesh_node != root) {
                mwi_stage_add_root(work->job, work->scene, stage, mesh_node);
            }
        }
    }
}

static void follow_morphs(const reparent_context *work, mw_channel *channel) {
    const char *rest = NULL;
    const mw_index node = mwi_channel_morphed_node(channel, &rest);
    const mw_index mesh_node =
        node < work->source->nodes.count ? work->nodes[node].mesh_node : MW_NONE;
    if (mesh_node != MW_NONE && channel->property == MW_POINTER) {
        mwi_text text = mwi_text_begin(work->job);
        mwi_text_format(&text, "/nodes/%u%s", mesh_node, rest);
        channel->pointer = mwi_arena_string(work->job, work->scene->arena, mwi_text_string(&text));
        mwi_text_free(&text);
    } else if (mesh_node != MW_NONE) {
        channel->node = mesh_node;
    }
}

static void reparent(const reparent_context *work, mwi_vec3 origin, mwi_indices *mesh_nodes,
                     mwi_indices *sources) {
    note_uses(work);
    choose_mesh_nodes(work);
    for (size_t i = 0; i < work->order.count && mwi_ok(work->job); i++) {
        const mw_index index = work->order.items[i];
        const mw_index parent = work->source->nodes.items[index].parent;
        node_usage *usage = &work->nodes[index];
        if (parent != MW_NONE) {
            const node_usage *above = &work->nodes[parent];
            usage->moved |= (above->moved && work->bones[parent] == MW_NONE) || above->toggled;
        }
        unlink_mesh_nodes(work, index);
        if (usage->mesh_node != MW_NONE && MWI_ADD(work->job, mesh_nodes, usage->mesh_node) &&
            MWI_ADD(work->job, sources, index)) {
            warn_of_losses(work, index);
            bake_node(work, index, origin);
        }
    }
    for (mw_index i = 0; i < work->source->stages.count && mwi_ok(work->job); i++) {
        list_mesh_nodes(work, i);
    }
    for (size_t i = 0; i < work->scene->clips.count; i++) {
        for (size_t k = 0; k < work->scene->clips.items[i].channel_count; k++) {
            follow_morphs(work, &work->scene->clips.items[i].channels[k]);
        }
    }
}

bool mwi_reparent_meshes(mwi_job *job, const mwi_joint_matches *matches, mwi_vec3 origin,
                         mw_scene *scene, mwi_indices *mesh_nodes, mwi_indices *sources) {
    const mw_scene *source = matches->pose->scene;
    reparent_context work = {
        .job = job,
        .pose = matches->pose,
        .bones = matches->bones,
        .source = source,
        .scene = scene,
        .nodes = mwi_alloc_zeroed(job, source->nodes.count, sizeof(node_usage)),
        .users = mwi_alloc_zeroed(job, source->geometries.count, sizeof(size_t))};
    if (work.nodes != NULL && work.users != NULL &&
        mwi_stage_list_nodes(job, source, mw_scene_default_stage(source), &work.order)) {
        reparent(&work, origin, mesh_nodes, sources);
    }
    mwi_free(job->ctx, work.order.items);
    mwi_free(job->ctx, work.users);
    mwi_free(job->ctx, work.nodes);
    return mesh_nodes->count > 0 ? mwi_ok(job)
                                 : mwi_fail(job, MW_ERROR_ARGUMENT, "it shows no mesh to rig");
}
