/* Contacts between support faces. A hull's side is seldom one flat face, so its support face is
 * taken to be all corners that are nearly farthest along the normal. Resting on one facet at a
 * time, it would rock without end. */
#include "math/hull_2d.h"
#include "physics/collision/collide.h"

#define FACE_DEPTH 0.01 /* of the scale */

enum {
    MAX_POINTS = 4 * MWI_MOST_CORNERS
};

typedef struct support_face {
    const mwi_convex *shape;
    mwi_vec3 outwards;
    uint16_t numbers[MWI_MOST_CORNERS + 4];
    mwi_point_2d corners[MWI_MOST_CORNERS];
    size_t count;
    mwi_point_2d outline[2 * MWI_MOST_CORNERS];
    size_t length;
} support_face;

typedef struct clip_context {
    mwi_vec3 axes[2];
    support_face faces[2];
    mwi_contact_point points[MAX_POINTS];
    size_t count;
} clip_context;

static void find_support_face(const mwi_convex *shape, mwi_vec3 outwards, double depth,
                              support_face *s) {
    const mwi_polytope *core = shape->core;
    const mwi_vec3 local = mwi_convex_turn_back(shape, outwards);
    const double top = mwi_dot(core->corners[mwi_polytope_support(core, local)], local);
    s->shape = shape;
    s->outwards = outwards;
    s->count = 0;
    if (core->corner_blocks != NULL) {
        s->count = mwi_blocks_between(core->corner_blocks, core->corner_count, local, top - depth,
                                      HUGE_VAL, s->numbers);
        return;
    }
    for (size_t i = 0; i < core->corner_count; i++) {
        s->numbers[s->count] = (uint16_t)i;
        s->count += mwi_dot(core->corners[i], local) >= top - depth;
    }
}

static void find_outline(const clip_context *work, support_face *s) {
    for (size_t i = 0; i < s->count; i++) {
        const mwi_vec3 p = mwi_convex_corner(s->shape, s->numbers[i]);
        s->corners[i] = (mwi_point_2d){mwi_dot(p, work->axes[0]), mwi_dot(p, work->axes[1]), i};
    }
    s->length = mwi_hull_2d(s->corners, s->count, s->outline);
}

static double lower_to(double height, const mwi_polytope_face *face, mwi_vec3 outwards,
                       mwi_vec3 point) {
    const double facing = mwi_dot(face->normal, outwards);
    return facing > 1e-3
               ? mwi_lesser((face->offset - mwi_dot(face->normal, point)) / facing, height)
               : height;
}

/* How far outwards the shape's surface is from a point that is over its support face. Only the
 * faces round that one's corners can be there. */
static double height_of(const support_face *s, mwi_vec3 point) {
    const mwi_polytope *core = s->shape->core;
    const mwi_vec3 outwards = mwi_convex_turn_back(s->shape, s->outwards);
    const mwi_vec3 local = mwi_convex_turn_back(s->shape, mwi_sub(point, s->shape->origin));
    double height = HUGE_VAL;
    if (core->fans == NULL || 4 * s->count > core->face_count) {
        for (size_t i = 0; i < core->face_count; i++) {
            height = lower_to(height, &core->faces[i], outwards, local);
        }
        return height;
    }
    for (const uint16_t *corner = s->numbers; corner < s->numbers + s->count; corner++) {
        for (size_t i = core->fan_starts[*corner]; i < core->fan_starts[*corner + 1]; i++) {
            height = lower_to(height, &core->faces[core->fans[i]], outwards, local);
        }
    }
    return height;
}

static void add_point(clip_context *work, double x, double y) {
    const mwi_vec3 point = mwi_add_scaled(mwi_scale(work->axes[0], x), work->axes[1], y);
    const double second = height_of(&work->faces[1], point);
    const double gap = -height_of(&work->faces[0], point) - second;
    if (isfinite(gap) && work->count < MAX_POINTS) {
        work->points[work->count++] =
            (mwi_contact_point){mwi_add_scaled(point, work->faces[1].outwards, second), gap};
    }
}

static void add_corners_over(clip_context *work, const support_face *own,
                             const support_face *other) {
    for (size_t i = 0; i < own->count && other->length >= 3; i++) {
        bool is_over = true;
        for (size_t k = 0; k < other->length && is_over; k++) {
            is_over = mwi_orient_2d(other->outline[k], other->outline[(k + 1) % other->length],
                                    own->corners[i]) >= 0;
        }
        if (is_over) {
            add_point(work, own->corners[i].x, own->corners[i].y);
        }
    }
}

static void add_crossings(clip_context *work) {
    const support_face *first = &work->faces[0];
    const support_face *second = &work->faces[1];
    for (size_t i = 0; i < first->length; i++) {
        const mwi_point_2d a = first->outline[i];
        const mwi_point_2d b = first->outline[(i + 1) % first->length];
        for (size_t k = 0; k < second->length; k++) {
            const mwi_point_2d c = second->outline[k];
            const mwi_point_2d d = second->outline[(k + 1) % second->length];
            const double from = mwi_orient_2d(a, b, c);
            const double to = mwi_orient_2d(a, b, d);
            if (from * to < 0 && mwi_orient_2d(c, d, a) * mwi_orient_2d(c, d, b) < 0) {
                const double share = from / (from - to);
                add_point(work, c.x + (d.x - c.x) * share, c.y + (d.y - c.y) * share);
            }
        }
    }
}

/* A corner, or two edges, meet at the one point that is known. Support faces that are no more than
 * the faces that were clipped have given their points too. */
static bool adds_nothing(const support_face faces[2], const size_t clipped[2]) {
    return faces[0].count <= 1 || faces[1].count <= 1 || faces[0].count + faces[1].count == 4 ||
           (faces[0].count <= clipped[0] && faces[1].count <= clipped[1]);
}

void mwi_collide_support_faces(const mwi_convex *a, const mwi_convex *b, double scale,
                               const size_t clipped[2], mwi_contact_patch *patch) {
    clip_context work;
    find_support_face(a, patch->normal, FACE_DEPTH * scale, &work.faces[0]);
    find_support_face(b, mwi_negate(patch->normal), FACE_DEPTH * scale, &work.faces[1]);
    if (adds_nothing(work.faces, clipped)) {
        return;
    }
    work.axes[0] = mwi_perpendicular(patch->normal);
    work.axes[1] = mwi_cross(patch->normal, work.axes[0]);
    find_outline(&work, &work.faces[0]);
    find_outline(&work, &work.faces[1]);
    work.count = patch->count;
    memcpy(work.points, patch->points, patch->count * sizeof *patch->points);
    add_corners_over(&work, &work.faces[0], &work.faces[1]);
    add_corners_over(&work, &work.faces[1], &work.faces[0]);
    add_crossings(&work);
    mwi_reduce_contacts(patch, work.points, work.count);
}
