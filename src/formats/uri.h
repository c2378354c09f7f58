/* The URIs by which glTF and Collada refer to buffers and images. */
#ifndef MWI_FORMATS_URI_H
#define MWI_FORMATS_URI_H

#include "base/text.h"

bool mwi_uri_is_data(const char *uri, size_t length);
bool mwi_uri_is_remote(const char *uri);

/* Undoes percent-encoding, and leaves a % that starts no code as it is. Returns the new length. */
size_t mwi_uri_decode(const char *text, size_t length, char *out);

/* Adds a file name, with all but letters, digits and "-._~" percent-encoded. */
void mwi_uri_encode(mwi_text *text, const char *name);

#endif
