/* glTF 2.0, as JSON with other files (.gltf) and as one binary file (.glb). */
#ifndef MWI_FORMATS_GLTF_GLTF_H
#define MWI_FORMATS_GLTF_GLTF_H

#include "formats/formats.h"

#include <meshwright/optimize.h>

bool mwi_glb_recognize(mwi_slice bytes);
bool mwi_glb_read(mwi_source *source, mw_scene *scene);
bool mwi_glb_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts);

/* Reads back a GLB that was just written, of any size: its 32-bit lengths of the file and the
 * buffer are ignored. Free the scene even on failure. */
mw_scene *mwi_glb_read_unbounded(mwi_job *job, const mw_bytes *glb);

bool mwi_gltf_recognize(mwi_slice bytes);
bool mwi_gltf_read(mwi_source *source, mw_scene *scene);
bool mwi_gltf_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts);

/* How `optimize` has a scene written: arrays of a kind share a view, and images come last. */
typedef struct mwi_gltf_packing {
    mw_compression compression; /* not MW_COMPRESS_AUTO or MW_COMPRESS_MESHOPT_KHR */
    bool meshopt_khr;           /* write MW_COMPRESS_MESHOPT as the KHR extension */
    bool quick_draco;           /* as in mwi_draco_pack */
    bool binary;
    bool embed;
    const char *shared_images; /* as in mw_save_opts */
    bool unbounded;  /* a GLB may pass 4 GiB, and is then only for mwi_glb_read_unbounded */
    bool prunes;     /* extensions that nothing uses any more are not declared */
    mw_sizes *sizes; /* to be filled in */
} mwi_gltf_packing;

bool mwi_gltf_write_packed(mwi_output *output, const mw_scene *scene,
                           const mwi_gltf_packing *packing);

#endif
