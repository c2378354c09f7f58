#include "base/memory_files.h"

#include "base/path.h"
#include "base/text.h"

#include <errno.h>

void mwi_memory_files_free(mwi_memory_files *files) {
    const mw_context *ctx = files->job->ctx;
    for (size_t i = 0; i < files->list.count; i++) {
        mwi_free(ctx, files->list.items[i].name);
        mwi_blob_release(files->list.items[i].bytes);
    }
    mwi_free(ctx, files->list.items);
    mwi_names_free(ctx, &files->by_name);
}

static char *relative_name(mwi_job *job, const char *name) {
    const bool has_drive = name[0] != '\0' && name[1] == ':' && strspn(name + 2, "/\\") > 0;
    name += has_drive ? 2 : 0;
    name += strspn(name, "/\\");
    char *copy = mwi_copy_string(job, name, strlen(name));
    if (copy != NULL) {
        mwi_path_simplify(mwi_path_straighten(copy));
        const char *start = copy;
        while (mwi_starts_with(start, "../")) {
            start += 3;
        }
        memmove(copy, start, strlen(start) + 1);
    }
    return copy;
}

static mwi_memory_file *look_up(const mwi_memory_files *files, const char *name) {
    const mw_index index = name != NULL ? mwi_names_get(&files->by_name, name) : MW_NONE;
    return index != MW_NONE ? &files->list.items[index] : NULL;
}

/* Takes over `name`. */
static mwi_memory_file *find_or_add(mwi_memory_files *files, char *name) {
    mwi_job *job = files->job;
    mwi_memory_file *file = look_up(files, name);
    if (file == NULL && name != NULL && MWI_RESERVE(job, &files->list, 1) &&
        mwi_names_add(job, &files->by_name, name, (mw_index)files->list.count)) {
        file = &files->list.items[files->list.count++];
        *file = (mwi_memory_file){name, NULL};
        return file;
    }
    mwi_free(job->ctx, name);
    return file;
}

mwi_blob *mwi_memory_files_add(mwi_memory_files *files, const char *name, size_t size) {
    mwi_blob *bytes = mwi_blob_create(files->job, size, 1);
    mwi_memory_file *file =
        bytes != NULL ? find_or_add(files, relative_name(files->job, name)) : NULL;
    if (file == NULL) {
        mwi_blob_release(bytes);
        return NULL;
    }
    mwi_blob_release(file->bytes);
    file->bytes = bytes;
    return bytes;
}

const mwi_memory_file *mwi_memory_files_find(const mwi_memory_files *files, const char *name) {
    char *relative = relative_name(files->job, name);
    const mwi_memory_file *file = look_up(files, relative);
    mwi_free(files->job->ctx, relative);
    return file;
}

mwi_blob *mwi_memory_files_open(mwi_job *job, const mwi_memory_files *files, const char *path) {
    char *simple = mwi_copy_string(job, path, strlen(path));
    if (simple != NULL) {
        mwi_path_simplify(simple);
    }
    const mwi_memory_file *file = look_up(files, simple);
    mwi_free(job->ctx, simple);
    return file != NULL ? mwi_blob_retain(file->bytes) : NULL;
}

/* What follows the folder in a name, or NULL if the file is not below it. */
static const char *below(const char *name, const char *folder) {
    const size_t length = strlen(folder);
    if (length == 0) {
        return name;
    }
    return mwi_starts_with(name, folder) && name[length] == '/' ? name + length + 1 : NULL;
}

int mwi_memory_files_list(mwi_job *job, const mwi_memory_files *files, const char *folder,
                          mwi_os_visitor *visit, void *data) {
    mwi_text entry = mwi_text_begin(job);
    mwi_map seen = {0};
    int error = ENOENT;
    for (size_t i = 0; i < files->list.count && error != ENOMEM; i++) {
        const char *rest = below(files->list.items[i].name, folder);
        const size_t length = rest != NULL ? strcspn(rest, "/") : 0;
        if (length > 0 && mwi_map_get(&seen, mwi_hash_bytes(rest, length)) == MW_NONE) {
            mwi_map_set(job, &seen, mwi_hash_bytes(rest, length), 0);
            entry.bytes.count = 0;
            mwi_text_add(&entry, rest, length);
            const char *name = mwi_text_string(&entry);
            error = mwi_ok(job) && visit(data, name, rest[length] == '/') ? 0 : ENOMEM;
        }
    }
    mwi_map_free(job->ctx, &seen);
    mwi_text_free(&entry);
    return error;
}

/* This only tells whether a file exists: mwi_file_read shares the blob itself. */
static bool read_file(void *user, const char *path, mw_bytes *contents) {
    const mwi_memory_file *file = look_up(user, path);
    if (file != NULL) {
        *contents = (mw_bytes){file->bytes->data, file->bytes->size};
    }
    return file != NULL;
}

static bool write_file(void *user, const char *path, const void *data, size_t size) {
    mwi_blob *bytes = mwi_memory_files_add(user, path, size);
    if (bytes != NULL && size > 0) {
        memcpy(bytes->data, data, size);
    }
    return bytes != NULL;
}

mw_files mwi_memory_files_callbacks(mwi_memory_files *files, bool also_read) {
    return (mw_files){.read = also_read ? read_file : NULL, .write = write_file, .user = files};
}

const mwi_memory_files *mwi_memory_files_of(const mw_context *ctx) {
    return ctx->opts.files.read == read_file ? ctx->opts.files.user : NULL;
}
