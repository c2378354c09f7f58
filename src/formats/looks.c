#include "formats/looks.h"

#include "base/text.h"
#include "formats/plain_model.h"
#include "formats/shading.h"
#include "scene/texel_alignment.h"

static const char note_extension[] = "(reader)";

void mwi_material_add_note(mwi_job *job, mw_scene *scene, mw_material *material,
                           mwi_material_note note) {
    const double value = note;
    mwi_material_add_parameter(job, scene, material, note_extension, "note", &value, 1);
}

bool mwi_material_has_note(const mw_material *material, mwi_material_note note) {
    bool found = false;
    for (size_t i = 0; i < material->parameter_count; i++) {
        const mw_material_parameter *parameter = &material->parameters[i];
        found |= parameter->extension == note_extension && parameter->values[0] == (double)note;
    }
    return found;
}

static void remove_notes(mw_material *material) {
    size_t kept = 0;
    for (size_t i = 0; i < material->parameter_count; i++) {
        material->parameters[kept] = material->parameters[i];
        kept += material->parameters[i].extension != note_extension;
    }
    material->parameter_count = kept;
}

static void join_mask(mwi_job *job, mw_scene *scene, mw_index index, mwi_texture_list *released) {
    mw_material *material = &scene->materials.items[index];
    const mw_texture_slot *color = mw_material_slot(material, NULL, "baseColorTexture");
    const mw_texture_slot *mask = mw_material_slot(material, NULL, MWI_MASK_SLOT);
    mwi_texels pair[2] = {{0}};
    if (color != NULL && mask != NULL && mwi_texels_decode(job, scene, color, &pair[0]) &&
        mwi_texels_decode(job, scene, mask, &pair[1]) &&
        mwi_texels_align(job, scene, index, pair)) {
        for (size_t i = 0; i < mwi_pixel_count(&pair[0].pixels); i++) {
            pair[0].pixels.rgba[i][3] = pair[1].pixels.rgba[i][3];
        }
        mwi_material_replace_image(job, scene, material, color, &pair[0], released);
    }
    mwi_material_release_slot(job, material, NULL, MWI_MASK_SLOT, released);
    mwi_free(job->ctx, pair[0].pixels.rgba);
    mwi_free(job->ctx, pair[1].pixels.rgba);
}

/* Readers leave the diffuse colour where the base colour goes. */
static void move_diffuse(mwi_job *job, mw_scene *scene, mw_material *material) {
    mwi_material_add_parameter(job, scene, material, MWI_SPECULAR_GLOSSINESS, "diffuseFactor",
                               material->base_color, 4);
    for (size_t i = 0; i < material->slot_count; i++) {
        if (strcmp(material->slots[i].name, "baseColorTexture") == 0) {
            material->slots[i].extension = MWI_SPECULAR_GLOSSINESS;
            material->slots[i].name = "diffuseTexture";
        }
    }
}

static bool is_white(mw_array *colors) {
    const mwi_range range = mwi_array_range(colors);
    bool white = true;
    for (size_t k = 0; k < colors->view.components; k++) {
        white &= range.low[k] >= mwi_view_divisor(&colors->view);
    }
    return white;
}

static bool would_tint_texture(const mw_scene *scene, const mw_part *part) {
    const mw_material *material = mw_scene_material(scene, part->material);
    mw_array *colors = mwi_mesh_array(part->mesh, MW_COLOR, 0);
    const mw_texture_slot *slot = material != NULL && colors != NULL
                                      ? mw_material_slot(material, NULL, "baseColorTexture")
                                      : NULL;
    return slot != NULL && mwi_mesh_array(part->mesh, MW_UV, mwi_slot_uv_set(slot)) != NULL &&
           !mwi_material_has_note(material, MWI_NOTE_TINTED) && !is_white(colors);
}

/* Meshes of one size share an array, so that those with the same vertices still have them. */
typedef struct white_arrays {
    mwi_streams streams;
    mwi_map by_count;
} white_arrays;

static mw_array *provide_white(mwi_job *job, white_arrays *known, size_t count) {
    const mw_index earlier = mwi_map_get(&known->by_count, count);
    if (earlier < known->streams.count) {
        return mwi_array_retain(known->streams.items[earlier].array);
    }
    mwi_stream *white = MWI_PUSH(job, &known->streams);
    if (white == NULL || (white->array = mwi_array_create(job, MW_U8, 4, count)) == NULL) {
        return NULL;
    }
    white->array->view.normalized = true;
    memset(mwi_array_data(white->array), UINT8_MAX, 4 * count);
    mwi_map_set(job, &known->by_count, count, (mw_index)known->streams.count - 1);
    return mwi_array_retain(white->array);
}

/* glTF multiplies by COLOR_0 alone, and allows no gap before COLOR_1. */
static void shift_color_sets(mwi_job *job, mw_part *part, white_arrays *whites) {
    mw_mesh *mesh = mwi_mesh_copy(job, part->mesh);
    if (mesh == NULL) {
        return;
    }
    mwi_mesh_remove(mesh, MW_COLOR, MWI_MOST_SETS - 1);
    for (uint32_t set = (uint32_t)mw_mesh_attribute_count(mesh, MW_COLOR); set > 0; set--) {
        mwi_streams_put(job, &mesh->streams, MW_COLOR, set,
                        mwi_array_retain(mwi_mesh_array(mesh, MW_COLOR, set - 1)));
    }
    mwi_streams_put(job, &mesh->streams, MW_COLOR, 0,
                    provide_white(job, whites, mesh->vertex_count));
    mwi_mesh_replace(&part->mesh, mesh);
}

static void settle_parts(mwi_job *job, mw_scene *scene) {
    white_arrays whites = {0};
    mw_index matte = MW_NONE;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count && mwi_ok(job); k++) {
            mw_part *part = &geometry->parts[k];
            if (part->material == MW_NONE) {
                matte =
                    matte != MW_NONE ? matte : mwi_plain_add_material(job, scene, MW_NONE, false);
                part->material = matte;
            } else if (would_tint_texture(scene, part)) {
                shift_color_sets(job, part, &whites);
            }
        }
    }
    mwi_streams_free(job->ctx, &whites.streams);
    mwi_map_free(job->ctx, &whites.by_count);
}

bool mwi_settle_looks(mwi_job *job, mw_scene *scene) {
    mwi_texture_list released = {0};
    mwi_settle_alpha(job, scene, &released);
    for (mw_index i = 0; i < scene->materials.count && mwi_ok(job); i++) {
        join_mask(job, scene, i, &released);
    }
    settle_parts(job, scene);
    for (size_t i = 0; i < scene->materials.count; i++) {
        mw_material *material = &scene->materials.items[i];
        remove_notes(material);
        if (mwi_material_is_specular_glossiness(material)) {
            move_diffuse(job, scene, material);
        }
    }
    return mwi_scene_remove_released(job, scene, &released) &&
           mwi_scene_convert_specular_glossiness(job, scene);
}
