/* The header, the table of contents, and the sections that are plain tables. */
#include "formats/usd/crate/crate.h"

#include "base/bytes.h"

#include <inttypes.h>

/* ---- Rows ---- */

bool mwi_crate_has_row(const mwi_crate_cursor *in, uint64_t index, size_t count, const char *noun) {
    return index < count ? mwi_ok(in->job)
                         : mwi_crate_malformed(in, "%s refers to %s %" PRIu64 ", but there are %zu",
                                               in->what, noun, index, count);
}

mwi_usd_token mwi_crate_token_at(mwi_crate *crate, const mwi_crate_cursor *in, uint32_t index) {
    if (!mwi_crate_has_row(in, index, crate->token_count, "token")) {
        return NULL;
    }
    mwi_crate_token *token = &crate->tokens[index];
    if (token->interned == NULL) {
        token->interned = mwi_usd_intern(crate->store, token->text, strlen(token->text));
    }
    return token->interned;
}

mwi_usd_token mwi_crate_string_at(mwi_crate *crate, const mwi_crate_cursor *in, uint32_t index) {
    return mwi_crate_has_row(in, index, crate->strings.count, "string")
               ? mwi_crate_token_at(crate, in, crate->strings.items[index])
               : NULL;
}

const mwi_usd_path *mwi_crate_path_at(mwi_crate *crate, const mwi_crate_cursor *in,
                                      uint32_t index) {
    return mwi_crate_has_row(in, index, crate->path_count, "path") ? crate->paths[index].path
                                                                   : NULL;
}

/* ---- Columns ---- */

static bool add_column(const mwi_crate_cursor *in, uint64_t count, mwi_crate_column *column) {
    if (!mwi_crate_charge(in, count, in->job->ctx->opts.max_objects, sizeof(uint32_t))) {
        return false;
    }
    column->items = mwi_alloc(in->job, (size_t)count, sizeof(uint32_t));
    column->count = (size_t)count;
    return column->items != NULL;
}

bool mwi_crate_read_column(mwi_crate_cursor *in, uint64_t count, mwi_crate_column *column) {
    const mwi_slice data = mwi_crate_take_integers(in, count);
    return add_column(in, count, column) &&
           mwi_crate_decode_integers(in, data, column->count, sizeof(uint32_t), column->items);
}

/* Rows as files before 0.4 have them. */
typedef struct plain_rows {
    const uint8_t *first;
    size_t count;
    size_t size;
} plain_rows;

static plain_rows take_rows(mwi_crate_cursor *in, size_t size) {
    const size_t count = mwi_crate_count(in, size);
    return (plain_rows){mwi_crate_take(in, count, size), count, size};
}

static bool copy_column(const mwi_crate_cursor *in, plain_rows rows, size_t offset,
                        mwi_crate_column *column) {
    if (rows.first == NULL || !add_column(in, rows.count, column)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        column->items[i] = mwi_load_u32(rows.first + i * rows.size + offset);
    }
    return true;
}

static bool is_compressed(const mwi_crate *crate) {
    return crate->version >= MWI_CRATE_COMPRESSED_SECTIONS;
}

/* ---- Sections ---- */

static bool read_token_text(mwi_crate *crate, mwi_crate_cursor *in, uint64_t size) {
    const mwi_slice data = is_compressed(crate) ? mwi_crate_take_compressed(in, size)
                                                : (mwi_slice){.data = mwi_crate_take(in, size, 1)};
    if (data.data == NULL || !mwi_crate_charge(in, size, UINT64_MAX, 1)) {
        return false;
    }
    crate->token_text = mwi_alloc(crate->job, (size_t)size, 1);
    if (crate->token_text == NULL) {
        return false;
    }
    if (is_compressed(crate)) {
        return mwi_crate_decompress(in, data, crate->token_text, (size_t)size);
    }
    memcpy(crate->token_text, data.data, (size_t)size);
    return true;
}

static bool read_tokens(mwi_crate *crate, mwi_crate_cursor *in) {
    const uint64_t count = mwi_crate_u64(in);
    const uint64_t size = mwi_crate_u64(in);
    if (count > size) {
        return mwi_crate_malformed(in, "%" PRIu64 " tokens do not fit in %" PRIu64 " bytes", count,
                                   size);
    }
    if (!mwi_crate_charge(in, count, crate->job->ctx->opts.max_objects, sizeof *crate->tokens) ||
        !read_token_text(crate, in, size)) {
        return false;
    }
    crate->tokens = mwi_alloc(crate->job, (size_t)count, sizeof *crate->tokens);
    if (crate->tokens == NULL) {
        return false;
    }
    const char *text = crate->token_text;
    const char *end = text + size;
    for (; crate->token_count < count; crate->token_count++) {
        const char *last = memchr(text, '\0', (size_t)(end - text));
        if (last == NULL) {
            return mwi_crate_malformed(in, "%s holds %zu of its %" PRIu64 " tokens", in->what,
                                       crate->token_count, count);
        }
        crate->tokens[crate->token_count] = (mwi_crate_token){text, NULL};
        text = last + 1;
    }
    return true;
}

static bool read_strings(mwi_crate *crate, mwi_crate_cursor *in) {
    return copy_column(in, take_rows(in, 4), 0, &crate->strings);
}

static bool add_field_reps(mwi_crate *crate) {
    crate->field_reps = mwi_alloc(crate->job, crate->field_names.count, sizeof(uint64_t));
    return crate->field_reps != NULL;
}

/* A row is four spare bytes, a token and a rep. */
static bool read_plain_fields(mwi_crate *crate, mwi_crate_cursor *in) {
    const plain_rows rows = take_rows(in, 16);
    if (!copy_column(in, rows, 4, &crate->field_names) || !add_field_reps(crate)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        crate->field_reps[i] = mwi_load_u64(rows.first + i * rows.size + 8);
    }
    return true;
}

static bool read_compressed_fields(mwi_crate *crate, mwi_crate_cursor *in) {
    if (!mwi_crate_read_column(in, mwi_crate_u64(in), &crate->field_names)) {
        return false;
    }
    const size_t size = crate->field_names.count * sizeof(uint64_t);
    const mwi_slice reps = mwi_crate_take_compressed(in, size);
    return mwi_ok(crate->job) && add_field_reps(crate) &&
           mwi_crate_decompress(in, reps, crate->field_reps, size);
}

static bool read_fields(mwi_crate *crate, mwi_crate_cursor *in) {
    crate->fields_place = *in;
    bool ok =
        is_compressed(crate) ? read_compressed_fields(crate, in) : read_plain_fields(crate, in);
    for (size_t i = 0; ok && i < crate->field_names.count; i++) {
        ok = mwi_crate_has_row(in, crate->field_names.items[i], crate->token_count, "token");
    }
    return ok;
}

static bool read_field_sets(mwi_crate *crate, mwi_crate_cursor *in) {
    mwi_crate_column *sets = &crate->field_sets;
    bool ok = is_compressed(crate) ? mwi_crate_read_column(in, mwi_crate_u64(in), sets)
                                   : copy_column(in, take_rows(in, 4), 0, sets);
    if (ok && sets->count > 0 && sets->items[sets->count - 1] != MWI_CRATE_END_OF_FIELD_SET) {
        return mwi_crate_malformed(in, "the last field set has no end");
    }
    for (size_t i = 0; ok && i < sets->count; i++) {
        ok = sets->items[i] == MWI_CRATE_END_OF_FIELD_SET ||
             mwi_crate_has_row(in, sets->items[i], crate->field_names.count, "field");
    }
    return ok;
}

static bool read_specs(mwi_crate *crate, mwi_crate_cursor *in) {
    crate->specs_place = *in;
    if (is_compressed(crate)) {
        const uint64_t count = mwi_crate_u64(in);
        return mwi_crate_read_column(in, count, &crate->spec_paths) &&
               mwi_crate_read_column(in, count, &crate->spec_field_sets) &&
               mwi_crate_read_column(in, count, &crate->spec_types);
    }
    const size_t padding = crate->version < MWI_CRATE_UNPADDED_ROWS ? 4 : 0;
    const plain_rows rows = take_rows(in, padding + 12);
    return copy_column(in, rows, padding, &crate->spec_paths) &&
           copy_column(in, rows, padding + 4, &crate->spec_field_sets) &&
           copy_column(in, rows, padding + 8, &crate->spec_types);
}

/* Each refers only to those before it. */
static const struct {
    char name[MWI_CRATE_SECTION_NAME_SIZE];
    const char *what;
    bool (*read)(mwi_crate *crate, mwi_crate_cursor *in);
} sections[] = {
    {"TOKENS", "the table of tokens", read_tokens},
    {"STRINGS", "the table of strings", read_strings},
    {"FIELDS", "the table of fields", read_fields},
    {"FIELDSETS", "the table of field sets", read_field_sets},
    {"PATHS", "the table of paths", mwi_crate_read_paths},
    {"SPECS", "the table of specs", read_specs},
};

/* ---- The file ---- */

bool mwi_usd_is_crate(mwi_slice bytes) {
    const size_t size = sizeof MWI_CRATE_MAGIC - 1;
    return bytes.size >= size && memcmp(bytes.data, MWI_CRATE_MAGIC, size) == 0;
}

/* Returns a cursor at the table of contents. */
static mwi_crate_cursor read_header(mwi_crate *crate) {
    mwi_crate_cursor in = {crate->job, crate->layer, "the header", 0, 0};
    if (!mwi_usd_is_crate(crate->layer->bytes)) {
        mwi_crate_set_error(&in, MW_ERROR_MALFORMED, "a crate begins with \"%s\"", MWI_CRATE_MAGIC);
    }
    const uint8_t *header = mwi_crate_take(&in, 1, MWI_CRATE_HEADER_SIZE);
    if (header == NULL) {
        return in;
    }
    const uint8_t *version = header + 8;
    crate->version = version[1];
    in.start = 8;
    if (version[0] != 0) {
        mwi_crate_set_error(&in, MW_ERROR_UNSUPPORTED,
                            "this crate has version %d.%d.%d, and only those below 1 are known",
                            version[0], version[1], version[2]);
    } else if (crate->version > MWI_CRATE_NEWEST) {
        mwi_warn(crate->job, "version-unknown", "a crate of version 0.%u was read as 0.%d",
                 crate->version, MWI_CRATE_NEWEST);
    }
    in.start = 16;
    const uint64_t contents = mwi_load_u64(header + 16);
    if (contents < MWI_CRATE_HEADER_SIZE) {
        mwi_crate_set_error(&in, MW_ERROR_MALFORMED,
                            "there is no table of contents: was the file left unfinished?");
    }
    return mwi_crate_seek(&in, contents, "the table of contents");
}

/* A row of the contents is a name, an offset and a size. */
static const uint8_t *find_section(plain_rows contents, const char *name) {
    for (size_t i = 0; i < contents.count; i++) {
        const uint8_t *row = contents.first + i * contents.size;
        if (memcmp(row, name, strlen(name) + 1) == 0) {
            return row + MWI_CRATE_SECTION_NAME_SIZE;
        }
    }
    return NULL;
}

bool mwi_crate_read_sections(mwi_crate *crate) {
    mwi_crate_cursor in = read_header(crate);
    const plain_rows contents = take_rows(&in, MWI_CRATE_SECTION_NAME_SIZE + 16);
    for (size_t i = 0; contents.first != NULL && i < MWI_COUNT(sections); i++) {
        const uint8_t *offset = find_section(contents, sections[i].name);
        if (offset == NULL) {
            if (sections[i].read == read_strings) {
                continue; /* a layer can do without them */
            }
            return mwi_crate_malformed(&in, "%s is missing", sections[i].what);
        }
        mwi_crate_cursor section = mwi_crate_seek(&in, mwi_load_u64(offset), sections[i].what);
        if (!sections[i].read(crate, &section)) {
            return false;
        }
    }
    return mwi_ok(crate->job);
}

void mwi_crate_free_sections(mwi_crate *crate) {
    void *blocks[] = {
        crate->token_text,
        crate->tokens,
        crate->strings.items,
        crate->field_names.items,
        crate->field_reps,
        crate->field_sets.items,
        crate->paths,
        crate->spec_paths.items,
        crate->spec_field_sets.items,
        crate->spec_types.items,
    };
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(crate->job->ctx, blocks[i]);
    }
}
