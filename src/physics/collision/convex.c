/* GJK distance (Gilbert, Johnson and Keerthi, 1988). For penetration, the second shape is moved
 * just clear along the best direction so far, and GJK's closest points then give a better
 * direction. That needs no expanding polytope (EPA), and exact touching is no special case. */
#include "physics/collision/convex.h"

#include "math/triangle.h"

#include <string.h>

#define CLEARANCE 1e-4 /* of the scale */
#define DEEP 0.02      /* of the scale: a deeper hint may lead to the wrong side */

enum {
    MAX_GJK_ITERATIONS = 48,
    MAX_LIFTS = 8
};

/* A simplex of the Minkowski difference: points of the second shape minus points of the first. */
typedef struct simplex {
    mwi_vec3 differences[3];
    mwi_vec3 seconds[3];
    double weights[3];
    size_t count;
    double squared_distance;
} simplex;

static double separation_along(const mwi_convex *a, const mwi_convex *b, mwi_vec3 normal) {
    return mwi_dot(
        normal, mwi_sub(mwi_convex_support(b, mwi_negate(normal)), mwi_convex_support(a, normal)));
}

static mwi_vec3 blend(const simplex *s, const mwi_vec3 *points) {
    mwi_vec3 sum = {0, 0, 0};
    for (size_t i = 0; i < s->count; i++) {
        sum = mwi_add_scaled(sum, points[i], s->weights[i]);
    }
    return sum;
}

/* The search direction comes from the simplex's edges where it can, since a short vector to the
 * simplex has lost most of its precision. */
static mwi_vec3 direction_of(const simplex *s) {
    const mwi_vec3 *p = s->differences;
    if (s->count == 3) {
        const mwi_vec3 normal = mwi_triangle_cross(p[0], p[1], p[2]);
        return mwi_dot(normal, p[0]) < 0 ? mwi_negate(normal) : normal;
    }
    if (s->count == 2) {
        const mwi_vec3 along = mwi_sub(p[1], p[0]);
        return mwi_cross(mwi_cross(along, p[0]), along);
    }
    return p[0];
}

/* Reduces a segment or a triangle to the feature that is nearest to the origin. */
static void reduce_simplex(simplex *s) {
    const mwi_vec3 origin = {0, 0, 0};
    if (s->count == 2) {
        s->weights[1] = mwi_segment_nearest(s->differences[0], s->differences[1], origin);
        s->weights[0] = 1 - s->weights[1];
    } else {
        const mwi_nearest nearest = mwi_triangle_nearest(s->differences, origin);
        memcpy(s->weights, nearest.weights, sizeof s->weights);
    }
    const size_t count = s->count;
    s->count = 0;
    for (size_t i = 0; i < count; i++) {
        s->differences[s->count] = s->differences[i];
        s->seconds[s->count] = s->seconds[i];
        s->weights[s->count] = s->weights[i];
        s->count += s->weights[i] > 0;
    }
    const mwi_vec3 nearest = blend(s, s->differences);
    s->squared_distance = mwi_dot(nearest, nearest);
}

/* The shapes are apart, so the origin is never inside a tetrahedron. False if the distance did not
 * decrease. */
static bool add_point(simplex *s, mwi_vec3 difference, mwi_vec3 second) {
    const simplex before = *s;
    const bool is_full = before.count == 3;
    for (size_t place = is_full ? 0 : before.count; place <= before.count && place < 3; place++) {
        simplex tried = before;
        tried.differences[place] = difference;
        tried.seconds[place] = second;
        tried.count += !is_full;
        reduce_simplex(&tried);
        if (tried.squared_distance < s->squared_distance) {
            *s = tried;
        }
    }
    return s->squared_distance < before.squared_distance;
}

/* As a share of the scale. GJK ends exactly on polytopes, and only converges on a cylinder. */
static double precision_of(const mwi_convex *a, const mwi_convex *b) {
    return a->disc_radius + b->disc_radius > 0 ? 1e-8 : 1e-11;
}

/* Finds the closest points with the second shape moved by `lift`, unless it first finds a gap over
 * `enough`. If the shapes overlap even so, the result is only some direction and the gap along it.
 */
static mwi_separation find_nearest(const mwi_convex *a, const mwi_convex *b, mwi_vec3 lift,
                                   mwi_vec3 normal, double enough, double scale) {
    const double tolerance = precision_of(a, b) * scale;
    simplex s = {.weights = {1}};
    double gap = 0;
    for (size_t step = 0;; step++) {
        const mwi_vec3 second = mwi_convex_support(b, mwi_negate(normal));
        const mwi_vec3 apart = mwi_sub(second, mwi_convex_support(a, normal));
        const mwi_vec3 lifted = mwi_add(apart, lift);
        gap = mwi_dot(apart, normal);
        if (step == 0) {
            s = (simplex){{lifted}, {second}, {1}, 1, mwi_dot(lifted, lifted)};
        } else if (step == MAX_GJK_ITERATIONS || gap > enough ||
                   mwi_dot(mwi_sub(s.differences[0], lifted), normal) < tolerance ||
                   !add_point(&s, lifted, second)) {
            break;
        }
        normal = mwi_unit_or(direction_of(&s), normal);
    }
    return (mwi_separation){normal, gap, blend(&s, s.seconds)};
}

static void try_direction(mwi_separation *best, mwi_vec3 normal, double gap) {
    if (gap > best->gap) {
        best->normal = normal;
        best->gap = gap;
    }
}

/* The gap over a face is at most the height of any one point of the other shape, which rules out
 * most faces with no search for a support point. */
static void try_faces(const mwi_convex *own, const mwi_convex *other, double sign,
                      mwi_separation *best) {
    mwi_vec3 witness = mwi_convex_turn_back(own, mwi_sub(mwi_convex_corner(other, 0), own->origin));
    for (size_t i = 0; i < own->core->face_count; i++) {
        const mwi_polytope_face *face = &own->core->faces[i];
        if (mwi_dot(witness, face->normal) - face->offset > best->gap) {
            const mwi_vec3 normal = mwi_convex_turn(own, face->normal);
            const mwi_vec3 lowest = mwi_convex_support(other, mwi_negate(normal));
            witness = mwi_convex_turn_back(own, mwi_sub(lowest, own->origin));
            try_direction(best, mwi_scale(normal, sign),
                          mwi_dot(witness, face->normal) - face->offset);
        }
    }
}

/* Round shapes have no faces to try, but they have an axis. */
static void try_axes(const mwi_convex *a, const mwi_convex *b, mwi_vec3 between,
                     mwi_separation *best) {
    const mwi_vec3 directions[] = {a->axis, b->axis, mwi_convex_radial(a, between, between),
                                   mwi_convex_radial(b, between, between),
                                   mwi_unit_or(mwi_cross(a->axis, b->axis), between)};
    for (size_t i = 0; i < sizeof directions / sizeof *directions; i++) {
        const mwi_vec3 normal =
            mwi_scale(directions[i], mwi_dot(directions[i], between) < 0 ? -1 : 1);
        if (mwi_dot(normal, normal) > 0) {
            try_direction(best, normal, separation_along(a, b, normal));
        }
    }
}

/* For shapes that overlap along the best direction so far. Most are apart all the same, which plain
 * GJK finds. */
static void search_directions(const mwi_convex *a, const mwi_convex *b, double enough, double scale,
                              mwi_separation *best) {
    const mwi_vec3 between = mwi_unit_or(mwi_sub(b->origin, a->origin), (mwi_vec3){0, 1, 0});
    const mwi_vec3 start = isfinite(best->gap) ? best->normal : between;
    const mwi_separation found =
        find_nearest(a, b, (mwi_vec3){0, 0, 0}, start, mwi_lesser(enough, DEEP * scale), scale);
    try_direction(best, found.normal, found.gap);
    if (best->gap >= 0) {
        return;
    }
    if (mwi_convex_is_round(a) || mwi_convex_is_round(b)) {
        try_axes(a, b, between, best);
    }
    try_faces(a, b, 1, best);
    try_faces(b, a, -1, best);
}

/* Until the end, separations here are between the cores, without their radii. */
mwi_separation mwi_convex_separation(const mwi_convex *a, const mwi_convex *b, mwi_vec3 hint,
                                     double enough, double scale) {
    const double radii = a->radius + b->radius;
    mwi_separation best = {.gap = -HUGE_VAL};
    if (mwi_dot(hint, hint) > 0) {
        try_direction(&best, hint, separation_along(a, b, hint));
    }
    if (best.gap < -DEEP * scale) {
        search_directions(a, b, enough + radii, scale, &best);
    }
    for (size_t i = 0; i < MAX_LIFTS && best.gap - radii <= enough; i++) {
        const double lift = mwi_greater(CLEARANCE * scale - best.gap, 0);
        const mwi_separation found =
            find_nearest(a, b, mwi_scale(best.normal, lift), best.normal, HUGE_VAL, scale);
        const bool is_final = lift == 0 || found.gap < best.gap + 100 * precision_of(a, b) * scale;
        best.point = found.point;
        try_direction(&best, found.normal, found.gap);
        if (is_final) {
            break;
        }
    }
    best.gap -= radii;
    return best;
}
