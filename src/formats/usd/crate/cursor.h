/* Reading a crate's bytes, plain or compressed. After a failure, reads give zeros and NULL. */
#ifndef MWI_FORMATS_USD_CRATE_CURSOR_H
#define MWI_FORMATS_USD_CRATE_CURSOR_H

#include "formats/usd/layer.h"

typedef struct mwi_crate_cursor {
    mwi_job *job;
    const mwi_usd_layer *layer;
    const char *what; /* for messages: "a dictionary" */
    size_t start;     /* the place that they give */
    size_t at;
} mwi_crate_cursor;

/* A cursor at `offset`. If that is outside the file, the error is given at the place of `from`. */
mwi_crate_cursor mwi_crate_seek(const mwi_crate_cursor *from, uint64_t offset, const char *what);

void mwi_crate_set_error(const mwi_crate_cursor *in, mw_status status, const char *format, ...)
    MWI_PRINTF(3, 4);
#define mwi_crate_malformed(in, ...)                                                               \
    (mwi_crate_set_error((in), MW_ERROR_MALFORMED, __VA_ARGS__), mwi_false())

/* Steps over `count` items, and returns the first. */
const uint8_t *mwi_crate_take(mwi_crate_cursor *in, uint64_t count, size_t size);

uint8_t mwi_crate_u8(mwi_crate_cursor *in);
uint32_t mwi_crate_u32(mwi_crate_cursor *in);
uint64_t mwi_crate_u64(mwi_crate_cursor *in);
double mwi_crate_double(mwi_crate_cursor *in);

/* A count of items that each take at least `size` of the bytes that are left. */
size_t mwi_crate_count(mwi_crate_cursor *in, size_t size);

/* Checks `count` against `limit`, and charges the items' `size` to the limit on decoded bytes. */
bool mwi_crate_charge(const mwi_crate_cursor *in, uint64_t count, uint64_t limit, size_t size);

/* ---- Compressed data: its size, and then LZ4 ---- */

/* These step over such data, and give it if it is long enough to hold so many bytes or integers.
 * They fail and give an empty slice if not, so call them before taking memory. */
mwi_slice mwi_crate_take_compressed(mwi_crate_cursor *in, uint64_t size);
mwi_slice mwi_crate_take_integers(mwi_crate_cursor *in, uint64_t count);

bool mwi_crate_decompress(const mwi_crate_cursor *in, mwi_slice data, void *out, size_t size);

/* The integers have a `size` of 4 or 8, and may be signed or not. */
bool mwi_crate_decode_integers(const mwi_crate_cursor *in, mwi_slice data, size_t count,
                               size_t size, void *out);

#endif
