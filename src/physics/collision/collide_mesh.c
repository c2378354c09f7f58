/* A convex shape against a triangle mesh. Each triangle is tested alone, and the contacts are
 * clustered by normal. */
#include "physics/collision/collide.h"

/* An edge is internal if a neighbouring triangle rises past it by this slope. It is not zero,
 * because a resting face is never quite level. */
#define INTERNAL_EDGE_SLOPE 0.02

#define MAX_SHARPNESS 6.0 /* a corner's depth over its half width */

typedef struct mesh_collision {
    const mwi_collision_mesh *mesh;
    const mwi_convex *place;
    const mwi_convex *shape;
    const mwi_relative_motion *approach;
    mwi_clusters *clusters;
} mesh_collision;

static mwi_vec3 point_of(const mesh_collision *work, uint32_t point) {
    return mwi_add(work->place->origin,
                   mwi_convex_turn(work->place, mwi_vec3_at(work->mesh->points, point)));
}

/* The corner of a triangle that is touched, or the edge, in the mesh's frame. */
typedef struct feature {
    uint32_t ends[2]; /* the same twice for a corner */
    mwi_vec3 along;   /* unit, or zero for a corner */
    mwi_vec3 normal;
    double rising;
} feature;

static mwi_vec3 from_feature(const mwi_collision_mesh *mesh, const feature *f, uint32_t point) {
    const mwi_vec3 offset =
        mwi_sub(mwi_vec3_at(mesh->points, point), mwi_vec3_at(mesh->points, f->ends[0]));
    return mwi_unit(mwi_add_scaled(offset, f->along, -mwi_dot(offset, f->along)));
}

static void find_edge(const mwi_collision_mesh *mesh, const uint32_t corners[3], size_t top,
                      feature *f) {
    mwi_vec3 along = f->along;
    double flattest = -f->rising;
    for (size_t k = 1; k < 3; k++) {
        const mwi_vec3 edge = from_feature(mesh, f, corners[(top + k) % 3]);
        if (mwi_dot(edge, f->normal) > flattest) {
            flattest = mwi_dot(edge, f->normal);
            f->ends[1] = corners[(top + k) % 3];
            along = edge;
        }
    }
    f->along = along;
}

static bool rises_past(const mwi_collision_mesh *mesh, const feature *f,
                       const uint32_t corners[3]) {
    bool shares = false;
    bool rises = false;
    for (size_t k = 0; k < 3; k++) {
        shares |= corners[k] == f->ends[1];
        rises |= corners[k] != f->ends[0] && corners[k] != f->ends[1] &&
                 mwi_dot(from_feature(mesh, f, corners[k]), f->normal) > f->rising;
    }
    return shares && rises;
}

/* A curved surface has no face to rest on, so it needs only the error of the normal. */
static double internal_slope(const mwi_convex *shape, mwi_vec3 normal) {
    if (!mwi_convex_rolls(shape, normal)) {
        return INTERNAL_EDGE_SLOPE;
    }
    return shape->disc_radius > 0 ? 1e-3 : 1e-6;
}

/* Whether the contact is on an internal edge or corner, which another triangle covers. Those would
 * cause ghost collisions. */
static bool is_internal(const mesh_collision *work, uint32_t triangle, const mwi_polytope *core,
                        mwi_vec3 normal) {
    const mwi_collision_mesh *mesh = work->mesh;
    const double rising = internal_slope(work->shape, normal);
    if (mwi_length(mwi_cross(normal, core->faces->normal)) <= rising) {
        return false;
    }
    const uint32_t *corners = mesh->corners + (size_t)3 * triangle;
    const size_t top = mwi_polytope_support(core, normal);
    feature f = {.ends = {corners[top], corners[top]},
                 .normal = mwi_convex_turn_back(work->place, normal),
                 .rising = rising};
    find_edge(mesh, corners, top, &f);
    for (size_t i = mesh->fans.starts[f.ends[0]]; i < mesh->fans.starts[f.ends[0] + 1]; i++) {
        const size_t corner = mesh->fans.corners[i];
        if (rises_past(mesh, &f, mesh->corners + (corner - corner % 3))) {
            return true;
        }
    }
    return false;
}

/* A corner that has sunk into a seam is nearer to the triangles' edges than to their faces, but
 * still needs a face contact. A face that it is far behind is the side of something that it rests
 * on, and gives none. */
static bool collide_with_face(const mesh_collision *work, const mwi_convex *flat, mwi_vec3 normal,
                              mwi_contact_patch *patch) {
    if (mwi_convex_is_sphere(work->shape)) {
        return false;
    }
    const double deepest =
        MAX_SHARPNESS * mwi_lesser(patch->gap, 0) - MWI_SLOP * work->approach->scale;
    mwi_clip_to_face(flat, normal, work->shape, patch);
    return patch->count > 0 && patch->gap > deepest;
}

static void collide_triangle(void *data, uint32_t triangle) {
    const mesh_collision *work = data;
    mwi_vec3 corners[3];
    for (size_t k = 0; k < 3; k++) {
        corners[k] = point_of(work, work->mesh->corners[(size_t)3 * triangle + k]);
    }
    const mwi_vec3 normal = mwi_unit(mwi_triangle_cross(corners[0], corners[1], corners[2]));
    const double offset = mwi_dot(normal, corners[0]);
    mwi_polytope_face faces[] = {{normal, offset, 0, 3}, {mwi_negate(normal), -offset, 3, 3}};
    uint8_t loops[] = {0, 1, 2, 2, 1, 0};
    const mwi_polytope core = {
        .corners = corners, .corner_count = 3, .faces = faces, .face_count = 2, .loops = loops};
    const mwi_convex flat = {.core = &core, .axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

    const mwi_vec3 facing = faces[offset > mwi_dot(normal, work->shape->origin)].normal;
    mwi_contact_patch found = {.normal = facing};
    mwi_collide_convex(&flat, work->shape, work->approach, &found);
    if (found.count > 0 && (!is_internal(work, triangle, &core, found.normal) ||
                            collide_with_face(work, &flat, facing, &found))) {
        mwi_clusters_add(work->clusters, &found);
    }
}

void mwi_collide_mesh(const mwi_collision_mesh *mesh, const mwi_convex *place, const mwi_convex *b,
                      const mwi_relative_motion *approach, mwi_clusters *clusters) {
    mesh_collision work = {mesh, place, b, approach, clusters};
    const mw_bounds box = mwi_swept_bounds(place, b, approach);
    mwi_bvh_overlaps(&mesh->tree, &box, collide_triangle, &work);
}
