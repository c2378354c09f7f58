/* Zip archives in memory. minizip reads and writes their structure, and libdeflate their data. In a
 * build without MWI_WITH_ZIP, opening and writing fail the job with the reason.
 *
 * Readers of models do not call these: they mount the archive (see formats/source.h). */
#ifndef MWI_BASE_ZIP_H
#define MWI_BASE_ZIP_H

#include "base/output.h"

typedef struct mwi_zip_member {
    const char *name; /* simplified, with forward slashes; a legacy encoding's bytes are kept */
    mwi_slice packed;
    uint64_t size;
    uint32_t crc;
    bool deflated;
    const char *obstacle; /* why it cannot be unpacked, or NULL */
} mwi_zip_member;

typedef struct mwi_zip {
    const char *label;       /* for messages: "" for the job's subject, or else "in a.zip: " */
    mwi_zip_member *members; /* in the archive's order, without folders */
    size_t count;
} mwi_zip;

bool mwi_zip_recognize(mwi_slice bytes);

/* Whether the archive starts with a member that has this ending, in any letter case. */
bool mwi_zip_starts_with(mwi_slice bytes, const char *ending);

/* Reads the directory into `arena`, and borrows `bytes`. `name` is NULL for the job's subject. It
 * refuses members that overlap, claim an impossible size, or name a path outside the archive. */
const mwi_zip *mwi_zip_open(mwi_job *job, mwi_arena *arena, mwi_slice bytes, const char *name);

/* A member's bytes, checked against its CRC. One that is stored and aligned is not copied. */
mwi_blob *mwi_zip_read(mwi_job *job, const mwi_zip *zip, const mwi_zip_member *member);

typedef enum mwi_zip_method {
    MWI_ZIP_STORE, /* at a multiple of 64 bytes, as USDZ requires */
    MWI_ZIP_DEFLATE
} mwi_zip_method;

typedef struct mwi_zip_entry {
    const char *name; /* UTF-8 */
    const void *data;
    size_t size;
    mwi_zip_method method;
} mwi_zip_entry;

/* Opens the output's main file, and writes the entries in order. Their dates are fixed. */
bool mwi_zip_write(mwi_output *output, const mwi_zip_entry *entries, size_t count);

#endif
