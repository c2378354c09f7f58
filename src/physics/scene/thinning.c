/* From a kept key, the lines that pass all samples so far form a corridor of slopes, which each
 * sample narrows. A span ends before the first sample that lies outside it. So each sample is
 * looked at twice at most, where trying arcs against all that they skip would be quadratic.
 *
 * A viewer's arc is such a line among rotation vectors, measured from the span's start. Rotations
 * are never farther apart than their vectors, so the same test bounds their error. */
#include "physics/scene/thinning.h"

/* A longer arc would come near to where viewers take the other way round. */
#define LONGEST_ARC (MWI_PI / 2)

typedef struct corridor {
    double lowest[3];
    double highest[3];
} corridor;

static const corridor OPEN = {{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, HUGE_VAL, HUGE_VAL}};

static mwi_vec3 turn_between(const double *from, const double *to) {
    const mwi_quat turn =
        mwi_quat_multiply(mwi_quat_conjugate(mwi_quat_load(from)), mwi_quat_load(to));
    const mwi_vec3 axis = {turn.x, turn.y, turn.z};
    const double sine = mwi_length(axis);
    if (sine < 1e-4) {
        return turn.w > 0 ? mwi_scale(axis, 2) : (mwi_vec3){2 * MWI_PI, 0, 0};
    }
    return mwi_scale(axis, 2 * atan2(sine, turn.w) / sine);
}

/* Whether a line to the sample passes those before it. The corridor then takes the sample in. */
static bool reaches(corridor *slopes, mwi_vec3 offset, size_t span, double slack) {
    const double share = 1 / (double)span;
    double slope[3];
    mwi_vec3_store(slope, mwi_scale(offset, share));
    bool inside = true;
    for (size_t k = 0; k < 3; k++) {
        const double low = slope[k] - slack * share;
        const double high = slope[k] + slack * share;
        inside &= slope[k] >= slopes->lowest[k] && slope[k] <= slopes->highest[k];
        slopes->lowest[k] = low > slopes->lowest[k] ? low : slopes->lowest[k];
        slopes->highest[k] = high < slopes->highest[k] ? high : slopes->highest[k];
    }
    return inside;
}

static size_t thin(const double *values, bool rotations, size_t count, double tolerance,
                   uint32_t *kept) {
    const double slack = tolerance / sqrt(3);
    corridor slopes = OPEN;
    size_t kept_count = 1;
    kept[0] = 0;
    for (size_t to = 1; to < count; to++) {
        const size_t from = kept[kept_count - 1];
        const mwi_vec3 offset = rotations
                                    ? turn_between(values + 4 * from, values + 4 * to)
                                    : mwi_sub(mwi_vec3_at(values, to), mwi_vec3_at(values, from));
        const bool too_long = rotations && mwi_dot(offset, offset) > LONGEST_ARC * LONGEST_ARC;
        const bool fits = reaches(&slopes, offset, to - from, slack) && !too_long && tolerance > 0;
        if (!fits && to > from + 1) {
            kept[kept_count++] = (uint32_t)--to;
            slopes = OPEN;
        }
    }
    if (count > 1) {
        kept[kept_count++] = (uint32_t)count - 1;
    }
    return kept_count;
}

size_t mwi_thin_points(const double *points, size_t count, double tolerance, uint32_t *kept) {
    return thin(points, false, count, tolerance, kept);
}

size_t mwi_thin_rotations(double *rotations, size_t count, double tolerance, uint32_t *kept) {
    for (size_t i = 1; i < count; i++) {
        const mwi_quat rotation = mwi_quat_load(rotations + 4 * i);
        if (mwi_quat_dot(rotation, mwi_quat_load(rotations + 4 * (i - 1))) < 0) {
            mwi_quat_store(rotations + 4 * i, mwi_quat_scale(rotation, -1));
        }
    }
    return thin(rotations, true, count, tolerance, kept);
}
