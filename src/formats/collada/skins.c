/* Finding a skin's joints. The rule is by sid, below the instance's <skeleton>s, but exporters also
 * give ids and names, and leave the skeletons out. */
#include "formats/collada/importer.h"

static const char *const label_names[MWI_DAE_LABEL_COUNT] = {"sid", "id", "name"};

typedef MWI_LIST(const mwi_xml *) skeletons;

static uint64_t label_key(size_t label, const char *text) {
    return mwi_hash_mix(mwi_hash_bytes(text, strlen(text)), label);
}

static mwi_dae_node *first_alike(const mwi_dae_importer *im, uint64_t key) {
    const mw_index order = mwi_map_get(&im->nodes_by_label, key);
    return order != MW_NONE ? im->doc.elements.items[order]->made : NULL;
}

/* Chains the scene's nodes that share a label, in their order. */
static bool index_nodes(mwi_dae_importer *im) {
    for (size_t place = im->places.count; place-- > 0 && mwi_ok(im->job);) {
        mwi_dae_node *node = im->places.items[place].node;
        const mwi_xml *element = node->subject.element;
        for (size_t label = 0; node->subject.places[0] == place && label < MWI_DAE_LABEL_COUNT;
             label++) {
            const char *text = mwi_xml_attribute(element, label_names[label]);
            if (text != NULL) {
                node->next_alike[label] = first_alike(im, label_key(label, text));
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
        for (const mwi_dae_node *node = first_alike(im, label_key(label, text)); node != NULL;
             node = node->next_alike[label]) {
            if (is_below(node->subject.element, roots)) {
                return node;
            }
        }
    }
    return NULL;
}

/* Of an instanced joint's places, the one that has the closest ancestor in common with `place`. */
static mw_index nearest_place(const mwi_dae_importer *im, const mwi_dae_subject *joint,
                              mw_index place) {
    for (; place != MW_NONE && joint->place_count > 1;
         place = im->scene->nodes.items[place].parent) {
        size_t low = 0;
        for (size_t high = joint->place_count - 1; low < high;) {
            const size_t middle = (low + high) / 2;
            if (joint->places[middle] < place) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        if (joint->places[low] >= place && joint->places[low] < im->places.items[place].end) {
            return joint->places[low];
        }
    }
    return joint->places[0];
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
static mwi_matrix undo_world(const mw_scene *scene, mw_index node) {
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
static void bind_joints(const mwi_dae_importer *im, const mwi_dae_showing *showing, mw_index place,
                        mw_skin *made) {
    const mwi_dae_skin *skin = &showing->shape->skin;
    const bool by_id = mwi_xml_is(skin->joints->element, "IDREF_array");
    const skeletons anywhere = {0};
    skeletons roots = {0};
    list_skeletons(im, showing->instance, &roots);
    mwi_matrix *binds = mwi_array_data(made->inverse_binds);
    for (size_t i = 0; i < made->joint_count; i++) {
        const char *name = i < skin->joints->count ? skin->joints->names[i] : NULL;
        const mwi_dae_node *node = name != NULL ? find_joint(im, name, by_id, &roots) : NULL;
        node = node == NULL && name != NULL ? find_joint(im, name, by_id, &anywhere) : node;
        if (node == NULL && name != NULL) {
            mwi_xml_warn(im->job, showing->instance, "skin-approximated",
                         "the joint \"%.120s\" is not in the scene, so its points follow the mesh",
                         name);
        }
        made->joints[i] = node != NULL ? nearest_place(im, &node->subject, place) : place;
        binds[i] = node != NULL && skin->inverse_binds != NULL
                       ? inverse_bind(im, skin, i, node)
                       : undo_world(im->scene, made->joints[i]);
    }
    mwi_free(im->job->ctx, roots.items);
}

bool mwi_dae_add_skin(mwi_dae_importer *im, const mwi_dae_showing *showing, mw_index place,
                      mw_index carrier) {
    mw_scene *scene = im->scene;
    const mwi_dae_skin *skin = &showing->shape->skin;
    const size_t count = skin->joints->count + skin->has_loose_points;
    if ((scene->skins.count == 0 && !index_nodes(im)) ||
        !mwi_xml_budget(im->job, showing->instance, count, 2 * sizeof(mwi_matrix))) {
        return false;
    }
    mw_skin *made = MWI_PUSH(im->job, &scene->skins);
    if (made == NULL) {
        return false;
    }
    *made =
        (mw_skin){.name = mwi_dae_name(im, skin->element->parent),
                  .joints = mwi_arena_array(im->job, scene->arena, NULL, count, sizeof(mw_index)),
                  .inverse_binds = mwi_array_create(im->job, MW_F64, 16, count),
                  .skeleton = MW_NONE};
    if (made->joints == NULL || made->inverse_binds == NULL) {
        return false;
    }
    made->joint_count = count;
    made->inverse_binds->columns = 4;
    bind_joints(im, showing, place, made);
    scene->nodes.items[carrier].skin = (mw_index)scene->skins.count - 1;
    return mwi_ok(im->job);
}
