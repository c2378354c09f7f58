/* Encoders for the octahedral, quaternion and exponential filters of EXT_meshopt_compression. */
#include "formats/gltf/codecs/meshopt.h"

#include "base/memory.h"
#include "base/threads.h"
#include "math/packing.h"

#include <stdlib.h>

enum {
    MANTISSA_BITS = 24,
    HIGHEST_EXPONENT = 100, /* the extension allows exponents from minus this to this */

    /* On a grid this fine, the filter saves nothing over the floats themselves. */
    MOST_USEFUL_BITS = 21
};

typedef struct filtering {
    const mw_array *from;
    mw_array *to;
    unsigned bits;
    int exponents[MWI_MAX_COMPONENTS];
    atomic_bool failed;
} filtering;

static void store_direction(mw_array *to, size_t index, mwi_vec3 packed, double last) {
    if (to->view.type == MW_I8) {
        const int8_t bytes[] = {(int8_t)packed.x, (int8_t)packed.y, (int8_t)packed.z,
                                (int8_t)(last * INT8_MAX)};
        memcpy((int8_t *)mwi_array_data(to) + 4 * index, bytes, sizeof bytes);
    } else {
        const int16_t shorts[] = {(int16_t)packed.x, (int16_t)packed.y, (int16_t)packed.z,
                                  (int16_t)(last * INT16_MAX)};
        memcpy((int16_t *)mwi_array_data(to) + 4 * index, shorts, sizeof shorts);
    }
}

static void pack_directions(void *data, size_t begin, size_t end) {
    const filtering *work = data;
    const size_t width = work->from->view.components;
    double values[MWI_BLOCK * 4];
    for (size_t first = begin; first < end; first += MWI_BLOCK) {
        const size_t count = mwi_min(MWI_BLOCK, end - first);
        mwi_view_read(work->from->ctx, &work->from->view, first, count, values);
        for (size_t i = 0; i < count; i++) {
            const double *value = values + i * width;
            store_direction(work->to, first + i,
                            mwi_direction_pack(mwi_vec3_load(value), work->bits),
                            width == 4 ? value[3] : 0);
        }
    }
}

mw_array *mwi_filter_directions(mwi_job *job, const mw_array *directions, unsigned bits) {
    const size_t count = directions->view.count;
    const mw_type type = bits <= 8 ? MW_I8 : MW_I16;
    filtering work = {
        .from = directions, .to = mwi_array_create(job, type, 4, count), .bits = bits};
    if (work.to != NULL) {
        mwi_parallel_for(job->ctx, count, MWI_VERTEX_GRAIN, pack_directions, &work);
    }
    return work.to;
}

static void pack_rotations(const void *data, double *values, size_t count, size_t components) {
    const unsigned *bits = data;
    for (double *value = values; value < values + count * components; value += components) {
        int16_t packed[4];
        mwi_rotation_pack(mwi_quat_load(value), *bits, packed);
        for (size_t k = 0; k < 4; k++) {
            value[k] = packed[k];
        }
    }
}

mw_array *mwi_filter_rotations(mwi_job *job, const mw_array *rotations, unsigned bits) {
    return mwi_array_map(job, rotations, MW_I16, pack_rotations, &bits);
}

/* The place of the lowest bit that is set in a float that is not 0. */
static int lowest_bit(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (int)(bits >> 23 & 0xff) - 150 + __builtin_ctz(bits | 1U << 23);
}

/* Finds the coarsest grid of a power of two that a component lies on. False if it is too fine. */
static bool find_exponent(const mw_view *view, size_t component, int *exponent) {
    float largest = 0;
    *exponent = HIGHEST_EXPONENT;
    for (size_t i = 0; i < view->count; i++) {
        const float value = ((const float *)mwi_view_at(view, i))[component];
        if (value != 0 && lowest_bit(value) < *exponent) {
            *exponent = lowest_bit(value);
        }
        largest = fabsf(value) > largest ? fabsf(value) : largest;
    }
    *exponent = largest > 0 ? *exponent : 0;
    return (double)largest < ldexp(1, *exponent + MOST_USEFUL_BITS);
}

static bool choose_exponents(filtering *work) {
    const mw_array *from = work->from;
    bool useful = true;
    for (size_t k = 0; useful && k < from->view.components; k++) {
        if (k < MWI_COUNT(from->steps) && from->steps[k] > 0) {
            work->exponents[k] = ilogb(from->steps[k]);
        } else {
            useful = find_exponent(&from->view, k, &work->exponents[k]);
        }
        useful &= abs(work->exponents[k]) <= HIGHEST_EXPONENT - MANTISSA_BITS;
    }
    return useful;
}

/* A value that is off the grid takes an exponent of its own. */
static bool pack_float(float value, int exponent, double scale, uint32_t *out) {
    double whole = (double)value * scale;
    if (whole != mwi_nearest_whole(whole)) {
        exponent = lowest_bit(value);
        whole = ldexp((double)value, -exponent);
    }
    if (!(fabs(whole) < 1 << (MANTISSA_BITS - 1)) || exponent < -HIGHEST_EXPONENT) {
        return false;
    }
    *out = (uint32_t)exponent << MANTISSA_BITS | ((uint32_t)(int32_t)whole & 0xffffff);
    return true;
}

static void pack_floats(void *data, size_t begin, size_t end) {
    filtering *work = data;
    const mw_view *view = &work->from->view;
    uint32_t *words = mwi_array_data(work->to);
    bool fits = true;
    for (size_t k = 0; k < view->components; k++) {
        const double scale = ldexp(1, -work->exponents[k]);
        for (size_t i = begin; i < end; i++) {
            const float value = ((const float *)mwi_view_at(view, i))[k];
            fits &= pack_float(value, work->exponents[k], scale, &words[i * view->components + k]);
        }
    }
    if (!fits) {
        atomic_store(&work->failed, true);
    }
}

mw_array *mwi_filter_floats(mwi_job *job, const mw_array *floats) {
    const mw_view *view = &floats->view;
    filtering work = {.from = floats};
    work.to = choose_exponents(&work) ? mwi_array_create(job, MW_U32, view->components, view->count)
                                      : NULL;
    if (work.to != NULL) {
        mwi_parallel_for(job->ctx, view->count, MWI_VERTEX_GRAIN, pack_floats, &work);
    }
    if (atomic_load(&work.failed)) {
        mwi_array_replace(&work.to, NULL);
    }
    return work.to;
}
