/* Any two shapes. A convex shape counts as a compound of one piece, and the trees of the two find
 * the pieces that are near each other. */
#include "physics/collision/collide.h"

#include "math/bounds.h"

#define WEDGED_COSINE 0.3

typedef struct piece_search {
    const mwi_placed_shape *shapes[2];
    mwi_convex wholes[2]; /* of a mesh or a compound, only the frame */
    const mwi_relative_motion *approach;
    mwi_convex second; /* the piece that is being tested */
    mw_bounds bounds;  /* that it sweeps in the first frame, or empty until they are needed */
    mwi_clusters clusters;
} piece_search;

static mwi_convex convex_at(const mw_shape *shape, const mwi_vec3 axes[3], mwi_vec3 origin) {
    mwi_convex convex = {.core = &shape->core,
                         .radius = shape->radius,
                         .axes = {axes[0], axes[1], axes[2]},
                         .origin = origin,
                         .disc_radius = shape->disc_radius};
    if (shape->core.corner_count == 2) {
        convex.axis = mwi_convex_turn(&convex, shape->axis);
    }
    return convex;
}

static mwi_convex piece_of(const mwi_placed_shape *placed, const mwi_convex *whole, size_t index) {
    const mwi_compound_piece *piece = &placed->shape->compound.pieces[index];
    return convex_at(piece->shape, placed->axes,
                     mwi_add(placed->origin, mwi_convex_turn(whole, piece->center)));
}

mw_bounds mwi_swept_bounds(const mwi_convex *place, const mwi_convex *shape,
                           const mwi_relative_motion *approach) {
    mw_bounds box;
    for (size_t k = 0; k < 3; k++) {
        const mwi_vec3 axis = place->axes[k];
        box.low[k] =
            mwi_dot(mwi_sub(mwi_convex_support(shape, mwi_negate(axis)), place->origin), axis);
        box.high[k] = mwi_dot(mwi_sub(mwi_convex_support(shape, axis), place->origin), axis);
    }
    mwi_bounds_sweep(&box, mwi_convex_turn_back(place, approach->shift));
    mwi_bounds_grow(&box, shape->radius + approach->padding);
    return box;
}

/* The same for the box of a shape, which is looser and needs no search. */
static mw_bounds swept_box(const mwi_convex *place, const mw_shape *shape, const mwi_convex *at,
                           mwi_vec3 shift, double padding) {
    const mwi_vec3 middle =
        mwi_add(mwi_sub(at->origin, place->origin), mwi_convex_turn(at, shape->box_center));
    mw_bounds box;
    for (size_t k = 0; k < 3; k++) {
        const mwi_vec3 axis = mwi_convex_turn_back(at, place->axes[k]);
        const double half =
            mwi_dot(shape->half_size, (mwi_vec3){fabs(axis.x), fabs(axis.y), fabs(axis.z)});
        const double along = mwi_dot(middle, place->axes[k]);
        const double moved = mwi_dot(shift, place->axes[k]);
        box.low[k] = along - half - padding + mwi_lesser(moved, 0);
        box.high[k] = along + half + padding + mwi_greater(moved, 0);
    }
    return box;
}

static void collide_pieces(piece_search *work, const mwi_convex *first) {
    mwi_contact_patch patch = {0};
    mwi_collide_convex(first, &work->second, work->approach, &patch);
    mwi_clusters_add(&work->clusters, &patch);
}

static void visit_first(void *data, uint32_t index) {
    piece_search *work = data;
    if (mwi_bounds_is_empty(&work->bounds)) {
        work->bounds = mwi_swept_bounds(&work->wholes[0], &work->second, work->approach);
    }
    if (mwi_bounds_overlap(&work->bounds, &work->shapes[0]->shape->compound.boxes[index])) {
        const mwi_convex first = piece_of(work->shapes[0], &work->wholes[0], index);
        collide_pieces(work, &first);
    }
}

static void collide_with_mesh(piece_search *work) {
    mwi_clusters own;
    own.count = 0;
    own.has_sphere = mwi_convex_is_sphere(&work->second);
    mwi_collide_mesh(&work->shapes[0]->shape->mesh, &work->wholes[0], &work->second, work->approach,
                     &own);
    for (size_t i = 0; i < own.count; i++) {
        mwi_clusters_add(&work->clusters, &own.patches[i]);
    }
}

static void collide_second(piece_search *work, const mw_shape *second) {
    const mw_shape *first = work->shapes[0]->shape;
    if (first->info.kind == MW_SHAPE_MESH) {
        collide_with_mesh(work);
    } else if (first->info.kind == MW_SHAPE_CONCAVE) {
        const mw_bounds box = swept_box(&work->wholes[0], second, &work->second,
                                        work->approach->shift, work->approach->padding);
        work->bounds = mwi_bounds_empty();
        mwi_bvh_overlaps(&first->compound.tree, &box, visit_first, work);
    } else {
        collide_pieces(work, &work->wholes[0]);
    }
}

static void visit_second(void *data, uint32_t index) {
    piece_search *work = data;
    work->second = piece_of(work->shapes[1], &work->wholes[1], index);
    collide_second(work, work->shapes[1]->shape->compound.pieces[index].shape);
}

/* The point of a patch on the shape that is not the sphere, which is always the second. */
static mwi_vec3 point_on_first(const mwi_contact_patch *patch) {
    return mwi_add_scaled(patch->points[0].at, patch->normal, -patch->points[0].gap);
}

/* A sphere that keeps above one patch's plane cannot reach a point that is under it. Such a point
 * is on a seam between pieces, and would make the sphere hop. */
static size_t drop_hidden(mwi_contact_patch *patches, size_t count, double scale) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_hidden = false;
        for (size_t k = 0; k < kept; k++) {
            const mwi_vec3 offset =
                mwi_sub(point_on_first(&patches[i]), point_on_first(&patches[k]));
            is_hidden |= mwi_dot(offset, patches[k].normal) < 1e-6 * scale;
        }
        patches[kept] = patches[i];
        kept += !is_hidden;
    }
    return kept;
}

/* Whether the patches that are deep push in ways that no one movement satisfies. */
static bool is_wedged(const mwi_contact_patch *patches, size_t count, double depth) {
    mwi_vec3 way_out = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        way_out = mwi_add_scaled(way_out, patches[i].normal, patches[i].gap < -depth);
    }
    bool conflicts = false;
    for (size_t i = 0; i < count; i++) {
        conflicts |= patches[i].gap < -depth && mwi_dot(patches[i].normal, way_out) < WEDGED_COSINE;
    }
    return conflicts;
}

/* A tight lid, or a sword through a fist, cannot be pushed out, and trying would shake both for
 * ever. Such an overlap is kept from growing, and no more. */
static void accept_overlap(mwi_contact_patch *patches, size_t count) {
    for (mwi_contact_patch *patch = patches; patch < patches + count; patch++) {
        for (size_t i = 0; i < patch->count; i++) {
            patch->points[i].gap = mwi_greater(patch->points[i].gap, 0);
        }
    }
}

static void collide_concave(const mwi_placed_shape *a, const mwi_placed_shape *b,
                            const mwi_relative_motion *approach, mwi_contact_patch *patches) {
    piece_search work; /* the clusters are too large to clear */
    work.approach = approach;
    work.clusters.count = 0;
    for (size_t k = 0; k < 2; k++) {
        work.shapes[k] = k == 0 ? a : b;
        work.wholes[k] =
            convex_at(work.shapes[k]->shape, work.shapes[k]->axes, work.shapes[k]->origin);
    }
    work.clusters.has_sphere = b->shape->info.kind == MW_SHAPE_SPHERE;
    if (b->shape->info.kind == MW_SHAPE_CONCAVE) {
        const mw_bounds box = swept_box(&work.wholes[1], a->shape, &work.wholes[0],
                                        mwi_negate(approach->shift), approach->padding);
        mwi_bvh_overlaps(&b->shape->compound.tree, &box, visit_second, &work);
    } else {
        work.second = work.wholes[1];
        collide_second(&work, b->shape);
    }
    const size_t most = mwi_patch_count(a->shape, b->shape);
    size_t count = mwi_clusters_choose(&work.clusters, approach->scale, patches, most);
    if (work.clusters.has_sphere && a->shape->info.kind == MW_SHAPE_CONCAVE) {
        count = drop_hidden(patches, count, approach->scale);
    }
    if (most == MWI_MAX_MANIFOLDS && is_wedged(patches, count, MWI_SLOP * approach->scale)) {
        accept_overlap(patches, count);
    }
    for (; count < most; count++) {
        patches[count] = (mwi_contact_patch){.gap = approach->padding};
    }
}

static void compound_on_ground(double height, const mwi_placed_shape *b, const mwi_convex *whole,
                               const mwi_relative_motion *approach, mwi_contact_patch *patch) {
    mwi_clusters clusters;
    clusters.count = 0;
    clusters.has_sphere = false;
    double least = HUGE_VAL;
    for (size_t i = 0; i < b->shape->compound.count; i++) {
        const mwi_convex piece = piece_of(b, whole, i);
        mwi_collide_ground(height, &piece, approach, patch);
        least = mwi_lesser(patch->gap, least);
        mwi_clusters_add(&clusters, patch);
    }
    mwi_clusters_choose(&clusters, approach->scale, patch, 1);
    patch->gap = least;
}

void mwi_collide_shapes(const mwi_placed_shape *a, const mwi_placed_shape *b,
                        const mwi_relative_motion *approach, mwi_contact_patch *patches) {
    if (mwi_patch_count(a->shape, b->shape) > 1) {
        collide_concave(a, b, approach, patches);
        return;
    }
    const mwi_convex second = convex_at(b->shape, b->axes, b->origin);
    if (a->shape != NULL) {
        const mwi_convex first = convex_at(a->shape, a->axes, a->origin);
        mwi_collide_convex(&first, &second, approach, patches);
    } else if (b->shape->info.kind == MW_SHAPE_CONCAVE) {
        compound_on_ground(a->origin.y, b, &second, approach, patches);
    } else {
        mwi_collide_ground(a->origin.y, &second, approach, patches);
    }
}
