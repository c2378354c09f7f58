#include "base/draft.h"

#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    NAME_ATTEMPTS = 100000,
    SIZE_WORTH_CLAIMING = 256 << 10,
    ROOM_FOR_A_NAME = 64,
    LOCK_PAUSE_NANOSECONDS = 2000000,
    LOCK_ATTEMPTS = 15000 /* half a minute, since the holder may be suspended, or not one of us */
};

typedef struct path_text {
    char text[PATH_MAX + ROOM_FOR_A_NAME];
} path_text;

static int folder_length(const mwi_draft *draft) {
    return (int)(mwi_path_name(draft->target) - draft->target);
}

static path_text hidden_path(const mwi_draft *draft) {
    path_text path;
    snprintf(path.text, sizeof path.text, "%.*s.meshwright-%ld-%u.tmp", folder_length(draft),
             draft->target, (long)getpid(), draft->serial);
    return path;
}

/* The one way to link a nameless file that needs no privilege. */
static path_text descriptor_path(const mwi_draft *draft) {
    path_text path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", draft->descriptor);
    return path;
}

static bool create_at(mwi_draft *draft, const char *path) {
    if (draft->state == MWI_DRAFT_NAMELESS) {
        const path_text source = descriptor_path(draft);
        return linkat(AT_FDCWD, source.text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
    }
    draft->descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return draft->descriptor >= 0;
}

/* Other threads may be writing to the same folder. */
static int take_hidden_name(mwi_draft *draft) {
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++, draft->serial++) {
        const path_text path = hidden_path(draft);
        if (create_at(draft, path.text)) {
            draft->state = MWI_DRAFT_HIDDEN;
            return 0;
        }
        if (errno != EEXIST) {
            return errno;
        }
    }
    return EEXIST;
}

static bool open_nameless(mwi_draft *draft) {
#ifdef O_TMPFILE
    path_text folder;
    snprintf(folder.text, sizeof folder.text, "%.*s.", folder_length(draft), draft->target);
    draft->descriptor = open(folder.text, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (draft->descriptor < 0) {
        return false;
    }
    const path_text source = descriptor_path(draft);
    if (access(source.text, F_OK) == 0) {
        draft->state = MWI_DRAFT_NAMELESS;
        return true;
    }
    close(draft->descriptor);
#endif
    draft->descriptor = -1;
    return false;
}

/* Claiming the space at once spares the file system from finding it page by page. */
static void claim_space(int descriptor, uint64_t size) {
#ifdef FALLOC_FL_KEEP_SIZE
    if (size > SIZE_WORTH_CLAIMING) {
        fallocate(descriptor, 0, 0, (off_t)size);
    }
#else
    (void)descriptor;
    (void)size;
#endif
}

int mwi_draft_open(mwi_draft *draft, const char *target, uint64_t size, unsigned serial) {
    *draft = (mwi_draft){.target = target, .descriptor = -1, .serial = serial};
    struct stat existing;
    const bool exists = stat(target, &existing) == 0;
    if (!exists && errno == ENAMETOOLONG) {
        return ENAMETOOLONG; /* now, and not once other drafts have replaced their targets */
    }
    if (exists && !S_ISREG(existing.st_mode)) {
        draft->descriptor = open(target, O_WRONLY | O_CLOEXEC);
        return draft->descriptor >= 0 ? 0 : errno;
    }
    const int refusal = open_nameless(draft) ? 0 : take_hidden_name(draft);
    if (refusal != 0) {
        return refusal;
    }
    if (exists) {
        fchmod(draft->descriptor, existing.st_mode & 0777);
    }
    claim_space(draft->descriptor, size);
    return 0;
}

/* A new descriptor is the lowest that is free, so this leaves half of them to the process. */
static bool may_stay_open(int descriptor) {
    struct rlimit most;
    return getrlimit(RLIMIT_NOFILE, &most) == 0 && (rlim_t)descriptor < most.rlim_cur / 2;
}

int mwi_draft_set_aside(mwi_draft *draft) {
    const bool waits = draft->state == MWI_DRAFT_NAMELESS && may_stay_open(draft->descriptor);
    return waits ? 0 : mwi_draft_close(draft);
}

int mwi_draft_close(mwi_draft *draft) {
    const int refusal = draft->state == MWI_DRAFT_NAMELESS ? take_hidden_name(draft) : 0;
    if (refusal != 0 || draft->descriptor < 0) {
        return refusal;
    }
    const int descriptor = draft->descriptor;
    draft->descriptor = -1;
    return close(descriptor) == 0 ? 0 : errno;
}

int mwi_draft_replace_target(mwi_draft *draft) {
    if (draft->state != MWI_DRAFT_HIDDEN) {
        return 0;
    }
    const path_text path = hidden_path(draft);
    if (rename(path.text, draft->target) != 0) {
        return errno;
    }
    draft->state = MWI_DRAFT_IN_PLACE;
    return 0;
}

void mwi_draft_discard(mwi_draft *draft) {
    if (draft->descriptor >= 0) {
        close(draft->descriptor);
    }
    if (draft->state == MWI_DRAFT_HIDDEN) {
        const path_text path = hidden_path(draft);
        unlink(path.text);
    }
    *draft = (mwi_draft){.descriptor = -1};
}

int mwi_folder_lock(const char *folder, bool (*wait)(void *data), void *data) {
    const int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int attempt = 0; lock >= 0 && attempt < LOCK_ATTEMPTS; attempt++) {
        if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
            return lock;
        }
        if (errno != EWOULDBLOCK || !wait(data)) {
            break;
        }
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NANOSECONDS}, NULL);
    }
    mwi_folder_unlock(lock);
    return -1;
}

void mwi_folder_unlock(int lock) {
    if (lock >= 0) {
        flock(lock, LOCK_UN); /* a child that was forked meanwhile shares the descriptor */
        close(lock);
    }
}
