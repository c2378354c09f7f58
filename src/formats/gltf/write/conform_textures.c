/* glTF's rules for textures: each image in the source for its kind, no missing images, and the UVs
 * and tangents that materials need. */
#include "formats/gltf/write/conform.h"
#include "formats/source.h"
#include "image/kinds.h"
#include "mesh/operations.h"
#include "scene/slots.h"

/* Whether the bytes start as a PNG, JPEG or WebP does, and end before the pixel data begins. */
static bool is_truncated(const uint8_t *bytes, size_t size) {
    if (size >= 2 && memcmp(bytes, "\x89P", 2) == 0) {
        return mwi_png_find_chunk(bytes, size, "IDAT") == size;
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
    return bytes->count > 0 && !is_truncated(bytes->data, bytes->count);
}

/* Files put any kind of image in any of a texture's sources, but each kind belongs in only one. A
 * remote image of unknown kind stays where it is. */
static void sort_images(mwi_job *job, const mw_scene *scene, mw_texture *texture) {
    mw_index *sources = mwi_texture_sources(texture);
    mw_index listed[MWI_TEXTURE_SOURCE_COUNT];
    for (size_t k = 0; k < MWI_COUNT(listed); k++) {
        listed[k] = sources[k];
        sources[k] = MW_NONE;
    }
    for (size_t k = MWI_COUNT(listed); k-- > 0;) {
        const mw_image *image = mw_scene_image(scene, listed[k]);
        if (image == NULL || !is_present(image)) {
            continue;
        }
        const mwi_image_kind *kind = mwi_image_kind_of(image->mime_type);
        if (kind->in_gltf) {
            sources[kind->source] = listed[k];
        } else if (image->bytes == NULL) {
            sources[listed[k] == listed[0] ? 0 : k] = listed[k];
        } else {
            mwi_warn(job, "image-unusable",
                     "image %u is not of a kind that glTF allows, so textures no longer use it",
                     listed[k]);
        }
    }
}

/* With no PNG or JPEG to fall back on, the first of the other kinds is required. */
static void declare_extensions(mwi_job *job, mw_scene *scene, const mw_texture *texture) {
    bool has_fallback = texture->image != MW_NONE;
    for (size_t k = 1; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
        if (mwi_texture_sources(texture)[k] != MW_NONE) {
            mwi_scene_declare(job, scene, mwi_image_kind_of_source(k)->extension, !has_fallback);
            has_fallback = true;
        }
    }
}

static void drop_slots(mw_material *material, const bool *emptied) {
    size_t kept = 0;
    for (size_t i = 0; i < material->slot_count; i++) {
        if (!emptied[material->slots[i].texture]) {
            material->slots[kept++] = material->slots[i];
        } else if (strcmp(material->slots[i].name, "metallicRoughnessTexture") == 0) {
            material->metallic = 0; /* the usual factor of 1 would make it all metal */
        }
    }
    material->slot_count = kept;
}

/* Viewers fail on a texture that has lost its image, so materials stop using it. */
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
    mw_index *remap = mwi_remap_identity(job, scene, MW_IMAGES);
    for (size_t i = 0; remap != NULL && i < scene->images.count; i++) {
        const mw_image *image = &scene->images.items[i];
        if (!is_present(image)) {
            mwi_warn(job, "image-dropped",
                     "image %zu \"%.120s\" has no picture in it, and was left out", i,
                     mwi_name_or_empty(image->uri != NULL ? image->uri : image->name));
            remap[i] = MW_NONE;
        }
    }
    return mwi_scene_remove(job, scene, MW_IMAGES, remap);
}

/* An image needs the extension for its kind even if no texture uses it. */
static bool declare_image_kinds(mwi_job *job, mw_scene *scene) {
    for (size_t i = 0; i < scene->images.count; i++) {
        const char *extension = mwi_image_kind_of(scene->images.items[i].mime_type)->extension;
        if (extension != NULL) {
            mwi_scene_declare(job, scene, extension, false);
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
    const uint32_t present = needed > 0 ? mw_mesh_attribute_count(part->mesh, MW_UV) : 0;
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

/* A clearcoat normal map or an anisotropy map, if the material has one but no normal map, from
 * whose UVs a viewer would compute tangents. */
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

/* Flat normals are what viewers give a mesh that has none. Lines and points get any directions. */
static bool add_tangents(mwi_job *job, mw_part *part, uint32_t uv_set) {
    const mw_normal_opts normals = {.size = sizeof normals, .mode = MW_NORMALS_FLAT};
    const mw_tangent_opts tangents = {sizeof tangents, MW_TANGENTS_MIKKTSPACE, uv_set};
    if (mwi_mesh_array(part->mesh, MW_NORMAL, 0) == NULL) {
        mwi_compute_normals(job, &part->mesh, 1, &normals);
    }
    mw_mesh *mesh = mwi_ok(job) && mwi_compute_tangents(job, &part->mesh, 1, &tangents)
                        ? mwi_gltf_edit_part(job, part)
                        : NULL;
    static const float directions[2][4] = {{0, 0, 1}, {1, 0, 0, 1}};
    for (mw_attribute kind = MW_NORMAL; mesh != NULL && kind <= MW_TANGENT; kind++) {
        const mw_view same = {directions[kind - MW_NORMAL],
                              mesh->vertex_count,
                              0,
                              3U + (kind == MW_TANGENT),
                              MW_F32,
                              false};
        if (mwi_mesh_array(mesh, kind, 0) == NULL) {
            mwi_streams_put(job, &mesh->streams, kind, 0, mwi_array_copy(job, &same));
        }
    }
    return mwi_ok(job);
}

static bool provide_tangents(mwi_job *job, const mw_scene *scene, mw_part *part, size_t geometry) {
    const mw_texture_slot *slot = slot_without_tangents(mw_scene_material(scene, part->material));
    for (size_t i = 0; slot == NULL && i < part->mapping_count; i++) {
        slot = slot_without_tangents(mw_scene_material(scene, part->mappings[i].material));
    }
    if (slot == NULL || (mwi_mesh_array(part->mesh, MW_NORMAL, 0) != NULL &&
                         mwi_mesh_array(part->mesh, MW_TANGENT, 0) != NULL)) {
        return true;
    }
    mwi_warn(job, "attribute-added",
             "mesh %zu lacks the tangents that its material's %s needs, and got some", geometry,
             slot->name);
    return add_tangents(job, part, mwi_part_tangent_set(scene, part, mwi_slot_uv_set(slot)));
}

static void check_tangent_set(mwi_job *job, const mw_scene *scene, const mw_part *part,
                              size_t geometry) {
    const mw_index own = mw_mesh_tangent_uv_set(part->mesh);
    for (size_t i = 0; own != MW_NONE && i <= part->mapping_count; i++) {
        const mw_texture_slot *map = mwi_part_normal_map(scene, part, i);
        if (map != NULL && mwi_slot_uv_set(map) != own) {
            mwi_warn(job, "tangents-mismatched",
                     "mesh %zu has tangents from UV set %u, but %s normal map reads set %u",
                     geometry, own, i == 0 ? "its" : "a variant's", mwi_slot_uv_set(map));
            return;
        }
    }
}

bool mwi_gltf_conform_textures(mwi_job *job, mw_scene *scene) {
    bool ok = conform_sources(job, scene) && drop_missing_images(job, scene) &&
              declare_image_kinds(job, scene);
    for (size_t i = 0; ok && i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; ok && k < geometry->part_count; k++) {
            check_tangent_set(job, scene, &geometry->parts[k], i);
            ok = add_missing_uvs(job, scene, &geometry->parts[k], i) &&
                 provide_tangents(job, scene, &geometry->parts[k], i);
        }
    }
    return ok;
}
