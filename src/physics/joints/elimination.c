/* Factoring and solving an articulation's rows.
 *
 * Eliminating a held row is a Gram-Schmidt step in the metric of the inverse inertia. Its response
 * is made orthogonal to the rows before it, and the parent link's mobility loses that direction. */
#include "physics/joints/equations.h"

static inline void add_scaled(mwi_spatial *to, const mwi_spatial *v, double factor) {
    for (size_t k = 0; k < 3; k++) {
        to->pairs[k] += v->pairs[k] * factor;
    }
}

/* The sum of the dot products on a row's two sides. */
static inline double dot_both(const mwi_spatial sides[2], const mwi_spatial *first,
                              const mwi_spatial *second) {
    mwi_double2 sum = sides[0].pairs[0] * first->pairs[0] + sides[1].pairs[0] * second->pairs[0];
    for (size_t k = 1; k < 3; k++) {
        sum += sides[0].pairs[k] * first->pairs[k] + sides[1].pairs[k] * second->pairs[k];
    }
    return sum[0] + sum[1];
}

static inline void gather_impulse(const mwi_block *block, const mwi_row *row, double impulse) {
    add_scaled(&block->links[0]->impulse, &row->jacobian[0], impulse);
    add_scaled(&block->links[1]->impulse, &row->jacobian[1], impulse);
}

static void apply_impulses(const mwi_articulation *chain) {
    for (mwi_link *link = chain->links; link < chain->links + chain->link_count; link++) {
        mwi_spatial *v = &link->velocity;
        v->linear = mwi_add_scaled(v->linear, link->impulse.linear, link->inverse_mass);
        v->angular =
            mwi_add(v->angular, mwi_tensor_apply(&link->inverse_inertia, link->impulse.angular));
        link->impulse = (mwi_spatial){0};
    }
}

static void start_trial(const mwi_articulation *chain) {
    for (mwi_link *link = chain->links; link < chain->links + chain->link_count; link++) {
        link->trial = link->velocity;
    }
}

/* A held row needs no warm start, since it is solved exactly. */
void mwi_articulation_warm_start(mwi_articulation *chain) {
    for (size_t i = 0; i < chain->block_count; i++) {
        const mwi_block *block = &chain->blocks[i];
        for (mwi_row *row = block->rows; row < block->rows + block->row_count; row++) {
            row->is_held &= i >= chain->tree_begin;
            if (row->is_held) {
                row->impulse = 0;
            } else {
                gather_impulse(block, row, row->impulse);
            }
        }
        mwi_spatial *first = &block->links[0]->impulse;
        mwi_spatial *second = &block->links[1]->impulse;
        first->angular = mwi_sub(first->angular, block->friction_impulse);
        second->angular = mwi_add(second->angular, block->friction_impulse);
    }
    apply_impulses(chain);
}

static void reset_mobility(mwi_link *link) {
    const mwi_tensor *t = &link->inverse_inertia;
    const double m = link->inverse_mass;
    link->mobility[0] = (mwi_spatial){.values = {m, 0, 0, 0, 0, 0}};
    link->mobility[1] = (mwi_spatial){.values = {0, m, 0, 0, 0, 0}};
    link->mobility[2] = (mwi_spatial){.values = {0, 0, m, 0, 0, 0}};
    link->mobility[3] = (mwi_spatial){.values = {0, 0, 0, t->xx, t->xy, t->xz}};
    link->mobility[4] = (mwi_spatial){.values = {0, 0, 0, t->xy, t->yy, t->yz}};
    link->mobility[5] = (mwi_spatial){.values = {0, 0, 0, t->xz, t->yz, t->zz}};
}

static inline mwi_spatial respond(const mwi_link *link, const mwi_spatial *impulse,
                                  bool is_linear) {
    mwi_spatial response;
    for (size_t k = 0; k < 3; k++) {
        response.pairs[k] = link->mobility[3].pairs[k] * impulse->values[3] +
                            link->mobility[4].pairs[k] * impulse->values[4] +
                            link->mobility[5].pairs[k] * impulse->values[5];
    }
    for (size_t k = 0; k < 3 && is_linear; k++) {
        add_scaled(&response, &link->mobility[k], impulse->values[k]);
    }
    return response;
}

static void factor_block(const mwi_block *block) {
    for (mwi_row *row = block->rows; row < block->rows + block->row_count; row++) {
        mwi_spatial first = respond(block->links[0], &row->jacobian[0], row->is_linear);
        mwi_spatial second = respond(block->links[1], &row->jacobian[1], row->is_linear);
        for (const mwi_row *earlier = block->rows; earlier < row; earlier++) {
            if (earlier->is_held) {
                const double share =
                    dot_both(row->jacobian, &earlier->response[0], &earlier->response[1]);
                add_scaled(&first, &earlier->response[0], -share * earlier->mass);
                add_scaled(&second, &earlier->response[1], -share * earlier->mass);
            }
        }
        row->response[0] = first;
        row->response[1] = second;
        row->mass = 1 / (fabs(dot_both(row->jacobian, &first, &second)) + row->compliance);
    }
    mwi_spatial *mobility = block->links[block->parent]->mobility;
    for (const mwi_row *row = block->rows; row < block->rows + block->row_count; row++) {
        const mwi_spatial response = row->response[block->parent];
        const double mass = row->mass;
        for (size_t k = 0; k < 6 && row->is_held; k++) {
            add_scaled(&mobility[k], &response, -response.values[k] * mass);
        }
    }
}

/* The change of a row's impulse that meets its target at the trial velocities. */
static inline double wanted_change(const mwi_row *row, double speed) {
    const double change = (row->target - speed - row->compliance * row->impulse) * row->mass;
    return row->is_held ? change
                        : mwi_clamp(change, row->least - row->impulse, row->most - row->impulse);
}

/* Forward substitution. Returns the greatest change of speed along a row that is not held. */
static inline double substitute_forward(const mwi_articulation *chain, bool is_projection) {
    double greatest = 0;
    start_trial(chain);
    for (const mwi_block *block = chain->blocks; block < chain->blocks + chain->tree_end; block++) {
        mwi_spatial first = block->links[0]->trial;
        mwi_spatial second = block->links[1]->trial;
        for (mwi_row *row = block->rows; row < block->rows + block->row_count; row++) {
            const double speed = dot_both(row->jacobian, &first, &second);
            const double stop = row->is_held ? -speed * row->mass : 0;
            const double change = is_projection ? stop : wanted_change(row, speed);
            row->change = change;
            if (!row->is_held && change == 0) {
                continue;
            }
            add_scaled(&first, &row->response[0], change);
            add_scaled(&second, &row->response[1], change);
            if (!row->is_held && fabs(change) > greatest * row->mass) {
                greatest = fabs(change) / row->mass;
            }
        }
        block->links[0]->trial = first;
        block->links[1]->trial = second;
    }
    return greatest;
}

/* Back substitution: each held row answers the impulses of the rows after it. */
static inline void substitute_back(const mwi_articulation *chain, bool is_projection) {
    for (size_t i = chain->tree_end; i-- > 0;) {
        const mwi_block *block = &chain->blocks[i];
        mwi_spatial first = block->links[0]->impulse;
        mwi_spatial second = block->links[1]->impulse;
        for (size_t k = block->row_count; k-- > 0;) {
            mwi_row *row = &block->rows[k];
            if (!row->is_held && row->change == 0) {
                continue;
            }
            const double answer =
                row->is_held ? dot_both(row->response, &first, &second) * row->mass : 0;
            const double change = row->change - answer;
            row->impulse += is_projection ? 0 : change;
            add_scaled(&first, &row->jacobian[0], change);
            add_scaled(&second, &row->jacobian[1], change);
        }
        block->links[0]->impulse = first;
        block->links[1]->impulse = second;
    }
    apply_impulses(chain);
}

static double solve_tree(const mwi_articulation *chain) {
    const double greatest = substitute_forward(chain, false);
    substitute_back(chain, false);
    return greatest;
}

static void project_tree(const mwi_articulation *chain) {
    substitute_forward(chain, true);
    substitute_back(chain, true);
}

/* The rows of the factored loops, in order, each with its response. */
typedef struct loop_row {
    const mwi_block *block;
    mwi_row *row;
    mwi_spatial *response;
} loop_row;

static size_t list_loop_rows(const mwi_articulation *chain, loop_row rows[MWI_MOST_LOOP_ROWS]) {
    size_t count = 0;
    for (size_t i = chain->tree_end; i < chain->block_count; i++) {
        const mwi_block *block = &chain->blocks[i];
        for (size_t k = 0; k < block->row_count; k++, count++) {
            rows[count] = (loop_row){block, &block->rows[k],
                                     chain->loop_responses + count * chain->link_count};
        }
    }
    return count;
}

/* How fast the response of one row moves the bodies along another. */
static double coupling_of(const mwi_articulation *chain, const loop_row *along,
                          const loop_row *from) {
    return dot_both(along->row->jacobian, &from->response[along->block->links[0] - chain->links],
                    &from->response[along->block->links[1] - chain->links]);
}

static void swap_velocities(const mwi_articulation *chain, mwi_spatial *others) {
    for (size_t i = 0; i < chain->link_count; i++) {
        const mwi_spatial own = chain->links[i].velocity;
        chain->links[i].velocity = others[i];
        others[i] = own;
    }
}

/* A loop row's response is that of the whole tree to its impulse, from rest. */
static void factor_loops(const mwi_articulation *chain) {
    loop_row rows[MWI_MOST_LOOP_ROWS];
    const size_t count = list_loop_rows(chain, rows);
    for (const loop_row *own = rows; own < rows + count; own++) {
        memset(own->response, 0, chain->link_count * sizeof *own->response);
        swap_velocities(chain, own->response);
        gather_impulse(own->block, own->row, 1);
        apply_impulses(chain);
        project_tree(chain);
        swap_velocities(chain, own->response);
        for (const loop_row *earlier = rows; earlier < own; earlier++) {
            const double share = coupling_of(chain, own, earlier) * earlier->row->mass;
            for (size_t i = 0; i < chain->link_count && earlier->row->is_held; i++) {
                add_scaled(&own->response[i], &earlier->response[i], -share);
            }
        }
        own->row->mass = 1 / (fabs(coupling_of(chain, own, own)) + own->row->compliance);
    }
}

/* The tree holds before this, and must be solved again after it. */
static double solve_loops(const mwi_articulation *chain, bool is_projection) {
    loop_row rows[MWI_MOST_LOOP_ROWS];
    const size_t count = list_loop_rows(chain, rows);
    double greatest = 0;
    for (const loop_row *own = rows; own < rows + count; own++) {
        mwi_row *row = own->row;
        mwi_link *const *links = own->block->links;
        double speed = dot_both(row->jacobian, &links[0]->velocity, &links[1]->velocity);
        for (const loop_row *earlier = rows; earlier < own; earlier++) {
            speed += coupling_of(chain, own, earlier) * earlier->row->change;
        }
        const double stop = row->is_held ? -speed * row->mass : 0;
        row->change = is_projection ? stop : wanted_change(row, speed);
        greatest = mwi_greater(greatest, row->is_held ? 0 : fabs(row->change) / row->mass);
    }
    for (size_t i = count; i-- > 0;) {
        mwi_row *row = rows[i].row;
        for (size_t later = i + 1; later < count && row->is_held; later++) {
            row->change -=
                coupling_of(chain, &rows[later], &rows[i]) * row->mass * rows[later].row->change;
        }
        row->impulse += is_projection ? 0 : row->change;
        gather_impulse(rows[i].block, row, row->change);
    }
    apply_impulses(chain);
    return greatest;
}

void mwi_articulation_factor(mwi_articulation *chain) {
    for (size_t i = 0; i < chain->link_count; i++) {
        reset_mobility(&chain->links[i]);
    }
    for (size_t i = 0; i < chain->tree_end; i++) {
        factor_block(&chain->blocks[i]);
    }
    factor_loops(chain);
}

static double apply_ball_friction(mwi_block *block) {
    mwi_link *first = block->links[0];
    mwi_link *second = block->links[1];
    const mwi_vec3 spin =
        mwi_add(mwi_sub(second->velocity.angular, first->velocity.angular), block->carried_spin);
    mwi_vec3 impulse =
        mwi_sub(block->friction_impulse, mwi_tensor_apply(&block->friction_mass, spin));
    const double squared = mwi_dot(impulse, impulse);
    if (squared > block->most_friction * block->most_friction) {
        impulse = mwi_scale(impulse, block->most_friction / sqrt(squared));
    }
    const mwi_vec3 change = mwi_sub(impulse, block->friction_impulse);
    const mwi_vec3 back = mwi_tensor_apply(&first->inverse_inertia, change);
    const mwi_vec3 on = mwi_tensor_apply(&second->inverse_inertia, change);
    block->friction_impulse = impulse;
    first->velocity.angular = mwi_sub(first->velocity.angular, back);
    second->velocity.angular = mwi_add(second->velocity.angular, on);
    return fabs(on.x + back.x) + fabs(on.y + back.y) + fabs(on.z + back.z);
}

/* Lets go of the limits that pull, and of the motors that are overloaded. True if there were any.
 */
static bool release_rows(const mwi_articulation *chain) {
    bool released = false;
    for (const mwi_block *block = chain->blocks; block < chain->blocks + chain->block_count;
         block++) {
        for (size_t k = block->row_count; k > 0 && block->rows[k - 1].kind >= MWI_ROW_LOWER_LIMIT;
             k--) {
            mwi_row *row = &block->rows[k - 1];
            const double allowed = mwi_clamp(row->impulse, row->least, row->most);
            if (row->is_held && allowed != row->impulse) {
                gather_impulse(block, row, allowed - row->impulse);
                row->impulse = allowed;
                row->is_held = false;
                released = true;
            }
        }
    }
    return released;
}

void mwi_articulation_reset_limits(mwi_articulation *chain) {
    for (size_t i = chain->tree_begin; i < chain->block_count; i++) {
        const mwi_block *block = &chain->blocks[i];
        for (mwi_row *row = block->rows; row < block->rows + block->row_count; row++) {
            if (!row->is_held && row->kind < MWI_ROW_MOTOR) {
                gather_impulse(block, row, -row->impulse);
                row->impulse = 0;
            }
        }
    }
    apply_impulses(chain);
}

double mwi_articulation_solve(mwi_articulation *chain) {
    double greatest = 0;
    for (mwi_block *block = chain->blocks; block < chain->blocks + chain->block_count; block++) {
        if (block->most_friction > 0) {
            greatest = mwi_greater(greatest, apply_ball_friction(block));
        }
    }
    for (;;) {
        greatest = mwi_greater(greatest, solve_tree(chain));
        if (chain->tree_end < chain->block_count) {
            greatest = mwi_greater(greatest, solve_loops(chain, false));
            solve_tree(chain);
        }
        if (!release_rows(chain)) {
            return greatest;
        }
        mwi_articulation_reset_limits(chain);
        mwi_articulation_factor(chain);
    }
}

void mwi_articulation_project(mwi_articulation *chain) {
    project_tree(chain);
    if (chain->tree_end < chain->block_count) {
        solve_loops(chain, true);
        project_tree(chain);
    }
}
