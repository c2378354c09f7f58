/* The JSON pointer (RFC 6901) of a token. */
#ifndef MWI_BASE_JSON_POINTER_H
#define MWI_BASE_JSON_POINTER_H

#include "base/json.h"

enum {
    MWI_JSON_POINTER_SIZE = 160
};

/* `pointer` has room for that size, and is "" for the root or NULL. This searches down from the
 * root, so it is too slow to call for every token. */
void mwi_json_find_pointer(const mwi_json *json, const mwi_json_value *place, char *pointer);

#endif
