/* Adding one scene to another. A copy of the added scene is renumbered in place, and its records
 * then move to the ends of our lists. Their strings stay in its arena, which ours keeps alive. */
#include "base/arena_join.h"
#include "base/inputs.h"
#include "base/names.h"
#include "base/text.h"
#include "image/kinds.h"
#include "scene/curve.h"
#include "scene/document_json.h"
#include "scene/extensions.h"
#include "scene/nodes.h"
#include "scene/pointers.h"

#include <meshwright/add_model.h>

#include <inttypes.h>

typedef struct addition {
    mwi_job *job;
    mw_scene *ours;
    mw_scene *theirs;
    mw_index *variants; /* for each of theirs, its index among ours */
} addition;

static void shift(const addition *work, mw_kind kind, mw_index *index) {
    if (*index != MW_NONE) {
        *index += (mw_index)mw_scene_count(work->ours, kind);
    }
}

static void shift_all(const addition *work, mw_kind kind, mw_index *indices, size_t count) {
    for (size_t i = 0; i < count; i++) {
        shift(work, kind, &indices[i]);
    }
}

static void shift_hierarchy(const addition *work) {
    const mw_scene *theirs = work->theirs;
    for (size_t i = 0; i < theirs->nodes.count; i++) {
        mw_node *node = &theirs->nodes.items[i];
        shift(work, MW_NODES, &node->parent);
        shift(work, MW_NODES, &node->first_child);
        shift(work, MW_NODES, &node->last_child);
        shift(work, MW_NODES, &node->previous_sibling);
        shift(work, MW_NODES, &node->next_sibling);
        shift(work, MW_GEOMETRIES, &node->geometry);
        shift(work, MW_SKINS, &node->skin);
        shift(work, MW_CAMERAS, &node->camera);
        shift(work, MW_LIGHTS, &node->light);
    }
    for (size_t i = 0; i < theirs->stages.count; i++) {
        shift_all(work, MW_NODES, theirs->stages.items[i].roots,
                  theirs->stages.items[i].root_count);
    }
    for (size_t i = 0; i < theirs->skins.count; i++) {
        mw_skin *skin = &theirs->skins.items[i];
        shift(work, MW_NODES, &skin->skeleton);
        shift_all(work, MW_NODES, skin->joints, skin->joint_count);
    }
}

static void shift_part(const addition *work, mw_part *part) {
    mwi_arena *arena = work->theirs->arena;
    shift(work, MW_MATERIALS, &part->material);
    mw_variant_mapping *mappings = part->mapping_count > 0
                                       ? mwi_arena_copy(work->job, arena, part->mappings,
                                                        part->mapping_count, sizeof *mappings)
                                       : NULL;
    for (size_t i = 0; mappings != NULL && i < part->mapping_count; i++) {
        mw_variant_mapping *mapping = &mappings[i];
        mw_index *variants =
            mwi_arena_alloc(work->job, arena, mapping->variant_count, sizeof *variants);
        for (size_t k = 0; variants != NULL && k < mapping->variant_count; k++) {
            variants[k] = work->variants[mapping->variants[k]];
        }
        mapping->variants = variants;
        shift(work, MW_MATERIALS, &mapping->material);
    }
    part->mappings = mappings;
}

static void shift_appearance(const addition *work) {
    const mw_scene *theirs = work->theirs;
    for (size_t i = 0; i < theirs->geometries.count; i++) {
        for (size_t k = 0; k < theirs->geometries.items[i].part_count; k++) {
            shift_part(work, &theirs->geometries.items[i].parts[k]);
        }
    }
    for (size_t i = 0; i < theirs->materials.count; i++) {
        for (size_t k = 0; k < theirs->materials.items[i].slot_count; k++) {
            shift(work, MW_TEXTURES, &theirs->materials.items[i].slots[k].texture);
        }
    }
    for (size_t i = 0; i < theirs->textures.count; i++) {
        mw_texture *texture = &theirs->textures.items[i];
        shift(work, MW_SAMPLERS, &texture->sampler);
        shift_all(work, MW_IMAGES, mwi_texture_sources(texture), MWI_TEXTURE_SOURCE_COUNT);
    }
}

static void shift_channel(const addition *work, mw_channel *channel) {
    shift(work, MW_NODES, &channel->node);
    for (mw_kind kind = MW_STAGES; channel->pointer != NULL && kind <= MW_VARIANTS; kind++) {
        const char *prefix = mwi_pointer_prefixes[kind];
        const char *rest = NULL;
        mw_index index =
            prefix != NULL ? mwi_pointer_index(channel->pointer, prefix, &rest) : MW_NONE;
        if (index != MW_NONE) {
            shift(work, kind, &index);
            mwi_text text = mwi_text_begin(work->job);
            mwi_text_format(&text, "%s%u%s", prefix, index, rest);
            channel->pointer =
                mwi_arena_string(work->job, work->theirs->arena, mwi_text_string(&text));
            mwi_text_free(&text);
        }
    }
}

/* Players find a clip by its name, so one that we have already becomes "Walk 2", and so on. */
static const char *unique_name(const addition *work, const mwi_names *taken, const char *name) {
    mwi_text text = mwi_text_begin(work->job);
    size_t number = 2;
    do {
        text.bytes.count = 0;
        mwi_text_format(&text, "%s %zu", name, number++);
    } while (mwi_ok(work->job) && mwi_names_get(taken, mwi_text_string(&text)) != MW_NONE);
    name = mwi_arena_string(work->job, work->theirs->arena, mwi_text_string(&text));
    mwi_text_free(&text);
    return name;
}

static void list_names(mwi_job *job, mwi_names *names, const mw_scene *scene, mw_kind kind,
                       mw_index first) {
    for (mw_index i = 0; i < mw_scene_count(scene, kind); i++) {
        mwi_names_add(job, names, mw_scene_name(scene, kind, i), first + i);
    }
}

static void shift_clips(const addition *work) {
    const mw_index our_count = (mw_index)work->ours->clips.count;
    mwi_names taken = {0};
    list_names(work->job, &taken, work->ours, MW_CLIPS, 0);
    list_names(work->job, &taken, work->theirs, MW_CLIPS, our_count);
    for (mw_index i = 0; i < work->theirs->clips.count && mwi_ok(work->job); i++) {
        mw_clip *clip = &work->theirs->clips.items[i];
        if (mwi_names_get(&taken, clip->name) < our_count) {
            clip->name = unique_name(work, &taken, clip->name);
            mwi_names_add(work->job, &taken, clip->name, our_count + i);
        }
        for (size_t k = 0; k < clip->channel_count; k++) {
            shift_channel(work, &clip->channels[k]);
        }
    }
    mwi_names_free(work->job->ctx, &taken);
}

/* A part may name a variant only once, so two of theirs with one name do not both become ours. */
static bool merge_variants(addition *work) {
    mwi_job *job = work->job;
    mwi_names ours = {0};
    mwi_names theirs = {0};
    list_names(job, &ours, work->ours, MW_VARIANTS, 0);
    list_names(job, &theirs, work->theirs, MW_VARIANTS, 0);
    work->variants = mwi_alloc(job, work->theirs->variants.count, sizeof *work->variants);
    for (mw_index i = 0; mwi_ok(job) && i < work->theirs->variants.count; i++) {
        const mw_variant variant = work->theirs->variants.items[i];
        const bool is_first = mwi_names_get(&theirs, variant.name) == i;
        work->variants[i] = is_first ? mwi_names_get(&ours, variant.name) : MW_NONE;
        if (work->variants[i] == MW_NONE) {
            work->variants[i] = (mw_index)work->ours->variants.count;
            (void)MWI_ADD(job, &work->ours->variants, variant);
        }
    }
    mwi_names_free(job->ctx, &ours);
    mwi_names_free(job->ctx, &theirs);
    return mwi_ok(job);
}

/* A scene with no stage shows every tree, which must hold once it has one. */
static bool provide_stage(mwi_job *job, mw_scene *scene) {
    const bool has_none = scene->stages.count == 0;
    for (mw_index i = 0; has_none && i < scene->nodes.count && mwi_ok(job); i++) {
        if (scene->nodes.items[i].parent == MW_NONE) {
            mwi_scene_add_root(job, scene, i);
        }
    }
    return mwi_ok(job);
}

static void merge_stages(const addition *work) {
    const mw_scene *theirs = work->theirs;
    const mw_stage *shown = mw_scene_stage(theirs, mw_scene_default_stage(theirs));
    for (size_t i = 0; shown != NULL && i < shown->root_count && mwi_ok(work->job); i++) {
        mwi_scene_add_root(work->job, work->ours, shown->roots[i]);
    }
    for (size_t i = 0; i < theirs->stages.count; i++) {
        if (&theirs->stages.items[i] != shown) {
            (void)MWI_ADD(work->job, &work->ours->stages, theirs->stages.items[i]);
        }
    }
}

/* The records take their references with them, so the list that they leave is emptied. */
#define MOVE_LIST(work, list)                                                                      \
    move_items(MWI_EXTEND((work)->job, &(work)->ours->list, (work)->theirs->list.count),           \
               (work)->theirs->list.items, &(work)->theirs->list.count,                            \
               sizeof *(work)->theirs->list.items)

static void move_items(void *to, const void *from, size_t *count, size_t item_size) {
    if (to != NULL && *count > 0) {
        memcpy(to, from, *count * item_size);
        *count = 0;
    }
}

static void move_records(const addition *work) {
    MOVE_LIST(work, nodes);
    MOVE_LIST(work, geometries);
    MOVE_LIST(work, materials);
    MOVE_LIST(work, textures);
    MOVE_LIST(work, samplers);
    MOVE_LIST(work, images);
    MOVE_LIST(work, skins);
    MOVE_LIST(work, clips);
    MOVE_LIST(work, cameras);
    MOVE_LIST(work, lights);
}

static void merge_extensions(const addition *work) {
    for (size_t i = 0; i < work->theirs->extension_count; i++) {
        const mwi_extension extension = work->theirs->extensions[i];
        mwi_scene_declare(work->job, work->ours, extension.name, extension.required);
        if (!mwi_extension_is_understood(extension.name)) {
            mwi_warn(work->job, "unknown-extension-stale",
                     "its objects have new numbers, which %.80s may not expect", extension.name);
        }
    }
}

static bool check_room(const addition *work) {
    const uint64_t most = work->job->ctx->opts.max_objects;
    for (mw_kind kind = MW_STAGES; kind <= MW_VARIANTS; kind++) {
        if ((uint64_t)mw_scene_count(work->ours, kind) + mw_scene_count(work->theirs, kind) >
            most) {
            return mwi_fail(work->job, MW_ERROR_LIMIT,
                            "with it there would be more of one kind than the limit of %" PRIu64,
                            most);
        }
    }
    return true;
}

static void add(addition *work) {
    mwi_job *job = work->job;
    mwi_arena_join(work->ours->arena, work->theirs->arena);
    if (!check_room(work) || !provide_stage(job, work->ours) || !provide_stage(job, work->theirs) ||
        !merge_variants(work)) {
        return;
    }
    shift_hierarchy(work);
    shift_appearance(work);
    shift_clips(work);
    move_records(work);
    merge_stages(work);
    merge_extensions(work);
    work->ours->json =
        mwi_merge_document_json(job, work->ours->arena, work->ours->json, work->theirs->json);
    work->ours->source_bytes += work->theirs->source_bytes;
    work->ours->structure_bytes += work->theirs->structure_bytes;
}

mw_status mw_scene_add_model(mw_scene *scene, const mw_scene *other, mw_error *err) {
    mwi_job job = mwi_job_begin(scene->ctx, other->source_name);
    if (other->ctx != scene->ctx) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "the scenes were made with different contexts");
        return mwi_job_end(&job, err);
    }
    mwi_inputs_note_all(&job, other->inputs);
    addition work = {.job = &job, .ours = mwi_scene_copy(&job, scene)};
    work.theirs = work.ours != NULL ? mwi_scene_copy(&job, other) : NULL;
    if (work.theirs != NULL) {
        add(&work);
    }
    mwi_free(job.ctx, work.variants);
    mw_scene_free(work.theirs);
    return mwi_scene_commit(&job, scene, work.ours, err);
}
