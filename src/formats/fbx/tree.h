/* An FBX file as a tree of records, each with a name and a list of values.
 *
 * Parsing only finds the records. Values are decoded when asked for, by any thread, so arrays that
 * nothing needs are never inflated. Functions that take a record accept NULL for "absent". */
#ifndef MWI_FORMATS_FBX_TREE_H
#define MWI_FORMATS_FBX_TREE_H

#include "base/arena.h"
#include "base/blob.h"
#include "base/text.h"

/* Points into the file, and has no NUL. */
typedef struct mwi_fbx_text {
    const char *data;
    size_t size;
} mwi_fbx_text;

/* A record is followed by all that are inside it. */
typedef struct mwi_fbx_record {
    const char *name;
    const char *values_end;
    uint32_t span; /* records from this one to the next that is not inside it */
    uint8_t name_size;
} mwi_fbx_record;

typedef struct mwi_fbx_tree {
    mwi_slice bytes; /* it holds a reference */
    bool binary;
    bool big_endian;
    uint32_t version;
    MWI_LIST(mwi_fbx_record) records; /* the first stands for the whole file */
    atomic_uint_least64_t *decoded_bytes;
    struct mwi_fbx_memo *memo;
} mwi_fbx_tree;

typedef enum mwi_fbx_kind {
    MWI_FBX_NOTHING,
    MWI_FBX_NUMBER,
    MWI_FBX_TEXT,
    MWI_FBX_ARRAY
} mwi_fbx_kind;

typedef struct mwi_fbx_value {
    mwi_fbx_kind kind;
    double number;     /* of a text, its first character: letters stand for codes in old keys */
    uint64_t whole;    /* a number's exact bits as an id; an array's count */
    mwi_fbx_text text; /* an array's stored bytes */
    char element;      /* an array's type letter */
    bool deflated;
} mwi_fbx_value;

typedef struct mwi_fbx_cursor {
    const mwi_fbx_tree *tree;
    const char *at;
    const char *end;
} mwi_fbx_cursor;

#define MWI_FBX_EACH(child, parent)                                                                \
    for (const mwi_fbx_record *child = mwi_fbx_first(parent); (child) != NULL;                     \
         (child) = mwi_fbx_after(parent, child))

static inline const mwi_fbx_record *mwi_fbx_first(const mwi_fbx_record *record) {
    return record != NULL && record->span > 1 ? record + 1 : NULL;
}

static inline const mwi_fbx_record *mwi_fbx_after(const mwi_fbx_record *outer,
                                                  const mwi_fbx_record *inner) {
    return outer != NULL && inner + inner->span < outer + outer->span ? inner + inner->span : NULL;
}

static inline bool mwi_fbx_same(mwi_fbx_text a, mwi_fbx_text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool mwi_fbx_is(mwi_fbx_text text, const char *word) {
    return mwi_fbx_same(text, (mwi_fbx_text){word, strlen(word)});
}

static inline bool mwi_fbx_starts_with(mwi_fbx_text text, const char *start) {
    return mwi_fbx_is((mwi_fbx_text){text.data, mwi_min(text.size, strlen(start))}, start);
}

static inline bool mwi_fbx_is_among(mwi_fbx_text text, const char *const *words, size_t count) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= mwi_fbx_is(text, words[i]);
    }
    return found;
}

static inline bool mwi_fbx_is_named(const mwi_fbx_record *record, const char *name) {
    return mwi_fbx_is((mwi_fbx_text){record->name, record->name_size}, name);
}

/* For "%.*s". */
#define MWI_FBX_SHOW(text) (int)mwi_min((text).size, 80), ((text).data != NULL ? (text).data : "")

bool mwi_fbx_is_binary(mwi_slice bytes);
bool mwi_fbx_parse_binary(mwi_job *job, mwi_fbx_tree *tree);
bool mwi_fbx_parse_ascii(mwi_job *job, mwi_fbx_tree *tree);

/* Refuses a version that is too old. */
bool mwi_fbx_check_version(mwi_job *job, const mwi_fbx_tree *tree, const char *place);

/* The next value of each form. Values in binary were checked when they were parsed. */
mwi_fbx_value mwi_fbx_next_binary(mwi_fbx_cursor *cursor);
mwi_fbx_value mwi_fbx_next_ascii(mwi_fbx_cursor *cursor);

static inline mwi_fbx_value mwi_fbx_next(mwi_fbx_cursor *cursor) {
    if (cursor->at == cursor->end) {
        return (mwi_fbx_value){0};
    }
    return cursor->tree->binary ? mwi_fbx_next_binary(cursor) : mwi_fbx_next_ascii(cursor);
}

static inline mwi_fbx_cursor mwi_fbx_values(const mwi_fbx_tree *tree,
                                            const mwi_fbx_record *record) {
    if (record == NULL) {
        return (mwi_fbx_cursor){.tree = tree};
    }
    const size_t colon = !tree->binary;
    return (mwi_fbx_cursor){tree, record->name + record->name_size + colon, record->values_end};
}

const mwi_fbx_record *mwi_fbx_child(const mwi_fbx_record *record, const char *name);

/* The first value of a record's child. */
mwi_fbx_value mwi_fbx_field(const mwi_fbx_tree *tree, const mwi_fbx_record *record,
                            const char *name);

/* A copy in UTF-8, with the ASCII form's escapes undone. */
const char *mwi_fbx_string(mwi_job *job, const mwi_fbx_tree *tree, mwi_arena *arena,
                           mwi_fbx_text text);

/* These name the place, which points into the file, by its line or its offset. */
void mwi_fbx_set_error(mwi_job *job, const mwi_fbx_tree *tree, const char *place, mw_status status,
                       const char *format, ...) MWI_PRINTF(5, 6);
void mwi_fbx_warn(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_record *place,
                  const char *code, const char *format, ...) MWI_PRINTF(5, 6);
#define mwi_fbx_fail(job, tree, place, ...)                                                        \
    (mwi_fbx_set_error(job, tree, place, MW_ERROR_MALFORMED, __VA_ARGS__), mwi_false())

/* Counts memory that the file is about to expand into, across all threads. */
bool mwi_fbx_budget(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_record *place,
                    uint64_t count, size_t size);

/* A record's numbers, in any of the four ways that FBX stores a list. Fill in the first two fields.
 * An absent record gives no data and a count of 0. */
typedef struct mwi_fbx_array {
    const mwi_fbx_record *record;
    bool whole; /* as `integers`, in which a negative number wraps round; or else as `numbers` */
    size_t count;
    union {
        double *numbers;
        uint32_t *integers;
        void *data;
    };
} mwi_fbx_array;

/* Reads them, on all threads if they are large. Free them even on failure. */
bool mwi_fbx_read_arrays(mwi_job *job, const mwi_fbx_tree *tree, mwi_fbx_array *arrays,
                         size_t count);
void mwi_fbx_free_arrays(const mw_context *ctx, mwi_fbx_array *arrays, size_t count);

/* The bytes that a record and its contents take in the file, or nearly. */
static inline size_t mwi_fbx_stored_size(const mwi_fbx_record *record) {
    return record != NULL ? (size_t)(record[record->span - 1].values_end - record->name) : 0;
}

/* An embedded file, from raw or base64 chunks. NULL when there is none. The caller releases it. */
mwi_blob *mwi_fbx_read_content(mwi_job *job, const mwi_fbx_tree *tree,
                               const mwi_fbx_record *record);

/* Inflating arrays. Meshes that were copied or made from one primitive repeat their faces and UVs
 * byte for byte, so a small array that comes a second time is remembered. */

enum {
    MWI_FBX_MEMO_SLOTS = 512
};

/* It starts as all zeros, and any thread may use it. */
struct mwi_fbx_memo {
    atomic_uint_least32_t last_checksums[MWI_FBX_MEMO_SLOTS];
    _Atomic(struct mwi_fbx_inflated *) arrays[MWI_FBX_MEMO_SLOTS];
};

void mwi_fbx_memo_free(const mw_context *ctx, struct mwi_fbx_memo *memo);

#endif
