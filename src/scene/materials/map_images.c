/* The images of a new map: its file, and that file packed with other maps' channels. */
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"
#include "image/encode.h"
#include "image/exif.h"
#include "image/kinds.h"
#include "scene/materials/maps.h"
#include "scene/slots.h"

static bool refuse_file(const mwi_map_change *change, const char *fault) {
    return mwi_fail(change->job, mwi_image_fault_status(fault),
                    "the map \"%.200s\" cannot be used as an image: %s", change->path, fault);
}

static mwi_blob *read_file(mwi_job *job, const char *path) {
    mwi_file_problem problem = {0};
    mwi_blob *file = mwi_file_read(job, path, MWI_FILE_STREAMS, &problem);
    if (file == NULL) {
        mwi_set_error(job, problem.status, "the map \"%.200s\" cannot be read: %s", path,
                      problem.reason);
        return NULL;
    }
    mwi_file_tell(job, path, MW_FILE_READ);
    return file;
}

bool mwi_map_change_open(mwi_map_change *change, const mw_map_edit *edit) {
    mwi_job *job = change->job;
    change->image = MW_NONE;
    if (edit->remove) {
        return true;
    }
    change->path = edit->path != NULL ? edit->path : "(memory)";
    change->file = edit->data != NULL ? mwi_file_from_memory(job, edit->data, edit->size)
                                      : read_file(job, edit->path);
    if (change->file == NULL) {
        return false;
    }
    const char *name = mwi_path_name(mwi_name_or_empty(edit->path));
    const size_t length = mwi_path_stem_length(name);
    if (length > 0 && mwi_utf8_valid(name, length)) {
        change->name = mwi_arena_text(job, change->scene->arena, name, length);
    }
    const mwi_slice bytes = mwi_blob_slice(change->file);
    const char *fault = mwi_image_find_obstacle(job, bytes);
    if (fault == NULL && !mwi_image_is_complete(bytes.data, bytes.size)) {
        fault = MWI_IMAGE_DAMAGED;
    }
    return fault != NULL ? refuse_file(change, fault) : mwi_ok(job);
}

void mwi_map_change_close(mwi_map_change *change) {
    const mw_context *ctx = change->job->ctx;
    mwi_blob_release(change->file);
    mwi_free(ctx, change->pixels.rgba);
    mwi_map_free(ctx, &change->packings);
    mwi_map_free(ctx, &change->textures);
}

const mwi_pixels *mwi_map_change_pixels(mwi_map_change *change) {
    if (change->pixels.rgba == NULL && mwi_ok(change->job)) {
        const char *fault =
            mwi_pixels_decode(change->job, mwi_blob_slice(change->file), &change->pixels);
        if (fault != NULL) {
            change->pixels = (mwi_pixels){0};
            refuse_file(change, fault);
        }
    }
    return mwi_ok(change->job) ? &change->pixels : NULL;
}

static mw_index add_png(const mwi_map_change *change, const mwi_pixels *pixels, const char *name) {
    mwi_blob *png = mwi_pixels_encode(change->job, pixels, (mwi_encoding){.codec = MWI_CODEC_PNG});
    const mw_index image =
        png != NULL ? mwi_scene_provide_image(change->job, change->scene, mwi_blob_slice(png), name)
                    : MW_NONE;
    mwi_blob_release(png);
    return image;
}

mw_index mwi_map_change_image(mwi_map_change *change) {
    const mwi_slice bytes = mwi_blob_slice(change->file);
    if (change->image == MW_NONE && mwi_image_suits_gltf(bytes.data, bytes.size)) {
        mwi_blob *copy = mwi_image_strip_orientation(change->job, bytes);
        change->image = mwi_scene_provide_image(
            change->job, change->scene, copy != NULL ? mwi_blob_slice(copy) : bytes, change->name);
        mwi_blob_release(copy);
    } else if (change->image == MW_NONE && mwi_map_change_pixels(change) != NULL) {
        change->image = add_png(change, &change->pixels, change->name);
    }
    return change->image;
}

static void decode_source(const mwi_map_change *change, mw_index index, mwi_pixels *pixels) {
    const mw_image *image = &change->scene->images.items[index];
    const char *fault = mwi_pixels_decode(change->job, mwi_image_bytes(image), pixels);
    if (fault != NULL) {
        *pixels = (mwi_pixels){0};
        mwi_set_error(change->job, mwi_image_fault_status(fault),
                      "the channels of the image \"%.160s\" cannot be packed anew: %s",
                      mwi_image_label(image), fault);
    }
}

/* Returns whether the channel is white throughout. */
static bool fill_channel(const mwi_pixels *packed, size_t channel, const mwi_pixels *from) {
    uint8_t common = UINT8_MAX;
    for (uint32_t y = 0; y < packed->height; y++) {
        for (uint32_t x = 0; x < packed->width; x++) {
            const uint8_t level =
                from->rgba != NULL ? mwi_pixels_sample(from, channel, x, y, packed) : UINT8_MAX;
            packed->rgba[(size_t)y * packed->width + x][channel] = level;
            common &= level;
        }
    }
    return common == UINT8_MAX;
}

/* The image is as wide as its widest source, and as tall as its tallest. */
static mw_index pack_pixels(const mwi_map_change *change, const mwi_pixels from[4],
                            const char *name) {
    mwi_job *job = change->job;
    mwi_pixels packed = {1, 1, NULL};
    for (size_t k = 0; k < 3; k++) {
        packed.width = (uint32_t)mwi_max(packed.width, from[k].width);
        packed.height = (uint32_t)mwi_max(packed.height, from[k].height);
    }
    if (!mwi_pixels_are_allowed(job, packed.width, packed.height)) {
        mwi_set_error(job, MW_ERROR_LIMIT,
                      "the packed maps have %u by %u pixels, which pass the limit on decoded bytes",
                      packed.width, packed.height);
    }
    if (!mwi_ok(job) || !mwi_pixels_create(job, &packed, packed.width, packed.height)) {
        return MW_NONE;
    }
    bool white = true;
    for (size_t k = 0; k < 4; k++) {
        white &= fill_channel(&packed, k, &from[k]);
    }
    const mw_index image = white && change->file == NULL ? MW_NONE : add_png(change, &packed, name);
    mwi_free(job->ctx, packed.rgba);
    return image;
}

static mw_index pack(mwi_map_change *change, const mw_index sources[3]) {
    mwi_pixels decoded[3] = {{0}};
    mwi_pixels from[4] = {{0}};
    const char *name = change->name;
    for (size_t k = 0; k < 3 && mwi_ok(change->job); k++) {
        size_t first = 0;
        while (sources[first] != sources[k]) {
            first++;
        }
        if (first == k && sources[k] != MW_NONE) {
            decode_source(change, sources[k], &decoded[k]);
            name = name != NULL ? name : change->scene->images.items[sources[k]].name;
        }
        from[k] = decoded[first];
    }
    if (change->file != NULL && mwi_map_change_pixels(change) != NULL) {
        from[mwi_map_channel(change->kind)] = change->pixels;
    }
    const mw_index image = pack_pixels(change, from, name);
    for (size_t k = 0; k < 3; k++) {
        mwi_free(change->job->ctx, decoded[k].rgba);
    }
    return image;
}

mw_index mwi_map_change_pack(mwi_map_change *change, const mw_index sources[3]) {
    /* The change's own channel has no source, so the other two make an exact key. */
    const size_t own = mwi_map_channel(change->kind);
    const uint64_t key =
        (uint64_t)(sources[(own + 1) % 3] + 1) << 32 | (sources[(own + 2) % 3] + 1);
    mw_index known = mwi_map_get(&change->packings, key);
    if (known == MW_NONE) {
        known = pack(change, sources) + 1;
        mwi_map_set(change->job, &change->packings, key, known);
    }
    return known - 1;
}
