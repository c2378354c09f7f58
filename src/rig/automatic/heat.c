/* Heat sources for bone heat weighting (Baran and Popović, 2007): each point takes its nearest
 * visible bone. Also envelope weights, by inverse distance to the fourth power. */
#include "rig/automatic/diffuse.h"

#include "base/threads.h"
#include "math/bounds.h"

/* Bones within this fraction of the nearest distance share a point's heat. The share falls linearly
 * to 0, so rounding cannot change it abruptly. */
#define TIE_TOLERANCE 0.01
#define SHARP_TIE_TOLERANCE 0.001
#define SHARP_HEAT 4           /* times the plain heat, which halves the width of a blend */
#define FAINT_WEIGHT 0.05      /* sharp heat fades weights from this down to none at half of it */
#define MIN_BONE_DISTANCE 1e-4 /* distances are clamped to at least this */

enum {
    CANDIDATES = 8, /* a point tests only this many nearest segments */
    GRAIN = 1024
};

typedef struct heat_context {
    const mwi_diffusion *diffusion;
    const mwi_segments *segments;
    bool *has_bone; /* for each part: whether a bone enters its bounding box */
    bool needs_visibility;
    atomic_size_t unweighted;
} heat_context;

typedef struct candidate {
    double cost; /* squared distance, with the angle penalty */
    const mwi_segment *segment;
} candidate;

/* 1 for a bone straight behind the skin, and nearly 0 for one straight in front. */
static double facing_of(mwi_vec3 offset, mwi_vec3 normal, double distance) {
    return (1.001 - mwi_dot(offset, normal) / distance) / 2;
}

/* Squared distance, penalised by the angle from the inward normal. This assigns the inner thigh to
 * the thigh bone and not to an equally near pelvis. */
static double cost_of(mwi_vec3 offset, mwi_vec3 normal, bool sharp) {
    const double squared = mwi_dot(offset, offset) + MIN_BONE_DISTANCE * MIN_BONE_DISTANCE;
    const double facing = facing_of(offset, normal, sqrt(squared));
    return squared / (sharp ? facing * facing : facing * facing * facing * facing);
}

static size_t list_nearest(const heat_context *work, mwi_vec3 p, mwi_vec3 normal,
                           candidate *nearest) {
    const mwi_segments *segments = work->segments;
    size_t count = 0;
    for (size_t i = 0; i < segments->count; i++) {
        const mwi_segment *segment = &segments->items[i];
        const mwi_vec3 offset = mwi_sub(mwi_segment_closest_point(segment, p), p);
        if (count == CANDIDATES && mwi_dot(offset, offset) >= nearest[count - 1].cost) {
            continue;
        }
        const candidate found = {cost_of(offset, normal, work->diffusion->sharp), segment};
        size_t at = count;
        for (; at > 0 && found.cost < nearest[at - 1].cost; at--) {
            nearest[at] = nearest[at - 1];
        }
        nearest[at] = found;
        count += count < CANDIDATES;
    }
    return count;
}

static bool is_visible(const heat_context *work, uint32_t point, mwi_vec3 place) {
    const mwi_proxy *proxy = work->diffusion->proxy;
    return !work->needs_visibility ||
           (work->diffusion->sharp ? mwi_proxy_reaches(proxy, point, place)
                                   : mwi_proxy_sees(proxy, point, place));
}

static void heat_point(const heat_context *work, uint32_t point) {
    const mwi_proxy *proxy = work->diffusion->proxy;
    const mwi_weight_table *sources = &work->diffusion->weights;
    const mwi_vec3 p = mwi_vec3_at(proxy->points, point);
    const mwi_vec3 normal =
        work->needs_visibility ? mwi_vec3_at(proxy->normals, point) : (mwi_vec3){0, 0, 0};
    candidate nearest[CANDIDATES + 1];
    const size_t count = list_nearest(work, p, normal, nearest);
    const bool sharp = work->diffusion->sharp;
    const double tolerance = sharp ? SHARP_TIE_TOLERANCE : TIE_TOLERANCE;
    double least_cost = HUGE_VAL;
    double distance = HUGE_VAL;
    for (size_t i = 0; i < count; i++) {
        const mwi_segment *segment = nearest[i].segment;
        const double share = fmin(1, 1 - (sqrt(nearest[i].cost / least_cost) - 1) / tolerance);
        if (!(share > 0)) {
            break;
        }
        if (!mwi_influences_have(mwi_table_row(sources, point), sources->slots, segment->bone) &&
            is_visible(work, point, mwi_segment_closest_point(segment, p))) {
            distance = least_cost < HUGE_VAL
                           ? distance
                           : fmax(mwi_segment_distance(segment, p), MIN_BONE_DISTANCE);
            least_cost = fmin(least_cost, nearest[i].cost);
            mwi_table_offer(sources, point, (mwi_influence){segment->bone, share});
        }
    }

    /* Sharp heat adds up over the bones that share a point, and is weak from a glancing one. */
    const double shares = mwi_influences_total(mwi_table_row(sources, point), sources->slots);
    const double sharpness = work->diffusion->sharpness;
    work->diffusion->heats[point] =
        sharp ? SHARP_HEAT * sharpness * shares / least_cost : sharpness / (distance * distance);
    mwi_table_rescale(sources, point);
}

static void heat_range(void *data, size_t begin, size_t end) {
    const heat_context *work = data;
    for (size_t i = begin; i < end; i++) {
        if (!work->needs_visibility || work->has_bone[work->diffusion->proxy->part_of[i]]) {
            heat_point(work, (uint32_t)i);
        }
    }
}

static bool enters_box(const mwi_segment *segment, const mw_bounds *box) {
    const double margin = 0.02 * mwi_length(mwi_bounds_size(box));
    mw_bounds wider = *box;
    mwi_bounds_grow(&wider, margin);
    return mwi_segment_meets_box(segment->from, segment->to, &wider);
}

/* Hair cards and stray triangles occlude nothing, so a part is heated only if a bone enters its
 * bounding box. */
static void find_parts_with_bones(void *data, size_t begin, size_t end) {
    const heat_context *work = data;
    for (size_t i = begin; i < end; i++) {
        const mwi_proxy_part *part = &work->diffusion->proxy->parts.items[i];
        work->has_bone[i] = false;
        for (size_t k = 0; part->area > 0 && !work->has_bone[i] && k < work->segments->count; k++) {
            work->has_bone[i] = enters_box(&work->segments->items[k], &part->box);
        }
    }
}

static bool copy_from_heated(mwi_job *job, const mwi_diffusion *diffusion) {
    const mwi_proxy *proxy = diffusion->proxy;
    uint32_t *corners = mwi_alloc(job, proxy->triangle_count, 3 * sizeof *corners);
    size_t count = 0;
    for (size_t i = 0; corners != NULL && i < proxy->triangle_count; i++) {
        memcpy(corners + 3 * count, proxy->corners + 3 * i, 3 * sizeof *corners);
        count += diffusion->heated[proxy->part_of[proxy->corners[3 * i]]];
    }
    mwi_bvh bvh = {0};
    if (corners != NULL && mwi_bvh_create(job, proxy->points, corners, count, &bvh)) {
        mwi_diffusion_fill_unheated(job, diffusion, (mwi_weight_source){&bvh, &diffusion->weights});
    }
    mwi_bvh_free(job->ctx, &bvh);
    mwi_free(job->ctx, corners);
    return mwi_ok(job);
}

/* Diffusion leaves a trace of each bone far from it, which makes rigid areas wobble. A ramp removes
 * it without the crease that a threshold leaves. */
static void fade_faint_weights(const mwi_weight_table *weights) {
    for (size_t point = 0; point < weights->vertex_count; point++) {
        mwi_influence *row = mwi_table_row(weights, point);
        for (size_t k = 1; k < weights->slots; k++) {
            row[k].weight = fmax(0, fmin(row[k].weight, 2 * row[k].weight - FAINT_WEIGHT));
        }
    }
}

bool mwi_weigh_by_heat(mwi_job *job, const mwi_diffusion *diffusion, const mwi_segments *segments,
                       mw_weight_result *result) {
    const mwi_proxy *proxy = diffusion->proxy;
    heat_context work = {diffusion, segments, mwi_alloc(job, proxy->parts.count, sizeof(bool)),
                         true, 0};
    if (work.has_bone == NULL) {
        return false;
    }
    mwi_parallel_for(job->ctx, proxy->parts.count, GRAIN, find_parts_with_bones, &work);
    mwi_parallel_for(job->ctx, proxy->point_count, GRAIN, heat_range, &work);
    size_t unheated = mwi_diffusion_count_unheated(diffusion);
    if (unheated > 0 && unheated == proxy->parts.count) {
        mwi_warn(job, "weights-repaired",
                 "no part of the mesh sees a bone from inside, so the nearest bones were used");
        work.needs_visibility = false;
        mwi_parallel_for(job->ctx, proxy->point_count, GRAIN, heat_range, &work);
        unheated = 0;
    }
    mwi_free(job->ctx, work.has_bone);
    if (unheated > 0) {
        mwi_warn(
            job, "weights-repaired",
            "%zu of %zu parts saw no bone, and took the weights of the surface nearest to them",
            unheated, proxy->parts.count);
    }
    result->borrowing_parts += unheated;
    const bool solved =
        mwi_diffuse(job, diffusion) && (unheated == 0 || copy_from_heated(job, diffusion));
    if (solved && diffusion->sharp) {
        fade_faint_weights(&diffusion->weights);
    }
    return solved;
}

/* Distances are divided by the smallest, so that their fourth powers stay in range. */
static void envelope_point(const heat_context *work, size_t point) {
    const mwi_segments *segments = work->segments;
    const mwi_weight_table *weights = &work->diffusion->weights;
    const mwi_vec3 p = mwi_vec3_at(work->diffusion->proxy->points, point);
    double least = HUGE_VAL;
    for (size_t i = 0; i < segments->count; i++) {
        least = fmin(least, fmax(mwi_segment_distance(&segments->items[i], p), MWI_SHORTEST));
    }
    double total = 0;
    for (size_t i = 0; i < segments->count; i++) {
        const double ratio =
            least / fmax(mwi_segment_distance(&segments->items[i], p), MWI_SHORTEST);
        const double weight = ratio >= 0.5 ? ratio * ratio * ratio * ratio : 0;
        mwi_table_add(weights, point, (mwi_influence){segments->items[i].bone, weight});
        total += weight;
    }
    mwi_influence *row = mwi_table_row(weights, point);
    for (size_t k = 0; k < weights->slots; k++) {
        row[k].weight /= total;
    }
    if (!(total > 0)) {
        memset(row, 0, weights->slots * sizeof *row);
        row[0] = (mwi_influence){segments->items[0].bone, 1}; /* all are too far to measure */
    }
}

static void envelope_range(void *data, size_t begin, size_t end) {
    heat_context *work = data;
    size_t count = 0;
    for (size_t i = begin; i < end; i++) {
        if (mwi_table_row(&work->diffusion->weights, i)->weight == 0) {
            envelope_point(work, i);
            count++;
        }
    }
    atomic_fetch_add(&work->unweighted, count);
}

size_t mwi_weigh_by_envelope(const mw_context *ctx, const mwi_diffusion *diffusion,
                             const mwi_segments *segments) {
    heat_context work = {.diffusion = diffusion, .segments = segments};
    mwi_parallel_for(ctx, diffusion->proxy->point_count, GRAIN, envelope_range, &work);
    return atomic_load(&work.unweighted);
}
