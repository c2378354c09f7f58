#include "pipeline/recipe.h"
#include "scene/scene.h"

const mwi_setting *mwi_use_setting(const mwi_step_use *use, const char *option) {
    for (size_t i = use->setting_count; i-- > 0;) {
        if (strcmp(use->settings[i].option->name, option) == 0) {
            return &use->settings[i];
        }
    }
    return NULL;
}

const mwi_setting *mwi_next_setting(const mwi_step_call *call, const char *option,
                                    const mwi_setting *after) {
    const mwi_step_use *use = call->use;
    for (size_t i = after != NULL ? (size_t)(after - use->settings) + 1 : 0; i < use->setting_count;
         i++) {
        if (strcmp(use->settings[i].option->name, option) == 0) {
            return &use->settings[i];
        }
    }
    return NULL;
}

bool mwi_given(const mwi_step_call *call, const char *option) {
    return mwi_use_setting(call->use, option) != NULL;
}

const char *mwi_given_text(const mwi_step_call *call, const char *option) {
    const mwi_setting *setting = mwi_use_setting(call->use, option);
    return setting != NULL ? setting->text : NULL;
}

double mwi_given_number(const mwi_step_call *call, const char *option, double usual) {
    const char *text = mwi_given_text(call, option);
    return text != NULL ? mwi_parse_number(text) : usual;
}

int mwi_given_choice(const mwi_step_call *call, const char *option, int usual) {
    const mwi_setting *setting = mwi_use_setting(call->use, option);
    return setting != NULL
               ? mwi_find_choice(setting->text, strlen(setting->text), setting->option->form)
               : usual;
}

unsigned mwi_given_choices(const mwi_step_call *call, const char *option) {
    const mwi_setting *setting = mwi_use_setting(call->use, option);
    return setting != NULL ? mwi_find_choices(setting->text, setting->option->form) : 0;
}

mw_tolerance mwi_given_tolerance(const mwi_step_call *call, const char *option,
                                 mw_tolerance usual) {
    const char *text = mwi_given_text(call, option);
    return text != NULL ? mwi_parse_tolerance(text) : usual;
}

mw_index mwi_given_object(mwi_step_call *call, const char *option, mw_kind kind) {
    const char *text = mwi_given_text(call, option);
    return text != NULL && mwi_ok(call->job) ? mw_scene_look_up(call->scene, kind, text, call->err)
                                             : MW_NONE;
}

bool mwi_step_report_change(mwi_step_call *call, bool changed) {
    mwi_json_put_bool(&call->report->json, "changed", changed);
    if (!changed) {
        mwi_report_say(call->report, "%s: nothing to do\n", call->use->step->about.name);
    }
    return mwi_ok(call->job);
}

bool mwi_step_replace_scene(mwi_step_call *call, mw_scene *scene) {
    if (scene != NULL) {
        mw_scene_free(call->scene);
        call->scene = scene;
        call->job->subject = scene->source_name;
    }
    return scene != NULL;
}

bool mwi_step_may_write(mwi_step_call *call) {
    const mw_run_opts *run = call->run;
    if (mwi_ok(call->job) && run->before_writing != NULL) {
        call->err->status = run->before_writing(run->user, call->err);
    }
    return mwi_ok(call->job);
}

bool mwi_step_write_bytes(mwi_step_call *call, mw_bytes bytes) {
    const mw_run_opts *run = call->run;
    if (mwi_step_may_write(call) && run->output_bytes != NULL) {
        *run->output_bytes = bytes;
        return true;
    }
    if (mwi_ok(call->job)) {
        mw_bytes_save(call->job->ctx, bytes.data, bytes.size, run->output, call->err);
    }
    mw_bytes_free(call->job->ctx, &bytes);
    return mwi_ok(call->job);
}

bool mwi_step_write_verdict(mwi_step_call *call, mw_bytes bytes, const char *failure) {
    mwi_job_flush(call->job); /* a job that has failed reports no warnings */
    return mwi_step_write_bytes(call, bytes) &&
           (failure == NULL || mwi_fail(call->job, MW_ERROR_FAILED, "%s", failure));
}

void mwi_step_drop_scene(mwi_step_call *call) {
    mw_scene_free(call->scene);
    call->scene = NULL;
    call->job->subject = NULL;
}

bool mwi_step_refuse_ending(mwi_step_call *call) {
    const mwi_step *output = call->use->step;
    mwi_text list = mwi_text_begin(call->job);
    for (size_t i = 0; output->ending(i) != NULL; i++) {
        const char *separator = output->ending(i + 1) != NULL ? ", " : " or ";
        mwi_text_format(&list, "%s.%s", i > 0 ? separator : "", output->ending(i));
    }
    mwi_set_error(call->job, MW_ERROR_ARGUMENT, "%.200s: the name must end in %s",
                  call->run->output, mwi_text_string(&list));
    mwi_text_free(&list);
    return false;
}

bool mwi_step_is_in_recipe(const mwi_step_call *call, const mwi_step *step) {
    bool found = false;
    for (size_t i = 0; i < call->recipe->steps.count; i++) {
        found |= call->recipe->steps.items[i].step == step;
    }
    return found;
}
