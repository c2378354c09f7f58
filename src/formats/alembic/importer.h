/* State shared by the Alembic reader. Times are relative to the clip's start unless noted. */
#ifndef MWI_FORMATS_ALEMBIC_IMPORTER_H
#define MWI_FORMATS_ALEMBIC_IMPORTER_H

#include "formats/alembic/archive.h"
#include "mesh/polygons.h"
#include "scene/keys.h"
#include "scene/nodes.h"

enum {
    MWI_ABC_MOST_SETS = 16,
    MWI_ABC_MOST_PARAMS = 1 + 2 * MWI_ABC_MOST_SETS
};

typedef enum mwi_abc_kind {
    MWI_ABC_MESH,
    MWI_ABC_POINTS,
    MWI_ABC_CURVES, /* the last kind that is drawn */
    MWI_ABC_XFORM,
    MWI_ABC_CAMERA,
    MWI_ABC_FACE_SET,
    MWI_ABC_OTHER
} mwi_abc_kind;

typedef MWI_LIST(double) mwi_abc_times;

/* A time interval with constant topology, which becomes one geometry. */
typedef struct mwi_abc_segment {
    double begin;
    double end;
    mw_index geometry;
    mw_curve weights;
} mwi_abc_segment;

/* What is known of an object, for all of its instances. */
typedef struct mwi_abc_content {
    mwi_abc_kind kind;
    const mwi_abc_property *schema;
    const mwi_abc_property *visible;
    const mwi_abc_property *operations; /* these three are NULL unless it is an Xform */
    const mwi_abc_property *channels;
    const mwi_abc_property *inherits;
    bool made;
    mw_index camera;
    MWI_LIST(mwi_abc_segment) segments;
} mwi_abc_content;

/* One occurrence of an object in the expanded tree. Parents come first; 0 is the root. */
typedef struct mwi_abc_instance {
    const char *name;
    mw_index object;
    mw_index parent;
    mw_index node;              /* that its children hang from */
    mw_index visibility_source; /* nearest self or ancestor that sets visibility */
} mwi_abc_instance;

typedef struct mwi_abc_importer {
    mwi_job *job;
    const mw_load_opts *opts;
    mw_scene *scene;
    mwi_abc_archive archive;
    mwi_abc_content *contents; /* for each object */
    MWI_LIST(mwi_abc_instance) instances;
    mwi_map materials_by_name;
    double start;  /* the file's time at the clip's 0 */
    double length; /* 0 when nothing changes */
    mw_clip clip;
} mwi_abc_importer;

static inline mwi_abc_sample mwi_abc_at(const mwi_abc_importer *im,
                                        const mwi_abc_property *property, double time) {
    return mwi_abc_sample_at(&im->archive, property, im->start + time);
}

/* read.c */

/* Counts what the file is about to expand into, and fails the job past the limit. */
bool mwi_abc_budget(mwi_abc_importer *im, uint64_t count, uint64_t size);

/* In the scene's arena and in UTF-8, with `_suffix` after it unless that is NULL. */
const char *mwi_abc_name(mwi_abc_importer *im, const char *name, const char *suffix);

/* Under `parent`, or as a root when that is MW_NONE. MW_NONE reports failure. */
mw_index mwi_abc_add_node(mwi_abc_importer *im, mw_index parent, const char *name);

/* timeline.c */

bool mwi_abc_find_range(mwi_abc_importer *im);

/* Adds the times at which a property, which may be NULL, needs keys. */
void mwi_abc_times_add(mwi_abc_importer *im, mwi_abc_times *times,
                       const mwi_abc_property *property);

/* Sorts them, and applies the options. On success there is at least one. */
bool mwi_abc_times_finish(mwi_abc_importer *im, mwi_abc_times *times);

/* The time at which a value that cannot be interpolated switches to this key. */
double mwi_abc_switch_time(const mwi_abc_times *times, size_t key);

/* Whether the interval can be skipped because `only_time` lies outside it. */
bool mwi_abc_can_skip(const mwi_abc_importer *im, double begin, double end);

/* transforms.c and visibility.c: each adds its part to an instance's node. */

bool mwi_abc_add_transform(mwi_abc_importer *im, mw_index instance);
bool mwi_abc_add_camera(mwi_abc_importer *im, const mwi_abc_instance *instance);
bool mwi_abc_attach_geom(mwi_abc_importer *im, const mwi_abc_instance *instance);

/* geom.c */

typedef struct mwi_abc_param {
    mw_attribute attribute;
    uint32_t components;
    const mwi_abc_property *property;
    const mwi_abc_property *values;
    const mwi_abc_property *indices;
} mwi_abc_param;

typedef struct mwi_abc_face_set {
    const char *name;
    const mwi_abc_property *faces;
} mwi_abc_face_set;

/* The properties of a mesh, a point cloud or a set of curves. Any may be NULL. */
typedef struct mwi_abc_geom {
    const mwi_abc_object *object;
    mwi_abc_kind kind;
    const mwi_abc_property *points;
    const mwi_abc_property *counts;  /* of each face or curve */
    const mwi_abc_property *indices; /* of corners, or the ids of a cloud's points */
    const mwi_abc_property *basis;
    const mwi_abc_property *holes; /* faces of a subdivision surface that are not drawn */
    mwi_abc_param params[MWI_ABC_MOST_PARAMS]; /* normals, if any, come first */
    size_t param_count;
    MWI_LIST(mwi_abc_face_set) face_sets;
} mwi_abc_geom;

/* Free `face_sets.items`. */
bool mwi_abc_describe_geom(mwi_abc_importer *im, mw_index object, mwi_abc_geom *geom);

static inline const mwi_abc_param *mwi_abc_normals(const mwi_abc_geom *geom) {
    return geom->param_count > 0 && geom->params[0].attribute == MW_NORMAL ? geom->params : NULL;
}

/* frame.c */

/* A shape at one time, as the polygon builder takes it. Every layer is indexed by corner, and group
 * n + 1 is face set n. */
typedef struct mwi_abc_frame {
    mwi_arena *arena;
    mwi_polygons polygons;
    mwi_layer layers[MWI_ABC_MOST_PARAMS];
    size_t corner_count;
    uint32_t *corners;
    uint32_t *stored_corners; /* the file's number for each corner */
    uint32_t *stored_faces;   /* and for each face */
    size_t stored_corner_count;
    size_t stored_face_count;
} mwi_abc_frame;

/* `frame` has an arena, and is otherwise zeros. */
bool mwi_abc_read_frame(mwi_abc_importer *im, const mwi_abc_geom *geom, double time,
                        mwi_abc_frame *frame);

/* A coordinate that is not finite becomes 0. */
mwi_vec3 mwi_abc_point(mwi_abc_importer *im, const mwi_abc_geom *geom, mwi_abc_sample points,
                       size_t index);

/* geom.c. The time may be any at which the topology equals the frame's. */

/* One sample of a GeomParam, pointing into the file. */
typedef struct mwi_abc_items {
    mwi_abc_sample values;
    mwi_abc_sample indices;
    size_t value_count;
    mwi_scope scope;
} mwi_abc_items;

/* False when it is empty, or does not fit the frame. */
bool mwi_abc_open_items(mwi_abc_importer *im, const mwi_abc_frame *frame,
                        const mwi_abc_param *param, double time, mwi_abc_items *items);

/* Which value a corner has. It may be out of range. */
uint32_t mwi_abc_choose_value(const mwi_abc_frame *frame, const mwi_abc_items *items, size_t face,
                              size_t corner);

/* Returns the layer's indices, or NULL when the param gives no layer. */
uint32_t *mwi_abc_read_layer(mwi_abc_importer *im, const mwi_abc_frame *frame,
                             const mwi_abc_param *param, double time, mwi_layer *layer);

/* morphs.c */

/* Builds a frame's pieces, with a morph target for each later one of `times` that differs. */
bool mwi_abc_build_pieces(mwi_abc_importer *im, const mwi_abc_geom *geom, mwi_abc_frame *frame,
                          const double *times, size_t count, mwi_submeshes *pieces,
                          mw_curve *weights);

/* segments.c */

bool mwi_abc_make_segments(mwi_abc_importer *im, mw_index object);

#endif
