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
    BATCH = 20,        /* faces; a multiple of the lanes */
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

/* Lists the faces at a point, and returns their number. */
static size_t read_fan(const mwi_simplifier *s, uint32_t point, mwi_ring_face *out) {
    const uint32_t *points = s->corner_points;
    const uint32_t *wedges = s->corner_wedges;
    const uint32_t *corners = s->fans.corners + s->fans.starts[point];
    const size_t count = mwi_fan_size(&s->fans, point);
    for (size_t i = 0; i < count; i++) {
        const uint32_t corner = corners[i];
        const uint32_t place = corner % 3;
        __builtin_prefetch(wedges + corner);
        out[i] = (mwi_ring_face){
            corner,
            {points[corner + 1 - 3 * (place >> 1)], points[corner + 2 - 3 * ((place + 1) >> 1)]}};
    }
    return count;
}

/* False if a point is out of bounds. */
static bool gather_ring(mwi_collapser *c, const uint32_t ends[2], ring *faces) {
    mwi_ring_face *around = faces->around;
    mwi_ring_face *on_edge = faces->on_edge;
    const mwi_vec3 *positions = c->s->positions;
    const size_t middle = read_fan(c->s, ends[0], around);
    const size_t total = middle + read_fan(c->s, ends[1], around + middle);
    const uint32_t first = c->first_point;
    const uint32_t span = c->end_point - first;
    size_t count = 0;
    size_t edge_faces = 0;
    bool outside = false;
    for (size_t end = 0, i = 0; end < 2; end++) {
        faces->first_count = count;
        const uint32_t far = ends[1 - end];
        for (const size_t stop = end == 0 ? middle : total; i < stop; i++) {
            /* The tests are arithmetic, since a processor cannot predict them. */
            const uint32_t next = around[i].others[0];
            const uint32_t last = around[i].others[1];
            const mwi_ring_face face = {around[i].corner, {next, last}};
            const bool shared = (next == far) | (last == far);
            const bool alive = next != MW_NONE;
            __builtin_prefetch(&positions[(size_t)next * alive]);
            around[count] = face;
            count += alive & !shared;
            if (end == 0) {
                on_edge[edge_faces] = face;
                edge_faces += shared;
            }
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

/* Faces as a structure of arrays, so that the compiler can vectorise over them. */
typedef struct face_batch {
    double corners[3][3][BATCH]; /* the other two points, and the end */
    double upright[BATCH];       /* negative if the face is crushed or turns too far */
    double lean[BATCH];          /* negative if it ends far from the merged point's normal */
} face_batch;

static inline mwi_vec3 corner_in(const face_batch *b, size_t k, size_t i) {
    return (mwi_vec3){b->corners[k][0][i], b->corners[k][1][i], b->corners[k][2][i]};
}

static inline mwi_vec3 normal_with(const face_batch *b, size_t i, mwi_vec3 end) {
    return mwi_triangle_cross(corner_in(b, 0, i), corner_in(b, 1, i), end);
}

/* Negative if the cosine between two vectors is under a positive limit. */
static inline double cosine_margin(mwi_vec3 a, mwi_vec3 b, double limit) {
    const double dot = mwi_dot(a, b);
    return dot * fabs(dot) - limit * limit * mwi_dot(a, a) * mwi_dot(b, b);
}

static void measure_turns(face_batch *b, size_t count, mwi_vec3 position, mwi_vec3 at_start) {
    for (size_t i = 0; i < count; i++) {
        const mwi_vec3 before = normal_with(b, i, corner_in(b, 2, i));
        const mwi_vec3 after = normal_with(b, i, position);
        const double area = mwi_dot(after, after) - 1e-12 * mwi_dot(before, before);
        const double turn = cosine_margin(before, after, LEAST_COSINE);
        b->upright[i] = area < turn ? area : turn;
        b->lean[i] = cosine_margin(after, at_start, 0.8);
    }
}

static bool flips_a_face(const mwi_simplifier *s, const uint32_t ends[2], const ring *faces,
                         mwi_vec3 position, mwi_vec3 at_start) {
    for (size_t first = 0; first < faces->count; first += BATCH) {
        const mwi_ring_face *items = faces->around + first;
        const size_t count = mwi_min(BATCH, faces->count - first);
        const size_t padded = mwi_round_up(count, MWI_LANES);
        face_batch b;
        for (size_t i = 0; i < padded; i++) {
            const size_t own = mwi_min(i, count - 1);
            const uint32_t points[3] = {items[own].others[0], items[own].others[1],
                                        ends[first + own >= faces->first_count]};
            for (size_t k = 0; k < 3; k++) {
                b.corners[k][0][i] = s->positions[points[k]].x;
                b.corners[k][1][i] = s->positions[points[k]].y;
                b.corners[k][2][i] = s->positions[points[k]].z;
            }
        }
        measure_turns(&b, padded, position, at_start);
        for (size_t i = 0; i < padded && i < count; i++) {
            if (b.upright[i] < 0 ||
                (b.lean[i] < 0 &&
                 deviates_further(s, &items[i], normal_with(&b, i, corner_in(&b, 2, i)),
                                  normal_with(&b, i, position), at_start))) {
                return true;
            }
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
        const mwi_quadric seams = mwi_quadric_moved(mwi_edge_seams(s, edge), from_first);
        if (s->seam_slots != NULL && (s->flags[point] & MWI_POINT_SEAM) == 0) {
            s->seam_slots[point] = s->seam_slots[edge->ends[1 - kept]];
        }
        *mwi_seams_of(s, point) = seams;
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

/* The exact cost, which is too high for this pass, replaces the lower bound. */
static mwi_outcome defer(mwi_collapser *c, uint32_t corner, const mwi_place *best, double weight) {
    const bool possible = mwi_within_error(c->s, best->cost, weight);
    c->s->costs[corner] =
        possible ? mwi_cost_narrow(best->cost + best->penalty) : MWI_COST_TOO_HIGH;
    c->deferred++;
    return MWI_REFUSED;
}

/* The ring is gathered after the places are found, so that it overlaps their long chain of
 * arithmetic. */
static mwi_outcome try_edge(mwi_collapser *c, uint32_t corner, ring *faces, size_t *triangles) {
    const mwi_simplifier *s = c->s;
    mwi_edge edge;
    mwi_place places[3];
    mwi_edge_read(s, corner, &edge);
    const mwi_summary joined = mwi_edge_summary(s, &edge);
    const size_t count = mwi_edge_has_seams(s, &edge)
                             ? mwi_edge_places_among_seams(s, &edge, &joined, places)
                             : mwi_edge_places(s, &edge, &joined, places);
    if (!gather_ring(c, edge.ends, faces)) {
        return MWI_FOREIGN;
    }
    if (count == 0) {
        s->costs[corner] = MWI_COST_NONE;
        return MWI_REFUSED;
    }
    if (!is_affordable(c, places, joined.weight)) {
        return defer(c, corner, places, joined.weight);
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

static bool is_hub(const mwi_simplifier *s, uint32_t point) {
    return mwi_fan_size(&s->fans, point) > HIGH_VALENCE / 2;
}

/* A *fin* is a triangle, or two back to back, that stands on an edge between two hubs. Returns its
 * number of faces, or 0 if the point is not the tip of one. */
static size_t read_fin(const mwi_simplifier *s, uint32_t tip, mwi_ring_face faces[2]) {
    const size_t count = mwi_fan_size(&s->fans, tip) <= 2 ? read_fan(s, tip, faces) : 0;
    if (count == 0 || (s->flags[tip] & MWI_POINT_LOCKED)) {
        return 0;
    }
    const uint32_t *base = faces[0].others;
    const uint32_t *other = faces[count - 1].others;
    const bool one_base = (base[0] == other[0] && base[1] == other[1]) ||
                          (base[0] == other[1] && base[1] == other[0]);
    return base[0] != MW_NONE && one_base && is_hub(s, base[0]) && is_hub(s, base[1]) ? count : 0;
}

/* The tip goes to the hub, which stays as it is. No other face changes, so none is visited, and the
 * hub can lose any number of fins in one pass. */
static mwi_outcome remove_fin(mwi_collapser *c, uint32_t corner, uint32_t tip, uint32_t hub,
                              const ring *fin, size_t *triangles) {
    const mwi_simplifier *s = c->s;
    const mwi_summary *own = &s->summaries[tip];
    const double cost =
        mwi_quadric_at(&own->quadric, mwi_sub(s->positions[hub], s->positions[tip]));
    const mwi_place place = {s->positions[hub], cost, 0};
    if (!is_affordable(c, &place, own->weight)) {
        return defer(c, corner, &place, own->weight);
    }
    if (fin->edge_faces >= *triangles) {
        return postpone(c, corner);
    }
    for (size_t i = 0; i < fin->edge_faces; i++) {
        remove_face(s, fin->on_edge[i].corner);
    }
    note_error(c, cost, own->weight);
    *triangles = fin->edge_faces;
    return MWI_COLLAPSED;
}

static mwi_outcome collapse(mwi_collapser *c, uint32_t corner, size_t *triangles) {
    const mwi_simplifier *s = c->s;
    const uint32_t ends[2] = {s->corner_points[corner], s->corner_points[mwi_corner_after(corner)]};
    if (ends[0] != MW_NONE && !mwi_collapser_has(c, ends[1])) {
        return MWI_FOREIGN;
    }
    if (ends[0] == MW_NONE || ((s->flags[ends[0]] | s->flags[ends[1]]) & MWI_POINT_FRESH)) {
        return MWI_STALE;
    }
    const size_t most = mwi_fan_size(&s->fans, ends[0]) + mwi_fan_size(&s->fans, ends[1]);
    if (most > HIGH_VALENCE) {
        const size_t tip = is_hub(s, ends[0]);
        mwi_ring_face at_tip[2];
        const ring fin = {.on_edge = at_tip, .edge_faces = read_fin(s, ends[tip], at_tip)};
        if (fin.edge_faces > 0 && *triangles > 0) {
            return remove_fin(c, corner, ends[tip], ends[1 - tip], &fin, triangles);
        }
        if (most > c->hub_budget) {
            return *triangles == 0 ? MWI_FOREIGN : postpone(c, corner);
        }
        c->hub_budget -= most;
    }
    if (2 * most > c->around.capacity && !MWI_RESERVE(c->job, &c->around, 2 * most)) {
        return MWI_STALE;
    }
    ring faces = {.around = c->around.items, .on_edge = c->around.items + most};
    return try_edge(c, corner, &faces, triangles);
}

MWI_SIMD_VARIANT(mwi_outcome, collapse, (mwi_collapser * c, uint32_t corner, size_t *triangles),
                 return collapse(c, corner, triangles))

mwi_outcome mwi_collapse(mwi_collapser *c, uint32_t corner, size_t *triangles) {
    return MWI_TUNED(c->job->ctx, collapse)(c, corner, triangles);
}
