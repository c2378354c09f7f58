#include "scene/build/build.h"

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
