/* A convex shape against triangles. Each is met alone, and the results are gathered by normal. */
#include "physics/collision/touch.h"

#include "math/bounds.h"

#define ALIKE 0.996 /* the cosine of the angle within which normals are gathered */

/* The slope at which a neighbour rises past an edge that is then no real one. A resting face is
 * never quite level. */
#define RISING 0.02

#define SHARPEST 6.0 /* a corner's depth over its half width */

typedef struct gathering {
    const mwi_shell *shell;
    const mwi_convex *place;
    const mwi_convex *shape;
    const mwi_approach *approach;
    mwi_touch *touches;
} gathering;

static mwi_vec3 point_of(const gathering *work, uint32_t point) {
    return mwi_add(work->place->origin,
                   mwi_convex_turn(work->place, mwi_vec3_at(work->shell->points, point)));
}

/* The corner of a triangle that is touched, or the edge, in the shell's frame. */
typedef struct feature {
    uint32_t ends[2]; /* the same twice for a corner */
    mwi_vec3 along;   /* unit, or zero for a corner */
    mwi_vec3 normal;
    double rising;
} feature;

static mwi_vec3 from_feature(const mwi_shell *shell, const feature *f, uint32_t point) {
    const mwi_vec3 offset =
        mwi_sub(mwi_vec3_at(shell->points, point), mwi_vec3_at(shell->points, f->ends[0]));
    return mwi_unit(mwi_add_scaled(offset, f->along, -mwi_dot(offset, f->along)));
}

static void find_edge(const mwi_shell *shell, const uint32_t corners[3], size_t top, feature *f) {
    mwi_vec3 along = f->along;
    double flattest = -f->rising;
    for (size_t k = 1; k < 3; k++) {
        const mwi_vec3 edge = from_feature(shell, f, corners[(top + k) % 3]);
        if (mwi_dot(edge, f->normal) > flattest) {
            flattest = mwi_dot(edge, f->normal);
            f->ends[1] = corners[(top + k) % 3];
            along = edge;
        }
    }
    f->along = along;
}

static bool rises_past(const mwi_shell *shell, const feature *f, const uint32_t corners[3]) {
    bool shares = false;
    bool rises = false;
    for (size_t k = 0; k < 3; k++) {
        shares |= corners[k] == f->ends[1];
        rises |= corners[k] != f->ends[0] && corners[k] != f->ends[1] &&
                 mwi_dot(from_feature(shell, f, corners[k]), f->normal) > f->rising;
    }
    return shares && rises;
}

/* Whether it is touched at an edge or a corner that another triangle is in the way of. Bodies would
 * trip on those. */
static bool is_hidden(const gathering *work, uint32_t triangle, const mwi_polytope *core,
                      mwi_vec3 normal) {
    const mwi_shell *shell = work->shell;
    const double rising = work->shape->radius > 0 ? 1e-6 : RISING;
    if (mwi_length(mwi_cross(normal, core->faces->normal)) <= rising) {
        return false;
    }
    const uint32_t *corners = shell->corners + (size_t)3 * triangle;
    const size_t top = mwi_polytope_support(core, normal);
    feature f = {.ends = {corners[top], corners[top]},
                 .normal = mwi_convex_turn_back(work->place, normal),
                 .rising = rising};
    find_edge(shell, corners, top, &f);
    for (size_t i = shell->fans.starts[f.ends[0]]; i < shell->fans.starts[f.ends[0] + 1]; i++) {
        const size_t corner = shell->fans.corners[i];
        if (rises_past(shell, &f, shell->corners + (corner - corner % 3))) {
            return true;
        }
    }
    return false;
}

/* A sphere touches a plane at one point: more would make it roll like a polygon. */
static void join(const gathering *work, mwi_touch *to, const mwi_touch *more) {
    mwi_touch_point points[2 * MWI_TOUCH_POINTS];
    const size_t count = to->count + more->count;
    memcpy(points, to->points, to->count * sizeof *points);
    memcpy(points + to->count, more->points, more->count * sizeof *points);
    if (more->gap < to->gap) {
        *to = *more;
    }
    if (work->shape->radius == 0) {
        mwi_touch_choose(to, points, count);
    }
}

static void gather(const gathering *work, const mwi_touch *found) {
    mwi_touch *farthest = work->touches;
    for (mwi_touch *touch = work->touches; touch < work->touches + MWI_SHELL_TOUCHES; touch++) {
        if (touch->count > 0 && mwi_dot(touch->normal, found->normal) > ALIKE) {
            join(work, touch, found);
            return;
        }
        farthest = touch->gap > farthest->gap ? touch : farthest;
    }
    if (found->gap < farthest->gap) {
        *farthest = *found;
    }
}

/* A corner that has sunk into a seam is nearer to the triangles' edges than to their faces, and
 * must still be held. A face that it is far behind belongs to the side of something that it stands
 * on. */
static bool touch_face_instead(const gathering *work, const mwi_convex *flat, mwi_vec3 normal,
                               mwi_touch *touch) {
    if (work->shape->radius > 0) {
        return false;
    }
    const double deepest = SHARPEST * mwi_lesser(touch->gap, 0) - MWI_SLOP * work->approach->scale;
    mwi_touch_face(flat, normal, work->shape, touch);
    return touch->count > 0 && touch->gap > deepest;
}

static void meet_triangle(void *data, uint32_t triangle) {
    const gathering *work = data;
    mwi_vec3 corners[3];
    for (size_t k = 0; k < 3; k++) {
        corners[k] = point_of(work, work->shell->corners[(size_t)3 * triangle + k]);
    }
    const mwi_vec3 normal = mwi_unit(mwi_triangle_cross(corners[0], corners[1], corners[2]));
    const double offset = mwi_dot(normal, corners[0]);
    mwi_face faces[] = {{normal, offset, 0, 3}, {mwi_negate(normal), -offset, 3, 3}};
    uint8_t loops[] = {0, 1, 2, 2, 1, 0};
    const mwi_polytope core = {corners, 3, faces, 2, loops, false};
    const mwi_convex flat = {.core = &core, .axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

    const mwi_vec3 facing = faces[offset > 0].normal;
    mwi_touch found = {.normal = facing};
    mwi_touch_convex(&flat, work->shape, work->approach, &found);
    if (found.count > 0 && (!is_hidden(work, triangle, &core, found.normal) ||
                            touch_face_instead(work, &flat, facing, &found))) {
        gather(work, &found);
    }
}

/* All that the shape may reach, in the shell's frame. */
static mw_bounds reach_of(const gathering *work) {
    const mwi_convex *place = work->place;
    mw_bounds box = mwi_bounds_empty();
    for (size_t i = 0; i < work->shape->core->corner_count; i++) {
        const mwi_vec3 corner = mwi_convex_corner(work->shape, i);
        mwi_bounds_add(&box, mwi_convex_turn_back(place, mwi_sub(corner, place->origin)));
    }
    mwi_bounds_sweep(&box, mwi_convex_turn_back(place, work->approach->shift));
    mwi_bounds_grow(&box, work->shape->radius + work->approach->leeway);
    return box;
}

void mwi_touch_shell(const mwi_shell *shell, const mwi_convex *place, const mwi_convex *b,
                     const mwi_approach *approach, mwi_touch touches[MWI_SHELL_TOUCHES]) {
    gathering work = {shell, place, b, approach, touches};
    for (size_t i = 0; i < MWI_SHELL_TOUCHES; i++) {
        touches[i] = (mwi_touch){.gap = HUGE_VAL};
    }
    const mw_bounds box = reach_of(&work);
    mwi_bvh_overlaps(&shell->tree, &box, meet_triangle, &work);
    for (size_t i = 0; i < MWI_SHELL_TOUCHES; i++) {
        touches[i].gap = mwi_lesser(touches[i].gap, approach->leeway);
    }
}
