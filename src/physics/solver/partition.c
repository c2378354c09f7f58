/* Partitioning the contacts into slabs, colours and SIMD groups. */
#include "base/sets.h"
#include "base/sizes.h"
#include "base/sort.h"
#include "math/bounds.h"
#include "physics/solver/solver.h"

enum {
    MIN_PARALLEL_CONTACTS = 256 /* contacts, below which threads cost more than they save */
};

typedef struct partitioner {
    const mw_world *world;
    mwi_partition *partition;
    uint64_t *order;     /* of the pairs that touch */
    uint64_t *colors_of; /* for each body, a bit for each colour that moves it */
    uint32_t *free_from; /* for each body, the first group after all that move it */
    uint32_t *with_room; /* a union-find forest that leads to the next group with room */
} partitioner;

static bool is_dynamic(const mw_world *world, uint32_t body) {
    return world->states[body].inverse_mass > 0;
}

static mwi_vec3 place_of(const mw_world *world, uint64_t item) {
    const mwi_pair *pair = &world->pairs.items[(uint32_t)item];
    return world->states[is_dynamic(world, pair->second) ? pair->second : pair->first].center;
}

static size_t list_contacts(const mw_world *world, uint64_t *order) {
    size_t count = 0;
    for (size_t i = 0; i < world->active_pairs.count; i++) {
        const uint32_t first = world->active_pairs.items[i];
        const mwi_pair *row = &world->pairs.items[first];
        for (uint32_t k = 0; k < mwi_row_length(world, row) && row[k].point_count > 0; k++) {
            order[count++] = first + k;
        }
    }
    return count;
}

/* Sorts the contacts along the longest side of their bounds. */
static void sort_contacts(const partitioner *work, size_t count) {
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

/* In a compact pile, slabs this thick meet only their neighbours. */
static size_t count_slabs(size_t contacts) {
    size_t slabs = 4;
    while (slabs < MWI_MOST_SLABS && 24 * (slabs + 2) * (slabs + 2) * (slabs + 2) < contacts) {
        slabs += 4;
    }
    return contacts < MIN_PARALLEL_CONTACTS ? 1 : slabs;
}

/* Each contact joins the first group with room after all those that move its bodies. So the result
 * is that of solving them one by one, in order. */
static mwi_slab make_groups(const partitioner *work, size_t begin, size_t end) {
    mwi_partition *partition = work->partition;
    const uint32_t first = (uint32_t)partition->groups.count;
    work->with_room[first] = first;
    for (size_t i = begin; i < end; i++) {
        const mwi_pair *pair = &work->world->pairs.items[(uint32_t)work->order[i]];
        const size_t earliest =
            mwi_max(work->free_from[pair->first], work->free_from[pair->second]);
        const uint32_t index = mwi_sets_find(work->with_room, (uint32_t)mwi_max(earliest, first));
        mwi_group *group = &partition->groups.items[index];
        if (index == partition->groups.count) {
            *group = (mwi_group){0};
            partition->groups.count++;
            work->with_room[index + 1] = index + 1;
        }
        group->pairs[group->count++] = (uint32_t)work->order[i];
        work->with_room[index] += group->count == MWI_GROUP_SIZE;
        work->free_from[pair->first] = is_dynamic(work->world, pair->first) ? index + 1 : 0;
        work->free_from[pair->second] = is_dynamic(work->world, pair->second) ? index + 1 : 0;
    }
    return (mwi_slab){first, partition->groups.count - first};
}

/* Greedy colouring: returns the first colour that moves none of these contacts' bodies. */
static size_t choose_color(const partitioner *work, size_t begin, size_t end) {
    const mwi_pair *pairs = work->world->pairs.items;
    uint64_t taken = 0;
    for (size_t i = begin; i < end; i++) {
        const mwi_pair *pair = &pairs[(uint32_t)work->order[i]];
        taken |= work->colors_of[pair->first] | work->colors_of[pair->second];
    }
    const size_t color = (size_t)__builtin_ctzll(~taken);
    for (size_t i = begin; i < end; i++) {
        const mwi_pair *pair = &pairs[(uint32_t)work->order[i]];
        work->colors_of[pair->first] |= (uint64_t)is_dynamic(work->world, pair->first) << color;
        work->colors_of[pair->second] |= (uint64_t)is_dynamic(work->world, pair->second) << color;
    }
    return color;
}

static void make_slabs(const partitioner *work) {
    mwi_partition *partition = work->partition;
    const size_t count = count_slabs(partition->contact_count);
    mwi_slab slabs[MWI_MOST_SLABS];
    size_t colors[MWI_MOST_SLABS];
    for (size_t i = 0; i < count; i++) {
        const size_t begin = mwi_size_share(partition->contact_count, i, count);
        const size_t end = mwi_size_share(partition->contact_count, i + 1, count);
        slabs[i] = make_groups(work, begin, end);
        colors[i] = choose_color(work, begin, end);
    }
    partition->slab_count = 0;
    for (partition->color_count = 0; partition->slab_count < count; partition->color_count++) {
        for (size_t i = 0; i < count; i++) {
            if (colors[i] == partition->color_count) {
                partition->slabs[partition->slab_count++] = slabs[i];
            }
        }
        partition->color_ends[partition->color_count] = partition->slab_count;
    }
}

bool mwi_partition_contacts(mwi_job *job, const mw_world *world, mwi_partition *partition) {
    const size_t most = world->pairs.count;
    partition->groups.count = 0;
    if (!MWI_RESERVE(job, &partition->groups, most + 1) ||
        !MWI_RESERVE(job, &partition->scratch, 2 * most + world->count) ||
        !MWI_RESERVE(job, &partition->links, most + 1 + world->count)) {
        return false;
    }
    const partitioner work = {.world = world,
                              .partition = partition,
                              .order = partition->scratch.items + world->count,
                              .colors_of = partition->scratch.items,
                              .free_from = partition->links.items,
                              .with_room = partition->links.items + world->count};
    memset(work.colors_of, 0, world->count * sizeof *work.colors_of);
    memset(work.free_from, 0, world->count * sizeof *work.free_from);
    partition->contact_count = list_contacts(world, work.order);
    sort_contacts(&work, partition->contact_count);
    make_slabs(&work);
    return true;
}
