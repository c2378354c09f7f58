#include "folders.h"

#include "support.h"

#include <dirent.h>
#include <unistd.h>

void make_folder(char *name_template) {
#ifdef _WIN32
    assert_non_null(_mktemp(name_template));
    assert_int_equal(mkdir(name_template), 0);
#else
    assert_non_null(mkdtemp(name_template));
#endif
}

size_t remove_files(const char *folder) {
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        char path[512];
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        count += unlink(path) == 0;
    }
    closedir(listing);
    return count;
}
