/* Bone maps and their files: {"version": 1, "bones": {"SOURCE": "TARGET"}}. */
#include "rig/humanoid/bone_map.h"

#include "base/json_file.h"
#include "base/names.h"

/* The names that a map has used so far. */
typedef struct used_names {
    mwi_names sources, targets;
} used_names;

/* Adds a pair, whose names are in the map's arena. Says in `problem` why it cannot be added. */
static bool add_pair(mwi_text *problem, mw_bone_map *map, used_names *used, mw_bone_pair pair) {
    const mw_index rival = mwi_names_get(&used->targets, pair.target);
    if (pair.source == NULL || pair.source[0] == '\0') {
        mwi_text_put(problem, "a source joint has no name");
    } else if (pair.target != NULL && pair.target[0] == '\0') {
        mwi_text_format(problem, "the target of \"%s\" has no name; use null for none",
                        pair.source);
    } else if (mwi_names_get(&used->sources, pair.source) != MW_NONE) {
        mwi_text_format(problem, "the source \"%s\" is listed twice; keep one", pair.source);
    } else if (rival != MW_NONE) {
        mwi_text_format(problem, "\"%s\" and \"%s\" both drive \"%s\"; keep one",
                        map->pairs[rival].source, pair.source, pair.target);
    } else {
        mwi_names_add(problem->job, &used->sources, pair.source, (mw_index)map->count);
        mwi_names_add(problem->job, &used->targets, pair.target, (mw_index)map->count);
        map->pairs[map->count++] = pair;
        return true;
    }
    return false;
}

static mw_bone_map *begin(mwi_job *job, size_t capacity) {
    mw_bone_map *map = mwi_ok(job) ? mwi_alloc(job, 1, sizeof *map) : NULL;
    if (map != NULL) {
        *map = (mw_bone_map){.ctx = job->ctx, .arena = mwi_arena_create(job, NULL)};
    }
    if (mwi_ok(job) && map != NULL) {
        map->pairs = mwi_arena_alloc(job, map->arena, capacity, sizeof *map->pairs);
    }
    return map;
}

static mw_bone_map *end(mwi_text *problem, mw_bone_map *map, used_names *used) {
    mwi_job *job = problem->job;
    mwi_text_free(problem);
    mwi_names_free(job->ctx, &used->sources);
    mwi_names_free(job->ctx, &used->targets);
    if (!mwi_ok(job)) {
        mw_bone_map_free(map);
        return NULL;
    }
    return map;
}

static mw_bone_map *finish(mwi_job *job, mw_bone_map *map, mw_error *err) {
    if (mwi_job_end(job, err) != MW_OK) {
        mw_bone_map_free(map);
        return NULL;
    }
    return map;
}

mw_bone_map *mwi_bone_map_create(mwi_job *job, const mw_bone_pair *pairs, size_t count) {
    if ((pairs == NULL && count > 0) || count >= MW_NONE) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no list of %zu pairs of joints", count);
        return NULL;
    }
    mw_bone_map *map = begin(job, count);
    mwi_text problem = mwi_text_begin(job);
    used_names used = {0};
    for (size_t i = 0; map != NULL && i < count && mwi_ok(job); i++) {
        const mw_bone_pair pair = {mwi_arena_string(job, map->arena, pairs[i].source),
                                   mwi_arena_string(job, map->arena, pairs[i].target)};
        if (!add_pair(&problem, map, &used, pair)) {
            mwi_set_error(job, MW_ERROR_ARGUMENT, "pair %zu: %s", i, mwi_text_string(&problem));
        }
    }
    return end(&problem, map, &used);
}

mw_bone_map *mw_bone_map_create(mw_context *ctx, const mw_bone_pair *pairs, size_t count,
                                mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    return finish(&job, mwi_bone_map_create(&job, pairs, count), err);
}

void mw_bone_map_free(mw_bone_map *map) {
    if (map != NULL) {
        mwi_arena_release(map->arena);
        mwi_free(map->ctx, map);
    }
}

size_t mw_bone_map_count(const mw_bone_map *map) {
    return map->count;
}

const mw_bone_pair *mw_bone_map_pairs(const mw_bone_map *map) {
    return map->pairs;
}

static mw_bone_map *read_map(mwi_job *job, const mwi_json_file *file) {
    const mwi_json *json = &file->json;
    mwi_json_value *bones =
        mwi_json_expect(json, mwi_json_require(json, file->root, "bones"), MWI_JSON_OBJECT);
    mwi_json_warn_of_unknown_keys(json, file->root);
    mw_bone_map *map = begin(job, mwi_json_count(bones));
    mwi_text problem = mwi_text_begin(job);
    used_names used = {0};
    if (map != NULL && mwi_ok(job)) {
        map->file = mwi_arena_string(job, map->arena, job->subject);
    }
    MWI_JSON_EACH_KEY (key, bones) {
        if (map == NULL || !mwi_ok(job)) {
            break;
        }
        mwi_json_value *target = key[1].type != MWI_JSON_NULL ? key + 1 : NULL;
        const mw_bone_pair pair = {mwi_json_string(json, key, map->arena),
                                   mwi_json_string(json, target, map->arena)};
        if (!add_pair(&problem, map, &used, pair)) {
            mwi_json_set_error(json, key + 1, MW_ERROR_MALFORMED, "%s", mwi_text_string(&problem));
        }
    }
    return end(&problem, map, &used);
}

static mw_bone_map *load(mwi_job *job, mwi_blob *bytes, mw_error *err) {
    mwi_json_file file;
    mw_bone_map *map = mwi_json_file_open(job, &file, bytes) ? read_map(job, &file) : NULL;
    mwi_json_file_close(&file);
    return finish(job, map, err);
}

mw_bone_map *mw_bone_map_load(mw_context *ctx, const char *path, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, path);
    return load(&job, mwi_file_read_input(&job, path, MWI_FILE_JSON), err);
}

mw_bone_map *mw_bone_map_load_memory(mw_context *ctx, const void *data, size_t size,
                                     const char *name, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, name != NULL ? name : "(memory)");
    return load(&job, mwi_file_from_memory(&job, data, size), err);
}

static mw_status save(const mw_bone_map *map, const char *path, mw_bytes *memory, mw_error *err) {
    mwi_job job = mwi_job_begin(map->ctx, path);
    mwi_json_writer writer;
    mwi_json_file_begin(&job, &writer);
    mwi_json_open_object(&writer, "bones");
    for (size_t i = 0; i < map->count; i++) {
        const mw_bone_pair *pair = &map->pairs[i];
        if (pair->target != NULL) {
            mwi_json_put_string(&writer, pair->source, pair->target);
        } else {
            mwi_json_put_key(&writer, pair->source);
            mwi_text_put(&writer.text, "null");
        }
    }
    mwi_json_close(&writer);
    mwi_json_file_end(&writer, path, memory);
    return mwi_job_end(&job, err);
}

mw_status mw_bone_map_save(const mw_bone_map *map, const char *path, mw_error *err) {
    return save(map, path, NULL, err);
}

mw_status mw_bone_map_save_memory(const mw_bone_map *map, mw_bytes *out, mw_error *err) {
    return save(map, NULL, out, err);
}
