/* Describes a scene as JSON. The keys are listed in docs/commands.md. */
#include "base/json_writer.h"
#include "info/info.h"
#include "math/bounds.h"

typedef void item_describer(mwi_json_writer *json, const mw_scene *scene, mw_index index);

static void put_statistics(mwi_json_writer *json, const mwi_statistic *statistics, size_t count) {
    for (size_t i = 0; i < count; i++) {
        mwi_json_put_unsigned(json, statistics[i].name, statistics[i].value);
    }
}

static void put_name(mwi_json_writer *json, const char *name) {
    mwi_json_put_string(json, "name", mwi_name_or_empty(name));
}

static void describe_stage(mwi_json_writer *json, const mw_scene *scene, mw_index index) {
    const mw_stage *stage = mw_scene_stage(scene, index);
    put_name(json, stage->name);
    mwi_json_open_array(json, "nodes");
    for (size_t i = 0; i < stage->root_count; i++) {
        mwi_json_put_index(json, NULL, stage->roots[i]);
    }
    mwi_json_close(json);
}

static void describe_node(mwi_json_writer *json, const mw_scene *scene, mw_index index) {
    const mw_node *node = mw_scene_node(scene, index);
    put_name(json, node->name);
    mwi_json_put_index(json, "parent", node->parent);
    mwi_json_open_array(json, "children");
    for (mw_index child = node->first_child; child != MW_NONE;
         child = scene->nodes.items[child].next_sibling) {
        mwi_json_put_index(json, NULL, child);
    }
    mwi_json_close(json);
    mwi_json_put_index(json, "mesh", node->geometry);
    mwi_json_put_index(json, "skin", node->skin);
    mwi_json_put_index(json, "camera", node->camera);
    mwi_json_put_index(json, "light", node->light);
    if (node->instance_count > 0) {
        mwi_json_put_unsigned(json, "instances", node->instance_count);
    }
    if (node->hidden) {
        mwi_json_put_bool(json, "hidden", true);
    }
}

static void describe_geometry(mwi_json_writer *json, const mw_scene *scene, mw_index index) {
    const mw_geometry *geometry = mw_scene_geometry(scene, index);
    mw_info own = {0};
    mwi_info_count_geometry(geometry, &own);
    const mwi_statistic statistics[] = {{"primitives", own.parts},
                                        {"vertices", own.vertices},
                                        {"triangles", own.triangles},
                                        {"lines", own.lines},
                                        {"points", own.points}};
    put_name(json, geometry->name);
    put_statistics(json, statistics, MWI_COUNT(statistics));
    mwi_json_open_array(json, "morph_targets");
    for (size_t i = 0; i < geometry->target_count; i++) {
        const char *name = geometry->target_names != NULL ? geometry->target_names[i] : NULL;
        mwi_json_put_string(json, NULL, mwi_name_or_empty(name));
    }
    mwi_json_close(json);
}

static void describe_material(mwi_json_writer *json, const mw_scene *scene, mw_index index) {
    const mw_material *material = mw_scene_material(scene, index);
    put_name(json, material->name);
    mwi_json_put_doubles(json, "base_color", material->base_color, 4);
    mwi_json_put_double(json, "metallic", material->metallic);
    mwi_json_put_double(json, "roughness", material->roughness);
    mwi_json_put_string(json, "alpha_mode", mwi_alpha_mode_names[material->alpha_mode]);
    mwi_json_put_bool(json, "double_sided", material->double_sided);
    mwi_json_open_array(json, "textures");
    for (size_t i = 0; i < material->slot_count; i++) {
        const mw_texture_slot *slot = &material->slots[i];
        mwi_json_open_object(json, NULL);
        mwi_json_put_string(json, "slot", slot->name);
        mwi_json_put_string(json, "extension", slot->extension);
        mwi_json_put_index(json, "image", mwi_texture_image(&scene->textures.items[slot->texture]));
        mwi_json_put_index(json, "uv_set", mwi_slot_uv_set(slot));
        mwi_json_close(json);
    }
    mwi_json_close(json);
}

static void describe_image(mwi_json_writer *json, const mw_scene *scene, mw_index index) {
    const mw_image *image = mw_scene_image(scene, index);
    const mwi_statistic statistics[] = {{"width", image->width},
                                        {"height", image->height},
                                        {"bytes", mw_array_view(image->bytes).count}};
    put_name(json, image->name);
    mwi_json_put_string(json, "uri", image->uri);
    mwi_json_put_string(json, "mime_type", image->mime_type);
    put_statistics(json, statistics, MWI_COUNT(statistics));
}

static void describe_skin(mwi_json_writer *json, const mw_scene *scene, mw_index index) {
    put_name(json, scene->skins.items[index].name);
    mwi_json_put_unsigned(json, "joints", scene->skins.items[index].joint_count);
}

static void describe_clip(mwi_json_writer *json, const mw_scene *scene, mw_index index) {
    const mw_clip *clip = mw_scene_clip(scene, index);
    put_name(json, clip->name);
    mwi_json_put_double(json, "duration", clip->duration);
    mwi_json_put_unsigned(json, "channels", clip->channel_count);
}

static void put_list(mwi_json_writer *json, const char *key, const mw_scene *scene, mw_kind kind,
                     item_describer *describe) {
    mwi_json_open_array(json, key);
    for (mw_index i = 0; i < mw_scene_count(scene, kind); i++) {
        mwi_json_open_object(json, NULL);
        describe(json, scene, i);
        mwi_json_close(json);
    }
    mwi_json_close(json);
}

static void put_extensions(mwi_json_writer *json, const char *key, const mw_scene *scene,
                           bool required_only) {
    mwi_json_open_array(json, key);
    for (size_t i = 0; i < scene->extension_count; i++) {
        if (scene->extensions[i].required || !required_only) {
            mwi_json_put_string(json, NULL, scene->extensions[i].name);
        }
    }
    mwi_json_close(json);
}

static void put_null(mwi_json_writer *json, const char *key) {
    mwi_json_put_key(json, key);
    mwi_text_put(&json->text, "null");
}

static void put_bounds(mwi_json_writer *json, const mw_bounds *bounds) {
    if (mwi_bounds_is_empty(bounds)) {
        put_null(json, "bounds");
        return;
    }
    mwi_json_open_object(json, "bounds");
    mwi_json_put_doubles(json, "min", bounds->low, 3);
    mwi_json_put_doubles(json, "max", bounds->high, 3);
    mwi_json_close(json);
}

/* A product of finite lengths can still overflow. */
static void put_measure(mwi_json_writer *json, const char *key, double value) {
    if (isfinite(value)) {
        mwi_json_put_double(json, key, value);
    } else {
        put_null(json, key);
    }
}

void mwi_describe_statistics_as_json(mwi_json_writer *json, const mw_info *info) {
    if (info == NULL) {
        put_null(json, "statistics");
        return;
    }
    const mwi_statistic statistics[] = {{"triangles", info->drawn_triangles},
                                        {"draw_calls", info->draw_calls},
                                        {"file_bytes", info->file_bytes},
                                        {"geometry_memory", info->gpu_geometry_bytes},
                                        {"texture_memory", info->gpu_texture_bytes},
                                        {"largest_texture", info->largest_texture}};
    mwi_json_open_object(json, "statistics");
    put_statistics(json, statistics, MWI_COUNT(statistics));
    put_measure(json, "area", info->area);
    put_measure(json, "volume", info->volume);
    mwi_json_close(json);
}

static void put_summary(mwi_json_writer *json, const mw_scene *scene, const mw_info *info) {
    mwi_statistic statistics[MWI_COUNT_STATISTICS];
    mwi_json_put_string(json, "file", scene->source_name);
    mwi_json_put_string(json, "format", mw_format_name(info->format));
    mwi_json_put_string(json, "generator", scene->generator);
    mwi_json_open_object(json, "counts");
    mwi_info_counts(scene, info, statistics);
    put_statistics(json, statistics, MWI_COUNT_STATISTICS);
    mwi_json_close(json);
    put_bounds(json, &info->bounds);
    mwi_describe_statistics_as_json(json, info);
    mwi_json_open_object(json, "bytes");
    mwi_json_put_unsigned(json, "file", info->file_bytes);
    mwi_info_bytes(info, statistics);
    put_statistics(json, statistics, MWI_BYTE_STATISTICS);
    mwi_json_close(json);
    put_extensions(json, "extensions", scene, false);
    put_extensions(json, "extensions_required", scene, true);
}

void mwi_describe_as_json(mwi_text *text, const mw_scene *scene, const mw_info *info) {
    mwi_json_writer json;
    mwi_json_writer_init(&json, text->job, true);
    mwi_json_open_object(&json, NULL);
    put_summary(&json, scene, info);
    mwi_json_put_index(&json, "default_scene", mw_scene_default_stage(scene));
    put_list(&json, "scenes", scene, MW_STAGES, describe_stage);
    put_list(&json, "nodes", scene, MW_NODES, describe_node);
    put_list(&json, "meshes", scene, MW_GEOMETRIES, describe_geometry);
    put_list(&json, "materials", scene, MW_MATERIALS, describe_material);
    put_list(&json, "images", scene, MW_IMAGES, describe_image);
    put_list(&json, "skins", scene, MW_SKINS, describe_skin);
    put_list(&json, "clips", scene, MW_CLIPS, describe_clip);
    mwi_json_close(&json);
    mwi_text_add(text, json.text.bytes.items, json.text.bytes.count);
    mwi_text_char(text, '\n');
    mwi_json_writer_free(&json);
}
