#include "scene/matching.h"

#include "base/map.h"
#include "base/names.h"
#include "base/text.h"
#include "scene/nodes.h"

typedef struct matcher {
    mwi_job *job;
    mw_scene *ours;
    mw_scene *theirs;
    mwi_matching *found;
    bool *taken; /* for each of ours */
} matcher;

/* Tools that allow no colon in a name turn "mixamorig1:Hips" into "mixamorig1_Hips" or
 * "mixamorig1Hips". */
static const char *without_mixamo_prefix(const char *name) {
    static const char prefix[] = "mixamorig";
    if (!mwi_starts_with(name, prefix)) {
        return name;
    }
    const char *rest = name + strlen(prefix);
    rest += strspn(rest, "0123456789");
    rest += *rest == '_' || *rest == '.' || *rest == ' ';
    return *rest != '\0' ? rest : name;
}

const char *mwi_bare_name(const char *name) {
    const char *bare = name;
    for (const char *at = name; *at != '\0'; at++) {
        bare = *at == ':' || *at == '|' ? at + 1 : bare;
    }
    return without_mixamo_prefix(bare);
}

static const char *node_name(const mw_scene *scene, mw_index node, bool bare) {
    const char *name = mwi_name_or_empty(scene->nodes.items[node].name);
    return bare ? mwi_bare_name(name) : name;
}

mw_index mwi_node_outer_part(const mw_scene *scene, mw_index node) {
    const mw_index parent = scene->nodes.items[node].parent;
    const char *name = node_name(scene, node, false);
    if (parent == MW_NONE || !mwi_starts_with(node_name(scene, parent, false), name)) {
        return MW_NONE;
    }
    const char *suffix = node_name(scene, parent, false) + strlen(name);
    return strcmp(suffix, "_unscale") == 0 || strcmp(suffix, "_shear") == 0 ? parent : MW_NONE;
}

/* Matches what is still unmatched, each of our nodes at most once. Joints win among equal names. */
static bool match_names(matcher *work, bool bare) {
    const bool *is_joint = work->found->is_joint;
    mw_index *matches = work->found->matches;
    mwi_map by_name = {0};
    for (mw_index i = 0; i < work->ours->nodes.count && mwi_ok(work->job); i++) {
        const char *name = node_name(work->ours, i, bare);
        const uint64_t hash = mwi_name_hash(name);
        const mw_index earlier = mwi_map_get(&by_name, hash);
        if (name[0] != '\0' && !work->taken[i] &&
            (earlier == MW_NONE || (is_joint[i] && !is_joint[earlier]))) {
            mwi_map_set(work->job, &by_name, hash, i);
        }
    }
    for (mw_index i = 0; i < work->theirs->nodes.count; i++) {
        const char *name = node_name(work->theirs, i, bare);
        const mw_index ours = mwi_map_get(&by_name, mwi_name_hash(name));
        if (matches[i] == MW_NONE && ours != MW_NONE && !work->taken[ours] &&
            mwi_names_alike(name, node_name(work->ours, ours, bare))) {
            matches[i] = ours;
            work->taken[ours] = true;
        }
    }
    mwi_map_free(work->job->ctx, &by_name);
    return mwi_ok(work->job);
}

static mw_index ensure_outer_part(mwi_job *job, mw_scene *scene, mw_index node) {
    const mw_index known = mwi_node_outer_part(scene, node);
    const mw_index added = known == MW_NONE ? mwi_node_insert_parent(job, scene, node) : MW_NONE;
    if (added == MW_NONE) {
        return known;
    }
    mwi_node_name_helper(job, scene, added, node, "unscale");
    return added;
}

static bool match_outer_parts(const matcher *work) {
    mw_index *matches = work->found->matches;
    const size_t count = work->theirs->nodes.count;
    for (mw_index i = 0; i < count && mwi_ok(work->job); i++) {
        if (matches[i] == MW_NONE || (mwi_node_outer_part(work->theirs, i) == MW_NONE &&
                                      mwi_node_outer_part(work->ours, matches[i]) == MW_NONE)) {
            continue;
        }
        const mw_index our_part = ensure_outer_part(work->job, work->ours, matches[i]);
        const mw_index their_part = ensure_outer_part(work->job, work->theirs, i);
        if (mwi_ok(work->job)) {
            matches[their_part] = our_part;
            work->found->is_joint[our_part] |= work->found->is_joint[matches[i]];
        }
    }
    return mwi_ok(work->job);
}

bool mwi_match_nodes(mwi_job *job, mw_scene *ours, mw_scene *theirs, mwi_matching *found) {
    /* Each match adds at most one node to either scene. */
    const size_t their_room = 2 * theirs->nodes.count;
    found->matches = mwi_alloc(job, their_room, sizeof(mw_index));
    found->is_joint = mwi_alloc_zeroed(job, ours->nodes.count + theirs->nodes.count, sizeof(bool));
    matcher work = {job, ours, theirs, found,
                    mwi_alloc_zeroed(job, ours->nodes.count, sizeof(bool))};
    bool matched = found->matches != NULL && found->is_joint != NULL && work.taken != NULL;
    if (matched) {
        memset(found->matches, 0xff, their_room * sizeof(mw_index));
        for (size_t i = 0; i < ours->skins.count; i++) {
            for (size_t k = 0; k < ours->skins.items[i].joint_count; k++) {
                found->is_joint[ours->skins.items[i].joints[k]] = true;
            }
        }
        matched = match_names(&work, false) && match_names(&work, true) && match_outer_parts(&work);
    }
    mwi_free(job->ctx, work.taken);
    return matched;
}

void mwi_matching_free(const mw_context *ctx, mwi_matching *found) {
    mwi_free(ctx, found->matches);
    mwi_free(ctx, found->is_joint);
    *found = (mwi_matching){0};
}
