/* The rules for the numbers in an accessor. */
#include "base/bytes.h"
#include "check/gltf_checker.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_COMPONENTS = 16
};

static double load(const uint8_t *at, mw_type type) {
    float real = 0;
    switch (type) {
    case MW_I8:
        return (int8_t)*at;
    case MW_U8:
        return *at;
    case MW_I16:
        return (int16_t)mwi_load_u16(at);
    case MW_U16:
        return mwi_load_u16(at);
    case MW_U32:
        return mwi_load_u32(at);
    default:
        memcpy(&real, at, sizeof real);
        return (double)real;
    }
}

void mwi_rule_read_stored(const mwi_checked_accessor *accessor, uint64_t element, double *out) {
    const uint8_t *column = accessor->data + element * accessor->stride;
    for (unsigned j = 0; j < accessor->columns; j++, column += accessor->column_size) {
        for (unsigned i = 0; i < accessor->rows; i++) {
            *out++ = load(column + i * accessor->component_size, accessor->type);
        }
    }
}

void mwi_rule_read(const mwi_checked_accessor *accessor, uint64_t element, double *out) {
    static const double steps[MW_F32 + 1] = {
        [MW_I8] = INT8_MAX,    [MW_U8] = UINT8_MAX, [MW_I16] = INT16_MAX,
        [MW_U16] = UINT16_MAX, [MW_U32] = 1,        [MW_F32] = 1};
    mwi_rule_read_stored(accessor, element, out);
    for (unsigned i = 0; accessor->normalized && i < accessor->rows * accessor->columns; i++) {
        out[i] = fmax(out[i] / steps[accessor->type], -1);
    }
}

static void compare_bound(mwi_gltf_checker *c, const mwi_checked_accessor *a, bool is_max,
                          const double *actual) {
    mwi_json_value *bound = mwi_rule_member(c, a->object, is_max ? "max" : "min");
    if (mwi_json_count(bound) != (size_t)a->rows * a->columns) {
        return;
    }
    MWI_JSON_EACH (item, bound) {
        const double written = mwi_rule_value(c, item, 0);
        const double declared = a->type == MW_F32 ? (double)(float)written : written;
        const double value = *actual++;
        if (declared == value || !isfinite(value)) {
            continue;
        }
        mwi_rule_broken(c, item, is_max ? "ACCESSOR_MAX_MISMATCH" : "ACCESSOR_MIN_MISMATCH",
                        "is %s, but the %s value is %s", mwi_rule_spell(written).text,
                        is_max ? "largest" : "smallest", mwi_rule_spell(value).text);
        if (is_max == (value > declared)) {
            mwi_rule_broken(c, item,
                            is_max ? "ACCESSOR_ELEMENT_OUT_OF_MAX_BOUND"
                                   : "ACCESSOR_ELEMENT_OUT_OF_MIN_BOUND",
                            "the accessor has values %s this bound", is_max ? "above" : "below");
        }
    }
}

void mwi_rule_check_bounds(mwi_gltf_checker *c, mwi_checked_accessor *accessor) {
    if (accessor->data == NULL) {
        return;
    }
    const unsigned width = accessor->rows * accessor->columns;
    double values[MAX_COMPONENTS] = {0};
    double low[MAX_COMPONENTS];
    double high[MAX_COMPONENTS];
    for (unsigned k = 0; k < MAX_COMPONENTS; k++) {
        low[k] = HUGE_VAL;
        high[k] = -HUGE_VAL;
    }
    for (uint64_t i = 0; i < accessor->count; i++) {
        mwi_rule_read_stored(accessor, i, values);
        for (unsigned k = 0; k < width; k++) {
            if (!isfinite(values[k])) {
                mwi_rule_broken(c, accessor->object, "ACCESSOR_INVALID_FLOAT",
                                "element %" PRIu64 " is not finite", i);
                continue;
            }
            low[k] = values[k] < low[k] ? values[k] : low[k];
            high[k] = values[k] > high[k] ? values[k] : high[k];
        }
    }
    accessor->largest = high[0];
    compare_bound(c, accessor, false, low);
    compare_bound(c, accessor, true, high);
}

/* One element under a rule. */
typedef struct element {
    mwi_gltf_checker *c;
    const mwi_json_value *place;
    uint64_t index;
    double values[MAX_COMPONENTS];
    double previous; /* the first component of the element before */
} element;

static void report(const element *e, const char *code, const char *part, double value,
                   const char *wanted) {
    mwi_rule_broken(e->c, e->place, code, "element %" PRIu64 " has %s %s, which must be %s",
                    e->index, part, mwi_rule_spell(value).text, wanted);
}

static void check_length(const element *e, unsigned width, double tolerance, const char *code) {
    double square = 0;
    for (unsigned k = 0; k < width; k++) {
        square += e->values[k] * e->values[k];
    }
    if (fabs(sqrt(square) - 1) > tolerance) {
        report(e, code, "the length", sqrt(square), "1");
    }
}

static void check_vector(const element *e) {
    check_length(e, 3, MWI_GLTF_VECTOR_TOLERANCE, "ACCESSOR_VECTOR3_NON_UNIT");
}

static void check_sign(const element *e) {
    if (fabs(e->values[3]) != 1) {
        report(e, "ACCESSOR_INVALID_SIGN", "the sign", e->values[3], "1 or -1");
    }
}

static void check_unit_range(const element *e) {
    for (unsigned k = 0; k < 4; k++) {
        if (e->values[k] < 0 || e->values[k] > 1) {
            report(e, "ACCESSOR_NON_CLAMPED", "the value", e->values[k], "from 0 to 1");
        }
    }
}

static void check_time(const element *e) {
    if (e->values[0] < 0) {
        report(e, "ACCESSOR_ANIMATION_INPUT_NEGATIVE", "the time", e->values[0], "0 or more");
    } else if (e->index > 0 && e->values[0] <= e->previous) {
        report(e, "ACCESSOR_ANIMATION_INPUT_NON_INCREASING", "the time", e->values[0],
               "later than the one before");
    }
}

static void check_rotation(const element *e) {
    check_length(e, 4, MWI_GLTF_QUATERNION_TOLERANCE,
                 "ACCESSOR_ANIMATION_SAMPLER_OUTPUT_NON_NORMALIZED_QUATERNION");
}

/* A spline's key lies between its two tangents, which may have any length. */
static void check_spline_rotation(const element *e) {
    if (e->index % 3 == 1) {
        check_rotation(e);
    }
}

static void check_affine(const element *e) {
    for (unsigned k = 3; k < 16; k += 4) {
        if (e->values[k] != (k == 15)) {
            report(e, "ACCESSOR_INVALID_IBM", "in its last row", e->values[k], k == 15 ? "1" : "0");
        }
    }
}

void mwi_rule_check_values(mwi_gltf_checker *c, const mwi_json_value *place,
                           mwi_checked_accessor *accessor, mwi_value_rule rule) {
    static void (*const checks[])(const element *) = {
        [MWI_UNIT_VECTORS] = check_vector,     [MWI_TANGENT_SIGNS] = check_sign,
        [MWI_UNIT_RANGE] = check_unit_range,   [MWI_RISING_TIMES] = check_time,
        [MWI_UNIT_ROTATIONS] = check_rotation, [MWI_UNIT_SPLINE_ROTATIONS] = check_spline_rotation,
        [MWI_AFFINE_MATRICES] = check_affine};
    if (accessor->data == NULL || (accessor->rules_checked & 1U << rule) != 0) {
        return;
    }
    accessor->rules_checked |= 1U << rule;
    for (element e = {c, .place = place}; e.index < accessor->count; e.index++) {
        e.previous = e.values[0];
        mwi_rule_read(accessor, e.index, e.values);
        checks[rule](&e);
    }
}
