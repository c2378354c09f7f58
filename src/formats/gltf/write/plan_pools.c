/* The views of a packed plan. Arrays of one role and stride are pooled in one buffer view, which
 * shortens the JSON, and puts similar bytes together for the codec and for gzip. */
#include "base/threads.h"
#include "formats/gltf/codecs/meshopt.h"
#include "formats/gltf/write/plan.h"
#include "math/packing.h"

enum {
    FULL_POOL = 4 << 20, /* bytes; several pools can be encoded and decoded at once */
    LARGE_ARRAY = 1 << 16
};

typedef struct member {
    mw_array *stored; /* what goes into the pool; NULL for an accessor that is in none */
    mwi_meshopt_filter filter;
    mw_index next; /* in the same pool */
} member;

typedef struct pool {
    mw_index view;
    mw_index first;
    mw_index last;
    mwi_meshopt_stream stream;
    bool compressed;
} pool;

typedef struct pool_set {
    mwi_gltf_plan *plan;
    member *members; /* for each accessor */
    MWI_LIST(pool) pools;
    mwi_map open_pools; /* by kind */
} pool_set;

/* The 16-bit values that meshopt's quaternion filter would decode to. They have few distinct
 * values, so gzip compresses them well. */
static void round_to_shorts(const void *data, double *values, size_t count, size_t components) {
    const unsigned *bits = data;
    for (double *value = values; value < values + count * components; value += components) {
        mwi_quat_store(value, mwi_rotation_rounded(mwi_quat_load(value), *bits));
        for (size_t k = 0; k < components; k++) {
            value[k] = mwi_nearest_whole(value[k] * INT16_MAX);
        }
    }
}

/* The accessor describes the data after the filter has been decoded: signed normalized integers. */
static void describe_normalized(mwi_job *job, mwi_planned_accessor *accessor,
                                const mw_array *stored) {
    if (stored != NULL) {
        mw_view view = stored->view;
        view.components = accessor->written->view.components;
        view.normalized = true;
        mwi_array_replace(&accessor->written, mwi_array_wrap(job, stored->blob, view));
    }
}

static member filter_for_meshopt(mwi_job *job, mwi_planned_accessor *accessor, unsigned bits) {
    mw_array *array = accessor->written;
    const mwi_role role = mwi_planned_role(accessor);
    if (bits > 0) {
        const bool rotations = role > MWI_ROLE_TANGENTS;
        mw_array *stored =
            (rotations ? mwi_filter_rotations : mwi_filter_directions)(job, array, bits);
        describe_normalized(job, accessor, stored);
        return (member){stored, rotations ? MWI_MESHOPT_QUATERNION : MWI_MESHOPT_OCTAHEDRAL,
                        MW_NONE};
    }
    if (role == MWI_ROLE_INDICES) {
        mw_array *wide = array->view.type == MW_U32 ? mwi_array_retain(array)
                                                    : mwi_array_convert(job, array, MW_U32);
        if (array->view.type == MW_U8) {
            mwi_array_replace(&accessor->written, mwi_array_convert(job, array, MW_U16));
        }
        return (member){wide, MWI_MESHOPT_NO_FILTER, MW_NONE};
    }
    mw_array *words = array->view.type == MW_F32 ? mwi_filter_floats(job, array) : NULL;
    return words != NULL ? (member){words, MWI_MESHOPT_EXPONENTIAL, MW_NONE}
                         : (member){mwi_array_retain(array), MWI_MESHOPT_NO_FILTER, MW_NONE};
}

static bool prepare(mwi_job *job, void *data, size_t index) {
    const pool_set *work = data;
    mwi_planned_accessor *accessor = &work->plan->accessors.items[index];
    if (!accessor->pooled) {
        return true;
    }
    const uint32_t roles = accessor->request.roles;
    const bool rotations =
        roles == 1U << MWI_ROLE_ROTATION_KEYS || roles == 1U << MWI_ROLE_INSTANCE_ROTATIONS;
    const bool directions = roles == 1U << MWI_ROLE_NORMALS || roles == 1U << MWI_ROLE_TANGENTS;
    const unsigned bits = rotations || directions ? accessor->request.array->bits : 0;
    if (work->plan->compression == MW_COMPRESS_MESHOPT) {
        work->members[index] = filter_for_meshopt(job, accessor, bits);
    } else if (rotations && bits > 0) {
        mw_array *shorts = mwi_array_map(job, accessor->written, MW_I16, round_to_shorts, &bits);
        describe_normalized(job, accessor, shorts);
        work->members[index] = (member){shorts, MWI_MESHOPT_NO_FILTER, MW_NONE};
    } else {
        work->members[index] =
            (member){mwi_array_retain(accessor->written), MWI_MESHOPT_NO_FILTER, MW_NONE};
    }
    return mwi_ok(job);
}

static bool is_large(const void *data, size_t index) {
    const mwi_planned_accessor *accessor = &((const pool_set *)data)->plan->accessors.items[index];
    return accessor->pooled && accessor->written->view.count >= LARGE_ARRAY;
}

static mwi_meshopt_stream stream_for(const mwi_planned_accessor *accessor, const member *item) {
    const mwi_usage usage = mwi_role_usage(mwi_planned_role(accessor));
    mwi_meshopt_stream stream = {.stride = mwi_gltf_stride(accessor->written, usage),
                                 .filter = item->filter};
    if (usage == MWI_USAGE_INDICES) {
        stream.mode = accessor->exact_indices ? MWI_MESHOPT_INDICES : MWI_MESHOPT_TRIANGLES;
    }
    return stream;
}

static mw_index find_pool(pool_set *work, const mwi_planned_accessor *accessor,
                          mwi_meshopt_stream stream) {
    const mwi_role role = mwi_planned_role(accessor);
    const uint64_t kind =
        (uint64_t)stream.stride << 32 | (uint64_t)role << 16 | stream.mode << 8 | stream.filter;
    const mw_index open = mwi_map_get(&work->open_pools, kind);
    if (open != MW_NONE && work->pools.items[open].stream.count * stream.stride < FULL_POOL) {
        return open;
    }
    mwi_job *job = work->plan->job;
    const mwi_usage usage = mwi_role_usage(role);
    const mw_index view = mwi_gltf_plan_add_view(work->plan, mwi_blob_slice(NULL), usage);
    pool *added = view != MW_NONE ? MWI_PUSH(job, &work->pools) : NULL;
    if (added == NULL) {
        return MW_NONE;
    }
    *added = (pool){view, MW_NONE, MW_NONE, stream, work->plan->compression == MW_COMPRESS_MESHOPT};
    work->plan->views.items[view].stride =
        usage == MWI_USAGE_VERTICES ? (uint32_t)stream.stride : 0;
    mwi_map_set(job, &work->open_pools, kind, (mw_index)work->pools.count - 1);
    return (mw_index)work->pools.count - 1;
}

static void join_pool(pool_set *work, mw_index index) {
    mwi_planned_accessor *accessor = &work->plan->accessors.items[index];
    const mw_index found = find_pool(work, accessor, stream_for(accessor, &work->members[index]));
    if (found != MW_NONE) {
        pool *joined = &work->pools.items[found];
        *(joined->first == MW_NONE ? &joined->first : &work->members[joined->last].next) = index;
        joined->last = index;
        accessor->view = joined->view;
        accessor->offset = joined->stream.count * joined->stream.stride;
        joined->stream.count += accessor->written->view.count;
    }
}

/* The codec takes indices of 32 bits, and other elements in multiples of four bytes. */
static mwi_slice gather(mwi_job *job, const pool_set *work, const pool *item) {
    const bool wide = item->compressed && item->stream.mode != MWI_MESHOPT_ATTRIBUTES;
    const size_t stride = wide ? sizeof(uint32_t) : item->stream.stride;
    const size_t padded_count = item->compressed && stride % 4 != 0
                                    ? mwi_round_up(item->stream.count, 4)
                                    : item->stream.count;
    const mw_array *first = work->members[item->first].stored;
    if (first->view.count == padded_count && first->view.stride == stride &&
        mwi_view_is_packed(&first->view)) {
        return (mwi_slice){mwi_blob_retain(first->blob), first->view.data, padded_count * stride};
    }
    mwi_blob *blob = mwi_blob_create(job, padded_count, stride);
    size_t at = 0;
    for (mw_index i = item->first; blob != NULL && i != MW_NONE; i = work->members[i].next) {
        mwi_gltf_lay_out(work->members[i].stored, stride, blob->data + at);
        at += work->members[i].stored->view.count * stride;
    }
    if (blob != NULL) {
        memset(blob->data + at, 0, blob->size - at);
    }
    return mwi_blob_slice(blob);
}

static bool fill_pool(mwi_job *job, void *data, size_t index) {
    const pool_set *work = data;
    const pool *item = &work->pools.items[index];
    mwi_planned_view *view = &work->plan->views.items[item->view];
    view->bytes = gather(job, work, item);
    if (!item->compressed || view->bytes.blob == NULL) {
        return mwi_ok(job);
    }
    mwi_meshopt_stream stream = item->stream;
    stream.bytes = view->bytes;
    if (stream.mode == MWI_MESHOPT_ATTRIBUTES && stream.stride % 4 != 0) {
        stream.stride *= stream.stride % 2 == 0 ? 2 : 4;
        stream.count = stream.bytes.size / stream.stride;
    }
    stream.whole_bytes = view->usage == MWI_USAGE_INVERSE_BINDS; /* left and right repeat */
    const mwi_role role = mwi_planned_role(&work->plan->accessors.items[item->first]);
    const bool khr = work->plan->meshopt_khr;
    mwi_blob *encoded = view->usage == MWI_USAGE_VERTICES && role != MWI_ROLE_CUSTOM
                            ? mwi_meshopt_encode_for_gzip(job, &stream, khr)
                            : mwi_meshopt_encode(job, &stream, khr);
    if (encoded == NULL) {
        return mwi_ok(job);
    }
    view->bytes = mwi_blob_slice(encoded);
    mwi_blob_release(stream.bytes.blob);
    stream.bytes = view->bytes;
    view->meshopt = stream;
    return mwi_ok(job);
}

bool mwi_gltf_plan_pools(mwi_gltf_plan *plan) {
    mwi_job *job = plan->job;
    const size_t count = plan->accessors.count;
    pool_set work = {.plan = plan, .members = mwi_alloc_zeroed(job, count, sizeof(member))};
    if (work.members == NULL) {
        return false;
    }
    mwi_parallel_by_size(job, "packing", count, is_large, prepare, &work);
    for (mw_index i = 0; i < count && mwi_ok(job); i++) {
        if (plan->accessors.items[i].pooled) {
            join_pool(&work, i);
        }
    }
    mwi_parallel_tasks(job, "compressing", work.pools.count, fill_pool, &work);
    for (size_t i = 0; i < count; i++) {
        mwi_array_release(work.members[i].stored);
    }
    mwi_free(job->ctx, work.members);
    mwi_free(job->ctx, work.pools.items);
    mwi_map_free(job->ctx, &work.open_pools);
    return mwi_ok(job);
}
