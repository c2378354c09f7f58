/* Each loop over the lanes is straight-line code, which the compiler makes vector instructions. */
#include "optimize/motion/lanes.h"

#include "base/simd.h"

#include <math.h>

#define EACH_LANE(l) for (size_t l = 0; (l) < MWI_LANES; (l)++)

typedef float lanes[MWI_LANES];

static inline float larger(float a, float b) {
    return a > b ? a : b;
}

static inline float largest_lane(const lanes values) {
    float largest = 0;
    EACH_LANE(l) {
        largest = larger(largest, values[l]);
    }
    return largest;
}

/* mwi_slerp_weight, in floats. */
static inline float slerp_weight(float share, float x) {
    const float s = share * share;
    const float tail =
        1 + (s - 9) * (x * (1.0F / 21)) *
                (1 + (s - 16) * (x * (1.0F / 36)) * (1 + (s - 25) * (x * (1.0F / 55))));
    return share * (1 + (s - 1) * (x * (1.0F / 3)) * (1 + (s - 4) * (x * 0.1F) * tail));
}

static inline void set_lane(mwi_value_block *block, size_t lane, const double *value) {
    for (size_t k = 0; k < 4; k++) {
        block->v[k][lane] = (float)value[k];
    }
}

/* Slerps from `out` to `to`. False if some lane turns too far for the series. */
static inline bool slerp(const mwi_value_block *restrict to, const float *restrict shares,
                         mwi_value_block *restrict out) {
    int far = 0;
    EACH_LANE(l) {
        const float cosine = (out->v[0][l] * to->v[0][l] + out->v[1][l] * to->v[1][l]) +
                             (out->v[2][l] * to->v[2][l] + out->v[3][l] * to->v[3][l]);
        const float x = fabsf(cosine) - 1;
        const float before = slerp_weight(1 - shares[l], x);
        const float after = copysignf(slerp_weight(shares[l], x), cosine);
        far |= x < -0.1F;
        for (size_t k = 0; k < 4; k++) {
            out->v[k][l] = before * out->v[k][l] + after * to->v[k][l];
        }
    }
    return far == 0;
}

static void play_rotations(const mwi_series *keys, const double *times, size_t blocks,
                           mwi_value_block *out) {
    const size_t last = keys->count - 1;
    for (size_t i = 0, key = 0; i < blocks; i++, times += MWI_LANES) {
        size_t from[MWI_LANES];
        bool between = false;
        EACH_LANE(l) {
            while (key < last && keys->times[key + 1] <= times[l]) {
                key++;
            }
            from[l] = key;
            between |= (key < last) & (times[l] > keys->times[key]);
            set_lane(&out[i], l, keys->values + 4 * key);
        }
        if (!between) {
            continue;
        }
        mwi_value_block to;
        lanes shares;
        EACH_LANE(l) {
            const double *span = keys->times + from[l];
            const bool inside = from[l] < last && times[l] > span[0];
            shares[l] = inside ? (float)(times[l] - span[0]) / (float)(span[1] - span[0]) : 0;
            set_lane(&to, l, keys->values + 4 * (from[l] + inside));
        }
        for (size_t l = slerp(&to, shares, &out[i]) ? MWI_LANES : 0; l < MWI_LANES; l++) {
            const double *start = keys->values + 4 * from[l];
            double value[4];
            mwi_quat_store(value, mwi_quat_slerp(mwi_quat_load(start),
                                                 mwi_quat_load(shares[l] > 0 ? start + 4 : start),
                                                 (double)shares[l]));
            set_lane(&out[i], l, value);
        }
    }
}

static inline void compose(const mwi_value_block *restrict rotation,
                           const mwi_value_block *restrict scale, lanes *restrict out) {
    EACH_LANE(l) {
        const float x = rotation->v[0][l];
        const float y = rotation->v[1][l];
        const float z = rotation->v[2][l];
        const float w = rotation->v[3][l];
        out[0][l] = (1 - 2 * (y * y + z * z)) * scale->v[0][l];
        out[1][l] = 2 * (x * y + z * w) * scale->v[0][l];
        out[2][l] = 2 * (x * z - y * w) * scale->v[0][l];
        out[3][l] = 2 * (x * y - z * w) * scale->v[1][l];
        out[4][l] = (1 - 2 * (x * x + z * z)) * scale->v[1][l];
        out[5][l] = 2 * (y * z + x * w) * scale->v[1][l];
        out[6][l] = 2 * (x * z + y * w) * scale->v[2][l];
        out[7][l] = 2 * (y * z - x * w) * scale->v[2][l];
        out[8][l] = (1 - 2 * (x * x + y * y)) * scale->v[2][l];
    }
}

static inline const mwi_value_block *block_of(mwi_value_row row, size_t block) {
    return row.blocks + (row.varies ? block : 0);
}

static inline void pose_axes(const mwi_lane_node *node, const mwi_value_row *rows, size_t block,
                             const mwi_pose_block *restrict parent, mwi_pose_block *restrict out) {
    lanes local[9];
    if (node->fixed) {
        for (size_t i = 0; i < 9; i++) {
            EACH_LANE(l) {
                local[i][l] = node->axes[i];
            }
        }
    } else {
        compose(block_of(rows[1], block), block_of(rows[2], block), local);
    }
    EACH_LANE(l) {
        for (size_t i = 0; i < 9; i += 3) {
            for (size_t k = 0; k < 3; k++) {
                out->axes[i + k][l] = parent->axes[k][l] * local[i][l] +
                                      parent->axes[3 + k][l] * local[i + 1][l] +
                                      parent->axes[6 + k][l] * local[i + 2][l];
            }
        }
    }
}

static void pose_source(const mwi_lane_node *node, size_t first, size_t count, mwi_lane_pose parent,
                        mwi_lane_pose own) {
    for (size_t i = 0; i < count; i++) {
        pose_axes(node, node->source, first + i, &parent.source[i], &own.source[i]);
    }
}

static inline void pose_drift(const mwi_pose_block *restrict source,
                              const mwi_pose_block *restrict chosen,
                              const mwi_value_block *restrict offset,
                              const mwi_value_block *restrict change,
                              mwi_pose_block *restrict out) {
    EACH_LANE(l) {
        for (size_t k = 0; k < 3; k++) {
            float drift = chosen->drift[k][l];
            for (size_t axis = 0; axis < 3; axis++) {
                const float own = chosen->axes[3 * axis + k][l];
                drift += (own - source->axes[3 * axis + k][l]) * offset->v[axis][l] +
                         own * change->v[axis][l];
            }
            out->drift[k][l] = drift;
        }
    }
}

static inline float dot(const float *a, const float *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* With the error e at the box's middle and E in the axes, the squared error at the corner h is
 * |e|² + 2 e·Eh + |Eh|², and only the signs differ among the corners. For the sphere, Gershgorin's
 * theorem bounds the norm of E by the rows of EᵀE. */
static inline void measure(const mwi_pose_block *restrict source,
                           const mwi_pose_block *restrict chosen,
                           const mwi_lane_node *restrict node, float *restrict box,
                           float *restrict sphere) {
    const float *half = node->half;
    const float *middle = node->middle;
    EACH_LANE(l) {
        float x[3];
        float y[3];
        float z[3];
        float drift[3];
        float e[3];
        for (size_t k = 0; k < 3; k++) {
            x[k] = chosen->axes[k][l] - source->axes[k][l];
            y[k] = chosen->axes[3 + k][l] - source->axes[3 + k][l];
            z[k] = chosen->axes[6 + k][l] - source->axes[6 + k][l];
            drift[k] = chosen->drift[k][l];
            e[k] = drift[k] + x[k] * middle[0] + y[k] * middle[1] + z[k] * middle[2];
        }
        const float norm = larger(larger(dot(x, x) + fabsf(dot(x, y)) + fabsf(dot(x, z)),
                                         dot(y, y) + fabsf(dot(x, y)) + fabsf(dot(y, z))),
                                  dot(z, z) + fabsf(dot(x, z)) + fabsf(dot(y, z)));
        sphere[l] = sqrtf(dot(drift, drift)) + sqrtf(norm) * node->radius;

        const float ex = dot(e, x) * half[0];
        const float ey = dot(e, y) * half[1];
        const float ez = dot(e, z) * half[2];
        const float xy = dot(x, y) * (half[0] * half[1]);
        const float xz = dot(x, z) * (half[0] * half[2]);
        const float yz = dot(y, z) * (half[1] * half[2]);
        const float cross =
            larger(larger(fabsf(ex + ey + ez) + xy + xz + yz, fabsf(ex + ey - ez) + xy - xz - yz),
                   larger(fabsf(ex - ey + ez) - xy + xz - yz, fabsf(ex - ey - ez) - xy - xz + yz));
        box[l] = larger(box[l], dot(e, e) + dot(x, x) * (half[0] * half[0]) +
                                    dot(y, y) * (half[1] * half[1]) +
                                    dot(z, z) * (half[2] * half[2]) + 2 * cross);
    }
}

static double pose_chosen(const mwi_lane_node *node, size_t first, size_t count,
                          mwi_lane_pose parent, mwi_lane_pose own, float *spheres) {
    lanes box = {0};
    for (size_t i = 0; i < count; i++) {
        lanes sphere;
        pose_axes(node, node->chosen, first + i, &parent.chosen[i], &own.chosen[i]);
        pose_drift(&parent.source[i], &parent.chosen[i], block_of(node->source[0], first + i),
                   block_of(node->chosen[0], first + i), &own.chosen[i]);
        measure(&own.source[i], &own.chosen[i], node, box, sphere);
        spheres[i] = largest_lane(sphere);
    }
    return (double)sqrtf(largest_lane(box));
}

static double distance(const mwi_value_block *a, mwi_value_row row, size_t blocks, bool rotation) {
    lanes turns = {0};
    lanes factors = {0};
    for (size_t i = 0; i < blocks; i++) {
        const mwi_value_block *b = block_of(row, i);
        EACH_LANE(l) {
            float apart = 0;
            float opposed = 0;
            for (size_t k = 0; k < 4; k++) {
                const float difference = a[i].v[k][l] - b->v[k][l];
                const float sum = a[i].v[k][l] + b->v[k][l];
                apart += difference * difference;
                opposed += sum * sum;
                factors[l] = larger(factors[l], fabsf(difference));
            }
            turns[l] = larger(turns[l], apart < opposed ? apart : opposed);
        }
    }
    return (double)(rotation ? 2 * sqrtf(largest_lane(turns)) : largest_lane(factors));
}

MWI_SIMD_VARIANT(void, play_rotations,
                 (const mwi_series *keys, const double *times, size_t blocks, mwi_value_block *out),
                 play_rotations(keys, times, blocks, out))
MWI_SIMD_VARIANT(void, pose_source,
                 (const mwi_lane_node *node, size_t first, size_t count, mwi_lane_pose parent,
                  mwi_lane_pose own),
                 pose_source(node, first, count, parent, own))
MWI_SIMD_VARIANT(double, pose_chosen,
                 (const mwi_lane_node *node, size_t first, size_t count, mwi_lane_pose parent,
                  mwi_lane_pose own, float *spheres),
                 return pose_chosen(node, first, count, parent, own, spheres))
MWI_SIMD_VARIANT(double, distance,
                 (const mwi_value_block *a, mwi_value_row b, size_t blocks, bool rotation),
                 return distance(a, b, blocks, rotation))

void mwi_lanes_play_rotations(const mw_context *ctx, const mwi_series *keys, const double *times,
                              size_t blocks, mwi_value_block *out) {
    MWI_TUNED(ctx, play_rotations)(keys, times, blocks, out);
}

void mwi_lanes_pose_source(const mw_context *ctx, const mwi_lane_node *node, size_t first,
                           size_t count, mwi_lane_pose parent, mwi_lane_pose own) {
    MWI_TUNED(ctx, pose_source)(node, first, count, parent, own);
}

double mwi_lanes_pose_chosen(const mw_context *ctx, const mwi_lane_node *node, size_t first,
                             size_t count, mwi_lane_pose parent, mwi_lane_pose own,
                             float *spheres) {
    return MWI_TUNED(ctx, pose_chosen)(node, first, count, parent, own, spheres);
}

double mwi_lanes_distance(const mw_context *ctx, const mwi_value_block *a, mwi_value_row b,
                          size_t blocks, bool rotation) {
    return MWI_TUNED(ctx, distance)(a, b, blocks, rotation);
}
