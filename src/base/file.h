/* Reading whole files through the context. */
#ifndef MWI_BASE_FILE_H
#define MWI_BASE_FILE_H

#include "base/blob.h"

/* Why a file could not be had. The caller decides whether that is an error or a warning. */
typedef struct mwi_file_problem {
    mw_status status;
    char reason[200];
} mwi_file_problem;

typedef enum mwi_file_flag {
    MWI_FILE_MAP = 1,      /* map it if that is possible */
    MWI_FILE_STREAMS = 2,  /* pipes and devices will do, as they do when the user names one */
    MWI_FILE_IN_PARTS = 4, /* only parts will be read, so a mapping may be of any size */
    MWI_FILE_JSON = 8      /* it is of no use unless the JSON parser can take it */
} mwi_file_flag;

/* NULL with `problem` filled in. Only running out of memory and cancelling fail the job. */
mwi_blob *mwi_file_read(mwi_job *job, const char *path, unsigned flags, mwi_file_problem *problem);

/* The file that a caller of the API named, or a copy of the bytes given in its place. Any problem
 * fails the job. */
mwi_blob *mwi_file_read_input(mwi_job *job, const char *path, unsigned flags);
mwi_blob *mwi_file_from_memory(mwi_job *job, const void *data, size_t size);

/* The path with links resolved, for the caller to free; only simplified if the files are not real.
 */
char *mwi_file_resolve(mwi_job *job, const char *path, mwi_file_problem *problem);

/* Tells the context's `on_file`, and notes an input for the scene. Not for worker threads. */
void mwi_file_tell(mwi_job *job, const char *path, mw_file_use use);

void mwi_file_set_problem(mwi_file_problem *problem, mw_status status, const char *format, ...)
    MWI_PRINTF(3, 4);

/* Fills `problem` from an errno value. */
void mwi_file_set_system_problem(mwi_file_problem *problem, int error_number);

#endif
