/* MikkTSpace, after Mikkelsen's "Simulation of Wrinkled Surfaces Revisited" (2008).
 *
 * Vertices with the same position, normal and UV are one point. Round a point, the triangles that
 * are joined by edges and have one handedness are a group. Its tangent is the sum of their
 * directions of increasing u, each projected onto the tangent plane and weighted by the corner's
 * angle. */
#include "base/threads.h"
#include "mesh/toolkit/half_edges.h"
#include "mesh/toolkit/shading.h"
#include "mesh/weld.h"

#include <string.h>

enum {
    KEY_WIDTH = 5
};

typedef struct face {
    mwi_vec3 tangent;
    int8_t handedness; /* 0 for degenerate UVs, until the face joins a group */
    bool mapped;       /* its UVs are not degenerate */
} face;

typedef struct tangent_context {
    const mwi_mapping *mapping;
    uint32_t *leaders;
    uint32_t *twins; /* each half-edge's twin, or MW_NONE */
    face *faces;
    uint32_t *seeds; /* a corner of each group */
    size_t group_count;
    mwi_corner_tangents *out;
} tangent_context;

static bool find_points(mwi_job *job, const tangent_context *work) {
    const mwi_mapping *mapping = work->mapping;
    const size_t count = mapping->surface.vertex_count;
    double *keys = mwi_alloc(job, count, KEY_WIDTH * sizeof *keys);
    if (keys == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(keys + KEY_WIDTH * i, mapping->normals + 3 * i, 3 * sizeof *keys);
        memcpy(keys + KEY_WIDTH * i + 3, mapping->uvs + 2 * i, 2 * sizeof *keys);
    }
    const mwi_weld_input input = {mapping->surface.positions, count, keys, KEY_WIDTH, 0};
    const bool welded = mwi_weld(job, &input, work->leaders);
    mwi_free(job->ctx, keys);
    return welded;
}

static bool has_coincident_corners(const mwi_surface *surface, size_t triangle) {
    const uint32_t *corners = surface->corners + 3 * triangle;
    bool found = false;
    for (size_t k = 0; k < 3; k++) {
        found |= mwi_all_equal(surface->positions + (size_t)3 * corners[k],
                               surface->positions + (size_t)3 * corners[(k + 1) % 3], 3);
    }
    return found;
}

/* Where more than two triangles meet, they pair off in their order. */
static void pair_twins(void *data, mwi_half_edge_range along, mwi_half_edge_range back) {
    uint32_t *twins = data;
    for (size_t i = 0; i < mwi_min(along.count, back.count); i++) {
        twins[mwi_half_edge_corner(along.items[i])] = mwi_half_edge_corner(back.items[i]);
        twins[mwi_half_edge_corner(back.items[i])] = mwi_half_edge_corner(along.items[i]);
    }
}

static bool find_twins(mwi_job *job, const tangent_context *work) {
    const mwi_surface *surface = &work->mapping->surface;
    mwi_half_edges outgoing;
    if (mwi_half_edges_create(job, surface, work->leaders, &outgoing)) {
        memset(work->twins, 0xff, 3 * surface->triangle_count * sizeof *work->twins);
        mwi_half_edges_visit(job->ctx, &outgoing, surface->vertex_count, pair_twins, work->twins);
    }
    mwi_half_edges_free(job->ctx, &outgoing);
    return mwi_ok(job);
}

static void measure_range(void *data, size_t begin, size_t end) {
    const tangent_context *work = data;
    for (size_t i = begin; i < end; i++) {
        const mwi_uv_frame frame = mwi_uv_frame_of(work->mapping, i);
        const bool mapped =
            frame.handedness != 0 && !has_coincident_corners(&work->mapping->surface, i);
        work->faces[i] = (face){frame.u, (int8_t)(mapped ? frame.handedness : 0), mapped};
        memset(work->out->groups + 3 * i, 0xff, 3 * sizeof(uint32_t));
    }
}

/* The next corner round the same point, one way or the other, or MW_NONE at a border. */
static uint32_t step_round(const tangent_context *work, uint32_t corner, bool forwards) {
    const uint32_t twin = work->twins[forwards ? corner : mwi_previous_corner(corner)];
    return forwards && twin != MW_NONE ? mwi_next_corner(twin) : twin;
}

static void grow_group(const tangent_context *work, uint32_t seed, bool forwards) {
    uint32_t *groups = work->out->groups;
    const int8_t handedness = work->faces[seed / 3].handedness;
    for (uint32_t corner = step_round(work, seed, forwards);
         corner != MW_NONE && groups[corner] == MW_NONE;
         corner = step_round(work, corner, forwards)) {
        face *next = &work->faces[corner / 3];
        if (next->handedness == -handedness ||
            (!next->mapped && has_coincident_corners(&work->mapping->surface, corner / 3))) {
            return;
        }
        next->handedness = handedness;
        groups[corner] = groups[seed];
    }
}

/* This is serial, since a face with degenerate UVs joins the first group that reaches it. */
static void find_groups(tangent_context *work) {
    for (uint32_t corner = 0; corner < 3 * work->mapping->surface.triangle_count; corner++) {
        if (work->out->groups[corner] == MW_NONE && work->faces[corner / 3].mapped) {
            work->out->groups[corner] = (uint32_t)work->group_count;
            work->seeds[work->group_count++] = corner;
            grow_group(work, corner, true);
            grow_group(work, corner, false);
        }
    }
}

static mwi_vec3 contribution_of(const tangent_context *work, uint32_t corner, mwi_vec3 normal) {
    const mwi_surface *surface = &work->mapping->surface;
    const face *own = &work->faces[corner / 3];
    const mwi_vec3 tangent = mwi_flatten(own->tangent, normal);
    const double length = mwi_length(tangent);
    if (!own->mapped || length == 0) {
        return (mwi_vec3){0, 0, 0};
    }
    const uint32_t ends[] = {mwi_next_corner(corner), mwi_previous_corner(corner)};
    const mwi_vec3 at = mwi_vec3_at(surface->positions, surface->corners[corner]);
    mwi_vec3 sides[2];
    for (size_t k = 0; k < 2; k++) {
        const mwi_vec3 end = mwi_vec3_at(surface->positions, surface->corners[ends[k]]);
        sides[k] = mwi_flatten(mwi_sub(end, at), normal);
    }
    const double lengths = sqrt(mwi_dot(sides[0], sides[0]) * mwi_dot(sides[1], sides[1]));
    const double cosine = isnormal(lengths) ? mwi_dot(sides[0], sides[1]) / lengths : 0;
    return mwi_scale(tangent, acos(mwi_clamp(cosine, -1, 1)) / length);
}

static mwi_vec3 sum_group(const tangent_context *work, uint32_t seed, mwi_vec3 normal) {
    const uint32_t *groups = work->out->groups;
    mwi_vec3 sum = contribution_of(work, seed, normal);
    uint32_t corner = MW_NONE;
    for (int way = 0; way < 2 && corner != seed; way++) {
        for (corner = step_round(work, seed, way == 0);
             corner != MW_NONE && corner != seed && groups[corner] == groups[seed];
             corner = step_round(work, corner, way == 0)) {
            sum = mwi_add(sum, contribution_of(work, corner, normal));
        }
    }
    return sum;
}

static void sum_range(void *data, size_t begin, size_t end) {
    const tangent_context *work = data;
    const mwi_mapping *mapping = work->mapping;
    for (size_t group = begin; group < end; group++) {
        const uint32_t seed = work->seeds[group];
        const face *first = &work->faces[seed / 3];
        const mwi_vec3 normal = mwi_vec3_at(mapping->normals, mapping->surface.corners[seed]);
        double *tangent = work->out->tangents + 4 * group;
        mwi_vec3_store(tangent, mwi_unit_across(sum_group(work, seed, normal), normal));
        tangent[3] = first->handedness;
    }
}

static void make_tangents(mwi_job *job, tangent_context *work) {
    const size_t count = work->mapping->surface.triangle_count;
    work->faces = mwi_alloc(job, count, sizeof *work->faces);
    work->seeds = mwi_alloc(job, count, 3 * sizeof *work->seeds);
    work->out->groups = mwi_alloc(job, count, 3 * sizeof(uint32_t));
    if (!mwi_ok(job)) {
        return;
    }
    mwi_parallel_for(job->ctx, count, MWI_VERTEX_GRAIN, measure_range, work);
    find_groups(work);
    work->out->tangents = mwi_alloc(job, work->group_count, 4 * sizeof(double));
    if (work->out->tangents != NULL) {
        mwi_parallel_for(job->ctx, work->group_count, MWI_VERTEX_GRAIN / 4, sum_range, work);
    }
}

bool mwi_mikktspace(mwi_job *job, const mwi_mapping *mapping, mwi_corner_tangents *out) {
    const mwi_surface *surface = &mapping->surface;
    tangent_context work = {.mapping = mapping,
                            .leaders = mwi_alloc(job, surface->vertex_count, sizeof(uint32_t)),
                            .twins = mwi_alloc(job, surface->triangle_count, 3 * sizeof(uint32_t)),
                            .out = out};
    *out = (mwi_corner_tangents){0};
    if (mwi_ok(job) && find_points(job, &work) && find_twins(job, &work)) {
        make_tangents(job, &work);
    }
    mwi_free(job->ctx, work.leaders);
    mwi_free(job->ctx, work.twins);
    mwi_free(job->ctx, work.faces);
    mwi_free(job->ctx, work.seeds);
    return mwi_ok(job);
}
