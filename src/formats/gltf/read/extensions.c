/* Which extensions a document uses. Files do not always declare them, and ours must. */
#include "formats/gltf/read/reader.h"

#define FAMILY "KHR_materials_"

/* Where an extension may stand: the key of its object, or of the list that holds its object. */
typedef struct home {
    const char *extension;
    const char *owner;
    bool in_root;
} home;

static const home homes[] = {
    {MWI_ANIMATION_POINTER, "target", false},
    {MWI_LIGHTS, "nodes", true},
    {MWI_QUANTIZATION, NULL, false},
    {MWI_UNLIT, "materials", false},
    {MWI_VARIANTS, "primitives", true},
    {"EXT_texture_webp", "textures", false},
    {FAMILY "anisotropy", "materials", false},
    {FAMILY "clearcoat", "materials", false},
    {FAMILY "dispersion", "materials", false},
    {FAMILY "emissive_strength", "materials", false},
    {FAMILY "ior", "materials", false},
    {FAMILY "iridescence", "materials", false},
    {FAMILY "pbrSpecularGlossiness", "materials", false},
    {FAMILY "sheen", "materials", false},
    {FAMILY "specular", "materials", false},
    {FAMILY "transmission", "materials", false},
    {FAMILY "volume", "materials", false},
};

/* Returns the name as the scene holds it, or NULL. */
static const char *declare(mwi_gltf_reader *r, mwi_json_value *name, bool required) {
    for (size_t i = 0; i < r->scene->extension_count && !required; i++) {
        if (mwi_json_equals(&r->json, name, r->scene->extensions[i].name)) {
            return r->scene->extensions[i].name;
        }
    }
    const char *text = mwi_json_string(&r->json, name, r->scene->arena);
    if (text == NULL || !mwi_scene_declare(r->job, r->scene, text, required)) {
        return NULL;
    }
    if (!mwi_gltf_is_understood(text)) {
        r->layout->pinned = true;
        if (required) {
            mwi_json_warn(&r->json, name, "unknown-extension-required",
                          "the file requires %s, which is passed on but not understood", text);
        }
    }
    return text;
}

/* A texture transform belongs to a reference to a texture, whatever that is called. */
static bool is_at_home(mwi_gltf_reader *r, const char *extension, mwi_json_value *object,
                       const mwi_json_value *owner) {
    if (strcmp(extension, MWI_TEXTURE_TRANSFORM) == 0) {
        return mwi_json_peek(&r->json, object, "index") != NULL;
    }
    for (size_t i = 0; i < MWI_COUNT(homes); i++) {
        if (strcmp(extension, homes[i].extension) == 0) {
            return object == r->root
                       ? homes[i].in_root
                       : homes[i].owner != NULL && mwi_json_equals(&r->json, owner, homes[i].owner);
        }
    }
    return true;
}

/* To the rest of the reader a null is absent, and what is taken is not passed on. */
static void drop(mwi_gltf_reader *r, mwi_json_value *value, const char *fault) {
    if (value->type != MWI_JSON_NULL) {
        mwi_json_warn(&r->json, value, "data-dropped", "%s, and was dropped", fault);
    }
    value->type = MWI_JSON_NULL;
    value->use = MWI_JSON_TAKEN;
}

/* Inside an extension that we do not understand, which is `foreign`, nothing is judged. */
static void search(mwi_gltf_reader *r, mwi_json_value *container, const mwi_json_value *owner,
                   bool foreign);

static void note_extensions(mwi_gltf_reader *r, mwi_json_value *extensions, mwi_json_value *object,
                            const mwi_json_value *owner, bool foreign) {
    MWI_JSON_EACH_KEY (key, extensions) {
        const char *name = declare(r, key, false);
        if (name == NULL) {
            return;
        }
        if (!foreign && key[1].type != MWI_JSON_OBJECT) {
            drop(r, key + 1, "is not an object");
        } else if (!foreign && !is_at_home(r, name, object, owner)) {
            drop(r, key + 1, "means nothing on this kind of object");
        } else if (key[1].type >= MWI_JSON_ARRAY) {
            search(r, key + 1, key, foreign || !mwi_gltf_is_understood(name));
        }
    }
}

/* The parser's nesting limit bounds the recursion. */
static void search(mwi_gltf_reader *r, mwi_json_value *container, const mwi_json_value *owner,
                   bool foreign) {
    if (container->type == MWI_JSON_ARRAY) {
        MWI_JSON_EACH (element, container) {
            if (element->type >= MWI_JSON_ARRAY) {
                search(r, element, owner, foreign);
            }
        }
        return;
    }
    MWI_JSON_EACH_KEY (key, container) {
        mwi_json_value *member = key + 1;
        if (!mwi_json_equals(&r->json, key, "extensions")) {
            if (member->type >= MWI_JSON_ARRAY && !mwi_json_equals(&r->json, key, "extras")) {
                search(r, member, key, foreign);
            }
        } else if (member->type == MWI_JSON_OBJECT) {
            note_extensions(r, member, container, owner, foreign);
        } else if (!foreign) {
            drop(r, member, "is not an object");
        }
    }
}

bool mwi_gltf_read_extension_names(mwi_gltf_reader *r) {
    mwi_json_value *used = mwi_gltf_list(r, r->root, "extensionsUsed");
    mwi_json_value *required = mwi_gltf_list(r, r->root, "extensionsRequired");
    MWI_JSON_EACH (name, used) {
        declare(r, name, false);
    }
    MWI_JSON_EACH (name, required) {
        declare(r, name, true);
    }
    search(r, r->root, NULL, false);
    return mwi_ok(r->job);
}
