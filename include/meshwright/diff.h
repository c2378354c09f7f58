/* Whether two models look the same, and what changed. docs/diff.md has the rules. */
#ifndef MESHWRIGHT_DIFF_H
#define MESHWRIGHT_DIFF_H

#include "optimize.h"

typedef struct mw_diff_opts {
    size_t size;
    mw_tolerance tolerance; /* how far apart the surfaces may be, from 0 up; default 0.2% of A */
} mw_diff_opts;

/* Fixed. From one surface to the nearest points of another, in metres. Both numbers are infinite
 * if only the first shows anything. */
typedef struct mw_surface_distance {
    double largest;
    double mean;      /* by area */
    const char *node; /* the name of the node that is furthest away, or NULL */
} mw_surface_distance;

/* Fixed. The stored pose, or a clip at the time when the two models are furthest apart. */
typedef struct mw_pose_distance {
    const char *clip; /* its name in A, or its number; NULL for the stored pose */
    double time;
    mw_surface_distance a_to_b;
    mw_surface_distance b_to_a;
    bool differs;
} mw_pose_distance;

typedef enum mw_change_type {
    MW_CHANGE_ADDED, /* only B has it */
    MW_CHANGE_REMOVED,
    MW_CHANGE_RENAMED,
    MW_CHANGE_EDITED
} mw_change_type;

/* Fixed. */
typedef struct mw_change {
    mw_kind kind;
    mw_change_type type;
    const char *name;   /* in A, or in B if it was added; its number if it has none */
    const char *detail; /* the new name, or what was edited; otherwise NULL */
    bool differs;       /* it makes the models look different */
} mw_change;

/* A record that owns all that it points at. */
typedef struct mw_diff {
    bool same;
    double tolerance; /* in metres */
    mw_pose_distance stored;
    const mw_pose_distance *clips; /* those that both have, in A's order */
    size_t clip_count;
    const mw_change *changes;
    size_t change_count;
} mw_diff;

MW_API void mw_diff_opts_init(mw_diff_opts *opts, size_t size);

/* Compares the default stages of two scenes of one context. A difference is not a failure. */
MW_API mw_diff *mw_scene_diff(const mw_scene *a, const mw_scene *b, const mw_diff_opts *opts,
                              mw_error *err);
MW_API void mw_diff_free(mw_diff *diff);

/* What `meshwright diff` prints, with a NUL after it that `size` does not count. Free `out` with
 * mw_bytes_free. */
MW_API mw_status mw_diff_describe(const mw_diff *diff, bool json, mw_bytes *out, mw_error *err);

#endif
