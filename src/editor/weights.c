/* The routes that show and paint a bone's weights. */
#include "editor/editor.h"

static mw_painter *painter_of(mwi_call *call) {
    mw_editor *editor = call->editor;
    if (editor->painter == NULL && mwi_ok(call->job)) {
        editor->painter = mw_painter_create(mwi_current_scene(call), call->err);
        mwi_editor_drop_pose(editor); /* the painter is given the next one */
    }
    return mwi_ok(call->job) ? editor->painter : NULL;
}

static double weight_at(const mw_weights *weights, mw_index vertex, mw_index bone) {
    mw_influence influences[256];
    const size_t count = mw_weights_read_vertex(weights, vertex, influences, MWI_COUNT(influences));
    for (size_t i = 0; i < count && i < MWI_COUNT(influences); i++) {
        if (influences[i].bone == bone) {
            return influences[i].weight;
        }
    }
    return 0;
}

static void reply_changed_weights(mwi_call *call, const mw_painter_part *part, mw_index bone) {
    uint32_t *vertices = mwi_reply_array(call, "vertices", "u32", part->changed_count);
    for (size_t i = 0; vertices != NULL && i < part->changed_count; i++) {
        vertices[i] = part->changed[i];
    }
    float *values = mwi_reply_array(call, "values", "f32", part->changed_count);
    for (size_t i = 0; values != NULL && i < part->changed_count; i++) {
        values[i] = (float)weight_at(part->weights, part->changed[i], bone);
    }
}

static void reply_all_weights(mwi_call *call, const mw_painter_part *part, mw_index bone) {
    const size_t count = mw_weights_vertex_count(part->weights);
    double *values = mwi_alloc(call->job, count, sizeof *values);
    if (values != NULL) {
        mw_weights_read_dense(part->weights, bone, values);
        mwi_reply_floats(call, "values", values, count);
    }
    mwi_free(call->job->ctx, values);
}

/* Lists the parts whose skin has this node. */
static void reply_parts(mwi_call *call, mw_index node,
                        void (*reply_weights)(mwi_call *, const mw_painter_part *, mw_index)) {
    const mw_painter *painter = painter_of(call);
    const mw_painter_part *part = NULL;
    mwi_json_open_array(call->json, "parts");
    for (size_t i = 0; painter != NULL && (part = mw_painter_part_at(painter, i)) != NULL; i++) {
        const mw_index bone = mw_painter_find_bone(painter, i, node);
        if (bone != MW_NONE) {
            mwi_json_open_object(call->json, NULL);
            mwi_json_put_unsigned(call->json, "node", part->node);
            mwi_json_put_unsigned(call->json, "part", part->part);
            reply_weights(call, part, bone);
            mwi_json_close(call->json);
        }
    }
    mwi_json_close(call->json);
}

void mwi_route_weights(mwi_call *call) {
    const mw_index node = mwi_call_index(call, "bone", mwi_current_scene(call)->nodes.count);
    reply_parts(call, node, reply_all_weights);
}

/* The stroke's log keeps only what was painted. Wrong options fail the first dab. */
static bool paint_dabs(mwi_call *call, mw_painter *painter, const mw_dab *dabs, size_t count) {
    mwi_stroke_log *log = &call->editor->stroke;
    if (!mw_painter_has_stroke(painter)) {
        log->steps.count = 0;
        log->is_incomplete = false;
    }
    if (mw_painter_paint(painter, dabs, count, call->err) == MW_OK && count > 0) {
        mwi_log_dabs(call, dabs, count);
    }
    log->is_incomplete |= !mwi_ok(call->job) && call->err->status != MW_ERROR_ARGUMENT;
    return mwi_ok(call->job);
}

void mwi_route_paint(mwi_call *call) {
    const mw_dab dab = {.radius = mwi_call_number(call, "radius", 0),
                        .strength = mwi_call_number(call, "strength", 1),
                        .value = mwi_call_number(call, "value", 1),
                        .bone = mwi_call_index(call, "bone", mwi_current_scene(call)->nodes.count),
                        .mode =
                            (mw_dab_mode)mwi_call_choice(call, "mode", "add|subtract|set|smooth")};
    const size_t count = mwi_call_triple_count(call);
    if (call->editor->drag.is_active) {
        mwi_editor_commit(call);
    }
    mw_painter *painter = painter_of(call);
    mw_dab *dabs = mwi_editor_pose(call) != NULL ? mwi_alloc(call->job, count, sizeof dab) : NULL;
    for (size_t i = 0; dabs != NULL && i < count; i++) {
        dabs[i] = dab;
        mwi_call_read_triple(call, i, dabs[i].center);
    }
    if (dabs != NULL && paint_dabs(call, painter, dabs, count)) {
        reply_parts(call, dab.bone, reply_changed_weights);
    }
    mwi_free(call->job->ctx, dabs);
}
