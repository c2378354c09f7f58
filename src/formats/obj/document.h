/* An OBJ file as it is written: arrays for the whole file, and the statements between them. */
#ifndef MWI_FORMATS_OBJ_DOCUMENT_H
#define MWI_FORMATS_OBJ_DOCUMENT_H

#include "base/arena.h"
#include "base/unicode.h"
#include "formats/bitmaps.h"
#include "formats/word_reader.h"
#include "mesh/polygons.h"

#include <string.h>

/* The syntax that OBJ and MTL share: a statement to a line, comments, and continued lines. */

/* Whether the text has a continued line, or one that ends in CR alone. */
bool mwi_obj_has_irregular_lines(mwi_slice text);

/* Replaces `text` with a copy in which each statement is one line that ends in LF. Blank lines
 * follow a statement that was continued, so that the others keep their numbers. */
bool mwi_obj_normalize_lines(mwi_job *job, mwi_slice *text);

/* Takes the next line off `lines`, as a reader of its own. */
static inline mwi_word_reader mwi_obj_next_line(mwi_word_reader *lines) {
    mwi_word_reader line = *lines;
    const char *ending = memchr(lines->at, '\n', (size_t)(lines->end - lines->at));
    line.end = lines->at = ending != NULL ? ending + 1 : lines->end;

    /* Concatenated files may have a byte-order mark at the start of any line. */
    line.at += mwi_utf8_marks_size(line.at, (size_t)(line.end - line.at));
    return line;
}

/* The next word, which is empty at the line's end or at a comment. */
mwi_word mwi_obj_next_word(mwi_word_reader *line);

/* The word as valid UTF-8, or NULL when it is empty. */
const char *mwi_obj_copy_name(mwi_job *job, mwi_arena *arena, mwi_word word);

/* Warns with the line number, which is computed only for the first warning. */
void mwi_obj_warn(const mwi_word_reader *line, const char *code, const char *problem,
                  mwi_word word);

/* The arrays that a corner's indices refer to, in the order of p/uv/normal. */
typedef enum mwi_obj_array {
    MWI_OBJ_POINTS,
    MWI_OBJ_UVS,
    MWI_OBJ_NORMALS,
    MWI_OBJ_ARRAY_COUNT
} mwi_obj_array;

static inline size_t mwi_obj_width(mwi_obj_array array) {
    return array == MWI_OBJ_UVS ? 2 : 3;
}

/* A line with neither values nor faces. Its meaning depends on those before it, so these are read
 * in order once the rest has been read on all threads. */
typedef struct mwi_obj_statement {
    const char *at;
    uint32_t faces_before;
    uint32_t points_before;
} mwi_obj_statement;

/* Lines are faces of two corners, and points faces of one. */
typedef struct mwi_obj_document {
    mwi_slice text; /* it holds a reference */

    /* A point that is not finite is an error only if it is used, so it holds NaN and then its
     * offset in the text. */
    double *values[MWI_OBJ_ARRAY_COUNT];
    size_t value_counts[MWI_OBJ_ARRAY_COUNT];
    uint32_t *indices[MWI_OBJ_ARRAY_COUNT]; /* MW_NONE where a corner has none; NULL if none has */
    uint32_t *face_starts;
    size_t face_count;
    double *colors; /* for each point, or NaN; NULL if no point has any */
    bool has_alpha;
    bool is_cloud;
    MWI_LIST(mwi_obj_statement) statements;
} mwi_obj_document;

static inline size_t mwi_obj_color_width(const mwi_obj_document *document) {
    return document->has_alpha ? 4 : 3;
}

/* Consecutive faces with the same object, material and smoothing group. */
typedef struct mwi_obj_span {
    uint32_t first_face;
    uint32_t face_count;
    mw_index material;
    uint32_t smoothing_group;
    mw_index next; /* in the same object */
} mwi_obj_span;

/* The faces of one node. */
typedef struct mwi_obj_object {
    mw_index node;
    mw_index first_span;
    mw_index last_span;
    size_t face_count;
    mwi_submeshes pieces; /* whose `group` is a material of the scene, or MW_NONE */
} mwi_obj_object;

typedef struct mwi_obj_importer {
    mwi_job *job;
    mwi_source *source;
    mw_scene *scene;
    mwi_obj_document document;
    MWI_LIST(mwi_obj_span) spans;
    MWI_LIST(mwi_obj_object) objects;
    MWI_LIST(mwi_word_reader) libraries; /* the rest of each mtllib line */
    mwi_map materials_by_name;
} mwi_obj_importer;

/* The passes of the reader, in order. */
bool mwi_obj_parse(mwi_job *job, mwi_slice file, mwi_obj_document *document);
bool mwi_obj_follow_statements(mwi_obj_importer *im);
bool mwi_obj_read_libraries(mwi_obj_importer *im);
bool mwi_obj_build_objects(mwi_obj_importer *im);

/* The scene's material that faces use by this name, or MW_NONE. */
mw_index mwi_obj_find_material(const mwi_obj_importer *im, const char *name);

/* Allocates the colours, filled with NaN, unless they exist already. */
bool mwi_obj_start_colors(mwi_job *job, mwi_obj_document *document);

/* From sRGB, in 0 to 1 or in whole numbers up to 255, to linear. */
void mwi_obj_finish_colors(mwi_job *job, mwi_obj_document *document);

/* Reads ZBrush's polypaint (#MRGB lines) from this statement on, and returns the lines used. */
size_t mwi_obj_read_paint(mwi_job *job, mwi_obj_document *document, size_t first_statement);

/* A reader of the line that starts at `at`. */
mwi_word_reader mwi_obj_line_at(mwi_job *job, const mwi_obj_document *document, const char *at);

#endif
