/* A mesh is painted with its base colour texture, or else its vertex colours, or else a base
 * material. The material's colour is multiplied into the first two. */
#include "base/number.h"
#include "base/unicode.h"
#include "formats/3mf/exporter.h"
#include "image/encode.h"
#include "image/kinds.h"
#include "scene/plain_material.h"
#include "scene/slots.h"
#include "scene/texels.h"

#include <stdio.h>

static const double white[4] = {1, 1, 1, 1};

void mwi_3mf_add_escaped(mwi_text *text, const char *name) {
    /* lib3mf 1 reads no numbered references. */
    static const char specials[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    for (size_t left = strlen(name); left > 0;) {
        const char *special = strchr(specials, *name);
        uint32_t character = 0;
        const size_t length = mwi_utf8_decode(name, left, &character);
        if (length == 0 || character < ' ' || character == 0xfffe || character == 0xffff) {
            mwi_text_char(text, '?');
        } else if (special != NULL) {
            mwi_text_put(text, entities[special - specials]);
        } else {
            mwi_text_add(text, name, length);
        }
        name += mwi_max(length, 1);
        left -= mwi_max(length, 1);
    }
}

/* One list of properties, with each distinct one once. */
typedef struct group {
    uint32_t id; /* 0 until it is used */
    mwi_text rows;
    mwi_map indices;
    mw_index image; /* for a texture's group: in the exporter's list */
    mw_sampler sampler;
} group;

typedef struct painter {
    mwi_3mf_exporter *ex;
    group bases;
    group colors;
    group *textures; /* for each material */
    bool *seen;      /* the same */
    mwi_map images;  /* by the scene's image and its tint */
} painter;

static uint32_t id_of(painter *p, group *g) {
    if (g->id == 0) {
        g->id = ++p->ex->last_id;
        g->rows = mwi_text_begin(p->ex->job);
    }
    return g->id;
}

/* True if the property is new, so that its row is to be added. */
static bool place(group *g, uint64_t key, uint32_t *index) {
    *index = mwi_map_get(&g->indices, key);
    if (*index != MW_NONE) {
        return false;
    }
    *index = (uint32_t)g->indices.count;
    return mwi_map_set(g->rows.job, &g->indices, key, *index);
}

static uint8_t to_level(double linear) {
    return (uint8_t)lround(255 * mwi_linear_to_srgb(linear));
}

/* As 0xRRGGBB. */
static uint32_t pack_color(const double *color, const double *factor) {
    uint32_t packed = 0;
    for (size_t k = 0; k < 3; k++) {
        packed = packed << 8 | to_level(color[k] * factor[k]);
    }
    return packed;
}

static mwi_3mf_paint paint_with_base(painter *p, mw_index index, const mw_material *material) {
    mwi_3mf_paint paint = {.group = id_of(p, &p->bases)};
    if (place(&p->bases, index, &paint.index)) {
        const double *color = material != NULL ? material->base_color : white;
        const bool blends = material != NULL && material->alpha_mode == MW_ALPHA_BLEND;
        mwi_text *rows = &p->bases.rows;
        mwi_text_put(rows, "<base name=\"");
        mwi_3mf_add_escaped(rows, material != NULL && material->name != NULL ? material->name
                                                                             : "material");
        mwi_text_format(rows, "\" displaycolor=\"#%06X%02X\"/>\n",
                        (unsigned)pack_color(color, white),
                        (unsigned)lround(255 * mwi_clamp(blends ? color[3] : 1, 0, 1)));
    }
    return paint;
}

static mwi_3mf_paint paint_with_colors(painter *p, const mwi_snapshot_mesh *mesh,
                                       const double *factor) {
    const mwi_3mf_paint paint = {id_of(p, &p->colors), 0,
                                 mwi_alloc(p->ex->job, mesh->vertex_count, sizeof(uint32_t))};
    for (size_t i = 0; paint.indices != NULL && i < mesh->vertex_count; i++) {
        const uint32_t color = pack_color(mesh->colors + 4 * i, factor);
        if (place(&p->colors, color, &paint.indices[i])) {
            mwi_text_format(&p->colors.rows, "<m:color color=\"#%06X\"/>\n", (unsigned)color);
        }
    }
    return paint;
}

static mwi_3mf_paint paint_with_texture(painter *p, const mwi_snapshot_mesh *mesh, group *g) {
    const double largest = 1e9;
    const mwi_3mf_paint paint = {g->id, 0,
                                 mwi_alloc(p->ex->job, mesh->vertex_count, sizeof(uint32_t))};
    for (size_t i = 0; paint.indices != NULL && i < mesh->vertex_count; i++) {
        const float uv[2] = {(float)mwi_clamp(mesh->uvs[2 * i], -largest, largest),
                             (float)mwi_clamp(1 - mesh->uvs[2 * i + 1], -largest, largest)};
        uint64_t key = 0;
        memcpy(&key, uv, sizeof key);
        if (place(g, key, &paint.indices[i])) {
            mwi_text_put(&g->rows, "<m:tex2coord u=\"");
            mwi_text_double(&g->rows, mwi_shorten_float((double)uv[0]));
            mwi_text_put(&g->rows, "\" v=\"");
            mwi_text_double(&g->rows, mwi_shorten_float((double)uv[1]));
            mwi_text_put(&g->rows, "\"/>\n");
        }
    }
    return paint;
}

static void tint(const mwi_pixels *pixels, const double *factor) {
    for (size_t k = 0; k < 3; k++) {
        uint8_t levels[256];
        for (size_t level = 0; level < MWI_COUNT(levels); level++) {
            levels[level] = to_level(mwi_srgb_to_linear((double)level / 255) * factor[k]);
        }
        for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
            pixels->rgba[i][k] = levels[pixels->rgba[i][k]];
        }
    }
}

/* A PNG or a JPEG, with a reference. It is empty if the image cannot be read. */
static mwi_slice encode_image(mwi_job *job, const mw_image *image, const double *factor) {
    const mwi_slice bytes = mwi_image_bytes(image);
    const bool is_jpeg = mwi_same_string(image->mime_type, MWI_JPEG);
    if ((is_jpeg || mwi_same_string(image->mime_type, MWI_PNG)) &&
        mwi_all_equal(factor, white, 3)) {
        mwi_blob_retain(bytes.blob);
        return bytes;
    }
    mwi_pixels pixels;
    const char *fault = mwi_pixels_decode(job, bytes, &pixels);
    if (fault != NULL) {
        mwi_warn(job, "image-unusable", "the image \"%.160s\" was left out: %s",
                 mwi_image_label(image), fault);
        return (mwi_slice){0};
    }
    tint(&pixels, factor);
    const mwi_encoding encoding = {is_jpeg ? MWI_CODEC_JPEG_444 : MWI_CODEC_PNG, 95};
    mwi_blob *encoded = mwi_pixels_encode(job, &pixels, encoding);
    mwi_free(job->ctx, pixels.rgba);
    return mwi_blob_slice(encoded);
}

static mw_index provide_image(painter *p, mw_index index, const double *factor) {
    mwi_3mf_exporter *ex = p->ex;
    const uint64_t key = (uint64_t)index << 32 | pack_color(factor, white);
    const mw_index known = mwi_map_get(&p->images, key);
    if (known != MW_NONE) {
        return known;
    }
    const mwi_slice bytes = encode_image(ex->job, &ex->scene->images.items[index], factor);
    mwi_3mf_image *image = bytes.size > 0 ? MWI_PUSH(ex->job, &ex->images) : NULL;
    if (image == NULL) {
        mwi_blob_release(bytes.blob);
        return MW_NONE;
    }
    const bool is_jpeg = mwi_same_string(ex->scene->images.items[index].mime_type, MWI_JPEG);
    *image = (mwi_3mf_image){.mime_type = is_jpeg ? MWI_JPEG : MWI_PNG, .bytes = bytes};
    snprintf(image->name, sizeof image->name, "3D/Textures/texture%zu.%s", ex->images.count,
             is_jpeg ? "jpg" : "png");
    mwi_map_set(ex->job, &p->images, key, (mw_index)ex->images.count - 1);
    return (mw_index)ex->images.count - 1;
}

/* NULL if the material has no texture that can be written. */
static group *texture_group(painter *p, mw_index index, const mw_material *material) {
    const mw_texture_slot *slot = mw_material_slot(material, NULL, "baseColorTexture");
    const mw_index image = mwi_slot_image(p->ex->scene, slot);
    group *g = &p->textures[index];
    if (g->id == 0 && g->image != MW_NONE && image != MW_NONE &&
        (g->image = provide_image(p, image, material->base_color)) != MW_NONE) {
        g->sampler = mwi_slot_sampler(p->ex->scene, slot);
        id_of(p, g);
        p->ex->last_id++; /* for its <texture2d> */
    }
    return g->id != 0 ? g : NULL;
}

static void warn_of_material(mwi_job *job, const mw_material *material, bool is_base) {
    static const double black[3] = {0};
    const size_t kept_slots = mw_material_slot(material, NULL, "baseColorTexture") != NULL;
    if (material->slot_count > kept_slots || material->parameter_count > 0 ||
        material->metallic != 0 || material->roughness != 1 ||
        !mwi_all_equal(material->emissive, black, 3) ||
        (!is_base && material->alpha_mode != MW_ALPHA_OPAQUE)) {
        mwi_warn_unavoidable(job, "material-approximated", "3MF materials",
                             "3MF holds only the base colour of the material \"%s\"",
                             mwi_name_or_empty(material->name));
    }
}

static bool has_tint(const mwi_snapshot_mesh *mesh) {
    for (size_t i = 0; mesh->colors != NULL && i < mesh->vertex_count; i++) {
        if (!mwi_all_equal(mesh->colors + 4 * i, white, 3)) {
            return true;
        }
    }
    return false;
}

static mwi_3mf_paint paint_mesh(painter *p, const mwi_snapshot_mesh *mesh) {
    mwi_job *job = p->ex->job;
    const mw_material *material = mw_scene_material(p->ex->scene, mesh->material);
    group *texture =
        material != NULL && mesh->uvs != NULL ? texture_group(p, mesh->material, material) : NULL;
    if (material != NULL && !p->seen[mesh->material]) {
        p->seen[mesh->material] = true;
        warn_of_material(job, material, texture == NULL && mesh->colors == NULL);
    }
    if (texture != NULL && has_tint(mesh)) {
        mwi_warn_unavoidable(job, "attribute-dropped", "colours under textures",
                             "the vertex colours of \"%s\" were left out, as it has a texture",
                             mwi_name_or_empty(mesh->name));
    }
    if (texture != NULL) {
        return paint_with_texture(p, mesh, texture);
    }
    return mesh->colors != NULL
               ? paint_with_colors(p, mesh, material != NULL ? material->base_color : white)
               : paint_with_base(p, mesh->material, material);
}

static const char *tile_style(uint32_t wrap) {
    if (wrap == MW_WRAP_CLAMP) {
        return "clamp";
    }
    return wrap == MW_WRAP_MIRROR ? "mirror" : "wrap";
}

static void write_texture(mwi_3mf_exporter *ex, const group *g) {
    const mwi_3mf_image *image = &ex->images.items[g->image];
    mwi_text_format(&ex->text,
                    "<m:texture2d id=\"%u\" path=\"/%s\" contenttype=\"%s\" tilestyleu=\"%s\" "
                    "tilestylev=\"%s\"%s/>\n",
                    (unsigned)g->id + 1, image->name, image->mime_type,
                    tile_style(g->sampler.wrap_s), tile_style(g->sampler.wrap_t),
                    g->sampler.mag_filter == MW_FILTER_NEAREST ? " filter=\"nearest\"" : "");
}

/* Writes the group if it is used, and frees it. */
static void finish_group(painter *p, group *g, const char *element) {
    mwi_3mf_exporter *ex = p->ex;
    if (g->id == 0) {
        return;
    }
    const bool is_texture = g != &p->bases && g != &p->colors;
    if (is_texture) {
        write_texture(ex, g);
    }
    mwi_text_format(&ex->text, "<%s id=\"%u\"", element, (unsigned)g->id);
    if (is_texture) {
        mwi_text_format(&ex->text, " texid=\"%u\"", (unsigned)g->id + 1);
    }
    mwi_text_put(&ex->text, ">\n");
    mwi_output_drain(&ex->model, &ex->text);
    mwi_output_drain(&ex->model, &g->rows);
    mwi_text_format(&ex->text, "</%s>\n", element);
    mwi_text_free(&g->rows);
    mwi_map_free(ex->job->ctx, &g->indices);
}

static bool needs_paint(const mwi_3mf_exporter *ex) {
    for (size_t i = 0; i < ex->snapshot.meshes.count; i++) {
        const mwi_snapshot_mesh *mesh = &ex->snapshot.meshes.items[i];
        const mw_material *material = mw_scene_material(ex->scene, mesh->material);
        if (mesh->colors != NULL || (material != NULL && !mwi_material_is_plain(material, 0))) {
            return true;
        }
    }
    return false;
}

bool mwi_3mf_write_paints(mwi_3mf_exporter *ex) {
    mwi_job *job = ex->job;
    const size_t material_count = ex->scene->materials.count;
    painter p = {ex, .textures = mwi_alloc_zeroed(job, material_count, sizeof *p.textures),
                 .seen = mwi_alloc_zeroed(job, material_count, sizeof *p.seen)};
    ex->paints = mwi_alloc_zeroed(job, ex->snapshot.meshes.count, sizeof *ex->paints);
    const bool is_painted = needs_paint(ex);
    for (size_t i = 0; i < ex->snapshot.meshes.count && mwi_ok(job); i++) {
        ex->paints[i] = is_painted ? paint_mesh(&p, &ex->snapshot.meshes.items[i])
                                   : (mwi_3mf_paint){.group = MW_NONE};
    }
    finish_group(&p, &p.bases, "basematerials");
    finish_group(&p, &p.colors, "m:colorgroup");
    for (size_t i = 0; p.textures != NULL && i < material_count; i++) {
        finish_group(&p, &p.textures[i], "m:texture2dgroup");
    }
    mwi_free(job->ctx, p.textures);
    mwi_free(job->ctx, p.seen);
    mwi_map_free(job->ctx, &p.images);
    return mwi_ok(job);
}

void mwi_3mf_free_paints(mwi_3mf_exporter *ex) {
    const mw_context *ctx = ex->job->ctx;
    for (size_t i = 0; ex->paints != NULL && i < ex->snapshot.meshes.count; i++) {
        mwi_free(ctx, ex->paints[i].indices);
    }
    for (size_t i = 0; i < ex->images.count; i++) {
        mwi_blob_release(ex->images.items[i].bytes.blob);
    }
    mwi_free(ctx, ex->paints);
    mwi_free(ctx, ex->images.items);
}
