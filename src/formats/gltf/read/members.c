/* The kinds of member that all glTF objects have. */
#include "base/number.h"
#include "formats/gltf/read/reader.h"

#include <inttypes.h>

mwi_json_value *mwi_gltf_list(mwi_gltf_reader *r, mwi_json_value *object, const char *key) {
    const uint64_t limit = r->job->ctx->opts.max_objects;
    mwi_json_value *list =
        mwi_json_expect(&r->json, mwi_json_take(&r->json, object, key), MWI_JSON_ARRAY);
    if (mwi_json_count(list) > limit) {
        mwi_json_set_error(&r->json, list, MW_ERROR_LIMIT,
                           "has %zu items, and the limit is %" PRIu64, mwi_json_count(list), limit);
    }
    return mwi_ok(r->job) ? list : NULL;
}

bool mwi_gltf_read_each(mwi_gltf_reader *r, mwi_json_value *list, mwi_gltf_item_reader *read_item) {
    mw_index index = 0;
    MWI_JSON_EACH (item, list) {
        if (!mwi_ok(r->job) || mwi_json_expect(&r->json, item, MWI_JSON_OBJECT) == NULL) {
            break;
        }
        read_item(r, item, index++);
    }
    return mwi_ok(r->job);
}

mwi_json_value *mwi_gltf_extension(mwi_gltf_reader *r, mwi_json_value *object, const char *name) {
    return mwi_json_enter(&r->json, mwi_json_enter(&r->json, object, "extensions"), name);
}

mwi_json_value *mwi_gltf_spend_extension(mwi_gltf_reader *r, mwi_json_value *object,
                                         const char *name) {
    mwi_json_value *extensions = mwi_json_enter(&r->json, object, "extensions");
    return mwi_json_expect(&r->json, mwi_json_take(&r->json, extensions, name), MWI_JSON_OBJECT);
}

void mwi_gltf_drop(mwi_gltf_reader *r, mwi_json_value *value, const char *fault) {
    if (value->type != MWI_JSON_NULL) {
        mwi_json_warn(&r->json, value, "data-dropped", "%s, and was dropped", fault);
    }
    value->type = MWI_JSON_NULL;
    value->use = MWI_JSON_TAKEN;
}

void mwi_gltf_read_rest(mwi_gltf_reader *r, mwi_json_value *object, const char **name,
                        const char **json) {
    if (name != NULL) {
        *name = mwi_json_string(&r->json, mwi_json_take(&r->json, object, "name"), r->scene->arena);
    }
    *json = mwi_json_residue(&r->json, object, r->scene->arena);
}

mw_index mwi_gltf_index(mwi_gltf_reader *r, mwi_json_value *value, size_t count, const char *noun) {
    const uint64_t index = mwi_json_unsigned(&r->json, value, UINT64_MAX);
    if (index < count) {
        return (mw_index)index;
    }
    if (index != UINT64_MAX) {
        mwi_json_set_error(&r->json, value, MW_ERROR_MALFORMED,
                           "there is no %s %" PRIu64 ", of %zu in all", noun, index, count);
    }
    return MW_NONE;
}

mw_index mwi_gltf_link(mwi_gltf_reader *r, mwi_json_value *object, const char *key, mw_kind kind) {
    mwi_json_value *value = mwi_json_take(&r->json, object, key);
    if (value == NULL) {
        return MW_NONE;
    }
    return mwi_gltf_index(r, value, mw_scene_count(r->scene, kind), mwi_kind_noun(kind));
}

static double clamp_number(mwi_gltf_reader *r, const mwi_json_value *place, double number,
                           double low, double high) {
    const double clamped = mwi_clamp(number, low, high);
    if (clamped != number) {
        mwi_json_warn(&r->json, place, "value-mended", "%s is out of range, and became %s",
                      mwi_show(number).text, mwi_show(clamped).text);
    }
    return clamped;
}

double mwi_gltf_number(mwi_gltf_reader *r, mwi_json_value *object, const char *key, double fallback,
                       double low, double high) {
    mwi_json_value *value = mwi_json_take(&r->json, object, key);
    if (value == NULL) {
        return fallback;
    }
    return clamp_number(r, value, mwi_json_double(&r->json, value, fallback), low, high);
}

bool mwi_gltf_numbers(mwi_gltf_reader *r, mwi_json_value *object, const char *key, double *out,
                      size_t count, double low, double high) {
    mwi_json_value *list = mwi_json_take(&r->json, object, key);
    if (!mwi_json_doubles(&r->json, list, out, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        out[i] = clamp_number(r, list + 1 + i, out[i], low, high);
    }
    return true;
}

bool mwi_gltf_budget(mwi_gltf_reader *r, const mwi_json_value *place, uint64_t count, size_t size) {
    const mw_context_opts *limits = &r->job->ctx->opts;
    if (count > limits->max_elements) {
        mwi_json_set_error(&r->json, place, MW_ERROR_LIMIT,
                           "has %" PRIu64 " elements, and the limit is %" PRIu64, count,
                           limits->max_elements);
    } else if (!r->source->unbounded && !mwi_budget_take(r->job, count * size)) {
        mwi_json_set_error(&r->json, place, MW_ERROR_LIMIT,
                           "expands to %" PRIu64 " bytes, which passes the limit of %" PRIu64
                           " decoded bytes for one file",
                           count * size, limits->max_decoded_bytes);
    }
    return mwi_ok(r->job);
}

const double *mwi_gltf_read_weights(mwi_gltf_reader *r, mwi_json_value *object, size_t count) {
    mwi_json_value *list = mwi_gltf_list(r, object, "weights");
    if (mwi_json_count(list) == 0) {
        return NULL;
    }
    if (list->size != count) {
        mwi_json_warn(&r->json, list, "value-mended", "has %u weights for %zu morph targets",
                      list->size, count);
    }
    if (count == 0 || (count > list->size && !mwi_gltf_budget(r, list, count, sizeof(double)))) {
        return NULL;
    }
    double *weights = mwi_arena_alloc(r->job, r->scene->arena, count, sizeof *weights);
    size_t filled = 0;
    MWI_JSON_EACH (weight, list) {
        if (weights != NULL && filled < count) {
            weights[filled++] = mwi_json_double(&r->json, weight, 0);
        }
    }
    return weights;
}
