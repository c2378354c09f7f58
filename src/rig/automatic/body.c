#include "rig/automatic/body.h"

#include "base/sets.h"
#include "math/bounds.h"
#include "mesh/weld.h"

static void choose_frame(const mwi_surface *surface, mwi_body *body) {
    const mw_bounds bounds = mwi_bounds_of_points(surface->positions, surface->vertex_count);
    const mwi_vec3 size = mwi_bounds_size(&bounds);
    const double diagonal = hypot(size.x, hypot(size.y, size.z));
    body->centre = surface->vertex_count > 0 ? mwi_bounds_centre(&bounds) : (mwi_vec3){0, 0, 0};
    body->scale = isnormal(1 / diagonal) ? 1 / diagonal : 1;
}

static bool weld_points(mwi_job *job, const mwi_surface *surface, mwi_body *body) {
    const size_t count = body->vertex_count = surface->vertex_count;
    body->points = mwi_alloc(job, count, 3 * sizeof(double));
    body->point_of = mwi_alloc(job, count, sizeof(uint32_t));
    if (body->points == NULL || body->point_of == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        mwi_vec3_store(body->points + 3 * i, mwi_body_place(body, surface->positions + 3 * i));
    }
    if (!mwi_all_finite(body->points, 3 * count)) {
        return mwi_fail(job, MW_ERROR_LIMIT, "the mesh's positions are too large to work with");
    }
    const mwi_weld_input input = {
        .positions = body->points, .count = count, .distance = MWI_SHORTEST};
    if (!mwi_weld(job, &input, body->point_of)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (body->point_of[i] == i) {
            mwi_vec3_store(body->points + 3 * body->point_count, mwi_vec3_at(body->points, i));
            body->point_of[i] = (uint32_t)body->point_count++;
        } else {
            body->point_of[i] = body->point_of[body->point_of[i]];
        }
    }
    return true;
}

static bool list_triangles(mwi_job *job, const mwi_surface *surface, mwi_body *body) {
    body->corners = mwi_alloc(job, surface->triangle_count, 3 * sizeof(uint32_t));
    for (size_t i = 0; body->corners != NULL && i < surface->triangle_count; i++) {
        uint32_t *corners = body->corners + 3 * body->triangle_count;
        for (size_t k = 0; k < 3; k++) {
            corners[k] = body->point_of[surface->corners[3 * i + k]];
        }
        body->triangle_count +=
            corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0];
    }
    return body->corners != NULL;
}

static bool find_parts(mwi_job *job, mwi_body *body) {
    uint32_t *sets = body->part_of = mwi_sets_create(job, body->point_count);
    if (sets == NULL) {
        return false;
    }
    for (const uint32_t *corners = body->corners;
         corners < body->corners + 3 * body->triangle_count; corners += 3) {
        mwi_sets_join(sets, corners[0], corners[1]);
        mwi_sets_join(sets, corners[0], corners[2]);
    }
    const size_t count = mwi_sets_number(sets, body->point_count);
    if (MWI_EXTEND(job, &body->parts, count) == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        body->parts.items[i].box = mwi_bounds_empty();
    }
    for (size_t i = 0; i < body->point_count; i++) {
        mwi_bounds_add(&body->parts.items[sets[i]].box, mwi_vec3_at(body->points, i));
    }
    return true;
}

static void add_triangle(mwi_body *body, const uint32_t *corners, double *volumes) {
    mwi_body_part *part = &body->parts.items[body->part_of[corners[0]]];
    const mwi_vec3 first = mwi_vec3_at(body->points, corners[0]);
    const mwi_vec3 cross = mwi_triangle_cross(first, mwi_vec3_at(body->points, corners[1]),
                                              mwi_vec3_at(body->points, corners[2]));
    const double area = mwi_length(cross) / 2;
    part->area += area;
    volumes[body->part_of[corners[0]]] +=
        mwi_dot(cross, mwi_sub(first, mwi_bounds_centre(&part->box))) / 6;
    for (size_t k = 0; k < 3; k++) {
        double *normal = body->normals + (size_t)3 * corners[k];
        mwi_vec3_store(normal, mwi_add(mwi_vec3_load(normal), cross));
        body->areas[corners[k]] += area / 3;
    }
}

/* A part is inside out if its volume is clearly negative; a sheet has next to none. Where faces
 * lie back to back, their normals cancel. */
static bool measure(mwi_job *job, mwi_body *body) {
    double *volumes = mwi_alloc_zeroed(job, body->parts.count, sizeof *volumes);
    body->normals = mwi_alloc_zeroed(job, body->point_count, 3 * sizeof(double));
    body->areas = mwi_alloc_zeroed(job, body->point_count, sizeof(double));
    if (volumes != NULL && body->normals != NULL && body->areas != NULL) {
        for (size_t i = 0; i < body->triangle_count; i++) {
            add_triangle(body, body->corners + 3 * i, volumes);
        }
        for (size_t i = 0; i < body->parts.count; i++) {
            mwi_body_part *part = &body->parts.items[i];
            part->inside_out =
                volumes[i] < -0.002 * part->area * mwi_length(mwi_bounds_size(&part->box));
        }
        for (size_t i = 0; i < body->point_count; i++) {
            const mwi_vec3 sum = mwi_vec3_at(body->normals, i);
            const double sign = body->parts.items[body->part_of[i]].inside_out ? -1 : 1;
            const bool sided = mwi_length(sum) > 0.3 * body->areas[i];
            mwi_vec3_store(body->normals + 3 * i, mwi_scale(mwi_unit(sum), sided ? sign : 0));
        }
    }
    mwi_free(job->ctx, volumes);
    return mwi_ok(job);
}

bool mwi_body_create(mwi_job *job, const mwi_surface *surface, mwi_body *body) {
    *body = (mwi_body){0};
    choose_frame(surface, body);
    return weld_points(job, surface, body) && list_triangles(job, surface, body) &&
           find_parts(job, body) && measure(job, body) &&
           mwi_bvh_create(job, body->points, body->corners, body->triangle_count, &body->bvh);
}

void mwi_body_free(const mw_context *ctx, mwi_body *body) {
    void *const blocks[] = {body->point_of, body->points,  body->normals,    body->areas,
                            body->part_of,  body->corners, body->parts.items};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(ctx, blocks[i]);
    }
    mwi_bvh_free(ctx, &body->bvh);
}
