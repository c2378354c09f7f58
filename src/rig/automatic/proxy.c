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
