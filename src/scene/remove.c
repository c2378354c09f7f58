#include "scene/remove.h"

#include "base/text.h"
#include "image/kinds.h"
#include "scene/curve.h"
#include "scene/pointers.h"

typedef struct removal {
    mwi_job *job;
    mw_scene *scene;
    mw_kind kind;
    const mw_index *numbers; /* for each old index, the new one or MW_NONE */
} removal;

const char *const mwi_pointer_prefixes[MW_VARIANTS + 1] = {
    [MW_STAGES] = "/scenes/",
    [MW_NODES] = "/nodes/",
    [MW_GEOMETRIES] = "/meshes/",
    [MW_MATERIALS] = "/materials/",
    [MW_TEXTURES] = "/textures/",
    [MW_SAMPLERS] = "/samplers/",
    [MW_IMAGES] = "/images/",
    [MW_SKINS] = "/skins/",
    [MW_CLIPS] = "/animations/",
    [MW_CAMERAS] = "/cameras/",
    [MW_LIGHTS] = "/extensions/KHR_lights_punctual/lights/",
    [MW_VARIANTS] = "/extensions/KHR_materials_variants/variants/",
};

mw_index *mwi_remap_identity(mwi_job *job, const mw_scene *scene, mw_kind kind) {
    const size_t count = mw_scene_count(scene, kind);
    mw_index *remap = mwi_alloc(job, count, sizeof *remap);
    for (mw_index i = 0; remap != NULL && i < count; i++) {
        remap[i] = i;
    }
    return remap;
}

mw_index *mwi_remap_without(mwi_job *job, const mw_scene *scene, mw_kind kind, const bool *marked) {
    const size_t count = mw_scene_count(scene, kind);
    mw_index *remap = mwi_alloc(job, count, sizeof *remap);
    for (mw_index i = 0; remap != NULL && i < count; i++) {
        remap[i] = marked[i] ? MW_NONE : i;
    }
    return remap;
}

static mw_index pointed_at(const mw_scene *scene, mw_kind kind, const mw_channel *channel,
                           const char **rest) {
    if (channel->pointer == NULL) {
        return MW_NONE;
    }
    const mw_index index = mwi_pointer_index(channel->pointer, mwi_pointer_prefixes[kind], rest);
    return index < mw_scene_count(scene, kind) ? index : MW_NONE;
}

mw_index *mwi_remap_of_pointer_targets(mwi_job *job, const mw_scene *scene, mw_kind kind) {
    const size_t count = mw_scene_count(scene, kind);
    mw_index *remap = mwi_alloc(job, count, sizeof *remap);
    if (remap == NULL) {
        return NULL;
    }
    memset(remap, 0xff, count * sizeof *remap);
    for (size_t i = 0; i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->channel_count; k++) {
            const char *rest = NULL;
            const mw_index index = pointed_at(scene, kind, &clip->channels[k], &rest);
            if (index != MW_NONE) {
                remap[index] = index;
            }
        }
    }
    return remap;
}

/* False if it referred to something that has gone. */
static bool renumber(const removal *work, mw_kind kind, mw_index *index) {
    if (kind != work->kind || *index == MW_NONE) {
        return true;
    }
    *index = work->numbers[*index];
    return *index != MW_NONE;
}

static bool renumber_pointer(const removal *work, mw_channel *channel) {
    const char *rest = NULL;
    const mw_index index = pointed_at(work->scene, work->kind, channel, &rest);
    if (index == MW_NONE || work->numbers[index] == MW_NONE) {
        return index == MW_NONE;
    }
    mwi_text text = mwi_text_begin(work->job);
    mwi_text_format(&text, "%s%u%s", mwi_pointer_prefixes[work->kind], work->numbers[index], rest);
    channel->pointer = mwi_arena_string(work->job, work->scene->arena, mwi_text_string(&text));
    mwi_text_free(&text);
    return true;
}

static void renumber_clip(const removal *work, mw_clip *clip) {
    size_t kept = 0;
    for (size_t i = 0; i < clip->channel_count; i++) {
        mw_channel channel = clip->channels[i];
        if (renumber(work, MW_NODES, &channel.node) && renumber_pointer(work, &channel)) {
            clip->channels[kept++] = channel;
        }
    }
    clip->channel_count = kept;
}

/* False if none is left. */
static bool renumber_variants(const removal *work, mw_variant_mapping *mapping) {
    mw_index *variants = mwi_arena_copy(work->job, work->scene->arena, mapping->variants,
                                        mapping->variant_count, sizeof *variants);
    size_t kept = 0;
    for (size_t i = 0; variants != NULL && i < mapping->variant_count; i++) {
        variants[kept] = variants[i];
        kept += renumber(work, MW_VARIANTS, &variants[kept]);
    }
    mapping->variants = variants;
    mapping->variant_count = kept;
    return kept > 0;
}

static void renumber_parts(const removal *work, const mw_geometry *geometry) {
    for (mw_part *part = geometry->parts; part < geometry->parts + geometry->part_count; part++) {
        renumber(work, MW_MATERIALS, &part->material);
        mw_variant_mapping *mappings = mwi_arena_copy(work->job, work->scene->arena, part->mappings,
                                                      part->mapping_count, sizeof *mappings);
        size_t kept = 0;
        for (size_t i = 0; mappings != NULL && i < part->mapping_count; i++) {
            mappings[kept] = mappings[i];
            kept += work->kind == MW_VARIANTS
                        ? renumber_variants(work, &mappings[kept])
                        : renumber(work, MW_MATERIALS, &mappings[kept].material);
        }
        part->mappings = mappings;
        part->mapping_count = kept;
    }
}

static void renumber_appearance(const removal *work) {
    const mw_scene *scene = work->scene;
    const bool in_parts = work->kind == MW_MATERIALS || work->kind == MW_VARIANTS;
    for (size_t i = 0; in_parts && i < scene->geometries.count; i++) {
        if (scene->geometries.items[i].part_count > 0) {
            renumber_parts(work, &scene->geometries.items[i]);
        }
    }
    for (size_t i = 0; i < scene->materials.count; i++) {
        mw_material *material = &scene->materials.items[i];
        size_t kept = 0;
        for (size_t k = 0; k < material->slot_count; k++) {
            material->slots[kept] = material->slots[k];
            kept += renumber(work, MW_TEXTURES, &material->slots[kept].texture);
        }
        material->slot_count = kept;
    }
    for (size_t i = 0; i < scene->textures.count; i++) {
        mw_texture *texture = &scene->textures.items[i];
        renumber(work, MW_SAMPLERS, &texture->sampler);
        for (size_t k = 0; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
            renumber(work, MW_IMAGES, &mwi_texture_sources(texture)[k]);
        }
    }
}

/* Links the children that stay to each other, by their new numbers. */
static void relink_children(const removal *work, mw_node *parent) {
    mw_node *nodes = work->scene->nodes.items;
    mw_index child = parent->first_child;
    mw_index *link = &parent->first_child;
    parent->last_child = MW_NONE;
    while (child != MW_NONE) {
        const mw_index next = nodes[child].next_sibling;
        if (work->numbers[child] != MW_NONE) {
            nodes[child].previous_sibling = parent->last_child;
            *link = parent->last_child = work->numbers[child];
            link = &nodes[child].next_sibling;
        }
        child = next;
    }
    *link = MW_NONE;
}

static void renumber_hierarchy(const removal *work) {
    const mw_scene *scene = work->scene;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        mw_node *node = &scene->nodes.items[i];
        if (work->kind == MW_NODES) {
            relink_children(work, node);
        }
        renumber(work, MW_NODES, &node->parent);
        renumber(work, MW_GEOMETRIES, &node->geometry);
        renumber(work, MW_SKINS, &node->skin);
        renumber(work, MW_CAMERAS, &node->camera);
        renumber(work, MW_LIGHTS, &node->light);
    }
    for (size_t i = 0; i < scene->stages.count; i++) {
        mw_stage *stage = &scene->stages.items[i];
        size_t kept = 0;
        for (size_t k = 0; k < stage->root_count; k++) {
            stage->roots[kept] = stage->roots[k];
            kept += renumber(work, MW_NODES, &stage->roots[kept]);
        }
        stage->root_count = kept;
    }
    for (size_t i = 0; i < scene->skins.count; i++) {
        mw_skin *skin = &scene->skins.items[i];
        renumber(work, MW_NODES, &skin->skeleton);
        for (size_t k = 0; k < skin->joint_count; k++) {
            renumber(work, MW_NODES, &skin->joints[k]);
        }
    }
}

static void release_object(mw_scene *scene, mw_kind kind, mw_index index) {
    if (kind == MW_NODES) {
        mwi_node_clear_instances(&scene->nodes.items[index]);
    } else if (kind == MW_GEOMETRIES) {
        mwi_geometry_clear(&scene->geometries.items[index]);
    } else if (kind == MW_IMAGES) {
        mwi_array_release(scene->images.items[index].bytes);
    } else if (kind == MW_SKINS) {
        mwi_skin_clear(&scene->skins.items[index]);
    } else if (kind == MW_CLIPS) {
        mwi_clip_clear(&scene->clips.items[index]);
    }
}

typedef struct list_view {
    void *items;
    size_t *count;
    size_t item_size;
} list_view;

#define LIST_VIEW(list)                                                                            \
    { (list).items, &(list).count, sizeof *(list).items }

static void compact(mw_scene *scene, mw_kind kind, const mw_index *numbers) {
    const list_view lists[MW_VARIANTS + 1] = {[MW_STAGES] = LIST_VIEW(scene->stages),
                                              [MW_NODES] = LIST_VIEW(scene->nodes),
                                              [MW_GEOMETRIES] = LIST_VIEW(scene->geometries),
                                              [MW_MATERIALS] = LIST_VIEW(scene->materials),
                                              [MW_TEXTURES] = LIST_VIEW(scene->textures),
                                              [MW_SAMPLERS] = LIST_VIEW(scene->samplers),
                                              [MW_IMAGES] = LIST_VIEW(scene->images),
                                              [MW_SKINS] = LIST_VIEW(scene->skins),
                                              [MW_CLIPS] = LIST_VIEW(scene->clips),
                                              [MW_CAMERAS] = LIST_VIEW(scene->cameras),
                                              [MW_LIGHTS] = LIST_VIEW(scene->lights),
                                              [MW_VARIANTS] = LIST_VIEW(scene->variants)};
    const list_view list = lists[kind];
    size_t kept = 0;
    for (mw_index i = 0; i < *list.count; i++) {
        if (numbers[i] == kept) {
            char *items = list.items;
            memmove(items + kept++ * list.item_size, items + i * list.item_size, list.item_size);
        } else {
            release_object(scene, kind, i);
        }
    }
    *list.count = kept;
}

void mwi_scene_warn_of_renumbering(mwi_job *job, const mw_scene *scene, mw_kind kind) {
    if (mwi_scene_has_unknown_extension(scene)) {
        mwi_warn(job, "unknown-extension-stale",
                 "each %s after a dropped one has a new number, which an unknown extension may not "
                 "expect",
                 mwi_kind_noun(kind));
    }
}

bool mwi_scene_remove(mwi_job *job, mw_scene *scene, mw_kind kind, mw_index *remap) {
    const size_t count = remap != NULL ? mw_scene_count(scene, kind) : 0;
    mw_index kept = 0;
    for (mw_index i = 0; i < count; i++) {
        if (remap[i] != MW_NONE) {
            remap[i] = remap[i] == i ? kept++ : remap[remap[i]];
        }
    }
    if (kept < count) {
        const removal work = {job, scene, kind, remap};
        for (size_t i = 0; i < scene->clips.count; i++) {
            renumber_clip(&work, &scene->clips.items[i]);
        }
        renumber_appearance(&work);
        renumber_hierarchy(&work);
        renumber(&work, MW_STAGES, &scene->chosen_stage);
        compact(scene, kind, remap);
        mwi_scene_warn_of_renumbering(job, scene, kind);
    }
    mwi_free(job->ctx, remap);
    return mwi_ok(job);
}

bool mwi_clip_remove_idle_curves(mwi_job *job, mw_clip *clip, mw_index spared) {
    mw_index *places = mwi_alloc_zeroed(job, clip->curve_count, sizeof *places);
    if (places == NULL) {
        return false;
    }
    for (size_t i = 0; i < clip->channel_count; i++) {
        places[clip->channels[i].curve] = 1;
    }
    mw_index kept = 0;
    for (size_t i = 0; i < clip->curve_count; i++) {
        if (places[i] != 0 || i == spared) {
            places[i] = kept;
            clip->curves[kept++] = clip->curves[i];
        } else {
            mwi_array_release(clip->curves[i].times);
            mwi_array_release(clip->curves[i].values);
        }
    }
    clip->curve_count = kept;
    for (size_t i = 0; i < clip->channel_count; i++) {
        clip->channels[i].curve = places[clip->channels[i].curve];
    }
    mwi_free(job->ctx, places);
    return true;
}
