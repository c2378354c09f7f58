/* The public way into a mesh: making one from the caller's arrays, and reading it. */
#include "mesh/mesh.h"

#include "base/number.h"
#include "math/bounds.h"

#include <inttypes.h>

static bool check_view(mwi_job *job, const mw_view *view, const char *what) {
    if ((unsigned)view->type >= MWI_TYPE_COUNT || (view->data == NULL && view->count > 0)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the %s have no data, or an unknown type", what);
    }
    if (view->count > job->ctx->opts.max_elements) {
        return mwi_fail(job, MW_ERROR_LIMIT, "there are %zu %s, and the limit is %" PRIu64,
                        view->count, what, job->ctx->opts.max_elements);
    }
    return true;
}

/* Copies first, since the caller's data need not be aligned. */
static mw_array *copy_within(mwi_job *job, const mw_view *view, double low, double high,
                             const char *what) {
    mw_array *copy = mwi_array_copy(job, view);
    if (copy == NULL || (mwi_array_range(copy).finite && isinf(high))) {
        return copy;
    }
    double found = 0;
    const size_t place = mwi_view_find_outside(&copy->view, low, high, &found);
    if (place < view->count) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "element %zu of the %s is %s, which is out of range",
                      place, what, mwi_show(found).text);
        mwi_array_replace(&copy, NULL);
    }
    return copy;
}

static bool set_attribute(mwi_job *job, mw_mesh *mesh, mw_attribute attribute, uint32_t set,
                          const mw_view *values) {
    static const char *const names[] = {"positions", "normals", "tangents", "UVs",
                                        "colours",   "joints",  "weights",  "custom values"};
    const char *what = names[attribute];
    if (!check_view(job, values, what)) {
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
    mw_array *copy =
        copy_within(job, values, joints ? 0 : -HUGE_VAL, joints ? UINT16_MAX : HUGE_VAL, what);
    return mwi_streams_put(job, &mesh->streams, attribute, set, copy);
}

static bool set_indices(mwi_job *job, mw_mesh *mesh, const mw_view *indices) {
    if (!check_view(job, indices, "indices")) {
        return false;
    }
    const mw_type type = indices->type;
    if (indices->components != 1 || indices->normalized ||
        (type != MW_U8 && type != MW_U16 && type != MW_U32)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "indices must be single unsigned integers");
    }
    mesh->indices = copy_within(job, indices, 0, (double)mesh->vertex_count - 1, "indices");
    return mesh->indices != NULL;
}

mw_mesh *mw_mesh_create(mw_context *ctx, mw_topology topology, mw_view positions, mw_view indices,
                        mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    if ((unsigned)topology > MW_TRIANGLE_FAN) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "%d is not a topology", (int)topology);
    }
    mw_mesh *mesh = mwi_mesh_create(&job, topology, positions.count);
    if (mesh != NULL && set_attribute(&job, mesh, MW_POSITION, 0, &positions) &&
        indices.count > 0) {
        set_indices(&job, mesh, &indices);
    }
    if (mwi_job_end(&job, err) != MW_OK) {
        mwi_mesh_replace(&mesh, NULL);
    }
    return mesh;
}

static bool check_set(mwi_job *job, const mw_mesh *mesh, mw_attribute attribute, uint32_t set,
                      bool removing) {
    if (atomic_load(&mesh->references) > 1) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the mesh is shared, and so cannot be changed");
    }
    if ((unsigned)attribute > MW_CUSTOM || (removing && attribute == MW_POSITION)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "attribute %d cannot be %s", (int)attribute,
                        removing ? "removed" : "set");
    }
    const uint32_t count = mw_mesh_set_count(mesh, attribute);
    const bool can_add = attribute <= MW_TANGENT ? count == 0 : attribute != MW_CUSTOM;
    const bool possible = removing ? set + 1 >= count : set < count + can_add;
    return possible || mwi_fail(job, MW_ERROR_ARGUMENT, "set %u cannot be %s when there are %u",
                                set, removing ? "removed" : "set", count);
}

/* Joints and weights are added and removed together: a new set of one has zeros for the other. */
static bool keep_paired(mwi_job *job, mw_mesh *mesh, mw_attribute attribute, uint32_t set) {
    if (attribute != MW_JOINTS && attribute != MW_WEIGHTS) {
        return true;
    }
    const mw_attribute other = attribute == MW_JOINTS ? MW_WEIGHTS : MW_JOINTS;
    if (mwi_mesh_array(mesh, attribute, set) != NULL && mwi_mesh_array(mesh, other, set) == NULL) {
        mw_array *zeros =
            mwi_array_zeros(job, other == MW_JOINTS ? MW_U8 : MW_F32, 4, mesh->vertex_count);
        if (!mwi_streams_put(job, &mesh->streams, other, set, zeros)) {
            mwi_mesh_remove(mesh, attribute, set);
        }
    }
    if (mwi_mesh_array(mesh, attribute, set) == NULL) {
        mwi_mesh_remove(mesh, other, set);
    }
    return mwi_ok(job);
}

mw_status mw_mesh_set_attribute(mw_mesh *mesh, mw_attribute attribute, uint32_t set, mw_view values,
                                mw_error *err) {
    mwi_job job = mwi_job_begin(mesh->ctx, NULL);
    if (check_set(&job, mesh, attribute, set, values.count == 0)) {
        if (values.count == 0) {
            mwi_mesh_remove(mesh, attribute, set);
        } else {
            set_attribute(&job, mesh, attribute, set, &values);
        }
        keep_paired(&job, mesh, attribute, set);
    }
    return mwi_job_end(&job, err);
}

mw_topology mw_mesh_topology(const mw_mesh *mesh) {
    return mesh->topology;
}

size_t mw_mesh_vertex_count(const mw_mesh *mesh) {
    return mesh->vertex_count;
}

mw_view mw_mesh_indices(const mw_mesh *mesh) {
    return mw_array_view(mesh->indices);
}

uint32_t mw_mesh_set_count(const mw_mesh *mesh, mw_attribute attribute) {
    uint32_t count = 0;
    for (size_t i = 0; i < mesh->streams.count; i++) {
        count += mesh->streams.items[i].attribute == attribute;
    }
    return count;
}

mw_view mw_mesh_attribute(const mw_mesh *mesh, mw_attribute attribute, uint32_t set) {
    return mw_array_view(mwi_mesh_array(mesh, attribute, set));
}

const char *mw_mesh_custom_name(const mw_mesh *mesh, uint32_t set) {
    return set < mesh->custom_names.count ? mesh->custom_names.items[set] : NULL;
}

size_t mw_mesh_target_count(const mw_mesh *mesh) {
    return mesh->targets.count;
}

mw_view mw_mesh_target(const mw_mesh *mesh, size_t target, mw_attribute attribute, uint32_t set) {
    if (target >= mesh->targets.count) {
        return mw_array_view(NULL);
    }
    return mw_array_view(mwi_streams_find(&mesh->targets.items[target], attribute, set));
}

mw_bounds mw_mesh_bounds(const mw_mesh *mesh) {
    mw_bounds bounds = mwi_bounds_empty();
    mw_array *positions = mwi_mesh_array(mesh, MW_POSITION, 0);
    if (positions == NULL || mesh->vertex_count == 0) {
        return bounds;
    }
    const mwi_range range = mwi_array_range(positions);
    const double divisor = mwi_view_divisor(&positions->view);
    const double floor = positions->view.normalized ? -1 : -HUGE_VAL;
    for (size_t axis = 0; axis < 3; axis++) {
        bounds.low[axis] = fmax(range.low[axis] / divisor, floor);
        bounds.high[axis] = fmax(range.high[axis] / divisor, floor);
    }
    return bounds;
}
