/* The line segments that act as heat sources for bones, in the proxy mesh's frame. */
#ifndef MWI_RIG_AUTOMATIC_SEGMENTS_H
#define MWI_RIG_AUTOMATIC_SEGMENTS_H

#include "rig/automatic/proxy.h"

#define MWI_STUB_LENGTH 1e-3 /* of a bone with no direction to extend in */

typedef struct mwi_segment {
    mwi_vec3 from;
    mwi_vec3 to;
    uint32_t bone;
} mwi_segment;

typedef MWI_LIST(mwi_segment) mwi_segments;

static inline mwi_vec3 mwi_segment_at(const mwi_segment *segment, double along) {
    return mwi_add(segment->from, mwi_scale(mwi_sub(segment->to, segment->from), along));
}

static inline mwi_vec3 mwi_segment_closest_point(const mwi_segment *segment, mwi_vec3 p) {
    return mwi_segment_at(segment, mwi_segment_nearest(segment->from, segment->to, p));
}

static inline double mwi_segment_distance(const mwi_segment *segment, mwi_vec3 p) {
    return mwi_length(mwi_sub(mwi_segment_closest_point(segment, p), p));
}

/* For each bone, whether its name is one to skip. Fails if all are. The caller frees it. */
bool *mwi_find_skipped_bones(mwi_job *job, const mw_skeleton *skeleton, const mw_weight_opts *opts,
                             mw_weight_result *result);

/* One for each bone that should have weight, in order, so at least one. For heat, more follow:
 * from a bone's head to those of its children. */
bool mwi_segments_create(mwi_job *job, const mwi_proxy *proxy, const mw_skeleton *skeleton,
                         const mw_weight_opts *opts, mwi_segments *segments,
                         mw_weight_result *result);

#endif
