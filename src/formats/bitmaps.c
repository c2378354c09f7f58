#include "formats/bitmaps.h"

#include "base/path.h"
#include "base/text.h"
#include "formats/search.h"
#include "image/alpha.h"
#include "image/encode.h"
#include "image/exif.h"
#include "image/kinds.h"

void mwi_bitmaps_free(mwi_bitmaps *all) {
    const mw_context *ctx = all->scene->ctx;
    for (size_t i = 0; i < all->bitmaps.count; i++) {
        mwi_blob_release(all->bitmaps.items[i].bytes.blob);
    }
    mwi_free(ctx, all->bitmaps.items);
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

static mw_index find_by_content(const mwi_bitmaps *all, mwi_slice bytes) {
    const mw_index earlier = mwi_map_get(&all->by_content, hash_content(bytes));
    const mwi_slice *known = earlier != MW_NONE ? &all->bitmaps.items[earlier].bytes : NULL;
    const bool same =
        known != NULL && known->size == bytes.size &&
        (known->data == bytes.data || memcmp(known->data, bytes.data, bytes.size) == 0);
    return same ? earlier : MW_NONE;
}

/* `path` is in the scene's arena. */
static mw_index add_bitmap(mwi_bitmaps *all, mwi_slice bytes, const char *path) {
    mwi_job *job = all->source->job;
    const mw_index earlier = find_by_content(all, bytes);
    mwi_bitmap *bitmap = earlier == MW_NONE ? MWI_PUSH(job, &all->bitmaps) : NULL;
    if (bitmap == NULL) {
        return earlier;
    }
    const char *name = mwi_path_name(path);
    name = mwi_arena_text(job, all->scene->arena, name, mwi_path_stem_length(name));
    *bitmap = (mwi_bitmap){mwi_name_or_empty(name), path, bytes, MW_NONE, MW_NONE};
    mwi_blob_retain(bytes.blob);
    const mw_index index = (mw_index)all->bitmaps.count - 1;
    return mwi_map_set(job, &all->by_content, hash_content(bytes), index) ? index : MW_NONE;
}

static const char *with_slashes(const mwi_bitmaps *all, const char *path) {
    path = mwi_name_or_empty(path);
    char *copy = mwi_arena_copy(all->source->job, all->scene->arena, path, strlen(path) + 1, 1);
    return copy != NULL ? mwi_path_straighten(copy) : "";
}

/* The search for one bitmap, and the most informative reason for its failure so far. */
typedef struct lookup {
    mwi_bitmaps *all;
    const char *paths[2];
    const char *shown;        /* the one of the two that messages give */
    const char *problem_path; /* the file that `problem` is about */
    mwi_file_problem problem;
} lookup;

/* A file that exists but is refused or unreadable makes a better message than a missing one. */
static void note_problem(lookup *l, const char *path, const mwi_file_problem *problem) {
    if (l->problem_path == NULL ||
        (l->problem.status == MW_ERROR_IO && problem->status != MW_ERROR_IO)) {
        l->problem_path = path == l->shown ? path : with_slashes(l->all, path);
        l->problem = *problem;
    }
}

static bool is_usable(lookup *l, mwi_slice bytes, const char *path) {
    if (bytes.size > 0 && find_by_content(l->all, bytes) != MW_NONE) {
        return true;
    }
    const char *fault = mwi_image_find_obstacle(l->all->source->job, bytes);
    if (fault != NULL) {
        mwi_file_problem problem;
        mwi_file_set_problem(&problem, mwi_image_fault_status(fault), "%s", fault);
        note_problem(l, path, &problem);
    }
    return fault == NULL;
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

    /* A file with another ending may replace one that is absent or of an unreadable kind. One that
     * is refused or damaged may be replaced only by a file of the same name. */
    const bool any_ending =
        l->problem.status == MW_ERROR_IO || l->problem.status == MW_ERROR_UNSUPPORTED;
    for (size_t i = 0; i < count; i++) {
        const mwi_search search = {l->paths[i], MWI_REFERENCE_IMAGE, any_ending, accept_file, l};
        const mwi_found found = mwi_source_search(source, &search);
        if (found.file != NULL) {
            mwi_warn_of_substitute(source->job, l->problem_path, &found, &l->problem);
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
        return add_bitmap(l->all, mwi_blob_slice(file), l->shown);
    }
    const char *path = l->problem_path != NULL ? l->problem_path : l->shown;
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
    mwi_bitmaps *all = l->all;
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

mw_index mwi_bitmaps_find(mwi_bitmaps *all, mwi_slice embedded, const char *relative_path,
                          const char *absolute_path) {
    lookup l = {all,
                {with_slashes(all, relative_path), with_slashes(all, absolute_path)},
                .problem = {MW_ERROR_IO, "it has no name"}};
    l.shown = l.paths[l.paths[0][0] == '\0'];
    if (embedded.size == 0) {
        return find_in_files_once(&l);
    }
    return is_usable(&l, embedded, l.shown) ? add_bitmap(all, embedded, l.shown)
                                            : find_in_files(&l);
}

static mw_index add_image(mwi_bitmaps *all, mwi_slice bytes, const char *name) {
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
mw_index mwi_bitmaps_add_png(mwi_bitmaps *all, mwi_pixels *pixels, const char *name) {
    mwi_job *job = all->source->job;
    const mwi_encoding plain = {.codec = MWI_CODEC_PNG};
    mwi_blob *png = pixels->rgba != NULL ? mwi_pixels_encode(job, pixels, plain) : NULL;
    const mw_index image = png != NULL ? add_image(all, mwi_blob_slice(png), name) : MW_NONE;
    mwi_blob_release(png);
    mwi_free(job->ctx, pixels->rgba);
    return image;
}

bool mwi_bitmaps_decode(const mwi_bitmaps *all, const mwi_bitmap *bitmap, mwi_pixels *pixels) {
    mwi_job *job = all->source->job;
    const char *fault = mwi_pixels_decode(job, bitmap->bytes, pixels);
    if (fault != NULL) {
        warn_unusable(job, bitmap->path, fault);
    }
    return fault == NULL;
}

static mw_index add_unconverted(mwi_bitmaps *all, const mwi_bitmap *bitmap) {
    mwi_blob *copy = mwi_image_strip_orientation(all->source->job, bitmap->bytes);
    const mw_index image =
        add_image(all, copy != NULL ? mwi_blob_slice(copy) : bitmap->bytes, bitmap->name);
    mwi_blob_release(copy);
    return image;
}

mw_index mwi_bitmaps_image(mwi_bitmaps *all, mw_index bitmap) {
    if (bitmap == MW_NONE) {
        return MW_NONE;
    }
    mwi_bitmap *own = &all->bitmaps.items[bitmap];
    mwi_pixels pixels;
    if (own->image == MW_NONE && mwi_image_suits_gltf(own->bytes.data, own->bytes.size)) {
        own->image = add_unconverted(all, own);
    } else if (own->image == MW_NONE && mwi_bitmaps_decode(all, own, &pixels)) {
        own->image = mwi_bitmaps_add_png(all, &pixels, own->name);
    }
    return own->image;
}

mw_index mwi_bitmaps_bump_image(mwi_bitmaps *all, mw_index bitmap) {
    mwi_job *job = all->source->job;
    mwi_bitmap *own = bitmap != MW_NONE ? &all->bitmaps.items[bitmap] : NULL;
    mwi_pixels heights;
    mwi_pixels normals;
    if (own == NULL || own->bump_image != MW_NONE || !mwi_bitmaps_decode(all, own, &heights)) {
        return own != NULL ? own->bump_image : MW_NONE;
    }
    const int jpeg_noise = 12;
    if (!mwi_pixels_are_grey(&heights, jpeg_noise)) {
        own->bump_image = mwi_bitmaps_image(all, bitmap);
    } else if (mwi_pixels_height_to_normals(job, &heights, &normals)) {
        mwi_warn(job, "material-approximated", "the height map \"%.160s\" became a normal map",
                 own->name);
        own->bump_image = mwi_bitmaps_add_png(all, &normals, own->name);
    }
    mwi_free(job->ctx, heights.rgba);
    return own->bump_image;
}

typedef struct mwi_packed_image {
    mwi_channel_source sources[4];
    mw_index image;
} mwi_packed_image;

static void fill_channel(const mwi_pixels *packed, size_t channel, const mwi_pixels *from,
                         mwi_channel_source source) {
    if (from->rgba != NULL && source.channel >= MWI_OPACITY) {
        const bool alpha = mwi_pixels_use_alpha(from);
        source.inverted ^= !alpha && source.channel == MWI_TRANSPARENCY;
        source.channel = alpha ? MWI_ALPHA : MWI_GREEN;
    }
    for (uint32_t y = 0; y < packed->height; y++) {
        for (uint32_t x = 0; x < packed->width; x++) {
            const uint8_t flip = source.inverted ? UINT8_MAX : 0;
            packed->rgba[(size_t)y * packed->width + x][channel] =
                from->rgba != NULL ? mwi_pixels_sample(from, source.channel, x, y, packed) ^ flip
                                   : UINT8_MAX;
        }
    }
}

/* Neighbouring channels that have one bitmap share its pixels. */
static bool shares_pixels(const mwi_channel_source *sources, size_t channel) {
    return channel > 0 && sources[channel].bitmap == sources[channel - 1].bitmap;
}

/* The image is as wide as its widest source and as tall as its tallest, so it may be far larger
 * than any. */
static bool create_packed(mwi_job *job, mwi_pixels *packed, const char *name) {
    if (!mwi_pixels_are_allowed(job, packed->width, packed->height)) {
        mwi_warn_as(job, "image-unusable", name,
                    "the image \"%.160s\" was left out: packed with the others of its material it "
                    "has %u by %u pixels, which pass the limit on decoded bytes",
                    name, packed->width, packed->height);
        return false;
    }
    return mwi_pixels_create(job, packed, packed->width, packed->height);
}

static mw_index pack(mwi_bitmaps *all, const mwi_channel_source *sources) {
    mwi_job *job = all->source->job;
    mwi_pixels decoded[4] = {{0}};
    mwi_pixels packed = {0};
    const char *name = NULL;
    for (size_t k = 0; k < 4; k++) {
        const mwi_bitmap *bitmap =
            sources[k].bitmap != MW_NONE ? &all->bitmaps.items[sources[k].bitmap] : NULL;
        if (shares_pixels(sources, k)) {
            decoded[k] = decoded[k - 1];
        } else if (bitmap != NULL && mwi_bitmaps_decode(all, bitmap, &decoded[k])) {
            packed.width = (uint32_t)mwi_max(packed.width, decoded[k].width);
            packed.height = (uint32_t)mwi_max(packed.height, decoded[k].height);
            name = name != NULL ? name : bitmap->name;
        }
    }
    const bool made = name != NULL && create_packed(job, &packed, name);
    for (size_t k = 0; made && k < 4; k++) {
        fill_channel(&packed, k, &decoded[k], sources[k]);
    }
    for (size_t k = 0; k < 4; k++) {
        mwi_free(job->ctx, shares_pixels(sources, k) ? NULL : decoded[k].rgba);
    }
    return made ? mwi_bitmaps_add_png(all, &packed, name) : MW_NONE;
}

static bool same_sources(const mwi_channel_source *a, const mwi_channel_source *b) {
    bool same = true;
    for (size_t k = 0; k < 4; k++) {
        same &= a[k].bitmap == b[k].bitmap && a[k].channel == b[k].channel &&
                a[k].inverted == b[k].inverted;
    }
    return same;
}

mw_index mwi_bitmaps_pack(mwi_bitmaps *all, const mwi_channel_source sources[4]) {
    for (size_t i = 0; i < all->packings.count; i++) {
        if (same_sources(all->packings.items[i].sources, sources)) {
            return all->packings.items[i].image;
        }
    }
    mwi_packed_image *packing = MWI_PUSH(all->source->job, &all->packings);
    if (packing == NULL) {
        return MW_NONE;
    }
    memcpy(packing->sources, sources, sizeof packing->sources);
    packing->image = pack(all, sources);
    return packing->image;
}

/* The glTF writer moves a WebP, AVIF or KTX2 image to the source of its extension. */
mw_index mwi_bitmaps_texture(mwi_bitmaps *all, mw_index image, const mw_sampler *wanted) {
    mw_scene *scene = all->scene;
    if (image == MW_NONE) {
        return MW_NONE;
    }
    const mw_index sampler = mwi_scene_provide_sampler(all->source->job, scene, wanted);
    const uint64_t key = (uint64_t)image << 32 | sampler;
    const mw_index earlier = mwi_map_get(&all->textures, key);
    if (earlier != MW_NONE) {
        return earlier;
    }
    mw_texture *added = MWI_PUSH(all->source->job, &scene->textures);
    if (added == NULL) {
        return MW_NONE;
    }
    *added = mwi_texture_of(image, sampler);
    const mw_index index = (mw_index)scene->textures.count - 1;
    return mwi_map_set(all->source->job, &all->textures, key, index) ? index : MW_NONE;
}
