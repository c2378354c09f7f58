/* The rules for the materials of every format but glTF: alpha modes, opacity maps, vertex colours
 * and default materials. See docs/materials.md. */

#include "base/text.h"
#include "base/threads.h"
#include "formats/plain_model.h"
#include "formats/shading.h"
#include "scene/alpha_sampling.h"
#include "scene/slots.h"
#include "scene/texels.h"
#include "scene/vertex_colors.h"

/* Few formats say what a colour map's alpha is for, so it is classified by sampling it under the
 * material's faces. */

typedef struct alpha_class {
    mw_index image; /* the colour map, if its alpha is to be classified */
    mwi_alpha_kind kind;
    double cutoff;
} alpha_class;

typedef struct classifier {
    const mw_scene *scene;
    alpha_class *classes; /* for each material */
    MWI_LIST(mw_index) images;
} classifier;

/* An opacity map is classified before it is resampled, which would soften its outlines. */
static const mw_texture_slot *alpha_slot(const mw_scene *scene, size_t material) {
    const mw_material *own = &scene->materials.items[material];
    const mw_texture_slot *mask = mw_material_slot(own, NULL, MWI_MASK_SLOT);
    return mask != NULL ? mask : mw_material_slot(own, NULL, "baseColorTexture");
}

static void classify_material(const mw_scene *scene, mw_index material, const mwi_pixels *pixels,
                              alpha_class *found) {
    const mwi_alpha_stats stats =
        mwi_sample_alpha(scene, material, alpha_slot(scene, material), pixels);
    found->kind = mwi_alpha_stats_kind(&stats);
    found->cutoff = mwi_alpha_stats_cutoff(&stats);
}

/* An image that cannot be read is passed on as it is, with the mode that its reader chose. */
static bool classify_image(mwi_job *job, void *data, size_t index) {
    const classifier *work = data;
    const mw_scene *scene = work->scene;
    const mw_index image = work->images.items[index];
    mwi_pixels pixels = {0};
    const bool decoded =
        mwi_pixels_decode(job, mwi_image_bytes(&scene->images.items[image]), &pixels) == NULL;
    const bool has_alpha = decoded && mwi_pixels_have_alpha(&pixels);
    for (mw_index i = 0; i < scene->materials.count; i++) {
        const mw_material *material = &scene->materials.items[i];
        if (work->classes[i].image != image) {
            continue;
        }
        if (has_alpha) {
            classify_material(scene, i, &pixels, &work->classes[i]);
        } else if (!decoded && mwi_material_has_note(material, MWI_NOTE_ALPHA_LINKED)) {
            work->classes[i].kind = MWI_ALPHA_TRANSLUCENT;
        }
    }
    mwi_free(job->ctx, decoded ? pixels.rgba : NULL);
    return mwi_ok(job);
}

static bool needs_alpha_mode(const mw_scene *scene, size_t material) {
    return alpha_slot(scene, material) != NULL &&
           !mwi_material_has_note(&scene->materials.items[material], MWI_NOTE_ALPHA_STATED);
}

static bool list_images(mwi_job *job, classifier *work) {
    const mw_scene *scene = work->scene;
    bool *listed = mwi_alloc_zeroed(job, scene->images.count, sizeof *listed);
    for (size_t i = 0; listed != NULL && i < scene->materials.count; i++) {
        const mw_index image =
            needs_alpha_mode(scene, i) ? mwi_slot_image(scene, alpha_slot(scene, i)) : MW_NONE;
        work->classes[i] = (alpha_class){image, MWI_ALPHA_SOLID, 0.5};
        if (image == MW_NONE || listed[image]) {
            continue;
        }
        listed[image] = true;
        mw_index *entry = mwi_image_may_have_alpha(mwi_image_bytes(&scene->images.items[image]))
                              ? MWI_PUSH(job, &work->images)
                              : NULL;
        if (entry != NULL) {
            *entry = image;
        }
    }
    mwi_free(job->ctx, listed);
    return mwi_ok(job);
}

/* The more explicitly the file names the map as opacity, the more kinds of alpha count as that. */
static mw_alpha_mode mode_for(const mw_material *material, mwi_alpha_kind kind) {
    const bool masked = mwi_material_has_note(material, MWI_NOTE_ALPHA_MASKED);
    const bool linked = masked || mwi_material_has_note(material, MWI_NOTE_ALPHA_LINKED);
    if (kind == MWI_ALPHA_CUT_OUT || (masked && kind == MWI_ALPHA_CLEAR)) {
        return MW_ALPHA_MASK;
    }
    const bool blended = kind == MWI_ALPHA_TRANSLUCENT || (linked && kind == MWI_ALPHA_DATA) ||
                         (masked && kind == MWI_ALPHA_NEARLY_SOLID);
    return blended ? MW_ALPHA_BLEND : MW_ALPHA_OPAQUE;
}

static void remove_alpha(mwi_job *job, mw_scene *scene, size_t index, mwi_texture_list *released) {
    const mw_texture_slot *slot = alpha_slot(scene, index);
    mwi_texels color;
    if (mwi_texels_decode(job, scene, slot, &color)) {
        for (size_t i = 0; i < mwi_pixel_count(&color.pixels); i++) {
            color.pixels.rgba[i][3] = UINT8_MAX;
        }
        mwi_material_replace_image(job, scene, &scene->materials.items[index], slot, &color,
                                   released);
    }
    mwi_free(job->ctx, color.pixels.rgba);
}

static void apply_class(mwi_job *job, mw_scene *scene, size_t index, alpha_class found,
                        mwi_texture_list *released) {
    mw_material *material = &scene->materials.items[index];
    const mwi_alpha_kind kind = found.kind;
    const mw_alpha_mode mode = mode_for(material, kind);
    const bool faded = material->base_color[3] < 1;
    material->alpha_mode = faded ? MW_ALPHA_BLEND : mode;
    if (material->alpha_mode == MW_ALPHA_MASK) {
        material->alpha_cutoff = found.cutoff;
    }
    material->double_sided |= mode != MW_ALPHA_OPAQUE;

    /* The factor needs blending, which would also apply an alpha channel that is not opacity. */
    if (faded && mode == MW_ALPHA_OPAQUE && (kind == MWI_ALPHA_CLEAR || kind == MWI_ALPHA_DATA)) {
        remove_alpha(job, scene, index, released);
    }
}

static bool choose_alpha_modes(mwi_job *job, mw_scene *scene, mwi_texture_list *released) {
    classifier work = {.scene = scene,
                       .classes = mwi_alloc(job, scene->materials.count, sizeof *work.classes)};
    if (work.classes != NULL && list_images(job, &work) &&
        mwi_parallel_tasks(job, NULL, work.images.count, classify_image, &work)) {
        for (size_t i = 0; i < scene->materials.count && mwi_ok(job); i++) {
            if (work.classes[i].image != MW_NONE) {
                apply_class(job, scene, i, work.classes[i], released);
            }
        }
    }
    mwi_free(job->ctx, work.classes);
    mwi_free(job->ctx, work.images.items);
    return mwi_ok(job);
}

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

static void merge_opacity_map(mwi_job *job, mw_scene *scene, mw_index index,
                              mwi_texture_list *released) {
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

static bool would_tint_texture(const mw_scene *scene, const mw_part *part) {
    const mw_material *material = mw_scene_material(scene, part->material);
    mw_array *colors = mwi_mesh_array(part->mesh, MW_COLOR, 0);
    const mw_texture_slot *slot = material != NULL && colors != NULL
                                      ? mw_material_slot(material, NULL, "baseColorTexture")
                                      : NULL;
    return slot != NULL && mwi_mesh_array(part->mesh, MW_UV, mwi_slot_uv_set(slot)) != NULL &&
           !mwi_material_has_note(material, MWI_NOTE_TINTED) && mwi_mesh_is_tinted(part->mesh);
}

static void finish_parts(mwi_job *job, mw_scene *scene) {
    mwi_white_arrays whites = {0};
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
                mwi_part_hide_colors(job, part, &whites);
            }
        }
    }
    mwi_white_arrays_free(job->ctx, &whites);
}

bool mwi_finish_materials(mwi_job *job, mw_scene *scene) {
    mwi_texture_list released = {0};
    choose_alpha_modes(job, scene, &released);
    for (mw_index i = 0; i < scene->materials.count && mwi_ok(job); i++) {
        merge_opacity_map(job, scene, i, &released);
    }
    finish_parts(job, scene);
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
