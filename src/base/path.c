#include "base/path.h"

#include "base/platform/platform.h"
#include "base/platform/roots.h"
#include "base/text.h"
#include "base/unicode.h"

const char *mwi_path_name(const char *path) {
    const char *start = path + (mwi_os_is_separator(path[0]) ? 0 : mwi_os_root_length(path));
    const char *name = start + strlen(start);
    while (name > start && !mwi_os_is_separator(name[-1])) {
        name--;
    }
    return name;
}

size_t mwi_path_stem_length(const char *path) {
    const char *dot = strrchr(mwi_path_name(path), '.');
    return dot != NULL ? (size_t)(dot - path) : strlen(path);
}

const char *mwi_path_ending(const char *path) {
    const char *stem_end = path + mwi_path_stem_length(path);
    return *stem_end == '.' ? stem_end + 1 : stem_end;
}

bool mwi_path_has_ending(const char *path, const char *ending) {
    return mwi_equal_ignoring_case(mwi_path_ending(path), ending, SIZE_MAX);
}

bool mwi_path_is_absolute(const char *path) {
    const size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (scheme > 0 && path[scheme] == ':') {
        return scheme == 1 || path[scheme + 1] == '/';
    }
    return path[0] == '/' || path[0] == '\\';
}

bool mwi_path_has_root(const char *path) {
    return mwi_os_root_length(path) > 0;
}

char *mwi_path_folder(mwi_job *job, const char *path) {
    const size_t length = (size_t)(mwi_path_name(path) - path);
    if (length == 0) {
        return mwi_copy_string(job, ".", 1);
    }
    return mwi_copy_string(job, path, length > mwi_os_root_length(path) ? length - 1 : length);
}

char *mwi_path_join(mwi_job *job, const char *folder, const char *name) {
    mwi_text path = mwi_text_begin(job);
    const size_t length = strlen(folder);
    if (length > 0 && strcmp(folder, ".") != 0) {
        mwi_text_put(&path, folder);
        const bool is_drive = length == 2 && folder[1] == ':' && mwi_path_has_root(folder);
        mwi_text_put(&path, is_drive || mwi_os_is_separator(folder[length - 1]) ? "" : "/");
    }
    mwi_text_put(&path, name);
    return mwi_text_take(&path);
}

char *mwi_path_straighten(char *path) {
    for (char *slash = strchr(path, '\\'); slash != NULL; slash = strchr(slash, '\\')) {
        *slash = '/';
    }
    return path;
}

static bool is_dot_dot(const char *component) {
    return component[0] == '.' && component[1] == '.' &&
           (component[2] == '/' || component[2] == '\0');
}

/* The end of the path once its last component is gone. */
static char *drop_last_component(const char *start, char *end) {
    while (end > start && *--end != '/') {
    }
    return end;
}

void mwi_path_simplify(char *path) {
    if (mwi_os_is_windows()) {
        mwi_path_straighten(path);
    }
    char *start = path + mwi_os_root_length(path);
    char *out = start;
    size_t removable = 0;
    for (const char *component = start; *component != '\0';) {
        const size_t length = strcspn(component, "/");
        const char *next = component + length + (component[length] == '/');
        const bool goes_up = is_dot_dot(component);
        if (goes_up && removable > 0) {
            out = drop_last_component(start, out);
            removable--;
        } else if (length > 1 || (length == 1 && component[0] != '.')) {
            if (out > start) {
                *out++ = '/';
            }
            memmove(out, component, length);
            out += length;
            removable += !goes_up;
        }
        component = next;
    }
    *out = '\0';
}

bool mwi_path_equal(const char *a, const char *b, size_t length) {
    return mwi_os_is_windows() ? mwi_equal_ignoring_case(a, b, length) : strncmp(a, b, length) == 0;
}

bool mwi_path_is_within(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    if (!mwi_path_equal(path, folder, length)) {
        return false;
    }
    const char *rest = path + length;
    if (length == 0 || folder[length - 1] == '/') {
        return !mwi_path_has_root(rest) && !is_dot_dot(rest);
    }
    return *rest == '\0' || (*rest == '/' && !is_dot_dot(rest + 1));
}

/* Windows ignores the ending, and spaces before it: "nul .png" is NUL. */
static bool is_device_name(const char *name) {
    static const char *const devices[] = {"con", "prn", "aux", "nul", "conin$", "conout$"};
    size_t length = strcspn(name, ".");
    while (length > 0 && name[length - 1] == ' ') {
        length--;
    }
    for (size_t i = 0; i < MWI_COUNT(devices); i++) {
        if (strlen(devices[i]) == length && mwi_equal_ignoring_case(name, devices[i], length)) {
            return true;
        }
    }
    if (!mwi_equal_ignoring_case(name, "com", 3) && !mwi_equal_ignoring_case(name, "lpt", 3)) {
        return false;
    }
    /* The port's number may also be a superscript 1, 2 or 3. */
    return (length == 4 && name[3] >= '1' && name[3] <= '9') ||
           (length == 5 && name[3] == '\xc2' && strchr("\xb9\xb2\xb3", name[4]) != NULL);
}

/* Windows trims dots and spaces from a name's end, so ".. " may not stay what was checked. */
static bool has_blank_component(const char *path) {
    for (; *path != '\0'; path += strspn(path, "/\\")) {
        const size_t length = strcspn(path, "/\\");
        const bool is_step = length <= 2 && strspn(path, ".") == length;
        if (!is_step && strspn(path, ". ") == length) {
            return true;
        }
        path += length;
    }
    return false;
}

const char *mwi_path_why_unsafe(const char *path) {
    if (!mwi_os_is_windows()) {
        return NULL;
    }
    if (mwi_os_is_separator(path[0]) && mwi_os_is_separator(path[1])) {
        return "it is a network or device path, which is not followed for a model";
    }
    const size_t root = mwi_os_root_length(path);
    if (root == 2) {
        return "it has a drive but no folder to start from";
    }
    if (strpbrk(path + root, "<>:\"|?*") != NULL || has_blank_component(path + root)) {
        return "Windows does not allow that name for a file";
    }
    return is_device_name(mwi_path_name(path)) ? "it is the name of a device on Windows" : NULL;
}
