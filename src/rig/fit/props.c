/* What a person holds hides the hands and lengthens the arms. It is nearly always a part of its
 * own, and so can be left out. */
#include "base/sets.h"
#include "rig/fit/figure.h"

/* Distances are in the surface's units. */
typedef struct arm_axis {
    mwi_vec3 shoulder, direction;
    double length;
} arm_axis;

typedef struct part_extent {
    double nearest, farthest; /* from the arm's axis */
    double inner, outer;      /* from the body's middle */
} part_extent;

/* No arm is longer than two thirds of the shoulder's height; what is farther is in the hand. */
static arm_axis axis_of(const mwi_figure *figure, const mwi_fit_arm *arm) {
    const double length =
        fmin(mwi_fit_distance(arm->shoulder, arm->tip), 2 * (arm->shoulder.y - figure->ground) / 3);
    return (arm_axis){mwi_silhouette_to_world(&figure->image, arm->shoulder),
                      mwi_unit(mwi_sub(arm->wrist, arm->shoulder)),
                      length * figure->image.view.cell};
}

static void add_point(part_extent *part, const arm_axis arms[2], double middle, mwi_vec3 p) {
    const arm_axis *arm = &arms[p.x < middle];
    const mwi_vec3 offset = mwi_sub(p, arm->shoulder);
    const double along = mwi_clamp(mwi_dot(offset, arm->direction), 0, arm->length);
    const double distance = mwi_fit_distance(offset, mwi_scale(arm->direction, along));
    const double aside = fabs(p.x - middle);
    *part =
        (part_extent){mwi_lesser(distance, part->nearest), mwi_greater(distance, part->farthest),
                      mwi_lesser(aside, part->inner), mwi_greater(aside, part->outer)};
}

/* For each vertex, the number of its connected part. */
static uint32_t *find_parts(mwi_job *job, const mwi_surface *surface, size_t *count) {
    uint32_t *parts = mwi_surface_weld(job, surface, 0);
    for (size_t i = 0; parts != NULL && i < 3 * surface->triangle_count; i += 3) {
        mwi_sets_join(parts, surface->corners[i], surface->corners[i + 1]);
        mwi_sets_join(parts, surface->corners[i], surface->corners[i + 2]);
    }
    *count = parts != NULL ? mwi_sets_number(parts, surface->vertex_count) : 0;
    return parts;
}

/* It lies out beyond the elbow, strays from the arm, and is not down with the legs. */
static bool is_prop(const mwi_figure *figure, const part_extent *part) {
    const double cell = figure->image.view.cell;
    const double shoulder = cell * (figure->arms[0].shoulder.x - figure->arms[1].shoulder.x) / 2;
    const double elbow = cell * (figure->arms[0].elbow.x - figure->arms[1].elbow.x) / 2;
    return part->inner > shoulder && (part->inner + part->outer) / 2 > elbow &&
           part->farthest > 0.12 * cell * figure->height &&
           (part->nearest < 0.15 * cell * figure->height || part->inner > elbow);
}

uint32_t *mwi_figure_without_props(mwi_job *job, const mwi_figure *figure,
                                   const mwi_surface *surface, size_t *triangle_count) {
    size_t count;
    uint32_t *parts = find_parts(job, surface, &count);
    part_extent *extents = mwi_alloc(job, count, sizeof *extents);
    uint32_t *corners = mwi_alloc(job, surface->triangle_count, 3 * sizeof *corners);
    *triangle_count = 0;
    if (parts != NULL && extents != NULL && corners != NULL) {
        const arm_axis arms[2] = {axis_of(figure, &figure->arms[0]),
                                  axis_of(figure, &figure->arms[1])};
        const double middle = mwi_silhouette_to_world(&figure->image, figure->spine[MWI_HIPS]).x;
        for (size_t i = 0; i < count; i++) {
            extents[i] = (part_extent){HUGE_VAL, 0, HUGE_VAL, 0};
        }
        for (size_t i = 0; i < surface->vertex_count; i++) {
            add_point(&extents[parts[i]], arms, middle, mwi_vec3_at(surface->positions, i));
        }
        for (size_t i = 0; i < 3 * surface->triangle_count; i += 3) {
            if (!is_prop(figure, &extents[parts[surface->corners[i]]])) {
                memcpy(corners + 3 * (*triangle_count)++, surface->corners + i,
                       3 * sizeof *corners);
            }
        }
    }
    mwi_free(job->ctx, parts);
    mwi_free(job->ctx, extents);
    return corners;
}
