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

/* Of the Minkowski difference: a point of the second shape minus a point of the first. */
typedef struct vertex {
    mwi_vec3 difference;
    mwi_vec3 second;
    uint8_t corners[2];
} vertex;

typedef struct simplex {
    vertex vertices[3];
    double weights[3];
    size_t count;
    double squared_distance;
} simplex;

static vertex support_vertex(const mwi_convex *a, const mwi_convex *b, mwi_vec3 normal) {
    const size_t corners[] = {mwi_convex_farthest(a, normal),
                              mwi_convex_farthest(b, mwi_negate(normal))};
    const mwi_vec3 second = mwi_convex_support_at(b, corners[1], mwi_negate(normal));
    return (vertex){mwi_sub(second, mwi_convex_support_at(a, corners[0], normal)),
                    second,
                    {(uint8_t)corners[0], (uint8_t)corners[1]}};
}

static double separation_along(const mwi_convex *a, const mwi_convex *b, mwi_vec3 normal) {
    return mwi_dot(normal, support_vertex(a, b, normal).difference);
}

static mwi_vec3 point_on_second(const simplex *s) {
    mwi_vec3 sum = {0, 0, 0};
    for (size_t i = 0; i < s->count; i++) {
        sum = mwi_add_scaled(sum, s->vertices[i].second, s->weights[i]);
    }
    return sum;
}

/* The search direction comes from the simplex's edges where it can, since a short vector to the
 * simplex has lost most of its precision. */
static mwi_vec3 direction_of(const simplex *s) {
    const mwi_vec3 first = s->vertices[0].difference;
    if (s->count == 3) {
        const mwi_vec3 normal =
            mwi_triangle_cross(first, s->vertices[1].difference, s->vertices[2].difference);
        return mwi_dot(normal, first) < 0 ? mwi_negate(normal) : normal;
    }
    if (s->count == 2) {
        const mwi_vec3 along = mwi_sub(s->vertices[1].difference, first);
        return mwi_cross(mwi_cross(along, first), along);
    }
    return first;
}

/* The barycentric weights of the origin's foot on a triangle. False if that is outside it. */
static bool weigh_inside(const mwi_vec3 p[3], double weights[3]) {
    const mwi_vec3 edges[] = {mwi_sub(p[1], p[0]), mwi_sub(p[2], p[0])};
    const mwi_vec3 normal = mwi_cross(edges[0], edges[1]);
    const double squared = mwi_dot(normal, normal);
    const mwi_vec3 across = mwi_cross(normal, p[0]);
    const double parts[] = {mwi_dot(across, edges[1]), mwi_dot(across, edges[0])};
    if (!(parts[0] < 0 && parts[1] > 0 && parts[1] - parts[0] < squared)) {
        return false;
    }
    weights[1] = -parts[0] / squared;
    weights[2] = parts[1] / squared;
    weights[0] = 1 - weights[1] - weights[2];
    return true;
}

/* Weighs the point of a simplex that is nearest to the origin, and returns its squared distance. */
static double weigh(const mwi_vec3 p[3], size_t count, double weights[3]) {
    const mwi_vec3 origin = {0, 0, 0};
    if (count < 3) {
        weights[1] = count == 2 ? mwi_segment_nearest(p[0], p[1], origin) : 0;
        weights[0] = 1 - weights[1];
    } else if (!weigh_inside(p, weights)) {
        memcpy(weights, mwi_triangle_nearest(p, origin).weights, 3 * sizeof *weights);
    }
    mwi_vec3 nearest = origin;
    for (size_t i = 0; i < count; i++) {
        nearest = mwi_add_scaled(nearest, p[i], weights[i]);
    }
    return mwi_dot(nearest, nearest);
}

static void drop_unweighted(simplex *s) {
    const size_t count = s->count;
    s->count = 0;
    for (size_t i = 0; i < count; i++) {
        s->vertices[s->count] = s->vertices[i];
        s->weights[s->count] = s->weights[i];
        s->count += s->weights[i] > 0;
    }
}

static void load_differences(const simplex *s, mwi_vec3 p[3]) {
    for (size_t i = 0; i < 3; i++) {
        p[i] = s->vertices[i < s->count ? i : 0].difference;
    }
}

/* The shapes are apart, so the origin is never inside a tetrahedron. False if the distance did not
 * decrease. */
static bool add_vertex(simplex *s, const vertex *added) {
    const size_t count = s->count < 3 ? s->count + 1 : 3;
    size_t best = 3;
    for (size_t place = s->count % 3; place < count; place++) {
        mwi_vec3 p[3];
        double weights[3] = {0};
        load_differences(s, p);
        p[place] = added->difference;
        const double squared_distance = weigh(p, count, weights);
        if (squared_distance < s->squared_distance) {
            s->squared_distance = squared_distance;
            memcpy(s->weights, weights, sizeof weights);
            best = place;
        }
    }
    if (best == 3) {
        return false;
    }
    s->vertices[best] = *added;
    s->count = count;
    drop_unweighted(s);
    return true;
}

/* The cached corners as they lie now, with the second shape moved by `lift`. */
static void restore(const mwi_convex *a, const mwi_convex *b, const mwi_simplex_cache *cache,
                    mwi_vec3 lift, simplex *s) {
    s->count = cache->count;
    for (size_t i = 0; i < s->count; i++) {
        const uint8_t *corners = cache->corners[i];
        const mwi_vec3 second = mwi_convex_corner(b, corners[1]);
        const mwi_vec3 apart = mwi_sub(second, mwi_convex_corner(a, corners[0]));
        s->vertices[i] = (vertex){mwi_add(apart, lift), second, {corners[0], corners[1]}};
    }
    if (s->count > 0) {
        mwi_vec3 p[3];
        load_differences(s, p);
        s->squared_distance = weigh(p, s->count, s->weights);
        drop_unweighted(s);
    }
}

/* A point of a cylinder's rim is no corner, so it cannot be kept. */
static void remember(const mwi_convex *a, const mwi_convex *b, const simplex *s,
                     mwi_simplex_cache *cache) {
    cache->count = a->disc_radius + b->disc_radius > 0 ? 0 : (uint8_t)s->count;
    for (size_t i = 0; i < s->count; i++) {
        memcpy(cache->corners[i], s->vertices[i].corners, sizeof cache->corners[i]);
    }
}

/* As a share of the scale. GJK ends exactly on polytopes, and only converges on a cylinder. */
static double precision_of(const mwi_convex *a, const mwi_convex *b) {
    return a->disc_radius + b->disc_radius > 0 ? 1e-8 : 1e-11;
}

/* Finds the closest points with the second shape moved by `lift`, unless it first finds a gap over
 * `enough`. If the shapes overlap even so, the result is only some direction and the gap along it.
 */
static mwi_separation find_nearest(const mwi_convex *a, const mwi_convex *b, mwi_vec3 lift,
                                   mwi_vec3 normal, double enough, double scale,
                                   mwi_simplex_cache *cache) {
    const double tolerance = precision_of(a, b) * scale;
    simplex s;
    restore(a, b, cache, lift, &s);
    double gap = 0;
    for (size_t step = 0;; step++) {
        normal = s.count > 0 ? mwi_unit_or(direction_of(&s), normal) : normal;
        vertex added = support_vertex(a, b, normal);
        gap = mwi_dot(added.difference, normal);
        added.difference = mwi_add(added.difference, lift);
        if (s.count == 0) {
            s = (simplex){{added}, {1}, 1, mwi_dot(added.difference, added.difference)};
        } else if (step == MAX_GJK_ITERATIONS || gap > enough ||
                   mwi_dot(mwi_sub(s.vertices[0].difference, added.difference), normal) <
                       tolerance ||
                   !add_vertex(&s, &added)) {
            break;
        }
    }
    remember(a, b, &s, cache);
    return (mwi_separation){normal, gap, point_on_second(&s)};
}

/* True if the cached corners are still the nearest, or still the least way out of a shallow
 * overlap. One search for support points tells. Otherwise `best` is only some direction. */
static bool confirm_cache(const mwi_convex *a, const mwi_convex *b, mwi_vec3 hint, double scale,
                          const mwi_simplex_cache *cache, mwi_separation *best) {
    simplex s;
    restore(a, b, cache, (mwi_vec3){0, 0, 0}, &s);
    if (s.count == 0) {
        return false;
    }
    mwi_vec3 normal = direction_of(&s);
    if (mwi_dot(normal, hint) < 0 && s.count == 3) {
        normal = mwi_negate(normal);
    }
    if (!(mwi_dot(normal, hint) > 0)) {
        return false;
    }
    normal = mwi_unit_or(normal, hint);
    *best = (mwi_separation){normal, separation_along(a, b, normal), point_on_second(&s)};
    return best->gap >= -DEEP * scale &&
           mwi_dot(s.vertices[0].difference, normal) - best->gap < precision_of(a, b) * scale;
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
                              mwi_simplex_cache *cache, mwi_separation *best) {
    const mwi_vec3 between = mwi_unit_or(mwi_sub(b->origin, a->origin), (mwi_vec3){0, 1, 0});
    const mwi_vec3 start = isfinite(best->gap) ? best->normal : between;
    const mwi_separation found = find_nearest(a, b, (mwi_vec3){0, 0, 0}, start,
                                              mwi_lesser(enough, DEEP * scale), scale, cache);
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

/* Lifts the second shape clear along the best direction, again and again while that improves. */
static void refine(const mwi_convex *a, const mwi_convex *b, double enough, double scale,
                   mwi_simplex_cache *cache, mwi_separation *best) {
    for (size_t i = 0; i < MAX_LIFTS && best->gap <= enough; i++) {
        const double lift = mwi_greater(CLEARANCE * scale - best->gap, 0);
        const mwi_separation found =
            find_nearest(a, b, mwi_scale(best->normal, lift), best->normal, HUGE_VAL, scale, cache);
        const bool is_final = lift == 0 || found.gap < best->gap + 100 * precision_of(a, b) * scale;
        best->point = found.point;
        try_direction(best, found.normal, found.gap);
        if (is_final) {
            break;
        }
    }
}

/* Until the end, separations here are between the cores, without their radii. */
mwi_separation mwi_convex_separation(const mwi_convex *a, const mwi_convex *b, mwi_vec3 hint,
                                     double enough, double scale, mwi_simplex_cache *cache) {
    const double radii = a->radius + b->radius;
    mwi_separation best = {.gap = -HUGE_VAL};
    if (!confirm_cache(a, b, hint, scale, cache, &best)) {
        if (mwi_dot(hint, hint) > 0 && best.gap < CLEARANCE * scale) {
            try_direction(&best, hint, separation_along(a, b, hint));
        }
        if (best.gap < -DEEP * scale) {
            search_directions(a, b, enough + radii, scale, cache, &best);
        }
        refine(a, b, enough + radii, scale, cache, &best);
    }
    best.gap -= radii;
    return best;
}
