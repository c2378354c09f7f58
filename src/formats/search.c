/* Looking for an image by its base name, where exporters and artists put them. */
#include "formats/source.h"

#include "base/path.h"
#include "base/text.h"

static mwi_blob *try_folder(mwi_source *source, const char *folder, const char *base_name) {
    char *path = mwi_path_join(source->job, folder, base_name);
    mwi_file_problem problem;
    mwi_blob *file =
        path != NULL ? mwi_source_open(source, path, MWI_REFERENCE_IMAGE, &problem) : NULL;
    mwi_free(source->job->ctx, path);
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
    const char *const folders[] = {"", mwi_text_string(&media), "textures", "../textures"};
    mwi_blob *file = NULL;
    for (size_t i = 0; file == NULL && i < MWI_COUNT(folders) && mwi_ok(source->job); i++) {
        file = try_folder(source, folders[i], base_name);
    }
    mwi_text_free(&media);
    return file;
}
