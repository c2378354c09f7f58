#include "formats/pictures.h"

#include "base/path.h"
#include "base/text.h"
#include "formats/search.h"
#include "image/encode.h"
#include "image/exif.h"
#include "image/kinds.h"

void mwi_pictures_free(mwi_pictures *all) {
    const mw_context *ctx = all->scene->ctx;
    for (size_t i = 0; i < all->pictures.count; i++) {
        mwi_blob_release(all->pictures.items[i].bytes.blob);
    }
    mwi_free(ctx, all->pictures.items);
    mwi_free(ctx, all->packings.items);
    mwi_map_free(ctx, &all->by_content);
    mwi_names_free(ctx, &all->by_paths);
    mwi_map_free(ctx, &all->textures);
}

static uint64_t hash_content(mwi_slice bytes) {
    const size_t sampled = mwi_min(bytes.size, 4096);
    return mwi_hash_mix(mwi_hash_bytes(bytes.data + (bytes.size - sampled) / 2, sampled),
                        bytes.size);
}

static mw_index find_by_content(const mwi_pictures *all, mwi_slice bytes) {
    const mw_index earlier = mwi_map_get(&all->by_content, hash_content(bytes));
    const mwi_slice *known = earlier != MW_NONE ? &all->pictures.items[earlier].bytes : NULL;
    const bool same =
        known != NULL && known->size == bytes.size &&
        (known->data == bytes.data || memcmp(known->data, bytes.data, bytes.size) == 0);
    return same ? earlier : MW_NONE;
}

/* `path` is in the scene's arena. */
static mw_index add_picture(mwi_pictures *all, mwi_slice bytes, const char *path) {
    mwi_job *job = all->source->job;
    const mw_index earlier = find_by_content(all, bytes);
    mwi_picture *picture = earlier == MW_NONE ? MWI_PUSH(job, &all->pictures) : NULL;
    if (picture == NULL) {
        return earlier;
    }
    const char *name = mwi_path_name(path);
    name = mwi_arena_text(job, all->scene->arena, name, mwi_path_stem_length(name));
    *picture = (mwi_picture){mwi_name_or_empty(name), path, bytes, MW_NONE, MW_NONE};
    mwi_blob_retain(bytes.blob);
    const mw_index index = (mw_index)all->pictures.count - 1;
    return mwi_map_set(job, &all->by_content, hash_content(bytes), index) ? index : MW_NONE;
}

static const char *with_slashes(const mwi_pictures *all, const char *path) {
    path = mwi_name_or_empty(path);
    char *copy = mwi_arena_copy(all->source->job, all->scene->arena, path, strlen(path) + 1, 1);
    return copy != NULL ? mwi_path_straighten(copy) : "";
}

/* The search for one picture, and the most telling reason so far why it has not been had. */
typedef struct lookup {
    mwi_pictures *all;
    const char *paths[2];
    const char *shown;   /* the one of those that stands for the picture */
    const char *culprit; /* the file that `problem` is about */
    mwi_file_problem problem;
} lookup;

/* A file that is there, and is refused or cannot be read, says more than one that is not. */
static void note_problem(lookup *l, const char *path, const mwi_file_problem *problem) {
    if (l->culprit == NULL ||
        (l->problem.status == MW_ERROR_IO && problem->status != MW_ERROR_IO)) {
        l->culprit = path == l->shown ? path : with_slashes(l->all, path);
        l->problem = *problem;
    }
}

static bool is_usable(lookup *l, mwi_slice bytes, const char *path) {
    if (bytes.size > 0 && find_by_content(l->all, bytes) != MW_NONE) {
        return true;
    }
    const char *obstacle = mwi_image_find_obstacle(l->all->source->job, bytes);
    if (obstacle != NULL) {
        mwi_file_problem problem;
        mwi_file_set_problem(&problem, mwi_image_fault_status(obstacle), "%s", obstacle);
        note_problem(l, path, &problem);
    }
    return obstacle == NULL;
}

static bool accept_file(void *user, mwi_blob *file, const char *path,
                        const mwi_file_problem *problem) {
    if (file == NULL) {
        note_problem(user, path, problem);
    }
    return file != NULL && is_usable(user, mwi_blob_slice(file), path);
}

static mwi_blob *find_file(lookup *l) {
    mwi_source *source = l->all->source;
    const size_t count = l->paths[0][0] == '\0' || strcmp(l->paths[0], l->paths[1]) != 0 ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        if (l->paths[i][0] != '\0') {
            mwi_file_problem problem;
            mwi_blob *file = mwi_source_open(source, l->paths[i], MWI_REFERENCE_IMAGE, &problem);
            if (accept_file(l, file, l->paths[i], &problem)) {
                return file;
            }
        }
    }

    /* Another ending stands in for a file that is absent or of a kind that cannot be read. For one
     * that is refused or damaged, only a copy will do. */
    const bool any_ending =
        l->problem.status == MW_ERROR_IO || l->problem.status == MW_ERROR_UNSUPPORTED;
    for (size_t i = 0; i < count; i++) {
        const mwi_search search = {l->paths[i], MWI_REFERENCE_IMAGE, any_ending, accept_file, l};
        const mwi_found found = mwi_source_search(source, &search);
        if (found.file != NULL) {
            mwi_warn_of_substitute(source->job, l->culprit, &found, &l->problem);
            return found.file;
        }
    }
    return NULL;
}

static void warn_unusable(mwi_job *job, const char *path, const char *fault) {
    mwi_warn_as(job, "image-unusable", path, "the image \"%.160s\" was left out: %s", path, fault);
}

static mw_index find_in_files(lookup *l) {
    mwi_job *job = l->all->source->job;
    mwi_blob *file = find_file(l);
    if (file != NULL) {
        return add_picture(l->all, mwi_blob_slice(file), l->shown);
    }
    const char *path = l->culprit != NULL ? l->culprit : l->shown;
    if (l->problem.status == MW_ERROR_UNSUPPORTED || l->problem.status == MW_ERROR_MALFORMED) {
        warn_unusable(job, path, l->problem.reason);
    } else {
        mwi_warn_as(job, "image-missing", path, "the image \"%.160s\" is missing: %s%s", path,
                    l->problem.reason, mwi_search_remedy(l->all->source, &l->problem));
    }
    return MW_NONE;
}

/* Many materials may name one file, and the search is made once. */
static mw_index find_in_files_once(lookup *l) {
    mwi_pictures *all = l->all;
    mwi_job *job = all->source->job;
    mwi_text key = mwi_text_begin(job);
    mwi_text_format(&key, "%s\\%s", l->paths[0], l->paths[1]);
    mw_index known = mwi_names_get(&all->by_paths, mwi_text_string(&key));
    if (known == MW_NONE) {
        known = find_in_files(l) + 1;
        mwi_names_add(job, &all->by_paths,
                      mwi_arena_string(job, all->scene->arena, mwi_text_string(&key)), known);
    }
    mwi_text_free(&key);
    return known - 1;
}

mw_index mwi_pictures_find(mwi_pictures *all, mwi_slice embedded, const char *relative_path,
                           const char *absolute_path) {
    lookup l = {all,
                {with_slashes(all, relative_path), with_slashes(all, absolute_path)},
                .problem = {MW_ERROR_IO, "it has no name"}};
    l.shown = l.paths[l.paths[0][0] == '\0'];
    if (embedded.size == 0) {
        return find_in_files_once(&l);
    }
    return is_usable(&l, embedded, l.shown) ? add_picture(all, embedded, l.shown)
                                            : find_in_files(&l);
}

static mw_index add_image(mwi_pictures *all, mwi_slice bytes, const char *name) {
    mw_image *image = MWI_PUSH(all->source->job, &all->scene->images);
    if (image == NULL) {
        return MW_NONE;
    }
    const mwi_image_facts facts = mwi_image_probe(bytes.data, bytes.size);
    *image = (mw_image){.name = name[0] != '\0' ? name : NULL,
                        .mime_type = facts.mime_type,
                        .bytes = mwi_array_of_bytes(all->source->job, bytes),
                        .width = facts.width,
                        .height = facts.height};
    return (mw_index)all->scene->images.count - 1;
}

/* Frees the pixels. */
mw_index mwi_pictures_add_png(mwi_pictures *all, mwi_pixels *pixels, const char *name) {
    mwi_job *job = all->source->job;
    const mwi_encoding plain = {.codec = MWI_CODEC_PNG};
    mwi_blob *png = pixels->rgba != NULL ? mwi_pixels_encode(job, pixels, plain) : NULL;
    const mw_index image = png != NULL ? add_image(all, mwi_blob_slice(png), name) : MW_NONE;
    mwi_blob_release(png);
    mwi_free(job->ctx, pixels->rgba);
    return image;
}

bool mwi_pictures_decode(const mwi_pictures *all, const mwi_picture *picture, mwi_pixels *pixels) {
    mwi_job *job = all->source->job;
    const char *fault = mwi_pixels_decode(job, picture->bytes, pixels);
    if (fault != NULL) {
        warn_unusable(job, picture->path, fault);
    }
    return fault == NULL;
}

static mw_index add_cleaned(mwi_pictures *all, const mwi_picture *picture) {
    mwi_blob *copy = mwi_image_strip_orientation(all->source->job, picture->bytes);
    const mw_index image =
        add_image(all, copy != NULL ? mwi_blob_slice(copy) : picture->bytes, picture->name);
    mwi_blob_release(copy);
    return image;
}

mw_index mwi_pictures_image(mwi_pictures *all, mw_index picture) {
    if (picture == MW_NONE) {
        return MW_NONE;
    }
    mwi_picture *own = &all->pictures.items[picture];
    mwi_pixels pixels;
    if (own->image == MW_NONE && mwi_image_suits_gltf(own->bytes.data, own->bytes.size)) {
        own->image = add_cleaned(all, own);
    } else if (own->image == MW_NONE && mwi_pictures_decode(all, own, &pixels)) {
        own->image = mwi_pictures_add_png(all, &pixels, own->name);
    }
    return own->image;
}

mw_index mwi_pictures_bump_image(mwi_pictures *all, mw_index picture) {
    mwi_job *job = all->source->job;
    mwi_picture *own = picture != MW_NONE ? &all->pictures.items[picture] : NULL;
    mwi_pixels heights;
    mwi_pixels normals;
    if (own == NULL || own->bump_image != MW_NONE || !mwi_pictures_decode(all, own, &heights)) {
        return own != NULL ? own->bump_image : MW_NONE;
    }
    const int jpeg_noise = 12;
    if (!mwi_pixels_are_grey(&heights, jpeg_noise)) {
        own->bump_image = mwi_pictures_image(all, picture);
    } else if (mwi_pixels_height_to_normals(job, &heights, &normals)) {
        mwi_warn(job, "material-approximated", "the height map \"%.160s\" became a normal map",
                 own->name);
        own->bump_image = mwi_pictures_add_png(all, &normals, own->name);
    }
    mwi_free(job->ctx, heights.rgba);
    return own->bump_image;
}
