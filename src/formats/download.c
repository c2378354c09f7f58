#include "formats/download.h"

#include "base/path.h"

enum {
    MAX_INNER_ZIPS = 16,
    MAX_LISTED = 4
};

/* Of several exports of one model, the format that keeps most of it comes first. */
static const mw_format preference[] = {
    MW_FORMAT_GLB,  MW_FORMAT_GLTF,    MW_FORMAT_FBX,     MW_FORMAT_USDZ, MW_FORMAT_USDC,
    MW_FORMAT_USDA, MW_FORMAT_COLLADA, MW_FORMAT_ALEMBIC, MW_FORMAT_3MF,  MW_FORMAT_OBJ,
    MW_FORMAT_PLY,  MW_FORMAT_STL,     MW_FORMAT_GBO};

typedef MWI_LIST(const char *) paths; /* from the top of the archive */

static size_t rank_of(const char *path) {
    const mw_format format = mw_format_from_path(path);
    size_t rank = 0;
    while (rank < MWI_COUNT(preference) && preference[rank] != format) {
        rank++;
    }
    return rank;
}

/* macOS adds a folder of metadata, with a "._" file for each real one. */
static mw_format format_of_member(const char *path) {
    const bool is_hidden =
        path[0] == '.' || strstr(path, "/.") != NULL || strstr(path, "__MACOSX/") != NULL;
    return is_hidden ? MW_FORMAT_UNKNOWN : mw_format_from_path(path);
}

static void sort_members(mwi_source *source, const mwi_zip *zip, const char *folder, paths *models,
                         paths *zips) {
    for (size_t i = 0; zip != NULL && i < zip->count; i++) {
        const char *name = zip->members[i].name;
        const mw_format format = format_of_member(name);
        if (format != MW_FORMAT_UNKNOWN) {
            const char *path = mwi_archives_join(source->archives, folder, name);
            MWI_ADD(source->job, format == MW_FORMAT_ZIP ? zips : models, path);
        }
    }
}

static mwi_blob *open_member(mwi_source *source, const char *path) {
    mwi_file_problem problem;
    const char *whole = mwi_archives_join(source->archives, source->folder, path);
    return whole != NULL ? mwi_archives_read(source->archives, whole, &problem) : NULL;
}

/* Sketchfab has the upload as source/NAME.zip, and the textures beside that folder. */
static void find_models(mwi_source *source, const mwi_zip *zip, paths *models) {
    mwi_job *job = source->job;
    paths zips = {0};
    sort_members(source, zip, "", models, &zips);
    const bool looks_inside = models->count == 0;
    for (size_t i = 0; looks_inside && i < zips.count && mwi_ok(job); i++) {
        const char *path = zips.items[i];
        if (i == MAX_INNER_ZIPS) {
            mwi_set_error(job, MW_ERROR_LIMIT,
                          "member \"%.160s\": the limit for zips within a zip is %d", path,
                          MAX_INNER_ZIPS);
        }
        mwi_blob *inner = open_member(source, path);
        if (inner != NULL) {
            sort_members(source, mwi_source_mount(source, path, mwi_blob_slice(inner)), path,
                         models, &zips);
        }
    }
    mwi_free(job->ctx, zips.items);
}

static uint64_t hash_stem(const char *path) {
    const char *name = mwi_path_name(path);
    return mwi_name_hash_in_any_case(name, mwi_path_stem_length(name));
}

/* The best format, if all are exports of one model. */
static const char *choose_export(const paths *models) {
    const char *best = models->items[0];
    bool is_tied = false;
    for (size_t i = 1; i < models->count; i++) {
        const char *other = models->items[i];
        if (hash_stem(other) != hash_stem(best)) {
            return NULL;
        }
        if (rank_of(other) <= rank_of(best)) {
            is_tied = rank_of(other) == rank_of(best) && strcmp(other, best) != 0;
            best = other;
        }
    }
    return is_tied ? NULL : best;
}

static size_t folder_length(const char *path) {
    return (size_t)(mwi_path_name(path) - path);
}

static bool is_layer(const char *path) {
    const mw_format format = mw_format_from_path(path);
    return format == MW_FORMAT_USDA || format == MW_FORMAT_USDC;
}

static bool is_named_after_folder(const char *path, const char *archive) {
    const size_t end = folder_length(path);
    size_t start = end - (end > 0);
    while (start > 0 && path[start - 1] != '/') {
        start--;
    }
    return hash_stem(path) == hash_stem(archive) ||
           (end > 0 && hash_stem(path) == mwi_name_hash_in_any_case(path + start, end - 1 - start));
}

/* A USD asset has many layers. Its root lies above all the others, or beside them with the name of
 * its folder or its archive. */
static const char *choose_root_layer(const paths *models, const char *archive) {
    const char *root = models->items[0];
    for (size_t i = 1; i < models->count; i++) {
        const char *other = models->items[i];
        if (folder_length(other) < folder_length(root) ||
            (folder_length(other) == folder_length(root) &&
             is_named_after_folder(other, archive))) {
            root = other;
        }
    }
    const size_t length = folder_length(root);
    for (size_t i = 0; i < models->count; i++) {
        const char *other = models->items[i];
        const bool is_usd = is_layer(other) || mw_format_from_path(other) == MW_FORMAT_USDZ;
        const bool is_beside = other != root && folder_length(other) == length;
        if (!is_usd || strncmp(other, root, length) != 0 ||
            (is_beside && !is_named_after_folder(root, archive))) {
            return NULL;
        }
    }
    return is_layer(root) ? root : NULL;
}

static void add_listed(mwi_text *text, const char *name, size_t index, size_t count) {
    if (index < MAX_LISTED) {
        mwi_text_format(text, "%s\"%.70s\"", index > 0 ? ", " : ": ", name);
    } else if (index == MAX_LISTED) {
        mwi_text_format(text, " and %zu more", count - index);
    }
}

static void refuse(mwi_job *job, const mwi_zip *zip, const paths *models) {
    mwi_text names = mwi_text_begin(job);
    const size_t count = models->count > 0 ? models->count : zip->count;
    for (size_t i = 0; i < count; i++) {
        add_listed(&names, models->count > 0 ? models->items[i] : zip->members[i].name, i, count);
    }
    if (models->count > 0) {
        mwi_set_error(job, MW_ERROR_UNSUPPORTED,
                      "the zip holds %zu models%s; unpack it, and give one of them or the folder",
                      count, mwi_text_string(&names));
    } else {
        mwi_set_error(job, MW_ERROR_UNSUPPORTED, "the zip holds no model in a known format%s%s",
                      count > 0 ? ", but only these" : "", mwi_text_string(&names));
    }
    mwi_text_free(&names);
}

static const char *choose_model(mwi_source *source, const mwi_zip *zip) {
    mwi_job *job = source->job;
    paths models = {0};
    find_models(source, zip, &models);
    const char *chosen = models.count > 0 && mwi_ok(job) ? choose_export(&models) : NULL;
    if (chosen == NULL && models.count > 1 && mwi_ok(job)) {
        chosen = choose_root_layer(&models, job->subject);
    }
    if (chosen == NULL) {
        refuse(job, zip, &models);
    }
    mwi_free(job->ctx, models.items);
    return chosen;
}

static bool is_3mf(const mwi_zip *zip) {
    bool has_model = false;
    bool has_types = false;
    for (size_t i = 0; i < zip->count; i++) {
        has_model |= mwi_starts_with(zip->members[i].name, "3D/") ||
                     mwi_path_has_ending(zip->members[i].name, "model");
        has_types |= strcmp(zip->members[i].name, "[Content_Types].xml") == 0;
    }
    return has_model && has_types;
}

mw_format mwi_download_enter(mwi_source *source) {
    mwi_job *job = source->job;
    const mwi_zip *zip = mwi_source_enter(source);
    if (zip == NULL || is_3mf(zip)) {
        return zip != NULL ? MW_FORMAT_3MF : MW_FORMAT_UNKNOWN;
    }
    const char *path = choose_model(source, zip);
    mwi_blob *model = path != NULL ? open_member(source, path) : NULL;
    if (model == NULL) {
        return MW_FORMAT_UNKNOWN;
    }
    const char *whole = mwi_archives_join(source->archives, source->folder, path);
    source->folder = whole != NULL ? mwi_archives_join(source->archives, whole, "..") : NULL;
    source->bytes = mwi_blob_slice(model);
    job->subject = mwi_source_member_subject(source, job->subject, path);
    return mwi_ok(job) ? mw_format_from_path(path) : MW_FORMAT_UNKNOWN;
}

bool mwi_download_may_hold_model(mwi_job *job, mwi_slice bytes) {
    mwi_arena *arena = mwi_arena_create(job, NULL);
    const mwi_zip *zip = arena != NULL ? mwi_zip_open(job, arena, bytes, NULL) : NULL;
    bool found = zip == NULL || is_3mf(zip);
    for (size_t i = 0; !found && i < zip->count; i++) {
        found = format_of_member(zip->members[i].name) != MW_FORMAT_UNKNOWN;
    }
    mwi_arena_release(arena);
    return found;
}
