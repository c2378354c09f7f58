/* The routes that describe the document. */
#include "editor/editor.h"

static void reply_pose(mwi_call *call) {
    static const char *const kinds[] = {"linear", "dual-quaternion", "as-marked"};
    const mw_editor *editor = call->editor;
    const mwi_version *version = mwi_current_version(call);
    mwi_reply_index(call, "clip", editor->clip);
    mwi_reply_number(call, "time", editor->time);
    mwi_reply_text(call, "skinning", kinds[editor->skinning]);
    mwi_json_open_array(call->json, "morphs");
    for (size_t i = 0; i < version->morph_count; i++) {
        const mwi_morph_override *morph = &version->morphs[i];
        mwi_reply_named_number(call, morph->name, "weight", morph->weight);
    }
    mwi_json_close(call->json);
    mwi_json_open_array(call->json, "posed_bones");
    for (size_t i = 0; i < mwi_shown_bone_count(version); i++) {
        mwi_reply_index(call, NULL, version->bones[i].node);
    }
    mwi_json_close(call->json);
}

static void reply_warnings(mwi_call *call) {
    mwi_json_open_array(call->json, "warnings");
    for (size_t i = 0; i < call->editor->warnings.count; i++) {
        const mwi_kept_warning *warning = &call->editor->warnings.items[i];
        if (!mwi_editor_shows_warning(call->editor, warning)) {
            continue;
        }
        mwi_json_open_object(call->json, NULL);
        mwi_reply_text(call, "code", warning->code);
        mwi_reply_text(call, "message", warning->message);
        mwi_json_put_unsigned(call->json, "count", warning->count);
        mwi_reply_text(call, "cause", warning->cause);
        mwi_json_close(call->json);
    }
    mwi_json_close(call->json);
}

void mwi_route_revision(mwi_call *call) {
    mwi_json_put_unsigned(call->json, "revision", call->editor->revision);
    mwi_json_put_unsigned(call->json, "document", call->editor->document);
}

void mwi_route_state(mwi_call *call) {
    const mw_editor *editor = call->editor;
    const mwi_version *version = mwi_current_version(call);
    const bool can_redo = editor->current + 1 < editor->version_count;
    mwi_reply_text(call, "name", editor->name);
    mwi_route_revision(call);
    mwi_reply_index(call, "scene_revision", version->scene_revision);
    mwi_json_put_bool(call->json, "unsaved", version->number != editor->saved_number);
    mwi_reply_text(call, "undo", editor->current > 0 ? version->label : NULL);
    mwi_reply_text(call, "redo", can_redo ? version[1].label : NULL);
    reply_pose(call);
    mwi_reply_json(call, "draft", version->parts[MWI_PART_DRAFT]);
    mwi_reply_json(call, "physics", version->parts[MWI_PART_PHYSICS]);
    mwi_reply_json(call, "settings", version->parts[MWI_PART_SETTINGS]);
    mwi_reply_json(call, "optimized", editor->optimized.result);
    reply_warnings(call);
    mwi_json_open_array(call->json, "formats");
    for (size_t i = 0; mw_step_ending(mw_step_find("save"), i) != NULL; i++) {
        mwi_reply_text(call, NULL, mw_step_ending(mw_step_find("save"), i));
    }
    mwi_json_close(call->json);
}
