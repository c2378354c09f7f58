/* FBX's animation curves: one number over time. */
#ifndef MWI_FORMATS_FBX_CURVES_H
#define MWI_FORMATS_FBX_CURVES_H

#include "formats/fbx/tree.h"

/* Version 7's key flags. Version 6's letters are read into these too. */
enum {
    MWI_FBX_CONSTANT = 0x2,
    MWI_FBX_LINEAR = 0x4,
    MWI_FBX_CUBIC = 0x8,
    MWI_FBX_TAKES_NEXT = 0x100, /* of a constant key: the next key's value holds in between */
    MWI_FBX_TCB = 0x200,
    MWI_FBX_USER_SLOPES = 0x400,
    MWI_FBX_FLAT_WHEN_LEVEL = 0x1000,
    MWI_FBX_TIME_INDEPENDENT = 0x2000,
    MWI_FBX_NO_OVERSHOOT = 0x4000,
    MWI_FBX_WEIGHTED_OUT = 0x1000000,
    MWI_FBX_WEIGHTED_IN = 0x2000000
};

/* A key and the interval to the next. Tangent weights are fractions of that interval. */
typedef struct mwi_fbx_key {
    double time; /* seconds */
    double value;
    double slope_out; /* as read, an automatic key's bias or a TCB key's tension */
    double slope_in;  /* at the next key; as read, that key's bias or a TCB key's continuity */
    float tcb_bias;
    float weight_out;
    float weight_in;
    uint32_t flags;
} mwi_fbx_key;

typedef struct mwi_fbx_extrapolation {
    char kind;      /* 'K' keeps the slope, 'R' repeats, 'M' mirrors, 'A' repeats and adds */
    double repeats; /* negative for ever */
} mwi_fbx_extrapolation;

typedef struct mwi_fbx_curve {
    const mwi_fbx_record *record;
    mwi_fbx_key *keys;
    size_t count;
    bool varies;
    mwi_fbx_extrapolation before;
    mwi_fbx_extrapolation after;
} mwi_fbx_curve;

/* Reads the keys of the curve's record, in either version. The caller frees them. */
bool mwi_fbx_curve_read(mwi_job *job, const mwi_fbx_tree *tree, double ticks_per_second,
                        mwi_fbx_curve *curve);

/* Computes the automatic and TCB slopes, which the file does not store. */
void mwi_fbx_curve_compute_slopes(mwi_fbx_curve *curve);

/* The curve has at least one key. */
double mwi_fbx_curve_value(const mwi_fbx_curve *curve, double time);

#endif
