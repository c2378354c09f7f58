/* The .mtl and the images that go beside an OBJ file. */
#ifndef MWI_FORMATS_OBJ_WRITE_LIBRARY_H
#define MWI_FORMATS_OBJ_WRITE_LIBRARY_H

#include "formats/obj/writer.h"
#include "scene/snapshot.h"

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
