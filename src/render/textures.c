#include "render/textures.h"

#include "base/sort.h"
#include "base/text.h"
#include "base/threads.h"
#include "image/kinds.h"
#include "scene/slots.h"

#define IMAGE "image %u \"%.160s\""

/* With all its levels, an image has a third more pixels. */
static bool can_load(mwi_job *job, const mw_scene *scene, mw_index index) {
    const mw_image *image = &scene->images.items[index];
    if (image->bytes == NULL) {
        return false; /* reading has warned of it */
    }
    if (mwi_image_kind_of(image->mime_type)->no_decoder != NULL) {
        mwi_warn(job, "image-unusable", IMAGE " is not drawn: there is no decoder for %s", index,
                 mwi_image_label(image), image->mime_type);
        return false;
    }
    const uint64_t width = mwi_min(image->width, MWI_LONGEST_IMAGE_SIDE);
    const uint64_t height = mwi_min(image->height, MWI_LONGEST_IMAGE_SIDE);
    if (!mwi_budget_take(job, width * height * 16 / 3)) {
        mwi_warn(job, "image-dropped", IMAGE " is not drawn: it passes the limit on decoded bytes",
                 index, mwi_image_label(image));
        return false;
    }
    return true;
}

const mwi_mipmap *mwi_textures_request(mwi_job *job, mwi_textures *textures, mw_index image,
                                       mwi_pixel_meaning meaning) {
    const uint64_t key = mwi_keyed(image, meaning);
    const mw_index known = mwi_map_get(&textures->by_use, key);
    if (known != MW_NONE) {
        return textures->entries.items[known].mipmap;
    }
    const mw_index added = (mw_index)textures->entries.count;
    mwi_texture_entry *entry = MWI_PUSH(job, &textures->entries);
    if (entry == NULL) {
        return NULL;
    }
    entry->image = can_load(job, textures->scene, image) ? image : MW_NONE;
    entry->meaning = meaning;
    entry->mipmap = mwi_alloc_zeroed(job, 1, sizeof *entry->mipmap);
    return mwi_map_set(job, &textures->by_use, key, added) ? entry->mipmap : NULL;
}

static bool load_entry(mwi_job *job, void *data, size_t index) {
    const mwi_textures *textures = data;
    const mwi_texture_entry *entry = &textures->entries.items[textures->loaded + index];
    const mw_image *image = mw_scene_image(textures->scene, entry->image);
    if (image == NULL) {
        return true;
    }
    const mw_array *bytes = image->bytes;
    mwi_pixels pixels;
    const char *obstacle = mwi_pixels_decode(
        job, (mwi_slice){bytes->blob, bytes->view.data, bytes->view.count}, &pixels);
    if (obstacle == NULL) {
        return mwi_mipmap_create(job, pixels, entry->meaning, entry->mipmap);
    }
    mwi_warn(job, "image-unusable", IMAGE " is not drawn: %s", entry->image, mwi_image_label(image),
             obstacle);
    return mwi_ok(job);
}

bool mwi_textures_load(mwi_job *job, mwi_textures *textures) {
    const size_t count = textures->entries.count - textures->loaded;
    mwi_parallel_tasks(job, "decoding images", count, load_entry, textures);
    textures->loaded += count;
    return mwi_ok(job);
}

void mwi_textures_free(const mw_context *ctx, mwi_textures *textures) {
    for (size_t i = 0; i < textures->entries.count; i++) {
        mwi_mipmap *mipmap = textures->entries.items[i].mipmap;
        if (mipmap != NULL) {
            mwi_mipmap_free(ctx, mipmap);
            mwi_free(ctx, mipmap);
        }
    }
    mwi_free(ctx, textures->entries.items);
    mwi_map_free(ctx, &textures->by_use);
}
