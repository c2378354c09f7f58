/* Finding a skin's joints. The rule is by sid, below the instance's <skeleton>s, but exporters also
 * give ids and names, and leave the skeletons out. */
#include "formats/collada/importer.h"

static const char *const label_names[MWI_DAE_LABEL_COUNT] = {"sid", "id", "name"};

typedef MWI_LIST(const mwi_xml *) skeletons;

static uint64_t label_key(size_t label, const char *text) {
    return mwi_hash_mix(mwi_hash_bytes(text, strlen(text)), label);
}

static mwi_dae_node *first_with_label(const mwi_dae_importer *im, uint64_t key) {
    const mw_index order = mwi_map_get(&im->nodes_by_label, key);
    return order != MW_NONE ? im->doc.elements.items[order]->made : NULL;
}

/* Chains the scene's nodes that share a label, in their order. */
static bool index_nodes(mwi_dae_importer *im) {
    for (size_t scene_node = im->instances.count; scene_node-- > 0 && mwi_ok(im->job);) {
        mwi_dae_node *node = im->instances.items[scene_node].node;
        const mwi_xml *element = node->animatable.element;
        for (size_t label = 0;
             node->animatable.instances[0] == scene_node && label < MWI_DAE_LABEL_COUNT; label++) {
            const char *text = mwi_xml_attribute(element, label_names[label]);
            if (text != NULL) {
                node->next_with_label[label] = first_with_label(im, label_key(label, text));
                mwi_map_set(im->job, &im->nodes_by_label, label_key(label, text), element->order);
            }
        }
    }
    return mwi_ok(im->job);
}

static bool is_below(const mwi_xml *element, const skeletons *roots) {
    bool below = roots->count == 0;
    for (size_t i = 0; !below && i < roots->count; i++) {
        below = element->order >= roots->items[i]->order && element->order < roots->items[i]->end;
    }
    return below;
}

static const mwi_dae_node *find_joint(const mwi_dae_importer *im, const char *text, bool by_id,
                                      const skeletons *roots) {
    for (size_t turn = 0; turn < MWI_DAE_LABEL_COUNT; turn++) {
        const size_t label = (turn + by_id) % MWI_DAE_LABEL_COUNT;
        for (const mwi_dae_node *node = first_with_label(im, label_key(label, text)); node != NULL;
             node = node->next_with_label[label]) {
            if (is_below(node->animatable.element, roots)) {
                return node;
            }
        }
    }
    return NULL;
}

/* Of an instanced joint's places, the one that has the closest ancestor in common with
 * `scene_node`. */
static mw_index nearest_instance(const mwi_dae_importer *im, const mwi_dae_animatable *joint,
                                 mw_index scene_node) {
    for (; scene_node != MW_NONE && joint->instance_count > 1;
         scene_node = im->scene->nodes.items[scene_node].parent) {
        size_t low = 0;
        for (size_t high = joint->instance_count - 1; low < high;) {
            const size_t middle = (low + high) / 2;
            if (joint->instances[middle] < scene_node) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        if (joint->instances[low] >= scene_node &&
            joint->instances[low] < im->instances.items[scene_node].end) {
            return joint->instances[low];
        }
    }
    return joint->instances[0];
}

static void list_skeletons(const mwi_dae_importer *im, const mwi_xml *instance, skeletons *roots) {
    MWI_XML_EACH (skeleton, instance, "skeleton") {
        const mwi_xml *root = mwi_xml_find(&im->doc, "node", skeleton->text, NULL);
        const mwi_xml **added =
            root != NULL ? mwi_list_extend(im->job, roots, 1, sizeof(mwi_xml *)) : NULL;
        if (added != NULL) {
            *added = root;
        }
    }
}

/* What leaves points where the bind shape has them, in the stored pose. */
static mwi_matrix inverse_world(const mw_scene *scene, mw_index node) {
    const mwi_matrix world = mwi_node_world(scene, node);
    mwi_matrix inverse;
    return mwi_matrix_invert(&world, &inverse) ? inverse : mwi_matrix_identity();
}

static mwi_matrix inverse_bind(const mwi_dae_importer *im, const mwi_dae_skin *skin, size_t joint,
                               const mwi_dae_node *node) {
    const mwi_matrix stated = mwi_dae_matrix(skin->inverse_binds->numbers + 16 * joint);
    const mwi_matrix converted = mwi_dae_convert(&im->frame, &stated);
    const mwi_matrix unaim = mwi_dae_matrix(im->frame.turn.m);
    return node->stack.aimed ? mwi_matrix_multiply(&unaim, &converted) : converted;
}

/* The mesh's own node takes the loose points, and those of joints that are missing. */
static void bind_joints(const mwi_dae_importer *im, const mwi_dae_attachment *attachment,
                        mw_index scene_node, mw_skin *made) {
    const mwi_dae_skin *skin = &attachment->shape->skin;
    const bool by_id = mwi_xml_is(skin->joints->element, "IDREF_array");
    const skeletons anywhere = {0};
    skeletons roots = {0};
    list_skeletons(im, attachment->instance, &roots);
    mwi_matrix *binds = mwi_array_data(made->inverse_binds);
    for (size_t i = 0; i < made->joint_count; i++) {
        const char *name = i < skin->joints->count ? skin->joints->names[i] : NULL;
        const mwi_dae_node *node = name != NULL ? find_joint(im, name, by_id, &roots) : NULL;
        node = node == NULL && name != NULL ? find_joint(im, name, by_id, &anywhere) : node;
        if (node == NULL && name != NULL) {
            mwi_xml_warn(im->job, attachment->instance, "skin-approximated",
                         "the joint \"%.120s\" is not in the scene, so its points follow the mesh",
                         name);
        }
        made->joints[i] =
            node != NULL ? nearest_instance(im, &node->animatable, scene_node) : scene_node;
        binds[i] = node != NULL && skin->inverse_binds != NULL
                       ? inverse_bind(im, skin, i, node)
                       : inverse_world(im->scene, made->joints[i]);
    }
    mwi_free(im->job->ctx, roots.items);
}

bool mwi_dae_add_skin(mwi_dae_importer *im, const mwi_dae_attachment *attachment,
                      mw_index scene_node, mw_index content_node) {
    mw_scene *scene = im->scene;
    const mwi_dae_skin *skin = &attachment->shape->skin;
    const size_t count = skin->joints->count + skin->has_unweighted_points;
    if ((scene->skins.count == 0 && !index_nodes(im)) ||
        !mwi_xml_budget(im->job, attachment->instance, count, 2 * sizeof(mwi_matrix))) {
        return false;
    }
    mw_skin *made = mwi_scene_add_skin(im->job, scene, count);
    if (made == NULL) {
        return false;
    }
    made->name = mwi_dae_name(im, skin->element->parent);
    bind_joints(im, attachment, scene_node, made);
    scene->nodes.items[content_node].skin = (mw_index)scene->skins.count - 1;
    return mwi_ok(im->job);
}
