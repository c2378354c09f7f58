/* Principal components of a geometry's morph targets. */
#ifndef MWI_OPTIMIZE_MOTION_COMPONENTS_H
#define MWI_OPTIMIZE_MOTION_COMPONENTS_H

#include "scene/scene.h"

/* One attribute of one mesh, through all targets. */
typedef struct mwi_frame_stream {
    const mw_mesh *mesh;
    mw_attribute attribute;
    uint32_t set;
    uint32_t components;
    double tolerance; /* for the length of a vertex's error */
} mwi_frame_stream;

typedef struct mwi_frames {
    MWI_LIST(mwi_frame_stream) streams;
    size_t count; /* targets */
} mwi_frames;

/* A component is the sum of the frames, each times its number in the component's row of `basis`.
 * The rows are orthonormal, so those numbers are also each frame's weight for it. */
typedef struct mwi_components {
    double *basis;         /* the caller frees it */
    size_t count;          /* 0 if too many would be needed */
    double position_error; /* as a share of the tolerance */
} mwi_components;

/* Finds the fewest components, up to `most`, that keep each frame within the tolerances. */
bool mwi_components_find(mwi_job *job, const mwi_frames *frames, size_t most,
                         mwi_components *found);

/* A component's displacements for one stream, times `factor`. */
mw_array *mwi_component_array(mwi_job *job, const mwi_frames *frames,
                              const mwi_frame_stream *stream, const double *row, double factor);

#endif
