/* A Skeleton's joints as nodes, moved by the SkelAnimation that is bound to it. */
#include "base/sort.h"
#include "formats/usd/deform/deform.h"

enum {
    MOST_JOINTS = UINT16_MAX - 1, /* glTF's limit, less one for unweighted points */
    MOST_SKIPPED_ANCESTORS = 64   /* bounds the search for a parent */
};

/* A joint's parent is the nearest ancestor of its path that is a joint too. */
static mw_index find_parent(const mwi_map *by_text, const char *path) {
    size_t tried = 0;
    for (size_t length = strlen(path); length-- > 1 && tried <= MOST_SKIPPED_ANCESTORS;) {
        if (path[length] == '/') {
            const mw_index parent = mwi_map_get(by_text, mwi_hash_bytes(path, length));
            if (parent != MW_NONE) {
                return parent;
            }
            tried++;
        }
    }
    return MW_NONE;
}

static bool read_paths(mwi_job *job, const mwi_usd_prim *prim, mwi_usd_skeleton *skeleton,
                       mwi_map *by_text) {
    const mwi_usd_value *paths = mwi_usd_value_of(prim, "joints");
    const mwi_usd_value *names = mwi_usd_value_of(prim, "jointNames");
    const bool named = mwi_usd_text_count(names) == skeleton->joint_count;
    for (mw_index i = 0; i < skeleton->joint_count && mwi_ok(job); i++) {
        mwi_usd_joint *joint = &skeleton->joints[i];
        joint->path = paths->texts[i];
        const char *slash = strrchr(joint->path, '/');
        joint->name = slash != NULL ? slash + 1 : joint->path;
        joint->name = named ? names->texts[i] : joint->name;
        const size_t length = strlen(joint->path);
        if (mwi_usd_budget(job, prim, length, MOST_SKIPPED_ANCESTORS)) {
            mwi_map_set(job, by_text, mwi_hash_bytes(joint->path, length), i);
            mwi_map_set(job, &skeleton->joints_by_path, mwi_pointer_key(joint->path), i);
        }
    }
    return mwi_ok(job);
}

/* Parents should come first. Where they do not, sorting by the paths' lengths makes them. */
static bool link_joints(mwi_job *job, mwi_usd_skeleton *skeleton, const mwi_map *by_text) {
    const size_t count = skeleton->joint_count;
    bool ordered = true;
    for (mw_index i = 0; i < count; i++) {
        mwi_usd_joint *joint = &skeleton->joints[i];
        joint->parent = find_parent(by_text, joint->path);
        ordered &= joint->parent == MW_NONE || joint->parent < i;
        skeleton->order[i] = mwi_keyed((uint32_t)strlen(joint->path), i);
    }
    uint64_t *spare = ordered ? NULL : mwi_alloc(job, count, sizeof *spare);
    if (spare != NULL) {
        mwi_sort_keyed(skeleton->order, spare, count);
    }
    mwi_free(job->ctx, spare);
    return mwi_ok(job);
}

/* NULL, with a warning, unless there is one for each joint. */
static double *load_matrices(mwi_job *job, const mwi_usd_prim *prim, const char *name,
                             size_t count) {
    const mwi_usd_value *value = mwi_usd_value_of(prim, name);
    if (mwi_usd_element_count(value, 16) != count) {
        mwi_warn(job, "value-mended", "%s has %zu joints and %zu %s, so its other pose stands in",
                 mwi_usd_show(prim->path).text, count, mwi_usd_element_count(value, 16), name);
        return NULL;
    }
    return mwi_usd_load_finite(job, prim, name, mwi_usd_held(value));
}

static mwi_matrix inverse_or_identity(mwi_job *job, const mwi_usd_prim *prim,
                                      const mwi_usd_joint *joint, const mwi_matrix *bind) {
    mwi_matrix inverse;
    if (!mwi_matrix_invert(bind, &inverse)) {
        mwi_warn(job, "value-mended", "%s: the bind transform of \"%.120s\" has no inverse",
                 mwi_usd_show(prim->path).text, joint->name);
        return mwi_matrix_identity();
    }
    return inverse;
}

/* Either pose stands in for the other if that is missing. */
static bool read_poses(mwi_job *job, const mwi_usd_prim *prim, mwi_usd_skeleton *skeleton) {
    const size_t count = skeleton->joint_count;
    const mwi_matrix identity = mwi_matrix_identity();
    double *rests = load_matrices(job, prim, "restTransforms", count);
    double *binds = load_matrices(job, prim, "bindTransforms", count);
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        const size_t index = (uint32_t)skeleton->order[i];
        mwi_usd_joint *joint = &skeleton->joints[index];
        const mwi_matrix *above =
            joint->parent != MW_NONE ? &skeleton->joints[joint->parent].inverse_bind : &identity;
        joint->rest = rests != NULL ? mwi_matrix_load(rests + 16 * index) : identity;
        if (binds != NULL) {
            const mwi_matrix bind = mwi_matrix_load(binds + 16 * index);
            joint->inverse_bind = inverse_or_identity(job, prim, joint, &bind);
            joint->rest = rests != NULL ? joint->rest : mwi_matrix_multiply(above, &bind);
        } else {
            const mwi_matrix local = inverse_or_identity(job, prim, joint, &joint->rest);
            joint->inverse_bind = mwi_matrix_multiply(&local, above);
        }
    }
    mwi_free(job->ctx, rests);
    mwi_free(job->ctx, binds);
    return mwi_ok(job);
}

static bool read_skeleton(mwi_usd_importer *im, const mwi_usd_prim *prim,
                          mwi_usd_skeleton *skeleton) {
    mwi_job *job = im->job;
    const size_t count = mwi_usd_text_count(mwi_usd_value_of(prim, "joints"));
    if (count > MOST_JOINTS) {
        return mwi_fail(job, MW_ERROR_LIMIT, "%s has %zu joints, and the limit is %d",
                        mwi_usd_show(prim->path).text, count, MOST_JOINTS);
    }
    if (count == 0 || !mwi_usd_budget(job, prim, count, sizeof(mwi_usd_joint))) {
        return mwi_ok(job);
    }
    skeleton->joint_count = count;
    skeleton->joints = mwi_arena_alloc(job, im->arena, count, sizeof *skeleton->joints);
    skeleton->order = mwi_arena_alloc(job, im->arena, count, sizeof *skeleton->order);
    mwi_map by_text = {0};
    const bool read = skeleton->joints != NULL && skeleton->order != NULL &&
                      read_paths(job, prim, skeleton, &by_text) &&
                      link_joints(job, skeleton, &by_text) && read_poses(job, prim, skeleton);
    mwi_map_free(job->ctx, &by_text);
    return read;
}

const mwi_usd_skeleton *mwi_usd_provide_skeleton(mwi_usd_importer *im, const mwi_usd_prim *prim) {
    mwi_usd_deformers *all = mwi_usd_deformers_of(im);
    if (all == NULL) {
        return NULL;
    }
    mwi_usd_skeleton *skeleton = mwi_usd_find_record(&all->skeletons, prim->original->index);
    if (skeleton == NULL) {
        skeleton = mwi_usd_add_record(im, &all->skeletons, prim->original->index, sizeof *skeleton);
        return skeleton != NULL && read_skeleton(im, prim, skeleton) ? skeleton : NULL;
    }
    return skeleton;
}

/* ---- The animation ---- */

enum {
    PART_COUNT = 3
};

static const struct {
    const char *name;
    size_t width;
} parts[PART_COUNT] = {{"translations", 3}, {"rotations", 4}, {"scales", 3}};

typedef struct motion {
    const mwi_usd_prim *prim;
    const mwi_usd_value *joints;
    size_t count; /* of the animation's joints */
    mwi_usd_attribute attributes[PART_COUNT];
    mwi_usd_times times;
    mw_index *tracks;         /* for each of the skeleton's joints: the animation's, or MW_NONE */
    mw_transform *transforms; /* for each of the animation's joints, one for each time */
} motion;

/* USD uses a sample only if all three parts are complete. */
static bool is_complete(const motion *work, double time) {
    bool complete = true;
    for (size_t i = 0; i < PART_COUNT; i++) {
        const mwi_usd_value *value = mwi_usd_bracket_at(&work->attributes[i], time).before;
        complete &= mwi_usd_element_count(value, parts[i].width) == work->count;
    }
    return complete;
}

static void sample_joints(mwi_usd_importer *im, const motion *work, size_t key, double *numbers) {
    double *arrays[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++) {
        arrays[i] = numbers + 4 * i * work->count;
        if (!mwi_usd_read_finite(im->job, work->prim, parts[i].name,
                                 mwi_usd_bracket_at(&work->attributes[i], work->times.items[key]),
                                 arrays[i])) {
            return;
        }
    }
    for (size_t i = 0; i < work->count; i++) {
        work->transforms[i * work->times.count + key] =
            mwi_usd_convert_transform(im, arrays[0] + 3 * i, arrays[1] + 4 * i, arrays[2] + 3 * i);
    }
}

static void sample_rest(const mwi_usd_importer *im, const mwi_usd_skeleton *skeleton,
                        const motion *work, size_t key) {
    mwi_warn(
        im->job, "channel-dropped",
        "%s lacks a translation, a rotation or a scale for some of its %zu joints, so all rest",
        mwi_usd_show(work->prim->path).text, work->count);
    for (size_t i = 0; i < work->count; i++) {
        const mw_index joint = mwi_usd_find_joint(skeleton, work->joints->texts[i]);
        if (joint != MW_NONE) {
            const mwi_matrix rest = mwi_usd_convert(im, &skeleton->joints[joint].rest);
            work->transforms[i * work->times.count + key] = mwi_matrix_decompose(&rest);
        }
    }
}

static bool find_tracks(mwi_job *job, const mwi_usd_skeleton *skeleton, motion *work) {
    work->tracks = mwi_alloc(job, skeleton->joint_count, sizeof *work->tracks);
    if (work->tracks == NULL) {
        return false;
    }
    memset(work->tracks, 0xff, skeleton->joint_count * sizeof *work->tracks);
    for (mw_index i = 0; i < work->count; i++) {
        const mw_index joint = mwi_usd_find_joint(skeleton, work->joints->texts[i]);
        if (joint != MW_NONE) {
            work->tracks[joint] = i;
        }
    }
    return true;
}

static bool read_motion(mwi_usd_importer *im, const mwi_usd_skeleton *skeleton, motion *work) {
    mwi_job *job = im->job;
    bool authored = false;
    for (size_t i = 0; i < PART_COUNT; i++) {
        work->attributes[i] = mwi_usd_attribute_of(work->prim, parts[i].name);
        mwi_usd_times_add(im, &work->times, &work->attributes[i]);
        authored |= work->attributes[i].value != NULL || work->attributes[i].sample_count > 0;
    }
    work->joints = mwi_usd_value_of(work->prim, "joints");
    work->count = authored ? mwi_usd_text_count(work->joints) : 0;
    if (!mwi_usd_times_finish(im, &work->times)) {
        return false;
    }
    const size_t total = mwi_size_product(work->count, work->times.count);
    if (!mwi_usd_budget(job, work->prim, total, sizeof(mw_transform)) ||
        !find_tracks(job, skeleton, work)) {
        return false;
    }
    work->transforms = mwi_alloc(job, total, sizeof *work->transforms);
    double *numbers = mwi_alloc(job, work->count, sizeof(double[4 * PART_COUNT]));
    for (size_t key = 0; work->count > 0 && key < work->times.count && mwi_ok(job); key++) {
        if (is_complete(work, work->times.items[key])) {
            sample_joints(im, work, key, numbers);
        } else {
            sample_rest(im, skeleton, work, key);
        }
    }
    mwi_free(job->ctx, numbers);
    return mwi_ok(job);
}

/* ---- Nodes ---- */

static mw_index add_joint(mwi_usd_importer *im, const mwi_usd_joint *joint, mw_index parent,
                          const motion *work, mw_index track) {
    if (track == MW_NONE) {
        const mwi_matrix rest = mwi_usd_convert(im, &joint->rest);
        const mwi_usd_times start = {.items = &im->start, .count = 1};
        return mwi_usd_add_moving_node(im, parent, joint->name, &start, &rest);
    }
    const mw_index node = mwi_usd_add_node(im, parent, joint->name);
    if (node != MW_NONE) {
        mwi_usd_key_transforms(im, node, work->times.items,
                               work->transforms + track * work->times.count, work->times.count);
    }
    return node;
}

static bool bake_joints(mwi_usd_importer *im, const mwi_usd_skeleton *skeleton,
                        const mwi_usd_prim *animation, const mwi_usd_rig *rig) {
    motion work = {.prim = animation};
    const bool read = read_motion(im, skeleton, &work);
    for (size_t i = 0; read && i < skeleton->joint_count && mwi_ok(im->job); i++) {
        const size_t index = (uint32_t)skeleton->order[i];
        const mwi_usd_joint *joint = &skeleton->joints[index];
        const mw_index parent = joint->parent != MW_NONE ? rig->nodes[joint->parent] : rig->root;
        rig->nodes[index] = add_joint(im, joint, parent, &work, work.tracks[index]);
    }
    mwi_free(im->job->ctx, work.times.items);
    mwi_free(im->job->ctx, work.tracks);
    mwi_free(im->job->ctx, work.transforms);
    return mwi_ok(im->job);
}

/* The nodes and channels of the first rig that played an animation. A crowd copies them, and so
 * shares their keys. */
typedef struct baked_joints {
    const mwi_usd_rig *rig;
    mw_index first_node;
    mw_index end_node;
    size_t first_channel;
    size_t end_channel;
} baked_joints;

static bool copy_joints(mwi_usd_importer *im, const baked_joints *baked, size_t joint_count,
                        const mwi_usd_rig *rig) {
    const mw_index shift = (mw_index)im->scene->nodes.count - baked->first_node;
    for (mw_index i = baked->first_node; i < baked->end_node; i++) {
        const mw_index parent = im->scene->nodes.items[i].parent;
        if (mwi_usd_add_node(im, parent == baked->rig->root ? rig->root : parent + shift, NULL) ==
            MW_NONE) {
            return false;
        }
        mw_node *nodes = im->scene->nodes.items;
        nodes[i + shift].name = nodes[i].name;
        nodes[i + shift].transform = nodes[i].transform;
        nodes[i + shift].matrix = nodes[i].matrix;
    }
    for (size_t i = 0; i < joint_count; i++) {
        rig->nodes[i] = baked->rig->nodes[i] + shift;
    }
    for (size_t i = baked->first_channel; i < baked->end_channel && mwi_ok(im->job); i++) {
        mwi_usd_repeat_channel(im, rig->prim, i, im->clip.channels[i].node + shift);
    }
    return mwi_ok(im->job);
}

static bool add_joints(mwi_usd_importer *im, const mwi_usd_skeleton *skeleton, mwi_usd_rig *rig) {
    const mwi_usd_prim *animation = mwi_usd_bound_animation(im, rig->prim);
    const uint64_t key = mwi_usd_mix_prim(mwi_usd_mix_prim(1, rig->prim), animation);
    rig->nodes = mwi_usd_budget(im->job, rig->prim, skeleton->joint_count, 2 * sizeof(mw_node))
                     ? mwi_arena_alloc(im->job, im->arena, skeleton->joint_count, sizeof(mw_index))
                     : NULL;
    if (rig->nodes == NULL) {
        return false;
    }
    baked_joints *baked = mwi_usd_find_record(&im->deformers->joint_motions, key);
    if (baked != NULL) {
        return copy_joints(im, baked, skeleton->joint_count, rig);
    }
    baked = mwi_usd_add_record(im, &im->deformers->joint_motions, key, sizeof *baked);
    if (baked == NULL) {
        return false;
    }
    *baked = (baked_joints){.rig = rig,
                            .first_node = (mw_index)im->scene->nodes.count,
                            .first_channel = im->clip.channel_count};
    bake_joints(im, skeleton, animation, rig);
    baked->end_node = (mw_index)im->scene->nodes.count;
    baked->end_channel = im->clip.channel_count;
    return mwi_ok(im->job);
}

/* A skeleton that is hidden in a prototype, or is not drawn at all, still moves its meshes. */
static mw_index provide_node(mwi_usd_importer *im, const mwi_usd_prim *prim) {
    if (prim->parent == NULL) {
        return MW_NONE;
    }
    const mw_index own = mwi_usd_object_of(im, prim)->node;
    if (own != MW_NONE) {
        return own;
    }
    const mw_index parent =
        mwi_usd_resets_xform_stack(prim) ? MW_NONE : provide_node(im, prim->parent);
    return mwi_ok(im->job)
               ? mwi_usd_object_of(im, prim)->node = mwi_usd_add_prim_node(im, prim, parent)
               : MW_NONE;
}

mwi_usd_rig *mwi_usd_provide_rig(mwi_usd_importer *im, const mwi_usd_prim *prim) {
    const mwi_usd_skeleton *skeleton = mwi_usd_provide_skeleton(im, prim);
    const mw_index root = skeleton != NULL ? provide_node(im, prim) : MW_NONE;
    if (root == MW_NONE) {
        return NULL;
    }
    mwi_usd_rig *rig = mwi_usd_find_record(&im->deformers->rigs, root);
    if (rig != NULL) {
        return rig;
    }
    rig = mwi_usd_add_record(im, &im->deformers->rigs, root, sizeof *rig);
    if (rig == NULL) {
        return NULL;
    }
    *rig = (mwi_usd_rig){.prim = prim, .root = root};
    memset(rig->skins, 0xff, sizeof rig->skins);
    return skeleton->joint_count == 0 || add_joints(im, skeleton, rig) ? rig : NULL;
}

bool mwi_usd_add_skeleton(mwi_usd_importer *im, const mwi_usd_prim *skeleton) {
    const mwi_usd_prim *bound = mwi_usd_bound_animation(im, skeleton);
    for (const mwi_usd_prim *at = skeleton->first_child; at != NULL; at = at->next_sibling) {
        if (at != bound && mwi_usd_is_a(at, "SkelAnimation")) {
            mwi_warn(im->job, "channel-dropped", "%s is not its skeleton's skel:animationSource",
                     mwi_usd_show(at->path).text);
        }
    }
    return mwi_usd_provide_rig(im, skeleton) != NULL;
}
