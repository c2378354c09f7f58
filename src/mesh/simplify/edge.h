/* What collapsing an edge would cost, and where its point would go. */
#ifndef MWI_MESH_SIMPLIFY_EDGE_H
#define MWI_MESH_SIMPLIFY_EDGE_H

#include "mesh/simplify/simplifier.h"

enum {
    MWI_MOST_WEDGE_PAIRS = 4
};

/* The least share of their weight that seams keep in placing a point. */
#define MWI_LEAST_SEAM_SHARE 1e-3

/* How much more a border's own error counts in the order of collapses, where seams give way. */
#define MWI_BORDER_BEFORE_SEAMS 50.0

/* Two points, and the wedges that collapsing them would join. */
typedef struct mwi_edge {
    uint32_t ends[2];
    uint32_t wedges[MWI_MOST_WEDGE_PAIRS][2];
    size_t pair_count;
} mwi_edge;

typedef struct mwi_place {
    mwi_vec3 position;
    double cost;    /* the quadric's value there */
    double penalty; /* delays the collapse, and is not part of the error */
} mwi_place;

/* A wedge joins only one other, so a seam that ends at the edge stays a seam. */
static inline void add_pair(mwi_edge *edge, uint32_t first, uint32_t second) {
    for (size_t i = 0; i < edge->pair_count; i++) {
        if (edge->wedges[i][0] == first || edge->wedges[i][1] == second) {
            return;
        }
    }
    if (edge->pair_count < MWI_MOST_WEDGE_PAIRS) {
        edge->wedges[edge->pair_count][0] = first;
        edge->wedges[edge->pair_count++][1] = second;
    }
}

static inline void find_other_pairs(const mwi_simplifier *s, mwi_edge *edge) {
    const size_t near =
        mwi_fan_size(&s->fans, edge->ends[1]) < mwi_fan_size(&s->fans, edge->ends[0]);
    const uint32_t *starts = s->fans.starts + edge->ends[near];
    for (uint32_t i = starts[0]; i < starts[1]; i++) {
        const uint32_t corner = s->fans.corners[i];
        const uint32_t next = mwi_next_corner(corner);
        const bool ahead = s->corner_points[next] == edge->ends[1 - near];
        const uint32_t far = ahead ? next : mwi_previous_corner(corner);
        if (s->corner_points[far] == edge->ends[1 - near]) {
            add_pair(edge, s->corner_wedges[near ? far : corner],
                     s->corner_wedges[near ? corner : far]);
        }
    }
}

/* The edge from a corner to the next. Neither point may have changed since the fans were made. */
static inline void mwi_edge_read(const mwi_simplifier *s, uint32_t corner, mwi_edge *edge) {
    const uint32_t next = mwi_next_corner(corner);
    edge->ends[0] = s->corner_points[corner];
    edge->ends[1] = s->corner_points[next];
    edge->wedges[0][0] = s->corner_wedges[corner];
    edge->wedges[0][1] = s->corner_wedges[next];
    edge->pair_count = 1;
    if (s->flags[edge->ends[0]] & s->flags[edge->ends[1]] & MWI_POINT_SEAM) {
        find_other_pairs(s, edge);
    }
}

static inline void add_difference(const mwi_simplifier *s, const uint32_t wedges[2],
                                  mwi_vec3 origin, mwi_quadric *quadric) {
    const double first = s->wedge_weights[wedges[0]];
    const double second = s->wedge_weights[wedges[1]];
    const double weight = first + second > 0 ? first * second / (first + second) : 0;
    const mwi_feature *one = s->features + wedges[0] * s->layout.count;
    const mwi_feature *other = s->features + wedges[1] * s->layout.count;
    for (size_t k = 0; k < s->layout.count; k++) {
        const mwi_vec3 gradient = mwi_sub(one[k].gradient, other[k].gradient);
        mwi_quadric_add_plane(quadric, gradient,
                              mwi_dot(gradient, origin) + (one[k].base - other[k].base), weight);
    }
}

/* The two points as one, with the first for its origin. */
static inline mwi_summary mwi_edge_summary(const mwi_simplifier *s, const mwi_edge *edge) {
    const mwi_summary *first = &s->summaries[edge->ends[0]];
    const mwi_summary *second = &s->summaries[edge->ends[1]];
    const mwi_vec3 origin = s->positions[edge->ends[0]];
    const mwi_quadric moved =
        mwi_quadric_moved(second->quadric, mwi_sub(origin, s->positions[edge->ends[1]]));
    mwi_quadric quadric = mwi_quadric_sum(&first->quadric, &moved);
    for (size_t i = 0; s->layout.count > 0 && i < edge->pair_count; i++) {
        add_difference(s, edge->wedges[i], origin, &quadric);
    }
    return (mwi_summary){quadric, mwi_add(first->normal, second->normal),
                         first->weight + second->weight};
}

/* Nearly parallel planes meet far away, so there the regularisation is raised. Otherwise a second
 * step removes its bias, which would round a corner off. */
static inline mwi_vec3 best_offset(const mwi_quadric *quadric, mwi_vec3 along) {
    const mwi_vec3 middle = mwi_scale(along, 0.5);
    const double trace = mwi_quadric_trace(quadric);
    const mwi_vec3 lowest = mwi_quadric_lowest(quadric, middle, MWI_PULL * trace);
    const mwi_vec3 stray = mwi_sub(lowest, middle);
    return mwi_dot(stray, stray) <= mwi_dot(along, along)
               ? mwi_quadric_lowest(quadric, lowest, MWI_PULL * trace)
               : mwi_quadric_lowest(quadric, middle, 0.01 * trace);
}

/* Costs that differ by less than this are equal but for rounding. */
static inline double mwi_edge_noise(const mwi_simplifier *s, const mwi_edge *edge,
                                    const mwi_summary *joined) {
    const mwi_vec3 along = mwi_sub(s->positions[edge->ends[1]], s->positions[edge->ends[0]]);
    return 1e-13 * mwi_quadric_trace(&joined->quadric) * mwi_dot(along, along);
}

/* The candidate positions of the merged point, the best first. An endpoint wins a tie, so that
 * corners and straight lines keep their original vertices. */
static inline size_t mwi_edge_places(const mwi_simplifier *s, const mwi_edge *edge,
                                     const mwi_summary *joined, mwi_place places[3]) {
    const mwi_quadric *quadric = &joined->quadric;
    const mwi_vec3 origin = s->positions[edge->ends[0]];
    const mwi_vec3 along = mwi_sub(s->positions[edge->ends[1]], origin);
    const mwi_place ends[2] = {{origin, quadric->c, 0},
                               {s->positions[edge->ends[1]], mwi_quadric_at(quadric, along), 0}};
    const bool locked[2] = {(s->flags[edge->ends[0]] & MWI_POINT_LOCKED) != 0,
                            (s->flags[edge->ends[1]] & MWI_POINT_LOCKED) != 0};
    if (locked[0] || locked[1]) {
        places[0] = ends[locked[1]];
        return locked[0] != locked[1];
    }
    const size_t better = ends[1].cost < ends[0].cost;
    const mwi_vec3 offset = best_offset(quadric, along);
    const mwi_place free = {mwi_add(origin, offset), mwi_quadric_at(quadric, offset), 0};
    const double noise = mwi_edge_noise(s, edge, joined);
    if (free.cost + noise < ends[better].cost) {
        places[0] = free;
        places[1] = ends[better];
    } else {
        places[0] = ends[better];
        places[1] = free;
    }
    places[2] = ends[1 - better];
    return 3;
}

static inline bool mwi_edge_has_seams(const mwi_simplifier *s, const mwi_edge *edge) {
    return ((s->flags[edge->ends[0]] | s->flags[edge->ends[1]]) & MWI_POINT_SEAM) != 0;
}

/* The seams' share of mwi_edge_summary's quadric, for an edge that has seams. */
static inline mwi_quadric mwi_edge_seams(const mwi_simplifier *s, const mwi_edge *edge) {
    mwi_quadric own[2] = {0};
    for (size_t k = 0; k < 2; k++) {
        if (s->flags[edge->ends[k]] & MWI_POINT_SEAM) {
            own[k] = *mwi_seams_of(s, edge->ends[k]);
        }
    }
    const mwi_quadric moved = mwi_quadric_moved(
        own[1], mwi_sub(s->positions[edge->ends[0]], s->positions[edge->ends[1]]));
    return mwi_quadric_sum(&own[0], &moved);
}

static inline double least_value(const mwi_quadric *quadric, mwi_vec3 along) {
    return mwi_quadric_at(quadric, best_offset(quadric, along));
}

static inline mwi_quadric weaken_seams(const mwi_quadric *whole, const mwi_quadric *seams,
                                       double share) {
    const mwi_quadric taken = mwi_quadric_scaled(seams, share - 1);
    return mwi_quadric_sum(whole, &taken);
}

/* Whether the collapse gives up seams at a border. A seam that only bends has an error far under a
 * tenth of the edge's length. */
static inline bool risks_a_border(const mwi_simplifier *s, const mwi_edge *edge,
                                  const mwi_quadric *seams, double cost) {
    const mwi_vec3 along = mwi_sub(s->positions[edge->ends[1]], s->positions[edge->ends[0]]);
    return ((s->flags[edge->ends[0]] | s->flags[edge->ends[1]]) & MWI_POINT_BORDER) != 0 &&
           cost > 0.01 * mwi_quadric_trace(seams) * mwi_dot(along, along);
}

/* Where UV islands are smaller than the new faces, a point represents seams that cannot all be
 * kept, and their planes would drag it off its border or into the surface. So, as in weighted least
 * squares, the seams' weight in placing it falls as their own least error exceeds that of the rest.
 * The cost is still the whole quadric's. */
static inline size_t mwi_edge_places_among_seams(const mwi_simplifier *s, const mwi_edge *edge,
                                                 const mwi_summary *joined, mwi_place places[3]) {
    const mwi_vec3 origin = s->positions[edge->ends[0]];
    const mwi_vec3 along = mwi_sub(s->positions[edge->ends[1]], origin);
    const mwi_quadric seams = mwi_edge_seams(s, edge);
    if (mwi_quadric_trace(&seams) == 0) { /* its wedges differ in shading alone */
        return mwi_edge_places(s, edge, joined, places);
    }
    const mwi_quadric rest = weaken_seams(&joined->quadric, &seams, MWI_LEAST_SEAM_SHARE);
    const double noise = mwi_edge_noise(s, edge, joined);
    const double of_whole = least_value(&joined->quadric, along);
    const double of_rest = least_value(&rest, along) + noise;
    if (of_whole <= 2 * of_rest) {
        return mwi_edge_places(s, edge, joined, places);
    }
    mwi_summary steering = *joined;
    steering.quadric = weaken_seams(&joined->quadric, &seams, of_rest / (of_whole - of_rest));
    size_t count = mwi_edge_places(s, edge, &steering, places);
    while (count > 1 && places[count - 1].cost > 4 * places[0].cost + noise) {
        count--;
    }
    const double caution = risks_a_border(s, edge, &seams, of_whole) ? MWI_BORDER_BEFORE_SEAMS : 0;
    for (size_t i = 0; i < count; i++) {
        const mwi_vec3 offset = mwi_sub(places[i].position, origin);
        places[i].cost = mwi_quadric_at(&joined->quadric, offset);
        places[i].penalty = caution * mwi_quadric_at(&rest, offset);
    }
    return count;
}

#endif
