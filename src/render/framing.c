/* Each side plane of the frustum has a known direction, and is moved inwards until it touches a
 * vertex. The eye is as near as those four planes allow. */
#include "render/framing.h"

#include "base/threads.h"
#include "math/bounds.h"

#define FILL 0.94 /* the fraction of the image's width or height that the model spans */
#define FIELD_OF_VIEW (MWI_PI / 6) /* along the longer side */

typedef struct extent_task {
    const mwi_draw_list *draw_list;
    const double *slopes;
    mwi_view_extent known;    /* a part of the answer */
    mwi_view_extent *extents; /* for each group of batches */
} extent_task;

static mwi_view_extent empty_extent(void) {
    return (mwi_view_extent){mwi_bounds_empty(), mwi_bounds_empty()};
}

typedef struct direction {
    double yaw, pitch; /* in degrees */
} direction;

static bool choose_direction(mwi_job *job, const mw_render_opts *opts, direction *chosen) {
    static const direction directions[] = {
        [MW_VANTAGE_THREE_QUARTER] = {32, 21},
        [MW_VANTAGE_FRONT] = {0, 0},
        [MW_VANTAGE_SIDE] = {90, 0},
        [MW_VANTAGE_TOP] = {0, 90},
        [MW_VANTAGE_ISO] = {45, 35.264389682754654}, /* atan(1 / sqrt(2)) */
        [MW_VANTAGE_BACK] = {180, 0},
        [MW_VANTAGE_LEFT] = {-90, 0},
        [MW_VANTAGE_RIGHT] = {90, 0},
        [MW_VANTAGE_BOTTOM] = {0, -90},
    };
    if ((size_t)opts->vantage >= MWI_COUNT(directions)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "there is no vantage %d", (int)opts->vantage);
    }
    *chosen = opts->orbit ? (direction){fmod(opts->yaw_degrees, 360), opts->pitch_degrees}
                          : directions[opts->vantage];
    return (isfinite(chosen->yaw) && fabs(chosen->pitch) <= 90) ||
           mwi_fail(job, MW_ERROR_ARGUMENT,
                    "an orbit needs a finite yaw, and a pitch from -90 to 90 degrees");
}

static mwi_quat orientation_of(direction from) {
    const double half_yaw = from.yaw * MWI_PI / 360;
    const double half_pitch = from.pitch * MWI_PI / 360;
    return mwi_quat_multiply((mwi_quat){0, sin(half_yaw), 0, cos(half_yaw)},
                             (mwi_quat){-sin(half_pitch), 0, 0, cos(half_pitch)});
}

bool mwi_framing_begin(mwi_job *job, const mw_render_opts *opts, double width, double height,
                       const mwi_vec3 *pivot, mwi_framing *framing) {
    direction from = {0, 0};
    if (!choose_direction(job, opts, &from)) {
        return false;
    }
    *framing = (mwi_framing){.has_pivot = pivot != NULL, .extent = empty_extent()};
    mw_viewport view = {.width = width, .height = height};
    mwi_quat_store(view.orientation, orientation_of(from));
    if (pivot != NULL) {
        mwi_vec3_store(view.eye, *pivot);
    }
    if (opts->vantage == MW_VANTAGE_THREE_QUARTER) {
        const double slope = tan(FIELD_OF_VIEW / 2) * height / fmax(width, height);
        view.vertical_fov = 2 * atan(slope);
        framing->slopes[0] = FILL * slope * width / height;
        framing->slopes[1] = FILL * slope;
    } else {
        view.parallel = true;
        view.half_height = 1;
    }
    framing->sees_ground = from.pitch * MWI_PI / 180 > -view.vertical_fov / 2;
    return mwi_camera_create(job, &view, 1, 0, &framing->trial);
}

static void join_extents(mwi_view_extent *extent, const mwi_view_extent *other) {
    mwi_bounds_join(&extent->box, &other->box);
    mwi_bounds_join(&extent->sides, &other->sides);
}

static void extend_to(mwi_view_extent *extent, const double slopes[2], mwi_vec3 p) {
    const double across = slopes[0] * p.z;
    const double up = slopes[1] * p.z;
    const mw_bounds sides = {{p.x - across, p.y - up, 0}, {p.x + across, p.y + up, 0}};
    mwi_bounds_add(&extent->box, p);
    mwi_bounds_join(&extent->sides, &sides);
}

/* A primitive that has collapsed to a point, as under joints with a scale of 0, is not visible and
 * does not count. */
static void extend_by_primitive(mwi_view_extent *extent, const double slopes[2],
                                const mwi_draw *draw, const uint32_t *corners) {
    mwi_vec3 points[3];
    bool has_extent = draw->corner_count == 1;
    for (size_t k = 0; k < draw->corner_count; k++) {
        points[k] = mwi_draw_point(draw, corners[k]);
        const mwi_vec3 side = mwi_sub(points[k], points[0]);
        has_extent |= mwi_dot(side, side) > 0;
    }
    for (size_t k = 0; has_extent && k < draw->corner_count; k++) {
        extend_to(extent, slopes, points[k]);
    }
}

/* This visits primitives and not vertices, since an unused vertex must not count. */
static void extend_by_batch(mwi_view_extent *extent, const extent_task *work,
                            const mwi_batch *batch, size_t count) {
    const mwi_draw *draw = &work->draw_list->draws.items[batch->draw];
    uint32_t corners[3 * MWI_BATCH_SIZE];
    mwi_mesh_read_primitives(draw->mesh, batch->first, count, corners);
    for (size_t k = 0; k < count; k++) {
        extend_by_primitive(extent, work->slopes, draw, corners + k * draw->corner_count);
    }
}

static bool may_reach_out(const extent_task *work, const mwi_draw *draw) {
    mwi_view_extent own = empty_extent();
    for (size_t k = 0; k < 8; k++) {
        const mwi_vec3 corner = mwi_bounds_corner(&draw->buffer->bounds, k);
        extend_to(&own, work->slopes, mwi_matrix_point(&draw->matrix, corner));
    }
    return mwi_bounds_is_empty(&own.box) ||
           !(mwi_bounds_clearance(&work->known.box, &own.box) >= 0 &&
             mwi_bounds_clearance(&work->known.sides, &own.sides) >= 0);
}

static void bound_batches(void *data, size_t begin, size_t end) {
    const extent_task *work = data;
    mwi_view_extent extent = empty_extent();
    for (size_t i = begin; i < end; i++) {
        const mwi_batch *batch = &work->draw_list->batches.items[i];
        if (may_reach_out(work, &work->draw_list->draws.items[batch->draw])) {
            extend_by_batch(&extent, work, batch, batch->count);
        }
    }
    work->extents[begin / MWI_BATCH_GRAIN] = extent;
}

/* One primitive of each batch gives most of the extent, and then only the draws whose boxes reach
 * out of that need a closer look. */
static bool measure(mwi_job *job, const mwi_draw_list *draw_list, size_t batch_count,
                    const double slopes[2], mwi_view_extent *extent) {
    const size_t groups = (batch_count + MWI_BATCH_GRAIN - 1) / MWI_BATCH_GRAIN;
    extent_task work = {draw_list, slopes, *extent, mwi_alloc(job, groups, sizeof *extent)};
    if (work.extents == NULL) {
        return false;
    }
    for (size_t i = 0; i < batch_count; i++) {
        extend_by_batch(&work.known, &work, &draw_list->batches.items[i], 1);
    }
    mwi_parallel_for(job->ctx, batch_count, MWI_BATCH_GRAIN, bound_batches, &work);
    *extent = work.known;
    for (size_t i = 0; i < groups; i++) {
        join_extents(extent, &work.extents[i]);
    }
    mwi_free(job->ctx, work.extents);
    return true;
}

bool mwi_find_drawn_bounds(mwi_job *job, mwi_draw_list *draw_list, mw_bounds *bounds) {
    const mwi_camera unmoved = {.turn = mwi_matrix_identity()};
    mwi_view_extent extent = empty_extent();
    mwi_draw_list_set_camera(draw_list, &unmoved);
    const bool sound =
        measure(job, draw_list, mwi_draw_list_model_batches(draw_list), (double[2]){0, 0}, &extent);
    draw_list->camera = NULL;
    *bounds = extent.box;
    return sound;
}

bool mwi_framing_add(mwi_job *job, mwi_framing *framing, mwi_draw_list *draw_list,
                     const mwi_shadow *shadow, double radians) {
    const mwi_vec3 pivot = mwi_vec3_load(framing->trial.viewport.eye);
    const mwi_camera camera = mwi_camera_orbit(&framing->trial, pivot, radians);
    for (size_t i = 0; framing->sees_ground && i < shadow->outline.count; i++) {
        const mwi_vec3 point = mwi_sub(shadow->outline.items[i], pivot);
        extend_to(&framing->extent, framing->slopes, mwi_matrix_vector(&camera.turn, point));
    }
    mwi_draw_list_set_camera(draw_list, &camera);
    const bool sound =
        measure(job, draw_list, draw_list->batches.count, framing->slopes, &framing->extent);
    draw_list->camera = NULL;
    return sound;
}

static void mirror_across(mw_bounds *bounds) {
    bounds->high[0] = fmax(bounds->high[0], -bounds->low[0]);
    bounds->low[0] = -bounds->high[0];
}

/* Along the axis that has slack, the model is centred between planes of a smaller slope. Their
 * extent is interpolated between the box's and the frustum's, which is conservative because extent
 * is convex in the slope. */
static double centre_along(const mwi_view_extent *extent, size_t axis, double slope,
                           double distance) {
    const mw_bounds *box = &extent->box;
    const mw_bounds *sides = &extent->sides;
    const double half = (box->high[axis] - box->low[axis]) / 2;
    const double room = slope * distance - (sides->high[axis] - sides->low[axis]) / 2;
    const double share = room > 0 ? half / (half + room) : 1;
    const double straight = box->low[axis] + half;
    return straight + share * ((sides->low[axis] + sides->high[axis]) / 2 - straight);
}

bool mwi_framing_end(mwi_job *job, const mwi_framing *framing, mwi_camera *camera) {
    const bool empty = mwi_bounds_is_empty(&framing->extent.box);
    mwi_view_extent extent = empty ? (mwi_view_extent){0} : framing->extent;
    if (framing->has_pivot) {
        mirror_across(&extent.box);
        mirror_across(&extent.sides);
    }
    const double diagonal = mwi_length(mwi_bounds_size(&extent.box));
    const double size = diagonal > 0 ? diagonal : 1;
    const mwi_vec3 halves = mwi_scale(mwi_bounds_size(&extent.sides), 0.5);

    mw_viewport view = framing->trial.viewport;
    mwi_vec3 eye = mwi_bounds_centre(&extent.sides);
    if (view.parallel) {
        const double half = fmax(halves.y, halves.x * view.height / view.width) / FILL;
        view.half_height = half > 0 ? half : size;
        eye.z = extent.box.high[2] + size;
    } else {
        eye.z = fmax(halves.x / framing->slopes[0], halves.y / framing->slopes[1]);
        eye.z = fmax(eye.z, extent.box.high[2] + size / 10);
        eye.x = centre_along(&extent, 0, framing->slopes[0], eye.z);
        eye.y = centre_along(&extent, 1, framing->slopes[1], eye.z);
    }
    const double gap = eye.z - extent.box.high[2];
    const mwi_vec3 arm = mwi_quat_rotate(mwi_quat_load(view.orientation), eye);
    mwi_vec3_store(view.eye, mwi_add(mwi_vec3_load(view.eye), arm));
    if (!mwi_all_finite(view.eye, 3) || !(gap > 0)) {
        return mwi_fail(job, MW_ERROR_LIMIT, "the model is too large or too far away to be framed");
    }
    return mwi_camera_create(job, &view, gap / 2, 0, camera);
}
