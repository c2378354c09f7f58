/* A check in progress: read the file, perhaps edit the scene, and then finish. */
#ifndef MWI_CHECK_CHECK_H
#define MWI_CHECK_CHECK_H

#include "scene/scene.h"

#include <meshwright/check.h>
#include <meshwright/report.h>

typedef struct mwi_checker {
    mw_check result; /* first, since callers are given its address */
    mw_context *ctx;
    mwi_job *job; /* only until it is finished */
    mwi_arena *arena;
    const char *file; /* NULL for a scene that was built */
    MWI_LIST(mw_finding) findings;
    mw_info info;
} mwi_checker;

/* Free it with mwi_checker_free, which accepts NULL. */
mwi_checker *mwi_checker_create(mwi_job *job, const char *file);
void mwi_checker_free(mwi_checker *checker);

/* `code` must be a literal. `place` may be NULL or empty. */
void mwi_check_add(mwi_checker *checker, mw_severity severity, const char *code, const char *place,
                   uint64_t count, const char *format, ...) MWI_PRINTF(6, 7);

/* read.c: loads the checker's file, or `bytes` if their data is not NULL, and adds what is wrong
 * with it. A file that cannot be loaded gives NULL and a finding, and leaves the job sound. */
mw_scene *mwi_check_read(mwi_checker *checker, mw_bytes bytes, const mw_load_opts *opts);

/* ktx2.c: the rules of KHR_texture_basisu, for a scene as it was read from glTF. */
void mwi_check_ktx2(mwi_checker *checker, const mw_scene *scene);

/* watertight.c */
void mwi_check_watertight(mwi_checker *checker, const mw_scene *scene);

/* Checks the scene, unless it is NULL, and fills in the result. */
bool mwi_check_finish(mwi_checker *checker, const mw_scene *scene, const mw_check_opts *opts);

/* describe.c: "2 errors, 1 warning" */
mw_quantity mwi_check_tally(const mw_check *check);

#endif
