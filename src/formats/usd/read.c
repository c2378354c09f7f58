/* Opens the stage, and runs the passes that make a scene of it. */
#include "formats/formats.h"

#include "base/sizes.h"
#include "base/zip.h"
#include "formats/usd/importer.h"
#include "scene/orphans.h"

#include <inttypes.h>

/* A package's first member is its root layer. */
bool mwi_usdz_recognize(mwi_slice bytes) {
    return mwi_zip_starts_with(bytes, "usdc") || mwi_zip_starts_with(bytes, "usda") ||
           mwi_zip_starts_with(bytes, "usd");
}

bool mwi_usd_budget(mwi_job *job, const mwi_usd_prim *prim, uint64_t count, uint64_t size) {
    const mw_context_opts *limits = &job->ctx->opts;
    const bool too_many = count > limits->max_elements;
    uint64_t bytes = 0;
    if (too_many || __builtin_mul_overflow(count, size, &bytes) || !mwi_budget_take(job, bytes)) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "%s: the stage expands past the limit of %" PRIu64 " %s" MWI_32_BIT_NOTE,
                        mwi_usd_show(prim->path).text,
                        too_many ? limits->max_elements : limits->max_decoded_bytes,
                        too_many ? "elements" : "bytes");
    }
    return mwi_ok(job);
}

/* Only the root layer's unit and up axis count. */
static bool find_frame(mwi_usd_importer *im) {
    const double centimetre = 0.01;
    const mwi_usd_spec *layer = im->stage.metadata;
    im->unit = mwi_usd_number(mwi_usd_get(layer, MWI_USD_FIELD_METERS_PER_UNIT), centimetre);
    if (!(im->unit >= 1e-30 && im->unit <= 1e30)) {
        mwi_warn(im->job, "value-mended",
                 "metersPerUnit is impossible, so it was taken to be 0.01");
        im->unit = centimetre;
    }
    const char *up = mwi_usd_text(mwi_usd_get(layer, MWI_USD_FIELD_UP_AXIS));
    im->turn = mwi_matrix_identity();
    if (mwi_same_string(up, "Z")) {
        im->turn = (mwi_matrix){{1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1}};
    } else if (up != NULL && strcmp(up, "Y") != 0) {
        mwi_warn(im->job, "value-mended", "\"%.40s\" is no up axis, so Y was taken", up);
    }
    im->frame = im->turn;
    for (size_t i = 0; i < 12; i++) {
        im->frame.m[i] *= im->unit;
    }
    return mwi_ok(im->job);
}

typedef bool prim_pass(mwi_usd_importer *im, const mwi_usd_prim *prim);

/* MWI_USD_ROLE_NONE stands for any role. */
static bool for_each_drawn(mwi_usd_importer *im, mwi_usd_role role, prim_pass *pass) {
    for (size_t i = 0; i < im->stage.prims.count && mwi_ok(im->job); i++) {
        if (im->objects[i].is_drawn && (role == MWI_USD_ROLE_NONE || im->objects[i].role == role)) {
            pass(im, im->stage.prims.items[i]);
        }
    }
    return mwi_ok(im->job);
}

/* The clip lasts for the stage's range, so that it loops as it did. */
static bool finish_clip(mwi_usd_importer *im) {
    if (im->clip.channel_count == 0) {
        return true;
    }
    im->clip.name = "timeline";
    if ((isfinite(im->end) &&
         !mwi_clip_set_length(im->job, im->scene, &im->clip, mwi_usd_seconds(im, im->end))) ||
        !MWI_ADD(im->job, &im->scene->clips, im->clip)) {
        return false;
    }
    im->clip = (mw_clip){0};
    return true;
}

/* A prototype may have no instance, or only a copy of its geometry with its transform baked in. */
static bool drop_unused_prototypes(mwi_usd_importer *im) {
    static const mw_kind kinds[] = {MW_GEOMETRIES, MW_MATERIALS, MW_TEXTURES, MW_SAMPLERS,
                                    MW_IMAGES};
    for (size_t i = 0; im->instancers.count > 0 && i < MWI_COUNT(kinds) && mwi_ok(im->job); i++) {
        mwi_scene_drop_unused(im->job, im->scene, kinds[i]);
    }
    return mwi_ok(im->job);
}

static bool import(mwi_usd_importer *im) {
    return find_frame(im) && mwi_usd_find_range(im) && mwi_usd_find_objects(im) &&
           mwi_usd_add_nodes(im) &&
           for_each_drawn(im, MWI_USD_ROLE_SKELETON, mwi_usd_add_skeleton) &&
           mwi_usd_build_shapes(im) && for_each_drawn(im, MWI_USD_ROLE_NONE, mwi_usd_add_content) &&
           for_each_drawn(im, MWI_USD_ROLE_INSTANCER, mwi_usd_add_instancer) &&
           mwi_usd_finish_materials(im) && finish_clip(im) && drop_unused_prototypes(im);
}

static void free_importer(const mw_context *ctx, mwi_usd_importer *im) {
    mwi_usd_deformers_free(im);
    mwi_usd_materials_free(im);
    for (size_t i = 0; i < im->shapes.count; i++) {
        mwi_submeshes_free(ctx, &im->shapes.items[i].submeshes);
    }
    void *const blocks[] = {im->shapes.items, im->uses.items, im->instancers.items, im->objects};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(ctx, blocks[i]);
    }
    mwi_clip_clear(&im->clip);
    mwi_bitmaps_free(&im->bitmaps);
    mwi_arena_release(im->arena);
    mwi_usd_stage_close(&im->stage);
}

bool mwi_usd_read_stage(mwi_source *source, mw_scene *scene) {
    mwi_usd_importer im = {.job = source->job,
                           .opts = source->opts,
                           .scene = scene,
                           .bitmaps = {.source = source, .scene = scene}};
    if (mwi_usd_stage_open(&im.stage, source)) {
        im.arena = mwi_arena_create(im.job, NULL);
    }
    const bool read = im.arena != NULL && import(&im);
    free_importer(scene->ctx, &im);
    return read && mwi_ok(im.job);
}
