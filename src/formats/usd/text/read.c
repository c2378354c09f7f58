/* A text layer's statements: prims, variant sets and properties. The grammar is that of the AOUSD
 * core specification. */
#include "formats/usd/text/parser.h"

#include "base/sizes.h"
#include "base/unicode.h"

enum {
    PRIMS_IN_STEP = 4096 /* between reports of progress */
};

static const char signature[] = "#usda";

static void set_small_number(mwi_usda_parser *parser, mwi_usd_key key, size_t number) {
    static const uint8_t numbers[] = {0, 1, 2};
    *mwi_usda_field(parser, key) = (mwi_usd_value){.type = MWI_USD_NUMBERS,
                                                   .scalar = MWI_USD_UINT8,
                                                   .width = 1,
                                                   .count = 1,
                                                   .bytes = &numbers[number],
                                                   .size = 1};
}

static mwi_usd_spec *add_spec(mwi_usda_parser *parser, mwi_usd_spec *parent, mwi_usd_path_kind kind,
                              mwi_usd_token name) {
    return mwi_usd_add_spec(parser->layer, parent,
                            mwi_usd_path_child(parser->store, parent->path, kind, name));
}

/* ---- Properties ---- */

static bool set_type_name(mwi_usda_parser *parser, mwi_word name, bool is_array) {
    char text[64];
    const size_t length = mwi_min(name.length, sizeof text - 2);
    memcpy(text, name.text, length);
    text[length] = '[';
    text[length + 1] = ']';
    return mwi_usda_set_text(parser, MWI_USD_FIELD_TYPE_NAME,
                             mwi_usd_intern(parser->store, text, length + (is_array ? 2 : 0)));
}

/* Reads the property's name. Several statements may each add to one property. */
static bool open_property(mwi_usda_parser *parser, mwi_usd_spec *prim) {
    const mwi_word name = mwi_usda_word(&parser->lexer);
    if (name.length == 0) {
        return mwi_usda_unexpected(&parser->lexer, "a property's name");
    }
    mwi_usd_spec *spec = add_spec(parser, prim, MWI_USD_PATH_PROPERTY,
                                  mwi_usd_intern(parser->store, name.text, name.length));
    if (spec != NULL) {
        mwi_usda_open_spec(parser, spec);
    }
    return spec != NULL;
}

static bool read_targets(mwi_usda_parser *parser, mwi_usd_edit edit) {
    mwi_usda_lexer *lexer = &parser->lexer;
    parser->spec->is_relationship = true;
    if (mwi_usda_take(lexer, '.')) { /* .default and .timeSamples are obsolete here */
        mwi_usda_word(lexer);
        return mwi_usda_expect(lexer, '=') && mwi_usda_skip_value(lexer);
    }
    return !mwi_usda_take(lexer, '=') ||
           mwi_usda_read_list_op(parser, MWI_USD_FIELD_TARGET_PATHS, edit);
}

/* A value that we cannot use is left out, so that it does not hide weaker ones. */
static bool read_default(mwi_usda_parser *parser, mwi_usda_type type) {
    mwi_usd_value value;
    const bool ok = mwi_usda_read_value(parser, type, &value);
    if (ok && value.type != MWI_USD_OPAQUE) {
        *mwi_usda_field(parser, MWI_USD_FIELD_DEFAULT) = value;
    }
    return ok;
}

/* What follows an attribute's name. */
static bool read_assignment(mwi_usda_parser *parser, mwi_word type_name, mwi_usda_type type,
                            mwi_usd_edit edit) {
    mwi_usda_lexer *lexer = &parser->lexer;
    mwi_usd_key key = MWI_USD_FIELD_DEFAULT;
    if (mwi_usda_take(lexer, '.')) {
        key = mwi_usda_take_word(lexer, "connect")       ? MWI_USD_FIELD_CONNECTION_PATHS
              : mwi_usda_take_word(lexer, "timeSamples") ? MWI_USD_FIELD_TIME_SAMPLES
              : mwi_usda_take_word(lexer, "spline")      ? MWI_USD_FIELD_SPLINE
                                                         : MWI_USD_FIELD_COUNT;
        if (key == MWI_USD_FIELD_COUNT) {
            return mwi_usda_unexpected(lexer, "connect, timeSamples or spline");
        }
    } else if (mwi_usda_peek(lexer) != '=') {
        return true;
    }
    if (!mwi_usda_expect(lexer, '=')) {
        return false;
    }
    if (key == MWI_USD_FIELD_CONNECTION_PATHS) {
        return mwi_usda_read_list_op(parser, key, edit);
    }
    if (type.type == MWI_USD_OPAQUE && mwi_usda_peek(lexer) != 'N') {
        mwi_warn(parser->job, "data-dropped",
                 "%s: its value was left out, as \"%s\" is no known type",
                 mwi_usd_show(parser->spec->path).text,
                 mwi_excerpt_of(type_name.text, type_name.length).text);
    }
    if (key == MWI_USD_FIELD_DEFAULT) {
        return read_default(parser, type);
    }
    mwi_usd_value *value = mwi_usda_field(parser, key);
    return key == MWI_USD_FIELD_SPLINE ? mwi_usda_skip_value(lexer)
                                       : mwi_usda_read_samples(parser, type, value);
}

static bool read_property(mwi_usda_parser *parser, mwi_usd_spec *prim, mwi_word word,
                          mwi_usd_edit edit) {
    mwi_usda_lexer *lexer = &parser->lexer;
    const bool is_custom = mwi_usda_is(word, "custom");
    word = is_custom ? mwi_usda_word(lexer) : word;
    if (mwi_usda_is(word, "uniform") || mwi_usda_is(word, "varying") ||
        mwi_usda_is(word, "config")) {
        word = mwi_usda_word(lexer);
    }
    if (word.length == 0) {
        return mwi_usda_unexpected(lexer, "a property, a prim or '}'");
    }
    mwi_usda_type type;
    const bool ok = mwi_usda_is(word, "rel")
                        ? open_property(parser, prim) && read_targets(parser, edit)
                        : mwi_usda_read_type(lexer, word, &type) && open_property(parser, prim) &&
                              set_type_name(parser, word, type.is_array) &&
                              read_assignment(parser, word, type, edit);
    if (ok && is_custom) {
        set_small_number(parser, MWI_USD_FIELD_CUSTOM, 1);
    }
    return ok && mwi_usda_read_metadata(parser) && mwi_usda_close_spec(parser);
}

/* ---- Prims ---- */

static bool read_statement(mwi_usda_parser *parser, mwi_usd_spec *prim);

/* The metadata and the contents of a prim or a variant, whose spec is open. */
static bool read_body(mwi_usda_parser *parser) {
    mwi_usda_lexer *lexer = &parser->lexer;
    mwi_usd_spec *spec = parser->spec;
    if (spec->path->depth > MWI_USD_MAX_DEPTH) {
        return mwi_usda_fail(lexer, lexer->at, MW_ERROR_LIMIT, "prims are nested more than %d deep",
                             MWI_USD_MAX_DEPTH);
    }
    const uint64_t most = parser->job->ctx->opts.max_objects;
    if (++parser->prim_count > most) {
        return mwi_usda_fail(lexer, lexer->at, MW_ERROR_LIMIT,
                             "there are more prims than the limit of %llu" MWI_32_BIT_NOTE,
                             (unsigned long long)most);
    }
    if (parser->prim_count % PRIMS_IN_STEP == 0 &&
        !mwi_progress(parser->job, "parsing", (uint64_t)(lexer->at - lexer->start),
                      (uint64_t)(lexer->end - lexer->start))) {
        return false;
    }
    bool ok = mwi_usda_read_metadata(parser) && mwi_usda_close_spec(parser) &&
              mwi_usda_expect(lexer, '{');
    while (ok && !mwi_usda_take(lexer, '}')) {
        ok = read_statement(parser, spec);
    }
    return ok;
}

/* Reads the quoted name of a new prim or variant, and opens its spec. */
static bool open_child(mwi_usda_parser *parser, mwi_usd_spec *parent, mwi_usd_path_kind kind) {
    mwi_usda_lexer *lexer = &parser->lexer;
    mwi_usda_peek(lexer);
    const char *place = lexer->at;
    const size_t before = parser->layer->spec_count;
    mwi_usd_spec *spec = add_spec(parser, parent, kind, mwi_usda_string(lexer));
    if (spec == NULL) {
        return false;
    }
    if (parser->layer->spec_count == before && kind == MWI_USD_PATH_PRIM) {
        return mwi_usda_fail(lexer, place, MW_ERROR_MALFORMED,
                             "there is already a prim named \"%.100s\" here", spec->path->name);
    }
    mwi_usda_open_spec(parser, spec);
    return true;
}

static bool read_prim(mwi_usda_parser *parser, mwi_usd_spec *parent, mwi_usd_specifier specifier) {
    mwi_usda_lexer *lexer = &parser->lexer;
    mwi_word type = mwi_usda_word(lexer);
    while (type.length > 0 && mwi_usda_take(lexer, '.')) {
        mwi_usda_word(lexer);
        type.length = (size_t)(lexer->at - type.text);
    }
    if (!open_child(parser, parent, MWI_USD_PATH_PRIM)) {
        return false;
    }
    set_small_number(parser, MWI_USD_FIELD_SPECIFIER, specifier);
    return (type.length == 0 ||
            mwi_usda_set_text(parser, MWI_USD_FIELD_TYPE_NAME,
                              mwi_usd_intern(parser->store, type.text, type.length))) &&
           read_body(parser);
}

static bool read_variant_set(mwi_usda_parser *parser, mwi_usd_spec *prim) {
    mwi_usda_lexer *lexer = &parser->lexer;
    mwi_usd_spec *set = add_spec(parser, prim, MWI_USD_PATH_VARIANT_SET, mwi_usda_string(lexer));
    bool ok = set != NULL && mwi_usda_expect(lexer, '=') && mwi_usda_expect(lexer, '{');
    while (ok && !mwi_usda_take(lexer, '}')) {
        ok = open_child(parser, set, MWI_USD_PATH_VARIANT) && read_body(parser);
    }
    return ok;
}

static bool read_prim_order(mwi_usda_parser *parser, mwi_usd_spec *prim) {
    mwi_usda_lexer *lexer = &parser->lexer;
    if (!mwi_usda_expect(lexer, '=')) {
        return false;
    }
    const mwi_usda_type type = {.type = MWI_USD_TEXTS, .is_array = mwi_usda_peek(lexer) == '['};
    mwi_usda_open_spec(parser, prim);
    return mwi_usda_read_value(parser, type, mwi_usda_field(parser, MWI_USD_FIELD_PRIM_ORDER)) &&
           mwi_usda_close_spec(parser);
}

static bool read_statement(mwi_usda_parser *parser, mwi_usd_spec *prim) {
    mwi_usda_lexer *lexer = &parser->lexer;
    if (mwi_usda_take(lexer, ';')) {
        return true;
    }
    mwi_word word = mwi_usda_word(lexer);
    const char *start = word.text;
    if (mwi_usda_is(word, "def") || mwi_usda_is(word, "over") || mwi_usda_is(word, "class")) {
        return read_prim(parser, prim,
                         *start == 'd'   ? MWI_USD_DEF
                         : *start == 'o' ? MWI_USD_OVER
                                         : MWI_USD_CLASS);
    }
    const bool is_root = prim == parser->layer->root;
    const mwi_usd_edit edit = mwi_usda_read_edit(lexer, &word);
    if (edit == MWI_USD_ORDERED && mwi_usda_is(word, is_root ? "rootPrims" : "nameChildren")) {
        return read_prim_order(parser, prim);
    }
    if (is_root) {
        lexer->at = start;
        return mwi_usda_unexpected(lexer, "def, over or class");
    }
    if (edit == MWI_USD_ORDERED && mwi_usda_is(word, "properties")) {
        return mwi_usda_expect(lexer, '=') && mwi_usda_skip_value(lexer);
    }
    return mwi_usda_is(word, "variantSet") ? read_variant_set(parser, prim)
                                           : read_property(parser, prim, word, edit);
}

/* ---- The layer ---- */

bool mwi_usd_is_text(mwi_slice bytes) {
    const char *text = (const char *)bytes.data;
    const bool wide = mwi_utf16_encoding(bytes) != NULL;
    size_t matched = 0;
    for (size_t at = wide ? 2 : mwi_utf8_marks_size(text, bytes.size);
         at < bytes.size && signature[matched] != '\0'; at++) {
        const bool blank = text[at] == ' ' || (text[at] >= '\t' && text[at] <= '\r');
        if (text[at] == signature[matched]) {
            matched++;
        } else if (!(wide && text[at] == '\0') && !(blank && matched == 0)) {
            return false;
        }
    }
    return signature[matched] == '\0';
}

/* Long arrays are read later, so the text must last as long as the store. */
static bool start_text(mwi_usda_parser *parser) {
    const mwi_slice file = parser->layer->bytes;
    mwi_slice text;
    if (!mwi_text_decode(parser->job, file, &text)) {
        return false;
    }
    const char *start = (const char *)text.data;
    const bool converted = text.blob != file.blob;
    if (converted) {
        start = mwi_arena_copy(parser->job, parser->store->arena, start, text.size, 1);
    }
    mwi_blob_release(text.blob);
    if (start == NULL) {
        return false;
    }
    const char *end = start + text.size;
    while (end > start && (end[-1] == '\0' || end[-1] == '\x1a')) { /* padding, or DOS's end mark */
        end--;
    }
    parser->lexer = (mwi_usda_lexer){parser->job, parser->layer, start, start, end};
    return mwi_usda_begin_arrays(parser, converted ? NULL : file.blob);
}

bool mwi_usd_read_text(mwi_usd_layer *layer) {
    mwi_usda_parser parser = {.job = layer->store->job, .layer = layer, .store = layer->store};
    if (!mwi_usd_is_text(layer->bytes)) {
        return mwi_usd_layer_fail(parser.job, layer, MW_ERROR_MALFORMED, "line 1",
                                  "a text layer must start with \"#usda 1.0\"");
    }
    mwi_usda_open_spec(&parser, layer->root);
    bool ok =
        start_text(&parser) && mwi_usda_read_metadata(&parser) && mwi_usda_close_spec(&parser);
    while (ok && (mwi_usda_peek(&parser.lexer) != '\0' || parser.lexer.at < parser.lexer.end)) {
        ok = read_statement(&parser, layer->root);
    }
    ok = ok && mwi_usda_end_arrays(&parser);
    mwi_free(parser.job->ctx, parser.chunks.items);
    mwi_free(parser.job->ctx, parser.stack.items);
    return ok && mwi_ok(parser.job);
}
