/* Looking for an image by its base name, where exporters and artists put them. */
#include "formats/source.h"

#include "base/path.h"
#include "base/text.h"

/* Follows `names` from the model's folder, each in any letter case. */
static mwi_blob *try_names(mwi_source *source, const char *const *names, size_t count) {
    mwi_job *job = source->job;
    mwi_text relative = mwi_text_begin(job);
    for (size_t i = 0; i < count; i++) {
        char *folder = mwi_path_join(job, source->folder, mwi_text_string(&relative));
        char *entry = folder != NULL ? mwi_file_find_entry(job, folder, names[i]) : NULL;
        mwi_text_format(&relative, "%s%s", entry != NULL ? entry : names[i],
                        i + 1 < count ? "/" : "");
        mwi_free(job->ctx, folder);
        mwi_free(job->ctx, entry);
    }
    mwi_file_problem problem;
    const char *path = mwi_text_string(&relative);
    mwi_blob *file =
        mwi_ok(job) ? mwi_source_open(source, path, MWI_REFERENCE_IMAGE, &problem) : NULL;
    mwi_text_free(&relative);
    return file;
}

mwi_blob *mwi_source_search(mwi_source *source, const char *base_name) {
    if (source->folder == NULL || base_name[0] == '\0') {
        return NULL;
    }
    const char *model = mwi_path_name(mwi_name_or_empty(source->job->subject));
    mwi_text media = mwi_text_begin(source->job);
    mwi_text_add(&media, model, mwi_path_stem_length(model));
    mwi_text_put(&media, ".fbm");
    const char *const places[][3] = {{base_name},
                                     {mwi_text_string(&media), base_name},
                                     {"textures", base_name},
                                     {"..", "textures", base_name}};
    mwi_blob *file = NULL;
    for (size_t i = 0; file == NULL && i < MWI_COUNT(places); i++) {
        file = try_names(source, places[i], 1U + (places[i][1] != NULL) + (places[i][2] != NULL));
    }
    mwi_text_free(&media);
    return file;
}
