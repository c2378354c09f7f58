/* Many small allocations that are freed together. */
#ifndef MWI_BASE_ARENA_H
#define MWI_BASE_ARENA_H

#include "base/job.h"

typedef struct mwi_arena mwi_arena;

/* An arena keeps its `parent`, which may be NULL, alive: a copy can point into its original. */
mwi_arena *mwi_arena_create(mwi_job *job, mwi_arena *parent);
void mwi_arena_release(mwi_arena *arena);

/* Zeroed, and aligned for any of our types. */
void *mwi_arena_alloc(mwi_job *job, mwi_arena *arena, size_t count, size_t size);
void *mwi_arena_copy(mwi_job *job, mwi_arena *arena, const void *items, size_t count, size_t size);

/* Adds a NUL. NULL gives NULL. */
const char *mwi_arena_text(mwi_job *job, mwi_arena *arena, const char *text, size_t length);
const char *mwi_arena_string(mwi_job *job, mwi_arena *arena, const char *text);

/* An array that MWI_APPEND can grow. Its capacity is implied: the count, rounded up to a power of
 * two. It starts as a copy of `items`, or as zeros when that is NULL. */
void *mwi_arena_array(mwi_job *job, mwi_arena *arena, const void *items, size_t count, size_t size);

/* Adds a zeroed item to such an array, which may be NULL when empty, and returns it or NULL. */
#define MWI_APPEND(job, arena, items, count)                                                       \
    mwi_arena_append((job), (arena), &(items), &(count), sizeof *(items))

void *mwi_arena_append(mwi_job *job, mwi_arena *arena, void *items, size_t *count, size_t size);

#endif
