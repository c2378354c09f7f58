/* Andrew's monotone chain algorithm (1979). */
#include "math/hull_2d.h"

#include <stdlib.h>

static int compare_points(const void *left, const void *right) {
    const mwi_point_2d *a = left;
    const mwi_point_2d *b = right;
    if (a->x != b->x) {
        return a->x < b->x ? -1 : 1;
    }
    if (a->y != b->y) {
        return a->y < b->y ? -1 : 1;
    }
    return (a->number > b->number) - (a->number < b->number);
}

size_t mwi_hull_2d(mwi_point_2d *points, size_t count, mwi_point_2d *hull) {
    qsort(points, count, sizeof *points, compare_points);
    size_t length = 0;
    for (size_t side = 0; side < 2; side++) {
        const size_t start = length;
        for (size_t i = 0; i < count; i++) {
            const mwi_point_2d next = points[side == 0 ? i : count - 1 - i];
            while (length >= start + 2 &&
                   mwi_orient_2d(hull[length - 2], hull[length - 1], next) <= 0) {
                length--;
            }
            hull[length++] = next;
        }
        length -= length > start;
    }
    return length;
}
