/* Skeleton files: {"bones": [{"name", "parent", "head", "tail", "roll", "was"}]}, where "was" is a
 * bone's former name. */
#include "rig/skeleton.h"

#include "base/json_file.h"

static void read_end(const mwi_json *json, mwi_json_value *object, const mw_bone *bone,
                     const char *key, double end[3]) {
    if (!mwi_json_doubles(json, mwi_json_take(json, object, key), end, 3)) {
        mwi_json_set_error(json, object, MW_ERROR_MALFORMED, "bone \"%s\" has no \"%s\"",
                           mwi_name_or_empty(bone->name), key);
    }
}

static void read_bone(const mwi_json_file *file, mwi_json_value *object, const mwi_names *names,
                      mw_bone *bone) {
    const mwi_json *json = &file->json;
    mwi_json_value *parent = mwi_json_take(json, object, "parent");
    const char *parent_name = mwi_json_string(json, parent, file->arena);
    bone->parent = mwi_names_match(names, parent_name);
    if (parent_name != NULL && bone->parent == MW_NONE) {
        mwi_json_set_error(json, parent, MW_ERROR_MALFORMED,
                           "bone \"%s\" has the unknown parent \"%s\"", bone->name, parent_name);
    }
    read_end(json, object, bone, "head", bone->head);
    read_end(json, object, bone, "tail", bone->tail);
    bone->roll_degrees = mwi_json_double(json, mwi_json_take(json, object, "roll"), 0);
}

/* The names come first, since a parent may be later in the list. */
static bool read_bones(mwi_job *job, const mwi_json_file *file, mwi_json_value *list,
                       mw_bone *bones) {
    const mwi_json *json = &file->json;
    mwi_names names = {0};
    mw_index count = 0;
    MWI_JSON_EACH (element, list) {
        mwi_json_value *object = mwi_json_expect(json, element, MWI_JSON_OBJECT);
        const char *name =
            mwi_json_string(json, mwi_json_require(json, object, "name"), file->arena);
        mwi_names_add(job, &names, name, count);
        bones[count++].name = name;
    }
    MWI_JSON_EACH (object, list) {
        if (mwi_ok(job)) {
            read_bone(file, object, &names, bones++);
        }
    }
    mwi_names_free(job->ctx, &names);
    return mwi_ok(job);
}

static void read_former_names(mwi_job *job, const mwi_json *json, mwi_json_value *list,
                              mw_skeleton *skeleton) {
    const char **names = mwi_arena_alloc(job, skeleton->arena, skeleton->count, sizeof *names);
    skeleton->former_names = names;
    MWI_JSON_EACH (object, list) {
        if (names != NULL) {
            *names++ = mwi_json_string(json, mwi_json_take(json, object, "was"), skeleton->arena);
            mwi_json_warn_of_unknown_keys(json, object);
        }
    }
}

static mw_skeleton *read_skeleton(mwi_job *job, const mwi_json_file *file) {
    const mwi_json *json = &file->json;
    mwi_json_value *list =
        mwi_json_expect(json, mwi_json_require(json, file->root, "bones"), MWI_JSON_ARRAY);
    mwi_json_warn_of_unknown_keys(json, file->root);
    const size_t count = mwi_json_count(list);
    mw_bone *bones = mwi_arena_alloc(job, file->arena, count, sizeof *bones);
    if (!mwi_ok(job) || !read_bones(job, file, list, bones)) {
        return NULL;
    }
    mw_skeleton *skeleton = mwi_skeleton_create_from_file(job, bones, count);
    if (skeleton != NULL) {
        read_former_names(job, json, list, skeleton);
    }
    return skeleton;
}

static mw_skeleton *load(mwi_job *job, mwi_blob *bytes, mw_error *err) {
    mwi_json_file file;
    mw_skeleton *skeleton =
        mwi_json_file_open(job, &file, bytes) ? read_skeleton(job, &file) : NULL;
    mwi_json_file_close(&file);
    return mwi_skeleton_finish(job, skeleton, err);
}

mw_skeleton *mw_skeleton_load(mw_context *ctx, const char *path, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, path);
    return load(&job, mwi_file_read_input(&job, path, MWI_FILE_JSON), err);
}

mw_skeleton *mw_skeleton_load_memory(mw_context *ctx, const void *data, size_t size,
                                     const char *name, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, name != NULL ? name : "(memory)");
    return load(&job, mwi_file_from_memory(&job, data, size), err);
}

static void write_bone(mwi_json_writer *writer, const mw_skeleton *skeleton, const mw_bone *bone) {
    mwi_json_open_object(writer, NULL);
    mwi_json_put_string(writer, "name", bone->name);
    if (bone->parent != MW_NONE) {
        mwi_json_put_string(writer, "parent", skeleton->bones[bone->parent].name);
    } else {
        mwi_json_put_key(writer, "parent");
        mwi_text_put(&writer->text, "null");
    }
    mwi_json_put_doubles(writer, "head", bone->head, 3);
    mwi_json_put_doubles(writer, "tail", bone->tail, 3);
    mwi_json_put_double(writer, "roll", bone->roll_degrees);
    const char *former_name = mwi_bone_former_name(skeleton, (size_t)(bone - skeleton->bones));
    if (former_name != NULL) {
        mwi_json_put_string(writer, "was", former_name);
    }
    mwi_json_close(writer);
}

static mw_status save(const mw_skeleton *skeleton, const char *path, mw_bytes *memory,
                      mw_error *err) {
    mwi_job job = mwi_job_begin(skeleton->ctx, path);
    mwi_json_writer writer;
    mwi_json_file_begin(&job, &writer);
    mwi_json_open_array(&writer, "bones");
    for (size_t i = 0; i < skeleton->count; i++) {
        write_bone(&writer, skeleton, &skeleton->bones[i]);
    }
    mwi_json_close(&writer);
    mwi_json_file_end(&writer, path, memory);
    return mwi_job_end(&job, err);
}

mw_status mw_skeleton_save(const mw_skeleton *skeleton, const char *path, mw_error *err) {
    return save(skeleton, path, NULL, err);
}

mw_status mw_skeleton_save_memory(const mw_skeleton *skeleton, mw_bytes *out, mw_error *err) {
    return save(skeleton, NULL, out, err);
}
