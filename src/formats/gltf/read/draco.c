/* KHR_draco_mesh_compression. All primitives are decoded at once, on all threads, into the
 * accessors that describe them, before any mesh is read. */
#include "formats/gltf/codecs/draco.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "formats/gltf/read/reader.h"

#include <inttypes.h>

typedef struct mwi_draco_stream {
    const mwi_json_value *reference; /* the primitive's member that names the accessor */
    mw_index declared;               /* that accessor, or MW_NONE for indices that had none */
    mw_index accessor;               /* where the result goes */
    mw_index draco_id;               /* MW_NONE for the indices */
} mwi_draco_stream;

typedef struct mwi_draco_primitive {
    const mwi_json_value *object;
    const mwi_json_value *extension;
    mwi_slice bytes;
    size_t first_stream; /* the indices */
    size_t stream_count;
    bool repeat; /* an earlier primitive decodes the same data into the same accessors */
} mwi_draco_primitive;

/* Two primitives may describe their different data with one accessor. The later gets a copy. */
static mw_index reserve_accessor(mwi_gltf_reader *r, mw_index declared) {
    mwi_layout *layout = r->layout;
    if (declared != MW_NONE && !layout->accessors.items[declared].claimed) {
        layout->accessors.items[declared].claimed = true;
        return declared;
    }
    mwi_stored_accessor *added = MWI_PUSH(r->job, &layout->accessors);
    if (added == NULL) {
        return MW_NONE;
    }
    *added = (mwi_stored_accessor){.view = MW_NONE, .claimed = true};
    added->array = declared != MW_NONE ? mwi_array_retain(layout->accessors.items[declared].array)
                                       : mwi_array_zeros(r->job, MW_U32, 1, 0);
    return (mw_index)layout->accessors.count - 1;
}

static void add_stream(mwi_gltf_reader *r, mwi_json_value *reference, mw_index draco_id) {
    const mw_index declared = mwi_gltf_index(r, reference, r->declared_accessors, "accessor");
    mwi_draco_stream *stream = MWI_PUSH(r->job, &r->draco_streams);
    if (stream != NULL) {
        *stream = (mwi_draco_stream){reference, declared, MW_NONE, draco_id};
    }
}

static void list_streams(mwi_gltf_reader *r, mwi_json_value *primitive, mwi_json_value *extension) {
    const mwi_json *json = &r->json;
    mwi_json_value *attributes = mwi_json_peek(json, primitive, "attributes");
    mwi_json_value *ids =
        mwi_json_expect(json, mwi_json_require(json, extension, "attributes"), MWI_JSON_OBJECT);
    mwi_text name = mwi_text_begin(r->job);
    add_stream(r, mwi_json_peek(json, primitive, "indices"), MW_NONE);
    MWI_JSON_EACH_KEY (key, mwi_json_count(ids) <= (size_t)4 * MWI_MOST_SETS ? ids : NULL) {
        name.bytes.count = 0;
        mwi_json_unescape(json, key, &name);
        mwi_json_value *reference = mwi_json_peek(json, attributes, mwi_text_string(&name));
        const mw_index id = mwi_gltf_index(r, key + 1, INT32_MAX, "Draco attribute");
        if (reference != NULL && id != MW_NONE) {
            add_stream(r, reference, id);
        }
    }
    mwi_text_free(&name);
}

static bool same_streams(const mwi_gltf_reader *r, const mwi_draco_primitive *a,
                         const mwi_draco_primitive *b) {
    bool same = a->stream_count == b->stream_count;
    for (size_t i = 0; same && i < a->stream_count; i++) {
        const mwi_draco_stream *one = &r->draco_streams.items[a->first_stream + i];
        const mwi_draco_stream *other = &r->draco_streams.items[b->first_stream + i];
        same = one->declared == other->declared && one->draco_id == other->draco_id;
    }
    return same;
}

/* The accessors were counted against the limit when they were read, but the Draco header decides
 * how much is decoded, so its counts are used where they are larger. */
static bool check_header_counts(mwi_gltf_reader *r, const mwi_draco_primitive *primitive) {
    const mwi_draco_counts claims = mwi_draco_peek(primitive->bytes.data, primitive->bytes.size);
    for (size_t i = 0; i < primitive->stream_count && mwi_ok(r->job); i++) {
        const mwi_draco_stream *stream = &r->draco_streams.items[primitive->first_stream + i];
        const mw_view *view = &r->layout->accessors.items[stream->accessor].array->view;
        const uint64_t claimed = i == 0 ? 3 * claims.triangles : claims.vertices;
        const uint64_t counted = stream->accessor == stream->declared ? view->count : 0;
        const uint64_t most = claimed > view->count ? claimed : view->count;
        mwi_gltf_budget(r, primitive->extension, most - counted,
                        mwi_max(mwi_view_element_size(view), sizeof(uint32_t)));
    }
    return mwi_ok(r->job);
}

static void assign_accessors(mwi_gltf_reader *r, mwi_draco_primitive *primitive, mw_index earlier) {
    const mwi_draco_primitive *duplicate =
        earlier != MW_NONE ? &r->draco_primitives.items[earlier] : NULL;
    primitive->repeat = duplicate != NULL && same_streams(r, primitive, duplicate);
    for (size_t i = 0; i < primitive->stream_count && mwi_ok(r->job); i++) {
        mwi_draco_stream *stream = &r->draco_streams.items[primitive->first_stream + i];
        stream->accessor = primitive->repeat
                               ? r->draco_streams.items[duplicate->first_stream + i].accessor
                               : reserve_accessor(r, stream->declared);
    }
    if (mwi_ok(r->job) && !primitive->repeat) {
        check_header_counts(r, primitive);
    }
}

static bool can_decompress(mwi_gltf_reader *r, const mwi_json_value *extension) {
    if (!MWI_WITH_DRACO && mwi_scene_requires(r->scene, MWI_DRACO)) {
        mwi_json_set_error(&r->json, extension, MW_ERROR_UNSUPPORTED,
                           "this build has no Draco decoder");
    }
    return MWI_WITH_DRACO;
}

static void list_primitive(mwi_gltf_reader *r, mwi_json_value *object, mwi_map *by_view) {
    mwi_json_value *extension = mwi_gltf_spend_extension(r, object, MWI_DRACO);
    mwi_stored_view *view =
        mwi_gltf_claim_view(r, mwi_json_require(&r->json, extension, "bufferView"));
    if (view == NULL) {
        return;
    }
    view->spent = true;
    mwi_draco_primitive *primitive =
        can_decompress(r, extension) ? MWI_PUSH(r->job, &r->draco_primitives) : NULL;
    if (primitive == NULL) {
        return;
    }
    *primitive =
        (mwi_draco_primitive){object, extension, view->bytes, r->draco_streams.count, 0, 0};
    list_streams(r, object, extension);
    primitive->stream_count = r->draco_streams.count - primitive->first_stream;
    assign_accessors(r, primitive, mwi_map_get(by_view, mwi_pointer_key(view)));
    mwi_map_set(r->job, by_view, mwi_pointer_key(view), (mw_index)r->draco_primitives.count - 1);
}

static mw_array *read_indices(mwi_job *job, const mwi_draco_mesh *mesh, mw_type declared) {
    mw_array *wide = mwi_array_create(job, MW_U32, 1, 3 * mwi_draco_triangle_count(mesh));
    if (wide == NULL) {
        return NULL;
    }
    mwi_draco_read_triangles(mesh, mwi_array_data(wide));
    const size_t vertices = mwi_draco_vertex_count(mesh);
    if ((declared == MW_U8 || declared == MW_U16) && vertices <= UINT16_MAX) {
        const mw_type type = vertices <= UINT8_MAX ? declared : MW_U16;
        mwi_array_replace(&wide, mwi_array_convert(job, wide, type));
    }
    return wide;
}

static mw_array *read_attribute(const mwi_json *json, const mwi_draco_mesh *mesh,
                                const mwi_draco_stream *stream, const mw_array *described) {
    const mw_view *shape = &described->view;
    mw_array *array =
        mwi_array_create(json->job, shape->type, shape->components, mwi_draco_vertex_count(mesh));
    if (array == NULL) {
        return NULL;
    }
    array->view.normalized = shape->normalized;
    array->columns = described->columns;
    if (!mwi_draco_read_attribute(mesh, stream->draco_id, shape->type, shape->components,
                                  mwi_array_data(array))) {
        mwi_json_set_error(json, stream->reference, MW_ERROR_MALFORMED,
                           "the Draco data has no attribute %u that fits this accessor",
                           stream->draco_id);
        mwi_array_replace(&array, NULL);
    }
    return array;
}

static bool decode_primitive(mwi_job *job, void *data, size_t index) {
    const mwi_gltf_reader *r = data;
    const mwi_draco_primitive *primitive = &r->draco_primitives.items[index];
    if (primitive->repeat) {
        return true;
    }
    mwi_json json = r->json;
    json.job = job;
    char reason[MWI_DRACO_REASON_SIZE];
    mwi_draco_mesh *mesh = mwi_draco_decode(primitive->bytes.data, primitive->bytes.size, reason);
    if (mesh == NULL) {
        const bool is_too_large = strcmp(reason, MWI_DRACO_NO_MEMORY) == 0;
        return mwi_json_fail(&json, primitive->extension, "the Draco data is damaged: %s",
                             is_too_large ? MWI_DRACO_NO_MEMORY MWI_32_BIT_NOTE : reason);
    }
    for (size_t i = 0; i < primitive->stream_count && mwi_ok(job); i++) {
        const mwi_draco_stream *stream = &r->draco_streams.items[primitive->first_stream + i];
        mwi_stored_accessor *accessor = &r->layout->accessors.items[stream->accessor];
        accessor->detached = true;
        mwi_array_replace(&accessor->array,
                          i == 0 ? read_indices(job, mesh, accessor->array->view.type)
                                 : read_attribute(&json, mesh, stream, accessor->array));
    }
    mwi_draco_free(mesh);
    return mwi_ok(job);
}

bool mwi_gltf_decode_draco(mwi_gltf_reader *r) {
    if (mwi_scene_extension(r->scene, MWI_DRACO) == NULL) {
        return true;
    }
    mwi_map by_view = {0};
    mwi_json_value *meshes = mwi_gltf_list(r, r->root, "meshes");
    MWI_JSON_EACH (mesh, meshes) {
        mwi_json_value *primitives = mwi_gltf_list(r, mesh, "primitives");
        MWI_JSON_EACH (primitive, primitives) {
            list_primitive(r, primitive, &by_view);
        }
    }
    mwi_map_free(r->job->ctx, &by_view);
    return mwi_parallel_tasks(r->job, "decompressing", r->draco_primitives.count, decode_primitive,
                              r);
}

const mwi_draco_primitive *mwi_gltf_next_draco(mwi_gltf_reader *r,
                                               const mwi_json_value *primitive) {
    const size_t next = r->draco_primitives_read;
    if (next == r->draco_primitives.count || r->draco_primitives.items[next].object != primitive) {
        return NULL;
    }
    return &r->draco_primitives.items[r->draco_primitives_read++];
}

mw_array *mwi_gltf_draco_array(mwi_gltf_reader *r, const mwi_draco_primitive *primitive,
                               const mwi_json_value *reference) {
    for (size_t i = 0; primitive != NULL && i < primitive->stream_count; i++) {
        const mwi_draco_stream *stream = &r->draco_streams.items[primitive->first_stream + i];
        if (reference == NULL || stream->reference == reference) {
            return r->layout->accessors.items[stream->accessor].array;
        }
    }
    return NULL;
}
