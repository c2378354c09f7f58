#include "formats/channel_packing.h"

#include "image/alpha.h"

typedef struct mwi_packing {
    mwi_channel_source sources[4];
    mw_index image;
} mwi_packing;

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

/* Neighbouring channels that have one picture share its pixels. */
static bool shares_pixels(const mwi_channel_source *sources, size_t channel) {
    return channel > 0 && sources[channel].picture == sources[channel - 1].picture;
}

/* It is as wide as the widest of its sources and as tall as the tallest, so it may dwarf them. */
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

static mw_index pack(mwi_pictures *all, const mwi_channel_source *sources) {
    mwi_job *job = all->source->job;
    mwi_pixels decoded[4] = {{0}};
    mwi_pixels packed = {0};
    const char *name = NULL;
    for (size_t k = 0; k < 4; k++) {
        const mwi_picture *picture =
            sources[k].picture != MW_NONE ? &all->pictures.items[sources[k].picture] : NULL;
        if (shares_pixels(sources, k)) {
            decoded[k] = decoded[k - 1];
        } else if (picture != NULL && mwi_pictures_decode(all, picture, &decoded[k])) {
            packed.width = (uint32_t)mwi_max(packed.width, decoded[k].width);
            packed.height = (uint32_t)mwi_max(packed.height, decoded[k].height);
            name = name != NULL ? name : picture->name;
        }
    }
    const bool made = name != NULL && create_packed(job, &packed, name);
    for (size_t k = 0; made && k < 4; k++) {
        fill_channel(&packed, k, &decoded[k], sources[k]);
    }
    for (size_t k = 0; k < 4; k++) {
        mwi_free(job->ctx, shares_pixels(sources, k) ? NULL : decoded[k].rgba);
    }
    return made ? mwi_pictures_add_png(all, &packed, name) : MW_NONE;
}

static bool same_sources(const mwi_channel_source *a, const mwi_channel_source *b) {
    bool same = true;
    for (size_t k = 0; k < 4; k++) {
        same &= a[k].picture == b[k].picture && a[k].channel == b[k].channel &&
                a[k].inverted == b[k].inverted;
    }
    return same;
}

mw_index mwi_pictures_pack(mwi_pictures *all, const mwi_channel_source sources[4]) {
    for (size_t i = 0; i < all->packings.count; i++) {
        if (same_sources(all->packings.items[i].sources, sources)) {
            return all->packings.items[i].image;
        }
    }
    mwi_packing *packing = MWI_PUSH(all->source->job, &all->packings);
    if (packing == NULL) {
        return MW_NONE;
    }
    memcpy(packing->sources, sources, sizeof packing->sources);
    packing->image = pack(all, sources);
    return packing->image;
}

/* The writer moves an image of a newer kind to the extension that it needs. */
mw_index mwi_pictures_texture(mwi_pictures *all, mw_index image, const mw_sampler *wanted) {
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
    *added = (mw_texture){NULL, NULL, sampler, image, MW_NONE, MW_NONE, MW_NONE};
    const mw_index index = (mw_index)scene->textures.count - 1;
    return mwi_map_set(all->source->job, &all->textures, key, index) ? index : MW_NONE;
}
