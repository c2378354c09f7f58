/* A file that is being written, and replaces its target only once it is whole.
 *
 * Where Linux allows, it has no name until then, so even a killed process leaves nothing behind.
 * Otherwise it has a hidden name beside the target. These return 0, or an errno value. */
#ifndef MWI_BASE_DRAFT_H
#define MWI_BASE_DRAFT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct mwi_draft {
    const char *target; /* borrowed; NULL until the draft is open */
    int descriptor;     /* -1 once it is closed */
    enum {
        MWI_DRAFT_IN_PLACE, /* a device or a pipe, which cannot be replaced, or a file that is done
                             */
        MWI_DRAFT_NAMELESS,
        MWI_DRAFT_HIDDEN
    } state;
    unsigned serial; /* of the hidden name */
} mwi_draft;

/* `size` is what the file will hold, or 0. `serial` tells drafts that are open together apart. */
int mwi_draft_open(mwi_draft *draft, const char *target, uint64_t size, unsigned serial);

/* After the last write, while other files are written. It closes the draft if it must. */
int mwi_draft_set_aside(mwi_draft *draft);

/* Does all that may fail for want of space, short of replacing the target. */
int mwi_draft_close(mwi_draft *draft);
int mwi_draft_replace_target(mwi_draft *draft);

/* Removes whatever has not replaced its target. */
void mwi_draft_discard(mwi_draft *draft);

/* Takes the advisory lock of a folder, waiting until its holder is done or `wait` returns false.
 * Returns what to unlock, or -1 if the lock cannot be had. A process that dies lets go of it. */
int mwi_folder_lock(const char *folder, bool (*wait)(void *data), void *data);
void mwi_folder_unlock(int lock);

#endif
