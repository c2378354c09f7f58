/* What KTX2 asks of a scene's textures: one colour space an image, and samplers for its mipmaps. */
#include "optimize/image_coding.h"

#include "base/text.h"
#include "image/kinds.h"
#include "scene/remove.h"

typedef struct splitting {
    mwi_job *job;
    mw_scene *scene;
    const mwi_image_use *uses; /* of images, and then of textures */
    size_t image_count;        /* before any was copied */
    mw_index *image_copies;    /* each is its own index until it is copied */
    mw_index *texture_copies;
} splitting;

static bool needs_copy(const splitting *work, mw_index index) {
    if (index >= work->image_count) {
        return false;
    }
    const mw_image *image = &work->scene->images.items[index];
    return work->uses[index].color_and_data && !work->uses[index].unknown && image->bytes != NULL &&
           !mwi_same_string(image->mime_type, MWI_KTX2) &&
           mwi_image_kind_has_decoder(mwi_image_kind_of(image->mime_type));
}

static mw_index data_image(const splitting *work, mw_index index) {
    mw_scene *scene = work->scene;
    if (work->image_copies[index] == index) {
        const mw_image copy = scene->images.items[index];
        if (MWI_ADD(work->job, &scene->images, copy)) {
            mwi_array_retain(copy.bytes);
            work->image_copies[index] = (mw_index)scene->images.count - 1;
        }
    }
    return work->image_copies[index];
}

/* A texture that is read only as data changes in place. */
static mw_index data_texture(const splitting *work, mw_index index) {
    mw_scene *scene = work->scene;
    if (work->texture_copies[index] != index) {
        return work->texture_copies[index];
    }
    mw_texture texture = scene->textures.items[index];
    mw_index *sources = mwi_texture_sources(&texture);
    bool changed = false;
    for (size_t k = 0; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
        if (needs_copy(work, sources[k])) {
            sources[k] = data_image(work, sources[k]);
            changed = true;
        }
    }
    if (!work->uses[work->image_count + index].color_and_data) {
        scene->textures.items[index] = texture;
    } else if (changed && MWI_ADD(work->job, &scene->textures, texture)) {
        work->texture_copies[index] = (mw_index)scene->textures.count - 1;
    }
    return work->texture_copies[index];
}

static void split_material(const splitting *work, const mw_material *material) {
    for (size_t i = 0; i < material->slot_count && mwi_ok(work->job); i++) {
        mw_texture_slot *slot = &material->slots[i];
        const mwi_slot_rule *rule = mwi_slot_rule_find(slot->extension, slot->name);
        if (rule != NULL && (rule->channels & MWI_READS_RGB) != 0 &&
            !mwi_means_color(rule->meaning)) {
            slot->texture = data_texture(work, slot->texture);
        }
    }
}

bool mwi_split_color_from_data(mwi_job *job, mw_scene *scene) {
    mwi_image_use *uses = mwi_image_uses_find(job, scene);
    const splitting work = {job,
                            scene,
                            uses,
                            scene->images.count,
                            mwi_remap_identity(job, scene, MW_IMAGES),
                            mwi_remap_identity(job, scene, MW_TEXTURES)};
    for (size_t i = 0; i < scene->materials.count && mwi_ok(job); i++) {
        split_material(&work, &scene->materials.items[i]);
    }
    mwi_free(job->ctx, uses);
    mwi_free(job->ctx, work.image_copies);
    mwi_free(job->ctx, work.texture_copies);
    return mwi_ok(job);
}

static bool gains_mipmaps(const mw_texture *texture, const bool *mipmapped) {
    return texture->ktx2_image != MW_NONE && mipmapped[texture->ktx2_image];
}

/* A sampler that other textures have too is copied. */
static bool use_mipmaps(mwi_job *job, mw_scene *scene, mw_index index, const bool *mipmapped) {
    size_t counts[2] = {0};
    for (size_t i = 0; i < scene->textures.count; i++) {
        const mw_texture *texture = &scene->textures.items[i];
        counts[gains_mipmaps(texture, mipmapped)] += texture->sampler == index;
    }
    mw_sampler sampler = scene->samplers.items[index];
    sampler.min_filter = MW_FILTER_LINEAR_MIPMAP_LINEAR;
    if (counts[true] == 0) {
        return true;
    }
    if (counts[false] == 0) {
        scene->samplers.items[index] = sampler;
        return true;
    }
    if (!MWI_ADD(job, &scene->samplers, sampler)) {
        return false;
    }
    for (size_t i = 0; i < scene->textures.count; i++) {
        mw_texture *texture = &scene->textures.items[i];
        if (texture->sampler == index && gains_mipmaps(texture, mipmapped)) {
            texture->sampler = (mw_index)scene->samplers.count - 1;
        }
    }
    return true;
}

bool mwi_sample_mipmaps(mwi_job *job, mw_scene *scene, const bool *mipmapped) {
    for (mw_index i = 0; i < scene->samplers.count && mwi_ok(job); i++) {
        const uint32_t filter = scene->samplers.items[i].min_filter;
        if (filter == MW_FILTER_ANY || filter == MW_FILTER_LINEAR) {
            use_mipmaps(job, scene, i, mipmapped);
        }
    }
    return mwi_ok(job);
}
