/* Buffers and buffer views, with meshopt compression undone. */
#include "base/sizes.h"
#include "base/threads.h"
#include "formats/gltf/codecs/meshopt.h"
#include "formats/gltf/read/reader.h"

#include <inttypes.h>

/* A buffer is opened when a view first needs it, so a fallback for meshopt is never read. */
typedef struct buffer {
    mwi_json_value *object;
    mwi_slice bytes;
    bool open;
    bool replaced; /* it holds a fallback */
} buffer;

typedef struct compressed_view {
    const mwi_json_value *place;
    mwi_meshopt_stream stream;
    mwi_stored_view *view;
    uint64_t view_size;
} compressed_view;

typedef struct view_reader {
    mwi_gltf_reader *r;
    MWI_LIST(buffer) buffers;
    MWI_LIST(compressed_view) compressed;
} view_reader;

static bool find_bytes(mwi_gltf_reader *r, buffer *entry, bool first) {
    mwi_json_value *uri = mwi_json_take(&r->json, entry->object, "uri");
    if (uri == NULL || mwi_json_equals(&r->json, uri, "")) {
        if (!first || r->binary_chunk.data == NULL) {
            return mwi_json_fail(&r->json, entry->object, "has no \"uri\", and no binary chunk");
        }
        entry->bytes = r->binary_chunk;
        mwi_blob_retain(entry->bytes.blob);
        return true;
    }
    mwi_file_problem problem;
    const char *name = "";
    if (!mwi_gltf_open_uri(r, uri, MWI_REFERENCE_DATA, &entry->bytes, &name, &problem)) {
        mwi_json_set_error(&r->json, uri, problem.status, "\"%.120s\" cannot be read: %s",
                           mwi_name_or_empty(name), problem.reason);
    }
    return mwi_ok(r->job);
}

static bool open_buffer(mwi_gltf_reader *r, buffer *entry, bool first) {
    const mwi_json *json = &r->json;
    const uint64_t length =
        mwi_json_unsigned(json, mwi_json_require(json, entry->object, "byteLength"), 0);
    if (!mwi_ok(r->job) || !find_bytes(r, entry, first)) {
        return false;
    }
    if (length > entry->bytes.size) {
        return mwi_json_fail(json, entry->object, "needs %" PRIu64 " bytes, but its data has %zu",
                             length, entry->bytes.size);
    }
    entry->bytes.size = (size_t)length;
    entry->open = true;
    return true;
}

static mw_index buffer_index(view_reader *all, mwi_json_value *object) {
    mwi_gltf_reader *r = all->r;
    return mwi_gltf_index(r, mwi_json_require(&r->json, object, "buffer"), all->buffers.count,
                          "buffer");
}

/* The byte range that an object's "buffer", "byteOffset" and "byteLength" give. */
static bool read_byte_range(view_reader *all, mwi_json_value *object, mwi_slice *bytes) {
    const mwi_json *json = &all->r->json;
    const mw_index index = buffer_index(all, object);
    const uint64_t offset = mwi_json_unsigned(json, mwi_json_take(json, object, "byteOffset"), 0);
    const uint64_t size = mwi_json_unsigned(json, mwi_json_require(json, object, "byteLength"), 0);
    if (index == MW_NONE || !mwi_ok(json->job)) {
        return false;
    }
    buffer *entry = &all->buffers.items[index];
    if (!entry->open && !open_buffer(all->r, entry, index == 0)) {
        return false;
    }
    if (offset + size > entry->bytes.size) {
        return mwi_json_fail(json, object, "ends at byte %" PRIu64 ", but buffer %u holds %zu",
                             offset + size, index, entry->bytes.size);
    }
    *bytes = mwi_subslice(entry->bytes, (size_t)offset, (size_t)size);
    return true;
}

static bool read_stream(view_reader *all, mwi_json_value *extension, mwi_meshopt_stream *stream) {
    const mwi_json *json = &all->r->json;
    const uint64_t count = mwi_json_unsigned(json, mwi_json_require(json, extension, "count"), 0);
    stream->count = mwi_to_size(count);
    stream->stride =
        mwi_to_size(mwi_json_unsigned(json, mwi_json_require(json, extension, "byteStride"), 0));
    stream->mode = (mwi_meshopt_mode)mwi_json_choice(
        json, mwi_json_require(json, extension, "mode"), mwi_meshopt_mode_names,
        MWI_COUNT(mwi_meshopt_mode_names), 0);
    stream->filter = (mwi_meshopt_filter)mwi_json_choice(
        json, mwi_json_take(json, extension, "filter"), mwi_meshopt_filter_names,
        MWI_COUNT(mwi_meshopt_filter_names), 0);
    if (!mwi_gltf_budget(all->r, extension, count, stream->stride) ||
        !read_byte_range(all, extension, &stream->bytes)) {
        return false;
    }
    const char *fault = mwi_meshopt_check(stream);
    return fault == NULL || mwi_json_fail(json, extension, "%s", fault);
}

static void read_compressed(view_reader *all, mwi_json_value *object, mwi_json_value *extension,
                            mwi_stored_view *view) {
    mwi_gltf_reader *r = all->r;
    const mw_index fallback = buffer_index(all, object);
    mwi_json_take(&r->json, object, "byteOffset");
    const uint64_t size =
        mwi_json_unsigned(&r->json, mwi_json_require(&r->json, object, "byteLength"), 0);
    compressed_view *task = fallback != MW_NONE ? MWI_PUSH(r->job, &all->compressed) : NULL;
    if (task != NULL && read_stream(all, extension, &task->stream)) {
        all->buffers.items[fallback].replaced = true;
        task->place = extension;
        task->view = view;
        task->view_size = size;
    }
}

static mwi_json_value *find_compression(mwi_gltf_reader *r, mwi_json_value *object) {
    mwi_json_value *older = mwi_gltf_spend_extension(r, object, MWI_MESHOPT_EXT);
    mwi_json_value *newer = mwi_gltf_spend_extension(r, object, MWI_MESHOPT_KHR);
    return newer != NULL ? newer : older;
}

static bool can_decompress(mwi_gltf_reader *r, const mwi_json_value *extension) {
    if (!MWI_WITH_MESHOPT && (mwi_scene_requires(r->scene, MWI_MESHOPT_EXT) ||
                              mwi_scene_requires(r->scene, MWI_MESHOPT_KHR))) {
        mwi_json_set_error(&r->json, extension, MW_ERROR_UNSUPPORTED,
                           "this build has no meshopt decoder");
    }
    return MWI_WITH_MESHOPT;
}

static void read_view(view_reader *all, mwi_json_value *object, mwi_stored_view *view) {
    mwi_gltf_reader *r = all->r;
    const mwi_json *json = &r->json;
    mwi_json_value *extension = find_compression(r, object);
    if (extension != NULL && can_decompress(r, extension)) {
        read_compressed(all, object, extension, view);
    } else if (read_byte_range(all, object, &view->bytes)) {
        mwi_blob_retain(view->bytes.blob);
    }
    mwi_json_value *stride = mwi_json_take(json, object, "byteStride");
    const uint64_t stride_bytes = mwi_json_unsigned(json, stride, 0);
    if (stride_bytes > UINT16_MAX) {
        mwi_json_set_error(json, stride, MW_ERROR_MALFORMED, "%" PRIu64 " is far too wide a stride",
                           stride_bytes);
    }
    const uint64_t target = mwi_json_unsigned(json, mwi_json_take(json, object, "target"), 0);
    view->stride = (uint32_t)stride_bytes;
    view->target =
        target == MWI_GL_VERTEX_BUFFER || target == MWI_GL_INDEX_BUFFER ? (uint32_t)target : 0;
    mwi_gltf_read_name_and_json(r, object, &view->name, &view->json);
}

/* Memory is taken only here, once all of the views have been counted against the limit. */
static bool decode_view(mwi_job *job, void *data, size_t index) {
    const view_reader *all = data;
    const compressed_view *task = &all->compressed.items[index];
    mwi_json json = all->r->json;
    json.job = job;
    mwi_blob *decoded = mwi_blob_create(job, task->stream.count, task->stream.stride);
    if (decoded == NULL) {
        return false;
    }
    task->view->bytes = mwi_subslice(mwi_blob_slice(decoded), 0,
                                     mwi_min(mwi_to_size(task->view_size), decoded->size));
    return mwi_meshopt_decode(&task->stream, decoded->data) ||
           mwi_json_fail(&json, task->place, "the compressed data is damaged");
}

/* The writer merges all buffers into one, so only one buffer's name and extras can be kept. */
static void keep_buffer_details(mwi_gltf_reader *r, buffer *entry, bool first) {
    const char *name = NULL;
    const char *json = NULL;
    mwi_json_take(&r->json, entry->object, "uri");
    mwi_json_take(&r->json, entry->object, "byteLength");
    find_compression(r, entry->object);
    mwi_gltf_read_name_and_json(r, entry->object, &name, &json);
    if (!entry->open && !entry->replaced) {
        mwi_json_warn(&r->json, entry->object, "data-dropped",
                      "no buffer view uses this buffer, and it was dropped");
    } else if (first) {
        r->layout->buffer_name = name;
        r->layout->buffer_json = json;
    } else if (entry->open && (name != NULL || json != NULL)) {
        mwi_json_warn(&r->json, entry->object, "data-dropped",
                      "buffers are merged into the first, so this one's name and extras are lost");
    }
}

static void read_all(view_reader *all, mwi_json_value *buffers, mwi_json_value *views) {
    mwi_gltf_reader *r = all->r;
    buffer *entry = all->buffers.items;
    MWI_JSON_EACH (object, buffers) {
        (entry++)->object = mwi_json_expect(&r->json, object, MWI_JSON_OBJECT);
    }
    mwi_stored_view *view = r->layout->views.items;
    MWI_JSON_EACH (object, views) {
        if (mwi_ok(r->job) && mwi_json_expect(&r->json, object, MWI_JSON_OBJECT) != NULL) {
            read_view(all, object, view++);
        }
    }
    mwi_parallel_tasks(r->job, "decompressing", all->compressed.count, decode_view, all);
    for (size_t i = 0; i < all->buffers.count && mwi_ok(r->job); i++) {
        keep_buffer_details(r, &all->buffers.items[i], i == 0);
    }
}

bool mwi_gltf_read_views(mwi_gltf_reader *r) {
    mwi_json_value *buffers = mwi_gltf_list(r, r->root, "buffers");
    mwi_json_value *views = mwi_gltf_list(r, r->root, "bufferViews");
    view_reader all = {.r = r};
    if (MWI_EXTEND(r->job, &all.buffers, mwi_json_count(buffers)) != NULL &&
        MWI_EXTEND(r->job, &r->layout->views, mwi_json_count(views)) != NULL) {
        read_all(&all, buffers, views);
    }
    for (size_t i = 0; i < all.buffers.count; i++) {
        mwi_blob_release(all.buffers.items[i].bytes.blob);
    }
    mwi_free(r->job->ctx, all.buffers.items);
    mwi_free(r->job->ctx, all.compressed.items);
    return mwi_ok(r->job);
}

mwi_stored_view *mwi_gltf_claim_view(mwi_gltf_reader *r, mwi_json_value *value) {
    const mw_index index = mwi_gltf_index(r, value, r->layout->views.count, "buffer view");
    if (index == MW_NONE) {
        return NULL;
    }
    r->layout->views.items[index].claimed = true;
    return &r->layout->views.items[index];
}
