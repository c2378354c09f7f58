/* The methods that go by the distance to bones. Each fills in the diffusion's weights. */
#ifndef MWI_RIG_AUTOMATIC_HEAT_H
#define MWI_RIG_AUTOMATIC_HEAT_H

#include "rig/automatic/diffuse.h"
#include "rig/automatic/segments.h"

bool mwi_weigh_by_heat(mwi_job *job, const mwi_diffusion *diffusion, const mwi_segments *segments,
                       mw_weight_result *result);

/* Only for the points that have no weights yet. Returns how many those were. */
size_t mwi_weigh_by_envelope(const mw_context *ctx, const mwi_diffusion *diffusion,
                             const mwi_segments *segments);

#endif
