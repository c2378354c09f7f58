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

static void find_support_face(const clip_context *work, const mwi_convex *shape, mwi_vec3 outwards,
                              double depth, support_face *s) {
    const mwi_vec3 local = mwi_convex_turn_back(shape, outwards);
    const mwi_vec3 *corners = shape->core->corners;
    const double top = mwi_dot(corners[mwi_polytope_support(shape->core, local)], local);
    s->shape = shape;
    s->outwards = outwards;
    s->count = 0;
    for (size_t i = 0; i < shape->core->corner_count; i++) {
        if (mwi_dot(corners[i], local) >= top - depth) {
            const mwi_vec3 p = mwi_convex_corner(shape, i);
            s->corners[s->count++] =
                (mwi_point_2d){mwi_dot(p, work->axes[0]), mwi_dot(p, work->axes[1]), i};
        }
    }
    s->length = mwi_hull_2d(s->corners, s->count, s->outline);
}

/* How far outwards the shape's surface is from a point that is over its support face. */
static double height_of(const support_face *s, mwi_vec3 point) {
    const mwi_polytope *core = s->shape->core;
    const mwi_vec3 outwards = mwi_convex_turn_back(s->shape, s->outwards);
    const mwi_vec3 local = mwi_convex_turn_back(s->shape, mwi_sub(point, s->shape->origin));
    double height = HUGE_VAL;
    for (const mwi_polytope_face *face = core->faces; face < core->faces + core->face_count;
         face++) {
        const double facing = mwi_dot(face->normal, outwards);
        if (facing > 1e-3) {
            height = mwi_lesser((face->offset - mwi_dot(face->normal, local)) / facing, height);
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

void mwi_collide_support_faces(const mwi_convex *a, const mwi_convex *b, double scale,
                               mwi_contact_patch *patch) {
    clip_context work;
    work.axes[0] = mwi_perpendicular(patch->normal);
    work.axes[1] = mwi_cross(patch->normal, work.axes[0]);
    find_support_face(&work, a, patch->normal, FACE_DEPTH * scale, &work.faces[0]);
    find_support_face(&work, b, mwi_negate(patch->normal), FACE_DEPTH * scale, &work.faces[1]);
    work.count = patch->count;
    memcpy(work.points, patch->points, patch->count * sizeof *patch->points);
    add_corners_over(&work, &work.faces[0], &work.faces[1]);
    add_corners_over(&work, &work.faces[1], &work.faces[0]);
    add_crossings(&work);
    mwi_reduce_contacts(patch, work.points, work.count);
}
