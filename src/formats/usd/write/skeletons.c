/* Skins and morph targets as UsdSkel. A glTF joint is any node, while a Skeleton is a closed tree
 * with one bind pose. So skins that agree on their joints' bind poses are gathered into a skeleton,
 * which takes in the nodes between them and hangs from the node above them all: its anchor. Each is
 * written as a SkelRoot that holds the Skeleton, its SkelAnimation and the meshes. */
#include "formats/usd/write/exporter.h"

#include "scene/pose_iterator.h"

#include <stdlib.h>

#define BIND_TOLERANCE 1e-5 /* relative, since bind matrices were floats */
#define REST_TOLERANCE 1e-5 /* of a still joint's shear, and of its scale as a half */

typedef struct joint {
    mw_index node; /* MW_NONE for the one joint that morph targets alone need */
    size_t order;
    bool is_bound;
    mwi_matrix bind; /* to the world */
} joint;

typedef struct skeleton {
    const char *name;
    mw_index anchor; /* or MW_NONE */
    bool is_instanced;
    joint *joints; /* in the arena, as is the next */
    size_t joint_count;
    mw_index *members; /* the nodes whose meshes it moves */
    size_t member_count;
} skeleton;

typedef struct binding {
    mw_index skeleton;
    mwi_matrix geometry_bind;
} binding;

typedef struct mwi_usdw_skins {
    skeleton *skeletons;
    size_t count;
    binding *bindings;     /* for each skinned node */
    mw_index *last_users;  /* for each skin: a node that has its binding, or MW_NONE */
    mw_index *node_owners; /* for each node: the last skeleton to have it as a joint */
    uint32_t *node_joints; /* and its place there */
} mwi_usdw_skins;

bool mwi_usdw_part_is_skinned(const mw_node *node, const mw_part *part) {
    return node->skin != MW_NONE && mwi_mesh_array(part->mesh, MW_JOINTS, 0) != NULL;
}

static mw_index parent_of(const mwi_usdw_exporter *ex, mw_index node) {
    return ex->scene->nodes.items[node].parent;
}

static joint *add_joint(mwi_usdw_exporter *ex, mw_index owner, mw_index node) {
    skeleton *s = &ex->skins->skeletons[owner];
    joint *added = MWI_APPEND(ex->job, ex->document->arena, s->joints, s->joint_count);
    if (added != NULL) {
        *added = (joint){.node = node, .order = ex->nodes[node].order};
        ex->nodes[node].in_skeleton = true;
        ex->skins->node_owners[node] = owner;
        ex->skins->node_joints[node] = (uint32_t)s->joint_count - 1;
    }
    return added;
}

static bool nearly_equal(const mwi_matrix *a, const mwi_matrix *b, double length) {
    const double stretch = mwi_matrix_stretch(a);
    for (size_t i = 0; i < 4; i++) {
        const mwi_vec3 gap = mwi_sub(mwi_matrix_column(a, i), mwi_matrix_column(b, i));
        if (mwi_length(gap) > BIND_TOLERANCE * (i < 3 ? stretch : length)) {
            return false;
        }
    }
    return true;
}

/* A skin can join a skeleton if one matrix takes its mesh to the bind pose by way of every joint
 * that they share. A joint that was last bound by another skeleton rules it out. */
static bool can_join(const mwi_usdw_exporter *ex, const mw_skin *skin, binding *result) {
    const mwi_usdw_skins *skins = ex->skins;
    bool shares = false;
    for (size_t i = 0; i < skin->joint_count; i++) {
        const mw_index owner = skins->node_owners[skin->joints[i]];
        if (owner == MW_NONE) {
            continue;
        }
        if (owner != result->skeleton) {
            return false;
        }
        const mwi_matrix *bind =
            &skins->skeletons[owner].joints[skins->node_joints[skin->joints[i]]].bind;
        const mwi_matrix inverse = mwi_skin_inverse_bind(ex->job->ctx, skin, i);
        const mwi_matrix to_pose = mwi_matrix_multiply(bind, &inverse);
        if (!shares) {
            result->geometry_bind = to_pose;
        } else if (!nearly_equal(&result->geometry_bind, &to_pose,
                                 mwi_length(mwi_matrix_column(bind, 3)))) {
            return false;
        }
        shares = true;
    }
    return !skins->skeletons[result->skeleton].is_instanced;
}

/* The skeleton of one of the skin's joints, or else of a node above them. */
static mw_index find_candidate(const mwi_usdw_exporter *ex, const mw_skin *skin) {
    mw_index found = MW_NONE;
    for (size_t i = 0; i < skin->joint_count && found == MW_NONE; i++) {
        found = ex->skins->node_owners[skin->joints[i]];
    }
    for (mw_index at = skin->joints[0]; at != MW_NONE && found == MW_NONE; at = parent_of(ex, at)) {
        found = ex->skins->node_owners[at];
    }
    return found;
}

static void add_bound_joints(mwi_usdw_exporter *ex, const mw_skin *skin, const binding *bound) {
    for (size_t i = 0; i < skin->joint_count && mwi_ok(ex->job); i++) {
        if (ex->skins->node_owners[skin->joints[i]] == bound->skeleton) {
            continue;
        }
        const mwi_matrix inverse = mwi_skin_inverse_bind(ex->job->ctx, skin, i);
        mwi_matrix bind;
        if (!mwi_matrix_invert(&inverse, &bind)) {
            mwi_warn(ex->job, "skin-approximated",
                     "joint \"%s\" has a singular inverse bind matrix, which USD cannot hold",
                     mwi_name_or_empty(ex->scene->nodes.items[skin->joints[i]].name));
            bind = mwi_matrix_identity();
        }
        joint *added = add_joint(ex, bound->skeleton, skin->joints[i]);
        if (added != NULL) {
            added->is_bound = true;
            added->bind = mwi_matrix_multiply(&bound->geometry_bind, &bind);
        }
    }
}

/* A node with GPU instances has a skeleton to itself, since that is repeated for each. */
static binding bind_skin(mwi_usdw_exporter *ex, const mw_skin *skin, bool instanced) {
    mwi_usdw_skins *skins = ex->skins;
    binding bound = {instanced ? MW_NONE : find_candidate(ex, skin), mwi_matrix_identity()};
    if (bound.skeleton == MW_NONE || !can_join(ex, skin, &bound)) {
        bound = (binding){(mw_index)skins->count++, mwi_matrix_identity()};
        skins->skeletons[bound.skeleton] =
            (skeleton){.name = skin->name, .is_instanced = instanced};
    }
    add_bound_joints(ex, skin, &bound);
    return bound;
}

static void add_member(mwi_usdw_exporter *ex, mw_index index) {
    mwi_usdw_skins *skins = ex->skins;
    const mw_node *node = &ex->scene->nodes.items[index];
    const bool instanced = node->instance_count > 0;
    const mw_index user = instanced ? MW_NONE : skins->last_users[node->skin];
    skins->bindings[index] = user != MW_NONE
                                 ? skins->bindings[user]
                                 : bind_skin(ex, &ex->scene->skins.items[node->skin], instanced);
    skins->last_users[node->skin] = instanced ? skins->last_users[node->skin] : index;
    skeleton *s = &skins->skeletons[skins->bindings[index].skeleton];
    mw_index *member = MWI_APPEND(ex->job, ex->document->arena, s->members, s->member_count);
    if (member != NULL) {
        *member = index;
    }
}

/* MW_NONE if they are in different trees. */
static mw_index common_ancestor(const mwi_usdw_exporter *ex, mw_index a, mw_index b) {
    while (a != b && a != MW_NONE && b != MW_NONE) {
        mw_index *deeper = ex->nodes[a].depth > ex->nodes[b].depth ? &a : &b;
        *deeper = parent_of(ex, *deeper);
    }
    return a == b ? a : MW_NONE;
}

/* An anchor that is hidden would hide the meshes, which in glTF it need not. */
static mw_index find_anchor(const mwi_usdw_exporter *ex, const skeleton *s) {
    mw_index top = s->is_instanced ? MW_NONE : s->joints[0].node;
    for (size_t i = 1; i < s->joint_count; i++) {
        top = common_ancestor(ex, top, s->joints[i].node);
    }
    mw_index anchor = top != MW_NONE ? parent_of(ex, top) : MW_NONE;
    while (anchor != MW_NONE && (ex->nodes[anchor].may_hide || !ex->nodes[anchor].shown)) {
        anchor = parent_of(ex, anchor);
    }
    return anchor;
}

static void own_joints(const mwi_usdw_exporter *ex, mw_index owner) {
    const skeleton *s = &ex->skins->skeletons[owner];
    for (uint32_t i = 0; i < s->joint_count; i++) {
        ex->skins->node_owners[s->joints[i].node] = owner;
        ex->skins->node_joints[s->joints[i].node] = i;
    }
}

static int compare_joints(const void *a, const void *b) {
    const size_t first = ((const joint *)a)->order;
    const size_t second = ((const joint *)b)->order;
    return (first > second) - (first < second);
}

/* Adds the nodes up to the anchor, and the empty ones at the ends of bones. */
static void complete_skeleton(mwi_usdw_exporter *ex, mw_index owner) {
    const mw_node *nodes = ex->scene->nodes.items;
    skeleton *s = &ex->skins->skeletons[owner];
    s->anchor = find_anchor(ex, s);
    if (s->anchor != MW_NONE) {
        ex->nodes[s->anchor].has_children = true;
    }
    own_joints(ex, owner);
    for (size_t i = 0; i < s->joint_count && mwi_ok(ex->job); i++) {
        const mw_node *node = &nodes[s->joints[i].node];
        if (node->parent != s->anchor && ex->skins->node_owners[node->parent] != owner) {
            add_joint(ex, owner, node->parent);
        }
        for (mw_index at = node->first_child; at != MW_NONE; at = nodes[at].next_sibling) {
            if (!ex->nodes[at].in_skeleton && nodes[at].first_child == MW_NONE &&
                nodes[at].geometry == MW_NONE && nodes[at].camera == MW_NONE) {
                add_joint(ex, owner, at);
            }
        }
    }
    qsort(s->joints, s->joint_count, sizeof *s->joints, compare_joints);
}

static mw_index *allocate_none(mwi_usdw_exporter *ex, size_t count) {
    mw_index *indices = mwi_usdw_alloc(ex->document, count, sizeof *indices);
    return indices != NULL ? memset(indices, 0xff, count * sizeof *indices) : NULL;
}

void mwi_usdw_plan_skeletons(mwi_usdw_exporter *ex) {
    const mw_scene *scene = ex->scene;
    const size_t nodes = scene->skins.count > 0 ? scene->nodes.count : 0;
    mwi_usdw_skins *skins = ex->skins = mwi_usdw_alloc(ex->document, 1, sizeof *skins);
    if (skins == NULL) {
        return;
    }
    skins->skeletons = mwi_usdw_alloc(ex->document, nodes, sizeof *skins->skeletons);
    skins->bindings = mwi_usdw_alloc(ex->document, nodes, sizeof *skins->bindings);
    skins->last_users = allocate_none(ex, scene->skins.count);
    skins->node_owners = allocate_none(ex, nodes);
    skins->node_joints = allocate_none(ex, nodes);
    for (size_t i = 0; i < ex->shown.count && mwi_ok(ex->job); i++) {
        if (mwi_node_is_skinned(scene, &scene->nodes.items[ex->shown.items[i]])) {
            add_member(ex, ex->shown.items[i]);
        }
    }
    for (mw_index i = 0; i < skins->count && mwi_ok(ex->job); i++) {
        complete_skeleton(ex, i);
    }
}

/* Writing. */

static bool has_skin(const skeleton *s) {
    return s->joints[0].node != MW_NONE;
}

static void add_uniform(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const char *name,
                        mwi_usdw_type type, const void *values, size_t count) {
    mwi_usdw_make_uniform(mwi_usdw_add_attribute(ex->document, prim, name, type, values, count));
}

/* Returns the joints' paths. Their names are unique, as some readers match by the last one. */
static const char **add_joints(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const skeleton *s) {
    mwi_usdw_document *document = ex->document;
    const char **paths = mwi_usdw_alloc(document, s->joint_count, sizeof *paths);
    mwi_matrix *binds = mwi_usdw_alloc(document, s->joint_count, sizeof *binds);
    mwi_matrix *rests = mwi_usdw_alloc(document, s->joint_count, sizeof *rests);
    if (paths == NULL || binds == NULL || rests == NULL) {
        return NULL;
    }
    const mw_node lone = mwi_default_node();
    for (size_t i = 0; i < s->joint_count; i++) {
        const mw_node *node = has_skin(s) ? &ex->scene->nodes.items[s->joints[i].node] : &lone;
        paths[i] = mwi_usdw_identifier(document, paths, node->name, "Joint");
        binds[i] = rests[i] = mwi_node_matrix(node);
        if (node->parent != s->anchor) {
            const uint32_t above = ex->skins->node_joints[node->parent];
            paths[i] = mwi_usdw_format(document, "%s/%s", paths[above], paths[i]);
            binds[i] = mwi_matrix_multiply(&binds[above], &rests[i]);
        }
        if (s->joints[i].is_bound) {
            binds[i] = s->joints[i].bind;
        } else if (mwi_matrix_determinant(&binds[i]) == 0) {
            binds[i] = mwi_matrix_identity();
        }
    }
    add_uniform(ex, prim, "joints", MWI_USDW_TOKEN, paths, s->joint_count);
    add_uniform(ex, prim, "bindTransforms", MWI_USDW_MATRIX, binds, s->joint_count);
    add_uniform(ex, prim, "restTransforms", MWI_USDW_MATRIX, rests, s->joint_count);
    return paths;
}

/* An animation has no shear, and its scales are halves. A still joint that this would change is
 * left out of it, and so keeps its exact rest transform. */
static bool suits_animation(const mw_node *node, const mw_transform *rest) {
    const mwi_matrix matrix = mwi_node_matrix(node);
    bool suits = mwi_matrix_shear(&matrix, rest) <= REST_TOLERANCE;
    for (size_t i = 0; i < 3; i++) {
        const double scale = rest->scale[i];
        suits &= fabs(mwi_usdw_round_to_half(scale) - scale) <= REST_TOLERANCE * fabs(scale);
    }
    return suits;
}

static void animate_joints(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const skeleton *s,
                           const char *const *paths) {
    static const char *const names[] = {"translations", "rotations", "scales"};
    static const mwi_usdw_type types[] = {MWI_USDW_FLOAT3, MWI_USDW_QUAT, MWI_USDW_HALF3};
    static const mwi_usdw_node still;
    const size_t most = s->joint_count;
    const char **listed = mwi_usdw_alloc(ex->document, most, sizeof *listed);
    mw_transform *rests = mwi_usdw_alloc(ex->document, most, sizeof *rests);
    mwi_usdw_track *tracks = mwi_usdw_alloc(ex->document, most, 3 * sizeof *tracks);
    if (paths == NULL || listed == NULL || rests == NULL || tracks == NULL) {
        return;
    }
    const mw_node lone = mwi_default_node();
    size_t count = 0;
    for (size_t i = 0; i < most; i++) {
        const mw_index index = s->joints[i].node;
        const mw_node *node = has_skin(s) ? &ex->scene->nodes.items[index] : &lone;
        const mw_curve *const *curves =
            (has_skin(s) && node->matrix == NULL ? &ex->nodes[index] : &still)->curves;
        rests[i] = mwi_node_transform(node);
        if (curves[0] != NULL || curves[1] != NULL || curves[2] != NULL ||
            suits_animation(node, &rests[i])) {
            tracks[count] = (mwi_usdw_track){curves[MW_TRANSLATION], rests[i].translation, 3};
            tracks[most + count] = (mwi_usdw_track){curves[MW_ROTATION], rests[i].rotation, 4};
            tracks[2 * most + count] = (mwi_usdw_track){curves[MW_SCALE], rests[i].scale, 3};
            listed[count++] = paths[i];
        }
    }
    add_uniform(ex, prim, "joints", MWI_USDW_TOKEN, listed, count);
    for (size_t i = 0; i < MWI_COUNT(names); i++) {
        mwi_usdw_add_tracks(ex, prim, names[i], types[i], count, tracks + i * most, count);
    }
}

static size_t count_targets(const mwi_usdw_exporter *ex, mw_index node) {
    return mwi_node_target_count(ex->scene, &ex->scene->nodes.items[node]);
}

/* Returns the channels' names: those of each member's morph targets in turn. */
static const char **animate_shapes(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const skeleton *s) {
    size_t total = 0;
    for (size_t i = 0; i < s->member_count; i++) {
        total += count_targets(ex, s->members[i]);
    }
    const char **channels = mwi_usdw_alloc(ex->document, total, sizeof *channels);
    mwi_usdw_track *tracks = mwi_usdw_alloc(ex->document, s->member_count, sizeof *tracks);
    if (channels == NULL || tracks == NULL || total == 0) {
        return channels;
    }
    size_t track_count = 0;
    for (size_t i = 0, next = 0; i < s->member_count; i++) {
        const mw_index node = s->members[i];
        const mw_geometry *geometry =
            &ex->scene->geometries.items[ex->scene->nodes.items[node].geometry];
        for (size_t k = 0; k < geometry->target_count; k++) {
            const char *name = geometry->target_names != NULL ? geometry->target_names[k] : NULL;
            channels[next++] = mwi_usdw_identifier(ex->document, channels, name, "Shape");
        }
        if (geometry->target_count > 0) {
            tracks[track_count++] =
                (mwi_usdw_track){ex->nodes[node].curves[MW_MORPH_WEIGHTS],
                                 ex->pose->nodes[node].weights, geometry->target_count};
        }
    }
    add_uniform(ex, prim, "blendShapes", MWI_USDW_TOKEN, channels, total);
    mwi_usdw_add_tracks(ex, prim, "blendShapeWeights", MWI_USDW_FLOAT, total, tracks, track_count);
    return channels;
}

/* A mirror turns faces over: in glTF that of the mesh's node, and here that of the anchor. */
static bool is_reversed(const mwi_usdw_exporter *ex, const skeleton *s, mw_index node) {
    const bool anchor_mirrors =
        s->anchor != MW_NONE && mwi_matrix_determinant(&ex->pose->nodes[s->anchor].world) < 0;
    return has_skin(s) && mwi_pose_mirrors_skin(ex->pose, node) != anchor_mirrors;
}

static void add_member_parts(mwi_usdw_exporter *ex, const mwi_usdw_spec *skeleton_prim,
                             const skeleton *s, mw_index index, const char *const *channels) {
    const mw_node *node = &ex->scene->nodes.items[index];
    const mw_geometry *geometry = &ex->scene->geometries.items[node->geometry];
    const mw_skin *skin = has_skin(s) ? &ex->scene->skins.items[node->skin] : NULL;
    const char *name = skin != NULL && node->name != NULL ? node->name : geometry->name;
    uint32_t *joints =
        skin != NULL ? mwi_usdw_alloc(ex->document, skin->joint_count, sizeof *joints) : NULL;
    for (size_t i = 0; joints != NULL && i < skin->joint_count; i++) {
        joints[i] = ex->skins->node_joints[skin->joints[i]];
    }
    for (size_t i = 0; i < geometry->part_count && mwi_ok(ex->job); i++) {
        mw_part *part = &geometry->parts[i];
        if (mwi_usdw_part_is_skinned(node, part) != has_skin(s) ||
            !mwi_usdw_accept_part(ex, geometry, part)) {
            continue;
        }
        mwi_usdw_spec *prim =
            mwi_usdw_add_part(ex, skeleton_prim->parent, name, part, is_reversed(ex, s, index));
        mwi_matrix bind = mwi_matrix_translation(mwi_usdw_mesh_origin(part->mesh));
        if (skin != NULL) {
            bind = mwi_matrix_multiply(&ex->skins->bindings[index].geometry_bind, &bind);
            mwi_usdw_add_visibility(ex, prim, index, true);
        }
        prim->prim.binds_skeleton = true;
        mwi_usdw_add_relationship(ex->document, prim, "skel:skeleton", skeleton_prim);
        mwi_usdw_add_numbers(ex->document, prim, "primvars:skel:geomBindTransform", MWI_USDW_MATRIX,
                             bind.m);
        mwi_usdw_add_influences(ex, prim, part->mesh, skin, joints);
        if (part->mesh->targets.count > 0) {
            mwi_usdw_add_blend_shapes(ex, prim, part->mesh, channels);
        }
    }
}

static void add_skeleton(mwi_usdw_exporter *ex, mwi_usdw_spec *parent, const skeleton *s) {
    mwi_usdw_document *document = ex->document;
    mwi_usdw_spec *root = mwi_usdw_add_prim(document, parent, "SkelRoot", s->name);
    mwi_usdw_spec *prim = mwi_usdw_add_prim(document, root, "Skeleton", NULL);
    mwi_usdw_spec *animation = mwi_usdw_add_prim(document, prim, "SkelAnimation", NULL);
    prim->prim.binds_skeleton = true;
    mwi_usdw_add_relationship(document, prim, "skel:animationSource", animation);
    animate_joints(ex, animation, s, add_joints(ex, prim, s));
    const char *const *channels = animate_shapes(ex, animation, s);
    for (size_t i = 0; i < s->member_count && mwi_ok(ex->job); i++) {
        add_member_parts(ex, prim, s, s->members[i], channels);
        channels += count_targets(ex, s->members[i]);
    }
}

/* Only a skeleton can carry blend shapes' weights, so they get one with a single joint. */
void mwi_usdw_add_morphed_parts(mwi_usdw_exporter *ex, mwi_usdw_spec *parent, mw_index node) {
    const skeleton lone = {.anchor = MW_NONE,
                           .joints = &(joint){.node = MW_NONE},
                           .joint_count = 1,
                           .members = &node,
                           .member_count = 1};
    add_skeleton(ex, parent, &lone);
}

static mwi_usdw_spec *add_instances(mwi_usdw_exporter *ex, mw_index index) {
    const mw_node *node = &ex->scene->nodes.items[index];
    mwi_usdw_spec *prototype = mwi_usdw_add_prototype(ex, node->name);
    for (size_t i = 0; i < node->instance_count && mwi_ok(ex->job); i++) {
        const mwi_matrix placement = mwi_pose_placement(ex->pose, index, i);
        mwi_usdw_spec *prim =
            mwi_usdw_add_prim(ex->document, ex->document->root, "Xform", node->name);
        prim->prim.reference = prototype;
        mwi_usdw_add_matrix(ex, prim, &placement);
    }
    return prototype;
}

void mwi_usdw_add_skeletons(mwi_usdw_exporter *ex) {
    for (mw_index i = 0; mwi_ok(ex->job) && i < ex->skins->count; i++) {
        const skeleton *s = &ex->skins->skeletons[i];
        mwi_usdw_spec *anchor =
            s->anchor != MW_NONE ? ex->nodes[s->anchor].prim : ex->document->root;
        own_joints(ex, i);
        add_skeleton(ex, s->is_instanced ? add_instances(ex, s->members[0]) : anchor, s);
    }
}
