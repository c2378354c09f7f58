/* Atomic writes on Windows, by a rename. The file has a hidden name from the start. */
#include "base/platform/windows.h"

#include <errno.h>
#include <io.h>
#include <stdio.h>
#include <wchar.h>

enum {
    NAME_ATTEMPTS = 100000,
    LONGEST_NAME = 255,
    RENAME_ATTEMPTS = 20,
    RENAME_PAUSE_MILLISECONDS = 50
};

static wchar_t *name_in(mwi_windows_path *path) {
    return wcsrchr(path->text, L'\\') + 1;
}

static int hidden_path(const mwi_temp_file *file, const char *ending, mwi_windows_path *path) {
    const int error = mwi_windows_widen_path(file->target, path);
    if (error == 0) {
        char name[64];
        snprintf(name, sizeof name, ".meshwright-%lu-%u.%s", GetCurrentProcessId(), file->serial,
                 ending);
        MultiByteToWideChar(CP_UTF8, 0, name, -1, name_in(path), sizeof name);
    }
    return error;
}

/* Other threads may be writing to the same folder. */
static int take_hidden_name(mwi_temp_file *file) {
    int error = EEXIST;
    for (int attempt = 0; attempt < NAME_ATTEMPTS && error == EEXIST; attempt++) {
        mwi_windows_path path;
        file->serial += attempt > 0;
        error = hidden_path(file, "tmp", &path);
        if (error == 0) {
            HANDLE handle = CreateFileW(path.text, GENERIC_WRITE, MWI_WINDOWS_SHARE_ALL, NULL,
                                        CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
            error = mwi_windows_to_descriptor(handle, &file->descriptor);
        }
    }
    file->state = error == 0 ? MWI_TEMP_HIDDEN : MWI_TEMP_IN_PLACE;
    return error;
}

/* Finds what would stop the rename, before other files have replaced their targets. */
static int check_target(mwi_windows_path *target) {
    if (wcslen(name_in(target)) > LONGEST_NAME) {
        return ENAMETOOLONG;
    }
    if (wcspbrk(name_in(target), L"<>:\"|?*") != NULL) {
        return EILSEQ;
    }
    const DWORD attributes = GetFileAttributesW(target->text);
    if (attributes == INVALID_FILE_ATTRIBUTES) {
        return 0;
    }
    if (attributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_READONLY)) {
        return attributes & FILE_ATTRIBUTE_DIRECTORY ? EISDIR : EACCES;
    }
    return 0;
}

/* A virus scanner or the indexer opens each new file for a moment, so this waits a second. */
static int wait_until_free(const mwi_windows_path *path) {
    for (int attempt = 0; attempt < RENAME_ATTEMPTS; attempt++) {
        HANDLE handle = mwi_windows_open(path, DELETE, FILE_FLAG_OPEN_REPARSE_POINT);
        if (handle != INVALID_HANDLE_VALUE) {
            CloseHandle(handle);
            return 0;
        }
        if (GetLastError() != ERROR_SHARING_VIOLATION) {
            return 0;
        }
        Sleep(RENAME_PAUSE_MILLISECONDS);
    }
    return EBUSY;
}

int mwi_temp_open(mwi_temp_file *file, const char *target, uint64_t size, unsigned serial) {
    (void)size;
    *file = (mwi_temp_file){.target = target, .descriptor = -1, .serial = serial};
    mwi_windows_path path;
    int error = mwi_windows_widen_path(target, &path);
    if (error == 0 && mwi_windows_is_device(&path)) {
        return mwi_windows_to_descriptor(mwi_windows_open(&path, GENERIC_WRITE, 0),
                                         &file->descriptor);
    }
    error = error != 0 ? error : check_target(&path);
    error = error != 0 ? error : wait_until_free(&path);
    return error != 0 ? error : take_hidden_name(file);
}

int mwi_temp_finish(mwi_temp_file *file) {
    return mwi_temp_close(file);
}

int mwi_temp_close(mwi_temp_file *file) {
    const int descriptor = file->descriptor;
    file->descriptor = -1;
    return descriptor < 0 || _close(descriptor) == 0 ? 0 : errno;
}

static int move(const mwi_windows_path *from, const mwi_windows_path *to) {
    return MoveFileExW(from->text, to->text, MOVEFILE_REPLACE_EXISTING) ? 0 : mwi_windows_errno();
}

/* A file that is open or mapped, as a model that is saved over itself may be, cannot be replaced
 * or given to DeleteFile. But it can be renamed, and marked to go when its last user has done. */
static int replace_file_in_use(const mwi_temp_file *file, const mwi_windows_path *source,
                               const mwi_windows_path *target) {
    mwi_windows_path aside;
    char ending[32];
    snprintf(ending, sizeof ending, "%llx.old", mwi_os_stat(file->target).identity.inode);
    int error = hidden_path(file, ending, &aside);
    error = error != 0 ? error : move(target, &aside);
    if (error != 0) {
        return error == ENOENT ? EACCES : error;
    }
    error = move(source, target);
    if (error != 0) {
        move(&aside, target);
        return error;
    }
    HANDLE old = mwi_windows_open(&aside, DELETE, FILE_FLAG_DELETE_ON_CLOSE);
    if (old != INVALID_HANDLE_VALUE) {
        CloseHandle(old);
    }
    return 0;
}

int mwi_temp_rename(mwi_temp_file *file) {
    if (file->state != MWI_TEMP_HIDDEN) {
        return 0;
    }
    mwi_windows_path source;
    mwi_windows_path target;
    int error = hidden_path(file, "tmp", &source);
    error = error != 0 ? error : mwi_windows_widen_path(file->target, &target);
    error = error != 0 ? error : wait_until_free(&source);
    error = error != 0 ? error : wait_until_free(&target);
    if (error != 0) {
        return error;
    }
    error = move(&source, &target);
    if ((error == EACCES || error == EBUSY) && check_target(&target) == 0) {
        error = replace_file_in_use(file, &source, &target);
    }
    file->state = error == 0 ? MWI_TEMP_IN_PLACE : MWI_TEMP_HIDDEN;
    return error;
}

void mwi_temp_discard(mwi_temp_file *file) {
    mwi_os_close(file->descriptor);
    mwi_windows_path path;
    if (file->state == MWI_TEMP_HIDDEN && hidden_path(file, "tmp", &path) == 0) {
        wait_until_free(&path);
        DeleteFileW(path.text);
    }
    *file = (mwi_temp_file){.descriptor = -1};
}
