/* The public calls: the options, the cells of a sheet or the frames of a turntable, and the choice
 * of a camera. */
#include "base/memory.h"
#include "math/bounds.h"
#include "render/framing.h"
#include "render/picture.h"
#include "render/renderer.h"

#define TURN_SECONDS 4.0

/* An image of one or more poses. Each has a cell of the same size. A turntable's are its frames,
 * one below another. */
typedef struct sheet {
    const mw_pose *const *poses;
    size_t count;
    bool turns;
    mw_render_opts opts;
    uint32_t columns;
    uint32_t rows;
    uint32_t cell_width;
    uint32_t cell_height;

    mwi_renderer renderer;
    mwi_draw_list draw_list;
    const mw_pose *gathered; /* the pose that is in the draw list */
    mwi_vec3 pivot;          /* of a turntable */
    mw_bounds bounds;        /* of the gathered pose, for a turntable or a shadow */
    mwi_ground ground;
    mwi_shadow shadow;
    const mw_pose *shadowed; /* the pose that cast it */
    bool shadow_shows;
    mwi_camera unturned;
    mwi_camera camera;
    mw_viewport first_viewport;
    mwi_framebuffer framebuffer;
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

static bool check_size(mwi_job *job, uint32_t width, uint32_t height, size_t frames) {
    if (width == 0 || height == 0) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "a picture needs a width and a height above 0");
    }
    if (mwi_max(width, height) > MW_LONGEST_PICTURE_SIDE) {
        return mwi_fail(job, MW_ERROR_LIMIT, "a picture of %u by %u passes the limit of %d a side",
                        width, height, MW_LONGEST_PICTURE_SIDE);
    }
    if (frames <= UINT32_MAX / height &&
        mwi_budget_take(job, (uint64_t)4 * width * height * frames)) {
        return true;
    }
    return frames > 1
               ? mwi_fail(job, MW_ERROR_LIMIT,
                          "%zu frames of %u by %u pass the limit on decoded bytes", frames, width,
                          height)
               : mwi_fail(job, MW_ERROR_LIMIT,
                          "a picture of %u by %u passes the limit on decoded bytes", width, height);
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

static bool stack_frames(mwi_job *job, sheet *work) {
    const double rate = work->opts.frames_per_second;
    work->columns = 1;
    work->rows = (uint32_t)work->count;
    work->cell_width = work->opts.width;
    work->cell_height = work->opts.height;
    work->opts.height *= work->rows;
    work->opts.frames_per_second = rate != 0 ? rate : (double)work->count / TURN_SECONDS;
    return (isfinite(rate) && rate >= 0) ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "frames_per_second must be finite and not negative");
}

static bool needs_bounds(const sheet *work) {
    return work->turns || work->opts.shadow;
}

/* Only one pose's vertices are held at a time. */
static bool gather(mwi_job *job, sheet *work, const mw_pose *pose) {
    if (work->gathered == pose) {
        return true;
    }
    mwi_draw_list_free(job->ctx, &work->draw_list);
    work->gathered = pose;
    return mwi_renderer_build_draw_list(job, &work->renderer, pose, &work->draw_list) &&
           mwi_textures_load(job, &work->renderer.textures) &&
           (!needs_bounds(work) || mwi_find_drawn_bounds(job, &work->draw_list, &work->bounds));
}

/* All poses share one ground and one pivot, so that a jump leaves the ground. */
static bool survey_poses(mwi_job *job, sheet *work) {
    mw_bounds all = mwi_bounds_empty();
    work->ground = mwi_ground_empty();
    for (size_t i = 0; i < work->count; i++) {
        if (!gather(job, work, work->poses[i])) {
            return false;
        }
        mwi_bounds_join(&all, &work->bounds);
        mwi_ground_add(&work->ground, &work->bounds);
    }
    work->pivot = mwi_bounds_is_empty(&all) ? (mwi_vec3){0, 0, 0} : mwi_bounds_centre(&all);
    return true;
}

/* Makes the draw list and the shadow those of a cell. */
static bool stage_cell(mwi_job *job, sheet *work, size_t index) {
    const mw_pose *pose = work->poses[index];
    if (!gather(job, work, pose) || !work->opts.shadow || work->shadowed == pose) {
        return mwi_ok(job);
    }
    mwi_shadow_free(job->ctx, &work->shadow);
    work->shadowed = pose;
    return mwi_shadow_create(job, &work->draw_list, &work->bounds, &work->ground, &work->shadow);
}

static double angle_of(const sheet *work, size_t index) {
    return work->turns ? 2 * MWI_PI * (double)index / (double)work->count : 0;
}

/* The first pose is framed last, so that its draw list can be reused for the first cell. */
static bool frame_poses(mwi_job *job, sheet *work) {
    mwi_framing framing;
    bool sound = mwi_framing_begin(job, &work->opts, work->cell_width, work->cell_height,
                                   work->turns ? &work->pivot : NULL, &framing);
    for (size_t i = work->count; sound && i-- > 0;) {
        sound =
            (work->count == 1 || mwi_progress(job, "framing", work->count - 1 - i, work->count)) &&
            stage_cell(job, work, i) &&
            mwi_framing_add(job, &framing, &work->draw_list, &work->shadow, angle_of(work, i));
    }
    return sound && mwi_framing_end(job, &framing, &work->unturned);
}

static bool choose_camera(mwi_job *job, sheet *work, size_t index) {
    const mw_render_opts *opts = &work->opts;
    if (opts->viewport != NULL) {
        mw_viewport view = *opts->viewport;
        view.width = work->cell_width;
        view.height = work->cell_height;
        return mwi_camera_create(job, &view, opts->near_plane, opts->far_plane, &work->unturned);
    }
    if (opts->camera_node != MW_NONE) {
        return mwi_camera_of_node(job, work->poses[index], opts->camera_node, work->cell_width,
                                  work->cell_height, &work->unturned);
    }
    return index > 0 || frame_poses(job, work);
}

static bool draw_cell(mwi_job *job, sheet *work, size_t index) {
    if (!choose_camera(job, work, index) || !stage_cell(job, work, index)) {
        return false;
    }
    work->camera = mwi_camera_orbit(&work->unturned, work->pivot, angle_of(work, index));
    if (index == 0) {
        work->first_viewport = work->camera.viewport;
    }
    const size_t left = index % work->columns * work->cell_width;
    const size_t top = index / work->columns * work->cell_height;
    work->shadow_shows |= mwi_shadow_draw(job->ctx, &work->shadow, &work->camera,
                                          &work->framebuffer.pixels, left, top);
    mwi_draw_list_set_camera(&work->draw_list, &work->camera);
    return mwi_framebuffer_draw(job, &work->framebuffer, &work->draw_list, left, top);
}

static void warn_if_blank(mwi_job *job, const sheet *work) {
    if (atomic_load(&work->framebuffer.marked)) {
        return;
    }
    mwi_warn(job, "picture-empty", "the picture is empty: %s",
             work->draw_list.primitive_count == 0
                 ? "the scene shows no triangles, lines or points"
                 : "all that the scene shows is out of view, edge on, facing away or clear");
}

static mw_picture *draw_sheet(mwi_job *job, sheet *work) {
    bool sound = mwi_renderer_create(job, work->poses[0]->scene, &work->opts, &work->renderer) &&
                 mwi_framebuffer_create(job, &work->opts, &work->framebuffer);
    if (sound && needs_bounds(work)) {
        sound = survey_poses(job, work);
    }
    for (size_t i = 0; sound && i < work->count; i++) {
        sound = draw_cell(job, work, i);
    }
    if (sound) {
        warn_if_blank(job, work);
    }
    if (sound && work->shadow.opacities != NULL && !work->shadow_shows) {
        mwi_warn(job, "option-ignored",
                 "the shadow does not show: the camera sees the ground edge on or from below");
    }
    mwi_shadow_free(job->ctx, &work->shadow);
    mwi_draw_list_free(job->ctx, &work->draw_list);
    mwi_renderer_free(job->ctx, &work->renderer);
    mwi_lighting_free(&work->framebuffer.lighting);

    mw_picture *picture =
        mwi_picture_create(job, work->framebuffer.pixels, work->turns ? work->rows : 1);
    if (picture != NULL) {
        picture->viewport = work->first_viewport;
        picture->columns = work->columns;
        picture->rows = work->turns ? 1 : work->rows;
        picture->frames_per_second = work->turns ? work->opts.frames_per_second : 0;
    }
    return picture;
}

static mw_picture *render_poses(const mw_pose *const *poses, size_t count, bool turns,
                                const mw_render_opts *opts, mw_error *err) {
    if (count == 0) {
        if (err != NULL) {
            *err = (mw_error){MW_ERROR_ARGUMENT, "there are no poses to render"};
        }
        return NULL;
    }
    mwi_job job = mwi_scene_job(poses[0]->scene);
    sheet work = {.poses = poses, .count = count, .turns = turns};
    mw_render_opts_init(&work.opts, sizeof work.opts);
    const bool sound = mwi_opts_read(&job, &work.opts, opts) && check_poses(&job, &work) &&
                       check_size(&job, work.opts.width, work.opts.height, turns ? count : 1) &&
                       (turns ? stack_frames : choose_grid)(&job, &work);
    mw_picture *picture = sound ? draw_sheet(&job, &work) : NULL;
    if (mwi_job_end(&job, err) != MW_OK) {
        mw_picture_free(picture);
        return NULL;
    }
    return picture;
}

mw_picture *mw_pose_render_sheet(const mw_pose *const *poses, size_t count,
                                 const mw_render_opts *opts, mw_error *err) {
    return render_poses(poses, count, false, opts, err);
}

mw_picture *mw_pose_render_turntable(const mw_pose *const *poses, size_t count,
                                     const mw_render_opts *opts, mw_error *err) {
    return render_poses(poses, count, true, opts, err);
}

mw_picture *mw_pose_render(const mw_pose *pose, const mw_render_opts *opts, mw_error *err) {
    return mw_pose_render_sheet(&pose, 1, opts, err);
}
