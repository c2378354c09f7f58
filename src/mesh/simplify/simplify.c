/* The simplifier's options, its memory, and the order of its phases. */
#include "mesh/simplify/simplifier.h"

#include "base/pages.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "math/bounds.h"

enum {
    LARGE_PATCH = 1 << 15 /* triangles that keep all threads busy */
};

void mw_simplify_opts_init(mw_simplify_opts *opts, size_t size) {
    const mw_simplify_opts defaults = {
        .max_error = HUGE_VAL, .crease_degrees = 25, .attribute_weight = 1};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

mw_simplify_opts mwi_simplify_opts_read(mwi_job *job, const mw_simplify_opts *given) {
    mw_simplify_opts opts;
    mw_simplify_opts_init(&opts, sizeof opts);
    mwi_opts_read(job, &opts, given);
    const char *const names[] = {"ratio", "max_error", "crease_degrees", "attribute_weight"};
    const double values[] = {opts.ratio, opts.max_error, opts.crease_degrees,
                             opts.attribute_weight};
    const double limits[] = {1, HUGE_VAL, HUGE_VAL, 1e6};
    for (size_t i = 0; i < MWI_COUNT(values); i++) {
        if (!(values[i] >= 0 && values[i] <= limits[i])) {
            mwi_set_error(job, MW_ERROR_ARGUMENT, "the simplifier's %s is out of range", names[i]);
        }
    }
    return opts;
}

static size_t group_triangles(const mwi_simplify_group *group) {
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        count = mwi_size_sum(count, mw_mesh_triangle_count(group->meshes[i]));
    }
    return count;
}

static size_t count_triangles(const mwi_simplify_group *groups, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total =
            mwi_size_sum(total, mwi_size_product(group_triangles(&groups[i]), groups[i].copies));
    }
    return total;
}

static bool is_large(const void *simplifier, size_t index) {
    const mwi_patch *patch = &((const mwi_simplifier *)simplifier)->patches[index];
    const size_t triangles =
        patch->meshes != NULL ? patch->surface.triangle_count : group_triangles(&patch->group);
    return triangles >= LARGE_PATCH;
}

static bool for_each_patch(mwi_simplifier *s, mwi_task *task) {
    return mwi_ok(s->job) &&
           mwi_parallel_by_size(s->job, "simplifying", s->patch_count, is_large, task, s);
}

static bool place_patches(mwi_simplifier *s) {
    for (mwi_patch *patch = s->patches; patch < s->patches + s->patch_count; patch++) {
        patch->first_point = (uint32_t)s->point_count;
        patch->first_wedge = (uint32_t)s->wedge_count;
        patch->first_triangle = s->triangle_count;
        s->point_count += patch->point_count;
        s->wedge_count += patch->wedge_count;
        s->triangle_count = mwi_size_sum(s->triangle_count, patch->triangle_count);
        if (patch->triangle_count > 0) {
            patch->size = mwi_length(mwi_bounds_size(&patch->surface.bounds));
            s->unit = fmax(s->unit, patch->size * patch->group.scale);
        }
    }
    s->unit = isnormal(s->unit) ? s->unit : 1;
    for (size_t i = 0; i < s->patch_count; i++) {
        s->patches[i].scale = s->patches[i].group.scale / s->unit;
    }
    return mwi_max64(s->wedge_count, UINT64_C(3) * s->triangle_count) < UINT32_MAX ||
           mwi_fail(s->job, MW_ERROR_LIMIT, "%zu triangles are too many to simplify at once",
                    s->triangle_count);
}

/* The block stays as it is on failure. */
static void *resize(mwi_job *job, void *block, size_t count, size_t size) {
    void *resized = block != NULL ? mwi_resize(job, block, count, size)
                                  : mwi_alloc_prefaulted(job, count, size);
    return resized != NULL ? resized : block;
}

bool mwi_simplifier_allocate_mesh(mwi_job *job, mwi_simplifier *s) {
    const size_t corners = 3 * s->triangle_count;
    s->positions = resize(job, s->positions, s->point_count, sizeof *s->positions);
    s->flags = resize(job, s->flags, s->point_count, sizeof *s->flags);
    s->corner_points = resize(job, s->corner_points, corners, sizeof(uint32_t));
    s->corner_wedges = resize(job, s->corner_wedges, corners, sizeof(uint32_t));
    return mwi_ok(job);
}

bool mwi_simplifier_allocate_quadrics(mwi_job *job, mwi_simplifier *s, size_t seam_count) {
    s->summaries = resize(job, s->summaries, s->point_count, sizeof *s->summaries);
    s->seams = resize(job, s->seams, seam_count, sizeof *s->seams);
    s->wedge_weights = resize(job, s->wedge_weights, s->wedge_count, sizeof *s->wedge_weights);
    s->features = resize(job, s->features, s->wedge_count, s->layout.count * sizeof *s->features);
    return mwi_ok(job);
}

bool mwi_simplifier_allocate_costs(mwi_job *job, mwi_simplifier *s) {
    s->costs = resize(job, s->costs, 3 * s->triangle_count, sizeof *s->costs);
    s->later_fans.starts = resize(job, s->later_fans.starts, s->point_count + 1, sizeof(uint32_t));
    s->later_fans.corners =
        resize(job, s->later_fans.corners, 3 * s->triangle_count, sizeof(uint32_t));
    return mwi_ok(job);
}

static void copy_pointers(mwi_simplifier *to, const mwi_simplifier *from) {
    to->positions = from->positions;
    to->flags = from->flags;
    to->corner_points = from->corner_points;
    to->corner_wedges = from->corner_wedges;
    to->costs = from->costs;
    to->summaries = from->summaries;
    to->seams = from->seams;
    to->seam_slots = from->seam_slots;
    to->wedge_weights = from->wedge_weights;
    to->features = from->features;
    to->later_fans = from->later_fans;
}

void mwi_simplifier_free_arrays(const mw_context *ctx, mwi_simplifier *s) {
    void *const arrays[] = {s->positions,     s->flags,     s->corner_points, s->corner_wedges,
                            s->costs,         s->summaries, s->seams,         s->seam_slots,
                            s->wedge_weights, s->features};
    for (size_t i = 0; i < MWI_COUNT(arrays); i++) {
        mwi_free(ctx, arrays[i]);
    }
    mwi_fans_free(ctx, &s->later_fans);
    copy_pointers(s, &(mwi_simplifier){0});
}

void mwi_simplifier_move_arrays(mwi_simplifier *to, mwi_simplifier *from) {
    mwi_simplifier_free_arrays(to->job->ctx, to);
    copy_pointers(to, from);
    copy_pointers(from, &(mwi_simplifier){0});
}

static bool make_room(mwi_simplifier *s) {
    mwi_job *job = s->job;
    s->layout = mwi_features_lay_out(s);
    s->original.vertices = mwi_alloc_prefaulted(job, s->wedge_count, sizeof(uint32_t));
    s->original.points = mwi_alloc_prefaulted(job, s->wedge_count, sizeof(uint32_t));
    s->original.charts = mwi_alloc_prefaulted(job, s->wedge_count, sizeof(uint32_t));
    return mwi_simplifier_allocate_mesh(job, s);
}

static bool find_original_fans(mwi_simplifier *s) {
    mwi_simplifier_compact(s);
    mwi_fans_create(s->job, s->corner_points, 3 * s->triangle_count, s->point_count,
                    &s->original.fans);
    s->fans = s->original.fans;
    return mwi_ok(s->job);
}

static bool make_quadrics(mwi_simplifier *s, size_t goal) {
    const double ratio = (double)goal / (double)mwi_max(mwi_simplifier_count(s), 1);
    if (mwi_early_passes_pay(s, ratio)) {
        return mwi_run_early_passes(s, ratio);
    }
    const size_t corners = 3 * s->triangle_count;
    s->original.corner_wedges = mwi_alloc(s->job, corners, sizeof(uint32_t));
    if (s->original.corner_wedges == NULL) {
        return false;
    }
    memcpy(s->original.corner_wedges, s->corner_wedges, corners * sizeof(uint32_t));
    return mwi_simplifier_allocate_quadrics(s->job, s,
                                            s->wedge_count > s->point_count ? s->point_count : 0) &&
           mwi_simplifier_allocate_costs(s->job, s) && for_each_patch(s, mwi_patch_init_quadrics);
}

/* Resampling knows the wedges by the source's numbers. */
static void restore_wedge_numbers(const mwi_simplifier *s) {
    for (size_t i = 0; s->source_wedges != NULL && i < 3 * s->triangle_count; i++) {
        s->corner_wedges[i] = s->source_wedges[s->corner_wedges[i]];
    }
}

static void free_patch(const mw_context *ctx, mwi_patch *patch) {
    for (size_t i = 0; patch->meshes != NULL && i < patch->group.count; i++) {
        mw_mesh_release(patch->meshes[i]);
    }
    mwi_surface_free(ctx, &patch->surface);
    void *const blocks[] = {patch->meshes, patch->flat,      patch->points, patch->charts,
                            patch->wedges, patch->uv_scales, patch->turns};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(ctx, blocks[i]);
    }
}

static void free_simplifier(mwi_simplifier *s) {
    const mw_context *ctx = s->job->ctx;
    for (size_t i = 0; i < s->patch_count; i++) {
        free_patch(ctx, &s->patches[i]);
    }
    mwi_simplifier_free_arrays(ctx, s);
    mwi_fans_free(ctx, &s->original.fans);
    void *const blocks[] = {
        s->patches,         s->source_points,   s->source_wedges,         s->original.vertices,
        s->original.points, s->original.charts, s->original.corner_wedges};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(ctx, blocks[i]);
    }
}

static void warn_of_stop(mwi_job *job, const mw_simplify_result *result, size_t goal) {
    if (result->stop == MW_SIMPLIFY_LOCKED || result->stop == MW_SIMPLIFY_SHAPE) {
        mwi_warn(job, "count-not-reached", "simplifying stopped at %zu triangles, not %zu: %s",
                 result->triangles, goal,
                 result->stop == MW_SIMPLIFY_LOCKED
                     ? "the rest are held by locked edges"
                     : "any more would flip a face, pinch the surface or remove a whole mesh");
    }
}

bool mwi_simplify(mwi_job *job, const mwi_simplify_group *groups, size_t count,
                  const mw_simplify_opts *opts, mw_simplify_result *result) {
    const size_t before = count_triangles(groups, count);
    const size_t goal = mwi_max(opts->triangles, (size_t)llround(opts->ratio * (double)before));
    *result = (mw_simplify_result){.triangles_before = before, .triangles = before};
    if (before > PTRDIFF_MAX) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "it draws too many triangles to count" MWI_32_BIT_NOTE);
    }
    if (before <= goal) {
        return true;
    }
    mwi_simplifier s = {
        .job = job, .opts = opts, .patches = mwi_alloc_zeroed(job, count, sizeof(mwi_patch))};
    for (; s.patches != NULL && s.patch_count < count; s.patch_count++) {
        s.patches[s.patch_count].group = groups[s.patch_count];
    }
    if (for_each_patch(&s, mwi_patch_open) && place_patches(&s) && make_room(&s) &&
        for_each_patch(&s, mwi_patch_number) && for_each_patch(&s, mwi_patch_scale_features) &&
        find_original_fans(&s) && make_quadrics(&s, goal)) {
        result->stop = mwi_simplifier_run(&s, before, goal);
        restore_wedge_numbers(&s);
        result->error = sqrt(s.worst_error) * s.unit;
    }
    if (for_each_patch(&s, mwi_patch_finish)) {
        result->triangles = count_triangles(groups, count);
        warn_of_stop(job, result, goal);
    }
    free_simplifier(&s);
    return mwi_ok(job);
}

typedef struct call {
    mw_simplify_opts opts;
    mw_simplify_result *result;
} call;

static bool simplify_meshes(mwi_job *job, mw_mesh **meshes, size_t count, const void *data) {
    const call *given = data;
    const mwi_simplify_group group = {meshes, count, 1, 1};
    return mwi_simplify(job, &group, 1, &given->opts, given->result);
}

mw_status mw_mesh_simplify(mw_mesh *mesh, const mw_simplify_opts *opts, mw_simplify_result *result,
                           mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    mw_simplify_result unwanted;
    const call given = {mwi_simplify_opts_read(&job, opts), result != NULL ? result : &unwanted};
    *given.result = (mw_simplify_result){0};
    return mwi_mesh_apply(&job, mesh, simplify_meshes, &given, &given.result->changed, err);
}
