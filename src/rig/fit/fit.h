/* Finding a person's joints from the shape of a surface. docs/humanoid-fit.md has the method. */
#ifndef MWI_RIG_FIT_FIT_H
#define MWI_RIG_FIT_FIT_H

#include "mesh/surface.h"
#include "rig/humanoid/humanoid.h"

/* In the surface's frame. Only the jaw, the eyes and fingers can be absent. The tails of the head,
 * the toes and the last bones of fingers are their tips, as is that of a hand with no fingers. */
typedef struct mwi_fitted_person {
    bool found;
    char problem[320]; /* if not found: the reason and any remedy, as a clause */
    bool present[MWI_HUMAN_BONES];
    mwi_vec3 heads[MWI_HUMAN_BONES];
    mwi_vec3 tails[MWI_HUMAN_BONES];
    double ground, height; /* the Y of the soles, and from there to the top of the head */
} mwi_fitted_person;

/* Reads only the positions, the corners and their counts. False only if the job fails: a surface
 * that is no upright person facing +Z is no error. */
bool mwi_fit_person(mwi_job *job, const mwi_surface *surface, mwi_fitted_person *person);

#endif
