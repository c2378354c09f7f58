/* From a "uri" to bytes: a data URI, or a file. */
#include "base/base64.h"
#include "base/path.h"
#include "formats/gltf/read/reader.h"
#include "formats/uri.h"

static bool decode_data(mwi_gltf_reader *r, mwi_json_value *place, const char *uri, size_t length,
                        mwi_slice *bytes) {
    const char *comma = memchr(uri, ',', length);
    if (comma == NULL) {
        return mwi_json_fail(&r->json, place, "the data URI has no comma before its data");
    }
    const size_t size = length - (size_t)(comma + 1 - uri);
    const bool base64 = comma - uri >= 7 && memcmp(comma - 7, ";base64", 7) == 0;
    mwi_blob *blob = mwi_blob_create(r->job, size + 3, 1);
    if (blob == NULL) {
        return false;
    }
    *bytes = mwi_blob_slice(blob);
    const char *data = comma + 1;
    bytes->size = size;
    if (!base64 || memchr(data, '%', size) != NULL) {
        bytes->size = mwi_uri_decode(data, size, (char *)blob->data);
        data = (const char *)blob->data;
    }

    /* Decoding writes behind where it reads, so it can work in place. */
    if (base64 && !mwi_base64_decode(data, bytes->size, blob->data, &bytes->size)) {
        mwi_json_set_error(&r->json, place, MW_ERROR_MALFORMED,
                           "character %zu of the data is not base64", bytes->size);
        mwi_blob_release(blob);
        *bytes = (mwi_slice){0};
        return false;
    }
    r->scene->structure_bytes -= mwi_min(r->scene->structure_bytes, place->size);
    return true;
}

/* Some exporters write names as they are, so a name with a % in it gets a second try undecoded. */
static mwi_blob *open_file(mwi_gltf_reader *r, const char *uri, mwi_reference_kind kind,
                           mwi_file_problem *problem) {
    const size_t length = strlen(uri);
    char *name = mwi_copy_string(r->job, uri, length);
    if (name == NULL) {
        return NULL;
    }
    const size_t decoded_length = mwi_uri_decode(uri, length, name);
    name[decoded_length] = '\0';
    const bool is_whole = strlen(name) == decoded_length;

    /* An escaped backslash may be part of a name, as in what we write, or else part a path. */
    const bool may_be_literal = is_whole && strchr(name, '\\') != NULL && strchr(uri, '\\') == NULL;
    mwi_blob *blob = may_be_literal ? mwi_source_open(r->source, name, kind, problem) : NULL;
    if (blob == NULL && is_whole) {
        blob = mwi_source_open(r->source, mwi_path_straighten(name), kind, problem);
    }
    if (blob == NULL && decoded_length != length && problem->status == MW_ERROR_IO) {
        memcpy(name, uri, length + 1);
        mwi_path_straighten(name);
        blob = mwi_source_open(r->source, name, kind, problem);
    }
    mwi_free(r->job->ctx, name);
    return blob;
}

bool mwi_gltf_open_uri(mwi_gltf_reader *r, mwi_json_value *value, mwi_reference_kind kind,
                       mwi_slice *bytes, const char **uri, mwi_file_problem *problem) {
    mwi_file_set_problem(problem, MW_ERROR_IO, "it could not be read");
    if (mwi_json_expect(&r->json, value, MWI_JSON_STRING) == NULL) {
        return false;
    }
    const char *text = r->json.text + value->offset;
    if (!mwi_uri_is_data(text, value->size)) {
        *uri = mwi_json_string(&r->json, value, r->scene->arena);
        mwi_blob *blob = *uri != NULL ? open_file(r, *uri, kind, problem) : NULL;
        *bytes = mwi_blob_slice(mwi_blob_retain(blob));
        return blob != NULL;
    }
    if (!value->escaped) {
        return decode_data(r, value, text, value->size, bytes);
    }
    mwi_text plain = mwi_text_begin(r->job);
    mwi_json_unescape(&r->json, value, &plain);
    const bool decoded =
        mwi_ok(r->job) && decode_data(r, value, plain.bytes.items, plain.bytes.count, bytes);
    mwi_text_free(&plain);
    return decoded;
}
