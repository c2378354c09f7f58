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

#endif
