#include "base/platform/roots.h"

#include "base/platform/platform.h"

#include <string.h>

bool mwi_os_is_separator(char character) {
    return character == '/' || (character == '\\' && mwi_os_is_windows());
}

static bool starts_with_drive(const char *path) {
    return (path[0] | 0x20) >= 'a' && (path[0] | 0x20) <= 'z' && path[1] == ':';
}

static size_t skip_component(const char *path, size_t at) {
    at += strcspn(path + at, "/\\");
    return at + (path[at] != '\0');
}

size_t mwi_os_root_length(const char *path) {
    if (starts_with_drive(path) && mwi_os_is_windows()) {
        return 2U + mwi_os_is_separator(path[2]);
    }
    if (!mwi_os_is_separator(path[0])) {
        return 0;
    }
    const bool is_share = mwi_os_is_separator(path[1]) && mwi_os_is_windows();
    return is_share ? skip_component(path, skip_component(path, 2)) : 1;
}
