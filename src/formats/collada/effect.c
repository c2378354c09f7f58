/* Looks up an effect's parameters, textures, samplers and images. */

#include "base/base64.h"
#include "base/number.h"
#include "base/unicode.h"
#include "formats/collada/importer.h"
#include "formats/source.h"

/* An <image> is a file's URI, a data URI, or bytes in hexadecimal. */

static bool decode_hex(const char *text, uint8_t *out, size_t *size) {
    size_t digits = 0;
    for (; *text != '\0'; text++) {
        const int digit = mwi_hex_digit(*text);
        if (digit >= 0) {
            out[digits / 2] = (uint8_t)(digits % 2 == 0 ? digit << 4 : out[digits / 2] | digit);
            digits++;
        } else if (!mwi_xml_is_space(*text)) {
            return false;
        }
    }
    *size = digits / 2;
    return digits % 2 == 0;
}

static bool decode_data_uri(const char *uri, uint8_t *out, size_t *size) {
    const char *mark = strstr(uri, ";base64,");
    const char *text = mark != NULL ? mark + strlen(";base64,") : NULL;
    return text != NULL && mwi_base64_decode(text, strlen(text), out, size);
}

static mw_index embedded_bitmap(mwi_dae_importer *im, const mwi_xml *image, const mwi_xml *holder,
                                bool hex) {
    mwi_blob *blob = mwi_blob_create(im->job, holder->text_size / (hex ? 2 : 1) + 3, 1);
    size_t size = 0;
    mw_index bitmap = MW_NONE;
    if (blob != NULL && (hex ? decode_hex : decode_data_uri)(holder->text, blob->data, &size)) {
        bitmap = mwi_bitmaps_find(&im->bitmaps, mwi_subslice(mwi_blob_slice(blob), 0, size),
                                  mwi_dae_name(im, image), NULL);
    } else {
        mwi_xml_warn(im->job, holder, "image-unusable",
                     "the text of an embedded image is damaged, so it was left out");
    }
    mwi_blob_release(blob);
    return bitmap;
}

/* "file://a.png" and "file:///C:/a.png" both occur. */
static const char *without_scheme(const char *uri) {
    if (!mwi_equal_ignoring_case(uri, "file:", 5)) {
        return uri;
    }
    uri += mwi_starts_with(uri + 5, "//") ? 7 : 5;
    return uri[0] == '/' && uri[1] != '\0' && uri[2] == ':' ? uri + 1 : uri;
}

/* Not all exporters encode their paths, so one is also tried as it stands. */
static mw_index file_bitmap(mwi_dae_importer *im, const char *uri) {
    const char *path = without_scheme(uri);
    char *decoded = mwi_copy_string(im->job, path, strlen(path));
    if (decoded == NULL) {
        return MW_NONE;
    }
    decoded[mwi_uri_decode(path, strlen(path), decoded)] = '\0';
    const bool legible = mwi_utf8_valid(decoded, strlen(decoded));
    const mw_index bitmap =
        mwi_bitmaps_find(&im->bitmaps, (mwi_slice){0}, legible ? decoded : path, path);
    mwi_free(im->job->ctx, decoded);
    return bitmap;
}

static mw_index read_bitmap(mwi_dae_importer *im, const mwi_xml *image) {
    const mwi_xml *hex = mwi_xml_descendant(&im->doc, image, "hex");
    hex = hex != NULL ? hex : mwi_xml_child(image, "data");
    if (hex != NULL) {
        return embedded_bitmap(im, image, hex, true);
    }
    const mwi_xml *uri = mwi_xml_descendant(&im->doc, image, "ref");
    uri = uri != NULL ? uri : mwi_xml_child(image, "init_from");
    if (uri != NULL && mwi_uri_is_data(uri->text, uri->text_size)) {
        return embedded_bitmap(im, image, uri, false);
    }
    return file_bitmap(im, mwi_xml_text(uri));
}

/* MW_NONE, with a warning, when the image cannot be loaded. */
static mw_index find_image(mwi_dae_importer *im, mwi_xml *image) {
    if (image->made == NULL) {
        const mw_index bitmap = read_bitmap(im, image);
        image->made = mwi_arena_copy(im->job, im->doc.arena, &bitmap, 1, sizeof bitmap);
    }
    return image->made != NULL ? *(const mw_index *)image->made : MW_NONE;
}

/* The material's own setting comes first, then the nearest declaration around the shader. */
static const mwi_xml *find_parameter(const mwi_dae_effect *effect, const char *sid) {
    const mwi_xml *found = mwi_xml_child_with(effect->instance, "setparam", "ref", sid);
    for (const mwi_xml *scope = effect->shader;
         found == NULL && scope != NULL && scope != effect->element->parent;
         scope = scope->parent) {
        found = mwi_xml_child_with(scope, "newparam", "sid", sid);
    }
    return found;
}

bool mwi_dae_effect_values(const mwi_dae_effect *effect, const char *name, double *out) {
    static const char *const types[] = {"color", "float", "float3", "float4"};
    const mwi_xml *holder = mwi_xml_child(effect->shader, name);
    const mwi_xml *reference = mwi_xml_child(holder, "param");
    if (reference != NULL) {
        holder = find_parameter(effect, mwi_xml_attribute(reference, "ref"));
    }
    size_t count = 0;
    for (size_t i = 0; count == 0 && i < MWI_COUNT(types); i++) {
        count = mwi_dae_numbers(effect->im->job, mwi_xml_child(holder, types[i]), out, 4);
    }
    if (count == 1) {
        out[1] = out[2] = out[0];
    }
    return count > 0;
}

/* Version 1.5 goes from a sampler to its image, and 1.4 by way of a surface. Many exporters skip
 * some of the steps. */
static const char *image_url(const mwi_dae_effect *effect, const mwi_xml *sampler,
                             const char *name) {
    const char *url = mwi_xml_attribute(mwi_xml_child(sampler, "instance_image"), "url");
    if (url != NULL) {
        return url;
    }
    name = sampler != NULL ? mwi_xml_text(mwi_xml_child(sampler, "source")) : name;
    const mwi_xml *surface = mwi_xml_child(find_parameter(effect, name), "surface");
    return surface != NULL ? mwi_xml_text(mwi_xml_child(surface, "init_from")) : name;
}

mwi_dae_map mwi_dae_effect_map(const mwi_dae_effect *effect, const mwi_xml *input) {
    mwi_dae_importer *im = effect->im;
    mwi_dae_map map = {mwi_xml_child(input, "texture"), NULL, MW_NONE};
    if (map.texture == NULL) {
        return map;
    }
    const char *name = mwi_name_or_empty(mwi_xml_attribute(map.texture, "texture"));
    map.sampler = mwi_xml_child(find_parameter(effect, name), "sampler2D");
    const char *url = image_url(effect, map.sampler, name);
    mwi_xml *image = mwi_xml_find(&im->doc, "image", url, NULL);
    if (image == NULL) {
        mwi_xml_warn(im->job, map.texture, "image-missing", "there is no image called \"%.120s\"",
                     url);
    } else {
        map.bitmap = find_image(im, image);
    }
    return map;
}

uint32_t mwi_dae_bound_uv_set(mwi_job *job, const mwi_xml *bind,
                              const mwi_dae_primitive *primitive) {
    const double set = mwi_dae_number_in(job, bind, "input_set", -1);
    for (uint32_t i = 0; i < primitive->uv_set_count; i++) {
        if (primitive->uv_sets[i] == set) {
            return i;
        }
    }
    return 0;
}

/* glTF has no border, so BORDER and NONE, which is a clear border, keep the edge's colour. */
static uint32_t sampler_wrap(const mwi_dae_effect *effect, const mwi_xml *wrap) {
    const char *mode = mwi_xml_text(wrap);
    if (strcmp(mode, "MIRROR_ONCE") == 0) {
        mwi_xml_warn(effect->im->job, wrap, "material-approximated",
                     "a texture that mirrors once became one that goes on mirroring");
    }
    if (mwi_starts_with(mode, "MIRROR")) {
        return MW_WRAP_MIRROR;
    }
    return mwi_starts_with(mode, "CLAMP") || strcmp(mode, "BORDER") == 0 ||
                   strcmp(mode, "NONE") == 0
               ? MW_WRAP_CLAMP
               : MW_WRAP_REPEAT;
}

/* Maya's placement has flags of its own, and they are all that the FBX SDK writes. */
static uint32_t read_wrap(const mwi_dae_effect *effect, mwi_dae_map map, size_t axis) {
    static const char *const names[2][3] = {{"wrap_s", "wrapU", "mirrorU"},
                                            {"wrap_t", "wrapV", "mirrorV"}};
    const uint32_t wrap = sampler_wrap(effect, mwi_xml_child(map.sampler, names[axis][0]));
    const mwi_xml *repeats = mwi_dae_extra(effect->im, map.texture, names[axis][1]);
    if (wrap != MW_WRAP_REPEAT) {
        return wrap;
    }
    if (mwi_dae_is_on(mwi_dae_extra(effect->im, map.texture, names[axis][2]))) {
        return MW_WRAP_MIRROR;
    }
    return repeats == NULL || mwi_dae_is_on(repeats) ? MW_WRAP_REPEAT : MW_WRAP_CLAMP;
}

/* 0 for nearest, 1 for linear, and -1 for NONE or nothing. */
static int filter_kind(const char *name) {
    if (mwi_starts_with(name, "NEAREST")) {
        return 0;
    }
    return mwi_starts_with(name, "LINEAR") || strcmp(name, "ANISOTROPIC") == 0 ? 1 : -1;
}

/* Version 1.4 has OpenGL's names, such as LINEAR_MIPMAP_NEAREST. 1.5 names the filter between
 * mipmaps apart, and there it is linear unless it is given. */
static void read_filters(const mwi_dae_effect *effect, const mwi_xml *element,
                         mw_sampler *sampler) {
    static const uint32_t filters[3][2] = {
        {MW_FILTER_NEAREST, MW_FILTER_LINEAR},
        {MW_FILTER_NEAREST_MIPMAP_NEAREST, MW_FILTER_LINEAR_MIPMAP_NEAREST},
        {MW_FILTER_NEAREST_MIPMAP_LINEAR, MW_FILTER_LINEAR_MIPMAP_LINEAR}};
    const char *version = mwi_name_or_empty(mwi_xml_attribute(effect->im->root, "version"));
    const char *minify = mwi_xml_text(mwi_xml_child(element, "minfilter"));
    const char *joined = strstr(minify, "_MIPMAP_");
    const char *between = joined != NULL ? joined + strlen("_MIPMAP_")
                                         : mwi_xml_text(mwi_xml_child(element, "mipfilter"));
    const int mag = filter_kind(mwi_xml_text(mwi_xml_child(element, "magfilter")));
    const int min = filter_kind(minify);
    const int mip =
        between[0] == '\0' && mwi_starts_with(version, "1.5") ? 1 : filter_kind(between);
    sampler->mag_filter = mag >= 0 ? filters[0][mag] : MW_FILTER_ANY;
    sampler->min_filter = min >= 0 ? filters[mip + 1][min] : MW_FILTER_ANY;
}

/* Maya's placement of a texture, which other applications write too. It has V running up. */
static void read_placement(const mwi_dae_effect *effect, const mwi_xml *texture,
                           mw_texture_slot *slot) {
    const mwi_dae_importer *im = effect->im;
    const double scale[2] = {mwi_dae_number(im->job, mwi_dae_extra(im, texture, "repeatU"), 1),
                             mwi_dae_number(im->job, mwi_dae_extra(im, texture, "repeatV"), 1)};
    const double offset[2] = {mwi_dae_number(im->job, mwi_dae_extra(im, texture, "offsetU"), 0),
                              mwi_dae_number(im->job, mwi_dae_extra(im, texture, "offsetV"), 0)};
    mwi_slot_set_transform(slot, offset, 0, scale);
    if (mwi_dae_number(im->job, mwi_dae_extra(im, texture, "rotateUV"), 0) != 0) {
        mwi_xml_warn(im->job, texture, "material-approximated",
                     "the rotation of a texture was left out");
    }
}

mwi_texture_map mwi_dae_place_map(const mwi_dae_effect *effect, mwi_dae_map map) {
    mwi_texture_map placed = mwi_texture_map_of(map.bitmap);
    if (map.bitmap == MW_NONE) {
        return placed;
    }
    placed.sampler.wrap_s = read_wrap(effect, map, 0);
    placed.sampler.wrap_t = read_wrap(effect, map, 1);
    read_filters(effect, map.sampler, &placed.sampler);
    const mwi_xml *bind = mwi_xml_child_with(effect->binding, "bind_vertex_input", "semantic",
                                             mwi_xml_attribute(map.texture, "texcoord"));
    placed.slot.uv_set = mwi_dae_bound_uv_set(effect->im->job, bind, effect->primitive);
    read_placement(effect, map.texture, &placed.slot);
    return placed;
}

mw_texture_slot *mwi_dae_add_slot(const mwi_dae_effect *effect, const char *name, mwi_dae_map map,
                                  mw_index image) {
    const mwi_texture_map placed = mwi_dae_place_map(effect, map);
    return mwi_material_add_map(&effect->im->bitmaps, effect->material, name, &placed, image);
}
