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
#include <stdlib.h>

enum {
    SHORT_ARRAY = 128, /* bytes of text that are read at once */
    CHUNK_BYTES = 1 << 17,
    RESIDENT_BYTES = 1 << 23,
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

typedef mwi_usda_chunk chunk;

typedef struct conversion {
    const mwi_usda_arrays *arrays;
    mwi_usda_type type;
    const chunk *chunks;
    uint8_t *out;
    atomic_bool failed;
} conversion;

static bool convert_chunk(mwi_job *job, const conversion *work, const chunk *part) {
    const size_t size = element_size(work->type);
    mwi_usda_lexer lexer = work->arrays->lexer;
    lexer.job = job;
    lexer.at = part->text;
    for (size_t i = part->first; i < part[1].first;) {
        uint8_t *out = work->out + i * size;
        mwi_usda_peek(&lexer);
        const size_t taken = read_run(&lexer, work->type, part[1].first - i, out);
        if (taken == 0 &&
            !(read_element(&lexer, work->type, out) && mwi_usda_end_item(&lexer, ']'))) {
            return false;
        }
        i += mwi_max(taken, 1);
    }
    mwi_usda_peek(&lexer);
    return lexer.at >= part[1].text ||
           mwi_usda_unexpected(&lexer, work->type.width > 1 ? "'('" : "a number");
}

/* Counts text that was read, and now and then lets go of a mapped file's pages, so that the file is
 * never in memory as a whole. A call for each array would cost more than converting it. */
static void note_read(const mwi_usda_arrays *arrays, const char *from, const char *to) {
    const size_t size = (size_t)(arrays->lexer.end - arrays->lexer.start);
    const size_t step = mwi_max(RESIDENT_BYTES, size / 32);
    const size_t more = (size_t)(to - from);
    if (atomic_fetch_add(arrays->bytes_read, more) % step + more >= step) {
        mwi_slice_page_out(
            (mwi_slice){arrays->storage.blob, (const uint8_t *)arrays->lexer.start, size});
    }
}

static void convert_chunks(void *data, size_t begin, size_t end) {
    conversion *work = data;
    for (size_t i = begin; i < end; i++) {
        if (!convert_chunk(NULL, work, &work->chunks[i])) {
            atomic_store(&work->failed, true);
        }
    }
    note_read(work->arrays, work->chunks[begin].text, work->chunks[end].text);
}

static int compare_chunks(const void *text, const void *element) {
    const char *start = ((const chunk *)element)->text;
    return ((const char *)text > start) - ((const char *)text < start);
}

static bool decode(mwi_job *job, const mwi_usd_value *value, void *out) {
    const mwi_usda_arrays *arrays = value->storage->state;
    const mwi_usda_type type = {.scalar = value->scalar,
                                .width = value->width,
                                .rows = value->width == 16 ? 4 : 0,
                                .is_quaternion = value->is_quaternion};
    const chunk *chunks =
        bsearch(value->bytes, arrays->chunks, arrays->chunk_count, sizeof *chunks, compare_chunks);
    size_t count = 1;
    while (chunks[count].text < chunks->text + value->size) {
        count++;
    }
    conversion work = {arrays, type, chunks, out, false};
    mwi_parallel_for(job->ctx, count, 4, convert_chunks, &work);

    /* Finding a line's number is slow, so only the first fault is described. */
    for (size_t i = 0; atomic_load(&work.failed) && i < count; i++) {
        if (!convert_chunk(job, &work, &chunks[i])) {
            return false;
        }
    }
    return true;
}

bool mwi_usda_begin_arrays(mwi_usda_parser *parser, mwi_blob *file) {
    mwi_usda_arrays *arrays = mwi_arena_alloc(parser->job, parser->store->arena, 1, sizeof *arrays);
    atomic_size_t *counter = mwi_arena_alloc(parser->job, parser->store->arena, 1, sizeof *counter);
    if (arrays == NULL || counter == NULL) {
        return false;
    }
    atomic_init(counter, 0);
    *arrays = (mwi_usda_arrays){
        .storage = {file, decode, arrays}, .lexer = parser->lexer, .bytes_read = counter};
    parser->arrays = arrays;
    return true;
}

bool mwi_usda_end_arrays(mwi_usda_parser *parser) {
    parser->arrays->chunk_count = parser->chunks.count;
    parser->arrays->chunks = mwi_arena_copy(parser->job, parser->store->arena, parser->chunks.items,
                                            parser->chunks.count, sizeof(chunk));
    return parser->arrays->chunks != NULL;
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
    chunk part = {at, 0};
    size_t marks = 0;
    while (at < end && MWI_ADD(parser->job, &parser->chunks, part)) {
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
        note_read(parser->arrays, part.text, at);
        if (*at == ']') {
            part = (chunk){at, marks / marks_each + (mark == ',' && ends_with_number(at))};
            return marks % marks_each == 0 && part.first > 0 &&
                   MWI_ADD(parser->job, &parser->chunks, part);
        }
        marks += mark == ',';
        at += mark == ',';
        part = (chunk){at, marks / marks_each};
    }
    return false;
}

/* Arrays of smaller matrices are too rare to be worth telling from vectors later. */
static bool measure_long_array(mwi_usda_parser *parser, mwi_usda_type type, mwi_usd_value *value) {
    const size_t before = parser->chunks.count;
    if ((type.rows != 0 && type.rows != 4) || !push_chunks(parser, type)) {
        parser->chunks.count = before;
        return false;
    }
    const chunk close = parser->chunks.items[parser->chunks.count - 1];
    value->count = close.first;
    value->bytes = parser->lexer.at;
    value->size = (size_t)(close.text - parser->lexer.at);
    value->storage = &parser->arrays->storage;
    parser->lexer.at = close.text + 1;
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
    if (measure_long_array(parser, type, value)) {
        return true;
    }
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
