/* The rows of each element, in any of the three encodings. */
#include "base/bytes.h"
#include "base/number.h"
#include "base/sizes.h"
#include "formats/ply/document.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    ROWS_IN_STEP = 1 << 16
};

typedef struct row_reader {
    mwi_ply_document *ply;
    mwi_ply_element *element;
    size_t row;
    size_t slot;  /* in the columns; a row that gives no face is not stored */
    bool started; /* ASCII: the row has had a value */
    bool wrapped; /* ASCII: it has run on to another line */
} row_reader;

static void set_row_error(const row_reader *rows, mw_status status, const char *format, ...)
    MWI_PRINTF(3, 4);

static void set_row_error(const row_reader *rows, mw_status status, const char *format, ...) {
    const mwi_word_reader *reader = &rows->ply->reader;
    const bool ascii = rows->ply->encoding == MWI_PLY_ASCII;
    char place[128];
    snprintf(place, sizeof place, "%s %zu: %s %zu", ascii ? "line" : "byte",
             ascii ? mwi_word_line(reader) : (size_t)(reader->at - reader->start),
             mwi_word_show(rows->element->name).text, rows->row);
    va_list arguments;
    va_start(arguments, format);
    mwi_fail_at(rows->ply->job, status, place, format, arguments);
    va_end(arguments);
}

#define refuse_row(rows, ...) (set_row_error(rows, MW_ERROR_MALFORMED, __VA_ARGS__), mwi_false())

/* Each case copies a constant size, which compiles to a load and not a call of memcpy. */
static uint64_t load_bits(const char *bytes, size_t size) {
    switch (size) {
    case 1:
        return (uint8_t)bytes[0];
    case 2:
        return mwi_load_u16(bytes);
    case 4:
        return mwi_load_u32(bytes);
    default:
        return mwi_load_u32(bytes) | (uint64_t)mwi_load_u32(bytes + 4) << 32;
    }
}

static double decode(const mwi_ply_type *type, const char *bytes, bool big_endian) {
    const unsigned spare_bits = 64 - 8U * type->size;
    uint64_t bits = load_bits(bytes, type->size);
    if (big_endian) {
        bits = __builtin_bswap64(bits) >> spare_bits;
    }
    if (!type->is_float) {
        return type->is_signed ? (double)((int64_t)(bits << spare_bits) >> spare_bits)
                               : (double)bits;
    }
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return type->size == sizeof narrow ? (double)narrow : wide;
}

/* Text keeps all of its digits whatever its declared type, since survey data is often "float". */
static bool read_value(row_reader *rows, const mwi_ply_type *type, double *value) {
    mwi_word_reader *reader = &rows->ply->reader;
    if (rows->ply->encoding == MWI_PLY_ASCII) {
        mwi_word word = mwi_word_next_on_line(reader);
        if (word.length == 0) {
            word = mwi_word_next(reader);
            rows->wrapped |= rows->started;
        }
        rows->started = true;
        if (word.length > 0) {
            return mwi_word_to_number(reader, word, value);
        }
    } else if (reader->end - reader->at >= type->size) {
        *value = decode(type, reader->at, rows->ply->encoding == MWI_PLY_BIG_ENDIAN);
        reader->at += type->size;
        return true;
    }
    return refuse_row(rows, "the file ends, but the header counts %zu", rows->element->count);
}

static bool is_whole_below(double value, size_t end) {
    return value >= 0 && value < (double)end && value == (double)(int64_t)value;
}

static bool add_corner(const row_reader *rows, double index) {
    mwi_job *job = rows->ply->job;
    const size_t vertex_count = rows->ply->vertices->count;
    if (!is_whole_below(index, mwi_min(vertex_count, UINT32_MAX))) {
        return refuse_row(rows, "it names vertex %s, but there are %zu", mwi_show(index).text,
                          vertex_count);
    }
    if (rows->element->corners.count >= mwi_plain_element_limit(job)) {
        set_row_error(rows, MW_ERROR_LIMIT, "the corners pass the limit of %zu" MWI_32_BIT_NOTE,
                      mwi_plain_element_limit(job));
        return false;
    }
    uint32_t *corner = MWI_PUSH(job, &rows->element->corners);
    if (corner != NULL) {
        *corner = (uint32_t)index;
    }
    return corner != NULL;
}

static bool end_face(const row_reader *rows) {
    uint32_t *start = MWI_PUSH(rows->ply->job, &rows->element->face_starts);
    if (start != NULL) {
        *start = (uint32_t)rows->element->corners.count;
    }
    return start != NULL;
}

/* An index of -1 starts a new strip. Triangles that repeat a vertex only join strips. */
static bool read_strips(row_reader *rows, const mwi_ply_type *type, size_t count) {
    double last[3] = {0};
    size_t run = 0;
    for (size_t i = 0; i < count; i++) {
        last[0] = last[1];
        last[1] = last[2];
        if (!read_value(rows, type, &last[2])) {
            return false;
        }
        run = last[2] == -1 ? 0 : run + 1;
        if (run < 3 || last[0] == last[1] || last[1] == last[2] || last[0] == last[2]) {
            continue;
        }
        const size_t first = run % 2 == 0 ? 1 : 0;
        if (!add_corner(rows, last[first]) || !add_corner(rows, last[1 - first]) ||
            !add_corner(rows, last[2]) || !end_face(rows)) {
            return false;
        }
    }
    return true;
}

static bool store_value(const row_reader *rows, const mwi_ply_property *property, double value) {
    mwi_ply_element *element = rows->element;
    const mwi_ply_role role = property->role;
    if (role == MWI_PLY_CORNERS) {
        return add_corner(rows, value);
    }
    if (role == MWI_PLY_CORNER_UVS) {
        double *number = MWI_PUSH(rows->ply->job, &element->corner_uvs);
        if (number == NULL) {
            return false;
        }
        *number = value;
    } else if (role != MWI_PLY_UNUSED) {
        const size_t at = rows->slot * mwi_ply_column_width(role) + property->component;
        element->columns[role].values[at] = value;
    }
    return true;
}

static bool at_end_of_line(const row_reader *rows) {
    mwi_word_reader ahead = rows->ply->reader;
    return rows->started && mwi_word_next_on_line(&ahead).length == 0;
}

static bool read_property(row_reader *rows, const mwi_ply_property *property) {
    const mwi_word_reader *reader = &rows->ply->reader;
    double count = 1;
    if (property->count_type != NULL) {
        /* Some point clouds declare a face list among the vertex properties, and give it no
         * values. */
        if (property->role == MWI_PLY_UNUSED && at_end_of_line(rows)) {
            return true;
        }
        if (!read_value(rows, property->count_type, &count)) {
            return false;
        }
        if (!is_whole_below(count, (size_t)(reader->end - reader->at) + 1)) {
            return refuse_row(rows, "the rest of the file cannot hold a list of %s values",
                              mwi_show(count).text);
        }
    }
    if (rows->element->kind == MWI_PLY_STRIPS && property->role == MWI_PLY_CORNERS) {
        return read_strips(rows, property->type, (size_t)count);
    }
    for (size_t i = 0; i < (size_t)count; i++) {
        double value = 0;
        if (!read_value(rows, property->type, &value) || !store_value(rows, property, value)) {
            return false;
        }
    }
    return true;
}

/* A row that ends in the middle of a later line was short, and has taken the next row's values. */
static bool end_line(row_reader *rows) {
    const mwi_word rest = mwi_word_rest_of_line(&rows->ply->reader);
    if (rest.length > 0 && rows->wrapped) {
        return refuse_row(rows, "the line before has fewer values than the header declares");
    }
    if (rest.length > 0) {
        mwi_warn(rows->ply->job, "data-dropped",
                 "%s %zu: values that the header does not declare were left out",
                 mwi_word_show(rows->element->name).text, rows->row);
    }
    rows->started = false;
    rows->wrapped = false;
    return true;
}

/* Keeps the UVs in step with the corners. MeshLab gives a face with no texture an empty list. */
static bool align_corner_uvs(const row_reader *rows, size_t first_corner) {
    mwi_ply_element *element = rows->element;
    const size_t given = element->corner_uvs.count - 2 * first_corner;
    const size_t needed = 2 * (element->corners.count - first_corner);
    if (given == needed) {
        return true;
    }
    if (given > 0) {
        mwi_warn(rows->ply->job, "value-mended",
                 "face %zu has %zu texcoord values in place of %zu, so its UVs are 0", rows->row,
                 given, needed);
    }
    element->corner_uvs.count = 2 * first_corner;
    return needed == 0 || MWI_EXTEND(rows->ply->job, &element->corner_uvs, needed) != NULL;
}

static bool read_row(row_reader *rows) {
    mwi_ply_element *element = rows->element;
    const size_t first_corner = element->corners.count;
    for (size_t i = 0; i < element->properties.count; i++) {
        if (!read_property(rows, &element->properties.items[i])) {
            return false;
        }
    }
    if ((rows->ply->encoding == MWI_PLY_ASCII && !end_line(rows)) ||
        (element->components[MWI_PLY_CORNER_UVS] != 0 && !align_corner_uvs(rows, first_corner))) {
        return false;
    }
    const bool is_face = element->kind == MWI_PLY_FACES || element->kind == MWI_PLY_EDGES;
    if (is_face && element->corners.count == first_corner) {
        mwi_warn(rows->ply->job, "empty-dropped", "%s %zu has no corners, and was left out",
                 mwi_word_show(element->name).text, rows->row);
        return true;
    }
    rows->slot++;
    return !is_face || end_face(rows);
}

/* Allocates only as many rows as the rest of the file could hold, whatever the header says. */
static bool make_room(const row_reader *rows) {
    const mwi_ply_document *ply = rows->ply;
    mwi_ply_element *element = rows->element;
    size_t least_row_size = 0;
    for (size_t i = 0; i < element->properties.count; i++) {
        const mwi_ply_property *property = &element->properties.items[i];
        const mwi_ply_type *first =
            property->count_type != NULL ? property->count_type : property->type;
        least_row_size += ply->encoding == MWI_PLY_ASCII ? 1 : first->size;
    }
    if (element->count > mwi_plain_element_limit(ply->job)) {
        set_row_error(rows, MW_ERROR_LIMIT,
                      "the header counts %" PRIu64 ", and the limit is %zu" MWI_32_BIT_NOTE,
                      element->claimed, mwi_plain_element_limit(ply->job));
        return false;
    }
    const size_t left = (size_t)(ply->reader.end - ply->reader.at);
    if (element->count > left / mwi_max(least_row_size, 1)) {
        return refuse_row(rows, "the header counts %zu, but the file ends after %zu more bytes",
                          element->count, left);
    }
    for (size_t role = 0; role < MWI_PLY_COLUMN_COUNT; role++) {
        if (element->columns[role].type != NULL) {
            const size_t row_size = mwi_ply_column_width((mwi_ply_role)role) * sizeof(double);
            element->columns[role].values = mwi_alloc_zeroed(ply->job, element->count, row_size);
        }
    }
    return mwi_ok(ply->job) && end_face(rows);
}

static bool read_element(mwi_ply_document *ply, mwi_ply_element *element) {
    row_reader rows = {.ply = ply, .element = element};
    const mwi_word_reader *reader = &ply->reader;
    if (element->count == 0 || element->properties.count == 0) {
        return true;
    }
    if (!make_room(&rows)) {
        return false;
    }
    for (; rows.row < element->count; rows.row++) {
        if (rows.row % ROWS_IN_STEP == 0 &&
            !mwi_progress(ply->job, "reading", (uint64_t)(reader->at - reader->start),
                          (uint64_t)(reader->end - reader->start))) {
            return false;
        }
        if (!read_row(&rows)) {
            return false;
        }
    }
    return true;
}

bool mwi_ply_read_body(mwi_ply_document *ply) {
    for (size_t i = 0; i < ply->elements.count; i++) {
        if (!read_element(ply, &ply->elements.items[i])) {
            return false;
        }
    }
    const size_t left = (size_t)(ply->reader.end - ply->reader.at);
    if (mwi_word_next(&ply->reader).length > 0) {
        mwi_warn(ply->job, "data-dropped", "%zu bytes after the last element were left out", left);
    }
    return true;
}
