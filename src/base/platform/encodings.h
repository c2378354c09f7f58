/* The system's tables of legacy text encodings, such as windows-1252 and Shift_JIS. */
#ifndef MWI_BASE_PLATFORM_ENCODINGS_H
#define MWI_BASE_PLATFORM_ENCODINGS_H

#include <stddef.h>

typedef struct mwi_os_encoding mwi_os_encoding;

/* These have the values that expat's table of bytes wants. */
enum {
    MWI_CHARACTER_INVALID = -1,
    MWI_CHARACTER_NEEDS_TWO_BYTES = -2
};

/* Takes an IANA name, in any letter case. NULL if the system does not have that encoding. */
mwi_os_encoding *mwi_os_encoding_open(const char *name);
void mwi_os_encoding_close(mwi_os_encoding *encoding);

/* The code point of a character of one or two bytes, or one of the values above. */
int mwi_os_encoding_decode(mwi_os_encoding *encoding, const char *bytes, size_t size);

#endif
