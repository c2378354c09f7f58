/* A PLY file as it is read: the header gives its elements, the body fills them, and they then
 * become the scene. */
#ifndef MWI_FORMATS_PLY_DOCUMENT_H
#define MWI_FORMATS_PLY_DOCUMENT_H

#include "formats/plain_model.h"
#include "formats/source.h"
#include "formats/word_reader.h"

typedef enum mwi_ply_encoding {
    MWI_PLY_ASCII,
    MWI_PLY_LITTLE_ENDIAN,
    MWI_PLY_BIG_ENDIAN
} mwi_ply_encoding;

typedef struct mwi_ply_type {
    const char *name;
    const char *sized_name;
    uint8_t size;
    bool is_signed;
    bool is_float;
} mwi_ply_type;

typedef enum mwi_ply_kind {
    MWI_PLY_VERTICES,
    MWI_PLY_FACES,
    MWI_PLY_STRIPS,
    MWI_PLY_EDGES,
    MWI_PLY_OTHER
} mwi_ply_kind;

/* What a property is read into. The columns, which have numbers for each row, come first. */
typedef enum mwi_ply_role {
    MWI_PLY_POSITION,
    MWI_PLY_NORMAL,
    MWI_PLY_UV,
    MWI_PLY_COLOR,
    MWI_PLY_ALPHA,
    MWI_PLY_SPLAT_COLOR,
    MWI_PLY_SPLAT_OPACITY,
    MWI_PLY_TEXTURE_NUMBER,
    MWI_PLY_CORNERS,
    MWI_PLY_CORNER_UVS,
    MWI_PLY_UNUSED
} mwi_ply_role;

enum {
    MWI_PLY_COLUMN_COUNT = MWI_PLY_CORNERS
};

static inline size_t mwi_ply_column_width(mwi_ply_role role) {
    static const uint8_t widths[MWI_PLY_COLUMN_COUNT] = {3, 3, 2, 3, 1, 3, 1, 1};
    return widths[role];
}

typedef struct mwi_ply_property {
    const mwi_ply_type *type;
    const mwi_ply_type *count_type; /* NULL unless it is a list */
    mwi_ply_role role;
    size_t component;
} mwi_ply_property;

typedef struct mwi_ply_column {
    const mwi_ply_type *type; /* NULL when the element does not have it */
    double *values;
} mwi_ply_column;

typedef struct mwi_ply_element {
    mwi_word name;
    mwi_ply_kind kind;
    size_t count;
    uint64_t claimed; /* the same as the header has it, which may not fit size_t */
    MWI_LIST(mwi_ply_property) properties;
    uint8_t components[MWI_PLY_UNUSED]; /* for each role, a bit for each that was declared */

    mwi_ply_column columns[MWI_PLY_COLUMN_COUNT];
    MWI_LIST(uint32_t) corners;
    MWI_LIST(uint32_t) face_starts; /* one more than there are faces, once there is a row */
    MWI_LIST(double) corner_uvs;
} mwi_ply_element;

typedef struct mwi_ply_document {
    mwi_job *job;
    mwi_word_reader reader; /* also the place in a binary body */
    mwi_ply_encoding encoding;
    MWI_LIST(mwi_ply_element) elements;
    MWI_LIST(mwi_word) texture_files;
    mwi_ply_element *vertices;
} mwi_ply_document;

static inline size_t mwi_ply_face_count(const mwi_ply_element *element) {
    return element->face_starts.count > 0 ? element->face_starts.count - 1 : 0;
}

bool mwi_ply_read_header(mwi_ply_document *ply);
bool mwi_ply_read_body(mwi_ply_document *ply);
bool mwi_ply_build_scene(mwi_ply_document *ply, mwi_source *source, mw_scene *scene);

/* An element's colours as a layer of linear values, which the caller frees. It has 4 components if
 * some are translucent, and no values if there are no colours or memory ran out. */
mwi_layer mwi_ply_color_layer(mwi_job *job, const mwi_ply_element *element, size_t row_count);

#endif
