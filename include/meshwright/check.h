/* Checking a model against its format's rules and against budgets. See docs/check.md. */
#ifndef MESHWRIGHT_CHECK_H
#define MESHWRIGHT_CHECK_H

#include "info.h"

#define MW_NO_BUDGET UINT64_MAX

typedef struct mw_check_opts {
    size_t size;

    /* The most that these figures of mw_info may be. Default MW_NO_BUDGET. */
    uint64_t max_triangles;      /* drawn_triangles */
    uint64_t max_draw_calls;     /* draw_calls */
    uint64_t max_bytes;          /* file_bytes */
    uint64_t max_texture;        /* largest_texture */
    uint64_t max_texture_memory; /* gpu_texture_bytes */

    /* Each geometry must be a closed surface that faces outwards. Default false. */
    bool watertight;
} mw_check_opts;

MW_API void mw_check_opts_init(mw_check_opts *opts, size_t size);

typedef enum mw_severity {
    MW_SEVERITY_ERROR,
    MW_SEVERITY_WARNING /* it fails the check only if the context is strict */
} mw_severity;

/* Fixed. */
typedef struct mw_finding {
    mw_severity severity;
    const char *code;    /* stable, for programs: "open-edges" */
    const char *place;   /* a JSON pointer or a mesh; NULL if the message says, or there is none */
    const char *message; /* of the first occurrence */
    uint64_t count;      /* how often it occurs */
} mw_finding;

/* A record. */
typedef struct mw_check {
    bool passed;
    size_t error_count;
    size_t warning_count;
    const mw_finding *findings; /* in the order found */
    size_t finding_count;
    const mw_info *info; /* NULL if the file could not be loaded */
} mw_check;

/* A file that is missing, damaged or fails the check still gives a result, and what loading warns
 * of goes there and not to `on_warning`. NULL means a wrong call, no memory or cancelling. */
MW_API mw_check *mw_check_file(mw_context *ctx, const char *path, const mw_load_opts *load,
                               const mw_check_opts *opts, mw_error *err);
MW_API mw_check *mw_check_memory(mw_context *ctx, const void *data, size_t size,
                                 const mw_load_opts *load, const mw_check_opts *opts,
                                 mw_error *err);

/* Only the budgets and `watertight`, since a scene has been mended as it was loaded. */
MW_API mw_check *mw_scene_check(const mw_scene *scene, const mw_check_opts *opts, mw_error *err);

MW_API void mw_check_free(mw_check *check);

/* What `meshwright check` prints, with a NUL after it that `size` does not count. Free `out` with
 * mw_bytes_free. */
MW_API mw_status mw_check_describe(const mw_check *check, mw_bytes *out,
                                   const mw_describe_opts *opts, mw_error *err);

#endif
