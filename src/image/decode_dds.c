/* DirectDraw Surface: the largest mip level of the first layer or face. */
#include "image/decoders.h"

#include "base/bytes.h"
#include "base/memory.h"

enum {
    HEADER_SIZE = 128,
    DX10_HEADER_SIZE = 148,
    FLAG_ALPHA_PIXELS = 0x1,
    FLAG_ALPHA_ONLY = 0x2,
    FLAG_FOURCC = 0x4,
    FLAG_RGB = 0x40,
    FLAG_LUMINANCE = 0x20000,
    ALPHA_PREMULTIPLIED = 2,
    ALPHA_OPAQUE = 3
};

typedef struct format {
    const char *codes; /* its FourCCs, one after another */
    uint8_t dxgi[3];   /* its numbers in DXGI_FORMAT */
    uint8_t size;      /* of a block, or else of a pixel */
    mwi_block_decoder *decode;
    uint64_t masks[4]; /* of red, green, blue and alpha, where there are no blocks */
} format;

static const format formats[] = {
    {"DXT1", {70, 71, 72}, 8, mwi_decode_bc1, {0}},
    {"DXT2DXT3", {73, 74, 75}, 16, mwi_decode_bc2, {0}},
    {"DXT4DXT5", {76, 77, 78}, 16, mwi_decode_bc3, {0}},
    {"ATI1BC4U", {79, 80}, 8, mwi_decode_bc4, {0}},
    {"BC4S", {81}, 8, mwi_decode_signed_bc4, {0}},
    {"ATI2BC5U", {82, 83}, 16, mwi_decode_bc5, {0}},
    {"BC5S", {84}, 16, mwi_decode_signed_bc5, {0}},
    {"", {97, 98, 99}, 16, mwi_decode_bc7, {0}},
    {"", {11}, 8, NULL, {0xffff, 0xffff0000, 0xffff00000000, 0xffff000000000000}},
    {"", {24}, 4, NULL, {0x3ff, 0xffc00, 0x3ff00000, 0xc0000000}},
    {"", {27, 28, 29}, 4, NULL, {0xff, 0xff00, 0xff0000, 0xff000000}},
    {"", {35}, 4, NULL, {0xffff, 0xffff0000}},
    {"", {49}, 2, NULL, {0xff, 0xff00}},
    {"", {56}, 2, NULL, {0xffff, 0xffff, 0xffff}},
    {"", {61}, 1, NULL, {0xff, 0xff, 0xff}},
    {"", {65}, 1, NULL, {0, 0, 0, 0xff}},
    {"", {85}, 2, NULL, {0xf800, 0x7e0, 0x1f}},
    {"", {86}, 2, NULL, {0x7c00, 0x3e0, 0x1f, 0x8000}},
    {"", {87, 90, 91}, 4, NULL, {0xff0000, 0xff00, 0xff, 0xff000000}},
    {"", {88, 92, 93}, 4, NULL, {0xff0000, 0xff00, 0xff}},
    {"", {115}, 2, NULL, {0xf00, 0xf0, 0xf, 0xf000}},
};

/* The size is 0 if the format is unknown. */
static format find_format(const uint8_t *code, uint32_t dxgi) {
    for (size_t i = 0; i < MWI_COUNT(formats); i++) {
        bool found = dxgi > 0 && dxgi <= UINT8_MAX && memchr(formats[i].dxgi, (int)dxgi, 3) != NULL;
        for (const char *each = formats[i].codes; *each != '\0'; each += 4) {
            found |= memcmp(each, code, 4) == 0;
        }
        if (found) {
            return formats[i];
        }
    }
    return (format){0};
}

static format read_masks(const uint8_t *header, uint32_t flags) {
    const uint32_t bits = mwi_load_u32(header + 88);
    const bool known = (flags & (FLAG_RGB | FLAG_LUMINANCE | FLAG_ALPHA_ONLY)) != 0;
    format f = {.size = (uint8_t)(known && bits % 8 == 0 && bits <= 32 ? bits / 8 : 0)};
    for (size_t k = 0; k < 3; k++) {
        f.masks[k] = mwi_load_u32(header + 92 + (flags & FLAG_LUMINANCE ? 0 : 4 * k));
    }
    f.masks[3] = flags & (FLAG_ALPHA_PIXELS | FLAG_ALPHA_ONLY) ? mwi_load_u32(header + 104) : 0;
    return f;
}

static void read_plain(const format *f, const uint8_t *data, const mwi_pixels *pixels) {
    for (size_t k = 0; k < 4; k++) {
        const int shift = f->masks[k] != 0 ? __builtin_ctzll(f->masks[k]) : 0;
        const uint64_t most = f->masks[k] >> shift;
        const uint64_t absent = k == 3 ? UINT8_MAX : 0;
        for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
            uint64_t stored = 0;
            memcpy(&stored, data + i * f->size, f->size);
            const uint64_t value = stored >> shift & most;
            pixels->rgba[i][k] = (uint8_t)(most > 0 ? (value * 255 + most / 2) / most : absent);
        }
    }
}

static void read_blocks(const format *f, const uint8_t *data, const mwi_pixels *pixels) {
    for (size_t y = 0; y < pixels->height; y += 4) {
        for (size_t x = 0; x < pixels->width; x += 4, data += f->size) {
            uint8_t block[16][4];
            f->decode(data, block);
            for (size_t row = 0; row < 4 && y + row < pixels->height; row++) {
                memcpy(pixels->rgba[(y + row) * pixels->width + x], block[4 * row],
                       mwi_min(4, pixels->width - x) * sizeof *block);
            }
        }
    }
}

static void finish_pixels(const format *f, unsigned alpha_mode, const mwi_pixels *pixels) {
    const bool normals = f->decode == mwi_decode_bc5 || f->decode == mwi_decode_signed_bc5 ||
                         (f->masks[1] != 0 && f->masks[2] == 0);
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        if (normals) {
            mwi_complete_normal(pixels->rgba[i]);
        } else if (alpha_mode == ALPHA_PREMULTIPLIED) {
            mwi_remove_matte(pixels->rgba[i], 0);
        } else if (alpha_mode == ALPHA_OPAQUE) {
            pixels->rgba[i][3] = UINT8_MAX;
        }
    }
}

const char *mwi_decode_dds(mwi_slice bytes, const mwi_pixels *pixels) {
    if (bytes.size < HEADER_SIZE) {
        return MWI_IMAGE_DAMAGED;
    }
    const uint32_t flags = mwi_load_u32(bytes.data + 80);
    const uint8_t *code = bytes.data + 84;
    const bool dx10 = (flags & FLAG_FOURCC) && memcmp(code, "DX10", 4) == 0;
    const size_t start = dx10 ? DX10_HEADER_SIZE : HEADER_SIZE;
    if (bytes.size < start) {
        return MWI_IMAGE_DAMAGED;
    }
    const format f = flags & FLAG_FOURCC
                         ? find_format(code, dx10 ? mwi_load_u32(bytes.data + HEADER_SIZE) : 0)
                         : read_masks(bytes.data, flags);
    if (f.size == 0) {
        return "it is a DDS in a format that cannot be read, such as BC6H or floating "
               "point" MWI_IMAGE_REMEDY;
    }
    const size_t blocks = (size_t)((pixels->width + 3) / 4) * ((pixels->height + 3) / 4);
    if ((f.decode != NULL ? blocks : mwi_pixel_count(pixels)) > (bytes.size - start) / f.size) {
        return MWI_IMAGE_DAMAGED;
    }
    (f.decode != NULL ? read_blocks : read_plain)(&f, bytes.data + start, pixels);
    const bool premultiplied = memcmp(code, "DXT2", 4) == 0 || memcmp(code, "DXT4", 4) == 0;
    finish_pixels(&f, dx10 ? bytes.data[144] & 7U : premultiplied * ALPHA_PREMULTIPLIED, pixels);
    return NULL;
}
