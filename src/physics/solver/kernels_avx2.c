/* The solver's kernels, four contacts at a time. */
#include "physics/solver/kernels.h"

bool mwi_solve_slab_avx2(const mw_world *world, mwi_slab slab, mwi_solver_phase phase,
                         bool backwards) {
    return solve_slab(world, slab, phase, backwards);
}
