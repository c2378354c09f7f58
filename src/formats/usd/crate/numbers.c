/* Numbers, vectors and matrices: in a value rep, in the file as they are, or compressed. */
#include "formats/usd/crate/crate.h"

typedef struct numeric_type {
    uint8_t scalar;
    uint8_t width;
    uint8_t rows; /* of a matrix */
    bool is_quaternion;
} numeric_type;

static const numeric_type numeric_types[MWI_CRATE_TYPE_COUNT] = {
    [MWI_CRATE_BOOL] = {MWI_USD_UINT8, .width = 1},
    [MWI_CRATE_UCHAR] = {MWI_USD_UINT8, .width = 1},
    [MWI_CRATE_INT] = {MWI_USD_INT32, .width = 1},
    [MWI_CRATE_UINT] = {MWI_USD_UINT32, .width = 1},
    [MWI_CRATE_INT64] = {MWI_USD_INT64, .width = 1},
    [MWI_CRATE_UINT64] = {MWI_USD_UINT64, .width = 1},
    [MWI_CRATE_HALF] = {MWI_USD_HALF, .width = 1},
    [MWI_CRATE_FLOAT] = {MWI_USD_FLOAT, .width = 1},
    [MWI_CRATE_DOUBLE] = {MWI_USD_DOUBLE, .width = 1},
    [MWI_CRATE_MATRIX2D] = {MWI_USD_DOUBLE, .width = 4, .rows = 2},
    [MWI_CRATE_MATRIX3D] = {MWI_USD_DOUBLE, .width = 9, .rows = 3},
    [MWI_CRATE_MATRIX4D] = {MWI_USD_DOUBLE, .width = 16, .rows = 4},
    [MWI_CRATE_QUATD] = {MWI_USD_DOUBLE, .width = 4, .is_quaternion = true},
    [MWI_CRATE_QUATF] = {MWI_USD_FLOAT, .width = 4, .is_quaternion = true},
    [MWI_CRATE_QUATH] = {MWI_USD_HALF, .width = 4, .is_quaternion = true},
    [MWI_CRATE_VEC2D] = {MWI_USD_DOUBLE, .width = 2},
    [MWI_CRATE_VEC2F] = {MWI_USD_FLOAT, .width = 2},
    [MWI_CRATE_VEC2H] = {MWI_USD_HALF, .width = 2},
    [MWI_CRATE_VEC2I] = {MWI_USD_INT32, .width = 2},
    [MWI_CRATE_VEC3D] = {MWI_USD_DOUBLE, .width = 3},
    [MWI_CRATE_VEC3F] = {MWI_USD_FLOAT, .width = 3},
    [MWI_CRATE_VEC3H] = {MWI_USD_HALF, .width = 3},
    [MWI_CRATE_VEC3I] = {MWI_USD_INT32, .width = 3},
    [MWI_CRATE_VEC4D] = {MWI_USD_DOUBLE, .width = 4},
    [MWI_CRATE_VEC4F] = {MWI_USD_FLOAT, .width = 4},
    [MWI_CRATE_VEC4H] = {MWI_USD_HALF, .width = 4},
    [MWI_CRATE_VEC4I] = {MWI_USD_INT32, .width = 4},
    [MWI_CRATE_SPECIFIER] = {MWI_USD_UINT8, .width = 1},
    [MWI_CRATE_PERMISSION] = {MWI_USD_UINT8, .width = 1},
    [MWI_CRATE_VARIABILITY] = {MWI_USD_UINT8, .width = 1},
    [MWI_CRATE_DOUBLE_VECTOR] = {MWI_USD_DOUBLE, .width = 1},
    [MWI_CRATE_LAYER_OFFSET_VECTOR] = {MWI_USD_DOUBLE, .width = 2},
    [MWI_CRATE_TIME_CODE] = {MWI_USD_DOUBLE, .width = 1},
};

bool mwi_crate_is_numeric(mwi_crate_type type) {
    return type < MWI_CRATE_TYPE_COUNT && numeric_types[type].width > 0;
}

static bool is_vector(mwi_crate_type type) {
    return type == MWI_CRATE_DOUBLE_VECTOR || type == MWI_CRATE_LAYER_OFFSET_VECTOR;
}

static bool is_floating(mwi_usd_scalar scalar) {
    return scalar == MWI_USD_HALF || scalar == MWI_USD_FLOAT || scalar == MWI_USD_DOUBLE;
}

/* With no elements yet. */
static mwi_usd_value begin_numbers(uint64_t rep) {
    const mwi_crate_type type = mwi_crate_type_of(rep);
    return (mwi_usd_value){
        .type = MWI_USD_NUMBERS,
        .scalar = numeric_types[type].scalar,
        .width = numeric_types[type].width,
        .is_array = (rep & MWI_CRATE_IS_ARRAY) != 0 || is_vector(type),
        .is_quaternion = numeric_types[type].is_quaternion,
    };
}

static void put_whole_number(mwi_usd_scalar scalar, void *out, size_t index, int32_t number) {
    if (scalar == MWI_USD_HALF) {
        ((uint16_t *)out)[index] = mwi_usd_half_from_double(number);
    } else if (scalar == MWI_USD_FLOAT) {
        ((float *)out)[index] = (float)number;
    } else if (scalar == MWI_USD_DOUBLE) {
        ((double *)out)[index] = number;
    } else if (scalar == MWI_USD_INT64) {
        ((int64_t *)out)[index] = number;
    } else {
        ((int32_t *)out)[index] = number;
    }
}

/* ---- In a value rep ---- */

/* What fits in 32 bits is there as it is. Wider numbers are narrowed, and vectors and the diagonals
 * of matrices are signed bytes. `out` starts as zeros. */
static void unpack(numeric_type type, uint32_t bits, void *out, size_t size) {
    if (size <= sizeof bits || type.scalar == MWI_USD_UINT64) {
        memcpy(out, &bits, mwi_min(size, sizeof bits));
    } else if (type.scalar == MWI_USD_INT64) {
        put_whole_number(type.scalar, out, 0, (int32_t)bits);
    } else if (type.width == 1) {
        float narrow = 0;
        memcpy(&narrow, &bits, sizeof narrow);
        *(double *)out = (double)narrow;
    } else {
        for (size_t i = 0; i < (type.rows > 0 ? type.rows : type.width); i++) {
            put_whole_number(type.scalar, out, i * (type.rows + 1U), (int8_t)(bits >> 8 * i));
        }
    }
}

bool mwi_crate_inlined_numbers(mwi_crate *crate, uint64_t rep, mwi_usd_value *out) {
    *out = begin_numbers(rep);
    out->count = out->is_array ? 0 : 1;
    out->size = out->count * out->width * mwi_usd_scalar_size(out->scalar);
    void *scalars = mwi_arena_alloc(crate->job, crate->store->arena, out->size, 1);
    if (scalars != NULL && !out->is_array) {
        unpack(numeric_types[mwi_crate_type_of(rep)], (uint32_t)rep, scalars, out->size);
    }
    out->bytes = scalars;
    return scalars != NULL;
}

/* ---- Compressed arrays ---- */

/* Floats are whole numbers, or indices into a table. */
typedef struct compressed_array {
    const uint8_t *table;
    uint32_t table_size;
    mwi_slice integers;
} compressed_array;

static compressed_array take_compressed(mwi_crate_cursor *in, mwi_usd_scalar scalar,
                                        uint64_t count) {
    compressed_array array = {0};
    const uint8_t coding = is_floating(scalar) ? mwi_crate_u8(in) : 'i';
    if (coding == 't') {
        array.table_size = mwi_crate_u32(in);
        array.table = mwi_crate_take(in, array.table_size, mwi_usd_scalar_size(scalar));
    } else if (coding != 'i') {
        mwi_crate_set_error(in, MW_ERROR_MALFORMED, "%s has the unknown coding %d", in->what,
                            coding);
    }
    array.integers = mwi_crate_take_integers(in, count);
    return array;
}

static void expand_floats(const mwi_crate_cursor *in, const mwi_usd_value *value,
                          compressed_array array, const uint32_t *integers, uint8_t *out) {
    const size_t size = mwi_usd_scalar_size(value->scalar);
    for (size_t i = 0; i < value->count; i++) {
        if (array.table == NULL) {
            put_whole_number(value->scalar, out, i, (int32_t)integers[i]);
        } else if (integers[i] >= array.table_size) {
            mwi_crate_has_row(in, integers[i], array.table_size, "table entry");
            return;
        } else if (size == sizeof(float)) { /* a constant size spares a call */
            memcpy(out + i * size, array.table + integers[i] * size, sizeof(float));
        } else {
            memcpy(out + i * size, array.table + integers[i] * size, size);
        }
    }
}

static bool decode_array(mwi_job *job, const mwi_usd_value *value, void *out) {
    const mwi_usd_layer *layer = value->storage->state;
    const size_t start = (size_t)((const uint8_t *)value->bytes - layer->bytes.data);
    mwi_crate_cursor in = {job, layer, "an array", start, start};
    const compressed_array array = take_compressed(&in, value->scalar, value->count);
    if (!is_floating(value->scalar)) {
        return mwi_crate_decode_integers(&in, array.integers, value->count,
                                         mwi_usd_scalar_size(value->scalar), out);
    }
    uint32_t *integers = mwi_alloc(job, value->count, sizeof *integers);
    if (integers != NULL &&
        mwi_crate_decode_integers(&in, array.integers, value->count, sizeof *integers, integers)) {
        expand_floats(&in, value, array, integers, out);
    }
    mwi_free(job->ctx, integers);
    return mwi_ok(job);
}

/* ---- In the file ---- */

bool mwi_crate_add_storages(mwi_crate *crate) {
    const mwi_usd_storage storages[] = {
        {.blob = crate->layer->bytes.blob},
        {.blob = crate->layer->bytes.blob, .decode = decode_array, .state = crate->layer},
    };
    const mwi_usd_storage *kept = mwi_arena_copy(crate->job, crate->store->arena, storages,
                                                 MWI_COUNT(storages), sizeof *storages);
    if (kept == NULL) {
        return false;
    }
    crate->plain = &kept[0];
    crate->compressed = &kept[1];
    return true;
}

uint64_t mwi_crate_array_count(const mwi_crate *crate, mwi_crate_cursor *in) {
    if (crate->version < MWI_CRATE_COMPRESSED_INTEGERS) {
        mwi_crate_u32(in); /* its rank, which is 1 */
    }
    return crate->version < MWI_CRATE_LONG_COUNTS ? mwi_crate_u32(in) : mwi_crate_u64(in);
}

/* OpenUSD ignores the flag on any other array. */
static bool is_compressed(const mwi_crate *crate, uint64_t rep, uint64_t count) {
    const mwi_crate_type type = mwi_crate_type_of(rep);
    const unsigned since =
        type >= MWI_CRATE_HALF ? MWI_CRATE_COMPRESSED_FLOATS : MWI_CRATE_COMPRESSED_INTEGERS;
    return (rep & MWI_CRATE_IS_COMPRESSED) != 0 && count >= MWI_CRATE_FEWEST_COMPRESSED &&
           type >= MWI_CRATE_INT && type <= MWI_CRATE_DOUBLE && crate->version >= since;
}

bool mwi_crate_stored_numbers(mwi_crate *crate, mwi_crate_cursor *in, uint64_t rep,
                              mwi_usd_value *out) {
    *out = begin_numbers(rep);
    uint64_t count = 1;
    if (is_vector(mwi_crate_type_of(rep))) {
        count = mwi_crate_u64(in);
    } else if (out->is_array) {
        count = mwi_crate_array_count(crate, in);
    }
    const size_t start = in->at;
    const size_t size = out->width * mwi_usd_scalar_size(out->scalar);
    const bool compressed = is_compressed(crate, rep, count);
    if (compressed) {
        take_compressed(in, out->scalar, count);
    } else {
        mwi_crate_take(in, count, size);
    }
    out->count = (size_t)count;
    out->bytes = crate->layer->bytes.data + start;
    out->size = in->at - start;
    out->storage = compressed ? crate->compressed : crate->plain;
    return mwi_crate_charge(in, count, crate->job->ctx->opts.max_elements, compressed ? size : 0);
}
