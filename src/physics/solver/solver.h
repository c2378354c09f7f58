/* The contact solver: impulses that are remembered from one substep to the next, and improved one
 * contact at a time (Gauss-Seidel).
 *
 * The contacts are cut into slabs of space. Slabs that share no dynamic body form a wave, which
 * threads share out. Within a slab, contacts that share none form groups for the vector lanes. None
 * of that depends on the number of threads. */
#ifndef MWI_PHYSICS_SOLVER_SOLVER_H
#define MWI_PHYSICS_SOLVER_SOLVER_H

#include "physics/world.h"

enum {
    MWI_GROUP_SIZE = 4,
    MWI_MOST_SLABS = 64,
    MWI_CONTACT_DOUBLES = 104 /* of the kernels' notes on each contact */
};

typedef struct mwi_group {
    uint32_t pairs[MWI_GROUP_SIZE];
    uint32_t count;
} mwi_group;

typedef struct mwi_slab {
    size_t first_group;
    size_t group_count;
} mwi_slab;

typedef struct mwi_plan {
    MWI_LIST(mwi_group) groups;
    size_t contact_count;
    mwi_slab slabs[MWI_MOST_SLABS]; /* by wave */
    size_t slab_count;
    size_t wave_ends[MWI_MOST_SLABS];
    size_t wave_count;

    /* Room to plan in. */
    MWI_LIST(uint64_t) scratch;
    mwi_numbers links;
} mwi_plan;

typedef struct mwi_solver {
    mwi_plan plan;
    MWI_LIST(double) notes;

    /* For each body. */
    MWI_LIST(mwi_velocity) velocities;
    MWI_LIST(mwi_velocity) shoves; /* that part deep overlaps, and are then forgotten */
    bool has_deep_overlap;
} mwi_solver;

typedef enum mwi_stage {
    MWI_PREPARE, /* true if an overlap is deep */
    MWI_BOUNCE,  /* true if anything bounced */
    MWI_REMEMBER,
    MWI_PREPARE_AND_REMEMBER, /* in one pass through memory, where nothing can bounce */
    MWI_SOLVE,                /* true while it still changes much */
    MWI_STORE,
    MWI_SHOVE /* likewise */
} mwi_stage;

/* Twins, which give the same bits. */
bool mwi_solve_slab_portable(const mw_world *world, mwi_slab slab, mwi_stage stage, bool backwards);
bool mwi_solve_slab_avx2(const mw_world *world, mwi_slab slab, mwi_stage stage, bool backwards);

bool mwi_plan_make(mwi_job *job, const mw_world *world, mwi_plan *plan);

/* Takes all the memory that the substep needs. */
bool mwi_solver_begin(mwi_job *job, mw_world *world);

/* Finds the velocities to move by, and changes no state. True if one has left its outlook. */
bool mwi_solver_solve(mw_world *world);

/* Moves the bodies, and keeps their velocities and the contacts' forces. */
void mwi_solver_finish(mw_world *world);

void mwi_solver_free(const mw_context *ctx, mwi_solver *solver);

#endif
