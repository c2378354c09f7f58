/* Making contact patches: clipping the incident face against the reference face
 * (Sutherland-Hodgman), reducing points to four, and clustering the patches of many triangles or
 * pieces. */
#include "physics/collision/collide.h"

/* Clips the polygon to the half-space that ends at `limit` along `outwards`. */
static void clip(const mwi_facet *from, mwi_vec3 outwards, double limit, mwi_facet *to) {
    to->count = 0;
    mwi_vec3 last = from->points[from->count - 1];
    double last_height = mwi_dot(last, outwards) - limit;
    for (size_t i = 0; i < from->count && to->count + 2 <= MWI_FACET_POINTS; i++) {
        const mwi_vec3 point = from->points[i];
        const double height = mwi_dot(point, outwards) - limit;
        if ((height > 0) != (last_height > 0)) {
            const double share = last_height / (last_height - height);
            to->points[to->count++] = mwi_add_scaled(last, mwi_sub(point, last), share);
        }
        if (height <= 0) {
            to->points[to->count++] = point;
        }
        last = point;
        last_height = height;
    }
}

static void clip_segment(const mwi_facet *from, mwi_vec3 outwards, double limit, mwi_facet *to) {
    const double heights[] = {mwi_dot(from->points[0], outwards) - limit,
                              mwi_dot(from->points[1], outwards) - limit};
    to->count = heights[0] > 0 && heights[1] > 0 ? 0 : 2;
    for (size_t i = 0; i < to->count; i++) {
        const double share = heights[i] > 0 ? heights[i] / (heights[i] - heights[1 - i]) : 0;
        to->points[i] =
            mwi_add_scaled(from->points[i], mwi_sub(from->points[1 - i], from->points[i]), share);
    }
}

double mwi_clip_facets(const mwi_facet *base, const mwi_facet *incident, bool base_is_first,
                       double inset, mwi_contact_patch *patch) {
    mwi_facet work[2];
    const mwi_facet *part = incident;
    mwi_vec3 from = base->points[base->count - 1];
    for (size_t edge = 0; edge < base->count && part->count > 0; edge++) {
        const mwi_vec3 outwards =
            mwi_unit(mwi_cross(mwi_sub(base->points[edge], from), base->normal));
        const double limit = mwi_dot(from, outwards) - inset;
        if (incident->count == 2) {
            clip_segment(part, outwards, limit, &work[edge % 2]);
        } else {
            clip(part, outwards, limit, &work[edge % 2]);
        }
        part = &work[edge % 2];
        from = base->points[edge];
    }
    mwi_contact_point points[MWI_FACET_POINTS];
    double least = HUGE_VAL;
    for (size_t i = 0; i < part->count; i++) {
        const double gap = mwi_dot(part->points[i], base->normal) - base->level;
        points[i] = (mwi_contact_point){
            mwi_add_scaled(part->points[i], base->normal, base_is_first ? 0 : -gap), gap};
        least = mwi_lesser(gap, least);
    }
    patch->normal = base_is_first ? base->normal : mwi_negate(base->normal);
    mwi_reduce_contacts(patch, points, part->count);
    return least;
}

/* Contact reduction to four points: the deepest, and then those that span the largest area. */

/* The score penalty for each unit of separation, against distance from the other points. With a far
 * lower penalty, a rough body keeps tipping onto its rim, sinking in the middle and being pushed
 * out again. */
#define GAP_PENALTY 150.0

/* Among points that are level to within this slope, the first choice is on the rim. */
#define LEVEL_SLOPE 0.002

/* Scores a point by how much it would extend those already chosen. */
static double score_of(const mwi_contact_patch *patch, mwi_vec3 middle, mwi_vec3 at) {
    const mwi_contact_point *chosen = patch->points;
    if (patch->count == 0) {
        return GAP_PENALTY * LEVEL_SLOPE * mwi_length(mwi_sub(at, middle));
    }
    if (patch->count == 1) {
        return mwi_length(mwi_sub(at, chosen[0].at));
    }
    const mwi_vec3 third = patch->count == 3 ? chosen[2].at : at;
    const double winding =
        mwi_dot(mwi_triangle_cross(chosen[0].at, chosen[1].at, third), patch->normal);
    double outside = -HUGE_VAL;
    for (size_t i = 0; i < patch->count; i++) {
        const mwi_vec3 edge = mwi_unit(mwi_sub(chosen[(i + 1) % patch->count].at, chosen[i].at));
        const double left = mwi_dot(mwi_cross(edge, mwi_sub(at, chosen[i].at)), patch->normal);
        outside = mwi_greater(winding < 0 ? left : -left, outside);
    }
    return outside;
}

static bool is_among(const size_t *indices, size_t count, size_t index) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= indices[i] == index;
    }
    return found;
}

static void reduce_contacts(mwi_contact_patch *patch, const mwi_contact_point *points,
                            size_t count) {
    mwi_vec3 middle = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        middle = mwi_add_scaled(middle, points[i].at, 1 / (double)count);
    }
    size_t chosen[MWI_MANIFOLD_POINTS] = {0};
    for (patch->count = 0; patch->count < MWI_MANIFOLD_POINTS; patch->count++) {
        double best = -HUGE_VAL;
        for (size_t i = 0; i < count; i++) {
            const double score =
                score_of(patch, middle, points[i].at) - GAP_PENALTY * points[i].gap;
            if (score > best && !is_among(chosen, patch->count, i)) {
                best = score;
                chosen[patch->count] = i;
            }
        }
        patch->points[patch->count] = points[chosen[patch->count]];
    }
}

void mwi_reduce_contacts(mwi_contact_patch *patch, const mwi_contact_point *points, size_t count) {
    if (count > MWI_MANIFOLD_POINTS) {
        reduce_contacts(patch, points, count);
    } else {
        memcpy(patch->points, points, count * sizeof *points);
        patch->count = count;
    }
}

#define CLUSTER_COSINE 0.996 /* normals within this angle form one cluster */

/* A sphere touches a plane at one point: more would make it roll like a polygon. */
static void join(const mwi_clusters *clusters, mwi_contact_patch *to,
                 const mwi_contact_patch *more) {
    mwi_contact_point points[2 * MWI_MANIFOLD_POINTS];
    const size_t count = to->count + more->count;
    const bool rolls = to->rolls || more->rolls;
    memcpy(points, to->points, to->count * sizeof *points);
    memcpy(points + to->count, more->points, more->count * sizeof *points);
    if (more->gap < to->gap) {
        *to = *more;
    }
    if (!clusters->has_sphere) {
        mwi_reduce_contacts(to, points, count);
    }
    to->rolls = rolls;
}

void mwi_clusters_add(mwi_clusters *clusters, const mwi_contact_patch *found) {
    if (found->count == 0) {
        return;
    }
    mwi_contact_patch *farthest = clusters->patches;
    for (mwi_contact_patch *patch = clusters->patches; patch < clusters->patches + clusters->count;
         patch++) {
        if (mwi_dot(patch->normal, found->normal) > CLUSTER_COSINE) {
            join(clusters, patch, found);
            return;
        }
        farthest = patch->gap > farthest->gap ? patch : farthest;
    }
    if (clusters->count < MWI_MAX_CLUSTERS) {
        clusters->patches[clusters->count++] = *found;
    } else if (found->gap < farthest->gap) {
        *farthest = *found;
    }
}

/* Deep patches come first, and of those that are about as deep, the least like the chosen ones. A
 * ring in a bowl is then held all round. */
static double worth_of(const mwi_contact_patch *patch, const mwi_contact_patch *chosen,
                       size_t count, double scale) {
    double difference = 2;
    for (size_t i = 0; i < count; i++) {
        difference = mwi_lesser(mwi_length(mwi_sub(patch->normal, chosen[i].normal)), difference);
    }
    return difference * MWI_MARGIN * scale - patch->gap;
}

size_t mwi_clusters_choose(mwi_clusters *clusters, double scale, mwi_contact_patch *patches,
                           size_t most) {
    size_t count = 0;
    for (; count < most && clusters->count > 0; count++) {
        size_t best = 0;
        double highest = -HUGE_VAL;
        for (size_t i = 0; i < clusters->count; i++) {
            const double worth = worth_of(&clusters->patches[i], patches, count, scale);
            best = worth > highest ? i : best;
            highest = mwi_greater(worth, highest);
        }
        patches[count] = clusters->patches[best];
        clusters->patches[best] = clusters->patches[--clusters->count];
    }
    return count;
}
