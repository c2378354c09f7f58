/* The scene of a format that has only geometry and colours, such as STL and PLY. */
#ifndef MWI_FORMATS_PLAIN_MODEL_H
#define MWI_FORMATS_PLAIN_MODEL_H

#include "math/color.h"
#include "mesh/polygons.h"
#include "scene/scene.h"

/* Adds a root node with a geometry that has no parts yet, and returns that geometry or NULL.
 * `name` is NULL or in the scene's arena. */
mw_geometry *mwi_plain_add_object(mwi_job *job, mw_scene *scene, const char *name);

/* Retains `mesh`, which the polygon builder has just made. */
bool mwi_plain_add_part(mwi_job *job, mw_scene *scene, mw_geometry *geometry, mw_mesh *mesh,
                        mw_index material);

/* Builds the polygons as parts, with a material for each group. Groups from `material_count` up
 * are left out. */
bool mwi_plain_add_parts(mwi_job *job, mw_scene *scene, mw_geometry *geometry,
                         const mwi_polygons *polygons, const mw_index *materials,
                         size_t material_count);

/* A white, non-metallic material: glTF's default is metallic, and would show colours as dark.
 * `texture` may be MW_NONE. MW_NONE reports failure. */
mw_index mwi_plain_add_material(mwi_job *job, mw_scene *scene, mw_index texture, bool blended);

/* The most points or corners that one set of polygons may have. */
static inline size_t mwi_plain_element_limit(const mwi_job *job) {
    return (size_t)job->ctx->opts.max_elements;
}

#endif
