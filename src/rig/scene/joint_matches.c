/* Which of a scene's joints a new skeleton keeps, though they may have been moved or renamed. */
#include "base/text.h"
#include "math/bounds.h"
#include "rig/scene/rigging.h"

#define POSITION_TOLERANCE 1e-4 /* as a fraction of the skeleton's size */

/* The criteria for matching a bone to a joint, in order of priority. */
typedef enum evidence {
    FORMER_NAME,
    SAME_NAME,
    NUMBERED_NAME,
    SAME_HEAD
} evidence;

typedef struct match_context {
    mwi_joint_matches *matches;
    mwi_indices joints;
    double tolerance;
} match_context;

/* A saved skeleton tells repeated names apart as "name_2", and calls a nameless joint "joint". */
static bool is_numbered(const char *bone, const char *joint) {
    const char *stem = joint[0] != '\0' ? joint : "joint";
    if (!mwi_starts_with(bone, stem)) {
        return false;
    }
    const char *rest = bone + strlen(stem);
    return rest[0] == '\0' ||
           (rest[0] == '_' && rest[1] != '\0' && rest[1 + strspn(rest + 1, "0123456789")] == '\0');
}

static bool name_fits(const mw_skeleton *skeleton, mw_index bone, const char *joint,
                      evidence kind) {
    const char *former = mwi_bone_former_name(skeleton, bone);
    const char *name = former != NULL ? former : skeleton->bones[bone].name;
    if (kind == NUMBERED_NAME) {
        return is_numbered(name, joint);
    }
    return kind == SAME_HEAD || ((former != NULL || kind == SAME_NAME) && strcmp(name, joint) == 0);
}

/* A bone takes the nearest unmatched joint that meets the criterion. */
static void match_bone(const match_context *work, mw_index bone, evidence kind) {
    mwi_joint_matches *matches = work->matches;
    const mwi_vec3 head = mwi_vec3_load(matches->skeleton->bones[bone].head);
    double nearest = kind == SAME_HEAD ? work->tolerance : HUGE_VAL;
    for (size_t i = 0; i < work->joints.count; i++) {
        const mw_index joint = work->joints.items[i];
        const char *name = mwi_name_or_empty(matches->pose->scene->nodes.items[joint].name);
        if (matches->bones[joint] != MW_NONE || !name_fits(matches->skeleton, bone, name, kind)) {
            continue;
        }
        const mwi_vec3 place = mwi_matrix_column(&matches->pose->nodes[joint].world, 3);
        const double distance = mwi_length(mwi_sub(place, head));
        if (distance < nearest) {
            nearest = distance;
            matches->joints[bone] = joint;
        }
    }
    if (matches->joints[bone] != MW_NONE) {
        matches->bones[matches->joints[bone]] = bone;
        matches->in_place += nearest < work->tolerance;
    }
}

/* A joint with zero scale gives no frame to measure its motion from. */
static bool list_joints(mwi_job *job, const mw_pose *pose, mwi_indices *joints) {
    const mw_scene *scene = pose->scene;
    bool *listed = mwi_alloc_zeroed(job, scene->nodes.count, sizeof *listed);
    for (size_t i = 0; listed != NULL && i < scene->skins.count; i++) {
        for (size_t k = 0; k < scene->skins.items[i].joint_count; k++) {
            const mw_index joint = scene->skins.items[i].joints[k];
            mwi_matrix inverse;
            if (!listed[joint] && mwi_matrix_invert(&pose->nodes[joint].world, &inverse)) {
                MWI_ADD(job, joints, joint);
            }
            listed[joint] = true;
        }
    }
    mwi_free(job->ctx, listed);
    return mwi_ok(job);
}

static mw_index *unmatched(mwi_job *job, size_t count) {
    mw_index *indices = mwi_alloc(job, count, sizeof *indices);
    return indices != NULL ? memset(indices, 0xff, count * sizeof *indices) : NULL;
}

static double size_of(const mw_skeleton *skeleton) {
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = 0; i < skeleton->count; i++) {
        mwi_bounds_add(&bounds, mwi_vec3_load(skeleton->bones[i].head));
        mwi_bounds_add(&bounds, mwi_vec3_load(skeleton->bones[i].tail));
    }
    return mwi_length(mwi_bounds_size(&bounds));
}

bool mwi_match_joints(mwi_job *job, const mw_pose *pose, const mw_skeleton *skeleton, bool by_place,
                      mwi_joint_matches *matches) {
    *matches = (mwi_joint_matches){.pose = pose,
                                   .skeleton = skeleton,
                                   .joints = unmatched(job, skeleton->count),
                                   .bones = unmatched(job, pose->scene->nodes.count)};
    match_context work = {.matches = matches, .tolerance = POSITION_TOLERANCE * size_of(skeleton)};
    const evidence weakest = by_place ? SAME_HEAD : NUMBERED_NAME;
    if (matches->joints != NULL && matches->bones != NULL && list_joints(job, pose, &work.joints)) {
        for (evidence kind = FORMER_NAME; kind <= weakest; kind++) {
            for (mw_index bone = 0; bone < skeleton->count; bone++) {
                if (matches->joints[bone] == MW_NONE) {
                    match_bone(&work, bone, kind);
                }
            }
        }
    }
    mwi_free(job->ctx, work.joints.items);
    return mwi_ok(job);
}

void mwi_joint_matches_free(const mw_context *ctx, mwi_joint_matches *matches) {
    mwi_free(ctx, matches->joints);
    mwi_free(ctx, matches->bones);
}
