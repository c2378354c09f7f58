/* The files that a scene was made from, which saving it must not overwrite.
 *
 * A job notes each file that it reports to `on_file`, and the scene that it makes or edits keeps
 * those notes. They form a list that grows only at its head, so copies of a scene share it. */
#ifndef MWI_BASE_INPUTS_H
#define MWI_BASE_INPUTS_H

#include "base/arena.h"
#include "base/file.h"

typedef enum mwi_input_kind {
    MWI_INPUT_NONE,
    MWI_INPUT_MODEL, /* the file that the scene was loaded from */
    MWI_INPUT_OTHER, /* any other that was read */
    MWI_INPUT_SOUGHT /* a file that was looked for, and was missing */
} mwi_input_kind;

typedef struct mwi_input {
    struct mwi_input *next;
    mwi_input_kind kind;
    mwi_stamp stamp;   /* of a file that was read */
    uint64_t name_key; /* of a sought name with its folder, in any letter case */
    uint64_t stem_key; /* the same without its ending */
} mwi_input;

/* A path that is the job's subject is noted as the model. */
void mwi_inputs_note(mwi_job *job, const char *path, mw_file_use use);

/* Notes all the inputs of another scene, from which the job takes something. */
void mwi_inputs_note_all(mwi_job *job, const mwi_input *inputs);

/* Returns `inputs` with the job's notes, copied to the arena, before them. */
const mwi_input *mwi_inputs_keep(mwi_job *job, mwi_arena *arena, const mwi_input *inputs);

/* What the file at `path` is to them: the model, another input, or none. */
mwi_input_kind mwi_inputs_find(mwi_job *job, const mwi_input *inputs, const char *path);

/* Whether the next load would mistake a new file at `path` for one that was missing. */
bool mwi_inputs_sought(mwi_job *job, const mwi_input *inputs, const char *path, bool any_ending);

#endif
