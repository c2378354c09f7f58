/* Heat diffusion of skin weights: solves (L + M H) w = M H p for each bone, where L is the mesh
 * Laplacian, M the lumped mass matrix, H the heat coefficients and p the initial weights. */
#ifndef MWI_RIG_AUTOMATIC_DIFFUSE_H
#define MWI_RIG_AUTOMATIC_DIFFUSE_H

#include "rig/automatic/proxy.h"
#include "rig/sparse.h"

/* Weight tables with a row for each point of the proxy mesh. */

/* With no weight anywhere. */
bool mwi_table_create(mwi_job *job, size_t rows, size_t slots, mwi_weight_table *table);

/* Inserts a bone that the row lacks, if it is among the strongest. The result does not depend on
 * the order of insertion. */
void mwi_table_offer(const mwi_weight_table *table, size_t row, mwi_influence offered);

/* Adds to a bone's weight. */
void mwi_table_add(const mwi_weight_table *table, size_t row, mwi_influence added);

/* Makes a row sum to 1, unless it is empty. */
void mwi_table_rescale(const mwi_weight_table *table, size_t row);

/* Gives each vertex its point's strongest weights, without the faint ones, rescaled. */
bool mwi_table_finish(mwi_job *job, const mwi_proxy *proxy, const mwi_weight_table *points,
                      size_t most, mwi_weight_table *vertices);

typedef struct mwi_diffusion {
    const mwi_proxy *proxy;
    mw_edge_weights edge_weights;
    bool sharp; /* sharp heat, and not the plain equation */
    double sharpness;
    size_t bone_count;
    double *heats;            /* H for each point; 0 where it only follows its neighbours */
    mwi_weight_table weights; /* p going in, and w coming out */
    bool *heated;             /* for each part: whether any of its points has heat */
} mwi_diffusion;

/* With no heat and no weights. Free it even on failure. */
bool mwi_diffusion_create(mwi_job *job, const mwi_proxy *proxy, const mw_weight_opts *opts,
                          size_t bone_count, mwi_diffusion *diffusion);
void mwi_diffusion_free(const mw_context *ctx, mwi_diffusion *diffusion);

/* Fills in `heated`, and returns how many parts are not. */
size_t mwi_diffusion_count_unheated(const mwi_diffusion *diffusion);

/* Solves the heated parts, and resets their heat to 0. Other parts keep their weights. */
bool mwi_diffuse(mwi_job *job, const mwi_diffusion *diffusion);

/* Triangles to take weights from, with a row of `weights` for each of their positions. */
typedef struct mwi_weight_source {
    const mwi_bvh *bvh;
    const mwi_weight_table *weights;
} mwi_weight_source;

/* Sets a point's weights by barycentric interpolation on a source triangle. */
void mwi_diffusion_copy(const mwi_diffusion *diffusion, size_t point, mwi_weight_source source,
                        mw_index triangle, const mwi_nearest *place);

/* Gives unheated parts the weights of the nearest source surface, and smooths them. */
bool mwi_diffusion_fill_unheated(mwi_job *job, const mwi_diffusion *diffusion,
                                 mwi_weight_source source);

/* The matrix L + M H of a diffusion, over the parts that have heat. */

/* The caller frees both arrays, even on failure. */
typedef struct mwi_unknowns {
    size_t count;
    uint32_t *points;
    double *mass_heats; /* M H */
} mwi_unknowns;

mwi_factor *mwi_laplacian_factor(mwi_job *job, const mwi_diffusion *diffusion,
                                 mwi_unknowns *unknowns);

/* The methods that go by the distance to bones. Each fills in the diffusion's weights. */

bool mwi_weigh_by_heat(mwi_job *job, const mwi_diffusion *diffusion, const mwi_segments *segments,
                       mw_weight_result *result);

/* Only for the points that have no weights yet. Returns how many those were. */
size_t mwi_weigh_by_envelope(const mw_context *ctx, const mwi_diffusion *diffusion,
                             const mwi_segments *segments);

/* Fills in the diffusion's weights, as far as the reference has any for bones that are not
 * `skipped`.
 */
bool mwi_weigh_by_transfer(mwi_job *job, const mwi_diffusion *diffusion,
                           mwi_skinned_surface reference, const bool *skipped,
                           mw_weight_result *result);

#endif
