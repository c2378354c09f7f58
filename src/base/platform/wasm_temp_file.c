/* Atomic writes on the host: a file with a hidden name, and a rename. */
#include "base/platform/roots.h"
#include "base/platform/wasm.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    NAME_ATTEMPTS = 100000
};

static int hidden_path(const mwi_temp_file *file, mwi_os_path *path) {
    const size_t root = mwi_os_root_length(file->target);
    size_t folder = strlen(file->target);
    while (folder > root && !mwi_os_is_separator(file->target[folder - 1])) {
        folder--;
    }
    const int length = snprintf(path->text, sizeof path->text, "%.*s.meshwright-%u-%u.tmp",
                                (int)folder, file->target, mwi_host_process_id(), file->serial);
    return (size_t)length < sizeof path->text ? 0 : ENAMETOOLONG;
}

/* Other threads may be writing to the same folder. */
static int create_hidden(mwi_temp_file *file) {
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++, file->serial++) {
        mwi_os_path path;
        int error = hidden_path(file, &path);
        error = error == 0 ? mwi_host_open(path.text, MWI_HOST_CREATE, &file->descriptor) : error;
        if (error == 0) {
            file->state = MWI_TEMP_HIDDEN;
        }
        if (error != EEXIST) {
            return error;
        }
    }
    return EEXIST;
}

int mwi_temp_open(mwi_temp_file *file, const char *target, uint64_t size, unsigned serial) {
    (void)size;
    *file = (mwi_temp_file){.target = target, .descriptor = -1, .serial = serial};
    mwi_host_status existing;
    const int absence = mwi_host_stat(target, &existing);
    if (absence == ENAMETOOLONG) {
        return absence; /* fail before other files have replaced their targets */
    }
    if (absence == 0 && S_ISDIR(existing.mode)) {
        return EISDIR;
    }
    if (absence == 0 && !S_ISREG(existing.mode)) {
        return mwi_host_open(target, MWI_HOST_WRITE, &file->descriptor);
    }
    const int error = create_hidden(file);
    if (error == 0 && absence == 0) {
        mwi_host_set_mode(file->descriptor, existing.mode & 0777);
    }
    return error;
}

int mwi_temp_finish(mwi_temp_file *file) {
    return mwi_temp_close(file);
}

int mwi_temp_close(mwi_temp_file *file) {
    const int descriptor = file->descriptor;
    file->descriptor = -1;
    return descriptor >= 0 ? mwi_host_close(descriptor) : 0;
}

int mwi_temp_rename(mwi_temp_file *file) {
    if (file->state != MWI_TEMP_HIDDEN) {
        return 0;
    }
    mwi_os_path path;
    hidden_path(file, &path);
    const int error = mwi_host_rename(path.text, file->target);
    if (error == 0) {
        file->state = MWI_TEMP_IN_PLACE;
    }
    return error;
}

void mwi_temp_discard(mwi_temp_file *file) {
    mwi_os_close(file->descriptor);
    if (file->state == MWI_TEMP_HIDDEN) {
        mwi_os_path path;
        hidden_path(file, &path);
        mwi_host_remove(path.text);
    }
    *file = (mwi_temp_file){.descriptor = -1};
}
