/* A node's name and extras. */
#include "formats/usd/importer.h"

#include "base/json_writer.h"

#define USER_PREFIX "userProperties:"

enum {
    MAX_ELEMENTS = 1024 /* of an array in extras */
};

/* A prim's name has to be an identifier, so exporters keep the artist's beside it. */
const char *mwi_usd_name_of(const mwi_usd_prim *prim) {
    const char *name = mwi_usd_text(mwi_usd_prim_field(prim, MWI_USD_FIELD_DISPLAY_NAME));
    if (name == NULL) {
        name = mwi_usd_text(mwi_usd_value_of(prim, USER_PREFIX "blender:object_name"));
    }
    return name != NULL && name[0] != '\0' ? name : prim->name;
}

static bool put_numbers(mwi_json_writer *writer, const char *key, const mwi_usd_value *value,
                        bool are_flags) {
    mwi_job *job = writer->text.job;
    const size_t count = value->count * value->width;
    double *numbers = mwi_alloc(job, count, sizeof *numbers);
    const bool sound = numbers != NULL && mwi_usd_read(job, value, MWI_USD_DOUBLE, numbers) &&
                       mwi_all_finite(numbers, count);
    if (sound && (value->is_array || count != 1)) {
        mwi_json_put_doubles(writer, key, numbers, count);
    } else if (sound && are_flags) {
        mwi_json_put_bool(writer, key, numbers[0] != 0);
    } else if (sound) {
        mwi_json_put_double(writer, key, numbers[0]);
    }
    mwi_free(job->ctx, numbers);
    return sound;
}

static void put_texts(mwi_json_writer *writer, const char *key, const mwi_usd_value *value) {
    if (!value->is_array) {
        mwi_json_put_string(writer, key, mwi_usd_text(value));
        return;
    }
    mwi_json_open_array(writer, key);
    for (size_t i = 0; i < value->count; i++) {
        mwi_json_put_string(writer, NULL, value->texts[i]);
    }
    mwi_json_close(writer);
}

/* False if JSON has no place for its value. */
static bool put_property(mwi_json_writer *writer, const mwi_usd_prim *prim, const char *name) {
    const char *key = name + strlen(USER_PREFIX);
    const mwi_usd_value *value = mwi_usd_value_of(prim, name);
    if (value == NULL || mwi_starts_with(key, "blender:")) {
        return true;
    }
    if (value->count > MAX_ELEMENTS) {
        return false;
    }
    if (value->type == MWI_USD_TEXTS || value->type == MWI_USD_ASSETS) {
        put_texts(writer, key, value);
        return true;
    }
    const char *type = mwi_usd_text(mwi_usd_property_field(prim, name, MWI_USD_FIELD_TYPE_NAME));
    return value->type == MWI_USD_NUMBERS &&
           put_numbers(writer, key, value, mwi_same_string(type, "bool"));
}

bool mwi_usd_add_extras(mwi_usd_importer *im, const mwi_usd_prim *prim, mw_index node) {
    mwi_usd_token_list names = {0};
    if (mwi_usd_property_names(im->job, prim, USER_PREFIX, &names) && names.count > 0) {
        mwi_json_writer writer;
        mwi_json_writer_init(&writer, im->job, false);
        mwi_json_open_object(&writer, NULL);
        mwi_json_maybe_object(&writer, "extras");
        for (size_t i = 0; i < names.count; i++) {
            if (!put_property(&writer, prim, names.items[i])) {
                mwi_warn(im->job, "feature-dropped", "%s: the property \"%.80s\" was left out",
                         mwi_usd_show(prim->path).text, names.items[i]);
            }
        }
        mwi_json_close_many(&writer, 2);
        const size_t size = writer.text.bytes.count;
        if (size > strlen("{}") && mwi_usd_budget(im->job, prim, 1, size)) {
            im->scene->nodes.items[node].json =
                mwi_arena_string(im->job, im->scene->arena, mwi_text_string(&writer.text));
        }
        mwi_json_writer_free(&writer);
    }
    mwi_free(im->job->ctx, names.items);
    return mwi_ok(im->job);
}
