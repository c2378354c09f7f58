/* The program's platform layer for Linux, macOS and other POSIX systems. */
#include "platform/platform.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#ifdef __APPLE__
#define OPENER "open"
extern char **environ;
#else
#define OPENER "xdg-open"
#endif

double cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool cli_stderr_is_terminal(void) {
    return isatty(STDERR_FILENO);
}

static atomic_int caught_signal;

static void note_signal(int number) {
    int none = 0;
    atomic_compare_exchange_strong(&caught_signal, &none, number);
}

/* Inputs are mapped, so reading past the end of one that has shrunk raises SIGBUS. */
static void exit_on_bus_error(int number) {
    static const char message[] =
        "meshwright: error: an input was cut short, or its disk failed, while it was in use\n";
    (void)number;
    const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _exit(EXIT_FAILURE);
}

static void catch_unless_ignored(int number, unsigned flags) {
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)flags};
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
        sigaction(number, &action, NULL);
    }
}

/* The first signal cancels the job, which removes its temporary files. A second one ends the
 * program, except for SIGPIPE, which every write raises. A file size limit fails the write. */
void cli_catch_signals(void) {
    catch_unless_ignored(SIGINT, SA_RESETHAND);
    catch_unless_ignored(SIGTERM, SA_RESETHAND);
    catch_unless_ignored(SIGHUP, SA_RESETHAND);
    catch_unless_ignored(SIGPIPE, 0);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGBUS, exit_on_bus_error);
}

void cli_ignore_closed_pipes(void) {
    signal(SIGPIPE, SIG_IGN);
}

bool cli_is_interrupted(void) {
    return caught_signal != 0;
}

void cli_reraise_signal(void) {
    if (caught_signal != 0) {
        signal(caught_signal, SIG_DFL);
        raise(caught_signal);
    }
}

/* Leaves `line` empty if no line of the file starts with `prefix`. */
static void find_line(const char *path, const char *prefix, mwi_os_path *line) {
    FILE *stream = fopen(path, "r");
    bool found = false;
    while (stream != NULL && !found && fgets(line->text, sizeof line->text, stream) != NULL) {
        found = strncmp(line->text, prefix, strlen(prefix)) == 0;
    }
    line->text[found ? strcspn(line->text, "\n") : 0] = '\0';
    if (stream != NULL) {
        fclose(stream);
    }
}

/* HUGE_VAL if the file is missing, or says "max". */
static double read_limit(const char *group, const char *name) {
    mwi_os_path path;
    mwi_os_path line;
    snprintf(path.text, sizeof path.text, "/sys/fs/cgroup%.4000s/%s", group, name);
    find_line(path.text, "", &line);
    const double limit = strtod(line.text, NULL);
    return limit > 0 ? limit : HUGE_VAL;
}

/* Under cgroup v2, the line "0::/GROUP" names the process's group, and each ancestor limits it too.
 * Under v1, a container sees its own limit at the root. */
static double cgroup_limit(void) {
    mwi_os_path line = {0};
    find_line("/proc/self/cgroup", "0::", &line);
    double limit = read_limit("/memory", "memory.limit_in_bytes");
    for (char *end = strchr(line.text, '\0'); end != NULL; end = strrchr(line.text, '/')) {
        *end = '\0';
        limit = fmin(limit, read_limit(line.text + strspn(line.text, "0:"), "memory.max"));
    }
    return limit;
}

static double bytes_allowed(struct rlimit cap) {
    return cap.rlim_cur != RLIM_INFINITY ? (double)cap.rlim_cur : HUGE_VAL;
}

/* Both limits count heaps that are reserved and not yet touched. */
double cli_address_limit(void) {
    struct rlimit addresses;
    struct rlimit data;
    const bool known = getrlimit(RLIMIT_AS, &addresses) == 0 && getrlimit(RLIMIT_DATA, &data) == 0;
    return known ? fmin(bytes_allowed(addresses), bytes_allowed(data)) : HUGE_VAL;
}

double cli_memory_limit(void) {
    const double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(machine > 0 ? machine : HUGE_VAL, fmin(cgroup_limit(), cli_address_limit()));
}

enum {
    HUGE_PAGE = 2 << 20,
    HEAP_SIZE = 64 << 20 /* of a thread's heap in glibc, which is also its alignment */
};

static bool heaps_are_reserved;
static _Thread_local bool heap_is_advised;

#ifdef __GLIBC__
/* glibc grows a thread's heap a page at a time, with a system call that stops the other threads,
 * unless the padding covers all 64 MB of it. Only the pages that are touched take memory. */
static void reserve_heaps(void) {
    mallopt(M_TOP_PAD, HEAP_SIZE);
    heaps_are_reserved = sizeof(void *) == 8;
    heap_is_advised = true;

    /* Grow the main heap now, to ask for huge pages in it. Its start keeps small ones, so that a
     * small model pays for none. */
    char *start = sbrk(0);
    void *volatile block = malloc(HUGE_PAGE);
    free(block);
    char *end = sbrk(0);
    if (end > start + HUGE_PAGE) {
        mwi_os_prefer_huge_pages(start + HUGE_PAGE, (size_t)(end - start) - HUGE_PAGE);
    }
}
#endif

/* A thread's first small block shows where its heap is. As in the main heap, the start keeps small
 * pages. */
void *cli_resize(void *user, void *block, size_t size) {
    (void)user;
    const bool is_new = block == NULL;
    char *resized = realloc(block, size);
    if (resized != NULL && size >= (size_t)2 * HUGE_PAGE) {
        mwi_os_prefer_huge_pages(resized, size);
    } else if (!heap_is_advised && heaps_are_reserved && is_new && resized != NULL) {
        heap_is_advised = true;
        char *heap = resized - (uintptr_t)resized % HEAP_SIZE;
        mwi_os_prefer_huge_pages(heap + HUGE_PAGE, HEAP_SIZE - HUGE_PAGE);
    }
    return resized;
}

void cli_tune_allocator(void) {
#ifdef __GLIBC__
    /* Blocks below this size are reused, which spares the kernel clearing fresh pages. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);

    /* Fast bins put off the merging of small blocks, which then finds them out of the cache. */
    mallopt(M_MXFAST, 0);
    if (isfinite(cli_address_limit())) {
        /* Each thread may get an arena, which reserves 64 MB of addresses. Allow one a gigabyte. */
        mallopt(M_ARENA_MAX, (int)fmin(ceil(cli_address_limit() / 1e9), 256));
        mallopt(M_TOP_PAD, 4 << 20);
    } else {
        reserve_heaps();
    }
#endif
}

const char *cli_load_library(const char *name, const cli_import *imports, size_t count) {
    void *library = dlopen(name, RTLD_NOW);
    bool found = library != NULL;
    for (size_t i = 0; found && i < count; i++) {
        void *function = dlsym(library, imports[i].name);
        memcpy(imports[i].pointer, (const void *)&function, sizeof function);
        found = function != NULL;
    }
    return found ? NULL : dlerror();
}

int cli_make_folder(const char *path) {
    const int error = mkdir(path, 0777) == 0 ? 0 : errno;
    const mwi_stamp stamp = mwi_os_stat(path);
    if (stamp.size < 0) {
        return error;
    }
    return stamp.folder ? 0 : ENOTDIR;
}

#ifdef __APPLE__
/* Here the locks of fcntl and flock exclude each other, so one on the folder would keep the library
 * waiting at every output. An empty file in the user's own temporary folder stands in for it. */
static int open_lock(const char *path) {
    const mwi_stamp folder = mwi_os_stat(path);
    char temporary[1024];
    const size_t size = confstr(_CS_DARWIN_USER_TEMP_DIR, temporary, sizeof temporary);
    if (!folder.folder || size == 0 || size > sizeof temporary) {
        return -1;
    }
    mwi_os_path name;
    snprintf(name.text, sizeof name.text, "%s/meshwright-%" PRIx64 "-%" PRIx64 ".lock", temporary,
             folder.identity.device, folder.identity.inode);
    return open(name.text, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
}

static bool try_lock(int lock) {
    return flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}
#else
static int open_lock(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* The lock is on the folder, so that no file is left behind. fcntl allows only a shared lock there,
 * so a run takes one, and keeps it if nobody else has one. Without locks, nobody waits. */
static bool try_lock(int folder) {
    struct flock own = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    struct flock other = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(folder, F_OFD_SETLK, &own) != 0 || fcntl(folder, F_OFD_GETLK, &other) != 0 ||
        other.l_type == F_UNLCK) {
        return true;
    }
    own.l_type = F_UNLCK;
    fcntl(folder, F_OFD_SETLK, &own);
    return false;
}
#endif

/* The pause differs between processes, so that two do not back off together for ever. */
int cli_lock_folder(const char *path) {
    const int lock = open_lock(path);
    while (lock >= 0 && !try_lock(lock) && !cli_is_interrupted()) {
        mwi_os_sleep(20000 + (unsigned)getpid() % 97 * 100);
    }
    return lock;
}

void cli_unlock_folder(int lock) {
    mwi_os_close(lock);
}

int cli_listen_on_loopback(unsigned *port, int backlog, int *listener) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)*port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    *listener = socket(AF_INET, SOCK_STREAM, 0);
    if (*listener < 0) {
        return errno;
    }
    fcntl(*listener, F_SETFD, FD_CLOEXEC); /* macOS has no SOCK_CLOEXEC */
    setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(*listener, (struct sockaddr *)&address, size) != 0 ||
        listen(*listener, backlog) != 0 ||
        getsockname(*listener, (struct sockaddr *)&address, &size) != 0) {
        const int error = errno;
        close(*listener);
        return error;
    }
    *port = ntohs(address.sin_port);
    return 0;
}

int cli_random_bytes(void *bytes, size_t size) {
    return getentropy(bytes, size) == 0 ? 0 : errno;
}

/* With SA_NOCLDWAIT the child leaves no zombie, so nobody has to wait for it. */
bool cli_open_browser(char *address) {
    char *browser = getenv("BROWSER");
    char *words[] = {browser != NULL && browser[0] != '\0' ? browser : OPENER, address, NULL};
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDWAIT}, NULL);
    return posix_spawnp(&(pid_t){0}, words[0], NULL, NULL, words, environ) == 0;
}
