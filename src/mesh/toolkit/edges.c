/* Extracting feature edges, the borders and creases, as lines. */
#include "mesh/toolkit/half_edges.h"
#include "mesh/toolkit/parts.h"

#define ROUNDING 1e-5

/* In radians. It lets a right angle between floats count as 90 degrees. */
#define ANGLE_TOLERANCE 1e-6

void mw_edge_opts_init(mw_edge_opts *opts, size_t size) {
    const mw_edge_opts defaults = {.crease_degrees = 30};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

mw_edge_opts mwi_edge_opts_read(mwi_job *job, const mw_edge_opts *given) {
    mw_edge_opts opts;
    mw_edge_opts_init(&opts, sizeof opts);
    if (mwi_opts_read(job, &opts, given) && isnan(opts.crease_degrees)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the crease angle is NaN");
    }
    opts.crease_degrees = mwi_clamp(opts.crease_degrees, 0, 180);
    return opts;
}

typedef struct classify_task {
    const mwi_surface *surface;
    double degrees;
    double cosine;
    bool *kept; /* for each half-edge; only the first along each edge */
} classify_task;

/* Whether any face exceeds the crease angle against the first non-degenerate one. */
static bool is_crease(const classify_task *work, mwi_half_edge_range along,
                      mwi_half_edge_range back) {
    const mwi_surface *surface = work->surface;
    mwi_vec3 first = {0, 0, 0};
    double first_length = 0;
    for (size_t i = 0; i < along.count + back.count; i++) {
        const size_t side =
            mwi_half_edge_corner(i < along.count ? along.items[i] : back.items[i - along.count]);
        const mwi_vec3 cross = mwi_face_cross(surface->positions, surface->corners + side / 3 * 3);
        const double length = mwi_length(cross);
        if (first_length == 0) {
            first = cross;
            first_length = length;
        } else if (length > 0 && mwi_dot(first, cross) <= work->cosine * first_length * length) {
            return true;
        }
    }
    return false;
}

static void classify_edge(void *data, mwi_half_edge_range along, mwi_half_edge_range back) {
    const classify_task *work = data;
    if (along.count + back.count == 1 || work->degrees <= 0 ||
        (work->degrees < 180 && is_crease(work, along, back))) {
        const uint32_t other = back.count > 0 ? mwi_half_edge_corner(back.items[0]) : MW_NONE;
        work->kept[mwi_min(mwi_half_edge_corner(along.items[0]), other)] = true;
    }
}

/* The caller frees the result, even on failure. */
static bool *choose_half_edges(mwi_job *job, const mwi_surface *surface, double degrees) {
    const double radians = degrees * MWI_PI / 180;
    classify_task work = {surface, degrees, cos(fmax(radians - ANGLE_TOLERANCE, radians / 2)),
                          mwi_alloc_zeroed(job, surface->triangle_count, 3 * sizeof(bool))};
    uint32_t *leaders = mwi_surface_weld(job, surface, mwi_surface_step(surface, ROUNDING));
    mwi_half_edges outgoing = {0};
    if (mwi_ok(job) && mwi_half_edges_create(job, surface, leaders, &outgoing)) {
        mwi_half_edges_visit(job->ctx, &outgoing, surface->vertex_count, classify_edge, &work);
    }
    mwi_half_edges_free(job->ctx, &outgoing);
    mwi_free(job->ctx, leaders);
    return work.kept;
}

static mw_mesh *without_surface_values(mwi_job *job, const mw_mesh *mesh) {
    mw_mesh *bare = mwi_mesh_copy(job, mesh);
    if (bare != NULL) {
        mwi_mesh_remove(bare, MW_NORMAL, 0);
        mwi_mesh_remove(bare, MW_TANGENT, 0);
        mwi_mesh_remove(bare, MW_UV, 0);
        while (bare->custom_names.count > 0) {
            mwi_mesh_remove_set(bare, MW_CUSTOM, 0);
        }
    }
    return bare;
}

static void index_lines(const mwi_surface *surface, size_t index, const bool *kept,
                        mwi_run_indices *reindexed) {
    const uint32_t start = surface->first_vertices[index];
    for (uint32_t side = 3 * surface->first_triangles[index];
         side < 3 * surface->first_triangles[index + 1]; side++) {
        if (kept[side]) {
            uint32_t *ends = reindexed->corners + reindexed->corner_count;
            ends[0] = surface->corners[side] - start;
            ends[1] = surface->corners[mwi_next_corner(side)] - start;
            reindexed->corner_count += 2;
        }
    }
}

static void outline_run(mwi_job *job, mw_mesh **meshes, const mwi_surface *surface, size_t first,
                        const bool *kept) {
    const size_t end = mwi_surface_run_end(surface, first);
    size_t line_count = 0;
    for (uint32_t side = 3 * surface->first_triangles[first];
         side < 3 * surface->first_triangles[end]; side++) {
        line_count += kept[side];
    }
    mwi_run_indices reindexed = {0};
    mw_mesh *bare = without_surface_values(job, meshes[first]);
    if (bare != NULL && mwi_run_indices_create(job, end - first, 2 * line_count, &reindexed)) {
        for (size_t i = first; i < end; i++) {
            index_lines(surface, i, kept, &reindexed);
            reindexed.parts[i - first] = (struct mwi_wired_part){MW_LINES, reindexed.corner_count};
        }
        mwi_run_reindex(job, meshes + first, end - first, bare, &reindexed);
    }
    mwi_run_indices_free(job->ctx, &reindexed);
    mw_mesh_release(bare);
}

static bool outline_faces(mwi_job *job, mw_mesh **meshes, size_t count, const void *options) {
    const mw_edge_opts *opts = options;
    mwi_surface surface;
    bool *kept = mwi_surface_create(job, meshes, count, &surface)
                     ? choose_half_edges(job, &surface, opts->crease_degrees)
                     : NULL;
    for (size_t i = 0; kept != NULL && i < count && mwi_ok(job);
         i = mwi_surface_run_end(&surface, i)) {
        outline_run(job, meshes, &surface, i, kept);
    }
    mwi_free(job->ctx, kept);
    mwi_surface_free(job->ctx, &surface);

    /* Vertices that only normals or UVs kept apart are now equal. */
    const mw_weld_opts exactly = {.distance = 0};
    return mwi_ok(job) && mwi_weld_meshes(job, meshes, count, &exactly);
}

bool mwi_extract_edges(mwi_job *job, mw_mesh **meshes, size_t count, const void *opts) {
    return mwi_parts_apply(job, meshes, count, mwi_part_has_faces, outline_faces, opts);
}

mw_status mw_mesh_extract_edges(mw_mesh *mesh, const mw_edge_opts *opts, bool *changed,
                                mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    const mw_edge_opts own = mwi_edge_opts_read(&job, opts);
    return mwi_mesh_apply(&job, mesh, mwi_extract_edges, &own, changed, err);
}
