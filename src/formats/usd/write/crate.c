/* A document as a crate, USD's binary form: values first, then the tables that refer to them.
 * Equal values, fields and sets of fields are stored once. */
#include "formats/usd/write/document.h"

#if MWI_WITH_LZ4

#include "base/bytes.h"
#include "base/names.h"
#include "formats/usd/crate/format.h"

#include <lz4.h>

enum {
    SPECIFIER_DEF = 0,
    SPECIFIER_CLASS = 2,
    VARIABILITY_UNIFORM = 1
};

enum {
    CONTENTS_OFFSET_AT = 16,
    HASHED_BYTES = 4096 /* of a value, to find an equal one */
};

typedef MWI_LIST(uint32_t) integers;

typedef struct crate_writer {
    const mwi_usdw_document *document;
    mwi_job *job;
    mwi_text *file;

    mwi_names tokens;
    integers strings; /* tokens */
    integers field_names;
    MWI_LIST(uint64_t) field_values;
    integers field_sets; /* runs of fields */
    integers spec_field_sets;

    /* By hash. A match is compared before it is used. */
    mwi_map known_values; /* offsets */
    mwi_map known_fields;
    mwi_map known_field_sets;
} crate_writer;

static void put_u32(crate_writer *w, uint32_t value) {
    mwi_text_add(w->file, &value, sizeof value);
}

static void put_u64(crate_writer *w, uint64_t value) {
    mwi_text_add(w->file, &value, sizeof value);
}

static void patch_u64(crate_writer *w, size_t at, uint64_t value) {
    if (mwi_ok(w->job)) {
        memcpy(w->file->bytes.items + at, &value, sizeof value);
    }
}

/* Its size, a zero for "in one chunk", and an LZ4 block. */
static void put_compressed(crate_writer *w, const void *bytes, size_t size) {
    if (size > LZ4_MAX_INPUT_SIZE) {
        mwi_set_error(w->job, MW_ERROR_LIMIT, "an array of %zu bytes is too large for USDZ", size);
    }
    const int room = mwi_ok(w->job) ? LZ4_compressBound((int)size) : 0;
    char *out = mwi_text_reserve(w->file, sizeof(uint64_t) + 1 + (size_t)room);
    if (mwi_ok(w->job)) {
        char *chunk = out + sizeof(uint64_t);
        const uint64_t length =
            1 + (uint64_t)LZ4_compress_default(bytes, chunk + 1, (int)size, room);
        memcpy(out, &length, sizeof length);
        *chunk = 0;
        mwi_text_commit(w->file, chunk + length);
    }
}

/* Only small steps are counted, since others seldom repeat. */
static uint32_t commonest_step(const uint32_t *values, size_t count) {
    size_t tally[256] = {0};
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = values[i] - (i > 0 ? values[i - 1] : 0) + 128;
        tally[slot % 256] += slot < 256;
    }
    uint32_t best = 0;
    for (uint32_t slot = 1; slot < 256; slot++) {
        best = tally[slot] > tally[best] ? slot : best;
    }
    return best - 128;
}

/* The commonest step from one integer to the next; two bits for each step, which say that it is
 * that one or takes 1, 2 or 4 bytes; and those bytes. */
static void put_integers(crate_writer *w, const uint32_t *values, size_t count) {
    const size_t head = sizeof(uint32_t) + (count + 3) / 4;
    uint8_t *coded = mwi_ok(w->job) ? mwi_alloc(w->job, head / 4 + 1 + count, 4) : NULL;
    if (coded == NULL) {
        return;
    }
    const uint32_t common = commonest_step(values, count);
    memset(coded, 0, head);
    memcpy(coded, &common, sizeof common);
    size_t size = head;
    for (size_t i = 0; i < count; i++) {
        const uint32_t step = values[i] - (i > 0 ? values[i - 1] : 0);
        const unsigned code =
            step == common ? 0 : 1U + (step + 0x80 > 0xff) + (step + 0x8000 > 0xffff);
        coded[sizeof common + i / 4] |= (uint8_t)(code << (2 * (i % 4)));
        memcpy(coded + size, &step, sizeof step);
        size += (1U << code) / 2;
    }
    put_compressed(w, coded, size);
    mwi_free(w->job->ctx, coded);
}

static uint32_t token(crate_writer *w, const char *text) {
    mw_index index = mwi_names_get(&w->tokens, text);
    if (index == MW_NONE) {
        index = (mw_index)w->tokens.entries.count;
        mwi_names_add(w->job, &w->tokens, text, index);
    }
    return index;
}

static uint32_t string(crate_writer *w, const char *text) {
    const uint32_t index = token(w, text);
    MWI_ADD(w->job, &w->strings, index);
    return (uint32_t)w->strings.count - 1;
}

static uint64_t inline_value(unsigned type, uint32_t bits) {
    return MWI_CRATE_IS_INLINED | (uint64_t)type << 48 | bits;
}

/* Aligned, so that a reader can use arrays where they lie. */
static size_t begin_value(crate_writer *w) {
    const size_t size = w->file->bytes.count;
    mwi_text_repeat(w->file, 0, mwi_round_up(size, sizeof(uint64_t)) - size);
    return w->file->bytes.count;
}

/* Takes the bytes from `start` back if the file has them already. */
static uint64_t end_value(crate_writer *w, unsigned type, size_t start) {
    if (!mwi_ok(w->job)) {
        return 0;
    }
    const char *bytes = w->file->bytes.items;
    const size_t size = w->file->bytes.count - start;
    const uint64_t key =
        mwi_hash_mix(mwi_hash_bytes(bytes + start, mwi_min(size, HASHED_BYTES)), size);
    const mw_index known = mwi_map_get(&w->known_values, key);
    if (known != MW_NONE && known + size <= start &&
        memcmp(bytes + known, bytes + start, size) == 0) {
        w->file->bytes.count = start;
        start = known;
    } else if (start < MW_NONE) {
        mwi_map_set(w->job, &w->known_values, key, (mw_index)start);
    }
    return (uint64_t)type << 48 | start;
}

/* `value` is a half already. Scaled by 2^-112, a float has a half's exponent, subnormals too. */
static uint16_t half_bits(float value) {
    const float scaled = value * 0x1p-112F;
    const uint32_t bits = mwi_load_u32(&scaled);
    return (uint16_t)((bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff));
}

static void put_elements(crate_writer *w, mwi_usdw_type type, const void *elements, size_t count) {
    if (type == MWI_USDW_TOKEN) {
        for (size_t i = 0; i < count; i++) {
            put_u32(w, token(w, ((const char *const *)elements)[i]));
        }
    } else if (type == MWI_USDW_HALF3) {
        for (size_t i = 0; i < 3 * count; i++) {
            const uint16_t bits = half_bits(((const float *)elements)[i]);
            mwi_text_add(w->file, &bits, sizeof bits);
        }
    } else {
        mwi_text_add(w->file, elements, count * mwi_usdw_element_size(type));
    }
}

static uint64_t pack_single(crate_writer *w, mwi_usdw_type type, const void *element) {
    const mwi_usdw_type_row *row = &mwi_usdw_types[type];
    if (row->storage == MWI_USDW_TEXTS) {
        const char *text = *(const char *const *)element;
        return inline_value(row->crate_type,
                            type == MWI_USDW_STRING ? string(w, text) : token(w, text));
    }
    if (row->width == 1) {
        return inline_value(row->crate_type, mwi_load_u32(element));
    }
    const size_t start = begin_value(w);
    put_elements(w, type, element, 1);
    return end_value(w, row->crate_type, start);
}

static uint64_t pack(crate_writer *w, mwi_usdw_type type, const void *elements, size_t count) {
    if (count == MWI_USDW_SINGLE) {
        return pack_single(w, type, elements);
    }
    const bool compressed = type == MWI_USDW_INT && count >= MWI_CRATE_FEWEST_COMPRESSED;
    const size_t start = begin_value(w);
    put_u64(w, count);
    if (compressed) {
        put_integers(w, elements, count);
    } else {
        put_elements(w, type, elements, count);
    }
    return MWI_CRATE_IS_ARRAY | (compressed ? MWI_CRATE_IS_COMPRESSED : 0) |
           end_value(w, mwi_usdw_types[type].crate_type, start);
}

/* The rep of the times, then those of the values. Each part follows a jump, which here leads
 * only past itself because what the reps refer to comes earlier. */
static uint64_t pack_samples(crate_writer *w, const mwi_usdw_property_fields *attribute) {
    const size_t count = attribute->sample_count;
    uint64_t *reps = mwi_alloc(w->job, count, sizeof *reps);
    if (reps == NULL) {
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        reps[i] = pack(w, attribute->type, mwi_usdw_sample(attribute, i), attribute->count);
    }
    size_t start = begin_value(w);
    put_u64(w, count);
    mwi_text_add(w->file, attribute->time_codes, count * sizeof(double));
    const uint64_t times = end_value(w, MWI_CRATE_DOUBLE_VECTOR, start);
    start = begin_value(w);
    put_u64(w, sizeof(uint64_t));
    put_u64(w, times);
    put_u64(w, sizeof(uint64_t));
    put_u64(w, count);
    mwi_text_add(w->file, reps, count * sizeof *reps);
    mwi_free(w->job->ctx, reps);
    return end_value(w, MWI_CRATE_TIME_SAMPLES, start);
}

static void add_field(crate_writer *w, const char *name, uint64_t value) {
    const uint32_t name_token = token(w, name);
    const uint64_t key = mwi_hash_mix(mwi_hash_mix(0, value), name_token);
    mw_index field = mwi_map_get(&w->known_fields, key);
    if (!mwi_ok(w->job)) {
        return;
    }
    if (field == MW_NONE || w->field_names.items[field] != name_token ||
        w->field_values.items[field] != value) {
        field = (mw_index)w->field_names.count;
        MWI_ADD(w->job, &w->field_names, name_token);
        MWI_ADD(w->job, &w->field_values, value);
        mwi_map_set(w->job, &w->known_fields, key, field);
    }
    MWI_ADD(w->job, &w->field_sets, field);
}

static void add_token_field(crate_writer *w, const char *name, const char *text) {
    add_field(w, name, pack_single(w, MWI_USDW_TOKEN, &text));
}

static void add_double_field(crate_writer *w, const char *name, double value) {
    const size_t start = begin_value(w);
    mwi_text_add(w->file, &value, sizeof value);
    add_field(w, name, end_value(w, MWI_CRATE_DOUBLE, start));
}

static size_t begin_list_op(crate_writer *w, char kind, size_t count) {
    const size_t start = begin_value(w);
    mwi_text_char(w->file, kind);
    put_u64(w, count);
    return start;
}

static void add_children(crate_writer *w, const mwi_usdw_spec *spec, bool prims) {
    size_t count = 0;
    for (const mwi_usdw_spec *at = spec->first_child; at != NULL; at = at->next_sibling) {
        count += (at->kind == MWI_USDW_PRIM) == prims;
    }
    if (count == 0) {
        return;
    }
    const size_t start = begin_value(w);
    put_u64(w, count);
    for (const mwi_usdw_spec *at = spec->first_child; at != NULL; at = at->next_sibling) {
        if ((at->kind == MWI_USDW_PRIM) == prims) {
            put_u32(w, token(w, at->name));
        }
    }
    add_field(w, prims ? "primChildren" : "properties",
              end_value(w, MWI_CRATE_TOKEN_VECTOR, start));
}

static void add_layer_fields(crate_writer *w) {
    const mwi_usdw_document *document = w->document;
    add_token_field(w, "defaultPrim", document->root->name);
    add_double_field(w, "metersPerUnit", 1);
    add_token_field(w, "upAxis", "Y");
    if (document->time_codes_per_second > 0) {
        add_double_field(w, "startTimeCode", 0);
        add_double_field(w, "endTimeCode", document->end_time_code);
        add_double_field(w, "timeCodesPerSecond", document->time_codes_per_second);
        add_double_field(w, "framesPerSecond", document->time_codes_per_second);
    }
}

/* The empty asset path, which is the first string, the prim, a layer offset and no custom data. */
static void add_reference(crate_writer *w, const mwi_usdw_spec *target) {
    static const double offset_and_scale[2] = {0, 1};
    const size_t start = begin_list_op(w, MWI_CRATE_LIST_HAS_PREPENDED, 1);
    put_u32(w, 0);
    put_u32(w, target->index);
    mwi_text_add(w->file, offset_and_scale, sizeof offset_and_scale);
    put_u64(w, 0);
    add_field(w, "references", end_value(w, MWI_CRATE_REFERENCE_LIST_OP, start));
}

static void add_prim_fields(crate_writer *w, const mwi_usdw_spec *spec) {
    const mwi_usdw_prim_fields *prim = &spec->prim;
    add_field(w, "specifier",
              inline_value(MWI_CRATE_SPECIFIER, prim->is_class ? SPECIFIER_CLASS : SPECIFIER_DEF));
    add_token_field(w, "typeName", prim->type_name);
    if (spec == w->document->root) {
        add_token_field(w, "kind", "component");
    }
    const char *schemas[2];
    const size_t schema_count = mwi_usdw_api_schemas(spec, schemas);
    if (schema_count > 0) {
        const size_t start = begin_list_op(w, MWI_CRATE_LIST_HAS_PREPENDED, schema_count);
        put_elements(w, MWI_USDW_TOKEN, schemas, schema_count);
        add_field(w, "apiSchemas", end_value(w, MWI_CRATE_TOKEN_LIST_OP, start));
    }
    if (prim->display_name != NULL) {
        add_field(w, "displayName", pack_single(w, MWI_USDW_STRING, &prim->display_name));
    }
    if (prim->instanceable) {
        add_field(w, "instanceable", pack_single(w, MWI_USDW_BOOL, &(int32_t){1}));
    }
    if (prim->reference != NULL) {
        add_reference(w, prim->reference);
    }
}

static void add_attribute_fields(crate_writer *w, const mwi_usdw_property_fields *attribute) {
    const mwi_usdw_type_row *row = &mwi_usdw_types[attribute->type];
    add_token_field(w, "typeName",
                    attribute->count == MWI_USDW_SINGLE ? row->name : row->array_name);
    add_field(w, "custom", pack_single(w, MWI_USDW_BOOL, &(int32_t){0}));
    if (attribute->interpolation != NULL) {
        add_token_field(w, "interpolation", attribute->interpolation);
    }
    if (attribute->element_size > 0) {
        const int32_t size = (int32_t)attribute->element_size;
        add_field(w, "elementSize", pack_single(w, MWI_USDW_INT, &size));
    }
    if (attribute->value != NULL) {
        add_field(w, "default", pack(w, attribute->type, attribute->value, attribute->count));
    }
    if (attribute->sample_count > 0) {
        add_field(w, "timeSamples", pack_samples(w, attribute));
    }
}

static void add_property_fields(crate_writer *w, const mwi_usdw_spec *spec) {
    const mwi_usdw_property_fields *property = &spec->property;
    const bool is_attribute = spec->kind == MWI_USDW_ATTRIBUTE;
    const bool uniform = property->uniform || !is_attribute;
    add_field(w, "variability",
              inline_value(MWI_CRATE_VARIABILITY, uniform ? VARIABILITY_UNIFORM : 0));
    if (is_attribute) {
        add_attribute_fields(w, property);
    }
    if (property->target_count > 0) {
        const size_t start = begin_list_op(
            w, MWI_CRATE_LIST_IS_EXPLICIT | MWI_CRATE_LIST_HAS_EXPLICIT, property->target_count);
        for (size_t i = 0; i < property->target_count; i++) {
            put_u32(w, property->targets[i]->index);
        }
        add_field(w, is_attribute ? "connectionPaths" : "targetPaths",
                  end_value(w, MWI_CRATE_PATH_LIST_OP, start));
    }
}

static void end_field_set(crate_writer *w, size_t start) {
    integers *sets = &w->field_sets;
    if (!MWI_ADD(w->job, sets, MWI_CRATE_END_OF_FIELD_SET)) {
        return;
    }
    const size_t size = (sets->count - start) * sizeof *sets->items;
    const uint64_t key = mwi_hash_bytes(sets->items + start, size);
    const mw_index known = mwi_map_get(&w->known_field_sets, key);
    if (known != MW_NONE && memcmp(sets->items + known, sets->items + start, size) == 0) {
        sets->count = start;
        start = known;
    } else {
        mwi_map_set(w->job, &w->known_field_sets, key, (mw_index)start);
    }
    MWI_ADD(w->job, &w->spec_field_sets, (uint32_t)start);
}

static void add_spec(crate_writer *w, const mwi_usdw_spec *spec) {
    const size_t start = w->field_sets.count;
    if (spec->parent == NULL) {
        add_layer_fields(w);
    } else if (spec->kind == MWI_USDW_PRIM) {
        add_prim_fields(w, spec);
    } else {
        add_property_fields(w, spec);
    }
    add_children(w, spec, true);
    add_children(w, spec, false);
    end_field_set(w, start);
}

static void put_tokens(crate_writer *w) {
    mwi_text all = mwi_text_begin(w->job);
    for (size_t i = 0; i < w->tokens.entries.count; i++) {
        const char *name = w->tokens.entries.items[i].name;
        mwi_text_add(&all, name, strlen(name) + 1);
    }
    put_u64(w, w->tokens.entries.count);
    put_u64(w, all.bytes.count);
    put_compressed(w, all.bytes.items, all.bytes.count);
    mwi_text_free(&all);
}

static void put_strings(crate_writer *w) {
    put_u64(w, w->strings.count);
    mwi_text_add(w->file, w->strings.items, w->strings.count * sizeof(uint32_t));
}

static void put_fields(crate_writer *w) {
    put_u64(w, w->field_names.count);
    put_integers(w, w->field_names.items, w->field_names.count);
    put_compressed(w, w->field_values.items, w->field_values.count * sizeof(uint64_t));
}

static void put_field_sets(crate_writer *w) {
    put_u64(w, w->field_sets.count);
    put_integers(w, w->field_sets.items, w->field_sets.count);
}

/* The tree, depth first, as three columns: a path's index, which is its spec's; its name, negated
 * for a property; and a jump. */
static void put_paths(crate_writer *w) {
    mwi_usdw_spec *const *specs = w->document->specs.items;
    const size_t count = w->document->specs.count;
    uint32_t *columns = mwi_alloc_zeroed(w->job, count, 5 * sizeof *columns);
    if (columns == NULL) {
        return;
    }
    uint32_t *below = columns + 3 * count;
    uint32_t *next_row = columns + 4 * count; /* for each spec's next child */
    for (size_t i = count; i-- > 1;) {
        below[specs[i]->parent->index] += below[i] + 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        const mwi_usdw_spec *spec = specs[i];
        uint32_t row = 0;
        if (spec->parent != NULL) {
            row = next_row[spec->parent->index];
            next_row[spec->parent->index] += below[i] + 1;
        }
        next_row[i] = row + 1;
        const uint32_t name = token(w, spec->name);
        const uint32_t to_sibling = below[i] > 0 ? below[i] + 1 : MWI_CRATE_JUMP_SIBLING;
        const uint32_t last = (uint32_t)(below[i] > 0 ? MWI_CRATE_JUMP_CHILD : MWI_CRATE_JUMP_LEAF);
        columns[row] = i;
        columns[count + row] = spec->kind == MWI_USDW_PRIM ? name : 0 - name;
        columns[2 * count + row] = spec->next_sibling != NULL ? to_sibling : last;
    }
    put_u64(w, count);
    put_u64(w, count);
    for (size_t i = 0; i < 3; i++) {
        put_integers(w, columns + i * count, count);
    }
    mwi_free(w->job->ctx, columns);
}

static void put_specs(crate_writer *w) {
    static const uint32_t spec_types[] = {[MWI_USDW_PRIM] = MWI_CRATE_PRIM_SPEC,
                                          [MWI_USDW_ATTRIBUTE] = MWI_CRATE_ATTRIBUTE_SPEC,
                                          [MWI_USDW_RELATIONSHIP] = MWI_CRATE_RELATIONSHIP_SPEC};
    const size_t count = w->document->specs.count;
    uint32_t *paths = mwi_alloc(w->job, count, 2 * sizeof *paths);
    if (paths == NULL) {
        return;
    }
    uint32_t *types = paths + count;
    for (uint32_t i = 0; i < count; i++) {
        paths[i] = i;
        types[i] = i == 0 ? MWI_CRATE_ROOT_SPEC : spec_types[w->document->specs.items[i]->kind];
    }
    put_u64(w, count);
    put_integers(w, paths, count);
    put_integers(w, w->spec_field_sets.items, count);
    put_integers(w, types, count);
    mwi_free(w->job->ctx, paths);
}

static void put_tables(crate_writer *w) {
    static const struct {
        char name[MWI_CRATE_SECTION_NAME_SIZE];
        void (*put)(crate_writer *w);
    } sections[] = {{"TOKENS", put_tokens},        {"STRINGS", put_strings}, {"FIELDS", put_fields},
                    {"FIELDSETS", put_field_sets}, {"PATHS", put_paths},     {"SPECS", put_specs}};
    size_t starts[MWI_COUNT(sections) + 1] = {w->file->bytes.count};
    for (size_t i = 0; i < MWI_COUNT(sections) && mwi_ok(w->job); i++) {
        sections[i].put(w);
        starts[i + 1] = w->file->bytes.count;
    }
    patch_u64(w, CONTENTS_OFFSET_AT, w->file->bytes.count);
    put_u64(w, MWI_COUNT(sections));
    for (size_t i = 0; i < MWI_COUNT(sections); i++) {
        mwi_text_add(w->file, sections[i].name, sizeof sections[i].name);
        put_u64(w, starts[i]);
        put_u64(w, starts[i + 1] - starts[i]);
    }
}

void mwi_usdw_write_crate(const mwi_usdw_document *document, mwi_text *file) {
    static const char header[MWI_CRATE_HEADER_SIZE] = MWI_CRATE_MAGIC "\0\10"; /* and the version */
    crate_writer w = {.document = document, .job = document->job, .file = file};
    mwi_text_add(file, header, sizeof header);
    string(&w, ""); /* token 0 cannot name a property, as it has no negative */
    for (size_t i = 0; i < document->specs.count && mwi_ok(w.job); i++) {
        add_spec(&w, document->specs.items[i]);
    }
    put_tables(&w);

    const mw_context *ctx = w.job->ctx;
    mwi_names_free(ctx, &w.tokens);
    mwi_free(ctx, w.strings.items);
    mwi_free(ctx, w.field_names.items);
    mwi_free(ctx, w.field_values.items);
    mwi_free(ctx, w.field_sets.items);
    mwi_free(ctx, w.spec_field_sets.items);
    mwi_map_free(ctx, &w.known_values);
    mwi_map_free(ctx, &w.known_fields);
    mwi_map_free(ctx, &w.known_field_sets);
}

#endif
