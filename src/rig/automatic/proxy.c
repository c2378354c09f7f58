/* Builds the proxy mesh, and answers visibility and containment queries by ray casting. */
#include "rig/automatic/proxy.h"

#include "base/sets.h"
#include "math/bounds.h"
#include "mesh/weld.h"

static void choose_frame(const mwi_surface *surface, mwi_proxy *proxy) {
    const mw_bounds bounds = mwi_bounds_of_points(surface->positions, surface->vertex_count);
    const mwi_vec3 size = mwi_bounds_size(&bounds);
    const double diagonal = hypot(size.x, hypot(size.y, size.z));
    proxy->centre = surface->vertex_count > 0 ? mwi_bounds_centre(&bounds) : (mwi_vec3){0, 0, 0};
    proxy->scale = isnormal(1 / diagonal) ? 1 / diagonal : 1;
}

static bool weld_points(mwi_job *job, const mwi_surface *surface, mwi_proxy *proxy) {
    const size_t count = proxy->vertex_count = surface->vertex_count;
    proxy->points = mwi_alloc(job, count, 3 * sizeof(double));
    proxy->point_of = mwi_alloc(job, count, sizeof(uint32_t));
    if (proxy->points == NULL || proxy->point_of == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        mwi_vec3_store(proxy->points + 3 * i,
                       mwi_proxy_normalize(proxy, surface->positions + 3 * i));
    }
    if (!mwi_all_finite(proxy->points, 3 * count)) {
        return mwi_fail(job, MW_ERROR_LIMIT, "the mesh's positions are too large to work with");
    }
    const mwi_weld_input input = {
        .positions = proxy->points, .count = count, .distance = MWI_SHORTEST};
    if (!mwi_weld(job, &input, proxy->point_of)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (proxy->point_of[i] == i) {
            mwi_vec3_store(proxy->points + 3 * proxy->point_count, mwi_vec3_at(proxy->points, i));
            proxy->point_of[i] = (uint32_t)proxy->point_count++;
        } else {
            proxy->point_of[i] = proxy->point_of[proxy->point_of[i]];
        }
    }
    return true;
}

static bool list_triangles(mwi_job *job, const mwi_surface *surface, mwi_proxy *proxy) {
    proxy->corners = mwi_alloc(job, surface->triangle_count, 3 * sizeof(uint32_t));
    for (size_t i = 0; proxy->corners != NULL && i < surface->triangle_count; i++) {
        uint32_t *corners = proxy->corners + 3 * proxy->triangle_count;
        for (size_t k = 0; k < 3; k++) {
            corners[k] = proxy->point_of[surface->corners[3 * i + k]];
        }
        proxy->triangle_count +=
            corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0];
    }
    return proxy->corners != NULL;
}

static bool find_parts(mwi_job *job, mwi_proxy *proxy) {
    uint32_t *sets = proxy->part_of = mwi_sets_create(job, proxy->point_count);
    if (sets == NULL) {
        return false;
    }
    for (const uint32_t *corners = proxy->corners;
         corners < proxy->corners + 3 * proxy->triangle_count; corners += 3) {
        mwi_sets_join(sets, corners[0], corners[1]);
        mwi_sets_join(sets, corners[0], corners[2]);
    }
    const size_t count = mwi_sets_number(sets, proxy->point_count);
    if (MWI_EXTEND(job, &proxy->parts, count) == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        proxy->parts.items[i].box = mwi_bounds_empty();
    }
    for (size_t i = 0; i < proxy->point_count; i++) {
        mwi_bounds_add(&proxy->parts.items[sets[i]].box, mwi_vec3_at(proxy->points, i));
    }
    return true;
}

static void add_triangle(mwi_proxy *proxy, const uint32_t *corners, double *volumes) {
    mwi_proxy_part *part = &proxy->parts.items[proxy->part_of[corners[0]]];
    const mwi_vec3 first = mwi_vec3_at(proxy->points, corners[0]);
    const mwi_vec3 cross = mwi_triangle_cross(first, mwi_vec3_at(proxy->points, corners[1]),
                                              mwi_vec3_at(proxy->points, corners[2]));
    const double area = mwi_length(cross) / 2;
    part->area += area;
    volumes[proxy->part_of[corners[0]]] +=
        mwi_dot(cross, mwi_sub(first, mwi_bounds_centre(&part->box))) / 6;
    for (size_t k = 0; k < 3; k++) {
        double *normal = proxy->normals + (size_t)3 * corners[k];
        mwi_vec3_store(normal, mwi_add(mwi_vec3_load(normal), cross));
        proxy->areas[corners[k]] += area / 3;
    }
}

/* A part is inside out if its volume is clearly negative; a sheet has next to none. Where faces
 * lie back to back, their normals cancel. */
static bool measure(mwi_job *job, mwi_proxy *proxy) {
    double *volumes = mwi_alloc_zeroed(job, proxy->parts.count, sizeof *volumes);
    proxy->normals = mwi_alloc_zeroed(job, proxy->point_count, 3 * sizeof(double));
    proxy->areas = mwi_alloc_zeroed(job, proxy->point_count, sizeof(double));
    if (volumes != NULL && proxy->normals != NULL && proxy->areas != NULL) {
        for (size_t i = 0; i < proxy->triangle_count; i++) {
            add_triangle(proxy, proxy->corners + 3 * i, volumes);
        }
        for (size_t i = 0; i < proxy->parts.count; i++) {
            mwi_proxy_part *part = &proxy->parts.items[i];
            part->inside_out =
                volumes[i] < -0.002 * part->area * mwi_length(mwi_bounds_size(&part->box));
        }
        for (size_t i = 0; i < proxy->point_count; i++) {
            const mwi_vec3 sum = mwi_vec3_at(proxy->normals, i);
            const double sign = proxy->parts.items[proxy->part_of[i]].inside_out ? -1 : 1;
            const bool sided = mwi_length(sum) > 0.3 * proxy->areas[i];
            mwi_vec3_store(proxy->normals + 3 * i, mwi_scale(mwi_unit(sum), sided ? sign : 0));
        }
    }
    mwi_free(job->ctx, volumes);
    return mwi_ok(job);
}

static mwi_vec3 face_normal(const mwi_proxy *proxy, const uint32_t *corners) {
    return mwi_unit(mwi_triangle_cross(mwi_vec3_at(proxy->points, corners[0]),
                                       mwi_vec3_at(proxy->points, corners[1]),
                                       mwi_vec3_at(proxy->points, corners[2])));
}

void mwi_proxy_even_normals(mwi_proxy *proxy) {
    memset(proxy->normals, 0, proxy->point_count * 3 * sizeof *proxy->normals);
    for (size_t i = 0; i < proxy->triangle_count; i++) {
        const uint32_t *corners = proxy->corners + 3 * i;
        const mwi_vec3 face = face_normal(proxy, corners);
        for (size_t k = 0; k < 3; k++) {
            double *normal = proxy->normals + (size_t)3 * corners[k];
            mwi_vec3_store(normal, mwi_add(mwi_vec3_load(normal), face));
        }
    }
    for (size_t i = 0; i < proxy->point_count; i++) {
        const mwi_vec3 sum = mwi_vec3_at(proxy->normals, i);
        const double sign = proxy->parts.items[proxy->part_of[i]].inside_out ? -1 : 1;
        const bool sided = mwi_length(sum) > 0.1;
        mwi_vec3_store(proxy->normals + 3 * i, mwi_scale(mwi_unit(sum), sided ? sign : 0));
    }
}

/* A corner's part of its triangle, by Meyer, Desbrun, Schröder and Barr, "Discrete
 * differential-geometry operators for triangulated 2-manifolds", 2003. */
static double mixed_voronoi_area(mwi_vec3 corner, mwi_vec3 next, mwi_vec3 previous) {
    const mwi_vec3 a = mwi_sub(next, corner);
    const mwi_vec3 b = mwi_sub(previous, corner);
    const double area = mwi_length(mwi_cross(a, b)) / 2;
    const double at_corner = mwi_dot(a, b);
    const double at_next = mwi_dot(a, a) - at_corner;
    const double at_previous = mwi_dot(b, b) - at_corner;
    if (!(at_corner > 0 && at_next > 0 && at_previous > 0 && area > 0)) {
        return at_corner <= 0 ? area / 2 : area / 4;
    }
    return fmin(area / 2, (mwi_dot(a, a) * at_previous + mwi_dot(b, b) * at_next) / (16 * area));
}

void mwi_proxy_use_voronoi_areas(mwi_proxy *proxy) {
    memset(proxy->areas, 0, proxy->point_count * sizeof *proxy->areas);
    for (size_t i = 0; i < proxy->triangle_count; i++) {
        const uint32_t *corners = proxy->corners + 3 * i;
        for (size_t k = 0; k < 3; k++) {
            proxy->areas[corners[k]] +=
                mixed_voronoi_area(mwi_vec3_at(proxy->points, corners[k]),
                                   mwi_vec3_at(proxy->points, corners[(k + 1) % 3]),
                                   mwi_vec3_at(proxy->points, corners[(k + 2) % 3]));
        }
    }
}

bool mwi_proxy_create(mwi_job *job, const mwi_surface *surface, mwi_proxy *proxy) {
    *proxy = (mwi_proxy){0};
    choose_frame(surface, proxy);
    return weld_points(job, surface, proxy) && list_triangles(job, surface, proxy) &&
           find_parts(job, proxy) && measure(job, proxy) &&
           mwi_bvh_create(job, proxy->points, proxy->corners, proxy->triangle_count, &proxy->bvh);
}

void mwi_proxy_free(const mw_context *ctx, mwi_proxy *proxy) {
    void *const blocks[] = {proxy->point_of, proxy->points,  proxy->normals,    proxy->areas,
                            proxy->part_of,  proxy->corners, proxy->parts.items};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(ctx, blocks[i]);
    }
    mwi_bvh_free(ctx, &proxy->bvh);
}

/* Visibility and containment queries. */

enum {
    ENCLOSING_RAYS = 24,
    MAX_PARTS_ON_A_RAY = 32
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
    bool may_leave; /* only a crossing into a part stops it */
    bool meets_all; /* parts other than the point's own can stop it */
} ray_origin;

static bool lets_through(void *data, mwi_crossing crossing) {
    const ray_origin *from = data;
    const uint32_t *corners = from->proxy->corners + (size_t)3 * crossing.triangle;
    const bool own_part = part_crossed(from->proxy, crossing) == from->proxy->part_of[from->point];
    return !(own_part || from->meets_all) || (from->may_leave && is_exit(from->proxy, crossing)) ||
           corners[0] == from->point || corners[1] == from->point || corners[2] == from->point;
}

/* The ray is shortened slightly at both ends, since a bone may lie in the surface. */
static bool is_clear(ray_origin ray, mwi_vec3 offset) {
    const mwi_vec3 from = mwi_vec3_at(ray.proxy->points, ray.point);
    return mwi_bvh_cast(&ray.proxy->bvh, mwi_add(from, mwi_scale(offset, 1e-3)),
                        mwi_add(from, mwi_scale(offset, 0.999)), lets_through, &ray);
}

/* A vertex normal is unreliable at a boundary or crease, so this tests a short step against the
 * nearest face. */
static bool steps_outside(const mwi_proxy *proxy, uint32_t point, mwi_vec3 step) {
    const mwi_vec3 place = mwi_add(mwi_vec3_at(proxy->points, point), step);
    mwi_nearest nearest;
    const uint32_t *corners =
        proxy->corners + (size_t)3 * mwi_bvh_nearest(&proxy->bvh, place, &nearest);
    const mwi_vec3 normal = face_normal(proxy, corners);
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
    return is_clear((ray_origin){proxy, point, false, false}, offset);
}

/* A ray that starts outwards is stopped by any part, so a flank does not take the arm beside it. */
bool mwi_proxy_reaches(const mwi_proxy *proxy, uint32_t point, mwi_vec3 to) {
    const mwi_vec3 offset = mwi_sub(to, mwi_vec3_at(proxy->points, point));
    const bool outward = mwi_dot(mwi_unit(offset), mwi_vec3_at(proxy->normals, point)) > 1e-3;
    return mwi_length(offset) < 10 * MWI_SHORTEST ||
           is_clear((ray_origin){proxy, point, true, outward}, offset);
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

/* Ray directions follow a Fibonacci spiral. A ray that exits more often than it enters votes for
 * inside. */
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
    mwi_crossing firsts[MAX_PARTS_ON_A_RAY];
    size_t count;
} first_hits;

static bool note_crossing(void *data, mwi_crossing crossing) {
    first_hits *offset = data;
    size_t at = 0;
    while (at < offset->count && part_crossed(offset->proxy, offset->firsts[at]) !=
                                     part_crossed(offset->proxy, crossing)) {
        at++;
    }
    if (at == offset->count && at < MAX_PARTS_ON_A_RAY) {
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
