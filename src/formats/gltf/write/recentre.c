/* glTF's positions are floats, which are half a metre apart at the Earth's radius. A geometry that
 * would lose its shape in them is moved to its own centre, and a node, whose numbers are doubles,
 * carries it back. */
#include "formats/gltf/write/conform.h"
#include "math/bounds.h"
#include "scene/curve.h"

#include <float.h>
#include <string.h>

#define ALLOWED_SHARE 1e-6 /* of the geometry's diagonal, that narrowing may move a point */

typedef struct shift {
    mwi_vec3 centre;
    bool needed;
} shift;

static bool narrowing_moves(const mw_array *positions, double allowed) {
    if (positions == NULL || positions->view.type != MW_F64) {
        return false;
    }
    for (size_t i = 0; i < positions->view.count; i++) {
        const mwi_vec3 p = mwi_vec3_load(mwi_view_at(&positions->view, i));
        const mwi_vec3 narrowed = {(double)(float)p.x, (double)(float)p.y, (double)(float)p.z};
        if (mwi_length(mwi_sub(p, narrowed)) > allowed) {
            return true;
        }
    }
    return false;
}

static shift choose_shift(const mw_geometry *geometry) {
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_bounds part = mw_mesh_bounds(geometry->parts[i].mesh);
        mwi_bounds_join(&bounds, &part);
    }
    shift chosen = {mwi_bounds_centre(&bounds), false};
    const double diagonal = mwi_length(mwi_bounds_size(&bounds));
    const double worst = (mwi_length(chosen.centre) + diagonal) * (double)FLT_EPSILON / 2;
    for (size_t i = 0; worst > ALLOWED_SHARE * diagonal && i < geometry->part_count; i++) {
        chosen.needed |= narrowing_moves(mwi_mesh_array(geometry->parts[i].mesh, MW_POSITION, 0),
                                         ALLOWED_SHARE * diagonal);
    }
    return chosen;
}

static mw_array *shifted_copy(mwi_job *job, const mw_array *positions, mwi_vec3 centre) {
    mw_array *shifted = mwi_array_convert(job, positions, MW_F64);
    for (size_t i = 0; shifted != NULL && i < shifted->view.count; i++) {
        double *p = (double *)mwi_array_data(shifted) + 3 * i;
        mwi_vec3_store(p, mwi_sub(mwi_vec3_load(p), centre));
    }
    return shifted;
}

static bool shift_parts(mwi_job *job, const mw_geometry *geometry, mwi_vec3 centre) {
    mw_array *before = NULL;
    mw_array *after = NULL;
    for (size_t i = 0; i < geometry->part_count && mwi_ok(job); i++) {
        mw_array *positions = mwi_mesh_array(geometry->parts[i].mesh, MW_POSITION, 0);
        if (positions != NULL && positions != before) {
            mwi_array_replace(&before, mwi_array_retain(positions));
            mwi_array_replace(&after, shifted_copy(job, positions, centre));
        }
        mw_mesh *mesh = positions != NULL ? mwi_gltf_edit_part(job, &geometry->parts[i]) : NULL;
        if (mesh != NULL) {
            mwi_streams_put(job, &mesh->streams, MW_POSITION, 0, mwi_array_retain(after));
        }
    }
    mwi_array_release(before);
    mwi_array_release(after);
    return mwi_ok(job);
}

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

/* Instances turn the offset, each its own way. Their translations are floats too, so the node takes
 * the first one's, which replaces `*offset`. */
static bool shift_instances(mwi_job *job, mw_scene *scene, mw_node *node, mwi_vec3 *offset) {
    mw_array *translations = mwi_array_create(job, MW_F64, 3, node->instance_count);
    const mwi_vec3 centre = *offset;
    for (size_t i = 0; translations != NULL && i < node->instance_count; i++) {
        const mw_transform instance = mwi_node_instance(job->ctx, node, i);
        const mwi_matrix matrix = mwi_matrix_compose(&instance);
        const mwi_vec3 place = mwi_matrix_point(&matrix, centre);
        *offset = i == 0 ? place : *offset;
        mwi_vec3_store((double *)mwi_array_data(translations) + 3 * i, mwi_sub(place, *offset));
    }
    return translations != NULL && set_instance_translations(job, scene, node, translations);
}

static bool shift_in_place(mwi_job *job, mw_scene *scene, mw_index index, mwi_vec3 offset) {
    mw_node *node = &scene->nodes.items[index];
    mwi_matrix matrix = mwi_node_matrix(node);
    mwi_vec3_store(matrix.m + 12, mwi_matrix_point(&matrix, offset));
    if (node->matrix != NULL) {
        return mwi_node_set_matrix(job, scene, index, &matrix);
    }
    mwi_vec3_store(node->transform.translation, mwi_matrix_column(&matrix, 3));
    return true;
}

static bool shift_by_child(mwi_job *job, mw_scene *scene, mw_index index, mwi_vec3 offset) {
    const mw_index child =
        mwi_gltf_add_carrier(job, scene, index, scene->nodes.items[index].geometry);
    if (child == MW_NONE) {
        return false;
    }
    mwi_node_move_geometry(&scene->nodes.items[index], &scene->nodes.items[child]);
    mwi_vec3_store(scene->nodes.items[child].transform.translation, offset);
    return true;
}

/* Which nodes have more than their geometry depending on their transform. The caller frees it. */
static bool *find_busy_nodes(mwi_job *job, const mw_scene *scene) {
    bool *busy = mwi_alloc(job, scene->nodes.count, sizeof *busy);
    for (size_t i = 0; busy != NULL && i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        busy[i] = node->first_child != MW_NONE || node->camera != MW_NONE || node->light != MW_NONE;
    }
    for (size_t i = 0; busy != NULL && i < scene->skins.count; i++) {
        for (size_t k = 0; k < scene->skins.items[i].joint_count; k++) {
            busy[scene->skins.items[i].joints[k]] = true;
        }
    }
    for (size_t i = 0; busy != NULL && i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->channel_count; k++) {
            const mwi_node_target target = mwi_channel_target(scene, &clip->channels[k]);
            if (target.node != MW_NONE && target.property <= MW_SCALE) {
                busy[target.node] = true;
            }
        }
    }
    return busy;
}

/* A skin ignores its node, so there the bind matrices carry the offset. */
static bool shift_binds(mwi_job *job, mw_skin *skin, mwi_vec3 centre) {
    mw_array *binds = mwi_array_create(job, MW_F64, 16, skin->joint_count);
    if (binds == NULL) {
        return false;
    }
    binds->columns = 4;
    for (size_t i = 0; i < skin->joint_count; i++) {
        mwi_matrix *bind = (mwi_matrix *)mwi_array_data(binds) + i;
        *bind = mwi_matrix_identity();
        if (skin->inverse_binds != NULL) {
            mwi_view_read(job->ctx, &skin->inverse_binds->view, i, 1, bind->m);
        }
        mwi_vec3_store(bind->m + 12, mwi_matrix_point(bind, centre));
    }
    mwi_array_replace(&skin->inverse_binds, binds);
    return true;
}

static bool shift_nodes(mwi_job *job, mw_scene *scene, const shift *shifts) {
    const size_t node_count = scene->nodes.count;
    bool *busy = find_busy_nodes(job, scene);
    for (mw_index i = 0; busy != NULL && i < node_count && mwi_ok(job); i++) {
        mw_node *node = &scene->nodes.items[i];
        if (node->geometry == MW_NONE || !shifts[node->geometry].needed) {
            continue;
        }
        mwi_vec3 offset = shifts[node->geometry].centre;
        if (node->skin != MW_NONE) {
            shift_binds(job, &scene->skins.items[node->skin], offset);
        } else if (node->instance_count == 0 || shift_instances(job, scene, node, &offset)) {
            (busy[i] ? shift_by_child : shift_in_place)(job, scene, i, offset);
        }
    }
    mwi_free(job->ctx, busy);
    return mwi_ok(job);
}

/* It takes a node that shows the geometry to carry it back, or a skin that serves no other node. */
static bool choose_shifts(const mw_scene *scene, shift *shifts, size_t *skin_users) {
    for (size_t i = 0; i < scene->nodes.count; i++) {
        if (scene->nodes.items[i].geometry != MW_NONE) {
            shifts[scene->nodes.items[i].geometry].needed = true;
        }
        if (scene->nodes.items[i].skin != MW_NONE) {
            skin_users[scene->nodes.items[i].skin]++;
        }
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        if (scene->nodes.items[i].skin != MW_NONE && skin_users[scene->nodes.items[i].skin] > 1) {
            shifts[scene->nodes.items[i].geometry].needed = false;
        }
    }
    bool any = false;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        shifts[i] = shifts[i].needed ? choose_shift(&scene->geometries.items[i]) : shifts[i];
        any |= shifts[i].needed;
    }
    return any;
}

bool mwi_gltf_recentre(mwi_job *job, mw_scene *scene) {
    shift *shifts = mwi_alloc_zeroed(job, scene->geometries.count, sizeof *shifts);
    size_t *skin_users = mwi_alloc_zeroed(job, scene->skins.count, sizeof *skin_users);
    if (shifts != NULL && skin_users != NULL && choose_shifts(scene, shifts, skin_users)) {
        for (size_t i = 0; i < scene->geometries.count && mwi_ok(job); i++) {
            if (shifts[i].needed) {
                shift_parts(job, &scene->geometries.items[i], shifts[i].centre);
            }
        }
        shift_nodes(job, scene, shifts);
    }
    mwi_free(job->ctx, shifts);
    mwi_free(job->ctx, skin_users);
    return mwi_ok(job);
}
