/* The numbers of USD's binary form, the crate, as the AOUSD core specification has it.
 *
 * A file is a header, values, six sections and a table of contents that locates those. A spec is a
 * path and a field set. A field is a token and a value rep: a word that holds a type, and the value
 * or its offset. */
#ifndef MWI_FORMATS_USD_CRATE_FORMAT_H
#define MWI_FORMATS_USD_CRATE_FORMAT_H

#include <stdint.h>

#define MWI_CRATE_MAGIC "PXR-USDC"

enum {
    MWI_CRATE_HEADER_SIZE = 88,
    MWI_CRATE_SECTION_NAME_SIZE = 16,
    MWI_CRATE_SMALLEST_ENTRY = 20,   /* of a dictionary: a string, a distance and a rep */
    MWI_CRATE_FEWEST_COMPRESSED = 16 /* a shorter array is stored plainly */
};

/* The minor version that brought each change of layout. The others only added types. */
enum {
    MWI_CRATE_UNPADDED_ROWS = 1,
    MWI_CRATE_COMPRESSED_SECTIONS = 4,
    MWI_CRATE_COMPRESSED_INTEGERS = 5, /* and arrays lost their rank */
    MWI_CRATE_COMPRESSED_FLOATS = 6,
    MWI_CRATE_LONG_COUNTS = 7,
    MWI_CRATE_PAYLOAD_OFFSETS = 8,
    MWI_CRATE_NEWEST = 14
};

/* A value rep: flags, a type in bits 48 to 55, and a payload below them. */
#define MWI_CRATE_IS_ARRAY (UINT64_C(1) << 63)
#define MWI_CRATE_IS_INLINED (UINT64_C(1) << 62)
#define MWI_CRATE_IS_COMPRESSED (UINT64_C(1) << 61)
#define MWI_CRATE_IS_ARRAY_EDIT (UINT64_C(1) << 60)

typedef enum mwi_crate_type {
    MWI_CRATE_INVALID,
    MWI_CRATE_BOOL,
    MWI_CRATE_UCHAR,
    MWI_CRATE_INT,
    MWI_CRATE_UINT,
    MWI_CRATE_INT64,
    MWI_CRATE_UINT64,
    MWI_CRATE_HALF,
    MWI_CRATE_FLOAT,
    MWI_CRATE_DOUBLE,
    MWI_CRATE_STRING,
    MWI_CRATE_TOKEN,
    MWI_CRATE_ASSET_PATH,
    MWI_CRATE_MATRIX2D,
    MWI_CRATE_MATRIX3D,
    MWI_CRATE_MATRIX4D,
    MWI_CRATE_QUATD,
    MWI_CRATE_QUATF,
    MWI_CRATE_QUATH,
    MWI_CRATE_VEC2D,
    MWI_CRATE_VEC2F,
    MWI_CRATE_VEC2H,
    MWI_CRATE_VEC2I,
    MWI_CRATE_VEC3D,
    MWI_CRATE_VEC3F,
    MWI_CRATE_VEC3H,
    MWI_CRATE_VEC3I,
    MWI_CRATE_VEC4D,
    MWI_CRATE_VEC4F,
    MWI_CRATE_VEC4H,
    MWI_CRATE_VEC4I,
    MWI_CRATE_DICTIONARY,
    MWI_CRATE_TOKEN_LIST_OP,
    MWI_CRATE_STRING_LIST_OP,
    MWI_CRATE_PATH_LIST_OP,
    MWI_CRATE_REFERENCE_LIST_OP,
    MWI_CRATE_INT_LIST_OP,
    MWI_CRATE_INT64_LIST_OP,
    MWI_CRATE_UINT_LIST_OP,
    MWI_CRATE_UINT64_LIST_OP,
    MWI_CRATE_PATH_VECTOR,
    MWI_CRATE_TOKEN_VECTOR,
    MWI_CRATE_SPECIFIER,
    MWI_CRATE_PERMISSION,
    MWI_CRATE_VARIABILITY,
    MWI_CRATE_VARIANT_SELECTION_MAP,
    MWI_CRATE_TIME_SAMPLES,
    MWI_CRATE_PAYLOAD,
    MWI_CRATE_DOUBLE_VECTOR,
    MWI_CRATE_LAYER_OFFSET_VECTOR,
    MWI_CRATE_STRING_VECTOR,
    MWI_CRATE_VALUE_BLOCK,
    MWI_CRATE_VALUE,
    MWI_CRATE_UNREGISTERED_VALUE,
    MWI_CRATE_UNREGISTERED_VALUE_LIST_OP,
    MWI_CRATE_PAYLOAD_LIST_OP,
    MWI_CRATE_TIME_CODE,
    MWI_CRATE_PATH_EXPRESSION,
    MWI_CRATE_RELOCATES,
    MWI_CRATE_SPLINE,
    MWI_CRATE_ANIMATION_BLOCK,
    MWI_CRATE_TYPE_COUNT
} mwi_crate_type;

static inline mwi_crate_type mwi_crate_type_of(uint64_t rep) {
    return (mwi_crate_type)(rep >> 48 & 0xff);
}

static inline uint64_t mwi_crate_payload(uint64_t rep) {
    return rep & ((UINT64_C(1) << 48) - 1);
}

/* The first byte of a list op. Its lists follow in the order explicit, added, prepended, appended,
 * deleted, ordered. */
enum {
    MWI_CRATE_LIST_IS_EXPLICIT = 1,
    MWI_CRATE_LIST_HAS_EXPLICIT = 2,
    MWI_CRATE_LIST_HAS_ADDED = 4,
    MWI_CRATE_LIST_HAS_DELETED = 8,
    MWI_CRATE_LIST_HAS_ORDERED = 16,
    MWI_CRATE_LIST_HAS_PREPENDED = 32,
    MWI_CRATE_LIST_HAS_APPENDED = 64
};

/* The kinds of spec that hold anything. Old files also have specs for each target of a property. */
enum {
    MWI_CRATE_ATTRIBUTE_SPEC = 1,
    MWI_CRATE_PRIM_SPEC = 6,
    MWI_CRATE_ROOT_SPEC = 7,
    MWI_CRATE_RELATIONSHIP_SPEC = 8,
    MWI_CRATE_VARIANT_SPEC = 10,
    MWI_CRATE_VARIANT_SET_SPEC = 11
};

/* Paths are a tree in preorder. A positive jump is the distance to the sibling of a row that also
 * has a child. */
enum {
    MWI_CRATE_JUMP_SIBLING = 0,
    MWI_CRATE_JUMP_CHILD = -1,
    MWI_CRATE_JUMP_LEAF = -2
};

#define MWI_CRATE_END_OF_FIELD_SET UINT32_MAX

#endif
