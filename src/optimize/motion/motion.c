/* The order in which vertex caches, skins and keys take from the motion error budget. */
#include "optimize/motion/rig.h"

static bool reduce_keys(mwi_job *job, mwi_rig *rig) {
    if (rig->scene->clips.count == 0) {
        return true;
    }
    mwi_rig_budget_weight_keys(rig);
    return mwi_rig_find_boxes(job, rig) && mwi_reduce_clips(job, rig);
}

bool mwi_optimize_motion(mwi_job *job, mw_scene *scene, const mwi_motion_goal *goal,
                         mw_optimize_report *report) {
    report->influences = MW_INFLUENCES_WITHIN;
    report->influence_error = 0;
    if ((scene->clips.count == 0 && scene->skins.count == 0) || (!goal->reduce && !goal->round)) {
        return true;
    }
    mwi_rig rig;
    const bool done = mwi_rig_create(job, scene, goal, &rig) &&
                      (!goal->reduce || goal->only_keys || mwi_reduce_caches(job, &rig)) &&
                      mwi_rig_measure_morphs(job, &rig) &&
                      (goal->only_keys || mwi_reduce_skins(job, &rig, report)) &&
                      reduce_keys(job, &rig);
    mwi_rig_free(&rig);
    return done;
}
