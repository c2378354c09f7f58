/* Cameras and lights. */
#include "scene/build/build.h"

void mw_camera_opts_init(mw_camera_opts *opts, size_t size) {
    const mw_camera_opts defaults = {
        .vertical_fov = MWI_PI / 4, .half_width = 1, .half_height = 1, .near_plane = 0.01};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static bool check_camera(mwi_job *job, const mw_camera_opts *opts) {
    if (opts->parallel) {
        mwi_check_range(job, "the half width", opts->half_width, DBL_MIN, DBL_MAX);
        mwi_check_range(job, "the half height", opts->half_height, DBL_MIN, DBL_MAX);
    } else {
        mwi_check_range(job, "the field of view", opts->vertical_fov, DBL_MIN,
                        nextafter(MWI_PI, 0));
        mwi_check_range(job, "the aspect ratio", opts->aspect_ratio, 0, DBL_MAX);
    }
    mwi_check_range(job, "the near plane", opts->near_plane, opts->parallel ? 0 : DBL_MIN, DBL_MAX);
    if (opts->parallel || opts->far_plane != 0) {
        mwi_check_range(job, "the far plane's distance from the near one",
                        opts->far_plane - opts->near_plane, DBL_MIN, DBL_MAX);
    }
    return mwi_ok(job);
}

static mw_camera make_camera(mwi_job *job, mw_scene *scene, const mw_camera_opts *opts) {
    mw_camera camera = {.name = mwi_build_name(job, scene, opts->name),
                        .parallel = opts->parallel,
                        .near_plane = opts->near_plane,
                        .far_plane = opts->far_plane};
    if (opts->parallel) {
        camera.half_width = opts->half_width;
        camera.half_height = opts->half_height;
    } else {
        camera.vertical_fov = opts->vertical_fov;
        camera.aspect_ratio = opts->aspect_ratio;
    }
    return camera;
}

static bool check_none_attached(mwi_job *job, mw_index node, mw_kind kind, mw_index present) {
    return present == MW_NONE ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "node %u has a %s already", node, mwi_kind_noun(kind));
}

mw_index mw_scene_add_camera(mw_scene *scene, mw_index node, const mw_camera_opts *opts,
                             mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_camera_opts own;
    mw_camera_opts_init(&own, sizeof own);
    mw_node *record = mwi_build_node(&job, scene, node);
    if (record == NULL || !check_none_attached(&job, node, MW_CAMERAS, record->camera) ||
        !mwi_opts_read(&job, &own, opts) || !check_camera(&job, &own)) {
        return mwi_build_end(&job, MW_NONE, err);
    }
    const mw_camera camera = make_camera(&job, scene, &own);
    record->camera = MWI_BUILD_ADD(&job, &scene->cameras, camera);
    return mwi_build_end(&job, record->camera, err);
}

void mw_light_opts_init(mw_light_opts *opts, size_t size) {
    const mw_light_opts defaults = {.color = {1, 1, 1}, .intensity = 1, .outer_cone = MWI_PI / 4};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static bool check_light(mwi_job *job, const mw_light_opts *opts) {
    mwi_check_choice(job, "a type of light", opts->type, MW_LIGHT_DIRECTIONAL);
    mwi_check_ranges(job, "a part of the colour", opts->color, 3, 0, 1);
    mwi_check_range(job, "the intensity", opts->intensity, 0, DBL_MAX);
    mwi_check_range(job, "the range", opts->range, 0,
                    opts->type == MW_LIGHT_DIRECTIONAL ? 0 : DBL_MAX);
    if (opts->type == MW_LIGHT_SPOT) {
        mwi_check_range(job, "the inner cone", opts->inner_cone, 0, DBL_MAX);
        mwi_check_range(job, "the outer cone", opts->outer_cone, 0, MWI_PI / 2);
        mwi_check_range(job, "the angle between the cones", opts->outer_cone - opts->inner_cone,
                        DBL_MIN, DBL_MAX);
    }
    return mwi_ok(job);
}

static mw_light make_light(mwi_job *job, mw_scene *scene, const mw_light_opts *opts) {
    mw_light light = {.name = mwi_build_name(job, scene, opts->name),
                      .type = opts->type,
                      .intensity = opts->intensity,
                      .range = opts->range};
    memcpy(light.color, opts->color, sizeof light.color);
    if (opts->type == MW_LIGHT_SPOT) {
        light.inner_cone = opts->inner_cone;
        light.outer_cone = opts->outer_cone;
    }
    return light;
}

mw_index mw_scene_add_light(mw_scene *scene, mw_index node, const mw_light_opts *opts,
                            mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_light_opts own;
    mw_light_opts_init(&own, sizeof own);
    mw_node *record = mwi_build_node(&job, scene, node);
    if (record == NULL || !check_none_attached(&job, node, MW_LIGHTS, record->light) ||
        !mwi_opts_read(&job, &own, opts) || !check_light(&job, &own)) {
        return mwi_build_end(&job, MW_NONE, err);
    }
    const mw_light light = make_light(&job, scene, &own);
    record->light = MWI_BUILD_ADD(&job, &scene->lights, light);
    return mwi_build_end(&job, record->light, err);
}
