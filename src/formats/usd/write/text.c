/* A document as .usda. */
#include "formats/usd/write/document.h"

#include "base/number.h"

enum {
    INDENT = 4,
    LONG_ARRAY = 1 << 12 /* elements that are worth formatting on all threads */
};

typedef struct text_writer {
    const mwi_usdw_document *document;
    mwi_output *output;
    mwi_text text;
    size_t depth;
} text_writer;

typedef struct array {
    mwi_usdw_type type;
    const void *elements;
} array;

static void put_quoted(mwi_text *text, const char *string) {
    mwi_text_char(text, '"');
    for (; *string != '\0'; string++) {
        const unsigned char byte = (unsigned char)*string;
        if (byte < ' ' || byte == 0x7f) {
            mwi_text_format(text, "\\%03o", byte);
        } else {
            mwi_text_put(text, byte == '"' || byte == '\\' ? "\\" : "");
            mwi_text_char(text, *string);
        }
    }
    mwi_text_char(text, '"');
}

static void put_asset(mwi_text *text, const char *path) {
    const char *fence = strchr(path, '@') != NULL ? "@@@" : "@";
    mwi_text_put(text, fence);
    for (const char *inner = NULL; (inner = strstr(path, "@@@")) != NULL; path = inner + 3) {
        mwi_text_add(text, path, (size_t)(inner - path));
        mwi_text_put(text, "\\@@@");
    }
    mwi_text_put(text, path);
    mwi_text_put(text, fence);
}

/* Filled in from its end, as a spec knows only its parent. */
static void put_path(mwi_text *text, const mwi_usdw_spec *spec) {
    size_t length = 0;
    for (const mwi_usdw_spec *at = spec; at->parent != NULL; at = at->parent) {
        length += 1 + strlen(at->name);
    }
    mwi_text_char(text, '<');
    char *out = mwi_text_reserve(text, length);
    if (out != NULL) {
        out += length;
        mwi_text_commit(text, out);
        for (; spec->parent != NULL; spec = spec->parent) {
            const size_t size = strlen(spec->name);
            out -= size;
            memcpy(out, spec->name, size);
            *--out = spec->kind == MWI_USDW_PRIM ? '/' : '.';
        }
    }
    mwi_text_char(text, '>');
}

static void put_component(mwi_text *text, const array *values, size_t index) {
    switch (mwi_usdw_types[values->type].storage) {
    case MWI_USDW_INTS:
        mwi_text_unsigned(text, ((const uint32_t *)values->elements)[index]);
        break;
    case MWI_USDW_FLOATS:
        mwi_text_double(text, mwi_shorten_float((double)((const float *)values->elements)[index]));
        break;
    case MWI_USDW_DOUBLES:
        mwi_text_double(text, ((const double *)values->elements)[index]);
        break;
    case MWI_USDW_TEXTS:
        (values->type == MWI_USDW_ASSET ? put_asset : put_quoted)(
            text, ((const char *const *)values->elements)[index]);
        break;
    }
}

static void put_element(mwi_text *text, const void *data, size_t index) {
    const array *values = data;
    const size_t width = mwi_usdw_types[values->type].width;
    const size_t brackets = values->type == MWI_USDW_MATRIX ? 2 : width > 1;
    const size_t turn = values->type == MWI_USDW_QUAT ? 3 : 0; /* w comes first */
    mwi_text_add(text, ", ", index > 0 ? 2 : 0);
    mwi_text_add(text, "((", brackets);
    for (size_t i = 0; i < width; i++) {
        if (i > 0) {
            mwi_text_put(text, i % 4 == 0 ? "), (" : ", ");
        }
        put_component(text, values, index * width + (turn > 0 ? (i + turn) % 4 : i));
    }
    mwi_text_add(text, "))", brackets);
}

static void put_value(text_writer *w, mwi_usdw_type type, const void *elements, size_t count) {
    const array values = {type, elements};
    if (count == MWI_USDW_SINGLE) {
        put_element(&w->text, &values, 0);
        return;
    }
    mwi_text_char(&w->text, '[');
    if (count >= LONG_ARRAY) {
        mwi_output_drain(w->output, &w->text);
        mwi_output_rows(w->output, count, put_element, &values);
    } else {
        for (size_t i = 0; i < count; i++) {
            put_element(&w->text, &values, i);
        }
    }
    mwi_text_char(&w->text, ']');
}

static void start_line(text_writer *w, const char *start) {
    mwi_output_drain(w->output, &w->text);
    mwi_text_char(&w->text, '\n');
    mwi_text_repeat(&w->text, ' ', INDENT * w->depth);
    mwi_text_put(&w->text, start);
}

static void put_targets(text_writer *w, const mwi_usdw_property_fields *property) {
    mwi_text_put(&w->text, property->target_count > 1 ? " = [" : " = ");
    for (size_t i = 0; i < property->target_count; i++) {
        mwi_text_put(&w->text, i > 0 ? ", " : "");
        put_path(&w->text, property->targets[i]);
    }
    mwi_text_put(&w->text, property->target_count > 1 ? "]" : "");
}

static void declare(text_writer *w, const mwi_usdw_spec *spec, const char *suffix) {
    const mwi_usdw_property_fields *attribute = &spec->property;
    const mwi_usdw_type_row *row = &mwi_usdw_types[attribute->type];
    start_line(w, attribute->uniform ? "uniform " : "");
    mwi_text_format(&w->text, "%s %s%s",
                    attribute->count == MWI_USDW_SINGLE ? row->name : row->array_name, spec->name,
                    suffix);
}

static void put_samples(text_writer *w, const mwi_usdw_spec *spec) {
    const mwi_usdw_property_fields *attribute = &spec->property;
    declare(w, spec, ".timeSamples = {");
    w->depth++;
    for (size_t i = 0; i < attribute->sample_count; i++) {
        start_line(w, "");
        mwi_text_double(&w->text, attribute->time_codes[i]);
        mwi_text_put(&w->text, ": ");
        put_value(w, attribute->type, mwi_usdw_sample(attribute, i), attribute->count);
        mwi_text_char(&w->text, ',');
    }
    w->depth--;
    start_line(w, "}");
}

static void put_attribute(text_writer *w, const mwi_usdw_spec *spec) {
    const mwi_usdw_property_fields *attribute = &spec->property;
    if (attribute->target_count > 0) {
        declare(w, spec, ".connect");
        put_targets(w, attribute);
        return;
    }
    declare(w, spec, attribute->value != NULL ? " = " : "");
    if (attribute->value != NULL) {
        put_value(w, attribute->type, attribute->value, attribute->count);
    }
    if (attribute->interpolation != NULL) {
        mwi_text_format(&w->text, " (interpolation = \"%s\"", attribute->interpolation);
        if (attribute->element_size > 0) {
            mwi_text_format(&w->text, "; elementSize = %zu", attribute->element_size);
        }
        mwi_text_char(&w->text, ')');
    }
    if (attribute->sample_count > 0) {
        put_samples(w, spec);
    }
}

static void put_prim_metadata(text_writer *w, const mwi_usdw_spec *spec) {
    const mwi_usdw_prim_fields *prim = &spec->prim;
    const char *schemas[2];
    const size_t schema_count = mwi_usdw_api_schemas(spec, schemas);
    const bool is_root = spec == w->document->root;
    if (schema_count == 0 && !is_root && prim->display_name == NULL && prim->reference == NULL) {
        return;
    }
    mwi_text_put(&w->text, " (");
    w->depth++;
    if (is_root) {
        start_line(w, "kind = \"component\"");
    }
    if (schema_count > 0) {
        start_line(w, "prepend apiSchemas = ");
        put_value(w, MWI_USDW_TOKEN, schemas, schema_count);
    }
    if (prim->display_name != NULL) {
        start_line(w, "displayName = ");
        put_quoted(&w->text, prim->display_name);
    }
    if (prim->instanceable) {
        start_line(w, "instanceable = true");
    }
    if (prim->reference != NULL) {
        start_line(w, "prepend references = ");
        put_path(&w->text, prim->reference);
    }
    w->depth--;
    start_line(w, ")");
}

static void open_prim(text_writer *w, const mwi_usdw_spec *spec) {
    mwi_text_char(&w->text, '\n');
    start_line(w, spec->prim.is_class ? "class " : "def ");
    mwi_text_format(&w->text, "%s \"%s\"", spec->prim.type_name, spec->name);
    put_prim_metadata(w, spec);
    start_line(w, "{");
    w->depth++;
    for (const mwi_usdw_spec *at = spec->first_child; at != NULL; at = at->next_sibling) {
        if (at->kind == MWI_USDW_ATTRIBUTE) {
            put_attribute(w, at);
        } else if (at->kind == MWI_USDW_RELATIONSHIP) {
            start_line(w, "rel ");
            mwi_text_put(&w->text, at->name);
            put_targets(w, &at->property);
        }
    }
}

static const mwi_usdw_spec *skip_properties(const mwi_usdw_spec *spec) {
    while (spec != NULL && spec->kind != MWI_USDW_PRIM) {
        spec = spec->next_sibling;
    }
    return spec;
}

static void put_header(mwi_text *text, const mwi_usdw_document *document) {
    mwi_text_format(text, "#usda 1.0\n(\n    defaultPrim = \"%s\"\n", document->root->name);
    mwi_text_put(text, "    metersPerUnit = 1\n    upAxis = \"Y\"\n");
    if (document->time_codes_per_second > 0) {
        mwi_text_put(text, "    startTimeCode = 0\n    endTimeCode = ");
        mwi_text_double(text, document->end_time_code);
        mwi_text_put(text, "\n    timeCodesPerSecond = ");
        mwi_text_double(text, document->time_codes_per_second);
        mwi_text_put(text, "\n    framesPerSecond = ");
        mwi_text_double(text, document->time_codes_per_second);
        mwi_text_char(text, '\n');
    }
    mwi_text_char(text, ')');
}

void mwi_usdw_write_text(const mwi_usdw_document *document, mwi_output *output) {
    text_writer w = {document, output, mwi_text_begin(output->job), 0};
    put_header(&w.text, document);
    for (const mwi_usdw_spec *prim = document->root; prim != NULL && mwi_ok(output->job);) {
        open_prim(&w, prim);
        const mwi_usdw_spec *next = skip_properties(prim->first_child);
        for (; next == NULL && prim->parent != NULL; prim = prim->parent) {
            w.depth--;
            start_line(&w, "}");
            next = skip_properties(prim->next_sibling);
        }
        prim = next;
    }
    mwi_text_char(&w.text, '\n');
    mwi_output_drain(output, &w.text);
    mwi_text_free(&w.text);
}
