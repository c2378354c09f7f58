/* Cameras and lights. In FBX a camera looks along +X with +Y up, and a light shines along -Y. */
#include "formats/fbx/importer.h"

#define DEGREE (MWI_PI / 180)

/* How the image is fitted to the film gate. */
enum {
    NO_FIT,
    FIT_HEIGHT,
    FIT_WIDTH,
    FILL,
    OVERSCAN,
    STRETCH
};

static double positive_or(double value, double fallback) {
    return value > 0 ? value : fallback;
}

/* In inches, and as wide as an anamorphic lens shows it. */
static void read_film(const mwi_fbx_graph *graph, const mwi_fbx_object *object, double *width,
                      double *height) {
    *width = positive_or(mwi_fbx_get(graph, object, "FilmWidth", 0), 0.816) *
             positive_or(mwi_fbx_get(graph, object, "FilmSqueezeRatio", 0), 1);
    *height = positive_or(mwi_fbx_get(graph, object, "FilmHeight", 0), 0.612);
}

/* The image's width over its height. In two modes one of the numbers is itself a ratio. */
static double read_aspect(const mwi_fbx_graph *graph, const mwi_fbx_object *object) {
    enum {
        WINDOW_SIZE,
        FIXED_RATIO,
        FIXED_RESOLUTION,
        FIXED_WIDTH,
        FIXED_HEIGHT
    };
    const double mode = mwi_fbx_get(graph, object, "AspectRatioMode", WINDOW_SIZE);
    const double width =
        mwi_fbx_get(graph, object, "AspectWidth", mwi_fbx_get(graph, object, "AspectW", 0));
    const double height =
        mwi_fbx_get(graph, object, "AspectHeight", mwi_fbx_get(graph, object, "AspectH", 0));
    if (width <= 0 || height <= 0) {
        return 16.0 / 9;
    }
    const double pixel = positive_or(mwi_fbx_get(graph, object, "PixelAspectRatio", 0), 1);
    const double ratio = (mode == FIXED_WIDTH ? 1 : width) / (mode == FIXED_HEIGHT ? 1 : height);
    return mwi_clamp(mode >= FIXED_RESOLUTION ? ratio * pixel : ratio, 1e-3, 1e3);
}

/* Whether the image is as wide as the gate. If not, it is as high. */
static bool fits_width(double fit, double aspect, double gate_aspect) {
    return fit == FIT_WIDTH || (fit == FILL && aspect > gate_aspect) ||
           (fit == OVERSCAN && aspect < gate_aspect);
}

/* The tangents of half of the film gate's angles, across and up. */
static void read_gate(const mwi_fbx_graph *graph, const mwi_fbx_object *object, double *across,
                      double *up) {
    enum {
        BOTH_ANGLES,
        HORIZONTAL,
        VERTICAL,
        FOCAL_LENGTH
    };
    const double mode = mwi_fbx_get(graph, object, "ApertureMode", VERTICAL);
    double width = 0;
    double height = 0;
    read_film(graph, object, &width, &height);
    const double given = tan(mwi_fbx_get(graph, object, "FieldOfView", 40) * DEGREE / 2);
    if (mode == BOTH_ANGLES) {
        *across = tan(mwi_fbx_get(graph, object, "FieldOfViewX", 40) * DEGREE / 2);
        *up = tan(mwi_fbx_get(graph, object, "FieldOfViewY", 40) * DEGREE / 2);
        return;
    }
    const double millimetres = positive_or(mwi_fbx_get(graph, object, "FocalLength", 0), 35);
    *up = mode == HORIZONTAL ? given * height / width : given;
    *up = mode == FOCAL_LENGTH ? height * 25.4 / 2 / millimetres : *up;
    *across = *up * width / height;
}

static void read_perspective(const mwi_fbx_graph *graph, const mwi_fbx_object *object,
                             double aspect, mw_camera *camera) {
    double across = 0;
    double up = 0;
    read_gate(graph, object, &across, &up);
    const double fit = mwi_fbx_get(graph, object, "GateFit", NO_FIT);
    up = fits_width(fit, aspect, across / up) ? across / aspect : up;
    camera->vertical_fov = positive_or(2 * atan(up), 40 * DEGREE);
    camera->aspect_ratio = aspect;
}

/* OrthoZoom sizes the side that the gate fits: in metres from Blender, and otherwise in Maya's
 * default width of 30 units. */
static void read_parallel(const mwi_fbx_importer *im, const mwi_fbx_object *object, double aspect,
                          mw_camera *camera) {
    const double zoom = positive_or(mwi_fbx_get(&im->graph, object, "OrthoZoom", 1), 1);
    const double fit = mwi_fbx_get(&im->graph, object, "GateFit", NO_FIT);
    const double gate = im->exporter == MWI_FBX_FROM_BLENDER ? 1 : 30 * im->frame.unit;
    const double half = zoom * (fit == NO_FIT ? 10 : gate) / 2;
    double width = 0;
    double height = 0;
    read_film(&im->graph, object, &width, &height);
    camera->half_height = fits_width(fit, aspect, width / height) ? half / aspect : half;
    camera->half_width = fit == STRETCH ? half : camera->half_height * aspect;
}

/* A property that glTF has no place for, and its value when it changes nothing. */
typedef struct unsupported_property {
    const char *property;
    double neutral;
    const char *what;
} unsupported_property;

static const unsupported_property unsupported_by_cameras[] = {
    {"FilmOffsetX", 0, "a lens shift"},       {"FilmOffsetY", 0, "a lens shift"},
    {"FilmTranslateX", 0, "a lens shift"},    {"FilmTranslateY", 0, "a lens shift"},
    {"OpticalCenterX", 0, "a lens shift"},    {"OpticalCenterY", 0, "a lens shift"},
    {"FilmRollValue", 0, "a film roll"},      {"PreScale", 1, "a film scale"},
    {"UseDepthOfField", 0, "depth of field"}, {NULL, 0, NULL}};

static const unsupported_property unsupported_by_lights[] = {
    {"EnableNearAttenuation", 0, "a near attenuation"},
    {"EnableBarnDoor", 0, "barn doors"},
    {NULL, 0, NULL}};

static void warn_of_loss(const mwi_fbx_importer *im, const mwi_fbx_object *model,
                         const char *what) {
    mwi_warn_as(im->job, "feature-dropped", what, "\"%.*s\" has %s, which was left out",
                MWI_FBX_SHOW(model->name), what);
}

static void warn_of_losses(const mwi_fbx_importer *im, const mwi_fbx_object *model,
                           const mwi_fbx_object *object, const unsupported_property *features) {
    const char *last = NULL;
    for (const unsupported_property *lost = features; lost->property != NULL; lost++) {
        if (mwi_fbx_get(&im->graph, object, lost->property, lost->neutral) != lost->neutral &&
            !mwi_same_string(lost->what, last)) {
            warn_of_loss(im, model, lost->what);
            last = lost->what;
        }
    }
}

static mw_index add_camera(mwi_fbx_importer *im, const mwi_fbx_node *node) {
    const mwi_fbx_object *object = node->camera;
    const mwi_fbx_graph *graph = &im->graph;
    mw_camera *camera = MWI_PUSH(im->job, &im->scene->cameras);
    if (camera == NULL) {
        return MW_NONE;
    }
    const double aspect = read_aspect(graph, object);
    camera->name = mwi_fbx_name(im, object->name);
    camera->near_plane =
        im->frame.unit * positive_or(mwi_fbx_get(graph, object, "NearPlane", 0), 10);
    camera->far_plane = im->frame.unit * mwi_fbx_get(graph, object, "FarPlane", 4000);
    camera->far_plane =
        camera->far_plane > camera->near_plane ? camera->far_plane : 1000 * camera->near_plane;
    camera->parallel = mwi_fbx_get(graph, object, "CameraProjectionType", 0) == 1;
    if (camera->parallel) {
        read_parallel(im, object, aspect, camera);
    } else {
        read_perspective(graph, object, aspect, camera);
    }
    warn_of_losses(im, node->object, object, unsupported_by_cameras);
    if (object != node->object) {
        mwi_fbx_add_extras(im, object, &camera->json);
    }
    return (mw_index)im->scene->cameras.count - 1;
}

/* FBX gives a cone's whole angle. Version 6 has other names for the two. */
static void read_cone(const mwi_fbx_graph *graph, const mwi_fbx_object *object, mw_light *light) {
    const double outer =
        mwi_fbx_get(graph, object, "Cone angle", mwi_fbx_get(graph, object, "OuterAngle", 45));
    const double inner =
        mwi_fbx_get(graph, object, "HotSpot", mwi_fbx_get(graph, object, "InnerAngle", 0));
    light->outer_cone = mwi_clamp(outer, 0.01, 180) * DEGREE / 2;
    light->inner_cone = mwi_clamp(inner * DEGREE / 2, 0, light->outer_cone * (1 - 1e-6));
}

/* A light that is off gets 0 lumens, since many viewers ignore node visibility. */
static double read_lumens(const mwi_fbx_importer *im, const mwi_fbx_node *node) {
    const double lumens_in_a_unit = 8;
    const double intensity = mwi_fbx_get(&im->graph, node->light, "Intensity", 100);
    if (mwi_fbx_get(&im->graph, node->light, "CastLightOnObject", 1) == 0 ||
        mwi_fbx_get(&im->graph, node->light, "CastLight", 1) == 0) {
        return 0;
    }
    if (intensity < 0) {
        warn_of_loss(im, node->object, "a negative intensity");
    }
    return fmax(intensity, 0) * lumens_in_a_unit;
}

static void read_falloff(const mwi_fbx_importer *im, const mwi_fbx_object *object,
                         mw_light *light) {
    const double quadratic = 2;
    if (mwi_fbx_get(&im->graph, object, "EnableFarAttenuation", 0) != 0) {
        light->range =
            im->frame.unit * fmax(mwi_fbx_get(&im->graph, object, "FarAttenuationEnd", 0), 0);
    }
    if (mwi_fbx_get(&im->graph, object, "DecayType", quadratic) != quadratic) {
        mwi_fbx_warn(im->job, &im->tree, object->record, "light-approximated",
                     "a lamp has another decay, and now falls off with the square of distance");
    }
}

static mw_index add_light(mwi_fbx_importer *im, const mwi_fbx_node *node) {
    enum {
        POINT,
        DIRECTIONAL,
        SPOT
    };
    const mwi_fbx_object *object = node->light;
    const mwi_fbx_graph *graph = &im->graph;
    mw_light *light = MWI_PUSH(im->job, &im->scene->lights);
    if (light == NULL) {
        return MW_NONE;
    }
    const double type = mwi_fbx_get(graph, object, "LightType", POINT);
    *light = (mw_light){.name = mwi_fbx_name(im, object->name), .color = {1, 1, 1}};
    light->type = type == DIRECTIONAL ? MW_LIGHT_DIRECTIONAL : MW_LIGHT_POINT;
    if (type == SPOT) {
        light->type = MW_LIGHT_SPOT;
        read_cone(graph, object, light);
    } else if (type > SPOT) {
        mwi_fbx_warn(im->job, &im->tree, object->record, "light-approximated",
                     "an area or volume light became a point light");
    }
    mwi_fbx_get_numbers(graph, object, "Color", light->color, 3);
    light->intensity = read_lumens(im, node) * mwi_color_split_brightness(light->color);
    if (type != DIRECTIONAL) {
        /* A spot is treated as a masked point light, so its intensity does not depend on the cone.
         * */
        light->intensity /= 4 * MWI_PI;
        read_falloff(im, object, light);
    }
    warn_of_losses(im, node->object, object, unsupported_by_lights);
    if (mwi_fbx_get_text(graph, object, "FileName").size > 0) {
        warn_of_loss(im, node->object, "a gobo");
    }
    if (object != node->object) {
        mwi_fbx_add_extras(im, object, &light->json);
    }
    return (mw_index)im->scene->lights.count - 1;
}

static bool is_bone(const mwi_fbx_object *model) {
    const mwi_fbx_link *link = model->targets;
    while (link != NULL && link->target->class != MWI_FBX_CLUSTER) {
        link = link->next_from_source;
    }
    return link != NULL;
}

/* Rotates the node so that -Z is `forward`. If children, a mesh or a skin depend on the node, a
 * helper child is rotated instead. Returns the rotated node, or NULL. */
static mw_node *aim(mwi_fbx_importer *im, mw_index index, mwi_vec3 forward, mwi_vec3 up,
                    bool alone) {
    mwi_fbx_node *node = &im->nodes.items[index];
    const mwi_vec3 y = mwi_unit(mwi_matrix_vector(&im->frame.matrix, up));
    const mwi_vec3 z = mwi_scale(mwi_unit(mwi_matrix_vector(&im->frame.matrix, forward)), -1);
    const mwi_quat turn = mwi_quat_from_axes((const mwi_vec3[]){mwi_cross(y, z), y, z});
    node->aim = turn;
    if (alone && im->scene->nodes.items[index].first_child == MW_NONE && node->mesh == MW_NONE &&
        !is_bone(node->object)) {
        node->aimed = true;
        return &im->scene->nodes.items[index];
    }
    const mw_index helper = mwi_node_add_helper(im->job, im->scene, node->content_node, "aim");
    if (helper == MW_NONE) {
        return NULL;
    }
    mwi_quat_store(im->scene->nodes.items[helper].transform.rotation, turn);
    return &im->scene->nodes.items[helper];
}

bool mwi_fbx_read_cameras_lights(mwi_fbx_importer *im) {
    for (mw_index i = 0; i < im->nodes.count && mwi_ok(im->job); i++) {
        const mwi_fbx_node *source = &im->nodes.items[i];
        const bool alone = source->camera == NULL || source->light == NULL;
        mw_node *node = source->light != NULL
                            ? aim(im, i, (mwi_vec3){0, -1, 0}, (mwi_vec3){0, 0, -1}, alone)
                            : NULL;
        if (node != NULL) {
            node->light = add_light(im, source);
        }
        node = source->camera != NULL ? aim(im, i, (mwi_vec3){1, 0, 0}, (mwi_vec3){0, 1, 0}, alone)
                                      : NULL;
        if (node != NULL) {
            node->camera = add_camera(im, source);
        }
    }
    return mwi_ok(im->job);
}
