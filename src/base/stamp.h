/* Telling files apart, whatever names and links lead to them. */
#ifndef MWI_BASE_STAMP_H
#define MWI_BASE_STAMP_H

#include "base/job.h"

/* A file as it is at one moment; all zeros if there is none. The size and the time count too,
 * since the number of a deleted file is soon given to another. */
typedef struct mwi_stamp {
    uint64_t device;
    uint64_t number;
    uint64_t size;
    uint64_t time;
    bool regular;
} mwi_stamp;

/* Follows links. A file of the context's callbacks is known by its path alone, and is not read. */
mwi_stamp mwi_stamp_of(mwi_job *job, const char *path);

static inline bool mwi_same_stamp(mwi_stamp a, mwi_stamp b) {
    return a.device == b.device && a.number == b.number && a.size == b.size && a.time == b.time;
}

typedef enum mwi_occupant {
    MWI_OCCUPANT_NONE,
    MWI_OCCUPANT_FILE,
    MWI_OCCUPANT_OTHER /* a link, even a broken one, a folder or a device */
} mwi_occupant;

/* What has this name in the place that the context writes to. */
mwi_occupant mwi_occupant_of(const mwi_job *job, const char *path);

#endif
