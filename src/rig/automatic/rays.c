/* What can be seen in a body, and what is inside it. */
#include "rig/automatic/proxy.h"

enum {
    ENCLOSING_RAYS = 24,
    MOST_PARTS_ON_A_RAY = 32
};

static uint32_t part_crossed(const mwi_proxy *proxy, mwi_crossing crossing) {
    return proxy->part_of[proxy->corners[(size_t)3 * crossing.triangle]];
}

static bool is_exit(const mwi_proxy *proxy, mwi_crossing crossing) {
    return crossing.leaving != proxy->parts.items[part_crossed(proxy, crossing)].inside_out;
}

typedef struct ray_origin {
    const mwi_proxy *proxy;
    uint32_t point;
} ray_origin;

static bool lets_through(void *data, mwi_crossing crossing) {
    const ray_origin *from = data;
    const uint32_t *corners = from->proxy->corners + (size_t)3 * crossing.triangle;
    return part_crossed(from->proxy, crossing) != from->proxy->part_of[from->point] ||
           corners[0] == from->point || corners[1] == from->point || corners[2] == from->point;
}

/* At a rim or a corner, a point's normal says too little. The face nearest to a short step tells.
 */
static bool steps_outside(const mwi_proxy *proxy, uint32_t point, mwi_vec3 step) {
    const mwi_vec3 place = mwi_add(mwi_vec3_at(proxy->points, point), step);
    mwi_nearest nearest;
    const uint32_t *corners =
        proxy->corners + (size_t)3 * mwi_bvh_nearest(&proxy->bvh, place, &nearest);
    const mwi_vec3 normal = mwi_unit(mwi_triangle_cross(mwi_vec3_at(proxy->points, corners[0]),
                                                        mwi_vec3_at(proxy->points, corners[1]),
                                                        mwi_vec3_at(proxy->points, corners[2])));
    const double sign = proxy->parts.items[proxy->part_of[point]].inside_out ? -1 : 1;
    const bool own = corners[0] == point || corners[1] == point || corners[2] == point;
    return own && sign * mwi_dot(step, normal) > 0.05 * mwi_length(step);
}

bool mwi_proxy_sees(const mwi_proxy *proxy, uint32_t point, mwi_vec3 to) {
    const mwi_vec3 from = mwi_vec3_at(proxy->points, point);
    const mwi_vec3 offset = mwi_sub(to, from);
    if (mwi_length(offset) < 10 * MWI_SHORTEST) {
        return true;
    }
    const mwi_vec3 normal = mwi_vec3_at(proxy->normals, point);
    const double outward = mwi_dot(mwi_unit(offset), normal);
    const bool slanted = outward > -0.7 && mwi_dot(normal, normal) > 0;
    if (outward > 1e-3 || (slanted && steps_outside(proxy, point, mwi_scale(offset, 1e-3)))) {
        return false;
    }

    /* It stops just short at both ends, since a bone may lie in the surface. */
    ray_origin looking = {proxy, point};
    return mwi_bvh_cast(&proxy->bvh, mwi_add(from, mwi_scale(offset, 1e-3)),
                        mwi_add(from, mwi_scale(offset, 0.999)), lets_through, &looking);
}

typedef struct winding {
    const mwi_proxy *proxy;
    int turns;
} winding;

static bool count_crossing(void *data, mwi_crossing crossing) {
    winding *count = data;
    count->turns += is_exit(count->proxy, crossing) ? 1 : -1;
    return true;
}

/* The rays follow a Fibonacci spiral. Each that leaves more often than it enters was inside. */
bool mwi_proxy_encloses(const mwi_proxy *proxy, mwi_vec3 place) {
    const double golden_angle = MWI_PI * (3 - sqrt(5));
    const double reach = mwi_length(place) + 1;
    size_t inside = 0;
    for (size_t i = 0; i < ENCLOSING_RAYS; i++) {
        const double height = 1 - (2 * (double)i + 1) / ENCLOSING_RAYS;
        const double radius = sqrt(1 - height * height);
        const double angle = golden_angle * (double)i + 0.5;
        const mwi_vec3 offset = {radius * cos(angle), height, radius * sin(angle)};
        winding count = {proxy, 0};
        mwi_bvh_cast(&proxy->bvh, place, mwi_add(place, mwi_scale(offset, reach)), count_crossing,
                     &count);
        inside += count.turns > 0;
    }
    return 5 * inside >= (size_t)2 * ENCLOSING_RAYS;
}

double mwi_proxy_distance(const mwi_proxy *proxy, mwi_vec3 place) {
    mwi_nearest nearest;
    mwi_bvh_nearest(&proxy->bvh, place, &nearest);
    return sqrt(nearest.squared_distance);
}

/* The first crossing of each part. */
typedef struct first_hits {
    const mwi_proxy *proxy;
    mwi_crossing firsts[MOST_PARTS_ON_A_RAY];
    size_t count;
} first_hits;

static bool note_crossing(void *data, mwi_crossing crossing) {
    first_hits *offset = data;
    size_t at = 0;
    while (at < offset->count && part_crossed(offset->proxy, offset->firsts[at]) !=
                                     part_crossed(offset->proxy, crossing)) {
        at++;
    }
    if (at == offset->count && at < MOST_PARTS_ON_A_RAY) {
        offset->firsts[offset->count++] = crossing;
    } else if (at < offset->count && crossing.along < offset->firsts[at].along) {
        offset->firsts[at] = crossing;
    }
    return true;
}

double mwi_proxy_exit_distance(const mwi_proxy *proxy, mwi_vec3 place, mwi_vec3 direction) {
    const double reach = mwi_length(place) + 1;
    first_hits offset = {.proxy = proxy};
    mwi_bvh_cast(&proxy->bvh, place, mwi_add(place, mwi_scale(direction, reach)), note_crossing,
                 &offset);
    double exit_distance = 0;
    for (size_t i = 0; i < offset.count; i++) {
        exit_distance = fmax(exit_distance,
                             is_exit(proxy, offset.firsts[i]) ? offset.firsts[i].along * reach : 0);
    }
    return exit_distance;
}
