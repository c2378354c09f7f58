/* The proxy mesh that weights are solved on: welded, split into connected parts, centred, and
 * scaled to a diagonal of 1, so lengths are fractions of the model's size. */
#ifndef MWI_RIG_AUTOMATIC_PROXY_H
#define MWI_RIG_AUTOMATIC_PROXY_H

#include "mesh/bvh.h"
#include "rig/automatic.h"

#define MWI_SHORTEST 1e-6 /* of lengths and distances; points this close are one */

typedef struct mwi_proxy_part {
    mw_bounds box;
    double area;
    bool inside_out;
} mwi_proxy_part;

typedef struct mwi_proxy {
    mwi_vec3 centre;
    double scale;
    uint32_t *point_of; /* for each vertex of the surface */
    size_t vertex_count;

    size_t point_count;
    double *points;
    double *normals; /* outward and unit, or 0 where a point has no one side */
    double *areas;   /* at first, a third of its triangles' */
    uint32_t *part_of;

    uint32_t *corners; /* of the triangles that have three points */
    size_t triangle_count;
    mwi_bvh bvh;
    MWI_LIST(mwi_proxy_part) parts;
} mwi_proxy;

/* Free it even on failure. */
bool mwi_proxy_create(mwi_job *job, const mwi_surface *surface, mwi_proxy *proxy);
void mwi_proxy_free(const mw_context *ctx, mwi_proxy *proxy);

/* Makes each face count alike in a point's normal, whatever its area. On a coarse mesh one large
 * face otherwise hides which way a crease points. */
void mwi_proxy_even_normals(mwi_proxy *proxy);

/* Gives each point the area that is nearest to it, which does not depend on how quads were cut. */
void mwi_proxy_use_voronoi_areas(mwi_proxy *proxy);

static inline mwi_vec3 mwi_proxy_normalize(const mwi_proxy *proxy, const double *in_scene) {
    return mwi_scale(mwi_sub(mwi_vec3_load(in_scene), proxy->centre), proxy->scale);
}

/* Whether `to` can be seen from a point without leaving the point's own part. */
bool mwi_proxy_sees(const mwi_proxy *proxy, uint32_t point, mwi_vec3 to);

/* The same, but the line may leave the surface if it does not enter again. So it finds a bone that
 * lies just outside, or in the next segment of a jointed limb. */
bool mwi_proxy_reaches(const mwi_proxy *proxy, uint32_t point, mwi_vec3 to);

/* Inside test by ray voting, which tolerates holes and overlapping parts. */
bool mwi_proxy_encloses(const mwi_proxy *proxy, mwi_vec3 place);

/* The distance along a ray at which it has left every part that contains its origin, or 0 if none
 * does. */
double mwi_proxy_exit_distance(const mwi_proxy *proxy, mwi_vec3 place, mwi_vec3 direction);

/* How far a place is from the surface. */
double mwi_proxy_distance(const mwi_proxy *proxy, mwi_vec3 place);

/* The line segments that act as heat sources for bones, in the proxy mesh's frame. */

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

/* One for each bone that should have weight, in order, so at least one. For plain heat, more
 * follow: from a bone's head to those of its children. */
bool mwi_segments_create(mwi_job *job, const mwi_proxy *proxy, const mw_skeleton *skeleton,
                         const mw_weight_opts *opts, mwi_segments *segments,
                         mw_weight_result *result);

#endif
