/* Andrew's monotone chain. */
#include "math/outline.h"

#include <stdlib.h>

static int compare_shadows(const void *left, const void *right) {
    const mwi_shadow *a = left;
    const mwi_shadow *b = right;
    if (a->x != b->x) {
        return a->x < b->x ? -1 : 1;
    }
    if (a->y != b->y) {
        return a->y < b->y ? -1 : 1;
    }
    return (a->number > b->number) - (a->number < b->number);
}

size_t mwi_outline(mwi_shadow *shadows, size_t count, mwi_shadow *outline) {
    qsort(shadows, count, sizeof *shadows, compare_shadows);
    size_t length = 0;
    for (size_t side = 0; side < 2; side++) {
        const size_t start = length;
        for (size_t i = 0; i < count; i++) {
            const mwi_shadow next = shadows[side == 0 ? i : count - 1 - i];
            while (length >= start + 2 &&
                   mwi_left_turn(outline[length - 2], outline[length - 1], next) <= 0) {
                length--;
            }
            outline[length++] = next;
        }
        length -= length > start;
    }
    return length;
}
