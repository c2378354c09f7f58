/* Rounding the transforms of GPU instances. Their group leaves half of the tolerance for it. */
#include "math/bounds.h"
#include "math/packing.h"
#include "optimize/geometry/grid_groups.h"
#include "scene/nodes.h"

#define TRANSLATION_SHARE 0.25
#define ROTATION_SHARE 0.15
#define SCALE_SHARE 0.09

enum {
    FEWEST_ROTATION_BITS = 10 /* a coarser turn would show in the shading */
};

/* In the node's own units. */
typedef struct allowance {
    double distance; /* that a vertex may move */
    double radius;   /* of the group about its origin, before an instance scales it */
    double scale;    /* the largest that an instance has */
} allowance;

static double radius_of(const mw_bounds *bounds) {
    double radius = 0;
    for (size_t corner = 0; corner < 8; corner++) {
        radius = fmax(radius, mwi_length(mwi_bounds_corner(bounds, corner)));
    }
    return radius;
}

/* Three components are off by half a step at most, and the whole by √12 of that. A point moves
 * twice as far, and a little more since shorts make no exactly unit quaternion. */
static mw_array *round_rotations(mwi_job *job, mw_array *rotations, double angle) {
    for (unsigned bits = FEWEST_ROTATION_BITS; bits <= MWI_MOST_ROTATION_BITS; bits++) {
        const double half_step = M_SQRT1_2 / ((1 << (bits - 1)) - 1) / 2;
        if (2 * sqrt(12) * half_step + 4.0 / INT16_MAX <= angle) {
            mw_array *marked = mwi_array_wrap(job, rotations->blob, rotations->view);
            if (marked != NULL) {
                marked->bits = bits;
            }
            return marked;
        }
    }
    return mwi_array_retain(rotations);
}

static mw_array *round_attribute(mwi_job *job, const mw_instance_attribute *attribute,
                                 allowance allowed) {
    mw_array *values = attribute->values;
    if (strcmp(attribute->name, "TRANSLATION") == 0) {
        return mwi_round_floats(job, values, 2 * TRANSLATION_SHARE * allowed.distance / sqrt(3));
    }
    if (strcmp(attribute->name, "SCALE") == 0) {
        const double step = 2 * SCALE_SHARE * allowed.distance / allowed.radius;
        return mwi_round_floats(job, values, fmin(step, allowed.scale / 1024));
    }
    if (strcmp(attribute->name, "ROTATION") == 0) {
        return round_rotations(
            job, values, ROTATION_SHARE * allowed.distance / (allowed.radius * allowed.scale));
    }
    return mwi_array_retain(values);
}

bool mwi_grid_groups_round_instances(mwi_job *job, mw_scene *scene, const mwi_grid_groups *all,
                                     double tolerance) {
    for (size_t i = 0; i < all->instance_sets.count && mwi_ok(job); i++) {
        const mwi_instance_set *instance_set = &all->instance_sets.items[i];
        const mw_node *node = &scene->nodes.items[instance_set->node];
        const mwi_grid_group *group = &all->groups.items[all->group_of[node->geometry]];
        mw_array *scales = mwi_node_instance_array(node, "SCALE");
        const allowance allowed = {fmin(tolerance, group->limit.world) / instance_set->stretch,
                                   radius_of(&group->bounds),
                                   scales != NULL ? mwi_max_abs(scales) : 1};
        for (size_t k = 0; !group->touches && k < node->instance_attribute_count; k++) {
            mw_instance_attribute *attribute = &node->instance_attributes[k];
            mwi_array_replace(&attribute->values, round_attribute(job, attribute, allowed));
        }
    }
    return mwi_ok(job);
}
