#include "math/packing.h"

#define SHORT_ONE 32767.0

void mwi_rotation_pack(mwi_quat rotation, unsigned bits, int16_t out[4]) {
    double q[4];
    mwi_quat_store(q, mwi_quat_unit(rotation));
    int largest = 0;
    for (int i = 1; i < 4; i++) {
        largest = fabs(q[i]) > fabs(q[largest]) ? i : largest;
    }

    /* The others are at most 1 ÷ √2, which is stretched to the whole range. */
    const int one = (1 << (bits - 1)) - 1;
    const double scale = copysign(M_SQRT2 * one, q[largest]);
    for (int i = 0; i < 3; i++) {
        out[i] = (int16_t)lround(q[(largest + 1 + i) % 4] * scale);
    }
    out[3] = (int16_t)((one & ~3) | largest);
}

mwi_quat mwi_rotation_rounded(mwi_quat rotation, unsigned bits) {
    int16_t packed[4];
    mwi_rotation_pack(rotation, bits, packed);
    const int largest = packed[3] & 3;
    const double scale = M_SQRT1_2 / (packed[3] | 3);
    double q[4];
    double rest = 1;
    for (int i = 0; i < 3; i++) {
        const double value = packed[i] * scale;
        q[(largest + 1 + i) % 4] = round(value * SHORT_ONE) / SHORT_ONE;
        rest -= value * value;
    }
    q[largest] = round(sqrt(fmax(rest, 0)) * SHORT_ONE) / SHORT_ONE;
    return mwi_quat_load(q);
}
