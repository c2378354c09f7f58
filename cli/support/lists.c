#include "support/support.h"

#include <stdlib.h>
#include <string.h>

/* The capacity is implied: the count, rounded up to a power of two. */
void *cli_append(void *items_address, size_t *count, size_t size) {
    char *items = NULL;
    memcpy(&items, items_address, sizeof items);
    if ((*count & (*count - 1)) == 0) {
        items = realloc(items, (*count > 0 ? 2 * *count : 1) * size);
        if (items == NULL) {
            return NULL;
        }
        memcpy(items_address, &items, sizeof items);
    }
    return memset(items + (*count)++ * size, 0, size);
}

void cli_sort(void *items, size_t count, size_t size, cli_comparison *compare) {
    if (count > 0) {
        qsort(items, count, size, compare);
    }
}

void *cli_search(const void *key, const void *items, size_t count, size_t size,
                 cli_comparison *compare) {
    return count > 0 ? bsearch(key, items, count, size, compare) : NULL;
}
