#include "base/platform/encodings.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

mwi_os_encoding *mwi_os_encoding_open(const char *name) {
    iconv_t converter = iconv_open("UTF-32LE", name);
    return (intptr_t)converter != -1 ? (mwi_os_encoding *)converter : NULL;
}

void mwi_os_encoding_close(mwi_os_encoding *encoding) {
    iconv_close((iconv_t)encoding);
}

int mwi_os_encoding_decode(mwi_os_encoding *encoding, const char *bytes, size_t size) {
    char copy[2]; /* iconv takes no const */
    char *in = memcpy(copy, bytes, size);
    int32_t code_point = 0;
    char *out = (char *)&code_point;
    size_t room = sizeof code_point;
    if (iconv((iconv_t)encoding, &in, &size, &out, &room) == (size_t)-1) {
        return errno == EINVAL ? MWI_CHARACTER_NEEDS_TWO_BYTES : MWI_CHARACTER_INVALID;
    }
    iconv((iconv_t)encoding, NULL, NULL, &out, &room); /* it may hold a letter back for an accent */
    return code_point;
}
