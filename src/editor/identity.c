/* Following nodes, clips and morph targets through an edit.
 *
 * Steps remove, add and reorder nodes, but a node that stays keeps the pointer to its name. So each
 * gets a name at an address of its own, as a tag. One with no name has an empty one meanwhile. */
#include "base/names.h"
#include "editor/editor.h"
#include "scene/nodes.h"

mw_scene *mwi_editor_tag_nodes(mwi_call *call) {
    mw_scene *scene = mwi_ok(call->job) ? mwi_scene_copy(call->job, mwi_current_scene(call)) : NULL;
    for (size_t i = 0; scene != NULL && i < scene->nodes.count; i++) {
        mw_node *node = &scene->nodes.items[i];
        node->name = mwi_arena_string(call->job, scene->arena, mwi_name_or_empty(node->name));
    }
    return scene;
}

/* Which node became which. Either list has MW_NONE for a node with no partner. */
typedef struct pairing {
    const mw_scene *before;
    mw_scene *after;
    mw_index *new_of;
    mw_index *old_of;
} pairing;

static void pair(const pairing *nodes, mw_index old, mw_index new) {
    if (old != MW_NONE && nodes->new_of[old] == MW_NONE && nodes->old_of[new] == MW_NONE) {
        nodes->new_of[old] = new;
        nodes->old_of[new] = old;
    }
}

static void pair_by_tag(mwi_job *job, const pairing *nodes, const mw_scene *tagged) {
    mwi_map tags = {0};
    for (mw_index i = 0; i < tagged->nodes.count; i++) {
        mwi_map_set(job, &tags, mwi_pointer_key(tagged->nodes.items[i].name), i);
    }
    for (mw_index i = 0; i < nodes->after->nodes.count; i++) {
        mw_node *node = &nodes->after->nodes.items[i];
        const mw_index old = mwi_map_get(&tags, mwi_pointer_key(node->name));
        pair(nodes, old, i);
        if (old != MW_NONE && nodes->before->nodes.items[old].name == NULL) {
            node->name = NULL;
        }
    }
    mwi_map_free(job->ctx, &tags);
}

/* Binding makes new joints with the old ones' names, and renaming leaves a node in its place. */
static void pair_the_rest(mwi_job *job, const pairing *nodes) {
    mwi_names names = {0};
    for (mw_index i = 0; i < nodes->before->nodes.count; i++) {
        if (nodes->new_of[i] == MW_NONE) {
            mwi_names_add(job, &names, nodes->before->nodes.items[i].name, i);
        }
    }
    bool keeps_places = nodes->after->nodes.count >= nodes->before->nodes.count;
    for (mw_index i = 0; i < nodes->after->nodes.count; i++) {
        pair(nodes, mwi_names_get(&names, nodes->after->nodes.items[i].name), i);
        keeps_places &= nodes->old_of[i] == i || nodes->old_of[i] == MW_NONE;
    }
    for (mw_index i = 0; keeps_places && i < nodes->before->nodes.count; i++) {
        if (nodes->before->nodes.items[i].geometry == nodes->after->nodes.items[i].geometry) {
            pair(nodes, i, i);
        }
    }
    mwi_names_free(job->ctx, &names);
}

static mw_index *unpaired(mwi_call *call, const mw_scene *scene) {
    mw_index *list = mwi_arena_alloc(call->job, call->arena, scene->nodes.count + 1, sizeof *list);
    for (size_t i = 0; list != NULL && i < scene->nodes.count; i++) {
        list[i] = MW_NONE;
    }
    return list;
}

static void follow_ids(mwi_call *call, const pairing *nodes, mwi_version *next) {
    const size_t count = nodes->after->nodes.count;
    uint32_t *ids = mwi_arena_alloc(call->job, call->arena, count + 1, sizeof *ids);
    for (size_t i = 0; ids != NULL && i < count; i++) {
        const mw_index old = nodes->old_of[i];
        ids[i] = old != MW_NONE ? next->node_ids[old] : ++next->last_node_id;
    }
    next->node_ids = ids;
}

static double world_scale(const mw_scene *scene, mw_index node) {
    const mwi_matrix world = mwi_node_world(scene, node);
    return cbrt(fabs(mwi_matrix_determinant(&world)));
}

/* A drag is in its node's own units, which change when a scale is baked into the model. */
static void follow_bones(mwi_call *call, const mwi_renumbering *change, mwi_version *next) {
    mwi_dragged_bone *bones =
        mwi_arena_alloc(call->job, call->arena, next->bone_count + 1, sizeof *bones);
    const double scale = cbrt(fabs(mwi_matrix_determinant(&change->moved)));
    size_t count = 0;
    for (size_t i = 0; bones != NULL && i < next->bone_count; i++) {
        const mw_index old = next->bones[i].node;
        if (change->nodes[old] == MW_NONE) {
            continue;
        }
        mwi_dragged_bone *bone = &bones[count++];
        *bone = (mwi_dragged_bone){change->nodes[old], next->bones[i].transform};
        const double factor =
            scale * world_scale(change->before, old) / world_scale(change->after, bone->node);
        for (size_t axis = 0; isnormal(factor) && axis < 3; axis++) {
            bone->transform.translation[axis] *= factor;
        }
    }
    next->bones = bones;
    next->bone_count = count;
}

static size_t find_morph(const mwi_listed_morph *morphs, size_t count, const char *name) {
    size_t i = 0;
    while (i < count && !mwi_names_alike(morphs[i].name, name)) {
        i++;
    }
    return i;
}

/* A target that was renamed keeps its place in the list. */
static void follow_morphs(mwi_call *call, const mwi_renumbering *change, mwi_version *next) {
    size_t old_count = 0;
    size_t new_count = 0;
    const mwi_listed_morph *old = mwi_list_morphs(call, change->before, &old_count);
    const mwi_listed_morph *new = mwi_list_morphs(call, change->after, &new_count);
    mwi_morph_override *morphs =
        mwi_arena_alloc(call->job, call->arena, next->morph_count + 1, sizeof *morphs);
    size_t count = 0;
    for (size_t i = 0; morphs != NULL && i < next->morph_count; i++) {
        size_t place = find_morph(new, new_count, next->morphs[i].name);
        if (place == new_count && old_count == new_count) {
            place = find_morph(old, old_count, next->morphs[i].name);
        }
        if (place < new_count) {
            morphs[count++] = (mwi_morph_override){new[place].name, next->morphs[i].weight};
        }
    }
    next->morphs = morphs;
    next->morph_count = count;
}

void mwi_editor_follow(mwi_call *call, const mw_scene *tagged, const mwi_matrix *moved,
                       mwi_version *next) {
    const mw_scene *before = mwi_current_scene(call);
    const pairing nodes = {before, next->scene, unpaired(call, before),
                           unpaired(call, next->scene)};
    if (nodes.new_of == NULL || nodes.old_of == NULL || !mwi_ok(call->job)) {
        return;
    }
    pair_by_tag(call->job, &nodes, tagged);
    pair_the_rest(call->job, &nodes);
    const mwi_renumbering change = {before, next->scene, nodes.new_of, *moved};
    follow_ids(call, &nodes, next);
    follow_bones(call, &change, next);
    follow_morphs(call, &change, next);
    mwi_renumber_parts(call, &change, next);
}

/* Copies of a scene share the name of a clip, and its keys. */
static bool is_same_clip(const mw_clip *a, const mw_clip *b) {
    return (a->name != NULL && a->name == b->name) ||
           (a->name == b->name && a->curve_count > 0 && b->curve_count > 0 &&
            a->curves[0].values == b->curves[0].values);
}

mw_index mwi_follow_clip(const mw_scene *before, const mw_scene *after, mw_index clip) {
    const mw_clip *old = mw_scene_clip(before, clip);
    if (old == NULL ||
        (clip < after->clips.count && is_same_clip(old, &after->clips.items[clip]))) {
        return old != NULL ? clip : MW_NONE;
    }
    for (mw_index i = 0; i < after->clips.count; i++) {
        if (is_same_clip(old, &after->clips.items[i])) {
            return i;
        }
    }
    const mw_index named = mw_scene_find(after, MW_CLIPS, old->name);
    return named == MW_NONE && before->clips.count == after->clips.count ? clip : named;
}
