/* Parses the text into arrays, on all threads. It is cut into chunks of whole lines and read in two
 * passes: the first counts what each chunk holds, and the second writes that at its offset. */
#include "base/number.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "formats/obj/document.h"
#include "formats/plain_model.h"

#include <string.h>

#ifdef __SSE2__
#include <immintrin.h>
#endif

enum {
    CHUNK_SIZE = 1 << 19,
    LOOKAHEAD = 32,  /* the bytes that the fast paths may load past a line */
    MOST_NUMBERS = 7 /* a point and its colour */
};

/* The first three kinds have the values of mwi_obj_array. */
typedef enum line_kind {
    POINT_VALUE = MWI_OBJ_POINTS,
    UV_VALUE = MWI_OBJ_UVS,
    NORMAL_VALUE = MWI_OBJ_NORMALS,
    FACE,
    POLYLINE,
    DOTS,
    STATEMENT,
    NOTHING
} line_kind;

typedef struct chunk_counts {
    size_t values[MWI_OBJ_ARRAY_COUNT];
    size_t faces;
    size_t corners;
    size_t statements;
    size_t lines;
} chunk_counts;

typedef struct chunk {
    mwi_slice text;
    chunk_counts holds;
    chunk_counts before;
    bool has_irregular_lines;
    bool has_comment;
    double *colors; /* of its own points, made when the first is met */
    bool has_alpha;
} chunk;

typedef struct parser {
    mwi_obj_document *document;
    MWI_LIST(chunk) chunks;
} parser;

typedef struct chunk_reader {
    mwi_obj_document *document;
    chunk *chunk;
    mwi_word_reader line;
    const char *text_end; /* of the chunk, so that digits can be read eight bytes at a time */
    chunk_counts next;
} chunk_reader;

static inline bool is_space(char character) {
    return (unsigned char)character <= ' ';
}

static inline const char *skip_space(const char *at, const char *end) {
    while (at < end && is_space(*at)) {
        at++;
    }
    return at;
}

static inline bool word_ends(const char *at, const char *end) {
    return at == end || is_space(*at);
}

static inline line_kind kind_of_letter(int letter) {
    switch (letter) {
    case 'v':
        return POINT_VALUE;
    case 'f':
        return FACE;
    case 'l':
        return POLYLINE;
    case 'p':
        return DOTS;
    default:
        return STATEMENT;
    }
}

/* Steps over the keyword of a value or a face. */
static inline line_kind classify(mwi_word_reader *line) {
    const char *at = line->at = skip_space(line->at, line->end);
    if (at == line->end) {
        return NOTHING;
    }
    if (*at == '#') {
        return line->end - at > 6 && memcmp(at, "#MRGB ", 6) == 0 ? STATEMENT : NOTHING;
    }
    const int letter = *at | 0x20;
    if (word_ends(at + 1, line->end)) {
        const line_kind kind = kind_of_letter(letter);
        line->at += kind != STATEMENT;
        return kind;
    }
    const int second = at[1] | 0x20;
    if (letter == 'v' && (second == 't' || second == 'n') && word_ends(at + 2, line->end)) {
        line->at += 2;
        return second == 't' ? UV_VALUE : NORMAL_VALUE;
    }
    return STATEMENT;
}

static inline void cut_comment(const chunk *part, mwi_word_reader *line) {
    const char *comment =
        part->has_comment ? memchr(line->at, '#', (size_t)(line->end - line->at)) : NULL;
    line->end = comment != NULL ? comment : line->end;
}

typedef uint8_t byte_vector __attribute__((vector_size(16)));

static inline byte_vector load_bytes(const char *at) {
    byte_vector bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* A bit for each lane of a comparison's result. */
static inline uint64_t lane_bits(byte_vector lanes) {
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)lanes);
#else
    const uint64_t ones = UINT64_C(0x0101010101010101);
    const uint64_t gather = UINT64_C(0x0102040810204080);
    uint64_t halves[2];
    memcpy(halves, &lanes, sizeof halves);
    return (halves[0] & ones) * gather >> 56 | (halves[1] & ones) * gather >> 56 << 8;
#endif
}

/* Counts the spaces among 16 bytes, from the `first` on, that a word follows. */
static inline size_t count_word_starts(const char *at, uint8_t first) {
    const byte_vector lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const byte_vector bytes = load_bytes(at);
    const byte_vector following = load_bytes(at + 1);
    const byte_vector starts =
        (byte_vector)((bytes <= ' ') & (following > ' ') & (lanes >= first) & 1);
    uint64_t halves[2];
    memcpy(halves, &starts, sizeof halves);
    return (size_t)((halves[0] + halves[1]) * UINT64_C(0x0101010101010101) >> 56);
}

/* What follows a keyword starts with a space. The last vector overlaps the one before it. */
static inline size_t count_words(const chunk *part, mwi_word_reader line) {
    cut_comment(part, &line);
    size_t words = 0;
    const char *at = line.at;
    if (line.end - at > 16) {
        const char *last = line.end - 17;
        for (; at < last; at += 16) {
            words += count_word_starts(at, 0);
        }
        return words + count_word_starts(last, (uint8_t)(at - last));
    }
    for (; line.end - at > 1; at++) {
        words += (size_t)is_space(at[0]) & (size_t)!is_space(at[1]);
    }
    return words;
}

static inline void count_faces(chunk_counts *holds, line_kind kind, size_t words) {
    if (kind == DOTS) {
        holds->faces += words;
        holds->corners += words;
    } else if (kind == POLYLINE && words > 2) {
        holds->faces += words - 1;
        holds->corners += 2 * (words - 1);
    } else {
        holds->faces += words > 0;
        holds->corners += words;
    }
}

static mwi_word_reader lines_of(mwi_job *job, const chunk *part) {
    const char *first = (const char *)part->text.data;
    return (mwi_word_reader){job, first, first, first + part->text.size, part->before.lines};
}

/* Both passes use this, so that they classify each line in the same way. */
static inline mwi_word_reader next_bare_line(mwi_word_reader *lines) {
    mwi_word_reader line = mwi_obj_next_line(lines);
    line.end -= line.end[-1] == '\n';
    return line;
}

static bool count_chunk(mwi_job *job, void *data, size_t index) {
    const parser *work = data;
    chunk *part = &work->chunks.items[index];
    part->has_irregular_lines = mwi_obj_has_irregular_lines(part->text);
    part->has_comment = memchr(part->text.data, '#', part->text.size) != NULL;
    for (mwi_word_reader lines = lines_of(job, part); lines.at < lines.end; part->holds.lines++) {
        mwi_word_reader line = next_bare_line(&lines);
        const line_kind kind = classify(&line);
        if (kind < FACE) {
            part->holds.values[kind]++;
        } else if (kind < STATEMENT) {
            count_faces(&part->holds, kind, count_words(part, line));
        } else {
            part->holds.statements += kind == STATEMENT;
        }
    }
    return true;
}

static bool count_chunks(mwi_job *job, parser *work) {
    const mwi_slice text = work->document->text;
    work->chunks.count = 0;
    for (size_t start = 0; start < text.size;) {
        const size_t least = mwi_min(start + CHUNK_SIZE, text.size);
        const uint8_t *ending = memchr(text.data + least, '\n', text.size - least);
        const size_t end = ending != NULL ? (size_t)(ending - text.data) + 1 : text.size;
        chunk *part = MWI_PUSH(job, &work->chunks);
        if (part == NULL) {
            return false;
        }
        part->text = mwi_subslice(text, start, end - start);
        start = end;
    }
    return mwi_parallel_tasks(job, NULL, work->chunks.count, count_chunk, work);
}

static bool count_text(mwi_job *job, parser *work) {
    bool has_irregular_lines = false;
    count_chunks(job, work);
    for (size_t i = 0; i < work->chunks.count; i++) {
        has_irregular_lines |= work->chunks.items[i].has_irregular_lines;
    }
    if (has_irregular_lines && mwi_obj_normalize_lines(job, &work->document->text)) {
        count_chunks(job, work);
    }
    return mwi_ok(job);
}

static chunk_counts add_up(parser *work) {
    chunk_counts total = {0};
    for (size_t i = 0; i < work->chunks.count; i++) {
        chunk *part = &work->chunks.items[i];
        part->before = total;
        for (size_t k = 0; k < MWI_OBJ_ARRAY_COUNT; k++) {
            total.values[k] += part->holds.values[k];
        }
        total.faces += part->holds.faces;
        total.corners += part->holds.corners;
        total.statements += part->holds.statements;
        total.lines += part->holds.lines;
    }
    return total;
}

static bool make_room(mwi_job *job, mwi_obj_document *document, chunk_counts total) {
    size_t most = total.corners;
    for (size_t k = 0; k < MWI_OBJ_ARRAY_COUNT; k++) {
        most = mwi_max(most, total.values[k]);
    }
    if (most > mwi_plain_element_limit(job)) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "it has %zu vertices or corners, and the limit is %zu" MWI_32_BIT_NOTE,
                        most, mwi_plain_element_limit(job));
    }
    for (mwi_obj_array k = 0; k < MWI_OBJ_ARRAY_COUNT; k++) {
        document->value_counts[k] = total.values[k];
        document->values[k] = mwi_alloc(job, total.values[k], mwi_obj_width(k) * sizeof(double));
        if (k == MWI_OBJ_POINTS || total.values[k] > 0) {
            document->indices[k] = mwi_alloc(job, total.corners, sizeof(uint32_t));
        }
    }
    document->face_count = total.faces;
    document->face_starts = mwi_alloc(job, total.faces + 1, sizeof(uint32_t));
    if (document->face_starts != NULL) {
        document->face_starts[total.faces] = (uint32_t)total.corners;
    }
    MWI_EXTEND(job, &document->statements, total.statements);
    return mwi_ok(job);
}

/* Windows spells what is not finite as 1.#INF or -1.#IND. */
static inline bool comment_follows(const char *number_end, const char *line_end) {
    return *number_end == '#' && (number_end[-1] != '.' || word_ends(number_end + 1, line_end));
}

/* The fast paths take the forms that most exporters write, and leave the rest of the line to the
 * general code. They need no checks of the end, so they take only the lines before this one. */
static const char *fast_path_end(mwi_word_reader lines) {
    const char *at = lines.end - mwi_min(LOOKAHEAD, (size_t)(lines.end - lines.at));
    while (at > lines.at && at[-1] != '\n') {
        at--;
    }
    return at;
}

/* Reads up to `most` numbers such as -1.25, each after one space. With at most 15 digits both
 * operands of the division are exact, so it rounds correctly. */
static inline size_t read_short_decimals(chunk_reader *r, double *out, size_t most) {
    static const double scales[2][16] = {
        {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15},
        {-1e0, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8, -1e9, -1e10, -1e11, -1e12, -1e13,
         -1e14, -1e15}};
    const char *at = r->line.at;
    size_t count = 0;
    for (; count < most && *at == ' '; count++) {
        const bool negative = at[1] == '-';
        const char *first = at + 1 + negative;
        const char *point = first;
        uint64_t digits = 0;
        for (; mwi_is_digit(*point); point++) {
            digits = digits * 10 + (uint64_t)(*point - '0');
        }
        if (*point != '.' || point == first) {
            break;
        }
        const char *after = mwi_append_digits(point + 1, r->text_end, &digits);
        if (!is_space(*after) || after - first > 16) {
            break;
        }
        out[count] = (double)(int64_t)digits / scales[negative][after - point - 1];
        at = after;
    }
    r->line.at = at;
    return count;
}

/* Continues after `count` numbers, and returns how many the line has, up to MOST_NUMBERS. */
static size_t read_numbers(chunk_reader *r, double numbers[MOST_NUMBERS], size_t count) {
    mwi_word_reader *line = &r->line;
    for (; count < MOST_NUMBERS; count++) {
        const char *at = skip_space(line->at, line->end);
        if (at == line->end || *at == '#') {
            break;
        }
        const char *after = mwi_read_double(at, r->text_end, &numbers[count]);
        if (after != NULL && (word_ends(after, line->end) || comment_follows(after, line->end))) {
            line->at = after;
        } else if (!mwi_word_to_number(line, mwi_word_next(line), &numbers[count])) {
            break;
        }
    }
    return count;
}

static bool keep_color(chunk_reader *r, const double *color, size_t count) {
    chunk *part = r->chunk;
    const size_t points = part->holds.values[MWI_OBJ_POINTS];
    if (part->colors == NULL) {
        part->colors = mwi_alloc(r->line.job, points, 4 * sizeof(double));
        if (part->colors == NULL) {
            return false;
        }
        for (size_t i = 0; i < 4 * points; i++) {
            part->colors[i] = (double)NAN;
        }
    }
    const size_t point = r->next.values[MWI_OBJ_POINTS] - part->before.values[MWI_OBJ_POINTS];
    memcpy(part->colors + 4 * point, color, count * sizeof *color);
    part->has_alpha |= count == 4;
    return true;
}

static inline double *next_value(const chunk_reader *r, mwi_obj_array array) {
    return r->document->values[array] + mwi_obj_width(array) * r->next.values[array];
}

/* The value has its first `known` numbers already. */
static bool finish_value(chunk_reader *r, mwi_obj_array array, size_t known) {
    double *out = next_value(r, array);
    mwi_word_reader *line = &r->line;
    double numbers[MOST_NUMBERS] = {0};
    for (size_t k = 0; k < known; k++) {
        numbers[k] = out[k];
    }
    const size_t count = read_numbers(r, numbers, known);
    const size_t width = mwi_obj_width(array);
    if (!mwi_ok(line->job)) {
        return false;
    }
    if (count < (array == MWI_OBJ_UVS ? 1 : 3)) {
        return mwi_word_unexpected(line, mwi_obj_next_word(line), "a number");
    }
    const bool finite = mwi_all_finite(numbers, width);
    if (!finite && array == MWI_OBJ_POINTS) {
        numbers[0] = (double)NAN;
        numbers[1] = (double)(line->at - (const char *)r->document->text.data);
    } else if (!finite) {
        mwi_obj_warn(line, "value-mended", "is not finite, and was replaced",
                     (mwi_word){array == MWI_OBJ_UVS ? "vt" : "vn", 2});
    }
    if (array == MWI_OBJ_POINTS && count >= 6 && !keep_color(r, numbers + 3, count - 3)) {
        return false;
    }
    for (size_t k = 0; k < width; k++) {
        out[k] = numbers[k];
    }
    r->next.values[array]++;
    return true;
}

/* An index counts from 1, or back from the latest value. MW_NONE if it is out of range. */
static inline const char *read_index(const chunk_reader *r, const char *at, mwi_obj_array array,
                                     uint32_t *index) {
    const bool backwards = *at == '-';
    const char *first = at += backwards || *at == '+';
    uint64_t number = 0;
    at = mwi_append_digits(at, r->text_end, &number);
    const uint64_t place = backwards ? r->next.values[array] - number : number - 1;
    const bool ok = number > 0 && at - first < 19 && place < r->document->value_counts[array];
    *index = ok ? (uint32_t)place : MW_NONE;
    return at > first ? at : NULL;
}

static bool refuse_point(chunk_reader *r) {
    const mwi_word word = mwi_word_next(&r->line);
    return mwi_fail(r->line.job, MW_ERROR_MALFORMED,
                    "line %zu: corner \"%s\" names no point: the file has %zu, counted from 1",
                    mwi_word_line(&r->line), mwi_word_show(word).text,
                    r->document->value_counts[MWI_OBJ_POINTS]);
}

static void warn_of_index(mwi_word_reader line) {
    mwi_obj_warn(&line, "attribute-dropped", "names a UV or a normal that the file does not have",
                 mwi_word_next(&line));
}

/* A corner is p, p/uv, p//normal or p/uv/normal. */
static bool read_corner(chunk_reader *r) {
    const char *end = r->line.end;
    uint32_t indices[MWI_OBJ_ARRAY_COUNT] = {MW_NONE, MW_NONE, MW_NONE};
    const char *at = read_index(r, r->line.at, MWI_OBJ_POINTS, indices);
    for (mwi_obj_array k = MWI_OBJ_UVS; k < MWI_OBJ_ARRAY_COUNT; k++) {
        if (at != NULL && at < end && *at == '/' && !word_ends(++at, end) && *at != '/') {
            at = read_index(r, at, k, &indices[k]);
            if (at != NULL && indices[k] == MW_NONE) {
                warn_of_index(r->line);
            }
        }
    }
    if (at == NULL || !word_ends(at, end)) {
        return mwi_word_unexpected(&r->line, mwi_word_next(&r->line), "a corner such as 1/2/3");
    }
    if (indices[MWI_OBJ_POINTS] == MW_NONE) {
        return refuse_point(r);
    }
    for (size_t k = 0; k < MWI_OBJ_ARRAY_COUNT; k++) {
        if (r->document->indices[k] != NULL) {
            r->document->indices[k][r->next.corners] = indices[k];
        }
    }
    r->next.corners++;
    r->line.at = at;
    return true;
}

static void repeat_corner(chunk_reader *r) {
    for (size_t k = 0; k < MWI_OBJ_ARRAY_COUNT; k++) {
        uint32_t *indices = r->document->indices[k];
        if (indices != NULL) {
            indices[r->next.corners] = indices[r->next.corners - 1];
        }
    }
    r->next.corners++;
}

/* A corner's text, with a bit for each byte that is not a digit. Finding all its ends at once lets
 * the processor convert its numbers side by side. */
typedef struct corner_text {
    const char *text;
    uint64_t ends;
    size_t end; /* of the latest index */
} corner_text;

static inline uint64_t digit_bits(const char *at) {
    return lane_bits((byte_vector)(load_bytes(at) - '0' <= 9));
}

/* An index of one to eight digits from `first` on, counted from 0. Any other is out of range. The
 * digits are the bytes of a word: pairs are joined, then fours, then the halves. */
static inline uint64_t read_short_index(corner_text *corner, size_t first) {
    corner->end = (size_t)__builtin_ctzll(corner->ends);
    corner->ends &= corner->ends - 1;
    const size_t length = corner->end - first;
    if (length - 1 >= 8) {
        return UINT64_MAX;
    }
    uint64_t word = 0;
    memcpy(&word, corner->text + first, sizeof word);
    word = (word << (64 - 8 * length) & UINT64_C(0x0f0f0f0f0f0f0f0f)) * (10 << 8 | 1) >> 8;
    word = (word & UINT64_C(0x00ff00ff00ff00ff)) * (100 << 16 | 1) >> 16;
    return ((word & UINT64_C(0x0000ffff0000ffff)) * (UINT64_C(10000) << 32 | 1) >> 32) - 1;
}

/* Returns the end of a corner with short, valid indices from 1, or NULL for any other. */
static inline const char *read_short_corner(const char *at, const size_t *counts,
                                            uint64_t indices[MWI_OBJ_ARRAY_COUNT]) {
    corner_text corner = {at, ~(digit_bits(at) | digit_bits(at + 16) << 16), 0};
    indices[MWI_OBJ_POINTS] = read_short_index(&corner, 0);
    if (indices[MWI_OBJ_POINTS] >= counts[MWI_OBJ_POINTS]) {
        return NULL;
    }
    if (at[corner.end] == '/') {
        const bool has_uv = at[corner.end + 1] != '/';
        const uint64_t uv = read_short_index(&corner, corner.end + 1);
        if (has_uv && uv >= counts[MWI_OBJ_UVS]) {
            return NULL;
        }
        indices[MWI_OBJ_UVS] = uv;
    }
    if (at[corner.end] == '/') {
        indices[MWI_OBJ_NORMALS] = read_short_index(&corner, corner.end + 1);
        if (indices[MWI_OBJ_NORMALS] >= counts[MWI_OBJ_NORMALS]) {
            return NULL;
        }
    }
    return is_space(at[corner.end]) ? at + corner.end : NULL;
}

/* Reads a face's corners while each is short and follows one space. */
static inline size_t read_short_corners(chunk_reader *r) {
    const mwi_obj_document *document = r->document;
    const size_t first = r->next.corners;
    size_t corner = first;
    const char *done = r->line.at;
    for (; *done == ' '; corner++) {
        uint64_t indices[MWI_OBJ_ARRAY_COUNT] = {MW_NONE, MW_NONE, MW_NONE};
        const char *end = read_short_corner(done + 1, document->value_counts, indices);
        if (end == NULL) {
            break;
        }
        for (size_t k = 0; k < MWI_OBJ_ARRAY_COUNT; k++) {
            if (k == MWI_OBJ_POINTS || document->indices[k] != NULL) {
                document->indices[k][corner] = (uint32_t)indices[k];
            }
        }
        done = end;
    }
    if (corner > first) {
        document->face_starts[r->next.faces++] = (uint32_t)first;
    }
    r->next.corners = corner;
    r->line.at = done;
    return corner - first;
}

/* The face has its first `known` corners already. */
static bool finish_faces(chunk_reader *r, line_kind kind, size_t known) {
    mwi_word_reader *line = &r->line;
    cut_comment(r->chunk, line);
    for (size_t i = known; (line->at = skip_space(line->at, line->end)) < line->end; i++) {
        const bool next_segment = kind == POLYLINE && i >= 2;
        if (i == 0 || kind == DOTS || next_segment) {
            r->document->face_starts[r->next.faces++] = (uint32_t)r->next.corners;
        }
        if (next_segment) {
            repeat_corner(r);
        }
        if (!read_corner(r)) {
            return false;
        }
    }
    return true;
}

/* Steps over the keyword of a value or a face that is in lower case and starts its line. */
static inline line_kind classify_plain(const char **at) {
    const char *text = *at;
    if (text[1] == ' ' && (text[0] == 'v' || text[0] == 'f')) {
        *at += 1;
        return text[0] == 'v' ? POINT_VALUE : FACE;
    }
    if (text[0] == 'v' && text[2] == ' ' && (text[1] == 't' || text[1] == 'n')) {
        *at += 2;
        return text[1] == 't' ? UV_VALUE : NORMAL_VALUE;
    }
    return NOTHING;
}

/* Takes lines off `lines` while the fast paths can read them whole. Returns how many numbers or
 * corners they have read of the next, which end at the reader's place. */
static inline size_t read_plain_lines(chunk_reader *r, mwi_word_reader *lines, const char *end) {
    while (lines->at < end) {
        r->line.at = lines->at;
        const line_kind kind = classify_plain(&r->line.at);
        if (kind == NOTHING) {
            return 0;
        }
        const mwi_obj_array array = (mwi_obj_array)kind;
        const size_t known =
            kind == FACE ? read_short_corners(r)
                         : read_short_decimals(r, next_value(r, array), mwi_obj_width(array));
        const char *at = r->line.at;
        while (*at == ' ' || *at == '\r') {
            at++;
        }
        if (*at != '\n' || (kind != FACE && known < mwi_obj_width(array))) {
            return known;
        }
        if (kind != FACE) {
            r->next.values[array]++;
        }
        lines->at = at + 1;
    }
    return 0;
}

static bool finish_line(chunk_reader *r, mwi_word_reader *lines, size_t known) {
    const char *after_known = r->line.at;
    r->line = next_bare_line(lines);
    const line_kind kind = classify(&r->line);
    r->line.at = known > 0 ? after_known : r->line.at;
    if (kind < FACE) {
        return finish_value(r, (mwi_obj_array)kind, known);
    }
    if (kind == STATEMENT) {
        r->document->statements.items[r->next.statements++] = (mwi_obj_statement){
            r->line.at, (uint32_t)r->next.faces, (uint32_t)r->next.values[MWI_OBJ_POINTS]};
    }
    return kind >= STATEMENT || finish_faces(r, kind, known);
}

static bool read_chunk(mwi_job *job, void *data, size_t index) {
    const parser *work = data;
    chunk *part = &work->chunks.items[index];
    mwi_word_reader lines = lines_of(job, part);
    chunk_reader r = {work->document, part, {0}, lines.end, part->before};
    const char *fast_end = fast_path_end(lines);
    bool ok = true;
    while (ok && lines.at < lines.end) {
        ok = finish_line(&r, &lines, read_plain_lines(&r, &lines, fast_end));
    }
    mwi_slice_page_out(part->text);
    return ok;
}

static void gather_colors(mwi_job *job, const parser *work) {
    mwi_obj_document *document = work->document;
    for (size_t i = 0; i < work->chunks.count; i++) {
        document->has_alpha |= work->chunks.items[i].has_alpha;
    }
    const size_t width = mwi_obj_color_width(document);
    for (size_t i = 0; i < work->chunks.count; i++) {
        const chunk *part = &work->chunks.items[i];
        if (part->colors != NULL && mwi_ok(job) && mwi_obj_start_colors(job, document)) {
            double *out = document->colors + width * part->before.values[MWI_OBJ_POINTS];
            for (size_t point = 0; point < part->holds.values[MWI_OBJ_POINTS]; point++) {
                memcpy(out + width * point, part->colors + 4 * point, width * sizeof *out);
            }
        }
        mwi_free(job->ctx, part->colors);
    }
    mwi_obj_finish_colors(job, document);
}

bool mwi_obj_parse(mwi_job *job, mwi_slice file, mwi_obj_document *document) {
    parser work = {.document = document};
    if (mwi_text_decode(job, file, &document->text) && count_text(job, &work) &&
        make_room(job, document, add_up(&work))) {
        mwi_parallel_tasks(job, "reading", work.chunks.count, read_chunk, &work);
        gather_colors(job, &work);
    }
    mwi_free(job->ctx, work.chunks.items);
    return mwi_ok(job);
}

mwi_word_reader mwi_obj_line_at(mwi_job *job, const mwi_obj_document *document, const char *at) {
    const char *start = (const char *)document->text.data;
    mwi_word_reader lines = {job, start, at, start + document->text.size, 0};
    return mwi_obj_next_line(&lines);
}
