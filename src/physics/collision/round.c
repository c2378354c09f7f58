/* Contact points of capsules and cylinders. Their facets are made anew for each direction, with a
 * point exactly where the shape reaches farthest, so they roll as true circles and not as prisms.
 */
#include "physics/collision/collide.h"

#define CAP_COSINE 0.7      /* nearer to the axis than this, a cylinder offers its cap */
#define STANDING_SINE 0.002 /* a cylinder that leans less stands on its cap */
#define PARALLEL_SINE 0.1   /* segments that cross at less lie along each other */

enum {
    CAP_POINTS = 16
};

/* Of a sixteenth of a turn. */
#define STEP_COSINE 0.9238795325112867
#define STEP_SINE 0.3826834323650898

bool mwi_convex_rolls(const mwi_convex *shape, mwi_vec3 normal) {
    return shape->radius > 0 ||
           (shape->disc_radius > 0 && mwi_length(mwi_cross(shape->axis, normal)) > STANDING_SINE);
}

static void make_cap(const mwi_convex *shape, mwi_vec3 direction, mwi_facet *facet) {
    const bool is_top = mwi_dot(shape->axis, direction) > 0;
    const mwi_vec3 center = mwi_convex_corner(shape, is_top);
    facet->normal = is_top ? shape->axis : mwi_negate(shape->axis);
    facet->level = mwi_dot(center, facet->normal);
    facet->count = CAP_POINTS;
    mwi_vec3 spoke = mwi_convex_radial(shape, direction, mwi_perpendicular(shape->axis));
    for (size_t i = 0; i < CAP_POINTS; i++) {
        facet->points[i] = mwi_add_scaled(center, spoke, shape->disc_radius);
        spoke = mwi_add_scaled(mwi_scale(spoke, STEP_COSINE), mwi_cross(facet->normal, spoke),
                               STEP_SINE);
    }
}

void mwi_round_facet(const mwi_convex *shape, mwi_vec3 direction, mwi_facet *facet) {
    mwi_vec3 outwards = mwi_scale(direction, shape->radius);
    if (shape->disc_radius > 0) {
        if (fabs(mwi_dot(shape->axis, direction)) > CAP_COSINE) {
            make_cap(shape, direction, facet);
            return;
        }
        outwards = mwi_scale(mwi_convex_radial(shape, direction, direction), shape->disc_radius);
    }
    facet->normal = (mwi_vec3){0, 0, 0};
    facet->level = 0;
    facet->count = shape->core->corner_count;
    for (size_t i = 0; i < facet->count; i++) {
        facet->points[i] = mwi_add(mwi_convex_corner(shape, i), outwards);
    }
}

/* The face's normal is exact where GJK's is not, so the other facet is made for that one. */
static bool lie_on_face(const mwi_facet *base, const mwi_convex *other, bool base_is_first,
                        double slop, mwi_contact_patch *patch) {
    mwi_facet incident;
    mwi_facet_towards(other, mwi_negate(base->normal), &incident);
    mwi_contact_patch flat = *patch;
    if (mwi_clip_facets(base, &incident, base_is_first, 0, &flat) >= patch->gap + slop / 4) {
        return false;
    }
    *patch = flat;
    return true;
}

typedef struct segment {
    mwi_vec3 start;
    mwi_vec3 along;
} segment;

/* The edge of a facet whose middle is farthest along a direction. */
static segment leading_edge(const mwi_facet *facet, mwi_vec3 direction) {
    segment best = {0};
    double farthest = -HUGE_VAL;
    for (size_t i = 0; i < facet->count; i++) {
        const mwi_vec3 next = facet->points[(i + 1) % facet->count];
        const double reach = mwi_dot(mwi_add(facet->points[i], next), direction);
        if (reach > farthest) {
            farthest = reach;
            best = (segment){facet->points[i], mwi_sub(next, facet->points[i])};
        }
    }
    return best;
}

/* Adds the ends of the stretch over which two edges run side by side. Where they part sideways,
 * the surfaces curve away, which is counted as for a circle of radius `bend`. */
static void lie_along(segment first, segment second, double bend, double slop,
                      mwi_contact_patch *patch) {
    const mwi_vec3 sideways = mwi_unit_or(mwi_cross(patch->normal, first.along), patch->normal);
    const mwi_vec3 forwards = mwi_cross(sideways, patch->normal);
    const double length = mwi_dot(first.along, forwards);
    const double run = mwi_dot(second.along, forwards);
    if (length <= slop || fabs(run) <= slop ||
        fabs(mwi_dot(second.along, sideways)) > PARALLEL_SINE * fabs(run)) {
        return;
    }
    const double start = mwi_dot(mwi_sub(second.start, first.start), forwards);
    const double ends[] = {mwi_greater(mwi_lesser(start, start + run), 0),
                           mwi_lesser(mwi_greater(start, start + run), length)};
    const mwi_contact_point nearest = patch->points[0];
    if (ends[1] - ends[0] <= slop) {
        return;
    }
    double least = HUGE_VAL;
    for (size_t i = 0; i < 2; i++) {
        const mwi_vec3 at = mwi_add_scaled(second.start, second.along, (ends[i] - start) / run);
        const mwi_vec3 apart =
            mwi_sub(at, mwi_add_scaled(first.start, first.along, ends[i] / length));
        const double aside = mwi_dot(apart, sideways);
        const double gap = mwi_dot(apart, patch->normal) + aside * aside / (2 * bend);
        patch->points[i] = (mwi_contact_point){at, mwi_greater(gap, nearest.gap)};
        least = mwi_lesser(gap, least);
    }
    patch->points[2] = nearest;
    patch->count = least < nearest.gap + slop / 4 ? 2 : 3;
}

void mwi_widen_round_contact(const mwi_convex *a, const mwi_convex *b, double slop,
                             mwi_contact_patch *patch) {
    const mwi_vec3 back = mwi_negate(patch->normal);
    mwi_facet first;
    mwi_facet second;
    mwi_facet_towards(a, patch->normal, &first);
    mwi_facet_towards(b, back, &second);
    const double alignments[] = {mwi_dot(first.normal, patch->normal),
                                 mwi_dot(second.normal, back)};
    const bool base_is_first = alignments[0] + 1e-7 >= alignments[1];
    if (alignments[!base_is_first] >= MWI_FLAT_COSINE &&
        lie_on_face(base_is_first ? &first : &second, base_is_first ? b : a, base_is_first, slop,
                    patch)) {
        return;
    }
    const bool on_rim =
        (a->disc_radius > 0 && first.count > 2) || (b->disc_radius > 0 && second.count > 2);
    if (!on_rim) {
        const double bend = a->radius + a->disc_radius + b->radius + b->disc_radius;
        lie_along(leading_edge(&first, patch->normal), leading_edge(&second, back), bend, slop,
                  patch);
    }
}
