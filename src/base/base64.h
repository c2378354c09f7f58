#ifndef MWI_BASE_BASE64_H
#define MWI_BASE_BASE64_H

#include "base/text.h"

/* Takes either alphabet, with or without padding and white space. `out` needs three quarters of
 * `size`, and 3 more. False at any other character, with `*written` set to its offset. */
bool mwi_base64_decode(const char *text, size_t size, uint8_t *out, size_t *written);

void mwi_base64_encode(mwi_text *text, const uint8_t *bytes, size_t size);

#endif
