/* Where a part pair is placed, and how its decoded mesh's frame lies in the source's. The frame
 * only serves to match vertices: errors in the stored pose come from each side's own matrices. */
#include "diff/measure/measure.h"

size_t mwi_part_pair_placement_count(const mwi_comparison *comparison,
                                     const mwi_part_pair *part_pair) {
    return mwi_max(mwi_min(mwi_part_pair_node(comparison, part_pair, MWI_SOURCE)->instance_count,
                           mwi_part_pair_node(comparison, part_pair, MWI_DECODED)->instance_count),
                   1);
}

/* Solves source × frame = decoded. False if either flattens space. */
static bool solve_frame(const mwi_matrix matrices[MWI_SIDES], mwi_part_pair_group *group) {
    mwi_matrix inverse;
    if (!mwi_matrix_invert(&matrices[MWI_SOURCE], &inverse)) {
        return false;
    }
    const bool same = mwi_all_equal(matrices[MWI_SOURCE].m, matrices[MWI_DECODED].m, 16);
    group->frame =
        same ? mwi_matrix_identity() : mwi_matrix_multiply(&inverse, &matrices[MWI_DECODED]);
    return mwi_matrix_invert(&group->frame, &group->inverse_frame);
}

static const mw_skin *skin_of(const mwi_comparison *comparison, const mwi_part_pair *part_pair,
                              size_t side) {
    return mw_scene_skin(comparison->scenes[side],
                         mwi_part_pair_node(comparison, part_pair, side)->skin);
}

static bool frame_from_skin(const mwi_comparison *comparison, const mwi_part_pair *part_pair,
                            mwi_part_pair_group *group) {
    const mw_skin *source = skin_of(comparison, part_pair, MWI_SOURCE);
    const mw_skin *decoded = skin_of(comparison, part_pair, MWI_DECODED);
    const size_t count =
        source != NULL && decoded != NULL ? mwi_min(source->joint_count, decoded->joint_count) : 0;
    for (size_t joint = 0; joint < count; joint++) {
        const mwi_matrix matrices[] = {
            mwi_pose_joint_matrix(comparison->stored[MWI_SOURCE], source, joint),
            mwi_pose_joint_matrix(comparison->stored[MWI_DECODED], decoded, joint)};
        if (solve_frame(matrices, group)) {
            return true;
        }
    }
    return false;
}

/* A placement within the source's node, or within its parent if the geometry has not moved. */
static mwi_matrix local_placement(const mwi_comparison *comparison, const mwi_part_pair *part_pair,
                                  size_t side, size_t placement) {
    const mw_node *node = mwi_part_pair_node(comparison, part_pair, side);
    const bool carried = part_pair->nodes[MWI_SOURCE] != part_pair->nodes[MWI_DECODED];
    const mwi_matrix own =
        carried && side == MWI_SOURCE ? mwi_matrix_identity() : mwi_node_matrix(node);
    const mw_transform transform =
        mwi_node_instance(comparison->scenes[side]->ctx, node, placement);
    const mwi_matrix instance = mwi_matrix_compose(&transform);
    return mwi_matrix_multiply(&own, &instance);
}

/* Local placements still tell the frame of a node that is stored with no size, to grow in a clip.
 */
static bool frame_from_placements(const mwi_comparison *comparison, const mwi_part_pair *part_pair,
                                  mwi_part_pair_group *group) {
    for (size_t i = 0; i < mwi_part_pair_placement_count(comparison, part_pair); i++) {
        mwi_matrix worlds[MWI_SIDES];
        mwi_matrix locals[MWI_SIDES];
        for (size_t side = 0; side < MWI_SIDES; side++) {
            worlds[side] = mwi_pose_placement(comparison->stored[side], part_pair->nodes[side], i);
            locals[side] = local_placement(comparison, part_pair, side, i);
        }
        if (solve_frame(worlds, group) || solve_frame(locals, group)) {
            return true;
        }
    }
    return false;
}

/* The last resort. Only whole numbers need a frame of their own. */
static void frame_from_boxes(mwi_part_pair_group *group) {
    group->frame = group->inverse_frame = mwi_matrix_identity();
    if (mwi_type_is_float(mwi_mesh_array(group->meshes[MWI_DECODED], MW_POSITION, 0)->view.type)) {
        return;
    }
    mwi_matrix matrices[MWI_SIDES];
    for (size_t side = 0; side < MWI_SIDES; side++) {
        const mw_bounds box = mw_mesh_bounds(group->meshes[side]);
        const double scale = 1 / mwi_length(mwi_bounds_size(&box));
        matrices[side] = mwi_matrix_translation(mwi_scale(mwi_bounds_centre(&box), -scale));
        matrices[side].m[0] = matrices[side].m[5] = matrices[side].m[10] = scale;
    }
    if (!solve_frame(matrices, group)) {
        group->frame = group->inverse_frame = mwi_matrix_identity();
    }
}

void mwi_group_find_frame(const mwi_comparison *comparison, mwi_part_pair_group *group) {
    const mwi_part_pair *part_pairs = comparison->part_pairs.items;
    for (mw_index i = group->first; i != MW_NONE; i = part_pairs[i].next) {
        if (group->skinned ? frame_from_skin(comparison, &part_pairs[i], group)
                           : frame_from_placements(comparison, &part_pairs[i], group)) {
            return;
        }
    }
    frame_from_boxes(group);
}

/* The geometric mean, which a few joints that are scaled hardly affect. */
static double skin_scale(const mw_pose *pose, const mw_skin *skin) {
    double sum = 0;
    double count = 0;
    for (size_t joint = 0; joint < skin->joint_count; joint++) {
        const mwi_matrix matrix = mwi_pose_joint_matrix(pose, skin, joint);
        const double stretch = mwi_matrix_stretch(&matrix);
        sum += stretch > 0 ? log(stretch) : 0;
        count += stretch > 0;
    }
    return count > 0 ? exp(sum / count) : 0;
}

double mwi_group_scale(const mwi_comparison *comparison, const mwi_part_pair_group *group) {
    const mw_pose *pose = comparison->stored[MWI_SOURCE];
    const mwi_part_pair *part_pairs = comparison->part_pairs.items;
    double largest = 0;
    for (mw_index i = group->first; i != MW_NONE; i = part_pairs[i].next) {
        const mw_node *node = mwi_part_pair_node(comparison, &part_pairs[i], MWI_SOURCE);
        for (size_t k = 0; k < mwi_max(node->instance_count, 1); k++) {
            const mwi_matrix matrix = mwi_pose_placement(pose, part_pairs[i].nodes[MWI_SOURCE], k);
            largest = fmax(largest, mwi_matrix_stretch(&matrix));
        }
    }
    const mw_skin *skin = skin_of(comparison, &part_pairs[group->first], MWI_SOURCE);
    return group->skinned && skin != NULL ? largest * skin_scale(pose, skin) : largest;
}
