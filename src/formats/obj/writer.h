/* The statements of an OBJ file, for saving both a scene and a model. */
#ifndef MWI_FORMATS_OBJ_WRITER_H
#define MWI_FORMATS_OBJ_WRITER_H

#include "base/output.h"
#include "math/matrix.h"
#include "scene/snapshot.h"

/* A corner indexes a point for its position and colour, and a vertex for its UV and normal. */
typedef struct mwi_obj_mesh {
    size_t point_count;
    const double *points;
    const double *colors; /* linear r, g, b, a; this, the UVs and the normals may be NULL */
    size_t vertex_count;
    const double *uvs;
    const double *normals;
    size_t primitive_size; /* 3 for triangles, 2 for lines, 1 for points */
    const uint32_t *corner_points;
    const uint32_t *corner_vertices;
    const mwi_matrix *matrix; /* applied while writing, or NULL */
} mwi_obj_mesh;

/* Start with `output`, `text` and `exact` set and the rest zero. Free the text afterwards. */
typedef struct mwi_obj_writer {
    mwi_output *output;
    mwi_text text; /* statements that go before the next vertices or elements */

    /* For a model: UVs and normals keep every digit, names keep their spaces, and a face has no
     * normals where one is zero. */
    bool exact;

    mwi_obj_mesh mesh;
    mwi_matrix normal_matrix;
    bool mirrored;
    size_t first_primitive;
    uint64_t points_before, uvs_before, normals_before; /* indices run through the whole file */
} mwi_obj_writer;

/* A statement such as `o NAME`. An empty or NULL name becomes FALLBACK_NUMBER. */
void mwi_obj_write_name(mwi_obj_writer *writer, const char *keyword, const char *name,
                        const char *fallback, size_t number);

/* Writes the `v`, `vt` and `vn` statements of a mesh, and then any range of its elements. */
void mwi_obj_write_vertices(mwi_obj_writer *writer, const mwi_obj_mesh *mesh);
void mwi_obj_write_primitives(mwi_obj_writer *writer, size_t first, size_t count);

/* A name as one word that cannot start a comment or continue its line. */
void mwi_obj_add_word(mwi_text *text, const char *name);

/* Adds each value after a space, rounded to eight decimals, which is finer than a float near 1. */
void mwi_obj_add_rounded(mwi_text *text, const double *values, size_t count);

/* The .mtl and the images that go beside an OBJ file. */

typedef struct mwi_obj_written_library {
    const char *file_name; /* NULL when no library was written */
    const char **names;    /* for each used material, and last for meshes that have none */
    size_t material_count;
    mwi_arena *arena;
} mwi_obj_written_library;

/* Writes nothing if no mesh has a material, or the output is memory. Release the arena either way.
 */
bool mwi_obj_write_library(mwi_output *output, const mw_scene *scene, const mwi_snapshot *snapshot,
                           mwi_obj_written_library *library);

/* `material` may be MW_NONE. */
static inline const char **mwi_obj_written_name(const mwi_obj_written_library *library,
                                                mw_index material) {
    return &library->names[material != MW_NONE ? material : library->material_count];
}

#endif
