/* Numbers, tuples and arrays of them.
 *
 * A long array is only measured while the layer is parsed: its commas or brackets are counted,
 * which gives its length and cuts it into chunks. If it is ever asked for, the threads convert the
 * chunks straight into the caller's memory. */
#include "formats/usd/text/parser.h"

#include "base/number.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <stdatomic.h>

enum {
    SHORT_ARRAY = 128, /* bytes of text that are read at once */
    CHUNK_BYTES = 1 << 17,
    RESIDENT_BYTES = 1 << 20, /* of a mapped file, that are measured before they are let go */
    MOST_SCALARS = 16
};

/* ---- One element, in any layout ---- */

static size_t element_size(mwi_usda_type type) {
    return type.width * mwi_usd_scalar_size(type.scalar);
}

static bool read_tuple(mwi_usda_lexer *lexer, mwi_usda_type type, size_t count, uint8_t *out) {
    const size_t size = mwi_usd_scalar_size(type.scalar);
    if (!mwi_usda_expect(lexer, '(')) {
        return false;
    }
    const char *open = lexer->at - 1;
    size_t found = 0;
    for (; found < count && mwi_usda_peek(lexer) != ')'; found++) {
        const size_t slot = type.is_quaternion ? (found + 3) % 4 : found; /* w comes first */
        if (!mwi_usda_scalar(lexer, type.scalar, out + slot * size) ||
            !mwi_usda_end_item(lexer, ')')) {
            return false;
        }
    }
    return (found == count && mwi_usda_take(lexer, ')')) ||
           mwi_usda_fail(lexer, open, MW_ERROR_MALFORMED,
                         "its type needs %zu numbers in these brackets, but there are %s", count,
                         found < count ? "fewer" : "more");
}

static bool read_element(mwi_usda_lexer *lexer, mwi_usda_type type, uint8_t *out) {
    if (type.width == 1) {
        return mwi_usda_scalar(lexer, type.scalar, out);
    }
    if (type.rows == 0) {
        return read_tuple(lexer, type, type.width, out);
    }
    bool ok = mwi_usda_expect(lexer, '(');
    for (size_t row = 0; ok && row < type.rows; row++) {
        ok = read_tuple(lexer, type, type.rows, out + row * type.rows * sizeof(double)) &&
             mwi_usda_end_item(lexer, ')');
    }
    return ok && mwi_usda_expect(lexer, ')');
}

/* ---- Runs of elements, as exporters write them ----
 *
 * These take elements that are each followed by a comma, and stop at the first that is unusual. The
 * array's closing bracket ends every loop. */

static inline const char *after_comma(const char *at) {
    return at + 1 + (at[1] == ' ');
}

static size_t read_integer_run(mwi_usda_lexer *lexer, size_t most, int32_t *out) {
    const char *at = lexer->at;
    size_t count = 0;
    for (; count < most; count++) {
        uint64_t number = 0;
        const char *after = mwi_append_digits(at, lexer->end, &number);
        if (*after != ',' || after == at || after - at > 9) {
            break;
        }
        out[count] = (int32_t)number;
        at = after_comma(after);
    }
    lexer->at = at;
    return count;
}

/* Up to 15 digits are an exact double, so one division rounds them correctly. */
static inline const char *read_decimal(const char *at, const char *end, double *value) {
    static const double scales[2][16] = {
        {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15},
        {-1e0, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8, -1e9, -1e10, -1e11, -1e12, -1e13,
         -1e14, -1e15},
    };
    const bool negative = *at == '-';
    const char *first = at + negative;
    uint64_t digits = 0;
    const char *point = mwi_append_few_digits(first, end, &digits);
    const char *fraction = point + (*point == '.');
    const char *after = mwi_append_digits(fraction, end, &digits);
    if (point == first || after - first > 15 || (*after | 0x20) == 'e') {
        return mwi_read_double(at, end, value);
    }
    *value = (double)(int64_t)digits / scales[negative][after - fraction];
    return after;
}

static inline const char *read_reals(const char *at, const char *end, size_t width, bool single,
                                     void *out, size_t first) {
    if (width > 1 && *at++ != '(') {
        return NULL;
    }
    for (size_t i = 0; i < width; i++) {
        double value = 0;
        at = read_decimal(at, end, &value);
        if (at == NULL || (width > 1 && i + 1 == width && *at++ != ')') || *at != ',') {
            return NULL;
        }
        at = after_comma(at);
        if (single) {
            ((float *)out)[first + i] = (float)value;
        } else {
            ((double *)out)[first + i] = value;
        }
    }
    return at;
}

static size_t read_real_run(mwi_usda_lexer *lexer, mwi_usda_type type, size_t most, void *out) {
    const bool single = type.scalar == MWI_USD_FLOAT;
    const char *at = lexer->at;
    size_t count = 0;
    for (; count < most; count++) {
        const char *next = read_reals(at, lexer->end, type.width, single, out, count * type.width);
        if (next == NULL) {
            break;
        }
        at = next;
    }
    lexer->at = at;
    return count;
}

static size_t read_run(mwi_usda_lexer *lexer, mwi_usda_type type, size_t most, void *out) {
    if (type.scalar == MWI_USD_INT32 && type.width == 1) {
        return read_integer_run(lexer, most, out);
    }
    const bool is_real = type.scalar == MWI_USD_FLOAT || type.scalar == MWI_USD_DOUBLE;
    return is_real && type.rows == 0 && !type.is_quaternion ? read_real_run(lexer, type, most, out)
                                                            : 0;
}

/* ---- Converting a long array ---- */

typedef struct chunk {
    const char *text;
    size_t first; /* its first element */
} chunk;

typedef struct long_array {
    mwi_usd_storage storage;
    mwi_usda_lexer lexer;
    mwi_usda_type type;
    size_t chunk_count;
    const chunk *chunks; /* and one more, at the closing bracket */
} long_array;

static bool convert_chunk(mwi_job *job, const long_array *array, size_t index, uint8_t *out) {
    const chunk *part = &array->chunks[index];
    const size_t size = element_size(array->type);
    mwi_usda_lexer lexer = array->lexer;
    lexer.job = job;
    lexer.at = part->text;
    for (size_t i = part->first; i < part[1].first;) {
        mwi_usda_peek(&lexer);
        const size_t taken = read_run(&lexer, array->type, part[1].first - i, out + i * size);
        if (taken == 0 && !(read_element(&lexer, array->type, out + i * size) &&
                            mwi_usda_end_item(&lexer, ']'))) {
            return false;
        }
        i += mwi_max(taken, 1);
    }
    mwi_usda_peek(&lexer);
    return lexer.at >= part[1].text ||
           mwi_usda_unexpected(&lexer, array->type.width > 1 ? "'('" : "a number");
}

typedef struct conversion {
    const long_array *array;
    uint8_t *out;
    atomic_bool failed;
} conversion;

/* So that a mapped file is never in memory as a whole. */
static void page_out(mwi_blob *file, const char *from, const char *to) {
    if (to - from >= CHUNK_BYTES / 2) {
        mwi_slice_page_out((mwi_slice){file, (const uint8_t *)from, (size_t)(to - from)});
    }
}

static void convert_chunks(void *data, size_t begin, size_t end) {
    conversion *work = data;
    const long_array *array = work->array;
    for (size_t i = begin; i < end; i++) {
        if (!convert_chunk(NULL, array, i, work->out)) {
            atomic_store(&work->failed, true);
        }
    }
    page_out(array->storage.blob, array->chunks[begin].text, array->chunks[end].text);
}

static bool decode(mwi_job *job, const mwi_usd_value *value, void *out) {
    const long_array *array = value->storage->state;
    conversion work = {array, out, false};
    mwi_parallel_for(job->ctx, array->chunk_count, 4, convert_chunks, &work);

    /* Finding a line's number is slow, so only the first fault is described. */
    for (size_t i = 0; atomic_load(&work.failed) && i < array->chunk_count; i++) {
        if (!convert_chunk(job, array, i, out)) {
            return false;
        }
    }
    return true;
}

/* ---- Measuring a long array ---- */

typedef int8_t bytes16 __attribute__((vector_size(16)));

/* Adds the number of `mark`s. False if a comment or another array starts in the text. */
static bool count_marks(const char *text, size_t size, char mark, size_t *count) {
    bytes16 unusual = {0};
    size_t at = 0;
    while (size - at >= sizeof unusual) {
        bytes16 marks = {0};
        for (int i = 0; i < INT8_MAX && size - at >= sizeof marks; i++, at += sizeof marks) {
            bytes16 next;
            memcpy(&next, text + at, sizeof next);
            marks -= (bytes16)(next == (int8_t)mark);
            unusual |= (bytes16)((next == '#') | (next == '/') | (next == '['));
        }
        for (size_t lane = 0; lane < sizeof marks; lane++) {
            *count += (uint8_t)marks[lane];
        }
    }
    uint64_t halves[2];
    memcpy(halves, &unusual, sizeof halves);
    bool plain = (halves[0] | halves[1]) == 0;
    for (; at < size; at++) {
        *count += text[at] == mark;
        plain = plain && text[at] != '#' && text[at] != '/' && text[at] != '[';
    }
    return plain;
}

/* Whether a number stands between the last comma and the closing bracket. */
static bool ends_with_number(const char *close) {
    while ((uint8_t)close[-1] <= ' ') {
        close--;
    }
    return close[-1] != ',' && close[-1] != '[';
}

/* Pushes the chunks. A tuple is known by its opening bracket, and a lone number by the comma after
 * it. False if the array is short or has to be read with care, which also finds its faults. */
static bool push_chunks(mwi_usda_parser *parser, mwi_usda_type type) {
    const char mark = type.width > 1 ? '(' : ',';
    const size_t marks_each = type.rows + 1U;
    const char *at = parser->lexer.at;
    const char *end = parser->lexer.end;
    const char *resident = at;
    chunk part = {at, 0};
    size_t marks = 0;
    while (at < end && mwi_usda_push(parser, &part, sizeof part)) {
        const char *stop = at + mwi_min(CHUNK_BYTES, (size_t)(end - at));
        const char *close = memchr(at, ']', (size_t)(stop - at));
        if (close != NULL && close - parser->lexer.at < SHORT_ARRAY) {
            return false;
        }
        stop = close != NULL ? close : stop;
        bool plain = count_marks(at, (size_t)(stop - at), mark, &marks);
        for (at = stop; at < end && *at != ']' && (*at != mark || marks % marks_each != 0); at++) {
            plain = count_marks(at, 1, mark, &marks) && plain;
        }
        if (!plain || at == end) {
            return false;
        }
        if (*at == ']') {
            part = (chunk){at, marks / marks_each + (mark == ',' && ends_with_number(at))};
            page_out(parser->file, resident, at);
            return marks % marks_each == 0 && part.first > 0 &&
                   mwi_usda_push(parser, &part, sizeof part);
        }
        marks += mark == ',';
        at += mark == ',';
        part = (chunk){at, marks / marks_each};
        if (at - resident >= RESIDENT_BYTES) {
            page_out(parser->file, resident, at);
            resident = at;
        }
    }
    return false;
}

static bool keep_long_array(mwi_usda_parser *parser, mwi_usda_type type, size_t base,
                            mwi_usd_value *value) {
    const size_t count = (parser->stack.count - base) / sizeof(chunk) - 1;
    const chunk *chunks = mwi_usda_pop(parser, base);
    long_array *array = mwi_arena_alloc(parser->job, parser->store->arena, 1, sizeof *array);
    if (chunks == NULL || array == NULL) {
        return false;
    }
    *array = (long_array){{parser->file, decode, array}, parser->lexer, type, count, chunks};
    value->count = chunks[count].first;
    value->bytes = chunks[0].text;
    value->size = (size_t)(chunks[count].text - chunks[0].text);
    value->storage = &array->storage;
    parser->lexer.at = chunks[count].text + 1;
    return true;
}

/* ---- Values ---- */

static bool push_element(mwi_usda_parser *parser, mwi_usda_type type, mwi_usd_value *value) {
    value->count++;
    _Alignas(double) uint8_t element[MOST_SCALARS * sizeof(double)];
    return read_element(&parser->lexer, type, element) &&
           mwi_usda_push(parser, element, element_size(type));
}

static bool keep_elements(mwi_usda_parser *parser, size_t base, mwi_usd_value *value) {
    value->size = parser->stack.count - base;
    value->bytes = mwi_usda_pop(parser, base);
    return value->bytes != NULL;
}

static bool read_array(mwi_usda_parser *parser, mwi_usda_type type, mwi_usd_value *value) {
    const size_t base = parser->stack.count;
    if (push_chunks(parser, type)) {
        return keep_long_array(parser, type, base, value);
    }
    parser->stack.count = base;
    while (!mwi_usda_take(&parser->lexer, ']')) {
        if (!push_element(parser, type, value) || !mwi_usda_end_item(&parser->lexer, ']')) {
            return false;
        }
    }
    return mwi_ok(parser->job) && keep_elements(parser, base, value);
}

bool mwi_usda_read_numbers(mwi_usda_parser *parser, mwi_usda_type type, mwi_usd_value *value) {
    mwi_usda_lexer *lexer = &parser->lexer;
    if (!type.is_array) {
        const size_t base = parser->stack.count;
        return push_element(parser, type, value) && keep_elements(parser, base, value);
    }
    if (!mwi_usda_expect(lexer, '[')) {
        return false;
    }
    const char *open = lexer->at - 1;
    const uint64_t most = parser->job->ctx->opts.max_elements;
    return read_array(parser, type, value) &&
           (value->count <= most ||
            mwi_usda_fail(lexer, open, MW_ERROR_LIMIT,
                          "this array has %zu elements, and the limit is %llu" MWI_32_BIT_NOTE,
                          value->count, (unsigned long long)most));
}
