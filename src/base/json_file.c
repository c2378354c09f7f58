#include "base/json_file.h"

#include "base/output.h"
#include "base/unicode.h"

#include <inttypes.h>

enum {
    VERSION = 1
};

static void check_version(const mwi_json *json, mwi_json_value *root) {
    mwi_json_value *value = mwi_json_take(json, root, "version");
    const uint64_t version = mwi_json_unsigned(json, value, VERSION);
    if (version != VERSION) {
        mwi_json_set_error(json, value, version > 0 ? MW_ERROR_UNSUPPORTED : MW_ERROR_MALFORMED,
                           "the file is of version %" PRIu64 ", and only version %d can be read",
                           version, VERSION);
    }
}

bool mwi_json_file_open(mwi_job *job, mwi_json_file *file, mwi_blob *bytes) {
    *file = (mwi_json_file){0};
    mwi_slice text = {0};
    if (bytes != NULL && mwi_text_decode(job, mwi_blob_slice(bytes), &text)) {
        file->text = text.blob;
        file->arena = mwi_arena_create(job, NULL);
    }
    mwi_blob_release(bytes);
    if (file->arena == NULL) {
        return false;
    }
    const size_t offset = (size_t)(text.data - mwi_blob_slice(text.blob).data);
    mwi_json_value *root =
        mwi_json_parse(job, &file->json, (const char *)text.data, text.size, offset);
    check_version(&file->json, mwi_json_expect(&file->json, root, MWI_JSON_OBJECT));
    file->root = mwi_ok(job) ? root : NULL;
    return file->root != NULL;
}

void mwi_json_file_close(mwi_json_file *file) {
    mwi_json_free(&file->json);
    mwi_arena_release(file->arena);
    mwi_blob_release(file->text);
}

/* "$schema" is allowed everywhere, since editors use it for completion. */
static bool is_unknown(const mwi_json *json, const mwi_json_value *key) {
    return key[1].use == MWI_JSON_UNREAD && !mwi_json_equals(json, key, "$schema");
}

void mwi_json_warn_of_unknown_keys(const mwi_json *json, mwi_json_value *object) {
    MWI_JSON_EACH_KEY (key, object) {
        if (is_unknown(json, key)) {
            mwi_json_warn(json, key + 1, "unknown-key", "this key is not known, and was ignored");
        }
    }
}

void mwi_json_refuse_unknown_keys(const mwi_json *json, mwi_json_value *object, const char *known) {
    MWI_JSON_EACH_KEY (key, object) {
        if (is_unknown(json, key)) {
            mwi_json_set_error(json, key + 1, MW_ERROR_MALFORMED,
                               "this key is not known; the keys here are %s", known);
        }
    }
}

void mwi_json_file_begin(mwi_job *job, mwi_json_writer *writer) {
    mwi_json_writer_init(writer, job, true);
    mwi_json_open_object(writer, NULL);
    mwi_json_put_unsigned(writer, "version", VERSION);
}

bool mwi_json_file_end(mwi_json_writer *writer, const char *path, mw_bytes *memory) {
    mwi_job *job = writer->text.job;
    mwi_json_close(writer);
    mwi_text_char(&writer->text, '\n');
    if (path == NULL && memory == NULL) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is nowhere to save to");
    }
    mwi_output output = mwi_output_begin(job, path);
    if (mwi_ok(job) && mwi_output_open(&output, NULL, writer->text.bytes.count)) {
        mwi_output_drain(&output, &writer->text);
    }
    mwi_json_writer_free(writer);
    return mwi_output_end(&output, memory);
}
