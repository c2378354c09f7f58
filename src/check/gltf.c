/* The GLB container and the JSON text, the order of the passes, and the list of broken rules. */
#include "check/gltf.h"

#include "base/bytes.h"
#include "base/number.h"
#include "base/unicode.h"
#include "check/gltf_checker.h"

#include <math.h>
#include <stdio.h>

void mwi_rule_broken(mwi_gltf_checker *c, const mwi_json_value *place, const char *code,
                     const char *format, ...) {
    for (size_t i = 0; i < c->broken.count; i++) {
        if (mwi_same_string(c->broken.items[i].code, code)) {
            c->broken.items[i].count++;
            return;
        }
    }
    mwi_broken_rule *rule = mwi_ok(c->job) ? MWI_PUSH(c->job, &c->broken) : NULL;
    if (rule == NULL) {
        return;
    }
    rule->code = code;
    rule->count = 1;
    mwi_json_find_pointer(&c->json, place, rule->pointer);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rule->message, sizeof rule->message, format, arguments);
    va_end(arguments);
    mwi_make_printable(rule->pointer, strlen(rule->pointer));
    mwi_make_printable(rule->message, strlen(rule->message));
}

mwi_number_text mwi_rule_spell(double value) {
    mwi_number_text number = {"not finite"};
    if (isfinite(value)) {
        *mwi_write_double(number.text, value) = '\0';
    }
    return number;
}

double mwi_rule_value(const mwi_gltf_checker *c, const mwi_json_value *value, double fallback) {
    if (value != NULL && value->type == MWI_JSON_NUMBER) {
        const char *text = c->json.text + value->offset;
        mwi_read_double(text, text + value->size, &fallback);
    }
    return fallback;
}

double mwi_rule_number(const mwi_gltf_checker *c, mwi_json_value *object, const char *key,
                       double fallback) {
    return mwi_rule_value(c, mwi_rule_member(c, object, key), fallback);
}

mw_index mwi_rule_index(const mwi_gltf_checker *c, const mwi_json_value *value) {
    return (mw_index)mwi_rule_value(c, value, MW_NONE);
}

mwi_json_value *mwi_rule_follow(const mwi_gltf_checker *c, mwi_json_value *object, const char *key,
                                mwi_gltf_list_id list) {
    const mw_index index = mwi_rule_index(c, mwi_rule_member(c, object, key));
    return index != MW_NONE ? c->lists[list].items[index] : NULL;
}

mwi_json_value *mwi_rule_extension(const mwi_gltf_checker *c, mwi_json_value *object,
                                   const char *name) {
    return mwi_rule_member(c, mwi_rule_member(c, object, "extensions"), name);
}

const char *mwi_rule_string(mwi_gltf_checker *c, const mwi_json_value *value) {
    if (value == NULL || value->type != MWI_JSON_STRING) {
        return "";
    }
    mwi_json_value string = *value;
    return mwi_name_or_empty(mwi_json_string(&c->json, &string, c->arena));
}

bool mwi_rule_declares(const mwi_gltf_checker *c, const char *extension) {
    return mwi_map_get(&c->declared, mwi_hash_bytes(extension, strlen(extension))) != MW_NONE;
}

void mwi_rule_index_list(mwi_gltf_checker *c, mwi_gltf_list_id list, mwi_json_value *array) {
    array = array != NULL && array->type == MWI_JSON_ARRAY ? array : NULL;
    mwi_json_value **items =
        mwi_arena_alloc(c->job, c->arena, mwi_json_count(array), sizeof(mwi_json_value *));
    c->lists[list].items = items;
    c->lists[list].count = 0;
    MWI_JSON_EACH (item, items != NULL ? array : NULL) {
        items[c->lists[list].count++] = item;
    }
}

/* Returns the declared length, or 0 if no chunk can be read. */
static size_t check_glb_header(mwi_gltf_checker *c, mwi_slice file) {
    if (file.size < MWI_GLB_HEADER_SIZE) {
        mwi_rule_broken(c, NULL, "GLB_UNEXPECTED_END_OF_HEADER", "the file ends inside its header");
        return 0;
    }
    const uint32_t version = mwi_load_u32(file.data + 4);
    const uint32_t length = mwi_load_u32(file.data + 8);
    if (mwi_load_u32(file.data) != MWI_GLB_MAGIC) {
        mwi_rule_broken(c, NULL, "GLB_INVALID_MAGIC", "a GLB must start with \"glTF\"");
    } else if (version != 2) {
        mwi_rule_broken(c, NULL, "GLB_INVALID_VERSION", "the GLB version is %u, not 2", version);
    } else if (length <= MWI_GLB_HEADER_SIZE) {
        mwi_rule_broken(c, NULL, "GLB_LENGTH_TOO_SMALL", "a length of %u leaves no room for JSON",
                        length);
    } else {
        return length;
    }
    return 0;
}

static void check_chunk(mwi_gltf_checker *c, size_t at, uint32_t type, uint32_t size,
                        size_t index) {
    if (size % 4 != 0) {
        mwi_rule_broken(c, NULL, "GLB_CHUNK_LENGTH_UNALIGNED",
                        "byte %zu: the chunk's length, %u, is not a multiple of 4", at, size);
    }
    if (index == 0 && type != MWI_GLB_JSON_CHUNK) {
        mwi_rule_broken(c, NULL, "GLB_UNEXPECTED_FIRST_CHUNK", "the first chunk is not JSON");
    }
    if (type == MWI_GLB_JSON_CHUNK && size == 0) {
        mwi_rule_broken(c, NULL, "GLB_EMPTY_CHUNK", "byte %zu: the JSON chunk is empty", at);
    }
    if (type == MWI_GLB_BINARY_CHUNK && index > 1 && c->binary_chunk.data == NULL) {
        mwi_rule_broken(c, NULL, "GLB_UNEXPECTED_BIN_CHUNK",
                        "byte %zu: the binary chunk must be the second", at);
    }
}

static void keep_chunk(mwi_gltf_checker *c, size_t at, mwi_slice chunk, mwi_slice *kept) {
    if (kept->data != NULL) {
        mwi_rule_broken(c, NULL, "GLB_DUPLICATE_CHUNK", "byte %zu: a second chunk of its type", at);
    } else {
        *kept = chunk;
    }
}

/* Returns the JSON chunk, whose data is NULL if there is none. */
static mwi_slice check_glb(mwi_gltf_checker *c, mwi_slice file) {
    const size_t length = check_glb_header(c, file);
    mwi_slice text = {0};
    if (length > file.size) {
        mwi_rule_broken(c, NULL, "GLB_LENGTH_MISMATCH",
                        "the header promises %zu bytes, but the file has %zu", length, file.size);
    }
    size_t at = MWI_GLB_HEADER_SIZE;
    for (size_t index = 0; at < mwi_min(length, file.size); index++) {
        const size_t start = at + MWI_GLB_CHUNK_HEADER_SIZE;
        if (start > file.size) {
            mwi_rule_broken(c, NULL, "GLB_UNEXPECTED_END_OF_CHUNK_HEADER",
                            "byte %zu: the file ends inside a chunk's header", at);
            break;
        }
        const uint32_t size = mwi_load_u32(file.data + at);
        const uint32_t type = mwi_load_u32(file.data + at + 4);
        check_chunk(c, at, type, size, index);
        if ((uint64_t)start + size > length) {
            mwi_rule_broken(c, NULL, "GLB_CHUNK_TOO_BIG",
                            "byte %zu: a chunk of %u bytes passes the GLB's length of %zu", at,
                            size, length);
        }
        if (size > file.size - start) {
            mwi_rule_broken(c, NULL, "GLB_UNEXPECTED_END_OF_CHUNK_DATA",
                            "byte %zu: the chunk claims %u bytes, but only %zu are left", at, size,
                            file.size - start);
            break;
        }
        if (type == MWI_GLB_JSON_CHUNK || type == MWI_GLB_BINARY_CHUNK) {
            keep_chunk(c, at, mwi_subslice(file, start, size),
                       type == MWI_GLB_JSON_CHUNK ? &text : &c->binary_chunk);
        }
        at = start + size;
    }
    return text;
}

/* False if the text cannot be parsed. The reader tolerates the marks and padding reported here. */
static bool parse(mwi_gltf_checker *c, mwi_slice bytes) {
    const char *text = (const char *)bytes.data;
    if (!mwi_utf8_valid(text, bytes.size)) {
        mwi_rule_broken(c, NULL, "INVALID_JSON", "the JSON is not UTF-8");
        return false;
    }
    const size_t marks = mwi_utf8_marks_size(text, bytes.size);
    if (marks > 0) {
        mwi_rule_broken(c, NULL, "INVALID_JSON", "the JSON starts with a byte-order mark");
    }
    mwi_job trial = mwi_job_trial(c->job);
    trial.subject = NULL;
    const size_t offset = (size_t)(bytes.data - c->source->bytes.data) + marks;
    c->root = mwi_json_parse(&trial, &c->json, text + marks, bytes.size - marks, offset);
    c->json.job = c->job;
    if (trial.error.status == MW_ERROR_MALFORMED) {
        mwi_rule_broken(c, NULL, "INVALID_JSON", "%s", trial.error.message);
    } else if (!mwi_ok(&trial)) {
        mwi_set_error(c->job, trial.error.status, "%s", trial.error.message);
    }
    mwi_job_abandon(c->job, &trial);
    if (c->root != NULL && memchr(text, '\0', bytes.size) != NULL) {
        mwi_rule_broken(c, NULL, "INVALID_JSON", "the JSON is padded with NULs, not with spaces");
    }
    return c->root != NULL;
}

static void run_passes(mwi_gltf_checker *c) {
    static void (*const passes[])(mwi_gltf_checker *) = {
        mwi_check_gltf_buffers, mwi_check_gltf_accessors, mwi_check_gltf_images,
        mwi_check_gltf_meshes,  mwi_check_gltf_nodes,     mwi_check_gltf_animations};
    const mwi_slice file = c->source->bytes;
    if (file.size == 0) {
        mwi_rule_broken(c, NULL, "INVALID_JSON", "the file is empty");
        return;
    }
    c->is_glb = file.data[0] == 'g';
    const mwi_slice text = c->is_glb ? check_glb(c, file) : file;
    if (text.size == 0 || !parse(c, text) || !mwi_check_gltf_schema(c)) {
        return;
    }
    const size_t count = MWI_COUNT(passes);
    for (size_t i = 0; i < count && mwi_progress(c->job, "checking", i, count); i++) {
        passes[i](c);
    }
}

bool mwi_check_gltf(mwi_source *source, mwi_rule_sink *sink, void *data) {
    mwi_job *job = source->job;
    mwi_gltf_checker c = {.job = job, .source = source, .arena = mwi_arena_create(job, NULL)};
    if (c.arena == NULL) {
        return false;
    }
    run_passes(&c);
    for (size_t i = 0; i < c.broken.count && mwi_ok(job); i++) {
        const mwi_broken_rule *rule = &c.broken.items[i];
        sink(data, rule->code, rule->pointer, rule->message, rule->count);
    }
    for (size_t i = 0; c.accessors != NULL && i < c.lists[MWI_ACCESSORS].count; i++) {
        mwi_free(job->ctx, c.accessors[i].expanded);
    }
    for (size_t i = 0; i < c.decoded.count; i++) {
        mwi_blob_release(c.decoded.items[i].blob);
    }
    mwi_free(job->ctx, c.decoded.items);
    mwi_free(job->ctx, c.broken.items);
    mwi_map_free(job->ctx, &c.declared);
    mwi_json_free(&c.json);
    mwi_arena_release(c.arena);
    return mwi_ok(job);
}
