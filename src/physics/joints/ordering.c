/* Finding the articulations, and the order in which each one's joints are eliminated. */
#include "physics/joints/equations.h"

/* The graph of the unbroken joints. An end is 2 × a joint + a side. */
typedef struct graph {
    const mw_world *world;
    mwi_joint_solver *solver;
    uint32_t *first_end; /* for each body, then a list through `next_end` */
    uint32_t *next_end;
    uint32_t *link_of;    /* for each body, its place in its articulation, or 0 */
    uint32_t *parent_end; /* for each body, its own end of the joint to its parent */
    size_t link_count;
} graph;

static bool is_dynamic(const graph *g, uint32_t body) {
    return g->world->bodies[body].type == MW_BODY_DYNAMIC;
}

static uint32_t body_at(const graph *g, uint32_t end) {
    return g->world->joints->list.items[end / 2].bodies[end % 2];
}

static void list_ends(const graph *g) {
    const mwi_joints *joints = g->world->joints;
    for (size_t i = 0; i < g->world->count; i++) {
        g->first_end[i] = g->parent_end[i] = MW_NONE;
    }
    for (uint32_t end = (uint32_t)(2 * joints->list.count); end-- > 0;) {
        if (!joints->list.items[end / 2].is_broken) {
            g->next_end[end] = g->first_end[body_at(g, end)];
            g->first_end[body_at(g, end)] = end;
        }
    }
}

static void add_link(const graph *g, mwi_articulation *chain, uint32_t body) {
    g->link_of[body] = (uint32_t)chain->link_count;
    chain->links[chain->link_count++].body = body;
}

/* Breadth first, so that each link comes after its parent. */
static void grow_tree(const graph *g, mwi_articulation *chain, uint32_t root) {
    add_link(g, chain, MWI_GROUND);
    add_link(g, chain, root);
    for (size_t i = 1; i < chain->link_count; i++) {
        for (uint32_t end = g->first_end[chain->links[i].body]; end != MW_NONE;
             end = g->next_end[end]) {
            const uint32_t other = body_at(g, end ^ 1);
            if (is_dynamic(g, other) && g->link_of[other] == 0) {
                g->parent_end[other] = end ^ 1;
                add_link(g, chain, other);
            }
        }
    }
}

/* `end` is the side that remains after the joint is eliminated. */
static void add_block(const graph *g, mwi_articulation *chain, uint32_t end) {
    mwi_joint *joint = &g->world->joints->list.items[end / 2];
    chain->blocks[chain->block_count++] =
        (mwi_block){.joint = joint,
                    .links = {&chain->links[g->link_of[joint->bodies[0]]],
                              &chain->links[g->link_of[joint->bodies[1]]]},
                    .parent = end % 2};
}

/* From the leaves up: a link's joints to what cannot move, and then the one to its parent. */
static void add_tree(const graph *g, mwi_articulation *chain) {
    for (size_t i = chain->link_count - 1; i > 0; i--) {
        const uint32_t body = chain->links[i].body;
        for (uint32_t end = g->first_end[body]; end != MW_NONE; end = g->next_end[end]) {
            if (!is_dynamic(g, body_at(g, end ^ 1))) {
                add_block(g, chain, end);
            }
        }
        if (g->parent_end[body] != MW_NONE) {
            add_block(g, chain, g->parent_end[body] ^ 1);
        }
    }
}

static bool closes_loop(const graph *g, uint32_t end) {
    const uint32_t other = body_at(g, end ^ 1);
    return end % 2 == 0 && is_dynamic(g, other) && g->parent_end[body_at(g, end)] != end &&
           g->parent_end[other] != (end ^ 1);
}

/* Adds the loops that there is room to factor, or else the others. */
static void add_loops(const graph *g, mwi_articulation *chain, bool factored) {
    size_t rows = 0;
    for (size_t i = 1; i < chain->link_count; i++) {
        for (uint32_t end = g->first_end[chain->links[i].body]; end != MW_NONE;
             end = g->next_end[end]) {
            if (!closes_loop(g, end)) {
                continue;
            }
            rows += mwi_joint_most_rows(&g->world->joints->list.items[end / 2]);
            if ((rows <= MWI_MOST_LOOP_ROWS) == factored) {
                add_block(g, chain, end);
            }
        }
    }
}

static void add_articulation(graph *g, uint32_t root) {
    if (!is_dynamic(g, root) || g->link_of[root] != 0) {
        return;
    }
    mwi_joint_solver *solver = g->solver;
    mwi_articulation *chain = &solver->articulations[solver->count++];
    chain->links = solver->links + g->link_count;
    chain->blocks = solver->blocks + solver->block_count;
    grow_tree(g, chain, root);
    add_loops(g, chain, false);
    chain->tree_begin = chain->block_count;
    add_tree(g, chain);
    chain->tree_end = chain->block_count;
    add_loops(g, chain, true);
    chain->has_loops = chain->block_count >= chain->link_count ||
                       chain->tree_end - chain->tree_begin < chain->block_count;
    for (mwi_link *link = chain->links + 1; link < chain->links + chain->link_count; link++) {
        const mwi_tensor *inverse = &g->world->bodies[link->body].shape->inverse_inertia;
        link->least_inertia =
            g->world->records[link->body].mass / (inverse->xx + inverse->yy + inverse->zz);
    }
    mwi_articulation_find_stiffness(chain);
    chain->has_added_inertia = true;
    g->link_count += chain->link_count;
    solver->block_count += chain->block_count;
}

/* A link that is fixed to the world is the best root, since the rows eliminated last know the
 * inertia of all the rest. */
static void add_articulations(graph *g) {
    const mwi_joints *joints = g->world->joints;
    for (size_t pass = 0; pass < 2; pass++) {
        for (uint32_t end = 0; end < 2 * joints->list.count; end++) {
            if (!joints->list.items[end / 2].is_broken &&
                (pass == 1 || !is_dynamic(g, body_at(g, end ^ 1)))) {
                add_articulation(g, body_at(g, end));
            }
        }
    }
}

static size_t count_rows(const mwi_block *blocks, size_t begin, size_t end) {
    size_t rows = 0;
    for (size_t i = begin; i < end; i++) {
        rows += mwi_joint_most_rows(blocks[i].joint);
    }
    return rows;
}

static size_t count_responses(const mwi_articulation *chain) {
    return chain->link_count * count_rows(chain->blocks, chain->tree_end, chain->block_count);
}

static bool allot_rows(mwi_job *job, mwi_joint_solver *solver) {
    size_t responses = 0;
    for (size_t i = 0; i < solver->count; i++) {
        responses += count_responses(&solver->articulations[i]);
    }
    solver->rows =
        mwi_alloc(job, count_rows(solver->blocks, 0, solver->block_count), sizeof *solver->rows);
    solver->loop_responses = mwi_alloc(job, responses, sizeof *solver->loop_responses);
    if (!mwi_ok(job)) {
        return false;
    }
    mwi_row *rows = solver->rows;
    for (size_t i = 0; i < solver->block_count; i++) {
        solver->blocks[i].rows = rows;
        rows += mwi_joint_most_rows(solver->blocks[i].joint);
    }
    mwi_spatial *next = solver->loop_responses;
    for (size_t i = 0; i < solver->count; i++) {
        solver->articulations[i].loop_responses = next;
        next += count_responses(&solver->articulations[i]);
    }
    return true;
}

mwi_joint_solver *mwi_joint_solver_create(mwi_job *job, const mw_world *world) {
    const size_t count = world->joints->list.count;
    mwi_joint_solver *solver = mwi_alloc_zeroed(job, 1, sizeof *solver);
    uint32_t *numbers = mwi_alloc_zeroed(job, 3 * world->count + 2 * count, sizeof *numbers);
    if (solver != NULL) {
        /* Each articulation has its bodies, and link 0. */
        const size_t most = mwi_min(count, world->count);
        solver->articulations = mwi_alloc_zeroed(job, most, sizeof *solver->articulations);
        solver->links =
            mwi_alloc_zeroed(job, mwi_min(2 * count, world->count) + most, sizeof *solver->links);
        solver->blocks = mwi_alloc(job, count, sizeof *solver->blocks);
    }
    if (solver != NULL && numbers != NULL && mwi_ok(job)) {
        graph g = {.world = world,
                   .solver = solver,
                   .first_end = numbers,
                   .link_of = numbers + world->count,
                   .parent_end = numbers + 2 * world->count,
                   .next_end = numbers + 3 * world->count};
        list_ends(&g);
        add_articulations(&g);
        allot_rows(job, solver);
    }
    mwi_free(job->ctx, numbers);
    if (!mwi_ok(job)) {
        mwi_joint_solver_free(job->ctx, solver);
        return NULL;
    }
    return solver;
}

void mwi_joint_solver_free(const mw_context *ctx, mwi_joint_solver *solver) {
    if (solver == NULL) {
        return;
    }
    void *const blocks[] = {solver->articulations, solver->links,          solver->blocks,
                            solver->rows,          solver->loop_responses, solver};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(ctx, blocks[i]);
    }
}
