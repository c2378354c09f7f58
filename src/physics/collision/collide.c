/* From the separating axis of two convex shapes to their contact points. */
#include "physics/collision/collide.h"

#define EDGE_ON_COSINE 0.05 /* below this cosine, a face is edge-on */

enum {
    MAX_ADVANCES = 12
};

typedef struct side {
    const mwi_convex *shape;
    const mwi_polytope_face *face;
    double alignment;
} side;

/* The face whose normal is nearest to the direction. */
static side facing(const mwi_convex *shape, mwi_vec3 direction) {
    const mwi_polytope *core = shape->core;
    const mwi_vec3 local = mwi_convex_turn_back(shape, direction);
    const size_t face = core->normal_blocks != NULL
                            ? mwi_blocks_farthest(core->normal_blocks, core->face_count, local)
                            : mwi_dot(core->faces->normal, local) < 0;
    return (side){shape, &core->faces[face], mwi_dot(core->faces[face].normal, local)};
}

/* The same among the faces at the support point, given the nearest of all. */
static side at_support(side nearest, mwi_vec3 direction) {
    const mwi_polytope *core = nearest.shape->core;
    if (core->is_box || core->fans == NULL || nearest.alignment > 1 - 1e-6) {
        return nearest;
    }
    const mwi_vec3 local = mwi_convex_turn_back(nearest.shape, direction);
    const size_t corner = mwi_polytope_support(core, local);
    side best = {nearest.shape, nearest.face, -HUGE_VAL};
    for (size_t i = core->fan_starts[corner]; i < core->fan_starts[corner + 1]; i++) {
        const mwi_polytope_face *face = &core->faces[core->fans[i]];
        const double alignment = mwi_dot(face->normal, local);
        best.face = alignment > best.alignment ? face : best.face;
        best.alignment = mwi_greater(alignment, best.alignment);
    }
    return best;
}

static void facet_of(side s, mwi_facet *facet) {
    facet->normal = mwi_convex_turn(s.shape, s.face->normal);
    facet->level = s.face->offset + mwi_dot(s.shape->origin, facet->normal);
    facet->count = s.face->count;
    for (size_t i = 0; i < facet->count; i++) {
        facet->points[i] = mwi_convex_corner(s.shape, s.shape->core->loops[s.face->first + i]);
    }
}

void mwi_facet_towards(const mwi_convex *shape, mwi_vec3 direction, mwi_facet *facet) {
    if (mwi_convex_is_round(shape)) {
        mwi_round_facet(shape, direction, facet);
    } else {
        facet_of(at_support(facing(shape, direction), direction), facet);
    }
}

/* False if the shapes meet at edges or corners instead, or only at the faces' boundaries. */
static bool collide_flat(const mwi_convex *a, const mwi_convex *b, const mwi_separation *separation,
                         double slop, size_t clipped[2], mwi_contact_patch *patch) {
    side first = facing(a, separation->normal);
    side second = facing(b, mwi_negate(separation->normal));
    if (mwi_greater(first.alignment, second.alignment) < MWI_FLAT_COSINE) {
        return false;
    }
    first = at_support(first, separation->normal);
    second = at_support(second, mwi_negate(separation->normal));
    const bool base_is_first = first.alignment + 1e-7 >= second.alignment;
    const side base = base_is_first ? first : second;
    const side incident = base_is_first ? second : first;
    if (base.alignment < MWI_FLAT_COSINE) {
        return false;
    }
    const bool is_triangle = base.shape->core->corner_count == 3;
    mwi_facet facets[2];
    facet_of(base, &facets[0]);
    facet_of(incident, &facets[1]);
    const double least =
        mwi_clip_facets(&facets[0], &facets[1], base_is_first, is_triangle ? 0 : slop, patch);
    const bool is_flat = least < separation->gap + 2 * slop;
    clipped[0] = is_flat ? first.face->count : 0;
    clipped[1] = is_flat ? second.face->count : 0;
    return is_flat;
}

static void collide_at_point(const mwi_separation *separation, double radius,
                             mwi_contact_patch *patch) {
    patch->normal = separation->normal;
    patch->count = 1;
    patch->points[0] = (mwi_contact_point){
        mwi_add_scaled(separation->point, separation->normal, -radius), separation->gap};
}

/* Whether `other` overlaps an edge-on face by less than the slop, as a sliding box does the next
 * floor tile. That is not a contact, or the box would catch on every seam (a ghost collision). */
static bool grazes(const mwi_convex *own, const mwi_convex *other, const mwi_separation *separation,
                   double slop) {
    const mwi_polytope *core = own->core;
    const mwi_vec3 normal = mwi_convex_turn_back(own, separation->normal);
    const mwi_vec3 point = mwi_convex_turn_back(own, mwi_sub(separation->point, own->origin));
    uint16_t faces[MWI_MOST_TRIANGLES + 4];
    size_t count = 0;
    if (core->normal_blocks != NULL) {
        count = mwi_blocks_between(core->normal_blocks, core->face_count, normal, -EDGE_ON_COSINE,
                                   EDGE_ON_COSINE, faces);
    } else if (fabs(mwi_dot(core->faces->normal, normal)) < EDGE_ON_COSINE) {
        faces[count++] = 0;
        faces[count++] = 1;
    }
    const double deepest = slop + EDGE_ON_COSINE * fabs(separation->gap);
    for (size_t i = 0; i < count; i++) {
        const mwi_polytope_face *face = &core->faces[faces[i]];
        if (mwi_dot(point, face->normal) - face->offset > -deepest &&
            mwi_convex_gap_over(own, face, other) > -slop) {
            return true;
        }
    }
    return false;
}

static void find_round_points(const mwi_convex *a, const mwi_convex *b,
                              const mwi_separation *separation, double scale,
                              mwi_contact_patch *patch) {
    collide_at_point(separation, b->radius, patch);
    if (!mwi_convex_is_sphere(a) && !mwi_convex_is_sphere(b)) {
        mwi_widen_round_contact(a, b, MWI_SLOP * scale, patch);
    }
    patch->rolls = mwi_convex_rolls(a, patch->normal) || mwi_convex_rolls(b, patch->normal);
}

static void find_points(const mwi_convex *a, const mwi_convex *b, const mwi_separation *separation,
                        double scale, mwi_contact_patch *patch) {
    if (mwi_convex_is_round(a) || mwi_convex_is_round(b)) {
        find_round_points(a, b, separation, scale, patch);
        return;
    }
    const double slop = MWI_SLOP * scale;
    size_t clipped[2] = {0, 0};
    if (!collide_flat(a, b, separation, slop, clipped, patch)) {
        if (grazes(a, b, separation, slop) || grazes(b, a, separation, slop)) {
            *patch = (mwi_contact_patch){.gap = patch->gap};
            return;
        }
        collide_at_point(separation, 0, patch);
    }
    if (a->core->face_count > 6 || b->core->face_count > 6) {
        mwi_collide_support_faces(a, b, scale, clipped, patch);
    }
}

/* Whether the shapes stay separated for the rest of the substep. */
static bool stays_clear(const mwi_separation *separation, const mwi_relative_motion *approach,
                        double left) {
    const double closing = mwi_greater(-mwi_dot(approach->shift, separation->normal), 0);
    return closing * left < separation->gap - approach->padding;
}

/* The fast path for boxes. Returns false if the general path is needed. */
static bool collide_boxes(const mwi_convex *a, const mwi_convex *b,
                          const mwi_relative_motion *approach, double enough,
                          mwi_contact_patch *patch) {
    mwi_separation separation;
    const bool has_point = mwi_boxes_separation(a, b, enough, approach->scale, &separation);
    *patch = (mwi_contact_patch){.normal = separation.normal, .gap = separation.gap};
    if (separation.gap > approach->padding) {
        return stays_clear(&separation, approach, 1);
    }
    if (!has_point) {
        return collide_flat(a, b, &separation, MWI_SLOP * approach->scale, (size_t[2]){0}, patch);
    }
    find_points(a, b, &separation, approach->scale, patch);
    return true;
}

/* Conservative advancement first moves separate shapes to where they would meet. A speculative
 * contact at their present positions would also stop a body that is only passing by. */
void mwi_collide_convex(const mwi_convex *a, const mwi_convex *b,
                        const mwi_relative_motion *approach, mwi_contact_patch *patch) {
    const double enough = mwi_length(approach->shift) + approach->padding;
    if (a->core->is_box && b->core->is_box && collide_boxes(a, b, approach, enough, patch)) {
        return;
    }
    mwi_simplex_cache simplex = patch->simplex;
    mwi_separation separation =
        mwi_convex_separation(a, b, patch->normal, enough, approach->scale, &simplex);
    *patch =
        (mwi_contact_patch){.normal = separation.normal, .gap = separation.gap, .simplex = simplex};
    mwi_convex met = *a;
    double time = 0;
    for (size_t i = 0; i < MAX_ADVANCES && separation.gap > approach->padding; i++) {
        if (stays_clear(&separation, approach, 1 - time)) {
            return;
        }
        time -=
            (separation.gap - approach->padding / 2) / mwi_dot(approach->shift, separation.normal);
        met.origin = mwi_add_scaled(a->origin, approach->shift, -time);
        separation =
            mwi_convex_separation(&met, b, separation.normal, HUGE_VAL, approach->scale, &simplex);
    }
    find_points(&met, b, &separation, approach->scale, patch);
    for (size_t i = 0; i < patch->count; i++) {
        patch->points[i].gap -= time * mwi_dot(approach->shift, patch->normal);
    }
}

void mwi_clip_to_face(const mwi_convex *a, mwi_vec3 normal, const mwi_convex *b,
                      mwi_contact_patch *patch) {
    mwi_facet base;
    mwi_facet incident;
    mwi_facet_towards(a, normal, &base);
    mwi_facet_towards(b, mwi_negate(normal), &incident);
    patch->gap = mwi_clip_facets(&base, &incident, true, 0, patch);
}

void mwi_collide_ground(double height, const mwi_convex *b, const mwi_relative_motion *approach,
                        mwi_contact_patch *patch) {
    const mwi_vec3 down = {0, -1, 0};
    const double lowest = mwi_convex_support(b, down).y - b->radius;
    *patch = (mwi_contact_patch){.normal = mwi_negate(down), .gap = lowest - height};
    if (patch->gap + mwi_lesser(approach->shift.y, 0) > approach->padding) {
        return;
    }

    /* A box's lowest face, or else all points that may reach the ground. */
    mwi_facet bottom;
    if (b->core->is_box || mwi_convex_is_round(b)) {
        mwi_facet_towards(b, down, &bottom);
    } else {
        for (bottom.count = 0; bottom.count < b->core->corner_count; bottom.count++) {
            bottom.points[bottom.count] = mwi_convex_corner(b, bottom.count);
        }
    }
    const double highest =
        b->core->is_box ? HUGE_VAL : lowest + approach->padding + fabs(approach->shift.y);
    mwi_contact_point points[MWI_MOST_CORNERS];
    size_t count = 0;
    for (size_t i = 0; i < bottom.count; i++) {
        points[count] = (mwi_contact_point){bottom.points[i], bottom.points[i].y - height};
        count += bottom.points[i].y <= highest;
    }
    mwi_reduce_contacts(patch, points, count);
    patch->rolls = mwi_convex_rolls(b, down);
}
