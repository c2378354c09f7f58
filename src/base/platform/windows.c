/* The platform layer for Windows: locks, memory and threads. */
#include "base/platform/windows.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

bool mwi_os_is_windows(void) {
    return true;
}

/* A folder cannot be locked, so the lock is an event that is named after it: whoever creates the
 * event holds it. Unlike a mutex, it belongs to no thread. Handles fit in 32 bits. */
int mwi_os_try_lock(const char *folder, int *lock) {
    *lock = -1;
    const mwi_stamp stamp = mwi_os_stat(folder);
    if (!stamp.folder) {
        return stamp.size < 0 ? ENOENT : ENOTDIR;
    }
    char name[64];
    snprintf(name, sizeof name, "Global\\meshwright-lock-%" PRIx64 "-%" PRIx64,
             stamp.identity.device, stamp.identity.inode);
    HANDLE event = CreateEventA(NULL, TRUE, FALSE, name);
    if (event == NULL) {
        return GetLastError() == ERROR_ACCESS_DENIED ? EAGAIN : mwi_windows_errno();
    }
    if (GetLastError() == ERROR_ALREADY_EXISTS) {
        CloseHandle(event);
        return EAGAIN;
    }
    *lock = HandleToLong(event);
    return 0;
}

void mwi_os_unlock(int lock) {
    if (lock >= 0) {
        CloseHandle(LongToHandle(lock));
    }
}

/* Unlocking pages that are not locked takes them out of the working set. */
void mwi_os_page_out(const void *start, size_t size) {
    VirtualUnlock((void *)start, size);
}

/* Large pages need a privilege that users do not have. */
void mwi_os_prefer_huge_pages(void *block, size_t size) {
    (void)block;
    (void)size;
}

/* The mask is empty for a process that spans groups of 64 processors. */
unsigned mwi_os_processor_count(void) {
    DWORD_PTR allowed = 0;
    DWORD_PTR all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return allowed != 0 ? (unsigned)__builtin_popcountll(allowed)
                        : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

bool mwi_os_start_thread(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *data) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) {
        return false;
    }
    pthread_attr_setstacksize(&attributes, stack_bytes);
    const bool started = pthread_create(thread, &attributes, run, data) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

/* Ctrl-C is handled on a thread of its own, and interrupts no other. */
void mwi_os_without_signals(void (*run)(void *data), void *data) {
    run(data);
}

void mwi_os_sleep(unsigned microseconds) {
    Sleep((microseconds + 999) / 1000);
}
