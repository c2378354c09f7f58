/* What a KTX2 file's headers say, and whether KHR_texture_basisu allows it. */
#include "image/ktx2/container.h"

#include <string.h>

const char *mwi_ktx2_find_fault(mwi_slice bytes) {
    mwi_ktx2_file file;
    return mwi_ktx2_parse(bytes, &file);
}

bool mwi_ktx2_describe(mwi_slice bytes, mwi_ktx2_facts *facts) {
    mwi_ktx2_file file;
    if (mwi_ktx2_parse(bytes, &file) != NULL) {
        return false;
    }
    *facts = (mwi_ktx2_facts){.codec = file.codec,
                              .level_count = (uint32_t)file.level_count,
                              .has_alpha =
                                  file.channels == MWI_KTX2_RGBA || file.channels == MWI_KTX2_RRRG,
                              .is_srgb = file.dfd.transfer == MWI_DFD_TRANSFER_SRGB};
    return true;
}

const char *mwi_ktx2_find_violation(mwi_slice bytes) {
    mwi_ktx2_file file;
    const char *fault = mwi_ktx2_parse(bytes, &file);
    if (fault != NULL) {
        return fault;
    }
    if (file.codec == MWI_KTX2_OTHER) {
        return "it is R8G8B8A8, but must be ETC1S or UASTC";
    }
    if (file.header.width % 4 != 0 || file.header.height % 4 != 0) {
        return "its width and height must be multiples of 4";
    }
    if (file.codec == MWI_KTX2_UASTC && file.channels == MWI_KTX2_RRRG) {
        return "its channels are RRRG, but two channels of UASTC must be RG";
    }
    if (memcmp(file.orientation, "rd", sizeof file.orientation) != 0) {
        return "its KTXorientation must be rd, with rows from the top";
    }
    if (memcmp(file.swizzle, "rgba", sizeof file.swizzle) != 0) {
        return "its KTXswizzle must be rgba";
    }
    return (file.dfd.flags & MWI_DFD_PREMULTIPLIED) != 0 ? "its alpha must not be premultiplied"
                                                         : NULL;
}

const char *mwi_ktx2_find_color_violation(mwi_slice bytes, bool is_color) {
    mwi_ktx2_file file;
    if (mwi_ktx2_parse(bytes, &file) != NULL) {
        return NULL;
    }
    if (file.dfd.transfer != (is_color ? MWI_DFD_TRANSFER_SRGB : MWI_DFD_TRANSFER_LINEAR)) {
        return is_color ? "it holds colour, so its transfer function must be sRGB"
                        : "it holds data, so its transfer function must be linear";
    }
    if (file.dfd.primaries !=
        (is_color ? MWI_DFD_PRIMARIES_BT709 : MWI_DFD_PRIMARIES_UNSPECIFIED)) {
        return is_color ? "it holds colour, so its primaries must be BT.709"
                        : "it holds data, so its primaries must be unspecified";
    }
    return NULL;
}
