/* What the fuzz targets share. docs/fuzzing.md describes an input. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include <meshwright/meshwright.h>

enum {
    FUZZ_MOST_FILES = 8
};

typedef struct fuzz_file {
    char name[64];
    mw_bytes contents; /* a block of its own, so that a read past its end is caught */
} fuzz_file;

/* One input, as files in memory, and a context that sees no others. */
typedef struct fuzz_case {
    mw_context *ctx;
    fuzz_file files[FUZZ_MOST_FILES];
    size_t file_count;
} fuzz_case;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input's first file takes `name`. The case must not move until it ends. */
void fuzz_begin(fuzz_case *run, const uint8_t *data, size_t size, const char *name);
void fuzz_end(fuzz_case *run);

/* Whether the call that filled `err` worked. It may refuse, but must say why, and must not have
 * run out of memory. */
bool fuzz_worked(const mw_error *err);

/* Stops the program if the call that filled `err` failed. */
void fuzz_require(const mw_error *err, const char *promise);

/* Requires that a model which the library wrote loads again, and frees it. */
void fuzz_reload(mw_context *ctx, mw_bytes *written, mw_format format);
void fuzz_save_and_reload(mw_context *ctx, const mw_scene *scene, mw_format format);

/* The middle of the first clip, or else the stored pose. NULL if the scene cannot be posed. */
mw_pose *fuzz_pose(const mw_scene *scene);

mw_simulate_opts fuzz_brief_simulation(const mw_bodies *bodies);

/* The whole of a format's target: checks the input as `name`, then describes, poses and saves it.
 */
void fuzz_format(const uint8_t *data, size_t size, const char *name);

/* The same for an input that is a model's last file. `model` ends with that file's `--file` line.
 */
void fuzz_side_file(const char *model, const uint8_t *data, size_t size, const char *name);

#endif
