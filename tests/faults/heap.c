#include "heap.h"

#include <stdlib.h>

static void *heap_resize(void *user, void *block, size_t size) {
    counting_heap *h = user;
    h->requests++;
    if (--h->requests_left == 0) {
        return NULL;
    }
    h->live_blocks += block == NULL;
    return realloc(block, size);
}

static void heap_release(void *user, void *block) {
    counting_heap *h = user;
    h->live_blocks -= block != NULL;
    free(block);
}

mw_allocator heap_allocator(counting_heap *h) {
    return (mw_allocator){heap_resize, heap_release, h};
}
