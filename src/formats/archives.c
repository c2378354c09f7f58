#include "formats/archives.h"

#include "base/names.h"
#include "base/path.h"
#include "base/platform/encodings.h"
#include "base/unicode.h"

#include <errno.h>
#include <inttypes.h>

enum {
    MAX_NESTING = 8,
    MAX_FOLDER_DEPTH = 64,

    /* A load may inflate this much, and this many times the archives' own size. The first admits
     * an uncompressed 8K image of one colour, and the second is far above any real mesh's ratio. */
    FREE_ALLOWANCE = 320 << 20,
    ALLOWED_RATIO = 100
};

/* A zip does not say which code page its names are in, so they answer to each likely reading. */
static const char *const code_pages[] = {"IBM437", "IBM866", "Shift_JIS", "GBK", "EUC-KR"};

/* A file or a folder. A mounted member is both. */
typedef struct node {
    const char *path;
    const mwi_zip *zip;
    const mwi_zip_member *member; /* NULL for a folder */
    const mwi_zip *mounted;
    mwi_blob *bytes; /* NULL until it is read or mounted */
    unsigned nesting;
    mw_index first_child;
    mw_index next_sibling;
} node;

struct mwi_archives {
    mwi_job *job;
    mwi_arena *arena;
    MWI_LIST(node) nodes;
    mwi_names by_path;
    uint64_t allowance;
    bool has_code_pages;
    mwi_os_encoding *encodings[MWI_COUNT(code_pages)];
};

mwi_archives *mwi_archives_create(mwi_job *job) {
    mwi_arena *arena = mwi_arena_create(job, NULL);
    mwi_archives *all = arena != NULL ? mwi_arena_alloc(job, arena, 1, sizeof *all) : NULL;
    if (all == NULL) {
        mwi_arena_release(arena);
        return NULL;
    }
    *all = (mwi_archives){job, arena, .allowance = FREE_ALLOWANCE};
    return all;
}

void mwi_archives_free(mwi_archives *all) {
    if (all == NULL) {
        return;
    }
    for (size_t i = 0; i < all->nodes.count; i++) {
        mwi_blob_release(all->nodes.items[i].bytes);
    }
    for (size_t i = 0; i < MWI_COUNT(code_pages); i++) {
        if (all->encodings[i] != NULL) {
            mwi_os_encoding_close(all->encodings[i]);
        }
    }
    mwi_free(all->job->ctx, all->nodes.items);
    mwi_names_free(all->job->ctx, &all->by_path);
    mwi_arena_release(all->arena);
}

static node *find(const mwi_archives *all, const char *path) {
    const mw_index index = mwi_names_get(&all->by_path, path);
    return index != MW_NONE ? &all->nodes.items[index] : NULL;
}

static char *simplified(mwi_job *job, const char *folder, const char *name) {
    char *path = mwi_path_join(job, folder, name);
    if (path != NULL) {
        mwi_path_simplify(path);
    }
    return path;
}

const char *mwi_archives_join(mwi_archives *all, const char *folder, const char *name) {
    char *path = simplified(all->job, folder, name);
    const char *kept = mwi_arena_string(all->job, all->arena, path);
    mwi_free(all->job->ctx, path);
    return kept;
}

bool mwi_archives_cover(mwi_archives *all, const char *path) {
    if (all == NULL || find(all, "") != NULL) {
        return all != NULL;
    }
    char *start = simplified(all->job, "", path);
    char *slash = NULL;
    while (start != NULL && find(all, start) == NULL && (slash = strrchr(start, '/')) != NULL) {
        *slash = '\0';
    }
    const bool covered = find(all, start) != NULL;
    mwi_free(all->job->ctx, start);
    return covered;
}

char *mwi_archives_resolve(mwi_job *job, mwi_archives *all, const char *path,
                           mwi_file_problem *problem) {
    if (!mwi_archives_cover(all, path)) {
        return mwi_file_resolve(job, path, problem);
    }
    mwi_file_set_problem(problem, MW_ERROR_IO, "it is not in the archive");
    char *simple = simplified(job, "", path);
    if (find(all, simple) == NULL) {
        mwi_free(job->ctx, simple);
        return NULL;
    }
    return simple;
}

/* `path` is in the arena. `parent` is MW_NONE for an outermost archive. */
static mw_index add_node(mwi_archives *all, const char *path, mw_index parent) {
    const mw_index index = (mw_index)all->nodes.count;
    node *added = path != NULL ? MWI_PUSH(all->job, &all->nodes) : NULL;
    if (added == NULL || !mwi_names_add(all->job, &all->by_path, path, index)) {
        return MW_NONE;
    }
    *added = (node){path, .first_child = MW_NONE, .next_sibling = MW_NONE};
    if (parent != MW_NONE) {
        node *above = &all->nodes.items[parent];
        added->nesting = above->nesting;
        added->next_sibling = above->first_child;
        above->first_child = index;
    }
    return index;
}

/* Of members with one name, the last counts, as it would after unpacking. */
static void add_member(mwi_archives *all, mw_index top, const mwi_zip_member *member,
                       const char *name) {
    const node mount = all->nodes.items[top];
    char *path = mwi_path_join(all->job, mount.path, name);
    mw_index at = path != NULL && name[0] != '\0' ? top : MW_NONE;
    size_t length = strlen(mount.path);
    for (unsigned depth = 0; at != MW_NONE && path[length] != '\0'; depth++) {
        if (depth > MAX_FOLDER_DEPTH) {
            mwi_set_error(all->job, MW_ERROR_LIMIT,
                          "%smember \"%.160s\": it lies more than %d folders deep",
                          mount.mounted->label, name, MAX_FOLDER_DEPTH);
            break;
        }
        length += 1 + strcspn(path + length + 1, "/");
        const char next = path[length];
        path[length] = '\0';
        const mw_index known = mwi_names_get(&all->by_path, path);
        at = known != MW_NONE ? known
                              : add_node(all, mwi_arena_string(all->job, all->arena, path), at);
        path[length] = next;
    }
    if (at != MW_NONE) {
        all->nodes.items[at].zip = mount.mounted;
        all->nodes.items[at].member = member;
    }
    mwi_free(all->job->ctx, path);
}

/* False if the name is not text in that encoding. The second byte of a pair may have been a
 * backslash, which is a slash by now; no encoding has a slash there. */
static bool decode_name(mwi_os_encoding *encoding, const char *name, mwi_text *out) {
    for (; *name != '\0'; name++) {
        int character = (uint8_t)*name < 0x80 ? *name : mwi_os_encoding_decode(encoding, name, 1);
        if (character == MWI_CHARACTER_NEEDS_TWO_BYTES && name[1] != '\0') {
            const char pair[2] = {name[0], (char)(name[1] == '/' ? '\\' : name[1])};
            character = mwi_os_encoding_decode(encoding, pair, 2);
            name++;
        }
        if (character <= 0) {
            return false;
        }
        char bytes[4];
        mwi_text_add(out, bytes, mwi_utf8_encode((uint32_t)character, bytes));
    }
    return true;
}

static void add_legacy_readings(mwi_archives *all, mw_index top, const mwi_zip_member *member) {
    for (size_t i = 0; i < MWI_COUNT(code_pages); i++) {
        if (!all->has_code_pages) {
            all->encodings[i] = mwi_os_encoding_open(code_pages[i]);
        }
        mwi_text name = mwi_text_begin(all->job);
        if (all->encodings[i] != NULL && decode_name(all->encodings[i], member->name, &name)) {
            add_member(all, top, member, mwi_text_string(&name));
        }
        mwi_text_free(&name);
    }
    all->has_code_pages = true;
}

static mw_index add_mount_point(mwi_archives *all, const char *path, mwi_slice bytes) {
    mw_index top = mwi_names_get(&all->by_path, path);
    if (top == MW_NONE) {
        top = add_node(all, path, MW_NONE);
        all->allowance += (uint64_t)bytes.size * ALLOWED_RATIO;
    }
    if (top != MW_NONE && all->nodes.items[top].bytes == NULL) {
        all->nodes.items[top].bytes = mwi_blob_retain(bytes.blob);
    }
    return top;
}

const mwi_zip *mwi_archives_mount(mwi_archives *all, const char *path, mwi_slice bytes,
                                  const char *name) {
    const mw_index top = add_mount_point(all, mwi_archives_join(all, "", path), bytes);
    node *mount = top != MW_NONE ? &all->nodes.items[top] : NULL;
    if (mount == NULL || mount->mounted != NULL) {
        return mount != NULL ? mount->mounted : NULL;
    }
    if (++mount->nesting > MAX_NESTING) {
        mwi_set_error(all->job, MW_ERROR_LIMIT,
                      "member \"%.160s\": archives are nested more than %d deep", path,
                      MAX_NESTING);
        return NULL;
    }
    const mwi_zip *zip = mount->mounted = mwi_zip_open(all->job, all->arena, bytes, name);
    for (size_t i = 0; zip != NULL && i < zip->count && mwi_ok(all->job); i++) {
        const mwi_zip_member *member = &zip->members[i];
        add_member(all, top, member, member->name);
        if (!mwi_utf8_valid(member->name, strlen(member->name))) {
            add_legacy_readings(all, top, member);
        }
    }
    return mwi_ok(all->job) ? zip : NULL;
}

static mwi_blob *unpack(mwi_archives *all, const node *file) {
    const mwi_zip_member *member = file->member;
    if (member->obstacle == NULL && member->size > all->allowance) {
        mwi_set_error(all->job, MW_ERROR_LIMIT,
                      "%smember \"%.160s\": its %" PRIu64 " bytes pass the limit for unpacking, "
                      "which is %d MiB and %d times the archive's size",
                      file->zip->label, member->name, member->size, FREE_ALLOWANCE >> 20,
                      ALLOWED_RATIO);
        return NULL;
    }
    all->allowance -= member->size;
    return mwi_zip_read(all->job, file->zip, member);
}

mwi_blob *mwi_archives_read(mwi_archives *all, const char *path, mwi_file_problem *problem) {
    node *file = find(all, path);
    mwi_file_set_problem(problem, MW_ERROR_IO, "it is not a file in the archive");
    if (file != NULL && file->bytes == NULL && file->member != NULL && mwi_ok(all->job)) {
        file->bytes = unpack(all, file);
    }
    return file != NULL ? file->bytes : NULL;
}

int mwi_archives_list(const mwi_archives *all, const char *folder, mwi_os_visitor *visit,
                      void *data) {
    const node *parent = find(all, folder);
    if (parent == NULL || parent->first_child == MW_NONE) {
        return ENOENT;
    }
    for (mw_index i = parent->first_child; i != MW_NONE; i = all->nodes.items[i].next_sibling) {
        const node *child = &all->nodes.items[i];
        if (!visit(data, mwi_path_name(child->path), child->first_child != MW_NONE)) {
            return ENOMEM;
        }
    }
    return 0;
}
