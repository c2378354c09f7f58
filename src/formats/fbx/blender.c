#include "formats/fbx/blender.h"

#include "base/number.h"
#include "formats/fbx/importer.h"

/* The creator reads "Blender (stable FBX IO) - 2.79 (sub 0) - 3.7.13". */
static bool is_before_2_80(mwi_fbx_text creator) {
    const char *end = creator.data + creator.size;
    const char *dash = memchr(creator.data, '-', creator.size);
    uint64_t minor = 0;
    return dash != NULL &&
           mwi_fbx_starts_with((mwi_fbx_text){dash, (size_t)(end - dash)}, "- 2.") &&
           mwi_read_unsigned(dash + strlen("- 2."), end, &minor) != NULL && minor < 80;
}

/* The ASCII exporter names Autodesk's SDK in the header, and itself after it. */
mwi_fbx_blender mwi_fbx_which_blender(const mwi_fbx_tree *tree) {
    const mwi_fbx_record *file = tree->records.items;
    const mwi_fbx_text creator =
        mwi_fbx_field(tree, mwi_fbx_child(file, "FBXHeaderExtension"), "Creator").text;
    if (mwi_fbx_starts_with(creator, "Blender (stable")) {
        return is_before_2_80(creator) ? MWI_FBX_BLENDER_INTERNAL : MWI_FBX_BLENDER_PRINCIPLED;
    }
    return mwi_fbx_starts_with(mwi_fbx_field(tree, file, "Creator").text, "Blender version")
               ? MWI_FBX_BLENDER_ASCII
               : MWI_FBX_NOT_BLENDER;
}
