/* Takes: which curves drive which properties, in which layers, and the values that result. */
#ifndef MWI_FORMATS_FBX_TAKES_H
#define MWI_FORMATS_FBX_TAKES_H

#include "formats/fbx/transform.h"
#include "formats/fbx/tree.h"

/* FBX's animation curves: one number over time. */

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

/* One property of one object in one layer: up to three numbers, each with a curve or a value. */
typedef struct mwi_fbx_track {
    const mwi_fbx_object *object;
    mwi_fbx_text property;
    mwi_fbx_parameter parameter; /* when the object is a model */
    mw_index layer;              /* within the take */
    mw_index next;               /* the object's next track in the take, in the order of layers */
    mw_index curves[3];
    double values[3];
    bool has_value[3];
} mwi_fbx_track;

typedef struct mwi_fbx_layer {
    const mwi_fbx_object *object; /* NULL in version 6, which has none */
    double weight;                /* percent */
    bool additive;
    bool weighted;
    bool composes_rotations; /* rotations combine as rotations, and not angle by angle */
    bool multiplies_scales;  /* scales multiply, and do not add */
} mwi_fbx_layer;

typedef struct mwi_fbx_take {
    const mwi_fbx_record *record;
    const mwi_fbx_object *stack; /* NULL in version 6 */
    mwi_fbx_text name;
    double start;
    double stop;
    bool has_keys;
    MWI_LIST(mwi_fbx_layer) layers;
    MWI_LIST(mwi_fbx_track) tracks;
    mwi_map first_tracks; /* by object */
} mwi_fbx_take;

typedef struct mwi_fbx_takes {
    mwi_fbx_graph *graph;
    double ticks_per_second;
    MWI_LIST(mwi_fbx_curve) curves;
    MWI_LIST(mwi_fbx_take) list;
} mwi_fbx_takes;

#define MWI_FBX_EACH_TRACK(track, take, object)                                                    \
    for (const mwi_fbx_track *track = mwi_fbx_first_track(take, object); (track) != NULL;          \
         (track) = (track)->next != MW_NONE ? &(take)->tracks.items[(track)->next] : NULL)

/* Fill in the first two fields. Free it even on failure. */
bool mwi_fbx_takes_read(mwi_job *job, mwi_fbx_takes *takes);
void mwi_fbx_takes_free(const mw_context *ctx, mwi_fbx_takes *takes);

const mwi_fbx_track *mwi_fbx_first_track(const mwi_fbx_take *take, const mwi_fbx_object *object);

/* Whether the track's result changes in time, by its curves or its layer's weight. */
bool mwi_fbx_track_varies(const mwi_fbx_takes *takes, const mwi_fbx_take *take,
                          const mwi_fbx_track *track);

/* Blends a track onto `value`, which holds the lower layers' result. Times are the file's. */
void mwi_fbx_track_apply(const mwi_fbx_takes *takes, const mwi_fbx_take *take,
                         const mwi_fbx_track *track, double time, mwi_euler_order order,
                         double value[3]);

/* The times at which to sample a take, from its start: each frame, and both sides of each jump. */
typedef MWI_LIST(double) mwi_fbx_times;
bool mwi_fbx_add_jumps(mwi_job *job, const mwi_fbx_takes *takes, const mwi_fbx_take *take,
                       const mwi_fbx_track *track, mwi_fbx_times *times);

/* Adds the frames to the jumps and sorts them. With a rate of 0, gives the start alone. */
bool mwi_fbx_add_frames(mwi_job *job, const mwi_fbx_takes *takes, const mwi_fbx_take *take,
                        double rate, mwi_fbx_times *times);

#endif
