/* Images as PNG or JPEG, the only kinds that Quick Look shows. Those are written as they came. */
#include "formats/usd/write/exporter.h"

#include "formats/side_files.h"
#include "image/encode.h"
#include "image/kinds.h"
#include "scene/extensions.h"
#include "scene/slots.h"
#include "scene/texels.h"

enum {
    JPEG_QUALITY = 92
};

/* ARKit's rules allow a normal map no other scale than 2, so its strength goes into the pixels. */
static void scale_normals(const mwi_pixels *pixels, double strength) {
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        uint8_t *texel = pixels->rgba[i];
        const mwi_vec3 scaled = {(texel[0] - 127.5) * strength, (texel[1] - 127.5) * strength,
                                 texel[2] - 127.5};
        double unit[3];
        mwi_vec3_store(unit, mwi_unit_or(scaled, (mwi_vec3){0, 0, 1}));
        for (size_t k = 0; k < 3; k++) {
            texel[k] = (uint8_t)(unit[k] * 127.5 + 128);
        }
    }
}

/* What was lossy would be several times larger as a PNG, and no better. */
static mwi_encoding choose_encoding(mwi_slice source, const mwi_pixels *pixels, bool is_color) {
    if (mwi_image_is_lossless(source.data, source.size) || mwi_pixels_have_alpha(pixels)) {
        return (mwi_encoding){.codec = MWI_CODEC_PNG};
    }
    return (mwi_encoding){is_color ? MWI_CODEC_JPEG_420 : MWI_CODEC_JPEG_444, JPEG_QUALITY};
}

static mw_index repack(mwi_usdw_exporter *ex, const mwi_usdw_image *wanted, bool is_color) {
    const mw_image image = ex->scene->images.items[wanted->source];
    const mwi_slice bytes = mwi_image_bytes(&image);
    const char *kind = mwi_image_probe(bytes.data, bytes.size).mime_type;
    const bool suits = mwi_same_string(kind, MWI_PNG) || mwi_same_string(kind, MWI_JPEG);
    if (suits && wanted->strength == 1) {
        return wanted->source;
    }
    mwi_pixels pixels = {0};
    mwi_blob *file = NULL;
    const char *fault = mwi_pixels_decode(ex->job, bytes, &pixels);
    if (fault != NULL) {
        mwi_warn(ex->job, "image-dropped", "image \"%s\" cannot be converted for USD: %s",
                 mwi_image_label(&image), fault);
    } else if (mwi_ok(ex->job)) {
        if (wanted->strength != 1) {
            scale_normals(&pixels, wanted->strength);
        }
        file = mwi_pixels_encode(ex->job, &pixels, choose_encoding(bytes, &pixels, is_color));
    }
    mwi_free(ex->job->ctx, pixels.rgba);
    const mw_index written =
        file != NULL ? mwi_scene_provide_image(ex->job, ex->scene, mwi_blob_slice(file), image.name)
                     : MW_NONE;
    mwi_blob_release(file);
    return written;
}

static const char *place(mwi_usdw_exporter *ex, mw_index index) {
    mwi_usdw_document *document = ex->document;
    if (!ex->packaged) {
        mwi_text unused = mwi_text_begin(ex->job);
        mwi_side_file_begin_reference(&unused, ex->output);
        mwi_text_free(&unused);
        return mwi_usdw_format(document, "./%s",
                               mwi_side_file_save_image(ex->output, ex->scene, index));
    }
    const mwi_slice bytes = mwi_image_bytes(&ex->scene->images.items[index]);
    return mwi_usdw_format(document, "textures/%zu.%s", ex->images.count,
                           mwi_image_ending(mwi_image_probe(bytes.data, bytes.size).mime_type));
}

const char *mwi_usdw_provide_image(mwi_usdw_exporter *ex, const mw_texture_slot *slot) {
    const mwi_pixel_meaning meaning = mwi_slot_rule_find(slot->extension, slot->name)->meaning;
    mwi_usdw_image wanted = {.source = mwi_slot_image(ex->scene, slot),
                             .strength = meaning == MWI_PIXELS_NORMALS ? slot->strength : 1};
    if (wanted.source == MW_NONE) {
        mwi_warn(ex->job, "image-dropped", "a %s has no image, and is left out", slot->name);
        return NULL;
    }
    if (!ex->packaged && ex->output->path == NULL) {
        mwi_warn(ex->job, "image-dropped", "a .usda in memory has no files beside it for images");
        return NULL;
    }
    for (size_t i = 0; i < ex->images.count; i++) {
        const mwi_usdw_image *known = &ex->images.items[i];
        if (known->source == wanted.source && known->strength == wanted.strength) {
            return known->path;
        }
    }
    wanted.written = repack(ex, &wanted, mwi_means_color(meaning));
    wanted.path = wanted.written != MW_NONE ? place(ex, wanted.written) : NULL;
    return MWI_ADD(ex->job, &ex->images, wanted) ? wanted.path : NULL;
}
