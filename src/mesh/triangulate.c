/* Ear clipping, in the plane that the polygon's normal gives. Only a reflex corner can lie in an
 * ear, so those are sorted by x, and an ear is tested against the ones in its range of x. */
#include "base/sizes.h"
#include "mesh/polygons.h"

#include <stdlib.h>
#include <string.h>

typedef struct ring_corner {
    double x, y;
    uint32_t previous, next;
    bool blocks; /* it has not been clipped, and is not convex */
} ring_corner;

typedef struct reflex_corner {
    double x;
    uint32_t corner;
} reflex_corner;

typedef struct ring {
    ring_corner *corners;
    reflex_corner *reflex;
    size_t obstacle_count;
    uint64_t budget; /* bounds the time that a tangled polygon can take */
} ring;

/* The criteria for an ear, from the strictest to the last resort. */
typedef enum ear_test {
    CLEAN_EAR,
    COLLINEAR_CORNER,
    CONVEX_CORNER,
    ANY_CORNER
} ear_test;

mwi_vec3 mwi_polygon_normal(const double *points, const uint32_t *corners, size_t count) {
    const mwi_vec3 first = mwi_vec3_at(points, corners[0]);
    mwi_vec3 sum = {0, 0, 0};
    for (size_t i = 2; i < count; i++) {
        sum = mwi_add(sum, mwi_triangle_cross(first, mwi_vec3_at(points, corners[i - 1]),
                                              mwi_vec3_at(points, corners[i])));
    }
    return sum;
}

/* Applications draw the diagonal from the first corner. The other is for a quad that this one would
 * fold over. */
static void split_quad(const double *points, const uint32_t *corners, uint32_t *out) {
    static const uint32_t cuts[2][6] = {{0, 1, 2, 0, 2, 3}, {1, 2, 3, 1, 3, 0}};
    const mwi_vec3 a = mwi_vec3_at(points, corners[0]);
    const mwi_vec3 b = mwi_vec3_at(points, corners[1]);
    const mwi_vec3 c = mwi_vec3_at(points, corners[2]);
    const mwi_vec3 d = mwi_vec3_at(points, corners[3]);
    const double agreement = mwi_dot(mwi_triangle_cross(a, b, c), mwi_triangle_cross(a, c, d));
    const bool other = agreement <= 0 && mwi_dot(mwi_triangle_cross(b, c, d),
                                                 mwi_triangle_cross(b, d, a)) > agreement;
    memcpy(out, cuts[other], sizeof cuts[0]);
}

static double turn(const ring_corner *a, const ring_corner *b, const ring_corner *c) {
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static double turn_at(const ring *r, uint32_t at) {
    const ring_corner *corner = &r->corners[at];
    return turn(&r->corners[corner->previous], corner, &r->corners[corner->next]);
}

static int compare_reflex(const void *a, const void *b) {
    const reflex_corner *one = a;
    const reflex_corner *other = b;
    if (one->x != other->x) {
        return one->x < other->x ? -1 : 1;
    }
    return (one->corner > other->corner) - (one->corner < other->corner);
}

/* Projects by dropping the normal's largest axis. That is exact, so collinear corners stay so. */
static void flatten(ring *r, const double *points, const uint32_t *corners, size_t count) {
    double normal[3];
    mwi_vec3_store(normal, mwi_polygon_normal(points, corners, count));
    size_t axis = fabs(normal[1]) > fabs(normal[0]);
    axis = fabs(normal[2]) > fabs(normal[axis]) ? 2 : axis;
    const size_t x = (axis + (normal[axis] < 0 ? 2 : 1)) % 3;
    const size_t y = 3 - axis - x;
    for (uint32_t i = 0; i < count; i++) {
        const double *p = points + (size_t)3 * corners[i];
        r->corners[i] = (ring_corner){p[x], p[y], (uint32_t)((i + count - 1) % count),
                                      (uint32_t)((i + 1) % count), false};
    }
    for (uint32_t i = 0; i < count; i++) {
        r->corners[i].blocks = turn_at(r, i) <= 0;
        if (r->corners[i].blocks) {
            r->reflex[r->obstacle_count++] = (reflex_corner){r->corners[i].x, i};
        }
    }
    qsort(r->reflex, r->obstacle_count, sizeof *r->reflex, compare_reflex);
}

static bool same_position(const ring_corner *a, const ring_corner *b) {
    return a->x == b->x && a->y == b->y;
}

static size_t first_reflex_from(const ring *r, double x) {
    size_t low = 0;
    size_t high = r->obstacle_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (r->reflex[middle].x < x) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* A corner that coincides with one of the ear's own is the other side of a bridge to a hole. */
static bool is_clear(ring *r, uint32_t at) {
    const ring_corner *b = &r->corners[at];
    const ring_corner *a = &r->corners[b->previous];
    const ring_corner *c = &r->corners[b->next];
    const double right = fmax(a->x, fmax(b->x, c->x));
    for (size_t i = first_reflex_from(r, fmin(a->x, fmin(b->x, c->x)));
         i < r->obstacle_count && r->reflex[i].x <= right && r->budget > 0; i++) {
        const ring_corner *p = &r->corners[r->reflex[i].corner];
        r->budget--;
        if (p->blocks && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && turn(c, a, p) >= 0 &&
            !same_position(p, a) && !same_position(p, b) && !same_position(p, c)) {
            return false;
        }
    }
    return true;
}

static bool is_ear(ring *r, uint32_t at, ear_test asked) {
    const double area = turn_at(r, at);
    r->budget -= r->budget > 0;
    if (asked == ANY_CORNER || r->budget == 0) {
        return true;
    }
    if (asked == COLLINEAR_CORNER) {
        return area == 0;
    }
    return area > 0 && (asked == CONVEX_CORNER || is_clear(r, at));
}

static uint32_t find_ear(ring *r, uint32_t from) {
    for (ear_test asked = CLEAN_EAR;; asked++) {
        uint32_t at = from;
        do {
            if (is_ear(r, at, asked)) {
                return at;
            }
            at = r->corners[at].next;
        } while (at != from);
    }
}

/* Continuing from beyond the ear clips every second corner, which avoids thin fans. */
static void clip_ears(ring *r, size_t count, uint32_t *out) {
    uint32_t from = 1;
    for (size_t left = count; left >= 3; left--, out += 3) {
        const uint32_t at = left > 3 ? find_ear(r, from) : from;
        ring_corner *ear = &r->corners[at];
        out[0] = ear->previous;
        out[1] = at;
        out[2] = ear->next;
        ear->blocks = false;
        r->corners[ear->previous].next = ear->next;
        r->corners[ear->next].previous = ear->previous;
        r->corners[ear->previous].blocks = turn_at(r, ear->previous) <= 0;
        r->corners[ear->next].blocks = turn_at(r, ear->next) <= 0;
        from = r->corners[ear->next].next;
    }
}

bool mwi_triangulate(mwi_job *job, mwi_triangulation_scratch *scratch, const double *points,
                     const uint32_t *corners, size_t count, uint32_t *out) {
    if (count == 3) {
        memcpy(out, (const uint32_t[]){0, 1, 2}, 3 * sizeof *out);
        return true;
    }
    if (count == 4) {
        split_quad(points, corners, out);
        return true;
    }
    if (!MWI_RESERVE(job, scratch,
                     mwi_size_product(count, sizeof(ring_corner) + sizeof(reflex_corner)))) {
        return false;
    }
    ring r = {.corners = (void *)scratch->items, .budget = UINT64_C(20000) * count};
    r.reflex = (void *)(r.corners + count);
    flatten(&r, points, corners, count);
    clip_ears(&r, count, out);
    if (r.budget == 0) {
        mwi_warn(job, "polygon-tangled",
                 "a polygon of %zu corners is too tangled to cut well, and may overlap itself",
                 count);
    }
    return true;
}
