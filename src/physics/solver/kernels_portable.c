/* The solver's kernels, in the two lanes that every 64-bit processor has. */
#include "physics/solver/kernels.h"

bool mwi_solve_slab_portable(const mw_world *world, mwi_slab slab, mwi_solver_phase phase,
                             bool backwards) {
    return solve_slab(world, slab, phase, backwards);
}
