/* All that the library asks of the operating system. A port implements this header, and the
 * program shares it. Nothing here allocates, or knows of jobs or contexts.
 *
 * Paths are UTF-8. A function that returns int gives 0, or an errno value. Mutexes and condition
 * variables are those of POSIX, which MinGW, macOS and Emscripten all provide. */
#ifndef MWI_BASE_PLATFORM_H
#define MWI_BASE_PLATFORM_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Files and folders */

/* Whether paths are those of Windows, with drives, shares and either slash. It is asked at run
 * time, because one WebAssembly build runs on every system. */
bool mwi_os_is_windows(void);

/* The same for every name and link that leads to one file. */
typedef struct mwi_file_id {
    uint64_t device;
    uint64_t inode;
} mwi_file_id;

/* A file's metadata at one moment, by which a change or a replacement is noticed. */
typedef struct mwi_stamp {
    int64_t size; /* -1 when there is no such file */
    int64_t time; /* of its last change, in nanoseconds */
    mwi_file_id identity;
    bool regular;
    bool folder;
} mwi_stamp;

typedef struct mwi_os_path {
    char text[4096];
} mwi_os_path;

/* Follows links. */
mwi_stamp mwi_os_stat(const char *path);
bool mwi_os_is_link(const char *path);

/* The absolute path, with links resolved. On Windows it has forward slashes and the letter case
 * that is stored: "C:/a/b" or "//server/share/a". */
int mwi_os_resolve(const char *path, mwi_os_path *resolved);

/* Visits a folder's entries but "." and "..", in no order. A visitor that returns false has run out
 * of memory, and the result is then ENOMEM. A link counts as `may_be_folder`. */
typedef bool mwi_os_visitor(void *data, const char *name, bool may_be_folder);
int mwi_os_list(const char *folder, mwi_os_visitor *visit, void *data);

/* Opens a file for reading. Without `may_block`, it does not wait for a pipe's writer. */
int mwi_os_open(const char *path, bool may_block, int *file, mwi_stamp *stamp);
void mwi_os_close(int file);

/* These may do only a part, and give its size in `done`. They return EINTR after a signal. */
int mwi_os_read(int file, void *bytes, size_t size, size_t *done);
int mwi_os_write(int file, const void *bytes, size_t size, size_t *done);

/* Takes a folder's advisory lock, which lasts until `lock` is unlocked or the process ends. Returns
 * EAGAIN at once if another holds it. */
int mwi_os_try_lock(const char *folder, int *lock);
void mwi_os_unlock(int lock); /* accepts -1 */

void mwi_os_describe_error(int error_number, char *text, size_t size);

/* Atomic writes */

/* A file that is written beside its target, and renamed over it once it is whole. */
typedef struct mwi_temp_file {
    const char *target; /* borrowed; NULL until the file is open */
    int descriptor;     /* -1 once it is closed */
    enum {
        MWI_TEMP_IN_PLACE, /* already renamed; or a device or a pipe, which is written directly */
        MWI_TEMP_NAMELESS, /* so even a killed process leaves nothing behind */
        MWI_TEMP_HIDDEN
    } state;
    unsigned serial; /* the number in the hidden name */
} mwi_temp_file;

/* `size` is what the file will hold, or 0. Files that are open together differ in `serial`. */
int mwi_temp_open(mwi_temp_file *file, const char *target, uint64_t size, unsigned serial);

/* Call it after the last write. It closes the file, unless that can wait without a name. */
int mwi_temp_finish(mwi_temp_file *file);

/* Does all that may fail for want of space, short of replacing the target. */
int mwi_temp_close(mwi_temp_file *file);
int mwi_temp_rename(mwi_temp_file *file);

/* Removes the file, unless it has replaced its target. */
void mwi_temp_discard(mwi_temp_file *file);

/* Memory */

/* Maps a whole file for reading. NULL if it cannot, and the caller then reads the file. */
void *mwi_os_map(int file, size_t size);
void mwi_os_unmap(void *mapping, size_t size);

/* Hints, which a port may ignore: that part of a mapping will not be read again soon, and that a
 * large block should have huge pages. */
void mwi_os_page_out(const void *start, size_t size);
void mwi_os_prefer_huge_pages(void *block, size_t size);

/* Threads */

/* Those that this process may run on. */
unsigned mwi_os_processor_count(void);
bool mwi_os_start_thread(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *data);

/* Calls `run` with signals blocked on this thread, and on the threads that it starts. */
void mwi_os_without_signals(void (*run)(void *data), void *data);

/* A signal cuts it short. */
void mwi_os_sleep(unsigned microseconds);

#endif
