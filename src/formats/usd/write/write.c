/* .usda with its images beside it, and .usdz with them inside. */
#include "formats/formats.h"

#include "base/zip.h"
#include "formats/usd/write/exporter.h"
#include "scene/specular_glossiness.h"
#include "scene/texels.h"

static void warn_of_alternatives(mwi_job *job, const mw_scene *scene) {
    if (scene->stages.count > 1) {
        mwi_warn(job, "feature-dropped", "only the default scene of %zu is written to USD",
                 scene->stages.count);
    }
    if (scene->variants.count > 0) {
        mwi_warn(job, "feature-dropped",
                 "the %zu material variants are not written to USD, only the default materials",
                 scene->variants.count);
    }
}

static bool fill_document(mwi_usdw_exporter *ex, const char *clip) {
    if (!mwi_scene_convert_specular_glossiness(ex->job, ex->scene)) {
        return false;
    }
    ex->pose = mwi_pose_create(ex->job, ex->scene);
    ex->nodes = mwi_usdw_alloc(ex->document, ex->scene->nodes.count, sizeof *ex->nodes);
    if (ex->nodes == NULL) {
        return false;
    }
    warn_of_alternatives(ex->job, ex->scene);
    mwi_usdw_choose_clip(ex, clip);
    mwi_usdw_list_nodes(ex);
    mwi_usdw_plan_skeletons(ex);
    mwi_usdw_add_nodes(ex);
    mwi_usdw_add_skeletons(ex);
    return mwi_ok(ex->job);
}

/* The layer comes first, and so is the package's root. */
static void write_archive(const mwi_usdw_exporter *ex, const char *name, mw_bytes layer) {
    mwi_zip_entry *entries = mwi_usdw_alloc(ex->document, ex->images.count + 1, sizeof *entries);
    if (entries == NULL) {
        return;
    }
    size_t count = 0;
    entries[count++] = (mwi_zip_entry){name, layer.data, layer.size, MWI_ZIP_STORE};
    for (size_t i = 0; i < ex->images.count; i++) {
        const mwi_usdw_image *image = &ex->images.items[i];
        if (image->path != NULL) {
            const mwi_slice file = mwi_image_bytes(&ex->scene->images.items[image->written]);
            entries[count++] = (mwi_zip_entry){image->path, file.data, file.size, MWI_ZIP_STORE};
        }
    }
    mwi_zip_write(ex->output, entries, count);
}

/* A package is not compressed, and a crate is about a quarter the size of text. */
static void write_package(const mwi_usdw_exporter *ex) {
#if MWI_WITH_LZ4
    mwi_text crate = mwi_text_begin(ex->job);
    mwi_usdw_write_crate(ex->document, &crate);
    write_archive(ex, "model.usdc", (mw_bytes){(void *)crate.bytes.items, crate.bytes.count});
    mwi_text_free(&crate);
#else
    mw_bytes text = {0};
    mwi_output memory = mwi_output_begin(ex->job, NULL);
    mwi_output_open(&memory, NULL, 0);
    mwi_usdw_write_text(ex->document, &memory);
    mwi_output_end(&memory, &text);
    write_archive(ex, "model.usda", text);
    mwi_free(ex->job->ctx, text.data);
#endif
}

static bool write_scene(mwi_output *output, const mw_scene *scene, const char *clip,
                        bool packaged) {
    mwi_job *job = output->job;
    mwi_usdw_document document;
    mwi_usdw_exporter ex = {.job = job,
                            .output = output,
                            .document = &document,
                            .scene = mwi_scene_copy(job, scene),
                            .packaged = packaged};
    if (mwi_usdw_document_create(job, &document) && fill_document(&ex, clip)) {
        if (ex.packaged) {
            write_package(&ex);
        } else if (mwi_output_open(output, NULL, 0)) {
            mwi_usdw_write_text(&document, output);
        }
    }
    mwi_usdw_document_free(&document);
    mwi_free(job->ctx, ex.shown.items);
    mwi_free(job->ctx, ex.images.items);
    mwi_map_free(job->ctx, &ex.material_prims);
    mw_pose_free(ex.pose);
    mw_scene_free(ex.scene);
    return mwi_ok(job);
}

bool mwi_usda_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    return write_scene(output, scene, opts->clip, false);
}

bool mwi_usdz_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    return write_scene(output, scene, opts->clip, true);
}
