#include "optimize/measure/match.h"

enum {
    RUN = 512
};

typedef struct marking {
    const double *positions;
    double step;
    bool *drawn;
} marking;

static inline bool coincide(const marking *work, uint32_t a, uint32_t b) {
    if (work->positions == NULL) {
        return a == b;
    }
    const mwi_vec3 gap = mwi_sub(mwi_vec3_at(work->positions, a), mwi_vec3_at(work->positions, b));
    return mwi_largest_component(gap) <= work->step;
}

static void mark_triangles(marking work, const mw_mesh *mesh) {
    const size_t total = mw_mesh_triangle_count(mesh);
    uint32_t corners[3 * RUN];
    for (size_t first = 0; first < total; first += RUN) {
        const size_t count = mwi_min(RUN, total - first);
        mwi_mesh_read_triangles(mesh, first, count, corners);
        for (size_t i = 0; i < count; i++) {
            const uint32_t a = corners[3 * i];
            const uint32_t b = corners[3 * i + 1];
            const uint32_t c = corners[3 * i + 2];
            const bool known = work.drawn[a] && work.drawn[b] && work.drawn[c];
            if (!known && !coincide(&work, a, b) && !coincide(&work, b, c) &&
                !coincide(&work, c, a)) {
                work.drawn[a] = work.drawn[b] = work.drawn[c] = true;
            }
        }
    }
}

static void mark_lines(marking work, const mw_mesh *mesh) {
    const size_t corners = mwi_mesh_corner_count(mesh);
    const size_t stride = mesh->topology == MW_LINES ? 2 : 1;
    for (size_t line = 0; line < mwi_mesh_line_count(mesh); line++) {
        uint32_t from = 0;
        uint32_t to = 0;
        mwi_mesh_read_corners(mesh, stride * line, 1, &from);
        mwi_mesh_read_corners(mesh, (stride * line + 1) % corners, 1, &to);
        if (!coincide(&work, from, to)) {
            work.drawn[from] = work.drawn[to] = true;
        }
    }
}

static void mark_points(marking work, const mw_mesh *mesh) {
    for (size_t corner = 0; corner < mwi_mesh_corner_count(mesh); corner++) {
        uint32_t vertex = 0;
        mwi_mesh_read_corners(mesh, corner, 1, &vertex);
        work.drawn[vertex] = true;
    }
}

bool *mwi_find_drawn(mwi_job *job, const mw_mesh *mesh, const double *positions, double step) {
    const marking work = {positions, step, mwi_alloc_zeroed(job, mesh->vertex_count, sizeof(bool))};
    if (work.drawn == NULL) {
        return NULL;
    }
    if (mesh->topology == MW_POINTS) {
        mark_points(work, mesh);
    } else if (mesh->topology < MW_TRIANGLES) {
        mark_lines(work, mesh);
    } else {
        mark_triangles(work, mesh);
    }
    return work.drawn;
}
