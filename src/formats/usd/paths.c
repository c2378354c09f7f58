/* Paths as text, and paths made from other paths. */
#include "formats/usd/layer.h"

#include "base/memory.h"

typedef struct path_reader {
    mwi_usd_store *store;
    const char *at;
    const char *end;
} path_reader;

static bool take(path_reader *reader, const char *text) {
    const size_t length = strlen(text);
    const bool found =
        (size_t)(reader->end - reader->at) >= length && memcmp(reader->at, text, length) == 0;
    reader->at += found ? length : 0;
    return found;
}

static void skip_spaces(path_reader *reader) {
    while (take(reader, " ")) {
    }
}

/* Adds the name that reaches to one of the characters `stops`. */
static const mwi_usd_path *read_name(path_reader *reader, const mwi_usd_path *parent,
                                     mwi_usd_path_kind kind, const char *stops) {
    const char *start = reader->at;
    while (reader->at < reader->end && (uint8_t)*reader->at > ' ' &&
           strchr(stops, *reader->at) == NULL) {
        reader->at++;
    }
    const size_t length = (size_t)(reader->at - start);
    if (length == 0 && kind != MWI_USD_PATH_VARIANT) {
        return NULL;
    }
    return mwi_usd_path_child(reader->store, parent, kind,
                              mwi_usd_intern(reader->store, start, length));
}

static const mwi_usd_path *read_selection(path_reader *reader, const mwi_usd_path *prim) {
    skip_spaces(reader);
    const mwi_usd_path *set = read_name(reader, prim, MWI_USD_PATH_VARIANT_SET, "={}");
    skip_spaces(reader);
    if (!take(reader, "=")) {
        return NULL;
    }
    skip_spaces(reader);
    if (take(reader, "}")) {
        return set;
    }
    const mwi_usd_path *variant = read_name(reader, set, MWI_USD_PATH_VARIANT, "={}");
    skip_spaces(reader);
    return take(reader, "}") ? variant : NULL;
}

static const mwi_usd_path *read_part(path_reader *reader, const mwi_usd_path *path) {
    if (take(reader, "..")) {
        return path->parent;
    }
    if (take(reader, ".")) {
        if (reader->at == reader->end || *reader->at == '/') {
            return path;
        }
        /* The rest is its name, with any of the obsolete targets in brackets. */
        return read_name(reader, path, MWI_USD_PATH_PROPERTY, "");
    }
    if (take(reader, "{")) {
        return read_selection(reader, path);
    }
    return read_name(reader, path, MWI_USD_PATH_PRIM, "/.{}[]<>");
}

const mwi_usd_path *mwi_usd_path_parse(mwi_usd_store *store, const mwi_usd_path *anchor,
                                       const char *text, size_t length) {
    path_reader reader = {store, text, text + length};
    const mwi_usd_path *path = take(&reader, "/") ? store->root : anchor;
    while (path != NULL && reader.at < reader.end) {
        path = read_part(&reader, path);
        take(&reader, "/");
    }
    return length > 0 ? path : NULL;
}

bool mwi_usd_path_has_prefix(const mwi_usd_path *path, const mwi_usd_path *prefix) {
    while (path->depth > prefix->depth) {
        path = path->parent;
    }
    return path == prefix;
}

const mwi_usd_path *mwi_usd_path_move(mwi_usd_store *store, const mwi_usd_path *path,
                                      const mwi_usd_path *from, const mwi_usd_path *to) {
    if (path->depth <= from->depth) {
        return to;
    }
    return mwi_usd_path_child(store, mwi_usd_path_move(store, path->parent, from, to), path->kind,
                              path->name);
}

const mwi_usd_path *mwi_usd_path_without_variants(mwi_usd_store *store, const mwi_usd_path *path) {
    if (path == NULL || path->parent == NULL) {
        return path;
    }
    const mwi_usd_path *parent = mwi_usd_path_without_variants(store, path->parent);
    if (path->kind == MWI_USD_PATH_VARIANT_SET || path->kind == MWI_USD_PATH_VARIANT) {
        return parent;
    }
    return parent == path->parent ? path
                                  : mwi_usd_path_child(store, parent, path->kind, path->name);
}

/* Writes as much of the end of `text` as fits before `*at`. */
static void prepend(mwi_usd_shown *shown, size_t *at, const char *text) {
    const size_t length = strlen(text);
    const size_t kept = mwi_min(length, *at);
    *at -= kept;
    memcpy(shown->text + *at, text + length - kept, kept);
}

mwi_usd_shown mwi_usd_show(const mwi_usd_path *path) {
    mwi_usd_shown shown = {"/"};
    if (path == NULL || path->parent == NULL) {
        return shown;
    }
    size_t at = sizeof shown.text - 1;
    prepend(&shown, &at, path->kind == MWI_USD_PATH_VARIANT_SET ? "=}" : "");
    for (; path->parent != NULL && at > 0; path = path->parent) {
        static const char *const openers[] = {"", "/", ".", "{", "="};
        const bool in_variant =
            path->kind == MWI_USD_PATH_PRIM && path->parent->kind == MWI_USD_PATH_VARIANT;
        prepend(&shown, &at, path->kind == MWI_USD_PATH_VARIANT ? "}" : "");
        prepend(&shown, &at, path->name);
        prepend(&shown, &at, in_variant ? "" : openers[path->kind]);
    }
    if (at == 0) {
        memset(shown.text, '.', 3);
    }
    memmove(shown.text, shown.text + at, sizeof shown.text - at);
    return shown;
}
