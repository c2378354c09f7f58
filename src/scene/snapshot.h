/* The default stage in its stored pose as plain meshes in the world's frame, for writers of formats
 * that have no hierarchy. */
#ifndef MWI_SCENE_SNAPSHOT_H
#define MWI_SCENE_SNAPSHOT_H

#include "math/color.h"
#include "scene/scene.h"

/* What a format can store besides triangles. The rest is left out with a warning. */
typedef struct mwi_format_features {
    const char *name; /* for messages */
    bool normals;
    bool uvs;
    bool colors;
    bool materials;
    bool one_texture; /* a base colour image for the whole file */
    bool objects;
    bool lines_and_points;
} mwi_format_features;

/* One instance of one part, with only the vertices that it uses. All numbers are finite. */
typedef struct mwi_snapshot_mesh {
    const char *name; /* of the node or else its geometry, or NULL */
    size_t placement; /* the same for the parts of one node or GPU instance */
    mw_index material;

    size_t vertex_count;
    double *positions;
    double *normals; /* unit length or zero; this and the next two may be NULL */
    double *uvs;     /* of mwi_leading_slot, with its transform applied */
    double *colors;  /* linear r, g, b, a */

    size_t primitive_count;
    size_t primitive_size; /* 3 for counter-clockwise triangles, 2 for lines, 1 for points */
    uint32_t *corners;
} mwi_snapshot_mesh;

typedef struct mwi_snapshot {
    MWI_LIST(mwi_snapshot_mesh) meshes;
    size_t vertex_count;
    size_t triangle_count;
    size_t line_count;
    size_t placement_count;
    mw_bounds bounds;
    double units_per_metre;
    mw_index image; /* for a format with one texture: what all meshes show, or else MW_NONE */
} mwi_snapshot;

/* In the unit and axes of `opts`. Fails if there is nothing that the format can hold. Free
 * `snapshot` either way. */
bool mwi_snapshot_create(mwi_job *job, const mw_scene *scene, const mwi_format_features *features,
                         const mw_save_opts *opts, mwi_snapshot *snapshot);
void mwi_snapshot_free(const mw_context *ctx, mwi_snapshot *snapshot);

/* Whether rounding to `float` moves no coordinate by over a millionth of the snapshot's size, or by
 * over half a millimetre. */
bool mwi_snapshot_fits_floats(const mwi_snapshot *snapshot);

/* The unit normal of a triangle, or zero when it has no area. */
mwi_vec3 mwi_snapshot_face_normal(const mwi_snapshot_mesh *mesh, size_t triangle);

#endif
