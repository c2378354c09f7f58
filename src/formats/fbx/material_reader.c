/* Finds a material's properties and texture links by the names in the shader table. */
#include "formats/fbx/material_reader.h"

#include "base/find.h"
#include "base/unicode.h"

/* `names` runs to a comma or its end. */
static bool matches(mwi_fbx_text property, const char *names, bool vendor) {
    const char *bar = mwi_find_last(property.data, property.size, '|');
    const char *start = bar != NULL ? bar + 1 : property.data;
    const size_t length = strcspn(names, ",");
    return (bar != NULL) == vendor && property.size - (size_t)(start - property.data) == length &&
           mwi_equal_ignoring_case(start, names, length);
}

static const char *next_name(const char *names) {
    const char *comma = strchr(names, ',');
    return comma != NULL ? comma + 1 : NULL;
}

/* The property with the first of `names`. */
static const mwi_fbx_record *find_in(const mwi_fbx_tree *tree, const mwi_fbx_record *properties,
                                     const char *names, bool vendor) {
    MWI_FBX_EACH (property, properties) {
        mwi_fbx_cursor cursor;
        if (matches(mwi_fbx_property_name(tree, property, &cursor), names, vendor)) {
            return property;
        }
    }
    return NULL;
}

const mwi_fbx_shader *mwi_fbx_shader_of(const mwi_fbx_tree *tree, const mwi_fbx_object *material) {
    const mwi_fbx_shader *shader = mwi_fbx_shaders;
    while (shader->signature != NULL &&
           find_in(tree, material->properties, shader->signature, true) == NULL) {
        shader++;
    }
    return shader;
}

bool mwi_fbx_material_has(const mwi_fbx_material_reader *r, const char *names) {
    while (names != NULL &&
           find_in(&r->im->tree, r->object->properties, names, !mwi_fbx_is_classic(r)) == NULL) {
        names = next_name(names);
    }
    return names != NULL;
}

/* Lambert and Phong have defaults in the property template. Those win over later names in the list,
 * which are legacy values derived for old readers. */
bool mwi_fbx_material_numbers(const mwi_fbx_material_reader *r, const char *names, double out[3]) {
    const mwi_fbx_tree *tree = &r->im->tree;
    const bool vendor = !mwi_fbx_is_classic(r);
    const mwi_fbx_record *property = NULL;
    for (; names != NULL && property == NULL; names = next_name(names)) {
        property = find_in(tree, r->object->properties, names, vendor);
        if (property == NULL && !vendor) {
            property = find_in(tree, r->im->graph.templates[MWI_FBX_MATERIAL], names, false);
        }
    }
    const size_t count = mwi_fbx_numbers_in(tree, property, out, 3);
    if (count == 1) {
        out[1] = out[2] = out[0];
    }
    return count > 0;
}

double mwi_fbx_material_number(const mwi_fbx_material_reader *r, const char *names,
                               double fallback) {
    double numbers[3] = {fallback};
    mwi_fbx_material_numbers(r, names, numbers);
    return numbers[0];
}

/* Stingray has a switch "use_x" for each "TEX_x", and 3ds Max an "x_on" for each "x". */
static bool is_switched_on(const mwi_fbx_material_reader *r, const char *map) {
    const int length = (int)strcspn(map, ",");
    mwi_text name = mwi_text_begin(r->im->job);
    if (mwi_starts_with(map, "TEX_")) {
        mwi_text_format(&name, "use_%.*s", length - 4, map + 4);
    } else {
        mwi_text_format(&name, "%.*s_on", length, map);
    }
    const bool on = mwi_fbx_material_number(r, mwi_text_string(&name), 1) != 0;
    mwi_text_free(&name);
    return on;
}

/* Before 2.80 Blender links a map of diffuse intensity to these colours too. */
static bool is_spurious(const mwi_fbx_material_reader *r, const mwi_fbx_link *link) {
    return r->blender == MWI_FBX_BLENDER_INTERNAL &&
           (mwi_fbx_is(link->property, "TransparentColor") ||
            mwi_fbx_is(link->property, "EmissiveColor"));
}

static const mwi_fbx_link *find_link(const mwi_fbx_material_reader *r, const char *names) {
    const bool vendor = !mwi_fbx_is_classic(r) || mwi_starts_with(names, "texmap_");
    for (const mwi_fbx_link *link = r->object->sources; link != NULL; link = link->next_to_target) {
        if (mwi_fbx_is_texture(link->source) && matches(link->property, names, vendor) &&
            !is_spurious(r, link)) {
            return link;
        }
    }
    return NULL;
}

mwi_texture_map mwi_fbx_input_map(mwi_fbx_material_reader *r, mwi_fbx_input input) {
    for (const char *names = r->shader->inputs[input].map; names != NULL;
         names = next_name(names)) {
        const mwi_fbx_link *link = find_link(r, names);
        r->used[input] = link != NULL ? link : r->used[input];
        if (link != NULL && is_switched_on(r, names)) {
            const mwi_fbx_map map = mwi_fbx_find_map(r->im, link->source);
            r->lost[input] = map.bitmap == MW_NONE;
            return r->lost[input] ? mwi_texture_map_of(MW_NONE) : mwi_fbx_place_texture(r, map);
        }
    }
    return mwi_texture_map_of(MW_NONE);
}
