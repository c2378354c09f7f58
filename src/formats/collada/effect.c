#include "formats/collada/effect.h"

#include "formats/shading.h"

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
        map.picture = mwi_dae_picture(im, image);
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

static bool clamps(const mwi_dae_effect *effect, mwi_dae_map map, const char *axis) {
    const char *mode = mwi_xml_text(mwi_xml_child(map.sampler, axis));
    if (mwi_starts_with(mode, "MIRROR")) {
        mwi_xml_warn(effect->im->job, map.texture, "material-approximated",
                     "a texture that mirrors became one that repeats");
    }
    return mwi_starts_with(mode, "CLAMP") || strcmp(mode, "BORDER") == 0;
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

mw_texture_slot *mwi_dae_add_slot(const mwi_dae_effect *effect, const char *name, mwi_dae_map map,
                                  mw_index image) {
    mwi_dae_importer *im = effect->im;
    mw_texture_slot *slot =
        mwi_material_add_slot(&im->pictures, effect->material, image, clamps(effect, map, "wrap_s"),
                              clamps(effect, map, "wrap_t"));
    if (slot == NULL) {
        return NULL;
    }
    const mwi_xml *bind = mwi_xml_child_with(effect->binding, "bind_vertex_input", "semantic",
                                             mwi_xml_attribute(map.texture, "texcoord"));
    slot->name = name;
    slot->uv_set = mwi_dae_bound_uv_set(im->job, bind, effect->primitive);
    read_placement(effect, map.texture, slot);
    return slot;
}
