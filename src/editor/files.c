/* The routes that open and save a model. */
#include "editor/editor.h"

#include <stdio.h>

mw_scene *mwi_editor_load(mwi_call *call, const void *bytes, size_t size, const char *name) {
    mw_load_opts opts;
    mw_load_opts_init(&opts, sizeof opts);
    opts.name = name;
    return mw_scene_load_memory(call->job->ctx, size > 0 ? bytes : "", size, &opts, call->err);
}

/* The state keeps the warnings of whichever file is open afterwards. */
void mwi_route_open(mwi_call *call) {
    mw_editor *editor = call->editor;
    const char *name = mwi_call_text(call, "name") != NULL ? mwi_call_text(call, "name") : "model";
    const size_t old_count = editor->old_warning_count = editor->warnings.count;
    mw_scene *scene = mwi_editor_load(call, call->request->body, call->request->body_size, name);
    editor->old_warning_count = 0;
    if (!mwi_editor_open(call->job, editor, scene, name)) {
        editor->warnings.count = old_count;
        return;
    }
    editor->warnings.count -= old_count;
    for (size_t i = 0; i < editor->warnings.count; i++) {
        editor->warnings.items[i] = editor->warnings.items[old_count + i];
    }
    mwi_route_state(call);
}

static mw_format read_format(mwi_call *call) {
    const char *given = mwi_call_text(call, "format");
    char path[16];
    snprintf(path, sizeof path, "a.%s", given != NULL ? given : "glb");
    const mw_format format = mw_format_from_path(path);
    if (!mw_format_can_save(format)) {
        mwi_set_error(call->job, MW_ERROR_ARGUMENT, "\"format\" must be one that can be saved");
    }
    return format;
}

static void reply_file(mwi_call *call, const mw_scene *scene, mw_format format, bool baked) {
    mw_scene *posed = mwi_editor_posed_scene(call, scene, baked);
    mw_save_opts opts;
    mw_save_opts_init(&opts, sizeof opts);
    opts.format = format;
    mw_bytes file = {0};
    if (posed != NULL && mw_scene_save_memory(posed, &file, &opts, call->err) == MW_OK) {
        mwi_text_add(call->data, file.data, file.size);
    }
    mw_bytes_free(call->job->ctx, &file);
    mw_scene_free(posed);
}

/* A baked or optimised file, or one that is not glTF, loses some edits, so the scene is still
 * marked as unsaved. */
void mwi_route_save(mwi_call *call) {
    mw_editor *editor = call->editor;
    const mw_format format = read_format(call);
    const bool baked = mwi_call_choice(call, "baked", "0|1") == 1;
    const mw_scene *scene = mwi_editor_commit(call) ? mwi_call_scene(call) : NULL;
    if (scene == NULL) {
        return;
    }
    if (scene == editor->optimized && format == MW_FORMAT_GLB && !baked) {
        mwi_text_add(call->data, editor->optimized_file.data, editor->optimized_file.size);
    } else {
        reply_file(call, scene, format, baked);
    }
    const bool is_gltf = format == MW_FORMAT_GLB || format == MW_FORMAT_GLTF;
    if (mwi_ok(call->job) && is_gltf && scene != editor->optimized && !baked) {
        editor->saved_number = mwi_current_version(call)->number;
    }
}
