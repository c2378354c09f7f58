/* Constraint planes that preserve feature edges: borders, seams and creases (Garland and Heckbert,
 * 1997). */
#include "base/sort.h"
#include "mesh/simplify/simplifier.h"

/* The weight of each kind, relative to a face as wide as the edge is long. */
#define BORDER_WEIGHT 4.0
#define SEAM_WEIGHT 1.0
#define CREASE_WEIGHT 0.25

typedef struct mwi_fan_face {
    uint32_t corner;
    mwi_vec3 normal; /* unit, or zero */
} mwi_fan_face;

typedef struct stiffness {
    double of_shape; /* as a border or a crease */
    double of_seam;
} stiffness;

/* A side is a half-edge that starts or ends at the point. Its key is the neighbour, and its value
 * is twice the face's place in the fan, plus 1 if it is incoming. */
static const mwi_fan_face *face_of(const mwi_feature_edge_finder *finder, uint64_t side) {
    return &finder->faces.items[(uint32_t)side / 2];
}

static uint32_t far_corner(const mwi_feature_edge_finder *finder, uint64_t side) {
    const uint32_t corner = face_of(finder, side)->corner;
    return side % 2 == 0 ? mwi_next_corner(corner) : mwi_previous_corner(corner);
}

static bool same_chart(const mwi_simplifier *s, uint32_t one, uint32_t other) {
    const uint32_t first = s->corner_wedges[one];
    const uint32_t second = s->corner_wedges[other];
    return first == second || s->original.charts[first] == s->original.charts[second];
}

/* Returns the stiffness of the edge that these sides make, and sets the point's flags by it. */
static stiffness classify_edge(const mwi_feature_edge_finder *finder, const uint64_t *sides,
                               size_t count, uint8_t *flags) {
    const mwi_simplifier *s = finder->s;
    if (count == 1) {
        *flags |= MWI_POINT_BORDER | MWI_POINT_IRREGULAR;
        *flags |= s->opts->lock_borders ? MWI_POINT_LOCKED : 0;
        return (stiffness){BORDER_WEIGHT, 0};
    }
    const mwi_fan_face *one = face_of(finder, sides[0]);
    const mwi_fan_face *other = face_of(finder, sides[1]);
    const bool in_step = (sides[0] + sides[1]) % 2 == 1;
    const bool seam = !same_chart(s, one->corner, other->corner) ||
                      !same_chart(s, far_corner(finder, sides[0]), far_corner(finder, sides[1]));
    const double cosine = mwi_dot(one->normal, other->normal) * (in_step ? 1 : -1);
    const bool has_faces =
        mwi_dot(one->normal, one->normal) * mwi_dot(other->normal, other->normal) > 0;
    const bool crease = count > 2 || (has_faces && cosine < finder->crease_cosine);
    const bool locked = (seam && s->opts->lock_seams) || (crease && s->opts->lock_creases);
    *flags |= count > 2 || !in_step ? MWI_POINT_IRREGULAR : 0;
    *flags |= locked ? MWI_POINT_LOCKED : 0;
    return (stiffness){crease * CREASE_WEIGHT, seam * SEAM_WEIGHT};
}

/* A line is held by planes through it, at right angles to its faces. */
static void add_planes(const mwi_feature_edge_finder *finder, uint32_t point) {
    const mwi_simplifier *s = finder->s;
    const uint64_t *sides = finder->sides.items;
    const mwi_simplifier *to = finder->to;
    const uint32_t own = point - to->first_point;
    const double scale = finder->scale;
    for (size_t first = 0, end = 0; first < finder->sides.count; first = end) {
        while (end < finder->sides.count && mwi_key_of(sides[end]) == mwi_key_of(sides[first])) {
            end++;
        }
        const stiffness held = classify_edge(finder, sides + first, end - first, &to->flags[own]);
        const double total = held.of_shape + held.of_seam;
        for (size_t i = first; total > 0 && i < end; i++) {
            const mwi_vec3 along = mwi_sub(s->positions[mwi_key_of(sides[i])], s->positions[point]);
            const mwi_vec3 across = mwi_unit(mwi_cross(along, face_of(finder, sides[i])->normal));
            const double weight = mwi_face_weight(scale, mwi_dot(along, along)) * scale * scale;
            mwi_quadric_add_square(&to->summaries[own].quadric, across, total * weight);
            if (to->flags[own] & MWI_POINT_SEAM) {
                mwi_quadric_add_square(&to->seams[own], across, held.of_seam * weight);
            }
        }
    }
}

bool mwi_add_edge_constraints(mwi_job *job, mwi_feature_edge_finder *finder, uint32_t point) {
    const mwi_simplifier *s = finder->s;
    const uint32_t *corners = s->fans.corners + s->fans.starts[point];
    const size_t count = mwi_fan_size(&s->fans, point);
    finder->sides.count = 0;
    if (!MWI_RESERVE(job, &finder->faces, count) || !MWI_RESERVE(job, &finder->sides, 4 * count)) {
        return false;
    }
    uint64_t *sides = finder->sides.items;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t next = s->corner_points[mwi_next_corner(corners[i])];
        const uint32_t last = s->corner_points[mwi_previous_corner(corners[i])];
        const mwi_vec3 normal =
            mwi_triangle_cross(s->positions[point], s->positions[next], s->positions[last]);
        finder->faces.items[i] = (mwi_fan_face){corners[i], mwi_unit(normal)};
        sides[finder->sides.count++] = mwi_keyed(next, 2 * i);
        sides[finder->sides.count++] = mwi_keyed(last, 2 * i + 1);
    }
    mwi_sort_keyed(sides, sides + 2 * count, 2 * count);
    add_planes(finder, point);
    return true;
}
