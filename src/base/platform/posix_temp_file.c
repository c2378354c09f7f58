/* Atomic writes, by a rename. On Linux the file is opened with O_TMPFILE, and has no name until it
 * is whole. Where that fails, it has a hidden name from the start. */
#include "base/platform/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

enum {
    LARGE_FILE = 32 << 20,
    NAME_ATTEMPTS = 100000,
    SMALLEST_PREALLOCATION = 256 << 10,
    ROOM_FOR_A_NAME = 64
};

typedef struct path_text {
    char text[PATH_MAX + ROOM_FOR_A_NAME];
} path_text;

static int folder_length(const mwi_temp_file *file) {
    const char *slash = strrchr(file->target, '/');
    return slash != NULL ? (int)(slash + 1 - file->target) : 0;
}

static path_text hidden_path(const mwi_temp_file *file) {
    path_text path;
    snprintf(path.text, sizeof path.text, "%.*s.meshwright-%ld-%u.tmp", folder_length(file),
             file->target, (long)getpid(), file->serial);
    return path;
}

/* The one way to link a nameless file that needs no privilege. */
static path_text descriptor_path(const mwi_temp_file *file) {
    path_text path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", file->descriptor);
    return path;
}

static bool create_at(mwi_temp_file *file, const char *path) {
    if (file->state == MWI_TEMP_NAMELESS) {
        const path_text source = descriptor_path(file);
        return linkat(AT_FDCWD, source.text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
    }
    file->descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file->descriptor >= 0;
}

/* Other threads may be writing to the same folder. */
static int take_hidden_name(mwi_temp_file *file) {
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++, file->serial++) {
        const path_text path = hidden_path(file);
        if (create_at(file, path.text)) {
            file->state = MWI_TEMP_HIDDEN;
            return 0;
        }
        if (errno != EEXIST) {
            return errno;
        }
    }
    return EEXIST;
}

static bool open_nameless(mwi_temp_file *file) {
#ifdef O_TMPFILE
    path_text folder;
    snprintf(folder.text, sizeof folder.text, "%.*s.", folder_length(file), file->target);
    file->descriptor = open(folder.text, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (file->descriptor < 0) {
        return false;
    }
    const path_text source = descriptor_path(file);
    if (access(source.text, F_OK) == 0) {
        file->state = MWI_TEMP_NAMELESS;
        return true;
    }
    close(file->descriptor);
#endif
    file->descriptor = -1;
    return false;
}

/* Preallocation saves the file system from reserving blocks page by page. */
static void preallocate(int descriptor, uint64_t size) {
#ifdef FALLOC_FL_KEEP_SIZE
    if (size > SMALLEST_PREALLOCATION) {
        fallocate(descriptor, 0, 0, (off_t)size);
    }
#else
    (void)descriptor;
    (void)size;
#endif
}

/* Returns the heap's free pages to the kernel, for the page cache of a large file. In a virtual
 * machine, pages that were just in use are much cheaper than those that the host has taken back. */
static void trim_heap_for(uint64_t size) {
#ifdef __GLIBC__
    if (size >= LARGE_FILE) {
        malloc_trim(0);
    }
#else
    (void)size;
#endif
}

int mwi_temp_open(mwi_temp_file *file, const char *target, uint64_t size, unsigned serial) {
    *file = (mwi_temp_file){.target = target, .descriptor = -1, .serial = serial};
    struct stat existing;
    const bool exists = stat(target, &existing) == 0;
    if (!exists && errno == ENAMETOOLONG) {
        return ENAMETOOLONG; /* fail before other files have replaced their targets */
    }
    if (exists && !S_ISREG(existing.st_mode)) {
        file->descriptor = open(target, O_WRONLY | O_CLOEXEC);
        return file->descriptor >= 0 ? 0 : errno;
    }
    const int error = open_nameless(file) ? 0 : take_hidden_name(file);
    if (error != 0) {
        return error;
    }
    if (exists) {
        fchmod(file->descriptor, existing.st_mode & 0777);
    }
    preallocate(file->descriptor, size);
    trim_heap_for(size);
    return 0;
}

/* A new descriptor is the lowest that is free, so this leaves half of them to the process. */
static bool may_stay_open(int descriptor) {
    struct rlimit most;
    return getrlimit(RLIMIT_NOFILE, &most) == 0 && (rlim_t)descriptor < most.rlim_cur / 2;
}

int mwi_temp_finish(mwi_temp_file *file) {
    const bool waits = file->state == MWI_TEMP_NAMELESS && may_stay_open(file->descriptor);
    return waits ? 0 : mwi_temp_close(file);
}

int mwi_temp_close(mwi_temp_file *file) {
    const int error = file->state == MWI_TEMP_NAMELESS ? take_hidden_name(file) : 0;
    if (error != 0 || file->descriptor < 0) {
        return error;
    }
    const int descriptor = file->descriptor;
    file->descriptor = -1;
    return close(descriptor) == 0 ? 0 : errno;
}

int mwi_temp_rename(mwi_temp_file *file) {
    if (file->state != MWI_TEMP_HIDDEN) {
        return 0;
    }
    const path_text path = hidden_path(file);
    if (rename(path.text, file->target) != 0) {
        return errno;
    }
    file->state = MWI_TEMP_IN_PLACE;
    return 0;
}

void mwi_temp_discard(mwi_temp_file *file) {
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    if (file->state == MWI_TEMP_HIDDEN) {
        const path_text path = hidden_path(file);
        unlink(path.text);
    }
    *file = (mwi_temp_file){.descriptor = -1};
}
