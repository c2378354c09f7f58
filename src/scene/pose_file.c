/* Pose files: {"bones": {NAME: {"translation", "rotation", "scale"}}}. */
#include "scene/pose.h"

#include "base/json_file.h"
#include "base/names.h"
#include "base/number.h"
#include "scene/matching.h"

#include <math.h>
#include <stdio.h>

/* Which node a name means: a joint before any other, and otherwise the first. */
typedef struct directory {
    const mw_scene *scene;
    mwi_names names;
    bool *is_joint;
    bool *has_rival; /* another node of the same rank has this name */
} directory;

static void enter_nodes(mwi_job *job, directory *d, bool joints) {
    for (mw_index node = 0; node < d->scene->nodes.count && mwi_ok(job); node++) {
        const char *name = d->is_joint[node] == joints ? d->scene->nodes.items[node].name : NULL;
        const mw_index earlier = mwi_names_get(&d->names, name);
        if (earlier != MW_NONE) {
            d->has_rival[earlier] |= d->is_joint[earlier] == joints;
        }
        mwi_names_add(job, &d->names, name, node);
    }
}

/* Close it even on failure. */
static bool open_directory(mwi_job *job, const mw_scene *scene, directory *d) {
    *d = (directory){.scene = scene,
                     .is_joint = mwi_alloc_zeroed(job, scene->nodes.count, sizeof(bool)),
                     .has_rival = mwi_alloc_zeroed(job, scene->nodes.count, sizeof(bool))};
    if (d->is_joint == NULL || d->has_rival == NULL) {
        return false;
    }
    for (size_t i = 0; i < scene->skins.count; i++) {
        for (size_t k = 0; k < scene->skins.items[i].joint_count; k++) {
            d->is_joint[scene->skins.items[i].joints[k]] = true;
        }
    }
    enter_nodes(job, d, true);
    enter_nodes(job, d, false);
    return mwi_ok(job);
}

static void close_directory(const mw_context *ctx, directory *d) {
    mwi_names_free(ctx, &d->names);
    mwi_free(ctx, d->is_joint);
    mwi_free(ctx, d->has_rival);
}

/* A node without a unique name can be given by its index. */
static mw_index look_up(const directory *d, const char *name) {
    const mw_index named = mwi_names_match(&d->names, name);
    if (named != MW_NONE || name == NULL || name[0] == '\0') {
        return named;
    }
    const char *end = name + strlen(name);
    uint64_t number = 0;
    const bool numbered =
        mwi_read_unsigned(name, end, &number) == end && number < d->scene->nodes.count;
    return numbered ? (mw_index)number : MW_NONE;
}

static void refuse_bone(const mwi_json *json, mwi_json_value *place, const mw_scene *scene,
                        const char *name) {
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const char *own = scene->nodes.items[i].name;
        if (own != NULL && mwi_names_alike_in_any_case(mwi_bare_name(own), mwi_bare_name(name))) {
            mwi_json_set_error(json, place, MW_ERROR_ARGUMENT,
                               "the model has no bone \"%s\", but has \"%s\"", name, own);
            return;
        }
    }
    mwi_json_set_error(json, place, MW_ERROR_ARGUMENT, "the model has no bone \"%s\"", name);
}

/* Normalising would hide the mistake of giving an axis and degrees, such as [1, 0, 0, 45]. */
static void read_rotation(const mwi_json *json, mwi_json_value *value, double rotation[4]) {
    const double least_angle = 5;
    mwi_json_doubles(json, value, rotation, 4);
    double largest = 0;
    for (size_t i = 0; i < 4; i++) {
        largest = fmax(largest, fabs(rotation[i]));
    }
    if (largest >= least_angle) {
        mwi_json_warn(json, value, "value-mended",
                      "this was read as a quaternion x, y, z, w, in which %s is no angle",
                      mwi_show(largest).text);
    }
}

static mw_transform read_transform(const mwi_json *json, mwi_json_value *object, const char *name) {
    mw_transform bone = mwi_transform_identity();
    mwi_json_doubles(json, mwi_json_take(json, object, "translation"), bone.translation, 3);
    read_rotation(json, mwi_json_take(json, object, "rotation"), bone.rotation);
    mwi_json_doubles(json, mwi_json_take(json, object, "scale"), bone.scale, 3);
    mwi_json_warn_of_unknown_keys(json, object);
    if (!mwi_transform_is_regular(&bone)) {
        mwi_json_set_error(json, object, MW_ERROR_MALFORMED,
                           "the pose of bone \"%s\" is singular: its scale or rotation is zero, "
                           "or out of range",
                           name);
    }
    return bone;
}

static void read_bones(const mwi_json_file *file, const directory *d, mw_transform *bones) {
    const mwi_json *json = &file->json;
    mwi_json_value *all =
        mwi_json_expect(json, mwi_json_require(json, file->root, "bones"), MWI_JSON_OBJECT);
    mwi_json_warn_of_unknown_keys(json, file->root);
    mwi_map seen = {0};
    MWI_JSON_EACH_KEY (key, all) {
        const char *name = mwi_name_or_empty(mwi_json_string(json, key, file->arena));
        const mw_index node = look_up(d, name);
        if (node == MW_NONE) {
            refuse_bone(json, key + 1, d->scene, name);
            break;
        }
        if (d->has_rival[node] && mwi_names_match(&d->names, name) == node) {
            mwi_json_warn(json, key + 1, "bone-ambiguous",
                          "several nodes are named \"%s\", and only node %u was posed", name, node);
        }
        if (mwi_map_get(&seen, node) != MW_NONE) {
            mwi_json_warn(json, key + 1, "bone-ambiguous",
                          "bone \"%s\" is given again, and only the last counts", name);
        }
        mwi_map_set(json->job, &seen, node, node);
        bones[node] = read_transform(json, mwi_json_expect(json, key + 1, MWI_JSON_OBJECT), name);
    }
    mwi_map_free(json->job->ctx, &seen);
}

static mw_status load(mwi_job *job, mw_pose *pose, mwi_blob *bytes, mw_error *err) {
    mwi_json_file file;
    directory d = {0};
    mw_transform *bones = NULL;
    if (mwi_json_file_open(job, &file, bytes) && open_directory(job, pose->scene, &d)) {
        bones = mwi_pose_copy_bones(job, pose);
    }
    if (bones != NULL) {
        read_bones(&file, &d, bones);
    }
    if (mwi_job_flush(job)) {
        mwi_pose_adopt_bones(pose, bones);
    } else {
        mwi_free(job->ctx, bones);
    }
    close_directory(job->ctx, &d);
    mwi_json_file_close(&file);
    return mwi_job_end(job, err);
}

mw_status mw_pose_load_bones(mw_pose *pose, const char *path, mw_error *err) {
    mwi_job job = mwi_job_begin(pose->scene->ctx, path);
    return load(&job, pose, mwi_file_read_input(&job, path, MWI_FILE_JSON), err);
}

mw_status mw_pose_load_bones_memory(mw_pose *pose, const void *data, size_t size, const char *name,
                                    mw_error *err) {
    mwi_job job = mwi_job_begin(pose->scene->ctx, name != NULL ? name : "(memory)");
    return load(&job, pose, mwi_file_from_memory(&job, data, size), err);
}

static void write_bone(mwi_json_writer *writer, const directory *d, mw_index node,
                       const mw_transform *bone) {
    char number[16];
    snprintf(number, sizeof number, "%u", node);
    const char *name = d->scene->nodes.items[node].name;
    const char *key = mwi_names_get(&d->names, name) == node && !d->has_rival[node] ? name : number;
    if (look_up(d, key) != node) {
        mwi_set_error(writer->text.job, MW_ERROR_ARGUMENT,
                      "node %u has no name of its own, and its number is another's name", node);
    }
    mwi_json_open_object(writer, key);
    mwi_json_put_doubles(writer, "translation", bone->translation, 3);
    mwi_json_put_doubles(writer, "rotation", bone->rotation, 4);
    mwi_json_put_doubles(writer, "scale", bone->scale, 3);
    mwi_json_close(writer);
}

static mw_status save(const mw_pose *pose, const char *path, mw_bytes *memory, mw_error *err) {
    mwi_job job = mwi_job_begin(pose->scene->ctx, path);
    mwi_json_writer writer;
    mwi_json_file_begin(&job, &writer);
    mwi_json_open_object(&writer, "bones");
    directory d;
    const size_t count = open_directory(&job, pose->scene, &d) ? pose->scene->nodes.count : 0;
    for (mw_index node = 0; node < count; node++) {
        if (mwi_pose_has_bone(pose, node)) {
            write_bone(&writer, &d, node, &pose->bones[node]);
        }
    }
    close_directory(job.ctx, &d);
    mwi_json_close(&writer);
    mwi_json_file_end(&writer, path, memory);
    return mwi_job_end(&job, err);
}

mw_status mw_pose_save_bones(const mw_pose *pose, const char *path, mw_error *err) {
    return save(pose, path, NULL, err);
}

mw_status mw_pose_save_bones_memory(const mw_pose *pose, mw_bytes *out, mw_error *err) {
    return save(pose, NULL, out, err);
}
