/* From the direction that parts two convex shapes to the points at which they touch. */
#include "physics/collision/touch.h"

/* The cosine of the angle within which a face counts as lying flat. */
#define FLAT 0.9995
#define ALONGSIDE 0.05 /* and of the least at which it does not face the other shape at all */

enum {
    MOST_ADVANCES = 12,
    MOST_POINTS = 2 * MWI_MOST_CORNERS
};

typedef struct polygon {
    mwi_vec3 points[MOST_POINTS];
    size_t count;
} polygon;

typedef struct side {
    const mwi_convex *shape;
    const mwi_face *face;
    double alignment;
} side;

/* Of the faces round the corner that is farthest along a direction, the one that faces it best. */
static side side_towards(const mwi_convex *shape, mwi_vec3 direction) {
    const mwi_polytope *core = shape->core;
    const mwi_vec3 local = mwi_convex_turn_back(shape, direction);
    const int corner = (int)mwi_polytope_support(core, local);
    const double surely = core->is_box ? 0 : 1 - 1e-6; /* to be round that corner, or under it */
    side best = {shape, core->faces, -HUGE_VAL};
    for (const mwi_face *face = core->faces; face < core->faces + core->face_count; face++) {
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

/* Keeps what is no farther than `limit` along `outwards`. */
static void clip(const polygon *from, mwi_vec3 outwards, double limit, polygon *to) {
    to->count = 0;
    mwi_vec3 last = from->points[from->count - 1];
    double last_height = mwi_dot(last, outwards) - limit;
    for (size_t i = 0; i < from->count && to->count + 2 <= MOST_POINTS; i++) {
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

/* The part of one face that is over another, and more than `inset` inside its rim. */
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

/* Returns the least gap of the points. */
static double touch_faces(side base, side incident, bool base_is_first, double inset,
                          mwi_touch *touch) {
    polygon work[2];
    const polygon *part = part_over(incident, base, inset, work);
    const mwi_vec3 normal = mwi_convex_turn(base.shape, base.face->normal);
    const double level = base.face->offset + mwi_dot(base.shape->origin, normal);
    mwi_touch_point points[MOST_POINTS];
    double least = HUGE_VAL;
    for (size_t i = 0; i < part->count; i++) {
        const double gap = mwi_dot(part->points[i], normal) - level;
        points[i] = (mwi_touch_point){
            mwi_add_scaled(part->points[i], normal, base_is_first ? 0 : -gap), gap};
        least = mwi_lesser(gap, least);
    }
    touch->normal = base_is_first ? normal : mwi_negate(normal);
    mwi_touch_choose(touch, points, part->count);
    return least;
}

/* False if they meet at edges or corners instead, or only at their rims. */
static bool touch_flat(const mwi_convex *a, const mwi_convex *b, const mwi_parting *parting,
                       double slop, mwi_touch *touch) {
    const side first = side_towards(a, parting->normal);
    const side second = side_towards(b, mwi_negate(parting->normal));
    const bool base_is_first = first.alignment + 1e-7 >= second.alignment;
    const side base = base_is_first ? first : second;
    const side incident = base_is_first ? second : first;
    if (base.alignment < FLAT) {
        return false;
    }
    const bool is_triangle = base.shape->core->corner_count == 3;
    const double least = touch_faces(base, incident, base_is_first, is_triangle ? 0 : slop, touch);
    return least < parting->gap + 2 * slop;
}

static void touch_at_point(const mwi_parting *parting, double radius, mwi_touch *touch) {
    touch->normal = parting->normal;
    touch->count = 1;
    touch->points[0] =
        (mwi_touch_point){mwi_add_scaled(parting->point, parting->normal, -radius), parting->gap};
}

/* Whether `other` all but clears a face that lies along the normal, as a box that slides towards a
 * tile clears the tile's top. They do not touch then, or it would trip on every seam. */
static bool grazes(const mwi_convex *own, const mwi_convex *other, mwi_vec3 normal, double slop) {
    const mwi_vec3 local = mwi_convex_turn_back(own, normal);
    for (size_t i = 0; i < own->core->face_count; i++) {
        const mwi_face *face = &own->core->faces[i];
        if (fabs(mwi_dot(face->normal, local)) < ALONGSIDE &&
            mwi_convex_gap_over(own, face, other) > -slop) {
            return true;
        }
    }
    return false;
}

static void find_points(const mwi_convex *a, const mwi_convex *b, const mwi_parting *parting,
                        double scale, mwi_touch *touch) {
    const double slop = MWI_SLOP * scale;
    const bool is_round = a->radius > 0 || b->radius > 0;
    if (!is_round && touch_flat(a, b, parting, slop, touch)) {
        return;
    }
    if (!is_round && (grazes(a, b, parting->normal, slop) || grazes(b, a, parting->normal, slop))) {
        *touch = (mwi_touch){.gap = touch->gap};
        return;
    }
    touch_at_point(parting, b->radius, touch);
}

/* Whether it stays clear for the share of the substep that is left. */
static bool stays_clear(const mwi_parting *parting, const mwi_approach *approach, double left) {
    const double closing = mwi_greater(-mwi_dot(approach->shift, parting->normal), 0);
    return closing * left < parting->gap - approach->leeway;
}

/* The usual cases. False if they need the general way. */
static bool touch_boxes(const mwi_convex *a, const mwi_convex *b, const mwi_approach *approach,
                        double enough, mwi_touch *touch) {
    mwi_parting parting;
    const bool has_point = mwi_boxes_part(a, b, enough, approach->scale, &parting);
    *touch = (mwi_touch){.normal = parting.normal, .gap = parting.gap};
    if (parting.gap > approach->leeway) {
        return stays_clear(&parting, approach, 1);
    }
    if (!has_point) {
        return touch_flat(a, b, &parting, MWI_SLOP * approach->scale, touch);
    }
    find_points(a, b, &parting, approach->scale, touch);
    return true;
}

static bool has_small_faces(const mwi_convex *a, const mwi_convex *b) {
    const bool is_round = a->radius > 0 || b->radius > 0;
    return !is_round && (a->core->face_count > 6 || b->core->face_count > 6);
}

/* Shapes that are still apart are first brought to where they would meet. A plane between them
 * where they are now would also stop one that is only passing by. */
void mwi_touch_convex(const mwi_convex *a, const mwi_convex *b, const mwi_approach *approach,
                      mwi_touch *touch) {
    const double enough = mwi_length(approach->shift) + approach->leeway;
    if (a->core->is_box && b->core->is_box && touch_boxes(a, b, approach, enough, touch)) {
        return;
    }
    mwi_parting parting = mwi_convex_part(a, b, touch->normal, enough, approach->scale);
    *touch = (mwi_touch){.normal = parting.normal, .gap = parting.gap};
    mwi_convex met = *a;
    double time = 0;
    for (size_t i = 0; i < MOST_ADVANCES && parting.gap > approach->leeway; i++) {
        if (stays_clear(&parting, approach, 1 - time)) {
            return;
        }
        time -= (parting.gap - approach->leeway / 2) / mwi_dot(approach->shift, parting.normal);
        met.origin = mwi_add_scaled(a->origin, approach->shift, -time);
        parting = mwi_convex_part(&met, b, parting.normal, HUGE_VAL, approach->scale);
    }
    find_points(&met, b, &parting, approach->scale, touch);
    if (touch->count > 0 && has_small_faces(a, b)) {
        mwi_touch_soles(&met, b, approach->scale, touch);
    }
    for (size_t i = 0; i < touch->count; i++) {
        touch->points[i].gap -= time * mwi_dot(approach->shift, touch->normal);
    }
}

void mwi_touch_face(const mwi_convex *a, mwi_vec3 normal, const mwi_convex *b, mwi_touch *touch) {
    touch->gap =
        touch_faces(side_towards(a, normal), side_towards(b, mwi_negate(normal)), true, 0, touch);
}

void mwi_touch_ground(double height, const mwi_convex *b, const mwi_approach *approach,
                      mwi_touch *touch) {
    const mwi_vec3 down = {0, -1, 0};
    const mwi_vec3 lowest = mwi_add_scaled(mwi_convex_support(b, down), down, b->radius);
    *touch = (mwi_touch){.normal = mwi_negate(down), .gap = lowest.y - height};
    if (touch->gap + mwi_lesser(approach->shift.y, 0) > approach->leeway) {
        return;
    }

    /* A box's lowest face, or else all corners that may come down. */
    mwi_touch_point points[MWI_MOST_CORNERS];
    size_t count = 0;
    const mwi_face *bottom = b->core->is_box ? side_towards(b, down).face : NULL;
    for (size_t i = 0; i < (bottom != NULL ? bottom->count : b->core->corner_count); i++) {
        const size_t corner = bottom != NULL ? b->core->loops[bottom->first + i] : i;
        const mwi_vec3 at = mwi_add_scaled(mwi_convex_corner(b, corner), down, b->radius);
        points[count] = (mwi_touch_point){at, at.y - height};
        count += bottom != NULL || at.y <= lowest.y + approach->leeway + fabs(approach->shift.y);
    }
    mwi_touch_choose(touch, points, count);
}
