/* Built with -mavx2, and called only where the processor has it.
 *
 * Blending works on one vertex at a time, with a matrix row in each register. Skinning transposes
 * four vertices into the lanes, so that each lane does what the portable variant does for one. */
#include "mesh/stream_kernels.h"

#include <immintrin.h>

typedef __m256d lanes;

typedef struct vec3_lanes {
    lanes x, y, z;
} vec3_lanes;

typedef struct row_lanes {
    vec3_lanes axis;
    lanes offset;
} row_lanes;

static inline lanes blend_row(const mwi_joint_matrix *const joint[4], const lanes w[4], int row) {
    return (w[0] * _mm256_loadu_pd(joint[0]->rows[row]) +
            w[1] * _mm256_loadu_pd(joint[1]->rows[row])) +
           (w[2] * _mm256_loadu_pd(joint[2]->rows[row]) +
            w[3] * _mm256_loadu_pd(joint[3]->rows[row]));
}

static void blend(const mwi_skin_block *block, const mwi_joint_matrix *matrices,
                  const uint32_t *joints, const double *weights, bool first_set) {
    const mwi_skin_block run = *block;
    for (size_t i = 0; i < run.count; i++) {
        const double *w = weights + 4 * i;
        const double total = (w[0] + w[1]) + (w[2] + w[3]);
        run.totals[i] = first_set ? total : run.totals[i] + total;
    }
    for (size_t i = 0; i < run.count; i++, joints += 4, weights += 4) {
        const mwi_joint_matrix *const joint[4] = {&matrices[joints[0]], &matrices[joints[1]],
                                                  &matrices[joints[2]], &matrices[joints[3]]};
        const lanes w[4] = {_mm256_broadcast_sd(weights), _mm256_broadcast_sd(weights + 1),
                            _mm256_broadcast_sd(weights + 2), _mm256_broadcast_sd(weights + 3)};
        for (int row = 0; row < 3; row++) {
            double *out = run.blended[i].rows[row];
            lanes sum = blend_row(joint, w, row);
            if (!first_set) {
                sum = _mm256_loadu_pd(out) + sum;
            }
            _mm256_storeu_pd(out, sum);
        }
    }
}

/* Loading halves from two places does the part of a transpose that would cross the lanes. */
static inline lanes load_pairs(const double *low, const double *high) {
    return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(low)), _mm_loadu_pd(high), 1);
}

static inline void store_pairs(double *low, double *high, lanes pairs) {
    _mm_storeu_pd(low, _mm256_castpd256_pd128(pairs));
    _mm_storeu_pd(high, _mm256_extractf128_pd(pairs, 1));
}

static inline row_lanes load_rows(const mwi_joint_matrix *four, int row) {
    const lanes even_xy = load_pairs(four[0].rows[row], four[2].rows[row]);
    const lanes odd_xy = load_pairs(four[1].rows[row], four[3].rows[row]);
    const lanes even_zw = load_pairs(four[0].rows[row] + 2, four[2].rows[row] + 2);
    const lanes odd_zw = load_pairs(four[1].rows[row] + 2, four[3].rows[row] + 2);
    return (row_lanes){{_mm256_unpacklo_pd(even_xy, odd_xy), _mm256_unpackhi_pd(even_xy, odd_xy),
                        _mm256_unpacklo_pd(even_zw, odd_zw)},
                       _mm256_unpackhi_pd(even_zw, odd_zw)};
}

static inline vec3_lanes load_vectors(const double *four) {
    const lanes xy = load_pairs(four, four + 6);
    const lanes zx = load_pairs(four + 2, four + 8);
    const lanes yz = load_pairs(four + 4, four + 10);
    return (vec3_lanes){_mm256_blend_pd(xy, zx, 0xa), _mm256_shuffle_pd(xy, yz, 0x5),
                        _mm256_blend_pd(zx, yz, 0xa)};
}

static inline void store_vectors(double *four, vec3_lanes v) {
    store_pairs(four, four + 6, _mm256_unpacklo_pd(v.x, v.y));
    store_pairs(four + 2, four + 8, _mm256_blend_pd(v.z, v.x, 0xa));
    store_pairs(four + 4, four + 10, _mm256_unpackhi_pd(v.y, v.z));
}

static inline lanes dot(vec3_lanes a, vec3_lanes b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3_lanes cross(vec3_lanes a, vec3_lanes b) {
    return (vec3_lanes){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline vec3_lanes choose(lanes mask, vec3_lanes if_set, vec3_lanes otherwise) {
    if (__builtin_expect(_mm256_movemask_pd(mask) == 0xf, 1)) {
        return if_set;
    }
    return (vec3_lanes){_mm256_blendv_pd(otherwise.x, if_set.x, mask),
                        _mm256_blendv_pd(otherwise.y, if_set.y, mask),
                        _mm256_blendv_pd(otherwise.z, if_set.z, mask)};
}

static inline lanes above(lanes a, lanes b) {
    return _mm256_cmp_pd(a, b, _CMP_GT_OQ);
}

static inline void skin_normals(const row_lanes rows[3], lanes weighted, double *normals) {
    const vec3_lanes n = load_vectors(normals);
    const vec3_lanes across = cross(rows[1].axis, rows[2].axis);
    const vec3_lanes turned = {dot(across, n), dot(cross(rows[2].axis, rows[0].axis), n),
                               dot(cross(rows[0].axis, rows[1].axis), n)};
    const lanes zero = _mm256_setzero_pd();
    const lanes length = _mm256_sqrt_pd(dot(turned, turned));
    const lanes mirrored = above(zero, dot(rows[0].axis, across));
    const lanes sign =
        _mm256_or_pd(_mm256_set1_pd(1), _mm256_and_pd(mirrored, _mm256_set1_pd(-0.0)));
    const lanes factor = sign / length;
    const vec3_lanes unit = {turned.x * factor, turned.y * factor, turned.z * factor};
    store_vectors(normals, choose(_mm256_and_pd(weighted, above(length, zero)), unit, n));
}

static inline lanes move_axis(row_lanes row, vec3_lanes p, lanes total, const double *origin) {
    return (dot(row.axis, p) + row.offset) / total + _mm256_broadcast_sd(origin);
}

static void skin(const mwi_skin_block *block, double *positions, double *normals) {
    mwi_skin_block rest = *block;
    for (; rest.count >= 4; rest.count -= 4, rest.blended += 4, rest.totals += 4) {
        const row_lanes rows[3] = {load_rows(rest.blended, 0), load_rows(rest.blended, 1),
                                   load_rows(rest.blended, 2)};
        mwi_fetch_ahead(block, block->count - rest.count);
        const lanes total = _mm256_loadu_pd(rest.totals);
        const lanes weighted = above(total, _mm256_set1_pd(MWI_NO_WEIGHT));
        if (normals != NULL) {
            skin_normals(rows, weighted, normals);
            normals += 12;
        }
        mwi_fetch_ahead(block, block->count - rest.count + 2);
        const vec3_lanes p = load_vectors(positions);
        const vec3_lanes moved = {move_axis(rows[0], p, total, &block->origin[0]),
                                  move_axis(rows[1], p, total, &block->origin[1]),
                                  move_axis(rows[2], p, total, &block->origin[2])};
        store_vectors(positions, choose(weighted, moved, p));
        positions += 12;
    }
    mwi_portable_kernels.skin(&rest, positions, normals);
}

const mwi_kernels mwi_avx2_kernels = {STREAM_KERNELS, .blend = blend, .skin = skin};
