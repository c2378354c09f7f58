#include "base/arena.h"

#include "base/arena_join.h"
#include "base/memory.h"

#include <stdatomic.h>
#include <string.h>

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK = 2048
};

/* The largest block, unless one allocation needs more. The fuzz targets set it to 0. */
#ifndef MWI_LARGEST_ARENA_BLOCK
#define MWI_LARGEST_ARENA_BLOCK (1 << 20)
#endif

typedef struct block {
    struct block *previous;
    size_t size;
    char bytes[];
} block;

struct mwi_arena {
    atomic_size_t references;
    mw_context *ctx;
    mwi_arena *parent;
    mwi_arena *joined;
    block *current;
    size_t used;
};

mwi_arena *mwi_arena_create(mwi_job *job, mwi_arena *parent) {
    mwi_arena *arena = mwi_alloc_zeroed(job, 1, sizeof *arena);
    if (arena == NULL) {
        return NULL;
    }
    atomic_init(&arena->references, 1);
    arena->ctx = job->ctx;
    arena->parent = parent;
    if (parent != NULL) {
        atomic_fetch_add(&parent->references, 1);
    }
    return arena;
}

void mwi_arena_join(mwi_arena *arena, mwi_arena *other) {
    atomic_fetch_add(&other->references, 1);
    arena->joined = other;
}

void mwi_arena_release(mwi_arena *arena) {
    while (arena != NULL && atomic_fetch_sub(&arena->references, 1) == 1) {
        while (arena->current != NULL) {
            block *previous = arena->current->previous;
            mwi_free(arena->ctx, arena->current);
            arena->current = previous;
        }
        mwi_arena_release(arena->joined);
        mwi_arena *parent = arena->parent;
        mwi_free(arena->ctx, arena);
        arena = parent;
    }
}

static bool add_block(mwi_job *job, mwi_arena *arena, size_t needed) {
    const size_t usual = arena->current != NULL ? 2 * arena->current->size : FIRST_BLOCK;
    const size_t size = mwi_max(needed, mwi_min(usual, MWI_LARGEST_ARENA_BLOCK));
    block *added = mwi_alloc(job, sizeof *added + size, 1);
    if (added == NULL) {
        return false;
    }
    added->previous = arena->current;
    added->size = size;
    arena->current = added;
    arena->used = 0;
    return true;
}

void *mwi_arena_alloc(mwi_job *job, mwi_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX) {
        bytes = PTRDIFF_MAX; /* no allocator can give this much */
    }
    bytes = mwi_round_up(bytes, ALIGNMENT);
    const bool fits = arena->current != NULL && bytes <= arena->current->size - arena->used;
    if (!fits && !add_block(job, arena, bytes)) {
        return NULL;
    }
    char *start = arena->current->bytes + arena->used;
    arena->used += bytes;
    return memset(start, 0, bytes);
}

void *mwi_arena_copy(mwi_job *job, mwi_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = mwi_arena_alloc(job, arena, count, size);
    if (copy != NULL && count > 0) {
        memcpy(copy, items, count * size);
    }
    return copy;
}

const char *mwi_arena_text(mwi_job *job, mwi_arena *arena, const char *text, size_t length) {
    char *copy = text != NULL ? mwi_arena_alloc(job, arena, length + 1, 1) : NULL;
    return copy != NULL ? memcpy(copy, text, length) : NULL;
}

const char *mwi_arena_string(mwi_job *job, mwi_arena *arena, const char *text) {
    return text != NULL ? mwi_arena_text(job, arena, text, strlen(text)) : NULL;
}

static size_t implied_capacity(size_t count) {
    size_t capacity = count > 0;
    while (capacity < count && capacity <= SIZE_MAX / 2) {
        capacity *= 2;
    }
    return capacity;
}

void *mwi_arena_array(mwi_job *job, mwi_arena *arena, const void *items, size_t count,
                      size_t size) {
    void *array = mwi_arena_alloc(job, arena, implied_capacity(count), size);
    if (array != NULL && items != NULL) {
        memcpy(array, items, count * size);
    }
    return array;
}

void *mwi_arena_append(mwi_job *job, mwi_arena *arena, void *items, size_t *count, size_t size) {
    char *array = NULL;
    memcpy(&array, items, sizeof array);
    if (*count == implied_capacity(*count)) {
        char *grown = mwi_arena_array(job, arena, NULL, *count + 1, size);
        if (grown == NULL) {
            return NULL;
        }
        if (*count > 0) {
            memcpy(grown, array, *count * size);
        }
        array = grown;
        memcpy(items, &array, sizeof array);
    }
    return memset(array + (*count)++ * size, 0, size);
}
