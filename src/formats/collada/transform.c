/* Evaluates a node's transform stack, and converts it to glTF's axes and unit. */
#include "formats/collada/transform.h"

#include "math/euler.h"

static const mwi_vec3 origin = {0, 0, 0};

mwi_dae_frame mwi_dae_frame_of(char up_axis, double unit) {
    mwi_vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    if (up_axis == 'Z') {
        axes[1] = (mwi_vec3){0, 0, -1};
        axes[2] = (mwi_vec3){0, 1, 0};
    } else if (up_axis == 'X') {
        axes[0] = (mwi_vec3){0, 1, 0};
        axes[1] = (mwi_vec3){-1, 0, 0};
    }
    mwi_dae_frame frame = {.turn = mwi_matrix_from_columns(axes[0], axes[1], axes[2], origin),
                           .rotation = mwi_quat_from_axes(axes),
                           .unit = unit};
    frame.matrix = frame.turn;
    for (size_t i = 0; i < 12; i++) {
        frame.matrix.m[i] *= unit;
    }
    return frame;
}

mwi_matrix mwi_dae_matrix(const double *rows) {
    mwi_matrix matrix = mwi_matrix_identity();
    for (size_t i = 0; i < 12; i++) {
        matrix.m[4 * (i % 4) + i / 4] = rows[i];
    }
    return matrix;
}

/* The unit cancels in the axes, so it is left out of them and rounds nothing. */
static mwi_matrix place(const mwi_dae_frame *frame, const mwi_matrix *matrix) {
    mwi_matrix placed = mwi_matrix_multiply(&frame->turn, matrix);
    mwi_vec3_store(placed.m + 12, mwi_scale(mwi_matrix_column(&placed, 3), frame->unit));
    return placed;
}

mwi_matrix mwi_dae_convert(const mwi_dae_frame *frame, const mwi_matrix *matrix) {
    const mwi_matrix placed = place(frame, matrix);
    const mwi_matrix back = mwi_dae_matrix(frame->turn.m);
    return mwi_matrix_multiply(&placed, &back);
}

static mwi_quat rotation_of(const double *values) {
    const mwi_vec3 axis = mwi_unit_or(mwi_vec3_load(values), origin);
    const mwi_quat about_x = mwi_quat_from_euler((const double[]){values[3], 0, 0}, MWI_XYZ);
    if (mwi_dot(axis, axis) == 0) {
        return (mwi_quat){0, 0, 0, 1};
    }
    return (mwi_quat){axis.x * about_x.x, axis.y * about_x.x, axis.z * about_x.x, about_x.w};
}

/* An eye, what it looks at, and which way is up. */
static mwi_matrix look_at(const double *values) {
    const mwi_vec3 eye = mwi_vec3_at(values, 0);
    const mwi_vec3 z = mwi_unit_or(mwi_sub(eye, mwi_vec3_at(values, 1)), (mwi_vec3){0, 0, 1});
    const mwi_vec3 x =
        mwi_unit_or(mwi_cross(mwi_vec3_at(values, 2), z), mwi_unit(mwi_perpendicular(z)));
    return mwi_matrix_from_columns(x, mwi_cross(z, x), z, eye);
}

/* RenderMan's skew: points slide along the second axis, so far that the first axis turns towards
 * it by the angle. */
static mwi_matrix skew(const double *values) {
    const mwi_vec3 turned = mwi_unit_or(mwi_vec3_load(values + 1), origin);
    const mwi_vec3 along = mwi_unit_or(mwi_vec3_load(values + 4), origin);
    const double sine = mwi_clamp(mwi_dot(turned, along), -1, 1);
    const mwi_vec3 across = mwi_unit_or(mwi_sub(turned, mwi_scale(along, sine)), origin);
    const double slope = tan(asin(sine) + values[0] * MWI_DAE_DEGREE) - tan(asin(sine));
    const mwi_vec3 slide = mwi_scale(along, slope);
    return mwi_matrix_from_columns(mwi_add((mwi_vec3){1, 0, 0}, mwi_scale(slide, across.x)),
                                   mwi_add((mwi_vec3){0, 1, 0}, mwi_scale(slide, across.y)),
                                   mwi_add((mwi_vec3){0, 0, 1}, mwi_scale(slide, across.z)),
                                   origin);
}

/* Post-multiplies a TRS transform by one element. False if the result may not be TRS. */
static bool append_op(mw_transform *transform, mwi_dae_op_kind kind, const double *values) {
    double *scale = transform->scale;
    const mwi_quat rotation = mwi_quat_load(transform->rotation);
    if (kind == MWI_DAE_TRANSLATE) {
        const mwi_vec3 scaled = {scale[0] * values[0], scale[1] * values[1], scale[2] * values[2]};
        mwi_vec3_store(transform->translation, mwi_add(mwi_vec3_load(transform->translation),
                                                       mwi_quat_rotate(rotation, scaled)));
    } else if (kind == MWI_DAE_ROTATE) {
        mwi_quat_store(transform->rotation, mwi_quat_multiply(rotation, rotation_of(values)));
        return values[3] == 0 || (scale[0] == scale[1] && scale[1] == scale[2]);
    } else if (kind == MWI_DAE_SCALE) {
        for (size_t axis = 0; axis < 3; axis++) {
            scale[axis] *= values[axis];
        }
    }
    return kind <= MWI_DAE_SCALE || kind == MWI_DAE_VISIBILITY;
}

static mwi_matrix op_matrix(mwi_dae_op_kind kind, const double *values) {
    mw_transform transform = mwi_transform_identity();
    if (append_op(&transform, kind, values)) {
        return mwi_matrix_compose(&transform);
    }
    if (kind == MWI_DAE_MATRIX) {
        return mwi_dae_matrix(values);
    }
    return kind == MWI_DAE_LOOKAT ? look_at(values) : skew(values);
}

mwi_matrix mwi_dae_stack_matrix(const mwi_dae_frame *frame, const mwi_dae_stack *stack,
                                const double *values) {
    mwi_matrix product = mwi_matrix_identity();
    for (size_t i = 0; i < stack->op_count; i++) {
        const mwi_matrix op = op_matrix(stack->ops[i].kind, values + stack->ops[i].first);
        product = mwi_matrix_multiply(&product, &op);
    }
    return stack->aimed ? place(frame, &product) : mwi_dae_convert(frame, &product);
}

static void convert_transform(const mwi_dae_frame *frame, bool aimed, mw_transform *transform) {
    mwi_vec3_store(transform->translation,
                   mwi_matrix_vector(&frame->matrix, mwi_vec3_load(transform->translation)));
    if (aimed) {
        mwi_quat_store(transform->rotation,
                       mwi_quat_multiply(frame->rotation, mwi_quat_load(transform->rotation)));
        return;
    }
    mwi_matrix reorder = frame->turn;
    for (size_t i = 0; i < 12; i++) {
        reorder.m[i] = fabs(reorder.m[i]);
    }
    mwi_vec3_store(transform->scale, mwi_matrix_vector(&reorder, mwi_vec3_load(transform->scale)));
    mwi_vec3_store(transform->rotation,
                   mwi_matrix_vector(&frame->turn, mwi_vec3_load(transform->rotation)));
}

/* Composing TRS directly keeps a zero or negative scale on its axis, which decomposing a matrix
 * would not. */
double mwi_dae_stack_transform(const mwi_dae_frame *frame, const mwi_dae_stack *stack,
                               const double *values, mw_transform *transform) {
    *transform = mwi_transform_identity();
    bool joined = true;
    for (size_t i = 0; joined && i < stack->op_count; i++) {
        joined = append_op(transform, stack->ops[i].kind, values + stack->ops[i].first);
    }
    if (joined) {
        convert_transform(frame, stack->aimed, transform);
        return 0;
    }
    const mwi_matrix matrix = mwi_dae_stack_matrix(frame, stack, values);
    *transform = mwi_matrix_decompose(&matrix);
    return mwi_matrix_shear(&matrix, transform);
}

bool mwi_dae_stack_is_visible(const mwi_dae_stack *stack, const double *values) {
    const mwi_dae_op *last = stack->op_count > 0 ? &stack->ops[stack->op_count - 1] : NULL;
    return last == NULL || last->kind != MWI_DAE_VISIBILITY || values[last->first] > 0;
}
