/* Choosing between copying keys, retargeting a humanoid, retargeting by names, and failing. */
#include "rig/retarget/retarget.h"

#include "base/names.h"
#include "base/text.h"

/* Whole names come first, and among them joints. */
static void index_names(mwi_job *job, const mwi_armature *rig, mwi_names *names) {
    for (size_t pass = 0; pass < 3; pass++) {
        for (mw_index i = 0; i < rig->scene->nodes.count && mwi_ok(job); i++) {
            const char *name = rig->scene->nodes.items[i].name;
            if (name != NULL && (pass > 0 || rig->nodes[i].is_joint)) {
                mwi_names_add(job, names, pass < 2 ? name : mwi_bare_name(name), i);
            }
        }
    }
}

static mw_index look_up(mwi_job *job, const mwi_names *names, const char *name, const char *owner,
                        const mw_bone_map *map) {
    mw_index node = mwi_names_match(names, name);
    node = node != MW_NONE ? node : mwi_names_match(names, mwi_bare_name(name));
    if (node == MW_NONE) {
        mwi_set_error(
            job, MW_ERROR_ARGUMENT,
            "%s names \"%.100s\", which is no node of %s; its pairs are \"SOURCE\": \"TARGET\"",
            map->file != NULL ? map->file : "the bone map", name, owner);
    }
    return node;
}

/* The middle of a spine is paired by place, so its labels stay. */
static bool is_landmark(mwi_human_bone label) {
    return label != MWI_HUMAN_BONES && label != MWI_SPINE && label != MWI_CHEST &&
           label != MWI_NECK;
}

/* The label comes from the rig that was recognised, and from ours if both were. */
static void share_label(mwi_retargeting *work, mw_index theirs, mw_index ours) {
    const mwi_human_bone our_label = work->ours.nodes[ours].label;
    const mwi_human_bone their_label = work->theirs.nodes[theirs].label;
    const bool is_ours =
        our_label != MWI_HUMAN_BONES && (work->ours.human.found || !work->theirs.human.found);
    const mwi_human_bone label = is_ours ? our_label : their_label;
    if (is_landmark(label)) {
        mwi_armature_set_label(&work->ours, label, ours);
        mwi_armature_set_label(&work->theirs, label, theirs);
    }
}

/* A node that the map drives is no longer matched by its name. */
static void drop_displaced(mwi_retargeting *work, const bool *is_target) {
    mw_index *matches = work->matching.matches;
    for (size_t i = 0; i < work->theirs.scene->nodes.count; i++) {
        if (!work->is_mapped[i] && matches[i] != MW_NONE && is_target[matches[i]]) {
            matches[i] = MW_NONE;
        }
    }
}

bool mwi_apply_bone_map(mwi_retargeting *work, const mw_bone_map *map) {
    mwi_job *job = work->job;
    mwi_names sources = {0};
    mwi_names targets = {0};
    bool *is_target = mwi_alloc_zeroed(job, work->scene->nodes.count, sizeof *is_target);
    index_names(job, &work->theirs, &sources);
    index_names(job, &work->ours, &targets);
    for (size_t i = 0; i < map->count && mwi_ok(job); i++) {
        const mw_bone_pair pair = map->pairs[i];
        const mw_index theirs = look_up(job, &sources, pair.source, "this file", map);
        const mw_index ours =
            pair.target != NULL ? look_up(job, &targets, pair.target, "the model", map) : MW_NONE;
        if (mwi_ok(job) && ours != MW_NONE && is_target[ours]) {
            mwi_set_error(job, MW_ERROR_ARGUMENT, "the bone map drives \"%.100s\" twice",
                          pair.target);
        }
        if (mwi_ok(job)) {
            work->matching.matches[theirs] = ours;
            work->is_mapped[theirs] = true;
        }
        if (mwi_ok(job) && ours != MW_NONE) {
            is_target[ours] = true;
            share_label(work, theirs, ours);
        }
    }
    if (mwi_ok(job)) {
        drop_displaced(work, is_target);
        mwi_armature_update_labels(&work->ours);
        mwi_armature_update_labels(&work->theirs);
    }
    mwi_free(job->ctx, is_target);
    mwi_names_free(job->ctx, &sources);
    mwi_names_free(job->ctx, &targets);
    return mwi_ok(job);
}

/* Where only one rig was recognised, equal names tell the other's bones. */
static void label_by_names(mwi_retargeting *work) {
    mwi_armature *unknown = work->ours.human.found ? &work->theirs : &work->ours;
    for (mw_index theirs = 0; theirs < work->theirs.scene->nodes.count; theirs++) {
        const mw_index ours = work->matching.matches[theirs];
        if (ours == MW_NONE) {
            continue;
        }
        const mwi_human_bone label = work->ours.human.found ? work->ours.nodes[ours].label
                                                            : work->theirs.nodes[theirs].label;
        if (label != MWI_HUMAN_BONES) {
            mwi_armature_set_label(unknown, label, unknown == &work->ours ? ours : theirs);
        }
    }
    mwi_armature_update_labels(unknown);
}

/* Counts the required bones from `first` on that a rig lacks. `names` may be NULL. */
static size_t list_missing(const mwi_armature *rig, mwi_human_bone first, mwi_text *names) {
    size_t count = 0;
    for (mwi_human_bone bone = first; bone < MWI_HUMAN_BONES; bone++) {
        if (mwi_human_bone_is_required(bone) && rig->human.nodes[bone] == MW_NONE && ++count &&
            names != NULL) {
            mwi_text_format(names, "%s%s", count > 1 ? ", " : "", mwi_human_bone_name(bone));
        }
    }
    return count;
}

/* The hips are sought from the limbs, so without a map their absence is no cause in itself. */
static bool refuse_humanoid(const mwi_retargeting *work, bool has_map) {
    const bool is_theirs =
        list_missing(&work->theirs, MWI_HIPS, NULL) > 0 ||
        (list_missing(&work->ours, MWI_HIPS, NULL) == 0 && !work->theirs.human.found);
    const mwi_armature *rig = is_theirs ? &work->theirs : &work->ours;
    mwi_text names = mwi_text_begin(work->job);
    const bool lacks = list_missing(rig, has_map ? MWI_HIPS : MWI_SPINE, &names) > 0;
    mwi_set_error(work->job, MW_ERROR_ARGUMENT,
                  "its clips cannot be retargeted: in %s, %s%s; pair the joints with --bone-map",
                  is_theirs ? "this file" : "the model", lacks ? "no joint matches " : "",
                  lacks ? mwi_text_string(&names) : rig->human.problem);
    mwi_text_free(&names);
    return false;
}

typedef struct census {
    size_t our_joints;
    size_t animated; /* of their nodes: those that are joints, or hang from an animated node */
    size_t matched;  /* animated nodes that match a joint of ours */
    size_t mapped;   /* nodes that the bone map pairs */
} census;

static census take_census(const mwi_retargeting *work) {
    census count = {0};
    for (size_t i = 0; i < work->scene->nodes.count; i++) {
        count.our_joints += work->ours.nodes[i].is_joint;
    }
    for (mw_index i = 0; i < work->theirs.scene->nodes.count; i++) {
        const mwi_armature_node *node = &work->theirs.nodes[i];
        const mw_index parent = mwi_armature_parent(&work->theirs, i);
        const mw_index ours = work->matching.matches[i];
        const bool is_matched = ours != MW_NONE && work->ours.nodes[ours].is_joint;
        const bool is_chained =
            ours == MW_NONE && parent != MW_NONE && work->theirs.nodes[parent].is_animated;
        count.animated += node->is_animated && (node->is_joint || is_matched || is_chained);
        count.matched += node->is_animated && is_matched;
        count.mapped += work->is_mapped[i] && ours != MW_NONE;
    }
    return count;
}

/* Whether the names pair each required bone that both rigs have with its like. */
static bool names_follow_labels(const mwi_retargeting *work) {
    bool follow = true;
    for (mwi_human_bone bone = MWI_HIPS; bone < MWI_HUMAN_BONES; bone++) {
        follow &=
            !mwi_human_bone_is_required(bone) ||
            work->matching.matches[work->theirs.human.nodes[bone]] == work->ours.human.nodes[bone];
    }
    return follow;
}

static bool refuse_creature(const mwi_retargeting *work) {
    const size_t most_named = 8;
    mwi_text names = mwi_text_begin(work->job);
    for (size_t i = 0, count = 0; i < work->theirs.order.count && count < most_named; i++) {
        const mw_index node = work->theirs.order.items[i];
        if (work->theirs.nodes[node].is_animated && work->matching.matches[node] == MW_NONE) {
            mwi_text_format(&names, "%s\"%.40s\"", count++ > 0 ? ", " : "",
                            mwi_name_or_empty(work->theirs.scene->nodes.items[node].name));
        }
    }
    mwi_set_error(work->job, MW_ERROR_ARGUMENT,
                  "its clips cannot be retargeted: the skeletons differ, and most joints have no "
                  "match, such as %s; pair them with --bone-map",
                  mwi_text_string(&names));
    mwi_text_free(&names);
    return false;
}

/* The keys of a node above a driving one are part of that one's motion. A prop keeps its keys. */
static void choose_routes(mwi_retargeting *work) {
    const mwi_armature *theirs = &work->theirs;
    for (size_t i = 0; i < work->scene->nodes.count; i++) {
        if (work->drives[i].from != MW_NONE) {
            work->routes[work->drives[i].from] = work->routes[work->drives[i].to] =
                MWI_KEYS_RETARGETED;
        }
    }
    for (size_t i = theirs->order.count; i-- > 0;) {
        const mw_index node = theirs->order.items[i];
        const mw_index parent = mwi_armature_parent(theirs, node);
        const mw_index ours = work->matching.matches[node];
        if (work->routes[node] == MWI_KEYS_RETARGETED && parent != MW_NONE) {
            work->routes[parent] = MWI_KEYS_RETARGETED;
        } else if (work->routes[node] == MWI_KEYS_COPIED && ours == MW_NONE &&
                   work->is_mapped[node]) {
            work->routes[node] = MWI_KEYS_RETARGETED; /* to nothing, as the map asks */
        }
    }
}

static bool retarget(mwi_retargeting *work, bool is_humanoid) {
    work->is_humanoid = is_humanoid;
    work->drives = mwi_alloc(work->job, work->scene->nodes.count, sizeof *work->drives);
    work->routes =
        mwi_alloc_zeroed(work->job, work->theirs.scene->nodes.count, sizeof *work->routes);
    if (!mwi_ok(work->job)) {
        return false;
    }
    for (size_t i = 0; i < work->scene->nodes.count; i++) {
        work->drives[i] = (mwi_drive){.from = MW_NONE, .to = MW_NONE};
    }
    if (is_humanoid ? mwi_drive_humanoid(work) : mwi_drive_creature(work)) {
        choose_routes(work);
    }
    return mwi_ok(work->job);
}

/* Where one file has no skeleton, keys are copied to whatever matches. */
static bool check_unrigged(const mwi_retargeting *work, census count) {
    bool needs_rig = count.animated > 0 && work->theirs.human.found;
    for (size_t i = 0; i < work->theirs.scene->nodes.count; i++) {
        needs_rig &= work->matching.matches[i] == MW_NONE;
    }
    if (needs_rig) {
        mwi_set_error(work->job, MW_ERROR_ARGUMENT,
                      "its clips move a person, and the model has no skeleton; give it one with "
                      "`rig --skeleton humanoid`");
    }
    return !needs_rig;
}

bool mwi_pair_rigs(mwi_retargeting *work) {
    const census count = take_census(work);
    if (count.our_joints == 0 || count.animated == 0) {
        return check_unrigged(work, count);
    }
    const mwi_likeness likeness = mwi_compare_rigs(work);
    const size_t people = (size_t)work->ours.human.found + (size_t)work->theirs.human.found;
    if (people == 1) {
        label_by_names(work);
    }
    const size_t missing =
        list_missing(&work->ours, MWI_HIPS, NULL) + list_missing(&work->theirs, MWI_HIPS, NULL);
    const bool most_match =
        2 * count.matched >= mwi_min(count.animated, count.our_joints) && count.matched > 0;
    if (people > 0 && missing == 0) {
        if (likeness != MWI_RIGS_DIFFER && names_follow_labels(work)) {
            return true;
        }
        if (people == 2 || most_match || count.mapped > 0) {
            return retarget(work, true);
        }
    }
    if (likeness == MWI_RIGS_EQUAL && (most_match || count.mapped > 0)) {
        return true;
    }
    const bool is_simple = people == 0 && (most_match || count.matched == 0 || count.mapped > 0);
    if (likeness == MWI_RIGS_UNRELATED && (is_simple || count.matched == count.animated)) {
        return true;
    }
    /* A map may put a person's motion on another creature, but not on a person who lacks a limb. */
    if (people > 0 && (count.mapped == 0 || missing <= 4)) {
        return refuse_humanoid(work, count.mapped > 0);
    }
    return most_match || count.mapped > 0 ? retarget(work, false) : refuse_creature(work);
}
