/* Drawing a pose as a picture, with no GPU or display. docs/render.md has the details. */
#ifndef MESHWRIGHT_RENDER_H
#define MESHWRIGHT_RENDER_H

#include "drag.h"
#include "pose.h"

#define MW_LONGEST_PICTURE_SIDE 16384

/* Where a camera that frames the model stands. All but the first are parallel. */
typedef enum mw_vantage {
    MW_VANTAGE_THREE_QUARTER, /* in perspective: in front, to the right and a little above */
    MW_VANTAGE_FRONT,         /* on +Z */
    MW_VANTAGE_SIDE,          /* on +X */
    MW_VANTAGE_TOP,           /* on +Y, with -Z up */
    MW_VANTAGE_ISO,           /* on the diagonal of +X, +Y and +Z */
    MW_VANTAGE_BACK,          /* on -Z */
    MW_VANTAGE_LEFT,          /* on -X */
    MW_VANTAGE_RIGHT,         /* on +X, like MW_VANTAGE_SIDE */
    MW_VANTAGE_BOTTOM         /* on -Y, with +Z up */
} mw_vantage;

/* The light from all around, prefiltered. It serves any number of pictures, also at once. */
typedef struct mw_environment mw_environment;

/* Reads an equirectangular Radiance (.hdr) picture. `name` is for messages, and may be NULL. */
MW_API mw_environment *mw_environment_load(mw_context *ctx, const char *path, mw_error *err);
MW_API mw_environment *mw_environment_load_memory(mw_context *ctx, const void *data, size_t size,
                                                  const char *name, mw_error *err);
MW_API void mw_environment_free(mw_environment *environment);

typedef struct mw_render_opts {
    size_t size;
    uint32_t width; /* of the whole picture; both default to 1024 */
    uint32_t height;
    uint8_t background[4]; /* sRGB and alpha; transparent by default */

    /* The camera is `viewport` unless that is NULL, or else that of `camera_node` unless that is
     * MW_NONE, or else one that frames the model from `vantage`. The last is the default. */
    mw_vantage vantage;
    bool orbit; /* the angles below replace the direction of `vantage`, but not its projection */
    mw_index camera_node;
    const mw_viewport *viewport; /* its width and height are not read */
    double near_plane;           /* for `viewport`: above 0 in perspective; default 1e-6 */
    double far_plane;            /* for `viewport`: 0, the default, is endless */
    double yaw_degrees;          /* for `orbit`: from +Z towards +X */
    double pitch_degrees;        /* for `orbit`: upwards, from -90 to 90 */

    /* Overlays, which are all off by default. */
    double crease_degrees;  /* for `edges`, as in mw_edge_opts; default 30 */
    mw_index weights_joint; /* a node, whose skin weights colour the model; or MW_NONE */
    bool edges;             /* borders and folds */
    bool bones;             /* the joints of all skins, in front of the model */
    bool back_faces;        /* are not culled, and have a warning colour */

    bool shadow; /* a soft contact shadow on the ground under the model; off by default */

    const mw_environment *environment; /* NULL, the default, is the built-in studio */
    double frames_per_second; /* of a turntable; 0, the default, leaves it to the library */
} mw_render_opts;

MW_API void mw_render_opts_init(mw_render_opts *opts, size_t size);

/* A record of what was drawn. */
typedef struct mw_picture {
    uint32_t width;
    uint32_t height;
    const uint8_t *rgba; /* rows from the top, in sRGB, with alpha that is not premultiplied */

    /* The first pose's camera, whose width and height are those of one pose's cell. */
    mw_viewport viewport;
    uint32_t columns; /* of cells */
    uint32_t rows;

    /* 1, but for a turntable, whose frames follow one another in `rgba`. */
    uint32_t frame_count;
    double frames_per_second;
} mw_picture;

/* Draws the default stage. The picture needs only the context. Free it with mw_picture_free. */
MW_API mw_picture *mw_pose_render(const mw_pose *pose, const mw_render_opts *opts, mw_error *err);

/* A contact sheet: poses of one scene in a grid, row by row. One camera frames them all. */
MW_API mw_picture *mw_pose_render_sheet(const mw_pose *const *poses, size_t count,
                                        const mw_render_opts *opts, mw_error *err);

/* An animation with a frame for each pose, in which the camera goes once round the model. The poses
 * are of one scene, and may all be the same one. Only WebP can hold it. */
MW_API mw_picture *mw_pose_render_turntable(const mw_pose *const *poses, size_t count,
                                            const mw_render_opts *opts, mw_error *err);
MW_API void mw_picture_free(mw_picture *picture);

typedef enum mw_picture_format {
    MW_PICTURE_UNKNOWN,
    MW_PICTURE_PNG,
    MW_PICTURE_WEBP,
    MW_PICTURE_JPEG /* it has no alpha, so the picture is laid on white */
} mw_picture_format;

/* The format that a file name's ending stands for, in any letter case. */
MW_API mw_picture_format mw_picture_format_from_path(const char *path);

/* Both fail with MW_ERROR_UNSUPPORTED in a build without image codecs. Free `out` with
 * mw_bytes_free. */
MW_API mw_status mw_picture_save(const mw_picture *picture, const char *path,
                                 mw_picture_format format, mw_error *err);
MW_API mw_status mw_picture_save_memory(const mw_picture *picture, mw_bytes *out,
                                        mw_picture_format format, mw_error *err);

#endif
