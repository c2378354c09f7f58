/* The humanoid that a VRM file declares: VRMC_vrm in version 1.0, and VRM before that. */
#include "base/json.h"
#include "rig/humanoid/joint_tree.h"

static mwi_json_value *list_of(const mwi_json *json, mwi_json_value *root, const char *extension) {
    mwi_json_value *object =
        mwi_json_enter(json, mwi_json_enter(json, root, "extensions"), extension);
    return mwi_json_take(json, mwi_json_enter(json, object, "humanoid"), "humanBones");
}

static mw_index node_of(const mwi_json *json, mwi_json_value *entry, const mw_scene *scene) {
    const uint64_t node = mwi_json_unsigned(json, mwi_json_take(json, entry, "node"), MW_NONE);
    return node < scene->nodes.count ? (mw_index)node : MW_NONE;
}

/* Before 1.0, a thumb's bones were named as a finger's are. */
static const char *old_name(mwi_human_bone bone) {
    static const char *const thumbs[2][2] = {{"leftThumbProximal", "leftThumbIntermediate"},
                                             {"rightThumbProximal", "rightThumbIntermediate"}};
    const size_t side = bone >= MWI_RIGHT_THUMB;
    const size_t place = (size_t)bone - (size_t)mwi_human_sided(MWI_LEFT_THUMB, side);
    return place < 2 ? thumbs[side][place] : mwi_human_bone_name(bone);
}

static void read_bones(const mwi_json *json, mwi_json_value *root, const mw_scene *scene,
                       mw_index *nodes) {
    mwi_json_value *members =
        mwi_json_expect(json, list_of(json, root, "VRMC_vrm"), MWI_JSON_OBJECT);
    mwi_json_value *list = mwi_json_expect(json, list_of(json, root, "VRM"), MWI_JSON_ARRAY);
    for (mwi_human_bone bone = MWI_HIPS; bone < MWI_HUMAN_BONES; bone++) {
        mwi_json_value *entry = mwi_json_enter(json, members, mwi_human_bone_name(bone));
        MWI_JSON_EACH (element, list) {
            mwi_json_value *object = mwi_json_expect(json, element, MWI_JSON_OBJECT);
            const mwi_json_value *name = mwi_json_peek(json, object, "bone");
            if (entry == NULL && name != NULL && mwi_json_equals(json, name, old_name(bone))) {
                entry = object;
            }
        }
        nodes[bone] = node_of(json, entry, scene);
    }
}

bool mwi_read_vrm_bones(mwi_job *job, const mw_scene *scene, mw_index *nodes) {
    const char *text = mw_scene_json(scene);
    if (text == NULL || strstr(text, "humanBones") == NULL) {
        return true;
    }

    /* A faulty extension is no error, since the names or the shape may serve. */
    mwi_job trial = mwi_job_trial(job);
    mwi_json json = {0};
    mwi_json_value *root = mwi_json_parse(&trial, &json, text, strlen(text), 0);
    if (root != NULL) {
        read_bones(&json, root, scene, nodes);
    }
    mwi_json_free(&json);
    mwi_job_abandon(job, &trial);
    return mwi_ok(job);
}
