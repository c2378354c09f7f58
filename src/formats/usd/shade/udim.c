/* UDIM textures: tile 1001 + u + 10 v covers the unit square at (u, v). glTF has no tiles, so they
 * are joined into one atlas. */
#include "formats/usd/shade/shade.h"

#include "base/path.h"
#include "image/encode.h"
#include "image/kinds.h"
#include "image/resize.h"

enum {
    FIRST_TILE = 1001,
    GRID = 10, /* tiles each way, as UsdUVTexture allows */
    LONGEST_SIDE = 8192
};

typedef struct mwi_usd_atlas {
    mw_index bitmap;
    uint32_t origin[2]; /* in tiles */
    uint32_t extent[2];
} mwi_usd_atlas;

typedef struct tile_set {
    mw_index bitmaps[GRID * GRID];
    size_t count;
    uint32_t size[2]; /* of a tile in the atlas */
    mwi_usd_atlas atlas;
} tile_set;

/* An absent tile is no fault, so it is not searched for. */
static bool can_read(mwi_source *source, const char *path) {
    mwi_file_problem problem;
    return path != NULL && (!mwi_path_is_absolute(path) || mwi_path_has_root(path)) &&
           mwi_source_prepare(source, &problem) &&
           mwi_source_try(source, path, MWI_REFERENCE_IMAGE, &problem) != NULL;
}

static mw_index find_tile(mwi_usd_importer *im, const mwi_usd_layer *layer, const char *pattern,
                          unsigned number) {
    const char *mark = strstr(pattern, "<UDIM>");
    mwi_text name = mwi_text_begin(im->job);
    mwi_text_add(&name, pattern, (size_t)(mark - pattern));
    mwi_text_format(&name, "%u%s", number, mark + strlen("<UDIM>"));
    const char *path = mwi_usd_resolve_asset(&im->stage, layer, mwi_text_string(&name));
    mwi_text_free(&name);
    const bool exists = can_read(im->stage.source, path);
    return exists ? mwi_bitmaps_find(&im->bitmaps, (mwi_slice){0}, path, NULL) : MW_NONE;
}

static void find_tiles(mwi_usd_importer *im, const mwi_usd_layer *layer, const char *pattern,
                       tile_set *set) {
    uint32_t low[2] = {GRID, GRID};
    uint32_t high[2] = {0, 0};
    for (uint32_t i = 0; i < GRID * GRID; i++) {
        set->bitmaps[i] = find_tile(im, layer, pattern, FIRST_TILE + i);
        if (set->bitmaps[i] == MW_NONE) {
            continue;
        }
        const mwi_slice bytes = im->bitmaps.bitmaps.items[set->bitmaps[i]].bytes;
        const mwi_image_facts facts = mwi_image_probe(bytes.data, bytes.size);
        const uint32_t place[2] = {i % GRID, i / GRID};
        const uint32_t size[2] = {facts.width, facts.height};
        for (size_t k = 0; k < 2; k++) {
            low[k] = (uint32_t)mwi_min(low[k], place[k]);
            high[k] = (uint32_t)mwi_max(high[k], place[k]);
            set->size[k] = (uint32_t)mwi_max(mwi_max(set->size[k], size[k]), 1);
            set->atlas.origin[k] = low[k];
            set->atlas.extent[k] = high[k] - low[k] + 1;
        }
        set->atlas.bitmap = set->bitmaps[i];
        set->count++;
    }
}

static void draw_tile(mwi_usd_importer *im, const tile_set *set, size_t index,
                      const mwi_pixels *atlas) {
    const mwi_resizing how = {set->size[0], set->size[1], .meaning = MWI_PIXELS_NUMBERS};
    const size_t column = index % GRID - set->atlas.origin[0];
    const size_t row = set->atlas.extent[1] - 1 - (index / GRID - set->atlas.origin[1]);
    mwi_pixels tile = {0};
    mwi_pixels resized = {0};
    if (!mwi_bitmaps_decode(&im->bitmaps, &im->bitmaps.bitmaps.items[set->bitmaps[index]], &tile)) {
        return;
    }
    const bool fits = tile.width == how.width && tile.height == how.height;
    if (mwi_ok(im->job) && (fits || mwi_pixels_resize(im->job, &tile, &how, &resized))) {
        const mwi_pixels *from = fits ? &tile : &resized;
        for (size_t y = 0; y < how.height; y++) {
            memcpy(atlas->rgba + (row * how.height + y) * atlas->width + column * how.width,
                   from->rgba + y * how.width, how.width * sizeof *from->rgba);
        }
    }
    mwi_free(im->job->ctx, tile.rgba);
    mwi_free(im->job->ctx, resized.rgba);
}

static void fit_tiles(mwi_job *job, const char *path, tile_set *set) {
    const uint32_t *extent = set->atlas.extent;
    uint32_t *size = set->size;
    bool shrunk = false;
    while (size[0] > LONGEST_SIDE / extent[0] || size[1] > LONGEST_SIDE / extent[1] ||
           (size[0] + size[1] > 2 &&
            !mwi_pixels_are_allowed(job, size[0] * extent[0], size[1] * extent[1]))) {
        size[0] -= size[0] / 2;
        size[1] -= size[1] / 2;
        shrunk = true;
    }
    if (shrunk) {
        mwi_warn(job, "image-degraded",
                 "the tiles of \"%.160s\" were joined into one image, at %u by %u pixels each",
                 path, size[0], size[1]);
    }
}

static mw_index join_tiles(mwi_usd_importer *im, const char *path, tile_set *set) {
    fit_tiles(im->job, path, set);
    mwi_pixels atlas;
    if (!mwi_pixels_create(im->job, &atlas, set->size[0] * set->atlas.extent[0],
                           set->size[1] * set->atlas.extent[1])) {
        return MW_NONE;
    }
    memset(atlas.rgba, UINT8_MAX, mwi_pixel_count(&atlas) * sizeof *atlas.rgba);
    for (size_t i = 0; i < MWI_COUNT(set->bitmaps) && mwi_ok(im->job); i++) {
        if (set->bitmaps[i] != MW_NONE) {
            draw_tile(im, set, i, &atlas);
        }
    }
    mwi_blob *png = mwi_pixels_encode(im->job, &atlas, (mwi_encoding){.codec = MWI_CODEC_PNG});
    const mw_index bitmap =
        png != NULL ? mwi_bitmaps_find(&im->bitmaps, mwi_blob_slice(png), path, NULL) : MW_NONE;
    mwi_blob_release(png);
    mwi_free(im->job->ctx, atlas.rgba);
    return bitmap;
}

static mwi_usd_atlas provide_atlas(mwi_usd_importer *im, const mwi_usd_layer *layer,
                                   const char *pattern) {
    struct mwi_usd_materials *all = im->materials;
    const char *path = mwi_name_or_empty(mwi_usd_resolve_asset(&im->stage, layer, pattern));
    const mw_index known = mwi_names_get(&all->atlases_by_path, path);
    if (known != MW_NONE) {
        return all->atlases.items[known];
    }
    tile_set set = {.atlas.bitmap = MW_NONE};
    find_tiles(im, layer, pattern, &set);
    if (set.count == 0) {
        mwi_warn_as(im->job, "image-missing", path,
                    "the image \"%.160s\" is missing: none of its tiles is within reach", path);
    } else if (set.count > 1) {
        set.atlas.bitmap = join_tiles(im, path, &set);
    }
    if (MWI_ADD(im->job, &all->atlases, set.atlas)) {
        mwi_names_add(im->job, &all->atlases_by_path, path, (mw_index)all->atlases.count - 1);
    }
    return set.atlas;
}

void mwi_usd_read_tiles(mwi_usd_importer *im, const mwi_usd_layer *layer, const char *pattern,
                        mwi_usd_texture *texture) {
    const mwi_usd_atlas atlas = provide_atlas(im, layer, pattern);
    texture->bitmap = atlas.bitmap;
    for (size_t k = 0; k < 2 && atlas.bitmap != MW_NONE; k++) {
        double *row = texture->mapping.rows[k];
        row[2] -= atlas.origin[k];
        for (size_t i = 0; i < 3; i++) {
            row[i] /= atlas.extent[k];
        }
        texture->wraps[k] = MW_WRAP_CLAMP;
    }
}
