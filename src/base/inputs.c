#include "base/inputs.h"

#include "base/map.h"
#include "base/names.h"
#include "base/path.h"
#include "base/text.h"

static uint64_t hash_in_any_case(uint64_t seed, const char *name, const char *end) {
    return mwi_hash_mix(seed, mwi_name_hash_in_any_case(name, (size_t)(end - name)));
}

static mwi_input describe_sought(mwi_job *job, const char *path) {
    char *folder = mwi_path_folder(job, path);
    const mwi_stamp place = folder != NULL ? mwi_stamp_of(job, folder) : (mwi_stamp){0};
    mwi_free(job->ctx, folder);
    const uint64_t seed = mwi_hash_mix(place.identity.device, place.identity.inode);
    const char *name = mwi_path_name(path);
    return (mwi_input){.kind = MWI_INPUT_SOUGHT,
                       .name_key = hash_in_any_case(seed, name, name + strlen(name)),
                       .stem_key = hash_in_any_case(seed, name, name + mwi_path_stem_length(name))};
}

static void add_note(mwi_job *job, mwi_input input) {
    mwi_input *note = mwi_alloc(job, 1, sizeof *note);
    if (note != NULL) {
        *note = input;
        note->next = job->inputs;
        job->inputs = note;
    }
}

void mwi_inputs_note(mwi_job *job, const char *path, mw_file_use use) {
    if (use == MW_FILE_ABSENT) {
        add_note(job, describe_sought(job, path));
    } else if (use == MW_FILE_READ) {
        const bool is_model = mwi_same_string(path, job->subject);
        add_note(job, (mwi_input){.kind = is_model ? MWI_INPUT_MODEL : MWI_INPUT_OTHER,
                                  .stamp = mwi_stamp_of(job, path)});
    }
}

void mwi_inputs_note_all(mwi_job *job, const mwi_input *inputs) {
    for (; inputs != NULL && mwi_ok(job); inputs = inputs->next) {
        mwi_input input = *inputs;
        input.kind = input.kind == MWI_INPUT_MODEL ? MWI_INPUT_OTHER : input.kind;
        add_note(job, input);
    }
}

const mwi_input *mwi_inputs_keep(mwi_job *job, mwi_arena *arena, const mwi_input *inputs) {
    for (const mwi_input *note = job->inputs; note != NULL && mwi_ok(job); note = note->next) {
        mwi_input *kept = mwi_arena_copy(job, arena, note, 1, sizeof *note);
        if (kept != NULL) {
            kept->next = (mwi_input *)inputs;
            inputs = kept;
        }
    }
    return inputs;
}

/* Where only one of the context's two callbacks is set, it reads and writes in different places. */
static bool writes_where_it_reads(const mwi_job *job) {
    const mw_files *files = &job->ctx->opts.files;
    return files->write == NULL || files->read != NULL;
}

mwi_input_kind mwi_inputs_find(mwi_job *job, const mwi_input *inputs, const char *path) {
    const bool may_match = inputs != NULL && writes_where_it_reads(job);
    const mwi_stamp stamp = may_match ? mwi_stamp_of(job, path) : (mwi_stamp){0};
    mwi_input_kind found = MWI_INPUT_NONE;
    for (; stamp.regular && inputs != NULL && found != MWI_INPUT_MODEL; inputs = inputs->next) {
        if (inputs->stamp.regular && mwi_same_stamp(inputs->stamp, stamp)) {
            found = inputs->kind;
        }
    }
    return found;
}

bool mwi_inputs_sought(mwi_job *job, const mwi_input *inputs, const char *path, bool any_ending) {
    const mwi_input key = describe_sought(job, path);
    for (; inputs != NULL && writes_where_it_reads(job); inputs = inputs->next) {
        if (inputs->kind == MWI_INPUT_SOUGHT &&
            (any_ending ? inputs->stem_key == key.stem_key : inputs->name_key == key.name_key)) {
            return true;
        }
    }
    return false;
}
