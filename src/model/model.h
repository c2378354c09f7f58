#ifndef MWI_MODEL_MODEL_H
#define MWI_MODEL_MODEL_H

#include "base/output.h"
#include "scene/pose_iterator.h"

#include <meshwright/model.h>

/* A triangle whose sides' cross product is no longer than this is dropped. */
#define MWI_NO_AREA 1e-18

struct mw_model {
    mw_context *ctx;
    mwi_arena *names;
    MWI_LIST(mw_definition) definitions;
    MWI_LIST(mw_placement) placements;
    MWI_LIST(mw_lamp) lamps;
    MWI_LIST(mw_viewpoint) viewpoints;
    const char **material_names;
    size_t material_count;
};

/* From the scene's frame to the model's. Subtracting from 0 never gives -0. */
static inline mwi_vec3 mwi_z_up(mwi_vec3 v) {
    return (mwi_vec3){v.x + 0.0, 0.0 - v.z, v.y + 0.0};
}

/* The vertices of all of a geometry's triangle parts, one part after another. */
typedef struct mwi_vertex_table {
    size_t count;
    size_t *first_vertices; /* for each part */
    double *positions;      /* posed, and Z up */
    double *influences;     /* joint and weight pairs in order of joint, or NULL */
    size_t influence_width;
} mwi_vertex_table;

/* Whether a part has triangles with positions. */
bool mwi_part_has_surface(const mw_part *part);

/* Fills the table, and the definition's normals, UVs and colours. Free both even on failure. */
bool mwi_gather_vertices(mwi_job *job, const mw_pose *pose, mw_index node, mwi_vertex_table *table,
                         mw_definition *definition);
void mwi_vertex_table_free(const mw_context *ctx, mwi_vertex_table *table);

/* Builds the definition of a node's geometry as posed. Free it even on failure. */
bool mwi_definition_build(mwi_job *job, const mw_pose *pose, mw_index node,
                          const mw_model_opts *opts, mw_definition *definition);
void mwi_definition_free(const mw_context *ctx, mw_definition *definition);

/* Fills in the twins and the edge flags. */
bool mwi_definition_link_edges(mwi_job *job, mw_definition *definition, const mw_model_opts *opts);

void mwi_model_write_json(mwi_output *output, const mw_model *model);

#endif
