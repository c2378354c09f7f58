#include "formats/formats.h"

#include "formats/obj/document.h"

#include <string.h>

enum {
    RECOGNIZED_WITHIN = 1 << 14
};

/* OBJ has no signature, so its first statement has to tell. */
bool mwi_obj_recognize(mwi_slice bytes) {
    static const char *const openers[] = {"v", "vt", "vn", "mtllib", "usemtl", "o", "g"};
    const mwi_slice head = mwi_subslice(bytes, 0, mwi_min(bytes.size, RECOGNIZED_WITHIN));
    mwi_word_reader reader = mwi_word_reader_begin(NULL, head);
    if (memchr(head.data, 0, mwi_min(head.size, 128)) != NULL) {
        return false;
    }
    mwi_word word = mwi_word_next(&reader);
    for (; word.length > 0 && word.text[0] == '#'; word = mwi_word_next(&reader)) {
        mwi_word_rest_of_line(&reader);
    }
    return mwi_word_is_among(word, openers, MWI_COUNT(openers));
}

/* A file of points and no faces is a point cloud, with a normal for each if it has as many. */
static bool make_cloud(mwi_job *job, mwi_obj_document *document) {
    const size_t count = document->value_counts[MWI_OBJ_POINTS];
    if (document->face_count > 0 || count == 0) {
        return true;
    }
    uint32_t **arrays[] = {&document->face_starts, &document->indices[MWI_OBJ_POINTS],
                           &document->indices[MWI_OBJ_UVS], &document->indices[MWI_OBJ_NORMALS]};
    for (size_t k = 0; k < MWI_COUNT(arrays); k++) {
        const bool wanted = k == 0 || document->value_counts[k - 1] == count;
        mwi_free(job->ctx, *arrays[k]);
        uint32_t *numbers = *arrays[k] = wanted ? mwi_alloc(job, count + 1, sizeof *numbers) : NULL;
        for (size_t i = 0; numbers != NULL && i <= count; i++) {
            numbers[i] = (uint32_t)i;
        }
    }
    document->face_count = count;
    document->is_cloud = true;
    return mwi_ok(job);
}

static void free_importer(mwi_obj_importer *im) {
    const mw_context *ctx = im->job->ctx;
    mwi_obj_document *document = &im->document;
    for (size_t k = 0; k < MWI_OBJ_ARRAY_COUNT; k++) {
        mwi_free(ctx, document->values[k]);
        mwi_free(ctx, document->indices[k]);
    }
    for (size_t i = 0; i < im->objects.count; i++) {
        mwi_submeshes_free(ctx, &im->objects.items[i].pieces);
    }
    void *const blocks[] = {document->face_starts, document->colors,  document->statements.items,
                            im->spans.items,       im->objects.items, im->libraries.items};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(ctx, blocks[i]);
    }
    mwi_map_free(ctx, &im->materials_by_name);
    mwi_blob_release(document->text.blob);
}

bool mwi_obj_read(mwi_source *source, mw_scene *scene) {
    mwi_job *job = source->job;
    mwi_obj_importer im = {.job = job, .source = source, .scene = scene};
    const bool ok = mwi_obj_parse(job, source->bytes, &im.document) &&
                    make_cloud(job, &im.document) && mwi_obj_follow_statements(&im) &&
                    mwi_obj_read_libraries(&im) && mwi_obj_build_objects(&im);
    if (ok && im.objects.count == 0) {
        mwi_warn(job, "empty-dropped", "the file has no points");
    }
    free_importer(&im);
    return ok;
}
