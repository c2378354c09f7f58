/* Writing an optimised OUT and its levels of detail, and telling what that saved. */
#ifndef CLI_STEPS_COMPRESSION_H
#define CLI_STEPS_COMPRESSION_H

#include "run/run.h"

/* compression.c */
extern const cli_option cli_compression_options[];
int cli_read_compression(cli_run *run, mw_optimize_opts *opts);
int cli_check_gltf_output(cli_run *run, const char *what);

/* Writes OUT, and tells what that saved. `kept` may be NULL; otherwise free what it is given. */
int cli_compress(cli_run *run, const mw_scene *scene, const mw_optimize_opts *opts,
                 mw_optimize_report **kept);

/* savings.c */
void cli_say_savings(cli_run *run, const mw_optimize_opts *opts, const mw_optimize_report *report);

/* Prints members of JSON, each after a comma and `line`. */
void cli_print_savings(FILE *stream, const char *line, const mw_optimize_report *report);

/* lods.c */
size_t cli_lod_count(const cli_run *run);

/* For the caller to free. Level 0 is the output itself. */
char *cli_lod_path(const char *output, size_t level);
int cli_check_lods(cli_run *run);
int cli_compress_with_lods(cli_run *run, const mw_scene *scene, const mw_optimize_opts *opts);

#endif
