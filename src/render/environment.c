/* Prefiltering for the split-sum approximation (Karis, "Real shading in Unreal Engine 4", 2013).
 *
 * A level is a sum over the texels of a mip that is as fine as its lobe. Importance sampling would
 * cost as much, and scatter copies of a sun. Only a cone about the lobe's middle is summed: GGX's
 * tail has the same shape at any roughness, so it is read from the next level. */
#include "render/environment.h"

#include "base/memory.h"

enum {
    MOST_MIPS = 7, /* from the largest side to the smallest */
    FINEST_SOURCE = 64,
    LANES = 4,
    TABLE_WIDTH = FINEST_SOURCE + LANES
};

typedef struct level_rule {
    int least_side;
    int most_side;
    int source_side; /* at most */
    float cone;      /* its half angle; 0 for the hemisphere */
} level_rule;

/* From the second level on. */
static const level_rule level_rules[MWI_ENVIRONMENT_LEVELS - 1] = {{8, 64, FINEST_SOURCE, 0.11F},
                                                                   {8, 64, 32, 0.4F},
                                                                   {16, 32, 16, 0.9F},
                                                                   {12, 16, 8, 0},
                                                                   {12, 16, 8, 0}};

typedef struct mip_chain {
    mwi_cube_map mips[MOST_MIPS];
    int count;
} mip_chain;

mwi_direction mwi_ggx_sample(float alpha, int index, int count) {
    const float golden_angle = 2.3999632F;
    const float share = ((float)index + 0.5F) / (float)count;
    const float slope = alpha * sqrtf(share / (1 - share));
    const float turn = golden_angle * (float)index;
    return mwi_direction_unit((mwi_direction){slope * cosf(turn), slope * sinf(turn), 1, 0});
}

static float alpha_of_level(size_t level) {
    const float roughness = 1 - sqrtf(1 - (float)level / (MWI_ENVIRONMENT_LEVELS - 1));
    return roughness * roughness;
}

/* The integral of a lobe times the cosine, which its level is divided by. */
static float mean_cosine(float alpha) {
    const int count = 64;
    float sum = 0;
    for (int i = 0; i < count; i++) {
        const float height = mwi_ggx_sample(alpha, i, count)[2];
        sum += mwi_saturate(2 * height * height - 1);
    }
    return sum / (float)count;
}

/* The density of GGX's reflections along the normal, times pi, at four cosines. */
static inline mwi_rgba lobe_density(float alpha, mwi_rgba cosines) {
    const mwi_rgba spread = (1 - cosines) + (1 + cosines) * (alpha * alpha);
    return alpha * alpha / (spread * spread);
}

typedef struct level_filter {
    const mwi_cube_map *source;
    float alpha;
    float cone_sine;
    float least_facing; /* the cosine to the middle of a face that the cone just touches */

    const mwi_cube_map *next; /* NULL when there is no tail */
    float next_alpha;
    float tail_scale; /* makes the next level's lobe equal to this one at the cone's edge */
    float tail_share; /* of the light */

    /* For the texels of any face. Rows are padded, to be read four at a time. */
    float coordinates[TABLE_WIDTH];
    float nearness[FINEST_SOURCE + 1][TABLE_WIDTH]; /* 1 over the distance from the cube's middle */
    float solid_angles[FINEST_SOURCE + 1][TABLE_WIDTH]; /* but for a common factor */
} level_filter;

static void tabulate_face(level_filter *filter) {
    const int side = filter->source->side;
    for (int i = 0; i < TABLE_WIDTH; i++) {
        filter->coordinates[i] = mwi_cube_coordinate(i, side);
    }
    for (int row = 0; row <= side; row++) {
        for (int column = 0; column < side + LANES; column++) {
            const float u = filter->coordinates[column];
            const float v = filter->coordinates[row];
            const float nearness = 1 / sqrtf(1 + u * u + v * v);
            const float own = (row % side == 0 ? 0.5F : 1) * (column % side == 0 ? 0.5F : 1);
            filter->nearness[row][column] = nearness;
            filter->solid_angles[row][column] = own * nearness * nearness * nearness;
        }
    }
}

/* Texels along one axis of a face, with both ends included. */
typedef struct span {
    int first;
    int last;
} span;

/* Where a tangent to the cone meets the face, from 0 to its side. */
static inline float place_of_tangent(float along, float out, int side) {
    return mwi_saturate(0.5F + 0.5F * along / (out > 1e-6F ? out : 1e-6F)) * (float)side;
}

/* The cone's axis has these components along the face and out through it. */
static inline span span_of_cone(const level_filter *filter, float along, float out) {
    const int side = filter->source->side;
    const float sine = filter->cone_sine;
    const float squared = along * along + out * out - sine * sine;
    if (squared < 0.2F * sine * sine) { /* so wide that a tangent could pass behind the cube */
        return (span){0, side};
    }
    const float cosine = sqrtf(squared);
    const float low =
        place_of_tangent(along * cosine - out * sine, out * cosine + along * sine, side);
    const float high =
        place_of_tangent(along * cosine + out * sine, out * cosine - along * sine, side);
    return high > low ? (span){side - (int)((float)side - low), (int)high} : (span){0, -1};
}

static inline mwi_rgba four_from(const float *values) {
    mwi_rgba four;
    memcpy(&four, values, sizeof four);
    return four;
}

static inline mwi_rgba positive_part(mwi_rgba values) {
    return mwi_rgba_max(values, (mwi_rgba){0});
}

/* `axis` is the cone's, along the face's rows, along its columns and out through it. */
static inline mwi_rgba sum_face(const level_filter *filter, int face, mwi_direction axis) {
    const span columns = span_of_cone(filter, axis[0], axis[2]);
    const span rows = span_of_cone(filter, axis[1], axis[2]);
    const int stride = filter->source->side + 1;
    mwi_rgba sum = {0};
    for (int row = rows.first; row <= rows.last; row++) {
        const int start = (face * stride + row) * stride;
        const mwi_rgba *texels = filter->source->texels + start;
        const float row_part = axis[1] * filter->coordinates[row] + axis[2];
        for (int x = columns.first; x <= columns.last; x += LANES) {
            const mwi_rgba cosines = (axis[0] * four_from(&filter->coordinates[x]) + row_part) *
                                     four_from(&filter->nearness[row][x]);
            mwi_rgba density = lobe_density(filter->alpha, cosines);
            if (filter->next != NULL) {
                density = positive_part(density - filter->tail_scale *
                                                      lobe_density(filter->next_alpha, cosines));
            }
            const mwi_rgba weights =
                density * positive_part(cosines) * four_from(&filter->solid_angles[row][x]);
            mwi_rgba part = {0};
            for (int k = 0; k < LANES; k++) {
                part += x + k < stride ? texels[x + k] * weights[k] : (mwi_rgba){0};
            }
            sum += part;
        }
    }
    return sum;
}

static mwi_rgba filtered_light(const void *data, mwi_direction normal) {
    const level_filter *filter = data;
    const float ring[] = {normal[0], normal[1], normal[2], normal[0], normal[1]};
    mwi_rgba sum = {0};
    for (int face = 0; face < 6; face++) {
        const float *turned = ring + face / 2;
        const float out = face % 2 == 0 ? turned[0] : -turned[0];
        if (out > filter->least_facing) {
            sum += sum_face(filter, face, (mwi_direction){turned[1], turned[2], out, 0});
        }
    }
    if (filter->next == NULL) {
        return sum / sum[3];
    }
    const mwi_rgba tail = mwi_cube_map_read(filter->next, mwi_cube_place_of(normal));
    return mwi_rgba_mix(sum / sum[3], tail, filter->tail_share);
}

static void choose_lobe(const mwi_cube_map *levels, size_t level, level_filter *filter) {
    const float to_corner = 0.9554F; /* the angle from a face's middle */
    const bool has_tail = level_rules[level - 1].cone > 0;
    const float cone = has_tail ? level_rules[level - 1].cone : (float)M_PI / 2;
    filter->alpha = alpha_of_level(level);
    filter->cone_sine = sinf(cone);
    filter->least_facing = cosf(cone + to_corner);
    filter->next = has_tail ? &levels[level + 1] : NULL;
    if (has_tail) {
        const mwi_rgba edge = mwi_rgba_grey(cosf(cone));
        filter->next_alpha = alpha_of_level(level + 1);
        filter->tail_scale =
            lobe_density(filter->alpha, edge)[0] / lobe_density(filter->next_alpha, edge)[0];
        filter->tail_share =
            filter->tail_scale * mean_cosine(filter->next_alpha) / mean_cosine(filter->alpha);
    }
}

/* From the roughest level to the sharpest, since each reads the one after it. */
static bool prefilter(mwi_job *job, const mip_chain *chain, mwi_cube_map *levels) {
    level_filter *filter = mwi_alloc(job, 1, sizeof *filter);
    for (size_t level = MWI_ENVIRONMENT_LEVELS - 1; level > 0 && mwi_ok(job); level--) {
        const level_rule *rule = &level_rules[level - 1];
        const int sharpest = chain->mips[0].side;
        const int side =
            (int)fmin(mwi_clamp(sharpest >> level, rule->least_side, rule->most_side), sharpest);
        filter->source = chain->mips;
        while (filter->source->side > side || filter->source->side > rule->source_side) {
            filter->source++;
        }
        tabulate_face(filter);
        choose_lobe(levels, level, filter);
        mwi_cube_map_create(job, side, filtered_light, filter, &levels[level]);
    }
    mwi_free(job->ctx, filter);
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
    for (; sound && chain.mips[chain.count - 1].side > MWI_SMALLEST_ENVIRONMENT_SIDE;
         chain.count++) {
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
