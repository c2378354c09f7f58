/* Renaming objects and morph targets. Nothing in a scene refers to them by name. */
#include "scene/rename.h"

#include "base/names.h"
#include "base/number.h"
#include "base/suggestions.h"
#include "base/text.h"
#include "scene/build/build.h"
#include "scene/select.h"

#include <meshwright/clips.h>

static bool is_named(const char *own, const char *name) {
    return own != NULL && strcmp(own, name) == 0;
}

static const char *copy_new_name(mwi_job *job, mw_scene *scene, const char *name) {
    if (name == NULL || name[0] == '\0') {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the new name is empty");
        return NULL;
    }
    return mwi_build_name(job, scene, name);
}

mw_index mwi_scene_select_one(mwi_job *job, const mw_scene *scene, mw_kind kind, const char *name) {
    const mw_index named = mw_scene_find(scene, kind, name);
    const char *end = name + strlen(name);
    uint64_t number = named;
    if (named != MW_NONE || (mwi_read_unsigned(name + (name[0] == '#'), end, &number) == end &&
                             number < mw_scene_count(scene, kind))) {
        return (mw_index)number;
    }
    mwi_scene_refuse_name(job, scene, kind, name);
    return MW_NONE;
}

const char *mwi_scene_claim_name(mwi_job *job, mw_scene *scene, mw_kind kind, mw_index object,
                                 const char *name) {
    const char *copy = copy_new_name(job, scene, name);
    if (copy != NULL && !is_named(mw_scene_name(scene, kind, object), copy) &&
        mwi_names_alike(mw_scene_name(scene, kind, mw_scene_find(scene, kind, copy)), copy)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT,
                      "the name \"%.80s\" is taken by another %s: rename that one first", copy,
                      mwi_kind_noun(kind));
        return NULL;
    }
    return copy;
}

static void rename_objects(mwi_job *job, mw_scene *scene, mw_kind kind, const char *old_name,
                           const char *new_name) {
    const mw_index first = mwi_scene_select_one(job, scene, kind, old_name);
    const char *name =
        first != MW_NONE ? mwi_scene_claim_name(job, scene, kind, first, new_name) : NULL;
    for (mw_index i = first; name != NULL && i < mw_scene_count(scene, kind); i++) {
        mwi_labels labels = mwi_scene_labels(scene, kind, i);
        if (i == first || is_named(labels.name, old_name)) {
            labels.name = name;
            mwi_scene_set_labels(scene, kind, i, labels);
        }
    }
}

/* All that can fail comes before the first change, so this needs no copy of the scene. */
mw_status mw_scene_rename(mw_scene *scene, mw_kind kind, const char *old_name, const char *new_name,
                          mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    if ((unsigned)kind > MW_VARIANTS) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "%u is no kind of object", (unsigned)kind);
    } else {
        rename_objects(&job, scene, kind, mwi_name_or_empty(old_name), new_name);
    }
    return mwi_job_end(&job, err);
}

static bool has_target(const mw_geometry *geometry, const char *name) {
    for (size_t i = 0; geometry->target_names != NULL && i < geometry->target_count; i++) {
        if (is_named(geometry->target_names[i], name)) {
            return true;
        }
    }
    return false;
}

bool mwi_scene_has_morph(const mw_scene *scene, const char *name) {
    for (size_t i = 0; i < scene->geometries.count; i++) {
        if (has_target(&scene->geometries.items[i], name)) {
            return true;
        }
    }
    return false;
}

static void refuse_morph(mwi_job *job, const mw_scene *scene, const char *name) {
    mwi_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; geometry->target_names != NULL && k < geometry->target_count; k++) {
            mwi_suggestion_consider(&suggestion, mwi_name_or_empty(geometry->target_names[k]));
        }
    }
    mwi_set_error(job, MW_ERROR_ARGUMENT, "no morph target is named \"%.80s\"%s", name,
                  mwi_suggestion_remark(&suggestion));
}

static void rename_target(mwi_job *job, mw_scene *scene, mw_geometry *geometry,
                          const char *old_name, const char *new_name) {
    if (strcmp(old_name, new_name) != 0 && has_target(geometry, new_name)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT,
                      "the name \"%.80s\" is taken by another morph target of mesh \"%.80s\": "
                      "rename that one first",
                      new_name, mwi_name_or_empty(geometry->name));
        return;
    }
    const char **names = mwi_arena_copy(job, scene->arena, geometry->target_names,
                                        geometry->target_count, sizeof *names);
    for (size_t i = 0; names != NULL && i < geometry->target_count; i++) {
        names[i] = is_named(names[i], old_name) ? new_name : names[i];
    }
    geometry->target_names = names;
}

mw_status mw_scene_rename_morph(mw_scene *scene, const char *old_name, const char *new_name,
                                mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    old_name = mwi_name_or_empty(old_name);
    if (!mwi_scene_has_morph(scene, old_name)) {
        refuse_morph(&job, scene, old_name);
        return mwi_job_end(&job, err);
    }
    mw_scene *edited = mwi_scene_copy(&job, scene);
    const char *name = edited != NULL ? copy_new_name(&job, edited, new_name) : NULL;
    for (size_t i = 0; name != NULL && mwi_ok(&job) && i < edited->geometries.count; i++) {
        if (has_target(&edited->geometries.items[i], old_name)) {
            rename_target(&job, edited, &edited->geometries.items[i], old_name, name);
        }
    }
    return mwi_scene_commit(&job, scene, edited, err);
}
