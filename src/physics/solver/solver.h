/* The contact solver: sequential impulses (projected Gauss-Seidel) with warm starting.
 *
 * The contacts are partitioned into slabs of space, which are graph-coloured: slabs of one colour
 * share no dynamic body, and run in parallel. Within a slab, contacts that share none form groups
 * for the SIMD lanes. None of that depends on the number of threads. */
#ifndef MWI_PHYSICS_SOLVER_SOLVER_H
#define MWI_PHYSICS_SOLVER_SOLVER_H

#include "physics/world.h"

#define MWI_STATIC_FRICTION 1.5 /* times the kinetic friction */

/* Reusing the impulse that stopped a landing would throw the body off. So a contact is warm started
 * only after this many substeps. */
#define MWI_SETTLING_AGE 2.0

/* Position correction begins at this many slops of penetration. It removes a share of it in a
 * substep, at no more than this many slops a second, which is twice the scale. */
#define MWI_DEEP 0.5
#define MWI_CORRECTION_SHARE 0.1
#define MWI_CORRECTION_SPEED 500.0

enum {
    MWI_GROUP_SIZE = 4,
    MWI_MOST_SLABS = 64,
    MWI_CONTACT_DOUBLES = 108 /* the room for one contact constraint */
};

typedef struct mwi_group {
    uint32_t pairs[MWI_GROUP_SIZE];
    uint32_t count;
} mwi_group;

typedef struct mwi_slab {
    size_t first_group;
    size_t group_count;
} mwi_slab;

typedef struct mwi_partition {
    MWI_LIST(mwi_group) groups;
    size_t contact_count;
    mwi_slab slabs[MWI_MOST_SLABS]; /* by colour */
    size_t slab_count;
    size_t color_ends[MWI_MOST_SLABS];
    size_t color_count;

    /* Scratch memory for partitioning. */
    MWI_LIST(uint64_t) scratch;
    mwi_numbers links;
} mwi_partition;

/* Scratch memory for the direct solve of stacks. */
typedef struct mwi_statics {
    MWI_LIST(struct mwi_support) supports;
    MWI_LIST(struct mwi_stacked_body) bodies;
    mwi_numbers numbers;
} mwi_statics;

typedef struct mwi_solver {
    mwi_partition partition;
    mwi_statics statics;
    MWI_LIST(double) constraints;

    /* For each body. */
    MWI_LIST(mwi_velocity) velocities;
    MWI_LIST(mwi_velocity) corrections; /* split-impulse pseudo-velocities for deep overlaps */
    bool has_deep_overlap;
    bool has_converged;
    bool is_lifting;
    size_t substeps_since_statics;
} mwi_solver;

typedef enum mwi_solver_phase {
    MWI_PREPARE,     /* true if an overlap is deep */
    MWI_RESTITUTION, /* true if anything bounced */
    MWI_WARM_START,
    MWI_PREPARE_AND_WARM_START, /* in one pass through memory, where nothing can bounce */
    MWI_SOLVE,                  /* true while it still changes much */
    MWI_STORE,
    MWI_CORRECT_POSITIONS /* likewise */
} mwi_solver_phase;

/* SIMD variants, which give the same bits. */
bool mwi_solve_slab_portable(const mw_world *world, mwi_slab slab, mwi_solver_phase phase,
                             bool backwards);
bool mwi_solve_slab_avx2(const mw_world *world, mwi_slab slab, mwi_solver_phase phase,
                         bool backwards);

bool mwi_partition_contacts(mwi_job *job, const mw_world *world, mwi_partition *partition);

bool mwi_statics_reserve(mwi_job *job, const mw_world *world, mwi_statics *statics);

/* Stops each island that can stand, and stores the forces that hold it up. Returns true if it gave
 * one corrections that lift it out of deep overlaps. */
bool mwi_solve_statics(mw_world *world);

/* Takes all the memory that the substep needs. */
bool mwi_solver_begin(mwi_job *job, mw_world *world);

/* Solves for the new velocities, and moves nothing. Returns true if a body was deflected from its
 * predicted path. */
bool mwi_solver_solve(mw_world *world);

/* Moves the bodies, and keeps their velocities and the contacts' forces. */
void mwi_solver_finish(mw_world *world);

void mwi_solver_free(const mw_context *ctx, mwi_solver *solver);

#endif
