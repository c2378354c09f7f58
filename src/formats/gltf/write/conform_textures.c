#include "base/bytes.h"
#include "formats/gltf/uri.h"
#include "formats/gltf/write/conform.h"
#include "image/probe.h"

static bool png_has_pixels(const uint8_t *bytes, size_t size) {
    for (uint64_t at = 8; at + 8 <= size; at += UINT64_C(12) + mwi_load_big_u32(bytes + at)) {
        if (memcmp(bytes + at + 4, "IDAT", 4) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether the bytes start as a PNG, JPEG or WebP does, and end before the picture begins. */
static bool is_cut_short(const uint8_t *bytes, size_t size) {
    if (size >= 2 && memcmp(bytes, "\x89P", 2) == 0) {
        return !png_has_pixels(bytes, size);
    }
    const bool jpeg = size >= 2 && memcmp(bytes, "\xff\xd8", 2) == 0;
    const bool webp = size >= 4 && memcmp(bytes, "RIFF", 4) == 0;
    return (jpeg || webp) && mwi_image_probe(bytes, size).width == 0;
}

static bool is_present(const mw_image *image) {
    if (image->bytes == NULL) {
        return mwi_uri_is_remote(image->uri);
    }
    const mw_view *bytes = &image->bytes->view;
    return bytes->count > 0 && !is_cut_short(bytes->data, bytes->count);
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
            mwi_scene_declare(job, scene, mwi_gltf_image_extensions[k].name, !covered);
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

static bool drop_missing_images(mwi_job *job, mw_scene *scene) {
    mw_index *fates = mwi_fates_create(job, scene, MW_IMAGES);
    for (size_t i = 0; fates != NULL && i < scene->images.count; i++) {
        const mw_image *image = &scene->images.items[i];
        if (!is_present(image)) {
            mwi_warn(job, "image-dropped",
                     "image %zu \"%.120s\" has no picture in it, and was left out", i,
                     mwi_name_or_empty(image->uri != NULL ? image->uri : image->name));
            fates[i] = MW_NONE;
        }
    }
    return mwi_scene_remove(job, scene, MW_IMAGES, fates);
}

/* An image needs the extension for its kind even if no texture uses it. */
static bool declare_image_kinds(mwi_job *job, mw_scene *scene) {
    for (size_t i = 0; i < scene->images.count; i++) {
        for (size_t k = 0; k < MWI_GLTF_IMAGE_EXTENSION_COUNT; k++) {
            const mwi_gltf_image_extension *extension = &mwi_gltf_image_extensions[k];
            if (mwi_same_string(scene->images.items[i].mime_type, extension->mime_type)) {
                mwi_scene_declare(job, scene, extension->name, false);
            }
        }
    }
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

/* A PNG of one pixel: 128, 128, 255. */
static const uint8_t flat_normal_png[] = {
    0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a, 0x00, 0x00, 0x00, 0x0d, 0x49, 0x48,
    0x44, 0x52, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00, 0x01, 0x08, 0x02, 0x00, 0x00,
    0x00, 0x90, 0x77, 0x53, 0xde, 0x00, 0x00, 0x00, 0x0c, 0x49, 0x44, 0x41, 0x54, 0x78,
    0xda, 0x63, 0x68, 0x68, 0xf8, 0x0f, 0x00, 0x03, 0x83, 0x02, 0x00, 0x3e, 0x58, 0x28,
    0x25, 0x00, 0x00, 0x00, 0x00, 0x49, 0x45, 0x4e, 0x44, 0xae, 0x42, 0x60, 0x82};

static mw_index add_flat_texture(mwi_job *job, mw_scene *scene) {
    mwi_blob *blob = mwi_blob_create(job, sizeof flat_normal_png, 1);
    mw_image *image = blob != NULL ? MWI_PUSH(job, &scene->images) : NULL;
    if (image != NULL) {
        memcpy(blob->data, flat_normal_png, sizeof flat_normal_png);
        *image = (mw_image){.mime_type = "image/png",
                            .width = 1,
                            .height = 1,
                            .bytes = mwi_array_of_bytes(job, mwi_blob_slice(blob))};
    }
    mwi_blob_release(blob);
    mw_texture *texture = mwi_ok(job) ? MWI_PUSH(job, &scene->textures) : NULL;
    if (texture == NULL) {
        return MW_NONE;
    }
    *texture = (mw_texture){.sampler = MW_NONE,
                            .image = (mw_index)scene->images.count - 1,
                            .webp_image = MW_NONE,
                            .avif_image = MW_NONE,
                            .ktx2_image = MW_NONE};
    return (mw_index)scene->textures.count - 1;
}

/* A texture of directions, if the material has one and no normal map to take tangents from. */
static const mw_texture_slot *slot_without_tangents(const mw_material *material) {
    if (material == NULL || mw_material_slot(material, NULL, "normalTexture") != NULL) {
        return NULL;
    }
    const mw_texture_slot *coat =
        mw_material_slot(material, "KHR_materials_clearcoat", "clearcoatNormalTexture");
    return coat != NULL
               ? coat
               : mw_material_slot(material, "KHR_materials_anisotropy", "anisotropyTexture");
}

/* Viewers make tangents from the UVs of the normal map, and one of no strength changes nothing.
 * All materials share `*flat`, which is made when the first needs it. */
static void add_normal_map(mwi_job *job, mw_scene *scene, mw_index index, mw_index *flat) {
    const mw_texture_slot *needy = slot_without_tangents(mw_scene_material(scene, index));
    if (needy == NULL) {
        return;
    }
    mwi_warn(job, "value-mended",
             "material %u needs tangents that its mesh lacks, and got a flat normal map to make "
             "them from",
             index);
    mw_texture_slot slot = mwi_default_texture_slot();
    slot.name = "normalTexture";
    slot.uv_set = mwi_slot_uv_set(needy);
    slot.strength = 0;
    slot.texture = *flat = *flat != MW_NONE ? *flat : add_flat_texture(job, scene);
    mw_material *material = &scene->materials.items[index];
    mw_texture_slot *added = MWI_APPEND(job, scene->arena, material->slots, material->slot_count);
    if (added != NULL) {
        *added = slot;
    }
}

static bool provide_tangents(mwi_job *job, mw_scene *scene, const mw_part *part, mw_index *flat) {
    if (mwi_mesh_array(part->mesh, MW_NORMAL, 0) == NULL ||
        mwi_mesh_array(part->mesh, MW_TANGENT, 0) == NULL) {
        add_normal_map(job, scene, part->material, flat);
        for (size_t i = 0; i < part->mapping_count; i++) {
            add_normal_map(job, scene, part->mappings[i].material, flat);
        }
    }
    return mwi_ok(job);
}

static void check_tangent_set(mwi_job *job, const mw_scene *scene, const mw_part *part,
                              size_t geometry) {
    const mw_material *material = mw_scene_material(scene, part->material);
    const mw_index own = mw_mesh_tangent_uv_set(part->mesh);
    if (own != MW_NONE && material != NULL && own != mwi_material_tangent_set(material) &&
        mw_material_slot(material, NULL, "normalTexture") != NULL) {
        mwi_warn(job, "tangents-mismatched",
                 "mesh %zu has tangents from UV set %u, but its normal map reads set %u", geometry,
                 own, mwi_material_tangent_set(material));
    }
}

bool mwi_gltf_conform_textures(mwi_job *job, mw_scene *scene) {
    mw_index flat = MW_NONE;
    bool sound = conform_sources(job, scene) && drop_missing_images(job, scene) &&
                 declare_image_kinds(job, scene);
    for (size_t i = 0; sound && i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; sound && k < geometry->part_count; k++) {
            check_tangent_set(job, scene, &geometry->parts[k], i);
            sound = add_missing_uvs(job, scene, &geometry->parts[k], i) &&
                    provide_tangents(job, scene, &geometry->parts[k], &flat);
        }
    }
    return sound;
}
