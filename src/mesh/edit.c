/* Making a mesh from the caller's arrays, and changing them. Each call edits a copy, and commits it
 * only if all went well. */
#include "mesh/operations.h"

#include <string.h>

/* Copies first, since the caller's data need not be aligned. */
static mw_array *copy_within(mwi_job *job, const mw_view *view, double low, double high,
                             const char *what) {
    mw_array *copy = mwi_array_copy(job, view);
    if (copy != NULL && !(mwi_array_range(copy).finite && isinf(high)) &&
        !mwi_array_check_within(job, copy, low, high, what)) {
        mwi_array_replace(&copy, NULL);
    }
    return copy;
}

static bool is_unsigned(const mw_view *view) {
    return !view->normalized &&
           (view->type == MW_U8 || view->type == MW_U16 || view->type == MW_U32);
}

static bool set_attribute(mwi_job *job, mw_mesh *mesh, mw_attribute attribute, uint32_t set,
                          const mw_view *values) {
    const char *what = mwi_attribute_noun(attribute);
    if (!mwi_view_check(job, values, what)) {
        return false;
    }
    if (!mwi_attribute_allows(attribute, values->components)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "%s cannot have %u components", what,
                        values->components);
    }
    if (values->count != mesh->vertex_count) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "there are %zu %s for %zu vertices", values->count,
                        what, mesh->vertex_count);
    }
    const bool joints = attribute == MW_JOINTS;
    if (joints && !is_unsigned(values)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "joints must be unsigned integers");
    }
    mw_array *copy =
        copy_within(job, values, joints ? 0 : -HUGE_VAL, joints ? UINT16_MAX : HUGE_VAL, what);
    return mwi_streams_put(job, &mesh->streams, attribute, set, copy);
}

static bool set_indices(mwi_job *job, mw_mesh *mesh, mw_topology topology, const mw_view *indices) {
    if ((unsigned)topology > MW_TRIANGLE_FAN) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "%d is not a topology", (int)topology);
    }
    mesh->topology = topology;
    mwi_array_replace(&mesh->indices, NULL);
    if (indices->count == 0 || !mwi_view_check(job, indices, "indices")) {
        return mwi_ok(job);
    }
    if (indices->components != 1 || !is_unsigned(indices)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "indices must be single unsigned integers");
    }
    const size_t step = topology == MW_TRIANGLES ? 3 : 1U + (topology == MW_LINES);
    if (indices->count % step != 0) {
        return mwi_fail(job, MW_ERROR_ARGUMENT,
                        "there are %zu indices, which is no multiple of %zu", indices->count, step);
    }
    mesh->indices = copy_within(job, indices, 0, (double)mesh->vertex_count - 1, "indices");
    return mesh->indices != NULL;
}

mw_mesh *mw_mesh_create(mw_context *ctx, mw_topology topology, mw_view positions, mw_view indices,
                        mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    mw_mesh *mesh = mwi_mesh_create(&job, topology, positions.count);
    if (mesh != NULL && set_attribute(&job, mesh, MW_POSITION, 0, &positions)) {
        set_indices(&job, mesh, topology, &indices);
    }
    return mwi_mesh_finish(&job, mesh, err);
}

mw_mesh *mw_mesh_copy(const mw_mesh *mesh, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    return mwi_mesh_finish(&job, mwi_mesh_copy(&job, mesh), err);
}

static mw_mesh *begin_edit(mwi_job *job, const mw_mesh *mesh) {
    return mwi_ok(job) && mwi_mesh_check_unshared(job, mesh) ? mwi_mesh_copy(job, mesh) : NULL;
}

mw_status mw_mesh_set_name(mw_mesh *mesh, const char *name, mw_error *err) {
    mwi_job job = mwi_job_begin(mesh->ctx, NULL);
    char *copy = mwi_mesh_check_unshared(&job, mesh) && name != NULL
                     ? mwi_copy_string(&job, name, strlen(name))
                     : NULL;
    if (mwi_ok(&job)) {
        mwi_free(mesh->ctx, mesh->name);
        mesh->name = copy;
    }
    return mwi_job_end(&job, err);
}

mw_status mw_mesh_set_indices(mw_mesh *mesh, mw_topology topology, mw_view indices, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    mw_mesh *edited = begin_edit(&job, mesh);
    if (edited != NULL) {
        set_indices(&job, edited, topology, &indices);
    }
    return mwi_mesh_commit(&job, mesh, edited, NULL, err);
}

static bool check_set(mwi_job *job, const mw_mesh *mesh, mw_attribute attribute, uint32_t set,
                      bool removing) {
    if ((unsigned)attribute > MW_CUSTOM || (removing && attribute == MW_POSITION)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "attribute %d cannot be %s", (int)attribute,
                        removing ? "removed" : "set");
    }
    const uint32_t count = mw_mesh_attribute_count(mesh, attribute);
    const bool can_add = attribute <= MW_TANGENT ? count == 0 : attribute != MW_CUSTOM;
    return removing || set < count + can_add ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "set %u cannot be set when there are %u", set, count);
}

/* Joints and weights are added and removed together: a new set of one has zeros for the other. */
static mw_attribute partner_of(mw_attribute attribute) {
    if (attribute != MW_JOINTS && attribute != MW_WEIGHTS) {
        return attribute;
    }
    return attribute == MW_JOINTS ? MW_WEIGHTS : MW_JOINTS;
}

static void add_set(mwi_job *job, mw_mesh *mesh, mw_attribute attribute, uint32_t set,
                    const mw_view *values) {
    const mw_attribute partner = partner_of(attribute);
    if (attribute == MW_TANGENT && mesh->tangent_uv_set == MW_NONE) {
        mesh->tangent_uv_set = 0; /* the tangents' old UV set was removed */
    }
    if (set_attribute(job, mesh, attribute, set, values) &&
        mwi_mesh_array(mesh, partner, set) == NULL) {
        mwi_streams_put(
            job, &mesh->streams, partner, set,
            mwi_array_zeros(job, partner == MW_JOINTS ? MW_U8 : MW_F32, 4, mesh->vertex_count));
    }
}

mw_status mw_mesh_set_attribute(mw_mesh *mesh, mw_attribute attribute, uint32_t set, mw_view values,
                                mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    check_set(&job, mesh, attribute, set, values.count == 0);
    mw_mesh *edited = begin_edit(&job, mesh);
    if (edited != NULL && values.count > 0) {
        add_set(&job, edited, attribute, set, &values);
    } else if (edited != NULL) {
        mwi_mesh_remove_set(edited, attribute, set);
        if (partner_of(attribute) != attribute) {
            mwi_mesh_remove_set(edited, partner_of(attribute), set);
        }
    }
    return mwi_mesh_commit(&job, mesh, edited, NULL, err);
}

mw_status mw_mesh_set_custom(mw_mesh *mesh, const char *name, mw_view values, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    if (name == NULL || name[0] != '_') {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "a custom attribute's name must start with \"_\"");
    }
    mw_mesh *edited = begin_edit(&job, mesh);
    const uint32_t set = edited != NULL ? mwi_mesh_custom_set(&job, edited, name) : MW_NONE;
    if (set != MW_NONE && values.count > 0) {
        set_attribute(&job, edited, MW_CUSTOM, set, &values);
    } else if (set != MW_NONE) {
        mwi_mesh_remove_set(edited, MW_CUSTOM, set);
    }
    return mwi_mesh_commit(&job, mesh, edited, NULL, err);
}

mw_status mw_mesh_set_tangent_uv_set(mw_mesh *mesh, uint32_t set, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    if (mwi_mesh_check_unshared(&job, mesh)) {
        mesh->tangent_uv_set = set;
        mesh->revision++;
    }
    return mwi_job_end(&job, err);
}

/* The vertices past the end of `given` are not displaced. */
static void put_displacements(mwi_job *job, const mw_mesh *mesh, mwi_streams *target,
                              mw_attribute attribute, const mw_view *given) {
    const char *what = attribute == MW_POSITION ? "morph positions" : "morph normals";
    if (given->count == 0 || !mwi_view_check(job, given, what)) {
        return;
    }
    if (given->components != 3 || given->count > mesh->vertex_count) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there are %zu %s of %u components for %zu vertices",
                      given->count, what, given->components, mesh->vertex_count);
        return;
    }
    if (mwi_mesh_array(mesh, attribute, 0) == NULL) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there are %s, but the mesh has none to move", what);
        return;
    }
    mw_array *own = copy_within(job, given, -HUGE_VAL, HUGE_VAL, what);
    mw_array *whole =
        own != NULL ? mwi_array_create(job, given->type, 3, mesh->vertex_count) : NULL;
    if (whole != NULL) {
        whole->view.normalized = own->view.normalized;
        memset(mwi_array_data(whole), 0, mwi_array_bytes(whole));
        memcpy(mwi_array_data(whole), own->view.data, mwi_array_bytes(own));
    }
    mwi_array_release(own);
    mwi_streams_put(job, target, attribute, 0, whole);
}

static mw_mesh *edit_target(mwi_job *job, const mw_mesh *mesh, size_t target, size_t limit) {
    if (target >= limit) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no morph target %zu: the mesh has %zu",
                      target, mesh->targets.count);
    }
    mw_mesh *edited = begin_edit(job, mesh);
    if (edited != NULL && target < edited->targets.count) {
        mwi_streams_free(job->ctx, &edited->targets.items[target]);
    }
    return edited;
}

mw_status mw_mesh_set_target(mw_mesh *mesh, size_t target, mw_view positions, mw_view normals,
                             mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    mw_mesh *edited = edit_target(&job, mesh, target, mesh->targets.count + 1);
    if (edited != NULL && (target < edited->targets.count || MWI_PUSH(&job, &edited->targets))) {
        put_displacements(&job, edited, &edited->targets.items[target], MW_POSITION, &positions);
        put_displacements(&job, edited, &edited->targets.items[target], MW_NORMAL, &normals);
    }
    return mwi_mesh_commit(&job, mesh, edited, NULL, err);
}

mw_status mw_mesh_remove_target(mw_mesh *mesh, size_t target, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    mw_mesh *edited = edit_target(&job, mesh, target, mesh->targets.count);
    if (edited != NULL) {
        mwi_streams *gap = &edited->targets.items[target];
        memmove(gap, gap + 1, (--edited->targets.count - target) * sizeof *gap);
    }
    return mwi_mesh_commit(&job, mesh, edited, NULL, err);
}

static bool is_uniquely_owned(const mw_array *array) {
    const mwi_blob *blob = array->blob;
    return atomic_load(&array->references) == 1 && blob != NULL && blob->owner == MWI_BLOB_HEAP &&
           atomic_load(&blob->references) == 1 && array->view.data == blob->data &&
           mwi_view_is_packed(&array->view);
}

static void *expose(mwi_job *job, mw_mesh *mesh, mw_array **place, mw_type type) {
    if ((*place)->view.type != type || !is_uniquely_owned(*place)) {
        mw_array *own = mwi_array_convert(job, *place, type);
        if (own == NULL) {
            return NULL;
        }
        mwi_array_replace(place, own);
    }
    mesh->exposed = true;
    return mwi_array_data(*place);
}

double *mw_mesh_edit(mw_mesh *mesh, mw_attribute attribute, uint32_t set, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    mwi_stream *stream = mwi_streams_entry(&mesh->streams, attribute, set);
    double *values = NULL;
    if (stream == NULL || attribute == MW_JOINTS) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "set %u of attribute %d %s", set, (int)attribute,
                      stream == NULL ? "does not exist" : "is of whole numbers: set it instead");
    } else if (mwi_mesh_check_unshared(&job, mesh)) {
        values = expose(&job, mesh, &stream->array, MW_F64);
    }
    mwi_job_end(&job, err);
    return values;
}

uint32_t *mw_mesh_edit_indices(mw_mesh *mesh, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    uint32_t *indices = NULL;
    if (mesh->indices == NULL) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "the mesh has no indices");
    } else if (mwi_mesh_check_unshared(&job, mesh)) {
        indices = expose(&job, mesh, &mesh->indices, MW_U32);
    }
    mwi_job_end(&job, err);
    return indices;
}

void mw_mesh_invalidate(mw_mesh *mesh) {
    for (size_t i = 0; mesh->exposed && i < mesh->streams.count; i++) {
        mwi_array_forget_range(mesh->streams.items[i].array);
    }
    if (mesh->exposed && mesh->indices != NULL) {
        mwi_array_forget_range(mesh->indices);
    }
    mesh->revision++;
}

bool mwi_mesh_check_unshared(mwi_job *job, const mw_mesh *mesh) {
    return atomic_load(&mesh->references) == 1 ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "the mesh is shared, and so cannot be changed");
}

/* These measure the arrays again, since the caller may have edited them without invalidating. */
bool mwi_mesh_check_values(mwi_job *job, const mw_mesh *mesh) {
    for (size_t i = 0; i < mesh->streams.count && mwi_ok(job); i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        if (mesh->exposed && !mwi_view_measure(mesh->ctx, &stream->array->view).finite) {
            mwi_array_check_within(job, stream->array, -HUGE_VAL, HUGE_VAL,
                                   mwi_attribute_noun(stream->attribute));
        }
    }
    return mwi_ok(job);
}

bool mwi_mesh_check_indices(mwi_job *job, const mw_mesh *mesh) {
    const double last = (double)mesh->vertex_count - 1;
    return !mesh->exposed || mesh->indices == NULL ||
           mwi_view_measure(mesh->ctx, &mesh->indices->view).high[0] <= last ||
           mwi_array_check_within(job, mesh->indices, 0, last, "indices");
}

mw_status mwi_mesh_commit(mwi_job *job, mw_mesh *mesh, mw_mesh *result, bool *changed,
                          mw_error *err) {
    const bool differs = mwi_job_flush(job) && result != NULL && result != mesh;
    if (differs) {
        mwi_mesh_swap_contents(mesh, result);
        mesh->revision++;
    }
    if (changed != NULL) {
        *changed = differs;
    }
    mw_mesh_release(result);
    return mwi_job_end(job, err);
}

mw_status mwi_mesh_apply(mwi_job *job, mw_mesh *mesh, mwi_operation *operation, const void *opts,
                         bool *changed, mw_error *err) {
    mw_mesh *result = NULL;
    if (mwi_mesh_check_unshared(job, mesh) && mwi_mesh_check_values(job, mesh) &&
        mwi_mesh_check_indices(job, mesh)) {
        result = mw_mesh_retain(mesh);
        operation(job, &result, 1, opts);
    }
    return mwi_mesh_commit(job, mesh, result, changed, err);
}
