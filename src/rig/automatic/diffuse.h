/* Letting weights spread over a body: (L + M H) w = M H p, for each bone. */
#ifndef MWI_RIG_AUTOMATIC_DIFFUSE_H
#define MWI_RIG_AUTOMATIC_DIFFUSE_H

#include "rig/automatic/table.h"

typedef struct mwi_diffusion {
    const mwi_body *body;
    mw_edge_weights edge_weights;
    double sharpness;
    size_t bone_count;
    double *heats;            /* H for each point; 0 where it only follows its neighbours */
    mwi_weight_table weights; /* p going in, and w coming out */
    bool *heated;             /* for each part: whether any of its points has heat */
} mwi_diffusion;

/* With no heat and no weights. Free it even on failure. */
bool mwi_diffusion_create(mwi_job *job, const mwi_body *body, const mw_weight_opts *opts,
                          size_t bone_count, mwi_diffusion *diffusion);
void mwi_diffusion_free(const mw_context *ctx, mwi_diffusion *diffusion);

/* Fills in `heated`, and returns how many parts are not. */
size_t mwi_diffusion_count_cold(const mwi_diffusion *diffusion);

/* Solves the parts that have heat, and takes their heat away. Other parts keep their weights. */
bool mwi_diffuse(mwi_job *job, const mwi_diffusion *diffusion);

/* Triangles to take weights from, with a row of `weights` for each of their positions. */
typedef struct mwi_lender {
    const mwi_bvh *bvh;
    const mwi_weight_table *weights;
} mwi_lender;

/* Gives a point the weights at a place on one of them. */
void mwi_diffusion_copy(const mwi_diffusion *diffusion, size_t point, mwi_lender lender,
                        mw_index triangle, const mwi_nearest *place);

/* Gives the parts that the last solve left cold the weights nearest to them, and smooths those. */
bool mwi_diffusion_borrow(mwi_job *job, const mwi_diffusion *diffusion, mwi_lender lender);

#endif
