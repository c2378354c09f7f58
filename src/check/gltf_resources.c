/* Buffers, buffer views and images, with the URIs that lead to their bytes. */
#include "base/base64.h"
#include "base/bytes.h"
#include "base/unicode.h"
#include "check/gltf_checker.h"

#include <inttypes.h>

/* The bytes of a URI, whose data is NULL if they cannot be read. */
typedef struct resource {
    mwi_slice bytes;
    const char *media_type; /* of a data URI, which goes on after it; otherwise NULL */
} resource;

static bool has_media_type(const resource *found, const char *type) {
    const size_t length = strcspn(found->media_type, ";,");
    return length == strlen(type) && mwi_equal_ignoring_case(found->media_type, type, length);
}

/* Our decoder accepts white space and wrong padding, which RFC 2397 does not. */
static bool is_strict_base64(const uint8_t *text, size_t size) {
    size_t digits = size;
    while (digits > 0 && size - digits < 2 && text[digits - 1] == '=') {
        digits--;
    }
    for (size_t i = 0; i < digits; i++) {
        if (text[i] <= ' ' || text[i] == '=') {
            return false;
        }
    }
    return size % 4 == 0 || (digits == size && size % 4 != 1);
}

static resource decode_data_uri(mwi_gltf_checker *c, const mwi_json_value *place, const char *uri) {
    const char *comma = strchr(uri, ',');
    if (comma == NULL) {
        mwi_rule_broken(c, place, "INVALID_URI", "the data URI has no comma before its data");
        return (resource){0};
    }
    size_t size = strlen(comma + 1);
    mwi_slice *kept = MWI_PUSH(c->job, &c->decoded);
    if (kept == NULL || (kept->blob = mwi_blob_create(c->job, size + 3, 1)) == NULL) {
        return (resource){0};
    }
    uint8_t *data = kept->blob->data;
    size = mwi_uri_decode(comma + 1, size, (char *)data);
    const bool base64 = comma - uri >= 7 && memcmp(comma - 7, ";base64", 7) == 0;
    if (base64 && !(is_strict_base64(data, size) &&
                    mwi_base64_decode((const char *)data, size, data, &size))) {
        mwi_rule_broken(c, place, "INVALID_URI", "the data is not base64");
        return (resource){0};
    }
    return (resource){{kept->blob, data, size}, uri + strlen("data:")};
}

/* A colon before the first slash ends a scheme, which starts with a letter (RFC 3986). */
static bool has_invalid_scheme(const char *uri) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const size_t length = strcspn(uri, ":/\\?#");
    bool valid = strspn(uri, letters) > 0;
    for (size_t i = 0; i < length; i++) {
        valid &= strchr(letters, uri[i]) != NULL || strchr("0123456789+-.", uri[i]) != NULL;
    }
    return uri[length] == ':' && !valid;
}

/* A file must be exactly where its URI says: a browser will not search as the reader does. */
static resource open_uri(mwi_gltf_checker *c, const mwi_json_value *place,
                         mwi_reference_kind kind) {
    const char *uri = mwi_rule_string(c, place);
    const size_t length = strlen(uri);
    if (mwi_uri_is_data(uri, length)) {
        return decode_data_uri(c, place, uri);
    }
    if (has_invalid_scheme(uri)) {
        mwi_rule_broken(c, place, "INVALID_URI", "\"%.120s\" must have its colon written as %%3A",
                        uri);
        return (resource){0};
    }
    char *name = mwi_arena_copy(c->job, c->arena, uri, length + 1, 1);
    if (name == NULL || mwi_uri_is_remote(uri)) {
        return (resource){0};
    }

    /* Browsers and the validator take a backslash for a slash. */
    for (char *at = strchr(name, '\\'); at != NULL; at = strchr(at, '\\')) {
        *at = '/';
    }
    name[mwi_uri_decode(name, length, name)] = '\0';
    mwi_file_problem problem;
    mwi_blob *file = mwi_source_prepare(c->source, &problem)
                         ? mwi_source_try(c->source, name, kind, &problem)
                         : NULL;
    if (file == NULL && mwi_ok(c->job)) {
        mwi_rule_broken(c, place, "IO_ERROR", "\"%.120s\" cannot be read: %s", uri, problem.reason);
    }
    static const uint8_t nothing = 0;
    const bool empty = file != NULL && file->size == 0;
    return (resource){.bytes = empty ? (mwi_slice){file, &nothing, 0} : mwi_blob_slice(file)};
}

/* Returns the buffer's bytes if all of them are there. */
static const uint8_t *check_buffer(mwi_gltf_checker *c, mwi_json_value *buffer, bool first) {
    const mwi_json_value *uri = mwi_rule_member(c, buffer, "uri");
    const uint64_t length = mwi_rule_size(c, buffer, "byteLength");
    resource found = {0};
    if (length == 0 || mwi_rule_is_faulty(buffer)) {
        return NULL;
    }
    if (uri != NULL) {
        found = open_uri(c, uri, MWI_REFERENCE_DATA);
    } else if (first && c->is_glb) {
        found.bytes = c->binary_chunk;
        if (found.bytes.data == NULL) {
            mwi_rule_broken(c, buffer, "BUFFER_MISSING_GLB_DATA",
                            "has no \"uri\", and the GLB has no binary chunk");
        }
    }
    if (found.media_type != NULL && !has_media_type(&found, "application/octet-stream") &&
        !has_media_type(&found, "application/gltf-buffer")) {
        mwi_rule_broken(c, uri, "BUFFER_DATA_URI_MIME_TYPE_INVALID",
                        "the media type must be application/octet-stream or "
                        "application/gltf-buffer");
    }
    if (found.bytes.data != NULL && found.bytes.size < length) {
        mwi_rule_broken(c, buffer, "BUFFER_BYTE_LENGTH_MISMATCH",
                        "needs %" PRIu64 " bytes, but its data has %zu", length, found.bytes.size);
        return NULL;
    }
    return found.bytes.data;
}

static void check_stride(mwi_gltf_checker *c, mwi_json_value *object,
                         const mwi_checked_view *view) {
    const mwi_json_value *place = mwi_rule_member(c, object, "byteStride");
    if (view->size > 0 && view->stride > view->size) {
        mwi_rule_broken(c, place, "BUFFER_VIEW_TOO_BIG_BYTE_STRIDE",
                        "is %" PRIu64 ", but the view has only %" PRIu64 " bytes", view->stride,
                        view->size);
    }
    if (view->stride % 4 != 0) {
        mwi_rule_broken(c, place, "VALUE_MULTIPLE_OF", "%" PRIu64 " is not a multiple of 4",
                        view->stride);
    }
    if (view->stride > 0 && view->use == MWI_USE_INDICES) {
        mwi_rule_broken(c, place, "BUFFER_VIEW_INVALID_BYTE_STRIDE",
                        "a view of indices cannot have a stride");
    }
}

static void check_view(mwi_gltf_checker *c, mwi_json_value *object, const uint8_t *const *buffers,
                       mwi_checked_view *view) {
    const double target = mwi_rule_number(c, object, "target", 0);
    view->offset = mwi_rule_size(c, object, "byteOffset");
    view->size = mwi_rule_size(c, object, "byteLength");
    view->stride = mwi_rule_size(c, object, "byteStride");
    if (target == MWI_GL_VERTEX_BUFFER || target == MWI_GL_INDEX_BUFFER) {
        view->use = target == MWI_GL_VERTEX_BUFFER ? MWI_USE_VERTICES : MWI_USE_INDICES;
    }
    check_stride(c, object, view);
    const mw_index buffer = mwi_rule_index(c, mwi_rule_member(c, object, "buffer"));
    const uint64_t room =
        mwi_rule_size(c, mwi_rule_follow(c, object, "buffer", MWI_BUFFERS), "byteLength");
    if (room > 0 && view->offset + view->size > room) {
        mwi_rule_broken(c, object, "BUFFER_VIEW_TOO_LONG",
                        "ends at byte %" PRIu64 ", but buffer %u holds %" PRIu64,
                        view->offset + view->size, buffer, room);
    } else if (room > 0 && buffers[buffer] != NULL && !mwi_rule_is_faulty(object)) {
        view->data = buffers[buffer] + view->offset;
    }
}

void mwi_check_gltf_buffers(mwi_gltf_checker *c) {
    const size_t count = c->lists[MWI_BUFFERS].count;
    const uint8_t **buffers = mwi_arena_alloc(c->job, c->arena, count, sizeof *buffers);
    c->views = mwi_arena_alloc(c->job, c->arena, c->lists[MWI_VIEWS].count, sizeof *c->views);
    for (size_t i = 0; i < count && mwi_ok(c->job); i++) {
        buffers[i] = check_buffer(c, c->lists[MWI_BUFFERS].items[i], i == 0);
    }
    for (size_t i = 0; i < c->lists[MWI_VIEWS].count && mwi_ok(c->job); i++) {
        check_view(c, c->lists[MWI_VIEWS].items[i], buffers, &c->views[i]);
    }
}

const char *mwi_rule_use_name(mwi_data_use use) {
    static const char *const names[] = {
        "nothing",  "vertex attributes", "indices",    "inverse bind matrices",
        "an image", "key times",         "key values", "animation or sparse data"};
    return names[use];
}

void mwi_rule_set_view_use(mwi_gltf_checker *c, const mwi_json_value *place, mwi_checked_view *view,
                           mwi_data_use use) {
    if (view->use == MWI_USE_NONE) {
        view->use = use;
    } else if (view->use != use) {
        mwi_rule_broken(c, place, "BUFFER_VIEW_TARGET_OVERRIDE",
                        "buffer view %zu is for %s, and cannot also hold %s",
                        (size_t)(view - c->views), mwi_rule_use_name(view->use),
                        mwi_rule_use_name(use));
    }
}

mwi_checked_view *mwi_rule_use_view(mwi_gltf_checker *c, const mwi_json_value *reference,
                                    mwi_data_use use) {
    const mw_index index = mwi_rule_index(c, reference);
    if (index == MW_NONE) {
        return NULL;
    }
    mwi_rule_set_view_use(c, reference, &c->views[index], use);
    return &c->views[index];
}

/* The MIME type of a PNG, JPEG or WebP, by its signature alone, or NULL. */
static const char *sniff(mwi_slice bytes) {
    if (bytes.size < 14) {
        return NULL;
    }
    if (memcmp(bytes.data, "\x89PNG\r\n\x1a\n", 8) == 0) {
        return MWI_PNG;
    }
    if (memcmp(bytes.data, "RIFF", 4) == 0 && memcmp(bytes.data + 8, "WEBPVP", 6) == 0) {
        return MWI_WEBP;
    }
    return memcmp(bytes.data, "\xff\xd8\xff", 3) == 0 ? MWI_JPEG : NULL;
}

/* `pixels` is the offset of the first chunk of pixels. */
static bool has_valid_png_chunks(mwi_slice bytes, size_t pixels) {
    static const struct {
        const char *type;
        uint32_t size;
    } chunks[] = {{"IHDR", 13}, {"cHRM", 32}, {"sRGB", 1}, {"pHYs", 9}, {"gAMA", 4}};
    bool sound = true;
    for (size_t i = 0; i < MWI_COUNT(chunks); i++) {
        const size_t at = mwi_png_find_chunk(bytes.data, pixels, chunks[i].type);
        sound &= at < pixels ? mwi_load_big_u32(bytes.data + at) == chunks[i].size : i > 0;
    }
    return sound;
}

/* Only the headers are read, up to where the pixels start. False if they are damaged. */
static bool check_image_header(mwi_gltf_checker *c, const mwi_json_value *image, mwi_slice bytes,
                               const char *type) {
    bool complete = false;
    const char *fault = NULL;
    if (strcmp(type, MWI_PNG) == 0) {
        const size_t pixels = mwi_png_find_chunk(bytes.data, bytes.size, "IDAT");
        complete = pixels < bytes.size;
        fault = has_valid_png_chunks(bytes, pixels) ? NULL : "the PNG's header is damaged";
    } else if (strcmp(type, MWI_JPEG) == 0) {
        const size_t frame = mwi_jpeg_find_frame(bytes.data, bytes.size);
        complete = frame > 0 && frame + 9 < bytes.size;
        const unsigned channels = complete ? bytes.data[frame + 9] : 0;
        fault = channels == 1 || channels == 3 ? NULL : "a JPEG must be grey or have 3 channels";
    } else {
        complete = mwi_image_probe(bytes.data, bytes.size).mime_type != NULL;
    }
    if (!complete) {
        mwi_rule_broken(c, image, "IMAGE_UNEXPECTED_EOS", "the image ends before its pixels");
    } else if (fault != NULL) {
        mwi_rule_broken(c, image, "IMAGE_DATA_INVALID", "%s", fault);
    }
    return complete && fault == NULL;
}

static mwi_slice find_image_bytes(mwi_gltf_checker *c, mwi_json_value *image) {
    const mwi_json_value *uri = mwi_rule_member(c, image, "uri");
    const mwi_json_value *reference = mwi_rule_member(c, image, "bufferView");
    const mwi_checked_view *view = mwi_rule_use_view(c, reference, MWI_USE_IMAGE);
    if (view != NULL && view->stride > 0) {
        mwi_rule_broken(c, reference, "IMAGE_BUFFER_VIEW_WITH_BYTESTRIDE",
                        "an image's buffer view cannot have a stride");
    }
    if (uri == NULL) {
        const bool readable = view != NULL && view->data != NULL;
        return readable ? (mwi_slice){NULL, view->data, (size_t)view->size} : (mwi_slice){0};
    }
    const resource found = open_uri(c, uri, MWI_REFERENCE_IMAGE);
    const char *type = sniff(found.bytes);
    if (found.media_type != NULL && (type == NULL || !has_media_type(&found, type))) {
        mwi_rule_broken(c, uri, "INVALID_URI", "the data URI's media type is %.*s, but it holds %s",
                        (int)mwi_min(strcspn(found.media_type, ";,"), 60), found.media_type,
                        type != NULL ? type : "no PNG, JPEG or WebP");
        return (mwi_slice){0};
    }
    return found.bytes;
}

/* Returns the MIME type that it declares, or else the one that it has, or NULL. */
static const char *check_image(mwi_gltf_checker *c, mwi_json_value *image) {
    const mwi_json_value *member = mwi_rule_member(c, image, "mimeType");
    const char *declared = member != NULL ? mwi_rule_string(c, member) : NULL;
    const mwi_slice bytes = find_image_bytes(c, image);
    const char *type = sniff(bytes);
    if (type == NULL || !check_image_header(c, image, bytes, type)) {
        return declared;
    }
    if (declared != NULL && strcmp(declared, type) != 0) {
        mwi_rule_broken(c, member, "IMAGE_MIME_TYPE_INVALID", "is %.60s, but the image is %s",
                        declared, type);
    }
    const char *extension = mwi_image_kind_of(type)->extension;
    if (extension != NULL && !mwi_rule_declares(c, extension)) {
        mwi_rule_broken(c, image, "IMAGE_NON_ENABLED_MIME_TYPE", "%s needs %s", type, extension);
    }
    return declared != NULL ? declared : type;
}

static void check_source(mwi_gltf_checker *c, mwi_json_value *owner, const char *const *types,
                         bool wants_webp) {
    const mwi_json_value *source = mwi_rule_member(c, owner, "source");
    const char *type = source != NULL ? types[mwi_rule_index(c, source)] : NULL;
    const bool is_core = mwi_same_string(type, MWI_PNG) || mwi_same_string(type, MWI_JPEG);
    if (type != NULL && !(wants_webp ? strcmp(type, MWI_WEBP) == 0 : is_core)) {
        mwi_rule_broken(c, source, "TEXTURE_INVALID_IMAGE_MIME_TYPE",
                        "the image is %.60s, but must be %s", type,
                        wants_webp ? MWI_WEBP : MWI_PNG " or " MWI_JPEG);
    }
}

void mwi_check_gltf_images(mwi_gltf_checker *c) {
    const size_t count = c->lists[MWI_IMAGES].count;
    const char **types = mwi_arena_alloc(c->job, c->arena, count, sizeof *types);
    for (size_t i = 0; i < count && mwi_ok(c->job); i++) {
        types[i] = check_image(c, c->lists[MWI_IMAGES].items[i]);
    }
    for (size_t i = 0; i < c->lists[MWI_TEXTURES].count && mwi_ok(c->job); i++) {
        mwi_json_value *texture = c->lists[MWI_TEXTURES].items[i];
        check_source(c, texture, types, false);
        check_source(c, mwi_rule_extension(c, texture, mwi_image_kind_of(MWI_WEBP)->extension),
                     types, true);
    }
}
