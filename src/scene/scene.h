/* The inside of a scene.
 *
 * Strings and small arrays are in the arena. What a record points at as `const` is shared between
 * copies and is replaced, never edited. The rest belongs to one scene and can grow by MWI_APPEND.
 * Each mesh and array pointer in a record holds a reference, and may be NULL while a reader works.
 */
#ifndef MWI_SCENE_SCENE_H
#define MWI_SCENE_SCENE_H

#include "base/arena.h"
#include "math/matrix.h"
#include "mesh/mesh.h"
#include "scene/layout.h"

#include <meshwright/build.h>
#include <meshwright/io.h>

#define MWI_INSTANCING "EXT_mesh_gpu_instancing"
#define MWI_VISIBILITY "KHR_node_visibility"
#define MWI_ANIMATION_POINTER "KHR_animation_pointer"

typedef struct mwi_extension {
    const char *name;
    bool required;
} mwi_extension;

struct mw_scene {
    mw_context *ctx;
    mwi_arena *arena;
    const char *json;

    MWI_LIST(mw_stage) stages;
    MWI_LIST(mw_node) nodes;
    MWI_LIST(mw_geometry) geometries;
    MWI_LIST(mw_material) materials;
    MWI_LIST(mw_texture) textures;
    MWI_LIST(mw_sampler) samplers;
    MWI_LIST(mw_image) images;
    MWI_LIST(mw_skin) skins;
    MWI_LIST(mw_clip) clips;
    MWI_LIST(mw_camera) cameras;
    MWI_LIST(mw_light) lights;
    MWI_LIST(mw_variant) variants;
    mw_index chosen_stage;     /* MW_NONE when the file chose none */
    size_t last_replaced_root; /* its place in its stage: only a hint for the next search */

    /* Where it came from. */
    const char *source_name;
    const struct mwi_input *inputs; /* which saving it must spare */
    const char *generator;
    mw_format source_format;
    uint64_t source_bytes;
    uint64_t structure_bytes;
    mwi_extension *extensions; /* that the source declared or used */
    size_t extension_count;
    mwi_layout *layout;
    struct {
        const char *name; /* the clip's, by identity, so that renaming it ends the alias */
        const char *alias;
    } file_clip; /* a clip that took the file's name is found by the exporter's too */
};

mw_scene *mwi_scene_create(mwi_job *job);
mw_scene *mwi_scene_copy(mwi_job *job, const mw_scene *scene);

/* Ends a job that made a scene, which is freed if the job failed. */
mw_scene *mwi_scene_finish(mwi_job *job, mw_scene *scene, mw_error *err);

/* Ends a job that edited a copy, which may be NULL: `scene` becomes that copy if all went well. */
mw_status mwi_scene_commit(mwi_job *job, mw_scene *scene, mw_scene *edited, mw_error *err);

/* A job whose messages name the file that the scene came from. */
static inline mwi_job mwi_scene_job(const mw_scene *scene) {
    return mwi_job_begin(scene->ctx, scene->source_name);
}

/* These release what the records hold, and leave them empty. */
void mwi_geometry_clear(mw_geometry *geometry);
void mwi_clip_clear(mw_clip *clip);
void mwi_skin_clear(mw_skin *skin);
void mwi_node_clear_instances(mw_node *node);

/* Gives a record that was copied bit for bit its own parts, and references to their meshes. */
bool mwi_geometry_detach(mwi_job *job, mw_scene *scene, mw_geometry *geometry);

/* Notes that a scene uses an extension, whose name must outlive it. */
bool mwi_scene_declare(mwi_job *job, mw_scene *scene, const char *name, bool required);

/* NULL when the source did not use it. */
const mwi_extension *mwi_scene_extension(const mw_scene *scene, const char *name);
bool mwi_scene_requires(const mw_scene *scene, const char *extension);

/* The morph targets of all its geometries. */
size_t mwi_scene_target_count(const mw_scene *scene);

/* What glTF and our messages call one of a kind. */
const char *mwi_kind_noun(mw_kind kind);

/* As mw_scene_look_up. `noun` is what the error calls the object. */
mw_index mwi_scene_look_up(mwi_job *job, const mw_scene *scene, mw_kind kind, const char *noun,
                           const char *text);

/* Fails the job unless `index` is in the list. */
bool mwi_scene_check_index(mwi_job *job, const mw_scene *scene, mw_kind kind, mw_index index);

/* What every record starts with. */
typedef struct mwi_labels {
    const char *name;
    const char *json;
} mwi_labels;

/* An object that does not exist has none, and takes none. */
mwi_labels mwi_scene_labels(const mw_scene *scene, mw_kind kind, mw_index index);
void mwi_scene_set_labels(mw_scene *scene, mw_kind kind, mw_index index, mwi_labels labels);

mw_node mwi_default_node(void);
mw_material mwi_default_material(void);
mw_texture_slot mwi_default_texture_slot(void);

/* glTF's words, by the value of the enum. */
extern const char *const mwi_alpha_mode_names[MW_ALPHA_BLEND + 1];
extern const char *const mwi_light_type_names[MW_LIGHT_DIRECTIONAL + 1];

/* A sampler like this one, which is added if there is none. The defaults need none: MW_NONE. */
mw_index mwi_scene_provide_sampler(mwi_job *job, mw_scene *scene, const mw_sampler *wanted);

/* The first of a texture's images that there is, or MW_NONE. */
mw_index mwi_texture_image(const mw_texture *texture);

/* Lumens for each unit of intensity: the steradians that it fills, or 1 when it is directional. */
double mwi_light_spread(const mw_light *light);

/* Brings a colour within 0 to 1, and returns the factor of 1 or more that it was divided by. */
double mwi_color_split_brightness(double color[3]);

/* Whether the part has an unknown extension, which may refer to its vertices by number. */
static inline bool mwi_part_may_number_vertices(const mw_part *part) {
    return part->json != NULL && strstr(part->json, "\"extensions\"") != NULL;
}

/* The UV set that a slot reads. */
static inline uint32_t mwi_slot_uv_set(const mw_texture_slot *slot) {
    return slot->transform_uv_set != MW_NONE ? slot->transform_uv_set : slot->uv_set;
}

#endif
