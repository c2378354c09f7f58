/* Where a writer's bytes go: to files that take their names only once all are whole, or to memory.
 * A failed write fails the job, and later writes do nothing. */
#ifndef MWI_BASE_OUTPUT_H
#define MWI_BASE_OUTPUT_H

#include "base/draft.h"
#include "base/text.h"

typedef struct mwi_output_file {
    char *path;
    mwi_draft draft;   /* it has no target when the bytes go to memory */
    mwi_text buffered; /* not yet written, or everything when they do */
    uint64_t written;
    uint64_t expected;
} mwi_output_file;

typedef struct mwi_output {
    mwi_job *job;
    const char *path; /* of the main file, or NULL for memory */
    MWI_LIST(mwi_output_file) files;
} mwi_output;

mwi_output mwi_output_begin(mwi_job *job, const char *path);

/* Starts a file and ends the one before. The main file, whose path is given as NULL, comes last.
 * `size` is the file's exact size, or 0 when that is not known yet. */
bool mwi_output_open(mwi_output *output, const char *path, uint64_t size);
void mwi_output_write(mwi_output *output, const void *bytes, size_t size);

/* Writes the text and empties it. */
void mwi_output_drain(mwi_output *output, mwi_text *text);

/* Writes rows of text that are formatted on all threads, a batch at a time. */
typedef void mwi_row_formatter(mwi_text *text, const void *data, size_t row);
void mwi_output_rows(mwi_output *output, size_t count, mwi_row_formatter *format, const void *data);

/* Puts the files in place if the job is sound, and removes them if not. Bytes for memory are
 * handed over in `memory`. */
bool mwi_output_end(mwi_output *output, mw_bytes *memory);

#endif
