/* Prefiltering for the split-sum approximation (Karis, "Real shading in Unreal Engine 4", 2013).
 * Wide lobes sum all texels of a small mip. Narrow ones take a few samples from larger mips
 * (Krivanek and Colbert, "Real-time shading with filtered importance sampling", 2008).
 *
 * A few samples would scatter copies of a sun over GGX's long tail. But that tail is the next
 * level's, times the squared ratio of their alphas. So it is read from there, and only the rest of
 * the lobe is sampled. */
#include "render/environment.h"

#include "base/memory.h"

enum {
    SMALLEST_SIDE = 8,
    SMALLEST_COUNT = 6 * (SMALLEST_SIDE + 1) * (SMALLEST_SIDE + 1),
    MOST_MIPS = 7, /* from the largest side to the smallest */
    MOST_TAPS = 64,
    SUMMED_SIDE = 12
};

/* For the levels after the first that are sampled. The rest are summed. */
static const struct {
    int taps;
    int least_side;
    int most_side;
} sampled_levels[] = {{6, 4, 128}, {24, 4, 64}, {MOST_TAPS, 16, 32}};

#define TAP_OVERLAP 1.5F

typedef struct mip_chain {
    mwi_cube_map mips[MOST_MIPS];
    int count;
} mip_chain;

static float middle_of_stratum(int index, int count) {
    return ((float)index + 0.5F) / (float)count;
}

static mwi_direction normal_on_spiral(float slope, int index) {
    const float turn = 2.3999632F * (float)index; /* the golden angle */
    return mwi_direction_unit((mwi_direction){slope * cosf(turn), slope * sinf(turn), 1, 0});
}

mwi_direction mwi_ggx_sample(float alpha, int index, int count) {
    const float share = middle_of_stratum(index, count);
    return normal_on_spiral(alpha * sqrtf(share / (1 - share)), index);
}

static float alpha_of_level(size_t level) {
    const float roughness = 1 - sqrtf(1 - (float)level / (MWI_ENVIRONMENT_LEVELS - 1));
    return roughness * roughness;
}

static mwi_direction reflection_in(mwi_direction half) {
    return 2 * half[2] * half - (mwi_direction){0, 0, 1, 0};
}

/* What a level was divided by. */
static float mean_cosine(float alpha) {
    float sum = 0;
    for (int i = 0; i < MOST_TAPS; i++) {
        sum += mwi_saturate(reflection_in(mwi_ggx_sample(alpha, i, MOST_TAPS))[2]);
    }
    return sum / MOST_TAPS;
}

typedef struct lobe_tap {
    mwi_direction towards;
    float weight;
    const mwi_cube_map *map;
} lobe_tap;

/* A lobe about +Z. */
typedef struct sampled_lobe {
    lobe_tap taps[MOST_TAPS + 1];
    int count;
} sampled_lobe;

/* The first mip whose texels are large enough for neighbouring taps to overlap. */
static const mwi_cube_map *mip_for(const mip_chain *chain, float solid_angle) {
    const float texels = 4 * (float)M_PI / (TAP_OVERLAP * solid_angle);
    int level = 0;
    while (level + 1 < chain->count &&
           (float)mwi_cube_map_count(chain->mips[level].side) > texels) {
        level++;
    }
    return &chain->mips[level];
}

/* With a and b the two levels' squared alphas, the share of the rest of the lobe that lies past a
 * squared slope x is ab / ((a + x) (b + x)). */
static void sample_lobe(const mip_chain *chain, const mwi_cube_map *levels, size_t level, int count,
                        sampled_lobe *lobe) {
    const float a = alpha_of_level(level) * alpha_of_level(level);
    const float b = alpha_of_level(level + 1) * alpha_of_level(level + 1);
    lobe->taps[0] = (lobe_tap){{0, 0, 1, 0}, a / b * mean_cosine(sqrtf(b)), &levels[level + 1]};
    lobe->count = 1;
    for (int i = 0; i < count; i++) {
        const float past = 1 - middle_of_stratum(i, count);
        const float x = (sqrtf((b - a) * (b - a) + 4 * a * b / past) - a - b) / 2;
        const float density =
            past * (1 / (a + x) + 1 / (b + x)) * (1 + x) * (1 + x) / (4 * (float)M_PI);
        const mwi_direction towards = reflection_in(normal_on_spiral(sqrtf(x), i));
        if (towards[2] > 0) {
            lobe->taps[lobe->count++] = (lobe_tap){towards, (1 - a / b) * towards[2] / (float)count,
                                                   mip_for(chain, 1 / (density * (float)count))};
        }
    }
}

/* The frame follows the meridians, so the pattern of taps jumps only at the poles. */
static mwi_rgba sampled_light(const void *data, mwi_direction normal) {
    const sampled_lobe *lobe = data;
    const mwi_direction east =
        mwi_direction_unit((mwi_direction){normal[2] + 1e-9F, 0, -normal[0]});
    const mwi_direction north = {normal[1] * east[2], normal[2] * east[0] - normal[0] * east[2],
                                 -normal[1] * east[0], 0};
    mwi_rgba sum = {0};
    for (int i = 0; i < lobe->count; i++) {
        const mwi_direction tap = lobe->taps[i].towards;
        const mwi_cube_place place =
            mwi_cube_place_of(east * tap[0] + north * tap[1] + normal * tap[2]);
        sum += mwi_cube_map_read(lobe->taps[i].map, place) * lobe->taps[i].weight;
    }
    return sum / sum[3];
}

/* The texels of the smallest mip. Each axis has an array, so that the weights vectorise. */
typedef struct summed_lobe {
    float axes[3][SMALLEST_COUNT];
    float solid_angles[SMALLEST_COUNT]; /* but for a common factor */
    const mwi_rgba *texels;
    float alpha;
} summed_lobe;

static void list_texels(const mwi_cube_map *smallest, summed_lobe *lobe) {
    lobe->texels = smallest->texels;
    for (size_t i = 0; i < SMALLEST_COUNT; i++) {
        const mwi_direction point = mwi_cube_map_point(SMALLEST_SIDE, i);
        const float nearness = 1 / sqrtf(mwi_direction_dot(point, point));
        lobe->solid_angles[i] = nearness * nearness * nearness;
        for (size_t k = 0; k < 3; k++) {
            lobe->axes[k][i] = point[k] * nearness;
            lobe->solid_angles[i] *= fabsf(point[k]) == 1 ? 0.5F : 1; /* edges are shared */
        }
    }
}

static mwi_rgba summed_light(const void *data, mwi_direction normal) {
    const summed_lobe *lobe = data;
    const float squared = lobe->alpha * lobe->alpha;
    float weights[SMALLEST_COUNT];
    for (size_t i = 0; i < SMALLEST_COUNT; i++) {
        const float cosine = normal[0] * lobe->axes[0][i] + normal[1] * lobe->axes[1][i] +
                             normal[2] * lobe->axes[2][i];
        const float spread = (1 + cosine) * (squared - 1) + 2;
        weights[i] = (cosine + fabsf(cosine)) * lobe->solid_angles[i] / (spread * spread);
    }
    mwi_rgba sums[2] = {0};
    for (size_t i = 0; i < SMALLEST_COUNT; i += 2) {
        sums[0] += lobe->texels[i] * weights[i];
        sums[1] += lobe->texels[i + 1] * weights[i + 1];
    }
    return (sums[0] + sums[1]) / (sums[0][3] + sums[1][3]);
}

/* From the roughest level to the sharpest, since each reads the one after it. */
static bool prefilter(mwi_job *job, const mip_chain *chain, mwi_cube_map *levels) {
    size_t level = MWI_ENVIRONMENT_LEVELS - 1;
    summed_lobe summed;
    list_texels(&chain->mips[chain->count - 1], &summed);
    for (; level > MWI_COUNT(sampled_levels) && mwi_ok(job); level--) {
        summed.alpha = alpha_of_level(level);
        mwi_cube_map_create(job, SUMMED_SIDE, summed_light, &summed, &levels[level]);
    }
    for (; level > 0 && mwi_ok(job); level--) {
        const int side =
            (int)mwi_clamp(chain->mips[0].side >> level, sampled_levels[level - 1].least_side,
                           sampled_levels[level - 1].most_side);
        sampled_lobe sampled;
        sample_lobe(chain, levels, level, sampled_levels[level - 1].taps, &sampled);
        mwi_cube_map_create(job, side, sampled_light, &sampled, &levels[level]);
    }
    return mwi_ok(job);
}

mw_environment *mwi_environment_create(mwi_job *job, int side, mwi_light_function *light,
                                       const void *data) {
    mw_environment *environment = mwi_alloc_zeroed(job, 1, sizeof *environment);
    if (environment == NULL) {
        return NULL;
    }
    environment->ctx = job->ctx;
    bool sound = mwi_cube_map_create(job, side, light, data, &environment->levels[0]);
    mip_chain chain = {{environment->levels[0]}, 1};
    for (; sound && chain.mips[chain.count - 1].side > SMALLEST_SIDE; chain.count++) {
        sound = mwi_cube_map_halve(job, &chain.mips[chain.count - 1], &chain.mips[chain.count]);
    }
    sound = sound && prefilter(job, &chain, environment->levels);
    for (int i = 1; i < chain.count; i++) {
        mwi_free(job->ctx, chain.mips[i].texels);
    }
    if (!sound) {
        mw_environment_free(environment);
        return NULL;
    }
    return environment;
}

void mw_environment_free(mw_environment *environment) {
    if (environment != NULL) {
        for (size_t i = 0; i < MWI_ENVIRONMENT_LEVELS; i++) {
            mwi_free(environment->ctx, environment->levels[i].texels);
        }
        mwi_free(environment->ctx, environment);
    }
}
