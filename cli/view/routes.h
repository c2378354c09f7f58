#ifndef CLI_VIEW_ROUTES_H
#define CLI_VIEW_ROUTES_H

#include "view/document.h"

typedef void view_handler(view_call *call);

/* document.c */
view_handler view_get_state, view_post_commit, view_post_undo, view_post_redo;

/* scene.c, materials.c and controls.c */
view_handler view_get_scene, view_get_image;
void view_print_materials(view_call *call, const mw_scene *scene);
void view_print_morphs(view_call *call, const mw_scene *scene);
void view_print_bones(view_call *call, const mw_scene *scene);

/* frame.c */
view_handler view_get_frame, view_get_edges;

/* posing.c */
view_handler view_post_pose, view_post_morph, view_post_drag, view_post_reset;

/* paint.c */
view_handler view_get_weights, view_post_paint;

/* jobs.c */
view_handler view_post_open, view_post_rig, view_post_simulate, view_post_optimize, view_post_save;

#endif
