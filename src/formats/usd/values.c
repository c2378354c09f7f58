/* Reading a layer's values, and converting their numbers. */
#include "formats/usd/layer.h"

#include "base/memory.h"
#include "base/sizes.h"

#include <math.h>

size_t mwi_usd_scalar_size(mwi_usd_scalar scalar) {
    static const uint8_t sizes[] = {
        [MWI_USD_UINT8] = 1,  [MWI_USD_INT32] = 4, [MWI_USD_UINT32] = 4, [MWI_USD_INT64] = 8,
        [MWI_USD_UINT64] = 8, [MWI_USD_HALF] = 2,  [MWI_USD_FLOAT] = 4,  [MWI_USD_DOUBLE] = 8,
    };
    return sizes[scalar];
}

double mwi_usd_half_to_double(uint16_t half) {
    const int exponent = half >> 10 & 0x1f;
    const int fraction = half & 0x3ff;
    const double size = exponent == 0x1f ? (fraction != 0 ? (double)NAN : (double)INFINITY)
                        : exponent == 0  ? fraction * 0x1p-24
                                         : (fraction + 0x400) * 0x1p-25 * (1 << exponent);
    return (half & 0x8000) != 0 ? -size : size;
}

uint16_t mwi_usd_half_from_double(double value) {
    const int sign = signbit(value) ? 0x8000 : 0;
    const double size = fabs(value);
    if (!(size < 65520)) {
        return (uint16_t)(sign | (isnan(value) ? 0x7e00 : 0x7c00));
    }
    /* A fraction that rounds up to 2048 carries into the exponent, as it should. */
    const int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    return (uint16_t)(sign | ((exponent + 14) * 0x400 + (int)rint(ldexp(size, 10 - exponent))));
}

/* ---- Conversion ---- */

#define LOAD(type, bytes, index)                                                                   \
    (*(type *)memcpy(&(type){0}, (const char *)(bytes) + (index) * sizeof(type), sizeof(type)))

static inline double load_real(const void *bytes, mwi_usd_scalar scalar, size_t i) {
    switch (scalar) {
    case MWI_USD_UINT8:
        return LOAD(uint8_t, bytes, i);
    case MWI_USD_INT32:
        return LOAD(int32_t, bytes, i);
    case MWI_USD_UINT32:
        return LOAD(uint32_t, bytes, i);
    case MWI_USD_INT64:
        return (double)LOAD(int64_t, bytes, i);
    case MWI_USD_UINT64:
        return (double)LOAD(uint64_t, bytes, i);
    case MWI_USD_HALF:
        return mwi_usd_half_to_double(LOAD(uint16_t, bytes, i));
    case MWI_USD_FLOAT:
        return (double)LOAD(float, bytes, i);
    default:
        return LOAD(double, bytes, i);
    }
}

static inline int64_t load_integer(const void *bytes, mwi_usd_scalar scalar, size_t i, int64_t low,
                                   int64_t high) {
    int64_t whole = 0;
    if (scalar == MWI_USD_INT32) {
        whole = LOAD(int32_t, bytes, i);
    } else if (scalar == MWI_USD_INT64) {
        whole = LOAD(int64_t, bytes, i);
    } else if (scalar == MWI_USD_UINT64) {
        whole = (int64_t)mwi_min64(LOAD(uint64_t, bytes, i), INT64_MAX);
    } else {
        const double real = load_real(bytes, scalar, i);
        whole = fabs(real) < 0x1p63 ? (int64_t)real : real > 0 ? INT64_MAX : INT64_MIN;
    }
    return whole < low ? low : whole > high ? high : whole;
}

#define CONVERT(type, expression)                                                                  \
    for (size_t i = 0; i < count; i++) {                                                           \
        ((type *)out)[i] = (type)(expression);                                                     \
    }                                                                                              \
    break

static void convert(const void *bytes, mwi_usd_scalar from, size_t count, mwi_usd_scalar to,
                    void *out) {
    if (from == to) {
        memcpy(out, bytes, count * mwi_usd_scalar_size(to));
        return;
    }
    switch (to) {
    case MWI_USD_UINT8:
        CONVERT(uint8_t, load_integer(bytes, from, i, 0, UINT8_MAX));
    case MWI_USD_INT32:
        CONVERT(int32_t, load_integer(bytes, from, i, INT32_MIN, INT32_MAX));
    case MWI_USD_UINT32:
        CONVERT(uint32_t, load_integer(bytes, from, i, 0, UINT32_MAX));
    case MWI_USD_INT64:
        CONVERT(int64_t, load_integer(bytes, from, i, INT64_MIN, INT64_MAX));
    case MWI_USD_UINT64:
        CONVERT(uint64_t, load_integer(bytes, from, i, 0, INT64_MAX));
    case MWI_USD_HALF:
        CONVERT(uint16_t, mwi_usd_half_from_double(load_real(bytes, from, i)));
    case MWI_USD_FLOAT:
        CONVERT(float, load_real(bytes, from, i));
    default:
        if (from == MWI_USD_FLOAT) { /* the usual case, in a loop that is vectorised */
            CONVERT(double, LOAD(float, bytes, i));
        }
        CONVERT(double, load_real(bytes, from, i));
    }
}

/* ---- Access ---- */

static bool has(const mwi_usd_value *value, mwi_usd_type type) {
    return value != NULL && value->type == type && value->count > 0;
}

static bool is_encoded(const mwi_usd_value *value) {
    return value->storage != NULL && value->storage->decode != NULL;
}

mwi_usd_token mwi_usd_text(const mwi_usd_value *value) {
    return has(value, MWI_USD_TEXTS) || has(value, MWI_USD_ASSETS) ? value->texts[0] : NULL;
}

bool mwi_usd_vector(const mwi_usd_value *value, size_t width, double *out) {
    if (!has(value, MWI_USD_NUMBERS) || value->is_array || value->width != width) {
        return false;
    }
    convert(value->bytes, value->scalar, width, MWI_USD_DOUBLE, out);
    return true;
}

double mwi_usd_number(const mwi_usd_value *value, double fallback) {
    mwi_usd_vector(value, 1, &fallback);
    return fallback;
}

const mwi_usd_value *mwi_usd_lookup(const mwi_usd_value *dictionary, const char *name) {
    for (size_t i = has(dictionary, MWI_USD_DICTIONARY) ? dictionary->count : 0; i-- > 0;) {
        if (strcmp(dictionary->entries[i].name, name) == 0) {
            return &dictionary->entries[i].value;
        }
    }
    return NULL;
}

bool mwi_usd_read(mwi_job *job, const mwi_usd_value *value, mwi_usd_scalar as, void *out) {
    if (!has(value, MWI_USD_NUMBERS)) {
        return true;
    }
    const size_t count = mwi_size_product(value->count, value->width);
    if (!is_encoded(value)) {
        convert(value->bytes, value->scalar, count, as, out);
        return true;
    }
    if (as == value->scalar) {
        return value->storage->decode(job, value, out);
    }
    void *decoded = mwi_alloc(job, count, mwi_usd_scalar_size(value->scalar));
    const bool ok = decoded != NULL && value->storage->decode(job, value, decoded);
    if (ok) {
        convert(decoded, value->scalar, count, as, out);
    }
    mwi_free(job->ctx, decoded);
    return ok;
}

bool mwi_usd_load(mwi_job *job, const mwi_usd_value *value, mwi_usd_scalar as, mwi_slice *out) {
    *out = (mwi_slice){0};
    if (!has(value, MWI_USD_NUMBERS)) {
        return true;
    }
    const size_t size = mwi_usd_scalar_size(as);
    const size_t count = mwi_size_product(value->count, value->width);
    const bool in_file = value->storage != NULL && value->storage->blob != NULL;
    if (in_file && !is_encoded(value) && as == value->scalar &&
        (uintptr_t)value->bytes % size == 0) {
        *out = (mwi_slice){mwi_blob_retain(value->storage->blob), value->bytes, count * size};
        return true;
    }
    mwi_blob *blob = mwi_blob_create(job, count, size);
    if (blob == NULL || !mwi_usd_read(job, value, as, blob->data)) {
        mwi_blob_release(blob);
        return false;
    }
    *out = mwi_blob_slice(blob);
    return true;
}
