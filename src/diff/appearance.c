/* Comparing how the surfaces are shaded. Each sample of one model must find a point of the other,
 * within the tolerance, that has a like material, tint, UVs and normal. So it does not matter how
 * the materials are named or the meshes are divided, or which of two coincident faces is nearer. */
#include "base/sizes.h"
#include "diff/comparison.h"
#include "math/bounds.h"
#include "scene/slots.h"
#include "scene/texels.h"

enum {
    TRIANGLE_BUDGET = 16384,
    MIN_TRIANGLES = 4, /* of each part */
    MAX_CANDIDATES = 512,

    /* Rounding disturbs these on a few triangles, so they count only over a fraction of a part. */
    NOISY_ASPECTS = MWI_ASPECT_UVS | MWI_ASPECT_NORMALS | MWI_ASPECT_WINDING
};

#define NOISY_FRACTION 0.02
#define UV_TOLERANCE (1.0 / 512)

/* In radians. The second is for a triangle no wider than the tolerance, which may tilt freely. */
#define NORMAL_TOLERANCE 0.17
#define SMALL_NORMAL_TOLERANCE 1.4

typedef struct surface_point {
    const mwi_world_mesh *mesh;
    const mwi_world_part *part;
    const mw_material *material;
    size_t triangle;
    const double *weights;
} surface_point;

typedef struct probe {
    mwi_diff *diff;
    size_t side;
    surface_point own;
    mwi_vec3 position;
    double slide; /* the tolerance, as a fraction of the triangle's smallest altitude */
    size_t candidates;

    /* The best match so far. */
    unsigned aspects;
    mw_index material;
} probe;

/* An attribute at a point, and how much each component varies over the triangle. */
typedef struct attribute_value {
    double at[4];
    double range[4];
} attribute_value;

static surface_point point_on(const mwi_world_mesh *mesh, size_t triangle, const double *weights) {
    const mwi_world_part *part = mwi_world_part_of(mesh, triangle);
    return (surface_point){mesh, part, mwi_diff_material(mesh->scene, part->part->material),
                           triangle, weights};
}

/* The UVs that a slot reads, or with no slot the vertex colour times the base colour. */
static attribute_value read_attribute(const surface_point *p, const mw_texture_slot *slot) {
    const mw_mesh *mesh = p->part->part->mesh;
    const mw_array *array = slot != NULL ? mwi_mesh_array(mesh, MW_UV, mwi_slot_uv_set(slot))
                                         : mwi_mesh_array(mesh, MW_COLOR, 0);
    double corners[3][4];
    for (size_t i = 0; i < 3; i++) {
        for (size_t k = 0; k < 4; k++) {
            corners[i][k] = slot == NULL;
        }
        if (array != NULL) {
            const size_t vertex = p->mesh->corners.items[3 * p->triangle + i];
            mwi_view_read(mesh->ctx, &array->view, vertex - p->part->first_vertex, 1, corners[i]);
        }
        if (slot != NULL) {
            mwi_slot_transform_uvs(slot, corners[i], 1);
        }
    }
    attribute_value value;
    for (size_t k = 0; k < 4; k++) {
        const double factor = slot == NULL ? p->material->base_color[k] : 1;
        const double a = factor * corners[0][k];
        const double b = factor * corners[1][k];
        const double c = factor * corners[2][k];
        value.at[k] = a + p->weights[1] * (b - a) + p->weights[2] * (c - a);
        value.range[k] = mwi_greater(fabs(a - b), mwi_greater(fabs(b - c), fabs(c - a)));
    }
    return value;
}

static double shown_alpha(const mw_material *material, double alpha) {
    if (material->alpha_mode == MW_ALPHA_MASK && material->slot_count == 0) {
        return alpha >= material->alpha_cutoff;
    }
    return material->alpha_mode == MW_ALPHA_OPAQUE ? 1 : alpha;
}

static unsigned compare_tints(const probe *p, const surface_point *other) {
    const attribute_value a = read_attribute(&p->own, NULL);
    attribute_value b = read_attribute(other, NULL);
    for (size_t k = 0; k < 4; k++) {
        const double reach = mwi_lesser(p->slide, 1) * a.range[k];
        b.at[k] = mwi_clamp(a.at[k], b.at[k] - reach, b.at[k] + reach);
    }
    const double alpha_gap =
        shown_alpha(p->own.material, a.at[3]) - shown_alpha(other->material, b.at[3]);
    return (mwi_diff_colors_differ(a.at, b.at, MWI_DIFF_LEVELS) ? MWI_ASPECT_COLOR : 0U) |
           (fabs(alpha_gap) > MWI_DIFF_LEVELS ? MWI_ASPECT_ALPHA : 0U);
}

/* How far apart two coordinates are in the image, once each has been wrapped. */
static double wrapped_gap(double a, uint32_t a_wrap, double b, uint32_t b_wrap) {
    const uint32_t size = 1 << 16;
    const double gap =
        fabs((double)mwi_texel_at(a, size, a_wrap) - (double)mwi_texel_at(b, size, b_wrap)) / size;
    return a_wrap == MW_WRAP_REPEAT || b_wrap == MW_WRAP_REPEAT ? mwi_lesser(gap, 1 - gap) : gap;
}

static bool uvs_differ(const probe *p, const surface_point *other, const mw_texture_slot *slot) {
    const mw_texture_slot *match = mw_material_slot(other->material, slot->extension, slot->name);
    if (mwi_slot_image(p->own.mesh->scene, slot) == MW_NONE ||
        mwi_slot_image(other->mesh->scene, match) == MW_NONE) {
        return false;
    }
    const attribute_value a = read_attribute(&p->own, slot);
    const attribute_value b = read_attribute(other, match);
    const mw_sampler ours = mwi_slot_sampler(p->own.mesh->scene, slot);
    const mw_sampler theirs = mwi_slot_sampler(other->mesh->scene, match);
    return wrapped_gap(a.at[0], ours.wrap_s, b.at[0], theirs.wrap_s) >
               UV_TOLERANCE + p->slide * a.range[0] ||
           wrapped_gap(a.at[1], ours.wrap_t, b.at[1], theirs.wrap_t) >
               UV_TOLERANCE + p->slide * a.range[1];
}

/* Zero for a line or a point. */
static mwi_vec3 face_normal(const surface_point *p) {
    mwi_vec3 corners[3];
    mwi_world_triangle(p->mesh, p->triangle, corners);
    return mwi_unit_or(mwi_triangle_cross(corners[0], corners[1], corners[2]), (mwi_vec3){0, 0, 0});
}

static mwi_vec3 shading_normal(const surface_point *p, mwi_vec3 face) {
    mwi_vec3 normals[3];
    for (size_t i = 0; i < 3; i++) {
        normals[i] =
            mwi_vec3_at(p->mesh->normals.items, p->mesh->corners.items[3 * p->triangle + i]);
    }
    return mwi_unit_or(mwi_barycentric_point(normals, p->weights), face);
}

static unsigned compare_normals(const probe *p, const surface_point *other) {
    const mwi_vec3 own_face = face_normal(&p->own);
    const mwi_vec3 other_face = face_normal(other);
    const double facing = mwi_dot(own_face, other_face);
    if (facing < 0 && !(p->own.material->double_sided && other->material->double_sided)) {
        return MWI_ASPECT_WINDING;
    }
    if (p->own.material->unlit || mwi_length(own_face) == 0 || mwi_length(other_face) == 0) {
        return 0;
    }
    const double cosine =
        mwi_dot(shading_normal(&p->own, own_face), shading_normal(other, other_face));
    const double allowed = mwi_lesser(NORMAL_TOLERANCE + 2 * p->slide, SMALL_NORMAL_TOLERANCE);
    return (facing < 0 ? -cosine : cosine) < cos(allowed) ? MWI_ASPECT_NORMALS : 0U;
}

static size_t count_bits(unsigned bits) {
    size_t count = 0;
    for (; bits != 0; bits &= bits - 1) {
        count++;
    }
    return count;
}

static void try_triangle(void *data, uint32_t triangle) {
    probe *p = data;
    if (p->aspects == 0 || p->candidates >= MAX_CANDIDATES) {
        return;
    }
    const mwi_world_mesh *mesh = &p->diff->stored[!p->side];
    mwi_vec3 corners[3];
    mwi_world_triangle(mesh, triangle, corners);
    const mwi_nearest nearest = mwi_triangle_nearest(corners, p->position);
    if (nearest.squared_distance > p->diff->tolerance * p->diff->tolerance) {
        return;
    }
    p->candidates++;
    const surface_point other = point_on(mesh, triangle, nearest.weights);
    const mw_index materials[2] = {p->own.part->part->material, other.part->part->material};
    unsigned aspects =
        mwi_diff_compare_materials(p->diff, materials[p->side], materials[!p->side]) |
        compare_tints(p, &other) | compare_normals(p, &other);
    for (size_t i = 0; i < p->own.material->slot_count; i++) {
        aspects |= uvs_differ(p, &other, &p->own.material->slots[i]) ? MWI_ASPECT_UVS : 0U;
    }
    if (count_bits(aspects) < count_bits(p->aspects)) {
        p->aspects = aspects;
        p->material = materials[1];
    }
}

/* False if nothing is near, which the distance reports. */
static bool find_match(probe *p) {
    mwi_world_mesh *other = &p->diff->stored[!p->side];
    if (mwi_world_triangle_is_shared(p->own.mesh, other, p->own.triangle)) {
        try_triangle(p, (uint32_t)p->own.triangle);
    }
    if (p->aspects != 0 && mwi_world_mesh_index(p->diff->job, other)) {
        mwi_nearest nearest;
        const mw_index triangle = mwi_bvh_nearest(&other->bvh, p->position, &nearest);
        if (triangle != MW_NONE) {
            try_triangle(p, triangle);
        }
    }
    if (p->aspects != 0 && p->candidates > 0 && mwi_ok(p->diff->job)) {
        mw_bounds box = mwi_bounds_empty();
        mwi_bounds_add(&box, p->position);
        mwi_bounds_grow(&box, p->diff->tolerance);
        mwi_bvh_overlaps(&other->bvh, &box, try_triangle, p);
    }
    return p->candidates > 0;
}

static double relative_tolerance(const mwi_vec3 corners[3], double tolerance) {
    double longest = 0;
    for (size_t i = 0; i < 3; i++) {
        longest = mwi_greater(longest, mwi_length(mwi_sub(corners[i], corners[(i + 1) % 3])));
    }
    const double twice_area = mwi_length(mwi_triangle_cross(corners[0], corners[1], corners[2]));
    const double height = twice_area > 0 ? twice_area / longest : longest;
    return height > 0 ? tolerance / height : 1;
}

/* The areas of one part that were compared, and that differ in each aspect. */
typedef struct part_tally {
    double area;
    double differing[MWI_ASPECT_COUNT];
    mw_index partners[MWI_ASPECT_COUNT]; /* the other side's material there */
    mw_index partner;
} part_tally;

static void sample_triangle(mwi_diff *diff, size_t side, size_t triangle, double stands_for,
                            part_tally *sum) {
    static const double weights[3][3] = {{0.6, 0.25, 0.15}, {0.15, 0.6, 0.25}, {0.25, 0.15, 0.6}};
    const mwi_world_mesh *mesh = &diff->stored[side];
    const double area =
        stands_for * mwi_world_triangle_area(mesh, triangle, 2 * diff->tolerance) / 3;
    mwi_vec3 corners[3];
    mwi_world_triangle(mesh, triangle, corners);
    for (size_t i = 0; i < 3 && area > 0; i++) {
        probe p = {diff,
                   side,
                   point_on(mesh, triangle, weights[i]),
                   mwi_barycentric_point(corners, weights[i]),
                   relative_tolerance(corners, diff->tolerance),
                   .aspects = ~0U};
        if (!find_match(&p)) {
            continue;
        }
        sum->area += area;
        sum->partner = p.aspects == 0 || sum->partner == MW_NONE ? p.material : sum->partner;
        for (size_t k = 0; k < MWI_ASPECT_COUNT; k++) {
            if (p.aspects >> k & 1) {
                sum->differing[k] += area;
                sum->partners[k] = p.material;
            }
        }
    }
}

static uint64_t hash_point(mwi_vec3 p) {
    const float rounded[3] = {(float)p.x + 0.0F, (float)p.y + 0.0F, (float)p.z + 0.0F};
    return mwi_hash_bytes(rounded, sizeof rounded);
}

/* In a closed surface each directed edge has an opposite, so their hashes cancel. */
static bool is_closed(const mwi_world_mesh *mesh, const mwi_world_part *part) {
    uint64_t sum = 0;
    for (size_t i = 0; i < part->triangle_count; i++) {
        mwi_vec3 corners[3];
        mwi_world_triangle(mesh, part->first_triangle + i, corners);
        for (size_t k = 0; k < 3; k++) {
            const uint64_t from = hash_point(corners[k]);
            const uint64_t to = hash_point(corners[(k + 1) % 3]);
            sum += mwi_hash_mix(3 * from, to) - mwi_hash_mix(3 * to, from);
        }
    }
    return sum == 0;
}

/* The back faces of a closed and opaque part are never seen. */
static bool shows_back_faces(const mwi_world_mesh *mesh, const mwi_world_part *part) {
    const mw_material *material = mwi_diff_material(mesh->scene, part->part->material);
    return material->double_sided &&
           (material->alpha_mode != MW_ALPHA_OPAQUE || !is_closed(mesh, part));
}

static void compare_part(mwi_diff *diff, size_t side, const mwi_world_part *part) {
    const mwi_world_mesh *mesh = &diff->stored[side];
    const uint64_t total = part->triangle_count;
    const uint64_t share = total * TRIANGLE_BUDGET / mwi_world_triangle_count(mesh);
    const uint64_t count = mwi_min64(mwi_max64(share, MIN_TRIANGLES), total);
    part_tally sum = {.partner = MW_NONE};
    for (uint64_t i = 0; i < count && mwi_ok(diff->job); i++) {
        /* A regular stride could alias with the rows of a grid. */
        const uint64_t first = i * total / count;
        const uint64_t chosen = first + mwi_hash_mix(1, i) % ((i + 1) * total / count - first);
        sample_triangle(diff, side, part->first_triangle + (size_t)chosen,
                        (double)total / (double)count, &sum);
    }
    const size_t none = diff->scenes[0]->materials.count;
    const mw_index own = part->part->material;
    if (side == 0 && own != MW_NONE && diff->material_matches[own] == MW_NONE) {
        diff->material_matches[own] = sum.partner;
    }
    for (size_t k = 0; k < MWI_ASPECT_COUNT; k++) {
        const unsigned aspect = 1U << k;
        const double least = mwi_greater(diff->tolerance * diff->tolerance,
                                         aspect & NOISY_ASPECTS ? NOISY_FRACTION * sum.area : 0);
        if (sum.differing[k] > least &&
            (aspect != MWI_ASPECT_SIDES || shows_back_faces(mesh, part))) {
            diff->material_differences[mwi_min(side == 0 ? own : sum.partners[k], none)] |= aspect;
        }
    }
}

bool mwi_diff_compare_appearance(mwi_diff *diff) {
    const size_t count = diff->scenes[0]->materials.count;
    diff->material_matches = mwi_alloc(diff->job, count, sizeof *diff->material_matches);
    diff->material_differences =
        mwi_alloc_zeroed(diff->job, count + 1, sizeof *diff->material_differences);
    for (size_t i = 0; i < count && mwi_ok(diff->job); i++) {
        diff->material_matches[i] = MW_NONE;
    }
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < diff->stored[side].parts.count && mwi_ok(diff->job); i++) {
            compare_part(diff, side, &diff->stored[side].parts.items[i]);
        }
    }
    return mwi_ok(diff->job);
}
