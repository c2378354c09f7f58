/* The table of file formats. */
#ifndef MWI_FORMATS_FORMATS_H
#define MWI_FORMATS_FORMATS_H

#include "base/output.h"
#include "formats/source.h"
#include "scene/scene.h"

typedef struct mwi_format {
    mw_format id;
    const char *ending;
    bool (*recognize)(mwi_slice bytes); /* NULL when only its name tells it */
    bool (*read)(mwi_source *source, mw_scene *scene);

    /* NULL when the format is only read. */
    bool (*write)(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts);
} mwi_format;

/* NULL when there is none. */
const mwi_format *mwi_format_by_id(mw_format id);
const mwi_format *mwi_format_by_content(mwi_slice bytes);

/* Adds ".glb, .gltf" and so on, for messages. */
void mwi_formats_list(mwi_text *text, bool writable_only);

#endif
