/* The host's TextDecoder has the tables, so the engine need not carry those of iconv. */
#include "base/platform/encodings.h"
#include "base/platform/wasm.h"

mwi_os_encoding *mwi_os_encoding_open(const char *name) {
    return mwi_host_open_encoding(name);
}

void mwi_os_encoding_close(mwi_os_encoding *encoding) {
    (void)encoding;
}

int mwi_os_encoding_decode(mwi_os_encoding *encoding, const char *bytes, size_t size) {
    return mwi_host_decode_character(encoding, bytes, size);
}
