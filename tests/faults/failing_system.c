/* Preloaded into the program, this brings a fault about at an exact point of a run.
 *
 *   FAULT_CALL     open, write, linkat, malloc or realloc
 *   FAULT_AT       which of those calls it strikes, from 1
 *   FAULT_SIGNAL   a signal to raise there; without it the call fails for want of space
 *   FAULT_TRUNCATE a file to empty there instead
 *   FAULT_NAMED    if set, the file system has no nameless files
 *
 * It prints "fault: struck" to standard error when it does. */
#undef _FORTIFY_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The C library's declarations name their parameters with reserved words. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

static bool is_started;
static atomic_long calls;

/* Other libraries allocate while they are loaded, where no program could step in. */
__attribute__((constructor)) static void start(void) {
    is_started = true;
}

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text != NULL ? strtol(text, NULL, 10) : 0;
}

static bool fails(const char *call, int error_number) {
    static const char note[] = "fault: struck\n";
    const char *chosen = is_started ? getenv("FAULT_CALL") : NULL;
    if (chosen == NULL || strcmp(chosen, call) != 0 || ++calls != number_in("FAULT_AT")) {
        return false;
    }
    syscall(SYS_write, STDERR_FILENO, note, sizeof note - 1);
    if (number_in("FAULT_SIGNAL") != 0) {
        return raise((int)number_in("FAULT_SIGNAL")) != 0;
    }
    const char *victim = getenv("FAULT_TRUNCATE");
    if (victim != NULL) {
        return truncate(victim, 0) != 0;
    }
    errno = error_number;
    return true;
}

/* It takes half of the bytes of a long write, as it may, so that faults strike within files too. */
ssize_t write(int descriptor, const void *bytes, size_t size) {
    const size_t long_write = 1000;
    if (descriptor > STDERR_FILENO && fails("write", ENOSPC)) {
        return -1;
    }
    return syscall(SYS_write, descriptor, bytes, size > long_write ? size / 2 : size);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    if (fails("linkat", ENOSPC)) {
        return -1;
    }
    return (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int open(const char *path, int flags, ...) {
    if (fails("open", ENOSPC)) {
        return -1;
    }
    const bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
    if (nameless && getenv("FAULT_NAMED") != NULL) {
        errno = EOPNOTSUPP;
        return -1;
    }
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = nameless || (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

#if defined(__GLIBC__) && defined(WITH_MALLOC)

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *block, size_t size) __asm__("__libc_realloc");

void *malloc(size_t size) {
    return fails("malloc", ENOMEM) ? NULL : real_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return fails("malloc", ENOMEM) ? NULL : real_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    return fails("realloc", ENOMEM) ? NULL : real_realloc(block, size);
}

#endif

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
