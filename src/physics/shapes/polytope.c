#include "physics/shapes/polytope.h"

#include "base/memory.h"
#include "base/sort.h"
#include "math/hull_2d.h"

/* A fraction of the hull's radius, well over the rounding of a file's floats and of the hull's
 * grid. */
#define COPLANAR_TOLERANCE 4e-5

typedef struct face_merger {
    mwi_job *job;
    const mwi_hull *hull;
    mwi_polytope *polytope;
    double tolerance;
    MWI_LIST(uint8_t) loops;
} face_merger;

static bool lies_in(const face_merger *work, const mwi_polytope_face *face, size_t corner) {
    return mwi_dot(work->hull->corners[corner], face->normal) >= face->offset - work->tolerance;
}

static mwi_polytope_face face_towards(const face_merger *work, mwi_vec3 normal) {
    const mwi_vec3 top = work->hull->corners[mwi_polytope_support(work->polytope, normal)];
    return (mwi_polytope_face){normal, mwi_dot(top, normal), (uint32_t)work->loops.count, 0};
}

static void add_face(face_merger *work, mwi_vec3 normal) {
    mwi_polytope_face face = face_towards(work, normal);
    const mwi_vec3 x = mwi_perpendicular(normal);
    const mwi_vec3 y = mwi_cross(normal, x);
    mwi_point_2d projected[MWI_MOST_CORNERS];
    size_t count = 0;
    for (size_t i = 0; i < work->hull->corner_count; i++) {
        const mwi_vec3 corner = work->hull->corners[i];
        if (lies_in(work, &face, i)) {
            projected[count++] = (mwi_point_2d){mwi_dot(corner, x), mwi_dot(corner, y), i};
        }
    }
    mwi_point_2d outline[2 * MWI_MOST_CORNERS];
    face.count = (uint32_t)mwi_hull_2d(projected, count, outline);
    uint8_t *loop = face.count >= 3 ? MWI_EXTEND(work->job, &work->loops, face.count) : NULL;
    if (loop != NULL) {
        for (size_t i = 0; i < face.count; i++) {
            loop[i] = (uint8_t)outline[i].number;
        }
        work->polytope->faces[work->polytope->face_count++] = face;
    }
}

static bool is_covered(const face_merger *work, const uint8_t triangle[3]) {
    for (size_t i = 0; i < work->polytope->face_count; i++) {
        const mwi_polytope_face *face = &work->polytope->faces[i];
        if (lies_in(work, face, triangle[0]) && lies_in(work, face, triangle[1]) &&
            lies_in(work, face, triangle[2])) {
            return true;
        }
    }
    return false;
}

/* The largest triangles go first, since their planes are the most accurate. */
static void merge_triangles(face_merger *work, double radius) {
    const mwi_hull *hull = work->hull;
    uint64_t order[MWI_MOST_TRIANGLES];
    uint64_t spare[MWI_MOST_TRIANGLES];
    for (size_t i = 0; i < hull->triangle_count; i++) {
        const double area = mwi_length(mwi_hull_cross(hull, i)) / (radius * radius);
        order[i] = mwi_keyed(~mwi_float_key((float)area), (uint32_t)i);
    }
    mwi_sort_keyed(order, spare, hull->triangle_count);
    for (size_t i = 0; i < hull->triangle_count; i++) {
        const size_t triangle = (uint32_t)order[i];
        if (!is_covered(work, hull->triangles[triangle])) {
            add_face(work, mwi_unit(mwi_hull_cross(hull, triangle)));
        }
    }
}

static bool make_blocks(mwi_job *job, mwi_polytope *polytope) {
    const size_t corner_blocks = mwi_block_count(polytope->corner_count);
    const size_t normal_blocks = mwi_block_count(polytope->face_count);
    polytope->corner_blocks =
        mwi_alloc(job, corner_blocks + normal_blocks, sizeof(mwi_vector_block));
    if (polytope->corner_blocks == NULL) {
        return false;
    }
    polytope->normal_blocks = polytope->corner_blocks + corner_blocks;
    for (size_t i = 0; i < 4 * corner_blocks; i++) {
        mwi_blocks_set(polytope->corner_blocks, i,
                       polytope->corners[i < polytope->corner_count ? i : 0]);
    }
    for (size_t i = 0; i < 4 * normal_blocks; i++) {
        mwi_blocks_set(polytope->normal_blocks, i,
                       polytope->faces[i < polytope->face_count ? i : 0].normal);
    }
    return true;
}

/* A counting sort of the faces' corners. */
static bool make_fans(mwi_job *job, mwi_polytope *polytope, size_t loop_length) {
    uint32_t *starts =
        mwi_alloc_zeroed(job, polytope->corner_count + 1 + loop_length, sizeof *starts);
    if (starts == NULL) {
        return false;
    }
    polytope->fan_starts = starts;
    polytope->fans = starts + polytope->corner_count + 1;
    for (size_t i = 0; i < loop_length; i++) {
        starts[polytope->loops[i]]++;
    }
    for (size_t i = 0; i < polytope->corner_count; i++) {
        starts[i + 1] += starts[i];
    }
    for (size_t face = polytope->face_count; polytope->loops != NULL && face-- > 0;) {
        const uint8_t *loop = polytope->loops + polytope->faces[face].first;
        for (size_t i = 0; i < polytope->faces[face].count; i++) {
            polytope->fans[--starts[loop[i]]] = (uint32_t)face;
        }
    }
    return true;
}

bool mwi_polytope_create(mwi_job *job, const mwi_hull *hull, mwi_polytope *polytope) {
    *polytope =
        (mwi_polytope){.corners = mwi_alloc(job, hull->corner_count, sizeof(mwi_vec3)),
                       .corner_count = hull->corner_count,
                       .faces = mwi_alloc(job, hull->triangle_count, sizeof(mwi_polytope_face))};
    if (polytope->corners == NULL || polytope->faces == NULL) {
        return false;
    }
    double radius = 0;
    for (size_t i = 0; i < hull->corner_count; i++) {
        polytope->corners[i] = hull->corners[i];
        radius = fmax(radius, mwi_length(hull->corners[i]));
    }
    face_merger work = {
        .job = job, .hull = hull, .polytope = polytope, .tolerance = COPLANAR_TOLERANCE * radius};
    merge_triangles(&work, radius);
    polytope->loops = work.loops.items;
    return mwi_ok(job) && make_blocks(job, polytope) && make_fans(job, polytope, work.loops.count);
}

void mwi_polytope_free(const mw_context *ctx, mwi_polytope *polytope) {
    mwi_free(ctx, polytope->corners);
    mwi_free(ctx, polytope->faces);
    mwi_free(ctx, polytope->loops);
    mwi_free(ctx, polytope->corner_blocks);
    mwi_free(ctx, polytope->fan_starts);
}
