/* Normals by a crease angle. The corners at a point form a fan as far as the edges between them are
 * smooth, and a fan has one normal: the mean of its facets' normals, weighted by their angles there
 * (Thürmer and Wüthrich, 1998). That is radial on a bore, however its sides were triangulated.
 *
 * A fillet is tangent to the flat face beside it, so the mean is wrong there and would shade the
 * whole face. A facet that is much wider than its neighbour therefore sets the normal alone. */
#include "base/sets.h"
#include "mesh/toolkit/facets.h"
#include "mesh/toolkit/shading.h"
#include "mesh/toolkit/splitting.h"

#define TOLERANCE_DEGREES 0.01 /* so that rounding does not decide an edge at the crease angle */
#define WIDER_POLYGON 3
#define WIDER_TRIANGLE 8 /* higher, since a scan's triangles vary in width */
#define SAME_BEND 0.05

/* A facet's width relative to its neighbours at a point. Both may hold, as for a fillet's strip
 * that has a flat face at its side and a ball at its end. */
enum {
    WIDE = 1,
    NARROW = 2
};

typedef struct crease_context {
    const mwi_surface *surface;
    double min_cosine;
    mwi_facets facets;
    mwi_vec3 *bends; /* for each facet, its bend to a neighbour of similar width, or zero */
    uint8_t *marks;  /* for each corner */

    /* For each corner, first its fan, and finally its index in `normals` or MW_NONE. */
    uint32_t *groups;
    uint32_t fan_count;
    double *normals; /* of the fans, and then of the facets */
} crease_context;

static uint32_t facet_index(const crease_context *work, uint32_t corner) {
    return work->facets.of_triangle[corner / 3];
}

static const mwi_facet *facet_of(const crease_context *work, uint32_t corner) {
    return &work->facets.list.items[facet_index(work, corner)];
}

static mwi_vec3 side_between(const crease_context *work, uint32_t from, uint32_t to) {
    const mwi_surface *surface = work->surface;
    return mwi_sub(mwi_vec3_at(surface->positions, surface->corners[to]),
                   mwi_vec3_at(surface->positions, surface->corners[from]));
}

/* The twin of the half-edge that starts at a corner, or MW_NONE if that is a border or a crease. */
static uint32_t smooth_twin(const crease_context *work, uint32_t corner) {
    const uint32_t twin = work->facets.twins[corner];
    if (twin == MW_NONE || facet_of(work, corner) == facet_of(work, twin)) {
        return twin;
    }
    const double cosine = mwi_dot(facet_of(work, corner)->normal, facet_of(work, twin)->normal);
    return cosine >= work->min_cosine ? twin : MW_NONE;
}

/* Like smooth_twin, but also MW_NONE for an edge inside a facet. */
static uint32_t twin_in_next_facet(const crease_context *work, uint32_t corner) {
    const uint32_t twin = smooth_twin(work, corner);
    return twin != MW_NONE && facet_of(work, corner) != facet_of(work, twin) ? twin : MW_NONE;
}

static double width_across(const crease_context *work, uint32_t half_edge) {
    const mwi_facet *facet = facet_of(work, half_edge);
    const mwi_vec3 side = side_between(work, half_edge, mwi_next_corner(half_edge));
    return mwi_facet_width(facet, mwi_unit(mwi_cross(facet->normal, side)));
}

static bool is_much_wider(const crease_context *work, uint32_t one, uint32_t other) {
    const double factor = facet_of(work, one)->triangle_count > 1 ? WIDER_POLYGON : WIDER_TRIANGLE;
    return width_across(work, one) > factor * width_across(work, other);
}

/* The axis of the bend, times the sine of the dihedral angle. */
static mwi_vec3 bend_between(const crease_context *work, uint32_t one, uint32_t other) {
    return mwi_cross(facet_of(work, one)->normal, facet_of(work, other)->normal);
}

static void find_bends(const crease_context *work) {
    for (uint32_t corner = 0; corner < 3 * work->surface->triangle_count; corner++) {
        const uint32_t twin = twin_in_next_facet(work, corner);
        if (twin != MW_NONE && corner < twin && !is_much_wider(work, corner, twin) &&
            !is_much_wider(work, twin, corner)) {
            work->bends[facet_index(work, corner)] = bend_between(work, corner, twin);
            work->bends[facet_index(work, twin)] = bend_between(work, twin, corner);
        }
    }
}

/* A slot cut into a cylinder may leave only a sliver of one strip. The full strip beside it is not
 * a flat face, since it bends in the same way on its other side. */
static bool continues_curve(const crease_context *work, uint32_t corner, uint32_t twin) {
    const mwi_vec3 own = work->bends[facet_index(work, corner)];
    return mwi_length(mwi_add(own, bend_between(work, corner, twin))) < SAME_BEND * mwi_length(own);
}

static void mark_wide_facets(const crease_context *work) {
    for (uint32_t corner = 0; corner < 3 * work->surface->triangle_count; corner++) {
        const uint32_t twin = twin_in_next_facet(work, corner);
        if (twin != MW_NONE && is_much_wider(work, corner, twin) &&
            !continues_curve(work, corner, twin)) {
            work->marks[corner] |= WIDE;
            work->marks[mwi_next_corner(corner)] |= WIDE;
            work->marks[twin] |= NARROW;
            work->marks[mwi_next_corner(twin)] |= NARROW;
        }
    }
}

/* Joins the corners across smooth edges: those within facets, or those between them. */
static void join_corners(const crease_context *work, bool within_facets) {
    for (uint32_t corner = 0; corner < 3 * work->surface->triangle_count; corner++) {
        const uint32_t twin = smooth_twin(work, corner);
        if (twin != MW_NONE && (facet_of(work, corner) == facet_of(work, twin)) == within_facets) {
            mwi_sets_join(work->groups, corner, mwi_next_corner(twin));
        }
    }
}

/* The corners of one facet at one point share their marks, so the result does not depend on the
 * triangulation. */
static void find_fans(crease_context *work) {
    const size_t count = 3 * work->surface->triangle_count;
    join_corners(work, true);
    for (uint32_t corner = 0; corner < count; corner++) {
        work->marks[mwi_sets_find(work->groups, corner)] |= work->marks[corner];
    }
    for (uint32_t corner = 0; corner < count; corner++) {
        work->marks[corner] = work->marks[mwi_sets_find(work->groups, corner)];
    }
    join_corners(work, false);
    work->fan_count = mwi_sets_number(work->groups, count);
}

static double angle_at(const crease_context *work, uint32_t corner) {
    const mwi_vec3 out = side_between(work, corner, mwi_next_corner(corner));
    const mwi_vec3 back = side_between(work, corner, mwi_previous_corner(corner));
    return atan2(mwi_length(mwi_cross(out, back)), mwi_dot(out, back));
}

/* `has_wide` must be zeroed, with an entry for each fan. */
static void sum_normals(const crease_context *work, bool *has_wide) {
    const size_t count = 3 * work->surface->triangle_count;
    for (uint32_t corner = 0; corner < count; corner++) {
        has_wide[work->groups[corner]] |= work->marks[corner] == WIDE;
    }
    for (uint32_t corner = 0; corner < count; corner++) {
        const size_t fan = work->groups[corner];
        if (!has_wide[fan] || work->marks[corner] == WIDE) {
            mwi_vec3_store(work->normals + 3 * fan,
                           mwi_add_scaled(mwi_vec3_at(work->normals, fan),
                                          facet_of(work, corner)->normal, angle_at(work, corner)));
        }
    }
    for (size_t fan = 0; fan < work->fan_count; fan++) {
        mwi_vec3_store(work->normals + 3 * fan, mwi_unit(mwi_vec3_at(work->normals, fan)));
    }
    for (size_t i = 0; i < work->facets.list.count; i++) {
        mwi_vec3_store(work->normals + 3 * (work->fan_count + i),
                       work->facets.list.items[i].normal);
    }
}

/* A cone's tip is sharp though none of its edges is. A corner that is further from its fan's normal
 * than the crease angle takes its facet's. */
static void detach_tips(const crease_context *work) {
    for (uint32_t corner = 0; corner < 3 * work->surface->triangle_count; corner++) {
        const mwi_vec3 own = facet_of(work, corner)->normal;
        const mwi_vec3 shared = mwi_vec3_at(work->normals, work->groups[corner]);
        if (!(mwi_dot(shared, shared) > 0 && mwi_dot(own, shared) >= work->min_cosine)) {
            work->groups[corner] =
                mwi_dot(own, own) > 0 ? work->fan_count + facet_index(work, corner) : MW_NONE;
        }
    }
}

static bool find_normals(mwi_job *job, crease_context *work) {
    const size_t count = 3 * work->surface->triangle_count;
    work->bends = mwi_alloc_zeroed(job, work->facets.list.count, sizeof *work->bends);
    work->marks = mwi_alloc_zeroed(job, count, sizeof *work->marks);
    work->groups = mwi_sets_create(job, count);
    if (!mwi_ok(job)) {
        return false;
    }
    find_bends(work);
    mark_wide_facets(work);
    find_fans(work);
    work->normals =
        mwi_alloc_zeroed(job, work->fan_count + work->facets.list.count, 3 * sizeof(double));
    bool *has_wide = mwi_alloc_zeroed(job, work->fan_count, sizeof *has_wide);
    if (mwi_ok(job)) {
        sum_normals(work, has_wide);
        detach_tips(work);
    }
    mwi_free(job->ctx, has_wide);
    return mwi_ok(job);
}

/* `old` has zeros for a mesh with no normals. */
static bool any_differs(const crease_context *work, const double *old) {
    for (size_t corner = 0; corner < 3 * work->surface->triangle_count; corner++) {
        const mwi_vec3 own = mwi_vec3_at(old, work->surface->corners[corner]);
        const uint32_t group = work->groups[corner];
        if (group != MW_NONE ? !mwi_same_normal(own, mwi_vec3_at(work->normals, group))
                             : mwi_dot(own, own) == 0) {
            return true;
        }
    }
    return false;
}

static void give_to_run(mwi_job *job, const crease_context *work, mw_mesh **meshes, size_t first,
                        const double *old) {
    mwi_splitting split = {.surface = work->surface,
                           .first = first,
                           .corner_groups = work->groups,
                           .values = work->normals,
                           .width = 3};
    mw_mesh *vertices = mwi_splitting_begin(job, &split);
    mw_array *normals =
        vertices != NULL ? mwi_array_create(job, MW_F64, 3, split.groups.count) : NULL;
    if (normals != NULL) {
        double *out = mwi_array_data(normals);
        for (size_t i = 0; i < split.groups.count; i++) {
            const uint32_t group = split.groups.items[i];
            const size_t source = work->surface->first_vertices[first] + split.sources.items[i];
            mwi_vec3_store(out + 3 * i, group != MW_NONE ? mwi_vec3_at(work->normals, group)
                                                         : mwi_unit_or(mwi_vec3_at(old, source),
                                                                       MWI_DEFAULT_NORMAL));
        }
        mwi_mesh_put_normals(job, vertices, normals);
    }
    mwi_splitting_finish(job, &split, meshes, vertices);
}

/* Returns whether it replaced the meshes. */
static bool give_to_meshes(mwi_job *job, const crease_context *work, mw_mesh **meshes) {
    const mwi_surface *surface = work->surface;
    double *old = mwi_surface_read(job, surface, MW_NORMAL, 0, 3);
    const bool differs = old != NULL && any_differs(work, old);
    for (size_t first = 0; differs && first < surface->mesh_count && mwi_ok(job);
         first = mwi_surface_run_end(surface, first)) {
        give_to_run(job, work, meshes, first, old);
    }
    mwi_free(job->ctx, old);
    return differs && mwi_ok(job);
}

bool mwi_crease_normals(mwi_job *job, mw_mesh **meshes, size_t count, const void *options) {
    const mw_normal_opts *opts = options;
    const double degrees = opts->crease_degrees + TOLERANCE_DEGREES;
    mwi_surface surface;
    crease_context work = {.surface = &surface,
                           .min_cosine = degrees < 180 ? cos(degrees * M_PI / 180) : -2};
    uint32_t *leaders = mwi_surface_create(job, meshes, count, &surface)
                            ? mwi_weld_for_normals(job, &surface, opts)
                            : NULL;
    const bool replaced = leaders != NULL &&
                          mwi_facets_create(job, &surface, leaders, &work.facets) &&
                          find_normals(job, &work) && give_to_meshes(job, &work, meshes);
    mwi_free(job->ctx, leaders);
    mwi_free(job->ctx, work.bends);
    mwi_free(job->ctx, work.marks);
    mwi_free(job->ctx, work.groups);
    mwi_free(job->ctx, work.normals);
    mwi_facets_free(job->ctx, &work.facets);
    mwi_surface_free(job->ctx, &surface);
    return replaced ? mwi_renew_target_normals(job, meshes, count) : mwi_ok(job);
}
