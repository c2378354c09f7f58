#include "scene/texels.h"

#include "base/text.h"
#include "image/encode.h"
#include "image/kinds.h"
#include "scene/remove.h"
#include "scene/slots.h"

mwi_slice mwi_image_bytes(const mw_image *image) {
    return (mwi_slice){.blob = image->bytes->blob,
                       .data = image->bytes->view.data,
                       .size = image->bytes->view.count};
}

mw_sampler mwi_slot_sampler(const mw_scene *scene, const mw_texture_slot *slot) {
    const mw_sampler *own = mw_scene_sampler(scene, scene->textures.items[slot->texture].sampler);
    return own != NULL ? *own : (mw_sampler){.wrap_s = MW_WRAP_REPEAT, .wrap_t = MW_WRAP_REPEAT};
}

bool mwi_slots_coincide(const mw_texture_slot *a, const mw_texture_slot *b) {
    return mwi_slot_uv_set(a) == mwi_slot_uv_set(b) && a->rotation == b->rotation &&
           mwi_all_equal(a->offset, b->offset, 2) && mwi_all_equal(a->scale, b->scale, 2);
}

uint32_t mwi_texel_at(double coordinate, uint32_t size, uint32_t wrap) {
    if (wrap == MW_WRAP_MIRROR) {
        coordinate = fabs(coordinate - 2 * round(coordinate / 2));
    } else if (wrap != MW_WRAP_CLAMP) {
        coordinate -= floor(coordinate);
    }
    return coordinate > 0 ? (uint32_t)fmin(coordinate * size, size - 1) : 0;
}

bool mwi_texels_decode(mwi_job *job, const mw_scene *scene, const mw_texture_slot *slot,
                       mwi_texels *out) {
    const mw_image *image = mw_scene_image(scene, mwi_slot_image(scene, slot));
    *out = (mwi_texels){.slot = *slot, .sampler = mwi_slot_sampler(scene, slot)};
    if (image == NULL) {
        return false;
    }
    out->name = image->name;
    const char *fault = mwi_pixels_decode(job, mwi_image_bytes(image), &out->pixels);
    if (fault != NULL) {
        out->pixels = (mwi_pixels){0};
        mwi_warn(job, "image-unusable", "the image \"%.160s\" cannot be combined with another: %s",
                 mwi_image_label(image), fault);
    }
    return fault == NULL && mwi_ok(job);
}

/* Materials with the same maps encode to the same bytes, and can share the image. */
mw_index mwi_scene_provide_image(mwi_job *job, mw_scene *scene, mwi_slice file, const char *name) {
    for (mw_index i = 0; i < scene->images.count; i++) {
        const mw_view bytes = mw_array_view(scene->images.items[i].bytes);
        if (bytes.count == file.size && memcmp(bytes.data, file.data, file.size) == 0) {
            return i;
        }
    }
    mw_image *image = MWI_PUSH(job, &scene->images);
    if (image == NULL) {
        return MW_NONE;
    }
    const mwi_image_facts facts = mwi_image_probe(file.data, file.size);
    *image = (mw_image){.name = name,
                        .mime_type = facts.mime_type,
                        .bytes = mwi_array_of_bytes(job, file),
                        .width = facts.width,
                        .height = facts.height};
    return mwi_ok(job) ? (mw_index)scene->images.count - 1 : MW_NONE;
}

bool mwi_texels_add(mwi_job *job, mw_scene *scene, const mwi_texels *texels, const char *slot_name,
                    mw_texture_slot *out) {
    mwi_blob *png = mwi_pixels_encode(job, &texels->pixels, (mwi_encoding){.codec = MWI_CODEC_PNG});
    const mw_index shown =
        png != NULL ? mwi_scene_provide_image(job, scene, mwi_blob_slice(png), texels->name)
                    : MW_NONE;
    mwi_blob_release(png);
    const mw_index sampler = mwi_scene_provide_sampler(job, scene, &texels->sampler);
    mw_texture *texture = shown != MW_NONE ? MWI_PUSH(job, &scene->textures) : NULL;
    if (texture == NULL) {
        return false;
    }
    *texture = mwi_texture_of(shown, sampler);
    *out = texels->slot;
    out->extension = NULL;
    out->name = slot_name;
    out->texture = (mw_index)scene->textures.count - 1;
    return mwi_ok(job);
}

void mwi_material_replace_image(mwi_job *job, mw_scene *scene, mw_material *material,
                                const mw_texture_slot *slot, const mwi_texels *texels,
                                mwi_texture_list *released) {
    mw_index *old = MWI_PUSH(job, released);
    if (old != NULL) {
        *old = slot->texture;
        mwi_texels_add(job, scene, texels, slot->name, &material->slots[slot - material->slots]);
    }
}

void mwi_material_release_slot(mwi_job *job, mw_material *material, const char *extension,
                               const char *name, mwi_texture_list *released) {
    const mw_texture_slot *slot = mw_material_slot(material, extension, name);
    mw_index *texture = slot != NULL ? MWI_PUSH(job, released) : NULL;
    if (texture != NULL) {
        const size_t at = (size_t)(slot - material->slots);
        *texture = slot->texture;
        memmove(&material->slots[at], slot + 1, (--material->slot_count - at) * sizeof *slot);
    }
}

static void set_remap_entry(mw_index *remap, mw_index index, bool stays) {
    if (index != MW_NONE) {
        remap[index] = stays ? index : MW_NONE;
    }
}

/* Marks the images and samplers of the kept textures as kept, or those of the removed ones as
 * removed. */
static void propagate_remap(const mw_scene *scene, mw_index *const remap[3], bool stays) {
    for (size_t i = 0; i < scene->textures.count; i++) {
        const mw_texture *texture = &scene->textures.items[i];
        if ((remap[0][i] != MW_NONE) == stays) {
            for (size_t k = 0; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
                set_remap_entry(remap[1], mwi_texture_sources(texture)[k], stays);
            }
            set_remap_entry(remap[2], texture->sampler, stays);
        }
    }
}

static void remove_unused_textures(mwi_job *job, mw_scene *scene,
                                   const mwi_texture_list *released) {
    static const mw_kind kinds[3] = {MW_TEXTURES, MW_IMAGES, MW_SAMPLERS};
    mw_index *remap[3];
    bool allocated = true;
    for (size_t k = 0; k < 3; k++) {
        remap[k] = mwi_remap_identity(job, scene, kinds[k]);
        allocated = allocated && remap[k] != NULL;
    }
    if (allocated) {
        for (size_t i = 0; i < released->count; i++) {
            set_remap_entry(remap[0], released->items[i], false);
        }
        for (size_t i = 0; i < scene->materials.count; i++) {
            for (size_t k = 0; k < scene->materials.items[i].slot_count; k++) {
                set_remap_entry(remap[0], scene->materials.items[i].slots[k].texture, true);
            }
        }
        propagate_remap(scene, remap, false);
        propagate_remap(scene, remap, true);
    }
    for (size_t k = 0; k < 3; k++) {
        mwi_scene_remove(job, scene, kinds[k], remap[k]);
    }
}

bool mwi_scene_remove_released(mwi_job *job, mw_scene *scene, mwi_texture_list *released) {
    if (mwi_ok(job) && released->count > 0 && !mwi_scene_has_unknown_extension(scene)) {
        remove_unused_textures(job, scene, released);
    }
    mwi_free(job->ctx, released->items);
    return mwi_ok(job);
}

static bool may_have_material(const mw_part *part, mw_index material) {
    bool has = part->material == material;
    for (size_t i = 0; i < part->mapping_count; i++) {
        has |= part->mappings[i].material == material;
    }
    return has;
}

static void visit_mesh(const mw_mesh *mesh, const mw_texture_slot *slots, size_t slot_count,
                       mwi_uv_visitor *visit, void *data) {
    const mw_array *uvs[2];
    for (size_t k = 0; k < slot_count; k++) {
        uvs[k] = mwi_mesh_array(mesh, MW_UV, mwi_slot_uv_set(&slots[k]));
        if (uvs[k] == NULL) {
            return;
        }
    }
    const size_t count = mw_mesh_triangle_count(mesh);
    for (size_t i = 0; i < count; i++) {
        uint32_t corners[3];
        mwi_uv_triangle triangles[2];
        mwi_mesh_read_triangles(mesh, i, 1, corners);
        for (size_t k = 0; k < slot_count; k++) {
            double values[6];
            for (size_t corner = 0; corner < 3; corner++) {
                mwi_view_read(mesh->ctx, &uvs[k]->view, corners[corner], 1, values + 2 * corner);
            }
            mwi_slot_transform_uvs(&slots[k], values, 3);
            memcpy(triangles[k].corners, values, sizeof values);
        }
        visit(data, triangles);
    }
}

void mwi_visit_uv_triangles(const mw_scene *scene, mw_index material, const mw_texture_slot *slots,
                            size_t slot_count, mwi_uv_visitor *visit, void *data) {
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            if (may_have_material(&geometry->parts[k], material)) {
                visit_mesh(geometry->parts[k].mesh, slots, slot_count, visit, data);
            }
        }
    }
}
