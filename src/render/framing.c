/* Each side plane of the frustum has a known direction, and is moved inwards until it touches a
 * vertex. The eye is as near as those four planes allow. */
#include "render/renderer.h"

#include "base/threads.h"
#include "math/bounds.h"

#define FILL 0.94 /* the fraction of the image's width or height that the model spans */
#define FIELD_OF_VIEW (MWI_PI / 6) /* along the longer side */

typedef struct extent_task {
    const mwi_framing *framing;
    const mwi_draw_list *draw_list;
    mwi_view_extent *extents; /* for each group of batches */
} extent_task;

static mwi_view_extent empty_extent(void) {
    return (mwi_view_extent){mwi_bounds_empty(), mwi_bounds_empty()};
}

static mwi_quat orientation_at(mw_vantage vantage) {
    /* Yaw and pitch in degrees. The last is atan(1 / sqrt(2)). */
    static const double angles[][2] = {
        {32, 21}, {0, 0}, {90, 0}, {0, 90}, {45, 35.264389682754654}};
    const double half_yaw = angles[vantage][0] * MWI_PI / 360;
    const double half_pitch = angles[vantage][1] * MWI_PI / 360;
    return mwi_quat_multiply((mwi_quat){0, sin(half_yaw), 0, cos(half_yaw)},
                             (mwi_quat){-sin(half_pitch), 0, 0, cos(half_pitch)});
}

bool mwi_framing_begin(mwi_job *job, mw_vantage vantage, double width, double height,
                       mwi_framing *framing) {
    if ((unsigned)vantage > MW_VANTAGE_ISO) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "there is no vantage %d", (int)vantage);
    }
    *framing = (mwi_framing){.extent = empty_extent()};
    mw_viewport view = {.width = width, .height = height};
    mwi_quat_store(view.orientation, orientation_at(vantage));
    if (vantage == MW_VANTAGE_THREE_QUARTER) {
        const double slope = tan(FIELD_OF_VIEW / 2) * height / fmax(width, height);
        view.vertical_fov = 2 * atan(slope);
        framing->slopes[0] = FILL * slope * width / height;
        framing->slopes[1] = FILL * slope;
    } else {
        view.parallel = true;
        view.half_height = 1;
    }
    return mwi_camera_create(job, &view, 1, 0, &framing->trial);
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
static void bound_batches(void *data, size_t begin, size_t end) {
    const extent_task *work = data;
    mwi_view_extent extent = empty_extent();
    for (size_t i = begin; i < end; i++) {
        const mwi_batch *batch = &work->draw_list->batches.items[i];
        const mwi_draw *draw = &work->draw_list->draws.items[batch->draw];
        uint32_t corners[3 * MWI_BATCH_SIZE];
        mwi_mesh_read_primitives(draw->mesh, batch->first, batch->count, corners);
        for (size_t k = 0; k < batch->count; k++) {
            extend_by_primitive(&extent, work->framing->slopes, draw,
                                corners + k * draw->corner_count);
        }
    }
    work->extents[begin / MWI_BATCH_GRAIN] = extent;
}

bool mwi_framing_add(mwi_job *job, mwi_framing *framing, mwi_draw_list *draw_list) {
    const size_t groups = (draw_list->batches.count + MWI_BATCH_GRAIN - 1) / MWI_BATCH_GRAIN;
    extent_task work = {framing, draw_list, mwi_alloc(job, groups, sizeof(mwi_view_extent))};
    if (work.extents == NULL) {
        return false;
    }
    mwi_draw_list_set_camera(draw_list, &framing->trial);
    mwi_parallel_for(job->ctx, draw_list->batches.count, MWI_BATCH_GRAIN, bound_batches, &work);
    for (size_t i = 0; i < groups; i++) {
        mwi_bounds_join(&framing->extent.box, &work.extents[i].box);
        mwi_bounds_join(&framing->extent.sides, &work.extents[i].sides);
    }
    mwi_free(job->ctx, work.extents);
    return true;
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
    const mwi_view_extent extent = empty ? (mwi_view_extent){0} : framing->extent;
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
    mwi_vec3_store(view.eye, mwi_quat_rotate(mwi_quat_load(view.orientation), eye));
    if (!mwi_all_finite(view.eye, 3) || !(gap > 0)) {
        return mwi_fail(job, MW_ERROR_LIMIT, "the model is too large or too far away to be framed");
    }
    return mwi_camera_create(job, &view, gap / 2, 0, camera);
}
