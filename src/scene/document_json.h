/* What two documents hold besides their objects: copyrights, extras and unknown extensions. */
#ifndef MWI_SCENE_DOCUMENT_JSON_H
#define MWI_SCENE_DOCUMENT_JSON_H

#include "base/arena.h"

/* The members of both objects, either of which may be NULL, merged to any depth. Two copyrights are
 * joined. Of other values that differ ours stays, with a warning. */
const char *mwi_merge_document_json(mwi_job *job, mwi_arena *arena, const char *ours,
                                    const char *theirs);

#endif
