/* A mesh's arrays: reading them, replacing them, and making a mesh of them. */
#include "base/number.h"
#include "formats/gltf/vocabulary.h"
#include "options.h"
#include "scene/build/replace.h"

#include <stdlib.h>

struct mwb_array {
    mwb_context *context;
    mw_mesh *mesh; /* holds the scene's own memory, unless there is a copy */
    void *copy;
    mw_view view;
};

typedef struct place {
    mw_index geometry;
    size_t part;
    mw_mesh *mesh; /* NULL on failure */
} place;

static place find_mesh(mwb_call *call, const mw_scene *scene, unsigned index) {
    size_t first = 0;
    for (mw_index i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        if (index - first < geometry->part_count) {
            return (place){i, index - first, geometry->parts[index - first].mesh};
        }
        first += geometry->part_count;
    }
    mwi_set_error(&call->job, MW_ERROR_ARGUMENT, "there is no mesh %u: the scene has %zu", index,
                  first);
    return (place){0};
}

typedef struct slot {
    mw_attribute attribute;
    uint32_t set;
} slot;

static bool parse_attribute(mwb_call *call, const char *name, slot *found) {
    *found = (slot){MW_CUSTOM, 0};
    for (mw_attribute attribute = MW_POSITION; attribute < MW_CUSTOM; attribute++) {
        const char *stem = mwi_gltf_attribute_names[attribute];
        const char *rest = mwi_starts_with(name, stem) ? name + strlen(stem) : NULL;
        uint64_t set = 0;
        if (rest != NULL && attribute > MW_TANGENT) {
            rest = mwi_read_unsigned(rest, rest + strlen(rest), &set);
        }
        if (rest != NULL && *rest == '\0' && set < MWI_MOST_SETS) {
            *found = (slot){attribute, (uint32_t)set};
            return true;
        }
    }
    return name[0] == '_' ||
           mwi_fail(&call->job, MW_ERROR_ARGUMENT,
                    "\"%.100s\" is no array of a mesh: use indices, POSITION, NORMAL, TANGENT, "
                    "TEXCOORD_0, COLOR_0, JOINTS_0, WEIGHTS_0 or a name that starts with _",
                    name);
}

/* Reading. */

/* Gives the array a packed copy of this layout, for the caller to fill. */
static void *make_copy(mwb_call *call, mwb_array *array, mw_view layout) {
    void *data = mwi_alloc(&call->job, layout.count, layout.stride);
    if (data != NULL) {
        array->view = layout;
        array->view.data = data;
    }
    return data;
}

static void read_triangles(mwb_call *call, mwb_array *array) {
    const size_t count = mw_mesh_triangle_count(array->mesh);
    const mw_view indices = mw_mesh_indices(array->mesh);
    if (mw_mesh_topology(array->mesh) == MW_TRIANGLES && indices.type == MW_U32 &&
        indices.stride == sizeof(uint32_t) && indices.count > 0) {
        array->view = mw_view_make(indices.data, MW_U32, 3, count);
    } else if ((array->copy = make_copy(call, array, mw_view_make(NULL, MW_U32, 3, count)))) {
        mw_mesh_read_triangles(array->mesh, array->copy);
    }
}

static void read_indices(mwb_call *call, mwb_array *array) {
    const size_t count = mw_mesh_vertex_count(array->mesh);
    array->view = mw_mesh_indices(array->mesh);
    if (array->view.count == 0 &&
        (array->copy = make_copy(call, array, mw_view_make(NULL, MW_U32, 1, count)))) {
        mwi_mesh_read_corners(array->mesh, 0, count, array->copy);
    }
}

static void read_attribute(mwb_call *call, mwb_array *array, const char *name) {
    slot found;
    if (!parse_attribute(call, name, &found)) {
        return;
    }
    const uint32_t count = mw_mesh_attribute_count(array->mesh, found.attribute);
    while (found.attribute == MW_CUSTOM && found.set < count &&
           strcmp(mw_mesh_custom_name(array->mesh, found.set), name) != 0) {
        found.set++;
    }
    if (found.set >= count) {
        mwi_set_error(&call->job, MW_ERROR_ARGUMENT, "the mesh has no %.100s", name);
    }
    array->view = mw_mesh_attribute(array->mesh, found.attribute, found.set);
}

static void convert(mwb_call *call, mwb_array *array, const char *form) {
    static const char *const forms[] = {"packed", "float32", "float64"};
    const mw_view from = array->view;
    const mw_type types[] = {from.type, MW_F32, MW_F64};
    const mw_index chosen = mwb_choose(call, "the form", form, forms, MWI_COUNT(forms));
    mw_view to = mw_view_make(NULL, types[chosen % MWI_COUNT(types)], from.components, from.count);
    to.normalized = from.normalized && to.type == from.type;
    const bool differs = mwi_ok(&call->job) && (to.type != from.type || to.stride != from.stride);
    void *copy = differs ? make_copy(call, array, to) : NULL;
    if (copy == NULL) {
        return;
    }
    if (to.type == from.type) {
        for (size_t i = 0; i < from.count; i++) {
            memcpy((char *)copy + i * to.stride, (const char *)from.data + i * from.stride,
                   to.stride);
        }
    } else if (to.type == MW_F32) {
        mw_view_read_floats(from, copy);
    } else {
        mw_view_read_doubles(from, copy);
    }
    mwi_free(call->job.ctx, array->copy);
    array->copy = copy;
}

static void put_layout(mwi_json_writer *json, const mw_view *view) {
    mwi_json_open_object(json, NULL);
    mwi_json_put_string(json, "type", mwb_type_names[view->type]);
    mwi_json_put_unsigned(json, "components", view->components);
    mwi_json_put_unsigned(json, "count", view->count);
    mwi_json_put_unsigned(json, "stride", view->stride);
    mwi_json_put_bool(json, "normalized", view->normalized);
    mwi_json_close(json);
}

static void read_array(mwb_call *call, mwb_array *array, const char *name, const char *form) {
    if (strcmp(name, "triangles") == 0) {
        read_triangles(call, array);
    } else if (strcmp(name, "indices") == 0) {
        read_indices(call, array);
    } else {
        read_attribute(call, array, name);
    }
    if (form != NULL) {
        convert(call, array, form);
    }
    put_layout(&call->result, &array->view);
}

mwb_array *mwb_get_array(mwb_call *call, mwb_scene *scene, unsigned mesh, const char *name,
                         const char *form) {
    mw_mesh *found = mwb_enter(call, scene) ? find_mesh(call, scene->scene, mesh).mesh : NULL;
    mwb_array *array = found != NULL ? mwi_alloc(&call->job, 1, sizeof *array) : NULL;
    if (array != NULL) {
        *array = (mwb_array){mwb_context_retain(scene->context), .mesh = mw_mesh_retain(found)};
        read_array(call, array, name, form);
    }
    if (!mwb_leave(call)) {
        mwb_array_free(array);
        return NULL;
    }
    return array;
}

const void *mwb_array_data(const mwb_array *array) {
    return array->view.data;
}

void mwb_array_free(mwb_array *array) {
    if (array != NULL) {
        mwb_context *context = array->context;
        mw_mesh_release(array->mesh);
        mwi_free(&context->ctx, array->copy);
        mwi_free(&context->ctx, array);
        mwb_context_release(context);
    }
}

/* Writing. */

static bool is_indices(const mwb_given_array *array) {
    return strcmp(array->name, "indices") == 0 || strcmp(array->name, "triangles") == 0;
}

/* Removals come first, from the highest set down, since each moves the later sets. Additions
 * follow from the lowest up, since sets have no gaps. */
static int compare_arrays(const void *left, const void *right) {
    const mwb_given_array *a = left;
    const mwb_given_array *b = right;
    if ((a->view.count == 0) != (b->view.count == 0)) {
        return a->view.count == 0 ? -1 : 1;
    }
    const size_t lengths[] = {strlen(a->name), strlen(b->name)};
    const int by_length = (lengths[0] > lengths[1]) - (lengths[0] < lengths[1]);
    const int order = by_length != 0 ? by_length : strcmp(a->name, b->name);
    return a->view.count == 0 ? -order : order;
}

static const mwb_given_array *find_given(const mwb_call *call, const char *name) {
    for (size_t i = 0; i < call->arrays.count; i++) {
        if (mwi_same_string(call->arrays.items[i].name, name)) {
            return &call->arrays.items[i];
        }
    }
    return NULL;
}

/* A flat list is divided by its attribute's size, or where that varies by the number of vertices.
 * Small integers stand for fractions wherever glTF has them do so. */
static mw_view shape(mwb_call *call, const mwb_given_array *array, mw_attribute attribute,
                     size_t vertices) {
    static const uint32_t sizes[] = {3, 3, 4, 2, 0, 4, 4, 0};
    mw_view view = array->view;
    if (view.components == 0 && view.count > 0) {
        const size_t size =
            sizes[attribute] > 0 ? sizes[attribute] : view.count / mwi_max(vertices, 1);
        if (size == 0 || size > 16 || view.count % size != 0) {
            mwi_set_error(&call->job, MW_ERROR_ARGUMENT,
                          "the %zu numbers of %.100s do not divide among the vertices", view.count,
                          array->name);
            return view;
        }
        view = mw_view_make(view.data, view.type, (uint32_t)size, view.count / size);
    }
    view.normalized = view.type < MW_U32 && attribute != MW_POSITION && attribute != MW_JOINTS &&
                      attribute != MW_CUSTOM;
    return view;
}

static void set_indices(mwb_call *call, mw_mesh *mesh, const mwb_given_array *array) {
    const mw_view *view = &array->view;
    const bool are_triangles = strcmp(array->name, "triangles") == 0;
    mw_mesh_set_indices(
        mesh, are_triangles ? MW_TRIANGLES : mw_mesh_topology(mesh),
        mw_view_make(view->data, view->type, 1, view->count * mwi_max(view->components, 1)),
        &call->job.error);
}

static void set_attribute(mwb_call *call, mw_mesh *mesh, const mwb_given_array *array) {
    slot found;
    if (!parse_attribute(call, array->name, &found)) {
        return;
    }
    const mw_view view = shape(call, array, found.attribute, mw_mesh_vertex_count(mesh));
    if (mwi_ok(&call->job) && found.attribute == MW_CUSTOM) {
        mw_mesh_set_custom(mesh, array->name, view, &call->job.error);
    } else if (mwi_ok(&call->job)) {
        mw_mesh_set_attribute(mesh, found.attribute, found.set, view, &call->job.error);
    }
}

/* Sets all the call's arrays but `done`, which may be NULL, in a mesh that is NULL on failure. */
static bool set_all(mwb_call *call, mw_mesh *mesh, const mwb_given_array *done) {
    for (size_t i = 0; i < call->arrays.count && mwi_ok(&call->job); i++) {
        const mwb_given_array *array = &call->arrays.items[i];
        if (is_indices(array)) {
            set_indices(call, mesh, array);
        } else if (array != done) {
            set_attribute(call, mesh, array);
        }
    }
    return mwi_ok(&call->job);
}

static void sort_arrays(mwb_call *call) {
    if (call->arrays.count > 0) {
        qsort(call->arrays.items, call->arrays.count, sizeof(mwb_given_array), compare_arrays);
    }
}

static void check_whole_primitives(mwb_call *call, const mw_mesh *mesh) {
    const mw_topology topology = mw_mesh_topology(mesh);
    const size_t count = mwi_mesh_corner_count(mesh);
    if ((topology == MW_TRIANGLES || topology == MW_LINES) &&
        count % mwi_mesh_primitive_size(mesh) != 0) {
        mwi_set_error(&call->job, MW_ERROR_ARGUMENT,
                      "%zu vertices make no whole number of %s: give indices, or another mode",
                      count, mwb_mode_names[topology]);
    }
}

static mw_mesh *make_mesh(mwb_call *call, mw_context *ctx, mw_topology topology, const char *name) {
    const mwb_given_array *given = find_given(call, "POSITION");
    if (given == NULL || given->view.count == 0) {
        mwi_set_error(&call->job, MW_ERROR_ARGUMENT, "a mesh needs positions");
        return NULL;
    }
    const mw_view positions = shape(call, given, MW_POSITION, 0);
    mw_error *err = &call->job.error;
    mw_mesh *mesh =
        mwi_ok(&call->job) ? mw_mesh_create(ctx, topology, positions, (mw_view){0}, err) : NULL;
    if (mesh != NULL && mw_mesh_set_name(mesh, name, err) == MW_OK) {
        set_all(call, mesh, given);
    }
    if (mwi_ok(&call->job)) {
        check_whole_primitives(call, mesh);
    }
    return mesh;
}

/* With other vertices, nothing of the old mesh still fits, and nothing is dropped unasked. */
static bool check_all_given(mwb_call *call, const mw_mesh *old) {
    const bool has_indices = find_given(call, "indices") || find_given(call, "triangles");
    const char *missing = mw_mesh_indices(old).count > 0 && !has_indices ? "indices" : NULL;
    for (size_t i = 0; i < old->streams.count && missing == NULL; i++) {
        const mwi_stream *stream = &old->streams.items[i];
        const char *name = mwb_attribute_name(call, old, stream->attribute, stream->set);
        missing = find_given(call, name) == NULL ? name : NULL;
    }
    return missing == NULL ? mwi_ok(&call->job)
                           : mwi_fail(&call->job, MW_ERROR_ARGUMENT,
                                      "the number of vertices changes, so %.100s must be set or "
                                      "removed in the same call",
                                      missing);
}

static mw_mesh *edit_mesh(mwb_call *call, mw_context *ctx, const mw_mesh *old) {
    const mwb_given_array *given = find_given(call, "POSITION");
    const size_t count = given != NULL ? shape(call, given, MW_POSITION, 0).count : 0;
    if (given != NULL && count != mw_mesh_vertex_count(old)) {
        return count == 0 || check_all_given(call, old)
                   ? make_mesh(call, ctx, mw_mesh_topology(old), mw_mesh_name(old))
                   : NULL;
    }
    mw_mesh *mesh = mwi_ok(&call->job) ? mw_mesh_copy(old, &call->job.error) : NULL;
    set_all(call, mesh, NULL);
    return mesh;
}

int mwb_set_arrays(mwb_call *call, mwb_scene *scene, unsigned mesh) {
    sort_arrays(call);
    const place old = mwb_enter(call, scene) ? find_mesh(call, scene->scene, mesh) : (place){0};
    mw_mesh *edited = old.mesh != NULL ? edit_mesh(call, &scene->context->ctx, old.mesh) : NULL;
    if (edited != NULL && mwi_ok(&call->job)) {
        mwi_scene_replace_mesh(&call->job, scene->scene, old.geometry, old.part, edited);
    }
    mw_mesh_release(edited);
    return mwb_leave(call);
}

/* A name that no material has makes a plain one, which the step "material" can then edit. */
static mw_index provide_material(mwb_call *call, mw_scene *scene, const char *name) {
    mw_material_opts opts;
    mw_material_opts_init(&opts, sizeof opts);
    opts.name = name;
    opts.metallic = 0;
    const mw_index found = mw_scene_find(scene, MW_MATERIALS, name);
    return found != MW_NONE ? found : mw_scene_add_material(scene, &opts, &call->job.error);
}

static void put_added(mwi_json_writer *json, const mw_scene *scene, mw_index node) {
    size_t meshes = 0;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        meshes += scene->geometries.items[i].part_count;
    }
    mwi_json_open_object(json, NULL);
    mwi_json_put_unsigned(json, "mesh", meshes - 1);
    mwi_json_put_index(json, "node", node);
    mwi_json_close(json);
}

/* All is checked before the scene changes. Editing a copy would make adding n meshes quadratic. */
static void add_mesh(mwb_options *options, mw_scene *scene) {
    mwb_call *call = options->call;
    mw_error *err = &call->job.error;
    const char *name = mwb_take_text(options, "name");
    const char *mode = mwb_take_text(options, "mode");
    const mw_index topology = mwb_choose(call, "mode", mode != NULL ? mode : "triangles",
                                         mwb_mode_names, MWI_COUNT(mwb_mode_names));
    const mw_index parent = mwb_take_object(options, "parent", scene, MW_NODES);
    const char *material_name = mwb_take_string(options, "material");
    mw_index material = mwb_take_object(options, "material", scene, MW_MATERIALS);
    mw_mesh *mesh = mwb_refuse_the_rest(options, NULL)
                        ? make_mesh(call, scene->ctx, (mw_topology)topology, name)
                        : NULL;
    if (mwi_ok(&call->job) && material_name != NULL) {
        material = provide_material(call, scene, material_name);
    }
    const mw_index node =
        mwi_ok(&call->job) ? mw_scene_add_node(scene, parent, name, err) : MW_NONE;
    if (node != MW_NONE && mw_scene_add_mesh(scene, node, mesh, material, err) == MW_OK) {
        put_added(&call->result, scene, node);
    }
    mw_mesh_release(mesh);
}

int mwb_add_mesh(mwb_call *call, mwb_scene *scene, const char *options) {
    sort_arrays(call);
    mwb_options given = {.call = call};
    if (mwb_enter(call, scene) && mwb_options_parse(&given, call, "add-mesh", options)) {
        add_mesh(&given, scene->scene);
    }
    mwb_options_free(&given);
    return mwb_leave(call);
}
