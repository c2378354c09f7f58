/* The inside of an editor, and of one call to it. docs/view-routes.md has the routes.
 *
 * A function of the public API overwrites the error that it is given, even when it succeeds. So it
 * gets the call's error only while the call has not failed. */
#ifndef MWI_EDITOR_EDITOR_H
#define MWI_EDITOR_EDITOR_H

#include "base/json_writer.h"
#include "scene/scene.h"

#include <meshwright/meshwright.h>

enum {
    MWI_MOST_VERSIONS = 101
};

typedef struct mwi_dragged_bone {
    mw_index node;
    mw_transform transform;
} mwi_dragged_bone;

/* One entry of the undo history. Its scene shares unchanged arrays with the others. */
typedef struct mwi_version {
    mw_scene *scene;
    mwi_dragged_bone *bones;
    size_t bone_count;
    const char *label; /* of the edit that made it */
    unsigned number;
    unsigned scene_revision;
} mwi_version;

typedef struct mwi_morph_override {
    char *name;
    double weight;
} mwi_morph_override;

/* A drag that has not been committed. */
typedef struct mwi_open_drag {
    bool is_active;
    mwi_dragged_bone bone;
    mw_transform start;
    double start_matrix[16]; /* in the world */
} mwi_open_drag;

typedef struct mwi_kept_warning {
    char code[64];
    char message[sizeof((mw_error){0}).message];
    size_t count;
} mwi_kept_warning;

struct mw_editor {
    mw_context *ctx;
    char *name;
    MWI_LIST(mwi_kept_warning) warnings;
    size_t old_warning_count; /* while a file is being opened: those of the file before it */

    mwi_version versions[MWI_MOST_VERSIONS];
    size_t version_count;
    size_t current;
    unsigned document; /* the number of the file's first version */
    unsigned last_number;
    unsigned saved_number;

    mw_index clip;
    double time;
    mw_skinning skinning;
    MWI_LIST(mwi_morph_override) morphs;
    mwi_open_drag drag;

    /* Made from the current version, and NULL until they are needed. */
    mw_pose *pose;
    mw_painter *painter;
    mw_bytes optimized_file;
    mw_scene *optimized; /* that file, read back */
};

typedef struct mwi_call {
    mwi_job *job;
    mw_error *err; /* the job's */
    mw_editor *editor;
    const mw_request *request;
    mwi_json_writer *json; /* within the reply's open object */
    mwi_text *data;        /* a packet's arrays, or a file */
} mwi_call;

static inline mwi_version *mwi_current_version(const mwi_call *call) {
    return &call->editor->versions[call->editor->current];
}

static inline const mw_scene *mwi_current_scene(const mwi_call *call) {
    return mwi_current_version(call)->scene;
}

/* The routes' handlers, each in the file of its subject. */
typedef void mwi_handler(mwi_call *call);
mwi_handler mwi_route_state, mwi_route_commit, mwi_route_undo, mwi_route_redo, mwi_route_reset;
mwi_handler mwi_route_scene, mwi_route_image, mwi_route_frame, mwi_route_edges;
mwi_handler mwi_route_pose, mwi_route_morph, mwi_route_drag, mwi_route_weights, mwi_route_paint;
mwi_handler mwi_route_open, mwi_route_save, mwi_route_rig, mwi_route_simulate, mwi_route_optimize;

/* call.c. An option that is wrong fails the call. One that is absent gives NULL or the fallback, or
 * fails the call where there is no fallback. */
const char *mwi_call_text(const mwi_call *call, const char *name);
double mwi_call_number(mwi_call *call, const char *name, double fallback);
void mwi_call_numbers(mwi_call *call, const char *name, double *numbers, size_t count);
mw_index mwi_call_index(mwi_call *call, const char *name, size_t limit);

/* `choices` is such as "turn|move", and the first is the default. */
int mwi_call_choice(mwi_call *call, const char *name, const char *choices);

/* The body as records of three doubles. */
size_t mwi_call_triple_count(mwi_call *call);
void mwi_call_read_triple(const mwi_call *call, size_t index, double triple[3]);

/* The current scene, or with `of=optimized` the optimised one. NULL on failure. */
const mw_scene *mwi_call_scene(mwi_call *call);

/* These write null for NULL, MW_NONE and a number that is not finite. */
void mwi_reply_text(mwi_call *call, const char *key, const char *text);
void mwi_reply_index(mwi_call *call, const char *key, mw_index index);
void mwi_reply_number(mwi_call *call, const char *key, double number);
void mwi_reply_numbers(mwi_call *call, const char *key, const double *numbers, size_t count);

/* Adds {"name": name, key: number} to the open array. */
void mwi_reply_named_number(mwi_call *call, const char *name, const char *key, double number);

/* Adds an array to the packet. Returns its room, which lasts until the next is added, or NULL. */
void *mwi_reply_array(mwi_call *call, const char *key, const char *type, size_t count);
void mwi_reply_floats(mwi_call *call, const char *key, const double *numbers, size_t count);

/* Writes the members "origin" and "positions". */
void mwi_reply_positions(mwi_call *call, const double *positions, size_t count);

/* history.c. Those that are given a scene take it over, even on failure. */
bool mwi_editor_open(mwi_job *job, mw_editor *editor, mw_scene *scene, const char *name);
void mwi_editor_close(mw_editor *editor);
void mwi_editor_drop_optimized(mw_editor *editor);
void mwi_editor_drop_painter(mw_editor *editor);

typedef enum mwi_edit_scope {
    MWI_EDIT_KEEPS_GEOMETRY, /* it changes only weights or the pose */
    MWI_EDIT_KEEPS_NODES,    /* so the dragged bones still apply */
    MWI_EDIT_CHANGES_ALL
} mwi_edit_scope;

/* Adds a version, unless the call has failed. */
bool mwi_editor_push(mwi_call *call, mw_scene *scene, mwi_edit_scope scope, const char *label);

/* Ends the drag or the stroke, if there is one. False if the call has failed, now or before. */
bool mwi_editor_commit(mwi_call *call);

/* posing.c. The current pose, or NULL. */
mw_pose *mwi_editor_pose(mwi_call *call);
void mwi_editor_drop_pose(mw_editor *editor);

/* A copy with the dragged bones and the morphs as its stored pose, or baked with the clip too. */
mw_scene *mwi_editor_posed_scene(mwi_call *call, const mw_scene *scene, bool baked);

/* Replies with the current frame, after something has changed the pose. */
void mwi_reply_new_frame(mwi_call *call);

/* geometry.c */
void mwi_reply_geometries(mwi_call *call, const mw_scene *scene);
void mwi_reply_frame(mwi_call *call, const mw_scene *scene, const mw_pose *pose);

/* files.c. A file with no folder, which can therefore refer to no other. */
mw_scene *mwi_editor_load(mwi_call *call, const void *bytes, size_t size, const char *name);

#endif
