#include "formats/usd/crate/cursor.h"

#include "base/sizes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void mwi_crate_set_error(const mwi_crate_cursor *in, mw_status status, const char *format, ...) {
    char place[32];
    char cause[256];
    snprintf(place, sizeof place, "byte %zu", in->start);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    mwi_usd_layer_fail(in->job, in->layer, status, place, "%s", cause);
}

mwi_crate_cursor mwi_crate_seek(const mwi_crate_cursor *from, uint64_t offset, const char *what) {
    const size_t size = from->layer->bytes.size;
    if (offset > size) {
        mwi_crate_set_error(from, MW_ERROR_MALFORMED,
                            "%s at byte %" PRIu64 " is outside the file, which has %zu: is it cut "
                            "short?",
                            what, offset, size);
        offset = size;
    }
    return (mwi_crate_cursor){from->job, from->layer, what, (size_t)offset, (size_t)offset};
}

static bool has_room(const mwi_crate_cursor *in, uint64_t count, size_t size) {
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > in->layer->bytes.size - in->at) {
        return mwi_crate_malformed(in, "%s runs past the end of the file, at byte %zu", in->what,
                                   in->layer->bytes.size);
    }
    return mwi_ok(in->job);
}

const uint8_t *mwi_crate_take(mwi_crate_cursor *in, uint64_t count, size_t size) {
    if (!has_room(in, count, size)) {
        return NULL;
    }
    const uint8_t *first = in->layer->bytes.data + in->at;
    in->at += (size_t)count * size;
    return first;
}

static uint64_t take_word(mwi_crate_cursor *in, size_t size) {
    uint64_t word = 0;
    const uint8_t *bytes = mwi_crate_take(in, 1, size);
    if (bytes != NULL) {
        memcpy(&word, bytes, size);
    }
    return word;
}

uint8_t mwi_crate_u8(mwi_crate_cursor *in) {
    return (uint8_t)take_word(in, 1);
}

uint32_t mwi_crate_u32(mwi_crate_cursor *in) {
    return (uint32_t)take_word(in, 4);
}

uint64_t mwi_crate_u64(mwi_crate_cursor *in) {
    return take_word(in, 8);
}

double mwi_crate_double(mwi_crate_cursor *in) {
    const uint64_t bits = take_word(in, 8);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

size_t mwi_crate_count(mwi_crate_cursor *in, size_t size) {
    const uint64_t count = mwi_crate_u64(in);
    return has_room(in, count, size) ? (size_t)count : 0;
}

bool mwi_crate_charge(const mwi_crate_cursor *in, uint64_t count, uint64_t limit, size_t size) {
    uint64_t bytes = 0;
    if (count > limit) {
        mwi_crate_set_error(in, MW_ERROR_LIMIT,
                            "%s has %" PRIu64
                            " items, which passes the limit of %" PRIu64 MWI_32_BIT_NOTE,
                            in->what, count, limit);
    } else if (__builtin_mul_overflow(count, size, &bytes) || !mwi_budget_take(in->job, bytes)) {
        mwi_crate_set_error(in, MW_ERROR_LIMIT,
                            "%s expands the file past the limit of %" PRIu64
                            " decoded bytes" MWI_32_BIT_NOTE,
                            in->what, in->job->ctx->opts.max_decoded_bytes);
    }
    return mwi_ok(in->job);
}
