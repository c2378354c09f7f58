/* A crack opens where the open borders of two groups meet, and rounding takes them apart. There one
 * side follows the other, if that lands on its own grid. If not, both stay where they are. */
#include "base/sets.h"
#include "base/threads.h"
#include "mesh/surface.h"
#include "mesh/weld.h"
#include "optimize/geometry/grid_groups.h"

#define CONTACT_SHARE (1.0 / 256) /* of the tolerance: points this close are in contact */

enum {
    MOST_PLACED_POINTS = 1 << 22 /* of one group; past that its whole border stays where it is */
};

typedef MWI_LIST(mwi_vec3) points;

/* A border point in one of its group's frames. */
typedef struct contact {
    mw_index group;
    mw_index frame;
    uint32_t point;    /* among those of all groups */
    mwi_vec3 position; /* in its group */
} contact;

typedef struct closing {
    mwi_grid_groups *all;
    double reach;
    points *borders; /* for each group */
    size_t point_count;
    MWI_LIST(contact) contacts;
    uint32_t *sites;  /* for each contact, the first at its place in the world */
    uint32_t *guides; /* for each such first, the one with the coarsest grid */
    uint32_t *linked; /* sets of points that meet, directly or through others */
    bool *stuck;      /* for each such set, whether it must stay where it is */
} closing;

/* Around an interior vertex, each neighbour comes once before it and once after it. */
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
        if (balances[i] != 0) {
            MWI_ADD(job, border, mwi_vec3_at(surface->positions, i));
        }
    }
    mwi_free(job->ctx, balances);
}

static bool has_triangles(const mwi_grid_group *group) {
    bool found = false;
    for (size_t i = 0; i < group->meshes.count; i++) {
        found |= mw_mesh_triangle_count(group->meshes.items[i]) > 0;
    }
    return found;
}

static bool find_border(mwi_job *job, void *data, size_t index) {
    const closing *work = data;
    mwi_grid_group *group = &work->all->groups.items[index];
    if (!has_triangles(group)) {
        return true;
    }
    points *border = &work->borders[index];
    mwi_surface surface;
    uint32_t *leaders = mwi_surface_create(job, group->meshes.items, group->meshes.count, &surface)
                            ? mwi_surface_weld(job, &surface, 0)
                            : NULL;
    if (leaders != NULL) {
        find_open_points(job, &surface, leaders, border);
    }
    if (group->frames.count > 1 &&
        (uint64_t)border->count * group->frames.count > MOST_PLACED_POINTS) {
        for (size_t i = 0; i < border->count; i++) {
            mwi_grid_pin_in_place(job, &group->grid, border->items[i]);
        }
        border->count = 0;
        group->touches = true;
    }
    mwi_free(job->ctx, leaders);
    mwi_surface_free(job->ctx, &surface);
    return mwi_ok(job);
}

static bool list_contacts(mwi_job *job, closing *work) {
    for (mw_index group = 0; group < work->all->groups.count; group++) {
        const points *border = &work->borders[group];
        const size_t frames = work->all->groups.items[group].frames.count;
        contact *added = MWI_EXTEND(job, &work->contacts, frames * border->count);
        for (size_t i = 0; added != NULL && i < frames * border->count; i++) {
            const size_t point = i % border->count;
            added[i] = (contact){group, (mw_index)(i / border->count),
                                 (uint32_t)(work->point_count + point), border->items[point]};
        }
        work->point_count += border->count;
    }
    return mwi_ok(job);
}

static mwi_grid_group *group_of(const closing *work, const contact *item) {
    return &work->all->groups.items[item->group];
}

static const mwi_matrix *frame_of(const closing *work, const contact *item) {
    return &group_of(work, item)->frames.items[item->frame];
}

static bool site_contacts(mwi_job *job, closing *work) {
    const size_t count = work->contacts.count;
    double *places = mwi_alloc(job, count, 3 * sizeof *places);
    for (size_t i = 0; places != NULL && i < count; i++) {
        const contact *item = &work->contacts.items[i];
        mwi_vec3_store(places + 3 * i, mwi_matrix_point(frame_of(work, item), item->position));
    }
    const mwi_weld_input input = {.positions = places, .count = count, .distance = work->reach};
    const bool grouped =
        places != NULL && mwi_all_finite(places, 3 * count) && mwi_weld(job, &input, work->sites);
    mwi_free(job->ctx, places);
    return grouped;
}

static double world_step(const closing *work, const contact *item) {
    return group_of(work, item)->grid.step.y * mwi_matrix_stretch(frame_of(work, item));
}

static void choose_guides(const closing *work) {
    const contact *contacts = work->contacts.items;
    for (uint32_t i = 0; i < work->contacts.count; i++) {
        uint32_t *guide = &work->guides[work->sites[i]];
        if (work->sites[i] == i ||
            world_step(work, &contacts[i]) > 1.5 * world_step(work, &contacts[*guide])) {
            *guide = i;
        }
        if (work->sites[i] != i) {
            group_of(work, &contacts[i])->touches = true;
            group_of(work, &contacts[work->sites[i]])->touches = true;
        }
        mwi_sets_join(work->linked, contacts[i].point, contacts[work->sites[i]].point);
    }
}

static mwi_vec3 rounded_in_world(const closing *work, const contact *item, mwi_vec3 position) {
    return mwi_matrix_point(frame_of(work, item),
                            mwi_grid_nearest(&group_of(work, item)->grid, position));
}

typedef enum outcome {
    AGREES,
    FOLLOWS,
    CANNOT_FOLLOW
} outcome;

/* A crack is measured against the finer of its two groups, and against what it was already. */
static double widest_crack(const closing *work, const contact *item, const contact *guide) {
    const double limit =
        fmin(group_of(work, item)->limit.world, group_of(work, guide)->limit.world);
    const mwi_vec3 apart = mwi_sub(mwi_matrix_point(frame_of(work, item), item->position),
                                   mwi_matrix_point(frame_of(work, guide), guide->position));
    return fmin(work->reach, mwi_length(apart) + CONTACT_SHARE * limit);
}

/* A group that is drawn more than once cannot follow, since it would in every place. */
static outcome follow_guide(const closing *work, size_t index, mwi_vec3 *to) {
    const contact *item = &work->contacts.items[index];
    const contact *guide = &work->contacts.items[work->guides[work->sites[index]]];
    const mwi_grid_group *group = group_of(work, item);
    const mwi_vec3 goal = rounded_in_world(work, guide, guide->position);
    const double widest = widest_crack(work, item, guide);
    if (mwi_length(mwi_sub(rounded_in_world(work, item, item->position), goal)) <= widest) {
        return AGREES;
    }
    mwi_matrix inverse;
    if (group->frames.count > 1 || group->grid.step.x == 0 ||
        !mwi_matrix_invert(frame_of(work, item), &inverse)) {
        return CANNOT_FOLLOW;
    }
    *to = mwi_grid_nearest(&group->grid, mwi_matrix_point(&inverse, goal));
    const mwi_vec3 cell = mwi_grid_cell(&group->grid, *to);
    const bool storable =
        !group->grid.integers || (fmin(cell.x, fmin(cell.y, cell.z)) >= 0 &&
                                  fmax(cell.x, fmax(cell.y, cell.z)) <= UINT16_MAX);
    const bool lands = mwi_length(mwi_sub(rounded_in_world(work, item, *to), goal)) <= widest;
    const bool near = mwi_length(mwi_sub(*to, item->position)) <= 1.005 * group->tolerance;
    return storable && lands && near ? FOLLOWS : CANNOT_FOLLOW;
}

static void pin_contacts(mwi_job *job, const closing *work) {
    mwi_vec3 to = {0, 0, 0};
    for (size_t i = 0; i < work->contacts.count; i++) {
        if (work->guides[work->sites[i]] != i && follow_guide(work, i, &to) == CANNOT_FOLLOW) {
            work->stuck[mwi_sets_find(work->linked, work->contacts.items[i].point)] = true;
        }
    }
    for (size_t i = 0; i < work->contacts.count && mwi_ok(job); i++) {
        const contact *item = &work->contacts.items[i];
        mwi_grid *grid = &group_of(work, item)->grid;
        const bool stuck = work->stuck[mwi_sets_find(work->linked, item->point)];
        if (stuck && item->frame == 0) {
            mwi_grid_pin_in_place(job, grid, item->position);
        } else if (!stuck && work->guides[work->sites[i]] != i &&
                   follow_guide(work, i, &to) == FOLLOWS) {
            mwi_grid_pin(job, grid, item->position, to);
        }
    }
}

static void settle_contacts(mwi_job *job, closing *work) {
    work->sites = mwi_alloc(job, work->contacts.count, sizeof *work->sites);
    work->guides = mwi_alloc(job, work->contacts.count, sizeof *work->guides);
    work->linked = mwi_sets_create(job, work->point_count);
    work->stuck = mwi_alloc_zeroed(job, work->point_count, sizeof *work->stuck);
    if (work->sites != NULL && work->guides != NULL && work->linked != NULL &&
        work->stuck != NULL && site_contacts(job, work)) {
        choose_guides(work);
        pin_contacts(job, work);
    }
    mwi_free(job->ctx, work->sites);
    mwi_free(job->ctx, work->guides);
    mwi_free(job->ctx, work->linked);
    mwi_free(job->ctx, work->stuck);
}

/* True for most models of a single object, where no crack can open. */
static bool all_on_one_grid(const mwi_grid_groups *all) {
    const mwi_grid_group *first = all->groups.items;
    bool same = true;
    for (const mwi_grid_group *group = first; same && group < first + all->groups.count; group++) {
        same = group->frames.count == 1 &&
               mwi_all_equal(group->frames.items[0].m, first->frames.items[0].m, 16) &&
               mwi_length(mwi_sub(group->grid.step, first->grid.step)) == 0 &&
               mwi_length(mwi_sub(group->grid.origin, first->grid.origin)) == 0;
    }
    return same;
}

bool mwi_grid_groups_close_cracks(mwi_job *job, mwi_grid_groups *all, double tolerance) {
    if (all->groups.count == 0 || all_on_one_grid(all)) {
        return true;
    }
    closing work = {.all = all, .reach = CONTACT_SHARE * tolerance};
    work.borders = mwi_alloc_zeroed(job, all->groups.count, sizeof *work.borders);
    if (work.borders == NULL) {
        return false;
    }
    if (mwi_parallel_by_size(job, "rounding", all->groups.count, mwi_grid_group_is_large,
                             find_border, &work) &&
        list_contacts(job, &work) && work.contacts.count > 0) {
        settle_contacts(job, &work);
    }
    for (size_t i = 0; i < all->groups.count; i++) {
        mwi_free(job->ctx, work.borders[i].items);
    }
    mwi_free(job->ctx, work.borders);
    mwi_free(job->ctx, work.contacts.items);
    return mwi_ok(job);
}
