/* mw_scene_rig: checks the options, chooses reweighting or binding, and builds the report. */
#include "base/inputs.h"
#include "rig/scene/rigging.h"

void mw_rig_opts_init(mw_rig_opts *opts, size_t size) {
    const mw_rig_opts defaults = {0};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

bool mwi_rigging_add_bones(mwi_rigging *work, const mw_skeleton *skeleton) {
    work->first_bone = work->bones.count;
    mw_bone *added = MWI_EXTEND(work->job, &work->bones, skeleton->count);
    for (size_t i = 0; added != NULL && i < skeleton->count; i++) {
        added[i] = skeleton->bones[i];
        added[i].name = mwi_arena_string(work->job, work->names, added[i].name);
        added[i].parent += added[i].parent != MW_NONE ? (mw_index)work->first_bone : 0;
    }
    work->report.characters++;
    return MWI_EXTEND(work->job, &work->weighted, skeleton->count) != NULL && mwi_ok(work->job);
}

bool mwi_rigging_write(mwi_rigging *work, const mwi_merged_mesh *merged, const mwi_submesh *submesh,
                       const mwi_weight_table *table, const mw_index *joints) {
    for (size_t i = submesh->first_vertex * table->slots; i < submesh->end_vertex * table->slots;
         i++) {
        if (table->entries[i].weight > 0) {
            work->weighted.items[work->first_bone + table->entries[i].joint] = true;
        }
    }
    work->report.vertices += submesh->end_vertex - submesh->first_vertex;
    return mwi_merged_mesh_write(work->job, work->scene, merged, submesh, table, joints);
}

static bool read_options(mwi_rigging *work, const mw_rig_opts *given, mw_rig_opts *opts) {
    mwi_job *job = work->job;
    mw_rig_opts_init(opts, sizeof *opts);
    mwi_opts_read(job, opts, given);
    work->opts = mwi_weight_opts_read(job, opts->weights);
    if (opts->skeleton != NULL && opts->model != NULL) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "a rig takes a skeleton or a model, and not both");
    }
    if (opts->model != NULL && opts->model->ctx != job->ctx) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the scenes were made with different contexts");
    }
    if (work->opts.method == MW_WEIGHTS_TRANSFER && opts->model == NULL) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "a transfer needs a skinned model to copy from");
    }
    return mwi_ok(job);
}

/* The `weighted` flags share the report's allocation. */
static mw_rig_report *make_report(mwi_rigging *work) {
    const size_t count = work->bones.count;
    mw_skeleton *skeleton = mwi_skeleton_create_renaming(work->job, work->bones.items, count);
    mw_rig_report *report =
        skeleton != NULL ? mwi_alloc(work->job, 1, sizeof *report + count * sizeof(bool)) : NULL;
    if (report == NULL) {
        mw_skeleton_free(skeleton);
        return NULL;
    }
    *report = work->report;
    report->skeleton = skeleton;
    report->weighted = memcpy(report + 1, work->weighted.items, count * sizeof(bool));
    return report;
}

void mw_rig_report_free(mw_rig_report *report) {
    if (report != NULL) {
        mw_skeleton *skeleton = report->skeleton;
        mwi_free(skeleton->ctx, report);
        mw_skeleton_free(skeleton);
    }
}

static bool rig(mwi_rigging *work, const mw_rig_opts *opts) {
    if (opts->model != NULL) {
        mwi_inputs_note_all(work->job, opts->model->inputs);
    }
    work->scene = mwi_scene_copy(work->job, work->source);
    work->names = mwi_arena_create(work->job, NULL);
    return mwi_ok(work->job) && (opts->skeleton == NULL && opts->model == NULL
                                     ? mwi_reweight(work)
                                     : mwi_bind(work, opts->skeleton, opts->model));
}

mw_status mw_scene_rig(mw_scene *scene, const mw_rig_opts *opts, mw_rig_report **report,
                       mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mwi_rigging work = {.job = &job, .source = scene};
    mw_rig_opts own;
    const bool rigged = read_options(&work, opts, &own) && rig(&work, &own);
    if (report != NULL) {
        *report = rigged && mwi_job_flush(&job) ? make_report(&work) : NULL;
    }
    mwi_arena_release(work.names);
    mwi_free(job.ctx, work.bones.items);
    mwi_free(job.ctx, work.weighted.items);
    return mwi_scene_commit(&job, scene, work.scene, err);
}
