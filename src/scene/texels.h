/* The pixels of a material's textures: reading them, finding which the faces use, and replacing
 * them. */
#ifndef MWI_SCENE_TEXELS_H
#define MWI_SCENE_TEXELS_H

#include "image/pixels.h"
#include "scene/scene.h"

/* An image with its UV set, transform and wrapping. */
typedef struct mwi_texels {
    const char *name;
    mwi_pixels pixels;
    mw_texture_slot slot;
    mw_sampler sampler;
} mwi_texels;

typedef MWI_LIST(mw_index) mwi_texture_list;

/* The encoded file of an image that has one. */
mwi_slice mwi_image_bytes(const mw_image *image);

/* The sampler of a slot's texture, or the default one. */
mw_sampler mwi_slot_sampler(const mw_scene *scene, const mw_texture_slot *slot);

/* Whether two slots have the same UV set and transform. */
bool mwi_slots_coincide(const mw_texture_slot *a, const mw_texture_slot *b);

/* The column or row at a texture coordinate. */
uint32_t mwi_texel_at(double coordinate, uint32_t size, uint32_t wrap);

/* False, with a warning, when the image cannot be read. Free `out->pixels.rgba` either way. */
bool mwi_texels_decode(mwi_job *job, const mw_scene *scene, const mw_texture_slot *slot,
                       mwi_texels *out);

/* The image with these bytes, which is added if there is none. `name` must outlive the scene. */
mw_index mwi_scene_provide_image(mwi_job *job, mw_scene *scene, mwi_slice file, const char *name);

/* Adds a PNG and a texture to the scene, and gives a core slot that shows them. */
bool mwi_texels_add(mwi_job *job, mw_scene *scene, const mwi_texels *texels, const char *slot_name,
                    mw_texture_slot *out);

/* Makes one of a material's core slots show these texels, and notes its old texture in `released`.
 */
void mwi_material_replace_image(mwi_job *job, mw_scene *scene, mw_material *material,
                                const mw_texture_slot *slot, const mwi_texels *texels,
                                mwi_texture_list *released);

/* Takes the slot out of a material, if it is there, and notes its texture in `released`. */
void mwi_material_release_slot(mwi_job *job, mw_material *material, const char *extension,
                               const char *name, mwi_texture_list *released);

/* Removes those of these textures that no slot shows, with the images and samplers that were
 * theirs alone. Frees the list. */
bool mwi_scene_remove_released(mwi_job *job, mw_scene *scene, mwi_texture_list *released);

/* The corners of a triangle, after a slot's transform. */
typedef struct mwi_uv_triangle {
    double corners[3][2];
} mwi_uv_triangle;

/* Calls `visit` for each triangle that has the material and the UV sets of all the slots, of which
 * there are one or two. It is given the triangle as each slot sees it. */
typedef void mwi_uv_visitor(void *data, const mwi_uv_triangle *triangles);
void mwi_visit_uv_triangles(const mw_scene *scene, mw_index material, const mw_texture_slot *slots,
                            size_t slot_count, mwi_uv_visitor *visit, void *data);

/* Twice the area, with the sign of the winding. */
static inline double mwi_uv_cross(const double *a, const double *b, const double *c) {
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

static inline double mwi_uv_area(const mwi_uv_triangle *triangle) {
    return fabs(mwi_uv_cross(triangle->corners[0], triangle->corners[1], triangle->corners[2])) / 2;
}

/* Resampling two textures of a material onto one grid, so that their texels can be combined. */

/* Afterwards the two have the same size, UV set, transform and wrapping, and look as they did on
 * the material's faces. What one grid cannot hold is a warning. */
bool mwi_texels_align(mwi_job *job, const mw_scene *scene, mw_index material, mwi_texels pair[2]);

#endif
