/* Comparing and looking up names. Two names are *alike* when they are canonically equivalent in
 * Unicode (UAX #15): an accented letter may be one code point, or a letter and a combining mark as
 * in file names from macOS. utf8proc normalises and folds case. A build without it compares code
 * points, and folds only ASCII. A byte that is not UTF-8 counts as its Latin-1 character. */
#ifndef MWI_BASE_NAMES_H
#define MWI_BASE_NAMES_H

#include "base/map.h"
#include "base/memory.h"

/* Steps past one grapheme cluster, and returns its code point in NFC, or a hash if it has several.
 * Returns 0 at the end of the text. */
uint64_t mwi_next_grapheme(const char **text, bool fold_case);

/* False if either is NULL. */
bool mwi_names_alike(const char *a, const char *b);
bool mwi_names_alike_in_any_case(const char *a, const char *b);

/* Names that are alike have equal hashes. The second hashes the first `length` bytes. */
uint64_t mwi_name_hash(const char *name);
uint64_t mwi_name_hash_in_any_case(const char *name, size_t length);

typedef struct mwi_name_entry {
    const char *name;
    mw_index value;
} mwi_name_entry;

/* A hash map from names to indices. It starts as all zeros, and does not copy the names. */
typedef struct mwi_names {
    mwi_map places; /* in `entries` */
    MWI_LIST(mwi_name_entry) entries;
} mwi_names;

void mwi_names_free(const mw_context *ctx, mwi_names *names);

/* MW_NONE when the name is absent or NULL. */
mw_index mwi_names_get(const mwi_names *names, const char *name);

/* For a name that a user typed: the exact name, or else one that is alike. */
mw_index mwi_names_match(const mwi_names *names, const char *name);

/* A name keeps the first value that it is given, and NULL is ignored. */
bool mwi_names_add(mwi_job *job, mwi_names *names, const char *name, mw_index value);

#endif
