/* Binds the default stage's meshes to a new skeleton, given as bones or as a skinned model. */
#include "base/glob.h"
#include "base/number.h"
#include "base/text.h"
#include "math/bounds.h"
#include "rig/refit/refit.h"
#include "rig/scene/rigging.h"

#define RECENTER_RATIO 32 /* distance ÷ size at which floats lose too much precision */
#define UNIT_MISMATCH_RATIO                                                                        \
    20 /* the ratio of sizes that is more likely a unit than a small part                          \
        */

typedef struct bind_context {
    mwi_rigging *rigging;
    mwi_job *job;
    const mw_skeleton *skeleton;
    const mw_scene *model;   /* or NULL */
    mw_scene *refitted;      /* or NULL: a copy of the model, with its joints in these meshes */
    mwi_character reference; /* all of the model's characters as one */
    mw_bounds extent;        /* of the bones, and of the model's meshes */
    mwi_vec3 origin;
    mwi_skin_graph graph; /* of the scene as it was, posed as its meshes are bound */
    mwi_joint_matches matches;
    mwi_indices mesh_nodes, sources;
    mwi_merged_mesh merged;
    mwi_weight_table table;
} bind_context;

static bool gather_model(bind_context *work) {
    mwi_job job = mwi_scene_job(work->model);
    mwi_skin_graph graph;
    if (mwi_skin_graph_create(&job, work->model, &graph)) {
        mwi_character_gather_all(&job, &graph, &work->reference);
    }
    if (work->reference.joints.count == 0) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "it has no skin to take a skeleton from");
    } else if (mwi_ok(&job) && mwi_character_build(&job, &graph, &work->reference) &&
               work->rigging->opts.method == MW_WEIGHTS_TRANSFER &&
               work->reference.merged.surface.triangle_count == 0) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "it has no skinned triangles to copy weights from");
    }
    work->skeleton = work->reference.skeleton;
    mwi_skin_graph_free(job.ctx, &graph);
    mwi_job_absorb(work->job, &job);
    return work->skeleton != NULL && mwi_ok(work->job);
}

static bool measure_skeleton(bind_context *work) {
    work->extent = work->model != NULL ? work->reference.merged.surface.bounds : mwi_bounds_empty();
    for (size_t i = 0; i < work->skeleton->count; i++) {
        mwi_bounds_add(&work->extent, mwi_vec3_load(work->skeleton->bones[i].head));
        mwi_bounds_add(&work->extent, mwi_vec3_load(work->skeleton->bones[i].tail));
    }
    if (work->skeleton->count == 0) {
        return mwi_fail(work->job, MW_ERROR_ARGUMENT, "the skeleton has no bones");
    }
    const mwi_vec3 centre = mwi_bounds_centre(&work->extent);
    if (mwi_length(centre) > RECENTER_RATIO * mwi_length(mwi_bounds_size(&work->extent))) {
        work->origin = centre;
    }
    return true;
}

/* Whether `box` is thin along the axis on which `other` is longest. */
static bool lies_across(const mw_bounds *box, const mw_bounds *other) {
    int longest = 0;
    for (int axis = 1; axis < 3; axis++) {
        if (other->high[axis] - other->low[axis] > other->high[longest] - other->low[longest]) {
            longest = axis;
        }
    }
    return 3 * (box->high[longest] - box->low[longest]) <
           other->high[longest] - other->low[longest];
}

/* Only gross mismatches are reported, since an accessory such as a hat is small and off centre. */
static void warn_of_mismatch(const bind_context *work) {
    const mw_bounds *meshes = &work->merged.surface.bounds;
    const double size = mwi_length(mwi_bounds_size(meshes));
    const double extent = mwi_length(mwi_bounds_size(&work->extent));
    const double ratio = fmax(size, extent) / fmin(size, extent);
    mw_bounds both = work->extent;
    mwi_bounds_join(&both, meshes);
    if (ratio > UNIT_MISMATCH_RATIO) {
        mwi_warn(work->job, "skeleton-misfit",
                 "its meshes are %s across and the skeleton %s, so their units may differ",
                 mwi_show(size).text, mwi_show(extent).text);
    } else if (mwi_length(mwi_bounds_size(&both)) > 1.5 * fmax(size, extent) ||
               (ratio < 2 && lies_across(meshes, &work->extent) &&
                lies_across(&work->extent, meshes))) {
        mwi_warn(work->job, "skeleton-misfit",
                 "its meshes lie away from the skeleton or across it, so their origins or their up "
                 "axes may differ");
    }
}

static bool match_in_bind_pose(mwi_job *job, const bind_context *work, mwi_skin_graph *graph,
                               mwi_joint_matches *matches) {
    const bool matched =
        mwi_skin_graph_create(job, work->rigging->source, graph) &&
        mwi_skin_graph_to_bind_pose(job, graph) &&
        mwi_match_joints(job, graph->pose, work->skeleton, work->model == NULL, matches);
    matches->is_bind_pose = true;
    return matched;
}

/* A skeleton that was saved from a skin is in the bind pose, whatever pose is stored. */
static bool try_bind_pose(bind_context *work) {
    mwi_job trial = mwi_job_trial(work->job);
    mwi_skin_graph graph = {0};
    mwi_joint_matches matches = {0};
    if (match_in_bind_pose(&trial, work, &graph, &matches) &&
        matches.in_place > work->matches.in_place) {
        mwi_joint_matches_free(trial.ctx, &work->matches);
        mwi_skin_graph_free(trial.ctx, &work->graph);
        work->matches = matches;
        work->graph = graph;
        mwi_job_absorb(work->job, &trial);
    } else {
        mwi_joint_matches_free(trial.ctx, &matches);
        mwi_skin_graph_free(trial.ctx, &graph);
        mwi_job_abandon(work->job, &trial);
    }
    return mwi_ok(work->job);
}

/* With a model or a fitted skeleton, the bind pose is used. With a skeleton file, the stored or the
 * bind pose is used, whichever matches more joints. */
static bool choose_pose(bind_context *work) {
    if (work->model != NULL || work->skeleton->in_bind_pose) {
        return match_in_bind_pose(work->job, work, &work->graph, &work->matches);
    }
    return mwi_skin_graph_create(work->job, work->rigging->source, &work->graph) &&
           mwi_match_joints(work->job, work->graph.pose, work->skeleton, true, &work->matches) &&
           try_bind_pose(work);
}

static bool reparent_meshes(bind_context *work) {
    return choose_pose(work) &&
           mwi_reparent_meshes(work->job, &work->matches, work->origin, work->rigging->scene,
                               &work->mesh_nodes, &work->sources);
}

/* A transfer needs the model's meshes and joints to stay where they are. */
static bool refit_model(bind_context *work) {
    if (work->model != NULL && work->rigging->opts.method != MW_WEIGHTS_TRANSFER) {
        work->refitted =
            mwi_refit_model(work->job, work->model, &work->merged.surface, &work->reference);
    }
    if (work->refitted != NULL) {
        work->model = work->refitted;
        work->skeleton = work->reference.skeleton;
        work->matches.skeleton = work->skeleton;
    }
    return mwi_ok(work->job);
}

static bool merge_meshes(bind_context *work) {
    mwi_job *job = work->job;
    mw_pose *pose = reparent_meshes(work) ? mwi_pose_create(job, work->rigging->scene) : NULL;
    const mwi_matrix frame = mwi_matrix_translation(work->origin);
    for (size_t i = 0; i < work->mesh_nodes.count; i++) {
        mwi_merged_mesh_add(job, &work->merged, work->mesh_nodes.items[i], &frame);
    }
    if (pose != NULL && mwi_merged_mesh_build(job, pose, &work->merged) && refit_model(work) &&
        work->refitted == NULL) {
        warn_of_mismatch(work);
    }
    mw_pose_free(pose);
    return mwi_ok(job);
}

static void read_source_submesh(const bind_context *work, const mwi_submesh *submesh,
                                const mwi_weight_table *table) {
    const mwi_surface *surface = &work->reference.merged.surface;
    const mw_skin *skin = &work->model->skins.items[work->model->nodes.items[submesh->node].skin];
    const mwi_influence_rules rules = {table->slots, (uint32_t)skin->joint_count, MW_NONE};
    mwi_influence_changes changes = {0};
    for (size_t i = submesh->first_mesh; i < submesh->end_mesh; i++) {
        const size_t first = surface->first_vertices[i];

        /* Where meshes share vertices, only the last of them has a non-empty range. */
        for (size_t vertex = first; vertex < surface->first_vertices[i + 1]; vertex++) {
            mwi_influence *row = mwi_table_row(table, vertex);
            size_t count = mwi_influences_read(surface->meshes[i], vertex - first, row);
            count = mwi_influences_apply_rules(row, count, &rules, &changes);
            for (size_t k = 0; k < count; k++) {
                row[k].joint = mwi_map_get(&work->reference.bones, skin->joints[row[k].joint]);
            }
            memset(row + count, 0, (table->slots - count) * sizeof *row);
        }
    }
}

static bool transfer(bind_context *work) {
    const mwi_merged_mesh *merged = &work->reference.merged;
    mwi_weight_table given = {.vertex_count = merged->surface.vertex_count};
    for (size_t i = 0; i < merged->meshes.count; i++) {
        given.slots = mwi_max(given.slots, mwi_influence_slots(merged->meshes.items[i]));
    }
    given.entries = mwi_alloc(work->job, given.vertex_count, given.slots * sizeof(mwi_influence));
    if (given.entries == NULL) {
        return false;
    }
    for (size_t i = 0; i < merged->submeshes.count; i++) {
        read_source_submesh(work, &merged->submeshes.items[i], &given);
    }
    mwi_transfer_weights(work->job, &work->merged.surface, work->skeleton,
                         (mwi_skinned_surface){&merged->surface, &given}, &work->rigging->opts,
                         &work->table, &work->rigging->report.weights);
    mwi_free(work->job->ctx, given.entries);
    return mwi_ok(work->job);
}

static bool is_skipped(const bind_context *work, mw_index bone) {
    const mw_weight_opts *opts = &work->rigging->opts;
    bool skipped = false;
    for (size_t i = 0; i < opts->skip_bone_count; i++) {
        skipped |= mwi_glob_matches(opts->skip_bones[i], work->skeleton->bones[bone].name);
    }
    return skipped;
}

/* A sword or a helmet that was parented to a joint is bound rigidly to it, if the joint is kept. */
static void weigh_attachment(const bind_context *work, const mwi_submesh *submesh, mw_index node) {
    const mw_scene *source = work->rigging->source;
    if (mwi_node_is_skinned(source, &source->nodes.items[node])) {
        return;
    }
    while (node != MW_NONE && work->graph.skins_by_joint.first[node] == MW_NONE) {
        node = source->nodes.items[node].parent;
    }
    const mw_index bone = node != MW_NONE ? work->matches.bones[node] : MW_NONE;
    if (bone == MW_NONE || is_skipped(work, bone)) {
        return;
    }
    for (size_t i = submesh->first_vertex; i < submesh->end_vertex; i++) {
        mwi_influence *row = mwi_table_row(&work->table, i);
        memset(row, 0, work->table.slots * sizeof *row);
        row[0] = (mwi_influence){bone, 1};
    }
}

static bool weigh(bind_context *work) {
    mwi_rigging *rigging = work->rigging;
    bool ok = mwi_rigging_add_bones(rigging, work->skeleton) &&
              (rigging->opts.method == MW_WEIGHTS_TRANSFER
                   ? transfer(work)
                   : mwi_compute_weights(work->job, &work->merged.surface, work->skeleton,
                                         &rigging->opts, &work->table, &rigging->report.weights));
    for (size_t i = 0; ok && i < work->merged.submeshes.count; i++) {
        const mwi_submesh *submesh = &work->merged.submeshes.items[i];
        rigging->scene->nodes.items[submesh->node].skin = (mw_index)rigging->scene->skins.count - 1;
        weigh_attachment(work, submesh, work->sources.items[i]);
        ok = mwi_rigging_write(rigging, &work->merged, submesh, &work->table, NULL);
    }
    return ok;
}

/* The joints are added to each stage that shows a mesh bound to them. */
static bool show_joints(mwi_job *job, mw_scene *scene) {
    const mw_index skin = (mw_index)scene->skins.count - 1;
    for (mw_index i = 0; i < scene->stages.count; i++) {
        bool needed = false;
        for (size_t k = 0; k < scene->stages.items[i].root_count; k++) {
            needed |= scene->nodes.items[scene->stages.items[i].roots[k]].skin == skin;
        }
        if (needed) {
            mwi_stage_add_root(job, scene, i, scene->skins.items[skin].skeleton);
        }
    }
    return mwi_ok(job);
}

static void warn_of_name_clashes(const bind_context *work) {
    const mw_scene *scene = work->rigging->scene;

    /* The new nodes are the last, and begin with the first joint. */
    const mw_index first_new = scene->skins.items[scene->skins.count - 1].joints[0];
    for (mw_index i = 0; i < first_new; i++) {
        const char *name = scene->nodes.items[i].name;
        if (mwi_names_get(&work->skeleton->names, name) != MW_NONE) {
            mwi_warn(work->job, "name-repeated",
                     "node %u is named \"%s\" as a bone is, and a viewer may take it for that", i,
                     name);
        }
    }
}

/* Adds the new joints, and rebinds the scene's clips to them. */
static bool add_joints(bind_context *work) {
    mwi_job *job = work->job;
    mw_scene *scene = work->rigging->scene;
    const mw_scene *model = work->model;
    if (model != NULL) {
        return mwi_add_model(job, scene, model, &work->reference, work->origin) &&
               mwi_rebind_clips(job, &work->matches, work->reference.binds.items, model, scene);
    }
    mwi_matrix *frames = mwi_rebind_frames(job, &work->matches);
    const bool added = frames != NULL &&
                       mwi_add_bones(job, scene, work->skeleton, frames, work->origin) &&
                       mwi_rebind_clips(job, &work->matches, frames, NULL, scene);
    mwi_free(job->ctx, frames);
    return added;
}

bool mwi_bind(mwi_rigging *rigging, const mw_skeleton *skeleton, const mw_scene *model) {
    mwi_job *job = rigging->job;
    mw_scene *scene = rigging->scene;
    bind_context work = {.rigging = rigging, .job = job, .skeleton = skeleton, .model = model};
    if ((skeleton != NULL || gather_model(&work)) && measure_skeleton(&work) &&
        merge_meshes(&work) && add_joints(&work) && weigh(&work) && show_joints(job, scene) &&
        mwi_remove_old_skins(job, rigging->source, scene)) {
        warn_of_name_clashes(&work);
    }
    mwi_free(job->ctx, work.table.entries);
    mwi_merged_mesh_free(job->ctx, &work.merged);
    mwi_free(job->ctx, work.mesh_nodes.items);
    mwi_free(job->ctx, work.sources.items);
    mwi_joint_matches_free(job->ctx, &work.matches);
    mwi_skin_graph_free(job->ctx, &work.graph);
    mwi_character_free(job->ctx, &work.reference);
    mw_scene_free(work.refitted);
    return mwi_ok(job);
}
