/* Nodes, their hierarchy, glTF's scenes, and skins. */
#include "scene/nodes.h"
#include "base/number.h"
#include "formats/gltf/read/reader.h"
#include "mesh/influences.h"

static void read_matrix(mwi_gltf_reader *r, mwi_json_value *value, mw_index index) {
    static const double last_row[4] = {0, 0, 0, 1};
    double numbers[16];
    if (!mwi_json_doubles(&r->json, value, numbers, 16)) {
        return;
    }
    for (size_t column = 0; column < 4; column++) {
        if (fabs(numbers[4 * column + 3] - last_row[column]) > 1e-5) {
            mwi_json_set_error(&r->json, value, MW_ERROR_MALFORMED,
                               "its last row must be 0, 0, 0, 1 (the order is column by column)");
        }
    }
    const mwi_matrix matrix = mwi_matrix_load(numbers);
    mwi_node_set_matrix(r->job, r->scene, index, &matrix);
}

/* A quaternion of nearly unit length is kept exactly. Whatever uses it normalizes it. */
static void read_rotation(mwi_gltf_reader *r, mwi_json_value *value, double *rotation) {
    if (!mwi_json_doubles(&r->json, value, rotation, 4)) {
        return;
    }
    const double length = mwi_quat_length(mwi_quat_load(rotation));
    if (fabs(length - 1) > MWI_GLTF_QUATERNION_TOLERANCE) {
        mwi_json_warn(&r->json, value, "value-mended", "had a length of %s, and was made unit",
                      mwi_show(length).text);
    }
    if (fabs(length - 1) > 1e-6) {
        mwi_quat_store(rotation, mwi_quat_unit(mwi_quat_load(rotation)));
    }
}

static void read_transform(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    const mwi_json *json = &r->json;
    mw_transform *transform = &r->scene->nodes.items[index].transform;
    mwi_json_value *matrix = mwi_json_take(json, object, "matrix");
    mwi_json_value *translation = mwi_json_take(json, object, "translation");
    mwi_json_value *rotation = mwi_json_take(json, object, "rotation");
    mwi_json_value *scale = mwi_json_take(json, object, "scale");
    if (matrix == NULL) {
        mwi_json_doubles(json, translation, transform->translation, 3);
        read_rotation(r, rotation, transform->rotation);
        mwi_json_doubles(json, scale, transform->scale, 3);
        return;
    }
    if (translation != NULL || rotation != NULL || scale != NULL) {
        mwi_json_warn(json, object, "data-dropped",
                      "has a matrix, so its translation, rotation and scale were dropped");
    }
    read_matrix(r, matrix, index);
}

static void read_children(mwi_gltf_reader *r, mwi_json_value *object, mw_index parent) {
    mw_scene *scene = r->scene;
    mwi_json_value *list = mwi_gltf_list(r, object, "children");
    MWI_JSON_EACH (value, list) {
        const mw_index child = mwi_gltf_index(r, value, scene->nodes.count, "node");
        if (child == MW_NONE) {
            return;
        }
        const mw_index earlier = scene->nodes.items[child].parent;
        if (earlier == MW_NONE) {
            mwi_node_link(scene, parent, child);
        } else if (earlier == parent) {
            mwi_json_warn(&r->json, value, "value-mended", "node %u was listed twice", child);
        } else {
            mwi_json_set_error(&r->json, value, MW_ERROR_MALFORMED,
                               "node %u has two parents, %u and %u, but nodes must form trees with "
                               "no cycles",
                               child, earlier, parent);
        }
    }
}

static bool check_instances(mwi_gltf_reader *r, mwi_json_value *accessor, const char *name,
                            mw_array *values, const mw_node *node) {
    const bool rotation = strcmp(name, "ROTATION") == 0;
    const bool moves = rotation || strcmp(name, "TRANSLATION") == 0 || strcmp(name, "SCALE") == 0;
    if (values->view.count == 0) {
        return mwi_json_fail(&r->json, accessor, "has no instances");
    }
    if (node->instance_count > 0 && values->view.count != node->instance_count) {
        return mwi_json_fail(&r->json, accessor, "has %zu instances, where the others have %zu",
                             values->view.count, node->instance_count);
    }
    return !moves || (mwi_gltf_require_shape(r, accessor, values, rotation ? 4 : 3) &&
                      mwi_gltf_require_finite(r, accessor, values));
}

static void read_instances(mwi_gltf_reader *r, mwi_json_value *object, mw_node *node) {
    const mwi_json *json = &r->json;
    mwi_arena *arena = r->scene->arena;
    mwi_json_value *extension = mwi_gltf_extension(r, object, MWI_INSTANCING);
    mwi_json_value *attributes =
        mwi_json_expect(json, mwi_json_take(json, extension, "attributes"), MWI_JSON_OBJECT);
    MWI_JSON_EACH_KEY (key, attributes) {
        const char *name = mwi_json_string(json, key, arena);
        mw_array *values = mwi_gltf_claim_array(r, key + 1);
        if (name == NULL || values == NULL || !check_instances(r, key + 1, name, values, node)) {
            return;
        }
        mw_instance_attribute *attribute =
            MWI_APPEND(r->job, arena, node->instance_attributes, node->instance_attribute_count);
        if (attribute != NULL) {
            *attribute = (mw_instance_attribute){name, mwi_array_retain(values)};
            node->instance_count = values->view.count;
        }
    }
}

/* An explicit `"visible": true` is passed through, since a clip may animate that property. */
static bool read_hidden(mwi_gltf_reader *r, mwi_json_value *object) {
    const mwi_json *json = &r->json;
    mwi_json_value *extension =
        mwi_json_peek(json, mwi_json_peek(json, object, "extensions"), MWI_VISIBILITY);
    if (mwi_json_bool(json, mwi_json_peek(json, extension, "visible"), true)) {
        return false;
    }
    mwi_json_take(json, mwi_gltf_extension(r, object, MWI_VISIBILITY), "visible");
    return true;
}

static void read_node(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    mw_node *node = &r->scene->nodes.items[index];
    read_transform(r, object, index);
    read_children(r, object, index);
    node->geometry = mwi_gltf_link(r, object, "mesh", MW_GEOMETRIES);
    node->skin = mwi_gltf_link(r, object, "skin", MW_SKINS);
    node->camera = mwi_gltf_link(r, object, "camera", MW_CAMERAS);
    node->weights = mwi_gltf_read_weights(r, object, mwi_node_target_count(r->scene, node));
    if (mwi_json_enter(&r->json, object, "extensions") != NULL) {
        node->light =
            mwi_gltf_link(r, mwi_gltf_extension(r, object, MWI_LIGHTS), "light", MW_LIGHTS);
        node->hidden = read_hidden(r, object);
        read_instances(r, object, node);
    }
    mwi_gltf_read_name_and_json(r, object, &node->name, &node->json);
}

static bool refuse_cycles(mwi_gltf_reader *r, const mw_index *root_of) {
    const mw_index node = mwi_nodes_find_cycle(r->scene, root_of);
    return node == MW_NONE ||
           mwi_fail(r->job, MW_ERROR_MALFORMED,
                    "/nodes/%u: the node is its own ancestor: the children form a cycle", node);
}

/* `last_stage` tells for each node which stage listed it last. */
static void read_stage(mwi_gltf_reader *r, mwi_json_value *object, mw_index index,
                       const mw_index *root_of, mw_index *last_stage) {
    mwi_json_value *list = mwi_gltf_list(r, object, "nodes");
    MWI_JSON_EACH (value, list) {
        const mw_index node = mwi_gltf_index(r, value, r->scene->nodes.count, "node");
        if (node == MW_NONE) {
            return;
        }
        if (root_of[node] != node || last_stage[node] == index) {
            mwi_json_warn(&r->json, value, "value-mended",
                          "node %u is not a root or is listed twice; its tree is shown once", node);
        }
        if (last_stage[root_of[node]] != index) {
            last_stage[root_of[node]] = index;
            mwi_stage_add_root(r->job, r->scene, index, root_of[node]);
        }
    }
    mw_stage *stage = &r->scene->stages.items[index];
    mwi_gltf_read_name_and_json(r, object, &stage->name, &stage->json);
}

static void read_stages(mwi_gltf_reader *r, const mw_index *root_of) {
    mw_index *last_stage = mwi_alloc(r->job, r->scene->nodes.count, sizeof *last_stage);
    if (last_stage == NULL) {
        return;
    }
    memset(last_stage, 0xff, r->scene->nodes.count * sizeof *last_stage);
    mwi_json_value *list = mwi_gltf_list(r, r->root, "scenes");
    mw_index index = 0;
    MWI_JSON_EACH (object, list) {
        read_stage(r, mwi_json_expect(&r->json, object, MWI_JSON_OBJECT), index++, root_of,
                   last_stage);
    }
    r->scene->chosen_stage = mwi_gltf_link(r, r->root, "scene", MW_STAGES);
    mwi_free(r->job->ctx, last_stage);
}

bool mwi_gltf_read_nodes(mwi_gltf_reader *r) {
    for (size_t i = 0; i < r->scene->nodes.count; i++) {
        r->scene->nodes.items[i] = mwi_default_node();
    }
    if (!mwi_gltf_read_each(r, mwi_gltf_list(r, r->root, "nodes"), read_node)) {
        return false;
    }
    mw_index *root_of = mwi_nodes_find_tops(r->job, r->scene);
    if (root_of != NULL && refuse_cycles(r, root_of)) {
        read_stages(r, root_of);
    }
    mwi_free(r->job->ctx, root_of);
    return mwi_ok(r->job);
}

static void read_inverse_binds(mwi_gltf_reader *r, mwi_json_value *accessor, mw_skin *skin) {
    mw_array *matrices = mwi_gltf_claim_array(r, accessor);
    if (matrices == NULL || !mwi_gltf_require_shape(r, accessor, matrices, 16) ||
        !mwi_gltf_require_finite(r, accessor, matrices)) {
        return;
    }
    if (matrices->view.count < skin->joint_count) {
        mwi_json_set_error(&r->json, accessor, MW_ERROR_MALFORMED,
                           "has %zu matrices for %zu joints", matrices->view.count,
                           skin->joint_count);
    }
    skin->inverse_binds = mwi_array_retain(matrices);
}

static void read_skin(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    mw_skin *skin = &r->scene->skins.items[index];
    mwi_json_value *joints = mwi_gltf_list(r, object, "joints");
    if (mwi_json_count(joints) == 0) {
        mwi_json_set_error(&r->json, object, MW_ERROR_MALFORMED, "has 0 joints, and needs one");
        return;
    }
    if (joints->size > UINT16_MAX) {
        mwi_json_set_error(&r->json, object, MW_ERROR_LIMIT, "has %u joints, and the limit is %d",
                           joints->size, UINT16_MAX);
        return;
    }
    skin->joints = mwi_arena_array(r->job, r->scene->arena, NULL, joints->size, sizeof(mw_index));
    MWI_JSON_EACH (joint, skin->joints != NULL ? joints : NULL) {
        skin->joints[skin->joint_count++] = mwi_gltf_index(r, joint, r->scene->nodes.count, "node");
    }
    read_inverse_binds(r, mwi_json_take(&r->json, object, "inverseBindMatrices"), skin);
    skin->skeleton = mwi_gltf_link(r, object, "skeleton", MW_NODES);
    mwi_gltf_read_name_and_json(r, object, &skin->name, &skin->json);
}

static bool check_joints(mwi_job *job, const mw_scene *scene, const mw_node *node) {
    const mw_geometry *geometry = &scene->geometries.items[node->geometry];
    const size_t joint_count = scene->skins.items[node->skin].joint_count;
    for (size_t part = 0; part < geometry->part_count; part++) {
        mwi_bad_joint bad;
        if (mwi_influences_find_bad_joint(geometry->parts[part].mesh, joint_count, &bad)) {
            return mwi_fail(job, MW_ERROR_MALFORMED,
                            "/meshes/%u/primitives/%zu/attributes/JOINTS_%u: vertex %zu uses "
                            "joint %u%s, which is out of range: skin %u has %zu",
                            node->geometry, part, bad.set, bad.vertex, bad.joint,
                            bad.joint == MWI_GLTF_NO_JOINT ? " or more, or a negative one" : "",
                            node->skin, joint_count);
        }
    }
    return true;
}

bool mwi_gltf_read_skins(mwi_gltf_reader *r) {
    bool sound = mwi_gltf_read_each(r, mwi_gltf_list(r, r->root, "skins"), read_skin);
    for (size_t i = 0; sound && i < r->scene->nodes.count; i++) {
        const mw_node *node = &r->scene->nodes.items[i];
        sound = node->skin == MW_NONE || node->geometry == MW_NONE ||
                check_joints(r->job, r->scene, node);
    }
    return sound;
}
