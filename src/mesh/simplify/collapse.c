/* One edge collapse: the tests for topology and face flips, and the collapse itself. */
#include "base/simd.h"
#include "mesh/simplify/edge.h"

/* A face's normal may turn by up to 75° in one collapse. Many such turns could still flip it, so it
 * must also stay near the original normals at its points. */
#define LEAST_COSINE 0.25
#define LEAST_LEAN 0.5

/* How far a collapse's exact cost may exceed the pass's limit. With no slack, many edges would be
 * chosen twice. */
#define SLACK 1.5F

enum {
    HIGH_VALENCE = 256 /* faces at an edge's two ends */
};

/* A face at either end of the edge. */
typedef struct mwi_ring_face {
    uint32_t corner;
    uint32_t others[2]; /* the points after the end, in order */
} mwi_ring_face;

typedef struct ring {
    mwi_ring_face *around; /* those that stay: the first end's, and then the second's */
    size_t first_count, count;
    mwi_ring_face *on_edge; /* as the first end has them */
    size_t edge_faces;
} ring;

/* False if a point is out of bounds. */
static bool gather_ring(mwi_collapser *c, const uint32_t ends[2], ring *faces) {
    const mwi_simplifier *s = c->s;
    const uint32_t *points = s->corner_points;
    const uint32_t *corners = s->fans.corners;
    const uint32_t first = c->first_point;
    const uint32_t span = c->end_point - first;
    size_t count = 0;
    size_t edge_faces = 0;
    bool outside = false;
    for (size_t end = 0; end < 2; end++) {
        faces->first_count = count;
        const uint32_t far = ends[1 - end];
        const uint32_t stop = s->fans.starts[ends[end] + 1];
        for (uint32_t i = s->fans.starts[ends[end]]; i < stop; i++) {
            /* The tests are arithmetic, since a processor cannot predict them. */
            const uint32_t corner = corners[i];
            const uint32_t place = corner % 3;
            const uint32_t next = points[corner + 1 - 3 * (place >> 1)];
            const uint32_t last = points[corner + 2 - 3 * ((place + 1) >> 1)];
            const bool on_edge = (next == far) | (last == far);
            const bool alive = next != MW_NONE;
            faces->around[count] = faces->on_edge[edge_faces] =
                (mwi_ring_face){corner, {next, last}};
            count += alive & !on_edge;
            edge_faces += on_edge & (end == 0);
            outside |= alive & ((next - first >= span) | (last - first >= span));
        }
    }
    faces->count = count;
    faces->edge_faces = edge_faces;
    return !outside;
}

static void mark(uint8_t *flags, const mwi_ring_face *item, unsigned bit) {
    const uint32_t others[2] = {item->others[0], item->others[1]};
    for (size_t k = 0; k < 2; k++) {
        flags[others[k]] = (uint8_t)((flags[others[k]] & ~(unsigned)MWI_POINT_MARKED) | bit);
    }
}

/* The link condition: the ends may have no neighbour in common but the tips of the edge's faces. */
static bool keeps_topology(const mwi_simplifier *s, const uint32_t ends[2], const ring *faces) {
    if (faces->edge_faces == 2 && (s->flags[ends[0]] & s->flags[ends[1]] & MWI_POINT_BORDER)) {
        return false;
    }
    uint8_t *flags = s->flags;
    const mwi_ring_face *first = faces->around;
    const mwi_ring_face *second = first + faces->first_count;
    const mwi_ring_face *last = first + faces->count;
    for (const mwi_ring_face *item = first; item < second; item++) {
        mark(flags, item, MWI_POINT_MARKED);
    }
    for (size_t i = 0; i < faces->edge_faces; i++) {
        mark(flags, &faces->on_edge[i], 0);
    }
    unsigned seen = 0;
    for (const mwi_ring_face *item = second; item < last; item++) {
        seen |= (unsigned)(flags[item->others[0]] | flags[item->others[1]]);
    }
    for (const mwi_ring_face *item = first; item < second; item++) {
        mark(flags, item, 0);
    }
    return (seen & MWI_POINT_MARKED) == 0;
}

/* A lone triangle or a tetrahedron cannot get smaller, only vanish. */
static bool is_whole_component(const ring *faces) {
    if (faces->count != 2 || faces->edge_faces != 2) {
        return faces->count == 0;
    }
    const uint32_t *one = faces->around[0].others;
    const uint32_t *other = faces->around[1].others;
    return faces->first_count == 1 && one[0] == other[1] && one[1] == other[0];
}

/* Whether the cosine between two vectors is under a positive limit, with no square root. */
static inline bool is_cosine_under(mwi_vec3 a, mwi_vec3 b, double limit) {
    const double dot = mwi_dot(a, b);
    return dot * fabs(dot) < limit * limit * mwi_dot(a, a) * mwi_dot(b, b);
}

/* A face that already deviates, as at a thin rim, may go on doing so. */
static bool deviates_further(const mwi_simplifier *s, const mwi_ring_face *item, mwi_vec3 before,
                             mwi_vec3 after, mwi_vec3 at_start) {
    for (size_t k = 0; k < 2; k++) {
        at_start = mwi_add(at_start, mwi_unit(s->summaries[item->others[k]].normal));
    }
    at_start = mwi_unit(at_start);
    const double cosine = mwi_dot(mwi_unit(after), at_start);
    const bool had_area = mwi_dot(before, before) > 0;
    return cosine < LEAST_LEAN &&
           (!had_area || cosine < mwi_dot(mwi_unit(before), at_start) - 0.02);
}

static bool flips_a_face(const mwi_simplifier *s, const uint32_t ends[2], const ring *faces,
                         mwi_vec3 position, mwi_vec3 at_start) {
    for (size_t i = 0; i < faces->count; i++) {
        const mwi_ring_face *item = &faces->around[i];
        const mwi_vec3 next = s->positions[item->others[0]];
        const mwi_vec3 last = s->positions[item->others[1]];
        const mwi_vec3 before =
            mwi_triangle_cross(next, last, s->positions[ends[i >= faces->first_count]]);
        const mwi_vec3 after = mwi_triangle_cross(next, last, position);
        const bool crushed = mwi_dot(after, after) < 1e-12 * mwi_dot(before, before);
        if (crushed || is_cosine_under(before, after, LEAST_COSINE) ||
            (is_cosine_under(after, at_start, 0.8) &&
             deviates_further(s, item, before, after, at_start))) {
            return true;
        }
    }
    return false;
}

static void remove_face(const mwi_simplifier *s, uint32_t corner) {
    uint32_t *points = s->corner_points + (size_t)(corner / 3) * 3;
    points[0] = points[1] = points[2] = MW_NONE;
}

static void join_wedges(const mwi_simplifier *s, uint32_t kept, uint32_t gone) {
    const double total = s->wedge_weights[kept] + s->wedge_weights[gone];
    const double share = total > 0 ? s->wedge_weights[gone] / total : 0;
    mwi_feature *ours = s->features + kept * s->layout.count;
    const mwi_feature *theirs = s->features + gone * s->layout.count;
    for (size_t k = 0; k < s->layout.count; k++) {
        ours[k] = mwi_feature_blend(&ours[k], 1 - share, &theirs[k], share);
    }
    s->wedge_weights[kept] = total;
}

static void rewire(const mwi_simplifier *s, const mwi_edge *edge, const ring *faces, size_t kept) {
    for (size_t i = 0; i < faces->edge_faces; i++) {
        remove_face(s, faces->on_edge[i].corner);
    }
    const size_t ranges[3] = {0, faces->first_count, faces->count};
    for (size_t i = ranges[1 - kept]; i < ranges[2 - kept]; i++) {
        const uint32_t corner = faces->around[i].corner;
        uint32_t wedge = s->corner_wedges[corner];
        for (size_t k = 0; k < edge->pair_count; k++) {
            wedge = wedge == edge->wedges[k][1 - kept] ? edge->wedges[k][kept] : wedge;
        }
        s->corner_points[corner] = edge->ends[kept];
        s->corner_wedges[corner] = wedge;
    }
}

/* The nearer end is kept, since resampling starts its search from that end's wedges. */
static void join(const mwi_simplifier *s, const mwi_edge *edge, const ring *faces,
                 mwi_summary joined, mwi_vec3 position) {
    const mwi_vec3 from_first = mwi_sub(position, s->positions[edge->ends[0]]);
    const mwi_vec3 from_second = mwi_sub(position, s->positions[edge->ends[1]]);
    const size_t kept = mwi_dot(from_second, from_second) < mwi_dot(from_first, from_first);
    const uint32_t point = edge->ends[kept];
    rewire(s, edge, faces, kept);
    for (size_t i = 0; i < edge->pair_count; i++) {
        join_wedges(s, edge->wedges[i][kept], edge->wedges[i][1 - kept]);
    }
    if (mwi_edge_has_seams(s, edge)) {
        s->seams[point] = mwi_quadric_moved(mwi_edge_seams(s, edge), from_first);
    }
    joined.quadric = mwi_quadric_moved(joined.quadric, from_first);
    s->summaries[point] = joined;
    s->positions[point] = position;
    s->flags[point] |= s->flags[edge->ends[1 - kept]] | MWI_POINT_FRESH;
}

static void note_error(mwi_collapser *c, double cost, double weight) {
    if (cost > c->worst_error * weight && weight > 0) {
        c->worst_error = cost / weight;
    }
}

static mwi_outcome remove_component(mwi_collapser *c, const ring *faces, double error,
                                    size_t *triangles) {
    const mwi_simplifier *s = c->s;
    const size_t count = faces->count + faces->edge_faces;
    mwi_ring_face *all = faces->around;
    memcpy(all + faces->count, faces->on_edge, faces->edge_faces * sizeof *all);
    bool allowed = count < *triangles;
    for (size_t i = 0; i < count; i++) {
        const unsigned flags = s->flags[all[i].others[0]] | s->flags[all[i].others[1]];
        allowed &= (flags & (MWI_POINT_FRESH | MWI_POINT_LOCKED)) == 0;
    }
    if (!allowed) {
        return *triangles == 0 ? MWI_WHOLE : MWI_REFUSED;
    }
    for (size_t i = 0; i < count; i++) {
        remove_face(s, all[i].corner);
    }
    c->worst_error = fmax(c->worst_error, error);
    *triangles = count;
    return MWI_COLLAPSED;
}

static bool is_affordable(const mwi_collapser *c, const mwi_place *place, double weight) {
    return mwi_cost_narrow(place->cost + place->penalty) < SLACK * c->limit &&
           mwi_within_error(c->s, place->cost, weight);
}

static mwi_outcome try_places(mwi_collapser *c, const mwi_edge *edge, const ring *faces,
                              const mwi_summary *joined, const mwi_place *places, size_t count) {
    const mwi_vec3 at_start = mwi_unit(joined->normal);
    for (const mwi_place *place = places; place < places + count; place++) {
        const bool near_best = place->cost <= 4 * places->cost + mwi_edge_noise(c->s, edge, joined);
        if (near_best && is_affordable(c, place, joined->weight) &&
            !flips_a_face(c->s, edge->ends, faces, place->position, at_start)) {
            note_error(c, place->cost, joined->weight);
            join(c->s, edge, faces, *joined, place->position);
            return MWI_COLLAPSED;
        }
    }
    return MWI_REFUSED;
}

/* The edge waits until the others cost more, or one of its points changes. */
static mwi_outcome postpone(const mwi_collapser *c, uint32_t corner) {
    c->s->costs[corner] = mwi_cost_narrow((double)fmaxf(4 * c->s->costs[corner], c->limit));
    return MWI_REFUSED;
}

static mwi_outcome try_edge(mwi_collapser *c, uint32_t corner, const ring *faces,
                            size_t *triangles) {
    const mwi_simplifier *s = c->s;
    mwi_edge edge;
    mwi_place places[3];
    mwi_edge_read(s, corner, &edge);
    const mwi_summary joined = mwi_edge_summary(s, &edge);
    const size_t count = mwi_edge_has_seams(s, &edge)
                             ? mwi_edge_places_among_seams(s, &edge, &joined, places)
                             : mwi_edge_places(s, &edge, &joined, places);
    if (count == 0) {
        s->costs[corner] = MWI_COST_NONE;
        return MWI_REFUSED;
    }
    if (!is_affordable(c, places, joined.weight)) {
        const bool possible = mwi_within_error(s, places[0].cost, joined.weight);
        s->costs[corner] =
            possible ? mwi_cost_narrow(places[0].cost + places[0].penalty) : MWI_COST_TOO_HIGH;
        c->deferred++;
        return MWI_REFUSED;
    }
    mwi_outcome outcome = MWI_REFUSED;
    if (is_whole_component(faces)) {
        outcome =
            remove_component(c, faces, places[0].cost / fmax(joined.weight, DBL_MIN), triangles);
    } else if (keeps_topology(s, edge.ends, faces)) {
        *triangles = faces->edge_faces;
        outcome = try_places(c, &edge, faces, &joined, places, count);
    }
    return outcome == MWI_REFUSED ? postpone(c, corner) : outcome;
}

static mwi_outcome collapse(mwi_collapser *c, uint32_t corner, size_t *triangles) {
    const mwi_simplifier *s = c->s;
    const uint32_t ends[2] = {s->corner_points[corner], s->corner_points[mwi_next_corner(corner)]};
    if (ends[0] != MW_NONE && !mwi_collapser_has(c, ends[1])) {
        return MWI_FOREIGN;
    }
    if (ends[0] == MW_NONE || ((s->flags[ends[0]] | s->flags[ends[1]]) & MWI_POINT_FRESH)) {
        return MWI_STALE;
    }
    const size_t most = mwi_fan_size(&s->fans, ends[0]) + mwi_fan_size(&s->fans, ends[1]);
    if (most > HIGH_VALENCE) {
        if (most > c->hub_budget) {
            return *triangles == 0 ? MWI_FOREIGN : postpone(c, corner);
        }
        c->hub_budget -= most;
    }
    if (2 * most > c->around.capacity && !MWI_RESERVE(c->job, &c->around, 2 * most)) {
        return MWI_STALE;
    }
    ring faces = {.around = c->around.items, .on_edge = c->around.items + most};
    return gather_ring(c, ends, &faces) ? try_edge(c, corner, &faces, triangles) : MWI_FOREIGN;
}

MWI_SIMD_VARIANT(mwi_outcome, collapse, (mwi_collapser * c, uint32_t corner, size_t *triangles),
                 return collapse(c, corner, triangles))

mwi_outcome mwi_collapse(mwi_collapser *c, uint32_t corner, size_t *triangles) {
    return MWI_TUNED(c->job->ctx, collapse)(c, corner, triangles);
}
