/* The times and the numbers of a property's samples. */
#include "formats/alembic/archive.h"

#include "base/bytes.h"

#include <math.h>

enum {
    KEY_SIZE = 16
};

static const uint8_t pod_sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 1, 4};

double mwi_abc_sample_time(const mwi_abc_property *property, size_t index) {
    const mwi_abc_sampling *sampling = property->sampling;
    if (sampling->period == 0) {
        return sampling->times[mwi_min(index, sampling->count - 1)];
    }
    const size_t cycle = index / sampling->count;
    return sampling->times[index % sampling->count] + sampling->period * (double)cycle;
}

size_t mwi_abc_nearest(const mwi_abc_property *property, double time) {
    const double rounding = 1e-9; /* so that rounding error cannot decide a tie */
    size_t low = property->first_change - 1;
    size_t high = property->last_change;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const double before = time - mwi_abc_sample_time(property, middle);
        const double after = mwi_abc_sample_time(property, middle + 1) - time;
        if (before <= after + rounding) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/* The repeats before the first change and after the last are not stored. */
static size_t nearest_slot(const mwi_abc_property *property, double time) {
    return mwi_abc_changes(property) ? mwi_abc_nearest(property, time) + 1 - property->first_change
                                     : 0;
}

mwi_abc_sample mwi_abc_sample_at(const mwi_abc_archive *archive, const mwi_abc_property *property,
                                 double time) {
    if (property == NULL || property->compound) {
        return (mwi_abc_sample){0};
    }
    const size_t child = nearest_slot(property, time) * (property->array ? 2 : 1);
    const mwi_abc_span block = mwi_abc_data(archive, mwi_abc_child(property->slots, child));
    if (block.count <= KEY_SIZE) {
        return (mwi_abc_sample){.data = block.data};
    }
    const size_t count = (block.count - KEY_SIZE) / pod_sizes[property->pod];
    return (mwi_abc_sample){block.data + KEY_SIZE, count, property->pod};
}

bool mwi_abc_same_sample(mwi_abc_sample a, mwi_abc_sample b) {
    return a.count == b.count && (a.count == 0 || a.data == b.data ||
                                  memcmp(a.data, b.data, a.count * pod_sizes[a.pod]) == 0);
}

static double widen_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    double size = ldexp(1024 + fraction, exponent - 25);
    if (exponent == 0) {
        size = ldexp(fraction, -24);
    } else if (exponent == 31) {
        size = fraction == 0 ? HUGE_VAL : (double)NAN;
    }
    return bits >> 15 != 0 ? -size : size;
}

const uint8_t *mwi_abc_address(mwi_abc_sample sample, size_t index) {
    return sample.data + index * pod_sizes[sample.pod];
}

double mwi_abc_number(mwi_abc_sample sample, size_t index) {
    const uint8_t *at = mwi_abc_address(sample, index);
    union {
        uint64_t u64;
        int64_t i64;
        float f32;
        double f64;
    } value;
    switch (sample.pod) {
    case MWI_ABC_I8:
        return (int8_t)*at;
    case MWI_ABC_U16:
        return mwi_load_u16(at);
    case MWI_ABC_I16:
        return (int16_t)mwi_load_u16(at);
    case MWI_ABC_U32:
        return mwi_load_u32(at);
    case MWI_ABC_I32:
        return (int32_t)mwi_load_u32(at);
    case MWI_ABC_HALF:
        return widen_half(mwi_load_u16(at));
    case MWI_ABC_F32:
        memcpy(&value, at, 4);
        return (double)value.f32;
    case MWI_ABC_F64:
        memcpy(&value, at, 8);
        return value.f64;
    case MWI_ABC_U64:
        memcpy(&value, at, 8);
        return (double)value.u64;
    case MWI_ABC_I64:
        memcpy(&value, at, 8);
        return (double)value.i64;
    default:
        return *at;
    }
}

void mwi_abc_numbers(mwi_abc_sample sample, size_t first, size_t count, double *out) {
    if (sample.pod == MWI_ABC_F32) { /* the fast path: most cache data is float */
        for (size_t i = 0; i < count; i++) {
            float value = 0;
            memcpy(&value, sample.data + (first + i) * sizeof value, sizeof value);
            out[i] = (double)value;
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        out[i] = mwi_abc_number(sample, first + i);
    }
}

uint32_t mwi_abc_index(mwi_abc_sample sample, size_t index) {
    const double value = mwi_abc_number(sample, index);
    return value >= 0 && value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
}
