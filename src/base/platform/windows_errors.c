/* The errors of Windows as errno values, and their texts. */
#include "base/platform/windows.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

int mwi_windows_errno(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_DELETE_PENDING:
        return ENOENT;
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_NETNAME_DELETED:
        return EHOSTUNREACH;
    case ERROR_ACCESS_DENIED:
    case ERROR_NETWORK_ACCESS_DENIED:
    case ERROR_LOGON_FAILURE:
    case ERROR_PRIVILEGE_NOT_HELD:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        return ENOMEM;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
        return EPIPE;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_DIR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_FILE_TOO_LARGE:
        return EFBIG;
    case ERROR_TOO_MANY_OPEN_FILES:
        return EMFILE;
    case ERROR_CANT_RESOLVE_FILENAME:
        return ELOOP;
    case ERROR_OPERATION_ABORTED:
        return EINTR;
    case ERROR_INVALID_HANDLE:
        return EBADF;
    default:
        return EIO;
    }
}

void mwi_os_describe_error(int error_number, char *text, size_t size) {
    /* The C runtime has no text for these, or one that would mislead. */
    static const struct {
        int number;
        const char *text;
    } texts[] = {{EBUSY, "another program has it open: close it there"},
                 {EILSEQ, "Windows does not allow that name"},
                 {ENODEV, "it is a device or a pipe, not a file"},
                 {EHOSTUNREACH, "its network share cannot be reached"},
                 {ENAMETOOLONG, "File name too long"},
                 {ELOOP, "Too many levels of symbolic links"},
                 {EADDRINUSE, "Address already in use"}};
    for (size_t i = 0; i < ARRAYSIZE(texts); i++) {
        if (texts[i].number == error_number) {
            snprintf(text, size, "%s", texts[i].text);
            return;
        }
    }
    strerror_s(text, size, error_number);
}
