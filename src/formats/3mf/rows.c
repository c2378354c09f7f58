/* The long lists of a model, which go straight from the parser into arrays. */
#include "base/number.h"
#include "formats/3mf/importer.h"
#include "math/color.h"

#include <inttypes.h>

static const char *skip_spaces(const char *text) {
    while (mwi_xml_is_space(*text)) {
        text++;
    }
    return text;
}

static const char *end_of_word(const char *text) {
    while (*text != '\0' && !mwi_xml_is_space(*text)) {
        text++;
    }
    return text;
}

bool mwi_3mf_next_number(const char **text, double *value) {
    const char *start = skip_spaces(*text);
    *text = end_of_word(start);
    return mwi_read_double(start, *text, value) == *text && isfinite(*value);
}

uint32_t mwi_3mf_next_index(const char **text) {
    const char *start = skip_spaces(*text);
    *text = end_of_word(start);
    uint64_t value = 0;
    const bool whole = mwi_read_unsigned(start + (*start == '+'), *text, &value) == *text;
    return whole && value < MW_NONE ? (uint32_t)value : MW_NONE;
}

uint32_t mwi_3mf_index(const mwi_xml *element, const char *attribute) {
    const char *text = mwi_xml_attribute(element, attribute);
    return text != NULL ? mwi_3mf_next_index(&text) : MW_NONE;
}

bool mwi_3mf_parse_color(const char *text, double color[4]) {
    text = skip_spaces(mwi_name_or_empty(text));
    const size_t length = (size_t)(end_of_word(text) - text);
    if (text[0] != '#' || (length != 7 && length != 9) ||
        strspn(text + 1, "0123456789abcdefABCDEF") != length - 1) {
        return false;
    }
    color[3] = 1;
    for (size_t k = 0; k < length / 2; k++) {
        const int level = 16 * mwi_hex_digit(text[2 * k + 1]) + mwi_hex_digit(text[2 * k + 2]);
        color[k] = k < 3 ? mwi_srgb_to_linear(level / 255.0) : level / 255.0;
    }
    return true;
}

const mwi_3mf_rows *mwi_3mf_rows_of(const mwi_xml *element) {
    static const mwi_3mf_rows none;
    return element != NULL && element->made != NULL ? element->made : &none;
}

typedef struct row {
    const mwi_xml_document *doc;
    mwi_3mf_rows *rows;
    mwi_xml element; /* with only its name and attributes */
} row;

static void refuse(const row *r, const char *attribute, const char *wanted) {
    const char *text = mwi_xml_attribute(&r->element, attribute);
    mwi_xml_set_error(r->doc->job, mwi_xml_current_line(r->doc), MW_ERROR_MALFORMED,
                      "<%s> %zu needs %s for %s, and has \"%.40s\"", r->element.name,
                      r->rows->count, wanted, attribute, mwi_name_or_empty(text));
}

/* Each attribute is named by one letter. */
static void read_numbers(const row *r, const char *letters, size_t count) {
    double *values = MWI_EXTEND(r->doc->job, &r->rows->numbers, count);
    for (size_t k = 0; values != NULL && k < count; k++) {
        const char name[2] = {letters[k]};
        const char *text = mwi_xml_attribute(&r->element, name);
        if (text == NULL || !mwi_3mf_next_number(&text, &values[k]) || *skip_spaces(text) != '\0') {
            refuse(r, name, "a finite number");
        }
    }
}

static void read_vertex(const row *r) {
    read_numbers(r, "xyz", 3);
}

static void read_uv(const row *r) {
    read_numbers(r, "uv", 2);
}

static void read_color(const row *r) {
    double *color = MWI_EXTEND(r->doc->job, &r->rows->numbers, 4);
    if (color != NULL && !mwi_3mf_parse_color(mwi_xml_attribute(&r->element, "color"), color)) {
        refuse(r, "color", "#RRGGBB or #RRGGBBAA");
    }
}

/* Indices that are left off are 0. */
static void read_multi(const row *r) {
    const char *text = mwi_name_or_empty(mwi_xml_attribute(&r->element, "pindices"));
    uint32_t *indices = MWI_EXTEND(r->doc->job, &r->rows->indices, MWI_3MF_MAX_LAYERS);
    for (size_t k = 0; indices != NULL && k < MWI_3MF_MAX_LAYERS && *skip_spaces(text) != '\0';
         k++) {
        indices[k] = mwi_3mf_next_index(&text);
    }
}

static void add_property(const row *r, mwi_3mf_property property) {
    const size_t added = r->rows->count + 1 - r->rows->properties.count;
    mwi_3mf_property *first = MWI_EXTEND(r->doc->job, &r->rows->properties, added);
    if (first != NULL) {
        memset(first, 0xff, added * sizeof *first);
        first[added - 1] = property;
    }
}

static void read_triangle(const row *r) {
    uint32_t corners[3] = {MW_NONE, MW_NONE, MW_NONE};
    mwi_3mf_property property = {MW_NONE, {MW_NONE, MW_NONE, MW_NONE}};
    for (const char **pair = r->element.attributes; pair[0] != NULL; pair += 2) {
        const char *name = pair[0];
        const char *text = pair[1];
        const bool is_numbered = name[1] >= '1' && name[1] <= '3' && name[2] == '\0';
        if (is_numbered && name[0] == 'v') {
            corners[name[1] - '1'] = mwi_3mf_next_index(&text);
        } else if (is_numbered && name[0] == 'p') {
            property.indices[name[1] - '1'] = mwi_3mf_next_index(&text);
        } else if (strcmp(name, "pid") == 0) {
            property.group = mwi_3mf_next_index(&text);
        } else if (strcmp(name, "paint_color") == 0 || strstr(name, "mmu_segmentation") != NULL) {
            mwi_warn(r->doc->job, "feature-dropped",
                     "a slicer's painting of a triangle was left out");
        }
    }
    const size_t vertex_count = r->rows->vertex_count;
    for (size_t k = 0; k < 3; k++) {
        if (corners[k] >= vertex_count) {
            refuse(r, (const char[]){'v', (char)('1' + k), '\0'}, "one of the mesh's vertices");
        }
    }
    uint32_t *added = MWI_EXTEND(r->doc->job, &r->rows->indices, 3);
    if (added != NULL) {
        memcpy(added, corners, sizeof corners);
    }
    if (property.group != MW_NONE || property.indices[0] != MW_NONE) {
        add_property(r, property);
    }
}

static void skip_row(const row *r) {
    (void)r;
}

static const struct {
    const char *name;
    const char *list;
    void (*read)(const row *r);
} kinds[] = {{"triangle", "triangles", read_triangle}, {"vertex", "vertices", read_vertex},
             {"tex2coord", "texture2dgroup", read_uv}, {"color", "colorgroup", read_color},
             {"multi", "multiproperties", read_multi}, {"beam", "beams", skip_row},
             {"slice", "slicestack", skip_row}};

static mwi_3mf_rows *provide_rows(mwi_3mf_part *model, mwi_xml *list) {
    if (list->made == NULL) {
        mwi_3mf_rows *rows = mwi_arena_alloc(model->doc.job, model->doc.arena, 1, sizeof *rows);
        if (rows != NULL) {
            const mwi_xml *vertices =
                mwi_xml_is(list, "triangles") ? mwi_xml_child(list->parent, "vertices") : NULL;
            rows->vertex_count = mwi_3mf_rows_of(vertices)->count;
            rows->next = model->rows;
            list->made = model->rows = rows;
        }
    }
    return list->made;
}

bool mwi_3mf_read_row(void *user, mwi_xml *parent, const char *name, const char **attributes) {
    mwi_3mf_part *model = user;
    mwi_job *job = model->doc.job;
    size_t kind = 0;
    while (kind < MWI_COUNT(kinds) && strcmp(name, kinds[kind].name) != 0) {
        kind++;
    }
    if (kind == MWI_COUNT(kinds) || parent->parent == NULL ||
        !mwi_xml_is(parent, kinds[kind].list)) {
        return false;
    }
    const row r = {
        &model->doc, provide_rows(model, parent), {.name = name, .attributes = attributes}};
    if (r.rows != NULL) {
        kinds[kind].read(&r);
        if (++r.rows->count > job->ctx->opts.max_elements / 3) {
            mwi_xml_set_error(job, parent->line, MW_ERROR_LIMIT,
                              "<%s> holds more than the limit of %" PRIu64 " elements",
                              parent->name, job->ctx->opts.max_elements);
        }
    }
    return true;
}
