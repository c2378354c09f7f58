/* Typed values: texts, dictionaries and time samples. */
#include "formats/usd/text/parser.h"

#include "base/sizes.h"

#include <math.h>
#include <stdlib.h>

bool mwi_usda_push(mwi_usda_parser *parser, const void *item, size_t size) {
    if (parser->stack.capacity - parser->stack.count < size &&
        !MWI_RESERVE(parser->job, &parser->stack, size)) {
        return false;
    }
    memcpy(parser->stack.items + parser->stack.count, item, size);
    parser->stack.count += size;
    return true;
}

void *mwi_usda_pop(mwi_usda_parser *parser, size_t base) {
    const size_t size = parser->stack.count - base;
    parser->stack.count = base;
    return mwi_arena_copy(parser->job, parser->store->arena,
                          size > 0 ? parser->stack.items + base : NULL, size, 1);
}

/* ---- Types ---- */

#define TYPE(name, ...)                                                                            \
    {                                                                                              \
        (name), sizeof(name) - 1, {                                                                \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define NUMBERS(name, kind, count)                                                                 \
    TYPE(name, .type = MWI_USD_NUMBERS, .scalar = MWI_USD_##kind, .width = (count))
#define VECTORS(name, kind)                                                                        \
    NUMBERS(name, kind, 1), NUMBERS(name "2", kind, 2), NUMBERS(name "3", kind, 3),                \
        NUMBERS(name "4", kind, 4)
#define ROLE(name, count)                                                                          \
    NUMBERS(name "f", FLOAT, count), NUMBERS(name "d", DOUBLE, count),                             \
        NUMBERS(name "h", HALF, count)
#define QUATERNION(name, kind)                                                                     \
    TYPE(name, .type = MWI_USD_NUMBERS, .scalar = MWI_USD_##kind, .width = 4, .is_quaternion = true)
#define MATRIX(name, side)                                                                         \
    TYPE(name, .type = MWI_USD_NUMBERS, .scalar = MWI_USD_DOUBLE, .width = (side) * (side),        \
         .rows = (side))

static const struct {
    const char *name;
    size_t length;
    mwi_usda_type type;
} types[] = {
    TYPE("token", .type = MWI_USD_TEXTS),
    VECTORS("float", FLOAT),
    VECTORS("double", DOUBLE),
    VECTORS("int", INT32),
    MATRIX("matrix4d", 4),
    QUATERNION("quatf", FLOAT),
    TYPE("string", .type = MWI_USD_TEXTS),
    TYPE("asset", .type = MWI_USD_ASSETS),
    NUMBERS("bool", UINT8, 1),
    ROLE("point3", 3),
    ROLE("normal3", 3),
    ROLE("texCoord2", 2),
    ROLE("color3", 3),
    ROLE("color4", 4),
    ROLE("vector3", 3),
    ROLE("texCoord3", 3),
    VECTORS("half", HALF),
    QUATERNION("quatd", DOUBLE),
    QUATERNION("quath", HALF),
    MATRIX("matrix2d", 2),
    MATRIX("matrix3d", 3),
    MATRIX("frame4d", 4),
    NUMBERS("uchar", UINT8, 1),
    NUMBERS("uint", UINT32, 1),
    NUMBERS("int64", INT64, 1),
    NUMBERS("uint64", UINT64, 1),
    NUMBERS("timecode", DOUBLE, 1),
    TYPE("dictionary", .type = MWI_USD_DICTIONARY),
    TYPE("pathExpression", .type = MWI_USD_TEXTS),

    /* Names from before USD was published, which OpenUSD still reads. */
    ROLE("Vec2", 2),
    ROLE("Vec3", 3),
    ROLE("Vec4", 4),
    NUMBERS("Point", DOUBLE, 3),
    NUMBERS("PointFloat", FLOAT, 3),
    NUMBERS("Normal", DOUBLE, 3),
    NUMBERS("NormalFloat", FLOAT, 3),
    NUMBERS("Vector", DOUBLE, 3),
    NUMBERS("VectorFloat", FLOAT, 3),
    NUMBERS("Color", DOUBLE, 3),
    NUMBERS("ColorFloat", FLOAT, 3),
    NUMBERS("Vec2i", INT32, 2),
    NUMBERS("Vec3i", INT32, 3),
    NUMBERS("Vec4i", INT32, 4),
    QUATERNION("Quath", HALF),
    QUATERNION("Quatf", FLOAT),
    QUATERNION("Quatd", DOUBLE),
    MATRIX("Matrix2d", 2),
    MATRIX("Matrix3d", 3),
    MATRIX("Matrix4d", 4),
    MATRIX("Frame", 4),
    MATRIX("Transform", 4),
};

bool mwi_usda_read_type(mwi_usda_lexer *lexer, mwi_word name, mwi_usda_type *type) {
    *type = (mwi_usda_type){.type = MWI_USD_OPAQUE};
    for (size_t i = 0; i < MWI_COUNT(types); i++) {
        if (types[i].length == name.length && memcmp(types[i].name, name.text, name.length) == 0) {
            *type = types[i].type;
            break;
        }
    }
    type->is_array = mwi_usda_take(lexer, '[');
    return !type->is_array || mwi_usda_expect(lexer, ']');
}

/* ---- Values ---- */

static bool push_text(mwi_usda_parser *parser, mwi_usda_type type) {
    mwi_usda_lexer *lexer = &parser->lexer;
    /* OpenUSD also takes an asset path in quotes. */
    const bool is_asset = type.type == MWI_USD_ASSETS && !mwi_usda_at_string(lexer);
    const mwi_usd_token text = is_asset ? mwi_usda_asset(lexer) : mwi_usda_string(lexer);
    return text != NULL && mwi_usda_push(parser, &text, sizeof text);
}

static bool read_texts(mwi_usda_parser *parser, mwi_usda_type type, mwi_usd_value *value) {
    mwi_usda_lexer *lexer = &parser->lexer;
    const size_t base = parser->stack.count;
    if (!(type.is_array ? mwi_usda_expect(lexer, '[') : push_text(parser, type))) {
        return false;
    }
    while (type.is_array && !mwi_usda_take(lexer, ']')) {
        if (!push_text(parser, type) || !mwi_usda_end_item(lexer, ']')) {
            return false;
        }
    }
    value->count = (parser->stack.count - base) / sizeof(mwi_usd_token);
    value->texts = mwi_usda_pop(parser, base);
    return value->texts != NULL;
}

static bool read_value(mwi_usda_parser *parser, mwi_usda_type type, size_t depth,
                       mwi_usd_value *value);

static mwi_usd_token read_key(mwi_usda_parser *parser) {
    const mwi_word word = mwi_usda_word(&parser->lexer);
    return word.length > 0 ? mwi_usd_intern(parser->store, word.text, word.length)
                           : mwi_usda_string(&parser->lexer);
}

static bool push_entry(mwi_usda_parser *parser, size_t depth) {
    mwi_usda_lexer *lexer = &parser->lexer;
    const mwi_word type_name = mwi_usda_word(lexer);
    if (type_name.length == 0) {
        return mwi_usda_unexpected(lexer, "a type or '}'");
    }
    mwi_usda_type type;
    mwi_usd_entry entry = {0};
    if (mwi_usda_read_type(lexer, type_name, &type)) {
        entry.name = read_key(parser);
    }
    return entry.name != NULL && mwi_usda_expect(lexer, '=') &&
           read_value(parser, type, depth + 1, &entry.value) &&
           mwi_usda_push(parser, &entry, sizeof entry);
}

static bool read_dictionary(mwi_usda_parser *parser, size_t depth, mwi_usd_value *value) {
    mwi_usda_lexer *lexer = &parser->lexer;
    const size_t deepest =
        (size_t)mwi_min64(parser->job->ctx->opts.max_nesting, MWI_USD_MAX_VALUE_DEPTH);
    if (depth >= deepest) {
        return mwi_usda_fail(lexer, lexer->at, MW_ERROR_LIMIT,
                             "dictionaries are nested more than %zu deep", deepest);
    }
    const size_t base = parser->stack.count;
    if (!mwi_usda_expect(lexer, '{')) {
        return false;
    }
    while (!mwi_usda_take(lexer, '}')) {
        if (!mwi_usda_take(lexer, ';') && !push_entry(parser, depth)) {
            return false;
        }
    }
    value->count = (parser->stack.count - base) / sizeof(mwi_usd_entry);
    value->entries = mwi_usda_pop(parser, base);
    return value->entries != NULL;
}

static bool skip_feature(const mwi_usda_parser *parser, const char *feature) {
    mwi_warn_as(parser->job, "feature-dropped", feature, "%s: %s was ignored",
                mwi_usd_show(parser->spec->path).text, feature);
    return mwi_ok(parser->job);
}

static bool read_value(mwi_usda_parser *parser, mwi_usda_type type, size_t depth,
                       mwi_usd_value *value) {
    mwi_usda_lexer *lexer = &parser->lexer;
    *value = (mwi_usd_value){.type = MWI_USD_OPAQUE};
    if (mwi_usda_take_word(lexer, "None")) {
        value->type = MWI_USD_BLOCKED;
        return true;
    }
    if (mwi_usda_take_word(lexer, "AnimationBlock")) {
        return skip_feature(parser, "an AnimationBlock");
    }
    if (type.is_array && mwi_usda_take_word(lexer, "edit")) {
        return skip_feature(parser, "an array edit") && mwi_usda_skip_value(lexer);
    }
    if (type.type == MWI_USD_OPAQUE) {
        return mwi_usda_skip_value(lexer);
    }
    *value = (mwi_usd_value){.type = type.type,
                             .scalar = type.scalar,
                             .width = type.width,
                             .is_array = type.is_array,
                             .is_quaternion = type.is_quaternion};
    return type.type == MWI_USD_NUMBERS      ? mwi_usda_read_numbers(parser, type, value)
           : type.type == MWI_USD_DICTIONARY ? read_dictionary(parser, depth, value)
                                             : read_texts(parser, type, value);
}

bool mwi_usda_read_value(mwi_usda_parser *parser, mwi_usda_type type, mwi_usd_value *value) {
    return read_value(parser, type, 0, value);
}

/* ---- Time samples ---- */

typedef struct sample {
    double time;
    const char *place;
    mwi_usd_value value;
} sample;

static int compare_samples(const void *first, const void *second) {
    const sample *a = first;
    const sample *b = second;
    if (a->time != b->time) {
        return a->time < b->time ? -1 : 1;
    }
    return (a->place > b->place) - (a->place < b->place);
}

static bool push_sample(mwi_usda_parser *parser, mwi_usda_type type) {
    mwi_usda_lexer *lexer = &parser->lexer;
    sample read = {.place = lexer->at};
    if (!mwi_usda_real(lexer, &read.time)) {
        return false;
    }
    if (!isfinite(read.time)) {
        return mwi_usda_fail(lexer, read.place, MW_ERROR_MALFORMED,
                             "a sample's time is not finite");
    }
    return mwi_usda_expect(lexer, ':') && mwi_usda_read_value(parser, type, &read.value) &&
           (read.value.type == MWI_USD_OPAQUE || mwi_usda_push(parser, &read, sizeof read));
}

/* Samples may come in any order, and the last at a time counts. */
static bool keep_samples(mwi_usda_parser *parser, sample *read, size_t count,
                         mwi_usd_value *value) {
    double *times = mwi_arena_alloc(parser->job, parser->store->arena, count, sizeof *times);
    mwi_usd_value *kept = mwi_arena_alloc(parser->job, parser->store->arena, count, sizeof *kept);
    if (times == NULL || kept == NULL) {
        return false;
    }
    size_t sorted = 1;
    while (sorted < count && read[sorted - 1].time <= read[sorted].time) {
        sorted++;
    }
    if (sorted < count) {
        qsort(read, count, sizeof *read, compare_samples);
    }
    *value = (mwi_usd_value){.type = MWI_USD_TIME_SAMPLES, .times = times, .samples = kept};
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || read[i].time != read[i + 1].time) {
            times[value->count] = read[i].time;
            kept[value->count++] = read[i].value;
        }
    }
    return true;
}

/* No other list holds time samples, so they start the stack and are aligned. */
bool mwi_usda_read_samples(mwi_usda_parser *parser, mwi_usda_type type, mwi_usd_value *value) {
    mwi_usda_lexer *lexer = &parser->lexer;
    if (!mwi_usda_expect(lexer, '{')) {
        return false;
    }
    while (!mwi_usda_take(lexer, '}')) {
        if (!push_sample(parser, type) || !mwi_usda_end_item(lexer, '}')) {
            return false;
        }
    }
    const size_t count = parser->stack.count / sizeof(sample);
    parser->stack.count = 0;
    return keep_samples(parser, (void *)parser->stack.items, count, value);
}
