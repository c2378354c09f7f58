/* Folds the transform that undoes recentring or quantization into nodes, instances and bind
 * matrices. */
#include "base/text.h"
#include "formats/gltf/write/conform.h"
#include "scene/colliders.h"
#include "scene/curve.h"
#include "scene/pose.h"

#include <string.h>

static bool set_instance_translations(mwi_job *job, mw_scene *scene, mw_node *node,
                                      mw_array *translations) {
    mw_instance_attribute *attribute = NULL;
    for (size_t i = 0; i < node->instance_attribute_count; i++) {
        if (strcmp(node->instance_attributes[i].name, "TRANSLATION") == 0) {
            attribute = &node->instance_attributes[i];
        }
    }
    if (attribute == NULL) {
        attribute = MWI_APPEND(job, scene->arena, node->instance_attributes,
                               node->instance_attribute_count);
    }
    if (attribute == NULL) {
        mwi_array_release(translations);
        return false;
    }
    attribute->name = "TRANSLATION";
    mwi_array_replace(&attribute->values, translations);
    return true;
}

/* Each instance rotates and scales the offset differently, so it goes into their translations.
 * Those are floats too, so the first one moves to the node, in place of the geometry's offset. */
static bool shift_instances(mwi_job *job, mw_scene *scene, mw_node *node, mwi_reframing *frame) {
    mw_array *translations = mwi_array_create(job, MW_F64, 3, node->instance_count);
    const mwi_vec3 centre = frame->offset;
    for (size_t i = 0; translations != NULL && i < node->instance_count; i++) {
        const mw_transform instance = mwi_node_instance(job->ctx, node, i);
        const mwi_matrix matrix = mwi_matrix_compose(&instance);
        const mwi_vec3 place = mwi_matrix_point(&matrix, centre);
        frame->offset = i == 0 ? place : frame->offset;
        mwi_vec3_store((double *)mwi_array_data(translations) + 3 * i,
                       mwi_scale(mwi_sub(place, frame->offset), 1 / frame->scale));
    }
    return translations != NULL && set_instance_translations(job, scene, node, translations);
}

static mwi_matrix reframed(const mwi_matrix *matrix, const mwi_reframing *frame) {
    return mwi_matrix_from_columns(mwi_scale(mwi_matrix_column(matrix, 0), frame->scale),
                                   mwi_scale(mwi_matrix_column(matrix, 1), frame->scale),
                                   mwi_scale(mwi_matrix_column(matrix, 2), frame->scale),
                                   mwi_matrix_point(matrix, frame->offset));
}

static bool shift_in_place(mwi_job *job, mw_scene *scene, mw_index index,
                           const mwi_reframing *frame) {
    mw_node *node = &scene->nodes.items[index];
    const mwi_matrix before = mwi_node_matrix(node);
    const mwi_matrix after = reframed(&before, frame);
    if (node->matrix != NULL) {
        return mwi_node_set_matrix(job, scene, index, &after);
    }
    mwi_vec3_store(node->transform.translation, mwi_matrix_column(&after, 3));
    mwi_vec3_store(node->transform.scale,
                   mwi_scale(mwi_vec3_load(node->transform.scale), frame->scale));
    return true;
}

/* Unreal pairs UCX_NAME_00 with the node NAME, which must be the one that has the mesh. */
static void rename_colliders(mwi_job *job, mw_scene *scene, mw_index owner, mw_index mesh_child) {
    mw_node *nodes = scene->nodes.items;
    for (mw_index i = nodes[owner].first_child; i != MW_NONE; i = nodes[i].next_sibling) {
        if (!mwi_node_is_collider(&nodes[i])) {
            continue;
        }
        if (nodes[mesh_child].name == NULL) {
            mwi_node_name_helper(job, scene, mesh_child, owner, "mesh");
        }
        mwi_text name = mwi_text_begin(job);
        mwi_text_format(&name, MWI_COLLIDER_PREFIX "%s%s",
                        mwi_name_or_empty(nodes[mesh_child].name), strrchr(nodes[i].name, '_'));
        nodes[i].name = mwi_arena_string(job, scene->arena, mwi_text_string(&name));
        mwi_text_free(&name);
    }
}

static bool shift_by_child(mwi_job *job, mw_scene *scene, mw_index index,
                           const mwi_reframing *frame) {
    const mw_index child =
        mwi_gltf_add_mesh_child(job, scene, index, scene->nodes.items[index].geometry);
    if (child == MW_NONE) {
        return false;
    }
    mwi_node_move_geometry(&scene->nodes.items[index], &scene->nodes.items[child]);
    rename_colliders(job, scene, index, child);
    return shift_in_place(job, scene, child, frame);
}

/* Marks the nodes on whose transform more than their geometry depends. The caller frees the
 * list. */
static bool *find_nodes_with_dependents(mwi_job *job, const mw_scene *scene) {
    bool *has_dependents = mwi_alloc(job, scene->nodes.count, sizeof *has_dependents);
    for (size_t i = 0; has_dependents != NULL && i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        has_dependents[i] =
            node->first_child != MW_NONE || node->camera != MW_NONE || node->light != MW_NONE;
    }
    for (size_t i = 0; has_dependents != NULL && i < scene->skins.count; i++) {
        for (size_t k = 0; k < scene->skins.items[i].joint_count; k++) {
            has_dependents[scene->skins.items[i].joints[k]] = true;
        }
    }
    for (size_t i = 0; has_dependents != NULL && i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->channel_count; k++) {
            const mwi_node_target target = mwi_channel_target(scene, &clip->channels[k]);
            if (target.node != MW_NONE && target.property <= MW_SCALE) {
                has_dependents[target.node] = true;
            }
        }
    }
    return has_dependents;
}

/* A skinned mesh ignores its node's transform, so the inverse bind matrices take the offset. */
static bool shift_binds(mwi_job *job, mw_skin *skin, const mwi_reframing *frame) {
    mw_array *binds = mwi_array_create(job, MW_F64, 16, skin->joint_count);
    if (binds == NULL) {
        return false;
    }
    binds->columns = 4;
    for (size_t i = 0; i < skin->joint_count; i++) {
        const mwi_matrix before = mwi_skin_inverse_bind(job->ctx, skin, i);
        ((mwi_matrix *)mwi_array_data(binds))[i] = reframed(&before, frame);
    }
    mwi_array_replace(&skin->inverse_binds, binds);
    return true;
}

bool mwi_gltf_reframe(mwi_job *job, mw_scene *scene, const mwi_reframing *frames,
                      bool spare_named) {
    const size_t node_count = scene->nodes.count;
    bool *has_dependents = find_nodes_with_dependents(job, scene);
    bool *shifted_skins =
        has_dependents != NULL ? mwi_alloc_zeroed(job, scene->skins.count, sizeof(bool)) : NULL;
    for (mw_index i = 0; shifted_skins != NULL && i < node_count && mwi_ok(job); i++) {
        mw_node *node = &scene->nodes.items[i];
        if (node->geometry == MW_NONE || !frames[node->geometry].needed) {
            continue;
        }
        mwi_reframing frame = frames[node->geometry];
        if (node->skin != MW_NONE) {
            shifted_skins[node->skin] = shifted_skins[node->skin] ||
                                        shift_binds(job, &scene->skins.items[node->skin], &frame);
        } else if (node->instance_count == 0 || shift_instances(job, scene, node, &frame)) {
            const bool known =
                (node->name != NULL || node->json != NULL) && !mwi_node_is_collider(node);
            const bool spared = has_dependents[i] || (spare_named && known);
            (spared ? shift_by_child : shift_in_place)(job, scene, i, &frame);
        }
    }
    mwi_free(job->ctx, shifted_skins);
    mwi_free(job->ctx, has_dependents);
    return mwi_ok(job);
}
