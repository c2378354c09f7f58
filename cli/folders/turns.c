/* Runs on one OUT take turns, or each would leave the other's outputs off the record.
 *
 * The lock is on the folder, so that no file is left behind. It is not flock's, which the library
 * takes there while it renames. A folder can have only a shared lock of this other kind, so a run
 * takes one, and has its turn if nobody else holds one. */
#include "folders/tasks.h"
#include "run/signals.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

enum {
    PAUSE_NANOSECONDS = 20000000
};

/* A file system that has no locks makes nobody wait. */
static bool take_turn(int folder) {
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

/* The pause differs between processes, so that two do not give way to each other for ever. */
int cli_wait_for_turn(const char *out) {
    const int folder = open(out, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const struct timespec pause = {.tv_nsec = PAUSE_NANOSECONDS + getpid() % 97 * 100000L};
    while (folder >= 0 && !take_turn(folder) && !cli_is_interrupted()) {
        nanosleep(&pause, NULL);
    }
    return folder;
}
