/* Errors, indices and the conventions of the API.
 *
 * Names. A function is mw_OBJECT_VERB, and takes that object first; a getter has no verb. `add`
 * gives an item its index, and `read` fills the caller's array. An object that is returned without
 * `const` is the caller's, to give to its type's `free`, or to `release` if it is a mesh. Those
 * accept NULL.
 *
 * Errors. A function that can fail takes an mw_error last, which may be NULL. It returns a status,
 * or NULL for an object, or MW_NONE for an index, and on failure leaves its arguments as they were.
 * Other pointers may be NULL only where that is said.
 *
 * Options. NULL means the defaults. Otherwise call the struct's init function with its sizeof and
 * change what you need. Later versions may add fields, and enums may gain values.
 *
 * Records. Getters return pointers to structs that their owner keeps. Read them and never write,
 * allocate or step over them: later versions add fields at the end. Structs that are marked "fixed"
 * never grow, and appear in arrays or by value. A pointer lasts until its owner is changed or
 * freed.
 *
 * Text is UTF-8. A missing name is NULL. Matrices are 16 doubles, column-major. Quaternions are
 * x, y, z, w. Lengths are metres, times seconds, and angles radians unless a name says degrees. */
#ifndef MESHWRIGHT_BASE_H
#define MESHWRIGHT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MW_VERSION "2.0.0"

#if defined(__GNUC__)
#define MW_VISIBLE __attribute__((visibility("default")))
#else
#define MW_VISIBLE
#endif

#ifdef __cplusplus
#define MW_API extern "C" MW_VISIBLE
#else
#define MW_API MW_VISIBLE
#endif

typedef enum mw_status {
    MW_OK = 0,
    MW_ERROR_ARGUMENT,    /* the call was wrong, or named something that does not exist */
    MW_ERROR_IO,          /* a file could not be read or written */
    MW_ERROR_MALFORMED,   /* the input is damaged */
    MW_ERROR_UNSUPPORTED, /* the input is sound, but this build cannot handle it */
    MW_ERROR_LIMIT,       /* one of the context's limits, or a format's, would be passed */
    MW_ERROR_MEMORY,
    MW_ERROR_DENIED,    /* the input refers to a file outside its boundary */
    MW_ERROR_CANCELLED, /* the progress callback said stop */
    MW_ERROR_STRICT,    /* there were warnings, and the context is strict */
    MW_ERROR_FAILED /* a recipe's output judged the model and failed it; its result is written */
} mw_status;

/* Fixed. */
typedef struct mw_error {
    mw_status status;

    /* "fox.gltf: /accessors/7: needs 4800 bytes, but buffer view 2 holds 4788" */
    char message[512];
} mw_error;

/* A place in one of a scene's or a model's lists. */
typedef uint32_t mw_index;
#define MW_NONE ((mw_index)0xffffffffU)

/* Fixed. An axis-aligned box, which is empty when low is above high. */
typedef struct mw_bounds {
    double low[3];
    double high[3];
} mw_bounds;

/* Fixed. Scales, then rotates, then translates. */
typedef struct mw_transform {
    double translation[3];
    double rotation[4];
    double scale[3];
} mw_transform;

/* The version of the library that is running, which may be later than MW_VERSION. */
MW_API const char *mw_version(void);

/* A stable lower-case word for a status, such as "malformed". */
MW_API const char *mw_status_name(mw_status status);

#endif
