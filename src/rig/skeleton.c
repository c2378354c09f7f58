/* Creates and validates skeletons. */
#include "rig/skeleton.h"

#include <float.h>
#include <stdio.h>

typedef struct checker {
    mwi_job *job;
    mw_skeleton *skeleton;
    bool from_file;
} checker;

MWI_PRINTF(3, 4)
static bool refuse(const checker *c, size_t bone, const char *format, ...) {
    char place[32];
    snprintf(place, sizeof place, "%s%zu", c->from_file ? "/bones/" : "bone ", bone);
    va_list arguments;
    va_start(arguments, format);
    mwi_fail_at(c->job, c->from_file ? MW_ERROR_MALFORMED : MW_ERROR_ARGUMENT, place, format,
                arguments);
    va_end(arguments);
    return false;
}

/* Ends that differ only by rounding give no direction. */
static bool has_length(const mw_bone *bone) {
    double extent = 0;
    double reach = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        extent = fmax(extent, fabs(bone->tail[axis] - bone->head[axis]));
        reach = fmax(reach, fabs(bone->head[axis]));
    }
    return extent > 4 * DBL_EPSILON * reach;
}

static bool is_finite(const mw_bone *bone) {
    const mwi_vec3 along = mwi_sub(mwi_vec3_load(bone->tail), mwi_vec3_load(bone->head));
    return isfinite(along.x) && isfinite(along.y) && isfinite(along.z) &&
           isfinite(bone->roll_degrees);
}

static bool adopt_bone(const checker *c, mw_index index) {
    mw_skeleton *skeleton = c->skeleton;
    mw_bone *bone = &skeleton->bones[index];
    if (bone->name == NULL || bone->name[0] == '\0') {
        return refuse(c, index, "the bone has no name");
    }
    const mw_index duplicate = mwi_names_get(&skeleton->names, bone->name);
    if (duplicate != MW_NONE) {
        return refuse(c, index, "the name \"%s\" is repeated: bone %u has it too", bone->name,
                      duplicate);
    }
    if (bone->parent != MW_NONE && bone->parent >= skeleton->count) {
        return refuse(c, index, "bone \"%s\" has the unknown parent %u", bone->name, bone->parent);
    }
    if (!is_finite(bone)) {
        return refuse(c, index, "bone \"%s\" has a head, tail, length or roll that is not finite",
                      bone->name);
    }
    if (!has_length(bone)) {
        return refuse(c, index, "bone \"%s\" has no length: its tail is at its head", bone->name);
    }
    bone->name = mwi_arena_string(c->job, skeleton->arena, bone->name);
    return bone->name != NULL && mwi_names_add(c->job, &skeleton->names, bone->name, index);
}

/* Sorts the bones parents first, and detects cycles. `climb_of` records the bone from which each
 * was first reached. */
static bool order_bones(const checker *c, mw_index *climb_of) {
    const mw_skeleton *skeleton = c->skeleton;
    const mw_bone *bones = skeleton->bones;
    memset(climb_of, 0xff, skeleton->count * sizeof *climb_of);
    size_t listed = 0;
    for (mw_index start = 0; start < skeleton->count; start++) {
        mw_index top = start;
        for (; top != MW_NONE && climb_of[top] == MW_NONE; top = bones[top].parent) {
            climb_of[top] = start;
            listed++;
        }
        if (top != MW_NONE && climb_of[top] == start) {
            return refuse(c, top, "bone \"%s\" is in a cycle: its parent \"%s\" leads back to it",
                          bones[top].name, bones[bones[top].parent].name);
        }
        size_t place = listed;
        for (mw_index bone = start; bone != top; bone = bones[bone].parent) {
            skeleton->order[--place] = bone;
        }
    }
    return true;
}

static bool fill(const checker *c, const mw_bone *bones) {
    mwi_job *job = c->job;
    mw_skeleton *skeleton = c->skeleton;
    const size_t count = skeleton->count;
    skeleton->bones = mwi_arena_copy(job, skeleton->arena, bones, count, sizeof *bones);
    skeleton->order = mwi_arena_alloc(job, skeleton->arena, count, sizeof *skeleton->order);
    for (mw_index i = 0; i < count && mwi_ok(job); i++) {
        adopt_bone(c, i);
    }
    mw_index *climb_of = mwi_ok(job) ? mwi_alloc(job, count, sizeof *climb_of) : NULL;
    const bool ordered = climb_of != NULL && order_bones(c, climb_of);
    mwi_free(job->ctx, climb_of);
    return ordered;
}

static mw_skeleton *create(mwi_job *job, const mw_bone *bones, size_t count, bool from_file) {
    if ((bones == NULL && count > 0) || count >= MW_NONE) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no list of %zu bones", count);
        return NULL;
    }
    mw_skeleton *skeleton = mwi_alloc(job, 1, sizeof *skeleton);
    if (skeleton == NULL) {
        return NULL;
    }
    *skeleton =
        (mw_skeleton){.ctx = job->ctx, .arena = mwi_arena_create(job, NULL), .count = count};
    const checker c = {job, skeleton, from_file};
    if (skeleton->arena == NULL || !fill(&c, bones)) {
        mw_skeleton_free(skeleton);
        return NULL;
    }
    return skeleton;
}

mw_skeleton *mwi_skeleton_create(mwi_job *job, const mw_bone *bones, size_t count) {
    return create(job, bones, count, false);
}

mw_skeleton *mwi_skeleton_create_from_file(mwi_job *job, const mw_bone *bones, size_t count) {
    return create(job, bones, count, true);
}

mw_skeleton *mwi_skeleton_finish(mwi_job *job, mw_skeleton *skeleton, mw_error *err) {
    if (mwi_job_end(job, err) != MW_OK) {
        mw_skeleton_free(skeleton);
        return NULL;
    }
    return skeleton;
}

mw_skeleton *mw_skeleton_create(mw_context *ctx, const mw_bone *bones, size_t count,
                                mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    return mwi_skeleton_finish(&job, mwi_skeleton_create(&job, bones, count), err);
}

void mw_skeleton_free(mw_skeleton *skeleton) {
    if (skeleton != NULL) {
        mwi_names_free(skeleton->ctx, &skeleton->names);
        mwi_arena_release(skeleton->arena);
        mwi_free(skeleton->ctx, skeleton);
    }
}

size_t mw_skeleton_bone_count(const mw_skeleton *skeleton) {
    return skeleton->count;
}

const mw_bone *mw_skeleton_bones(const mw_skeleton *skeleton) {
    return skeleton->bones;
}

mw_index mw_skeleton_find(const mw_skeleton *skeleton, const char *name) {
    return mwi_names_match(&skeleton->names, name);
}
