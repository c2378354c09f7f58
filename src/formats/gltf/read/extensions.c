/* Finds the extensions that a document uses, since files do not always declare them and the output
 * must. Drops known extensions that are malformed or on the wrong kind of object. */
#include "formats/gltf/read/reader.h"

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
    if (!mwi_extension_is_understood(text)) {
        r->layout->has_unknown_extension = true;
        if (required) {
            mwi_json_warn(&r->json, name, "unknown-extension-required",
                          "the file requires %s, which is passed on but not understood", text);
        }
    }
    return text;
}

static bool lacks(mwi_gltf_reader *r, mwi_json_value *body, const char *member) {
    const mwi_json_value *value = mwi_json_peek(&r->json, body, member);
    return value == NULL || (value->type == MWI_JSON_ARRAY && mwi_json_count(value) == 0);
}

/* What is wrong with the `body` of an extension on `object`, or NULL. */
static const char *find_fault(mwi_gltf_reader *r, const char *extension, mwi_json_value *body,
                              mwi_json_value *object, const mwi_json_value *owner) {
    const char *misplaced = "means nothing on this kind of object";
    if (body->type != MWI_JSON_OBJECT) {
        return "is not an object";
    }

    /* A texture transform belongs to a reference to a texture, whatever that is called. */
    if (strcmp(extension, MWI_TEXTURE_TRANSFORM) == 0) {
        return lacks(r, object, "index") ? misplaced : NULL;
    }
    const mwi_extension_rule *rule = mwi_extension_find(extension);
    if (rule->owner == NULL) {
        return NULL;
    }
    const char *member = object == r->root ? rule->root_member : rule->member;
    const bool allowed =
        object == r->root ? member != NULL
                          : rule->owner[0] != '\0' && mwi_json_equals(&r->json, owner, rule->owner);
    if (!allowed) {
        return misplaced;
    }
    return member != NULL && lacks(r, body, member) ? "has nothing in it" : NULL;
}

/* Nothing is checked inside an extension that is not understood, where `unknown` is true. */
static void search(mwi_gltf_reader *r, mwi_json_value *container, const mwi_json_value *owner,
                   bool unknown);

static void note_extensions(mwi_gltf_reader *r, mwi_json_value *extensions, mwi_json_value *object,
                            const mwi_json_value *owner, bool unknown) {
    MWI_JSON_EACH_KEY (key, extensions) {
        const char *name = declare(r, key, false);
        if (name == NULL) {
            return;
        }
        const char *fault = unknown ? NULL : find_fault(r, name, key + 1, object, owner);
        if (fault != NULL) {
            mwi_gltf_drop(r, key + 1, fault);
        } else if (key[1].type >= MWI_JSON_ARRAY) {
            search(r, key + 1, key, unknown || !mwi_extension_is_understood(name));
        }
    }
}

/* Every key of the file is tested, and its length rules out nearly all. */
static inline bool is_named(const mwi_gltf_reader *r, const mwi_json_value *key, const char *name) {
    return (key->escaped || key->size == strlen(name)) && mwi_json_equals(&r->json, key, name);
}

/* The parser's nesting limit bounds the recursion. */
static void search(mwi_gltf_reader *r, mwi_json_value *container, const mwi_json_value *owner,
                   bool unknown) {
    if (container->type == MWI_JSON_ARRAY) {
        MWI_JSON_EACH (element, container) {
            if (element->type >= MWI_JSON_ARRAY) {
                search(r, element, owner, unknown);
            }
        }
        return;
    }
    MWI_JSON_EACH_KEY (key, container) {
        mwi_json_value *member = key + 1;
        if (!is_named(r, key, "extensions")) {
            if (member->type >= MWI_JSON_ARRAY && !is_named(r, key, "extras")) {
                search(r, member, key, unknown);
            }
        } else if (member->type == MWI_JSON_OBJECT) {
            note_extensions(r, member, container, owner, unknown);
        } else if (!unknown) {
            mwi_gltf_drop(r, member, "is not an object");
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
