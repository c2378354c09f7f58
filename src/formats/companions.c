#include "formats/companions.h"

#include "base/file.h"
#include "base/path.h"
#include "base/unicode.h"
#include "formats/old_model.h"
#include "image/kinds.h"

enum {
    NAME_ATTEMPTS = 100000
};

typedef struct mwi_companions {
    const char **image_names; /* NULL for those not yet written */
    mwi_old_model old_model;  /* read when a name is first found taken */
    bool has_old_model;
} mwi_companions;

typedef enum verdict {
    AVOID,
    WRITE,
    REUSE /* the file is there already */
} verdict;

static bool begin_companions(mwi_output *output) {
    mwi_job *job = output->job;
    if (output->arena == NULL && mwi_ok(job)) {
        mwi_output_watch(output, output->path);
        output->arena = mwi_arena_create(job, NULL);
        if (output->arena != NULL) {
            output->companions = mwi_arena_alloc(job, output->arena, 1, sizeof(mwi_companions));
        }
    }
    return output->companions != NULL && mwi_ok(job);
}

static void pour(const mwi_contents *contents, mwi_bytes_taker *take, void *taker) {
    if (contents->pour != NULL) {
        contents->pour(contents->source, take, taker);
    } else {
        take(taker, contents->source, contents->size);
    }
}

typedef struct comparison {
    const uint8_t *at;
    bool equal;
} comparison;

static void compare_next(void *taker, const void *bytes, size_t size) {
    comparison *so_far = taker;
    if (so_far->equal && size > 0) {
        so_far->equal = memcmp(so_far->at, bytes, size) == 0;
        so_far->at += size;
    }
}

static bool holds(mwi_job *job, const char *path, const mwi_contents *contents) {
    mwi_file_problem problem;
    mwi_blob *file = mwi_file_read(job, path, MWI_FILE_MAP, &problem);
    comparison result = {mwi_blob_slice(file).data, file != NULL && file->size == contents->size};
    pour(contents, compare_next, &result);
    mwi_blob_release(file);
    return result.equal;
}

static verdict judge_taken(mwi_output *output, const char *path, const mwi_contents *contents) {
    mwi_companions *all = output->companions;
    if (!all->has_old_model) {
        all->old_model = mwi_old_model_read(output);
        all->has_old_model = true;
    }
    const mwi_old_reference *reference = mwi_old_model_find(&all->old_model, mwi_path_name(path));
    if (reference == NULL) {
        return AVOID;
    }

    /* A model saved over itself would otherwise leave a copy of each side file every time. */
    if (mwi_inputs_find(output->job, output->inputs, output->path) == MWI_INPUT_MODEL) {
        return holds(output->job, path, contents) ? REUSE : AVOID;
    }
    return reference->shared || mwi_output_must_spare(output, path) ? AVOID : WRITE;
}

/* A link is never written through, since what it leads to may serve other models. */
static verdict judge(mwi_output *output, const char *path, bool is_image,
                     const mwi_contents *contents) {
    switch (mwi_occupant_of(output->job, path)) {
    case MWI_OCCUPANT_NONE:
        return strcmp(path, output->path) == 0 ||
                       mwi_inputs_sought(output->job, output->inputs, path, is_image)
                   ? AVOID
                   : WRITE;
    case MWI_OCCUPANT_FILE:
        return judge_taken(output, path, contents);
    default:
        return AVOID;
    }
}

static const char *candidate_path(mwi_output *output, mw_index image, unsigned attempt,
                                  const char *ending) {
    mwi_text path = mwi_text_begin(output->job);
    mwi_text_add(&path, output->path, mwi_path_stem_length(output->path));
    if (image != MW_NONE) {
        mwi_text_format(&path, "_%u", image);
    }
    if (attempt > 1) {
        mwi_text_format(&path, ".%u", attempt);
    }
    mwi_text_format(&path, ".%s", ending);
    const char *kept = mwi_arena_string(output->job, output->arena, mwi_text_string(&path));
    mwi_text_free(&path);
    return mwi_ok(output->job) ? kept : NULL;
}

static void add_to_output(void *output, const void *bytes, size_t size) {
    mwi_output_write(output, bytes, size);
}

static const char *save(mwi_output *output, mw_index image, const char *ending,
                        const mwi_contents *contents) {
    for (unsigned attempt = 1; attempt <= NAME_ATTEMPTS; attempt++) {
        const char *path = candidate_path(output, image, attempt, ending);
        if (path == NULL) {
            return "";
        }
        mwi_output_watch(output, path);
        const verdict found = judge(output, path, image != MW_NONE, contents);
        if (found == REUSE) {
            output->reused_bytes += contents->size;
        } else if (found == WRITE && mwi_output_open(output, path, contents->size)) {
            pour(contents, add_to_output, output);
        }
        if (found != AVOID) {
            return mwi_path_name(path);
        }
    }
    mwi_set_error(output->job, MW_ERROR_IO,
                  "cannot be written: every name for its .%s file is taken; choose another folder",
                  ending);
    return "";
}

const char *mwi_companion_save(mwi_output *output, const char *ending, mwi_contents contents) {
    return begin_companions(output) ? save(output, MW_NONE, ending, &contents) : "";
}

const char *mwi_companion_save_image(mwi_output *output, const mw_scene *scene, mw_index image) {
    if (!begin_companions(output)) {
        return "";
    }
    mwi_companions *all = output->companions;
    if (all->image_names == NULL) {
        all->image_names = mwi_arena_alloc(output->job, output->arena, scene->images.count,
                                           sizeof *all->image_names);
    }
    if (all->image_names == NULL) {
        return "";
    }
    if (all->image_names[image] == NULL) {
        const mw_image *record = &scene->images.items[image];
        const mw_view bytes = mw_array_view(record->bytes);
        all->image_names[image] = save(output, image, mwi_image_ending(record->mime_type),
                                       &(mwi_contents){.source = bytes.data, .size = bytes.count});
    }
    return all->image_names[image];
}

void mwi_companion_write_image(mwi_output *output, const mw_scene *scene, mw_index image) {
    const char *ending = mwi_image_ending(scene->images.items[image].mime_type);
    if (strcmp(ending, "png") != 0 && strcmp(ending, "jpg") != 0) {
        mwi_warn(output->job, "image-unusable",
                 "image %u is neither PNG nor JPEG, and few readers will show it", image);
    }
    mwi_companion_save_image(output, scene, image);
}

void mwi_companion_add_image_name(mwi_text *text, mwi_output *output, const mw_scene *scene,
                                  mw_index image) {
    mwi_text_put(text, mwi_companion_save_image(output, scene, image));
}

/* Readers take a backslash for a folder's end, or to continue the line. */
static bool fits_on_a_line(const char *name) {
    for (const char *end = name + strlen(name); name < end;) {
        uint32_t character = 0;
        const size_t length = mwi_utf8_decode(name, (size_t)(end - name), &character);
        if (length > 0 && (mwi_is_control(character) || character == '\\')) {
            return false;
        }
        name += mwi_max(length, 1);
    }
    return true;
}

void mwi_companion_begin_reference(mwi_text *text, const mwi_output *output) {
    const char *name = mwi_path_name(output->path);
    if (!fits_on_a_line(name)) {
        mwi_set_error(output->job, MW_ERROR_ARGUMENT,
                      "it must name the files beside it, and cannot if its own name has a control "
                      "character or a backslash");
    }
    /* The start could pass for a gap, an option, a comment or a Windows drive. */
    const bool misleads = strchr(" -#", name[0]) != NULL || mwi_path_is_absolute(name);
    mwi_text_put(text, misleads ? " ./" : " ");
}
