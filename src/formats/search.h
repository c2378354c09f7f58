/* Looking for a file that is not where the model says, in the order that docs/textures.md gives. */
#ifndef MWI_FORMATS_SEARCH_H
#define MWI_FORMATS_SEARCH_H

#include "formats/source.h"

typedef struct mwi_search {
    const char *written; /* the path in the model, with forward slashes */
    mwi_reference_kind kind;
    bool any_ending; /* an image of the same stem will do */

    /* Whether a file is acceptable; NULL accepts any. Where `file` is NULL, `problem` says why. */
    bool (*accepts)(void *user, mwi_blob *file, const char *path, const mwi_file_problem *problem);
    void *user;
} mwi_search;

typedef struct mwi_found {
    mwi_blob *file;   /* NULL if there is none; the source holds the reference */
    const char *path; /* from the model's folder; it lasts as long as the source */
    bool other_ending;
    bool is_ambiguous; /* another file fits as well */
} mwi_found;

mwi_found mwi_source_search(mwi_source *source, const mwi_search *search);

/* Warns if what was found may not be the image that was meant. `problem` says why the
 * model's own path failed. */
void mwi_warn_of_substitute(mwi_job *job, const char *written, const mwi_found *found,
                            const mwi_file_problem *problem);

/* What to add to the reason why an image is missing, which may be "". */
const char *mwi_search_remedy(const mwi_source *source, const mwi_file_problem *problem);

#endif
