/* The model: a posed scene for measuring and editing. Welded 64-bit definitions with half-edges,
 * and their placements. It is Z up: the scene's (x, y, z) is its (x, -z, y). */
#ifndef MESHWRIGHT_MODEL_H
#define MESHWRIGHT_MODEL_H

#include "pose.h"

typedef struct mw_model mw_model;

typedef enum mw_edge_flag {
    MW_EDGE_SHARP = 1,        /* between two faces that do not shade smoothly across it */
    MW_EDGE_BORDER = 2,       /* it has one face */
    MW_EDGE_NON_MANIFOLD = 4, /* it has more than two */
    MW_EDGE_FLIPPED = 8,      /* its two faces are wound against each other */
    MW_EDGE_FIRST = 16        /* the lowest half-edge of its edge: visit these to see each once */
} mw_edge_flag;

/* A welded surface. Corner c belongs to triangle c / 3, and half-edge c runs from that corner to
 * the triangle's next. */
typedef struct mw_definition {
    const char *name;
    const double *points; /* x, y, z */
    size_t point_count;
    const uint32_t *triangles; /* a point for each corner, counter-clockwise from the front */
    size_t triangle_count;
    size_t dropped_triangles;  /* those that repeated a point or had no area */
    const mw_index *materials; /* the scene's material for each triangle, or MW_NONE */

    /* For each half-edge, the one that runs the other way on the other face, or MW_NONE when its
     * edge is a border, non-manifold or flipped; and its mw_edge_flag bits. */
    const mw_index *twins;
    const uint8_t *edge_flags;

    /* What lives on corners is stored once for each vertex of the source: corner c has the values
     * at corner_vertices[c]. Where a part had none, normals and UVs are 0 and colours white. */
    const uint32_t *corner_vertices;
    size_t vertex_count;
    const double *normals;    /* x, y, z of unit length; NULL when no part has any */
    const double *const *uvs; /* for each set: u, v */
    size_t uv_set_count;
    const double *const *colors; /* for each set: r, g, b, a */
    size_t color_set_count;

    mw_index geometry; /* in the scene */
    mw_index node;     /* the first that shows it */
} mw_definition;

/* A skinned definition is in the world's frame already. Where a matrix mirrors, the front of a
 * placed triangle is its clockwise side. */
typedef struct mw_placement {
    const char *name;
    double matrix[16];
    mw_index definition;
    mw_index node;     /* in the scene */
    mw_index instance; /* which of the node's GPU instances, or MW_NONE */
    bool hidden;
} mw_placement;

typedef struct mw_lamp {
    const char *name;
    double position[3];
    double direction[3]; /* unit */
    double lumens;       /* of a directional lamp, on each square metre */
    double color[3];
    mw_light_type type;
    mw_index node;
} mw_lamp;

typedef struct mw_viewpoint {
    const char *name;
    double eye[3];
    double target[3]; /* 10 m ahead of the eye */
    double up[3];
    double vertical_fov_degrees; /* 0 when parallel */
    double parallel_height;      /* 0 when in perspective */
    mw_index node;
} mw_viewpoint;

typedef struct mw_model_opts {
    size_t size;
    mw_index stage; /* default MW_NONE: the scene's default, or all nodes if it has no stage */

    /* A position joins the first earlier point within this distance, in the definition's own
     * units. The default, 0, joins equal positions only. */
    double weld_distance;

    /* An edge is smooth if its corner normals' dot product is above this at both ends; 0.9995. */
    double smooth_normal_dot;

    /* With no normals, it is sharp if its face normals' dot product is under this; 0.99996. */
    double smooth_face_dot;
} mw_model_opts;

MW_API void mw_model_opts_init(mw_model_opts *opts, size_t size);

/* The model needs neither the pose nor its scene afterwards. Lines and points are left out, with a
 * warning. */
MW_API mw_model *mw_model_create(const mw_pose *pose, const mw_model_opts *opts, mw_error *err);
MW_API void mw_model_free(mw_model *model);

MW_API size_t mw_model_definition_count(const mw_model *model);
MW_API size_t mw_model_placement_count(const mw_model *model);
MW_API size_t mw_model_lamp_count(const mw_model *model);
MW_API size_t mw_model_viewpoint_count(const mw_model *model);

/* These return NULL when the index is out of range. */
MW_API const mw_definition *mw_model_definition(const mw_model *model, mw_index definition);
MW_API const mw_placement *mw_model_placement(const mw_model *model, mw_index placement);
MW_API const mw_lamp *mw_model_lamp(const mw_model *model, mw_index lamp);
MW_API const mw_viewpoint *mw_model_viewpoint(const mw_model *model, mw_index viewpoint);

typedef enum mw_model_format {
    MW_MODEL_UNKNOWN,
    MW_MODEL_JSON,
    MW_MODEL_OBJ /* each placement as an object, in the world's frame */
} mw_model_format;

MW_API mw_model_format mw_model_format_from_path(const char *path);

/* Numbers are written with the fewest digits that read back as the same double. */
MW_API mw_status mw_model_save(const mw_model *model, const char *path, mw_model_format format,
                               mw_error *err);

/* Free `out` with mw_bytes_free. */
MW_API mw_status mw_model_save_memory(const mw_model *model, mw_bytes *out, mw_model_format format,
                                      mw_error *err);

/* The half-edges after and before this one in its triangle. */
static inline mw_index mw_half_edge_next(mw_index half_edge) {
    return half_edge % 3 == 2 ? half_edge - 2 : half_edge + 1;
}

static inline mw_index mw_half_edge_previous(mw_index half_edge) {
    return half_edge % 3 == 0 ? half_edge + 2 : half_edge - 1;
}

#endif
