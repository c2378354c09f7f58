/* Helpers for the members that all glTF objects have: names, extensions, indices and numbers. */
#include "base/base64.h"
#include "base/number.h"
#include "base/path.h"
#include "base/sizes.h"
#include "formats/gltf/read/reader.h"
#include "formats/source.h"

#include <inttypes.h>

mwi_json_value *mwi_gltf_list(mwi_gltf_reader *r, mwi_json_value *object, const char *key) {
    const uint64_t limit = r->job->ctx->opts.max_objects;
    mwi_json_value *list =
        mwi_json_expect(&r->json, mwi_json_take(&r->json, object, key), MWI_JSON_ARRAY);
    if (mwi_json_count(list) > limit) {
        mwi_json_set_error(&r->json, list, MW_ERROR_LIMIT,
                           "has %zu items, and the limit is %" PRIu64, mwi_json_count(list), limit);
    }
    return mwi_ok(r->job) ? list : NULL;
}

bool mwi_gltf_read_each(mwi_gltf_reader *r, mwi_json_value *list, mwi_gltf_item_reader *read_item) {
    mw_index index = 0;
    MWI_JSON_EACH (item, list) {
        if (!mwi_ok(r->job) || mwi_json_expect(&r->json, item, MWI_JSON_OBJECT) == NULL) {
            break;
        }
        read_item(r, item, index++);
    }
    return mwi_ok(r->job);
}

mwi_json_value *mwi_gltf_extension(mwi_gltf_reader *r, mwi_json_value *object, const char *name) {
    return mwi_json_enter(&r->json, mwi_json_enter(&r->json, object, "extensions"), name);
}

mwi_json_value *mwi_gltf_spend_extension(mwi_gltf_reader *r, mwi_json_value *object,
                                         const char *name) {
    mwi_json_value *extensions = mwi_json_enter(&r->json, object, "extensions");
    return mwi_json_expect(&r->json, mwi_json_take(&r->json, extensions, name), MWI_JSON_OBJECT);
}

void mwi_gltf_drop(mwi_gltf_reader *r, mwi_json_value *value, const char *fault) {
    if (value->type != MWI_JSON_NULL) {
        mwi_json_warn(&r->json, value, "data-dropped", "%s, and was dropped", fault);
    }
    value->type = MWI_JSON_NULL;
    value->use = MWI_JSON_TAKEN;
}

void mwi_gltf_read_name_and_json(mwi_gltf_reader *r, mwi_json_value *object, const char **name,
                                 const char **json) {
    if (name != NULL) {
        *name = mwi_json_string(&r->json, mwi_json_take(&r->json, object, "name"), r->scene->arena);
    }
    *json = mwi_json_unread_members(&r->json, object, r->scene->arena);
}

mw_index mwi_gltf_index(mwi_gltf_reader *r, mwi_json_value *value, size_t count, const char *noun) {
    const uint64_t index = mwi_json_unsigned(&r->json, value, UINT64_MAX);
    if (index < count) {
        return (mw_index)index;
    }
    if (index != UINT64_MAX) {
        mwi_json_set_error(&r->json, value, MW_ERROR_MALFORMED,
                           "there is no %s %" PRIu64 ", of %zu in all", noun, index, count);
    }
    return MW_NONE;
}

mw_index mwi_gltf_link(mwi_gltf_reader *r, mwi_json_value *object, const char *key, mw_kind kind) {
    mwi_json_value *value = mwi_json_take(&r->json, object, key);
    if (value == NULL) {
        return MW_NONE;
    }
    return mwi_gltf_index(r, value, mw_scene_count(r->scene, kind), mwi_kind_noun(kind));
}

static double clamp_number(mwi_gltf_reader *r, const mwi_json_value *place, double number,
                           double low, double high) {
    const double clamped = mwi_clamp(number, low, high);
    if (clamped != number) {
        mwi_json_warn(&r->json, place, "value-mended", "%s is out of range, and became %s",
                      mwi_show(number).text, mwi_show(clamped).text);
    }
    return clamped;
}

double mwi_gltf_number(mwi_gltf_reader *r, mwi_json_value *object, const char *key, double fallback,
                       double low, double high) {
    mwi_json_value *value = mwi_json_take(&r->json, object, key);
    if (value == NULL) {
        return fallback;
    }
    return clamp_number(r, value, mwi_json_double(&r->json, value, fallback), low, high);
}

bool mwi_gltf_numbers(mwi_gltf_reader *r, mwi_json_value *object, const char *key, double *out,
                      size_t count, double low, double high) {
    mwi_json_value *list = mwi_json_take(&r->json, object, key);
    if (!mwi_json_doubles(&r->json, list, out, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        out[i] = clamp_number(r, list + 1 + i, out[i], low, high);
    }
    return true;
}

bool mwi_gltf_budget(mwi_gltf_reader *r, const mwi_json_value *place, uint64_t count, size_t size) {
    const mw_context_opts *limits = &r->job->ctx->opts;
    if (count > limits->max_elements) {
        mwi_json_set_error(&r->json, place, MW_ERROR_LIMIT,
                           "has %" PRIu64 " elements, and the limit is %" PRIu64 MWI_32_BIT_NOTE,
                           count, limits->max_elements);
    } else if (!r->source->unbounded && !mwi_budget_take(r->job, count * size)) {
        mwi_json_set_error(&r->json, place, MW_ERROR_LIMIT,
                           "expands to %" PRIu64 " bytes, which passes the limit of %" PRIu64
                           " decoded bytes for one file" MWI_32_BIT_NOTE,
                           count * size, limits->max_decoded_bytes);
    }
    return mwi_ok(r->job);
}

const double *mwi_gltf_read_weights(mwi_gltf_reader *r, mwi_json_value *object, size_t count) {
    mwi_json_value *list = mwi_gltf_list(r, object, "weights");
    if (mwi_json_count(list) == 0) {
        return NULL;
    }
    if (list->size != count) {
        mwi_json_warn(&r->json, list, "value-mended", "has %u weights for %zu morph targets",
                      list->size, count);
    }
    if (count == 0 || (count > list->size && !mwi_gltf_budget(r, list, count, sizeof(double)))) {
        return NULL;
    }
    double *weights = mwi_arena_alloc(r->job, r->scene->arena, count, sizeof *weights);
    size_t filled = 0;
    MWI_JSON_EACH (weight, list) {
        if (weights != NULL && filled < count) {
            weights[filled++] = mwi_json_double(&r->json, weight, 0);
        }
    }
    return weights;
}

/* From a "uri" to bytes: a data URI, or a file. */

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

    /* Decoding never writes ahead of where it reads, so it can work in place. */
    if (base64 && !mwi_base64_decode(data, bytes->size, blob->data, &bytes->size)) {
        mwi_json_set_error(&r->json, place, MW_ERROR_MALFORMED,
                           "character %zu of the data is not base64", bytes->size);
        mwi_blob_release(blob);
        *bytes = (mwi_slice){0};
        return false;
    }
    r->scene->structure_bytes -= mwi_min64(r->scene->structure_bytes, place->size);
    return true;
}

/* Some exporters do not percent-encode, so a name with a % in it is also tried as it is written. */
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

    /* An escaped backslash may be part of a file's name, as in our own output, or a path
     * separator. */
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
