/* An allocator that counts, and can be made to fail once, for one thread. The unit tests use it
 * too. */
#ifndef TESTS_HEAP_H
#define TESTS_HEAP_H

#include <meshwright/meshwright.h>

typedef struct counting_heap {
    long requests_left; /* up to the one that fails; 0 fails none */
    long requests;
    long live_blocks;
} counting_heap;

mw_allocator heap_allocator(counting_heap *h);

#endif
