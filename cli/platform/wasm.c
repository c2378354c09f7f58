/* The program's platform layer for `npx meshwright`. Node's main thread takes the signals, in
 * bindings/npm/src/engine/command.ts. */
#include "base/platform/wasm.h"

#include "platform/platform.h"

#include <emscripten/emscripten.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

MWI_IMPORT(stderrIsTerminal) bool cli_host_stderr_is_terminal(void);
MWI_IMPORT(isInterrupted) bool cli_host_is_interrupted(void);
MWI_IMPORT(memoryLimit) double cli_host_memory_limit(void);
MWI_IMPORT(lockFolder) void cli_host_lock_folder(const char *path);

double cli_seconds(void) {
    return emscripten_get_now() / 1000;
}

bool cli_stderr_is_terminal(void) {
    return cli_host_stderr_is_terminal();
}

void cli_catch_signals(void) {
}

bool cli_is_interrupted(void) {
    return cli_host_is_interrupted();
}

void cli_reraise_signal(void) {
}

double cli_address_limit(void) {
    return (double)SIZE_MAX;
}

double cli_memory_limit(void) {
    return fmin(cli_host_memory_limit(), cli_address_limit());
}

void cli_tune_allocator(void) {
}

void *cli_resize(void *user, void *block, size_t size) {
    (void)user;
    return realloc(block, size);
}

int cli_make_folder(const char *path) {
    const int error = mwi_host_make_folder(path);
    const mwi_stamp stamp = mwi_os_stat(path);
    if (stamp.size < 0) {
        return error;
    }
    return stamp.folder ? 0 : ENOTDIR;
}

/* The lock lasts until the process ends. */
int cli_lock_folder(const char *path) {
    if (!mwi_os_stat(path).folder) {
        return -1;
    }
    cli_host_lock_folder(path);
    return 0;
}

void cli_unlock_folder(int lock) {
    (void)lock;
}
