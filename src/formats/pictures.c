#include "formats/pictures.h"

#include "base/path.h"
#include "base/text.h"
#include "image/encode.h"
#include "image/probe.h"

void mwi_pictures_free(mwi_pictures *all) {
    const mw_context *ctx = all->scene->ctx;
    for (size_t i = 0; i < all->pictures.count; i++) {
        mwi_blob_release(all->pictures.items[i].bytes.blob);
    }
    mwi_free(ctx, all->pictures.items);
    mwi_free(ctx, all->packings.items);
    mwi_map_free(ctx, &all->by_content);
    mwi_map_free(ctx, &all->textures);
}

static mw_index add_picture(mwi_pictures *all, mwi_slice bytes, const char *name) {
    mwi_job *job = all->source->job;
    const size_t sampled = mwi_min(bytes.size, 4096);
    const uint64_t hash =
        mwi_hash_mix(mwi_hash_bytes(bytes.data + (bytes.size - sampled) / 2, sampled), bytes.size);
    const mw_index earlier = mwi_map_get(&all->by_content, hash);
    const mwi_slice *known = earlier != MW_NONE ? &all->pictures.items[earlier].bytes : NULL;
    if (known != NULL && known->size == bytes.size &&
        (known->data == bytes.data || memcmp(known->data, bytes.data, bytes.size) == 0)) {
        return earlier;
    }
    mwi_picture *picture = MWI_PUSH(job, &all->pictures);
    if (picture == NULL) {
        return MW_NONE;
    }
    name = mwi_arena_text(job, all->scene->arena, name, mwi_path_stem_length(name));
    *picture = (mwi_picture){mwi_name_or_empty(name), bytes, MW_NONE, MW_NONE};
    mwi_blob_retain(bytes.blob);
    const mw_index index = (mw_index)all->pictures.count - 1;
    return mwi_map_set(job, &all->by_content, hash, index) ? index : MW_NONE;
}

static const char *with_slashes(const mwi_pictures *all, const char *path) {
    path = mwi_name_or_empty(path);
    char *copy = mwi_arena_copy(all->source->job, all->scene->arena, path, strlen(path) + 1, 1);
    return copy != NULL ? mwi_path_straighten(copy) : "";
}

mw_index mwi_pictures_find(mwi_pictures *all, mwi_slice embedded, const char *relative_path,
                           const char *absolute_path) {
    const char *const paths[] = {with_slashes(all, relative_path),
                                 with_slashes(all, absolute_path)};
    const char *shown = paths[paths[0][0] == '\0'];
    if (embedded.size > 0) {
        return add_picture(all, embedded, mwi_path_name(shown));
    }
    mwi_file_problem problem = {MW_ERROR_IO, "it has no name"};
    mwi_file_problem other_problem;
    mwi_blob *file = NULL;
    for (size_t i = 0; file == NULL && i < MWI_COUNT(paths); i++) {
        if (paths[i][0] != '\0') {
            file = mwi_source_open(all->source, paths[i], MWI_REFERENCE_IMAGE,
                                   paths[i] == shown ? &problem : &other_problem);
        }
    }
    file = file != NULL ? file : mwi_source_search(all->source, mwi_path_name(shown));
    if (file == NULL || file->size == 0) {
        mwi_warn_as(all->source->job, "image-missing", shown, "the image \"%.160s\" is missing: %s",
                    shown, file == NULL ? problem.reason : "its file is empty");
        return MW_NONE;
    }
    return add_picture(all, mwi_blob_slice(file), mwi_path_name(shown));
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
        mwi_warn_as(job, "image-unusable", picture->name, "the image \"%.160s\" was left out: %s",
                    picture->name, fault);
    }
    return fault == NULL;
}

static bool suits_gltf(mwi_slice bytes) {
    static const char *const types[] = {MWI_PNG, MWI_JPEG, MWI_WEBP, MWI_AVIF, MWI_KTX2};
    const mwi_image_facts facts = mwi_image_probe(bytes.data, bytes.size);
    bool suits = false;
    for (size_t i = 0; i < MWI_COUNT(types); i++) {
        suits |= mwi_same_string(facts.mime_type, types[i]);
    }
    return suits && facts.width > 0;
}

mw_index mwi_pictures_image(mwi_pictures *all, mw_index picture) {
    if (picture == MW_NONE) {
        return MW_NONE;
    }
    mwi_picture *own = &all->pictures.items[picture];
    mwi_pixels pixels;
    if (own->image == MW_NONE && suits_gltf(own->bytes)) {
        own->image = add_image(all, own->bytes, own->name);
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
