#include "formats/gltf/uri.h"
#include "formats/gltf/write/conform.h"

static bool is_present(const mw_image *image) {
    return image->bytes != NULL ? image->bytes->view.count > 0 : mwi_uri_is_remote(image->uri);
}

/* Files put any kind of image in any of a texture's places. Each kind has only one. */
static void sort_images(mwi_job *job, const mw_scene *scene, mw_texture *texture) {
    const mw_index listed[] = {texture->ktx2_image, texture->avif_image, texture->webp_image,
                               texture->image};
    const mw_texture before = *texture;
    texture->image = texture->webp_image = texture->avif_image = texture->ktx2_image = MW_NONE;
    for (size_t i = 0; i < MWI_COUNT(listed); i++) {
        const mw_image *image = mw_scene_image(scene, listed[i]);
        if (image == NULL || !is_present(image)) {
            continue;
        }
        const char *type = image->mime_type;
        const bool core = mwi_same_string(type, "image/png") || mwi_same_string(type, "image/jpeg");
        mw_index *place = core ? &texture->image : NULL;
        for (size_t k = 0; k < MWI_GLTF_IMAGE_EXTENSION_COUNT; k++) {
            if (mwi_same_string(type, mwi_gltf_image_extensions[k].mime_type)) {
                place = mwi_gltf_extension_image(texture, k);
            }
        }
        if (image->bytes == NULL && place == NULL) {
            place = listed[i] == before.image ? &texture->image
                                              : mwi_gltf_extension_image(texture, 2 - i);
        }
        if (place != NULL) {
            *place = listed[i];
        } else {
            mwi_warn(job, "image-unusable",
                     "image %u is not of a kind that glTF allows, so textures no longer use it",
                     listed[i]);
        }
    }
}

/* With no PNG or JPEG to fall back on, the first of the other kinds is required. */
static void declare_extensions(mwi_job *job, mw_scene *scene, mw_texture *texture) {
    bool covered = texture->image != MW_NONE;
    for (size_t k = 0; k < MWI_GLTF_IMAGE_EXTENSION_COUNT; k++) {
        if (*mwi_gltf_extension_image(texture, k) != MW_NONE) {
            mwi_gltf_declare(job, scene, mwi_gltf_image_extensions[k].name, !covered);
            covered = true;
        }
    }
}

static void drop_slots(mw_material *material, const bool *emptied) {
    size_t kept = 0;
    for (size_t i = 0; i < material->slot_count; i++) {
        if (!emptied[material->slots[i].texture]) {
            material->slots[kept++] = material->slots[i];
        }
    }
    material->slot_count = kept;
}

/* Viewers stumble over a texture that has lost its image, so materials stop using it. */
static bool conform_sources(mwi_job *job, mw_scene *scene) {
    bool *emptied = mwi_alloc(job, scene->textures.count, sizeof *emptied);
    if (emptied == NULL) {
        return false;
    }
    for (size_t i = 0; i < scene->textures.count; i++) {
        mw_texture *texture = &scene->textures.items[i];
        const bool had_image = mwi_texture_image(texture) != MW_NONE;
        sort_images(job, scene, texture);
        declare_extensions(job, scene, texture);
        emptied[i] = had_image && mwi_texture_image(texture) == MW_NONE;
    }
    for (size_t i = 0; i < scene->materials.count; i++) {
        drop_slots(&scene->materials.items[i], emptied);
    }
    mwi_free(job->ctx, emptied);
    return mwi_ok(job);
}

static void renumber_images(mw_texture *texture, const mw_index *numbers) {
    mw_index *const places[] = {&texture->image, &texture->webp_image, &texture->avif_image,
                                &texture->ktx2_image};
    for (size_t i = 0; i < MWI_COUNT(places); i++) {
        *places[i] = *places[i] != MW_NONE ? numbers[*places[i]] : MW_NONE;
    }
}

static bool drop_missing_images(mwi_job *job, mw_scene *scene) {
    mw_index *numbers = mwi_alloc(job, scene->images.count, sizeof *numbers);
    if (numbers == NULL) {
        return false;
    }
    mw_index kept = 0;
    for (size_t i = 0; i < scene->images.count; i++) {
        const mw_image image = scene->images.items[i];
        numbers[i] = is_present(&image) ? kept : MW_NONE;
        if (numbers[i] != MW_NONE) {
            scene->images.items[kept++] = image;
            continue;
        }
        mwi_warn(job, "image-dropped", "image %zu \"%.120s\" has no data, and was left out", i,
                 mwi_name_or_empty(image.uri != NULL ? image.uri : image.name));
        mwi_gltf_warn_of_renumbering(job, scene, MW_IMAGES);
        mwi_array_release(image.bytes);
    }
    scene->images.count = kept;
    for (size_t i = 0; i < scene->textures.count; i++) {
        renumber_images(&scene->textures.items[i], numbers);
    }
    mwi_free(job->ctx, numbers);
    return mwi_ok(job);
}

static uint32_t uv_sets_needed(const mw_material *material) {
    uint32_t needed = 0;
    for (size_t i = 0; material != NULL && i < material->slot_count; i++) {
        const mw_texture_slot *slot = &material->slots[i];
        needed = (uint32_t)mwi_max(needed, mwi_max(slot->uv_set, mwi_slot_uv_set(slot)) + 1);
    }
    return needed;
}

/* Viewers sample such a texture at 0, 0, and zeros take no room in the file. */
static bool add_missing_uvs(mwi_job *job, const mw_scene *scene, mw_part *part, size_t geometry) {
    uint32_t needed = uv_sets_needed(mw_scene_material(scene, part->material));
    for (size_t i = 0; i < part->mapping_count; i++) {
        const mw_material *material = mw_scene_material(scene, part->mappings[i].material);
        needed = (uint32_t)mwi_max(needed, uv_sets_needed(material));
    }
    const uint32_t present = needed > 0 ? mw_mesh_set_count(part->mesh, MW_UV) : 0;
    if (present >= needed) {
        return true;
    }
    mwi_warn(job, "attribute-added", "mesh %zu lacks UVs that its material reads, and got zeros",
             geometry);
    mw_mesh *mesh = mwi_gltf_edit_part(job, part);
    for (uint32_t set = present; mesh != NULL && set < needed; set++) {
        mwi_streams_put(job, &mesh->streams, MW_UV, set,
                        mwi_array_zeros(job, MW_F32, 2, mesh->vertex_count));
    }
    return mwi_ok(job);
}

bool mwi_gltf_conform_textures(mwi_job *job, mw_scene *scene) {
    bool sound = conform_sources(job, scene) && drop_missing_images(job, scene);
    for (size_t i = 0; sound && i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; sound && k < geometry->part_count; k++) {
            sound = add_missing_uvs(job, scene, &geometry->parts[k], i);
        }
    }
    return sound;
}
