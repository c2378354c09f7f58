/* An image's kind and size from its first bytes, without decoding it. */
#ifndef MWI_IMAGE_PROBE_H
#define MWI_IMAGE_PROBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MWI_PNG "image/png"
#define MWI_JPEG "image/jpeg"
#define MWI_WEBP "image/webp"
#define MWI_AVIF "image/avif"
#define MWI_KTX2 "image/ktx2"

typedef struct mwi_image_facts {
    const char *mime_type; /* NULL when the bytes are of no known kind */
    uint32_t width;        /* both 0 when the header is damaged */
    uint32_t height;
} mwi_image_facts;

mwi_image_facts mwi_image_probe(const uint8_t *bytes, size_t size);

/* Whether the bytes are a PNG, or a WebP of the lossless kind. */
bool mwi_image_is_lossless(const uint8_t *bytes, size_t size);

/* Whether the bytes are a PNG of 16 bits a channel. */
bool mwi_image_is_deep(const uint8_t *bytes, size_t size);

bool mwi_is_gltf_image_type(const char *mime_type);

/* Whether the image may go into a glTF file as it is. */
bool mwi_image_suits_gltf(const uint8_t *bytes, size_t size);

/* The offset of a JPEG's frame header, which has at least 9 bytes there, or 0. */
size_t mwi_jpeg_find_frame(const uint8_t *bytes, size_t size);

/* The usual file ending for a MIME type, which may be NULL, or "bin". */
const char *mwi_image_ending(const char *mime_type);

#endif
