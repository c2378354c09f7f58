/* Materials, textures and images, as glTF defines them. scene.h explains the `json` fields. */
#ifndef MESHWRIGHT_MATERIAL_H
#define MESHWRIGHT_MATERIAL_H

#include "scene.h"

/* Fixed. One use of a texture by a material. */
typedef struct mw_texture_slot {
    const char *extension; /* NULL for the core slots, or such as "KHR_materials_sheen" */
    const char *name;      /* "baseColorTexture", "sheenColorTexture" */
    const char *json;
    mw_index texture;
    uint32_t uv_set;
    double strength; /* a normal map's scale or an occlusion map's strength; otherwise 1 */

    /* KHR_texture_transform: scale, rotate, then offset. The identity when has_transform is off. */
    double offset[2];
    double rotation;
    double scale[2];
    mw_index transform_uv_set; /* overrides uv_set, unless MW_NONE */
    bool has_transform;
} mw_texture_slot;

/* Fixed. A number or a colour of one of the KHR_materials extensions. */
typedef struct mw_material_parameter {
    const char *extension; /* "KHR_materials_ior" */
    const char *name;      /* "ior" */
    double values[4];
    size_t value_count;
} mw_material_parameter;

typedef enum mw_alpha_mode {
    MW_ALPHA_OPAQUE,
    MW_ALPHA_MASK,
    MW_ALPHA_BLEND
} mw_alpha_mode;

typedef struct mw_material {
    const char *name;
    const char *json;
    double base_color[4]; /* linear */
    double metallic;
    double roughness;
    double emissive[3];
    double alpha_cutoff;
    mw_alpha_mode alpha_mode;
    bool double_sided;
    bool unlit;
    mw_texture_slot *slots;
    size_t slot_count;
    mw_material_parameter *parameters;
    size_t parameter_count;
} mw_material;

/* Any of the indices may be MW_NONE. */
typedef struct mw_texture {
    const char *name;
    const char *json;
    mw_index sampler;
    mw_index image; /* PNG or JPEG */
    mw_index webp_image;
    mw_index avif_image;
    mw_index ktx2_image;
} mw_texture;

/* The values of these two are OpenGL's, as in glTF. */
typedef enum mw_filter {
    MW_FILTER_ANY = 0, /* left to the viewer */
    MW_FILTER_NEAREST = 9728,
    MW_FILTER_LINEAR = 9729,
    MW_FILTER_NEAREST_MIPMAP_NEAREST = 9984, /* these four are for minifying only */
    MW_FILTER_LINEAR_MIPMAP_NEAREST = 9985,
    MW_FILTER_NEAREST_MIPMAP_LINEAR = 9986,
    MW_FILTER_LINEAR_MIPMAP_LINEAR = 9987
} mw_filter;

typedef enum mw_wrap {
    MW_WRAP_REPEAT = 10497,
    MW_WRAP_CLAMP = 33071,
    MW_WRAP_MIRROR = 33648
} mw_wrap;

/* A loaded file may have put other numbers here than those of mw_filter and mw_wrap. */
typedef struct mw_sampler {
    const char *name;
    const char *json;
    uint32_t mag_filter;
    uint32_t min_filter;
    uint32_t wrap_s;
    uint32_t wrap_t;
} mw_sampler;

typedef struct mw_image {
    const char *name;
    const char *json;
    const char *uri;       /* where the source kept it, or NULL if it was embedded */
    const char *mime_type; /* found from the bytes where they are of a known kind */
    mw_array *bytes;       /* the encoded file, untouched; NULL if it was missing */
    uint32_t width;        /* both 0 when unknown */
    uint32_t height;
} mw_image;

/* These return NULL when the index is out of range. */
MW_API const mw_material *mw_scene_material(const mw_scene *scene, mw_index material);
MW_API const mw_texture *mw_scene_texture(const mw_scene *scene, mw_index texture);
MW_API const mw_sampler *mw_scene_sampler(const mw_scene *scene, mw_index sampler);
MW_API const mw_image *mw_scene_image(const mw_scene *scene, mw_index image);

/* The slot with this name, or NULL. `extension` is NULL for the core slots. */
MW_API const mw_texture_slot *mw_material_slot(const mw_material *material, const char *extension,
                                               const char *name);

/* Makes every KHR_materials_pbrSpecularGlossiness material metallic-roughness, with its textures.
 */
MW_API mw_status mw_scene_convert_specular_glossiness(mw_scene *scene, mw_error *err);

#endif
