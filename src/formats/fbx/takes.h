/* Takes: which curves drive which properties, in which layers, and the values that result. */
#ifndef MWI_FORMATS_FBX_TAKES_H
#define MWI_FORMATS_FBX_TAKES_H

#include "formats/fbx/curves.h"
#include "formats/fbx/transform.h"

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
