/* Maya skins a mesh where it was bound, and then adds its node's movement since then. glTF ignores
 * that node, so such a mesh gets a copy of its skeleton, which hangs below the node. */
#include "formats/fbx/importer.h"

/* Exporters round matrices, so a relative change below this does not count as movement. */
#define MIN_MOVEMENT 1e-3

static bool has_moved(const mwi_matrix *bound, const mwi_matrix *now) {
    double size = 0;
    bool moved = false;
    for (size_t k = 0; k < 4; k++) {
        const mwi_vec3 column = mwi_matrix_column(bound, k);
        size = fmax(size, mwi_length(column));
        moved |= mwi_length(mwi_sub(mwi_matrix_column(now, k), column)) > MIN_MOVEMENT * size;
    }
    return moved;
}

/* The mesh's matrix in the world when it was bound. False if the file does not say. */
static bool find_bind_matrix(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh, mwi_matrix *bound) {
    const mwi_fbx_joint *joint = mesh->joints.items;
    mwi_matrix bone;
    if (!joint->has_matrix ||
        !mwi_fbx_read_cluster_matrix(im, joint->cluster, "TransformLink", &bone)) {
        return false;
    }
    *bound = mwi_matrix_multiply(&bone, &joint->mesh_to_bone);
    return true;
}

static mw_index root_of(const mw_scene *scene, mw_index node) {
    while (scene->nodes.items[node].parent != MW_NONE) {
        node = scene->nodes.items[node].parent;
    }
    return node;
}

static bool shares_a_root(const mw_scene *scene, const mwi_fbx_mesh *mesh, mw_index node) {
    const mw_index top = root_of(scene, node);
    bool shares = false;
    for (size_t i = 0; i < mesh->joints.count; i++) {
        shares |= root_of(scene, mesh->joints.items[i].node) == top;
    }
    return shares;
}

/* Copies a joint and those of its ancestors that have no copy yet. */
static bool copy_chain(mwi_fbx_importer *im, mwi_map *copies, mw_index node, mw_index holder) {
    mw_scene *scene = im->scene;
    mw_index below = MW_NONE;
    for (; node != MW_NONE && mwi_map_get(copies, node) == MW_NONE;
         node = scene->nodes.items[node].parent) {
        const mw_index copy = mwi_node_add(im->job, scene);
        if (copy == MW_NONE || !mwi_map_set(im->job, copies, node, copy)) {
            return false;
        }
        scene->nodes.items[copy].name = scene->nodes.items[node].name;
        scene->nodes.items[copy].transform = scene->nodes.items[node].transform;
        if (below != MW_NONE) {
            mwi_node_link(scene, copy, below);
        }
        below = copy;
    }
    if (below != MW_NONE) {
        mwi_node_link(scene, node != MW_NONE ? mwi_map_get(copies, node) : holder, below);
    }
    return true;
}

static void copy_channels(mwi_fbx_importer *im, const mwi_map *copies, mw_clip *clip) {
    for (size_t i = clip->channel_count; i-- > 0;) {
        mw_channel channel = clip->channels[i];
        channel.node = mwi_map_get(copies, channel.node);
        if (channel.node == MW_NONE || channel.property > MW_SCALE) {
            continue;
        }
        mw_channel *added =
            MWI_APPEND(im->job, im->scene->arena, clip->channels, clip->channel_count);
        if (added != NULL) {
            *added = channel;
        }
    }
}

static bool copy_skeleton(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh, mw_index node,
                          const mwi_matrix *unbind) {
    mw_scene *scene = im->scene;
    const mw_skin *skin =
        &scene->skins.items[scene->nodes.items[im->nodes.items[node].content_node].skin];
    const mw_index holder = mwi_node_add_helper(im->job, im->scene, node, "bind");
    if (holder == MW_NONE || !mwi_node_set_matrix(im->job, scene, holder, unbind)) {
        return false;
    }
    mwi_map copies = {0};
    for (size_t i = 0; i < mesh->joints.count && copy_chain(im, &copies, skin->joints[i], holder);
         i++) {
        skin->joints[i] = mwi_map_get(&copies, skin->joints[i]);
    }
    for (size_t i = 0; i < scene->clips.count; i++) {
        copy_channels(im, &copies, &scene->clips.items[i]);
    }
    mwi_map_free(im->job->ctx, &copies);
    return mwi_ok(im->job);
}

/* A mesh and joints with a common root were probably moved together, so the movement is not applied
 * twice. */
static bool follow_instance(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh, mw_index node,
                            const mwi_matrix *bound_in_file) {
    const mwi_matrix bound = mwi_fbx_rebase_matrix(im, MW_NONE, bound_in_file, node);
    const mwi_fbx_object *model = im->nodes.items[node].object;
    const mwi_matrix now = mwi_node_world(im->scene, node);
    mwi_matrix unbind;
    if (!has_moved(&bound, &now) || !mwi_matrix_invert(&bound, &unbind)) {
        return true;
    }
    if (shares_a_root(im->scene, mesh, node)) {
        mwi_fbx_warn(im->job, &im->tree, model->record, "skin-approximated",
                     "\"%.*s\" has moved since it was bound, and follows its joints alone",
                     MWI_FBX_SHOW(model->name));
        return mwi_ok(im->job);
    }
    mwi_fbx_warn(im->job, &im->tree, model->record, "node-added",
                 "\"%.*s\" has moved since it was bound, and got its own copy of its skeleton",
                 MWI_FBX_SHOW(model->name));
    return copy_skeleton(im, mesh, node, &unbind);
}

bool mwi_fbx_follow_moved_skins(mwi_fbx_importer *im) {
    for (size_t i = 0; im->exporter == MWI_FBX_FROM_MAYA && i < im->meshes.count; i++) {
        const mwi_fbx_mesh *mesh = &im->meshes.items[i];
        mwi_matrix bound;
        if (mesh->joints.count == 0 || mesh->pieces.count == 0 ||
            !find_bind_matrix(im, mesh, &bound)) {
            continue;
        }
        mw_index node = mesh->first_instance;
        while (node != MW_NONE && follow_instance(im, mesh, node, &bound)) {
            node = im->nodes.items[node].next_instance;
        }
    }
    return mwi_ok(im->job);
}
