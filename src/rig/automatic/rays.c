/* What can be seen in a body, and what is inside it. */
#include "rig/automatic/body.h"

enum {
    ENCLOSING_RAYS = 24,
    MOST_PARTS_ON_A_RAY = 32
};

static uint32_t part_crossed(const mwi_body *body, mwi_crossing crossing) {
    return body->part_of[body->corners[(size_t)3 * crossing.triangle]];
}

static bool is_way_out(const mwi_body *body, mwi_crossing crossing) {
    return crossing.leaving != body->parts.items[part_crossed(body, crossing)].inside_out;
}

typedef struct sight {
    const mwi_body *body;
    uint32_t point;
} sight;

static bool lets_through(void *data, mwi_crossing crossing) {
    const sight *from = data;
    const uint32_t *corners = from->body->corners + (size_t)3 * crossing.triangle;
    return part_crossed(from->body, crossing) != from->body->part_of[from->point] ||
           corners[0] == from->point || corners[1] == from->point || corners[2] == from->point;
}

/* At a rim or a corner, a point's normal says too little. The face nearest to a short step tells.
 */
static bool steps_outside(const mwi_body *body, uint32_t point, mwi_vec3 step) {
    const mwi_vec3 place = mwi_add(mwi_vec3_at(body->points, point), step);
    mwi_nearest nearest;
    const uint32_t *corners =
        body->corners + (size_t)3 * mwi_bvh_nearest(&body->bvh, place, &nearest);
    const mwi_vec3 normal = mwi_unit(mwi_triangle_cross(mwi_vec3_at(body->points, corners[0]),
                                                        mwi_vec3_at(body->points, corners[1]),
                                                        mwi_vec3_at(body->points, corners[2])));
    const double sign = body->parts.items[body->part_of[point]].inside_out ? -1 : 1;
    const bool own = corners[0] == point || corners[1] == point || corners[2] == point;
    return own && sign * mwi_dot(step, normal) > 0.05 * mwi_length(step);
}

bool mwi_body_sees(const mwi_body *body, uint32_t point, mwi_vec3 to) {
    const mwi_vec3 from = mwi_vec3_at(body->points, point);
    const mwi_vec3 way = mwi_sub(to, from);
    if (mwi_length(way) < 10 * MWI_SHORTEST) {
        return true;
    }
    const mwi_vec3 normal = mwi_vec3_at(body->normals, point);
    const double outward = mwi_dot(mwi_unit(way), normal);
    const bool slanted = outward > -0.7 && mwi_dot(normal, normal) > 0;
    if (outward > 1e-3 || (slanted && steps_outside(body, point, mwi_scale(way, 1e-3)))) {
        return false;
    }

    /* It stops just short at both ends, since a bone may lie in the surface. */
    sight looking = {body, point};
    return mwi_bvh_cast(&body->bvh, mwi_add(from, mwi_scale(way, 1e-3)),
                        mwi_add(from, mwi_scale(way, 0.999)), lets_through, &looking);
}

typedef struct winding {
    const mwi_body *body;
    int turns;
} winding;

static bool count_crossing(void *data, mwi_crossing crossing) {
    winding *count = data;
    count->turns += is_way_out(count->body, crossing) ? 1 : -1;
    return true;
}

/* The rays follow a Fibonacci spiral. Each that leaves more often than it enters was inside. */
bool mwi_body_encloses(const mwi_body *body, mwi_vec3 place) {
    const double golden_angle = MWI_PI * (3 - sqrt(5));
    const double reach = mwi_length(place) + 1;
    size_t inside = 0;
    for (size_t i = 0; i < ENCLOSING_RAYS; i++) {
        const double height = 1 - (2 * (double)i + 1) / ENCLOSING_RAYS;
        const double radius = sqrt(1 - height * height);
        const double angle = golden_angle * (double)i + 0.5;
        const mwi_vec3 way = {radius * cos(angle), height, radius * sin(angle)};
        winding count = {body, 0};
        mwi_bvh_cast(&body->bvh, place, mwi_add(place, mwi_scale(way, reach)), count_crossing,
                     &count);
        inside += count.turns > 0;
    }
    return 5 * inside >= (size_t)2 * ENCLOSING_RAYS;
}

double mwi_body_distance(const mwi_body *body, mwi_vec3 place) {
    mwi_nearest nearest;
    mwi_bvh_nearest(&body->bvh, place, &nearest);
    return sqrt(nearest.squared_distance);
}

/* The first crossing of each part. */
typedef struct passage {
    const mwi_body *body;
    mwi_crossing firsts[MOST_PARTS_ON_A_RAY];
    size_t count;
} passage;

static bool note_crossing(void *data, mwi_crossing crossing) {
    passage *way = data;
    size_t at = 0;
    while (at < way->count &&
           part_crossed(way->body, way->firsts[at]) != part_crossed(way->body, crossing)) {
        at++;
    }
    if (at == way->count && at < MOST_PARTS_ON_A_RAY) {
        way->firsts[way->count++] = crossing;
    } else if (at < way->count && crossing.along < way->firsts[at].along) {
        way->firsts[at] = crossing;
    }
    return true;
}

double mwi_body_room(const mwi_body *body, mwi_vec3 place, mwi_vec3 direction) {
    const double reach = mwi_length(place) + 1;
    passage way = {.body = body};
    mwi_bvh_cast(&body->bvh, place, mwi_add(place, mwi_scale(direction, reach)), note_crossing,
                 &way);
    double room = 0;
    for (size_t i = 0; i < way.count; i++) {
        room = fmax(room, is_way_out(body, way.firsts[i]) ? way.firsts[i].along * reach : 0);
    }
    return room;
}
