#include "optimize/survey.h"

#include "math/bounds.h"
#include "scene/scene.h"

/* A scene that draws nothing may still be a library of meshes. */
static double diagonal_of(const mw_scene *scene, mw_bounds bounds) {
    const bool drawn = !mwi_bounds_is_empty(&bounds) && mwi_length(mwi_bounds_size(&bounds)) > 0;
    for (size_t i = 0; !drawn && i < scene->geometries.count; i++) {
        for (size_t k = 0; k < scene->geometries.items[i].part_count; k++) {
            const mw_bounds part = mw_mesh_bounds(scene->geometries.items[i].parts[k].mesh);
            mwi_bounds_join(&bounds, &part);
        }
    }
    const double diagonal = mwi_bounds_is_empty(&bounds) ? 0 : mwi_length(mwi_bounds_size(&bounds));
    return isnormal(diagonal) ? diagonal : 1;
}

static uint64_t count_keys(const mw_scene *scene) {
    uint64_t count = 0;
    for (size_t i = 0; i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->channel_count; k++) {
            count += clip->curves[clip->channels[k].curve].times->view.count;
        }
    }
    return count;
}

static double in_metres(mw_tolerance tolerance, double diagonal) {
    return tolerance.relative ? tolerance.amount * diagonal : tolerance.amount;
}

static mw_sizes sizes_of(const mw_scene *scene, const mw_info *info) {
    uint64_t bind_bytes = 0;
    for (size_t i = 0; i < scene->skins.count; i++) {
        const mw_array *binds = scene->skins.items[i].inverse_binds;
        bind_bytes += binds != NULL ? mwi_array_bytes(binds) : 0;
    }
    bind_bytes = mwi_min(bind_bytes, info->skin_bytes);
    return (mw_sizes){.total = info->file_bytes,
                      .geometry = info->vertex_bytes + info->index_bytes + info->morph_bytes +
                                  info->instance_bytes + info->skin_bytes - bind_bytes,
                      .motion = info->animation_bytes + bind_bytes,
                      .images = info->image_bytes};
}

bool mwi_survey_sizes(mwi_job *job, const mw_scene *scene, mw_sizes *sizes) {
    mw_info info;
    if (mwi_info_measure(job, scene, &info)) {
        *sizes = sizes_of(scene, &info);
    }
    return mwi_ok(job);
}

bool mwi_survey_before(mwi_job *job, const mw_scene *scene, const mw_optimize_opts *opts,
                       mw_info *info, mw_optimize_report *report) {
    if (!mwi_info_measure(job, scene, info)) {
        return false;
    }
    report->before = sizes_of(scene, info);
    report->diagonal = diagonal_of(scene, info->bounds);
    report->tolerance = in_metres(opts->tolerance, report->diagonal);
    report->motion_tolerance = in_metres(opts->motion_tolerance, report->diagonal);
    report->keys_before = count_keys(scene);
    report->morph_targets_before = info->morph_targets;
    return true;
}

void mwi_survey_after(const mw_scene *scene, mw_optimize_report *report) {
    report->keys_after = count_keys(scene);
    report->morph_targets_after = mwi_scene_target_count(scene);
}
