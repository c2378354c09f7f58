/* From a scene to files: conform a copy, plan its data, write the JSON, and put it all in a GLB or
 * in a .gltf with its side files. */
#include "base/sizes.h"
#include "formats/gltf/gltf.h"
#include "formats/gltf/write/conform.h"
#include "formats/gltf/write/writer.h"

#include <inttypes.h>

static void add_to_output(void *output, const void *bytes, size_t size) {
    mwi_output_write(output, bytes, size);
}

static void write_glb(mwi_output *output, mwi_gltf_writer *w, bool unbounded) {
    static const uint8_t zeros[4] = {0};
    const size_t headers = MWI_GLB_HEADER_SIZE + MWI_GLB_CHUNK_HEADER_SIZE;
    const uint64_t buffer_size = w->plan->buffer_size;
    mwi_text *text = &w->json.text;

    /* The buffer starts on an eight-byte boundary, for extensions that keep 64-bit numbers. */
    const size_t text_end = headers + text->bytes.count;
    mwi_text_repeat(text, ' ', mwi_round_up(text_end, 8) - text_end);
    const uint64_t padded_size = mwi_round_up64(buffer_size, 4);
    const uint64_t total = headers + text->bytes.count +
                           (buffer_size > 0 ? MWI_GLB_CHUNK_HEADER_SIZE + padded_size : 0);
    if (total > UINT32_MAX && !unbounded) {
        mwi_set_error(output->job, MW_ERROR_LIMIT,
                      "it would have %" PRIu64 " bytes, and the limit of a GLB is 4 GiB: write a "
                      ".gltf, or make it smaller with %s",
                      total,
                      w->plan->packed ? "--simplify, --max-texture or a larger --tolerance"
                                      : "`optimize`");
        return;
    }
    const uint32_t start[] = {MWI_GLB_MAGIC, 2, (uint32_t)total, (uint32_t)text->bytes.count,
                              MWI_GLB_JSON_CHUNK};
    const uint32_t binary_start[] = {(uint32_t)padded_size, MWI_GLB_BINARY_CHUNK};
    mwi_output_open(output, NULL, total);
    mwi_output_write(output, start, sizeof start);
    mwi_output_drain(output, text);
    if (buffer_size > 0) {
        mwi_output_write(output, binary_start, sizeof binary_start);
        mwi_gltf_emit_buffer(w->plan, add_to_output, output);
        mwi_output_write(output, zeros, (size_t)(padded_size - buffer_size));
    }
}

static void emit_buffer(const void *plan, mwi_byte_sink *sink, void *sink_data) {
    mwi_gltf_emit_buffer(plan, sink, sink_data);
}

/* Side files are written before the JSON, which needs their final names. */
static void write_side_files(mwi_output *output, mwi_gltf_writer *w, const mwi_gltf_packing *form) {
    const bool has_neighbours = !form->binary && !form->embed;
    if (has_neighbours && w->plan->buffer_size > 0) {
        const mwi_contents buffer = {w->plan, w->plan->buffer_size, emit_buffer};
        w->buffer_file = mwi_side_file_save(output, "bin", buffer);
    }
    if (!has_neighbours && form->shared_images == NULL) {
        return;
    }
    const size_t count = w->scene->images.count;
    w->image_files = mwi_arena_alloc(output->job, w->scene->arena, count, sizeof *w->image_files);
    for (mw_index i = 0; w->image_files != NULL && i < count; i++) {
        if (mw_array_view(w->scene->images.items[i].bytes).count > 0 &&
            w->plan->image_views[i] == MW_NONE) {
            w->image_files[i] = form->shared_images != NULL
                                    ? mwi_side_file_share_image(output, &w->scene->images.items[i],
                                                                form->shared_images)
                                    : mwi_side_file_save_image(output, w->scene, i);
        }
    }
}

static void write_gltf(mwi_output *output, mwi_gltf_writer *w) {
    mwi_text_char(&w->json.text, '\n');
    mwi_output_open(output, NULL, w->json.text.bytes.count);
    mwi_output_drain(output, &w->json.text);
}

static void count_sizes(const mwi_gltf_writer *w, mw_sizes *sizes) {
    const mwi_gltf_plan *plan = w->plan;
    *sizes = (mw_sizes){0};
    for (size_t i = 0; i < plan->views.count; i++) {
        const mwi_planned_view *view = &plan->views.items[i];
        const bool motion = view->usage == MWI_USAGE_KEYS || view->usage == MWI_USAGE_INVERSE_BINDS;
        if (view->stored == NULL && view->usage != MWI_USAGE_IMAGE) {
            *(motion ? &sizes->motion : &sizes->geometry) += view->bytes.size;
        }
    }
    for (size_t i = 0; i < w->scene->images.count; i++) {
        sizes->images += mw_array_view(w->scene->images.items[i].bytes).count;
    }
}

static void write_planned(mwi_output *output, const mwi_gltf_plan *plan,
                          const mwi_gltf_packing *form) {
    mwi_gltf_writer w = {.scene = plan->scene,
                         .plan = plan,
                         .binary = form->binary,
                         .prunes = form->prunes && !plan->has_unknown_extension};
    mwi_json_writer_init(&w.json, output->job, !form->binary && !plan->packed);
    write_side_files(output, &w, form);
    mwi_gltf_write_document(&w);
    if (mwi_ok(output->job) && form->binary) {
        write_glb(output, &w, form->unbounded);
    } else if (mwi_ok(output->job)) {
        write_gltf(output, &w);
    }
    if (form->sizes != NULL) {
        count_sizes(&w, form->sizes);
        form->sizes->total += output->reused_bytes;
        for (size_t i = 0; i < output->files.count; i++) {
            form->sizes->total += output->files.items[i].expected;
        }
    }
    mwi_json_writer_free(&w.json);
    mwi_free(output->job->ctx, w.opened.items);
}

static bool write_scene(mwi_output *output, const mw_scene *scene, const mwi_gltf_packing *form,
                        bool packed) {
    mwi_job *job = output->job;

    /* Repairs concern faults in the source, so their warnings name the source file. */
    const char *target = job->subject;
    job->subject = scene->source_name != NULL ? scene->source_name : target;
    mwi_gltf_plan plan = {.job = job,
                          .scene = mwi_scene_copy(job, scene),
                          .images_in_buffer = form->binary && form->shared_images == NULL,
                          .ktx2_in_buffer = form->embed && form->shared_images == NULL,
                          .packed = packed,
                          .compression = form->compression,
                          .quick_draco = form->quick_draco,
                          .meshopt_khr = form->meshopt_khr};
    const bool planned = plan.scene != NULL && mwi_gltf_conform(job, plan.scene) &&
                         mwi_gltf_plan_create(&plan) && mwi_job_flush(job);
    job->subject = target;
    if (planned) {
        write_planned(output, &plan, form);
    }
    mwi_gltf_plan_free(&plan);
    mw_scene_free(plan.scene);
    return mwi_ok(job);
}

static bool write_plain(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts,
                        bool binary) {
    const mwi_gltf_packing form = {.binary = binary,
                                   .embed = opts->embed,
                                   .shared_images =
                                       output->path != NULL ? opts->shared_images : NULL};
    return write_scene(output, scene, &form, false);
}

bool mwi_glb_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    return write_plain(output, scene, opts, true);
}

bool mwi_gltf_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    return write_plain(output, scene, opts, false);
}

bool mwi_gltf_write_packed(mwi_output *output, const mw_scene *scene,
                           const mwi_gltf_packing *packing) {
    return write_scene(output, scene, packing, true);
}
