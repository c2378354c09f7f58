/* Cameras, and the lights of KHR_lights_punctual. */
#include "base/number.h"
#include "formats/gltf/read/reader.h"

#include <float.h>

/* A number that must be above `floor`. If it is not, or is absent, the fallback is returned. */
static double read_above(mwi_gltf_reader *r, mwi_json_value *object, const char *key, double floor,
                         double fallback) {
    mwi_json_value *value = mwi_json_take(&r->json, object, key);
    const double number = mwi_json_double(&r->json, value, fallback);
    if (value == NULL || number > floor) {
        return number;
    }
    mwi_json_warn(&r->json, value, "value-mended", "must be above %s, and became %s",
                  mwi_show(floor).text, fallback != 0 ? mwi_show(fallback).text : "unset");
    return fallback;
}

static double read_half_extent(mwi_gltf_reader *r, mwi_json_value *object, const char *key) {
    const double extent = mwi_json_double(&r->json, mwi_json_require(&r->json, object, key), 1);
    return extent != 0 ? extent : read_above(r, object, key, 0, 1);
}

static void read_perspective(mwi_gltf_reader *r, mwi_json_value *object, mw_camera *camera) {
    mwi_json_require(&r->json, object, "yfov");
    camera->vertical_fov = read_above(r, object, "yfov", 0, MWI_PI / 4);
    camera->aspect_ratio = read_above(r, object, "aspectRatio", 0, 0);
    camera->near_plane = read_above(r, object, "znear", 0, 0.01);
    camera->far_plane = read_above(r, object, "zfar", camera->near_plane, 0);
}

static void read_orthographic(mwi_gltf_reader *r, mwi_json_value *object, mw_camera *camera) {
    camera->half_width = read_half_extent(r, object, "xmag");
    camera->half_height = read_half_extent(r, object, "ymag");
    camera->near_plane = mwi_gltf_number(r, object, "znear", 0, 0, (double)FLT_MAX);
    camera->far_plane =
        read_above(r, object, "zfar", camera->near_plane, 2 * camera->near_plane + 1000);
}

static void read_camera(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    static const char *const types[] = {"perspective", "orthographic"};
    const mwi_json *json = &r->json;
    mw_camera *camera = &r->scene->cameras.items[index];
    const size_t type =
        mwi_json_choice(json, mwi_json_require(json, object, "type"), types, MWI_COUNT(types), 0);
    mwi_json_value *lens = mwi_json_enter(json, object, types[type]);
    camera->parallel = type == 1;
    if (lens == NULL) {
        mwi_json_require(json, object, types[type]);
    } else if (camera->parallel) {
        read_orthographic(r, lens, camera);
    } else {
        read_perspective(r, lens, camera);
    }
    if (mwi_json_take(json, object, types[1 - type]) != NULL) {
        mwi_json_warn(json, object, "data-dropped", "only the projection that it uses was kept");
    }
    mwi_gltf_read_name_and_json(r, object, &camera->name, &camera->json);
}

static void read_cone(mwi_gltf_reader *r, mwi_json_value *spot, mw_light *light) {
    const double narrowest = 1e-6;
    light->outer_cone =
        mwi_gltf_number(r, spot, "outerConeAngle", MWI_PI / 4, narrowest, MWI_PI / 2);
    light->inner_cone =
        mwi_gltf_number(r, spot, "innerConeAngle", 0, 0, nextafter(light->outer_cone, 0));
}

static void read_light(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    const mwi_json *json = &r->json;
    mw_light *light = &r->scene->lights.items[index];
    *light = (mw_light){.color = {1, 1, 1}};
    light->type =
        (mw_light_type)mwi_json_choice(json, mwi_json_require(json, object, "type"),
                                       mwi_light_type_names, MWI_COUNT(mwi_light_type_names), 0);
    mwi_gltf_numbers(r, object, "color", light->color, 3, 0, 1);
    light->intensity = mwi_gltf_number(r, object, "intensity", 1, 0, DBL_MAX);
    light->range = read_above(r, object, "range", 0, 0);
    if (light->type == MW_LIGHT_SPOT) {
        read_cone(r, mwi_json_enter(json, object, "spot"), light);
    }
    mwi_gltf_read_name_and_json(r, object, &light->name, &light->json);
}

bool mwi_gltf_read_cameras_and_lights(mwi_gltf_reader *r) {
    mwi_json_value *lights = mwi_gltf_extension(r, r->root, MWI_LIGHTS);
    return mwi_gltf_read_each(r, mwi_gltf_list(r, r->root, "cameras"), read_camera) &&
           mwi_gltf_read_each(r, mwi_gltf_list(r, lights, "lights"), read_light);
}
