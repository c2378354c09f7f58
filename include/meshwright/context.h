/* The context: memory, limits, files, warnings, progress and threads. There is no global state.
 *
 * Free everything that was made with a context before the context itself. Several threads may use
 * one context at once, and may read one object at once, if the callbacks allow it. */
#ifndef MESHWRIGHT_CONTEXT_H
#define MESHWRIGHT_CONTEXT_H

#include "base.h"

typedef struct mw_context mw_context;

/* Fixed. A block of bytes. */
typedef struct mw_bytes {
    void *data;
    size_t size;
} mw_bytes;

/* Fixed. Both functions are called from the context's worker threads too. */
typedef struct mw_allocator {
    /* As realloc: `block` may be NULL, `size` is never 0, and NULL reports failure. */
    void *(*resize)(void *user, void *block, size_t size);
    void (*release)(void *user, void *block);
    void *user;
} mw_allocator;

/* Fixed. Stands in for the file system. Where `read` or `write` is NULL, real files are used. */
typedef struct mw_files {
    /* Lends a whole file until `release`, which may be NULL. False if there is no such file. */
    bool (*read)(void *user, const char *path, mw_bytes *contents);
    void (*release)(void *user, mw_bytes contents);
    bool (*write)(void *user, const char *path, const void *data, size_t size);
    void *user;
} mw_files;

/* Something was dropped, mended or approximated. Repeats within one call are reported once. */
typedef struct mw_warning {
    const char *code;    /* stable, for programs: "image-missing" */
    const char *message; /* for people: the first occurrence, with its file and place */
    size_t count;        /* how often it happened */
} mw_warning;

typedef enum mw_file_use {
    MW_FILE_READ,   /* a model, or a file that it refers to: once for each load */
    MW_FILE_ABSENT, /* a load looked for it, and could not have it */
    MW_FILE_WRITTEN /* it is whole, and has its name */
} mw_file_use;

typedef struct mw_context_opts {
    size_t size;
    unsigned threads; /* counting the caller's; 0, the default, is one for each processor */
    bool simd;        /* use vector instructions; true unless MESHWRIGHT_SIMD is "off" */

    /* A call that warns fails with MW_ERROR_STRICT, and writes nothing, unless the warning is of a
     * loss that no file of the output's format could avoid. */
    bool strict;
    mw_allocator allocator;
    mw_files files;

    /* The four callbacks run on the calling thread, and are given `user`. */
    void *user;
    void (*on_warning)(void *user, const mw_warning *warning);

    /* `done` goes from 0 to 1 within a stage; false cancels. */
    bool (*on_progress)(void *user, const char *stage, double done);

    /* Tells of each file, for a build tool to know what depends on what. The path starts as the
     * one in the call did, unless the model gave an absolute one or a link was written through. */
    void (*on_file)(void *user, const char *path, mw_file_use use);

    /* Asked before any save replaces a file. True keeps the file: a side file then takes another
     * name, and a main file is MW_ERROR_DENIED. */
    bool (*is_protected)(void *user, const char *path);

    /* Limits on input. docs/failures.md says when each is checked. */
    uint64_t max_file_bytes;    /* any one file but a mapped .abc; default 16 GiB */
    uint64_t max_decoded_bytes; /* all that one load decompresses or expands; default 4 GiB */
    uint64_t max_elements;      /* vertices, indices or keys in one array; default 2^30 */
    uint64_t max_objects;       /* nodes, meshes, placements and the like, of a kind; 2^24 */
    uint64_t max_nesting;       /* depth of a file's syntax, not of its nodes; default 256 */
} mw_context_opts;

MW_API void mw_context_opts_init(mw_context_opts *opts, size_t size);

/* Threads start when there is first work for them. Results never depend on `threads` or `simd`. */
MW_API mw_context *mw_context_create(const mw_context_opts *opts, mw_error *err);
MW_API void mw_context_free(mw_context *ctx);

MW_API unsigned mw_context_threads(const mw_context *ctx);

/* The instructions that the tuned paths use here: "avx2" or "portable". */
MW_API const char *mw_context_simd(const mw_context *ctx);

/* Frees bytes that the library returned, and empties `bytes`. */
MW_API void mw_bytes_free(mw_context *ctx, mw_bytes *bytes);

/* Writes a file as the library writes all of its own: beside the target, then renamed over it. */
MW_API mw_status mw_bytes_save(mw_context *ctx, const void *data, size_t size, const char *path,
                               mw_error *err);

#endif
