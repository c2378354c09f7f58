/* The layout of a KTX 2.0 file and of its Khronos data format descriptor (DFD). */
#ifndef MWI_IMAGE_KTX2_CONTAINER_H
#define MWI_IMAGE_KTX2_CONTAINER_H

#include "image/ktx2.h"
#include "image/ktx2/codecs.h"

#define MWI_KTX2_IDENTIFIER "\xabKTX 20\xbb\r\n\x1a\n"

enum {
    MWI_KTX2_SCHEME_NONE,
    MWI_KTX2_SCHEME_BASISLZ,
    MWI_KTX2_SCHEME_ZSTANDARD
};

enum {
    MWI_DFD_MODEL_ETC1S = 163,
    MWI_DFD_MODEL_UASTC = 166,
    MWI_DFD_PRIMARIES_UNSPECIFIED = 0,
    MWI_DFD_PRIMARIES_BT709 = 1,
    MWI_DFD_TRANSFER_LINEAR = 1,
    MWI_DFD_TRANSFER_SRGB = 2,
    MWI_DFD_PREMULTIPLIED = 1, /* a flag */
    MWI_DFD_LINEAR_SAMPLE = 16 /* a flag beside a channel */
};

/* A sample's channel. */
enum {
    MWI_ETC1S_CHANNEL_RGB = 0,
    MWI_ETC1S_CHANNEL_RRR = 3,
    MWI_ETC1S_CHANNEL_GGG = 4,
    MWI_ETC1S_CHANNEL_AAA = 15,
    MWI_UASTC_CHANNEL_RGB = 0,
    MWI_UASTC_CHANNEL_RGBA = 3,
    MWI_UASTC_CHANNEL_RRR = 4,
    MWI_UASTC_CHANNEL_RRRG = 5,
    MWI_UASTC_CHANNEL_RG = 6
};

/* These five are copied to and from a file as they are. */

typedef struct mwi_ktx2_header {
    uint8_t identifier[12];
    uint32_t vk_format;
    uint32_t type_size;
    uint32_t width;
    uint32_t height;
    uint32_t depth;
    uint32_t layer_count;
    uint32_t face_count;
    uint32_t level_count;
    uint32_t scheme;
    uint32_t dfd_offset;
    uint32_t dfd_size;
    uint32_t keys_offset;
    uint32_t keys_size;
    uint64_t global_offset;
    uint64_t global_size;
} mwi_ktx2_header;

typedef struct mwi_ktx2_level {
    uint64_t offset;
    uint64_t size;
    uint64_t inflated_size;
} mwi_ktx2_level;

typedef struct mwi_dfd {
    uint32_t total_size;
    uint32_t block_type;
    uint16_t version;
    uint16_t block_size;
    uint8_t model;
    uint8_t primaries;
    uint8_t transfer;
    uint8_t flags;
    uint8_t last_texel[4]; /* of a block, along each axis */
    uint8_t plane_bytes[8];
    struct mwi_dfd_sample {
        uint16_t bit_offset;
        uint8_t last_bit;
        uint8_t channel;
        uint8_t position[4];
        uint32_t lower;
        uint32_t upper;
    } samples[2]; /* the first ones, of any number */
} mwi_dfd;

/* BasisLZ's global data is this, an mwi_basislz_image for each level, and then the three parts. */
typedef struct mwi_basislz_header {
    uint16_t endpoint_count;
    uint16_t selector_count;
    uint32_t endpoints_size;
    uint32_t selectors_size;
    uint32_t tables_size;
    uint32_t extended_size;
} mwi_basislz_header;

typedef struct mwi_basislz_image {
    uint32_t flags;
    uint32_t color_offset; /* within the level */
    uint32_t color_size;
    uint32_t alpha_offset;
    uint32_t alpha_size;
} mwi_basislz_image;

_Static_assert(sizeof(mwi_ktx2_header) == 80 && sizeof(mwi_dfd) == 60, "there is no padding");

/* What the decoded red, green, blue and alpha hold. */
typedef enum mwi_ktx2_channels {
    MWI_KTX2_RGB,
    MWI_KTX2_RGBA,
    MWI_KTX2_RRR,
    MWI_KTX2_RRRG,
    MWI_KTX2_RG
} mwi_ktx2_channels;

typedef struct mwi_ktx2_file {
    mwi_ktx2_header header;
    mwi_dfd dfd;
    mwi_ktx2_codec codec; /* MWI_KTX2_OTHER is R8G8B8A8 */
    mwi_ktx2_channels channels;
    char orientation[2]; /* where x and y grow: r or l, and d or u */
    char swizzle[4];     /* each is one of rgba01 */
    size_t level_count;
    mwi_slice levels[MWI_MOST_MIP_LEVELS];
    mwi_basislz basislz;
} mwi_ktx2_file;

/* Checks all but the compressed data, and takes no memory. Returns NULL, or why the file cannot be
 * decoded. */
const char *mwi_ktx2_parse(mwi_slice bytes, mwi_ktx2_file *file);

static inline uint32_t mwi_mip_side(uint32_t side, size_t level) {
    return side >> level > 0 ? side >> level : 1;
}

static inline size_t mwi_full_mip_count(uint32_t width, uint32_t height) {
    return (size_t)(32 - __builtin_clz(width | height | 1));
}

/* The bytes of a level of UASTC or R8G8B8A8, without Zstandard. */
size_t mwi_ktx2_level_size(mwi_ktx2_codec codec, const mwi_ktx2_header *header, size_t level);

#endif
