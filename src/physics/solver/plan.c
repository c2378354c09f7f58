/* Cutting the contacts into slabs, waves and groups. */
#include "base/sets.h"
#include "base/sort.h"
#include "math/bounds.h"
#include "physics/solver/solver.h"

enum {
    FEWEST_TO_SHARE = 256 /* contacts, below which threads cost more than they save */
};

typedef struct planning {
    const mw_world *world;
    mwi_plan *plan;
    uint64_t *order;     /* of the pairs that touch */
    uint64_t *waves_of;  /* for each body, a bit for each wave that moves it */
    uint32_t *free_from; /* for each body, the first group after all that move it */
    uint32_t *with_room; /* for each group, a way to the next that is not full */
} planning;

static bool is_dynamic(const mw_world *world, uint32_t body) {
    return world->states[body].inverse_mass > 0;
}

static mwi_vec3 place_of(const mw_world *world, uint64_t item) {
    const mwi_pair *pair = &world->pairs.items[(uint32_t)item];
    return world->states[is_dynamic(world, pair->second) ? pair->second : pair->first].center;
}

static size_t list_contacts(const mw_world *world, uint64_t *order) {
    size_t count = 0;
    for (size_t i = 0; i < world->live_pairs.count; i++) {
        const uint32_t first = world->live_pairs.items[i];
        const mwi_pair *row = &world->pairs.items[first];
        for (uint32_t k = 0; k < mwi_row_length(world, row) && row[k].point_count > 0; k++) {
            order[count++] = first + k;
        }
    }
    return count;
}

/* Along the longest side of their bounds. */
static void sort_contacts(const planning *work, size_t count) {
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = 0; i < count; i++) {
        mwi_bounds_add(&bounds, place_of(work->world, work->order[i]));
    }
    const mwi_vec3 size = mwi_bounds_size(&bounds);
    const double longest = fmax(size.x, fmax(size.y, size.z));
    const size_t axis = size.x >= 0.9 * longest ? 0 : 1 + (size.y < size.z);
    const double scale = longest > 0 ? UINT16_MAX / longest : 0;
    for (size_t i = 0; i < count; i++) {
        double place[3];
        mwi_vec3_store(place, place_of(work->world, work->order[i]));
        const double key = mwi_clamp((place[axis] - bounds.low[axis]) * scale, 0, UINT16_MAX);
        work->order[i] = mwi_keyed((uint32_t)key, (uint32_t)work->order[i]);
    }
    mwi_sort_keyed(work->order, work->order + count, count);
}

/* In a compact heap, slabs this thick meet only their neighbours. */
static size_t count_slabs(size_t contacts) {
    size_t slabs = 4;
    while (slabs < MWI_MOST_SLABS && 24 * (slabs + 2) * (slabs + 2) * (slabs + 2) < contacts) {
        slabs += 4;
    }
    return contacts < FEWEST_TO_SHARE ? 1 : slabs;
}

/* Each contact joins the first group with room after all those that move its bodies. So the result
 * is that of solving them one by one, in order. */
static mwi_slab make_groups(const planning *work, size_t begin, size_t end) {
    mwi_plan *plan = work->plan;
    const uint32_t first = (uint32_t)plan->groups.count;
    work->with_room[first] = first;
    for (size_t i = begin; i < end; i++) {
        const mwi_pair *pair = &work->world->pairs.items[(uint32_t)work->order[i]];
        const size_t earliest =
            mwi_max(work->free_from[pair->first], work->free_from[pair->second]);
        const uint32_t index = mwi_sets_find(work->with_room, (uint32_t)mwi_max(earliest, first));
        mwi_group *group = &plan->groups.items[index];
        if (index == plan->groups.count) {
            *group = (mwi_group){0};
            plan->groups.count++;
            work->with_room[index + 1] = index + 1;
        }
        group->pairs[group->count++] = (uint32_t)work->order[i];
        work->with_room[index] += group->count == MWI_GROUP_SIZE;
        work->free_from[pair->first] = is_dynamic(work->world, pair->first) ? index + 1 : 0;
        work->free_from[pair->second] = is_dynamic(work->world, pair->second) ? index + 1 : 0;
    }
    return (mwi_slab){first, plan->groups.count - first};
}

/* The first that moves none of these contacts' bodies. */
static size_t join_wave(const planning *work, size_t begin, size_t end) {
    const mwi_pair *pairs = work->world->pairs.items;
    uint64_t taken = 0;
    for (size_t i = begin; i < end; i++) {
        const mwi_pair *pair = &pairs[(uint32_t)work->order[i]];
        taken |= work->waves_of[pair->first] | work->waves_of[pair->second];
    }
    const size_t wave = (size_t)__builtin_ctzll(~taken);
    for (size_t i = begin; i < end; i++) {
        const mwi_pair *pair = &pairs[(uint32_t)work->order[i]];
        work->waves_of[pair->first] |= (uint64_t)is_dynamic(work->world, pair->first) << wave;
        work->waves_of[pair->second] |= (uint64_t)is_dynamic(work->world, pair->second) << wave;
    }
    return wave;
}

static void make_slabs(const planning *work) {
    mwi_plan *plan = work->plan;
    const size_t count = count_slabs(plan->contact_count);
    mwi_slab slabs[MWI_MOST_SLABS];
    size_t waves[MWI_MOST_SLABS];
    for (size_t i = 0; i < count; i++) {
        const size_t begin = plan->contact_count * i / count;
        const size_t end = plan->contact_count * (i + 1) / count;
        slabs[i] = make_groups(work, begin, end);
        waves[i] = join_wave(work, begin, end);
    }
    plan->slab_count = 0;
    for (plan->wave_count = 0; plan->slab_count < count; plan->wave_count++) {
        for (size_t i = 0; i < count; i++) {
            if (waves[i] == plan->wave_count) {
                plan->slabs[plan->slab_count++] = slabs[i];
            }
        }
        plan->wave_ends[plan->wave_count] = plan->slab_count;
    }
}

bool mwi_plan_make(mwi_job *job, const mw_world *world, mwi_plan *plan) {
    const size_t most = world->pairs.count;
    plan->groups.count = 0;
    if (!MWI_RESERVE(job, &plan->groups, most + 1) ||
        !MWI_RESERVE(job, &plan->scratch, 2 * most + world->count) ||
        !MWI_RESERVE(job, &plan->links, most + 1 + world->count)) {
        return false;
    }
    const planning work = {.world = world,
                           .plan = plan,
                           .order = plan->scratch.items + world->count,
                           .waves_of = plan->scratch.items,
                           .free_from = plan->links.items,
                           .with_room = plan->links.items + world->count};
    memset(work.waves_of, 0, world->count * sizeof *work.waves_of);
    memset(work.free_from, 0, world->count * sizeof *work.free_from);
    plan->contact_count = list_contacts(world, work.order);
    sort_contacts(&work, plan->contact_count);
    make_slabs(&work);
    return true;
}
