/* Creating, copying and freeing a scene. */
#include "scene/scene.h"

#include "base/inputs.h"
#include "scene/remove.h"

#include <string.h>

mw_node mwi_default_node(void) {
    return (mw_node){.parent = MW_NONE,
                     .first_child = MW_NONE,
                     .last_child = MW_NONE,
                     .previous_sibling = MW_NONE,
                     .next_sibling = MW_NONE,
                     .transform = mwi_transform_identity(),
                     .geometry = MW_NONE,
                     .skin = MW_NONE,
                     .camera = MW_NONE,
                     .light = MW_NONE};
}

mw_material mwi_default_material(void) {
    return (mw_material){
        .base_color = {1, 1, 1, 1}, .metallic = 1, .roughness = 1, .alpha_cutoff = 0.5};
}

mw_texture_slot mwi_default_texture_slot(void) {
    return (mw_texture_slot){
        .texture = MW_NONE, .strength = 1, .scale = {1, 1}, .transform_uv_set = MW_NONE};
}

static mw_scene *create_under(mwi_job *job, mwi_arena *parent) {
    mw_scene *scene = mwi_alloc_zeroed(job, 1, sizeof *scene);
    mwi_arena *arena = scene != NULL ? mwi_arena_create(job, parent) : NULL;
    if (arena == NULL) {
        mwi_free(job->ctx, scene);
        return NULL;
    }
    scene->ctx = job->ctx;
    scene->arena = arena;
    scene->chosen_stage = MW_NONE;
    return scene;
}

mw_scene *mwi_scene_create(mwi_job *job) {
    return create_under(job, NULL);
}

static void keep_inputs(mwi_job *job, mw_scene *scene) {
    if (scene != NULL) {
        scene->inputs = mwi_inputs_keep(job, scene->arena, scene->inputs);
    }
}

mw_scene *mwi_scene_finish(mwi_job *job, mw_scene *scene, mw_error *err) {
    keep_inputs(job, scene);
    if (mwi_job_end(job, err) != MW_OK) {
        mw_scene_free(scene);
        return NULL;
    }
    return scene;
}

mw_status mwi_scene_commit(mwi_job *job, mw_scene *scene, mw_scene *edited, mw_error *err) {
    keep_inputs(job, edited);
    if (mwi_job_flush(job) && edited != NULL) {
        const mw_scene before = *scene;
        *scene = *edited;
        *edited = before;
    }
    mw_scene_free(edited);
    return mwi_job_end(job, err);
}

mw_scene *mw_scene_create(mw_context *ctx, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    return mwi_scene_finish(&job, mwi_scene_create(&job), err);
}

void mwi_geometry_clear(mw_geometry *geometry) {
    for (size_t i = 0; i < geometry->part_count; i++) {
        mw_mesh_release(geometry->parts[i].mesh);
    }
    *geometry = (mw_geometry){0};
}

void mwi_clip_clear(mw_clip *clip) {
    for (size_t i = 0; i < clip->curve_count; i++) {
        mwi_array_release(clip->curves[i].times);
        mwi_array_release(clip->curves[i].values);
    }
    *clip = (mw_clip){0};
}

void mwi_skin_clear(mw_skin *skin) {
    mwi_array_release(skin->inverse_binds);
    *skin = (mw_skin){0};
}

void mwi_node_clear_instances(mw_node *node) {
    for (size_t k = 0; k < node->instance_attribute_count; k++) {
        mwi_array_release(node->instance_attributes[k].values);
    }
    node->instance_attributes = NULL;
    node->instance_attribute_count = node->instance_count = 0;
}

static void release_data(mw_scene *scene) {
    for (size_t i = 0; i < scene->nodes.count; i++) {
        mwi_node_clear_instances(&scene->nodes.items[i]);
    }
    for (size_t i = 0; i < scene->geometries.count; i++) {
        mwi_geometry_clear(&scene->geometries.items[i]);
    }
    for (size_t i = 0; i < scene->images.count; i++) {
        mwi_array_release(scene->images.items[i].bytes);
    }
    for (size_t i = 0; i < scene->skins.count; i++) {
        mwi_skin_clear(&scene->skins.items[i]);
    }
    for (size_t i = 0; i < scene->clips.count; i++) {
        mwi_clip_clear(&scene->clips.items[i]);
    }
    mwi_layout_release(scene->layout);
}

void mwi_scene_clear(mw_scene *scene) {
    release_data(scene);
    void *const lists[] = {scene->stages.items,    scene->nodes.items,    scene->geometries.items,
                           scene->materials.items, scene->textures.items, scene->samplers.items,
                           scene->images.items,    scene->skins.items,    scene->clips.items,
                           scene->cameras.items,   scene->lights.items,   scene->variants.items};
    for (size_t i = 0; i < MWI_COUNT(lists); i++) {
        mwi_free(scene->ctx, lists[i]);
    }
    *scene = (mw_scene){.ctx = scene->ctx,
                        .arena = scene->arena,
                        .chosen_stage = MW_NONE,
                        .source_name = scene->source_name,
                        .inputs = scene->inputs,
                        .source_format = scene->source_format};
}

void mw_scene_free(mw_scene *scene) {
    if (scene != NULL) {
        mwi_scene_clear(scene);
        mwi_arena_release(scene->arena);
        mwi_free(scene->ctx, scene);
    }
}

/* Gives a copied record its own array. On failure the array is empty, and so safe to free. */
#define DETACH(job, scene, items, count)                                                           \
    do {                                                                                           \
        (items) = (count) > 0                                                                      \
                      ? mwi_arena_array((job), (scene)->arena, (items), (count), sizeof *(items))  \
                      : NULL;                                                                      \
        (count) = (items) != NULL ? (count) : 0;                                                   \
    } while (0)

#define COPY_LIST(job, copy, scene, list)                                                          \
    copy_items(MWI_EXTEND((job), &(copy)->list, (scene)->list.count), (scene)->list.items,         \
               (scene)->list.count * sizeof *(scene)->list.items)

static void copy_items(void *to, const void *from, size_t size) {
    if (to != NULL && size > 0) {
        memcpy(to, from, size);
    }
}

bool mwi_geometry_detach(mwi_job *job, mw_scene *scene, mw_geometry *geometry) {
    DETACH(job, scene, geometry->parts, geometry->part_count);
    for (size_t i = 0; i < geometry->part_count; i++) {
        mw_mesh_retain(geometry->parts[i].mesh);
    }
    return mwi_ok(job);
}

static void copy_hierarchy(mwi_job *job, mw_scene *copy, const mw_scene *scene) {
    COPY_LIST(job, copy, scene, stages);
    for (size_t i = 0; i < copy->stages.count; i++) {
        DETACH(job, copy, copy->stages.items[i].roots, copy->stages.items[i].root_count);
    }
    COPY_LIST(job, copy, scene, nodes);
    for (size_t i = 0; i < copy->nodes.count; i++) {
        mw_node *node = &copy->nodes.items[i];
        DETACH(job, copy, node->instance_attributes, node->instance_attribute_count);
        for (size_t k = 0; k < node->instance_attribute_count; k++) {
            mwi_array_retain(node->instance_attributes[k].values);
        }
    }
}

static void copy_appearance(mwi_job *job, mw_scene *copy, const mw_scene *scene) {
    COPY_LIST(job, copy, scene, materials);
    for (size_t i = 0; i < copy->materials.count; i++) {
        mw_material *material = &copy->materials.items[i];
        DETACH(job, copy, material->slots, material->slot_count);
        DETACH(job, copy, material->parameters, material->parameter_count);
    }
    COPY_LIST(job, copy, scene, images);
    for (size_t i = 0; i < copy->images.count; i++) {
        mwi_array_retain(copy->images.items[i].bytes);
    }
}

static void copy_clips(mwi_job *job, mw_scene *copy, const mw_scene *scene) {
    COPY_LIST(job, copy, scene, clips);
    for (size_t i = 0; i < copy->clips.count; i++) {
        mw_clip *clip = &copy->clips.items[i];
        DETACH(job, copy, clip->channels, clip->channel_count);
        DETACH(job, copy, clip->curves, clip->curve_count);
        for (size_t k = 0; k < clip->curve_count; k++) {
            mwi_array_retain(clip->curves[k].times);
            mwi_array_retain(clip->curves[k].values);
        }
    }
}

static void copy_shapes(mwi_job *job, mw_scene *copy, const mw_scene *scene) {
    COPY_LIST(job, copy, scene, geometries);
    for (size_t i = 0; i < copy->geometries.count; i++) {
        mwi_geometry_detach(job, copy, &copy->geometries.items[i]);
    }
    COPY_LIST(job, copy, scene, skins);
    for (size_t i = 0; i < copy->skins.count; i++) {
        mw_skin *skin = &copy->skins.items[i];
        DETACH(job, copy, skin->joints, skin->joint_count);
        mwi_array_retain(skin->inverse_binds);
    }
}

static void copy_origin(mwi_job *job, mw_scene *copy, const mw_scene *scene) {
    copy->json = scene->json;
    copy->chosen_stage = scene->chosen_stage;
    copy->source_name = scene->source_name;
    copy->inputs = scene->inputs;
    copy->generator = scene->generator;
    copy->file_clip = scene->file_clip;
    copy->source_format = scene->source_format;
    copy->source_bytes = scene->source_bytes;
    copy->structure_bytes = scene->structure_bytes;
    copy->layout = mwi_layout_retain(scene->layout);
    copy->extensions = scene->extensions;
    copy->extension_count = scene->extension_count;
    DETACH(job, copy, copy->extensions, copy->extension_count);
}

mw_scene *mwi_scene_copy(mwi_job *job, const mw_scene *scene) {
    mw_scene *copy = create_under(job, scene->arena);
    if (copy == NULL) {
        return NULL;
    }
    copy_origin(job, copy, scene);
    copy_hierarchy(job, copy, scene);
    copy_shapes(job, copy, scene);
    copy_appearance(job, copy, scene);
    copy_clips(job, copy, scene);
    COPY_LIST(job, copy, scene, textures);
    COPY_LIST(job, copy, scene, samplers);
    COPY_LIST(job, copy, scene, cameras);
    COPY_LIST(job, copy, scene, lights);
    COPY_LIST(job, copy, scene, variants);
    if (!mwi_ok(job)) {
        mw_scene_free(copy);
        return NULL;
    }
    return copy;
}

mw_scene *mw_scene_copy(const mw_scene *scene, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    return mwi_scene_finish(&job, mwi_scene_copy(&job, scene), err);
}

bool mwi_scene_declare(mwi_job *job, mw_scene *scene, const char *name, bool required) {
    const size_t most = 1024;
    const mwi_extension *known = mwi_scene_extension(scene, name);
    if (known != NULL) {
        scene->extensions[known - scene->extensions].required |= required;
        return true;
    }
    if (scene->extension_count == most) {
        return mwi_fail(job, MW_ERROR_LIMIT, "it uses more extensions than the limit of %zu", most);
    }
    mwi_extension *added = MWI_APPEND(job, scene->arena, scene->extensions, scene->extension_count);
    if (added != NULL) {
        *added = (mwi_extension){name, required};
    }
    return added != NULL;
}
