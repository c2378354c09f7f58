/* The names and numbers of the glTF specification, which the reader and the writer share. */
#ifndef MWI_FORMATS_GLTF_VOCABULARY_H
#define MWI_FORMATS_GLTF_VOCABULARY_H

#include "scene/scene.h"

#define MWI_DRACO "KHR_draco_mesh_compression"
#define MWI_MESHOPT_EXT "EXT_meshopt_compression"
#define MWI_MESHOPT_KHR "KHR_meshopt_compression"
#define MWI_QUANTIZATION "KHR_mesh_quantization"
#define MWI_LIGHTS "KHR_lights_punctual"
#define MWI_VARIANTS "KHR_materials_variants"
#define MWI_UNLIT "KHR_materials_unlit"
#define MWI_TEXTURE_TRANSFORM "KHR_texture_transform"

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

/* How far the Khronos validator lets a unit vector's and a quaternion's length be from 1. */
#define MWI_GLTF_VECTOR_SLACK 0.00674
#define MWI_GLTF_QUATERNION_SLACK 0.00769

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

/* The extensions that give a texture an image of another kind than PNG and JPEG. */
typedef struct mwi_gltf_image_extension {
    const char *name;
    const char *mime_type;
} mwi_gltf_image_extension;

enum {
    MWI_GLTF_IMAGE_EXTENSION_COUNT = 3
};
extern const mwi_gltf_image_extension mwi_gltf_image_extensions[MWI_GLTF_IMAGE_EXTENSION_COUNT];

/* The field of a texture that goes with one of them. */
mw_index *mwi_gltf_extension_image(mw_texture *texture, size_t extension);

/* The key under which a slot keeps its strength, or NULL if it has none. */
const char *mwi_gltf_strength_key(const char *slot_name);

bool mwi_gltf_is_compression(const char *extension);

/* Whether we know that the extension points at no accessor or buffer view behind our back. */
bool mwi_gltf_is_understood(const char *extension);

#endif
