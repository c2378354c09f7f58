/* The inside of engines, calls and scenes. */
#ifndef MWB_CALL_H
#define MWB_CALL_H

#include "base/memory_files.h"
#include "base/report.h"
#include "bridge.h"
#include "scene/scene.h"

#include <meshwright/editor.h>

struct mwb_engine {
    atomic_size_t references;
    mw_context *ctx;
};

/* A scene's own context, so that each can read and write other files at the same time. It borrows
 * the engine's threads. A copy of a scene keeps its original's alive, since they share arrays. */
typedef struct mwb_context {
    mw_context ctx;
    atomic_size_t references;
    mwb_engine *engine;
    struct mwb_context *parent;
} mwb_context;

struct mwb_scene {
    mwb_context *context;
    mw_scene *scene;
    atomic_bool busy;
};

typedef struct mwb_given_array {
    const char *name;
    mw_view view; /* with no components if the name is to decide them */
} mwb_given_array;

struct mwb_call {
    mwb_engine *engine;
    mwi_job job;
    mwi_arena *arena;
    mwb_progress progress;
    void *user;
    atomic_bool cancelled;
    mwi_memory_files inputs;
    MWI_LIST(mwb_given_array) arrays;

    /* While an operation runs. */
    mwb_scene *scene;
    mw_editor *editor; /* which takes the warnings, if it is answering */
    mwb_call *outer;   /* the call on this thread whose progress callback made this one */

    mw_report *outcome; /* the reply's own members, and the warnings */
    mw_report *report;
    mwi_json_writer result;
    mwi_memory_files outputs;
    MWI_LIST(const char *) written;
    mwi_text reply;
};

mwb_context *mwb_context_retain(mwb_context *context);
void mwb_context_release(mwb_context *context);

/* A handle with a context and no scene yet. `parent` may be NULL. */
mwb_scene *mwb_scene_create(mwb_call *call, mwb_context *parent);

/* Sends the scene's warnings and progress to the call, until mwb_leave. That must follow even if
 * this fails, and returns whether all went well. */
bool mwb_enter(mwb_call *call, mwb_scene *scene);
bool mwb_leave(mwb_call *call);

/* The same, for a scene that is being made: it is freed on failure. */
mwb_scene *mwb_leave_new(mwb_call *call, mwb_scene *scene);

/* Gives a context the callbacks that serve the call that is running on the thread. */
void mwb_route_callbacks(mw_context_opts *opts);

/* By mw_type and mw_topology. */
extern const char *const mwb_type_names[MW_F64 + 1];
extern const char *const mwb_mode_names[MW_TRIANGLE_FAN + 1];

/* The place of a word in a list. If it is not there, the call fails and this is MW_NONE. */
mw_index mwb_choose(mwb_call *call, const char *what, const char *word, const char *const *words,
                    size_t count);

/* The name that glTF gives an attribute's set, in the call's arena. */
const char *mwb_attribute_name(mwb_call *call, const mw_mesh *mesh, mw_attribute attribute,
                               uint32_t set);

#endif
