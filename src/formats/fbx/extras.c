/* User properties, which have a U among their flags, to glTF's extras. */
#include "base/json_writer.h"
#include "formats/fbx/importer.h"

typedef struct user_property {
    mwi_fbx_text name;
    mwi_fbx_text type;
    mwi_fbx_cursor values;
} user_property;

static bool has_flag(mwi_fbx_text flags, char flag) {
    return flags.size > 0 && memchr(flags.data, flag, flags.size) != NULL;
}

/* Exporters flag some of their own settings as the user's. */
static bool is_exporter_setting(const mwi_fbx_importer *im, const mwi_fbx_object *object,
                                mwi_fbx_text name) {
    static const char *const anywhere[] = {"currentUVSet", "lockInfluenceWeights", "filmboxTypeID",
                                           "MaxHandle", "mrFGIllumMode"};
    static const char *const of_materials[] = {"Ambient",  "Diffuse",      "Emissive", "Opacity",
                                               "Specular", "Reflectivity", "Shininess"};
    static const char *const of_markers[] = {"Look", "Size"};
    return mwi_fbx_is_among(name, anywhere, MWI_COUNT(anywhere)) ||
           mwi_fbx_starts_with(name, "mr displacement ") ||
           (object->class == MWI_FBX_MATERIAL &&
            mwi_fbx_is_among(name, of_materials, MWI_COUNT(of_materials))) ||
           (im->exporter == MWI_FBX_FROM_MOTIONBUILDER &&
            mwi_fbx_is_among(name, of_markers, MWI_COUNT(of_markers)));
}

/* Maya's notes and 3ds Max's text of properties are saved even when the user typed nothing. Max
 * adds a line of its own for each named UV set. */
static bool is_unused_text(const user_property *property) {
    if (!mwi_fbx_is(property->name, "notes") && !mwi_fbx_is(property->name, "UDP3DSMAX")) {
        return false;
    }
    mwi_fbx_cursor ahead = property->values;
    const mwi_fbx_value value = mwi_fbx_next(&ahead);
    bool in_own_line = false;
    for (size_t i = 0; i < value.text.size; i++) {
        const mwi_fbx_text rest = {value.text.data + i, value.text.size - i};
        if (mwi_fbx_starts_with(rest, "&cr;") || mwi_fbx_starts_with(rest, "&lf;")) {
            in_own_line = false;
            i += 3;
        } else if (rest.data[0] == '\r' || rest.data[0] == '\n') {
            in_own_line = false;
        } else if (mwi_fbx_starts_with(rest, "MapChannel:")) {
            in_own_line = true;
        } else if (!in_own_line && rest.data[0] != ' ' && rest.data[0] != '\t') {
            return false;
        }
    }
    return value.kind == MWI_FBX_TEXT;
}

/* False for a property that is not the user's. H marks one that the user never saw. */
static bool read_property(const mwi_fbx_importer *im, const mwi_fbx_object *object,
                          const mwi_fbx_record *record, user_property *property) {
    property->name = mwi_fbx_property_name(&im->tree, record, &property->values);
    property->type = mwi_fbx_next(&property->values).text;
    if (mwi_fbx_is_named(record, "P")) {
        mwi_fbx_next(&property->values); /* a label, which version 6 lacks */
    }
    const mwi_fbx_text flags = mwi_fbx_next(&property->values).text;
    return has_flag(flags, 'U') && !has_flag(flags, 'H') &&
           !is_exporter_setting(im, object, property->name) && !is_unused_text(property);
}

/* A single number is followed by its limits, so only the type says how many there are. */
static bool is_vector(mwi_fbx_text type) {
    return mwi_fbx_starts_with(type, "Vector") || mwi_fbx_starts_with(type, "Color") ||
           mwi_fbx_starts_with(type, "Lcl ") || mwi_fbx_starts_with(type, "matrix");
}

/* An enumeration's labels are separated by tildes. Empty if there is none for this value. */
static mwi_fbx_text find_label(mwi_fbx_text labels, double value) {
    size_t start = 0;
    size_t number = 0;
    for (size_t i = 0; labels.size > 0 && i <= labels.size; i++) {
        if (i < labels.size && labels.data[i] != '~') {
            continue;
        }
        if ((double)number++ == value) {
            return (mwi_fbx_text){labels.data + start, i - start};
        }
        start = i + 1;
    }
    return (mwi_fbx_text){0};
}

static void put_text(const mwi_fbx_importer *im, mwi_json_writer *writer, const char *key,
                     mwi_fbx_text text) {
    mwi_json_put_string(writer, key, text.size > 0 ? mwi_fbx_name(im, text) : "");
}

/* False when JSON cannot hold them. */
static bool put_numbers(const mwi_fbx_importer *im, mwi_json_writer *writer, const char *key,
                        user_property *property) {
    double numbers[16] = {0};
    size_t count = 0;
    mwi_fbx_value value = mwi_fbx_next(&property->values);
    for (; value.kind == MWI_FBX_NUMBER && count < MWI_COUNT(numbers); count++) {
        numbers[count] = value.number;
        value = mwi_fbx_next(&property->values);
    }
    const mwi_fbx_text type = property->type;
    if (mwi_fbx_is(type, "Blob") || !mwi_all_finite(numbers, is_vector(type) ? count : 1)) {
        return false;
    }
    const bool is_enum = mwi_fbx_is(type, "Enum") || mwi_fbx_is(type, "enum");
    const mwi_fbx_text label = is_enum ? find_label(value.text, numbers[0]) : (mwi_fbx_text){0};
    if (is_vector(type)) {
        mwi_json_put_doubles(writer, key, numbers, count);
    } else if (mwi_fbx_is(type, "Bool") || mwi_fbx_is(type, "bool")) {
        mwi_json_put_bool(writer, key, numbers[0] != 0);
    } else if (label.size > 0) {
        put_text(im, writer, key, label);
    } else {
        mwi_json_put_double(writer, key, numbers[0]);
    }
    return true;
}

/* Blender writes the address of a group of properties in place of its contents. */
static void put_property(const mwi_fbx_importer *im, mwi_json_writer *writer,
                         const mwi_fbx_record *record, user_property *property) {
    mwi_fbx_cursor ahead = property->values;
    const mwi_fbx_value first = mwi_fbx_next(&ahead);
    const char *key = mwi_name_or_empty(mwi_fbx_name(im, property->name));
    if (first.kind == MWI_FBX_TEXT && !mwi_fbx_starts_with(first.text, "<bpy id prop")) {
        put_text(im, writer, key, first.text);
    } else if (first.kind == MWI_FBX_NUMBER && !put_numbers(im, writer, key, property)) {
        mwi_fbx_warn(im->job, &im->tree, record, "feature-dropped",
                     "the user property \"%.*s\" is binary or not finite, and was left out",
                     MWI_FBX_SHOW(property->name));
    }
}

static uint64_t key_of(const user_property *property) {
    return mwi_hash_bytes(property->name.data, property->name.size);
}

static void put_extras(const mwi_fbx_importer *im, const mwi_fbx_object *object,
                       const mwi_map *last_by_name, const char **json) {
    mwi_json_writer writer;
    mwi_json_writer_init(&writer, im->job, false);
    mwi_json_open_merged(&writer, NULL, *json);
    mwi_json_maybe_object(&writer, "extras");
    MWI_FBX_EACH (record, object->properties) {
        user_property property;
        if (read_property(im, object, record, &property) &&
            mwi_map_get(last_by_name, key_of(&property)) == (size_t)(record - object->properties)) {
            put_property(im, &writer, record, &property);
        }
    }
    mwi_json_close_many(&writer, 2);
    if (mwi_ok(im->job) && strcmp(mwi_text_string(&writer.text), "{}") != 0) {
        *json = mwi_arena_string(im->job, im->scene->arena, mwi_text_string(&writer.text));
    }
    mwi_json_writer_free(&writer);
}

bool mwi_fbx_has_user_properties(const mwi_fbx_importer *im, const mwi_fbx_object *object) {
    MWI_FBX_EACH (record, object->properties) {
        user_property property;
        if (read_property(im, object, record, &property)) {
            return true;
        }
    }
    return false;
}

void mwi_fbx_add_extras(const mwi_fbx_importer *im, const mwi_fbx_object *object,
                        const char **json) {
    mwi_map last_by_name = {0};
    MWI_FBX_EACH (record, object->properties) {
        user_property property;
        if (read_property(im, object, record, &property)) {
            mwi_map_set(im->job, &last_by_name, key_of(&property),
                        (mw_index)(record - object->properties));
        }
    }
    if (last_by_name.count > 0 && mwi_ok(im->job)) {
        put_extras(im, object, &last_by_name, json);
    }
    mwi_map_free(im->job->ctx, &last_by_name);
}

/* glTF has no record for a bone's or an empty's attribute, so its properties join the node's. */
bool mwi_fbx_read_node_extras(mwi_fbx_importer *im) {
    for (size_t i = 0; i < im->nodes.count && mwi_ok(im->job); i++) {
        const mwi_fbx_object *model = im->nodes.items[i].object;
        const char **json = &im->scene->nodes.items[i].json;
        MWI_FBX_EACH_SOURCE (link, model, MWI_FBX_OTHER) {
            if (mwi_fbx_is_named(link->source->record, "NodeAttribute")) {
                mwi_fbx_add_extras(im, link->source, json);
            }
        }
        if (im->nodes.items[i].has_user_properties) {
            mwi_fbx_add_extras(im, model, json);
        }
    }
    return mwi_ok(im->job);
}
