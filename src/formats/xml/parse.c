/* Parses XML into a tree with expat. No entity can be declared, and no other file is opened. */
#include "formats/xml/xml.h"

#if MWI_WITH_XML

#include "base/platform/encodings.h"
#include "base/unicode.h"

#include <expat.h>
#include <inttypes.h>

typedef struct mwi_xml_parser {
    mwi_xml_document *doc;
    XML_Parser expat;
    size_t skipped_lines;
    mwi_xml *open;
    mwi_xml *closed; /* the last child of `open` so far */
    size_t depth;
    size_t row_depth; /* of open elements that are left out of the tree */
    mwi_text text;
} parser;

/* Expat passes its allocator no pointer of ours. This one is set only while its thread parses. */
static _Thread_local mwi_job *allocating_job;

static void *allocate(size_t size) {
    return mwi_alloc(allocating_job, size, 1);
}

static void *reallocate(void *block, size_t size) {
    return mwi_resize(allocating_job, block, size, 1);
}

static void release(void *block) {
    mwi_free(allocating_job->ctx, block);
}

static size_t current_line(const parser *p) {
    return p->skipped_lines + XML_GetCurrentLineNumber(p->expat);
}

size_t mwi_xml_current_line(const mwi_xml_document *doc) {
    return current_line(doc->parser);
}

static const char *local_name(const char *name) {
    const char *colon = strchr(name, ':');
    return colon != NULL ? colon + 1 : name;
}

static const char **copy_attributes(const mwi_xml_document *doc, const char **given) {
    size_t count = 0;
    while (given[count] != NULL) {
        count++;
    }
    const char **copy = mwi_arena_alloc(doc->job, doc->arena, count + 1, sizeof *copy);
    for (size_t i = 0; copy != NULL && i < count; i++) {
        copy[i] = mwi_arena_string(doc->job, doc->arena, given[i]);
    }
    return copy;
}

static mwi_xml *add_element(parser *p, const char *name, const char **attributes) {
    mwi_xml_document *doc = p->doc;
    mwi_xml *element = mwi_arena_alloc(doc->job, doc->arena, 1, sizeof *element);
    mwi_xml **entry = mwi_list_extend(doc->job, &doc->elements, 1, sizeof(mwi_xml *));
    if (element == NULL || entry == NULL) {
        return NULL;
    }
    *element = (mwi_xml){.name = mwi_arena_string(doc->job, doc->arena, local_name(name)),
                         .attributes = copy_attributes(doc, attributes),
                         .text = "",
                         .parent = p->open,
                         .line = current_line(p),
                         .order = (mw_index)doc->elements.count - 1};
    *entry = element;
    return mwi_ok(doc->job) && mwi_xml_index(doc, element) ? element : NULL;
}

static void check_depth(const parser *p, size_t depth) {
    mwi_job *job = p->doc->job;
    if (depth > job->ctx->opts.max_nesting) {
        mwi_xml_set_error(job, current_line(p), MW_ERROR_LIMIT,
                          "elements are nested deeper than the limit of %" PRIu64,
                          job->ctx->opts.max_nesting);
    }
}

/* The limit on nesting is for syntax, and a chain of nodes may be of any length. */
static bool check_limits(parser *p, const mwi_xml *element) {
    mwi_job *job = p->doc->job;
    p->depth += !mwi_xml_is(element, "node");
    check_depth(p, p->depth);
    if (element->order == MW_NONE - 1) {
        mwi_xml_set_error(job, element->line, MW_ERROR_LIMIT, "there are too many elements");
    }
    return mwi_xml_budget(job, element, 1, sizeof *element);
}

static bool take_row(parser *p, const char *name, const char **attributes) {
    const mwi_xml_document *doc = p->doc;
    if (doc->read_row == NULL || p->open == NULL || !mwi_ok(doc->job) ||
        (p->row_depth == 0 && !doc->read_row(doc->user, p->open, local_name(name), attributes))) {
        return false;
    }
    check_depth(p, p->depth + ++p->row_depth);
    return mwi_ok(doc->job);
}

static void open_element(void *user, const char *name, const char **attributes) {
    parser *p = user;
    if (take_row(p, name, attributes)) {
        return;
    }
    mwi_xml *element = mwi_ok(p->doc->job) ? add_element(p, name, attributes) : NULL;
    if (element == NULL || !check_limits(p, element)) {
        XML_StopParser(p->expat, XML_FALSE);
        return;
    }
    if (p->closed != NULL) {
        p->closed->next = element;
    } else if (p->open != NULL) {
        p->open->first_child = element;
    }
    p->open = element;
    p->closed = NULL;
    p->text.bytes.count = 0;
}

static void add_text(void *user, const char *text, int length) {
    parser *p = user;
    const char *end = text + length;
    if (p->closed != NULL || p->row_depth > 0 || !mwi_ok(p->doc->job)) {
        return;
    }
    if (p->text.bytes.count == 0) {
        while (text < end && mwi_xml_is_space(*text)) {
            text++;
        }
        if (text == end) {
            return;
        }
        p->open->text_line = current_line(p);
    }
    mwi_text_add(&p->text, text, (size_t)(end - text));
}

static void close_element(void *user, const char *name) {
    (void)name;
    parser *p = user;
    mwi_xml_document *doc = p->doc;
    if (p->row_depth > 0 || !mwi_ok(doc->job)) {
        p->row_depth -= p->row_depth > 0;
        return;
    }
    mwi_xml *element = p->open;
    size_t size = p->text.bytes.count;
    while (size > 0 && mwi_xml_is_space(p->text.bytes.items[size - 1])) {
        size--;
    }
    if (size > 0) {
        element->text = mwi_arena_text(doc->job, doc->arena, p->text.bytes.items, size);
        element->text_size = size;
    }
    element->end = (mw_index)doc->elements.count;
    p->depth -= !mwi_xml_is(element, "node");
    p->closed = element;
    p->open = element->parent;
    p->text.bytes.count = 0;
}

static void refuse_entities(const parser *p) {
    mwi_xml_set_error(p->doc->job, current_line(p), MW_ERROR_UNSUPPORTED,
                      "entities and other declarations of a DOCTYPE are not read: write their "
                      "values out");
    XML_StopParser(p->expat, XML_FALSE);
}

static void begin_doctype(void *user, const char *name, const char *system_id,
                          const char *public_id, int has_declarations) {
    (void)name;
    (void)system_id;
    (void)public_id;
    if (has_declarations) {
        refuse_entities(user);
    }
}

static void skip_entity(void *user, const char *name, int is_parameter) {
    (void)name;
    (void)is_parameter;
    refuse_entities(user);
}

static int decode_pair(void *converter, const char *bytes) {
    return mwi_os_encoding_decode(converter, bytes, 2);
}

static void close_converter(void *converter) {
    mwi_os_encoding_close(converter);
}

/* Expat knows UTF-8, UTF-16 and Latin-1, and asks here about others, such as windows-1252. */
static int describe_encoding(void *user, const char *name, XML_Encoding *encoding) {
    (void)user;
    mwi_os_encoding *converter = mwi_os_encoding_open(name);
    if (converter == NULL) {
        return XML_STATUS_ERROR;
    }
    *encoding =
        (XML_Encoding){.data = converter, .convert = decode_pair, .release = close_converter};
    for (int i = 0; i < 256; i++) {
        encoding->map[i] = i < 0x80 ? i : mwi_os_encoding_decode(converter, (char[]){(char)i}, 1);
    }
    return XML_STATUS_OK;
}

/* `rest` is the text from the fault onwards. Padding after the root element is allowed. */
static void report_fault(const parser *p, const char *rest, size_t size) {
    while (size > 0 && (uint8_t)rest[size - 1] <= ' ') {
        size--;
    }
    if (!mwi_ok(p->doc->job) || (size == 0 && p->open == NULL && p->closed != NULL)) {
        return;
    }
    const enum XML_Error code = XML_GetErrorCode(p->expat);
    const bool cut_short =
        size == 0 || code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN;
    if (cut_short && p->open != NULL) {
        mwi_xml_set_error(p->doc->job, current_line(p), MW_ERROR_MALFORMED,
                          "the file is cut short: it ends inside <%s>", p->open->name);
    } else {
        mwi_xml_set_error(p->doc->job, current_line(p), MW_ERROR_MALFORMED,
                          "the XML is damaged at column %zu: %s%s",
                          (size_t)XML_GetCurrentColumnNumber(p->expat) + 1, XML_ErrorString(code),
                          size > 0 && (uint8_t)rest[0] >= 0x80 && mwi_utf8_length(rest, size) == 0
                              ? "; save the file in the encoding that it declares"
                              : "");
    }
}

/* XML allows no blank lines before its declaration, but files have them. */
static void feed(parser *p, const char *text, size_t size) {
    const size_t chunk = (size_t)1 << 22;
    mwi_job *job = p->doc->job;
    size_t at = mwi_utf8_marks_size(text, size);
    while (at < size && mwi_xml_is_space(text[at])) {
        at++;
    }
    const size_t first = at;
    p->skipped_lines = mwi_line_number(text, size, at) - 1;
    for (bool last = false; !last && mwi_progress(job, "parsing", at, size + 1); at += chunk) {
        last = size - at <= chunk;
        if (XML_Parse(p->expat, text + at, (int)(last ? size - at : chunk), last) !=
            XML_STATUS_OK) {
            const size_t fault =
                first + mwi_min((size_t)XML_GetCurrentByteIndex(p->expat), size - first);
            report_fault(p, text + fault, size - fault);
            return;
        }
    }
}

/* A byte-order mark overrides the declaration, which editors leave as it was when they re-encode.
 */
bool mwi_xml_parse(mwi_xml_document *doc, mwi_slice file) {
    static const XML_Memory_Handling_Suite memory = {allocate, reallocate, release};
    const char *text = (const char *)file.data;
    const char *encoding =
        mwi_utf8_marks_size(text, file.size) > 0 ? "UTF-8" : mwi_utf16_encoding(file);
    doc->arena = mwi_arena_create(doc->job, NULL);
    if (doc->arena == NULL) {
        return false;
    }
    mwi_job *outer_job = allocating_job;
    allocating_job = doc->job;
    parser p = {.doc = doc,
                .expat = XML_ParserCreate_MM(encoding, &memory, NULL),
                .text = mwi_text_begin(doc->job)};
    if (p.expat != NULL) {
        XML_SetUserData(p.expat, &p);
        XML_SetElementHandler(p.expat, open_element, close_element);
        XML_SetCharacterDataHandler(p.expat, add_text);
        XML_SetStartDoctypeDeclHandler(p.expat, begin_doctype);
        XML_SetSkippedEntityHandler(p.expat, skip_entity);
        XML_SetUnknownEncodingHandler(p.expat, describe_encoding, NULL);
        doc->parser = &p;
        feed(&p, text, file.size);
        doc->parser = NULL;
        XML_ParserFree(p.expat);
    }
    allocating_job = outer_job;
    mwi_text_free(&p.text);
    return mwi_ok(doc->job);
}

#else

size_t mwi_xml_current_line(const mwi_xml_document *doc) {
    (void)doc;
    return 0;
}

bool mwi_xml_parse(mwi_xml_document *doc, mwi_slice file) {
    (void)file;
    return mwi_fail(
        doc->job, MW_ERROR_UNSUPPORTED,
        "Collada and 3MF are XML, and this build has no XML parser (MESHWRIGHT_XML is off)");
}

#endif
