/* Loading and saving scenes, from and to files or memory. */
#ifndef MESHWRIGHT_IO_H
#define MESHWRIGHT_IO_H

#include "scene.h"

typedef enum mw_format {
    MW_FORMAT_UNKNOWN,
    MW_FORMAT_GLB,
    MW_FORMAT_GLTF,
    MW_FORMAT_FBX, /* read only */
    MW_FORMAT_OBJ,
    MW_FORMAT_STL,
    MW_FORMAT_PLY,
    MW_FORMAT_GBO,
    MW_FORMAT_COLLADA, /* read only */
    MW_FORMAT_ALEMBIC, /* read only */
    MW_FORMAT_BVH,     /* Biovision motion capture; read only */
    MW_FORMAT_USDA,
    MW_FORMAT_USDC, /* read only */
    MW_FORMAT_USDZ,
    MW_FORMAT_3MF,
    MW_FORMAT_ZIP /* one model and its side files; read only */
} mw_format;

/* The format that a file name's ending stands for, in any letter case. */
MW_API mw_format mw_format_from_path(const char *path);

/* The format of the model that a file holds, by its content first and its name second. Unknown for
 * an empty file, one that cannot be read, and anything but a regular file. */
MW_API mw_format mw_format_of_file(mw_context *ctx, const char *path);

/* The usual ending without its dot, such as "glb", or NULL when `format` is not one. */
MW_API const char *mw_format_name(mw_format format);
MW_API bool mw_format_can_save(mw_format format);

typedef struct mw_load_opts {
    size_t size;

    /* Map files in place of reading them: faster, but the program crashes if one is cut short
     * while the scene lives. Default false. */
    bool map_files;

    /* The one folder within which all files that the model refers to must lie, links resolved. An
     * image that is not where the model says is looked for throughout it. By default a model
     * reaches its own folder, and images in texture folders nearby: see docs/textures.md. Nothing
     * is ever fetched from a network. */
    const char *root;

    /* A folder that the model may reach besides its own, as when a whole tree is converted. `root`
     * overrules it. */
    const char *extra_folder;

    /* For loads from memory: what messages call the data, and the folder that its references
     * start from. With no folder, the default, it can refer to no file at all. */
    const char *name;
    const char *folder;

    /* Put the model under a root that turns its +Z to +Y, and scales it. Default false and 1. */
    bool z_up;
    double scale;

    /* The part of an Alembic or USD file's animation to read, in seconds from its start; the clip's
     * time 0 is then `from`. Default 0 and HUGE_VAL. `fps` resamples it, unless it is 0. */
    double from;
    double to;
    double fps;

    /* A promise that the clip will be posed at this time alone, so that only the samples for it
     * need be read. Default NAN, which is no promise. */
    double only_time;

    /* USD's variants to choose, each as "SET=NAME", wherever a prim has that set. Default none. */
    const char *const *variants;
    size_t variant_count;
} mw_load_opts;

MW_API void mw_load_opts_init(mw_load_opts *opts, size_t size);

/* The format is known by the content first and the name second. Free with mw_scene_free. */
MW_API mw_scene *mw_scene_load(mw_context *ctx, const char *path, const mw_load_opts *opts,
                               mw_error *err);

/* `data` is copied, and need not outlive the call. */
MW_API mw_scene *mw_scene_load_memory(mw_context *ctx, const void *data, size_t size,
                                      const mw_load_opts *opts, mw_error *err);

typedef enum mw_unit {
    MW_UNIT_METRES,
    MW_UNIT_CENTIMETRES,
    MW_UNIT_MILLIMETRES,
    MW_UNIT_INCHES
} mw_unit;

typedef struct mw_save_opts {
    size_t size;

    /* Put a .gltf's buffer and images in it as data URIs, and not in files beside it.
     * Default false; always so when saving to memory. */
    bool embed;

    /* A path, such as that of the full model. glTF's images then go in files beside the output that
     * are named after this path and their contents, so that several outputs share them. It does
     * not apply in memory. Default NULL. */
    const char *shared_images;

    /* Default MW_FORMAT_UNKNOWN: the one that the path names, or GLB in memory. */
    mw_format format;

    /* For STL, OBJ and PLY, which state no axis or unit: write the scene's +Y as +Z, and its
     * lengths in this unit. Default false and metres; anything else is an error for another format.
     */
    bool z_up;
    mw_unit unit;

    /* For USD, which holds one clip: its name. Default NULL, which is the first. */
    const char *clip;
} mw_save_opts;

MW_API void mw_save_opts_init(mw_save_opts *opts, size_t size);

/* Files are written beside their targets and renamed once all are whole, so a failure leaves what
 * was there. What the format forbids is mended in the file, with a warning, not in the scene.
 *
 * No file that the scene was made from is replaced, but the model itself if `path` names it: any
 * other such `path` is MW_ERROR_DENIED. A side file whose usual name is taken gets another, unless
 * the file there belongs only to the model being replaced. See docs/failures.md. */
MW_API mw_status mw_scene_save(const mw_scene *scene, const char *path, const mw_save_opts *opts,
                               mw_error *err);

/* Free `out` with mw_bytes_free. */
MW_API mw_status mw_scene_save_memory(const mw_scene *scene, mw_bytes *out,
                                      const mw_save_opts *opts, mw_error *err);

#endif
