/* The platform layer for Linux and other POSIX systems, except for atomic writes. */
#include "base/platform/platform.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

static mwi_stamp stamp_from(const struct stat *status) {
    const uint64_t time =
        (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
    const mwi_file_id identity = {(uint64_t)status->st_dev, status->st_ino};
    return (mwi_stamp){status->st_size, (int64_t)time, identity, S_ISREG(status->st_mode),
                       S_ISDIR(status->st_mode)};
}

mwi_stamp mwi_os_stat(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? stamp_from(&status) : (mwi_stamp){.size = -1};
}

bool mwi_os_is_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

int mwi_os_resolve(const char *path, mwi_os_path *resolved) {
    _Static_assert(sizeof resolved->text >= PATH_MAX, "realpath writes up to PATH_MAX bytes");
    return realpath(path, resolved->text) != NULL ? 0 : errno;
}

int mwi_os_list(const char *folder, mwi_os_visitor *visit, void *data) {
    DIR *stream = opendir(folder);
    if (stream == NULL) {
        return errno;
    }
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(stream)) != NULL;) {
        ok = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
             visit(data, entry->d_name, entry->d_type != DT_REG);
    }
    closedir(stream);
    return ok ? 0 : ENOMEM;
}

int mwi_os_open(const char *path, bool may_block, int *file, mwi_stamp *stamp) {
    *file = open(path, O_RDONLY | O_CLOEXEC | (may_block ? 0 : O_NONBLOCK));
    struct stat status;
    if (*file >= 0 && fstat(*file, &status) == 0) {
        *stamp = stamp_from(&status);
        return 0;
    }
    const int error = errno;
    mwi_os_close(*file);
    return error;
}

void mwi_os_close(int file) {
    if (file >= 0) {
        close(file);
    }
}

int mwi_os_read(int file, void *bytes, size_t size, size_t *done) {
    const ssize_t count = read(file, bytes, size);
    *done = count > 0 ? (size_t)count : 0;
    return count >= 0 ? 0 : errno;
}

int mwi_os_write(int file, const void *bytes, size_t size, size_t *done) {
    const ssize_t count = write(file, bytes, size);
    *done = count > 0 ? (size_t)count : 0;
    return count >= 0 ? 0 : errno;
}

int mwi_os_try_lock(const char *folder, int *lock) {
    *lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) == 0) {
        return 0;
    }
    const int error = errno;
    mwi_os_close(*lock);
    *lock = -1;
    return error;
}

void mwi_os_unlock(int lock) {
    if (lock >= 0) {
        flock(lock, LOCK_UN); /* a child that was forked meanwhile shares the descriptor */
        close(lock);
    }
}

void mwi_os_describe_error(int error_number, char *text, size_t size) {
#ifdef __GLIBC__
    char buffer[100];
    snprintf(text, size, "%s", strerror_r(error_number, buffer, sizeof buffer));
#else
    strerror_r(error_number, text, size);
#endif
}

void *mwi_os_map(int file, size_t size) {
    void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    return mapping != MAP_FAILED ? mapping : NULL;
}

void mwi_os_unmap(void *mapping, size_t size) {
    munmap(mapping, size);
}

static void advise(const char *start, size_t size, int advice) {
    const size_t lead = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)start - lead, size + lead, advice);
}

void mwi_os_page_out(const void *start, size_t size) {
    advise(start, size, MADV_DONTNEED);
}

#ifndef MADV_HUGEPAGE
#define MADV_HUGEPAGE MADV_NORMAL
#endif

void mwi_os_prefer_huge_pages(void *block, size_t size) {
    advise(block, size, MADV_HUGEPAGE);
}

unsigned mwi_os_processor_count(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return (unsigned)CPU_COUNT(&allowed);
    }
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

/* Linux may leave a new thread waiting behind its creator for tens of milliseconds, beside an idle
 * processor. Excluding the creator's processor for a moment moves it at once. */
static void move_off_this_processor(pthread_t worker) {
#ifdef __GLIBC__
    cpu_set_t allowed;
    const int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        return;
    }
    cpu_set_t others = allowed;
    CPU_CLR((size_t)here, &others);
    if (pthread_setaffinity_np(worker, sizeof others, &others) == 0) {
        pthread_setaffinity_np(worker, sizeof allowed, &allowed);
    }
#else
    (void)worker;
#endif
}

bool mwi_os_start_thread(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *data) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) {
        return false;
    }
    pthread_attr_setstacksize(&attributes, stack_bytes);
    const bool started = pthread_create(thread, &attributes, run, data) == 0;
    pthread_attr_destroy(&attributes);
    if (started) {
        move_off_this_processor(*thread);
    }
    return started;
}

/* A memory fault cannot wait: blocked, its signal would end the process with no handler run. */
void mwi_os_without_signals(void (*run)(void *data), void *data) {
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    run(data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void mwi_os_sleep(unsigned microseconds) {
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000L}, NULL);
}
