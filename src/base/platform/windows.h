/* What the files of the Windows platform layer share, the program's among them. */
#ifndef MWI_BASE_PLATFORM_WINDOWS_H
#define MWI_BASE_PLATFORM_WINDOWS_H

#include "base/platform/platform.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

enum {
    MWI_WINDOWS_LONGEST_PATH = 4096,
    MWI_WINDOWS_SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE
};

typedef struct mwi_windows_path {
    wchar_t text[MWI_WINDOWS_LONGEST_PATH + 80]; /* with room for a prefix and a temporary name */
} mwi_windows_path;

/* Gives the absolute path in the \\?\ form, which lifts the limit of 260 characters. */
int mwi_windows_widen_path(const char *path, mwi_windows_path *wide);

/* Whether a widened path names a device or a pipe, such as NUL. */
bool mwi_windows_is_device(const mwi_windows_path *path);

/* Opens a file or a folder, which others may still write, rename and remove. */
HANDLE mwi_windows_open(const mwi_windows_path *path, DWORD access, DWORD flags);

/* Gives an open handle to a descriptor of the C runtime, or closes it. It also takes
 * INVALID_HANDLE_VALUE, and then returns why the handle could not be opened. */
int mwi_windows_to_descriptor(HANDLE handle, int *file);

/* The errno value for GetLastError. It is never 0. */
int mwi_windows_errno(void);

#endif
