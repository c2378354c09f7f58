/* Edge collapse by the quadric error metric (Garland and Heckbert, 1997).
 *
 * Vertices at one position are a *point*, and those of a point with equal attributes a *wedge*, so
 * seams and unwelded input need no rules of their own. A collapse merges two points at their
 * optimal position, and merges the wedges that meet across the edge. Wedges that differ only in
 * normals and tangents lie in one *chart*.
 *
 * Attributes count as in Hoppe's "New Quadric Metric" (1999). A wedge holds the mean of its faces'
 * linear functions for each *feature*, and the point's quadric holds their variance about that
 * mean. Merging two wedges adds W₁ W₂ ÷ (W₁ + W₂) times the squared difference of their means. The
 * features only guide the collapses: at the end each vertex resamples the source.
 *
 * There is no priority queue. Each *pass* takes the cheapest fraction of the edges in order, with
 * at most one collapse for each point. Points are in Morton order, so a range of them is a compact
 * block, and threads collapse the edges that lie wholly within one. A large mesh starts
 * with the passes of early_passes.c.
 *
 * Hot loops read a batch before they store to addresses that depend on it. Where speculative store
 * bypass is off, as on many virtual machines, a load waits for the addresses of all earlier stores.
 */
#ifndef MWI_MESH_SIMPLIFIER_H
#define MWI_MESH_SIMPLIFIER_H

#include "math/matrix.h"
#include "mesh/influences.h"
#include "mesh/simplify/quadric.h"
#include "mesh/simplify/simplify.h"
#include "mesh/surface.h"

#include <float.h>

/* Special costs: for an edge that would exceed the error, and for a half-edge that is locked or
 * whose twin holds the cost. */
#define MWI_COST_TOO_HIGH FLT_MAX
#define MWI_COST_NONE HUGE_VALF

/* Regularises a merged point towards its edge's midpoint. A fraction of the quadric's trace. */
#define MWI_PULL 1e-5

enum {
    MWI_MOST_FEATURES = 18,
    MWI_LANES = 4,

    /* A pass is *early* while there are this many triangles, and this many times the goal. Most of
     * what is left will go too, so the order matters less. */
    MWI_EARLY_TRIANGLES = 1 << 18,
    MWI_EARLY_FACTOR = 3,

    MWI_BUCKET_SHIFT = 19 /* costs within a sixteenth of each other share a histogram's bucket */
};

/* A vector that may be read from any run of doubles. */
typedef double mwi_lanes
    __attribute__((vector_size(MWI_LANES * sizeof(double)), aligned(8), may_alias));

typedef enum mwi_point_flag {
    MWI_POINT_BORDER = 1,    /* it has an edge with one face */
    MWI_POINT_IRREGULAR = 2, /* an edge is non-manifold or wound inconsistently */
    MWI_POINT_SEAM = 4,      /* it has several wedges */
    MWI_POINT_LOCKED = 8,
    MWI_POINT_FRESH = 16,   /* it has changed since its edges' costs were found */
    MWI_POINT_CLAIMED = 32, /* by an edge of this pass */
    MWI_POINT_MARKED = 64,  /* for the collapse in hand */
    MWI_POINT_FROZEN = 128  /* some of its faces are outside its block */
} mwi_point_flag;

/* mwi_next_corner, in a form that has no branch. */
static inline uint32_t mwi_corner_after(uint32_t corner) {
    return corner + 1 - 3 * (corner % 3 >> 1);
}

/* The original faces that have been merged into a point. */
typedef struct mwi_summary {
    mwi_quadric quadric;
    mwi_vec3 normal; /* the sum of its faces', each as long as its area */
    double weight;
} mwi_summary;

_Static_assert(offsetof(mwi_summary, weight) == offsetof(mwi_summary, normal) + sizeof(mwi_vec3),
               "the normal and the weight are added as one vector");

/* A feature at p is gradient · p + base. */
typedef struct mwi_feature {
    mwi_vec3 gradient;
    double base;
} mwi_feature;

static inline mwi_feature mwi_feature_blend(const mwi_feature *p, double a, const mwi_feature *q,
                                            double b) {
    return (mwi_feature){mwi_add(mwi_scale(p->gradient, a), mwi_scale(q->gradient, b)),
                         p->base * a + q->base * b};
}

/* Where each kind starts among a wedge's features, or MW_NONE if no mesh has it. */
typedef struct mwi_feature_layout {
    mw_index normal, uv, other_uvs, color, skin, morph;
    size_t count;
} mwi_feature_layout;

/* One group, and its ranges of the simplifier's lists. */
typedef struct mwi_patch {
    mwi_simplify_group group;

    /* The group's, each with vertices of its own, and flat ones without normals. */
    mw_mesh **meshes;
    bool *flat;
    mwi_surface surface;
    uint32_t *points, *charts, *wedges; /* each vertex's leader, until they are numbered */
    double size;                        /* the diagonal of its bounds */
    double scale;                       /* from its units to the simplifier's */
    uint32_t first_point, point_count;
    uint32_t first_wedge, wedge_count;
    size_t first_triangle, triangle_count;
    double *uv_scales;   /* for each mesh, from its first two UV sets to features */
    mwi_matrix *turns;   /* for each morph target, in the random projection */
    size_t slots;        /* the most influences that any of its meshes has */
    bool has_hard_edges; /* some wedges differ in shading alone */
} mwi_patch;

/* The mesh as it was, for the wedges to take their values from. */
typedef struct mwi_original {
    uint32_t *vertices; /* for each wedge, in its patch's surface */
    uint32_t *points;   /* for each wedge */
    uint32_t *charts;   /* for each wedge, a number shared with those that differ only in shading */
    uint32_t *corner_wedges;
    mwi_fans fans;
} mwi_original;

typedef struct mwi_simplifier {
    mwi_job *job;
    const mw_simplify_opts *opts;
    double unit; /* the largest group's size: lengths are shares of it */
    mwi_patch *patches;
    size_t patch_count;
    mwi_feature_layout layout;
    mwi_original original;

    /* A block is a simplifier too, whose points and wedges are the source's from these on. */
    uint32_t first_point, first_wedge;

    /* The source's number for each point and wedge that the early passes left, or else NULL. */
    uint32_t *source_points, *source_wedges;

    size_t point_count;
    mwi_vec3 *positions; /* in each patch's own units */
    mwi_summary *summaries;
    mwi_quadric *seams;   /* the seams' share of each quadric; set only where MWI_POINT_SEAM is */
    uint32_t *seam_slots; /* where in `seams` such a point's is; if NULL, at its own number */
    uint8_t *flags;

    size_t wedge_count;
    double *wedge_weights;
    mwi_feature *features; /* layout.count for each wedge */

    size_t triangle_count;
    uint32_t *corner_points; /* all MW_NONE in a triangle that has gone */
    uint32_t *corner_wedges;
    float *costs;  /* of the edge from each corner to the next */
    mwi_fans fans; /* the original's, and after the first pass `later_fans` */
    mwi_fans later_fans;

    size_t hub_passes;  /* those that tried an edge at a point of high valence */
    double worst_error; /* squared, and in shares of `unit` */
} mwi_simplifier;

static inline mwi_quadric *mwi_seams_of(const mwi_simplifier *s, uint32_t point) {
    return &s->seams[s->seam_slots != NULL ? s->seam_slots[point] : point];
}

/* The arrays of a simplifier, by its counts: those that describe the mesh, its quadrics, and those
 * that passes work in. Allocating again keeps their contents. Moving frees the arrays of `to`. */
bool mwi_simplifier_allocate_mesh(mwi_job *job, mwi_simplifier *s);
bool mwi_simplifier_allocate_quadrics(mwi_job *job, mwi_simplifier *s, size_t seam_count);
bool mwi_simplifier_allocate_costs(mwi_job *job, mwi_simplifier *s);
void mwi_simplifier_move_arrays(mwi_simplifier *to, mwi_simplifier *from);
void mwi_simplifier_free_arrays(const mw_context *ctx, mwi_simplifier *s);

/* The phases, in their order. Those that take an index are tasks for each patch. */
bool mwi_patch_open(mwi_job *job, void *simplifier, size_t index);
mwi_feature_layout mwi_features_lay_out(const mwi_simplifier *s);
bool mwi_patch_number(mwi_job *job, void *simplifier, size_t index);
bool mwi_patch_scale_features(mwi_job *job, void *simplifier, size_t index);
void mwi_simplifier_compact(mwi_simplifier *s);
bool mwi_patch_init_quadrics(mwi_job *job, void *simplifier, size_t index);
mw_simplify_stop mwi_simplifier_run(mwi_simplifier *s, size_t start, size_t goal);
bool mwi_patch_finish(mwi_job *job, void *simplifier, size_t index);

/* The triangles as the goal counts them, with each patch's copies. */
size_t mwi_simplifier_count(const mwi_simplifier *s);

/* For a large mesh, these take the place of mwi_patch_init_quadrics. `ratio` is the goal's share of
 * the triangles. */
bool mwi_early_passes_pay(const mwi_simplifier *s, double ratio);
bool mwi_run_early_passes(mwi_simplifier *s, double ratio);

/* Gives a range of a patch's points their quadrics in `to`, which is `s` or a block of it. */
bool mwi_init_quadrics(mwi_job *job, const mwi_simplifier *s, const mwi_patch *patch,
                       uint32_t first, uint32_t end, const mwi_simplifier *to);

/* One early pass of a block, on this thread. Returns the number of collapses. */
size_t mwi_simplifier_run_alone(mwi_job *job, mwi_simplifier *s, float limit);

typedef struct mwi_cost_histogram {
    uint32_t sizes[1 << (31 - MWI_BUCKET_SHIFT)];
    size_t total; /* of the edges that could collapse */
} mwi_cost_histogram;

typedef struct mwi_cost_limit {
    float cost; /* edges that cost less take part */
    size_t edge_count;
    bool has_all; /* no edge that could go was left out */
} mwi_cost_limit;

void mwi_cost_histogram_add(mwi_cost_histogram *costs, const mwi_simplifier *s);

/* The limit under which about this many edges lie, and rather fewer than more. */
mwi_cost_limit mwi_cost_histogram_limit(const mwi_cost_histogram *costs, size_t wanted);

/* Writes a range of wedges' features, as lengths. `list` is scratch space for the patch's `slots`.
 */
void mwi_features_read(const mwi_simplifier *s, const mwi_patch *patch, uint32_t first,
                       size_t count, mwi_influence *list, double *out);

/* The source's wedges are numbered point by point. `point` may be one past the last. */
uint32_t mwi_first_wedge_of(const mwi_simplifier *s, size_t point);

/* A compromise between equal weights, which favour the source's vertices, and area weights. */
static inline double mwi_face_weight(double scale, double area) {
    return sqrt(area) * scale;
}

/* Free its lists. */
typedef struct mwi_feature_edge_finder {
    const mwi_simplifier *s;
    const mwi_simplifier *to; /* has the quadrics and flags */
    double scale;
    double crease_cosine;
    MWI_LIST(struct mwi_fan_face) faces;
    MWI_LIST(uint64_t) sides;
} mwi_feature_edge_finder;

/* Adds the borders, seams and creases at a point to its quadric and its flags. */
bool mwi_add_edge_constraints(mwi_job *job, mwi_feature_edge_finder *finder, uint32_t point);

static inline bool mwi_within_error(const mwi_simplifier *s, double cost, double weight) {
    const double most = s->opts->max_error / s->unit;
    return isinf(most) || cost <= (most * most + 1e-28) * weight;
}

static inline float mwi_cost_narrow(double cost) {
    return cost < 1e30 ? (float)cost : 1e30F;
}

/* Builds the adjacency, and finds a lower bound on the cost of each edge at a changed point, on all
 * threads. The exact cost takes several times as long, and is found only if the edge is chosen. */
void mwi_simplifier_bound_costs(mwi_simplifier *s);

/* One thread's collapses. */
typedef struct mwi_collapser {
    mwi_job *job;
    const mwi_simplifier *s;
    uint32_t first_point, end_point; /* it may touch no others */
    float limit;                     /* of the pass */
    size_t hub_budget; /* the faces that it may still visit round points of high valence */
    MWI_LIST(struct mwi_ring_face) around;
    double worst_error;
    size_t deferred; /* edges whose exact cost exceeded their lower bound */
} mwi_collapser;

static inline bool mwi_collapser_has(const mwi_collapser *c, uint32_t point) {
    return point - c->first_point < c->end_point - c->first_point;
}

typedef enum mwi_outcome {
    MWI_COLLAPSED,
    MWI_STALE,   /* one of its points has collapsed already in this pass */
    MWI_REFUSED, /* it costs too much, flips a face or pinches the surface: its cost is raised */
    MWI_FOREIGN, /* it reaches beyond the collapser's points, or a block's budget */
    MWI_WHOLE    /* it would remove a whole piece, and none may go */
} mwi_outcome;

/* Collapses the edge at a corner, whose point is the collapser's. A piece with no more than
 * `*triangles` - 1 may vanish whole.
 * `*triangles` becomes the number that were removed. */
mwi_outcome mwi_collapse(mwi_collapser *c, uint32_t corner, size_t *triangles);

#endif
