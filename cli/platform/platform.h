/* All that the program asks of the operating system, beyond the library's platform layer, whose
 * headers are the only private ones that it uses. A function that returns int gives 0, or an
 * errno value. */
#ifndef CLI_PLATFORM_H
#define CLI_PLATFORM_H

#include "base/platform/platform.h"
#include "base/platform/roots.h"

/* On a monotonic clock. */
double cli_seconds(void);
bool cli_stderr_is_terminal(void);

/* The first interrupt then sets a flag, so that the job can be cancelled and clean up. */
void cli_catch_signals(void);
void cli_ignore_closed_pipes(void);
bool cli_is_interrupted(void);

/* Ends the program by the signal that interrupted it, if one did. */
void cli_reraise_signal(void);

/* In bytes, or HUGE_VAL: the memory that this process may use, and its address space. */
double cli_memory_limit(void);
double cli_address_limit(void);
void cli_tune_allocator(void);

/* As realloc, for a context's allocator. It asks for huge pages where they pay. */
void *cli_resize(void *user, void *block, size_t size);

/* It is no error if the folder exists. */
int cli_make_folder(const char *path);

/* Waits until no other run holds the folder, or for an interrupt. This lock is independent of
 * mwi_os_try_lock's. Returns the lock, or -1 if there is no such folder. */
int cli_lock_folder(const char *path);
void cli_unlock_folder(int lock); /* accepts -1 */

typedef struct cli_import {
    const char *name;
    void *pointer; /* the address of the function pointer to set */
} cli_import;

/* Loads a shared library for the rest of the run. Returns NULL, or the system's reason. */
const char *cli_load_library(const char *name, const cli_import *imports, size_t count);

/* For the viewer. A `port` of 0 becomes one that is free. */
int cli_listen_on_loopback(unsigned *port, int backlog, int *listener);
int cli_random_bytes(void *bytes, size_t size);
bool cli_open_browser(char *address);

#endif
