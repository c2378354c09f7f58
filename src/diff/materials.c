/* Comparing materials by their effect, so that a default equals the same value written out. */
#include "diff/comparison.h"
#include "math/color.h"
#include "scene/extensions.h"
#include "scene/slots.h"

#define FACTOR_TOLERANCE 0.02

const mw_material *mwi_diff_material(const mw_scene *scene, mw_index material) {
    static const mw_material plain = {.base_color = {1, 1, 1, 1}, .roughness = 1};
    return material != MW_NONE ? &scene->materials.items[material] : &plain;
}

bool mwi_diff_colors_differ(const double *a, const double *b, double allowance) {
    bool differ = false;
    for (size_t i = 0; i < 3; i++) {
        differ |=
            a[i] != b[i] && fabs(mwi_linear_to_srgb(a[i]) - mwi_linear_to_srgb(b[i])) > allowance;
    }
    return differ;
}

static bool factors_differ(double a, double b) {
    return fabs(a - b) > FACTOR_TOLERANCE * mwi_greater(1, mwi_lesser(fabs(a), fabs(b)));
}

/* The defaults are from the specifications of the KHR_materials extensions. */
static double parameter_of(const mw_material *material, const mw_material_parameter *wanted,
                           size_t component) {
    static const struct {
        const char *name;
        double value;
    } defaults[] = {
        {"attenuationColor", 1},
        {"attenuationDistance", HUGE_VAL},
        {"diffuseTransmissionColorFactor", 1},
        {"emissiveStrength", 1},
        {"ior", 1.5},
        {"iridescenceIor", 1.3},
        {"iridescenceThicknessMaximum", 400},
        {"iridescenceThicknessMinimum", 100},
        {"specularColorFactor", 1},
        {"specularFactor", 1},
    };
    for (size_t i = 0; i < material->parameter_count; i++) {
        const mw_material_parameter *own = &material->parameters[i];
        if (mwi_same_string(own->extension, wanted->extension) &&
            mwi_same_string(own->name, wanted->name)) {
            return own->values[component];
        }
    }
    for (size_t i = 0; i < MWI_COUNT(defaults); i++) {
        if (mwi_same_string(defaults[i].name, wanted->name)) {
            return defaults[i].value;
        }
    }
    return 0;
}

static bool has_differing_parameter(const mw_material *own, const mw_material *other) {
    bool found = false;
    for (size_t i = 0; i < own->parameter_count; i++) {
        const mw_material_parameter *parameter = &own->parameters[i];
        for (size_t k = 0; k < parameter->value_count; k++) {
            found |= factors_differ(parameter->values[k], parameter_of(other, parameter, k));
        }
    }
    return found;
}

/* The channels of a slot's image that reach the screen. `slot` may be NULL. */
static unsigned shown_channels(const mw_scene *scene, const mw_material *material,
                               const mw_texture_slot *slot) {
    static const double black[3] = {0};
    if (mwi_slot_image(scene, slot) == MW_NONE) {
        return 0;
    }
    if (strcmp(slot->name, "baseColorTexture") == 0) {
        return material->alpha_mode == MW_ALPHA_OPAQUE ? MWI_READS_RGB : MWI_READS_ALL;
    }
    if (material->unlit || slot->strength == 0 ||
        (strcmp(slot->name, "emissiveTexture") == 0 &&
         mwi_all_equal(material->emissive, black, 3))) {
        return 0;
    }
    if (strcmp(slot->name, "metallicRoughnessTexture") == 0) {
        return (material->roughness > 0 ? MWI_READS_GREEN : 0U) |
               (material->metallic > 0 ? MWI_READS_BLUE : 0U);
    }
    const mwi_slot_rule *rule = mwi_slot_rule_find(slot->extension, slot->name);
    return rule != NULL ? rule->channels : MWI_READS_ALL;
}

static bool textures_differ(mwi_diff *diff, const mw_material *const materials[2],
                            const mw_texture_slot *named) {
    const mw_texture_slot *slots[2];
    unsigned channels[2];
    for (size_t side = 0; side < 2; side++) {
        slots[side] = mw_material_slot(materials[side], named->extension, named->name);
        channels[side] = shown_channels(diff->scenes[side], materials[side], slots[side]);
    }
    if (channels[0] == 0 || channels[1] == 0) {
        return channels[0] != channels[1];
    }
    return mwi_diff_images_differ(diff, mwi_slot_image(diff->scenes[0], slots[0]),
                                  mwi_slot_image(diff->scenes[1], slots[1]),
                                  channels[0] | channels[1]) ||
           factors_differ(slots[0]->strength, slots[1]->strength);
}

/* BLEND and OPAQUE are compared by the alpha itself, since they look the same where it is 1. */
static bool alpha_modes_differ(const mw_material *a, const mw_material *b) {
    if (a->alpha_mode == b->alpha_mode) {
        return a->alpha_mode == MW_ALPHA_MASK && factors_differ(a->alpha_cutoff, b->alpha_cutoff);
    }
    return mw_material_slot(a, NULL, "baseColorTexture") != NULL;
}

static unsigned compare_factors(const mw_material *a, const mw_material *b) {
    unsigned aspects = (alpha_modes_differ(a, b) ? MWI_ASPECT_ALPHA : 0U) |
                       (a->double_sided != b->double_sided ? MWI_ASPECT_SIDES : 0U);
    if (a->unlit || b->unlit) {
        return aspects | (a->unlit != b->unlit ? MWI_ASPECT_UNLIT : 0U);
    }
    aspects |= factors_differ(a->metallic, b->metallic) ? MWI_ASPECT_METALLIC : 0U;
    aspects |= factors_differ(a->roughness, b->roughness) ? MWI_ASPECT_ROUGHNESS : 0U;
    aspects |=
        has_differing_parameter(a, b) || has_differing_parameter(b, a) ? MWI_ASPECT_EXTENSIONS : 0U;
    return aspects |
           (mwi_diff_colors_differ(a->emissive, b->emissive, MWI_DIFF_LEVELS) ? MWI_ASPECT_EMISSIVE
                                                                              : 0U);
}

unsigned mwi_diff_compare_materials(mwi_diff *diff, mw_index a, mw_index b) {
    const uint64_t key = (uint64_t)a << 32 | b;
    unsigned aspects = mwi_map_get(&diff->material_pairs, key);
    if (aspects != MW_NONE) {
        return aspects;
    }
    const mw_material *const materials[2] = {mwi_diff_material(diff->scenes[0], a),
                                             mwi_diff_material(diff->scenes[1], b)};
    aspects = compare_factors(materials[0], materials[1]);
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < materials[side]->slot_count && mwi_ok(diff->job); i++) {
            const bool differ = textures_differ(diff, materials, &materials[side]->slots[i]);
            aspects |= differ ? MWI_ASPECT_TEXTURES : 0U;
        }
    }
    mwi_map_set(diff->job, &diff->material_pairs, key, aspects);
    return aspects;
}

static void note_aspects(mwi_diff *diff, mw_index material, unsigned aspects, bool differs) {
    static const char *const names[MWI_ASPECT_COUNT] = {
        "color",      "alpha",    "metallic",     "roughness", "emissive", "unlit",
        "extensions", "textures", "double-sided", "uvs",       "normals",  "winding"};
    mwi_text detail = mwi_text_begin(diff->job);
    for (size_t i = 0; i < MWI_ASPECT_COUNT; i++) {
        if (aspects >> i & 1) {
            mwi_text_format(&detail, "%s%s", detail.bytes.count > 0 ? ", " : "", names[i]);
        }
    }
    if (aspects != 0) {
        mwi_diff_note(diff, MW_MATERIALS, MW_CHANGE_EDITED, material, mwi_text_string(&detail),
                      differs);
    }
    mwi_text_free(&detail);
}

/* For each of A's materials, whether only a variant or a clip could bring it into view. */
static bool *find_inactive_materials(mwi_diff *diff) {
    const mw_scene *scene = diff->scenes[0];
    const mwi_world_mesh *stored = &diff->stored[0];
    bool *inactive = mwi_alloc_zeroed(diff->job, scene->materials.count + 1, sizeof *inactive);
    for (size_t i = 0; inactive != NULL && i < scene->geometries.count; i++) {
        for (size_t k = 0; k < scene->geometries.items[i].part_count; k++) {
            const mw_part *part = &scene->geometries.items[i].parts[k];
            inactive[mwi_min(part->material, scene->materials.count)] |= scene->clips.count > 0;
            for (size_t m = 0; m < part->mapping_count; m++) {
                inactive[mwi_min(part->mappings[m].material, scene->materials.count)] = true;
            }
        }
    }
    for (size_t i = 0; inactive != NULL && i < stored->parts.count; i++) {
        inactive[mwi_min(stored->parts.items[i].part->material, scene->materials.count)] = false;
    }
    return inactive;
}

static unsigned compare_records(mwi_diff *diff, mw_index a, mw_index b) {
    const double *own = diff->scenes[0]->materials.items[a].base_color;
    const double *other = diff->scenes[1]->materials.items[b].base_color;
    return mwi_diff_compare_materials(diff, a, b) |
           (mwi_diff_colors_differ(own, other, MWI_DIFF_LEVELS) ? MWI_ASPECT_COLOR : 0U) |
           (factors_differ(own[3], other[3]) ? MWI_ASPECT_ALPHA : 0U);
}

bool mwi_diff_list_materials(mwi_diff *diff) {
    const size_t count = diff->scenes[0]->materials.count;
    mw_index *matches = mwi_diff_match_names(diff, MW_MATERIALS);
    bool *inactive = find_inactive_materials(diff);
    for (mw_index i = 0; mwi_ok(diff->job) && i < count; i++) {
        const bool named = diff->scenes[0]->materials.items[i].name != NULL;
        if (diff->material_matches[i] != MW_NONE && (matches[i] == MW_NONE || !named)) {
            matches[i] = diff->material_matches[i];
        }
        if (diff->material_differences[i] != 0) {
            note_aspects(diff, i, diff->material_differences[i], true);
        } else if (matches[i] != MW_NONE) {
            note_aspects(diff, i, compare_records(diff, i, matches[i]), inactive[i] && named);
        }
    }
    note_aspects(diff, MW_NONE, diff->material_differences[count], true);
    mwi_diff_note_unmatched(diff, MW_MATERIALS, matches, NULL, false);
    mwi_free(diff->job->ctx, matches);
    mwi_free(diff->job->ctx, inactive);
    return mwi_ok(diff->job);
}
