/* The options of optimising and of its steps: their defaults and checks. */
#include "optimize/steps.h"

#include "base/memory.h"
#include "base/number.h"

#include <math.h>

const char *mw_compression_name(mw_compression compression) {
    static const char *const names[] = {"auto",    "none",  "quantize",
                                        "meshopt", "draco", "meshopt-khr"};
    return (size_t)compression < MWI_COUNT(names) ? names[compression] : NULL;
}

bool mwi_compression_is_built(mw_compression compression) {
    static const bool built[] = {
        true, true, true, MWI_WITH_MESHOPT, MWI_WITH_DRACO, MWI_WITH_MESHOPT};
    return built[compression];
}

static const mw_optimize_opts usual = {.tolerance = {MWI_USUAL_TOLERANCE, true},
                                       .motion_tolerance = {0.001, true},
                                       .influences = 4,
                                       .texture_quality = 80};

void mw_optimize_opts_init(mw_optimize_opts *opts, size_t size) {
    mwi_opts_init(opts, size, &usual, sizeof usual);
}

void mw_prune_opts_init(mw_prune_opts *opts, size_t size) {
    mwi_opts_init(opts, size, &(mw_prune_opts){0}, sizeof *opts);
}

void mw_share_opts_init(mw_share_opts *opts, size_t size) {
    mwi_opts_init(opts, size, &(mw_share_opts){0}, sizeof *opts);
}

void mw_flatten_opts_init(mw_flatten_opts *opts, size_t size) {
    mwi_opts_init(opts, size, &(mw_flatten_opts){0}, sizeof *opts);
}

void mw_recode_textures_opts_init(mw_recode_textures_opts *opts, size_t size) {
    const mw_recode_textures_opts defaults = {.texture_quality = usual.texture_quality};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

void mw_reduce_keys_opts_init(mw_reduce_keys_opts *opts, size_t size) {
    const mw_reduce_keys_opts defaults = {.tolerance = usual.motion_tolerance};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static void check_tolerance(mwi_job *job, const char *name, mw_tolerance tolerance) {
    if (!isfinite(tolerance.amount) || tolerance.amount <= 0) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the %s is %s, and must be above 0", name,
                      mwi_show(tolerance.amount).text);
    }
}

static void check_choices(mwi_job *job, const mw_optimize_opts *opts) {
    const char *codec = mw_compression_name(opts->compression);
    if (codec == NULL) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no compression %d", (int)opts->compression);
    } else if (!mwi_compression_is_built(opts->compression)) {
        mwi_set_error(job, MW_ERROR_UNSUPPORTED, "this build has no %s encoder", codec);
    } else if ((unsigned)opts->texture_format > MW_TEXTURES_UASTC) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no texture format %d",
                      (int)opts->texture_format);
    } else if (opts->texture_quality < 1 || opts->texture_quality > 100) {
        mwi_set_error(job, MW_ERROR_ARGUMENT,
                      "the texture quality is %u, and must be from 1 to 100",
                      opts->texture_quality);
    } else if (opts->format != MW_FORMAT_GLB && opts->format != MW_FORMAT_GLTF) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "only .glb and .gltf can be optimised or compressed");
    }
}

static mw_refinement resolve_refinement(mwi_job *job, mw_refinement asked, mw_tolerance given,
                                        mw_tolerance by_default) {
    if ((unsigned)asked > MW_REFINE_NEVER) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no refinement %d", (int)asked);
    }
    const bool is_usual =
        given.amount == by_default.amount && given.relative == by_default.relative;
    return asked != MW_REFINE_AUTO ? asked : is_usual ? MW_REFINE_ALWAYS : MW_REFINE_NEVER;
}

mw_optimize_opts mwi_optimize_opts_read(mwi_job *job, const mw_optimize_opts *given,
                                        const char *path) {
    mw_optimize_opts opts;
    mw_optimize_opts_init(&opts, sizeof opts);
    mwi_opts_read(job, &opts, given);
    opts.refinement = resolve_refinement(job, opts.refinement, opts.tolerance, usual.tolerance);
    opts.motion_refinement = resolve_refinement(job, opts.motion_refinement, opts.motion_tolerance,
                                                usual.motion_tolerance);
    opts.keep_named_meshes |= opts.compression == MW_COMPRESS_AUTO;
    if (opts.format == MW_FORMAT_UNKNOWN) {
        opts.format = path != NULL ? mw_format_from_path(path) : MW_FORMAT_GLB;
    }
    opts.embed |= path == NULL;
    opts.shared_images = path != NULL ? opts.shared_images : NULL;
    check_tolerance(job, "tolerance", opts.tolerance);
    check_tolerance(job, "motion tolerance", opts.motion_tolerance);
    check_choices(job, &opts);
    return opts;
}
