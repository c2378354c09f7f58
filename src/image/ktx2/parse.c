/* Finds the parts of a KTX2 file, and checks them against each other and the file's size. */
#include "image/ktx2/container.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "image/kinds.h"

#define UNREAD(what)                                                                               \
    "it is a KTX2 " what ", which cannot be read: give the model a PNG in its place"
#define DAMAGED(part) MWI_IMAGE_DAMAGED_IN("KTX2 " part)

enum {
    VK_FORMAT_R8G8B8A8_UNORM = 37,
    VK_FORMAT_R8G8B8A8_SRGB = 43,
    DFD_MODEL_UASTC_HDR_4X4 = 167,
    DFD_MODEL_UASTC_HDR_6X6 = 168,
    SCHEME_ZLIB = 3,
    P_FRAME = 2,
    ZSTANDARD_BEST_RATIO = 32768 /* four bytes can stand for a run of 128 KiB */
};

static bool holds(mwi_slice whole, uint64_t offset, uint64_t size) {
    return offset <= whole.size && size <= whole.size - offset;
}

static bool find_part(mwi_slice whole, uint64_t offset, uint64_t size, mwi_slice *part) {
    if (!holds(whole, offset, size)) {
        return false;
    }
    *part = mwi_subslice(whole, (size_t)offset, (size_t)size);
    return true;
}

static const char *check_shape(const mwi_ktx2_header *header) {
    if (header->width == 0 || (header->face_count != 1 && header->face_count != 6)) {
        return DAMAGED("header");
    }
    if (header->face_count == 6) {
        return UNREAD("cube map");
    }
    if (header->height == 0 || header->depth > 0) {
        return header->height == 0 ? UNREAD("1D texture") : UNREAD("3D texture");
    }
    if (header->layer_count > 0) {
        return UNREAD("array or video");
    }
    if (header->width > MWI_LONGEST_IMAGE_SIDE || header->height > MWI_LONGEST_IMAGE_SIDE) {
        return MWI_IMAGE_TOO_LARGE;
    }
    return header->level_count > mwi_full_mip_count(header->width, header->height)
               ? DAMAGED("count of mip levels")
               : NULL;
}

static const char *name_unread_format(const mwi_ktx2_file *file) {
    static const struct {
        uint32_t first; /* values of VkFormat */
        uint32_t last;
        const char *fault;
    } families[] = {
        {1, 69, UNREAD("texture of packed or 8-bit channels other than R8G8B8A8")},
        {70, 123, UNREAD("texture of 16-bit, 32-bit or floating-point channels")},
        {124, 130, UNREAD("depth or stencil texture")},
        {131, 146, UNREAD("texture in one of BC1 to BC7")},
        {147, 156, UNREAD("texture in ETC2 or EAC")},
        {157, 184, UNREAD("texture in ASTC")},
        {1000054000, 1000054007, UNREAD("texture in PVRTC")},
        {1000066000, 1000066013, UNREAD("texture in ASTC HDR")},
    };
    if (file->dfd.model == DFD_MODEL_UASTC_HDR_4X4 || file->dfd.model == DFD_MODEL_UASTC_HDR_6X6) {
        return UNREAD("texture in UASTC HDR");
    }
    const uint32_t format = file->header.vk_format;
    for (size_t i = 0; i < MWI_COUNT(families); i++) {
        if (format >= families[i].first && format <= families[i].last) {
            return families[i].fault;
        }
    }
    return UNREAD("texture in a format other than ETC1S, UASTC and R8G8B8A8");
}

static bool find_channels(mwi_ktx2_file *file, size_t sample_count) {
    static const struct {
        uint8_t model;
        uint8_t sample_count;
        uint8_t ids[2];
        mwi_ktx2_channels channels;
    } forms[] = {
        {MWI_DFD_MODEL_ETC1S, 1, {MWI_ETC1S_CHANNEL_RGB}, MWI_KTX2_RGB},
        {MWI_DFD_MODEL_ETC1S, 2, {MWI_ETC1S_CHANNEL_RGB, MWI_ETC1S_CHANNEL_AAA}, MWI_KTX2_RGBA},
        {MWI_DFD_MODEL_ETC1S, 1, {MWI_ETC1S_CHANNEL_RRR}, MWI_KTX2_RRR},
        {MWI_DFD_MODEL_ETC1S, 2, {MWI_ETC1S_CHANNEL_RRR, MWI_ETC1S_CHANNEL_GGG}, MWI_KTX2_RRRG},
        {MWI_DFD_MODEL_UASTC, 1, {MWI_UASTC_CHANNEL_RGB}, MWI_KTX2_RGB},
        {MWI_DFD_MODEL_UASTC, 1, {MWI_UASTC_CHANNEL_RGBA}, MWI_KTX2_RGBA},
        {MWI_DFD_MODEL_UASTC, 1, {MWI_UASTC_CHANNEL_RRR}, MWI_KTX2_RRR},
        {MWI_DFD_MODEL_UASTC, 1, {MWI_UASTC_CHANNEL_RRRG}, MWI_KTX2_RRRG},
        {MWI_DFD_MODEL_UASTC, 1, {MWI_UASTC_CHANNEL_RG}, MWI_KTX2_RG},
    };
    const mwi_dfd *dfd = &file->dfd;
    for (size_t i = 0; i < MWI_COUNT(forms); i++) {
        if (forms[i].model == dfd->model && forms[i].sample_count == sample_count &&
            forms[i].ids[0] == (dfd->samples[0].channel & 15) &&
            forms[i].ids[1] == (dfd->samples[1].channel & 15)) {
            file->channels = forms[i].channels;
            return true;
        }
    }
    return false;
}

static const char *read_format(mwi_slice bytes, mwi_ktx2_file *file) {
    const size_t fixed_size = offsetof(mwi_dfd, samples);
    mwi_slice part;
    if (!find_part(bytes, file->header.dfd_offset, file->header.dfd_size, &part) ||
        part.size < fixed_size) {
        return DAMAGED("data format descriptor");
    }
    const size_t size = sizeof(uint32_t) + mwi_load_u16(part.data + offsetof(mwi_dfd, block_size));
    if (size < fixed_size || size > part.size) {
        return DAMAGED("data format descriptor");
    }
    memcpy(&file->dfd, part.data, mwi_min(size, sizeof file->dfd));

    const uint32_t format = file->header.vk_format;
    if (format == VK_FORMAT_R8G8B8A8_UNORM || format == VK_FORMAT_R8G8B8A8_SRGB) {
        file->codec = MWI_KTX2_OTHER;
        file->channels = MWI_KTX2_RGBA;
        return NULL;
    }
    const bool is_etc1s = file->dfd.model == MWI_DFD_MODEL_ETC1S;
    if (format != 0 || (!is_etc1s && file->dfd.model != MWI_DFD_MODEL_UASTC)) {
        return name_unread_format(file);
    }
    file->codec = is_etc1s ? MWI_KTX2_ETC1S : MWI_KTX2_UASTC;
    return find_channels(file, (size - fixed_size) / sizeof *file->dfd.samples)
               ? NULL
               : DAMAGED("list of channels");
}

static const char *check_scheme(const mwi_ktx2_file *file) {
    const uint32_t scheme = file->header.scheme;
    if (scheme > MWI_KTX2_SCHEME_ZSTANDARD) {
        return scheme == SCHEME_ZLIB ? UNREAD("texture compressed with zlib")
                                     : UNREAD("texture with an unknown supercompression");
    }
    return (scheme == MWI_KTX2_SCHEME_BASISLZ) == (file->codec == MWI_KTX2_ETC1S)
               ? NULL
               : DAMAGED("supercompression scheme");
}

/* If the pair has this key, copies the value's first letters, each of which must be allowed. */
static bool read_letters(mwi_slice pair, const char *key, const char *const *allowed, char *letters,
                         size_t count) {
    const size_t start = strlen(key) + 1;
    if (pair.size < start || memcmp(pair.data, key, start) != 0) {
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        letters[i] = (char)(start + i < pair.size ? pair.data[start + i] : 0);
        if (letters[i] == '\0' || strchr(allowed[i], letters[i]) == NULL) {
            return false;
        }
    }
    return true;
}

static const char *read_keys(mwi_slice bytes, mwi_ktx2_file *file) {
    static const char *const directions[] = {"rl", "du"};
    static const char *const sources[] = {"rgba01", "rgba01", "rgba01", "rgba01"};
    memcpy(file->orientation, "rd", sizeof file->orientation);
    memcpy(file->swizzle, "rgba", sizeof file->swizzle);
    mwi_slice keys;
    if (!find_part(bytes, file->header.keys_offset, file->header.keys_size, &keys)) {
        return DAMAGED("key/value data");
    }
    for (size_t at = 0; holds(keys, at, sizeof(uint32_t));) {
        mwi_slice pair;
        if (!find_part(keys, at + sizeof(uint32_t), mwi_load_u32(keys.data + at), &pair) ||
            !read_letters(pair, "KTXorientation", directions, file->orientation, 2) ||
            !read_letters(pair, "KTXswizzle", sources, file->swizzle, 4)) {
            return DAMAGED("key/value data");
        }
        at += sizeof(uint32_t) + mwi_round_up(pair.size, 4);
    }
    return NULL;
}

size_t mwi_ktx2_level_size(mwi_ktx2_codec codec, const mwi_ktx2_header *header, size_t level) {
    const uint32_t width = mwi_mip_side(header->width, level);
    const uint32_t height = mwi_mip_side(header->height, level);
    return codec == MWI_KTX2_UASTC
               ? (size_t)mwi_blocks_along(width) * mwi_blocks_along(height) * MWI_UASTC_BLOCK_BYTES
               : (size_t)width * height * 4;
}

static bool has_right_size(const mwi_ktx2_file *file, size_t level, mwi_ktx2_level entry) {
    const size_t expected = mwi_ktx2_level_size(file->codec, &file->header, level);
    switch (file->header.scheme) {
    case MWI_KTX2_SCHEME_NONE:
        return entry.size == expected;
    case MWI_KTX2_SCHEME_ZSTANDARD:
        return entry.inflated_size == expected && entry.size > expected / ZSTANDARD_BEST_RATIO;
    default:
        return true;
    }
}

static const char *read_levels(mwi_slice bytes, mwi_ktx2_file *file) {
    file->level_count = mwi_max(file->header.level_count, 1);
    if (!holds(bytes, sizeof file->header, file->level_count * sizeof(mwi_ktx2_level))) {
        return DAMAGED("level index");
    }
    for (size_t i = 0; i < file->level_count; i++) {
        mwi_ktx2_level entry;
        memcpy(&entry, bytes.data + sizeof file->header + i * sizeof entry, sizeof entry);
        if (!find_part(bytes, entry.offset, entry.size, &file->levels[i])) {
            return DAMAGED("mip levels");
        }
        if (!has_right_size(file, i, entry)) {
            return DAMAGED("level sizes, which do not fit its width and height");
        }
    }
    return NULL;
}

static bool read_slices(mwi_ktx2_file *file, size_t level, const uint8_t *description) {
    mwi_basislz_image image;
    memcpy(&image, description, sizeof image);
    const mwi_slice data = file->levels[level];
    if ((image.flags & P_FRAME) != 0 || image.color_size == 0 ||
        !find_part(data, image.color_offset, image.color_size,
                   &file->basislz.levels[level].color)) {
        return false;
    }
    const bool has_second = file->channels == MWI_KTX2_RGBA || file->channels == MWI_KTX2_RRRG;
    return !has_second ||
           (image.alpha_size > 0 && find_part(data, image.alpha_offset, image.alpha_size,
                                              &file->basislz.levels[level].alpha));
}

static bool read_global_data(mwi_slice bytes, mwi_ktx2_file *file) {
    mwi_basislz_header header;
    mwi_slice global;
    if (!find_part(bytes, file->header.global_offset, file->header.global_size, &global) ||
        global.size < sizeof header) {
        return false;
    }
    memcpy(&header, global.data, sizeof header);
    mwi_basislz *lz = &file->basislz;
    lz->endpoint_count = header.endpoint_count;
    lz->selector_count = header.selector_count;
    const uint64_t endpoints = sizeof header + file->level_count * sizeof(mwi_basislz_image);
    const uint64_t selectors = endpoints + header.endpoints_size;
    bool sound =
        header.endpoint_count > 0 && header.selector_count > 0 &&
        find_part(global, endpoints, header.endpoints_size, &lz->endpoints) &&
        find_part(global, selectors, header.selectors_size, &lz->selectors) &&
        find_part(global, selectors + header.selectors_size, header.tables_size, &lz->tables);
    for (size_t i = 0; sound && i < file->level_count; i++) {
        sound = read_slices(file, i, global.data + sizeof header + i * sizeof(mwi_basislz_image));
    }
    return sound;
}

const char *mwi_ktx2_parse(mwi_slice bytes, mwi_ktx2_file *file) {
    *file = (mwi_ktx2_file){0};
    if (bytes.size < sizeof file->header ||
        memcmp(bytes.data, MWI_KTX2_IDENTIFIER, sizeof file->header.identifier) != 0) {
        return DAMAGED("header");
    }
    memcpy(&file->header, bytes.data, sizeof file->header);
    const char *fault = check_shape(&file->header);
    fault = fault != NULL ? fault : read_format(bytes, file);
    fault = fault != NULL ? fault : check_scheme(file);
    fault = fault != NULL ? fault : read_keys(bytes, file);
    fault = fault != NULL ? fault : read_levels(bytes, file);
    if (fault == NULL && file->codec == MWI_KTX2_ETC1S && !read_global_data(bytes, file)) {
        return DAMAGED("BasisLZ global data");
    }
    return fault;
}
