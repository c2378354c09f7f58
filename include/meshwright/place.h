/* Centring, grounding and sizing a whole scene. docs/editing.md has the details.
 *
 * Each call measures the box round what the default stage shows in its stored pose, and it is an
 * error if that is nothing. No call undoes another, so their order does not matter. Skins, clips
 * and the lengths of cameras, lights and volumes follow, and no vertex is rewritten.
 *
 * `changed` may be NULL. A failure leaves the scene as it was. */
#ifndef MESHWRIGHT_PLACE_H
#define MESHWRIGHT_PLACE_H

#include "scene.h"

/* Moves the scene in x and z, so that the middle of its box is on the Y axis. */
MW_API mw_status mw_scene_center(mw_scene *scene, bool *changed, mw_error *err);

/* Moves the scene in y, so that its lowest point is at 0. */
MW_API mw_status mw_scene_ground(mw_scene *scene, bool *changed, mw_error *err);

/* Scales the scene uniformly about the origin, so that its box is this high. A scene that is flat
 * in y is an error. */
MW_API mw_status mw_scene_set_height(mw_scene *scene, double metres, bool *changed, mw_error *err);

#endif
