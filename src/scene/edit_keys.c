#include "scene/edit_keys.h"

#include "base/text.h"

static bool copy_curve(mwi_job *job, mw_scene *scene, mw_clip *clip, mw_channel *channel) {
    mw_curve *copy = MWI_APPEND(job, scene->arena, clip->curves, clip->curve_count);
    if (copy == NULL) {
        return false;
    }
    *copy = clip->curves[channel->curve];
    mwi_array_retain(copy->times);
    mwi_array_retain(copy->values);
    channel->curve = (mw_index)clip->curve_count - 1;
    return true;
}

static void edit_channel(mwi_job *job, const mw_clip *clip, const mw_channel *channel,
                         const mwi_key_editor *editor) {
    mw_curve *curve = &clip->curves[channel->curve];
    mw_array *values = mwi_array_convert(job, curve->values, MW_F64);
    if (values == NULL) {
        return;
    }
    mwi_array_replace(&curve->values, values);
    editor->edit(editor->data, channel, curve);
    if (!mwi_array_range(values).finite) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the keys of clip \"%s\" become too large to hold",
                      mwi_name_or_empty(clip->name));
    }
}

static void edit_clip(mwi_job *job, mw_scene *scene, mw_clip *clip, const mwi_key_editor *editor) {
    size_t *users = mwi_alloc_zeroed(job, clip->curve_count, sizeof *users);
    if (users == NULL) {
        return;
    }
    for (size_t i = 0; i < clip->channel_count; i++) {
        users[clip->channels[i].curve]++;
    }
    for (size_t i = 0; i < clip->channel_count && mwi_ok(job); i++) {
        mw_channel *channel = &clip->channels[i];
        if (editor->wants(editor->data, channel) &&
            (--users[channel->curve] == 0 || copy_curve(job, scene, clip, channel))) {
            edit_channel(job, clip, channel, editor);
        }
    }
    mwi_free(job->ctx, users);
}

bool mwi_scene_edit_keys(mwi_job *job, mw_scene *scene, const mwi_key_editor *editor) {
    for (size_t i = 0; i < scene->clips.count && mwi_ok(job); i++) {
        edit_clip(job, scene, &scene->clips.items[i], editor);
    }
    return mwi_ok(job);
}
