/* Applies one brush dab. All new weights are computed before any is stored, so the result is
 * independent of point order, and a failure changes nothing. */
#include "rig/brush.h"

#include "base/number.h"

#include <float.h>

/* A sum this near to 1 is not renormalised, so that a dab with no effect changes no bits. */
#define ROUNDING (4 * DBL_EPSILON)

typedef struct paint_context {
    mwi_job *job;
    mw_brush *brush;
    const mw_dab *dab;
    uint32_t first_vertex; /* of the mesh that is being searched */
} paint_context;

static bool check_dab(mwi_job *job, const mw_brush *brush, const mw_dab *dab) {
    if (!mwi_all_finite(dab->center, 3)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the dab's centre is not finite");
    }
    if (!isfinite(dab->radius) || dab->radius < 0) {
        return mwi_fail(job, MW_ERROR_ARGUMENT,
                        "the dab's radius is %s, and must be finite and not negative",
                        mwi_show(dab->radius).text);
    }
    if ((unsigned)dab->mode > MW_DAB_SMOOTH) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "%d is not a mode of the brush", (int)dab->mode);
    }
    if (dab->bone >= brush->bone_count) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "there is no bone %u: the brush was given %zu",
                        dab->bone, brush->bone_count);
    }
    return mwi_check_share(job, dab->strength, "the dab's strength") &&
           mwi_check_share(job, dab->value, "the dab's value");
}

/* Finds or adds a point's visit, which lasts until the next call. */
static mwi_visit *visit_point(const paint_context *work, uint32_t point) {
    mw_brush *brush = work->brush;
    const uint32_t known = brush->visit_of[point];
    if (known < brush->visits.count && brush->visits.items[known].point == point) {
        return &brush->visits.items[known];
    }
    mwi_visit *added = MWI_PUSH(work->job, &brush->visits);
    if (added != NULL) {
        *added = (mwi_visit){.point = point, .weight = -1};
        brush->visit_of[point] = (uint32_t)brush->visits.count - 1;
    }
    return added;
}

/* A pose may have pulled a point's vertices apart. The nearest vertex is then used. */
static bool touch_vertex(void *data, uint32_t vertex, double reach) {
    const paint_context *work = data;
    const double falloff = (1 - reach) * (1 - reach) * work->dab->strength;
    if (falloff == 0) {
        return true;
    }
    mwi_visit *visit = visit_point(work, work->brush->point_of[work->first_vertex + vertex]);
    if (visit != NULL && falloff > visit->falloff) {
        visit->falloff = falloff;
    }
    return visit != NULL;
}

/* A point's row is the mean of those of its vertices that have any weight. It is made past the end
 * of the patch's influences, with room for the dab's bone and its parent. */
static mwi_influence *read_point(const paint_context *work, uint32_t point, size_t *count) {
    const mwi_fans *members = &work->brush->members;
    mwi_influence_list *list = &work->brush->painted.influences;
    const mwi_row first = mwi_brush_row(work->brush, members->corners[members->starts[point]]);
    bool alike = true;
    size_t weighted = 0;
    *count = 0;
    for (uint32_t i = members->starts[point]; i < members->starts[point + 1]; i++) {
        const mwi_row row = mwi_brush_row(work->brush, members->corners[i]);
        if (!MWI_RESERVE(work->job, list, *count + row.count + 2)) {
            return NULL;
        }
        for (size_t k = 0; k < row.count; k++) {
            *count = mwi_influences_insert(list->items + list->count, *count, row.items[k]);
        }
        alike &= mwi_rows_equal(row, first);
        weighted += row.count > 0;
    }
    mwi_influence *items = list->items + list->count;
    for (size_t k = 0; k < *count; k++) {
        items[k].weight = alike ? first.items[k].weight : items[k].weight / (double)weighted;
    }
    return items;
}

/* Cached, since a point such as a sphere's pole has many vertices and neighbours. */
static double weight_before(const paint_context *work, uint32_t point) {
    mwi_visit *visit = visit_point(work, point);
    if (visit != NULL && visit->weight < 0) {
        size_t count = 0;
        const mwi_influence *items = read_point(work, point, &count);
        visit->weight =
            items != NULL ? mwi_row_weight((mwi_row){items, count}, work->dab->bone) : 0;
    }
    return visit != NULL ? visit->weight : 0;
}

/* Sums differences from the point's own weight, so that uniform weights stay exactly uniform. */
static double neighbours_mean(const paint_context *work, uint32_t point, double own) {
    const mwi_fans *neighbours = &work->brush->neighbours;
    double excess = 0;
    for (uint32_t i = neighbours->starts[point]; i < neighbours->starts[point + 1]; i++) {
        excess += weight_before(work, neighbours->corners[i]) - own;
    }
    return own + excess / (double)mwi_max(mwi_fan_size(neighbours, point), 1);
}

static double goal_at(const paint_context *work, uint32_t point) {
    switch (work->dab->mode) {
    case MW_DAB_ADD:
        return 1;
    case MW_DAB_SUBTRACT:
        return 0;
    case MW_DAB_SET:
        return work->dab->value;
    default:
        return neighbours_mean(work, point, weight_before(work, point));
    }
}

/* Scales the influences from one sum to another, and drops those that become 0. */
static size_t rescale(mwi_influence *items, size_t count, double old_sum, double new_sum) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        items[kept] = (mwi_influence){items[i].joint, items[i].weight / old_sum * new_sum};
        kept += items[kept].weight > 0;
    }
    return kept;
}

/* Blends the bone's weight in a row towards the goal. Returns the row's new length. */
static size_t blend_row(const paint_context *work, mwi_influence *items, size_t count, double goal,
                        double falloff) {
    const mw_index bone = work->dab->bone;
    const mw_index parent = work->brush->parents[bone];
    const double before = mwi_row_weight((mwi_row){items, count}, bone);
    const double after = mwi_clamp(before + falloff * (goal - before), 0, 1);
    double others = 0;
    count = mwi_row_set(items, count, bone, 0);
    for (size_t i = 0; i < count; i++) {
        others += items[i].weight;
    }
    if (others == 0 && parent == MW_NONE) {
        return mwi_row_set(items, 0, bone, 1);
    }
    if (others == 0) {
        count = mwi_row_set(items, 0, parent, 1 - after);
    } else if (after != before || fabs(before + others - 1) > ROUNDING) {
        count = rescale(items, count, others, 1 - after);
    }
    return mwi_row_set(items, count, bone, after);
}

/* Adds the point's new row to the patch, for those of its vertices that it changes. */
static void paint_point(const paint_context *work, mwi_visit visit) {
    mwi_row_patch *patch = &work->brush->painted;
    const mwi_fans *members = &work->brush->members;
    const double goal = goal_at(work, visit.point);
    size_t count = 0;
    mwi_influence *items = read_point(work, visit.point, &count);
    if (items == NULL ||
        !MWI_RESERVE(work->job, &patch->entries, mwi_fan_size(members, visit.point))) {
        return;
    }
    const mwi_row row = {items, blend_row(work, items, count, goal, visit.falloff)};
    for (uint32_t i = members->starts[visit.point]; i < members->starts[visit.point + 1]; i++) {
        const uint32_t vertex = members->corners[i];
        if (!mwi_rows_equal(row, mwi_brush_row(work->brush, vertex))) {
            patch->entries.items[patch->entries.count++] =
                (mwi_patch_entry){vertex, (uint32_t)row.count, patch->influences.count};
        }
    }
    patch->influences.count += row.count;
}

static bool paint(mwi_job *job, mw_brush *brush, const mw_dab *dab) {
    paint_context work = {job, brush, dab, 0};
    brush->visits.count = 0;
    brush->painted.entries.count = 0;
    brush->painted.influences.count = 0;
    for (size_t i = 0; i < brush->target_count && mwi_ok(job); i++) {
        work.first_vertex = brush->targets[i].first_vertex;
        mwi_ball_index_search(&brush->targets[i].index, mwi_vec3_load(dab->center), dab->radius,
                              touch_vertex, &work);
    }
    const size_t touched_count = brush->visits.count; /* smoothing adds their neighbours */
    for (size_t i = 0; i < touched_count && mwi_ok(job); i++) {
        paint_point(&work, brush->visits.items[i]);
    }
    return mwi_ok(job);
}

mw_status mw_brush_dab(mw_brush *brush, const mw_dab *dab, mw_error *err) {
    mwi_job job = mwi_job_begin(brush->ctx, NULL);
    if (check_dab(&job, brush, dab) && paint(&job, brush, dab)) {
        mwi_brush_commit(&job, brush, &brush->painted);
    }
    return mwi_job_end(&job, err);
}
