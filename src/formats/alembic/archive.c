/* The headers of an archive: time samplings, metadata, objects and properties. */
#include "formats/alembic/archive.h"

#include "base/bytes.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* The container: groups of references, and blocks of bytes. */

#define DATA_BIT (UINT64_C(1) << 63)

enum {
    HEADER_SIZE = 16
};

void mwi_abc_set_error(const mwi_abc_archive *archive, const uint8_t *at, const char *format, ...) {
    char place[32];
    snprintf(place, sizeof place, "byte %zu", at != NULL ? (size_t)(at - archive->file.data) : 0);
    va_list arguments;
    va_start(arguments, format);
    mwi_fail_at(archive->job, MW_ERROR_MALFORMED, place, format, arguments);
    va_end(arguments);
}

bool mwi_abc_is_data(const uint8_t *reference) {
    return (mwi_load_u64(reference) & DATA_BIT) != 0;
}

static mwi_abc_span follow(const mwi_abc_archive *archive, const uint8_t *reference, bool data) {
    const char *noun = data ? "data block" : "group";
    const uint64_t offset = mwi_load_u64(reference) & ~DATA_BIT;
    const size_t size = archive->file.size;
    const mwi_abc_span empty = {reference, 0};
    if (offset == 0) {
        return empty;
    }
    if (mwi_abc_is_data(reference) != data) {
        mwi_abc_set_error(archive, reference, "this should refer to a %s, and does not", noun);
        return empty;
    }
    if (offset < HEADER_SIZE || offset > size - 8) {
        mwi_abc_set_error(archive, reference,
                          "a %s at byte %" PRIu64 " is outside the file, which has %zu: is it cut "
                          "short?",
                          noun, offset, size);
        return empty;
    }
    const uint8_t *start = archive->file.data + offset;
    const uint64_t count = mwi_load_u64(start);
    if (count > (size - offset - 8) / (data ? 1 : 8)) {
        mwi_abc_set_error(archive, start, "a %s of size %" PRIu64 " runs past the end of the file",
                          noun, count);
        return empty;
    }
    return (mwi_abc_span){start + 8, (size_t)count};
}

mwi_abc_span mwi_abc_group(const mwi_abc_archive *archive, const uint8_t *reference) {
    return follow(archive, reference, false);
}

mwi_abc_span mwi_abc_data(const mwi_abc_archive *archive, const uint8_t *reference) {
    return follow(archive, reference, true);
}

mwi_abc_span mwi_abc_root(const mwi_abc_archive *archive) {
    const uint8_t *file = archive->file.data;
    const size_t size = archive->file.size;
    if (size >= 4 && memcmp(file, "\x89HDF", 4) == 0) {
        mwi_set_error(
            archive->job, MW_ERROR_UNSUPPORTED,
            "byte 0: this is HDF5, and only Alembic's Ogawa form is read: export it again "
            "as Ogawa, or run `abcconvert -toOgawa OLD.abc NEW.abc`");
    } else if (size < 5 || memcmp(file, "Ogawa", 5) != 0) {
        mwi_abc_set_error(archive, file, "an Alembic file begins with \"Ogawa\"");
    } else if (size < HEADER_SIZE) {
        mwi_abc_set_error(archive, file + size, "the file ends within its header");
    } else if (file[5] != 0xff) {
        mwi_abc_set_error(archive, file + 5, "the program that wrote this file did not finish it");
    } else if (file[6] != 0 || file[7] != 1) {
        mwi_set_error(archive->job, MW_ERROR_UNSUPPORTED,
                      "byte 6: this is Ogawa version %d, and only 1 is known",
                      file[6] << 8 | file[7]);
    } else {
        return mwi_abc_group(archive, file + 8);
    }
    return (mwi_abc_span){file, 0};
}

enum {
    ROOT_CHILDREN = 6,
    HASHES_SIZE = 32,
    METADATA_IN_PLACE = 255,
    HAS_SAMPLING = 1 << 8,
    HAS_CHANGES = 1 << 9,
    ALL_EQUAL = 1 << 11
};

/* Reading past the end fails the job and returns zeros. */
typedef struct cursor {
    mwi_abc_archive *archive;
    const uint8_t *at;
    size_t left;
} cursor;

static cursor open_block(mwi_abc_archive *archive, const uint8_t *reference) {
    const mwi_abc_span block = mwi_abc_data(archive, reference);
    return (cursor){archive, block.data, block.count};
}

static bool has_more(const cursor *in) {
    return in->left > 0 && mwi_ok(in->archive->job);
}

static const uint8_t *take(cursor *in, size_t size) {
    if (size > in->left) {
        mwi_abc_set_error(in->archive, in->at, "a header needs %zu more bytes, and has %zu", size,
                          in->left);
        return NULL;
    }
    in->at += size;
    in->left -= size;
    return in->at - size;
}

static uint32_t take_uint(cursor *in, size_t size) {
    uint32_t value = 0;
    const uint8_t *bytes = take(in, size);
    if (bytes != NULL) {
        memcpy(&value, bytes, size);
    }
    return value;
}

static double take_double(cursor *in) {
    double value = 0;
    const uint8_t *bytes = take(in, sizeof value);
    if (bytes != NULL) {
        memcpy(&value, bytes, sizeof value);
    }
    return value;
}

static const char *take_text(cursor *in, size_t length) {
    const char *bytes = (const char *)take(in, length);
    const mwi_abc_archive *archive = in->archive;
    const char *text = bytes != NULL && length > 0
                           ? mwi_arena_text(archive->job, archive->arena, bytes, length)
                           : NULL;
    return mwi_name_or_empty(text);
}

static const char *take_metadata(cursor *in, uint32_t index, size_t width) {
    if (index == METADATA_IN_PLACE) {
        return take_text(in, take_uint(in, width));
    }
    if (in->archive->metadata_table[index] == NULL) {
        mwi_abc_set_error(in->archive, in->at, "there is no metadata %u", index);
    }
    return mwi_name_or_empty(in->archive->metadata_table[index]);
}

static bool read_sampling(cursor *in) {
    mwi_abc_archive *archive = in->archive;
    const uint8_t *start = take(in, 4);
    const double period = take_double(in);
    const size_t count = take_uint(in, 4);
    if (count == 0 || count > in->left / 8) {
        return mwi_abc_fail(archive, start, "a time sampling claims %zu times in %zu bytes", count,
                            in->left);
    }
    double *times = mwi_arena_alloc(archive->job, archive->arena, count, sizeof *times);
    mwi_abc_sampling *added = MWI_PUSH(archive->job, &archive->samplings);
    if (times == NULL || added == NULL) {
        return false;
    }
    const bool listed = period >= DBL_MAX / 64;
    bool rising = period > 0;
    for (size_t i = 0; i < count; i++) {
        times[i] = take_double(in);
        rising &= isfinite(times[i]) && (i == 0 || times[i] >= times[i - 1]);
    }
    *added = (mwi_abc_sampling){listed ? 0 : period, times, count};
    if (!rising) {
        return mwi_abc_fail(archive, start, "the times of a sampling do not rise");
    }
    const double longest = 1e15; /* seconds: any sample's time then fits a float */
    const bool sane = added->period < longest && times[0] > -longest && times[count - 1] < longest;
    return sane || mwi_abc_fail(archive, start, "the times of a sampling are too large");
}

/* Ogawa shares sample data but never groups, so a valid file reaches each group once and all
 * headers fit in it. Checking both bounds the work by the file's size. */
static bool claim(mwi_abc_archive *archive, mwi_abc_span group, size_t header_bytes) {
    const uint64_t key = mwi_pointer_key(group.data);
    archive->bytes_seen += 8 * group.count + header_bytes;
    if (mwi_map_get(&archive->groups_seen, key) != MW_NONE ||
        archive->bytes_seen > archive->file.size) {
        return mwi_abc_fail(archive, group.data - 8,
                            "this group is reached twice, so the groups loop or multiply");
    }
    return mwi_map_set(archive->job, &archive->groups_seen, key, 0);
}

static void read_sample_range(cursor *in, uint32_t info, size_t width, mwi_abc_property *out) {
    out->array = (info & 2) != 0;
    out->pod = (mwi_abc_pod)(info >> 4 & 15);
    out->extent = info >> 12 & 255;
    out->sample_count = take_uint(in, width);
    if ((info & HAS_CHANGES) != 0) {
        out->first_change = take_uint(in, width);
        out->last_change = take_uint(in, width);
    } else if ((info & ALL_EQUAL) == 0) {
        out->first_change = 1;
        out->last_change = out->sample_count - 1;
    }
    if (out->sample_count <= 1 || out->first_change == 0) {
        out->first_change = out->last_change = 0;
    }
    const uint32_t sampling = (info & HAS_SAMPLING) != 0 ? take_uint(in, width) : 0;
    if (sampling < in->archive->samplings.count) {
        out->sampling = &in->archive->samplings.items[sampling];
    }
}

static bool check_samples(const mwi_abc_archive *archive, const mwi_abc_property *property) {
    const size_t first = property->first_change;
    const size_t last = property->last_change;
    const size_t stored = first > 0 ? last - first + 2 : 1;
    const char *problem = NULL;
    if (property->pod > MWI_ABC_WIDE_STRING) {
        problem = "an unknown type";
    } else if (property->sample_count == 0) {
        return true;
    } else if (property->sampling == NULL) {
        problem = "a time sampling that does not exist";
    } else if (first > last || last >= property->sample_count) {
        problem = "changes outside its samples";
    } else if (property->slots.count / (property->array ? 2 : 1) < stored) {
        problem = "fewer samples than it claims";
    } else if (property->sampling->period == 0 && last >= property->sampling->count) {
        problem = "more samples than times";
    }
    return problem == NULL || mwi_abc_fail(archive, property->header, "property \"%s\" has %s",
                                           property->name, problem);
}

static bool read_compound(mwi_abc_archive *archive, const uint8_t *reference, size_t depth,
                          mwi_abc_property *out);

static bool read_property(cursor *in, const uint8_t *reference, size_t depth,
                          mwi_abc_property *out) {
    out->header = in->at;
    const uint32_t info = take_uint(in, 4);
    const size_t width = (size_t)1 << (info >> 2 & 3);
    if (width > 4) {
        return mwi_abc_fail(in->archive, out->header, "a property's sizes have an unknown width");
    }
    const bool compound = (info & 3) == 0;
    if (!compound) {
        read_sample_range(in, info, width, out);
    }
    out->name = take_text(in, take_uint(in, width));
    out->metadata = take_metadata(in, info >> 20 & 255, width);
    if (compound) {
        return read_compound(in->archive, reference, depth + 1, out);
    }
    out->slots = mwi_abc_group(in->archive, reference);
    return check_samples(in->archive, out);
}

static bool read_compound(mwi_abc_archive *archive, const uint8_t *reference, size_t depth,
                          mwi_abc_property *out) {
    mwi_job *job = archive->job;
    const mwi_abc_span group = mwi_abc_group(archive, reference);
    out->compound = true;
    if (group.count < 2) {
        return mwi_ok(job);
    }
    if (depth > job->ctx->opts.max_nesting) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "byte %zu: properties nest deeper than the limit of %" PRIu64,
                        (size_t)(reference - archive->file.data), job->ctx->opts.max_nesting);
    }
    cursor in = open_block(archive, mwi_abc_child(group, group.count - 1));
    if (!claim(archive, group, in.left)) {
        return false;
    }
    const size_t most = mwi_min(group.count - 1, in.left / 5 + 1);
    out->members = mwi_arena_alloc(job, archive->arena, most, sizeof *out->members);
    while (out->members != NULL && out->member_count < most && has_more(&in)) {
        const size_t index = out->member_count++;
        read_property(&in, mwi_abc_child(group, index), depth, &out->members[index]);
    }
    return mwi_ok(job);
}

static bool add_object(mwi_abc_archive *archive, mwi_abc_object object) {
    if (archive->objects.count >= archive->job->ctx->opts.max_objects) {
        return mwi_fail(archive->job, MW_ERROR_LIMIT,
                        "there are more objects than the limit of %zu", archive->objects.count);
    }
    return MWI_ADD(archive->job, &archive->objects, object);
}

/* Reads an object's properties, and adds its children to the list. */
static bool read_object(mwi_abc_archive *archive, size_t index) {
    mwi_abc_object *object = &archive->objects.items[index];
    const mwi_abc_span group = mwi_abc_group(archive, object->reference);
    object->first_child = (mw_index)archive->objects.count;
    if (group.count == 0) {
        return mwi_ok(archive->job);
    }
    const uint8_t *last = mwi_abc_child(group, group.count - 1);
    cursor in = mwi_abc_is_data(last) ? open_block(archive, last) : (cursor){archive, last, 0};
    in.left -= mwi_min(in.left, HASHES_SIZE);
    if (claim(archive, group, in.left) && !mwi_abc_is_data(group.data)) {
        read_compound(archive, group.data, 0, &object->properties);
    }
    for (size_t i = 1; has_more(&in); i++) {
        if (i + 1 >= group.count) {
            return mwi_abc_fail(archive, in.at, "an object names more children than it has");
        }
        mwi_abc_object child = {.header = in.at, .reference = mwi_abc_child(group, i)};
        child.name = take_text(&in, take_uint(&in, 4));
        child.metadata = take_metadata(&in, take_uint(&in, 1), 4);
        add_object(archive, child);
        archive->objects.items[index].child_count++;
    }
    return mwi_ok(archive->job);
}

bool mwi_abc_open(mwi_abc_archive *archive) {
    const mwi_abc_span root = mwi_abc_root(archive);
    if (root.count < ROOT_CHILDREN) {
        return mwi_abc_fail(archive, root.data, "the root group has %zu children, and needs %d",
                            root.count, ROOT_CHILDREN);
    }
    archive->arena = mwi_arena_create(archive->job, NULL);
    if (archive->arena == NULL) {
        return false;
    }
    cursor in = open_block(archive, mwi_abc_child(root, 3));
    archive->metadata = take_text(&in, in.left);

    in = open_block(archive, mwi_abc_child(root, 4));
    while (has_more(&in)) {
        read_sampling(&in);
    }
    in = open_block(archive, mwi_abc_child(root, 5));
    archive->metadata_table[0] = "";
    for (size_t i = 1; i < MWI_COUNT(archive->metadata_table) && has_more(&in); i++) {
        archive->metadata_table[i] = take_text(&in, take_uint(&in, 1));
    }
    const uint8_t *top = mwi_abc_child(root, 2);
    add_object(archive,
               (mwi_abc_object){.name = "", .metadata = "", .header = top, .reference = top});
    for (size_t i = 0; i < archive->objects.count && mwi_ok(archive->job); i++) {
        read_object(archive, i);
    }
    return mwi_ok(archive->job);
}

void mwi_abc_close(mwi_abc_archive *archive) {
    const mw_context *ctx = archive->job->ctx;
    mwi_map_free(ctx, &archive->groups_seen);
    mwi_free(ctx, archive->samplings.items);
    mwi_free(ctx, archive->objects.items);
    if (archive->arena != NULL) {
        mwi_arena_release(archive->arena);
    }
}

const mwi_abc_property *mwi_abc_member(const mwi_abc_property *compound, const char *name) {
    for (size_t i = 0; compound != NULL && i < compound->member_count; i++) {
        const mwi_abc_property *member = &compound->members[i];
        if (strcmp(member->name, name) == 0) {
            return member->compound || member->sample_count > 0 ? member : NULL;
        }
    }
    return NULL;
}

const mwi_abc_property *mwi_abc_numeric(const mwi_abc_property *compound, const char *name) {
    const mwi_abc_property *member = mwi_abc_member(compound, name);
    return member != NULL && !member->compound && member->pod < MWI_ABC_STRING ? member : NULL;
}

const char *mwi_abc_metadata(const char *metadata, const char *key) {
    const size_t length = strlen(key);
    while (*metadata != '\0') {
        if (strncmp(metadata, key, length) == 0 && metadata[length] == '=') {
            return metadata + length + 1;
        }
        metadata += strcspn(metadata, ";");
        metadata += *metadata == ';';
    }
    return NULL;
}

bool mwi_abc_metadata_is(const char *metadata, const char *key, const char *value) {
    const char *found = mwi_abc_metadata(metadata, key);
    return found != NULL && strcspn(found, ";") == strlen(value) && mwi_starts_with(found, value);
}
