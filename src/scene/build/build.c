#include "scene/build/build.h"
#include "base/json.h"
#include "base/unicode.h"

#include <inttypes.h>

mw_node *mwi_build_node(mwi_job *job, mw_scene *scene, mw_index node) {
    const bool found = mwi_ok(job) && mwi_scene_check_index(job, scene, MW_NODES, node);
    return found ? &scene->nodes.items[node] : NULL;
}

mw_geometry *mwi_build_geometry(mwi_job *job, mw_scene *scene, mw_index geometry) {
    const bool found = mwi_ok(job) && mwi_scene_check_index(job, scene, MW_GEOMETRIES, geometry);
    return found ? &scene->geometries.items[geometry] : NULL;
}

bool mwi_build_check_link(mwi_job *job, const mw_scene *scene, mw_kind kind, mw_index index) {
    return index == MW_NONE || mwi_scene_check_index(job, scene, kind, index);
}

const char *mwi_build_name(mwi_job *job, mw_scene *scene, const char *name) {
    if (name != NULL && !mwi_utf8_valid(name, strlen(name))) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the name \"%.120s\" is not UTF-8", name);
    }
    return mwi_ok(job) ? mwi_arena_string(job, scene->arena, name) : NULL;
}

bool mwi_build_check_room(mwi_job *job, size_t count) {
    const uint64_t most = job->ctx->opts.max_objects;
    if (count >= most) {
        mwi_set_error(job, MW_ERROR_LIMIT,
                      "there would be more of one kind than the limit of %" PRIu64, most);
    }
    return mwi_ok(job);
}

mw_index mwi_build_end(mwi_job *job, mw_index added, mw_error *err) {
    return mwi_job_end(job, err) == MW_OK ? added : MW_NONE;
}

/* The names and the extras of any kind of object. */

static bool check_object(mwi_job *job, const mw_scene *scene, mw_kind kind, mw_index index) {
    return mwi_check_choice(job, "a kind of object", kind, MW_VARIANTS) &&
           mwi_scene_check_index(job, scene, kind, index);
}

mw_status mw_scene_set_name(mw_scene *scene, mw_kind kind, mw_index index, const char *name,
                            mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mwi_labels labels = mwi_scene_labels(scene, kind, index);
    labels.name = check_object(&job, scene, kind, index) ? mwi_build_name(&job, scene, name) : NULL;
    if (mwi_ok(&job)) {
        mwi_scene_set_labels(scene, kind, index, labels);
    }
    return mwi_job_end(&job, err);
}

static mwi_json_value *parse_object(mwi_job *job, mwi_json *json, const char *text) {
    if (!mwi_utf8_valid(text, strlen(text))) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the text is not UTF-8");
        return NULL;
    }
    return mwi_json_expect(json, mwi_json_parse(job, json, text, strlen(text), 0), MWI_JSON_OBJECT);
}

/* The members of `old`, with new extras. Either text may be NULL, and so may the result. */
static const char *replace_extras(mwi_job *job, mw_scene *scene, const char *old,
                                  const char *extras) {
    mwi_json json = {0};
    mwi_text text = mwi_text_begin(job);
    mwi_text_char(&text, '{');
    mwi_json_value *kept = old != NULL ? parse_object(job, &json, old) : NULL;
    if (kept != NULL) {
        mwi_json_take(&json, kept, "extras");
        mwi_json_copy_unread(&json, kept, &text);
    }
    mwi_json_value *added = extras != NULL ? parse_object(job, &json, extras) : NULL;
    if (added != NULL) {
        mwi_text_format(&text, "%s\"extras\":{", text.bytes.count > 1 ? "," : "");
        mwi_json_copy_unread(&json, added, &text);
        mwi_text_char(&text, '}');
    }
    const bool empty = text.bytes.count <= 1;
    mwi_text_char(&text, '}');
    const char *result = empty ? NULL : mwi_arena_string(job, scene->arena, mwi_text_string(&text));
    mwi_text_free(&text);
    mwi_json_free(&json);
    return result;
}

mw_status mw_scene_set_extras(mw_scene *scene, mw_kind kind, mw_index index, const char *json,
                              mw_error *err) {
    mwi_job job = mwi_job_begin(scene->ctx, "the extras");
    mwi_labels labels = mwi_scene_labels(scene, kind, index);
    if (check_object(&job, scene, kind, index)) {
        labels.json = replace_extras(&job, scene, labels.json, json);
    }
    if (mwi_ok(&job)) {
        mwi_scene_set_labels(scene, kind, index, labels);
    }
    return mwi_job_end(&job, err);
}
