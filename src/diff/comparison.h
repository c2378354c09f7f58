/* What the stages of a diff share. Side 0 is A, and side 1 is B. */
#ifndef MWI_DIFF_COMPARISON_H
#define MWI_DIFF_COMPARISON_H

#include "base/map.h"
#include "base/text.h"
#include "diff/world_mesh.h"

#include <meshwright/diff.h>

typedef struct mwi_diff_result {
    mw_diff view;
    mw_context *ctx;
    mwi_arena *arena;
    MWI_LIST(mw_change) changes;
} mwi_diff_result;

/* How two materials, or two points of a surface, can differ. */
typedef enum mwi_aspect {
    MWI_ASPECT_COLOR = 1 << 0,
    MWI_ASPECT_ALPHA = 1 << 1,
    MWI_ASPECT_METALLIC = 1 << 2,
    MWI_ASPECT_ROUGHNESS = 1 << 3,
    MWI_ASPECT_EMISSIVE = 1 << 4,
    MWI_ASPECT_UNLIT = 1 << 5,
    MWI_ASPECT_EXTENSIONS = 1 << 6,
    MWI_ASPECT_TEXTURES = 1 << 7,
    MWI_ASPECT_SIDES = 1 << 8,
    MWI_ASPECT_UVS = 1 << 9,
    MWI_ASPECT_NORMALS = 1 << 10,
    MWI_ASPECT_WINDING = 1 << 11
} mwi_aspect;

enum {
    MWI_ASPECT_COUNT = 12
};

typedef struct mwi_image_pair {
    mw_index images[2];
    unsigned channels;
    const char *fault; /* why one cannot be decoded, or NULL */
    double error;      /* root mean square, in levels of 255 */
    bool differs;
    bool identical; /* as files */
} mwi_image_pair;

typedef struct mwi_diff {
    mwi_job *job;
    mwi_diff_result *result;
    const mw_scene *scenes[2];
    mwi_world_mesh stored[2];
    uint32_t *nearest[2]; /* for each stored vertex, a triangle of the other side that is near */
    double tolerance;     /* in metres, and never below the rounding of doubles */
    double diagonal;

    mwi_map material_pairs; /* to their aspects */
    mwi_map image_places;   /* in `image_pairs` */
    MWI_LIST(mwi_image_pair) image_pairs;
    mw_index *material_matches; /* for each of A's, one of B's on the same surface, or MW_NONE */
    unsigned *material_differences; /* on the surface, for each of A's and then for none */
} mwi_diff;

/* changes.c */

/* The object's name or number, which the result owns. */
const char *mwi_diff_label(mwi_diff *diff, size_t side, mw_kind kind, mw_index index);

/* `index` is A's, or B's if the object was added. `detail` is copied. */
void mwi_diff_note(mwi_diff *diff, mw_kind kind, mw_change_type type, mw_index index,
                   const char *detail, bool differs);

/* For each object of A, the one of B that has its name, or MW_NONE. Those of one name, or of none,
 * pair up in order. The caller frees them. */
mw_index *mwi_diff_match_names(mwi_diff *diff, mw_kind kind);

/* Pairs objects that are left over, in order, where `alike` agrees; it may be NULL. Then notes what
 * was renamed, removed and added. */
typedef bool mwi_alike_test(const mwi_diff *diff, mw_index a, mw_index b);
bool mwi_diff_note_unmatched(mwi_diff *diff, mw_kind kind, mw_index *matches, mwi_alike_test *alike,
                             bool loss_differs);

/* Nodes, variants, cameras and lights. */
bool mwi_diff_list_objects(mwi_diff *diff);

/* distance.c */

/* Both ways. `meshes` are a clip's, or else the stored ones, which fill `nearest`. The names are
 * the scenes' own. */
bool mwi_diff_measure(mwi_job *job, const mwi_diff *diff, mwi_world_mesh meshes[2],
                      mw_pose_distance *out);

/* clips.c */
bool mwi_diff_compare_clips(mwi_diff *diff);

/* appearance.c: fills `material_matches` and `material_differences`. */
bool mwi_diff_compare_appearance(mwi_diff *diff);

/* materials.c */

/* A part with no material is white and matte, as in every format but glTF. */
const mw_material *mwi_diff_material(const mw_scene *scene, mw_index material);

/* The aspects in which they differ, but for the base colour's factor, which vertices also tint. */
unsigned mwi_diff_compare_materials(mwi_diff *diff, mw_index a, mw_index b);

/* How far a linear colour, and a number from 0 to 1, may change unseen. */
bool mwi_diff_colors_differ(const double *a, const double *b, double allowance);
#define MWI_DIFF_LEVELS (3.0 / 255)

bool mwi_diff_list_materials(mwi_diff *diff);

/* images.c */
bool mwi_diff_images_differ(mwi_diff *diff, mw_index a, mw_index b, unsigned channels);
bool mwi_diff_list_images(mwi_diff *diff);

#endif
