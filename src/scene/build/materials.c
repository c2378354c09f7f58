/* Materials, their parameters, and the slots that hold their textures. */
#include "base/text.h"
#include "scene/build/build.h"
#include "scene/extensions.h"

void mw_material_opts_init(mw_material_opts *opts, size_t size) {
    const mw_material usual = mwi_default_material();
    mw_material_opts defaults = {.metallic = usual.metallic,
                                 .roughness = usual.roughness,
                                 .alpha_cutoff = usual.alpha_cutoff};
    memcpy(defaults.base_color, usual.base_color, sizeof defaults.base_color);
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static bool check_material(mwi_job *job, const mw_material_opts *opts) {
    return mwi_check_ranges(job, "a part of the base colour", opts->base_color, 4, 0, 1) &&
           mwi_check_range(job, "the metallic factor", opts->metallic, 0, 1) &&
           mwi_check_range(job, "the roughness", opts->roughness, 0, 1) &&
           mwi_check_ranges(job, "a part of the emissive colour", opts->emissive, 3, 0, 1) &&
           mwi_check_range(job, "the alpha cutoff", opts->alpha_cutoff, 0, DBL_MAX) &&
           mwi_check_choice(job, "an alpha mode", opts->alpha_mode, MW_ALPHA_BLEND);
}

mw_index mw_scene_add_material(mw_scene *scene, const mw_material_opts *opts, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_material_opts own;
    mw_material_opts_init(&own, sizeof own);
    if (!mwi_opts_read(&job, &own, opts) || !check_material(&job, &own)) {
        return mwi_build_end(&job, MW_NONE, err);
    }
    mw_material material = mwi_default_material();
    material.name = mwi_build_name(&job, scene, own.name);
    memcpy(material.base_color, own.base_color, sizeof material.base_color);
    memcpy(material.emissive, own.emissive, sizeof material.emissive);
    material.metallic = own.metallic;
    material.roughness = own.roughness;
    material.alpha_mode = own.alpha_mode;
    material.double_sided = own.double_sided;
    material.unlit = own.unlit;
    if (own.alpha_mode == MW_ALPHA_MASK) {
        material.alpha_cutoff = own.alpha_cutoff;
    }
    return mwi_build_end(&job, MWI_BUILD_ADD(&job, &scene->materials, material), err);
}

mw_status mw_scene_set_material(mw_scene *scene, mw_index geometry, size_t part, mw_index material,
                                mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_geometry *record = mwi_build_geometry(&job, scene, geometry);
    if (record != NULL && part >= record->part_count) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no part %zu, of %zu in all", part,
                      record->part_count);
    } else if (record != NULL && mwi_build_check_link(&job, scene, MW_MATERIALS, material)) {
        record->parts[part].material = material;
    }
    return mwi_job_end(&job, err);
}

static bool refuse_unknown(mwi_job *job, const char *what, const char *extension,
                           const char *name) {
    return mwi_fail(job, MW_ERROR_ARGUMENT, "%.80s has no %s \"%.80s\"",
                    extension != NULL ? extension : "a core material", what,
                    mwi_name_or_empty(name));
}

static bool check_parameter(mwi_job *job, const mwi_parameter_rule *rule, const double *values,
                            size_t count) {
    if (count != rule->count) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "%s takes %zu numbers, and got %zu", rule->name,
                        rule->count, count);
    }
    return mwi_parameter_is_infinite(rule, values[0]) ||
           mwi_check_ranges(job, rule->name, values, count, rule->low, rule->high);
}

static mw_material_parameter *place_parameter(mwi_job *job, mw_scene *scene, mw_material *material,
                                              const mwi_parameter_rule *rule) {
    for (size_t i = 0; i < material->parameter_count; i++) {
        mw_material_parameter *parameter = &material->parameters[i];
        if (mwi_parameter_rule_find(parameter->extension, parameter->name) == rule) {
            return parameter;
        }
    }
    return MWI_APPEND(job, scene->arena, material->parameters, material->parameter_count);
}

mw_status mw_scene_set_parameter(mw_scene *scene, mw_index material, const char *extension,
                                 const char *name, const double *values, size_t count,
                                 mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mwi_parameter_rule *rule = mwi_parameter_rule_find(extension, name);
    if (rule == NULL) {
        refuse_unknown(&job, "parameter", extension, name);
    } else if (mwi_scene_check_index(&job, scene, MW_MATERIALS, material) &&
               check_parameter(&job, rule, values, count)) {
        mw_material_parameter *parameter =
            place_parameter(&job, scene, &scene->materials.items[material], rule);
        if (parameter != NULL) {
            *parameter = (mw_material_parameter){
                mwi_extension_find(extension)->name, rule->name, {0}, count};
            memcpy(parameter->values, values, count * sizeof *values);
        }
    }
    return mwi_job_end(&job, err);
}

void mw_slot_opts_init(mw_slot_opts *opts, size_t size) {
    const mw_slot_opts defaults = {.strength = 1, .scale = {1, 1}};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static bool check_slot(mwi_job *job, const mwi_slot_rule *rule, const mw_slot_opts *opts) {
    if (rule->strength == MWI_NO_STRENGTH && opts->strength != 1) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "%s has no strength, so that must be 1",
                        rule->name);
    }
    const bool share = rule->strength == MWI_UNIT_STRENGTH;
    return mwi_check_range(job, "the strength", opts->strength, share ? 0 : -DBL_MAX,
                           share ? 1 : DBL_MAX) &&
           mwi_check_range(job, "the UV set", opts->uv_set, 0, MWI_MOST_SETS - 1) &&
           mwi_check_ranges(job, "the offset", opts->offset, 2, -DBL_MAX, DBL_MAX) &&
           mwi_check_range(job, "the rotation", opts->rotation, -DBL_MAX, DBL_MAX) &&
           mwi_check_ranges(job, "the scale", opts->scale, 2, -DBL_MAX, DBL_MAX);
}

static mw_texture_slot make_slot(const char *extension, const mwi_slot_rule *rule, mw_index texture,
                                 const mw_slot_opts *opts) {
    mw_texture_slot slot = mwi_default_texture_slot();
    slot.has_transform = opts->rotation != 0 || !mwi_all_equal(opts->offset, slot.offset, 2) ||
                         !mwi_all_equal(opts->scale, slot.scale, 2);
    slot.extension = mwi_extension_find(extension)->name;
    slot.name = rule->name;
    slot.texture = texture;
    slot.uv_set = opts->uv_set;
    slot.strength = opts->strength;
    slot.rotation = opts->rotation;
    memcpy(slot.offset, opts->offset, sizeof slot.offset);
    memcpy(slot.scale, opts->scale, sizeof slot.scale);
    return slot;
}

static void put_slot(mwi_job *job, mw_scene *scene, mw_material *material, mw_texture_slot slot) {
    const mw_texture_slot *old = mw_material_slot(material, slot.extension, slot.name);
    mw_texture_slot *place = old != NULL ? &material->slots[old - material->slots] : NULL;
    if (slot.texture == MW_NONE) {
        if (place != NULL) {
            *place = material->slots[--material->slot_count];
        }
        return;
    }
    if (place == NULL) {
        place = MWI_APPEND(job, scene->arena, material->slots, material->slot_count);
    }
    if (place != NULL) {
        *place = slot;
    }
}

mw_status mw_scene_set_slot(mw_scene *scene, mw_index material, const char *extension,
                            const char *name, mw_index texture, const mw_slot_opts *opts,
                            mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mwi_slot_rule *rule = mwi_slot_rule_find(extension, name);
    mw_slot_opts own;
    mw_slot_opts_init(&own, sizeof own);
    if (rule == NULL) {
        refuse_unknown(&job, "slot", extension, name);
    } else if (mwi_scene_check_index(&job, scene, MW_MATERIALS, material) &&
               mwi_build_check_link(&job, scene, MW_TEXTURES, texture) &&
               mwi_opts_read(&job, &own, opts) && check_slot(&job, rule, &own)) {
        put_slot(&job, scene, &scene->materials.items[material],
                 make_slot(extension, rule, texture, &own));
    }
    return mwi_job_end(&job, err);
}
