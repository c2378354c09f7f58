/* The options that `optimize` and `convert --compress` share. */
#include "steps/compression.h"

#include "arguments/arguments.h"
#include "run/messages.h"
#include "run/report.h"

const cli_option cli_compression_options[] = {
    {"compress", CLI_TEXT, "auto|none|quantize|meshopt|draco",
     "the codec; auto takes the smallest download"},
    {"decoder-cached", CLI_FLAG, NULL, "leave the decoder out of a download's size"},
    {"tolerance", CLI_TEXT, "T",
     "how far a vertex may move: 0.001, 1mm or 1% (default: 0.025% or less)"},
    {"motion-tolerance", CLI_TEXT, "T", "how far it may stray in a clip (default: 0.1% or less)"},
    {"compare", CLI_FLAG, NULL, "work out what each codec would cost, even if one is named"},
    {0},
};

/* A tolerance that is given means what it says, even if it is the default's number. */
static mw_refinement refinement_of(cli_run *run, const char *tolerance) {
    return cli_find(run, tolerance) != NULL ? MW_REFINE_NEVER : MW_REFINE_ALWAYS;
}

int cli_read_compression(cli_run *run, mw_optimize_opts *opts) {
    mw_optimize_opts_init(opts, sizeof *opts);
    const int codec = cli_choice(run, cli_find(run, "compress"));
    if (codec < 0 || !cli_read_tolerance(run, "tolerance", false, &opts->tolerance) ||
        !cli_read_tolerance(run, "motion-tolerance", false, &opts->motion_tolerance)) {
        return CLI_MISUSE;
    }
    opts->compression = (mw_compression)codec;
    opts->refinement = refinement_of(run, "tolerance");
    opts->motion_refinement = refinement_of(run, "motion-tolerance");
    opts->keep_named_meshes = opts->compression == MW_COMPRESS_AUTO;
    opts->decoder_cached = cli_find(run, "decoder-cached") != NULL;
    opts->compare_codecs = cli_find(run, "compare") != NULL;
    opts->embed = cli_find(run, "embed") != NULL;
    return CLI_SUCCESS;
}

int cli_check_gltf_output(cli_run *run, const char *what) {
    if (run->format == MW_FORMAT_GLB || run->format == MW_FORMAT_GLTF) {
        return CLI_SUCCESS;
    }
    return cli_misuse(run, "%s writes glTF, so what it writes must end in .glb or .gltf", what);
}

int cli_compress(cli_run *run, const mw_scene *scene, const mw_optimize_opts *opts,
                 mw_optimize_report **kept) {
    const bool measured = kept != NULL || cli_has_audience(run);
    mw_optimize_report *report = NULL;
    if (mw_scene_optimize(scene, run->output, opts, measured ? &report : NULL, &run->error) !=
        MW_OK) {
        return CLI_FAILURE;
    }
    if (measured) {
        cli_say_savings(run, opts, report);
        cli_report_savings(run, "\n  ", report);
    }
    if (kept != NULL) {
        *kept = report;
    } else {
        mw_optimize_report_free(report);
    }
    return CLI_SUCCESS;
}
