/* Lists of numbers. Version 7 has arrays, which are packed and perhaps deflated in binary, and are
 * `*count { a: ... }` in ASCII. Version 6 has plain runs of values. */
#include "base/bytes.h"
#include "base/map.h"
#include "base/number.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "formats/fbx/tree.h"

#include <inttypes.h>
#include <math.h>

#if MWI_WITH_DEFLATE
#include <libdeflate.h>
#endif

enum {
    CHECKSUM_SIZE = 4,
    LARGEST_CACHED = 64 << 10
};

typedef struct mwi_fbx_inflated {
    mwi_fbx_text stored;
    size_t size;
    uint8_t bytes[];
} inflated;

static bool inflate(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_value *value, void *out,
                    size_t size) {
#if MWI_WITH_DEFLATE
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (inflater == NULL) {
        return mwi_fail(job, MW_ERROR_MEMORY, "out of memory for inflating" MWI_32_BIT_NOTE);
    }
    const enum libdeflate_result result =
        libdeflate_zlib_decompress(inflater, value->text.data, value->text.size, out, size, NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS ||
           mwi_fbx_fail(job, tree, value->text.data,
                        "a deflated array is damaged, or does not hold the %" PRIu64
                        " numbers that it claims",
                        value->whole);
#else
    (void)out;
    (void)size;
    mwi_fbx_set_error(job, tree, value->text.data, MW_ERROR_UNSUPPORTED,
                      "this build cannot inflate arrays");
    return false;
#endif
}

static bool add_to_cache(mwi_job *job, _Atomic(inflated *) *slot, mwi_fbx_text stored,
                         const void *bytes, size_t size) {
    inflated *copy = mwi_alloc(job, 1, sizeof *copy + size);
    if (copy == NULL) {
        return false;
    }
    copy->stored = stored;
    copy->size = size;
    memcpy(copy->bytes, bytes, size);
    inflated *vacant = NULL;
    if (!atomic_compare_exchange_strong(slot, &vacant, copy)) {
        mwi_free(job->ctx, copy);
    }
    return true;
}

/* Fails unless the value holds exactly `size` bytes. */
static bool inflate_cached(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_value *value,
                           void *out, size_t size) {
    const mwi_fbx_text stored = value->text;
    if (size > LARGEST_CACHED || stored.size < CHECKSUM_SIZE) {
        return inflate(job, tree, value, out, size);
    }

    /* A zlib stream ends with a checksum of its contents, which serves as a hash. */
    const uint32_t checksum = mwi_load_u32(stored.data + stored.size - CHECKSUM_SIZE);
    const size_t slot = mwi_hash_bytes(&checksum, sizeof checksum) % MWI_FBX_MEMO_SLOTS;
    const inflated *known = atomic_load(&tree->memo->arrays[slot]);
    if (known != NULL && known->size == size && mwi_fbx_same(known->stored, stored)) {
        memcpy(out, known->bytes, size);
        return true;
    }
    const bool again =
        known == NULL && atomic_exchange(&tree->memo->last_checksums[slot], checksum) == checksum;
    return inflate(job, tree, value, out, size) &&
           (!again || add_to_cache(job, &tree->memo->arrays[slot], stored, out, size));
}

void mwi_fbx_memo_free(const mw_context *ctx, struct mwi_fbx_memo *memo) {
    for (size_t i = 0; i < MWI_FBX_MEMO_SLOTS; i++) {
        mwi_free(ctx, atomic_load(&memo->arrays[i]));
    }
}

enum {
    DEFLATE_BEST_RATIO = 1032,
    PARALLEL_THRESHOLD = 1 << 17, /* stored bytes */
    MAX_SORTED = 32
};

static size_t size_of_element(char element) {
    if (element == 'd' || element == 'l') {
        return 8;
    }
    return element == 'f' || element == 'i' ? 4 : 1;
}

static uint32_t wrapped(double number) {
    return number > -4e18 && number < 4e18 ? (uint32_t)(int64_t)number : UINT32_MAX;
}

static double element_at(const uint8_t *bytes, char element) {
    union {
        double d;
        float f;
        int64_t l;
        int32_t i;
    } value = {0};
    memcpy(&value, bytes, size_of_element(element));
    switch (element) {
    case 'd':
        return value.d;
    case 'f':
        return (double)value.f;
    case 'l':
        return (double)value.l;
    default:
        return value.i;
    }
}

static void reverse_bytes(uint8_t *bytes, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++, bytes += size) {
        for (size_t k = 0; k < size / 2; k++) {
            const uint8_t byte = bytes[k];
            bytes[k] = bytes[size - 1 - k];
            bytes[size - 1 - k] = byte;
        }
    }
}

/* In place: from the end when the elements grow, and from the start when they shrink. */
static void convert(mwi_fbx_array *array, char element) {
    const size_t from = size_of_element(element);
    const size_t to = array->whole ? sizeof(uint32_t) : sizeof(double);
    for (size_t step = 0; step < array->count; step++) {
        const size_t i = to > from ? array->count - 1 - step : step;
        const double number = element_at((const uint8_t *)array->data + i * from, element);
        const uint32_t integer = wrapped(number);
        if (array->whole) {
            memcpy(array->integers + i, &integer, sizeof integer);
        } else {
            memcpy(array->numbers + i, &number, sizeof number);
        }
    }
}

static bool read_packed(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_value *value,
                        mwi_fbx_array *array) {
    const size_t stored = size_of_element(value->element);
    const size_t room = mwi_max(stored, array->whole ? sizeof(uint32_t) : sizeof(double));
    if (!mwi_fbx_budget(job, tree, array->record, value->whole, room)) {
        return false;
    }
    const size_t count = (size_t)value->whole;
    const size_t size = count * stored;
    if (size > (uint64_t)value->text.size * (value->deflated ? DEFLATE_BEST_RATIO : 1)) {
        return mwi_fbx_fail(job, tree, array->record->name,
                            "an array claims %" PRIu64 " numbers, which its %zu bytes cannot hold",
                            value->whole, value->text.size);
    }
    array->data = mwi_alloc(job, count, room);
    if (array->data == NULL ||
        (value->deflated && size > 0 && !inflate_cached(job, tree, value, array->data, size))) {
        return false;
    }
    array->count = count;
    if (!value->deflated) {
        memcpy(array->data, value->text.data, size);
    }
    if (tree->big_endian) {
        reverse_bytes(array->data, array->count, stored);
    }
    if (value->element != (array->whole ? 'i' : 'd')) {
        convert(array, value->element);
    }
    return true;
}

static bool read_run(mwi_job *job, mwi_fbx_cursor cursor, size_t expected, mwi_fbx_array *array) {
    const size_t size = array->whole ? sizeof(uint32_t) : sizeof(double);
    size_t capacity = 0;
    for (mwi_fbx_value value = mwi_fbx_next(&cursor); value.kind != MWI_FBX_NOTHING;
         value = mwi_fbx_next(&cursor)) {
        if (array->count == capacity) {
            capacity = mwi_max(2 * capacity, mwi_max(expected, 64));
            void *grown = mwi_resize(job, array->data, capacity, size);
            if (grown == NULL) {
                return false;
            }
            array->data = grown;
        }

        /* Single letters are codes in old keys. Longer words are spellings of "not a number". */
        const double number =
            value.kind == MWI_FBX_NUMBER || value.text.size == 1 ? value.number : (double)NAN;
        if (array->whole) {
            array->integers[array->count++] = wrapped(number);
        } else {
            array->numbers[array->count++] = number;
        }
    }
    return mwi_fbx_budget(job, cursor.tree, array->record, array->count, size);
}

static bool read_counted(mwi_job *job, const mwi_fbx_tree *tree, mwi_fbx_text count_text,
                         mwi_fbx_array *array) {
    const mwi_fbx_record *record = array->record;
    const mwi_fbx_cursor cursor = mwi_fbx_values(tree, mwi_fbx_child(record, "a"));
    uint64_t claimed = UINT64_MAX;
    mwi_read_unsigned(count_text.data + 1, count_text.data + count_text.size, &claimed);
    if (claimed != UINT64_MAX && !mwi_fbx_budget(job, tree, record, claimed, 0)) {
        return false;
    }
    const size_t most = cursor.at != NULL ? (size_t)(cursor.end - cursor.at) / 2 + 1 : 0;
    if (claimed <= most && !read_run(job, cursor, (size_t)claimed, array)) {
        return false;
    }
    return array->count == claimed ||
           mwi_fbx_fail(job, tree, record->name, "%.*s claims %.*s numbers, but holds %s",
                        record->name_size, record->name, (int)mwi_min(count_text.size - 1, 24),
                        count_text.data + 1,
                        array->count > claimed ? "more, perhaps through decimal commas" : "fewer");
}

static bool read_array(mwi_job *job, const mwi_fbx_tree *tree, mwi_fbx_array *array) {
    const mwi_fbx_cursor start = mwi_fbx_values(tree, array->record);
    mwi_fbx_cursor cursor = start;
    const mwi_fbx_value first = mwi_fbx_next(&cursor);
    if (first.kind == MWI_FBX_ARRAY) {
        return read_packed(job, tree, &first, array);
    }
    if (first.kind == MWI_FBX_TEXT && first.number == '*' && !tree->binary) {
        return read_counted(job, tree, first.text, array);
    }
    return first.kind == MWI_FBX_NOTHING || read_run(job, start, 0, array);
}

typedef struct reading {
    const mwi_fbx_tree *tree;
    mwi_fbx_array *arrays;
    mwi_fbx_array *order[MAX_SORTED]; /* largest first, to balance the threads' load */
} reading;

static bool read_task(mwi_job *job, void *data, size_t index) {
    const reading *work = data;
    return read_array(job, work->tree,
                      index < MAX_SORTED ? work->order[index] : &work->arrays[index]);
}

static bool read_on_threads(mwi_job *job, const mwi_fbx_tree *tree, mwi_fbx_array *arrays,
                            size_t count) {
    reading work = {.tree = tree, .arrays = arrays};
    for (size_t i = 0; i < mwi_min(count, MAX_SORTED); i++) {
        size_t at = i;
        for (; at > 0 && mwi_fbx_stored_size(work.order[at - 1]->record) <
                             mwi_fbx_stored_size(arrays[i].record);
             at--) {
            work.order[at] = work.order[at - 1];
        }
        work.order[at] = &arrays[i];
    }
    return mwi_parallel_tasks(job, NULL, count, read_task, &work);
}

bool mwi_fbx_read_arrays(mwi_job *job, const mwi_fbx_tree *tree, mwi_fbx_array *arrays,
                         size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += mwi_fbx_stored_size(arrays[i].record);
    }
    if (total >= PARALLEL_THRESHOLD) {
        return read_on_threads(job, tree, arrays, count);
    }
    bool ok = mwi_ok(job);
    for (size_t i = 0; ok && i < count; i++) {
        ok = arrays[i].record == NULL || read_array(job, tree, &arrays[i]);
    }
    return ok;
}

void mwi_fbx_free_arrays(const mw_context *ctx, mwi_fbx_array *arrays, size_t count) {
    for (size_t i = 0; i < count; i++) {
        mwi_free(ctx, arrays[i].data);
        arrays[i].data = NULL;
    }
}
