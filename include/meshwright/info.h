/* Figures about a scene, and the description that `meshwright info` prints. */
#ifndef MESHWRIGHT_INFO_H
#define MESHWRIGHT_INFO_H

#include "io.h"

typedef struct mw_info {
    mw_format format;    /* what the scene was loaded from, if anything */
    uint64_t file_bytes; /* that file, with all that it referred to */

    /* What the geometries hold, each counted once. */
    uint64_t parts;
    uint64_t vertices;
    uint64_t triangles;
    uint64_t lines;
    uint64_t points;
    uint64_t morph_targets;

    /* What the default stage draws, in its stored pose, with every instance. */
    uint64_t drawn_triangles;
    uint64_t draw_calls; /* one for each part of each node, however many GPU instances it has */
    mw_bounds bounds;
    double area;   /* in square metres */
    double volume; /* in cubic metres; only an estimate unless the surfaces are closed */

    /* What the default stage needs on a GPU, hidden nodes and variants included. docs/check.md has
     * the rules. */
    uint64_t gpu_geometry_bytes;
    uint64_t gpu_texture_bytes; /* with mipmaps */
    uint64_t largest_texture;   /* its longer side, in pixels */

    /* Where the bytes go once decompressed. An array that is shared counts once. */
    uint64_t vertex_bytes;
    uint64_t index_bytes;
    uint64_t morph_bytes;
    uint64_t skin_bytes; /* joints, weights and bind matrices */
    uint64_t animation_bytes;
    uint64_t instance_bytes;
    uint64_t image_bytes;
    uint64_t structure_bytes; /* the JSON of a glTF file */
} mw_info;

/* Free the result with mw_info_free, before the scene's context. */
MW_API mw_info *mw_scene_info(const mw_scene *scene, mw_error *err);
MW_API void mw_info_free(mw_info *info);

typedef struct mw_describe_opts {
    size_t size;
    bool json;       /* for programs, and always complete; default false */
    size_t max_rows; /* of each list in the text; default 40, and 0 shows all */
} mw_describe_opts;

MW_API void mw_describe_opts_init(mw_describe_opts *opts, size_t size);

/* The tree, counts, bounds, materials, images, clips, extensions and bytes, as text that ends in a
 * NUL which `size` does not count. Free `out` with mw_bytes_free. */
MW_API mw_status mw_scene_describe(const mw_scene *scene, mw_bytes *out,
                                   const mw_describe_opts *opts, mw_error *err);

#endif
