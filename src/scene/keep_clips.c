/* Keeping and removing clips by name. */
#include "base/text.h"
#include "scene/orphans.h"
#include "scene/remove.h"
#include "scene/select.h"

#include <meshwright/clips.h>

static void filter_clips(mwi_job *job, mw_scene *scene, const bool *selected, bool keep) {
    size_t kept = 0;
    bool renumbered = false;
    for (size_t i = 0; i < scene->clips.count; i++) {
        if (selected[i] == keep) {
            renumbered |= kept != i;
            scene->clips.items[kept++] = scene->clips.items[i];
        } else {
            mwi_clip_clear(&scene->clips.items[i]);
        }
    }
    scene->clips.count = kept;
    mwi_scene_withdraw_extensions(scene);
    if (renumbered) {
        mwi_scene_warn_of_renumbering(job, scene, MW_CLIPS);
    }
}

static mw_status choose_clips(mw_scene *scene, const char *globs, bool keep, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    bool *selected = mwi_scene_select(&job, scene, MW_CLIPS, mwi_name_or_empty(globs));
    mw_scene *edited = selected != NULL ? mwi_scene_copy(&job, scene) : NULL;
    if (edited != NULL) {
        filter_clips(&job, edited, selected, keep);
    }
    mwi_free(job.ctx, selected);
    return mwi_scene_commit(&job, scene, edited, err);
}

mw_status mw_scene_keep_clips(mw_scene *scene, const char *globs, mw_error *err) {
    return choose_clips(scene, globs, true, err);
}

mw_status mw_scene_remove_clips(mw_scene *scene, const char *globs, mw_error *err) {
    return choose_clips(scene, globs, false, err);
}
