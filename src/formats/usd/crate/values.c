/* From a value rep to a value. */
#include "formats/usd/crate/crate.h"

#include "base/bytes.h"
#include "base/sizes.h"

#include <inttypes.h>
#include <math.h>

/* A stored value that is being read. */
typedef struct value_reader {
    mwi_crate *crate;
    mwi_crate_cursor in;
    unsigned depth; /* the number of values that it is inside */
    mwi_crate_extent extent;
    size_t skipped; /* the bytes within it that belong to the values that it holds */
} value_reader;

static bool read_member(value_reader *parent, uint64_t rep, mwi_usd_value *out);

void *mwi_crate_alloc(mwi_crate *crate, const mwi_crate_cursor *in, uint64_t count, size_t size) {
    return mwi_crate_charge(in, count, crate->job->ctx->opts.max_elements, size)
               ? mwi_arena_alloc(crate->job, crate->store->arena, (size_t)count, size)
               : NULL;
}

/* ---- Texts and paths ---- */

static bool is_text(mwi_crate_type type) {
    return type == MWI_CRATE_STRING || type == MWI_CRATE_TOKEN || type == MWI_CRATE_ASSET_PATH ||
           type == MWI_CRATE_PATH_EXPRESSION || type == MWI_CRATE_TOKEN_VECTOR ||
           type == MWI_CRATE_STRING_VECTOR;
}

static bool is_text_vector(mwi_crate_type type) {
    return type == MWI_CRATE_TOKEN_VECTOR || type == MWI_CRATE_STRING_VECTOR;
}

static bool look_up_texts(mwi_crate *crate, const mwi_crate_cursor *in, uint64_t rep,
                          const uint8_t *indices, uint64_t count, mwi_usd_value *out) {
    const mwi_crate_type type = mwi_crate_type_of(rep);
    const bool is_asset = type == MWI_CRATE_ASSET_PATH;
    /* An asset path is a token in a rep, and a string in an array. */
    const bool are_tokens = type == MWI_CRATE_TOKEN || type == MWI_CRATE_TOKEN_VECTOR ||
                            (is_asset && (rep & MWI_CRATE_IS_INLINED) != 0);
    mwi_usd_token *texts = mwi_crate_alloc(crate, in, count, sizeof(mwi_usd_token));
    for (size_t i = 0; texts != NULL && i < count && mwi_ok(crate->job); i++) {
        const uint32_t index = mwi_load_u32(indices + 4 * i);
        texts[i] = are_tokens ? mwi_crate_token_at(crate, in, index)
                              : mwi_crate_string_at(crate, in, index);
    }
    *out = (mwi_usd_value){
        .type = is_asset ? MWI_USD_ASSETS : MWI_USD_TEXTS,
        .is_array = (rep & MWI_CRATE_IS_ARRAY) != 0 || is_text_vector(type),
        .count = (size_t)count,
        .texts = texts,
    };
    return mwi_ok(crate->job);
}

static bool read_texts(mwi_crate *crate, mwi_crate_cursor *in, uint64_t rep, mwi_usd_value *out) {
    uint64_t count = 1;
    if (is_text_vector(mwi_crate_type_of(rep))) {
        count = mwi_crate_u64(in);
    } else if ((rep & MWI_CRATE_IS_ARRAY) != 0) {
        count = mwi_crate_array_count(crate, in);
    }
    const uint8_t *indices = mwi_crate_take(in, count, 4);
    return indices != NULL && look_up_texts(crate, in, rep, indices, count, out);
}

/* Relocates have two paths to an item. */
static bool read_paths(mwi_crate *crate, mwi_crate_cursor *in, size_t width, mwi_usd_value *out) {
    const size_t count = width * mwi_crate_count(in, 4 * width);
    const mwi_usd_path **paths = mwi_crate_alloc(crate, in, count, sizeof(const mwi_usd_path *));
    for (size_t i = 0; paths != NULL && i < count && mwi_ok(crate->job); i++) {
        paths[i] = mwi_crate_path_at(crate, in, mwi_crate_u32(in));
    }
    *out = (mwi_usd_value){.type = MWI_USD_PATHS, .is_array = true, .count = count, .paths = paths};
    return mwi_ok(crate->job);
}

/* ---- Values that hold values ---- */

uint64_t mwi_crate_nested_rep(mwi_crate_cursor *in) {
    const uint64_t distance = mwi_crate_u64(in); /* from its own start */
    if (distance < 8) {
        mwi_crate_set_error(in, MW_ERROR_MALFORMED, "%s overlaps itself", in->what);
    }
    mwi_crate_take(in, distance - 8, 1);
    return mwi_crate_u64(in);
}

static uint64_t nested_rep(value_reader *reader) {
    const size_t start = reader->in.at;
    const uint64_t rep = mwi_crate_nested_rep(&reader->in);
    reader->skipped += mwi_ok(reader->in.job) ? reader->in.at - start - 16 : 0;
    return rep;
}

/* A selection of variants has strings in place of nested values. */
static bool read_dictionary(value_reader *reader, bool of_strings, mwi_usd_value *out) {
    mwi_crate *crate = reader->crate;
    mwi_crate_cursor *in = &reader->in;
    const uint64_t string = MWI_CRATE_IS_INLINED | (uint64_t)MWI_CRATE_STRING << 48;
    const size_t count = mwi_crate_count(in, of_strings ? 8 : MWI_CRATE_SMALLEST_ENTRY);
    mwi_usd_entry *entries = mwi_crate_alloc(crate, in, count, sizeof *entries);
    for (size_t i = 0; entries != NULL && i < count && mwi_ok(crate->job); i++) {
        entries[i].name = mwi_crate_string_at(crate, in, mwi_crate_u32(in));
        const uint64_t rep = of_strings ? string | mwi_crate_u32(in) : nested_rep(reader);
        read_member(reader, rep, &entries[i].value);
    }
    *out = (mwi_usd_value){.type = MWI_USD_DICTIONARY, .count = count, .entries = entries};
    return mwi_ok(crate->job);
}

static const double *check_times(value_reader *reader, const mwi_usd_value *stored) {
    if (stored->type != MWI_USD_NUMBERS || stored->width != 1) {
        mwi_crate_set_error(&reader->in, MW_ERROR_MALFORMED, "the times of samples are no numbers");
        return NULL;
    }
    double *times = mwi_crate_alloc(reader->crate, &reader->in, stored->count, sizeof *times);
    if (times == NULL || !mwi_usd_read(reader->in.job, stored, MWI_USD_DOUBLE, times)) {
        return NULL;
    }
    for (size_t i = 0; i < stored->count; i++) {
        if (!isfinite(times[i]) || (i > 0 && times[i] <= times[i - 1])) {
            mwi_crate_set_error(&reader->in, MW_ERROR_MALFORMED, "the time of sample %zu is %s", i,
                                isfinite(times[i]) ? "not after the one before" : "not finite");
            return NULL;
        }
    }
    return times;
}

/* Most attributes share their times, which are checked and copied once. */
static const double *share_times(value_reader *reader, uint64_t rep, const mwi_usd_value *stored) {
    mwi_crate *crate = reader->crate;
    const mw_index index = mwi_map_get(&crate->known_by_rep, rep);
    if (index == MW_NONE) {
        return check_times(reader, stored);
    }
    if (crate->known.items[index].times == NULL) {
        crate->known.items[index].times = check_times(reader, stored);
    }
    return crate->known.items[index].times;
}

static bool read_time_samples(value_reader *reader, mwi_usd_value *out) {
    mwi_crate_cursor *in = &reader->in;
    const uint64_t times_rep = nested_rep(reader);
    const uint64_t count = nested_rep(reader); /* it stands where a rep would */
    const uint8_t *reps = mwi_crate_take(in, count, 8);
    mwi_usd_value stored = {0};
    if (reps == NULL || !read_member(reader, times_rep, &stored)) {
        return false;
    }
    if (stored.count != count) {
        return mwi_crate_malformed(in, "%" PRIu64 " samples have %zu times", count, stored.count);
    }
    const double *times = share_times(reader, times_rep, &stored);
    mwi_usd_value *samples = mwi_crate_alloc(reader->crate, in, count, sizeof *samples);
    for (size_t i = 0; samples != NULL && i < count && mwi_ok(in->job); i++) {
        read_member(reader, mwi_load_u64(reps + 8 * i), &samples[i]);
    }
    *out = (mwi_usd_value){
        .type = MWI_USD_TIME_SAMPLES, .count = (size_t)count, .times = times, .samples = samples};
    return mwi_ok(in->job);
}

/* ---- Any value ---- */

static bool read_stored(value_reader *reader, uint64_t rep, mwi_usd_value *out) {
    mwi_crate *crate = reader->crate;
    const mwi_crate_type type = mwi_crate_type_of(rep);
    if (mwi_crate_is_numeric(type)) {
        return mwi_crate_stored_numbers(crate, &reader->in, rep, out);
    }
    if (is_text(type)) {
        return read_texts(crate, &reader->in, rep, out);
    }
    if ((type >= MWI_CRATE_TOKEN_LIST_OP && type <= MWI_CRATE_UINT64_LIST_OP) ||
        type == MWI_CRATE_PAYLOAD_LIST_OP || type == MWI_CRATE_PAYLOAD) {
        return mwi_crate_read_list_op(crate, &reader->in, type, out);
    }
    switch (type) {
    case MWI_CRATE_DICTIONARY:
    case MWI_CRATE_VARIANT_SELECTION_MAP:
        return read_dictionary(reader, type != MWI_CRATE_DICTIONARY, out);
    case MWI_CRATE_PATH_VECTOR:
    case MWI_CRATE_RELOCATES:
        return read_paths(crate, &reader->in, type == MWI_CRATE_RELOCATES ? 2 : 1, out);
    case MWI_CRATE_TIME_SAMPLES:
        return read_time_samples(reader, out);
    case MWI_CRATE_VALUE:
    case MWI_CRATE_UNREGISTERED_VALUE:
        return read_member(reader, nested_rep(reader), out);
    default:
        return true;
    }
}

/* This includes an empty array, whose payload is 0. */
static bool read_inlined(mwi_crate *crate, const mwi_crate_cursor *from, uint64_t rep,
                         mwi_usd_value *out) {
    const mwi_crate_type type = mwi_crate_type_of(rep);
    if (mwi_crate_is_numeric(type)) {
        return mwi_crate_inlined_numbers(crate, rep, out);
    }
    if (is_text(type)) {
        const bool is_empty = (rep & MWI_CRATE_IS_ARRAY) != 0 || is_text_vector(type);
        return look_up_texts(crate, from, rep, (const uint8_t *)&rep, is_empty ? 0 : 1, out);
    }
    if (type == MWI_CRATE_DICTIONARY) {
        out->type = MWI_USD_DICTIONARY;
    }
    return true;
}

static bool check_extent(const value_reader *reader, mwi_crate_extent extent) {
    const uint64_t most = reader->in.job->ctx->opts.max_objects;
    if (reader->depth + extent.depth > MWI_USD_MAX_VALUE_DEPTH) {
        mwi_crate_set_error(&reader->in, MW_ERROR_LIMIT, "values nest past the limit of %d",
                            MWI_USD_MAX_VALUE_DEPTH);
    } else if (extent.values > most) {
        mwi_crate_set_error(&reader->in, MW_ERROR_LIMIT,
                            "a value holds more than the limit of %" PRIu64 " others", most);
    }
    return mwi_ok(reader->in.job);
}

/* Reads a stored value the first time that it is met. Values that overlapped could take time by the
 * square of the file's size, so they may not add up to much more than it. */
static bool read_once(const value_reader *parent, uint64_t rep, mwi_crate_known_value *out) {
    mwi_crate *crate = parent->crate;
    const mw_index index = mwi_map_get(&crate->known_by_rep, rep);
    if (index != MW_NONE) {
        *out = crate->known.items[index];
        return true;
    }
    const char *what = (rep & MWI_CRATE_IS_ARRAY) != 0 ? "an array" : "a value";
    value_reader reader = {
        .crate = crate,
        .in = mwi_crate_seek(&parent->in, mwi_crate_payload(rep), what),
        .depth = parent->depth + 1,
    };
    if (!check_extent(parent, (mwi_crate_extent){0}) || !read_stored(&reader, rep, &out->value)) {
        return false;
    }
    out->extent = reader.extent;
    crate->value_bytes += reader.in.at - reader.in.start - reader.skipped;
    if (crate->value_bytes / 2 > crate->layer->bytes.size) {
        return mwi_crate_malformed(&reader.in, "%s overlaps others", what);
    }
    return mwi_map_set(crate->job, &crate->known_by_rep, rep, (mw_index)crate->known.count) &&
           MWI_ADD(crate->job, &crate->known, *out);
}

static bool read_member(value_reader *parent, uint64_t rep, mwi_usd_value *out) {
    mwi_crate *crate = parent->crate;
    const mwi_crate_type type = mwi_crate_type_of(rep);
    mwi_crate_known_value member = {.value.type = MWI_USD_OPAQUE};
    if (type == MWI_CRATE_VALUE_BLOCK) {
        member.value.type = MWI_USD_BLOCKED;
    } else if (type >= MWI_CRATE_TYPE_COUNT && crate->version <= MWI_CRATE_NEWEST) {
        return mwi_crate_malformed(&parent->in, "a value has the unknown type %d", (int)type);
    } else if ((rep & MWI_CRATE_IS_ARRAY_EDIT) != 0 || type == MWI_CRATE_ANIMATION_BLOCK) {
        const char *feature =
            type == MWI_CRATE_ANIMATION_BLOCK ? "an AnimationBlock" : "an array edit";
        mwi_warn_as(crate->job, "feature-dropped", feature, "%s: %s was ignored",
                    mwi_usd_show(crate->owner).text, feature);
    } else if ((rep & MWI_CRATE_IS_INLINED) != 0 || mwi_crate_payload(rep) == 0) {
        read_inlined(crate, &parent->in, rep, &member.value);
    } else if (mwi_crate_is_numeric(type) && type != MWI_CRATE_DOUBLE_VECTOR &&
               (rep & MWI_CRATE_IS_ARRAY) == 0) {
        /* Most values are these, and reading one again costs less than finding it. */
        mwi_crate_cursor in = mwi_crate_seek(&parent->in, mwi_crate_payload(rep), "a value");
        mwi_crate_stored_numbers(crate, &in, rep, &member.value);
    } else {
        read_once(parent, rep, &member);
    }
    *out = member.value;
    parent->extent.values += 1 + member.extent.values;
    parent->extent.depth = (unsigned)mwi_max(parent->extent.depth, 1 + member.extent.depth);
    return check_extent(parent, (mwi_crate_extent){parent->extent.values, member.extent.depth});
}

bool mwi_crate_read_value(mwi_crate *crate, uint64_t rep, mwi_usd_value *out) {
    value_reader field = {.crate = crate, .in = crate->fields_place};
    return read_member(&field, rep, out);
}
