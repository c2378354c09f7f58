/* Creating, copying and reading a mesh and its attribute streams. */
#include "mesh/mesh.h"
#include "math/bounds.h"

#include <string.h>

mw_mesh *mwi_mesh_create(mwi_job *job, mw_topology topology, size_t vertex_count) {
    mw_mesh *mesh = mwi_alloc_zeroed(job, 1, sizeof *mesh);
    if (mesh != NULL) {
        atomic_init(&mesh->references, 1);
        mesh->ctx = job->ctx;
        mesh->topology = topology;
        mesh->vertex_count = vertex_count;
    }
    return mesh;
}

void mwi_streams_free(const mw_context *ctx, mwi_streams *streams) {
    for (size_t i = 0; i < streams->count; i++) {
        mwi_array_release(streams->items[i].array);
    }
    mwi_free(ctx, streams->items);
    *streams = (mwi_streams){0};
}

void mwi_mesh_remove_targets(mw_mesh *mesh) {
    for (size_t i = 0; i < mesh->targets.count; i++) {
        mwi_streams_free(mesh->ctx, &mesh->targets.items[i]);
    }
    mesh->targets.count = 0;
}

static void remove_vertices(mw_mesh *mesh) {
    mwi_streams_free(mesh->ctx, &mesh->streams);
    mwi_mesh_remove_targets(mesh);
    for (size_t i = 0; i < mesh->custom_names.count; i++) {
        mwi_free(mesh->ctx, mesh->custom_names.items[i]);
    }
    mesh->custom_names.count = 0;
}

mw_mesh *mw_mesh_retain(mw_mesh *mesh) {
    if (mesh != NULL) {
        atomic_fetch_add_explicit(&mesh->references, 1, memory_order_relaxed);
    }
    return mesh;
}

void mw_mesh_release(mw_mesh *mesh) {
    if (mesh == NULL || atomic_fetch_sub(&mesh->references, 1) != 1) {
        return;
    }
    remove_vertices(mesh);
    mwi_array_release(mesh->indices);
    mwi_free(mesh->ctx, mesh->custom_names.items);
    mwi_free(mesh->ctx, mesh->targets.items);
    mwi_free(mesh->ctx, mesh->name);
    mwi_free(mesh->ctx, mesh);
}

void mwi_mesh_replace(mw_mesh **place, mw_mesh *mesh) {
    mw_mesh_release(*place);
    *place = mesh;
}

static bool copy_streams(mwi_job *job, mwi_streams *copy, const mwi_streams *streams) {
    if (MWI_EXTEND(job, copy, streams->count) == NULL) {
        return false;
    }
    for (size_t i = 0; i < streams->count; i++) {
        copy->items[i] = streams->items[i];
        mwi_array_retain(copy->items[i].array);
    }
    return true;
}

bool mwi_mesh_share_vertices(mwi_job *job, mw_mesh *mesh, const mw_mesh *other) {
    remove_vertices(mesh);
    mesh->vertex_count = other->vertex_count;
    mesh->tangent_uv_set = other->tangent_uv_set;
    mesh->exposed |= other->exposed;
    bool copied = copy_streams(job, &mesh->streams, &other->streams);
    for (size_t i = 0; copied && i < other->targets.count; i++) {
        mwi_streams *target = MWI_PUSH(job, &mesh->targets);
        copied = target != NULL && copy_streams(job, target, &other->targets.items[i]);
    }
    for (size_t i = 0; copied && i < other->custom_names.count; i++) {
        copied = mwi_mesh_custom_set(job, mesh, other->custom_names.items[i]) != MW_NONE;
    }
    return copied;
}

mw_mesh *mwi_mesh_copy(mwi_job *job, const mw_mesh *mesh) {
    mw_mesh *copy = mwi_mesh_create(job, mesh->topology, mesh->vertex_count);
    if (copy != NULL && mesh->name != NULL) {
        copy->name = mwi_copy_string(job, mesh->name, strlen(mesh->name));
    }
    if (copy == NULL || !mwi_mesh_share_vertices(job, copy, mesh) ||
        (copy->name == NULL) != (mesh->name == NULL)) {
        mw_mesh_release(copy);
        return NULL;
    }
    copy->indices = mwi_array_retain(mesh->indices);
    return copy;
}

mw_mesh *mwi_mesh_finish(mwi_job *job, mw_mesh *mesh, mw_error *err) {
    if (mwi_job_end(job, err) != MW_OK) {
        mwi_mesh_replace(&mesh, NULL);
    }
    return mesh;
}

void mwi_mesh_swap_contents(mw_mesh *a, mw_mesh *b) {
    const size_t start = offsetof(mw_mesh, topology);
    char held[sizeof(mw_mesh)];
    memcpy(held, (char *)a + start, sizeof *a - start);
    memcpy((char *)a + start, (char *)b + start, sizeof *a - start);
    memcpy((char *)b + start, held, sizeof *a - start);
}

mwi_stream *mwi_streams_entry(const mwi_streams *streams, mw_attribute attribute, uint32_t set) {
    for (size_t i = 0; i < streams->count; i++) {
        if (streams->items[i].attribute == attribute && streams->items[i].set == set) {
            return &streams->items[i];
        }
    }
    return NULL;
}

mw_array *mwi_streams_find(const mwi_streams *streams, mw_attribute attribute, uint32_t set) {
    const mwi_stream *stream = mwi_streams_entry(streams, attribute, set);
    return stream != NULL ? stream->array : NULL;
}

bool mwi_streams_put(mwi_job *job, mwi_streams *streams, mw_attribute attribute, uint32_t set,
                     mw_array *array) {
    mwi_stream *stream = mwi_streams_entry(streams, attribute, set);
    if (stream == NULL && array != NULL) {
        stream = MWI_PUSH(job, streams);
    }
    if (stream == NULL || array == NULL) {
        mwi_array_release(array);
        return false;
    }
    mwi_array_release(stream->array);
    *stream = (mwi_stream){attribute, set, array};
    return true;
}

/* Removes `count` sets, and moves those above them down. */
static void remove_streams(mwi_streams *streams, mw_attribute attribute, uint32_t first,
                           uint32_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < streams->count; i++) {
        mwi_stream stream = streams->items[i];
        const bool affected = stream.attribute == attribute && stream.set >= first;
        if (affected && stream.set - first < count) {
            mwi_array_release(stream.array);
        } else {
            stream.set -= affected ? count : 0;
            streams->items[kept++] = stream;
        }
    }
    streams->count = kept;
}

static void remove_sets(mw_mesh *mesh, mw_attribute attribute, uint32_t first, uint32_t count) {
    remove_streams(&mesh->streams, attribute, first, count);
    for (size_t i = 0; i < mesh->targets.count; i++) {
        remove_streams(&mesh->targets.items[i], attribute, first, count);
    }
}

void mwi_mesh_remove(mw_mesh *mesh, mw_attribute attribute, uint32_t first_set) {
    remove_sets(mesh, attribute, first_set, UINT32_MAX);
}

void mwi_mesh_remove_set(mw_mesh *mesh, mw_attribute attribute, uint32_t set) {
    if (attribute == MW_UV && mesh->tangent_uv_set != MW_NONE && mesh->tangent_uv_set >= set &&
        set < mw_mesh_attribute_count(mesh, MW_UV)) {
        mesh->tangent_uv_set = mesh->tangent_uv_set > set ? mesh->tangent_uv_set - 1 : MW_NONE;
    }
    if (attribute == MW_CUSTOM && set < mesh->custom_names.count) {
        char **gap = &mesh->custom_names.items[set];
        mwi_free(mesh->ctx, *gap);
        memmove(gap, gap + 1, (--mesh->custom_names.count - set) * sizeof *gap);
    }
    remove_sets(mesh, attribute, set, 1);
}

static bool same_streams(const mwi_streams *a, const mwi_streams *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        same = mwi_streams_find(b, a->items[i].attribute, a->items[i].set) == a->items[i].array;
    }
    return same;
}

bool mwi_mesh_same_vertices(const mw_mesh *a, const mw_mesh *b) {
    bool same = same_streams(&a->streams, &b->streams) && a->targets.count == b->targets.count &&
                a->custom_names.count == b->custom_names.count;
    for (size_t i = 0; same && i < a->targets.count; i++) {
        same = same_streams(&a->targets.items[i], &b->targets.items[i]);
    }
    for (size_t i = 0; same && i < a->custom_names.count; i++) {
        same = strcmp(a->custom_names.items[i], b->custom_names.items[i]) == 0;
    }
    return same;
}

uint32_t mwi_mesh_custom_set(mwi_job *job, mw_mesh *mesh, const char *name) {
    for (uint32_t set = 0; set < mesh->custom_names.count; set++) {
        if (strcmp(mesh->custom_names.items[set], name) == 0) {
            return set;
        }
    }
    char *copy = mwi_copy_string(job, name, strlen(name));
    char **place = copy != NULL ? MWI_PUSH(job, &mesh->custom_names) : NULL;
    if (place == NULL) {
        mwi_free(job->ctx, copy);
        return MW_NONE;
    }
    *place = copy;
    return (uint32_t)mesh->custom_names.count - 1;
}

const char *mwi_attribute_noun(mw_attribute attribute) {
    static const char *const nouns[] = {"positions", "normals", "tangents", "UVs",
                                        "colours",   "joints",  "weights",  "custom values"};
    return nouns[attribute];
}

bool mwi_attribute_allows(mw_attribute attribute, uint32_t components) {
    switch (attribute) {
    case MW_POSITION:
    case MW_NORMAL:
        return components == 3;
    case MW_UV:
        return components == 2;
    case MW_COLOR:
        return components == 3 || components == 4;
    case MW_CUSTOM:
        return components >= 1 && components <= MWI_MAX_COMPONENTS;
    default:
        return components == 4;
    }
}

const char *mw_mesh_name(const mw_mesh *mesh) {
    return mesh->name;
}

uint64_t mw_mesh_revision(const mw_mesh *mesh) {
    return mesh->revision;
}

mw_index mw_mesh_tangent_uv_set(const mw_mesh *mesh) {
    return mwi_mesh_array(mesh, MW_TANGENT, 0) != NULL ? mesh->tangent_uv_set : MW_NONE;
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

uint32_t mw_mesh_attribute_count(const mw_mesh *mesh, mw_attribute attribute) {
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
