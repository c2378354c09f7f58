/* The lengths that cameras, lights and materials hold. */
#include "base/text.h"
#include "scene/curve.h"
#include "scene/transform.h"

#include <float.h>

#define VOLUME "KHR_materials_volume"
#define THICKNESS "thicknessFactor"
#define ATTENUATION "attenuationDistance"

typedef struct factors {
    double world;
    double mesh;
} factors;

/* A length of 0 means "none" or "infinite", so no other length may underflow to 0. */
static void scale_length(double *length, double factor) {
    if (*length != 0) {
        *length = copysign(mwi_clamp(fabs(*length) * factor, DBL_MIN, DBL_MAX), *length);
    }
}

static void scale_camera(mw_camera *camera, double factor) {
    scale_length(&camera->half_width, factor);
    scale_length(&camera->half_height, factor);
    scale_length(&camera->near_plane, factor);
    scale_length(&camera->far_plane, factor);
}

static void scale_volume(const mw_material *material, const factors *by) {
    for (size_t i = 0; i < material->parameter_count; i++) {
        mw_material_parameter *parameter = &material->parameters[i];
        const bool of_volume = mwi_same_string(parameter->extension, VOLUME);
        if (of_volume && strcmp(parameter->name, THICKNESS) == 0) {
            scale_length(parameter->values, by->mesh);
        } else if (of_volume && strcmp(parameter->name, ATTENUATION) == 0) {
            scale_length(parameter->values, by->world);
        }
    }
}

/* 1 unless the channel points at a length. */
static double factor_of(const factors *by, const mw_channel *channel) {
    static const struct {
        const char *list;
        const char *member;
        bool of_mesh;
    } lengths[] = {
        {"/cameras/", "/perspective/znear", false},
        {"/cameras/", "/perspective/zfar", false},
        {"/cameras/", "/orthographic/xmag", false},
        {"/cameras/", "/orthographic/ymag", false},
        {"/cameras/", "/orthographic/znear", false},
        {"/cameras/", "/orthographic/zfar", false},
        {"/extensions/KHR_lights_punctual/lights/", "/range", false},
        {"/materials/", "/extensions/" VOLUME "/" ATTENUATION, false},
        {"/materials/", "/extensions/" VOLUME "/" THICKNESS, true},
    };
    for (size_t i = 0; i < MWI_COUNT(lengths); i++) {
        const char *rest = NULL;
        if (mwi_pointer_index(channel->pointer, lengths[i].list, &rest) != MW_NONE &&
            strcmp(rest, lengths[i].member) == 0) {
            return lengths[i].of_mesh ? by->mesh : by->world;
        }
    }
    return 1;
}

static bool is_scaled(const void *by, const mw_channel *channel) {
    return factor_of(by, channel) != 1;
}

static void scale_keys(const void *by, const mw_channel *channel, const mw_curve *keys) {
    const double factor = factor_of(by, channel);
    double *values = mwi_array_data(keys->values);
    for (size_t i = 0; i < keys->values->view.count * keys->values->view.components; i++) {
        values[i] *= factor;
    }
}

bool mwi_scene_scale_lengths(mwi_job *job, mw_scene *scene, double world, double mesh) {
    const factors by = {world, mesh};
    for (size_t i = 0; i < scene->cameras.count; i++) {
        scale_camera(&scene->cameras.items[i], world);
    }
    for (size_t i = 0; i < scene->lights.count; i++) {
        scale_length(&scene->lights.items[i].range, world);
    }
    for (size_t i = 0; i < scene->materials.count; i++) {
        scale_volume(&scene->materials.items[i], &by);
    }
    return mwi_scene_edit_keys(job, scene, &(mwi_key_editor){is_scaled, scale_keys, &by});
}
