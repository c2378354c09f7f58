/* Walks a document by the schema's tables: types, ranges, indices and extensions. */
#include "check/gltf_schema.h"

#include "base/number.h"

#include <math.h>

typedef struct walker {
    mwi_gltf_checker *c;
    mwi_material_needs material; /* of the one being walked */
    mwi_map seen;                /* an index, to the last array that held it */
} walker;

static void check_object(walker *w, mwi_json_value *object, const mwi_object_schema *schema);

/* Unlike mwi_json_peek, this finds a null, which is a value of the wrong type. */
static mwi_json_value *find(const mwi_gltf_checker *c, mwi_json_value *object, const char *name) {
    mwi_json_value *found = NULL;
    MWI_JSON_EACH_KEY (key, object) {
        found = mwi_json_equals(&c->json, key, name) ? key + 1 : found;
    }
    return found;
}

/* Leaves a null in the value's place. Its span still skips what it held. */
static void discard(mwi_json_value *value) {
    value->type = MWI_JSON_NULL;
}

static bool has_type(mwi_gltf_checker *c, const mwi_json_value *value, mwi_json_type type,
                     const char *code) {
    static const char *const names[] = {"null",     "true or false", "a number",
                                        "a string", "an array",      "an object"};
    if (value->type != type) {
        mwi_rule_broken(c, value, code, "must be %s, but is %s", names[type], names[value->type]);
    }
    return value->type == type;
}

static bool has_items(mwi_gltf_checker *c, const mwi_json_value *container) {
    if (container->size == 0) {
        mwi_rule_broken(c, container, "EMPTY_ENTITY", "must not be empty");
    }
    return container->size > 0;
}

/* `type_code` is for a fraction. */
static bool check_index(mwi_gltf_checker *c, const mwi_json_value *value, mwi_gltf_list_id list,
                        const char *type_code) {
    const double index = mwi_rule_value(c, value, 0);
    if (index < 0 || index != floor(index)) {
        mwi_rule_broken(c, value, index != floor(index) ? type_code : "INVALID_INDEX",
                        "%s is not an index", mwi_rule_spell(index).text);
        return false;
    }
    if (index >= (double)c->lists[list].count) {
        mwi_rule_broken(c, value, "UNRESOLVED_REFERENCE", "refers to item %s of a list of %zu",
                        mwi_rule_spell(index).text, c->lists[list].count);
        return false;
    }
    return true;
}

static bool check_number(mwi_gltf_checker *c, const mwi_json_value *value,
                         const mwi_member_schema *member) {
    const double number = mwi_rule_value(c, value, 0);
    if (member->type == MWI_MEMBER_INTEGER && number != floor(number)) {
        mwi_rule_broken(c, value, "TYPE_MISMATCH", "must be a whole number, but is %s",
                        mwi_rule_spell(number).text);
        return false;
    }
    if (number >= member->low && number <= member->high) {
        return true;
    }
    const bool positive = number <= 0 && member->low > 0 && member->low < 1;
    const double limit = number > member->high ? member->high : member->low;
    mwi_rule_broken(c, value, "VALUE_NOT_IN_RANGE", "is %s, but must be %s %s",
                    mwi_rule_spell(number).text,
                    positive ? "more than" : (number > limit ? "at most" : "at least"),
                    mwi_rule_spell(positive ? 0 : limit).text);
    return false;
}

static bool check_index_map(mwi_gltf_checker *c, mwi_json_value *map, mwi_gltf_list_id list) {
    MWI_JSON_EACH_KEY (key, map) {
        if (!has_type(c, key + 1, MWI_JSON_NUMBER, "INVALID_INDEX") ||
            !check_index(c, key + 1, list, "INVALID_INDEX")) {
            discard(key + 1);
        }
    }
    return has_items(c, map);
}

static bool check_value(walker *w, mwi_json_value *value, const mwi_member_schema *member) {
    static const mwi_json_type types[] = {MWI_JSON_BOOLEAN, MWI_JSON_STRING, MWI_JSON_NUMBER,
                                          MWI_JSON_NUMBER,  MWI_JSON_NUMBER, MWI_JSON_OBJECT,
                                          MWI_JSON_OBJECT};
    const char *code = "TYPE_MISMATCH";
    if (member->array && !member->top_level) {
        code = member->type == MWI_MEMBER_INDEX ? "INVALID_INDEX" : "ARRAY_TYPE_MISMATCH";
    }
    if (!has_type(w->c, value, types[member->type], code)) {
        return false;
    }
    switch (member->type) {
    case MWI_MEMBER_NUMBER:
    case MWI_MEMBER_INTEGER:
        return check_number(w->c, value, member);
    case MWI_MEMBER_INDEX:
        return check_index(w->c, value, member->list, code);
    case MWI_MEMBER_INDEX_MAP:
        return check_index_map(w->c, value, member->list);
    case MWI_MEMBER_OBJECT:
        check_object(w, value, member->object);
        return true;
    default:
        return true;
    }
}

static uint64_t hash_string(mwi_gltf_checker *c, const mwi_json_value *string) {
    const char *text = mwi_rule_string(c, string);
    return mwi_hash_bytes(text, strlen(text));
}

/* Every list of indices or of names in glTF is a set. */
static bool is_new(walker *w, const mwi_json_value *array, const mwi_json_value *item) {
    mwi_gltf_checker *c = w->c;
    const uint64_t key =
        item->type == MWI_JSON_STRING ? hash_string(c, item) : mwi_rule_index(c, item);
    if (mwi_map_get(&w->seen, key) == array->offset) {
        mwi_rule_broken(c, item, "DUPLICATE_ELEMENTS", "repeats an earlier item of the list");
        return false;
    }
    return mwi_map_set(c->job, &w->seen, key, array->offset);
}

/* One invalid item invalidates a list of numbers. Other lists keep their valid items. */
static bool check_array(walker *w, mwi_json_value *array, const mwi_member_schema *member) {
    mwi_gltf_checker *c = w->c;
    if (!has_type(c, array, MWI_JSON_ARRAY, "TYPE_MISMATCH") || !has_items(c, array)) {
        return false;
    }
    if (member->length > 0 && array->size != member->length) {
        mwi_rule_broken(c, array, "ARRAY_LENGTH_NOT_IN_LIST", "must have %zu numbers, but has %u",
                        member->length, array->size);
        return false;
    }
    const bool is_set = member->type == MWI_MEMBER_INDEX || member->type == MWI_MEMBER_STRING;
    bool usable = true;
    size_t index = 0;
    MWI_JSON_EACH (item, array) {
        if (!check_value(w, item, member) || (is_set && !is_new(w, array, item))) {
            discard(item);
            usable &= member->type != MWI_MEMBER_NUMBER;
        }
        if (member->object == &mwi_schema_material) {
            c->materials[index++] = w->material;
            w->material = (mwi_material_needs){0};
        }
    }
    return usable;
}

static void check_member(walker *w, mwi_json_value *object, const mwi_member_schema *member) {
    mwi_gltf_checker *c = w->c;
    mwi_json_value *value = find(c, object, member->name);
    bool good = true;
    if (value != NULL) {
        good = member->array ? check_array(w, value, member) : check_value(w, value, member);
        if (!good) {
            discard(value);
        } else if (member->needs != NULL && find(c, object, member->needs) == NULL) {
            mwi_rule_broken(c, value, "UNSATISFIED_DEPENDENCY", "needs \"%s\" beside it",
                            member->needs);
        }
    } else if (member->required) {
        mwi_rule_broken(c, object, "UNDEFINED_PROPERTY", "has no \"%s\"", member->name);
        good = false;
    }
    object->use = good ? object->use : MWI_JSON_TAKEN;
}

static void check_material_extension(walker *w, mwi_json_value *object, const char *name) {
    const mwi_extension_rule *rule = mwi_extension_find(name);
    for (const mwi_parameter_rule *p = rule->parameters; p != NULL && p->name != NULL; p++) {
        const mwi_member_schema member = {p->name, MWI_MEMBER_NUMBER,     p->low,
                                          p->high, .array = p->count > 1, .length = p->count};
        if (!mwi_parameter_is_infinite(p, mwi_rule_number(w->c, object, p->name, 1))) {
            check_member(w, object, &member);
        }
    }
    for (const mwi_slot_rule *slot = rule->slots; slot != NULL && slot->name != NULL; slot++) {
        const mwi_member_schema member = {slot->name, MWI_MEMBER_OBJECT,
                                          .object = &mwi_schema_slots[slot->strength]};
        check_member(w, object, &member);
    }
    w->material.tangents |= strcmp(name, "KHR_materials_anisotropy") == 0;
    static const mwi_member_schema none = {0};
    static const mwi_object_schema only_extensions = {.members = &none};
    check_object(w, object, &only_extensions);
}

/* False if later passes must not look at the extension. */
static bool check_extension(walker *w, const char *name, mwi_json_value *value,
                            const mwi_object_schema *owner) {
    mwi_gltf_checker *c = w->c;
    if (!has_type(c, value, MWI_JSON_OBJECT, "TYPE_MISMATCH")) {
        return false;
    }
    if (!mwi_rule_declares(c, name)) {
        mwi_rule_broken(c, value, "UNDECLARED_EXTENSION", "%.100s is not in extensionsUsed", name);
        return false;
    }
    bool known = false;
    for (const mwi_extension_schema *row = mwi_schema_extensions; row->name != NULL; row++) {
        const bool named = strcmp(row->name, name) == 0;
        known |= named;
        if (named && row->owner == owner) {
            if (row->object != NULL) {
                check_object(w, value, row->object);
            } else {
                check_material_extension(w, value, name);
            }
            return true;
        }
    }
    if (known) {
        mwi_rule_broken(c, value, "UNEXPECTED_EXTENSION_OBJECT",
                        "%s cannot extend this kind of object", name);
    }
    return false;
}

static void note_material_needs(walker *w, mwi_json_value *object,
                                const mwi_object_schema *schema) {
    const bool is_transform = schema == &mwi_schema_texture_transform;
    bool is_slot = false;
    for (size_t i = 0; i < MWI_COUNT(mwi_schema_slots); i++) {
        is_slot |= schema == &mwi_schema_slots[i];
    }
    if (is_slot || is_transform) {
        const uint64_t sets = mwi_rule_size(w->c, object, "texCoord") + 1;
        w->material.uv_sets = sets > w->material.uv_sets ? sets : w->material.uv_sets;
        w->material.tangents |= schema == &mwi_schema_slots[MWI_ANY_STRENGTH];
    } else if (schema == &mwi_schema_material) {
        w->material.has_normal_map = mwi_rule_member(w->c, object, "normalTexture") != NULL;
    }
}

/* The parser's nesting limit bounds the recursion. */
static void check_object(walker *w, mwi_json_value *object, const mwi_object_schema *schema) {
    mwi_gltf_checker *c = w->c;
    if (schema == &mwi_schema_animation) {
        mwi_rule_index_list(c, MWI_CLIP_SAMPLERS, mwi_rule_member(c, object, "samplers"));
    }
    for (const mwi_member_schema *member = schema->members; member->name != NULL; member++) {
        check_member(w, object, member);
    }
    mwi_json_value *extensions = find(c, object, "extensions");
    if (extensions != NULL && has_type(c, extensions, MWI_JSON_OBJECT, "TYPE_MISMATCH")) {
        MWI_JSON_EACH_KEY (key, extensions) {
            if (!check_extension(w, mwi_rule_string(c, key), key + 1, schema)) {
                discard(key + 1);
            }
        }
    }
    note_material_needs(w, object, schema);
    if (schema->check != NULL) {
        schema->check(c, object);
    }
}

static void check_declarations(walker *w) {
    static const mwi_member_schema used = {"extensionsUsed", MWI_MEMBER_STRING, .array = true};
    static const mwi_member_schema required = {"extensionsRequired", MWI_MEMBER_STRING,
                                               .array = true, .needs = "extensionsUsed"};
    mwi_gltf_checker *c = w->c;
    check_member(w, c->root, &used);
    check_member(w, c->root, &required);
    mwi_json_value *used_names = mwi_rule_member(c, c->root, used.name);
    mwi_json_value *required_names = mwi_rule_member(c, c->root, required.name);
    MWI_JSON_EACH (name, used_names) {
        mwi_map_set(c->job, &c->declared, hash_string(c, name), 0);
    }
    bool requires_quantization = false;
    MWI_JSON_EACH (name, required_names) {
        const char *text = mwi_rule_string(c, name);
        requires_quantization |= strcmp(text, MWI_QUANTIZATION) == 0;
        if (name->type == MWI_JSON_STRING && !mwi_rule_declares(c, text)) {
            mwi_rule_broken(c, name, "UNUSED_EXTENSION_REQUIRED",
                            "%.100s is required, but is not in extensionsUsed", text);
        }
    }
    if (mwi_rule_declares(c, MWI_QUANTIZATION) && !requires_quantization) {
        mwi_rule_broken(c, used_names, "NON_REQUIRED_EXTENSION",
                        MWI_QUANTIZATION " must be in extensionsRequired too");
    }
}

/* Reads "MAJOR.MINOR". False if it is absent or is something else. */
static bool read_version(mwi_gltf_checker *c, const mwi_json_value *value, uint64_t version[2]) {
    const char *text = mwi_rule_string(c, value);
    const char *end = text + strlen(text);
    const char *dot = mwi_read_unsigned(text, end, &version[0]);
    const bool valid =
        dot != NULL && *dot == '.' && mwi_read_unsigned(dot + 1, end, &version[1]) == end;
    if (value != NULL && !valid) {
        mwi_rule_broken(c, value, "PATTERN_MISMATCH", "\"%.40s\" is not a version like 2.0", text);
    }
    return valid;
}

/* False if the file is of another version, whose rules we do not know. */
static bool check_asset(walker *w) {
    static const mwi_member_schema member = {"asset", MWI_MEMBER_OBJECT,
                                             .object = &mwi_schema_asset, .required = true};
    mwi_gltf_checker *c = w->c;
    check_member(w, c->root, &member);
    mwi_json_value *asset = mwi_rule_member(c, c->root, "asset");
    const mwi_json_value *version_value = mwi_rule_member(c, asset, "version");
    const mwi_json_value *least_value = mwi_rule_member(c, asset, "minVersion");
    uint64_t version[2] = {0};
    uint64_t least[2] = {0};
    if (!read_version(c, version_value, version)) {
        return true;
    }
    if (read_version(c, least_value, least) &&
        (least[0] > version[0] || (least[0] == version[0] && least[1] > version[1]))) {
        mwi_rule_broken(c, least_value, "ASSET_MIN_VERSION_GREATER_THAN_VERSION",
                        "is later than the file's own version");
    }
    if (version[0] != 2) {
        mwi_rule_broken(c, version_value, "UNKNOWN_ASSET_MAJOR_VERSION", "is %.40s, not 2.x",
                        mwi_rule_string(c, version_value));
    }
    return version[0] == 2;
}

static void index_lists(mwi_gltf_checker *c) {
    /* The root's rows start with its lists, in the order of their enum. */
    for (int list = 0; list <= MWI_TEXTURES; list++) {
        mwi_rule_index_list(c, (mwi_gltf_list_id)list,
                            mwi_rule_member(c, c->root, mwi_schema_root.members[list].name));
    }
    mwi_rule_index_list(c, MWI_LIGHT_LIST,
                        mwi_rule_member(c, mwi_rule_extension(c, c->root, MWI_LIGHTS), "lights"));
    mwi_rule_index_list(
        c, MWI_VARIANT_LIST,
        mwi_rule_member(c, mwi_rule_extension(c, c->root, MWI_VARIANTS), "variants"));
    c->materials =
        mwi_arena_alloc(c->job, c->arena, c->lists[MWI_MATERIALS].count, sizeof *c->materials);
}

bool mwi_check_gltf_schema(mwi_gltf_checker *c) {
    if (!has_type(c, c->root, MWI_JSON_OBJECT, "TYPE_MISMATCH")) {
        return false;
    }
    walker w = {.c = c};
    index_lists(c);
    check_declarations(&w);
    const bool readable = mwi_ok(c->job) && check_asset(&w);
    if (readable) {
        check_object(&w, c->root, &mwi_schema_root);
    }
    mwi_map_free(c->job->ctx, &w.seen);
    return readable && mwi_ok(c->job);
}
