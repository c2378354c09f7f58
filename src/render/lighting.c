/* glTF's BRDF under three distant lamps, between a bright sky and a dim floor. */
#include "render/lighting.h"

#include "base/memory.h"

typedef struct lamp {
    float direction[3]; /* towards it */
    float strength;     /* the light that a white, matt surface returns when it faces the lamp */
} lamp;

static const lamp lamps[] = {
    {{-6.0F / 11, 6.0F / 11, 7.0F / 11}, 0.74F}, /* key */
    {{12.0F / 13, 0, 5.0F / 13}, 0.14F},         /* fill */
    {{2.0F / 7, 3.0F / 7, -6.0F / 7}, 0.35F},    /* rim */
};

static const float sky = 0.52F;
static const float ground = 0.12F;

/* Lamps have some size, so even a mirror shows highlights, and they do not sparkle. */
static const float least_alpha = 0.07F;

static float fifth_power(float x) {
    return x * x * x * x * x;
}

static float towards(const lamp *source, mwi_vec3 v) {
    const float *d = source->direction;
    return d[0] * (float)v.x + d[1] * (float)v.y + d[2] * (float)v.z;
}

/* GGX with the height-correlated Smith term, times pi. */
static float highlight(float alpha, float n_dot_l, float n_dot_v, float n_dot_h) {
    const float squared = alpha * alpha;
    const float spread = n_dot_h * n_dot_h * (squared - 1) + 1;
    const float masking = n_dot_l * sqrtf(squared + (1 - squared) * n_dot_v * n_dot_v) +
                          n_dot_v * sqrtf(squared + (1 - squared) * n_dot_l * n_dot_l);
    return squared / (2 * masking * spread * spread);
}

/* Light that rough facets pass to each other, as a multiple of what leaves at once: a fit to GGX's
 * albedo. Putting it back (Turquin, 2019) keeps rough metals from going dark. */
static float scattered_share(float alpha, float n_dot_v) {
    return alpha * alpha * (0.3F + 1.9F * n_dot_v);
}

static mwi_rgba lamp_light(const lamp *source, const mwi_lit_point *point, float alpha,
                           float n_dot_v) {
    const float n_dot_l = towards(source, point->normal);
    const float l_dot_v = towards(source, point->to_eye);
    if (!(n_dot_l > 1e-6F && l_dot_v > -0.9999F)) {
        return (mwi_rgba){0};
    }
    const float v_dot_h = sqrtf((1 + l_dot_v) / 2);

    /* A normal map can turn a point away from the eye, which `n_dot_v` does not show. */
    const float facing = (float)mwi_dot(point->normal, point->to_eye);
    const float n_dot_h = mwi_saturate((n_dot_l + facing) / (2 * v_dot_h));
    const mwi_rgba fresnel =
        mwi_rgba_mix(point->reflectance, mwi_rgba_grey(1), fifth_power(1 - v_dot_h));
    const mwi_rgba gain = 1 + point->reflectance * scattered_share(alpha, n_dot_v);
    const mwi_rgba mirrored = fresnel * gain * highlight(alpha, n_dot_l, n_dot_v, n_dot_h);
    return (point->diffuse * (1 - fresnel) + mirrored) * (source->strength * n_dot_l);
}

/* The surroundings at a height from -1 to 1. A blur of 1 gives exactly what a matt surface takes
 * in, and one of 0 a sharp horizon. */
static float surroundings(float height, float blur) {
    const float squared = height * height;
    const float side = height / sqrtf(squared + blur * blur * mwi_saturate(1 - squared));
    return (sky + ground) / 2 + (sky - ground) / 2 * side;
}

/* The share of even light that is mirrored. Roughness takes away the sheen at grazing angles. */
static mwi_rgba mirrored_share(const mwi_lit_point *point, float alpha, float n_dot_v) {
    const float smooth = 1 - point->roughness;
    const float grazing = fifth_power(1 - n_dot_v);
    const float sheen = smooth * (grazing < smooth * smooth ? grazing : smooth * smooth);
    const float scattered = scattered_share(alpha, n_dot_v);
    const mwi_rgba fresnel = mwi_rgba_mix(point->reflectance, mwi_rgba_grey(1), sheen);
    return fresnel * (1 + point->reflectance * scattered) / (1 + scattered);
}

mwi_rgba mwi_light_point(const mwi_lit_point *point) {
    const float n_dot_v = mwi_saturate((float)mwi_dot(point->normal, point->to_eye));
    const float squared = point->roughness * point->roughness;
    const float alpha = squared > least_alpha ? squared : least_alpha;

    const float up = (float)point->normal.y;
    const float mirrored_up = 2 * n_dot_v * up - (float)point->to_eye.y;
    const float lobe_up = mirrored_up + (up - mirrored_up) * squared * squared;
    const mwi_rgba mirrored = mirrored_share(point, alpha, n_dot_v);
    mwi_rgba light = mirrored * surroundings(lobe_up, 0.2F + 0.8F * squared) +
                     point->diffuse * (1 - mirrored) * surroundings(up, 1);
    light *= point->occlusion;
    for (size_t i = 0; i < MWI_COUNT(lamps); i++) {
        light += lamp_light(&lamps[i], point, alpha, n_dot_v);
    }
    return light;
}

/* Khronos's PBR Neutral, which leaves a base colour as it is under even light. */
mwi_rgba mwi_tone_map(mwi_rgba light) {
    const float knee = 0.76F;
    const float desaturation = 0.15F;
    const float darkest = mwi_rgba_darkest(light);
    light -= darkest < 0.08F ? darkest - 6.25F * darkest * darkest : 0.04F;
    const float peak = mwi_rgba_brightest(light);
    if (peak < knee) {
        return light;
    }
    const float new_peak = 1 - (1 - knee) * (1 - knee) / (peak + 1 - 2 * knee);
    const float whiteness = 1 - 1 / (desaturation * (peak - new_peak) + 1);
    return mwi_rgba_mix(light * (new_peak / peak), mwi_rgba_grey(new_peak), whiteness);
}
