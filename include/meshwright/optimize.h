/* The smallest glTF that still looks the same. docs/optimize.md explains each step. */
#ifndef MESHWRIGHT_OPTIMIZE_H
#define MESHWRIGHT_OPTIMIZE_H

#include "io.h"

typedef enum mw_compression {
    MW_COMPRESS_AUTO, /* whichever of quantize, meshopt and Draco makes the smallest download */
    MW_COMPRESS_NONE,
    MW_COMPRESS_QUANTIZE,   /* KHR_mesh_quantization */
    MW_COMPRESS_MESHOPT,    /* EXT_meshopt_compression */
    MW_COMPRESS_DRACO,      /* KHR_draco_mesh_compression */
    MW_COMPRESS_MESHOPT_KHR /* KHR_meshopt_compression: smaller, but fewer viewers read it */
} mw_compression;

/* The word for it on the command line, such as "meshopt", or NULL when it is not one. */
MW_API const char *mw_compression_name(mw_compression compression);

typedef enum mw_texture_format {
    MW_TEXTURES_KEEP, /* an image that is resized keeps its format */
    MW_TEXTURES_WEBP,
    MW_TEXTURES_JPEG,
    MW_TEXTURES_PNG,
    MW_TEXTURES_KTX2,  /* whichever of the next two suits each image */
    MW_TEXTURES_ETC1S, /* KTX2 that is small */
    MW_TEXTURES_UASTC  /* KTX2 that is faithful */
} mw_texture_format;

/* Fixed. A distance, which for optimising is above 0. */
typedef struct mw_tolerance {
    double amount;
    bool relative; /* `amount` is a share of the model's diagonal, and not metres */
} mw_tolerance;

/* Whether a tolerance is tightened for the meshes that need it: so that no vertex moves by over 1%
 * of its own connected piece's diagonal, and surfaces that lie apart stay apart. */
typedef enum mw_refinement {
    MW_REFINE_AUTO, /* only while that tolerance has its default value */
    MW_REFINE_ALWAYS,
    MW_REFINE_NEVER
} mw_refinement;

typedef struct mw_optimize_opts {
    size_t size;
    mw_compression compression; /* default MW_COMPRESS_AUTO */
    bool decoder_cached;        /* leave the decoder out of a download's size; default false */

    /* Work out what each codec would have cost, even where `compression` names one. Default false;
     * always so for a measured report with MW_COMPRESS_AUTO. */
    bool compare_codecs;

    /* Report only what the steps know, which costs next to nothing: the errors are then upper
     * bounds, and the result is not decoded. Default false; ignored with `compare_codecs`. */
    bool skip_measuring;

    /* Under MW_COMPRESS_QUANTIZE, keep positions as floats rather than move a named node's mesh to
     * a child. Default false; always so with MW_COMPRESS_AUTO. */
    bool keep_named_meshes;

    /* Round and encode the numbers, and change nothing else: no object, vertex, influence or key is
     * removed or shared, and no image is touched. Default false. */
    bool only_compress;

    bool flatten; /* merge static parts, and turn repeats into GPU instances; default false */

    mw_tolerance tolerance;          /* how far rounding may move a vertex; default 0.025% */
    mw_tolerance motion_tolerance;   /* how far a vertex may stray in a clip; default 0.1% */
    mw_refinement refinement;        /* of `tolerance`; default MW_REFINE_AUTO */
    mw_refinement motion_refinement; /* of `motion_tolerance`; default MW_REFINE_AUTO */

    /* Skins are cut to so many joints a vertex, unless that passes `motion_tolerance`. Default 4;
     * 0 keeps all. */
    unsigned influences;

    mw_texture_format texture_format; /* default MW_TEXTURES_KEEP */
    unsigned max_texture;             /* the longest side in pixels; default 0, which is any */
    unsigned texture_quality;         /* of WebP, JPEG and KTX2, from 1 to 100; default 80 */
    bool keep_ktx2; /* KTX2 images keep their format, whatever the others get; default false */

    /* MW_FORMAT_GLB or MW_FORMAT_GLTF. Default MW_FORMAT_UNKNOWN: as in mw_save_opts. */
    mw_format format;
    bool embed;                /* as in mw_save_opts */
    const char *shared_images; /* as in mw_save_opts */
} mw_optimize_opts;

MW_API void mw_optimize_opts_init(mw_optimize_opts *opts, size_t size);

/* Fixed. A model's bytes by kind. */
typedef struct mw_sizes {
    uint64_t total;    /* the file, with all that it refers to */
    uint64_t geometry; /* vertices, indices, morph targets and instances */
    uint64_t motion;   /* keys and bind matrices */
    uint64_t images;
    uint64_t texture_memory; /* on a GPU, as mw_info's gpu_texture_bytes */
} mw_sizes;

/* Fixed. One way to deliver the model. Its cost is the sum of the two sizes. */
typedef struct mw_download {
    const char *name;       /* a compression's, or "gbo" */
    uint64_t gzipped_bytes; /* of the file, images included */
    uint64_t decoder_bytes; /* 0 with `decoder_cached` */
} mw_download;

typedef enum mw_influence_outcome {
    MW_INFLUENCES_WITHIN, /* no vertex had too many */
    MW_INFLUENCES_CUT,
    MW_INFLUENCES_KEPT /* in some mesh, cutting them would have passed the tolerance */
} mw_influence_outcome;

typedef struct mw_optimize_report {
    mw_compression compression; /* the one that was written */
    bool has_ktx2;              /* some texture does, so a page needs a transcoder too */

    /* What was compared, in no special order. There are none if nothing was. */
    const mw_download *downloads;
    size_t download_count;

    /* `before` has the kinds as they are once decoded, so they need not add up to its total. */
    mw_sizes before;
    mw_sizes after;

    bool measured; /* false after `skip_measuring` */

    /* Whether removing MW_UNUSED_ATTRIBUTES would remove any, and if `measured`, how much smaller
     * the file would be. */
    bool has_unused_attributes;
    uint64_t unused_attribute_bytes;

    /* In metres. The diagonal is that of the default stage's box, as it is stored. */
    double diagonal;
    double tolerance;
    double motion_tolerance;

    /* The largest errors: found by decoding what was written if `measured`, or else upper bounds.
     */
    double position_error; /* metres, in the stored pose */
    double normal_error;   /* radians */
    double motion_error;   /* metres, in any clip, on top of the position error */

    mw_influence_outcome influences;
    double influence_error; /* metres: how far cutting them moves a vertex, or would have */

    uint64_t keys_before;
    uint64_t keys_after;
    uint64_t morph_targets_before;
    uint64_t morph_targets_after;
} mw_optimize_report;

/* Flags for mw_scene_remove_attributes. */
typedef enum mw_attribute_group {
    MW_UNUSED_ATTRIBUTES = 1, /* UV and colour sets, tangents and weights that nothing reads */
    MW_COLOR_ATTRIBUTES = 2,
    MW_UV_ATTRIBUTES = 4,     /* with the materials' textures */
    MW_NORMAL_ATTRIBUTES = 8, /* with the tangents */
    MW_TANGENT_ATTRIBUTES = 16,
    MW_MORPH_ATTRIBUTES = 32 /* morph targets, with their weights and channels */
} mw_attribute_group;

/* Warns of what else goes. After an unused UV set the later ones move down, in materials too. */
MW_API mw_status mw_scene_remove_attributes(mw_scene *scene, unsigned groups, mw_error *err);

/* Takes the mesh and the light from each node that is hidden, and that no clip shows. Warns. */
MW_API mw_status mw_scene_remove_hidden(mw_scene *scene, mw_error *err);

/* The steps of optimising. Each changes only what it says, keeps doubles, and suits any output
 * format. `opts` may be NULL. On failure the scene is as it was. */

typedef struct mw_prune_opts {
    size_t size;
    bool keep_objects;    /* unused meshes, materials, images, curves and so on; default false */
    bool keep_attributes; /* tangents, skin weights and morph displacements; default false */
} mw_prune_opts;

MW_API void mw_prune_opts_init(mw_prune_opts *opts, size_t size);

/* Removes what nothing uses. Nodes stay, and so do UV and colour sets. */
MW_API mw_status mw_scene_prune(mw_scene *scene, const mw_prune_opts *opts, mw_error *err);

typedef struct mw_share_opts {
    size_t size;
    bool keep_objects; /* share only arrays and meshes, so that no index changes; default false */
} mw_share_opts;

MW_API void mw_share_opts_init(mw_share_opts *opts, size_t size);

/* Makes equal arrays, meshes, images, samplers, textures, materials, skins and geometries one. */
MW_API mw_status mw_scene_share(mw_scene *scene, const mw_share_opts *opts, mw_error *err);

typedef struct mw_flatten_opts {
    size_t size;
    bool no_instances; /* never make GPU instances; default false */
    bool no_merging;   /* never merge meshes; default false */
} mw_flatten_opts;

MW_API void mw_flatten_opts_init(mw_flatten_opts *opts, size_t size);

/* Turns static nodes that show the same geometry into GPU instances where that is smaller, and
 * merges the other static meshes. Call mw_scene_share first for copies to count as the same. */
MW_API mw_status mw_scene_flatten(mw_scene *scene, const mw_flatten_opts *opts, mw_error *err);

typedef struct mw_recode_textures_opts {
    size_t size;
    mw_texture_format texture_format; /* these three are as in mw_optimize_opts */
    unsigned max_texture;
    unsigned texture_quality;
} mw_recode_textures_opts;

MW_API void mw_recode_textures_opts_init(mw_recode_textures_opts *opts, size_t size);

/* Resizes and re-encodes images. */
MW_API mw_status mw_scene_recode_textures(mw_scene *scene, const mw_recode_textures_opts *opts,
                                          mw_error *err);

typedef struct mw_reduce_keys_opts {
    size_t size;
    mw_tolerance tolerance;   /* how far a vertex may move in a clip; default 0.1% */
    mw_refinement refinement; /* default MW_REFINE_AUTO */
} mw_reduce_keys_opts;

MW_API void mw_reduce_keys_opts_init(mw_reduce_keys_opts *opts, size_t size);

/* Fits each curve with fewer keys, and removes channels at rest. Skins and morph targets stay. */
MW_API mw_status mw_scene_reduce_keys(mw_scene *scene, const mw_reduce_keys_opts *opts,
                                      mw_error *err);

/* The output alone: mw_scene_optimize as if with `only_compress`, so that `flatten`, `influences`
 * and the options for textures have no effect. */
MW_API mw_status mw_scene_compress(const mw_scene *scene, const char *path,
                                   const mw_optimize_opts *opts, mw_optimize_report **report,
                                   mw_error *err);

/* Free `out` with mw_bytes_free. */
MW_API mw_status mw_scene_compress_memory(const mw_scene *scene, mw_bytes *out,
                                          const mw_optimize_opts *opts, mw_optimize_report **report,
                                          mw_error *err);

/* Runs the steps on a copy of the scene, within one error budget, and compresses it. Files are
 * written as mw_scene_save writes them. `report` may be NULL, which saves the measuring; otherwise
 * free what it is given. */
MW_API mw_status mw_scene_optimize(const mw_scene *scene, const char *path,
                                   const mw_optimize_opts *opts, mw_optimize_report **report,
                                   mw_error *err);

/* Free `out` with mw_bytes_free. */
MW_API mw_status mw_scene_optimize_memory(const mw_scene *scene, mw_bytes *out,
                                          const mw_optimize_opts *opts, mw_optimize_report **report,
                                          mw_error *err);

/* Accepts NULL. Call it before the scene's context is freed. */
MW_API void mw_optimize_report_free(mw_optimize_report *report);

#endif
