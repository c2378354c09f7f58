/* Makes the textures that materials have asked for. An image keeps its bytes wherever the channels
 * that glTF reads are right already, and is otherwise repacked as a PNG. */
#include "formats/usd/shade/shade.h"

#include "base/threads.h"
#include "image/alpha.h"
#include "image/encode.h"
#include "image/kinds.h"
#include "math/color.h"

/* The image for one map, and for all later ones that need the same. */
typedef struct packing {
    const mwi_usd_map *map;
    uint8_t levels[4][UINT8_MAX + 1]; /* for each channel, from its source's */
    bool is_original;                 /* the first source serves as it is */
    mwi_blob *png;                    /* otherwise; NULL if it cannot be made */
    mwi_texture_map placed;           /* if it depends on the faces */
    mw_index image;
} packing;

typedef struct packer {
    mwi_usd_importer *im;
    MWI_LIST(packing) packings;
    mwi_map by_key;
} packer;

/* ---- Black borders ---- */

static void find_overhang(void *data, const mwi_uv_triangle *triangle) {
    const double slack = 1e-3;
    bool *overhangs = data;
    for (size_t k = 0; k < 6; k++) {
        overhangs[k % 2] |= fabs(triangle->corners[k / 2][k % 2] - 0.5) > 0.5 + slack;
    }
}

/* A border matters only where faces reach past the image. */
static void drop_unseen_borders(const mw_scene *scene, mwi_usd_map *map) {
    for (size_t i = 0; i < map->source_count; i++) {
        mwi_usd_map_source *source = &map->sources[i];
        bool overhangs[2] = {false, false};
        if (source->borders[0] || source->borders[1]) {
            mwi_visit_uv_triangles(scene, map->material, &source->map.slot, 1, find_overhang,
                                   overhangs);
        }
        source->borders[0] &= overhangs[0];
        source->borders[1] &= overhangs[1];
    }
}

static bool has_border(const mwi_usd_map_source *source) {
    return source->borders[0] || source->borders[1];
}

/* Frames the image in transparent black, which clamping then extends. The frame is a share of the
 * size, so that mipmaps keep it. */
static bool add_border(mwi_job *job, const bool borders[2], mwi_texels *texels) {
    const mwi_pixels inner = texels->pixels;
    const uint32_t sizes[2] = {inner.width, inner.height};
    uint32_t margins[2];
    for (size_t k = 0; k < 2; k++) {
        margins[k] = borders[k] ? (sizes[k] + 31) / 32 : 0;
        const double grown = sizes[k] + 2.0 * margins[k];
        texels->slot.scale[k] *= sizes[k] / grown;
        texels->slot.offset[k] = (texels->slot.offset[k] * sizes[k] + margins[k]) / grown;
    }
    texels->slot.has_transform = true;
    if (texels->slot.rotation != 0 &&
        (uint64_t)margins[0] * sizes[1] != (uint64_t)margins[1] * sizes[0]) {
        mwi_warn(job, "material-approximated",
                 "the image \"%.160s\" is rotated and has a black border, and is slightly skewed",
                 texels->name);
    }
    mwi_pixels *outer = &texels->pixels;
    if (mwi_pixels_create(job, outer, sizes[0] + 2 * margins[0], sizes[1] + 2 * margins[1])) {
        memset(outer->rgba, 0, mwi_pixel_count(outer) * sizeof *outer->rgba);
        for (size_t y = 0; y < inner.height; y++) {
            memcpy(outer->rgba + (y + margins[1]) * outer->width + margins[0],
                   inner.rgba + y * inner.width, inner.width * sizeof *inner.rgba);
        }
    }
    mwi_free(job->ctx, inner.rgba);
    return mwi_ok(job);
}

/* ---- Packing ---- */

static bool needs_aligning(const mwi_usd_map *map) {
    const mwi_usd_map_source *a = &map->sources[0];
    const mwi_usd_map_source *b = &map->sources[1];
    return map->source_count == 2 &&
           (!mwi_slots_coincide(&a->map.slot, &b->map.slot) || has_border(a) || has_border(b) ||
            a->map.sampler.wrap_s != b->map.sampler.wrap_s ||
            a->map.sampler.wrap_t != b->map.sampler.wrap_t);
}

static bool depends_on_faces(const mwi_usd_map *map) {
    return needs_aligning(map) || has_border(&map->sources[0]);
}

static void fill_levels(const mwi_usd_channel *channel, uint8_t *levels) {
    memset(levels, UINT8_MAX, UINT8_MAX + 1);
    for (size_t level = 0; channel->fill == MWI_USD_COPIED && level <= UINT8_MAX; level++) {
        const double stored = (double)level / UINT8_MAX;
        const double value =
            (channel->from_srgb ? mwi_srgb_to_linear(stored) : stored) * channel->scale +
            channel->bias;
        const double share = value > 0 ? fmin(value, 1) : 0;
        levels[level] =
            (uint8_t)lround(UINT8_MAX * (channel->to_srgb ? mwi_linear_to_srgb(share) : share));
    }
}

/* Whether the first source is right, as far as that can be told without decoding it. */
static bool is_in_place(const packing *p, mwi_slice bytes) {
    const bool opaque =
        mwi_image_suits_gltf(bytes.data, bytes.size) && !mwi_image_may_have_alpha(bytes);
    bool same = p->map->source_count == 1 && !depends_on_faces(p->map);
    for (size_t k = 0; k < 4; k++) {
        const mwi_usd_channel *channel = &p->map->channels[k];
        same &= channel->fill != MWI_USD_WHITE || (k == MWI_ALPHA && opaque);
        for (size_t level = 0; channel->fill == MWI_USD_COPIED && level <= UINT8_MAX; level++) {
            same &= channel->channel == k && p->levels[k][level] == level;
        }
    }
    return same;
}

/* The same by its pixels, as for a grey image whose red is wanted in green. */
static bool is_unchanged(const mwi_usd_map *map, const mwi_pixels *source,
                         const mwi_pixels *packed) {
    bool same = map->source_count == 1 && !depends_on_faces(map);
    for (size_t k = 0; k < 4 && same; k++) {
        same = map->channels[k].fill == MWI_USD_UNREAD ||
               mwi_pixels_channel_error(source, packed, k) == 0;
    }
    return same;
}

static void fill_channel(const packing *p, size_t k, const mwi_pixels *source,
                         const mwi_pixels *packed) {
    const size_t channel = p->map->channels[k].channel;
    const uint8_t *levels = p->levels[k];
    if (p->map->channels[k].fill != MWI_USD_COPIED) {
        return;
    }
    if (source->width == packed->width && source->height == packed->height) {
        for (size_t i = 0; i < mwi_pixel_count(packed); i++) {
            packed->rgba[i][k] = levels[source->rgba[i][channel]];
        }
        return;
    }
    for (uint32_t y = 0; y < packed->height; y++) {
        for (uint32_t x = 0; x < packed->width; x++) {
            packed->rgba[(size_t)y * packed->width + x][k] =
                levels[mwi_pixels_sample(source, channel, x, y, packed)];
        }
    }
}

static void warn_unusable(mwi_job *job, const mwi_bitmap *bitmap, const char *fault) {
    mwi_warn_as(job, "image-unusable", bitmap->path, "the image \"%.160s\" was left out: %s",
                bitmap->path, fault);
}

static bool decode_source(mwi_job *job, const mwi_usd_importer *im,
                          const mwi_usd_map_source *source, mwi_texels *out) {
    const mwi_bitmap *bitmap = &im->bitmaps.bitmaps.items[source->map.bitmap];
    *out = (mwi_texels){
        .name = bitmap->path, .slot = source->map.slot, .sampler = source->map.sampler};
    const char *fault = mwi_pixels_decode(job, bitmap->bytes, &out->pixels);
    if (fault != NULL) {
        out->pixels = (mwi_pixels){0};
        warn_unusable(job, bitmap, fault);
    }
    return fault == NULL && mwi_ok(job) &&
           (!has_border(source) || add_border(job, source->borders, out));
}

/* The result is as wide as the wider source, and as tall as the taller. */
static void combine(mwi_job *job, const mwi_usd_importer *im, packing *p,
                    const mwi_texels *sources) {
    const uint32_t width = (uint32_t)mwi_max(sources[0].pixels.width, sources[1].pixels.width);
    const uint32_t height = (uint32_t)mwi_max(sources[0].pixels.height, sources[1].pixels.height);
    mwi_pixels packed = {0};
    if (!mwi_pixels_are_allowed(job, width, height)) {
        warn_unusable(job, &im->bitmaps.bitmaps.items[p->map->sources[0].map.bitmap],
                      "packed for its material, it passes the limit on decoded bytes");
    } else if (mwi_pixels_create(job, &packed, width, height)) {
        memset(packed.rgba, UINT8_MAX, mwi_pixel_count(&packed) * sizeof *packed.rgba);
        for (size_t k = 0; k < 4; k++) {
            fill_channel(p, k, &sources[p->map->channels[k].source].pixels, &packed);
        }
        p->is_original = is_unchanged(p->map, &sources[0].pixels, &packed);
        if (!p->is_original) {
            p->png = mwi_pixels_encode(job, &packed, (mwi_encoding){.codec = MWI_CODEC_PNG});
        }
    }
    mwi_free(job->ctx, packed.rgba);
}

static bool pack(mwi_job *job, void *data, size_t index) {
    const packer *work = data;
    const mwi_usd_importer *im = work->im;
    packing *p = &work->packings.items[index];
    const mwi_usd_map *map = p->map;
    for (size_t k = 0; k < 4; k++) {
        fill_levels(&map->channels[k], p->levels[k]);
    }
    p->is_original = is_in_place(p, im->bitmaps.bitmaps.items[map->sources[0].map.bitmap].bytes);
    mwi_texels sources[2] = {{0}};
    bool decoded = !p->is_original;
    for (size_t i = 0; i < map->source_count && decoded; i++) {
        decoded = decode_source(job, im, &map->sources[i], &sources[i]);
    }
    if (decoded &&
        (!needs_aligning(map) || mwi_texels_align(job, im->scene, map->material, sources))) {
        p->placed = (mwi_texture_map){MW_NONE, sources[0].sampler, sources[0].slot};
        combine(job, im, p, sources);
    }
    mwi_free(job->ctx, sources[0].pixels.rgba);
    mwi_free(job->ctx, sources[1].pixels.rgba);
    return mwi_ok(job);
}

/* Maps with equal keys have the same image. */
static uint64_t key_of(const mwi_usd_map *map) {
    uint64_t key = mwi_hash_mix(0, depends_on_faces(map) ? mwi_pointer_key(map) : 0);
    for (size_t i = 0; i < map->source_count; i++) {
        key = mwi_hash_mix(key, map->sources[i].map.bitmap);
    }
    for (size_t k = 0; k < 4; k++) {
        const mwi_usd_channel *c = &map->channels[k];
        const double numbers[] = {c->fill,    c->source, c->channel, c->from_srgb,
                                  c->to_srgb, c->scale,  c->bias};
        key = mwi_usd_hash_numbers(key, numbers, MWI_COUNT(numbers));
    }
    return key;
}

static bool list_packings(packer *work) {
    mwi_usd_importer *im = work->im;
    for (size_t i = 0; i < im->materials->maps.count && mwi_ok(im->job); i++) {
        mwi_usd_map *map = &im->materials->maps.items[i];
        drop_unseen_borders(im->scene, map);
        const uint64_t key = key_of(map);
        if (mwi_map_get(&work->by_key, key) == MW_NONE &&
            mwi_map_set(im->job, &work->by_key, key, (mw_index)work->packings.count)) {
            (void)MWI_ADD(im->job, &work->packings, (packing){.map = map, .image = MW_NONE});
        }
    }
    return mwi_ok(im->job);
}

static void add_image(mwi_usd_importer *im, packing *p) {
    const mw_index bitmap = p->map->sources[0].map.bitmap;
    if (p->is_original) {
        p->image = mwi_bitmaps_image(&im->bitmaps, bitmap);
    } else if (p->png != NULL) {
        p->image = mwi_scene_provide_image(im->job, im->scene, mwi_blob_slice(p->png),
                                           im->bitmaps.bitmaps.items[bitmap].name);
    }
}

static void add_slot(const packer *work, const mwi_usd_map *map) {
    mwi_usd_importer *im = work->im;
    const packing *p = &work->packings.items[mwi_map_get(&work->by_key, key_of(map))];
    mw_material *material = &im->scene->materials.items[map->material];
    mw_texture_slot *slot =
        mwi_material_add_map(&im->bitmaps, material, map->name,
                             depends_on_faces(map) ? &p->placed : &map->sources[0].map, p->image);
    if (slot != NULL) {
        slot->extension = map->extension;
        slot->strength = map->strength;
    } else if (strcmp(map->name, "emissiveTexture") == 0) {
        /* Or the whole surface would glow. */
        memset(material->emissive, 0, sizeof material->emissive);
    }
}

bool mwi_usd_finish_materials(mwi_usd_importer *im) {
    packer work = {.im = im};
    if (im->materials != NULL && list_packings(&work) &&
        mwi_parallel_tasks(im->job, NULL, work.packings.count, pack, &work)) {
        for (size_t i = 0; i < work.packings.count; i++) {
            add_image(im, &work.packings.items[i]);
        }
        for (size_t i = 0; i < im->materials->maps.count && mwi_ok(im->job); i++) {
            add_slot(&work, &im->materials->maps.items[i]);
        }
    }
    for (size_t i = 0; i < work.packings.count; i++) {
        mwi_blob_release(work.packings.items[i].png);
    }
    mwi_free(im->job->ctx, work.packings.items);
    mwi_map_free(im->job->ctx, &work.by_key);
    return mwi_ok(im->job);
}
