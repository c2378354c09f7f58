/* From the separating axis of two convex shapes to their contact points, by clipping the incident
 * face against the reference face (Sutherland-Hodgman). */
#include "physics/collision/collide.h"

/* The cosine of the angle within which a face counts as lying flat. */
#define FLAT_COSINE 0.9995
#define EDGE_ON_COSINE 0.05 /* below this cosine, a face is edge-on */

enum {
    MAX_ADVANCES = 12,
    MAX_POINTS = 2 * MWI_MOST_CORNERS
};

typedef struct polygon {
    mwi_vec3 points[MAX_POINTS];
    size_t count;
} polygon;

typedef struct side {
    const mwi_convex *shape;
    const mwi_polytope_face *face;
    double alignment;
} side;

/* The face at the support point whose normal is nearest to the direction. */
static side side_towards(const mwi_convex *shape, mwi_vec3 direction) {
    const mwi_polytope *core = shape->core;
    const mwi_vec3 local = mwi_convex_turn_back(shape, direction);
    const int corner = (int)mwi_polytope_support(core, local);
    const double surely = core->is_box ? 0 : 1 - 1e-6; /* implies the face has that corner */
    side best = {shape, core->faces, -HUGE_VAL};
    for (const mwi_polytope_face *face = core->faces; face < core->faces + core->face_count;
         face++) {
        const double alignment = mwi_dot(face->normal, local);
        if (alignment > mwi_greater(best.alignment, 0) &&
            (alignment > surely || memchr(core->loops + face->first, corner, face->count))) {
            best = (side){shape, face, alignment};
        }
    }
    return best;
}

static mwi_vec3 corner_of(side s, size_t index) {
    return mwi_convex_corner(s.shape, s.shape->core->loops[s.face->first + index]);
}

/* Clips the polygon to the half-space that ends at `limit` along `outwards`. */
static void clip(const polygon *from, mwi_vec3 outwards, double limit, polygon *to) {
    to->count = 0;
    mwi_vec3 last = from->points[from->count - 1];
    double last_height = mwi_dot(last, outwards) - limit;
    for (size_t i = 0; i < from->count && to->count + 2 <= MAX_POINTS; i++) {
        const mwi_vec3 point = from->points[i];
        const double height = mwi_dot(point, outwards) - limit;
        if ((height > 0) != (last_height > 0)) {
            const double share = last_height / (last_height - height);
            to->points[to->count++] = mwi_add_scaled(last, mwi_sub(point, last), share);
        }
        if (height <= 0) {
            to->points[to->count++] = point;
        }
        last = point;
        last_height = height;
    }
}

/* The part of one face that overlaps another, more than `inset` inside its boundary. */
static const polygon *part_over(side incident, side base, double inset, polygon work[2]) {
    work[0].count = incident.face->count;
    for (size_t i = 0; i < incident.face->count; i++) {
        work[0].points[i] = corner_of(incident, i);
    }
    const mwi_vec3 normal = mwi_convex_turn(base.shape, base.face->normal);
    mwi_vec3 from = corner_of(base, base.face->count - 1);
    size_t edge = 0;
    for (; edge < base.face->count && work[edge % 2].count > 0; edge++) {
        const mwi_vec3 to = corner_of(base, edge);
        const mwi_vec3 outwards = mwi_unit(mwi_cross(mwi_sub(to, from), normal));
        clip(&work[edge % 2], outwards, mwi_dot(from, outwards) - inset, &work[1 - edge % 2]);
        from = to;
    }
    return &work[edge % 2];
}

/* Returns the minimum separation of the points. */
static double collide_faces(side base, side incident, bool base_is_first, double inset,
                            mwi_contact_patch *patch) {
    polygon work[2];
    const polygon *part = part_over(incident, base, inset, work);
    const mwi_vec3 normal = mwi_convex_turn(base.shape, base.face->normal);
    const double level = base.face->offset + mwi_dot(base.shape->origin, normal);
    mwi_contact_point points[MAX_POINTS];
    double least = HUGE_VAL;
    for (size_t i = 0; i < part->count; i++) {
        const double gap = mwi_dot(part->points[i], normal) - level;
        points[i] = (mwi_contact_point){
            mwi_add_scaled(part->points[i], normal, base_is_first ? 0 : -gap), gap};
        least = mwi_lesser(gap, least);
    }
    patch->normal = base_is_first ? normal : mwi_negate(normal);
    mwi_reduce_contacts(patch, points, part->count);
    return least;
}

/* False if the shapes meet at edges or corners instead, or only at the faces' boundaries. */
static bool collide_flat(const mwi_convex *a, const mwi_convex *b, const mwi_separation *separation,
                         double slop, mwi_contact_patch *patch) {
    const side first = side_towards(a, separation->normal);
    const side second = side_towards(b, mwi_negate(separation->normal));
    const bool base_is_first = first.alignment + 1e-7 >= second.alignment;
    const side base = base_is_first ? first : second;
    const side incident = base_is_first ? second : first;
    if (base.alignment < FLAT_COSINE) {
        return false;
    }
    const bool is_triangle = base.shape->core->corner_count == 3;
    const double least =
        collide_faces(base, incident, base_is_first, is_triangle ? 0 : slop, patch);
    return least < separation->gap + 2 * slop;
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
static bool grazes(const mwi_convex *own, const mwi_convex *other, mwi_vec3 normal, double slop) {
    const mwi_vec3 local = mwi_convex_turn_back(own, normal);
    for (size_t i = 0; i < own->core->face_count; i++) {
        const mwi_polytope_face *face = &own->core->faces[i];
        if (fabs(mwi_dot(face->normal, local)) < EDGE_ON_COSINE &&
            mwi_convex_gap_over(own, face, other) > -slop) {
            return true;
        }
    }
    return false;
}

static void find_points(const mwi_convex *a, const mwi_convex *b, const mwi_separation *separation,
                        double scale, mwi_contact_patch *patch) {
    const double slop = MWI_SLOP * scale;
    const bool is_round = a->radius > 0 || b->radius > 0;
    if (!is_round && collide_flat(a, b, separation, slop, patch)) {
        return;
    }
    if (!is_round &&
        (grazes(a, b, separation->normal, slop) || grazes(b, a, separation->normal, slop))) {
        *patch = (mwi_contact_patch){.gap = patch->gap};
        return;
    }
    collide_at_point(separation, b->radius, patch);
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
        return collide_flat(a, b, &separation, MWI_SLOP * approach->scale, patch);
    }
    find_points(a, b, &separation, approach->scale, patch);
    return true;
}

static bool has_small_faces(const mwi_convex *a, const mwi_convex *b) {
    const bool is_round = a->radius > 0 || b->radius > 0;
    return !is_round && (a->core->face_count > 6 || b->core->face_count > 6);
}

/* Conservative advancement first moves separate shapes to where they would meet. A speculative
 * contact at their present positions would also stop a body that is only passing by. */
void mwi_collide_convex(const mwi_convex *a, const mwi_convex *b,
                        const mwi_relative_motion *approach, mwi_contact_patch *patch) {
    const double enough = mwi_length(approach->shift) + approach->padding;
    if (a->core->is_box && b->core->is_box && collide_boxes(a, b, approach, enough, patch)) {
        return;
    }
    mwi_separation separation = mwi_convex_separation(a, b, patch->normal, enough, approach->scale);
    *patch = (mwi_contact_patch){.normal = separation.normal, .gap = separation.gap};
    mwi_convex met = *a;
    double time = 0;
    for (size_t i = 0; i < MAX_ADVANCES && separation.gap > approach->padding; i++) {
        if (stays_clear(&separation, approach, 1 - time)) {
            return;
        }
        time -=
            (separation.gap - approach->padding / 2) / mwi_dot(approach->shift, separation.normal);
        met.origin = mwi_add_scaled(a->origin, approach->shift, -time);
        separation = mwi_convex_separation(&met, b, separation.normal, HUGE_VAL, approach->scale);
    }
    find_points(&met, b, &separation, approach->scale, patch);
    if (patch->count > 0 && has_small_faces(a, b)) {
        mwi_collide_support_faces(&met, b, approach->scale, patch);
    }
    for (size_t i = 0; i < patch->count; i++) {
        patch->points[i].gap -= time * mwi_dot(approach->shift, patch->normal);
    }
}

void mwi_clip_to_face(const mwi_convex *a, mwi_vec3 normal, const mwi_convex *b,
                      mwi_contact_patch *patch) {
    patch->gap =
        collide_faces(side_towards(a, normal), side_towards(b, mwi_negate(normal)), true, 0, patch);
}

void mwi_collide_ground(double height, const mwi_convex *b, const mwi_relative_motion *approach,
                        mwi_contact_patch *patch) {
    const mwi_vec3 down = {0, -1, 0};
    const mwi_vec3 lowest = mwi_add_scaled(mwi_convex_support(b, down), down, b->radius);
    *patch = (mwi_contact_patch){.normal = mwi_negate(down), .gap = lowest.y - height};
    if (patch->gap + mwi_lesser(approach->shift.y, 0) > approach->padding) {
        return;
    }

    /* A box's lowest face, or else all corners that may reach the ground. */
    mwi_contact_point points[MWI_MOST_CORNERS];
    size_t count = 0;
    const mwi_polytope_face *bottom = b->core->is_box ? side_towards(b, down).face : NULL;
    for (size_t i = 0; i < (bottom != NULL ? bottom->count : b->core->corner_count); i++) {
        const size_t corner = bottom != NULL ? b->core->loops[bottom->first + i] : i;
        const mwi_vec3 at = mwi_add_scaled(mwi_convex_corner(b, corner), down, b->radius);
        points[count] = (mwi_contact_point){at, at.y - height};
        count += bottom != NULL || at.y <= lowest.y + approach->padding + fabs(approach->shift.y);
    }
    mwi_reduce_contacts(patch, points, count);
}

/* Contact reduction to four points: the deepest, and then those that span the largest area. */

/* The score penalty for each unit of separation, against distance from the other points. With a far
 * lower penalty, a rough body keeps tipping onto its rim, sinking in the middle and being pushed
 * out again. */
#define GAP_PENALTY 150.0

/* Among points that are level to within this slope, the first choice is on the rim. */
#define LEVEL_SLOPE 0.002

/* Scores a point by how much it would extend those already chosen. */
static double score_of(const mwi_contact_patch *patch, mwi_vec3 middle, mwi_vec3 at) {
    const mwi_contact_point *chosen = patch->points;
    if (patch->count == 0) {
        return GAP_PENALTY * LEVEL_SLOPE * mwi_length(mwi_sub(at, middle));
    }
    if (patch->count == 1) {
        return mwi_length(mwi_sub(at, chosen[0].at));
    }
    const mwi_vec3 third = patch->count == 3 ? chosen[2].at : at;
    const double winding =
        mwi_dot(mwi_triangle_cross(chosen[0].at, chosen[1].at, third), patch->normal);
    double outside = -HUGE_VAL;
    for (size_t i = 0; i < patch->count; i++) {
        const mwi_vec3 edge = mwi_unit(mwi_sub(chosen[(i + 1) % patch->count].at, chosen[i].at));
        const double left = mwi_dot(mwi_cross(edge, mwi_sub(at, chosen[i].at)), patch->normal);
        outside = mwi_greater(winding < 0 ? left : -left, outside);
    }
    return outside;
}

static bool is_among(const size_t *indices, size_t count, size_t index) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= indices[i] == index;
    }
    return found;
}

static void reduce_contacts(mwi_contact_patch *patch, const mwi_contact_point *points,
                            size_t count) {
    mwi_vec3 middle = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        middle = mwi_add_scaled(middle, points[i].at, 1 / (double)count);
    }
    size_t chosen[MWI_MANIFOLD_POINTS] = {0};
    for (patch->count = 0; patch->count < MWI_MANIFOLD_POINTS; patch->count++) {
        double best = -HUGE_VAL;
        for (size_t i = 0; i < count; i++) {
            const double score =
                score_of(patch, middle, points[i].at) - GAP_PENALTY * points[i].gap;
            if (score > best && !is_among(chosen, patch->count, i)) {
                best = score;
                chosen[patch->count] = i;
            }
        }
        patch->points[patch->count] = points[chosen[patch->count]];
    }
}

void mwi_reduce_contacts(mwi_contact_patch *patch, const mwi_contact_point *points, size_t count) {
    if (count > MWI_MANIFOLD_POINTS) {
        reduce_contacts(patch, points, count);
    } else {
        memcpy(patch->points, points, count * sizeof *points);
        patch->count = count;
    }
}
