/* A crack opens where the open borders of two shapes meet, and rounding takes them apart. There one
 * side follows the other, if that lands on its own grid. If not, both stay where they are. */
#include "base/sets.h"
#include "base/threads.h"
#include "mesh/surface.h"
#include "mesh/weld.h"
#include "optimize/geometry/shapes.h"

#define CONTACT_SHARE (1.0 / 256) /* of the tolerance: points this close are in contact */

enum {
    MOST_PLACED_POINTS = 1 << 22 /* of one shape; past that its whole border stays where it is */
};

typedef MWI_LIST(mwi_vec3) points;

/* A border point in one of its shape's frames. */
typedef struct contact {
    mw_index shape;
    mw_index frame;
    uint32_t point;    /* among those of all shapes */
    mwi_vec3 position; /* in its shape */
} contact;

typedef struct closing {
    mwi_grid_groups *all;
    double reach;
    points *borders; /* for each shape */
    size_t point_count;
    MWI_LIST(contact) contacts;
    uint32_t *groups; /* for each contact, the first at its place in the world */
    uint32_t *guides; /* for each such first, the one with the coarsest grid */
    uint32_t *linked; /* sets of points that meet, directly or through others */
    bool *stuck;      /* for each such set, whether it must stay where it is */
} closing;

/* Round a point inside the surface, each neighbour comes once before it and once after it. */
static void find_open_points(mwi_job *job, const mwi_surface *surface, const uint32_t *leaders,
                             points *border) {
    uint32_t *balances = mwi_alloc_zeroed(job, surface->vertex_count, sizeof *balances);
    for (size_t i = 0; balances != NULL && i < 3 * surface->triangle_count; i++) {
        const uint32_t from = leaders[surface->corners[i]];
        const uint32_t to = leaders[surface->corners[mwi_next_corner((uint32_t)i)]];
        balances[from] += (uint32_t)mwi_hash_mix(1, to);
        balances[to] -= (uint32_t)mwi_hash_mix(1, from);
    }
    for (size_t i = 0; balances != NULL && i < surface->vertex_count; i++) {
        mwi_vec3 *added = balances[i] != 0 ? MWI_PUSH(job, border) : NULL;
        if (added != NULL) {
            *added = mwi_vec3_at(surface->positions, i);
        }
    }
    mwi_free(job->ctx, balances);
}

static bool find_border(mwi_job *job, void *data, size_t index) {
    const closing *work = data;
    mwi_grid_group *shape = &work->all->shapes.items[index];
    points *border = &work->borders[index];
    mwi_surface surface;
    uint32_t *leaders = mwi_surface_create(job, shape->meshes.items, shape->meshes.count, &surface)
                            ? mwi_surface_weld(job, &surface, 0)
                            : NULL;
    if (leaders != NULL) {
        find_open_points(job, &surface, leaders, border);
    }
    if (shape->frames.count > 1 && border->count * shape->frames.count > MOST_PLACED_POINTS) {
        for (size_t i = 0; i < border->count; i++) {
            mwi_grid_pin_in_place(job, &shape->grid, border->items[i]);
        }
        border->count = 0;
        shape->touches = true;
    }
    mwi_free(job->ctx, leaders);
    mwi_surface_free(job->ctx, &surface);
    return mwi_ok(job);
}

static bool list_contacts(mwi_job *job, closing *work) {
    for (mw_index shape = 0; shape < work->all->shapes.count; shape++) {
        const points *border = &work->borders[shape];
        const size_t frames = work->all->shapes.items[shape].frames.count;
        contact *added = MWI_EXTEND(job, &work->contacts, frames * border->count);
        for (size_t i = 0; added != NULL && i < frames * border->count; i++) {
            const size_t point = i % border->count;
            added[i] = (contact){shape, (mw_index)(i / border->count),
                                 (uint32_t)(work->point_count + point), border->items[point]};
        }
        work->point_count += border->count;
    }
    return mwi_ok(job);
}

static mwi_grid_group *shape_of(const closing *work, const contact *item) {
    return &work->all->shapes.items[item->shape];
}

static const mwi_matrix *frame_of(const closing *work, const contact *item) {
    return &shape_of(work, item)->frames.items[item->frame];
}

static bool group_contacts(mwi_job *job, closing *work) {
    const size_t count = work->contacts.count;
    double *places = mwi_alloc(job, count, 3 * sizeof *places);
    for (size_t i = 0; places != NULL && i < count; i++) {
        const contact *item = &work->contacts.items[i];
        mwi_vec3_store(places + 3 * i, mwi_matrix_point(frame_of(work, item), item->position));
    }
    const mwi_weld_input input = {.positions = places, .count = count, .distance = work->reach};
    const bool grouped =
        places != NULL && mwi_all_finite(places, 3 * count) && mwi_weld(job, &input, work->groups);
    mwi_free(job->ctx, places);
    return grouped;
}

static double world_step(const closing *work, const contact *item) {
    return shape_of(work, item)->grid.step.y * mwi_matrix_stretch(frame_of(work, item));
}

static void choose_guides(const closing *work) {
    const contact *contacts = work->contacts.items;
    for (uint32_t i = 0; i < work->contacts.count; i++) {
        uint32_t *guide = &work->guides[work->groups[i]];
        if (work->groups[i] == i ||
            world_step(work, &contacts[i]) > 1.5 * world_step(work, &contacts[*guide])) {
            *guide = i;
        }
        if (work->groups[i] != i) {
            shape_of(work, &contacts[i])->touches = true;
            shape_of(work, &contacts[work->groups[i]])->touches = true;
        }
        mwi_sets_join(work->linked, contacts[i].point, contacts[work->groups[i]].point);
    }
}

static mwi_vec3 rounded_in_world(const closing *work, const contact *item, mwi_vec3 position) {
    return mwi_matrix_point(frame_of(work, item),
                            mwi_grid_nearest(&shape_of(work, item)->grid, position));
}

typedef enum outcome {
    AGREES,
    FOLLOWS,
    CANNOT_FOLLOW
} outcome;

/* A crack is measured against the finer of its two shapes, and against what it was already. */
static double widest_crack(const closing *work, const contact *item, const contact *guide) {
    const double limit =
        fmin(shape_of(work, item)->limit.world, shape_of(work, guide)->limit.world);
    const mwi_vec3 apart = mwi_sub(mwi_matrix_point(frame_of(work, item), item->position),
                                   mwi_matrix_point(frame_of(work, guide), guide->position));
    return fmin(work->reach, mwi_length(apart) + CONTACT_SHARE * limit);
}

/* A shape that is drawn more than once cannot follow, since it would in every place. */
static outcome follow_guide(const closing *work, size_t index, mwi_vec3 *to) {
    const contact *item = &work->contacts.items[index];
    const contact *guide = &work->contacts.items[work->guides[work->groups[index]]];
    const mwi_grid_group *shape = shape_of(work, item);
    const mwi_vec3 goal = rounded_in_world(work, guide, guide->position);
    const double widest = widest_crack(work, item, guide);
    if (mwi_length(mwi_sub(rounded_in_world(work, item, item->position), goal)) <= widest) {
        return AGREES;
    }
    mwi_matrix inverse;
    if (shape->frames.count > 1 || shape->grid.step.x == 0 ||
        !mwi_matrix_invert(frame_of(work, item), &inverse)) {
        return CANNOT_FOLLOW;
    }
    *to = mwi_grid_nearest(&shape->grid, mwi_matrix_point(&inverse, goal));
    const mwi_vec3 cell = mwi_grid_cell(&shape->grid, *to);
    const bool storable =
        !shape->grid.integers || (fmin(cell.x, fmin(cell.y, cell.z)) >= 0 &&
                                  fmax(cell.x, fmax(cell.y, cell.z)) <= UINT16_MAX);
    const bool lands = mwi_length(mwi_sub(rounded_in_world(work, item, *to), goal)) <= widest;
    const bool near = mwi_length(mwi_sub(*to, item->position)) <= 1.005 * shape->tolerance;
    return storable && lands && near ? FOLLOWS : CANNOT_FOLLOW;
}

static void pin_contacts(mwi_job *job, const closing *work) {
    mwi_vec3 to = {0, 0, 0};
    for (size_t i = 0; i < work->contacts.count; i++) {
        if (work->guides[work->groups[i]] != i && follow_guide(work, i, &to) == CANNOT_FOLLOW) {
            work->stuck[mwi_sets_find(work->linked, work->contacts.items[i].point)] = true;
        }
    }
    for (size_t i = 0; i < work->contacts.count && mwi_ok(job); i++) {
        const contact *item = &work->contacts.items[i];
        mwi_grid *grid = &shape_of(work, item)->grid;
        const bool stuck = work->stuck[mwi_sets_find(work->linked, item->point)];
        if (stuck && item->frame == 0) {
            mwi_grid_pin_in_place(job, grid, item->position);
        } else if (!stuck && work->guides[work->groups[i]] != i &&
                   follow_guide(work, i, &to) == FOLLOWS) {
            mwi_grid_pin(job, grid, item->position, to);
        }
    }
}

static void settle_contacts(mwi_job *job, closing *work) {
    work->groups = mwi_alloc(job, work->contacts.count, sizeof *work->groups);
    work->guides = mwi_alloc(job, work->contacts.count, sizeof *work->guides);
    work->linked = mwi_sets_create(job, work->point_count);
    work->stuck = mwi_alloc_zeroed(job, work->point_count, sizeof *work->stuck);
    if (work->groups != NULL && work->guides != NULL && work->linked != NULL &&
        work->stuck != NULL && group_contacts(job, work)) {
        choose_guides(work);
        pin_contacts(job, work);
    }
    mwi_free(job->ctx, work->groups);
    mwi_free(job->ctx, work->guides);
    mwi_free(job->ctx, work->linked);
    mwi_free(job->ctx, work->stuck);
}

/* As in most models of one thing. */
static bool all_on_one_grid(const mwi_grid_groups *all) {
    const mwi_grid_group *first = all->shapes.items;
    bool same = true;
    for (const mwi_grid_group *shape = first; same && shape < first + all->shapes.count; shape++) {
        same = shape->frames.count == 1 &&
               mwi_all_equal(shape->frames.items[0].m, first->frames.items[0].m, 16) &&
               mwi_length(mwi_sub(shape->grid.step, first->grid.step)) == 0 &&
               mwi_length(mwi_sub(shape->grid.origin, first->grid.origin)) == 0;
    }
    return same;
}

bool mwi_grid_groups_close_cracks(mwi_job *job, mwi_grid_groups *all, double tolerance) {
    if (all->shapes.count == 0 || all_on_one_grid(all)) {
        return true;
    }
    closing work = {.all = all, .reach = CONTACT_SHARE * tolerance};
    work.borders = mwi_alloc_zeroed(job, all->shapes.count, sizeof *work.borders);
    if (work.borders == NULL) {
        return false;
    }
    if (mwi_parallel_by_size(job, "rounding", all->shapes.count, mwi_grid_group_is_large,
                             find_border, &work) &&
        list_contacts(job, &work) && work.contacts.count > 0) {
        settle_contacts(job, &work);
    }
    for (size_t i = 0; i < all->shapes.count; i++) {
        mwi_free(job->ctx, work.borders[i].items);
    }
    mwi_free(job->ctx, work.borders);
    mwi_free(job->ctx, work.contacts.items);
    return mwi_ok(job);
}
