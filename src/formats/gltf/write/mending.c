#include "formats/gltf/write/mending.h"

#include "base/threads.h"

#include <string.h>

/* Each of these mends a run of elements in place, and returns how many needed it. */
typedef struct run {
    double *values;
    size_t count;
    size_t components;
    size_t first; /* the place of the run in its array */
} run;

static bool is_unit(double squared_length, double slack) {
    return squared_length >= (1 - slack) * (1 - slack) &&
           squared_length <= (1 + slack) * (1 + slack);
}

static size_t mend_directions(run part) {
    size_t mended = 0;
    for (double *v = part.values; v < part.values + part.count * part.components;
         v += part.components) {
        const mwi_vec3 direction = mwi_vec3_load(v);
        const bool handed = part.components == 3 || fabs(v[3]) == 1;
        if (handed && is_unit(mwi_dot(direction, direction), MWI_GLTF_VECTOR_SLACK)) {
            continue;
        }
        const mwi_vec3 fallback = part.components == 3 ? (mwi_vec3){0, 1, 0} : (mwi_vec3){1, 0, 0};
        mwi_vec3_store(v, mwi_unit_or(direction, fallback));
        if (!handed) {
            v[3] = v[3] < 0 ? -1 : 1;
        }
        mended++;
    }
    return mended;
}

static size_t mend_colors(run part) {
    size_t mended = 0;
    for (size_t i = 0; i < part.count; i++) {
        bool outside = false;
        for (double *v = part.values + i * part.components;
             v < part.values + (i + 1) * part.components; v++) {
            outside |= (float)*v < 0 || (float)*v > 1;
            *v = mwi_clamp(*v, 0, 1);
        }
        mended += outside;
    }
    return mended;
}

static size_t mend_every(run part, size_t period) {
    size_t mended = 0;
    for (size_t i = 0; i < part.count; i++) {
        const mwi_quat q = mwi_quat_load(part.values + 4 * i);
        const bool is_value = period == 1 || (part.first + i) % 3 == 1;
        if (is_value && !is_unit(mwi_quat_dot(q, q), MWI_GLTF_QUATERNION_SLACK)) {
            mwi_quat_store(part.values + 4 * i, mwi_quat_unit(q));
            mended++;
        }
    }
    return mended;
}

static size_t mend_rotations(run part) {
    return mend_every(part, 1);
}

static size_t mend_spline_rotations(run part) {
    return mend_every(part, 3);
}

static size_t mend_bind_matrices(run part) {
    size_t mended = 0;
    for (size_t i = 0; i < part.count; i++) {
        const mwi_matrix affine = mwi_matrix_load(part.values + 16 * i);
        mended += !mwi_all_equal(affine.m, part.values + 16 * i, 16);
        memcpy(part.values + 16 * i, affine.m, sizeof affine.m);
    }
    return mended;
}

/* Two keys at one time make a jump, which the next float after it keeps as sharp as it can be. */
static size_t mend_times(run part) {
    size_t mended = 0;
    for (size_t i = 1; i < part.count; i++) {
        const float previous = (float)part.values[i - 1];
        if ((float)part.values[i] <= previous) {
            part.values[i] = (double)nextafterf(previous, INFINITY);
            mended++;
        }
    }
    return mended;
}

typedef struct mender {
    size_t (*mend)(run part);
    const char *fault;
} mender;

static const mender menders[] = {
    [MWI_MEND_NORMALS] = {mend_directions, "normals were not of unit length"},
    [MWI_MEND_TANGENTS] = {mend_directions, "tangents were not of unit length and handedness"},
    [MWI_MEND_COLORS] = {mend_colors, "colours were outside 0 to 1"},
    [MWI_MEND_ROTATIONS] = {mend_rotations, "rotations were not of unit length"},
    [MWI_MEND_SPLINE_ROTATIONS] = {mend_spline_rotations, "rotations were not of unit length"},
    [MWI_MEND_BIND_MATRICES] = {mend_bind_matrices, "bind matrices did not end in 0, 0, 0, 1"},
    [MWI_MEND_TIMES] = {mend_times, "keys were no later than the one before"},
};

typedef struct trial {
    const mw_array *array;
    const mender *mender;
    atomic_bool needed;
} trial;

/* Mends a copy, only to see whether there is need. Runs overlap by one, for the sake of times. */
static void try_range(void *data, size_t begin, size_t end) {
    trial *work = data;
    const mw_view *view = &work->array->view;
    double scratch[(MWI_BLOCK + 1) * MWI_MAX_COMPONENTS];
    for (size_t first = begin; first < end; first += MWI_BLOCK) {
        const size_t count = mwi_min(MWI_BLOCK + 1, view->count - first);
        mwi_view_read(work->array->ctx, view, first, count, scratch);
        if (work->mender->mend((run){scratch, count, view->components, first}) > 0) {
            atomic_store(&work->needed, true);
            return;
        }
    }
}

mw_array *mwi_mend_values(mwi_job *job, const mwi_role_request *request, mwi_mend_kind kind) {
    const mw_view *view = &request->array->view;
    trial work = {request->array, &menders[kind], false};
    if (kind != MWI_MEND_NOTHING) {
        mwi_parallel_for(job->ctx, view->count, (size_t)4 * MWI_VERTEX_GRAIN, try_range, &work);
    }
    mw_array *mended =
        atomic_load(&work.needed) ? mwi_array_convert(job, request->array, MW_F64) : NULL;
    if (mended != NULL) {
        const run whole = {mwi_array_data(mended), view->count, view->components, 0};
        mwi_warn_as(job, "value-mended", work.mender->fault, "%s %u: %zu %s, and were mended",
                    mwi_kind_noun(request->owner_kind), request->owner, work.mender->mend(whole),
                    work.mender->fault);
    }
    return mended;
}
