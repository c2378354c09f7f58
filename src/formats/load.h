/* The two halves of loading, for a caller that also looks at the file itself. */
#ifndef MWI_FORMATS_LOAD_H
#define MWI_FORMATS_LOAD_H

#include "formats/source.h"

/* The bytes of a model's own file. NULL fails the job. */
mwi_blob *mwi_load_bytes(mwi_job *job, const char *path, const mw_load_opts *opts);

/* Give the result, which may be NULL or incomplete, to mwi_scene_finish. The source stays open. */
mw_scene *mwi_load_source(mwi_source *source);

#endif
