/* A prim's xformOps. xformOpOrder alone says which apply, the outermost first. Each is interpolated
 * before they are multiplied, so two samples can mean a turn of several revolutions. */
#include "formats/usd/importer.h"

#include "base/text.h"
#include "math/euler.h"
#include "scene/transform_keys.h"

#define RESET "!resetXformStack!"
#define INVERT "!invert!"
#define PREFIX "xformOp:"

/* How far blended keys may stray from the ops, as a share of the motion between those keys. */
#define TOLERANCE 2e-5

/* The same within a frame, which is looser, since only slow motion shows it. An axis may stray by a
 * share of the longest. Both allow a turn of about 9° between keys. */
#define SUBFRAME_PATH_TOLERANCE 0.02
#define SUBFRAME_AXIS_TOLERANCE 0.003

/* Degrees between two keys, so that no viewer turns the other way round. */
#define LONGEST_TURN 90.0

enum {
    MAX_HALVINGS = 6,    /* of a frame */
    MAX_MOVING_OPS = 64, /* in a stack that is animated, and so is multiplied out for each key */
    MAX_ADDED_KEYS = 1 << 18 /* for one prim: three hours of frames */
};

typedef enum op_kind {
    TRANSLATE,
    SCALE,
    ROTATE,
    ORIENT,
    TRANSFORM
} op_kind;

typedef struct op_type {
    const char *name;
    op_kind kind;
    uint8_t width;
    uint8_t axis; /* where the width is 1 */
    mwi_euler_order order;
} op_type;

static const op_type op_types[] = {
    {"translate", TRANSLATE, 3, 0, MWI_XYZ},  {"scale", SCALE, 3, 0, MWI_XYZ},
    {"transform", TRANSFORM, 16, 0, MWI_XYZ}, {"orient", ORIENT, 4, 0, MWI_XYZ},
    {"rotateXYZ", ROTATE, 3, 0, MWI_XYZ},     {"rotateXZY", ROTATE, 3, 0, MWI_XZY},
    {"rotateYXZ", ROTATE, 3, 0, MWI_YXZ},     {"rotateYZX", ROTATE, 3, 0, MWI_YZX},
    {"rotateZXY", ROTATE, 3, 0, MWI_ZXY},     {"rotateZYX", ROTATE, 3, 0, MWI_ZYX},
    {"rotateX", ROTATE, 1, 0, MWI_XYZ},       {"rotateY", ROTATE, 1, 1, MWI_XYZ},
    {"rotateZ", ROTATE, 1, 2, MWI_XYZ},       {"translateX", TRANSLATE, 1, 0, MWI_XYZ},
    {"translateY", TRANSLATE, 1, 1, MWI_XYZ}, {"translateZ", TRANSLATE, 1, 2, MWI_XYZ},
    {"scaleX", SCALE, 1, 0, MWI_XYZ},         {"scaleY", SCALE, 1, 1, MWI_XYZ},
    {"scaleZ", SCALE, 1, 2, MWI_XYZ},
};

typedef struct xform_op {
    const op_type *type; /* NULL if it is unknown */
    const char *name;
    bool inverted;
    mwi_usd_attribute attribute;
} xform_op;

typedef struct op_stack {
    const mwi_usd_prim *prim;
    const mwi_usd_token *names; /* those after the last reset */
    size_t count;
    bool resets;
} op_stack;

static op_stack stack_of(const mwi_usd_prim *prim) {
    const bool xformable = prim->type_name[0] != '\0' && !mwi_usd_is_a(prim, "Scope") &&
                           !mwi_usd_is_a(prim, "Material");
    const mwi_usd_value *order = xformable ? mwi_usd_value_of(prim, "xformOpOrder") : NULL;
    if (order == NULL || order->type != MWI_USD_TEXTS || order->count == 0) {
        return (op_stack){.prim = prim};
    }
    size_t first = order->count;
    while (first > 0 && strcmp(order->texts[first - 1], RESET) != 0) {
        first--;
    }
    return (op_stack){prim, order->texts + first, order->count - first, first > 0};
}

static const op_type *find_type(const char *name) {
    if (!mwi_starts_with(name, PREFIX)) {
        return NULL;
    }
    name += strlen(PREFIX);
    const size_t length = strcspn(name, ":");
    for (size_t i = 0; i < MWI_COUNT(op_types); i++) {
        if (strncmp(op_types[i].name, name, length) == 0 && op_types[i].name[length] == '\0') {
            return &op_types[i];
        }
    }
    return NULL;
}

static xform_op op_at(const op_stack *stack, size_t index) {
    const bool inverted = mwi_starts_with(stack->names[index], INVERT);
    const char *name = stack->names[index] + (inverted ? strlen(INVERT) : 0);
    return (xform_op){find_type(name), name, inverted, mwi_usd_attribute_of(stack->prim, name)};
}

/* A one-axis op gives all three numbers. False if the op has no value, and so does nothing. */
static bool read_op(const xform_op *op, double time, double values[16]) {
    if (op->type == NULL) {
        return false;
    }
    values[0] = values[1] = values[2] = op->type->kind == SCALE ? 1 : 0;
    return mwi_usd_vector_at(&op->attribute, time, op->type->width, values + op->type->axis);
}

/* For all ops but a matrix. */
static mw_transform op_transform(const xform_op *op, const double *values) {
    mw_transform transform = mwi_transform_identity();
    const op_kind kind = op->type->kind;
    if (kind == ROTATE || kind == ORIENT) {
        const mwi_quat turn = kind == ROTATE ? mwi_quat_from_euler(values, op->type->order)
                                             : mwi_quat_unit(mwi_quat_load(values));
        mwi_quat_store(transform.rotation, op->inverted ? mwi_quat_conjugate(turn) : turn);
    }
    for (size_t i = 0; i < 3; i++) {
        if (kind == TRANSLATE) {
            transform.translation[i] = op->inverted ? -values[i] : values[i];
        } else if (kind == SCALE) {
            transform.scale[i] = op->inverted ? 1 / values[i] : values[i];
        }
    }
    return transform;
}

static mwi_matrix op_matrix(const xform_op *op, const double *values) {
    if (op->type->kind != TRANSFORM) {
        const mw_transform transform = op_transform(op, values);
        return mwi_matrix_compose(&transform);
    }
    const mwi_matrix matrix = mwi_matrix_load(values);
    mwi_matrix inverse;
    if (!op->inverted) {
        return matrix;
    }
    return mwi_matrix_invert(&matrix, &inverse) ? inverse : mwi_matrix_identity();
}

static mwi_matrix stack_matrix(const op_stack *stack, double time) {
    mwi_matrix product = mwi_matrix_identity();
    for (size_t i = 0; i < stack->count; i++) {
        const xform_op op = op_at(stack, i);
        double values[16];
        if (read_op(&op, time, values)) {
            const mwi_matrix step = op_matrix(&op, values);
            product = mwi_matrix_multiply(&product, &step);
        }
    }
    return product;
}

mwi_matrix mwi_usd_local_matrix(mwi_job *job, const mwi_usd_prim *prim, double time) {
    const op_stack stack = stack_of(prim);
    const mwi_matrix matrix = stack_matrix(&stack, time);
    if (!mwi_all_finite(matrix.m, 16)) {
        mwi_warn(job, "value-mended", "%s: a transform is not finite, and was reset",
                 mwi_usd_show(prim->path).text);
        return mwi_matrix_identity();
    }
    return matrix;
}

bool mwi_usd_resets_xform_stack(const mwi_usd_prim *prim) {
    return stack_of(prim).resets;
}

mwi_matrix mwi_usd_world_matrix(mwi_job *job, const mwi_usd_prim *prim, double time) {
    mwi_matrix world = mwi_usd_local_matrix(job, prim, time);
    while (prim->parent != NULL && !mwi_usd_resets_xform_stack(prim)) {
        prim = prim->parent;
        const mwi_matrix above = mwi_usd_local_matrix(job, prim, time);
        world = mwi_matrix_multiply(&above, &world);
    }
    return world;
}

/* Applies `inner` first. False if it turns inside a scale that is not uniform. */
static bool append(mw_transform *outer, const mw_transform *inner) {
    const double *scale = outer->scale;
    const bool turns =
        inner->rotation[0] != 0 || inner->rotation[1] != 0 || inner->rotation[2] != 0;
    if (turns && (scale[0] != scale[1] || scale[1] != scale[2])) {
        return false;
    }
    const mwi_quat turn = mwi_quat_load(outer->rotation);
    const double *by = inner->translation;
    const mwi_vec3 shift = {scale[0] * by[0], scale[1] * by[1], scale[2] * by[2]};
    mwi_vec3_store(outer->translation,
                   mwi_add(mwi_vec3_load(outer->translation), mwi_quat_rotate(turn, shift)));
    mwi_quat_store(outer->rotation, mwi_quat_multiply(turn, mwi_quat_load(inner->rotation)));
    for (size_t i = 0; i < 3; i++) {
        outer->scale[i] *= inner->scale[i];
    }
    return true;
}

static bool stack_transform(const op_stack *stack, double time, mw_transform *transform) {
    *transform = mwi_transform_identity();
    for (size_t i = 0; i < stack->count; i++) {
        const xform_op op = op_at(stack, i);
        double values[16];
        if (!read_op(&op, time, values)) {
            continue;
        }
        const mw_transform step = op_transform(&op, values);
        if (op.type->kind == TRANSFORM || !append(transform, &step)) {
            return false;
        }
    }
    return mwi_transform_is_finite(transform);
}

bool mwi_usd_local_transform(const mwi_usd_prim *prim, double time, mw_transform *transform) {
    const op_stack stack = stack_of(prim);
    return stack_transform(&stack, time, transform);
}

void mwi_usd_check_xform(mwi_job *job, const mwi_usd_prim *prim) {
    const op_stack stack = stack_of(prim);
    for (size_t i = 0; i < stack.count; i++) {
        const xform_op op = op_at(&stack, i);
        const mwi_usd_value *value = op.attribute.value;
        if (op.type == NULL || !op.attribute.is_declared ||
            (value != NULL && value->type == MWI_USD_NUMBERS &&
             (value->is_array || value->width != op.type->width))) {
            mwi_warn(
                job, "data-dropped",
                "%s: the op \"%.80s\" is unknown, missing or of the wrong type, and was skipped",
                mwi_usd_show(prim->path).text, op.name);
        } else if (mwi_usd_property_field(prim, op.name, MWI_USD_FIELD_SPLINE) != NULL) {
            mwi_warn(job, "feature-dropped", "%s: the spline of \"%.80s\" was left out",
                     mwi_usd_show(prim->path).text, op.name);
        }
    }
}

/* The times of keys. */

typedef struct refinement {
    mwi_usd_importer *im;
    op_stack stack;
    mwi_usd_times *times;
    double frame; /* the least time between keys that follow a curve */
    uint64_t added;
} refinement;

/* One time code, unless that is far from a frame's length, as where time codes are seconds. */
static double frame_length(double rate) {
    if (rate < 24) {
        return 1 / ceil(24 / rate);
    }
    return rate <= 120 ? 1 : floor(rate / 60);
}

static mw_transform key_at(const op_stack *stack, double time) {
    mw_transform transform;
    if (!stack_transform(stack, time, &transform)) {
        const mwi_matrix matrix = stack_matrix(stack, time);
        transform = mwi_matrix_decompose(&matrix);
    }
    return transform;
}

static bool lies_on_line(const double *from, const double *to, double share, const double *point) {
    const mwi_vec3 start = mwi_vec3_load(from);
    const mwi_vec3 motion = mwi_sub(mwi_vec3_load(to), start);
    const mwi_vec3 miss = mwi_sub(mwi_add_scaled(start, motion, share), mwi_vec3_load(point));
    return !(mwi_length(miss) > TOLERANCE * mwi_length(motion) + 1e-12 * mwi_length(start));
}

/* Shear takes two nodes, whose keys follow no line while the axes change. */
static bool shear_changes(const op_stack *stack, double begin, double time) {
    const mwi_matrix first = stack_matrix(stack, begin);
    const mwi_matrix later = stack_matrix(stack, time);
    return !mwi_matrix_has_orthogonal_axes(&later) && !mwi_all_equal(first.m, later.m, 12);
}

/* It probes off the middle, where a symmetric curve would cross its chord. */
static bool keys_suffice(const op_stack *stack, double begin, double end) {
    const mw_transform from = key_at(stack, begin);
    const mw_transform to = key_at(stack, end);
    static const double shares[] = {0.3, 0.6};
    if (shear_changes(stack, begin, begin + shares[0] * (end - begin))) {
        return false;
    }
    for (size_t i = 0; i < MWI_COUNT(shares); i++) {
        const mw_transform real = key_at(stack, begin + shares[i] * (end - begin));
        const mwi_quat blend =
            mwi_quat_slerp(mwi_quat_load(from.rotation), mwi_quat_load(to.rotation), shares[i]);
        const mwi_quat miss =
            mwi_quat_multiply(mwi_quat_conjugate(blend), mwi_quat_load(real.rotation));
        if (mwi_length(mwi_quat_to_rotation_vector(miss)) > TOLERANCE ||
            !lies_on_line(from.translation, to.translation, shares[i], real.translation) ||
            !lies_on_line(from.scale, to.scale, shares[i], real.scale)) {
            return false;
        }
    }
    return true;
}

static bool may_add_keys(refinement *work, uint64_t count) {
    work->added += count;
    if (work->added > MAX_ADDED_KEYS) {
        return mwi_fail(work->im->job, MW_ERROR_LIMIT,
                        "%s: the motion between its samples needs more than the limit of %d keys: "
                        "take a shorter part of the stage",
                        mwi_usd_show(work->stack.prim->path).text, MAX_ADDED_KEYS);
    }
    return mwi_usd_budget(work->im->job, work->stack.prim, count,
                          work->stack.count * sizeof(mwi_matrix));
}

/* A key so near to a frame stands for it. */
static double margin_of(const refinement *work) {
    return work->frame / 100;
}

static double snap(const refinement *work, double time) {
    const double frame = work->frame * round(time / work->frame);
    return fabs(frame - time) <= margin_of(work) ? frame : time;
}

static mwi_matrix halfway(const mw_transform keys[2]) {
    mw_transform blend;
    for (size_t i = 0; i < 3; i++) {
        blend.translation[i] = (keys[0].translation[i] + keys[1].translation[i]) / 2;
        blend.scale[i] = (keys[0].scale[i] + keys[1].scale[i]) / 2;
    }
    mwi_quat_store(blend.rotation, mwi_quat_slerp(mwi_quat_load(keys[0].rotation),
                                                  mwi_quat_load(keys[1].rotation), 0.5));
    return mwi_matrix_compose(&blend);
}

/* What a viewer shows halfway between keys at these times, which have the matrices `ends`. */
static mwi_matrix shown_between(const op_stack *stack, double begin, double end,
                                const mwi_matrix ends[2]) {
    mw_transform outer[2];
    mw_transform inner[2];
    if ((stack_transform(stack, begin, &inner[0]) && stack_transform(stack, end, &inner[1])) ||
        !mwi_matrices_decompose(ends, 2, outer, inner)) {
        return halfway(inner);
    }
    const mwi_matrix factors[] = {halfway(outer), halfway(inner)};
    return mwi_matrix_multiply(&factors[0], &factors[1]);
}

static double column_distance(const mwi_matrix *a, const mwi_matrix *b, size_t column) {
    return mwi_length(mwi_sub(mwi_matrix_column(a, column), mwi_matrix_column(b, column)));
}

static bool strays_halfway(const op_stack *stack, double begin, double end) {
    const mwi_matrix ends[] = {stack_matrix(stack, begin), stack_matrix(stack, end)};
    const mwi_matrix real = stack_matrix(stack, (begin + end) / 2);
    const mwi_matrix shown = shown_between(stack, begin, end, ends);
    double longest = 0;
    double miss = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        longest = fmax(longest, mwi_length(mwi_matrix_column(&real, axis)));
        miss = fmax(miss, column_distance(&real, &shown, axis));
    }
    const double motion = column_distance(&ends[0], &ends[1], 3);
    const double rounding = 1e-12 * mwi_length(mwi_matrix_column(&real, 3));
    return miss > SUBFRAME_AXIS_TOLERANCE * longest ||
           column_distance(&real, &shown, 3) > SUBFRAME_PATH_TOLERANCE * motion + rounding;
}

static void follow_within_frame(refinement *work, double begin, double end, int halvings) {
    const double middle = (begin + end) / 2;
    if (halvings < MAX_HALVINGS && strays_halfway(&work->stack, begin, end) &&
        may_add_keys(work, 1) && MWI_ADD(work->im->job, work->times, middle)) {
        follow_within_frame(work, begin, middle, halvings + 1);
        follow_within_frame(work, middle, end, halvings + 1);
    }
}

/* Bisects at frames, and then within them. */
static void follow_curve(refinement *work, double begin, double end) {
    const double middle = work->frame * round((begin + end) / (2 * work->frame));
    const double margin = margin_of(work);
    if (middle <= begin + margin || middle >= end - margin) {
        follow_within_frame(work, begin, end, 0);
    } else if (!keys_suffice(&work->stack, begin, end) && may_add_keys(work, 1) &&
               MWI_ADD(work->im->job, work->times, middle)) {
        follow_curve(work, begin, middle);
        follow_curve(work, middle, end);
    }
}

static double degrees_turned(const op_stack *stack, double begin, double end) {
    double sum = 0;
    for (size_t i = 0; i < stack->count; i++) {
        const xform_op op = op_at(stack, i);
        double from[16];
        double to[16];
        if (op.attribute.sample_count > 1 && read_op(&op, begin, from) && op.type->kind == ROTATE &&
            read_op(&op, end, to)) {
            sum += fabs(to[0] - from[0]) + fabs(to[1] - from[1]) + fabs(to[2] - from[2]);
        }
    }
    return isfinite(sum) ? sum : 0;
}

/* Whether an op has samples within a frame of each other on both sides of this time, or is blocked
 * on one side. */
static bool is_baked_at(const refinement *work, double time) {
    for (size_t i = 0; i < work->stack.count; i++) {
        const xform_op op = op_at(&work->stack, i);
        const size_t next = mwi_usd_samples_before(&op.attribute, time);
        if (next > 0 && next < op.attribute.sample_count &&
            (op.attribute.samples[next].type != op.attribute.samples[next - 1].type ||
             mwi_usd_sample_time(&op.attribute, next) -
                     mwi_usd_sample_time(&op.attribute, next - 1) <
                 1.01 * work->frame)) {
            return true;
        }
    }
    return false;
}

/* Baked samples say nothing of what lies between them: Euler angles that leap have wrapped round,
 * and mean no spin, and a matrix that turns is not meant to shrink on the way. */
static void refine(refinement *work, double begin, double end) {
    if (end - begin < 1.01 * work->frame &&
        (work->im->opts->fps > 0 || is_baked_at(work, (begin + end) / 2))) {
        return;
    }
    const double turns = ceil(degrees_turned(&work->stack, begin, end) / LONGEST_TURN);
    const uint64_t pieces = (uint64_t)mwi_clamp(turns, 1, 1e15);
    if (!may_add_keys(work, pieces - 1)) {
        return;
    }
    double from = begin;
    for (uint64_t i = 1; i <= pieces && mwi_ok(work->im->job); i++) {
        const double to =
            i < pieces ? snap(work, begin + (end - begin) * (double)i / (double)pieces) : end;
        follow_curve(work, from, to);
        MWI_ADD(work->im->job, work->times, to);
        from = to;
    }
}

void mwi_usd_xform_times(mwi_usd_importer *im, mwi_usd_times *times, const mwi_usd_prim *prim) {
    refinement work = {im, stack_of(prim), times, frame_length(im->stage.time_codes_per_second), 0};
    mwi_usd_times own = {0};
    for (size_t i = 0; i < work.stack.count && mwi_ok(im->job); i++) {
        const xform_op op = op_at(&work.stack, i);
        if (op.attribute.sample_count > 1 && work.stack.count > MAX_MOVING_OPS) {
            mwi_set_error(im->job, MW_ERROR_LIMIT,
                          "%s: its animated transform has %zu ops, which passes the limit of %d",
                          mwi_usd_show(prim->path).text, work.stack.count, MAX_MOVING_OPS);
        }
        mwi_usd_times_add(im, &own, &op.attribute);
    }
    if (own.count > 0 && mwi_usd_times_finish(im, &own) &&
        mwi_usd_budget(im->job, prim, own.count, work.stack.count * sizeof(mwi_matrix))) {
        for (size_t i = 1; i < own.count && MWI_ADD(im->job, times, own.items[i]); i++) {
            refine(&work, own.items[i - 1], own.items[i]);
        }
    }
    mwi_free(im->job->ctx, own.items);
}
