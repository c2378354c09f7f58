#include "formats/formats.h"

#include "base/path.h"
#include "formats/alembic/alembic.h"
#include "formats/collada/collada.h"
#include "formats/fbx/fbx.h"
#include "formats/gbo/gbo.h"
#include "formats/gltf/gltf.h"
#include "formats/obj/obj.h"
#include "formats/ply/ply.h"
#include "formats/stl/stl.h"

/* Content is tried in this order, so formats with a firm signature come first. */
static const mwi_format formats[] = {
    {MW_FORMAT_GLB, "glb", mwi_glb_recognize, mwi_glb_read, mwi_glb_write},
    {MW_FORMAT_FBX, "fbx", mwi_fbx_recognize, mwi_fbx_read, NULL},
    {MW_FORMAT_GBO, "gbo", mwi_gbo_recognize, mwi_gbo_read, mwi_gbo_write},
    {MW_FORMAT_GLTF, "gltf", mwi_gltf_recognize, mwi_gltf_read, mwi_gltf_write},
    {MW_FORMAT_ALEMBIC, "abc", mwi_alembic_recognize, mwi_alembic_read, NULL},
    {MW_FORMAT_PLY, "ply", mwi_ply_recognize, mwi_ply_read, mwi_ply_write},
    {MW_FORMAT_COLLADA, "dae", mwi_collada_recognize, mwi_collada_read, NULL},
    {MW_FORMAT_STL, "stl", mwi_stl_recognize, mwi_stl_read, mwi_stl_write},
    {MW_FORMAT_OBJ, "obj", mwi_obj_recognize, mwi_obj_read, mwi_obj_write},
};

const mwi_format *mwi_format_by_id(mw_format id) {
    for (size_t i = 0; i < MWI_COUNT(formats); i++) {
        if (formats[i].id == id) {
            return &formats[i];
        }
    }
    return NULL;
}

const mwi_format *mwi_format_by_content(mwi_slice bytes) {
    for (size_t i = 0; i < MWI_COUNT(formats); i++) {
        if (formats[i].recognize != NULL && formats[i].recognize(bytes)) {
            return &formats[i];
        }
    }
    return NULL;
}

void mwi_formats_list(mwi_text *text, bool writable_only) {
    const char *separator = "";
    for (size_t i = 0; i < MWI_COUNT(formats); i++) {
        if (!writable_only || formats[i].write != NULL) {
            mwi_text_format(text, "%s.%s", separator, formats[i].ending);
            separator = ", ";
        }
    }
}

mw_format mw_format_from_path(const char *path) {
    for (size_t i = 0; path != NULL && i < MWI_COUNT(formats); i++) {
        if (mwi_path_has_ending(path, formats[i].ending)) {
            return formats[i].id;
        }
    }
    /* A VRM avatar is a GLB with extensions, which pass through. */
    return path != NULL && mwi_path_has_ending(path, "vrm") ? MW_FORMAT_GLB : MW_FORMAT_UNKNOWN;
}

const char *mw_format_name(mw_format format) {
    const mwi_format *entry = mwi_format_by_id(format);
    return entry != NULL ? entry->ending : NULL;
}

bool mw_format_can_save(mw_format format) {
    const mwi_format *entry = mwi_format_by_id(format);
    return entry != NULL && entry->write != NULL;
}
