/* Each side of the view is a plane of known direction, which slides in until it meets a vertex.
 * The eye is as near as those four planes allow. */
#include "render/framing.h"

#include "base/threads.h"
#include "math/bounds.h"

#define FILL 0.94 /* the share of the picture's width or height that the model spans */
#define FIELD_OF_VIEW (MWI_PI / 6) /* along the longer side */

typedef struct survey {
    const mwi_framing *framing;
    const mwi_drawing *drawing;
    mwi_reach *reaches; /* for each group of batches */
} survey;

static mwi_reach no_reach(void) {
    return (mwi_reach){mwi_bounds_empty(), mwi_bounds_empty()};
}

static mwi_quat orientation_at(mw_vantage vantage) {
    /* Degrees round from the front, and up. The last is atan(1 / sqrt(2)). */
    static const double angles[][2] = {
        {32, 21}, {0, 0}, {90, 0}, {0, 90}, {45, 35.264389682754654}};
    const double half_round = angles[vantage][0] * MWI_PI / 360;
    const double half_up = angles[vantage][1] * MWI_PI / 360;
    return mwi_quat_multiply((mwi_quat){0, sin(half_round), 0, cos(half_round)},
                             (mwi_quat){-sin(half_up), 0, 0, cos(half_up)});
}

bool mwi_framing_begin(mwi_job *job, mw_vantage vantage, double width, double height,
                       mwi_framing *framing) {
    if ((unsigned)vantage > MW_VANTAGE_ISO) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "there is no vantage %d", (int)vantage);
    }
    *framing = (mwi_framing){.reach = no_reach()};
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

static void reach_to(mwi_reach *reach, const double slopes[2], mwi_vec3 p) {
    const double across = slopes[0] * p.z;
    const double up = slopes[1] * p.z;
    const mw_bounds sides = {{p.x - across, p.y - up, 0}, {p.x + across, p.y + up, 0}};
    mwi_bounds_add(&reach->box, p);
    mwi_bounds_join(&reach->sides, &sides);
}

/* What is scaled to nothing, as a way of hiding it, does not count. */
static void reach_element(mwi_reach *reach, const double slopes[2], const mwi_draw *draw,
                          const uint32_t *corners) {
    mwi_vec3 points[3];
    bool has_extent = draw->corner_count == 1;
    for (size_t k = 0; k < draw->corner_count; k++) {
        points[k] = mwi_draw_point(draw, corners[k]);
        const mwi_vec3 side = mwi_sub(points[k], points[0]);
        has_extent |= mwi_dot(side, side) > 0;
    }
    for (size_t k = 0; has_extent && k < draw->corner_count; k++) {
        reach_to(reach, slopes, points[k]);
    }
}

/* It goes by elements, since a vertex that nothing uses must not count. */
static void survey_batches(void *data, size_t begin, size_t end) {
    const survey *work = data;
    mwi_reach reach = no_reach();
    for (size_t i = begin; i < end; i++) {
        const mwi_batch *batch = &work->drawing->batches.items[i];
        const mwi_draw *draw = &work->drawing->draws.items[batch->draw];
        uint32_t corners[3 * MWI_BATCH_SIZE];
        mwi_draw_read_corners(draw, batch->first, batch->count, corners);
        for (size_t k = 0; k < batch->count; k++) {
            reach_element(&reach, work->framing->slopes, draw, corners + k * draw->corner_count);
        }
    }
    work->reaches[begin / MWI_BATCH_GRAIN] = reach;
}

bool mwi_framing_add(mwi_job *job, mwi_framing *framing, mwi_drawing *drawing) {
    const size_t groups = (drawing->batches.count + MWI_BATCH_GRAIN - 1) / MWI_BATCH_GRAIN;
    survey work = {framing, drawing, mwi_alloc(job, groups, sizeof(mwi_reach))};
    if (work.reaches == NULL) {
        return false;
    }
    mwi_drawing_aim(drawing, &framing->trial);
    mwi_parallel_for(job->ctx, drawing->batches.count, MWI_BATCH_GRAIN, survey_batches, &work);
    for (size_t i = 0; i < groups; i++) {
        mwi_bounds_join(&framing->reach.box, &work.reaches[i].box);
        mwi_bounds_join(&framing->reach.sides, &work.reaches[i].sides);
    }
    mwi_free(job->ctx, work.reaches);
    return true;
}

/* Along an axis that has room to spare, the model is centred between planes of a smaller slope.
 * Those are taken to lie in proportion between the box's sides and the view's, which never cuts
 * anything off, since reach is convex in the slope. */
static double centre_along(const mwi_reach *reach, size_t axis, double slope, double distance) {
    const mw_bounds *box = &reach->box;
    const mw_bounds *sides = &reach->sides;
    const double half = (box->high[axis] - box->low[axis]) / 2;
    const double room = slope * distance - (sides->high[axis] - sides->low[axis]) / 2;
    const double share = room > 0 ? half / (half + room) : 1;
    const double straight = box->low[axis] + half;
    return straight + share * ((sides->low[axis] + sides->high[axis]) / 2 - straight);
}

bool mwi_framing_end(mwi_job *job, const mwi_framing *framing, mwi_camera *camera) {
    const bool empty = mwi_bounds_is_empty(&framing->reach.box);
    const mwi_reach reach = empty ? (mwi_reach){0} : framing->reach;
    const double diagonal = mwi_length(mwi_bounds_size(&reach.box));
    const double size = diagonal > 0 ? diagonal : 1;
    const mwi_vec3 halves = mwi_scale(mwi_bounds_size(&reach.sides), 0.5);

    mw_viewport view = framing->trial.viewport;
    mwi_vec3 eye = mwi_bounds_centre(&reach.sides);
    if (view.parallel) {
        const double half = fmax(halves.y, halves.x * view.height / view.width) / FILL;
        view.half_height = half > 0 ? half : size;
        eye.z = reach.box.high[2] + size;
    } else {
        eye.z = fmax(halves.x / framing->slopes[0], halves.y / framing->slopes[1]);
        eye.z = fmax(eye.z, reach.box.high[2] + size / 10);
        eye.x = centre_along(&reach, 0, framing->slopes[0], eye.z);
        eye.y = centre_along(&reach, 1, framing->slopes[1], eye.z);
    }
    const double gap = eye.z - reach.box.high[2];
    mwi_vec3_store(view.eye, mwi_quat_rotate(mwi_quat_load(view.orientation), eye));
    if (!mwi_all_finite(view.eye, 3) || !(gap > 0)) {
        return mwi_fail(job, MW_ERROR_LIMIT, "the model is too large or too far away to be framed");
    }
    return mwi_camera_create(job, &view, gap / 2, 0, camera);
}
