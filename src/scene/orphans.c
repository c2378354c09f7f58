#include "scene/orphans.h"

#include "base/text.h"
#include "image/kinds.h"
#include "scene/curve.h"
#include "scene/nodes.h"
#include "scene/remove.h"

typedef struct usage {
    mw_kind kind;
    mw_index *remap;
} usage;

static void use(const usage *work, mw_kind kind, mw_index index) {
    if (kind == work->kind && index != MW_NONE) {
        work->remap[index] = index;
    }
}

static void use_materials(const usage *work, const mw_geometry *geometry) {
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_part *part = &geometry->parts[i];
        use(work, MW_MATERIALS, part->material);
        for (size_t k = 0; k < part->mapping_count; k++) {
            use(work, MW_MATERIALS, part->mappings[k].material);
            for (size_t n = 0; n < part->mappings[k].variant_count; n++) {
                use(work, MW_VARIANTS, part->mappings[k].variants[n]);
            }
        }
    }
}

void mwi_remap_keep_used(const mw_scene *scene, mw_kind kind, mw_index *remap) {
    usage work = {.kind = kind};
    work.remap = remap;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        use(&work, MW_GEOMETRIES, node->geometry);
        use(&work, MW_SKINS, node->skin);
        use(&work, MW_CAMERAS, node->camera);
        use(&work, MW_LIGHTS, node->light);
    }
    for (size_t i = 0; i < scene->geometries.count; i++) {
        use_materials(&work, &scene->geometries.items[i]);
    }
    for (size_t i = 0; i < scene->materials.count; i++) {
        const mw_material *material = &scene->materials.items[i];
        for (size_t k = 0; k < material->slot_count; k++) {
            use(&work, MW_TEXTURES, material->slots[k].texture);
        }
    }
    for (size_t i = 0; i < scene->textures.count; i++) {
        const mw_texture *texture = &scene->textures.items[i];
        use(&work, MW_SAMPLERS, texture->sampler);
        for (size_t k = 0; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
            use(&work, MW_IMAGES, mwi_texture_sources(texture)[k]);
        }
    }
}

/* Extras refer to a texture as glTF does, in the hope that a page's code will load it. */
bool mwi_material_hides_textures(const mw_material *material) {
    return material->json != NULL && strstr(material->json, "\"index\"") != NULL;
}

bool mwi_scene_hides_textures(const mw_scene *scene) {
    for (size_t i = 0; i < scene->materials.count; i++) {
        if (mwi_material_hides_textures(&scene->materials.items[i])) {
            return true;
        }
    }
    return false;
}

/* Of curves that end together, one that a channel uses is preferred. */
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

bool mwi_clip_prune_curves(mwi_job *job, mw_clip *clip) {
    return clip->channel_count == 0 || mwi_clip_remove_idle_curves(job, clip, longest_curve(clip));
}

/* A remap table that removes the orphans of a kind, which are added to `*orphans`. */
static mw_index *find_orphans(mwi_job *job, const mw_scene *edited, const mw_scene *original,
                              mw_kind kind, size_t *orphans) {
    const size_t count = mw_scene_count(edited, kind);
    mw_index *remap = mwi_alloc(job, count, sizeof *remap);
    if (remap == NULL) {
        return NULL;
    }
    memset(remap, 0xff, count * sizeof *remap);
    mwi_remap_keep_used(original, kind, remap);
    for (mw_index i = 0; i < count; i++) {
        remap[i] = remap[i] == MW_NONE ? i : MW_NONE;
    }
    mwi_remap_keep_used(edited, kind, remap);
    for (size_t i = 0; i < count; i++) {
        *orphans += remap[i] == MW_NONE;
    }
    return remap;
}

static void remove_orphans_of(mwi_job *job, mw_scene *edited, const mw_scene *original,
                              mw_kind kind) {
    size_t orphans = 0;
    mw_index *remap = find_orphans(job, edited, original, kind, &orphans);
    if (orphans > 0 && (mwi_scene_has_unknown_extension(edited) ||
                        (kind == MW_TEXTURES && mwi_scene_hides_textures(edited)))) {
        mwi_warn(job, "option-ignored",
                 "each %s that is now unused was kept, since an unknown extension or extras may "
                 "refer to it",
                 mwi_kind_noun(kind));
        mwi_free(job->ctx, remap);
    } else {
        mwi_scene_remove(job, edited, kind, remap);
    }
}

/* Whether a pointer into a material goes through a texture slot that the material lacks. */
static bool lacks_slot(const mw_material *material, const char *rest) {
    for (size_t i = 0; i < material->slot_count; i++) {
        if (strstr(rest, material->slots[i].name) != NULL) {
            return false;
        }
    }
    return strstr(rest, "Texture/") != NULL && !mwi_material_hides_textures(material);
}

/* Whether the channel drives morph weights or a texture slot that its object no longer has. */
static bool is_dangling(const mw_scene *scene, const mw_channel *channel) {
    const char *rest = NULL;
    const mw_node *node = mw_scene_node(scene, mwi_channel_morphed_node(channel, &rest));
    if (node != NULL) {
        return mwi_node_target_count(scene, node) == 0;
    }
    const mw_geometry *geometry =
        mw_scene_geometry(scene, mwi_pointer_index(channel->pointer, "/meshes/", &rest));
    if (geometry != NULL) {
        return geometry->target_count == 0 && strncmp(rest, "/weights", strlen("/weights")) == 0;
    }
    const mw_material *material =
        mw_scene_material(scene, mwi_pointer_index(channel->pointer, "/materials/", &rest));
    return material != NULL && lacks_slot(material, rest);
}

static void remove_dangling_channels(const mw_scene *scene, mw_clip *clip) {
    size_t kept = 0;
    for (size_t i = 0; i < clip->channel_count; i++) {
        if (!is_dangling(scene, &clip->channels[i])) {
            clip->channels[kept++] = clip->channels[i];
        }
    }
    clip->channel_count = kept;
}

static void prune_clips(mwi_job *job, mw_scene *edited, const mw_scene *original) {
    size_t kept = 0;
    for (size_t i = 0; i < edited->clips.count; i++) {
        mw_clip clip = edited->clips.items[i];
        remove_dangling_channels(edited, &clip);
        if (i < original->clips.count &&
            clip.channel_count < original->clips.items[i].channel_count) {
            if (clip.channel_count == 0) {
                mwi_warn(job, "data-dropped", "clip \"%s\" was removed with all that it animated",
                         mwi_name_or_empty(clip.name));
                mwi_scene_warn_of_renumbering(job, edited, MW_CLIPS);
                mwi_clip_clear(&clip);
                continue;
            }
            mwi_clip_prune_curves(job, &clip);
        }
        edited->clips.items[kept++] = clip;
    }
    edited->clips.count = kept;
}

bool mwi_scene_remove_orphans(mwi_job *job, mw_scene *edited, const mw_scene *original) {
    /* Each kind comes before the kinds that it refers to. */
    static const mw_kind kinds[] = {MW_GEOMETRIES, MW_SKINS,    MW_CAMERAS,  MW_LIGHTS, MW_VARIANTS,
                                    MW_MATERIALS,  MW_TEXTURES, MW_SAMPLERS, MW_IMAGES};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && mwi_ok(job); i++) {
        const size_t count = mw_scene_count(original, kinds[i]);
        if (count > 0 && mw_scene_count(edited, kinds[i]) >= count) {
            remove_orphans_of(job, edited, original, kinds[i]);
        }
    }
    if (mwi_ok(job) && edited->clips.count >= original->clips.count) {
        prune_clips(job, edited, original);
    }
    mwi_scene_withdraw_extensions(edited);
    return mwi_ok(job);
}

bool mwi_scene_drop_unused(mwi_job *job, mw_scene *scene, mw_kind kind) {
    if (mw_scene_count(scene, kind) == 0) {
        return true;
    }
    mw_index *remap = mwi_remap_of_pointer_targets(job, scene, kind);
    if (remap != NULL) {
        mwi_remap_keep_used(scene, kind, remap);
    }
    return mwi_scene_remove(job, scene, kind, remap);
}
