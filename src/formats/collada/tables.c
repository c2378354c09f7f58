/* A <source> is a flat array, and an accessor that says which of its values make up each row. */
#include "formats/collada/values.h"
#include "math/vec3.h"

#include <inttypes.h>

enum {
    WIDEST = 256,
    KEPT_WIDTHS = 5
};

typedef struct source {
    mwi_dae_table table; /* first, so that each leads to the other */
    const double *rows[KEPT_WIDTHS];
} source;

typedef struct accessor {
    size_t offset;
    size_t stride;
    size_t columns[WIDEST];
    size_t width;
} accessor;

static const char *const array_names[] = {"float_array", "int_array", "Name_array", "IDREF_array",
                                          "SIDREF_array"};

static mwi_xml *find_array(const mwi_xml_document *doc, const mwi_xml *element, const char *url) {
    mwi_xml *own = NULL;
    for (size_t i = 0; i < MWI_COUNT(array_names); i++) {
        mwi_xml *named = mwi_xml_find(doc, array_names[i], url, element);
        if (named != NULL) {
            return named;
        }
        own = own != NULL ? own : mwi_xml_child(element, array_names[i]);
    }
    return own;
}

static const char **split_names(const mwi_xml_document *doc, const mwi_xml *array, size_t count) {
    const char **names = mwi_arena_alloc(doc->job, doc->arena, count, sizeof *names);
    const char *at = array->text;
    for (size_t i = 0; names != NULL && i < count; i++) {
        const size_t length = strcspn(at, " \n\t\r");
        names[i] = mwi_arena_text(doc->job, doc->arena, at, length);
        at += length + strspn(at + length, " \n\t\r");
    }
    return names;
}

/* An array as a table of one column. */
static const mwi_dae_table *read_array(const mwi_xml_document *doc, mwi_xml *array) {
    mwi_job *job = doc->job;
    if (array->made != NULL) {
        return array->made;
    }
    const size_t count = mwi_dae_count_words(array);
    if (count > job->ctx->opts.max_elements) {
        mwi_xml_set_error(job, array->line, MW_ERROR_LIMIT,
                          "an array has %zu values, and the limit is %" PRIu64, count,
                          job->ctx->opts.max_elements);
    }
    mwi_dae_table *flat = mwi_xml_budget(job, array, count, sizeof(double))
                              ? mwi_arena_alloc(job, doc->arena, 1, sizeof *flat)
                              : NULL;
    if (flat == NULL) {
        return NULL;
    }
    *flat = (mwi_dae_table){.element = array, .count = count, .width = 1};
    if (mwi_xml_is(array, "float_array") || mwi_xml_is(array, "int_array")) {
        double *numbers = mwi_arena_alloc(job, doc->arena, count + 1, sizeof *numbers);
        flat->numbers =
            numbers != NULL && mwi_dae_read_array(job, array, numbers, count) ? numbers : NULL;
    } else {
        flat->names = split_names(doc, array, count + 1);
    }
    array->made = mwi_ok(job) ? flat : NULL;
    return array->made;
}

/* "float3" has three numbers, and "float4x4" sixteen. */
static size_t size_of_type(const char *type) {
    size_t size = 1;
    for (const char *at = mwi_name_or_empty(type); *at != '\0' && size < 16; at++) {
        size *= *at >= '2' && *at <= '4' ? (size_t)(*at - '0') : 1;
    }
    return size;
}

/* A <param> with no name is skipped, unless none has one. A lone one stands for the whole row. */
static void read_columns(const mwi_xml *element, accessor *layout) {
    size_t params = 0;
    size_t named = 0;
    MWI_XML_EACH (param, element, "param") {
        params++;
        named += mwi_xml_attribute(param, "name") != NULL;
    }
    size_t column = 0;
    MWI_XML_EACH (param, element, "param") {
        const size_t end = column + size_of_type(mwi_xml_attribute(param, "type"));
        const bool kept = named == 0 || mwi_xml_attribute(param, "name") != NULL;
        for (; column < end; column++) {
            if (kept && column < layout->stride && layout->width < WIDEST) {
                layout->columns[layout->width++] = column;
            }
        }
    }
    const bool whole = layout->width == 0 || (params == 1 && layout->offset == 0);
    for (size_t i = layout->width; whole && i < mwi_min(layout->stride, WIDEST); i++) {
        layout->columns[layout->width++] = i;
    }
}

static bool gather(const mwi_xml_document *doc, const mwi_dae_table *flat, const accessor *layout,
                   mwi_dae_table *table) {
    if (table->count == 0 || layout->width == layout->stride) {
        const size_t offset = table->count > 0 ? layout->offset : 0;
        table->numbers = flat->numbers != NULL ? flat->numbers + offset : NULL;
        table->names = flat->names != NULL ? flat->names + offset : NULL;
        return true;
    }
    const size_t size = flat->numbers != NULL ? sizeof(double) : sizeof(char *);
    const char *from = flat->numbers != NULL ? (const void *)flat->numbers : (void *)flat->names;
    void *rows = mwi_xml_budget(doc->job, table->element, table->count, table->width * size)
                     ? mwi_arena_alloc(doc->job, doc->arena, table->count, table->width * size)
                     : NULL;
    for (size_t i = 0; rows != NULL && from != NULL && i < table->count * table->width; i++) {
        const size_t row = layout->offset + i / table->width * layout->stride;
        memcpy((char *)rows + i * size, from + (row + layout->columns[i % table->width]) * size,
               size);
    }
    table->numbers = flat->numbers != NULL ? rows : NULL;
    table->names = flat->numbers != NULL ? NULL : rows;
    return rows != NULL;
}

static bool read_source(const mwi_xml_document *doc, const mwi_xml *element, mwi_dae_table *table) {
    mwi_job *job = doc->job;
    const mwi_xml *stated = mwi_xml_child(mwi_dae_common(element), "accessor");
    mwi_xml *array = find_array(doc, element, mwi_xml_attribute(stated, "source"));
    const mwi_dae_table *flat = array != NULL ? read_array(doc, array) : NULL;
    if (flat == NULL) {
        return mwi_xml_fail(job, element, "a <source> has no array of numbers or names");
    }
    accessor layout = {.offset = mwi_dae_whole_in(job, stated, "offset", 0),
                       .stride = mwi_max(mwi_dae_whole_in(job, stated, "stride", 1), 1)};
    read_columns(stated, &layout);
    layout.width = flat->names != NULL ? 1 : layout.width;
    const size_t first_end = layout.offset + layout.columns[layout.width - 1] + 1;
    const size_t held =
        flat->count >= first_end ? (flat->count - first_end) / layout.stride + 1 : 0;
    const size_t claimed = mwi_dae_whole_in(job, stated, "count", (uint32_t)held);
    if (claimed > held) {
        mwi_xml_warn(job, element, "value-mended",
                     "a <source> claims %zu rows, and its array holds %zu", claimed, held);
    }
    *table =
        (mwi_dae_table){.element = array, .count = mwi_min(claimed, held), .width = layout.width};
    return mwi_ok(job) && gather(doc, flat, &layout, table);
}

static const mwi_dae_table *table_of(mwi_xml_document *doc, const mwi_xml *input, bool names) {
    if (input == NULL || !mwi_ok(doc->job)) {
        return NULL;
    }
    const char *url = mwi_name_or_empty(mwi_xml_attribute(input, "source"));
    mwi_xml *element = mwi_xml_find(doc, "source", url, input->parent->parent);
    if (element != NULL && element->made == NULL) {
        source *made = mwi_arena_alloc(doc->job, doc->arena, 1, sizeof *made);
        element->made = made != NULL && read_source(doc, element, &made->table) ? made : NULL;
    }
    const mwi_dae_table *table = element != NULL ? element->made : NULL;
    if (table == NULL || (table->numbers == NULL) != names) {
        mwi_xml_set_error(doc->job, input->line, MW_ERROR_MALFORMED,
                          "there is no <source> of %s called \"%.120s\"",
                          names ? "names" : "numbers", url);
        return NULL;
    }
    return table;
}

const mwi_dae_table *mwi_dae_numbers_of(mwi_xml_document *doc, const mwi_xml *input) {
    return table_of(doc, input, false);
}

const mwi_dae_table *mwi_dae_names_of(mwi_xml_document *doc, const mwi_xml *input) {
    return table_of(doc, input, true);
}

const double *mwi_dae_rows(mwi_xml_document *doc, const mwi_dae_table *table, size_t width) {
    if (width == table->width) {
        return table->numbers;
    }
    const double **kept = &((source *)table)->rows[width];
    if (*kept != NULL ||
        !mwi_xml_budget(doc->job, table->element, table->count, width * sizeof(double))) {
        return *kept;
    }
    double *rows = mwi_arena_alloc(doc->job, doc->arena, table->count + 1, width * sizeof *rows);
    for (size_t i = 0; rows != NULL && i < table->count; i++) {
        memcpy(rows + i * width, table->numbers + i * table->width,
               mwi_min(width, table->width) * sizeof *rows);
    }
    *kept = rows;
    return rows;
}

bool mwi_dae_check_finite(mwi_job *job, const mwi_dae_table *table) {
    return mwi_all_finite(table->numbers, table->count * table->width) ||
           mwi_xml_fail(job, table->element, "<%s> has a number that is not finite",
                        table->element->name);
}
