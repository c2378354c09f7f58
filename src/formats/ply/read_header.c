/* Parses the header, and assigns a role to each property that is recognised. */
#include "base/number.h"
#include "base/sizes.h"
#include "base/unicode.h"
#include "formats/ply/document.h"

static const mwi_ply_type types[] = {
    {"char", "int8", 1, true, false},    {"uchar", "uint8", 1, false, false},
    {"short", "int16", 2, true, false},  {"ushort", "uint16", 2, false, false},
    {"int", "int32", 4, true, false},    {"uint", "uint32", 4, false, false},
    {"int64", "int64", 8, true, false},  {"uint64", "uint64", 8, false, false},
    {"float", "float32", 4, true, true}, {"double", "float64", 8, true, true},
};

enum {
    MAX_ELEMENTS = 256 /* files have a handful, and each may cost a pass over the vertices */
};

enum {
    OF_VERTICES = 1 << MWI_PLY_VERTICES,
    OF_FACES = 1 << MWI_PLY_FACES,
    OF_STRIPS = 1 << MWI_PLY_STRIPS,
    OF_EDGES = 1 << MWI_PLY_EDGES,
    OF_COLORED = OF_VERTICES | OF_FACES | OF_EDGES
};

typedef struct meaning {
    const char *names[3]; /* by component */
    mwi_ply_role role;
    unsigned kinds;
    bool is_list;
} meaning;

static const meaning meanings[] = {
    {{"x", "y", "z"}, MWI_PLY_POSITION, OF_VERTICES, false},
    {{"nx", "ny", "nz"}, MWI_PLY_NORMAL, OF_VERTICES | OF_FACES, false},
    {{"normal_x", "normal_y", "normal_z"}, MWI_PLY_NORMAL, OF_VERTICES | OF_FACES, false},
    {{"s", "t"}, MWI_PLY_UV, OF_VERTICES, false},
    {{"u", "v"}, MWI_PLY_UV, OF_VERTICES, false},
    {{"texture_u", "texture_v"}, MWI_PLY_UV, OF_VERTICES, false},
    {{"texture_s", "texture_t"}, MWI_PLY_UV, OF_VERTICES, false},
    {{"red", "green", "blue"}, MWI_PLY_COLOR, OF_COLORED, false},
    {{"r", "g", "b"}, MWI_PLY_COLOR, OF_COLORED, false},
    {{"diffuse_red", "diffuse_green", "diffuse_blue"}, MWI_PLY_COLOR, OF_COLORED, false},
    {{"alpha"}, MWI_PLY_ALPHA, OF_COLORED, false},
    {{"a"}, MWI_PLY_ALPHA, OF_COLORED, false},
    {{"diffuse_alpha"}, MWI_PLY_ALPHA, OF_COLORED, false},
    {{"f_dc_0", "f_dc_1", "f_dc_2"}, MWI_PLY_SPLAT_COLOR, OF_VERTICES, false},
    {{"opacity"}, MWI_PLY_SPLAT_OPACITY, OF_VERTICES, false},
    {{"texnumber"}, MWI_PLY_TEXTURE_NUMBER, OF_FACES, false},
    {{"vertex1", "vertex2"}, MWI_PLY_CORNERS, OF_EDGES, false},
    {{"vertex_indices"}, MWI_PLY_CORNERS, OF_FACES | OF_STRIPS | OF_EDGES, true},
    {{"vertex_index"}, MWI_PLY_CORNERS, OF_FACES | OF_STRIPS | OF_EDGES, true},
    {{"texcoord"}, MWI_PLY_CORNER_UVS, OF_FACES, true},
};

static bool read_format(mwi_ply_document *ply) {
    static const char *const names[] = {"ascii", "binary_little_endian", "binary_big_endian"};
    const mwi_word word = mwi_word_next_on_line(&ply->reader);
    for (size_t i = 0; i < MWI_COUNT(names); i++) {
        if (mwi_word_is(word, names[i])) {
            ply->encoding = (mwi_ply_encoding)i;
            return true;
        }
    }
    return mwi_word_unexpected(&ply->reader, word,
                               "ascii, binary_little_endian or binary_big_endian");
}

static bool read_element(mwi_ply_document *ply) {
    static const char *const names[MWI_PLY_OTHER] = {"vertex", "face", "tristrips", "edge"};
    if (ply->elements.count >= MAX_ELEMENTS) {
        return mwi_fail(ply->job, MW_ERROR_LIMIT, "line %zu: the header has more than %d elements",
                        mwi_word_line(&ply->reader), MAX_ELEMENTS);
    }
    mwi_ply_element *element = MWI_PUSH(ply->job, &ply->elements);
    if (element == NULL) {
        return false;
    }
    element->name = mwi_word_next_on_line(&ply->reader);
    element->kind = MWI_PLY_OTHER;
    for (size_t kind = 0; kind < MWI_COUNT(names); kind++) {
        if (mwi_word_is(element->name, names[kind])) {
            element->kind = (mwi_ply_kind)kind;
        }
    }
    const mwi_word word = mwi_word_next_on_line(&ply->reader);
    const char *end = word.text + word.length;
    uint64_t count = 0;
    if (mwi_read_unsigned(word.text, end, &count) != end) {
        return mwi_word_unexpected(&ply->reader, word, "the number of elements");
    }
    element->claimed = count;
    element->count = mwi_to_size(count);
    return true;
}

static const mwi_ply_type *find_type(const mwi_ply_document *ply, mwi_word word) {
    for (size_t i = 0; i < MWI_COUNT(types); i++) {
        if (mwi_word_is(word, types[i].name) || mwi_word_is(word, types[i].sized_name)) {
            return &types[i];
        }
    }
    mwi_word_unexpected(&ply->reader, word, "a type such as float or uchar");
    return NULL;
}

/* Of two properties that mean the same, the first counts. */
static void assign_role(mwi_ply_element *element, mwi_ply_property *property, mwi_word name) {
    property->role = MWI_PLY_UNUSED;
    for (size_t i = 0; i < MWI_COUNT(meanings); i++) {
        const meaning *known = &meanings[i];
        const bool fits = (known->kinds >> element->kind & 1) != 0 &&
                          known->is_list == (property->count_type != NULL);
        for (size_t k = 0; fits && k < MWI_COUNT(known->names) && known->names[k] != NULL; k++) {
            const bool taken = (element->components[known->role] >> k & 1) != 0;
            if (!taken && mwi_word_is(name, known->names[k])) {
                element->components[known->role] |= (uint8_t)(1U << k);
                property->role = known->role;
                property->component = k;
                return;
            }
        }
    }
}

static bool read_property(mwi_ply_document *ply, mwi_ply_element *element) {
    mwi_ply_property *property = MWI_PUSH(ply->job, &element->properties);
    if (property == NULL) {
        return false;
    }
    mwi_word word = mwi_word_next_on_line(&ply->reader);
    if (mwi_word_is(word, "list")) {
        property->count_type = find_type(ply, mwi_word_next_on_line(&ply->reader));
        word = mwi_word_next_on_line(&ply->reader);
    }
    property->type = find_type(ply, word);
    const mwi_word name = mwi_word_rest_of_line(&ply->reader);
    assign_role(element, property, name);
    if (property->role == MWI_PLY_UNUSED && element->kind != MWI_PLY_OTHER && element->count > 0) {
        mwi_warn(ply->job, "attribute-dropped", "the %s property \"%s\" was left out",
                 mwi_word_show(element->name).text, mwi_word_show(name).text);
    }
    return mwi_ok(ply->job);
}

static bool read_comment(mwi_ply_document *ply) {
    if (!mwi_word_is(mwi_word_next_on_line(&ply->reader), "TextureFile")) {
        return true;
    }
    mwi_word name = mwi_word_rest_of_line(&ply->reader);
    if (name.length >= 2 && name.text[0] == '"' && name.text[name.length - 1] == '"') {
        name = (mwi_word){name.text + 1, name.length - 2};
    }
    mwi_word *file = name.length > 0 ? MWI_PUSH(ply->job, &ply->texture_files) : NULL;
    if (file != NULL) {
        *file = name;
    }
    return mwi_ok(ply->job);
}

/* A column counts only when it has all of its components, except that flat data may have no z. */
static void choose_columns(const mwi_ply_document *ply, mwi_ply_element *element) {
    for (size_t i = 0; i < element->properties.count; i++) {
        mwi_ply_property *property = &element->properties.items[i];
        const mwi_ply_role role = property->role;
        if (role >= MWI_PLY_CORNERS) {
            continue;
        }
        const size_t width = role == MWI_PLY_POSITION ? 2 : mwi_ply_column_width(role);
        const unsigned needed = (1U << width) - 1;
        const bool alone =
            role == MWI_PLY_SPLAT_OPACITY && element->components[MWI_PLY_SPLAT_COLOR] == 0;
        if ((element->components[role] & needed) == needed && !alone) {
            element->columns[role].type = property->type;
        } else {
            property->role = MWI_PLY_UNUSED;
            mwi_warn(ply->job, "attribute-dropped",
                     "a %s property was left out, since those that go with it are missing",
                     mwi_word_show(element->name).text);
        }
    }
}

static bool finish_element(mwi_ply_document *ply, mwi_ply_element *element) {
    choose_columns(ply, element);
    const char *problem = NULL;
    if (element->kind == MWI_PLY_VERTICES) {
        if (ply->vertices != NULL) {
            problem = "is declared twice";
        } else if (element->count > 0 && element->columns[MWI_PLY_POSITION].type == NULL) {
            problem = "lacks the property x or y";
        }
        ply->vertices = element;
    } else if (element->count > 0 && element->components[MWI_PLY_CORNERS] == 0) {
        if (element->kind == MWI_PLY_FACES) {
            problem = "has no list named vertex_indices";
        }
        element->kind = MWI_PLY_OTHER;
        mwi_warn(ply->job, "feature-dropped", "the element \"%s\" was left out",
                 mwi_word_show(element->name).text);
    }
    return problem == NULL ||
           mwi_fail(ply->job, MW_ERROR_MALFORMED, "line %zu: the header's element \"%s\" %s",
                    mwi_word_line(&ply->reader), mwi_word_show(element->name).text, problem);
}

/* The size of the line ending that the reader is at. Text mode on Windows turns CRLF into CR CR
 * LF. */
static size_t ending_size(const mwi_word_reader *reader) {
    const size_t left = (size_t)(reader->end - reader->at);
    if (left >= 3 && memcmp(reader->at, "\r\r\n", 3) == 0) {
        return 3;
    }
    return left >= 2 && memcmp(reader->at, "\r\n", 2) == 0 ? 2 : left > 0;
}

/* A binary body may begin with the byte of an LF, which matters where lines end in CR alone. */
static bool end_header(mwi_ply_document *ply, bool lines_end_in_cr) {
    for (size_t i = 0; i < ply->elements.count; i++) {
        if (!finish_element(ply, &ply->elements.items[i])) {
            return false;
        }
    }
    mwi_word_reader *reader = &ply->reader;
    if (ply->vertices == NULL) {
        return mwi_fail(ply->job, MW_ERROR_MALFORMED,
                        "line %zu: the header has no element \"vertex\"", mwi_word_line(reader));
    }
    mwi_word_rest_of_line(reader);
    reader->at += mwi_min(ending_size(reader), lines_end_in_cr ? 1 : SIZE_MAX);
    return true;
}

static bool read_declaration(mwi_ply_document *ply, mwi_word keyword) {
    if (mwi_word_is(keyword, "comment") || mwi_word_is(keyword, "obj_info")) {
        return read_comment(ply);
    }
    if (mwi_word_is(keyword, "element")) {
        return read_element(ply);
    }
    if (mwi_word_is(keyword, "property") && ply->elements.count > 0) {
        return read_property(ply, &ply->elements.items[ply->elements.count - 1]);
    }
    /* Some exporters write their name in the header with no "comment" in front. */
    const bool damaged =
        mwi_word_is(keyword, "property") || !mwi_is_ascii(keyword.text, keyword.length);
    if (keyword.length > 0 && ply->elements.count == 0 && !damaged) {
        mwi_warn(ply->job, "data-dropped", "a header line that begins with \"%s\" was left out",
                 mwi_word_show(keyword).text);
        return true;
    }
    return mwi_word_unexpected(&ply->reader, keyword,
                               ply->elements.count > 0 ? "element, property or end_header"
                                                       : "element");
}

bool mwi_ply_read_header(mwi_ply_document *ply) {
    mwi_word_reader *reader = &ply->reader;
    mwi_word word = mwi_word_next(reader);
    if (!mwi_word_is(word, "ply")) {
        return mwi_word_unexpected(reader, word, "\"ply\"");
    }
    mwi_word_rest_of_line(reader);
    const bool lines_end_in_cr = ending_size(reader) == 1 && *reader->at == '\r';
    bool has_format = false;
    for (word = mwi_word_next(reader); !mwi_word_is(word, "end_header");
         word = mwi_word_next(reader)) {
        const bool is_format = mwi_word_is(word, "format");
        if (!(is_format ? read_format(ply) : read_declaration(ply, word))) {
            return false;
        }
        has_format |= is_format;
        mwi_word_rest_of_line(reader);
    }
    return has_format ? end_header(ply, lines_end_in_cr)
                      : mwi_word_unexpected(reader, word, "a \"format\" line");
}
