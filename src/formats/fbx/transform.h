/* From an FBX node's properties to glTF's translation, rotation and scale. */
#ifndef MWI_FORMATS_FBX_TRANSFORM_H
#define MWI_FORMATS_FBX_TRANSFORM_H

#include "formats/fbx/graph.h"
#include "math/euler.h"
#include "math/matrix.h"

typedef enum mwi_fbx_parameter {
    MWI_FBX_TRANSLATION,
    MWI_FBX_ROTATION,
    MWI_FBX_SCALING,
    MWI_FBX_VISIBILITY,
    MWI_FBX_ROTATION_OFFSET,
    MWI_FBX_ROTATION_PIVOT,
    MWI_FBX_PRE_ROTATION,
    MWI_FBX_POST_ROTATION,
    MWI_FBX_SCALING_OFFSET,
    MWI_FBX_SCALING_PIVOT,

    /* These cannot be animated. */
    MWI_FBX_GEOMETRIC_TRANSLATION,
    MWI_FBX_GEOMETRIC_ROTATION,
    MWI_FBX_GEOMETRIC_SCALING,
    MWI_FBX_ROTATION_ORDER,
    MWI_FBX_ROTATION_ACTIVE,
    MWI_FBX_FOR_LIMITS_ONLY,
    MWI_FBX_INHERIT_TYPE,
    MWI_FBX_VISIBILITY_INHERITANCE,
    MWI_FBX_SHOW_CONTENT,
    MWI_FBX_PARAMETER_COUNT
} mwi_fbx_parameter;

typedef struct mwi_fbx_parameters {
    double of[MWI_FBX_PARAMETER_COUNT][3];
} mwi_fbx_parameters;

/* The file's frame within glTF's: A = unit × a signed permutation. */
typedef struct mwi_fbx_frame {
    mwi_matrix matrix;
    mwi_matrix inverse;
    size_t axes[3]; /* the file's axis for each of glTF's */
    double signs[3];
    double unit;
    double handedness;
} mwi_fbx_frame;

/* The accumulated scale that children need for the inherit types RrSs and Rrs. */
typedef struct mwi_fbx_inheritance {
    mwi_vec3 total; /* the scale that ends the node's matrix */
    mwi_vec3 taken; /* the part of that which came from above */
} mwi_fbx_inheritance;

/* A node's matrix is `outer` × `inner`. The outer scale undoes the parent's, and is 1 unless the
 * node inherits in a way that glTF lacks. */
typedef struct mwi_fbx_local {
    mw_transform outer; /* translation and scale */
    mw_transform inner; /* rotation and scale */
} mwi_fbx_local;

mwi_fbx_parameters mwi_fbx_default_parameters(void);

/* MWI_FBX_PARAMETER_COUNT for any other property. */
mwi_fbx_parameter mwi_fbx_parameter_named(mwi_fbx_text name);
void mwi_fbx_read_parameters(const mwi_fbx_tree *tree, const mwi_fbx_record *properties,
                             mwi_fbx_parameters *parameters);

mwi_euler_order mwi_fbx_rotation_order(const mwi_fbx_parameters *parameters);
bool mwi_fbx_inherits_matrix(const mwi_fbx_parameters *parameters);

/* The point of the node's own space that it turns about, in the file's frame. */
mwi_vec3 mwi_fbx_pivot(const mwi_fbx_parameters *parameters);

/* `parent` is NULL for a root. */
mwi_fbx_inheritance mwi_fbx_inherit(const mwi_fbx_parameters *parameters,
                                    const mwi_fbx_inheritance *parent);

/* These three are in glTF's frame. */
mwi_fbx_local mwi_fbx_local_of(const mwi_fbx_frame *frame, const mwi_fbx_parameters *parameters,
                               const mwi_fbx_inheritance *parent);
mw_transform mwi_fbx_geometric_transform(const mwi_fbx_frame *frame,
                                         const mwi_fbx_parameters *parameters);
mwi_matrix mwi_fbx_convert_matrix(const mwi_fbx_frame *frame, const mwi_matrix *matrix);

/* The two as one transform. False if their product has shear, which that leaves out. */
bool mwi_fbx_local_join(const mwi_fbx_local *local, mw_transform *joined);

#endif
