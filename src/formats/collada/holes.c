/* Joins a polygon's holes to its outline, after Eberly, "Triangulation by Ear Clipping". Holes are
 * taken from right to left, and each is joined to a corner that its rightmost point can see. */
#include "formats/collada/faces.h"
#include "math/vec3.h"

#include <stdlib.h>

typedef struct flat_point {
    double x, y;
} flat_point;

typedef struct hole {
    uint32_t first;
    uint32_t count;
    uint32_t rightmost; /* counted from `first` */
    double x;
    bool reversed; /* it runs the same way round as the outline, and must not */
} hole;

typedef struct joiner {
    const mwi_dae_faces *faces;
    mwi_vec3 origin;
    mwi_vec3 normal;
    mwi_vec3 right; /* with `up`, the plane in which the outline runs counter-clockwise */
    mwi_vec3 up;
    uint32_t *outline;
    size_t count;
} joiner;

static mwi_vec3 point_at(const joiner *j, size_t tuple) {
    return mwi_sub(mwi_vec3_at(j->faces->points, mwi_dae_point_of(j->faces, tuple)), j->origin);
}

static flat_point flatten(const joiner *j, size_t tuple) {
    const mwi_vec3 point = point_at(j, tuple);
    return (flat_point){mwi_dot(point, j->right), mwi_dot(point, j->up)};
}

static flat_point corner_at(const joiner *j, size_t place) {
    return flatten(j, j->outline[place % j->count]);
}

static mwi_vec3 ring_normal(const joiner *j, size_t first, size_t count) {
    mwi_vec3 normal = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        normal = mwi_add(normal,
                         mwi_cross(point_at(j, first + i), point_at(j, first + (i + 1) % count)));
    }
    return normal;
}

/* Positive when `c` is to the left of the way from `a` to `b`. */
static double side(flat_point a, flat_point b, flat_point c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* Of the corners that earlier joins left at one point, only one opens towards `from`. */
static bool opens_towards(const joiner *j, size_t place, flat_point from) {
    const flat_point before = corner_at(j, place + j->count - 1);
    const flat_point corner = corner_at(j, place);
    const flat_point after = corner_at(j, place + 1);
    const bool left_of_first = side(before, corner, from) >= 0;
    const bool left_of_second = side(corner, after, from) >= 0;
    return side(before, corner, after) > 0 ? left_of_first && left_of_second
                                           : left_of_first || left_of_second;
}

/* The right end of the first edge that a ray to the right meets, or SIZE_MAX. */
static size_t cast_ray(const joiner *j, flat_point from, flat_point *hit) {
    size_t end = SIZE_MAX;
    *hit = (flat_point){HUGE_VAL, from.y};
    for (size_t i = 0; i < j->count; i++) {
        const flat_point a = corner_at(j, i);
        const flat_point b = corner_at(j, i + 1);
        if (a.y <= from.y && from.y <= b.y && a.y < b.y) {
            const double x = a.x + (from.y - a.y) / (b.y - a.y) * (b.x - a.x);
            if (x >= from.x && x < hit->x) {
                hit->x = x;
                end = a.x > b.x ? i : (i + 1) % j->count;
            }
        }
    }
    return end;
}

/* That end is in sight unless other corners stand before it. Then the one nearest the ray is. */
static size_t find_bridge(const joiner *j, flat_point from) {
    flat_point hit;
    size_t best = cast_ray(j, from, &hit);
    if (best == SIZE_MAX) {
        return best;
    }
    const flat_point end = corner_at(j, best);
    const double sense = end.y < from.y ? -1 : 1;
    flat_point least = {HUGE_VAL, HUGE_VAL}; /* the distance and slope of the best so far */
    for (size_t i = 0; i < j->count; i++) {
        const flat_point p = corner_at(j, i);
        const bool inside = p.x >= from.x && p.x <= end.x && sense * (p.y - from.y) >= 0 &&
                            sense * side(hit, end, p) >= 0 && sense * side(end, from, p) >= 0;
        const double slope = p.x > from.x ? fabs(p.y - from.y) / (p.x - from.x) : 0;
        const bool better = slope < least.y || (slope == least.y && p.x < least.x);
        if (inside && better && (p.x > from.x || p.y == from.y) && opens_towards(j, i, from)) {
            least = (flat_point){p.x, slope};
            best = i;
        }
    }
    return best;
}

static bool join(joiner *j, const hole *h) {
    const size_t bridge = find_bridge(j, flatten(j, h->first + h->rightmost));
    if (bridge == SIZE_MAX) {
        return false;
    }
    uint32_t *at = j->outline + bridge;
    memmove(at + h->count + 2, at, (j->count - bridge) * sizeof *at);
    for (size_t i = 0; i <= h->count; i++) {
        const size_t step = h->reversed ? h->count - i : i;
        at[i + 1] = h->first + (uint32_t)((h->rightmost + step) % h->count);
    }
    j->count += h->count + 2;
    return true;
}

static hole measure_hole(const joiner *j, uint32_t first, uint32_t count) {
    hole h = {first, count, 0, -HUGE_VAL, mwi_dot(ring_normal(j, first, count), j->normal) > 0};
    for (uint32_t i = 0; i < count; i++) {
        const double x = flatten(j, first + i).x;
        if (x > h.x) {
            h.x = x;
            h.rightmost = i;
        }
    }
    return h;
}

static int rightmost_first(const void *first, const void *second) {
    const hole *a = first;
    const hole *b = second;
    if (a->x != b->x) {
        return a->x > b->x ? -1 : 1;
    }
    return (a->first > b->first) - (a->first < b->first);
}

bool mwi_dae_join_holes(mwi_job *job, mwi_dae_faces *faces, const uint32_t *rings,
                        size_t ring_count) {
    hole *holes = mwi_alloc(job, ring_count, sizeof *holes);
    if (holes == NULL ||
        !MWI_RESERVE(job, &faces->corners, rings[ring_count] - rings[0] + 2 * ring_count)) {
        mwi_free(job->ctx, holes);
        return false;
    }
    joiner j = {.faces = faces,
                .origin = mwi_vec3_at(faces->points, mwi_dae_point_of(faces, rings[0])),
                .outline = faces->corners.items + faces->corners.count,
                .count = rings[1] - rings[0]};
    j.normal = mwi_unit_or(ring_normal(&j, rings[0], j.count), (mwi_vec3){0, 0, 1});
    j.right = mwi_unit(mwi_perpendicular(j.normal));
    j.up = mwi_cross(j.normal, j.right);
    for (uint32_t i = 0; i < j.count; i++) {
        j.outline[i] = rings[0] + i;
    }
    for (size_t i = 1; i < ring_count; i++) {
        holes[i - 1] = measure_hole(&j, rings[i], rings[i + 1] - rings[i]);
    }
    qsort(holes, ring_count - 1, sizeof *holes, rightmost_first);
    for (size_t i = 0; i + 1 < ring_count; i++) {
        if (holes[i].count >= 3 && !join(&j, &holes[i])) {
            mwi_warn(job, "data-dropped", "a hole lies outside its polygon, and was left out");
        }
    }
    faces->corners.count += j.count;
    mwi_free(job->ctx, holes);
    return mwi_ok(job);
}
