#include "formats/ply/ply.h"

#include "base/unicode.h"
#include "formats/ply/document.h"

bool mwi_ply_recognize(mwi_slice bytes) {
    mwi_word_reader reader = mwi_word_reader_begin(NULL, bytes);
    if (!mwi_word_is(mwi_word_next(&reader), "ply")) {
        return false;
    }
    /* A binary STL's header may be any text, such as "PLY to STL". */
    const mwi_word second = mwi_word_next(&reader);
    return mwi_word_is(second, "format") || mwi_word_is(second, "comment");
}

static void free_document(mwi_ply_document *ply) {
    const mw_context *ctx = ply->job->ctx;
    for (size_t i = 0; i < ply->elements.count; i++) {
        mwi_ply_element *element = &ply->elements.items[i];
        for (size_t column = 0; column < MWI_PLY_COLUMN_COUNT; column++) {
            mwi_free(ctx, element->columns[column].values);
        }
        mwi_free(ctx, element->properties.items);
        mwi_free(ctx, element->corners.items);
        mwi_free(ctx, element->face_starts.items);
        mwi_free(ctx, element->corner_uvs.items);
    }
    mwi_free(ctx, ply->elements.items);
    mwi_free(ctx, ply->texture_files.items);
}

bool mwi_ply_read(mwi_source *source, mw_scene *scene) {
    mwi_slice bytes;
    if (!mwi_text_decode(source->job, source->bytes, &bytes)) {
        return false;
    }
    mwi_ply_document ply = {.job = source->job,
                            .reader = mwi_word_reader_begin(source->job, bytes)};
    const bool ok = mwi_ply_read_header(&ply) && mwi_ply_read_body(&ply) &&
                    mwi_ply_build_scene(&ply, source, scene);
    free_document(&ply);
    mwi_blob_release(bytes.blob);
    return ok;
}
