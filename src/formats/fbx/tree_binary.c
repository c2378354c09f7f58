/* The binary form. A record is its end offset, the count and the size of its values, its name, the
 * values, and then the records inside it. A header of zeros ends a list. */
#include "base/bytes.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "formats/fbx/tree.h"

#include <inttypes.h>

enum {
    ORDER_OFFSET = 22,
    VERSION_OFFSET = 23,
    FIRST_RECORD = 27,
    WIDE_VERSION = 7500, /* from which the header's numbers have 64 bits */
    ARRAY_HEADER = 12,
    PAGE_SIZE_AT_LEAST = 4096,
    LARGE_FILE = 1 << 20
};

static inline uint64_t load(const mwi_fbx_tree *tree, const char *at, size_t size) {
    uint64_t value = 0;
    memcpy(&value, at, size);
    return tree->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

bool mwi_fbx_is_binary(mwi_slice bytes) {
    static const char magic[] = "Kaydara FBX Binary";
    return bytes.size >= sizeof magic - 1 && memcmp(bytes.data, magic, sizeof magic - 1) == 0;
}

/* The bytes that follow a type letter, or more than `left` if they are not there. */
static inline size_t value_size(const mwi_fbx_tree *tree, char type, const char *at, size_t left) {
    switch (type) {
    case 'B':
    case 'C':
    case 'Z':
        return 1;
    case 'Y':
        return 2;
    case 'I':
    case 'F':
        return 4;
    case 'L':
    case 'D':
        return 8;
    case 'S':
    case 'R':
        return left >= 4 ? mwi_to_size(4 + load(tree, at, 4)) : SIZE_MAX;
    case 'b':
    case 'c':
    case 'i':
    case 'f':
    case 'l':
    case 'd':
        return left >= ARRAY_HEADER ? mwi_to_size(ARRAY_HEADER + load(tree, at + 8, 4)) : SIZE_MAX;
    default:
        return SIZE_MAX;
    }
}

static inline mwi_fbx_value whole_number(int64_t value) {
    return (mwi_fbx_value){
        .kind = MWI_FBX_NUMBER, .number = (double)value, .whole = (uint64_t)value};
}

static inline mwi_fbx_value real_number(const mwi_fbx_tree *tree, const char *at, bool wide) {
    const uint64_t bits = wide ? load(tree, at, 8) : load(tree, at, 4);
    float narrow = 0;
    mwi_fbx_value value = {.kind = MWI_FBX_NUMBER};
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&value.number, &bits, sizeof value.number);
    value.number = wide ? value.number : (double)narrow;
    return value;
}

mwi_fbx_value mwi_fbx_next_binary(mwi_fbx_cursor *cursor) {
    const mwi_fbx_tree *tree = cursor->tree;
    const char type = *cursor->at;
    const char *at = cursor->at + 1;
    const size_t size = value_size(tree, type, at, SIZE_MAX);
    cursor->at = at + size;
    switch (type) {
    case 'S':
    case 'R':
        return (mwi_fbx_value){MWI_FBX_TEXT, size > 4 ? at[4] : 0, 0, {at + 4, size - 4}, 0, false};
    case 'D':
    case 'F':
        return real_number(tree, at, type == 'D');
    case 'L':
        return whole_number((int64_t)load(tree, at, 8));
    case 'I':
        return whole_number((int32_t)load(tree, at, 4));
    case 'Y':
        return whole_number((int16_t)load(tree, at, 2));
    case 'B':
    case 'C':
    case 'Z':
        return whole_number((uint8_t)*at);
    default:
        return (mwi_fbx_value){.kind = MWI_FBX_ARRAY,
                               .whole = load(tree, at, 4),
                               .text = {at + ARRAY_HEADER, size - ARRAY_HEADER},
                               .element = type,
                               .deflated = load(tree, at + 4, 4) != 0};
    }
}

typedef struct parser {
    mwi_job *job;
    mwi_fbx_tree *tree;
    const char *start;
    size_t width; /* of the header's numbers */
    atomic_bool finished;
} parser;

static inline bool check_values(const parser *p, const char *at, const char *end) {
    while (at < end) {
        const size_t left = (size_t)(end - at) - 1;
        const size_t size = value_size(p->tree, *at, at + 1, left);
        if (size > left) {
            return mwi_fbx_fail(p->job, p->tree, at,
                                "a value of type 0x%02x is unknown, or runs past its record's end",
                                (unsigned)(uint8_t)*at);
        }
        at += 1 + size;
    }
    return true;
}

static bool parse_list(const parser *p, const char *at, const char *limit, size_t depth);

/* Returns the record's end, or NULL. */
static const char *parse_record(const parser *p, const char *at, const char *limit, size_t depth) {
    mwi_fbx_tree *tree = p->tree;
    const bool wide = p->width == 8;
    const uint64_t end = wide ? load(tree, at, 8) : load(tree, at, 4);
    const uint64_t values_size = wide ? load(tree, at + 16, 8) : load(tree, at + 8, 4);
    const char *name = at + 3 * p->width + 1;
    const uint64_t values = (uint64_t)(name - p->start) + (uint8_t)name[-1];
    if (end > (uint64_t)(limit - p->start) || end < values || values_size > end - values) {
        mwi_fbx_set_error(p->job, tree, at, MW_ERROR_MALFORMED,
                          "a record claims to end at byte %" PRIu64 ", but %s at byte %zu", end,
                          depth > 0 ? "it is damaged: its parent ends"
                                    : "the file is damaged or cut short: it ends",
                          (size_t)(limit - p->start));
        return NULL;
    }
    __builtin_prefetch(p->start + end);
    __builtin_prefetch(p->start + mwi_min64(end + 512, tree->bytes.size));
    const size_t index = tree->records.count;
    const char *values_end = p->start + values + values_size;
    if ((index == tree->records.capacity && !MWI_RESERVE(p->job, &tree->records, 1)) ||
        !check_values(p, p->start + values, values_end)) {
        return NULL;
    }
    tree->records.items[tree->records.count++] =
        (mwi_fbx_record){name, values_end, 1, (uint8_t)name[-1]};
    if (values_end < p->start + end && !parse_list(p, values_end, p->start + end, depth + 1)) {
        return NULL;
    }
    tree->records.items[index].span = (uint32_t)(tree->records.count - index);
    return p->start + end;
}

static bool parse_list(const parser *p, const char *at, const char *limit, size_t depth) {
    const uint64_t deepest = p->job->ctx->opts.max_nesting;
    if (depth > deepest || p->tree->records.count >= UINT32_MAX / 2) {
        mwi_fbx_set_error(p->job, p->tree, at, MW_ERROR_LIMIT,
                          "records are too many, or nest deeper than the limit of %" PRIu64,
                          deepest);
        return false;
    }
    while (at != NULL && (size_t)(limit - at) > 3 * p->width) {
        if (mwi_load_u32(at) == 0 && load(p->tree, at, p->width) == 0) {
            return true;
        }
        at = parse_record(p, at, limit, depth);
    }

    /* Writers differ in how they end an inner list, but the top-level list is always terminated. */
    return at != NULL && (depth > 0 || mwi_fbx_fail(p->job, p->tree, at,
                                                    "the file is cut short: it has no end mark"));
}

/* Task 0 parses. Task 1 reads ahead of it, and so takes the page faults of a mapped file. */
static bool parse_or_read_ahead(mwi_job *job, void *data, size_t task) {
    parser *p = data;
    const size_t size = p->tree->bytes.size;
    if (task == 0) {
        p->job = job;
        parse_list(p, p->start + FIRST_RECORD, p->start + size, 0);
        atomic_store(&p->finished, true);
    }
    const volatile char *bytes = p->start;
    for (size_t at = 0; at < size && !atomic_load(&p->finished); at += PAGE_SIZE_AT_LEAST) {
        (void)bytes[at];
    }
    return mwi_ok(job);
}

bool mwi_fbx_parse_binary(mwi_job *job, mwi_fbx_tree *tree) {
    const char *start = (const char *)tree->bytes.data;
    const char *end = start + tree->bytes.size;
    if (tree->bytes.size < FIRST_RECORD) {
        return mwi_fbx_fail(job, tree, end, "the file is cut short inside its header");
    }
    tree->big_endian = start[ORDER_OFFSET] != 0;
    tree->version = (uint32_t)load(tree, start + VERSION_OFFSET, 4);
    parser p = {job, tree, start, tree->version >= WIDE_VERSION ? 8 : 4, false};
    return mwi_fbx_check_version(job, tree, start + VERSION_OFFSET) &&
           mwi_parallel_tasks(job, NULL, tree->bytes.size >= LARGE_FILE ? 2 : 1,
                              parse_or_read_ahead, &p);
}
