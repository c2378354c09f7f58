/* Between glTF's linear colours and the sRGB that screens, images and most other formats have. */
#ifndef MWI_MATH_COLOR_H
#define MWI_MATH_COLOR_H

#include "math/vec3.h"

/* Both clamp to 0 to 1. */
static inline double mwi_srgb_to_linear(double srgb) {
    if (srgb >= 1) {
        return 1;
    }
    return srgb <= 0.04045 ? fmax(srgb, 0) / 12.92 : pow((srgb + 0.055) / 1.055, 2.4);
}

static inline double mwi_linear_to_srgb(double linear) {
    const double value = mwi_clamp(linear, 0, 1);
    return value <= 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

enum {
    MWI_LIGHT_STEPS = 16383 /* each is a fifth of an sRGB level near black, where levels are
                             * closest */
};

/* A table of the sRGB level for each step of linear light. */
static inline void mwi_srgb_fill_levels(uint8_t levels[MWI_LIGHT_STEPS + 1]) {
    for (size_t level = 0, step = 0; step <= MWI_LIGHT_STEPS; level++) {
        const double end = mwi_srgb_to_linear(((double)level + 0.5) / 255) * MWI_LIGHT_STEPS;
        while ((double)step <= end) {
            levels[step++] = (uint8_t)level;
        }
    }
}

#endif
