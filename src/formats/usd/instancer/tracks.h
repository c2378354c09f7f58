/* A PointInstancer's arrays, turned into a track in time for each instance. */
#ifndef MWI_FORMATS_USD_INSTANCER_TRACKS_H
#define MWI_FORMATS_USD_INSTANCER_TRACKS_H

#include "formats/usd/samples.h"

/* A run of the instancer's times during which an instance shows, and does not move. */
typedef struct mwi_usd_stay {
    mw_transform transform; /* in the scene's frame */
    uint32_t first_time;
    uint32_t last_time;
    mw_index next;
} mwi_usd_stay;

/* An instance that changes its prototype has a track for each. */
typedef struct mwi_usd_track {
    int64_t id;
    mw_index first_stay;
    mw_index last_stay;
    mw_index next; /* with the same prototype */
} mwi_usd_track;

typedef struct mwi_usd_prototype {
    const mwi_usd_prim *root; /* NULL if there is no such prim */
    mw_index first_track;
    mw_index last_track;
    size_t track_count;
} mwi_usd_prototype;

typedef struct mwi_usd_tracks {
    MWI_LIST(mwi_usd_prototype) prototypes;
    MWI_LIST(mwi_usd_track) tracks;
    MWI_LIST(mwi_usd_stay) stays;
    mwi_usd_times times;
} mwi_usd_tracks;

/* Fails the job if so many could not be drawn within the limit on memory. */
bool mwi_usd_check_instances(mwi_job *job, const mwi_usd_prim *instancer, size_t count);

/* `tracks` starts as all zeros. Free it even on failure. */
bool mwi_usd_read_tracks(mwi_usd_importer *im, const mwi_usd_prim *instancer,
                         mwi_usd_tracks *tracks);
void mwi_usd_tracks_free(const mw_context *ctx, mwi_usd_tracks *tracks);

/* Whether the instance always shows, in one place. */
static inline bool mwi_usd_is_still(const mwi_usd_tracks *tracks, const mwi_usd_track *track) {
    const mwi_usd_stay *stay = &tracks->stays.items[track->first_stay];
    return stay->first_time == 0 && stay->last_time + 1 == tracks->times.count;
}

/* Gives a node the track's transforms. Its scale is 0 while the instance does not show. */
bool mwi_usd_key_track(mwi_usd_importer *im, const mwi_usd_tracks *tracks,
                       const mwi_usd_track *track, mw_index node);

#endif
