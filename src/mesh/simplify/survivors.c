#include "mesh/simplify/survivors.h"

#include "base/threads.h"
#include "math/triangle.h"

enum {
    LONGEST_WALK = 64,
    WIDEST_FAN = 256 /* no more of a point's faces are looked at */
};

typedef struct walk {
    const mwi_finishing *work;
    mwi_walk_level level;
    mwi_vec3 target;
    uint32_t wedges[3]; /* of the nearest triangle so far */
    mwi_nearest nearest;
} walk;

static bool may_enter(const walk *w, uint32_t from, uint32_t wedge) {
    const uint32_t *sheets = w->work->s->original.sheets;
    return w->level == MWI_POINT_LEVEL || wedge == from ||
           (w->level == MWI_SHEET_LEVEL && sheets[wedge] == sheets[from]);
}

static void look_around(walk *w, uint32_t from) {
    const mwi_original *original = &w->work->s->original;
    const uint32_t *starts = original->fans.starts + original->points[from];
    const size_t end = mwi_min(starts[1], (size_t)starts[0] + WIDEST_FAN);
    for (size_t i = starts[0]; i < end; i++) {
        const uint32_t corner = original->fans.corners[i];
        const uint32_t *wedges = original->corner_wedges + (size_t)(corner / 3) * 3;
        if (!may_enter(w, from, original->corner_wedges[corner])) {
            continue;
        }
        mwi_vec3 corners[3];
        for (size_t k = 0; k < 3; k++) {
            corners[k] =
                mwi_vec3_at(w->work->patch->surface.positions, original->vertices[wedges[k]]);
        }
        const mwi_nearest found = mwi_triangle_nearest(corners, w->target);
        if (found.squared_distance < w->nearest.squared_distance) {
            w->nearest = found;
            memcpy(w->wedges, wedges, sizeof w->wedges);
        }
    }
}

static uint32_t heaviest_wedge(const walk *w) {
    const double *weights = w->nearest.weights;
    const size_t second = weights[2] > weights[1] ? 2 : 1;
    return w->wedges[weights[second] > weights[0] ? second : 0];
}

static mwi_source_place find_sample(const mwi_finishing *work, mwi_walk_level at, uint32_t start,
                                    mwi_vec3 target) {
    const uint32_t *vertices = work->s->original.vertices;
    const mwi_vec3 gap =
        mwi_sub(target, mwi_vec3_at(work->patch->surface.positions, vertices[start]));
    walk w = {work, at, target, {start, start, start}, {{1, 0, 0}, mwi_dot(gap, gap)}};
    uint32_t visited = MW_NONE;
    for (int step = 0; step < LONGEST_WALK && w.nearest.squared_distance > 0; step++) {
        if (heaviest_wedge(&w) == visited) {
            break;
        }
        visited = heaviest_wedge(&w);
        look_around(&w, visited);
    }
    mwi_source_place found;
    for (size_t k = 0; k < 3; k++) {
        found.vertices[k] = vertices[w.wedges[k]];
        found.weights[k] = w.nearest.weights[k];
    }
    return found;
}

/* A point that has triangles had some at the start, and any of their wedges will do. */
static uint32_t a_wedge_of(const mwi_original *original, uint32_t point) {
    return original->corner_wedges[original->fans.corners[original->fans.starts[point]]];
}

static void sample_range(void *data, size_t begin, size_t end) {
    const mwi_finishing *work = data;
    for (mwi_survivor *each = work->survivors + begin; each < work->survivors + end; each++) {
        const mwi_vec3 position = work->s->positions[each->point];
        mwi_source_place *samples = each->samples;
        samples[MWI_SHEET_LEVEL] = find_sample(work, MWI_SHEET_LEVEL, each->wedge, position);
        samples[MWI_WEDGE_LEVEL] = work->patch->has_hard_edges
                                       ? find_sample(work, MWI_WEDGE_LEVEL, each->wedge, position)
                                       : samples[MWI_SHEET_LEVEL];
        samples[MWI_POINT_LEVEL] =
            work->moves ? find_sample(work, MWI_POINT_LEVEL,
                                      a_wedge_of(&work->s->original, each->point), position)
                        : samples[MWI_SHEET_LEVEL];
    }
}

bool mwi_find_survivors(mwi_job *job, mwi_finishing *work) {
    const mwi_simplifier *s = work->s;
    const mwi_patch *patch = work->patch;
    const size_t first = 3 * patch->first_triangle;
    const size_t end = first + 3 * patch->triangle_count;
    work->numbers = mwi_alloc_zeroed(job, patch->surface.vertex_count + 1, sizeof(uint32_t));
    if (work->numbers == NULL) {
        return false;
    }
    for (size_t corner = first; corner < end; corner++) {
        work->numbers[s->original.vertices[s->corner_wedges[corner]] + 1] = 1;
    }
    for (size_t vertex = 0; vertex < patch->surface.vertex_count; vertex++) {
        work->numbers[vertex + 1] += work->numbers[vertex];
    }
    const size_t count = work->numbers[patch->surface.vertex_count];
    work->survivors = mwi_alloc(job, count, sizeof *work->survivors);
    if (work->survivors == NULL) {
        return false;
    }
    for (size_t corner = first; corner < end; corner++) {
        mwi_survivor *each =
            &work->survivors[work->numbers[s->original.vertices[s->corner_wedges[corner]]]];
        each->wedge = s->corner_wedges[corner];
        each->point = s->corner_points[corner];
    }
    mwi_parallel_for(job->ctx, count, MWI_VERTEX_GRAIN / 4, sample_range, work);
    return true;
}
