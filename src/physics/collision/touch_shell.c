/* A convex shape against triangles. Each is met alone, and the results are gathered by normal. */
#include "physics/collision/touch.h"

#include "math/bounds.h"

#define ALIKE 0.996 /* the cosine of the angle within which normals are gathered */

/* The slope at which a neighbour rises past an edge that is then no real one. A resting face is
 * never quite level. */
#define RISING 0.02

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

/* Whether the normal leans out over an edge whose other triangle is then in the way. */
static bool is_hidden(const gathering *work, uint32_t triangle, const mwi_polytope *core,
                      mwi_vec3 normal) {
    const double rising = work->shape->radius > 0 ? 1e-6 : RISING;
    for (size_t k = 0; k < 3; k++) {
        const uint32_t beyond = work->shell->beyond[(size_t)3 * triangle + k];
        const mwi_vec3 edge = mwi_unit(mwi_sub(core->corners[(k + 1) % 3], core->corners[k]));
        if (beyond == MW_NONE || mwi_dot(mwi_cross(edge, core->faces->normal), normal) <= rising) {
            continue;
        }
        const mwi_vec3 top = core->corners[mwi_polytope_support(core, normal)];
        if (mwi_dot(mwi_unit(mwi_sub(point_of(work, beyond), top)), normal) > rising) {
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

    mwi_touch found = {.normal = faces[offset > 0].normal};
    mwi_touch_convex(&flat, work->shape, work->approach, &found);
    if (found.count > 0 && !is_hidden(work, triangle, &core, found.normal)) {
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
