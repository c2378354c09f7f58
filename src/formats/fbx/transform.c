/* Evaluates FBX's node transform, with its pivots, offsets, rotation orders and inherit types. */
#include "formats/fbx/transform.h"

enum {
    SCALE_BY_AXIS = 0,
    MATRIX_PRODUCT = 1,
    IGNORE_PARENT_SCALE = 2
};

#define NAME(literal)                                                                              \
    { (literal), sizeof(literal) - 1 }

static const mwi_fbx_text names[MWI_FBX_PARAMETER_COUNT] = {
    NAME("Lcl Translation"),
    NAME("Lcl Rotation"),
    NAME("Lcl Scaling"),
    NAME("Visibility"),
    NAME("RotationOffset"),
    NAME("RotationPivot"),
    NAME("PreRotation"),
    NAME("PostRotation"),
    NAME("ScalingOffset"),
    NAME("ScalingPivot"),
    NAME("GeometricTranslation"),
    NAME("GeometricRotation"),
    NAME("GeometricScaling"),
    NAME("RotationOrder"),
    NAME("RotationActive"),
    NAME("RotationSpaceForLimitOnly"),
    NAME("InheritType"),
    NAME("Visibility Inheritance"),
    NAME("Show"),
};

mwi_fbx_parameters mwi_fbx_default_parameters(void) {
    return (mwi_fbx_parameters){{[MWI_FBX_SCALING] = {1, 1, 1},
                                 [MWI_FBX_VISIBILITY] = {1},
                                 [MWI_FBX_GEOMETRIC_SCALING] = {1, 1, 1},
                                 [MWI_FBX_ROTATION_ACTIVE] = {1},
                                 [MWI_FBX_INHERIT_TYPE] = {MATRIX_PRODUCT},
                                 [MWI_FBX_VISIBILITY_INHERITANCE] = {1},
                                 [MWI_FBX_SHOW_CONTENT] = {1}}};
}

mwi_fbx_parameter mwi_fbx_parameter_named(mwi_fbx_text name) {
    mwi_fbx_parameter parameter = MWI_FBX_TRANSLATION;
    while (parameter < MWI_FBX_PARAMETER_COUNT && !mwi_fbx_same(names[parameter], name)) {
        parameter++;
    }
    return parameter;
}

void mwi_fbx_read_parameters(const mwi_fbx_tree *tree, const mwi_fbx_record *properties,
                             mwi_fbx_parameters *parameters) {
    MWI_FBX_EACH (property, properties) {
        mwi_fbx_cursor cursor;
        const mwi_fbx_parameter parameter =
            mwi_fbx_parameter_named(mwi_fbx_property_name(tree, property, &cursor));
        if (parameter < MWI_FBX_PARAMETER_COUNT) {
            mwi_fbx_property_numbers(property, &cursor, parameters->of[parameter], 3);
        }
    }
}

static mwi_vec3 vector(const mwi_fbx_parameters *parameters, mwi_fbx_parameter which) {
    return mwi_vec3_load(parameters->of[which]);
}

static mwi_vec3 by_axis(mwi_vec3 a, mwi_vec3 b) {
    return (mwi_vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

/* Unless rotation is active, the order and the pre- and post-rotation apply only to joint limits.
 * */
static bool has_rotation_space(const mwi_fbx_parameters *parameters) {
    return parameters->of[MWI_FBX_ROTATION_ACTIVE][0] != 0 &&
           parameters->of[MWI_FBX_FOR_LIMITS_ONLY][0] == 0;
}

mwi_euler_order mwi_fbx_rotation_order(const mwi_fbx_parameters *parameters) {
    const double order = parameters->of[MWI_FBX_ROTATION_ORDER][0];
    return has_rotation_space(parameters) && order > 0 && order <= MWI_ZYX ? (mwi_euler_order)order
                                                                           : MWI_XYZ;
}

bool mwi_fbx_inherits_matrix(const mwi_fbx_parameters *parameters) {
    const double type = parameters->of[MWI_FBX_INHERIT_TYPE][0];
    return type != SCALE_BY_AXIS && type != IGNORE_PARENT_SCALE;
}

mwi_fbx_inheritance mwi_fbx_inherit(const mwi_fbx_parameters *parameters,
                                    const mwi_fbx_inheritance *parent) {
    mwi_vec3 taken = {1, 1, 1};
    if (parent != NULL && !mwi_fbx_inherits_matrix(parameters)) {
        taken = parameters->of[MWI_FBX_INHERIT_TYPE][0] == SCALE_BY_AXIS ? parent->total
                                                                         : parent->taken;
    }
    return (mwi_fbx_inheritance){by_axis(vector(parameters, MWI_FBX_SCALING), taken), taken};
}

/* Rpre × R × Rpost⁻¹, of which the first and last are always in XYZ order. */
static mwi_quat rotation_of(const mwi_fbx_parameters *parameters) {
    const mwi_quat own =
        mwi_quat_from_euler(parameters->of[MWI_FBX_ROTATION], mwi_fbx_rotation_order(parameters));
    if (!has_rotation_space(parameters)) {
        return own;
    }
    const mwi_quat pre = mwi_quat_from_euler(parameters->of[MWI_FBX_PRE_ROTATION], MWI_XYZ);
    const mwi_quat post = mwi_quat_from_euler(parameters->of[MWI_FBX_POST_ROTATION], MWI_XYZ);
    return mwi_quat_multiply(pre, mwi_quat_multiply(own, mwi_quat_conjugate(post)));
}

/* Where T × Roff × Rp × rotation × Rp⁻¹ × Soff × Sp × S × Sp⁻¹ takes the origin. */
static mwi_vec3 origin_of(const mwi_fbx_parameters *parameters, mwi_quat rotation) {
    const mwi_vec3 scaling_pivot = vector(parameters, MWI_FBX_SCALING_PIVOT);
    const mwi_vec3 pivot = vector(parameters, MWI_FBX_ROTATION_PIVOT);
    const mwi_vec3 scaled =
        mwi_sub(scaling_pivot, by_axis(vector(parameters, MWI_FBX_SCALING), scaling_pivot));
    const mwi_vec3 arm =
        mwi_sub(mwi_add(scaled, vector(parameters, MWI_FBX_SCALING_OFFSET)), pivot);
    const mwi_vec3 turned = mwi_add(mwi_quat_rotate(rotation, arm), pivot);
    return mwi_add(vector(parameters, MWI_FBX_TRANSLATION),
                   mwi_add(vector(parameters, MWI_FBX_ROTATION_OFFSET), turned));
}

/* The rotation's pivot is given after scaling: this solves Soff + Sp + S (p - Sp) = Rp. */
mwi_vec3 mwi_fbx_pivot(const mwi_fbx_parameters *parameters) {
    double pivot[3];
    for (size_t axis = 0; axis < 3; axis++) {
        const double scale = parameters->of[MWI_FBX_SCALING][axis];
        const double centre = parameters->of[MWI_FBX_SCALING_PIVOT][axis];
        const double scaled = parameters->of[MWI_FBX_ROTATION_PIVOT][axis] -
                              parameters->of[MWI_FBX_SCALING_OFFSET][axis];
        /* A node that is scaled to almost nothing would get an origin far from its vertices. */
        pivot[axis] = fabs(scale) >= 1e-3 ? centre + (scaled - centre) / scale : centre;
    }
    return mwi_vec3_load(pivot);
}

/* A T R S A⁻¹, by moving and negating numbers. Adding 0 turns -0 into 0. */
static inline mw_transform convert(const mwi_fbx_frame *frame, mwi_vec3 translation,
                                   mwi_quat rotation, mwi_vec3 scale) {
    mw_transform own;
    mwi_vec3_store(own.translation, translation);
    mwi_quat_store(own.rotation, rotation);
    mwi_vec3_store(own.scale, scale);
    mw_transform converted;
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t from = frame->axes[axis];
        converted.translation[axis] =
            frame->signs[axis] * frame->unit * own.translation[from] + 0.0;
        converted.rotation[axis] =
            frame->signs[axis] * frame->handedness * own.rotation[from] + 0.0;
        converted.scale[axis] = own.scale[from];
    }
    converted.rotation[3] = rotation.w;
    return converted;
}

static double reciprocal(double scale) {
    return fabs(scale) > 1e-30 ? 1 / scale : 1;
}

mwi_fbx_local mwi_fbx_local_of(const mwi_fbx_frame *frame, const mwi_fbx_parameters *parameters,
                               const mwi_fbx_inheritance *parent) {
    const mwi_quat rotation = rotation_of(parameters);
    mwi_vec3 scale = vector(parameters, MWI_FBX_SCALING);
    mwi_vec3 undo = {1, 1, 1};
    if (parent != NULL && !mwi_fbx_inherits_matrix(parameters)) {
        const mwi_fbx_inheritance own = mwi_fbx_inherit(parameters, parent);
        const mwi_vec3 above = parent->total;
        const bool cancels = above.x == above.y && above.y == above.z && own.taken.x == above.x &&
                             own.taken.y == above.y && own.taken.z == above.z;
        scale = cancels ? scale : own.total;
        undo = cancels ? undo
                       : (mwi_vec3){reciprocal(above.x), reciprocal(above.y), reciprocal(above.z)};
    }
    return (mwi_fbx_local){
        convert(frame, origin_of(parameters, rotation), (mwi_quat){0, 0, 0, 1}, undo),
        convert(frame, (mwi_vec3){0, 0, 0}, rotation, scale)};
}

mw_transform mwi_fbx_geometric_transform(const mwi_fbx_frame *frame,
                                         const mwi_fbx_parameters *parameters) {
    return convert(frame, vector(parameters, MWI_FBX_GEOMETRIC_TRANSLATION),
                   mwi_quat_from_euler(parameters->of[MWI_FBX_GEOMETRIC_ROTATION], MWI_XYZ),
                   vector(parameters, MWI_FBX_GEOMETRIC_SCALING));
}

mwi_matrix mwi_fbx_convert_matrix(const mwi_fbx_frame *frame, const mwi_matrix *matrix) {
    const mwi_matrix right = mwi_matrix_multiply(matrix, &frame->inverse);
    return mwi_matrix_multiply(&frame->matrix, &right);
}

/* U R = R (Rᵀ U R), which is a scale if the rotation's axes are each merely stretched by U. */
bool mwi_fbx_local_join(const mwi_fbx_local *local, mw_transform *joined) {
    const mwi_vec3 undo = mwi_vec3_load(local->outer.scale);
    *joined = local->inner;
    memcpy(joined->translation, local->outer.translation, sizeof joined->translation);
    if (undo.x == undo.y && undo.y == undo.z) {
        mwi_vec3_store(joined->scale, mwi_scale(mwi_vec3_load(joined->scale), undo.x));
        return true;
    }
    bool square = true;
    for (size_t axis = 0; axis < 3; axis++) {
        const mwi_vec3 direction = mwi_quat_rotate(mwi_quat_load(joined->rotation),
                                                   (mwi_vec3){axis == 0, axis == 1, axis == 2});
        const mwi_vec3 stretched = by_axis(undo, direction);
        joined->scale[axis] *= mwi_dot(stretched, direction);
        square &= mwi_length(mwi_cross(stretched, direction)) <= 1e-5 * mwi_length(stretched);
    }
    return square;
}
