/* Numbers in text, as exporters write them. */
#include "formats/collada/values.h"

#include "base/number.h"
#include "base/sizes.h"
#include "base/unicode.h"
#include "math/vec3.h"

#include <inttypes.h>
#include <math.h>

typedef struct cursor {
    mwi_job *job;
    const mwi_xml *element;
    const char *at;
    const char *end;
    bool in_attribute;
} cursor;

static cursor text_of(mwi_job *job, const mwi_xml *element) {
    const char *text = mwi_xml_text(element);
    return (cursor){job, element, text, text + (element != NULL ? element->text_size : 0), false};
}

static inline bool find_word(cursor *c) {
    while (c->at < c->end && mwi_xml_is_space(*c->at)) {
        c->at++;
    }
    return c->at < c->end;
}

static inline bool ends_word(const cursor *c, const char *end) {
    return end != NULL && (end == c->end || mwi_xml_is_space(*end));
}

static size_t word_length(const cursor *c) {
    return strcspn(c->at, " \n\t\r");
}

static bool refuse_word(const cursor *c, const char *wanted) {
    const mwi_xml *element = c->element;
    size_t line = element->line;
    if (!c->in_attribute) {
        const size_t offset = (size_t)(c->at - element->text);
        line = element->text_line + mwi_line_number(element->text, element->text_size, offset) - 1;
    }
    const size_t length = word_length(c);
    const bool has_comma = memchr(c->at, ',', length) != NULL;
    mwi_xml_set_error(c->job, line, MW_ERROR_MALFORMED, "\"%s\" in <%s> is not %s%s",
                      mwi_excerpt_of(c->at, length).text, element->name, wanted,
                      has_comma ? ": it has a comma, and only spaces may part numbers" : "");
    return false;
}

/* XML's NaN and INF, C's nan and inf, and Visual C's 1.#IND and similar spellings. */
static bool is_not_finite(const char *word, size_t length) {
    const size_t sign = word[0] == '-' || word[0] == '+';
    return length >= sign + 3 &&
           (mwi_equal_ignoring_case(word + sign, "nan", 3) ||
            mwi_equal_ignoring_case(word + sign, "inf", 3) || mwi_starts_with(word + sign, "1.#") ||
            mwi_starts_with(word + sign, "1,#"));
}

/* Spaces separate the numbers, so one comma between digits can only be a decimal comma. */
static bool read_with_comma(const cursor *c, size_t length, double *value) {
    char word[64] = "";
    memcpy(word, c->at, mwi_min(length, sizeof word - 1));
    char *comma = strchr(word, ',');
    if (length >= sizeof word || comma == NULL || !mwi_is_digit(comma[1])) {
        return false;
    }
    *comma = '.';
    return mwi_read_double(word, word + length, value) == word + length;
}

static bool read_odd_number(cursor *c, double *value) {
    const size_t length = word_length(c);
    if (is_not_finite(c->at, length)) {
        *value = (double)NAN;
    } else if (read_with_comma(c, length, value)) {
        mwi_xml_warn(c->job, c->element, "value-mended", "a decimal comma was read as a point");
    } else {
        return refuse_word(c, "a number");
    }
    c->at += length;
    return true;
}

static inline bool read_number(cursor *c, double *value) {
    const char *end = mwi_read_double(c->at, c->end, value);
    if (!ends_word(c, end)) {
        return read_odd_number(c, value);
    }
    c->at = end;
    return true;
}

static size_t read_finite(cursor c, double *out, size_t most) {
    size_t count = 0;
    for (; find_word(&c); count++) {
        const cursor before = c;
        double value = 0;
        if (!read_number(&c, &value) ||
            !(isfinite(value) || refuse_word(&before, "a finite number"))) {
            return 0;
        }
        if (count < most) {
            out[count] = value;
        }
    }
    return count;
}

size_t mwi_dae_numbers(mwi_job *job, const mwi_xml *element, double *out, size_t most) {
    return element != NULL ? read_finite(text_of(job, element), out, most) : 0;
}

double mwi_dae_number(mwi_job *job, const mwi_xml *element, double fallback) {
    mwi_dae_numbers(job, element, &fallback, 1);
    return fallback;
}

double mwi_dae_number_in(mwi_job *job, const mwi_xml *element, const char *name, double fallback) {
    const char *text = mwi_xml_attribute(element, name);
    if (text != NULL) {
        read_finite((cursor){job, element, text, text + strlen(text), true}, &fallback, 1);
    }
    return fallback;
}

size_t mwi_dae_whole_in(mwi_job *job, const mwi_xml *element, const char *name, uint32_t fallback) {
    const double value = mwi_dae_number_in(job, element, name, fallback);
    if (value < 0 || value > UINT32_MAX || value != floor(value)) {
        mwi_xml_set_error(job, element->line, MW_ERROR_MALFORMED,
                          "the %s of <%s> is %s, and must be a whole number from 0 to 2^32 - 1",
                          name, element->name, mwi_show(value).text);
        return fallback;
    }
    return mwi_to_size((uint32_t)value);
}

static size_t count_words(const mwi_xml *element) {
    const uint8_t *text = (const uint8_t *)element->text;
    size_t count = element->text_size > 0;
    for (size_t i = 1; i < element->text_size; i++) {
        count += (size_t)(text[i - 1] <= ' ') & (size_t)(text[i] > ' ');
    }
    return count;
}

static bool read_all_numbers(mwi_job *job, const mwi_xml *element, double *out, size_t count) {
    cursor c = text_of(job, element);
    bool ok = true;
    for (size_t i = 0; ok && i < count && find_word(&c); i++) {
        ok = read_number(&c, &out[i]);
    }
    return ok;
}

bool mwi_dae_read_indices(mwi_job *job, const mwi_xml *element, mwi_dae_indices *list) {
    if (element == NULL) {
        return true;
    }
    const size_t count = count_words(element);
    if (list->count + count >= UINT32_MAX) {
        mwi_xml_set_error(job, element->line, MW_ERROR_LIMIT, "there are too many indices");
    }
    if (!mwi_xml_budget(job, element, count, sizeof(uint32_t)) || !MWI_RESERVE(job, list, count)) {
        return false;
    }
    for (cursor c = text_of(job, element); find_word(&c);) {
        const bool negative = *c.at == '-';
        uint64_t value = 0;
        const char *end = mwi_read_unsigned(c.at + (negative || *c.at == '+'), c.end, &value);
        if (!ends_word(&c, end)) {
            return refuse_word(&c, "a whole number");
        }
        list->items[list->count++] = negative || value > MW_NONE ? MW_NONE : (uint32_t)value;
        c.at = end;
    }
    return true;
}

/* A <source> is a flat array, and an accessor that says which of its values make up each row. */

enum {
    WIDEST = 256,
    KEPT_WIDTHS = 5
};

typedef struct source {
    mwi_dae_table table; /* first, so that a table pointer can be cast to its source */
    const double *rows[KEPT_WIDTHS];
} source;

typedef struct accessor {
    size_t offset;
    size_t stride;
    size_t columns[WIDEST];
    size_t width;
} accessor;

static const char *const array_names[] = {"float_array", "int_array", "Name_array", "IDREF_array",
                                          "SIDREF_array"};

static mwi_xml *find_array(const mwi_xml_document *doc, const mwi_xml *element, const char *url) {
    mwi_xml *own = NULL;
    for (size_t i = 0; i < MWI_COUNT(array_names); i++) {
        mwi_xml *named = mwi_xml_find(doc, array_names[i], url, element);
        if (named != NULL) {
            return named;
        }
        own = own != NULL ? own : mwi_xml_child(element, array_names[i]);
    }
    return own;
}

static const char **split_names(const mwi_xml_document *doc, const mwi_xml *array, size_t count) {
    const char **names = mwi_arena_alloc(doc->job, doc->arena, count, sizeof *names);
    const char *at = array->text;
    for (size_t i = 0; names != NULL && i < count; i++) {
        const size_t length = strcspn(at, " \n\t\r");
        names[i] = mwi_arena_text(doc->job, doc->arena, at, length);
        at += length + strspn(at + length, " \n\t\r");
    }
    return names;
}

/* An array as a table of one column. */
static const mwi_dae_table *read_array(const mwi_xml_document *doc, mwi_xml *array) {
    mwi_job *job = doc->job;
    if (array->made != NULL) {
        return array->made;
    }
    const size_t count = count_words(array);
    if (count > job->ctx->opts.max_elements) {
        mwi_xml_set_error(job, array->line, MW_ERROR_LIMIT,
                          "an array has %zu values, and the limit is %" PRIu64 MWI_32_BIT_NOTE,
                          count, job->ctx->opts.max_elements);
    }
    mwi_dae_table *flat = mwi_xml_budget(job, array, count, sizeof(double))
                              ? mwi_arena_alloc(job, doc->arena, 1, sizeof *flat)
                              : NULL;
    if (flat == NULL) {
        return NULL;
    }
    *flat = (mwi_dae_table){.element = array, .count = count, .width = 1};
    if (mwi_xml_is(array, "float_array") || mwi_xml_is(array, "int_array")) {
        double *numbers = mwi_arena_alloc(job, doc->arena, count + 1, sizeof *numbers);
        flat->numbers =
            numbers != NULL && read_all_numbers(job, array, numbers, count) ? numbers : NULL;
    } else {
        flat->names = split_names(doc, array, count + 1);
    }
    array->made = mwi_ok(job) ? flat : NULL;
    return array->made;
}

/* "float3" has three numbers, and "float4x4" sixteen. */
static size_t size_of_type(const char *type) {
    size_t size = 1;
    for (const char *at = mwi_name_or_empty(type); *at != '\0' && size < 16; at++) {
        size *= *at >= '2' && *at <= '4' ? (size_t)(*at - '0') : 1;
    }
    return size;
}

/* A <param> with no name is skipped, unless none has one. A lone one stands for the whole row. */
static void read_columns(const mwi_xml *element, accessor *layout) {
    size_t params = 0;
    size_t named = 0;
    MWI_XML_EACH (param, element, "param") {
        params++;
        named += mwi_xml_attribute(param, "name") != NULL;
    }
    size_t column = 0;
    MWI_XML_EACH (param, element, "param") {
        const size_t end = column + size_of_type(mwi_xml_attribute(param, "type"));
        const bool kept = named == 0 || mwi_xml_attribute(param, "name") != NULL;
        for (; column < end; column++) {
            if (kept && column < layout->stride && layout->width < WIDEST) {
                layout->columns[layout->width++] = column;
            }
        }
    }
    const bool whole = layout->width == 0 || (params == 1 && layout->offset == 0);
    for (size_t i = layout->width; whole && i < mwi_min(layout->stride, WIDEST); i++) {
        layout->columns[layout->width++] = i;
    }
}

static bool gather(const mwi_xml_document *doc, const mwi_dae_table *flat, const accessor *layout,
                   mwi_dae_table *table) {
    if (table->count == 0 || layout->width == layout->stride) {
        const size_t offset = table->count > 0 ? layout->offset : 0;
        table->numbers = flat->numbers != NULL ? flat->numbers + offset : NULL;
        table->names = flat->names != NULL ? flat->names + offset : NULL;
        return true;
    }
    const size_t size = flat->numbers != NULL ? sizeof(double) : sizeof(char *);
    const char *from = flat->numbers != NULL ? (const void *)flat->numbers : (void *)flat->names;
    void *rows = mwi_xml_budget(doc->job, table->element, table->count, table->width * size)
                     ? mwi_arena_alloc(doc->job, doc->arena, table->count, table->width * size)
                     : NULL;
    for (size_t i = 0; rows != NULL && from != NULL && i < table->count * table->width; i++) {
        const size_t row = layout->offset + i / table->width * layout->stride;
        memcpy((char *)rows + i * size, from + (row + layout->columns[i % table->width]) * size,
               size);
    }
    table->numbers = flat->numbers != NULL ? rows : NULL;
    table->names = flat->numbers != NULL ? NULL : rows;
    return rows != NULL;
}

static bool read_source(const mwi_xml_document *doc, const mwi_xml *element, mwi_dae_table *table) {
    mwi_job *job = doc->job;
    const mwi_xml *stated = mwi_xml_child(mwi_dae_common(element), "accessor");
    mwi_xml *array = find_array(doc, element, mwi_xml_attribute(stated, "source"));
    const mwi_dae_table *flat = array != NULL ? read_array(doc, array) : NULL;
    if (flat == NULL) {
        return mwi_xml_fail(job, element, "a <source> has no array of numbers or names");
    }
    accessor layout = {.offset = mwi_dae_whole_in(job, stated, "offset", 0),
                       .stride = mwi_max(mwi_dae_whole_in(job, stated, "stride", 1), 1)};
    read_columns(stated, &layout);
    layout.width = flat->names != NULL ? 1 : layout.width;
    const size_t first_end = layout.offset + layout.columns[layout.width - 1] + 1;
    const size_t held =
        flat->count >= first_end ? (flat->count - first_end) / layout.stride + 1 : 0;
    const size_t claimed = mwi_dae_whole_in(job, stated, "count", (uint32_t)held);
    if (claimed > held) {
        mwi_xml_warn(job, element, "value-mended",
                     "a <source> claims %zu rows, and its array holds %zu", claimed, held);
    }
    *table =
        (mwi_dae_table){.element = array, .count = mwi_min(claimed, held), .width = layout.width};
    return mwi_ok(job) && gather(doc, flat, &layout, table);
}

static const mwi_dae_table *table_of(mwi_xml_document *doc, const mwi_xml *input, bool names) {
    if (input == NULL || !mwi_ok(doc->job)) {
        return NULL;
    }
    const char *url = mwi_name_or_empty(mwi_xml_attribute(input, "source"));
    mwi_xml *element = mwi_xml_find(doc, "source", url, input->parent->parent);
    if (element != NULL && element->made == NULL) {
        source *made = mwi_arena_alloc(doc->job, doc->arena, 1, sizeof *made);
        element->made = made != NULL && read_source(doc, element, &made->table) ? made : NULL;
    }
    const mwi_dae_table *table = element != NULL ? element->made : NULL;
    if (table == NULL || (table->numbers == NULL) != names) {
        mwi_xml_set_error(doc->job, input->line, MW_ERROR_MALFORMED,
                          "there is no <source> of %s called \"%.120s\"",
                          names ? "names" : "numbers", url);
        return NULL;
    }
    return table;
}

const mwi_dae_table *mwi_dae_numbers_of(mwi_xml_document *doc, const mwi_xml *input) {
    return table_of(doc, input, false);
}

const mwi_dae_table *mwi_dae_names_of(mwi_xml_document *doc, const mwi_xml *input) {
    return table_of(doc, input, true);
}

const double *mwi_dae_rows(mwi_xml_document *doc, const mwi_dae_table *table, size_t width) {
    if (width == table->width) {
        return table->numbers;
    }
    const double **kept = &((source *)table)->rows[width];
    if (*kept != NULL ||
        !mwi_xml_budget(doc->job, table->element, table->count, width * sizeof(double))) {
        return *kept;
    }
    double *rows = mwi_arena_alloc(doc->job, doc->arena, table->count + 1, width * sizeof *rows);
    for (size_t i = 0; rows != NULL && i < table->count; i++) {
        memcpy(rows + i * width, table->numbers + i * table->width,
               mwi_min(width, table->width) * sizeof *rows);
    }
    *kept = rows;
    return rows;
}

bool mwi_dae_check_finite(mwi_job *job, const mwi_dae_table *table) {
    return mwi_all_finite(table->numbers, table->count * table->width) ||
           mwi_xml_fail(job, table->element, "<%s> has a number that is not finite",
                        table->element->name);
}
