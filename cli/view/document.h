/* The model that the viewer has open: its history, its pose, and work in hand. */
#ifndef CLI_VIEW_DOCUMENT_H
#define CLI_VIEW_DOCUMENT_H

#include "run/run.h"
#include "view/call.h"

enum {
    VIEW_MOST_VERSIONS = 101
};

typedef struct view_bone {
    mw_index node;
    mw_transform transform;
} view_bone;

/* A step of the history. Scenes share what they have in common. */
typedef struct view_version {
    mw_scene *scene;
    view_bone *bones; /* that have been dragged */
    size_t bone_count;
    const char *label; /* of the edit that made it */
    unsigned number;
    unsigned scene_revision;
} view_version;

typedef struct view_morph {
    char *name;
    double weight;
} view_morph;

typedef struct view_drag {
    bool is_active;
    view_bone bone;
    mw_transform start;
    double start_frame[16];
} view_drag;

/* The result of `optimize`, read back. */
typedef struct view_candidate {
    mw_bytes file;
    mw_scene *scene;
} view_candidate;

typedef struct view_document {
    cli_run *run;
    char *name;
    view_version versions[VIEW_MOST_VERSIONS];
    size_t version_count;
    size_t current;
    unsigned number; /* of its first version, which tells it from other files of this run */
    unsigned last_number;
    unsigned saved_number;

    mw_index clip;
    double time;
    mw_skinning skinning;
    view_morph *morphs;
    size_t morph_count;
    mw_pose *pose; /* of the current version, or NULL until it is next needed */

    view_drag drag;
    struct view_palette *palette;
    view_candidate candidate;
} view_document;

static inline const view_version *view_version_of(const view_call *call) {
    return &call->document->versions[call->document->current];
}

static inline const mw_scene *view_scene(const view_call *call) {
    return view_version_of(call)->scene;
}

/* document.c */

/* These take the scene over, even on failure. */
bool view_document_open(view_document *document, mw_scene *scene, const char *name);
void view_document_close(view_document *document);

typedef enum view_change {
    VIEW_KEEPS_SHAPES, /* only weights or the pose */
    VIEW_KEEPS_NODES,  /* and so the dragged bones */
    VIEW_CHANGES_ALL
} view_change;

/* Adds a version. A scene of NULL is a failure that the call has been told of. */
bool view_push(view_call *call, mw_scene *scene, view_change change, const char *label);

/* Ends a drag or a stroke, if there is one. */
bool view_commit(view_call *call);
bool view_reset_bones(view_call *call, mw_index node);
void view_drop_candidate(view_document *document);

/* Fails a call that is meant for a model which another has replaced. */
bool view_check_document(view_call *call);

/* Prints the state's members and its closing brace. */
void view_print_state(view_call *call);

/* posing.c */

/* The current pose, or NULL. */
mw_pose *view_pose(view_call *call);
void view_drop_pose(view_document *document);

/* A new pose of any scene, like the current one but for the clip, which may be MW_NONE. */
mw_pose *view_pose_like(view_call *call, const mw_scene *scene, mw_index clip);

/* The model, or with `of=optimized` the candidate; NULL if there is none. */
const mw_scene *view_chosen_scene(view_call *call);

/* frame.c */
void view_print_frame(view_call *call, const mw_scene *scene, const mw_pose *pose);

/* paint.c */

/* Gives NULL, and no failure, if no stroke is in hand. */
mw_scene *view_finish_stroke(view_call *call);
void view_note_new_pose(struct view_palette *palette);
void view_drop_palette(view_document *document);

#endif
