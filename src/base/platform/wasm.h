/* What the WebAssembly engine imports from bindings/npm/src/engine/imports.ts. Any thread may call
 * these. A function that returns int gives 0, or an errno value. */
#ifndef MWI_BASE_PLATFORM_WASM_H
#define MWI_BASE_PLATFORM_WASM_H

#include "base/platform/platform.h"

#define MWI_IMPORT(name) __attribute__((import_module("host"), import_name(#name)))
#define MWI_EXPORT(name) __attribute__((export_name(#name)))

typedef struct mwi_host_status {
    int64_t size;
    int64_t time;
    mwi_file_id identity;
    uint64_t mode; /* as st_mode */
} mwi_host_status;

typedef enum mwi_host_access {
    MWI_HOST_READ,
    MWI_HOST_READ_WITHOUT_WAITING,
    MWI_HOST_WRITE,
    MWI_HOST_CREATE /* EEXIST if the name is taken */
} mwi_host_access;

MWI_IMPORT(isWindows) bool mwi_host_is_windows(void);
MWI_IMPORT(processId) unsigned mwi_host_process_id(void);
MWI_IMPORT(processorCount) unsigned mwi_host_processor_count(void);

MWI_IMPORT(stat) int mwi_host_stat(const char *path, mwi_host_status *status);
MWI_IMPORT(lstat) int mwi_host_lstat(const char *path, mwi_host_status *status);
MWI_IMPORT(fstat) int mwi_host_fstat(int file, mwi_host_status *status);
MWI_IMPORT(resolve) int mwi_host_resolve(const char *path, char *resolved, size_t room);

/* Puts each entry's name in `name` before it calls `visit`. */
MWI_IMPORT(list)
int mwi_host_list(const char *folder, mwi_os_visitor *visit, void *data, char *name, size_t room);

MWI_IMPORT(open) int mwi_host_open(const char *path, mwi_host_access access, int *file);
MWI_IMPORT(close) int mwi_host_close(int file);
MWI_IMPORT(read) int mwi_host_read(int file, void *bytes, size_t size, size_t *done);
MWI_IMPORT(write) int mwi_host_write(int file, const void *bytes, size_t size, size_t *done);
MWI_IMPORT(setMode) int mwi_host_set_mode(int file, unsigned mode);
MWI_IMPORT(rename) int mwi_host_rename(const char *from, const char *to);
MWI_IMPORT(remove) int mwi_host_remove(const char *path);
MWI_IMPORT(makeFolder) int mwi_host_make_folder(const char *path);

/* As in encodings.h. The host keeps its decoders, so nothing is closed. */
MWI_IMPORT(openEncoding) struct mwi_os_encoding *mwi_host_open_encoding(const char *name);
MWI_IMPORT(decodeCharacter)
int mwi_host_decode_character(struct mwi_os_encoding *encoding, const char *bytes, size_t size);

/* Sets a worker aside for this thread's next pthread_create. False if there is none. */
MWI_IMPORT(reserveWorker) bool mwi_host_reserve_worker(void);

/* Where a new thread's stack starts, which the host must set before the thread runs any C. */
MWI_EXPORT(threadStack) void *mwi_thread_stack(pthread_t thread);

#endif
