/* Maps FBX visibility to KHR_node_visibility. In glTF a hidden node hides its subtree. In FBX a
 * child can opt out of that, and "Show" hides only the node's own mesh, camera or light. */
#include "formats/fbx/importer.h"
#include "scene/keys.h"

#include <stdio.h>

static bool has_content(const mwi_fbx_node *node) {
    return node->mesh != MW_NONE || node->camera != NULL || node->light != NULL;
}

static bool is_in_hidden_layer(const mwi_fbx_importer *im, const mwi_fbx_object *model) {
    bool hidden = false;
    for (const mwi_fbx_link *link = model->targets; link != NULL; link = link->next_from_source) {
        hidden |= mwi_fbx_is(link->target->subtype, "DisplayLayer") &&
                  mwi_fbx_get(&im->graph, link->target, "Show", 1) == 0;
    }
    return hidden;
}

/* In version 6 the model holds what version 7 has in an attribute. */
static const mwi_fbx_object *find_lod_group(const mwi_fbx_object *model) {
    MWI_FBX_EACH_SOURCE (link, model, MWI_FBX_OTHER) {
        if (mwi_fbx_is(link->source->subtype, "LodGroup")) {
            return link->source;
        }
    }
    return mwi_fbx_is(model->subtype, "LodGroup") ? model : NULL;
}

static bool is_level_off(const mwi_fbx_importer *im, const mwi_fbx_object *group, size_t level) {
    const double never = 2;
    char name[48];
    snprintf(name, sizeof name, "DisplayLevels|Level%zu", level);
    return mwi_fbx_get(&im->graph, group, name, 0) == never;
}

/* A group's children are its levels, finest first. The group drives their visibility, so what they
 * store tells only where the editor's camera stood. */
static void choose_level(mwi_fbx_importer *im, mw_index index, const mwi_fbx_object *group) {
    const mw_node *nodes = im->scene->nodes.items;
    size_t level = 0;
    bool chosen = false;
    for (mw_index at = nodes[index].first_child; at != MW_NONE; at = nodes[at].next_sibling) {
        mwi_fbx_visibility *visibility = &im->nodes.items[at].visibility;
        visibility->is_level = true;
        visibility->off = chosen || is_level_off(im, group, level);
        chosen |= !visibility->off;
        level++;
    }
    const mwi_fbx_object *model = im->nodes.items[index].object;
    if (level > 1) {
        mwi_fbx_warn(im->job, &im->tree, model->record, "feature-dropped",
                     "the LOD group \"%.*s\" shows one level at any distance, and hides the others",
                     MWI_FBX_SHOW(model->name));
    }
}

static bool track_may_hide(const mwi_fbx_takes *takes, const mwi_fbx_track *track) {
    if (track->curves[0] == MW_NONE) {
        return track->has_value[0] && track->values[0] <= 0;
    }
    const mwi_fbx_curve *curve = &takes->curves.items[track->curves[0]];
    return curve->varies || curve->keys[0].value <= 0;
}

static bool may_hide_itself(const mwi_fbx_importer *im, const mwi_fbx_node *node) {
    bool hides = node->parameters.of[MWI_FBX_VISIBILITY][0] <= 0;
    for (size_t i = 0; i < im->takes.list.count; i++) {
        const mwi_fbx_take *take = &im->takes.list.items[i];
        MWI_FBX_EACH_TRACK (track, take, node->object) {
            hides |= track->parameter == MWI_FBX_VISIBILITY && track_may_hide(&im->takes, track);
        }
    }
    return hides && !node->visibility.is_level;
}

static bool inherits(const mwi_fbx_node *node) {
    return node->parent != MW_NONE &&
           (node->parameters.of[MWI_FBX_VISIBILITY_INHERITANCE][0] != 0 ||
            node->visibility.is_level);
}

/* 3ds Max's layers hide their members. Maya's hide what is below those too. */
static void propagate_down(mwi_fbx_importer *im, mw_index index) {
    mwi_fbx_node *node = &im->nodes.items[index];
    mwi_fbx_visibility *own = &node->visibility;
    const bool layer_hides = is_in_hidden_layer(im, node->object);
    own->off |= layer_hides && im->exporter != MWI_FBX_FROM_MAX;
    own->content_off =
        has_content(node) && (layer_hides || node->parameters.of[MWI_FBX_SHOW_CONTENT][0] == 0);
    own->off |= own->content_off && im->scene->nodes.items[index].first_child == MW_NONE;
    own->may_hide = may_hide_itself(im, node) ||
                    (inherits(node) && im->nodes.items[node->parent].visibility.may_hide);
    const mwi_fbx_object *group = find_lod_group(node->object);
    if (group != NULL) {
        choose_level(im, index, group);
    }
}

static void propagate_up(mwi_fbx_importer *im, mw_index index) {
    mwi_fbx_node *node = &im->nodes.items[index];
    mwi_fbx_visibility *own = &node->visibility;
    own->leads_to_content |= has_content(node);
    if (node->parent != MW_NONE && !own->off) {
        mwi_fbx_visibility *above = &im->nodes.items[node->parent].visibility;
        above->leads_to_content |= own->leads_to_content;
        above->has_exception |= own->has_exception || (own->leads_to_content && !inherits(node));
    }
}

/* Whether the node must stay visible in glTF because a descendant does not inherit its visibility.
 * */
static bool must_stay_visible(const mwi_fbx_visibility *visibility) {
    return visibility->may_hide && visibility->has_exception && !visibility->off;
}

static mw_index next_inherited(const mwi_fbx_importer *im, mw_index index) {
    const mwi_fbx_node *node = &im->nodes.items[index];
    return inherits(node) && must_stay_visible(&im->nodes.items[node->parent].visibility)
               ? node->parent
               : MW_NONE;
}

static void mark_node(mwi_fbx_importer *im, mw_index index) {
    mwi_fbx_node *node = &im->nodes.items[index];
    mwi_fbx_visibility *own = &node->visibility;
    const mw_index above = next_inherited(im, index);
    own->hidden = (!own->is_level && node->parameters.of[MWI_FBX_VISIBILITY][0] <= 0) ||
                  (above != MW_NONE && im->nodes.items[above].visibility.hidden);
    own->controlled_node = MW_NONE;
    if (own->off) {
        im->scene->nodes.items[index].hidden = true;
        return;
    }
    if (own->content_off || (must_stay_visible(own) && has_content(node))) {
        node->content_node = mwi_node_add_helper(im->job, im->scene, index, "visibility");
        if (node->content_node == MW_NONE) {
            return;
        }
        im->scene->nodes.items[node->content_node].hidden = own->content_off;
    }
    if (!must_stay_visible(own)) {
        own->controlled_node = index;
    } else if (has_content(node) && !own->content_off) {
        own->controlled_node = node->content_node;
    }
    if (own->controlled_node != MW_NONE) {
        im->scene->nodes.items[own->controlled_node].hidden = own->hidden;
    }
}

bool mwi_fbx_read_visibility(mwi_fbx_importer *im) {
    for (size_t i = 0; i < im->order.count; i++) {
        propagate_down(im, im->order.items[i]);
    }
    for (size_t i = im->order.count; i-- > 0;) {
        propagate_up(im, im->order.items[i]);
    }
    for (size_t i = 0; i < im->order.count && mwi_ok(im->job); i++) {
        mark_node(im, im->order.items[i]);
    }
    return mwi_ok(im->job);
}

static bool counts(const mwi_fbx_node *node, const mwi_fbx_track *track) {
    return track->parameter == MWI_FBX_VISIBILITY && !node->visibility.is_level;
}

static bool is_visible_at(const mwi_fbx_importer *im, const mwi_fbx_take *take, mw_index index,
                          double time) {
    bool visible = true;
    for (mw_index at = index; visible && at != MW_NONE; at = next_inherited(im, at)) {
        const mwi_fbx_node *node = &im->nodes.items[at];
        double value[3] = {node->parameters.of[MWI_FBX_VISIBILITY][0]};
        MWI_FBX_EACH_TRACK (track, take, node->object) {
            if (counts(node, track)) {
                mwi_fbx_track_apply(&im->takes, take, track, take->start + time, MWI_XYZ, value);
            }
        }
        visible = value[0] > 0 || node->visibility.is_level;
    }
    return visible;
}

/* Returns whether the take drives any visibility that counts for the node. */
static bool choose_times(mwi_job *job, const mwi_fbx_importer *im, const mwi_fbx_take *take,
                         mw_index index, mwi_fbx_times *times) {
    bool driven = false;
    bool varies = false;
    size_t depth = 0;
    for (mw_index at = index; at != MW_NONE; at = next_inherited(im, at), depth++) {
        MWI_FBX_EACH_TRACK (track, take, im->nodes.items[at].object) {
            if (counts(&im->nodes.items[at], track)) {
                driven = true;
                varies |= mwi_fbx_track_varies(&im->takes, take, track);
                mwi_fbx_add_jumps(job, &im->takes, take, track, times);
            }
        }
    }
    return driven &&
           mwi_fbx_add_frames(job, &im->takes, take, varies ? im->frame_rate : 0, times) &&
           mwi_fbx_budget(job, &im->tree, take->record, times->count, depth * sizeof(double));
}

bool mwi_fbx_bake_visibility(mwi_job *job, const mwi_fbx_importer *im, const mwi_fbx_take *take,
                             mw_index index, mw_curve *curve) {
    const mwi_fbx_visibility *own = &im->nodes.items[index].visibility;
    mwi_fbx_times times = {0};
    double *values = own->controlled_node != MW_NONE && choose_times(job, im, take, index, &times)
                         ? mwi_alloc(job, times.count, sizeof(double))
                         : NULL;
    if (values != NULL) {
        for (size_t i = 0; i < times.count; i++) {
            values[i] = is_visible_at(im, take, index, times.items[i]);
        }
        const double rest = !own->hidden;
        const mwi_samples samples = {MW_POINTER, times.items, values, times.count, 1, &rest};
        mwi_keys_bake(job, &samples, curve);
    }
    mwi_free(job->ctx, values);
    mwi_free(job->ctx, times.items);
    return mwi_ok(job);
}
