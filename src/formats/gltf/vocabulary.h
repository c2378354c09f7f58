/* The names and numbers of the glTF specification, which the reader and the writer share. */
#ifndef MWI_FORMATS_GLTF_VOCABULARY_H
#define MWI_FORMATS_GLTF_VOCABULARY_H

#include "image/kinds.h"
#include "scene/extensions.h"
#include "scene/scene.h"

enum {
    MWI_GLB_MAGIC = 0x46546c67,      /* "glTF" */
    MWI_GLB_JSON_CHUNK = 0x4e4f534a, /* "JSON" */
    MWI_GLB_BINARY_CHUNK = 0x004e4942,
    MWI_GLB_HEADER_SIZE = 12,
    MWI_GLB_CHUNK_HEADER_SIZE = 8,

    MWI_GL_VERTEX_BUFFER = 34962,
    MWI_GL_INDEX_BUFFER = 34963,

    MWI_GLTF_SHAPE_COUNT = 7
};

/* The Khronos validator's tolerances for the length of a unit vector and of a quaternion. */
#define MWI_GLTF_VECTOR_TOLERANCE 0.00674
#define MWI_GLTF_QUATERNION_TOLERANCE 0.00769

/* By mw_type, up to MW_F32. */
extern const uint32_t mwi_gltf_component_types[MW_F32 + 1];

/* An accessor's "type". */
extern const char *const mwi_gltf_shape_names[MWI_GLTF_SHAPE_COUNT];
extern const uint8_t mwi_gltf_shape_rows[MWI_GLTF_SHAPE_COUNT];
extern const uint8_t mwi_gltf_shape_columns[MWI_GLTF_SHAPE_COUNT];

/* A matrix's columns start on four-byte boundaries. */
size_t mwi_gltf_column_size(const mw_view *view, uint32_t columns);

/* These follow the order of their enums. */
extern const char *const mwi_gltf_attribute_names[MW_CUSTOM];
extern const char *const mwi_gltf_interpolations[MW_CUBIC + 1];
extern const char *const mwi_gltf_paths[MW_POINTER + 1];

/* The key under which a slot keeps its strength, or NULL if it has none. */
const char *mwi_gltf_strength_key(const char *slot_name);

#endif
