/* Cameras and lights. In FBX a camera looks along +X with +Y up, and a light shines along -Y. */
#include "formats/fbx/importer.h"

#define DEGREE (MWI_PI / 180)

/* In version 6 the model holds what version 7 has in an attribute. */
static const mwi_fbx_object *find_attribute(const mwi_fbx_importer *im, const mwi_fbx_object *model,
                                            mwi_fbx_class class, const char *subtype) {
    const mwi_fbx_object *attribute = mwi_fbx_source(model, class);
    return attribute == NULL && im->tree.version < 7000 && mwi_fbx_is(model->subtype, subtype)
               ? model
               : attribute;
}

static double positive_or(double value, double fallback) {
    return value > 0 ? value : fallback;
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
    const double width = positive_or(mwi_fbx_get(graph, object, "FilmWidth", 0), 0.816);
    const double height = positive_or(mwi_fbx_get(graph, object, "FilmHeight", 0), 0.612);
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
    enum {
        NO_FIT,
        FIT_HEIGHT,
        FIT_WIDTH,
        FILL,
        OVERSCAN
    };
    double across = 0;
    double up = 0;
    read_gate(graph, object, &across, &up);
    const double fit = mwi_fbx_get(graph, object, "GateFit", NO_FIT);
    const double by_width = across / aspect;
    if (fit == FIT_WIDTH || (fit == FILL && by_width < up) || (fit == OVERSCAN && by_width > up)) {
        up = by_width;
    }
    camera->vertical_fov = positive_or(2 * atan(up), 40 * DEGREE);
    camera->aspect_ratio = aspect;
}

static mw_index add_camera(mwi_fbx_importer *im, const mwi_fbx_object *object) {
    const mwi_fbx_graph *graph = &im->graph;
    mw_camera *camera = MWI_PUSH(im->job, &im->scene->cameras);
    if (camera == NULL) {
        return MW_NONE;
    }
    const double width =
        mwi_fbx_get(graph, object, "AspectWidth", mwi_fbx_get(graph, object, "AspectW", 0));
    const double height =
        mwi_fbx_get(graph, object, "AspectHeight", mwi_fbx_get(graph, object, "AspectH", 0));
    const double aspect = width > 0 && height > 0 ? mwi_clamp(width / height, 1e-3, 1e3) : 16.0 / 9;
    camera->name = mwi_fbx_name(im, object->name);
    camera->near_plane =
        im->frame.unit * positive_or(mwi_fbx_get(graph, object, "NearPlane", 0), 10);
    camera->far_plane = im->frame.unit * mwi_fbx_get(graph, object, "FarPlane", 4000);
    camera->far_plane =
        camera->far_plane > camera->near_plane ? camera->far_plane : 1000 * camera->near_plane;
    camera->parallel = mwi_fbx_get(graph, object, "CameraProjectionType", 0) == 1;
    if (camera->parallel) {
        camera->half_height = 5 * positive_or(mwi_fbx_get(graph, object, "OrthoZoom", 1), 1);
        camera->half_width = camera->half_height * aspect;
    } else {
        read_perspective(graph, object, aspect, camera);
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

static mw_index add_light(mwi_fbx_importer *im, const mwi_fbx_object *object) {
    enum {
        POINT,
        DIRECTIONAL,
        SPOT
    };
    const double lumens_in_a_unit = 8;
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
    const double lumens = fmax(mwi_fbx_get(graph, object, "Intensity", 100), 0) * lumens_in_a_unit;
    light->intensity = lumens / mwi_light_spread(light) * mwi_color_split_brightness(light->color);
    return (mw_index)im->scene->lights.count - 1;
}

static bool is_bone(const mwi_fbx_object *model) {
    const mwi_fbx_link *link = model->targets;
    while (link != NULL && link->target->class != MWI_FBX_CLUSTER) {
        link = link->next_from_source;
    }
    return link != NULL;
}

/* Turns the node so that -Z is `forward`, or a new child if anything else depends on the node.
 * Returns the one that was turned, or NULL. */
static mw_node *aim(mwi_fbx_importer *im, mw_index index, mwi_vec3 forward, mwi_vec3 up,
                    bool alone) {
    mwi_fbx_node *node = &im->nodes.items[index];
    const mwi_vec3 y = mwi_unit(mwi_matrix_vector(&im->frame.matrix, up));
    const mwi_vec3 z = mwi_scale(mwi_unit(mwi_matrix_vector(&im->frame.matrix, forward)), -1);
    const mwi_quat turn = mwi_quat_from_axes((const mwi_vec3[]){mwi_cross(y, z), y, z});
    if (alone && im->scene->nodes.items[index].first_child == MW_NONE && node->mesh == MW_NONE &&
        !is_bone(node->object)) {
        node->aimed = true;
        node->aim = turn;
        return &im->scene->nodes.items[index];
    }
    const mw_index helper = mwi_node_add_helper(im->job, im->scene, index, "aim");
    if (helper == MW_NONE) {
        return NULL;
    }
    mwi_quat_store(im->scene->nodes.items[helper].transform.rotation, turn);
    return &im->scene->nodes.items[helper];
}

bool mwi_fbx_read_lenses(mwi_fbx_importer *im) {
    for (mw_index i = 0; i < im->nodes.count && mwi_ok(im->job); i++) {
        const mwi_fbx_object *model = im->nodes.items[i].object;
        const mwi_fbx_object *camera = find_attribute(im, model, MWI_FBX_CAMERA, "Camera");
        const mwi_fbx_object *light = find_attribute(im, model, MWI_FBX_LIGHT, "Light");
        mw_node *node = camera != NULL
                            ? aim(im, i, (mwi_vec3){1, 0, 0}, (mwi_vec3){0, 1, 0}, light == NULL)
                            : NULL;
        if (node != NULL) {
            node->camera = add_camera(im, camera);
        }
        node = light != NULL
                   ? aim(im, i, (mwi_vec3){0, -1, 0}, (mwi_vec3){0, 0, -1}, camera == NULL)
                   : NULL;
        if (node != NULL) {
            node->light = add_light(im, light);
        }
    }
    return mwi_ok(im->job);
}
