/* The public calls: the options, the grid of poses, the choice of a camera, and saving an
 * mw_picture. */
#include "base/memory.h"
#include "base/output.h"
#include "base/path.h"
#include "image/encode.h"
#include "render/renderer.h"

enum {
    LOSSY_QUALITY = 90
};

typedef struct owned_picture {
    mw_picture record;
    mw_context *ctx;
    mwi_pixels pixels;
} owned_picture;

static const owned_picture *owner_of(const mw_picture *picture) {
    return (const owned_picture *)picture;
}

/* Takes the pixels over, even on failure. */
static mw_picture *picture_create(mwi_job *job, mwi_pixels pixels) {
    owned_picture *owned = mwi_alloc(job, 1, sizeof *owned);
    if (owned == NULL) {
        mwi_free(job->ctx, pixels.rgba);
        return NULL;
    }
    const mw_picture record = {
        .width = pixels.width, .height = pixels.height, .rgba = (const uint8_t *)pixels.rgba};
    *owned = (owned_picture){record, job->ctx, pixels};
    return &owned->record;
}

void mw_picture_free(mw_picture *picture) {
    if (picture != NULL) {
        const owned_picture *owned = owner_of(picture);
        mwi_free(owned->ctx, owned->pixels.rgba);
        mwi_free(owned->ctx, picture);
    }
}

mw_picture_format mw_picture_format_from_path(const char *path) {
    static const struct {
        const char *ending;
        mw_picture_format format;
    } known[] = {{"png", MW_PICTURE_PNG},
                 {"webp", MW_PICTURE_WEBP},
                 {"jpg", MW_PICTURE_JPEG},
                 {"jpeg", MW_PICTURE_JPEG}};
    for (size_t i = 0; path != NULL && i < MWI_COUNT(known); i++) {
        if (mwi_path_has_ending(path, known[i].ending)) {
            return known[i].format;
        }
    }
    return MW_PICTURE_UNKNOWN;
}

/* Composites over white in sRGB, as a browser does. */
static mwi_blob *encode_on_white(mwi_job *job, const mwi_pixels *pixels, mwi_encoding encoding) {
    mwi_pixels flat;
    if (!mwi_pixels_create(job, &flat, pixels->width, pixels->height)) {
        return NULL;
    }
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        const uint8_t *pixel = pixels->rgba[i];
        for (size_t k = 0; k < 3; k++) {
            const int line_shader = ((UINT8_MAX - pixel[k]) * pixel[3] + UINT8_MAX / 2) / UINT8_MAX;
            flat.rgba[i][k] = (uint8_t)(UINT8_MAX - line_shader);
        }
        flat.rgba[i][3] = UINT8_MAX;
    }
    mwi_blob *file = mwi_pixels_encode(job, &flat, encoding);
    mwi_free(job->ctx, flat.rgba);
    return file;
}

static mwi_blob *encode(mwi_job *job, const mwi_pixels *pixels, mw_picture_format format) {
    switch (format) {
    case MW_PICTURE_PNG:
        return mwi_pixels_encode(job, pixels, (mwi_encoding){MWI_CODEC_PNG_QUICK, 0});
    case MW_PICTURE_JPEG:
        return encode_on_white(job, pixels, (mwi_encoding){MWI_CODEC_JPEG_444, LOSSY_QUALITY});
    case MW_PICTURE_WEBP:
        if (mwi_max(pixels->width, pixels->height) > MWI_LONGEST_WEBP_SIDE) {
            mwi_set_error(job, MW_ERROR_LIMIT, "WebP holds at most %d pixels a side",
                          MWI_LONGEST_WEBP_SIDE);
            return NULL;
        }
        return mwi_pixels_encode(job, pixels, (mwi_encoding){MWI_CODEC_WEBP, LOSSY_QUALITY});
    default:
        mwi_set_error(job, MW_ERROR_ARGUMENT, "a picture is written as PNG, WebP or JPEG");
        return NULL;
    }
}

/* `path` is NULL for memory. */
static void write_picture(mwi_job *job, const mw_picture *picture, mw_picture_format format,
                          const char *path, mw_bytes *memory) {
    mwi_blob *file = encode(job, &owner_of(picture)->pixels, format);
    if (file != NULL) {
        mwi_output output = mwi_output_begin(job, path);
        mwi_output_open(&output, NULL, file->size);
        mwi_output_write(&output, file->data, file->size);
        mwi_output_end(&output, memory);
        mwi_blob_release(file);
    }
}

mw_status mw_picture_save(const mw_picture *picture, const char *path, mw_picture_format format,
                          mw_error *err) {
    mwi_job job = mwi_job_begin(owner_of(picture)->ctx, path);
    mw_bytes unused = {0};
    if (path != NULL) {
        write_picture(&job, picture, format, path, &unused);
    } else {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no path to save to");
    }
    return mwi_job_end(&job, err);
}

mw_status mw_picture_save_memory(const mw_picture *picture, mw_bytes *out, mw_picture_format format,
                                 mw_error *err) {
    mwi_job job = mwi_job_begin(owner_of(picture)->ctx, NULL);
    write_picture(&job, picture, format, NULL, out);
    return mwi_job_end(&job, err);
}

/* An image of one or more poses. Each has a cell of the same size. */
typedef struct sheet {
    const mw_pose *const *poses;
    size_t count;
    mw_render_opts opts;
    uint32_t columns;
    uint32_t rows;
    uint32_t cell_width;
    uint32_t cell_height;

    mwi_renderer renderer;
    mwi_draw_list draw_list;
    const mw_pose *gathered; /* the pose that is in the draw list */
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
    mwi_draw_list_free(job->ctx, &work->draw_list);
    work->gathered = pose;
    return mwi_renderer_build_draw_list(job, &work->renderer, pose, &work->draw_list);
}

/* The first pose is framed last, so that its draw list can be reused for the first cell. */
static bool frame_poses(mwi_job *job, sheet *work) {
    mwi_framing framing;
    bool sound =
        mwi_framing_begin(job, work->opts.vantage, work->cell_width, work->cell_height, &framing);
    for (size_t i = work->count; sound && i-- > 0;) {
        sound =
            gather(job, work, work->poses[i]) && mwi_framing_add(job, &framing, &work->draw_list);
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
        !mwi_textures_load(job, &work->renderer.textures)) {
        return false;
    }
    if (index == 0) {
        work->first_viewport = work->camera.viewport;
    }
    mwi_draw_list_set_camera(&work->draw_list, &work->camera);
    return mwi_framebuffer_draw(job, &work->framebuffer, &work->draw_list,
                                index % work->columns * work->cell_width,
                                index / work->columns * work->cell_height);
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
    for (size_t i = 0; sound && i < work->count; i++) {
        sound = draw_cell(job, work, i);
    }
    if (sound) {
        warn_if_blank(job, work);
    }
    mwi_draw_list_free(job->ctx, &work->draw_list);
    mwi_renderer_free(job->ctx, &work->renderer);

    mw_picture *picture = picture_create(job, work->framebuffer.pixels);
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
