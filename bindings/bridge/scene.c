/* The handles of scenes, and their contexts. */
#include "call.h"

mwb_context *mwb_context_retain(mwb_context *context) {
    if (context != NULL) {
        atomic_fetch_add(&context->references, 1);
    }
    return context;
}

void mwb_context_release(mwb_context *context) {
    while (context != NULL && atomic_fetch_sub(&context->references, 1) == 1) {
        mwb_context *parent = context->parent;
        mwb_engine *engine = context->engine;
        mwi_free(engine->ctx, context);
        mwb_engine_free(engine);
        context = parent;
    }
}

mwb_scene *mwb_scene_create(mwb_call *call, mwb_context *parent) {
    mwb_engine *engine = call->engine;
    mwb_context *context = mwi_alloc_zeroed(&call->job, 1, sizeof *context);
    mwb_scene *scene = context != NULL ? mwi_alloc_zeroed(&call->job, 1, sizeof *scene) : NULL;
    if (scene == NULL) {
        mwi_free(engine->ctx, context);
        return NULL;
    }
    atomic_fetch_add(&engine->references, 1);
    atomic_init(&context->references, 1);
    context->engine = engine;
    context->parent = mwb_context_retain(parent);
    context->ctx = *engine->ctx;
    context->ctx.opts.strict = parent != NULL && parent->ctx.opts.strict;
    mwb_route_callbacks(&context->ctx.opts);
    scene->context = context;
    return scene;
}

void mwb_scene_free(mwb_scene *scene) {
    if (scene != NULL) {
        mwb_context *context = scene->context;
        mw_scene_free(scene->scene);
        mwi_free(&context->ctx, scene);
        mwb_context_release(context);
    }
}

mwb_scene *mwb_leave_new(mwb_call *call, mwb_scene *scene) {
    if (!mwb_leave(call)) {
        mwb_scene_free(scene);
        return NULL;
    }
    return scene;
}

mwb_scene *mwb_create(mwb_call *call) {
    mwb_scene *scene = mwb_scene_create(call, NULL);
    if (mwb_enter(call, scene)) {
        scene->scene = mw_scene_create(&scene->context->ctx, &call->job.error);
    }
    return mwb_leave_new(call, scene);
}

mwb_scene *mwb_copy(mwb_call *call, mwb_scene *scene) {
    mwb_scene *copy = mwb_enter(call, scene) ? mwb_scene_create(call, scene->context) : NULL;
    if (copy != NULL) {
        mwi_job job = mwi_job_begin(&copy->context->ctx, NULL);
        copy->scene = mwi_scene_finish(&job, mwi_scene_copy(&job, scene->scene), &call->job.error);
    }
    return mwb_leave_new(call, copy);
}
