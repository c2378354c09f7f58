/* Objects and curves that nothing uses. */
#include "image/kinds.h"
#include "optimize/tidy/tidy.h"
#include "scene/remove.h"

typedef struct census {
    mw_kind kind;
    mw_index *fates;
} census;

static void use(const census *work, mw_kind kind, mw_index index) {
    if (kind == work->kind && index != MW_NONE) {
        work->fates[index] = index;
    }
}

static void count_parts(const census *work, const mw_geometry *geometry) {
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_part *part = &geometry->parts[i];
        use(work, MW_MATERIALS, part->material);
        for (size_t k = 0; k < part->mapping_count; k++) {
            use(work, MW_MATERIALS, part->mappings[k].material);
        }
    }
}

static void count_uses(const census *work, const mw_scene *scene) {
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        use(work, MW_GEOMETRIES, node->geometry);
        use(work, MW_SKINS, node->skin);
        use(work, MW_CAMERAS, node->camera);
        use(work, MW_LIGHTS, node->light);
    }
    for (size_t i = 0; i < scene->geometries.count; i++) {
        count_parts(work, &scene->geometries.items[i]);
    }
    for (size_t i = 0; i < scene->materials.count; i++) {
        const mw_material *material = &scene->materials.items[i];
        for (size_t k = 0; k < material->slot_count; k++) {
            use(work, MW_TEXTURES, material->slots[k].texture);
        }
    }
    for (size_t i = 0; i < scene->textures.count; i++) {
        const mw_texture *texture = &scene->textures.items[i];
        use(work, MW_SAMPLERS, texture->sampler);
        for (size_t k = 0; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
            use(work, MW_IMAGES, mwi_texture_sources(texture)[k]);
        }
    }
}

bool mwi_drop_unused(mwi_job *job, mw_scene *scene, mw_kind kind) {
    if (mw_scene_count(scene, kind) == 0) {
        return true;
    }
    const census work = {kind, mwi_fates_of_pointed(job, scene, kind)};
    if (work.fates != NULL) {
        count_uses(&work, scene);
    }
    return mwi_scene_remove(job, scene, kind, work.fates);
}

/* A curve that drives nothing may still be what gives the clip its length. */
static mw_index longest_curve(const mw_clip *clip) {
    mw_index longest = clip->channels[0].curve;
    for (size_t i = 1; i < clip->channel_count + clip->curve_count; i++) {
        const mw_index curve =
            i < clip->channel_count ? clip->channels[i].curve : (mw_index)(i - clip->channel_count);
        if (mwi_array_highest(clip->curves[curve].times) >
            mwi_array_highest(clip->curves[longest].times)) {
            longest = curve;
        }
    }
    return longest;
}

bool mwi_drop_unused_curves(mwi_job *job, mw_scene *scene) {
    for (size_t i = 0; i < scene->clips.count; i++) {
        mw_clip *clip = &scene->clips.items[i];
        if (clip->channel_count > 0 &&
            !mwi_clip_remove_idle_curves(job, clip, longest_curve(clip))) {
            return false;
        }
    }
    return true;
}
