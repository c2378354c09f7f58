/* Any application's shader to metallic-roughness. A map takes the place of its input's value. */
#include "base/unicode.h"
#include "formats/fbx/importer.h"
#include "formats/fbx/shaders.h"
#include "formats/shading.h"

typedef struct material_reader {
    mwi_fbx_importer *im;
    const mwi_fbx_object *object;
    const mwi_fbx_mesh *mesh; /* the first that uses it, whose names for UV sets it goes by */
    const mwi_fbx_shader *shader;
    mw_material *material;
    bool blender;
    const mwi_fbx_link *used[MWI_FBX_INPUT_COUNT];
} material_reader;

/* `names` runs to a comma or its end. */
static bool matches(mwi_fbx_text property, const char *names, bool vendor) {
    const char *bar = property.size > 0 ? memrchr(property.data, '|', property.size) : NULL;
    const char *start = bar != NULL ? bar + 1 : property.data;
    const size_t length = strcspn(names, ",");
    return (bar != NULL) == vendor && property.size - (size_t)(start - property.data) == length &&
           mwi_equal_ignoring_case(start, names, length);
}

static const char *next_name(const char *names) {
    const char *comma = strchr(names, ',');
    return comma != NULL ? comma + 1 : NULL;
}

static const mwi_fbx_record *find_in(const material_reader *r, const mwi_fbx_record *properties,
                                     const char *names, bool vendor) {
    for (; names != NULL; names = next_name(names)) {
        MWI_FBX_EACH (property, properties) {
            mwi_fbx_cursor cursor;
            if (matches(mwi_fbx_property_name(&r->im->tree, property, &cursor), names, vendor)) {
                return property;
            }
        }
    }
    return NULL;
}

/* Up to three numbers; one stands for all three. The stock shaders have defaults in a template,
 * which comes before any later name in the list, as those are figures derived for old readers. */
static bool read_numbers(const material_reader *r, const char *names, double *out) {
    const bool vendor = r->shader->mark != NULL;
    const mwi_fbx_record *property = NULL;
    for (; names != NULL && property == NULL; names = next_name(names)) {
        char name[64] = "";
        memcpy(name, names, mwi_min(strcspn(names, ","), sizeof name - 1));
        property = find_in(r, r->object->properties, name, vendor);
        if (property == NULL && !vendor) {
            property = find_in(r, r->im->graph.templates[MWI_FBX_MATERIAL], name, false);
        }
    }
    const size_t count = mwi_fbx_numbers_in(&r->im->tree, property, out, 3);
    if (count == 1) {
        out[1] = out[2] = out[0];
    }
    return count > 0;
}

static double read_number(const material_reader *r, const char *names, double fallback) {
    double numbers[3] = {fallback};
    return read_numbers(r, names, numbers) ? numbers[0] : fallback;
}

static double value_of(const material_reader *r, mwi_fbx_input input, double fallback) {
    return read_number(r, r->shader->inputs[input].value, fallback);
}

/* Stingray has a switch "use_x" for each "TEX_x", and 3ds Max an "x_on" for each "x". */
static bool is_switched_on(const material_reader *r, const char *map) {
    const int length = (int)strcspn(map, ",");
    mwi_text name = mwi_text_begin(r->im->job);
    if (mwi_starts_with(map, "TEX_")) {
        mwi_text_format(&name, "use_%.*s", length - 4, map + 4);
    } else {
        mwi_text_format(&name, "%.*s_on", length, map);
    }
    const bool on = read_number(r, mwi_text_string(&name), 1) != 0;
    mwi_text_free(&name);
    return on;
}

static bool links_texture(const mwi_fbx_link *link) {
    return link->source->class == MWI_FBX_TEXTURE || link->source->class == MWI_FBX_LAYERED_TEXTURE;
}

static mwi_fbx_map map_of(material_reader *r, mwi_fbx_input input) {
    for (const char *names = r->shader->inputs[input].map; names != NULL;
         names = next_name(names)) {
        for (const mwi_fbx_link *link = r->object->sources; link != NULL;
             link = link->next_to_target) {
            if (links_texture(link) && matches(link->property, names, r->shader->mark != NULL)) {
                r->used[input] = link;
                return mwi_fbx_find_map(r->im, is_switched_on(r, names) ? link->source : NULL);
            }
        }
    }
    return (mwi_fbx_map){NULL, MW_NONE};
}

static mw_texture_slot *add_slot(const material_reader *r, const char *name, mwi_fbx_map map,
                                 mw_index image) {
    mw_texture_slot *slot = mwi_fbx_add_slot(r->im, r->material, r->mesh, map, image);
    if (slot != NULL) {
        slot->name = name;
    }
    return slot;
}

static mw_texture_slot *add_plain_slot(const material_reader *r, const char *name,
                                       mwi_fbx_map map) {
    return add_slot(r, name, map, mwi_pictures_image(&r->im->pictures, map.picture));
}

static double mean(const double *color) {
    return (color[0] + color[1] + color[2]) / 3;
}

/* Exporters disagree about the two transparency properties, and agree about "Opacity". */
static double read_opacity(const material_reader *r) {
    const char *names = r->shader->inputs[MWI_FBX_OPACITY].value;
    double color[3] = {1, 1, 1};
    if (r->shader->mark != NULL || find_in(r, r->object->properties, names, false) != NULL) {
        read_numbers(r, names, color);
        return mean(color);
    }
    const bool tinted = !r->blender && read_numbers(r, "TransparentColor", color);
    return 1 - read_number(r, "TransparencyFactor", 0) * (tinted || r->blender ? mean(color) : 0);
}

static mw_index color_with_alpha(const material_reader *r, mwi_fbx_map color, mwi_fbx_map alpha) {
    const bool transparency = r->shader->mark == NULL && r->im->origin == MWI_FBX_FROM_MAYA;
    const mwi_channel_source source = {alpha.picture, transparency ? MWI_TRANSPARENCY : MWI_OPACITY,
                                       false};
    return mwi_color_image(&r->im->pictures, color.picture, source);
}

static void read_base_color(material_reader *r) {
    mw_material *material = r->material;
    const mwi_fbx_map color = map_of(r, MWI_FBX_BASE_COLOR);
    const mwi_fbx_map alpha = map_of(r, MWI_FBX_OPACITY);
    const mw_texture_slot *slot =
        add_slot(r, "baseColorTexture", color.picture != MW_NONE ? color : alpha,
                 color_with_alpha(r, color, alpha));
    double own[3] = {0.8, 0.8, 0.8};
    read_numbers(r, r->shader->inputs[MWI_FBX_BASE_COLOR].value, own);
    const bool mapped = slot != NULL && color.picture != MW_NONE;
    for (size_t k = 0; k < 3; k++) {
        material->base_color[k] =
            mwi_clamp((mapped ? 1 : own[k]) * value_of(r, MWI_FBX_BASE_WEIGHT, 1), 0, 1);
    }
    const bool alpha_mapped = (slot != NULL && alpha.picture != MW_NONE) ||
                              (mapped && read_number(r, "use_opacity_map", 0) != 0);
    material->base_color[3] = alpha_mapped ? 1 : mwi_clamp(read_opacity(r), 0, 1);
    material->alpha_mode =
        alpha_mapped || material->base_color[3] < 1 ? MW_ALPHA_BLEND : MW_ALPHA_OPAQUE;
}

/* Blender writes a shininess of (10 × (1 - roughness))². Otherwise it is Phong's exponent. */
static double stock_roughness(const material_reader *r) {
    const mwi_fbx_text model = mwi_fbx_field(&r->im->tree, r->object->record, "ShadingModel").text;
    const double shininess = fmax(value_of(r, MWI_FBX_ROUGHNESS, 20), 0);
    if (r->blender) {
        return 1 - sqrt(shininess) / 10;
    }
    return matches(model, "lambert", false) ? 1 : mwi_phong_roughness(shininess);
}

static void read_metallic_roughness(material_reader *r) {
    mw_material *material = r->material;
    const bool stock = r->shader->mark == NULL;
    const bool has_metal = !stock || r->blender;
    const bool gloss = stock ? !r->blender : read_number(r, "roughness_inv,useGlossiness", 0) == 1;
    const double own = value_of(r, MWI_FBX_ROUGHNESS, 1);
    material->roughness = mwi_clamp(stock ? stock_roughness(r) : own + gloss * (1 - 2 * own), 0, 1);
    material->metallic = has_metal ? mwi_clamp(value_of(r, MWI_FBX_METALLIC, 0), 0, 1) : 0;

    const mwi_fbx_map metal =
        has_metal ? map_of(r, MWI_FBX_METALLIC) : (mwi_fbx_map){NULL, MW_NONE};
    const mwi_fbx_map rough = map_of(r, MWI_FBX_ROUGHNESS);
    const mw_index image = mwi_metallic_roughness_image(
        &r->im->pictures, (mwi_channel_source){metal.picture, MWI_BLUE, false},
        (mwi_channel_source){rough.picture, MWI_GREEN, gloss}, material->metallic);
    const mwi_fbx_map placed = rough.picture != MW_NONE ? rough : metal;
    if (add_slot(r, "metallicRoughnessTexture", placed, image) != NULL) {
        material->metallic = metal.picture != MW_NONE ? 1 : material->metallic;
        material->roughness = rough.picture != MW_NONE ? 1 : material->roughness;
    }
}

static void read_relief(material_reader *r) {
    mwi_fbx_input input = MWI_FBX_NORMAL;
    mw_texture_slot *slot = add_plain_slot(r, "normalTexture", map_of(r, input));
    if (slot == NULL) {
        input = MWI_FBX_BUMP;
        const mwi_fbx_map bump = map_of(r, input);
        slot = add_slot(r, "normalTexture", bump,
                        mwi_pictures_bump_image(&r->im->pictures, bump.picture));
    }

    /* Some exporters leave a strength of 0 beside a map that is plainly meant to show. */
    if (slot != NULL && value_of(r, input, 1) != 0) {
        slot->strength = value_of(r, input, 1);
    }
    slot = add_plain_slot(r, "occlusionTexture", map_of(r, MWI_FBX_OCCLUSION));
    if (slot != NULL) {
        slot->strength = mwi_clamp(value_of(r, MWI_FBX_OCCLUSION, 1), 0, 1);
    }
}

static void read_emission(material_reader *r) {
    double *color = r->material->emissive;
    const bool mapped = add_plain_slot(r, "emissiveTexture", map_of(r, MWI_FBX_EMISSIVE)) != NULL;
    read_numbers(r, r->shader->inputs[MWI_FBX_EMISSIVE].value, color);
    for (size_t k = 0; k < 3; k++) {
        color[k] = (mapped ? 1 : color[k]) * value_of(r, MWI_FBX_EMISSIVE_WEIGHT, 1);
    }
    mwi_material_split_emission(r->im->job, r->im->scene, r->material);
}

typedef struct extension_rule {
    mwi_fbx_input input;
    bool reads_alpha; /* glTF takes this map's alpha, where applications take its grey */
    const char *extension;
    const char *parameter;
    const char *slot;
    size_t count;
    double usual;
} extension_rule;

static const extension_rule extension_rules[] = {
    {MWI_FBX_SPECULAR, true, "KHR_materials_specular", "specularFactor", "specularTexture", 1, 1},
    {MWI_FBX_SPECULAR_COLOR, false, "KHR_materials_specular", "specularColorFactor",
     "specularColorTexture", 3, 1},
    {MWI_FBX_IOR, false, "KHR_materials_ior", "ior", NULL, 1, 1.5},
    {MWI_FBX_TRANSMISSION, false, "KHR_materials_transmission", "transmissionFactor",
     "transmissionTexture", 1, 0},
    {MWI_FBX_THICKNESS, false, "KHR_materials_volume", "thicknessFactor", "thicknessTexture", 1, 0},
    {MWI_FBX_COAT, false, "KHR_materials_clearcoat", "clearcoatFactor", "clearcoatTexture", 1, 0},
    {MWI_FBX_COAT_ROUGHNESS, false, "KHR_materials_clearcoat", "clearcoatRoughnessFactor",
     "clearcoatRoughnessTexture", 1, 0},
    {MWI_FBX_COAT_NORMAL, false, "KHR_materials_clearcoat", NULL, "clearcoatNormalTexture", 0, 0},
    {MWI_FBX_SHEEN_COLOR, false, "KHR_materials_sheen", "sheenColorFactor", "sheenColorTexture", 3,
     0},
    {MWI_FBX_SHEEN_ROUGHNESS, true, "KHR_materials_sheen", "sheenRoughnessFactor",
     "sheenRoughnessTexture", 1, 0},
};

static mw_index extension_image(const material_reader *r, const extension_rule *rule,
                                mw_index picture) {
    mwi_pictures *pictures = &r->im->pictures;
    const mwi_channel_source white = {MW_NONE, MWI_RED, false};
    const mwi_channel_source sources[4] = {white, white, white, {picture, MWI_GREEN, false}};
    if (rule->input == MWI_FBX_COAT_NORMAL) {
        return mwi_pictures_bump_image(pictures, picture);
    }
    return rule->reads_alpha ? mwi_pictures_pack(pictures, sources)
                             : mwi_pictures_image(pictures, picture);
}

static void read_extension(material_reader *r, const extension_rule *rule) {
    const mwi_fbx_binding *binding = &r->shader->inputs[rule->input];
    const double weight = binding->enabled != NULL ? read_number(r, binding->enabled, 0) : 1;
    if (weight == 0) {
        return;
    }
    const mwi_fbx_map map = map_of(r, rule->input);
    mw_texture_slot *slot = add_slot(r, rule->slot, map, extension_image(r, rule, map.picture));
    double values[3] = {rule->usual, rule->usual, rule->usual};
    read_numbers(r, binding->value, values);
    bool usual = true;
    for (size_t k = 0; k < rule->count; k++) {
        const bool unbounded = rule->input == MWI_FBX_IOR || rule->input == MWI_FBX_THICKNESS;
        values[k] = (slot != NULL && !unbounded ? 1 : values[k]) *
                    (rule->input == MWI_FBX_SHEEN_COLOR ? weight : 1);
        values[k] = mwi_clamp(values[k], rule->input == MWI_FBX_IOR, unbounded ? HUGE_VAL : 1);
        usual &= values[k] == rule->usual;
    }
    if (slot != NULL) {
        slot->extension = rule->extension;
    }
    if (!usual) {
        mwi_material_add_parameter(r->im->job, r->im->scene, r->material, rule->extension,
                                   rule->parameter, values, rule->count);
    }
}

/* 3ds Max's glTF Material states these outright, counting its modes from 1. */
static void read_switches(const material_reader *r) {
    mw_material *material = r->material;
    const double mode = read_number(r, "alphaMode", 0) - 1;
    if (mode >= MW_ALPHA_OPAQUE && mode <= MW_ALPHA_BLEND) {
        material->alpha_mode = (mw_alpha_mode)mode;
    }
    if (material->alpha_mode == MW_ALPHA_MASK) {
        material->alpha_cutoff = fmax(read_number(r, "alphaCutoff", 0.5), 0);
    }
    material->double_sided = read_number(r, "DoubleSided", 0) != 0;
    material->unlit = read_number(r, "unlit", 0) != 0;
}

static void warn_of_other_maps(const material_reader *r) {
    for (const mwi_fbx_link *link = r->object->sources; link != NULL; link = link->next_to_target) {
        bool used = !links_texture(link);
        for (size_t i = 0; i < MWI_FBX_INPUT_COUNT; i++) {
            used |= r->used[i] != NULL && r->used[i]->source == link->source;
        }
        if (!used) {
            mwi_warn(r->im->job, "material-approximated",
                     "material \"%.*s\" has a map on %.*s, which was left out",
                     MWI_FBX_SHOW(r->object->name), MWI_FBX_SHOW(link->property));
        }
    }
}

static bool add_material(mwi_fbx_importer *im, mwi_fbx_object *object, const mwi_fbx_mesh *mesh) {
    material_reader r = {im,
                         object,
                         mesh,
                         mwi_fbx_shaders,
                         MWI_PUSH(im->job, &im->scene->materials),
                         im->origin == MWI_FBX_FROM_BLENDER,
                         {0}};
    if (r.material == NULL) {
        return false;
    }
    while (r.shader->mark != NULL &&
           find_in(&r, object->properties, r.shader->mark, true) == NULL) {
        r.shader++;
    }
    object->made = (mw_index)im->scene->materials.count - 1;
    *r.material = mwi_default_material();
    r.material->name = mwi_fbx_name(im, object->name);
    read_base_color(&r);
    read_metallic_roughness(&r);
    read_relief(&r);
    read_emission(&r);
    for (size_t i = 0; i < MWI_COUNT(extension_rules); i++) {
        read_extension(&r, &extension_rules[i]);
    }
    read_switches(&r);
    warn_of_other_maps(&r);
    return mwi_ok(im->job);
}

/* Materials belong to nodes, and only those of a node with a mesh are read. */
bool mwi_fbx_read_materials(mwi_fbx_importer *im) {
    bool sound = mwi_fbx_index_videos(im);
    for (size_t i = 0; sound && i < im->nodes.count; i++) {
        const mwi_fbx_node *node = &im->nodes.items[i];
        if (node->mesh == MW_NONE) {
            continue;
        }
        mwi_fbx_mesh *mesh = &im->meshes.items[node->mesh];
        MWI_FBX_EACH_SOURCE (link, node->object, MWI_FBX_MATERIAL) {
            sound =
                sound && (link->source->made != MW_NONE || add_material(im, link->source, mesh));
            mesh->wants_tangents |=
                sound && mw_material_slot(&im->scene->materials.items[link->source->made], NULL,
                                          "normalTexture") != NULL;
        }
    }
    return sound;
}
