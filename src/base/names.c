#include "base/names.h"

#include "base/path.h"
#include "base/unicode.h"

#include <meshwright/recipe.h>

#if MWI_WITH_UNICODE
#include <utf8proc.h>
#endif

enum {
    LONGEST_CLUSTER = 32, /* code points; the rest of a longer one counts as another cluster */
    LONGEST_DECOMPOSITION = 6
};

static uint32_t next_code_point(const char **text) {
    uint32_t code_point = 0;
    const size_t length = mwi_utf8_decode(*text, strnlen(*text, 4), &code_point);
    *text += code_point != 0 ? mwi_max(length, 1) : 0;
    return code_point;
}

#if MWI_WITH_UNICODE
static uint64_t normalize_cluster(uint32_t last, const char **text, bool fold_case) {
    char bytes[4 * LONGEST_CLUSTER];
    size_t size = mwi_utf8_encode(last, bytes);
    for (int count = 1; count < LONGEST_CLUSTER; count++) {
        const char *after = *text;
        const uint32_t next = next_code_point(&after);
        if (next == 0 || utf8proc_grapheme_break((int32_t)last, (int32_t)next)) {
            break;
        }
        size += mwi_utf8_encode(next, bytes + size);
        last = next;
        *text = after;
    }
    const utf8proc_option_t options =
        UTF8PROC_STABLE | UTF8PROC_COMPOSE | (fold_case ? UTF8PROC_CASEFOLD : 0);
    int32_t points[LONGEST_CLUSTER * LONGEST_DECOMPOSITION];
    utf8proc_ssize_t count = utf8proc_decompose((const uint8_t *)bytes, (utf8proc_ssize_t)size,
                                                points, MWI_COUNT(points), options);
    count = utf8proc_normalize_utf32(points, count, options);
    return count == 1 ? (uint64_t)points[0]
                      : mwi_hash_bytes(points, (size_t)count * sizeof *points);
}
#endif

uint64_t mwi_next_grapheme(const char **text, bool fold_case) {
    const uint32_t first = next_code_point(text);
#if MWI_WITH_UNICODE
    if (first >= 0x80 || (uint8_t) * *text >= 0x80) {
        return normalize_cluster(first, text, fold_case);
    }
#endif
    return fold_case && first >= 'A' && first <= 'Z' ? first - 'A' + 'a' : first;
}

static bool are_alike(const char *a, const char *b, bool fold_case) {
    bool alike = a != NULL && b != NULL;
    while (alike && (*a != '\0' || *b != '\0')) {
        alike = mwi_next_grapheme(&a, fold_case) == mwi_next_grapheme(&b, fold_case);
    }
    return alike;
}

bool mwi_names_alike(const char *a, const char *b) {
    return are_alike(a, b, false);
}

bool mwi_names_alike_in_any_case(const char *a, const char *b) {
    return are_alike(a, b, true);
}

static uint64_t hash_name(const char *name, size_t length, bool fold_case) {
    uint64_t hash = 0;
    for (const char *end = name + length; name < end && *name != '\0';) {
        hash = mwi_hash_mix(hash, mwi_next_grapheme(&name, fold_case));
    }
    return hash;
}

uint64_t mwi_name_hash(const char *name) {
    return hash_name(name, strlen(name), false);
}

uint64_t mwi_name_hash_in_any_case(const char *name, size_t length) {
    return hash_name(name, length, true);
}

uint64_t mw_path_stem_key(const char *path) {
    return hash_name(path, mwi_path_stem_length(path), true);
}

void mwi_names_free(const mw_context *ctx, mwi_names *names) {
    mwi_map_free(ctx, &names->places);
    mwi_free(ctx, names->entries.items);
    *names = (mwi_names){0};
}

/* Linear probing: a name whose hash is taken by another has the next free key. */
static mw_index find_place(const mwi_names *names, const char *name, uint64_t *key) {
    for (*key = mwi_name_hash(name);; ++*key) {
        const mw_index place = mwi_map_get(&names->places, *key);
        if (place == MW_NONE || strcmp(names->entries.items[place].name, name) == 0) {
            return place;
        }
    }
}

mw_index mwi_names_get(const mwi_names *names, const char *name) {
    uint64_t key = 0;
    const mw_index place = name != NULL ? find_place(names, name, &key) : MW_NONE;
    return place != MW_NONE ? names->entries.items[place].value : MW_NONE;
}

mw_index mwi_names_match(const mwi_names *names, const char *name) {
    const mw_index exact = mwi_names_get(names, name);
    if (exact != MW_NONE || name == NULL) {
        return exact;
    }
    for (uint64_t key = mwi_name_hash(name);; key++) {
        const mw_index place = mwi_map_get(&names->places, key);
        if (place == MW_NONE) {
            return MW_NONE;
        }
        if (mwi_names_alike(names->entries.items[place].name, name)) {
            return names->entries.items[place].value;
        }
    }
}

bool mwi_names_add(mwi_job *job, mwi_names *names, const char *name, mw_index value) {
    uint64_t key = 0;
    if (name == NULL || find_place(names, name, &key) != MW_NONE) {
        return true;
    }
    mwi_name_entry *entry = MWI_PUSH(job, &names->entries);
    if (entry == NULL) {
        return false;
    }
    *entry = (mwi_name_entry){name, value};
    return mwi_map_set(job, &names->places, key, (mw_index)(names->entries.count - 1));
}
