/* The rules of glTF 2.0, checked on a file's own bytes: a loaded scene has already been mended. */
#ifndef MWI_CHECK_GLTF_H
#define MWI_CHECK_GLTF_H

#include "formats/source.h"

/* One broken rule. `code` is a literal, and is the Khronos validator's. `pointer` and `message` are
 * those of the first of `count` places, and last only for the call. The whole file is "". */
typedef void mwi_rule_sink(void *data, const char *code, const char *pointer, const char *message,
                           size_t count);

/* Reports what the Khronos validator calls errors, in the order found. A broken rule does not fail
 * the job; running out of memory, a limit and cancelling do. */
bool mwi_check_gltf(mwi_source *source, mwi_rule_sink *sink, void *data);

#endif
