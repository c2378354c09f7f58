#include "scene/fold_maps.h"

#include "base/text.h"
#include "math/color.h"
#include "scene/alpha_sampling.h"
#include "scene/extensions.h"
#include "scene/slots.h"
#include "scene/texels.h"

#include <stdlib.h>

/* The channels of an extension's map that multiply a factor, and that factor's default. */
static const struct {
    const char *map;
    const char *factor;
    size_t channel;
    double usual;
} products[] = {
    {"anisotropyTexture", "anisotropyStrength", 2, 0},
    {"clearcoatTexture", "clearcoatFactor", 0, 0},
    {"clearcoatRoughnessTexture", "clearcoatRoughnessFactor", 1, 0},
    {"diffuseTexture", "diffuseFactor", 0, 1},
    {"diffuseTransmissionTexture", "diffuseTransmissionFactor", 3, 0},
    {"diffuseTransmissionColorTexture", "diffuseTransmissionColorFactor", 0, 1},
    {"iridescenceTexture", "iridescenceFactor", 0, 0},
    {"sheenColorTexture", "sheenColorFactor", 0, 0},
    {"sheenRoughnessTexture", "sheenRoughnessFactor", 3, 0},
    {"specularTexture", "specularFactor", 3, 1},
    {"specularColorTexture", "specularColorFactor", 0, 1},
    {"specularGlossinessTexture", "specularFactor", 0, 1},
    {"specularGlossinessTexture", "glossinessFactor", 3, 1},
    {"thicknessTexture", "thicknessFactor", 1, 0},
    {"transmissionTexture", "transmissionFactor", 0, 0},
};

typedef struct histogram {
    const mwi_pixels *pixels;
    bool weighs_by_alpha;
    double weights[4][256];
} histogram;

static void add_texel(void *data, uint32_t x, uint32_t y) {
    histogram *seen = data;
    const uint8_t *texel = seen->pixels->rgba[(size_t)y * seen->pixels->width + x];
    for (size_t k = 0; k < 4; k++) {
        seen->weights[k][texel[k]] += seen->weighs_by_alpha && k < 3 ? texel[3] : 1;
    }
}

/* In linear light. */
static void find_mean(const mw_scene *scene, mw_index material, const mw_texture_slot *slot,
                      const mwi_pixels *pixels, double mean[4]) {
    const mwi_pixel_meaning meaning = mwi_slot_rule_find(slot->extension, slot->name)->meaning;
    const bool is_covered = meaning == MWI_PIXELS_COVERED_COLOR;
    const mw_alpha_mode mode = scene->materials.items[material].alpha_mode;
    histogram seen = {pixels, .weighs_by_alpha = is_covered && mode != MW_ALPHA_OPAQUE};
    mwi_sample_texels(scene, material, slot, pixels, add_texel, &seen);
    for (size_t k = 0; k < 4; k++) {
        const bool is_srgb = k < 3 && (is_covered || meaning == MWI_PIXELS_COLOR);
        double sum = 0;
        double total = 0;
        for (int level = 0; level < 256; level++) {
            sum += seen.weights[k][level] *
                   (is_srgb ? mwi_srgb_to_linear(level / 255.0) : level / 255.0);
            total += seen.weights[k][level];
        }
        mean[k] = total > 0 ? fmin(sum / total, 1) : 1;
    }

    /* Under a cutoff, a mean alpha could hide the whole surface. */
    if (is_covered && mode != MW_ALPHA_BLEND) {
        mean[3] = 1;
    }
}

static void multiply(double *factor, const double *mean, size_t count) {
    for (size_t k = 0; k < count; k++) {
        factor[k] *= mean[k];
    }
}

static void fold_into_parameter(mwi_job *job, mw_scene *scene, mw_material *material,
                                const char *extension, size_t product, const double mean[4]) {
    const char *name = products[product].factor;
    const double usual = products[product].usual;
    mw_material_parameter *found = NULL;
    for (size_t i = 0; i < material->parameter_count; i++) {
        mw_material_parameter *own = &material->parameters[i];
        found =
            strcmp(own->extension, extension) == 0 && strcmp(own->name, name) == 0 ? own : found;
    }
    if (found == NULL && usual != 0) {
        found = MWI_APPEND(job, scene->arena, material->parameters, material->parameter_count);
        if (found != NULL) {
            *found = (mw_material_parameter){extension,
                                             name,
                                             {usual, usual, usual, usual},
                                             mwi_parameter_rule_find(extension, name)->count};
        }
    }
    if (found != NULL) {
        multiply(found->values, mean + products[product].channel, found->value_count);
    }
}

/* `pixels` is NULL for an image that cannot be read. Most surfaces are not metal. */
static void fold(mwi_job *job, mw_scene *scene, mw_index index, const mw_texture_slot *slot,
                 const mwi_pixels *pixels) {
    mw_material *material = &scene->materials.items[index];
    double mean[4] = {1, 1, 1, 1};
    if (pixels != NULL) {
        find_mean(scene, index, slot, pixels, mean);
    }
    if (strcmp(slot->name, "baseColorTexture") == 0) {
        multiply(material->base_color, mean, 4);
    } else if (strcmp(slot->name, "metallicRoughnessTexture") == 0) {
        material->roughness *= mean[1];
        material->metallic *= pixels != NULL ? mean[2] : 0;
    }
    for (size_t i = 0; pixels != NULL && i < MWI_COUNT(products); i++) {
        if (strcmp(slot->name, products[i].map) == 0) {
            fold_into_parameter(job, scene, material, slot->extension, i, mean);
        }
    }
}

/* A slot that is lost. */
typedef struct map_use {
    mw_index image;
    mw_index material;
    const mw_texture_slot *slot;
} map_use;

static int compare_images(const void *a, const void *b) {
    const map_use *first = a;
    const map_use *second = b;
    if (first->image != second->image) {
        return first->image < second->image ? -1 : 1;
    }
    if (first->material != second->material) {
        return first->material < second->material ? -1 : 1;
    }
    return (first->slot > second->slot) - (first->slot < second->slot);
}

/* The uses are in the order of their images, so that each is decoded once. */
static void fold_all(mwi_job *job, mw_scene *scene, const map_use *uses, size_t count) {
    for (size_t i = 0; i < count && mwi_ok(job);) {
        const mw_index index = uses[i].image;
        const mw_image *image = mw_scene_image(scene, index);
        mwi_pixels pixels = {0};
        const bool is_read =
            image != NULL && mwi_pixels_decode(job, mwi_image_bytes(image), &pixels) == NULL;
        for (; i < count && uses[i].image == index && mwi_ok(job); i++) {
            fold(job, scene, uses[i].material, uses[i].slot, is_read ? &pixels : NULL);
        }
        mwi_free(job->ctx, is_read ? pixels.rgba : NULL);
    }
}

bool mwi_scene_fold_maps(mwi_job *job, mw_scene *scene, const bool *lost) {
    MWI_LIST(map_use) uses = {0};
    for (mw_index i = 0; i < scene->materials.count; i++) {
        mw_material *material = &scene->materials.items[i];
        for (size_t k = 0; k < material->slot_count; k++) {
            const mw_texture_slot *slot = &material->slots[k];
            const mwi_slot_rule *rule = mwi_slot_rule_find(slot->extension, slot->name);
            if (rule == NULL || (lost != NULL && !lost[slot->texture])) {
                continue;
            }

            /* A few lamps would make the whole surface glow. */
            if (strcmp(slot->name, "emissiveTexture") == 0) {
                memset(material->emissive, 0, sizeof material->emissive);
            } else if (rule->strength == MWI_NO_STRENGTH) {
                const map_use use = {mwi_slot_image(scene, slot), i, slot};
                MWI_ADD(job, &uses, use);
            }
        }
    }
    if (uses.count > 0) {
        qsort(uses.items, uses.count, sizeof *uses.items, compare_images);
    }
    fold_all(job, scene, uses.items, uses.count);
    mwi_free(job->ctx, uses.items);
    return mwi_ok(job);
}
