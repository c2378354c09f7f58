/* What the two forms of the tree share: finding things in it, and saying where they are. */
#include "formats/fbx/tree.h"

#include "base/base64.h"
#include "base/sizes.h"
#include "base/unicode.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PLACE_SIZE = 40,
    OLDEST_VERSION = 6100,
    NEWEST_VERSION = 7700
};

static void describe_place(const mwi_fbx_tree *tree, const char *place, char *out) {
    const char *start = (const char *)tree->bytes.data;
    const size_t offset = (size_t)(place - start);
    snprintf(out, PLACE_SIZE, tree->binary ? "byte %zu" : "line %zu",
             tree->binary ? offset : mwi_line_number(start, tree->bytes.size, offset));
}

void mwi_fbx_set_error(mwi_job *job, const mwi_fbx_tree *tree, const char *place, mw_status status,
                       const char *format, ...) {
    if (!mwi_ok(job)) {
        return;
    }
    char where[PLACE_SIZE];
    describe_place(tree, place, where);
    va_list arguments;
    va_start(arguments, format);
    mwi_fail_at(job, status, where, format, arguments);
    va_end(arguments);
}

void mwi_fbx_warn(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_record *place,
                  const char *code, const char *format, ...) {
    if (!mwi_ok(job) || mwi_warn_again(job, format)) {
        return;
    }
    char where[PLACE_SIZE];
    describe_place(tree, place->name, where);
    va_list arguments;
    va_start(arguments, format);
    mwi_warn_at(job, code, where, format, arguments);
    va_end(arguments);
}

bool mwi_fbx_check_version(mwi_job *job, const mwi_fbx_tree *tree, const char *place) {
    if (tree->version < OLDEST_VERSION) {
        mwi_fbx_set_error(
            job, tree, place, MW_ERROR_UNSUPPORTED,
            "this is FBX version %u, and the oldest that can be read is %d: export it "
            "again as FBX 2006 or later",
            tree->version, OLDEST_VERSION);
    } else if (tree->version > NEWEST_VERSION) {
        mwi_warn(job, "version-unknown", "FBX version %u is newer than %d, and was read as that",
                 tree->version, NEWEST_VERSION);
    }
    return mwi_ok(job);
}

bool mwi_fbx_budget(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_record *place,
                    uint64_t count, size_t size) {
    const mw_context_opts *limits = &job->ctx->opts;
    if (count > limits->max_elements) {
        mwi_fbx_set_error(job, tree, place->name, MW_ERROR_LIMIT,
                          "this has %" PRIu64
                          " elements, and the limit is %" PRIu64 MWI_32_BIT_NOTE,
                          count, limits->max_elements);
    } else if (atomic_fetch_add(tree->decoded_bytes, count * size) + count * size >
               limits->max_decoded_bytes) {
        mwi_fbx_set_error(job, tree, place->name, MW_ERROR_LIMIT,
                          "this expands to %" PRIu64 " bytes, which passes the limit of %" PRIu64
                          " decoded bytes for one file" MWI_32_BIT_NOTE,
                          count * size, limits->max_decoded_bytes);
    }
    return mwi_ok(job);
}

const mwi_fbx_record *mwi_fbx_child(const mwi_fbx_record *record, const char *name) {
    const mwi_fbx_text wanted = {name, strlen(name)};
    MWI_FBX_EACH (child, record) {
        if (mwi_fbx_same((mwi_fbx_text){child->name, child->name_size}, wanted)) {
            return child;
        }
    }
    return NULL;
}

mwi_fbx_value mwi_fbx_field(const mwi_fbx_tree *tree, const mwi_fbx_record *record,
                            const char *name) {
    mwi_fbx_cursor cursor = mwi_fbx_values(tree, mwi_fbx_child(record, name));
    return mwi_fbx_next(&cursor);
}

static void undo_escapes(char *text) {
    static const char *const escapes[] = {"&quot;", "&cr;", "&lf;"};
    char *out = text;
    while (*text != '\0') {
        size_t found = *text == '&' ? 0 : MWI_COUNT(escapes);
        while (found < MWI_COUNT(escapes) && !mwi_starts_with(text, escapes[found])) {
            found++;
        }
        *out++ = (char)(found < MWI_COUNT(escapes) ? "\"\r\n"[found] : *text);
        text += found < MWI_COUNT(escapes) ? strlen(escapes[found]) : 1;
    }
    *out = '\0';
}

const char *mwi_fbx_string(mwi_job *job, const mwi_fbx_tree *tree, mwi_arena *arena,
                           mwi_fbx_text text) {
    char *copy = mwi_utf8_copy(job, arena, text.data, text.size);
    if (copy != NULL && !tree->binary) {
        undo_escapes(copy);
    }
    return copy;
}

mwi_blob *mwi_fbx_read_content(mwi_job *job, const mwi_fbx_tree *tree,
                               const mwi_fbx_record *record) {
    mwi_fbx_cursor cursor = mwi_fbx_values(tree, record);
    mwi_blob *blob =
        record != NULL ? mwi_blob_create(job, mwi_fbx_stored_size(record) + 3, 1) : NULL;
    size_t size = 0;
    for (mwi_fbx_value chunk = mwi_fbx_next(&cursor); blob != NULL && chunk.kind == MWI_FBX_TEXT;
         chunk = mwi_fbx_next(&cursor)) {
        memcpy(blob->data + size, chunk.text.data, chunk.text.size);
        size += chunk.text.size;
    }
    if (size > 0 && !tree->binary &&
        !mwi_base64_decode((const char *)blob->data, size, blob->data, &size)) {
        mwi_fbx_warn(job, tree, record, "data-dropped",
                     "an embedded file is not base64, and was ignored");
        size = 0;
    }
    if (size == 0) {
        mwi_blob_release(blob);
        return NULL;
    }
    blob->size = size;
    return blob;
}
