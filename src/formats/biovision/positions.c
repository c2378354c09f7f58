/* Writers disagree on how position channels relate to offsets. Most mean a position to replace the
 * offset, and some mean it to be added. Bones keep their lengths, so the first frame shows which.
 */
#include "formats/biovision/capture.h"

/* As a share of the offset. */
#define CLOSE 0.1

/* An axis with no channel takes `absent`. False if none has one. */
static bool first_position(const mwi_biovision_capture *capture, const mwi_biovision_joint *joint,
                           const double absent[3], mwi_vec3 *position) {
    double axes[3] = {absent[0], absent[1], absent[2]};
    bool found = false;
    for (size_t i = joint->first_channel; i < joint->first_channel + joint->channel_count; i++) {
        if (capture->channels.items[i].property == MW_TRANSLATION) {
            axes[capture->channels.items[i].axis] = capture->values.items[i];
            found = true;
        }
    }
    *position = mwi_vec3_load(axes);
    return found;
}

/* A root may be anywhere, so it is no guide unless it starts at exactly 0. */
static bool positions_are_relative(const mwi_biovision_capture *capture) {
    static const double zero[3] = {0};
    size_t near_zero = 0;
    size_t near_offset = 0;
    bool all_zero = true;
    for (size_t i = 0; i < capture->joints.count; i++) {
        const mwi_biovision_joint *joint = &capture->joints.items[i];
        const mwi_vec3 offset = mwi_vec3_load(joint->offset);
        mwi_vec3 added;
        mwi_vec3 replaced;
        const bool moves = first_position(capture, joint, zero, &added);
        first_position(capture, joint, joint->offset, &replaced);
        all_zero &= mwi_length(added) == 0;
        if (moves && joint->parent != MW_NONE) {
            near_zero += mwi_length(added) < CLOSE * mwi_length(offset);
            near_offset += mwi_length(mwi_sub(replaced, offset)) < CLOSE * mwi_length(offset);
        }
    }
    return near_zero != near_offset ? near_zero > near_offset : all_zero;
}

static void add_offset(mwi_biovision_capture *capture, const mwi_biovision_joint *joint) {
    const size_t width = capture->channels.count;
    for (size_t i = joint->first_channel; i < joint->first_channel + joint->channel_count; i++) {
        const mwi_biovision_channel *channel = &capture->channels.items[i];
        for (size_t k = 0; channel->property == MW_TRANSLATION && k < capture->frame_count; k++) {
            capture->values.items[k * width + i] += joint->offset[channel->axis];
        }
    }
}

static bool has_bone_lengths(const mwi_biovision_capture *capture) {
    bool found = false;
    for (size_t i = 0; i < capture->joints.count; i++) {
        const mwi_biovision_joint *joint = &capture->joints.items[i];
        found |= joint->parent != MW_NONE && !joint->is_end_site &&
                 mwi_length(mwi_vec3_load(joint->offset)) > 0;
    }
    return found;
}

void mwi_biovision_settle_positions(mwi_biovision_capture *capture) {
    if (capture->frame_count == 0) {
        return;
    }
    const bool relative = positions_are_relative(capture);
    const bool collapsed = !has_bone_lengths(capture);
    for (size_t i = 0; i < capture->joints.count; i++) {
        mwi_biovision_joint *joint = &capture->joints.items[i];
        if (relative) {
            add_offset(capture, joint);
        }
        mwi_vec3 position;
        if (collapsed && joint->parent != MW_NONE &&
            first_position(capture, joint, joint->offset, &position)) {
            mwi_vec3_store(joint->offset, position);
        }
    }
}
