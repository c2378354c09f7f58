/* Equal images, samplers, textures, materials, skins and geometries become one. Of their names,
 * only a material's sets it apart: pages look the others up through nodes and materials. */
#include "image/kinds.h"
#include "optimize/image_coding.h"
#include "optimize/tidy/tidy.h"
#include "scene/remove.h"

typedef struct objects {
    const mw_scene *scene;
    mwi_serializer *serialize;
    mw_index *pointed;   /* not MW_NONE where a clip points at the object */
    bool *skinned;       /* for each geometry */
    mwi_image_use *uses; /* for each image */
    mw_index *contents;  /* for each image: equal for equal bytes, and MW_NONE for none */
} objects;

static mw_index *compare_image_bytes(mwi_job *job, const mw_scene *scene) {
    mw_index *contents = mwi_alloc(job, scene->images.count, sizeof *contents);
    mw_array **present = mwi_alloc(job, scene->images.count, sizeof(mw_array *));
    size_t count = 0;
    for (size_t i = 0; present != NULL && i < scene->images.count; i++) {
        present[count] = scene->images.items[i].bytes;
        count += present[count] != NULL;
    }
    mw_index *originals = mwi_find_original_arrays(job, present, count);
    for (size_t i = 0, next = 0; originals != NULL && contents != NULL && i < scene->images.count;
         i++) {
        contents[i] = scene->images.items[i].bytes != NULL ? originals[next++] : MW_NONE;
    }
    mwi_free(job->ctx, present);
    mwi_free(job->ctx, originals);
    return contents;
}

/* three.js gives an image one colour space, so one that is also read as data needs its copy. */
static void serialize_image(mwi_text *out, const void *things, size_t index) {
    const objects *all = things;
    const mw_image *image = &all->scene->images.items[index];
    mwi_serialize_text(out, image->json);
    mwi_serialize_text(out, image->mime_type);
    mwi_serialize_text(out, image->bytes == NULL ? image->uri : NULL);
    mwi_serialize_number(out, all->contents[index]);
    mwi_serialize_number(out, mwi_means_color(all->uses[index].meaning));
}

static void serialize_sampler(mwi_text *out, const void *things, size_t index) {
    const mw_sampler *sampler = &((const objects *)things)->scene->samplers.items[index];
    const uint32_t modes[] = {sampler->mag_filter, sampler->min_filter, sampler->wrap_s,
                              sampler->wrap_t};
    mwi_serialize_text(out, sampler->json);
    mwi_text_add(out, modes, sizeof modes);
}

static void serialize_texture(mwi_text *out, const void *things, size_t index) {
    const mw_texture *texture = &((const objects *)things)->scene->textures.items[index];
    mwi_serialize_text(out, texture->json);
    mwi_text_add(out, &texture->sampler, sizeof texture->sampler);
    mwi_text_add(out, mwi_texture_sources(texture), MWI_TEXTURE_SOURCE_COUNT * sizeof(mw_index));
}

static void serialize_slot(mwi_text *out, const mw_texture_slot *slot) {
    const double numbers[] = {slot->strength, slot->offset[0], slot->offset[1],
                              slot->rotation, slot->scale[0],  slot->scale[1]};
    const uint32_t links[] = {slot->texture, slot->uv_set, slot->transform_uv_set,
                              slot->has_transform};
    mwi_serialize_text(out, slot->extension);
    mwi_serialize_text(out, slot->name);
    mwi_serialize_text(out, slot->json);
    mwi_serialize_doubles(out, numbers, MWI_COUNT(numbers));
    mwi_text_add(out, links, sizeof links);
}

static void serialize_material(mwi_text *out, const void *things, size_t index) {
    const mw_material *material = &((const objects *)things)->scene->materials.items[index];
    const double factors[] = {material->metallic, material->roughness, material->alpha_cutoff};
    const uint32_t modes[] = {material->alpha_mode, material->double_sided, material->unlit};
    mwi_serialize_text(out, material->name);
    mwi_serialize_text(out, material->json);
    mwi_serialize_doubles(out, material->base_color, 4);
    mwi_serialize_doubles(out, material->emissive, 3);
    mwi_serialize_doubles(out, factors, MWI_COUNT(factors));
    mwi_text_add(out, modes, sizeof modes);
    mwi_serialize_number(out, material->slot_count);
    for (size_t i = 0; i < material->slot_count; i++) {
        serialize_slot(out, &material->slots[i]);
    }
    for (size_t i = 0; i < material->parameter_count; i++) {
        const mw_material_parameter *parameter = &material->parameters[i];
        mwi_serialize_text(out, parameter->extension);
        mwi_serialize_text(out, parameter->name);
        mwi_serialize_doubles(out, parameter->values, parameter->value_count);
    }
}

static void serialize_skin(mwi_text *out, const void *things, size_t index) {
    const mw_skin *skin = &((const objects *)things)->scene->skins.items[index];
    mwi_serialize_text(out, skin->json);
    mwi_serialize_number(out, mwi_pointer_key(skin->inverse_binds));
    mwi_serialize_number(out, skin->skeleton);
    mwi_serialize_number(out, skin->skinning);
    mwi_text_add(out, skin->joints, skin->joint_count * sizeof *skin->joints);
}

void mwi_serialize_appearance(mwi_text *out, const mw_part *part) {
    mwi_serialize_text(out, part->json);
    mwi_serialize_number(out, part->material);
    mwi_serialize_number(out, part->mapping_count);
    for (size_t i = 0; i < part->mapping_count; i++) {
        const mw_variant_mapping *mapping = &part->mappings[i];
        mwi_serialize_text(out, mapping->json);
        mwi_serialize_number(out, mapping->material);
        mwi_serialize_number(out, mapping->variant_count);
        mwi_text_add(out, mapping->variants, mapping->variant_count * sizeof *mapping->variants);
    }
}

/* Viewers take a geometry for skinned or not as a whole, whichever node shows it. */
static void serialize_geometry(mwi_text *out, const void *things, size_t index) {
    const objects *all = things;
    const mw_geometry *geometry = &all->scene->geometries.items[index];
    mwi_serialize_text(out, geometry->json);
    mwi_serialize_number(out, all->skinned[index]);
    mwi_serialize_number(out, geometry->part_count);
    for (size_t i = 0; i < geometry->part_count; i++) {
        mwi_serialize_number(out, mwi_pointer_key(geometry->parts[i].mesh));
        mwi_serialize_appearance(out, &geometry->parts[i]);
    }
    mwi_serialize_doubles(out, geometry->weights, geometry->target_count);
    for (size_t i = 0; geometry->target_names != NULL && i < geometry->target_count; i++) {
        mwi_serialize_text(out, geometry->target_names[i]);
    }
}

static void serialize_object(mwi_text *out, const void *things, size_t index) {
    const objects *all = things;
    mwi_serialize_number(out, all->pointed[index]);
    all->serialize(out, things, index);
}

bool mwi_share_objects(mwi_job *job, mw_scene *scene, mw_kind kind) {
    static mwi_serializer *const serializers[] = {
        [MW_GEOMETRIES] = serialize_geometry, [MW_MATERIALS] = serialize_material,
        [MW_TEXTURES] = serialize_texture,    [MW_SAMPLERS] = serialize_sampler,
        [MW_IMAGES] = serialize_image,        [MW_SKINS] = serialize_skin};
    const size_t count = mw_scene_count(scene, kind);
    if (count < 2) {
        return mwi_ok(job);
    }
    objects all = {scene, serializers[kind],
                   .pointed = mwi_remap_of_pointer_targets(job, scene, kind)};
    if (kind == MW_IMAGES) {
        all.uses = mwi_image_uses_find(job, scene);
        all.contents = compare_image_bytes(job, scene);
    } else if (kind == MW_GEOMETRIES) {
        all.skinned = mwi_find_skinned_geometries(job, scene);
    }
    mw_index *originals = mwi_find_originals(job, &all, count, serialize_object);
    void *const blocks[] = {all.pointed, all.skinned, all.uses, all.contents};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(job->ctx, blocks[i]);
    }
    return mwi_scene_remove(job, scene, kind, originals);
}
