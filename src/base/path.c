#include "base/path.h"

#include "base/text.h"
#include "base/unicode.h"

const char *mwi_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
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

char *mwi_path_folder(mwi_job *job, const char *path) {
    const size_t length = (size_t)(mwi_path_name(path) - path);
    if (length == 0) {
        return mwi_copy_string(job, ".", 1);
    }
    return mwi_copy_string(job, path, length > 1 ? length - 1 : length);
}

char *mwi_path_join(mwi_job *job, const char *folder, const char *name) {
    mwi_text path = mwi_text_begin(job);
    const size_t length = strlen(folder);
    if (length > 0 && strcmp(folder, ".") != 0) {
        mwi_text_put(&path, folder);
        mwi_text_put(&path, folder[length - 1] == '/' ? "" : "/");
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
    char *start = path + (path[0] == '/');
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

bool mwi_path_is_within(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0) {
        return false;
    }
    const char *rest = path + length;
    if (length == 0 || folder[length - 1] == '/') {
        return *rest != '/' && !is_dot_dot(rest);
    }
    return *rest == '\0' || (*rest == '/' && !is_dot_dot(rest + 1));
}
