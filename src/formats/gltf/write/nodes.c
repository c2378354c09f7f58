/* Nodes, and the cameras and lights that they carry. */
#include "scene/nodes.h"
#include "formats/gltf/write/writer.h"

static void write_transform(mwi_gltf_writer *w, const mw_node *node) {
    if (node->matrix != NULL) {
        const mwi_matrix identity = mwi_matrix_identity();
        mwi_gltf_put_numbers(w, "matrix", node->matrix, identity.m, 16);
        return;
    }
    const mw_transform usual = mwi_transform_identity();
    mw_transform transform = node->transform;
    for (size_t i = 0; i < 4; i++) {
        transform.rotation[i] = mwi_clamp(transform.rotation[i], -1, 1);
    }
    mwi_gltf_put_numbers(w, "translation", transform.translation, usual.translation, 3);
    mwi_gltf_put_numbers(w, "rotation", transform.rotation, usual.rotation, 4);
    mwi_gltf_put_numbers(w, "scale", transform.scale, usual.scale, 3);
}

static void write_instances(mwi_gltf_writer *w, const mw_node *node) {
    mwi_gltf_open_extension(w, MWI_INSTANCING);
    mwi_json_open_object(&w->json, "attributes");
    for (size_t i = 0; i < node->instance_attribute_count; i++) {
        const mw_instance_attribute *attribute = &node->instance_attributes[i];
        const mwi_role role = mwi_role_of_instance_attribute(attribute->name);
        mwi_json_put_index(&w->json, attribute->name,
                           mwi_gltf_plan_accessor(w->plan, attribute->values, role));
    }
    mwi_json_close_many(&w->json, 2);
}

static void write_node_extensions(mwi_gltf_writer *w, const mw_node *node) {
    mwi_json_open_object(&w->json, "extensions");
    if (node->light != MW_NONE) {
        mwi_gltf_open_extension(w, MWI_LIGHTS);
        mwi_json_put_index(&w->json, "light", node->light);
        mwi_json_close(&w->json);
    }
    if (node->hidden) {
        mwi_gltf_open_extension(w, MWI_VISIBILITY);
        mwi_json_put_bool(&w->json, "visible", false);
        mwi_json_close(&w->json);
    }
    if (node->instance_count > 0) {
        write_instances(w, node);
    }
    mwi_json_close(&w->json);
}

static void write_node(mwi_gltf_writer *w, size_t index) {
    const mw_node *node = &w->scene->nodes.items[index];
    mwi_json_writer *json = &w->json;
    mwi_gltf_open(w, node->name, node->json);
    if (node->first_child != MW_NONE) {
        mwi_json_open_array(json, "children");
        for (mw_index child = node->first_child; child != MW_NONE;
             child = w->scene->nodes.items[child].next_sibling) {
            mwi_json_put_index(json, NULL, child);
        }
        mwi_json_close(json);
    }
    write_transform(w, node);
    mwi_json_put_index(json, "mesh", node->geometry);
    mwi_json_put_index(json, "skin", node->skin);
    mwi_json_put_index(json, "camera", node->camera);
    if (node->weights != NULL && node->geometry != MW_NONE) {
        mwi_json_put_doubles(json, "weights", node->weights, mwi_node_target_count(w->scene, node));
    }
    if (node->light != MW_NONE || node->hidden || node->instance_count > 0) {
        write_node_extensions(w, node);
    }
    mwi_json_close(json);
}

void mwi_gltf_write_nodes(mwi_gltf_writer *w) {
    mwi_gltf_write_list(w, "nodes", w->scene->nodes.count, write_node);
}

static void write_camera(mwi_gltf_writer *w, size_t index) {
    const mw_camera *camera = &w->scene->cameras.items[index];
    mwi_json_writer *json = &w->json;
    const char *type = camera->parallel ? "orthographic" : "perspective";
    mwi_gltf_open(w, camera->name, camera->json);
    mwi_json_put_string(json, "type", type);
    mwi_json_open_object(json, type);
    if (camera->parallel) {
        mwi_json_put_double(json, "xmag", camera->half_width);
        mwi_json_put_double(json, "ymag", camera->half_height);
    } else {
        mwi_json_put_double(json, "yfov", camera->vertical_fov);
        mwi_gltf_put_number(w, "aspectRatio", camera->aspect_ratio, 0);
    }
    mwi_json_put_double(json, "znear", camera->near_plane);
    mwi_gltf_put_number(w, "zfar", camera->far_plane, 0);
    mwi_json_close_many(json, 2);
}

void mwi_gltf_write_cameras(mwi_gltf_writer *w) {
    mwi_gltf_write_list(w, "cameras", w->scene->cameras.count, write_camera);
}

static void write_light(mwi_gltf_writer *w, const mw_light *light) {
    static const double white[3] = {1, 1, 1};
    mwi_gltf_open(w, light->name, light->json);
    mwi_json_put_string(&w->json, "type", mwi_light_type_names[light->type]);
    mwi_gltf_put_numbers(w, "color", light->color, white, 3);
    mwi_gltf_put_number(w, "intensity", light->intensity, 1);
    mwi_gltf_put_number(w, "range", light->range, 0);
    if (light->type == MW_LIGHT_SPOT) {
        mwi_json_open_object(&w->json, "spot");
        mwi_gltf_put_number(w, "innerConeAngle", light->inner_cone, 0);
        mwi_gltf_put_number(w, "outerConeAngle", light->outer_cone, MWI_PI / 4);
        mwi_json_close(&w->json);
    }
    mwi_json_close(&w->json);
}

void mwi_gltf_write_lights(mwi_gltf_writer *w) {
    if (w->scene->lights.count == 0) {
        return;
    }
    mwi_gltf_open_extension(w, MWI_LIGHTS);
    mwi_json_open_array(&w->json, "lights");
    for (size_t i = 0; i < w->scene->lights.count; i++) {
        write_light(w, &w->scene->lights.items[i]);
    }
    mwi_json_close_many(&w->json, 2);
}
