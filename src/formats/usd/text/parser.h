/* The parser of text layers: recursive descent, straight into the layer's specs. */
#ifndef MWI_FORMATS_USD_TEXT_PARSER_H
#define MWI_FORMATS_USD_TEXT_PARSER_H

#include "base/memory.h"
#include "formats/usd/text/lexer.h"

typedef struct mwi_usda_type {
    uint8_t type;   /* mwi_usd_type */
    uint8_t scalar; /* mwi_usd_scalar */
    uint8_t width;
    uint8_t rows; /* of a matrix, or 0 */
    bool is_quaternion;
    bool is_array;
} mwi_usda_type;

/* A piece of a long array. After an array's last piece comes one at its closing bracket. */
typedef struct mwi_usda_chunk {
    const char *text;
    size_t first; /* its first element */
} mwi_usda_chunk;

/* How a layer holds its long arrays. */
typedef struct mwi_usda_arrays {
    mwi_usd_storage storage; /* its blob is NULL if the text is a converted copy */
    mwi_usda_lexer lexer;
    const mwi_usda_chunk *chunks; /* of them all, in the file's order */
    size_t chunk_count;
    atomic_size_t *bytes_read;
} mwi_usda_arrays;

typedef struct mwi_usda_parser {
    mwi_usda_lexer lexer;
    mwi_job *job;
    mwi_usd_layer *layer;
    mwi_usd_store *store;
    mwi_usda_arrays *arrays;
    MWI_LIST(mwi_usda_chunk) chunks;
    size_t prim_count;

    /* The items of the lists that are open, innermost last, until their counts are known. */
    MWI_LIST(uint8_t) stack;

    /* The spec that is being read. Its fields move to the store when it is closed. */
    mwi_usd_spec *spec;
    mwi_usd_field fields[MWI_USD_FIELD_COUNT];
    uint32_t field_count;
} mwi_usda_parser;

/* ---- values.c ---- */

bool mwi_usda_push(mwi_usda_parser *parser, const void *item, size_t size);

/* Moves all that was pushed since the stack had `base` bytes to the store. */
void *mwi_usda_pop(mwi_usda_parser *parser, size_t base);

/* Takes the [] that may follow a type's name. An unknown type is MWI_USD_OPAQUE. */
bool mwi_usda_read_type(mwi_usda_lexer *lexer, mwi_word name, mwi_usda_type *type);

bool mwi_usda_read_value(mwi_usda_parser *parser, mwi_usda_type type, mwi_usd_value *value);
bool mwi_usda_read_samples(mwi_usda_parser *parser, mwi_usda_type type, mwi_usd_value *value);

/* ---- numbers.c ---- */

/* Before and after all values are read. `file` holds the lexer's text, or is NULL. */
bool mwi_usda_begin_arrays(mwi_usda_parser *parser, mwi_blob *file);
bool mwi_usda_end_arrays(mwi_usda_parser *parser);

bool mwi_usda_read_numbers(mwi_usda_parser *parser, mwi_usda_type type, mwi_usd_value *value);

/* ---- fields.c ---- */

void mwi_usda_open_spec(mwi_usda_parser *parser, mwi_usd_spec *spec);
bool mwi_usda_close_spec(mwi_usda_parser *parser);

/* The open spec's field, which is added if it is new. */
mwi_usd_value *mwi_usda_field(mwi_usda_parser *parser, mwi_usd_key key);
bool mwi_usda_set_text(mwi_usda_parser *parser, mwi_usd_key key, mwi_usd_token text);

/* If `word` is one such as "prepend", moves it on to the next word. */
mwi_usd_edit mwi_usda_read_edit(mwi_usda_lexer *lexer, mwi_word *word);

/* What follows the = of one list of a list op. */
bool mwi_usda_read_list_op(mwi_usda_parser *parser, mwi_usd_key key, mwi_usd_edit edit);

/* The part in round brackets, if there is one. */
bool mwi_usda_read_metadata(mwi_usda_parser *parser);

#endif
