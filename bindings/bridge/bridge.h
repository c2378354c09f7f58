/* The flat interface that the Python and npm packages call: pointers, numbers and UTF-8 text.
 * bindings/README.md has the forms of the JSON.
 *
 * A host makes a call object, gives it files and arrays, passes it to one of the operations below,
 * reads the reply and frees it. An operation returns NULL or 0 on failure, and then leaves its
 * scene as it was. Operations accept a NULL scene, and fail with "the scene has been freed".
 *
 * One thread at a time may use a scene or a call. Different scenes may be used at once. Objects may
 * be freed in any order and on any thread, and the free functions accept NULL. */
#ifndef MWB_BRIDGE_H
#define MWB_BRIDGE_H

#include <meshwright/base.h>

typedef struct mwb_engine mwb_engine;
typedef struct mwb_call mwb_call;
typedef struct mwb_scene mwb_scene;
typedef struct mwb_array mwb_array;
typedef struct mwb_editor mwb_editor;

MW_API const char *mwb_version(void);

/* The worker threads that its scenes share. `threads` counts the caller's, and 0 is one for each
 * processor. NULL if memory ran out. */
MW_API mwb_engine *mwb_engine_create(unsigned threads);
MW_API void mwb_engine_free(mwb_engine *engine);

/* Call this in the child of a fork, before anything else. Its scenes then go on working. */
MW_API void mwb_engine_after_fork(mwb_engine *engine);

/* Calls. */

/* For one operation. NULL if memory ran out. */
MW_API mwb_call *mwb_call_create(mwb_engine *engine);
MW_API void mwb_call_free(mwb_call *call);

/* Runs on the calling thread. `done` goes from 0 to 1 within a stage; returning 0 cancels. */
typedef int (*mwb_progress)(void *user, const char *stage, double done);
MW_API void mwb_call_set_progress(mwb_call *call, mwb_progress progress, void *user);

/* May be called from any thread, until the call is freed. */
MW_API void mwb_call_cancel(mwb_call *call);

/* These return memory for the host to fill. On failure they return NULL, and the call has failed.
 * Sizes are doubles, so that one too large for a 32-bit engine is an error and does not wrap.
 *
 * A file stands in for the disk wherever a path or an option has its name. An array is packed, its
 * name is as for mwb_get_array, and `type` is "int8", "uint8", "int16", "uint16", "uint32",
 * "float32" or "float64". `components` may be 0 for a flat list of `count` numbers. */
MW_API void *mwb_call_add_file(mwb_call *call, const char *name, double size);
MW_API void *mwb_call_add_array(mwb_call *call, const char *name, const char *type,
                                unsigned components, double count);

/* JSON, which is never NULL: {"ok", "status", "error", "warnings", "summary", "report", "result",
 * "files", "written"}. It and the files' bytes last until the call is freed. */
MW_API const char *mwb_call_reply(mwb_call *call);
MW_API const void *mwb_call_file(const mwb_call *call, unsigned index);

/* Operations. `options` is a JSON object, or NULL. */

/* `path` is on disk, unless the call has files: then it is the name of one of those, or NULL for
 * the only model among them, and the disk is not read. */
MW_API mwb_scene *mwb_load(mwb_call *call, const char *path, const char *options);
MW_API mwb_scene *mwb_create(mwb_call *call);
MW_API mwb_scene *mwb_copy(mwb_call *call, mwb_scene *scene);
MW_API void mwb_scene_free(mwb_scene *scene);

MW_API int mwb_step(mwb_call *call, mwb_scene *scene, const char *step, const char *options);

/* Writes `path`, or with NULL the reply's "files". An output that describes or judges the scene
 * gives the reply's "result", and succeeds whatever its verdict. */
MW_API int mwb_output(mwb_call *call, mwb_scene *scene, const char *output, const char *options,
                      const char *path);

/* The output "check" on a file, given as for mwb_load. It also finds what loading would mend. */
MW_API int mwb_check_file(mwb_call *call, const char *path, const char *options);

/* The reply's "result" lists the "nodes", "meshes", "materials" or "clips". */
MW_API int mwb_list(mwb_call *call, mwb_scene *scene, const char *kind);

/* One array of a mesh: "indices", "triangles", or a glTF attribute such as "POSITION". The reply's
 * "result" has its layout. With `form` NULL it is the scene's own memory, which may have a stride.
 * "packed" copies it if it has one, and "float32" and "float64" also if it has another type. The
 * memory is read-only, and lasts until the array is freed, whatever becomes of the scene. */
MW_API mwb_array *mwb_get_array(mwb_call *call, mwb_scene *scene, unsigned mesh, const char *name,
                                const char *form);
MW_API const void *mwb_array_data(const mwb_array *array);
MW_API void mwb_array_free(mwb_array *array);

/* Replaces or adds the call's arrays in a mesh. An empty one removes its attribute. */
MW_API int mwb_set_arrays(mwb_call *call, mwb_scene *scene, unsigned mesh);

/* Makes a mesh of the call's arrays, on a new node. The options are "name", "mode", "material" and
 * "parent". A new name for "material" makes one. The reply's "result" is {"mesh", "node"}. */
MW_API int mwb_add_mesh(mwb_call *call, mwb_scene *scene, const char *options);

/* The viewer's editor, which starts with no model. */
MW_API mwb_editor *mwb_editor_create(mwb_call *call);
MW_API void mwb_editor_free(mwb_editor *editor);

/* Answers a call of docs/view-routes.md. `options` is a JSON list of [name, value], and the body is
 * the call's file "body". The reply's "result" has HTTP's "code", and either the "type" of the
 * reply's one file or the route's "status" and "message". So a route may fail while this succeeds.
 */
MW_API int mwb_editor_answer(mwb_call *call, mwb_editor *editor, const char *route,
                             const char *options);

#endif
