/* A node's transform elements, and their product in glTF's frame. */
#ifndef MWI_FORMATS_COLLADA_TRANSFORM_H
#define MWI_FORMATS_COLLADA_TRANSFORM_H

#include "formats/collada/values.h"
#include "math/matrix.h"

#define MWI_DAE_DEGREE (M_PI / 180)

typedef enum mwi_dae_op_kind {
    MWI_DAE_TRANSLATE,
    MWI_DAE_ROTATE,
    MWI_DAE_SCALE,
    MWI_DAE_MATRIX,
    MWI_DAE_LOOKAT,
    MWI_DAE_SKEW,
    MWI_DAE_VISIBILITY /* moves nothing, but is animated in the same way */
} mwi_dae_op_kind;

/* One transform element, whose values are a range of its node's. */
typedef struct mwi_dae_op {
    const mwi_xml *element;
    mwi_dae_op_kind kind;
    size_t first;
    size_t count;
} mwi_dae_op;

/* The file's up axis and unit. */
typedef struct mwi_dae_frame {
    mwi_matrix matrix; /* from the file's points to the scene's */

    mwi_matrix turn; /* without the unit */
    mwi_quat rotation;
    double unit;
} mwi_dae_frame;

typedef struct mwi_dae_stack {
    mwi_dae_op *ops; /* the outermost first */
    size_t op_count;
    bool aimed; /* the node keeps the file's axes, along which a camera or light points */
} mwi_dae_stack;

mwi_dae_frame mwi_dae_frame_of(char up_axis, double unit);

/* From sixteen numbers in rows. */
mwi_matrix mwi_dae_matrix(const double *rows);

/* A matrix of the file's, as it acts on the scene's points. */
mwi_matrix mwi_dae_convert(const mwi_dae_frame *frame, const mwi_matrix *matrix);

mwi_matrix mwi_dae_stack_matrix(const mwi_dae_frame *frame, const mwi_dae_stack *stack,
                                const double *values);

/* Computes the nearest TRS transform, and returns the shear that is lost. */
double mwi_dae_stack_transform(const mwi_dae_frame *frame, const mwi_dae_stack *stack,
                               const double *values, mw_transform *transform);

bool mwi_dae_stack_is_visible(const mwi_dae_stack *stack, const double *values);

#endif
