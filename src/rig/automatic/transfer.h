#ifndef MWI_RIG_AUTOMATIC_TRANSFER_H
#define MWI_RIG_AUTOMATIC_TRANSFER_H

#include "rig/automatic/diffuse.h"

/* Fills in the diffusion's weights, as far as the donor has any for bones that are not `skipped`.
 */
bool mwi_weigh_by_transfer(mwi_job *job, const mwi_diffusion *diffusion, mwi_donor donor,
                           const bool *skipped, mw_weight_result *result);

#endif
