/* The area and the volume of a pose. The volume is the sum of the signed tetrahedra between a point
 * and each triangle, which for a closed surface does not depend on the point. */
#include "info/info.h"
#include "scene/pose_iterator.h"

/* An instance with a non-uniform scale must be measured triangle by triangle. Past this many
 * triangles, the area of the rest is estimated from their mean scale. */
#define MAX_EXACT_TRIANGLES ((uint64_t)1 << 28)

typedef struct extent {
    double area;
    double volume;
    uint64_t triangles;
    bool is_known;
} extent;

static void add_triangles(extent *sum, const mw_mesh *mesh, const double *points, mwi_vec3 apex) {
    const size_t count = mw_mesh_triangle_count(mesh);
    for (size_t first = 0; first < count; first += MWI_BLOCK) {
        const size_t run = mwi_min(MWI_BLOCK, count - first);
        uint32_t corners[3 * MWI_BLOCK];
        mwi_mesh_read_triangles(mesh, first, run, corners);
        for (size_t i = 0; i < 3 * run; i += 3) {
            const mwi_vec3 a = mwi_vec3_at(points, corners[i]);
            const mwi_vec3 cross = mwi_triangle_cross(a, mwi_vec3_at(points, corners[i + 1]),
                                                      mwi_vec3_at(points, corners[i + 2]));
            sum->area += mwi_length(cross);
            sum->volume += mwi_dot(mwi_sub(a, apex), cross);
        }
    }
    sum->triangles += count;
}

/* Transforms the points without the translation, and returns their mean. */
static mwi_vec3 transform_points(const mwi_matrix *matrix, double *points, size_t count) {
    mwi_vec3 sum = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        const mwi_vec3 point = mwi_matrix_vector(matrix, mwi_vec3_at(points, i));
        mwi_vec3_store(points + 3 * i, point);
        sum = mwi_add(sum, point);
    }
    return mwi_scale(sum, 1 / (double)count);
}

/* The apex lies among the points, so that a model far from the origin loses no precision. */
static extent measure_geometry(mwi_job *job, const mw_pose *pose, mwi_pose_iterator *it,
                               const mwi_matrix *matrix) {
    const mwi_deformation *deformation = mwi_pose_current_deformation(it);
    extent sum = {.is_known = true};
    const mw_mesh *read = NULL;
    double *points = NULL;
    mwi_vec3 apex = {0, 0, 0};
    for (size_t i = 0; deformation != NULL && i < it->geometry->part_count; i++) {
        const mw_mesh *mesh = it->geometry->parts[i].mesh;
        if (mw_mesh_triangle_count(mesh) == 0 || mwi_mesh_array(mesh, MW_POSITION, 0) == NULL) {
            continue;
        }
        if (read == NULL || !mwi_mesh_same_vertices(mesh, read)) {
            mwi_free(job->ctx, points);
            points = mwi_pose_points(job, pose, it->node, mesh, deformation);
            if (points == NULL) {
                break;
            }
            const mwi_vec3 mean = transform_points(matrix, points, mesh->vertex_count);
            apex = read == NULL ? mean : apex;
            read = mesh;
        }
        add_triangles(&sum, mesh, points, apex);
    }
    mwi_free(job->ctx, points);
    sum.area /= 2;
    sum.volume /= 6;
    return sum;
}

/* Whether the axes are perpendicular and equally long, to the precision of a file's floats. */
static bool is_similarity(const mwi_matrix *matrix) {
    const mwi_vec3 x = mwi_matrix_column(matrix, 0);
    const mwi_vec3 y = mwi_matrix_column(matrix, 1);
    const mwi_vec3 z = mwi_matrix_column(matrix, 2);
    const double square = mwi_dot(x, x);
    return fabs(mwi_dot(y, y) - square) + fabs(mwi_dot(z, z) - square) + fabs(mwi_dot(x, y)) +
               fabs(mwi_dot(y, z)) + fabs(mwi_dot(z, x)) <=
           2e-6 * square;
}

void mwi_info_measure_area(mwi_job *job, const mw_pose *pose, const mwi_indices *nodes,
                           mw_info *info) {
    const mwi_matrix identity = mwi_matrix_identity();
    extent *rigid = mwi_alloc_zeroed(job, pose->scene->geometries.count, sizeof *rigid);
    if (rigid == NULL) {
        return;
    }
    extent deformed = {0};
    extent *own = NULL;
    mw_index node = MW_NONE;
    uint64_t exact_triangles = 0;
    mwi_pose_iterator it = mwi_pose_iterate(job, pose, nodes->items, nodes->count);
    while (mwi_pose_next_visible(&it)) {
        if (own == NULL || it.node != node) {
            node = it.node;
            deformed.is_known = false;
            own = mwi_pose_deforms(pose, node) ? &deformed
                                               : &rigid[pose->scene->nodes.items[node].geometry];
        }
        if (!own->is_known) {
            *own = measure_geometry(job, pose, &it, &identity);
        }
        const double determinant = mwi_matrix_determinant(&it.matrix);
        info->volume += own->volume * (it.mirrored ? -determinant : determinant);
        if (is_similarity(&it.matrix) || exact_triangles > MAX_EXACT_TRIANGLES) {
            info->area += own->area * cbrt(determinant) * cbrt(determinant);
        } else {
            info->area += measure_geometry(job, pose, &it, &it.matrix).area;
            exact_triangles += own->triangles;
        }
    }
    mwi_free(job->ctx, rigid);
}
