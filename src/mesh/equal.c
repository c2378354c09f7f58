#include "mesh/equal.h"

#include "base/map.h"
#include "base/threads.h"
#include "mesh/surface.h"

enum {
    PREFETCH_DISTANCE = 16
};

bool mwi_any_stream(const mwi_stream *stream, const void *data) {
    (void)stream;
    (void)data;
    return true;
}

bool mwi_placing_stream(const mwi_stream *stream, const void *data) {
    (void)data;
    return mwi_trait_of(stream->attribute) == MWI_TRAIT_MOTION;
}

bool mwi_views_add(mwi_job *job, mwi_views *views, const mw_mesh *mesh, mwi_stream_test *wanted,
                   const void *data) {
    for (size_t list = 0; list <= mesh->targets.count; list++) {
        const mwi_streams *streams = list == 0 ? &mesh->streams : &mesh->targets.items[list - 1];
        for (size_t i = 0; i < streams->count; i++) {
            mw_view *added = wanted(&streams->items[i], data) ? MWI_PUSH(job, views) : NULL;
            if (added != NULL) {
                *added = streams->items[i].array->view;
            }
        }
    }
    return mwi_ok(job);
}

bool mwi_views_agree(const mwi_views *views, size_t a, size_t b) {
    for (size_t i = 0; i < views->count; i++) {
        const mw_view *view = &views->items[i];
        if (memcmp(mwi_view_at(view, a), mwi_view_at(view, b), mwi_view_element_size(view)) != 0) {
            return false;
        }
    }
    return true;
}

typedef struct hash_task {
    const mwi_views *views;
    uint32_t *hashes;
} hash_task;

static inline void hash_elements(const mw_view *view, size_t size, size_t first, size_t count,
                                 uint64_t *hashes) {
    for (size_t i = 0; i < count; i++) {
        const char *element = mwi_view_at(view, first + i);
        for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
            uint64_t word = 0;
            memcpy(&word, element + at, mwi_min(sizeof word, size - at));
            hashes[i] = mwi_hash_mix(hashes[i], word);
        }
    }
}

/* The common sizes have their own cases, so that each word is a load and not a call to memcpy. */
static void hash_view(const mw_view *view, size_t first, size_t count, uint64_t *hashes) {
    const size_t size = mwi_view_element_size(view);
    if (size == 4) {
        hash_elements(view, 4, first, count, hashes);
    } else if (size == 8) {
        hash_elements(view, 8, first, count, hashes);
    } else if (size == 12) {
        hash_elements(view, 12, first, count, hashes);
    } else {
        hash_elements(view, size, first, count, hashes);
    }
}

static void hash_range(void *data, size_t begin, size_t end) {
    const hash_task *work = data;
    for (size_t first = begin; first < end; first += MWI_BLOCK) {
        const size_t count = mwi_min(MWI_BLOCK, end - first);
        uint64_t hashes[MWI_BLOCK] = {0};
        for (size_t i = 0; i < work->views->count; i++) {
            hash_view(&work->views->items[i], first, count, hashes);
        }
        for (size_t i = 0; i < count; i++) {
            work->hashes[first + i] = (uint32_t)hashes[i];
        }
    }
}

/* A slot holds the hash in its high bits and the element's index + 1 in its low bits, or is 0 if
 * empty. Each hash is replaced by the index of the first equal element. */
static void look_up(const mwi_views *views, size_t count, uint64_t *slots, size_t mask,
                    uint32_t *hashes) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&slots[hashes[mwi_min(i + PREFETCH_DISTANCE, count - 1)] & mask]);
        const uint64_t hash = hashes[i];
        size_t at = hash & mask;
        while (slots[at] != 0 &&
               (slots[at] >> 32 != hash || !mwi_views_agree(views, (uint32_t)slots[at] - 1, i))) {
            at = (at + 1) & mask;
        }
        slots[at] = slots[at] != 0 ? slots[at] : hash << 32 | (i + 1);
        hashes[i] = (uint32_t)slots[at] - 1;
    }
}

uint32_t *mwi_views_find_equal(mwi_job *job, const mwi_views *views, size_t count) {
    size_t capacity = 16;
    while (capacity < count + count / 2) {
        capacity *= 2;
    }
    uint64_t *slots = mwi_alloc_zeroed(job, capacity, sizeof *slots);
    hash_task work = {views, slots != NULL ? mwi_alloc(job, count, sizeof(uint32_t)) : NULL};
    if (work.hashes != NULL) {
        mwi_parallel_for(job->ctx, count, (size_t)4 * MWI_VERTEX_GRAIN, hash_range, &work);
        look_up(views, count, slots, capacity - 1, work.hashes);
    }
    mwi_free(job->ctx, slots);
    return work.hashes;
}
