#include "formats/reach.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/unicode.h"

const char *const mwi_texture_folders[MWI_TEXTURE_FOLDER_COUNT] = {
    "textures", "texture", "tex", "maps", "materials", "sourceimages"};

bool mwi_starts_with_texture_folder(const char *path) {
    const size_t length = strcspn(path, "/");
    for (size_t i = 0; i < MWI_TEXTURE_FOLDER_COUNT; i++) {
        if (strlen(mwi_texture_folders[i]) == length &&
            mwi_equal_ignoring_case(path, mwi_texture_folders[i], length)) {
            return true;
        }
    }
    return false;
}

static char *resolve_parent(mwi_job *job, const char *folder) {
    mwi_file_problem problem;
    char *joined = folder != NULL ? mwi_path_join(job, folder, "..") : NULL;
    char *parent = joined != NULL ? mwi_file_resolve(job, joined, &problem) : NULL;
    mwi_free(job->ctx, joined);
    return parent;
}

bool mwi_reach_find(mwi_job *job, const char *folder, const mw_load_opts *opts, mwi_reach *reach,
                    mwi_file_problem *problem) {
    if (opts->root != NULL && (reach->root = mwi_file_resolve(job, opts->root, problem)) == NULL) {
        return mwi_fail(job, MW_ERROR_IO, "the root folder \"%s\" cannot be used: %s", opts->root,
                        problem->reason);
    }
    reach->own = mwi_file_resolve(job, folder[0] != '\0' ? folder : ".", problem);
    if (reach->own == NULL) {
        return false;
    }
    if (opts->extra_folder != NULL) {
        reach->extra = mwi_file_resolve(job, opts->extra_folder, problem);
    }
    for (size_t i = 0; i < MWI_FOLDERS_ABOVE; i++) {
        reach->above[i] = resolve_parent(job, i == 0 ? reach->own : reach->above[i - 1]);
    }
    return mwi_ok(job);
}

bool mwi_reach_in_archive(mwi_job *job, const char *folder, mwi_reach *reach) {
    reach->root = mwi_copy_string(job, "", 0);
    const char *below = reach->own = mwi_copy_string(job, folder, strlen(folder));
    for (size_t i = 0; i < MWI_FOLDERS_ABOVE && below != NULL && below[0] != '\0'; i++) {
        const size_t length = (size_t)(mwi_path_name(below) - below);
        below = reach->above[i] = mwi_copy_string(job, below, length > 0 ? length - 1 : 0);
    }
    return mwi_ok(job);
}

void mwi_reach_free(const mw_context *ctx, mwi_reach *reach) {
    mwi_free(ctx, reach->root);
    mwi_free(ctx, reach->own);
    mwi_free(ctx, reach->extra);
    for (size_t i = 0; i < MWI_FOLDERS_ABOVE; i++) {
        mwi_free(ctx, reach->above[i]);
    }
    *reach = (mwi_reach){0};
}

static bool is_within(const char *path, const char *folder) {
    return folder != NULL && mwi_path_is_within(path, folder);
}

mwi_access mwi_reach_access(const mwi_reach *reach, const char *path, bool is_folder) {
    if (reach->root != NULL) {
        return is_within(path, reach->root) ? MWI_ACCESS_ALL : MWI_ACCESS_NONE;
    }
    if (is_within(path, reach->own) || is_within(path, reach->extra)) {
        return MWI_ACCESS_ALL;
    }
    for (size_t i = 0; i < MWI_FOLDERS_ABOVE; i++) {
        if (is_within(path, reach->above[i])) {
            const char *rest = path + strlen(reach->above[i]);
            rest += *rest == '/';
            if (mwi_starts_with_texture_folder(rest) && (is_folder || strchr(rest, '/') != NULL)) {
                return MWI_ACCESS_IMAGES;
            }
        }
    }
    return MWI_ACCESS_NONE;
}
