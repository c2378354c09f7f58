/* The calls that render: their options, the grid of poses, and the choice of a camera. */
#include "render/canvas.h"
#include "render/framing.h"
#include "render/picture.h"
#include "render/studio.h"

/* A picture of one or more poses. Each has a cell of the same size. */
typedef struct sheet {
    const mw_pose *const *poses;
    size_t count;
    mw_render_opts opts;
    uint32_t columns;
    uint32_t rows;
    uint32_t cell_width;
    uint32_t cell_height;

    mwi_studio studio;
    mwi_drawing drawing;
    const mw_pose *gathered; /* the pose that the drawing is of */
    mwi_camera camera;
    mw_viewport first_viewport;
    mwi_canvas canvas;
} sheet;

void mw_render_opts_init(mw_render_opts *opts, size_t size) {
    const mw_render_opts defaults = {.width = 1024,
                                     .height = 1024,
                                     .near_plane = 1e-6,
                                     .camera_node = MW_NONE,
                                     .weights_joint = MW_NONE,
                                     .crease_degrees = 30};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static bool check_size(mwi_job *job, uint32_t width, uint32_t height) {
    if (width == 0 || height == 0) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "a picture needs a width and a height above 0");
    }
    if (mwi_max(width, height) > MW_LONGEST_PICTURE_SIDE) {
        return mwi_fail(job, MW_ERROR_LIMIT, "a picture of %u by %u passes the limit of %d a side",
                        width, height, MW_LONGEST_PICTURE_SIDE);
    }
    return mwi_budget_take(job, (uint64_t)4 * width * height) ||
           mwi_fail(job, MW_ERROR_LIMIT, "a picture of %u by %u passes the limit on decoded bytes",
                    width, height);
}

static bool check_poses(mwi_job *job, const sheet *work) {
    for (size_t i = 0; i < work->count; i++) {
        if (work->poses[i]->scene != work->poses[0]->scene) {
            return mwi_fail(job, MW_ERROR_ARGUMENT, "pose %zu is of another scene", i);
        }
    }
    return true;
}

/* The grid whose cells hold the largest square; of those, the one with the largest cells. */
static bool choose_grid(mwi_job *job, sheet *work) {
    size_t best_side = 0;
    size_t best_area = 0;
    for (size_t columns = 1; columns <= mwi_min(work->count, work->opts.width); columns++) {
        const size_t rows = (work->count + columns - 1) / columns;
        const size_t width = work->opts.width / columns;
        const size_t height = work->opts.height / rows;
        const size_t side = mwi_min(width, height);
        if (side > best_side || (side == best_side && width * height >= best_area)) {
            best_side = side;
            best_area = width * height;
            work->columns = (uint32_t)columns;
            work->rows = (uint32_t)rows;
            work->cell_width = (uint32_t)width;
            work->cell_height = (uint32_t)height;
        }
    }
    return best_side > 0 ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "a picture of %u by %u has no room for %zu poses",
                    work->opts.width, work->opts.height, work->count);
}

/* Only one pose's vertices are held at a time. */
static bool gather(mwi_job *job, sheet *work, const mw_pose *pose) {
    if (work->gathered == pose) {
        return true;
    }
    mwi_drawing_free(job->ctx, &work->drawing);
    work->gathered = pose;
    return mwi_studio_gather(job, &work->studio, pose, &work->drawing);
}

/* The first pose comes last, and so is still at hand to be drawn. */
static bool frame_poses(mwi_job *job, sheet *work) {
    mwi_framing framing;
    bool sound =
        mwi_framing_begin(job, work->opts.vantage, work->cell_width, work->cell_height, &framing);
    for (size_t i = work->count; sound && i-- > 0;) {
        sound = gather(job, work, work->poses[i]) && mwi_framing_add(job, &framing, &work->drawing);
    }
    return sound && mwi_framing_end(job, &framing, &work->camera);
}

static bool choose_camera(mwi_job *job, sheet *work, size_t index) {
    const mw_render_opts *opts = &work->opts;
    if (opts->viewport != NULL) {
        mw_viewport view = *opts->viewport;
        view.width = work->cell_width;
        view.height = work->cell_height;
        return mwi_camera_create(job, &view, opts->near_plane, opts->far_plane, &work->camera);
    }
    if (opts->camera_node != MW_NONE) {
        return mwi_camera_of_node(job, work->poses[index], opts->camera_node, work->cell_width,
                                  work->cell_height, &work->camera);
    }
    return index > 0 || frame_poses(job, work);
}

static bool draw_cell(mwi_job *job, sheet *work, size_t index) {
    if (!choose_camera(job, work, index) || !gather(job, work, work->poses[index]) ||
        !mwi_textures_load(job, &work->studio.textures)) {
        return false;
    }
    if (index == 0) {
        work->first_viewport = work->camera.viewport;
    }
    mwi_drawing_aim(&work->drawing, &work->camera);
    return mwi_canvas_draw(job, &work->canvas, &work->drawing,
                           index % work->columns * work->cell_width,
                           index / work->columns * work->cell_height);
}

static void warn_if_blank(mwi_job *job, const sheet *work) {
    if (atomic_load(&work->canvas.marked)) {
        return;
    }
    mwi_warn(job, "picture-empty", "the picture is empty: %s",
             work->drawing.element_count == 0
                 ? "the scene shows no triangles, lines or points"
                 : "all that the scene shows is out of view, edge on, facing away or clear");
}

static mw_picture *draw_sheet(mwi_job *job, sheet *work) {
    bool sound = mwi_studio_create(job, work->poses[0]->scene, &work->opts, &work->studio) &&
                 mwi_canvas_create(job, &work->opts, &work->canvas);
    for (size_t i = 0; sound && i < work->count; i++) {
        sound = draw_cell(job, work, i);
    }
    if (sound) {
        warn_if_blank(job, work);
    }
    mwi_drawing_free(job->ctx, &work->drawing);
    mwi_studio_free(job->ctx, &work->studio);

    mw_picture *picture = mwi_picture_create(job, work->canvas.pixels);
    if (picture != NULL) {
        picture->viewport = work->first_viewport;
        picture->columns = work->columns;
        picture->rows = work->rows;
    }
    return picture;
}

mw_picture *mw_pose_render_sheet(const mw_pose *const *poses, size_t count,
                                 const mw_render_opts *opts, mw_error *err) {
    if (count == 0) {
        if (err != NULL) {
            *err = (mw_error){MW_ERROR_ARGUMENT, "there are no poses to render"};
        }
        return NULL;
    }
    mwi_job job = mwi_scene_job(poses[0]->scene);
    sheet work = {.poses = poses, .count = count};
    mw_render_opts_init(&work.opts, sizeof work.opts);
    const bool sound = mwi_opts_read(&job, &work.opts, opts) && check_poses(&job, &work) &&
                       check_size(&job, work.opts.width, work.opts.height) &&
                       choose_grid(&job, &work);
    mw_picture *picture = sound ? draw_sheet(&job, &work) : NULL;
    if (mwi_job_end(&job, err) != MW_OK) {
        mw_picture_free(picture);
        return NULL;
    }
    return picture;
}

mw_picture *mw_pose_render(const mw_pose *pose, const mw_render_opts *opts, mw_error *err) {
    return mw_pose_render_sheet(&pose, 1, opts, err);
}
