/* Converts one glTF primitive to one mesh. */
#include "base/number.h"
#include "formats/gltf/read/reader.h"

#include <inttypes.h>

typedef struct primitive_reader {
    mwi_gltf_reader *r;
    mw_mesh *mesh;
    const struct mwi_draco_primitive *draco;
    mwi_text name;
} primitive_reader;

static bool match_standard_name(const mwi_json *json, const mwi_json_value *key, const char *name,
                                size_t length, mwi_stream *stream) {
    for (mw_attribute attribute = MW_POSITION; attribute < MW_CUSTOM; attribute++) {
        const char *start = mwi_gltf_attribute_names[attribute];
        if (name[0] != start[0] || !mwi_starts_with(name, start)) {
            continue;
        }
        uint64_t set = 0;
        const char *end = name + strlen(start);
        end = attribute > MW_TANGENT ? mwi_read_unsigned(end, name + length, &set) : end;
        if (end == name + length && set >= MWI_MOST_SETS) {
            mwi_json_set_error(json, key + 1, MW_ERROR_LIMIT,
                               "the limit is %d sets of an attribute", MWI_MOST_SETS);
        }
        *stream = (mwi_stream){attribute, (uint32_t)set, NULL};
        return end == name + length;
    }
    return false;
}

/* Extensions name their attributes as "KHR_some_extension:NAME". */
static bool belongs_to_extension(const mw_scene *scene, const char *name) {
    for (size_t i = 0; i < scene->extension_count; i++) {
        const char *extension = scene->extensions[i].name;
        if (mwi_starts_with(name, extension) && name[strlen(extension)] == ':') {
            return !mwi_extension_is_understood(extension);
        }
    }
    return false;
}

static bool identify(primitive_reader *p, const mwi_json_value *key, mwi_stream *stream) {
    const mwi_json *json = &p->r->json;
    p->name.bytes.count = 0;
    mwi_text_char(&p->name, '_');
    mwi_json_unescape(json, key, &p->name);
    const char *with_underscore = mwi_text_string(&p->name);
    if (!mwi_ok(json->job)) {
        return false;
    }
    const char *name = with_underscore + 1;
    if (match_standard_name(json, key, name, p->name.bytes.count - 1, stream)) {
        return mwi_ok(json->job);
    }
    if (name[0] != '_' && !belongs_to_extension(p->r->scene, name)) {
        mwi_json_warn(json, key + 1, "attribute-renamed",
                      "a custom attribute must start with an underscore, and this one now does");
        name = with_underscore;
    }
    *stream = (mwi_stream){MW_CUSTOM, mwi_mesh_custom_set(json->job, p->mesh, name), NULL};
    return stream->set != MW_NONE;
}

static bool check_count(primitive_reader *p, mwi_json_value *place, const mw_array *array) {
    return array->view.count == p->mesh->vertex_count ||
           mwi_json_fail(&p->r->json, place, "has %zu elements, but the other attributes have %zu",
                         array->view.count, p->mesh->vertex_count);
}

static bool check_components(primitive_reader *p, mwi_json_value *place, const mwi_stream *stream) {
    static const uint8_t usual[MW_CUSTOM] = {3, 3, 4, 2, 4, 4, 4};
    const mw_array *array = stream->array;
    if (stream->attribute == MW_CUSTOM ||
        (array->columns == 1 && mwi_attribute_allows(stream->attribute, array->view.components))) {
        return true;
    }
    if (stream->attribute == MW_TANGENT && array->view.components == 3) {
        mwi_json_warn(&p->r->json, place, "attribute-dropped",
                      "tangents with no handedness cannot be used, and were dropped");
        return false;
    }
    return mwi_gltf_require_shape(p->r, place, array, usual[stream->attribute]);
}

/* Colours and weights in 8 or 16 bits can only be meant as normalized, even if not marked so. */
static mw_array *as_normalized(primitive_reader *p, mwi_json_value *place,
                               const mwi_stream *stream) {
    mw_view view = stream->array->view;
    const bool fraction = stream->attribute == MW_COLOR || stream->attribute == MW_WEIGHTS;
    if (!fraction || view.normalized || (view.type != MW_U8 && view.type != MW_U16)) {
        return mwi_array_retain(stream->array);
    }
    mwi_json_warn(&p->r->json, place, "value-mended",
                  "the integers are not marked as normalized, but were read so");
    view.normalized = true;
    return mwi_array_wrap(p->r->job, stream->array->blob, view);
}

static void mark_impossible_joints(const void *data, double *joints, size_t count,
                                   size_t components) {
    (void)data;
    for (size_t i = 0; i < count * components; i++) {
        joints[i] = joints[i] >= 0 && joints[i] < UINT16_MAX ? joints[i] : MWI_GLTF_NO_JOINT;
    }
}

/* Files store joint indices in any type, but the rest of the library needs 8 or 16 unsigned
 * bits. */
static mw_array *as_joints(mwi_job *job, mw_array *stored) {
    mw_view view = stored->view;
    view.normalized = false;
    mw_array *joints = stored->view.normalized ? mwi_array_wrap(job, stored->blob, view)
                                               : mwi_array_retain(stored);
    if (joints != NULL && view.type != MW_U8 && view.type != MW_U16) {
        mwi_array_replace(&joints,
                          mwi_array_map(job, joints, MW_U16, mark_impossible_joints, NULL));
    }
    return joints;
}

static void read_attribute(primitive_reader *p, mwi_json_value *key) {
    mwi_gltf_reader *r = p->r;
    mwi_json_value *place = key + 1;
    mwi_stream stream;
    if (!identify(p, key, &stream)) {
        return;
    }
    stream.array = mwi_gltf_draco_array(r, p->draco, place);
    stream.array = stream.array != NULL ? stream.array : mwi_gltf_claim_array(r, place);
    if (stream.array == NULL || !check_components(p, place, &stream)) {
        return;
    }
    if (p->mesh->streams.count == 0) {
        p->mesh->vertex_count = stream.array->view.count;
    }
    if (check_count(p, place, stream.array) &&
        (stream.attribute != MW_POSITION || mwi_gltf_require_finite(r, place, stream.array))) {
        mwi_streams_put(r->job, &p->mesh->streams, stream.attribute, stream.set,
                        stream.attribute == MW_JOINTS ? as_joints(r->job, stream.array)
                                                      : as_normalized(p, place, &stream));
    }
}

static void read_displacement(primitive_reader *p, mwi_json_value *key, mwi_streams *target) {
    mwi_gltf_reader *r = p->r;
    mwi_json_value *place = key + 1;
    mwi_stream stream;
    mw_array *array = identify(p, key, &stream) ? mwi_gltf_claim_array(r, place) : NULL;
    if (array == NULL) {
        return;
    }
    const mw_attribute attribute = stream.attribute;
    if (mwi_mesh_array(p->mesh, attribute, stream.set) == NULL || attribute == MW_JOINTS ||
        attribute == MW_WEIGHTS) {
        mwi_json_warn(&r->json, place, "attribute-dropped",
                      "the mesh has no such attribute to morph, so this was dropped");
        return;
    }
    stream = (mwi_stream){attribute == MW_TANGENT ? MW_NORMAL : attribute, stream.set, array};
    if (check_components(p, place, &stream) && check_count(p, place, array) &&
        (attribute != MW_POSITION || mwi_gltf_require_finite(r, place, array))) {
        mwi_streams_put(r->job, target, attribute, stream.set, mwi_array_retain(array));
    }
}

static mwi_json_value *attribute_map(mwi_gltf_reader *r, mwi_json_value *value) {
    const size_t most = (size_t)4 * MWI_MOST_SETS;
    value = mwi_json_expect(&r->json, value, MWI_JSON_OBJECT);
    if (mwi_json_count(value) > most) {
        mwi_json_set_error(&r->json, value, MW_ERROR_LIMIT, "the limit is %zu attributes", most);
    }
    return mwi_ok(r->job) ? value : NULL;
}

static void read_targets(primitive_reader *p, mwi_json_value *primitive) {
    mwi_json_value *targets = mwi_gltf_list(p->r, primitive, "targets");
    MWI_JSON_EACH (object, targets) {
        mwi_streams *target = MWI_PUSH(p->r->job, &p->mesh->targets);
        mwi_json_value *displacements = target != NULL ? attribute_map(p->r, object) : NULL;
        MWI_JSON_EACH_KEY (key, displacements) {
            read_displacement(p, key, target);
        }
    }
}

static void read_indices(primitive_reader *p, mwi_json_value *place) {
    mwi_gltf_reader *r = p->r;
    mw_array *indices = mwi_gltf_draco_array(r, p->draco, NULL);
    indices = indices != NULL ? indices : mwi_gltf_claim_array(r, place);
    if (indices == NULL || !mwi_gltf_require_shape(r, place, indices, 1)) {
        return;
    }
    const double last = (double)p->mesh->vertex_count - 1;
    const mwi_range range = mwi_array_range(indices);
    if (indices->view.type == MW_F32 || indices->view.normalized) {
        mwi_json_set_error(&r->json, place, MW_ERROR_MALFORMED, "indices must be whole numbers");
    } else if (range.low[0] < 0 || range.high[0] > last) {
        double found = 0;
        const size_t element = mwi_view_find_outside(&indices->view, 0, last, &found);
        mwi_json_set_error(&r->json, place, MW_ERROR_MALFORMED,
                           "element %zu of /accessors/%" PRIu64
                           " is index %s, which is out of range for %zu vertices",
                           element, mwi_json_unsigned(&r->json, place, 0), mwi_show(found).text,
                           p->mesh->vertex_count);
    }
    p->mesh->indices = mwi_array_retain(indices);
}

static void renumber(mwi_streams *streams, mw_attribute attribute, uint32_t from, uint32_t to) {
    for (size_t i = 0; i < streams->count; i++) {
        if (streams->items[i].attribute == attribute && streams->items[i].set == from) {
            streams->items[i].set = to;
        }
    }
}

static uint32_t set_limit(const mw_mesh *mesh, mw_attribute attribute) {
    uint32_t limit = 0;
    for (size_t i = 0; i < mesh->streams.count; i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        limit = stream->attribute == attribute && stream->set >= limit ? stream->set + 1 : limit;
    }
    return limit;
}

/* Renumbers the sets of the attributes `first` to `last`, such as joints and weights, so that there
 * are no gaps. A set that lacks its partner is dropped. */
static bool close_gaps(mw_mesh *mesh, mw_attribute first, mw_attribute last) {
    const uint32_t limit = (uint32_t)mwi_max(set_limit(mesh, first), set_limit(mesh, last));
    uint32_t kept = 0;
    for (uint32_t set = 0; set < limit; set++) {
        const bool whole =
            mwi_mesh_array(mesh, first, set) != NULL && mwi_mesh_array(mesh, last, set) != NULL;
        for (mw_attribute attribute = first; attribute <= last; attribute++) {
            renumber(&mesh->streams, attribute, set, whole ? kept : limit);
            for (size_t i = 0; i < mesh->targets.count; i++) {
                renumber(&mesh->targets.items[i], attribute, set, whole ? kept : limit);
            }
        }
        kept += whole;
    }
    if (kept < limit) {
        mwi_mesh_remove(mesh, first, kept);
        mwi_mesh_remove(mesh, last, kept);
    }
    return kept < limit;
}

/* Materials name UV sets by number, so a gap there is filled and not closed. */
static void repair_sets(primitive_reader *p, const mwi_json_value *place) {
    mw_mesh *mesh = p->mesh;
    bool repaired = close_gaps(mesh, MW_COLOR, MW_COLOR);
    repaired |= close_gaps(mesh, MW_JOINTS, MW_WEIGHTS);
    for (uint32_t set = set_limit(mesh, MW_UV); set-- > 0;) {
        if (mwi_mesh_array(mesh, MW_UV, set) == NULL) {
            mwi_streams_put(p->r->job, &mesh->streams, MW_UV, set,
                            mwi_array_zeros(p->r->job, MW_F32, 2, mesh->vertex_count));
            repaired = true;
        }
    }
    if (repaired) {
        mwi_json_warn(&p->r->json, place, "attribute-renamed",
                      "sets had gaps, or joints had no weights, and were put in order");
    }
}

/* Such a primitive's data is most likely compressed by an unknown extension. */
static void refuse_hidden_data(primitive_reader *p, mwi_json_value *primitive) {
    const mw_scene *scene = p->r->scene;
    const mw_array *positions = mwi_mesh_array(p->mesh, MW_POSITION, 0);
    if (positions == NULL || positions->view.stride > 0) {
        return;
    }
    mwi_json_value *extensions = mwi_json_peek(&p->r->json, primitive, "extensions");
    for (size_t i = 0; i < scene->extension_count; i++) {
        const mwi_extension *extension = &scene->extensions[i];
        if (extension->required && !mwi_extension_is_understood(extension->name) &&
            mwi_json_peek(&p->r->json, extensions, extension->name) != NULL) {
            mwi_json_set_error(&p->r->json, primitive, MW_ERROR_UNSUPPORTED,
                               "its vertices are held by %s, which cannot be read",
                               extension->name);
        }
    }
}

mw_mesh *mwi_gltf_read_primitive(mwi_gltf_reader *r, mwi_json_value *primitive) {
    const mwi_json *json = &r->json;
    mwi_json_value *mode = mwi_json_take(json, primitive, "mode");
    const mw_index number = mwi_gltf_index(r, mode, MW_TRIANGLE_FAN + 1, "mode");
    primitive_reader p = {r, NULL, mwi_gltf_next_draco(r, primitive), mwi_text_begin(r->job)};
    const bool triangles = number == MW_NONE || (p.draco != NULL && number > MW_TRIANGLES);
    p.mesh = mwi_mesh_create(r->job, triangles ? MW_TRIANGLES : (mw_topology)number, 0);
    if (p.mesh == NULL) {
        return NULL;
    }
    mwi_json_value *attributes = attribute_map(r, mwi_json_require(json, primitive, "attributes"));
    MWI_JSON_EACH_KEY (key, attributes) {
        read_attribute(&p, key);
    }
    refuse_hidden_data(&p, primitive);
    read_indices(&p, mwi_json_take(json, primitive, "indices"));
    read_targets(&p, primitive);
    repair_sets(&p, attributes);
    mwi_text_free(&p.name);
    return p.mesh;
}
