/* New joints and their skin: from bones, or from a model with its clips. */
#include "base/text.h"
#include "rig/scene/rigging.h"
#include "scene/curve.h"
#include "scene/keys.h"
#include "scene/stored_tails.h"

static void set_joint(const mw_skin *skin, size_t joint, mw_index node, mwi_matrix bind,
                      mwi_vec3 origin) {
    mwi_matrix *inverse = (mwi_matrix *)mwi_array_data(skin->inverse_binds) + joint;
    mwi_vec3_store(bind.m + 12, mwi_sub(mwi_matrix_column(&bind, 3), origin));
    *inverse = mwi_matrix_identity();
    mwi_matrix_invert(&bind, inverse);
    skin->joints[joint] = node;
}

/* glTF requires a skin's joints to have a common root. The nodes from `first` on are new. */
static bool join_roots(mwi_job *job, mw_scene *scene, mw_index first, mw_skin *skin) {
    size_t root_count = 0;
    for (mw_index i = first; i < scene->nodes.count; i++) {
        if (scene->nodes.items[i].parent == MW_NONE) {
            skin->skeleton = i;
            root_count++;
        }
    }
    const mw_index root = root_count > 1 ? mwi_node_add(job, scene) : MW_NONE;
    for (mw_index i = first; root != MW_NONE && i < root; i++) {
        if (scene->nodes.items[i].parent == MW_NONE) {
            mwi_node_link(scene, root, i);
        }
    }
    if (root != MW_NONE) {
        scene->nodes.items[root].name = "skeleton";
        skin->skeleton = root;
    }
    return mwi_ok(job);
}

static mw_transform rest_in_parent(const mwi_matrix *frames, mw_index bone, mw_index parent) {
    mwi_matrix rest = frames[bone];
    if (parent != MW_NONE) {
        mwi_matrix above = frames[parent];
        mwi_matrix inverse = mwi_matrix_identity();

        /* The heads are subtracted first, which keeps precision far from the origin. */
        mwi_vec3_store(rest.m + 12,
                       mwi_sub(mwi_matrix_column(&rest, 3), mwi_matrix_column(&above, 3)));
        mwi_vec3_store(above.m + 12, (mwi_vec3){0, 0, 0});
        mwi_matrix_invert(&above, &inverse);
        rest = mwi_matrix_multiply(&inverse, &rest);
    }
    mw_transform transform = mwi_matrix_decompose(&rest);
    mwi_vec3_store(transform.scale, (mwi_vec3){1, 1, 1});
    return transform;
}

static mwi_vec3 tail_in_frame(const mw_bone *bone, const mwi_matrix *frame) {
    mwi_matrix inverse = mwi_matrix_identity();
    mwi_matrix_invert(frame, &inverse);
    return mwi_matrix_vector(&inverse,
                             mwi_sub(mwi_vec3_load(bone->tail), mwi_vec3_load(bone->head)));
}

bool mwi_add_bones(mwi_job *job, mw_scene *scene, const mw_skeleton *skeleton,
                   const mwi_matrix *frames, mwi_vec3 origin) {
    const mw_index first = (mw_index)scene->nodes.count;
    mw_skin *skin = mwi_scene_add_skin(job, scene, skeleton->count);
    if (skin == NULL) {
        return false;
    }
    for (mw_index i = 0; i < skeleton->count; i++) {
        const mw_bone *bone = &skeleton->bones[i];
        if (mwi_node_add(job, scene) == MW_NONE) {
            return false;
        }
        scene->nodes.items[first + i].name = mwi_arena_string(job, scene->arena, bone->name);
        scene->nodes.items[first + i].transform = rest_in_parent(frames, i, bone->parent);
        set_joint(skin, i, first + i, frames[i], origin);
        mwi_node_store_tail(job, scene, first + i, tail_in_frame(bone, &frames[i]));
    }
    for (mw_index i = 0; i < skeleton->count; i++) {
        if (skeleton->bones[i].parent != MW_NONE) {
            mwi_node_link(scene, first + skeleton->bones[i].parent, first + i);
        }
    }
    return join_roots(job, scene, first, skin);
}

typedef struct joint_copier {
    mwi_job *job;
    mw_scene *scene;
    const mw_scene *model;
    mwi_map copies; /* maps the model's nodes to the scene's */
} joint_copier;

/* Of the extras only the tail is copied, as others may hold indices of objects that are not. */
static mw_index copy_node(joint_copier *work, mw_index theirs) {
    const mw_node *source = &work->model->nodes.items[theirs];
    const mw_index ours = mwi_node_add(work->job, work->scene);
    if (ours == MW_NONE) {
        return MW_NONE;
    }
    mw_node *node = &work->scene->nodes.items[ours];
    node->name = mwi_arena_string(work->job, work->scene->arena, source->name);
    node->transform = source->transform;
    if (source->matrix != NULL) {
        const mwi_matrix matrix = mwi_node_matrix(source);
        mwi_node_set_matrix(work->job, work->scene, ours, &matrix);
    }
    mwi_vec3 tail;
    if (mwi_node_read_tail(work->job, source, &tail)) {
        mwi_node_store_tail(work->job, work->scene, ours, tail);
    }
    return mwi_map_set(work->job, &work->copies, theirs, ours) ? ours : MW_NONE;
}

static void copy_with_ancestors(joint_copier *work, mw_index joint) {
    mw_index below = MW_NONE;
    for (mw_index theirs = joint; theirs != MW_NONE && mwi_ok(work->job);
         theirs = work->model->nodes.items[theirs].parent) {
        const mw_index known = mwi_map_get(&work->copies, theirs);
        const mw_index ours = known != MW_NONE ? known : copy_node(work, theirs);
        if (ours != MW_NONE && below != MW_NONE) {
            mwi_node_link(work->scene, ours, below);
        }
        if (known != MW_NONE) {
            return;
        }
        below = ours;
    }
}

/* The first clip of each name is merged into the scene's clip of that name, so that its morphs stay
 * synchronised with the joints. */
static mw_clip *clip_for(const joint_copier *work, const mw_clip *source) {
    mw_scene *scene = work->scene;
    const bool is_first =
        source->name != NULL &&
        source == mw_scene_clip(work->model, mw_scene_find(work->model, MW_CLIPS, source->name));
    const mw_index own = is_first ? mw_scene_find(scene, MW_CLIPS, source->name) : MW_NONE;
    return own != MW_NONE && scene->clips.items[own].channel_count > 0
               ? &scene->clips.items[own]
               : MWI_PUSH(work->job, &scene->clips);
}

static void copy_clip(const joint_copier *work, const mw_clip *source) {
    mw_scene *scene = work->scene;
    mw_clip *clip = clip_for(work, source);
    for (size_t i = 0; clip != NULL && i < source->channel_count && mwi_ok(work->job); i++) {
        const mwi_node_target target = mwi_channel_target(work->model, &source->channels[i]);
        const mw_channel channel = {.node = mwi_map_get(&work->copies, target.node),
                                    .property = target.property};
        if (channel.node != MW_NONE && channel.property <= MW_SCALE) {
            const mw_curve *keys = &source->curves[source->channels[i].curve];
            mw_curve curve = {NULL, mwi_array_retain(keys->times), mwi_array_retain(keys->values),
                              keys->interpolation};
            mwi_clip_add(work->job, scene, clip, channel, &curve);
        }
    }
    if (clip != NULL && clip->channel_count == 0) {
        mwi_clip_clear(&scene->clips.items[--scene->clips.count]);
        mwi_warn(work->job, "empty-dropped",
                 "the skeleton's clip \"%s\" moves none of its joints, and was left out",
                 mwi_name_or_empty(source->name));
    } else if (clip != NULL && mwi_ok(work->job)) {
        clip->name = mwi_arena_string(work->job, scene->arena, source->name);
        mwi_clip_set_length(work->job, scene, clip, source->duration);
    }
}

bool mwi_add_model(mwi_job *job, mw_scene *scene, const mw_scene *model,
                   const mwi_character *character, mwi_vec3 origin) {
    const mw_index first = (mw_index)scene->nodes.count;
    joint_copier work = {.job = job, .scene = scene, .model = model};
    mw_skin *skin = mwi_scene_add_skin(job, scene, character->joints.count);
    for (size_t i = 0; skin != NULL && i < character->joints.count && mwi_ok(job); i++) {
        const mw_index joint = character->joints.items[i];
        copy_with_ancestors(&work, joint);
        set_joint(skin, i, mwi_map_get(&work.copies, joint), character->binds.items[i], origin);
    }
    if (skin != NULL && mwi_ok(job) && join_roots(job, scene, first, skin)) {
        for (size_t i = 0; i < model->clips.count && mwi_ok(job); i++) {
            copy_clip(&work, &model->clips.items[i]);
        }
    }
    mwi_map_free(job->ctx, &work.copies);
    return mwi_ok(job);
}
