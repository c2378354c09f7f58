/* Finding a skin's joints. The rule is by sid, below the instance's <skeleton>s, but exporters also
 * give ids and names, and leave the skeletons out. */
#include "base/names.h"
#include "base/sizes.h"
#include "formats/collada/importer.h"
#include "mesh/influences.h"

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

/* Of a joint's instances, the one that shares the nearest ancestor with `scene_node`. */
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

/* The inverse bind matrix that leaves vertices unmoved in the stored pose. */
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

/* Unweighted vertices, and those of missing joints, are bound to the mesh's own node. */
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

/* A skin's <vertex_weights>: for each point, pairs of a joint and a weight index. */

enum {
    MAX_INFLUENCES = 1024
};

typedef struct weight_context {
    const mwi_xml *element;
    const mwi_dae_table *weights;
    mwi_dae_indices ends; /* of each point's pairs */
    mwi_dae_indices pairs;
    size_t stride;
    size_t joint_offset;
    size_t weight_offset;
    size_t widest;
    uint32_t fallback_joint;
    const mwi_submesh *piece;
} weight_context;

static size_t read_vertex(const void *data, size_t vertex, mwi_influence *out) {
    const weight_context *w = data;
    const uint32_t point = w->piece->points[vertex];
    size_t count = 0;
    if (point >= w->ends.count) {
        return 0;
    }
    for (size_t i = point > 0 ? w->ends.items[point - 1] : 0; i < w->ends.items[point]; i++) {
        const uint32_t *pair = w->pairs.items + i * w->stride;
        const uint32_t joint = (uint32_t)mwi_min(pair[w->joint_offset], w->fallback_joint);
        const double weight = w->weights->numbers[pair[w->weight_offset] * w->weights->width];
        if (weight > 0 && weight < 1e30) {
            count = mwi_influences_insert(out, count, (mwi_influence){joint, weight});
        }
    }
    return count;
}

/* Converts the counts to end offsets, by a prefix sum. */
static bool check_counts(mwi_job *job, weight_context *w) {
    size_t total = 0;
    for (size_t i = 0; i < w->ends.count; i++) {
        w->widest = mwi_max(w->widest, w->ends.items[i]);
        total = mwi_size_sum(total, w->ends.items[i]);
        w->ends.items[i] = (uint32_t)total;
    }
    w->pairs.count = mwi_min(w->pairs.count / w->stride, total) * w->stride;
    return total == w->pairs.count / w->stride ||
           mwi_xml_fail(job, w->element, "<vcount> adds up to %zu weights, and <v> has %zu", total,
                        w->pairs.count / w->stride);
}

/* Joint -1 is the bind shape itself. */
static bool check_pairs(mwi_job *job, const weight_context *w, mwi_dae_skin *skin) {
    for (size_t i = 0; i < w->pairs.count; i += w->stride) {
        const uint32_t joint = w->pairs.items[i + w->joint_offset];
        const uint32_t place = w->pairs.items[i + w->weight_offset];
        if ((joint >= w->fallback_joint && joint != MW_NONE) || place >= w->weights->count) {
            return mwi_xml_fail(job, w->element,
                                "<v> names joint %d of %u and weight %d of %zu, so one is missing",
                                (int)joint, w->fallback_joint, (int)place, w->weights->count);
        }
        const double weight = w->weights->numbers[place * w->weights->width];
        if (!(weight >= 0 && weight < 1e30)) {
            mwi_xml_warn(job, w->element, "data-dropped", "a weight is negative or not finite");
        }
        skin->has_unweighted_points |= joint == MW_NONE;
    }
    return true;
}

static bool read_pairs(mwi_dae_importer *im, weight_context *w) {
    mwi_job *job = im->job;
    const mwi_xml *weight = mwi_dae_input(w->element, "WEIGHT");
    MWI_XML_EACH (input, w->element, "input") {
        w->stride = mwi_max(w->stride, mwi_dae_whole_in(job, input, "offset", 0) + 1);
    }
    w->joint_offset = mwi_dae_whole_in(job, mwi_dae_input(w->element, "JOINT"), "offset", 0);
    w->weight_offset = mwi_dae_whole_in(job, weight, "offset", 0);
    w->weights = mwi_dae_numbers_of(&im->doc, weight);
    if (w->weights == NULL) {
        return mwi_xml_fail(job, w->element, "<vertex_weights> has no WEIGHT input");
    }
    return mwi_dae_read_indices(job, mwi_xml_child(w->element, "vcount"), &w->ends) &&
           mwi_dae_read_indices(job, mwi_xml_child(w->element, "v"), &w->pairs) &&
           check_counts(job, w);
}

/* <v> numbers the joints of its own JOINT input, which need not be the list in <joints>. */
static bool renumber_joints(mwi_dae_importer *im, weight_context *w, const mwi_dae_skin *skin) {
    const mwi_xml *input = mwi_dae_input(w->element, "JOINT");
    const bool has_source =
        mwi_xml_find(&im->doc, "source", mwi_xml_attribute(input, "source"), NULL) != NULL;
    const mwi_dae_table *own = has_source ? mwi_dae_names_of(&im->doc, input) : NULL;
    if (own == NULL || own == skin->joints) {
        return mwi_ok(im->job);
    }
    mwi_names places = {0};
    for (mw_index i = 0; i < skin->joints->count; i++) {
        mwi_names_add(im->job, &places, skin->joints->names[i], i);
    }
    for (size_t i = 0; i < w->pairs.count && mwi_ok(im->job); i += w->stride) {
        uint32_t *joint = &w->pairs.items[i + w->joint_offset];
        if (*joint < own->count) {
            const char *name = own->names[*joint];
            *joint = mwi_names_get(&places, name);
            if (*joint == MW_NONE) {
                mwi_xml_warn(
                    im->job, input, "skin-approximated",
                    "the joint \"%.120s\" is not in <joints>, so its points follow the mesh", name);
            }
        } else if (*joint != MW_NONE) {
            mwi_xml_set_error(im->job, w->element->line, MW_ERROR_MALFORMED,
                              "<v> names joint %u, and its input has %zu", *joint, own->count);
        }
    }
    mwi_names_free(im->job->ctx, &places);
    return mwi_ok(im->job);
}

static void add_piece_weights(mwi_job *job, weight_context *w, mwi_dae_mesh *shape) {
    const mwi_influence_rules rules = {MAX_INFLUENCES, w->fallback_joint + 1, w->fallback_joint};
    const mwi_influence_source source = {read_vertex, w, w->widest};
    mwi_influence_changes changes = {0};
    for (size_t i = 0; i < shape->pieces.count; i++) {
        w->piece = &shape->pieces.items[i];
        if (!mwi_xml_budget(job, w->element, w->piece->mesh->vertex_count,
                            mwi_size_product(10, w->widest)) ||
            !mwi_influences_write(job, w->piece->mesh, &source, &rules, &changes)) {
            return;
        }
    }
    if (changes.shortened > 0) {
        mwi_warn(job, "influences-dropped", "%zu vertices lost their weakest joints, to keep %d",
                 changes.shortened, MAX_INFLUENCES);
    }
    shape->skin.has_unweighted_points |= changes.weightless > 0;
}

static bool read_joints(mwi_dae_importer *im, mwi_dae_skin *skin) {
    const mwi_xml *joints = mwi_xml_child(skin->element, "joints");
    skin->joints = mwi_dae_names_of(&im->doc, mwi_dae_input(joints, "JOINT"));
    const size_t count = skin->joints != NULL ? skin->joints->count : 0;
    if (count >= UINT16_MAX) {
        mwi_xml_set_error(im->job, skin->element->line, MW_ERROR_LIMIT,
                          "a skin has %zu joints, and the limit is 65534", count);
    }
    const mwi_dae_table *binds = skin->inverse_binds =
        mwi_dae_numbers_of(&im->doc, mwi_dae_input(joints, "INV_BIND_MATRIX"));
    if (binds != NULL && mwi_dae_check_finite(im->job, binds) &&
        binds->count * binds->width < 16 * count) {
        return mwi_xml_fail(im->job, binds->element, "%zu joints have only %zu bind matrices",
                            count, binds->count * binds->width / 16);
    }
    return mwi_ok(im->job) && count > 0;
}

bool mwi_dae_build_weights(mwi_dae_importer *im, mwi_dae_mesh *shape) {
    mwi_dae_skin *skin = &shape->skin;
    weight_context w = {
        .element = mwi_xml_child(skin->element, "vertex_weights"), .stride = 1, .widest = 1};
    if (w.element == NULL || !read_joints(im, skin)) {
        mwi_xml_warn(im->job, skin->element, "empty-dropped",
                     "a skin has no joints or weights, and was left out");
        skin->element = NULL;
        return mwi_ok(im->job);
    }
    w.fallback_joint = (uint32_t)skin->joints->count;
    if (read_pairs(im, &w) && renumber_joints(im, &w, skin) && check_pairs(im->job, &w, skin)) {
        add_piece_weights(im->job, &w, shape);
    }
    mwi_free(im->job->ctx, w.ends.items);
    mwi_free(im->job->ctx, w.pairs.items);
    return mwi_ok(im->job);
}
