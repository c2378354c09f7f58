#include "formats/gltf/read/reader.h"
#include "mesh/influences.h"

static void read_inverse_binds(mwi_gltf_reader *r, mwi_json_value *place, mw_skin *skin) {
    mw_array *matrices = mwi_gltf_claim_array(r, place);
    if (matrices == NULL || !mwi_gltf_require_shape(r, place, matrices, 16) ||
        !mwi_gltf_require_finite(r, place, matrices)) {
        return;
    }
    if (matrices->view.count < skin->joint_count) {
        mwi_json_set_error(&r->json, place, MW_ERROR_MALFORMED, "has %zu matrices for %zu joints",
                           matrices->view.count, skin->joint_count);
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
    mwi_gltf_read_rest(r, object, &skin->name, &skin->json);
}

static bool check_joints(mwi_job *job, const mw_scene *scene, const mw_node *node) {
    const mw_geometry *geometry = &scene->geometries.items[node->geometry];
    const size_t joint_count = scene->skins.items[node->skin].joint_count;
    for (size_t part = 0; part < geometry->part_count; part++) {
        mwi_stray_joint stray;
        if (mwi_influences_find_stray(geometry->parts[part].mesh, joint_count, &stray)) {
            return mwi_fail(job, MW_ERROR_MALFORMED,
                            "/meshes/%u/primitives/%zu/attributes/JOINTS_%u: vertex %zu uses "
                            "joint %u%s, which is out of range: skin %u has %zu",
                            node->geometry, part, stray.set, stray.vertex, stray.joint,
                            stray.joint == MWI_GLTF_NO_JOINT ? " or more, or a negative one" : "",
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
