/* An XML file as a tree of elements, which can be found by their ids. */
#ifndef MWI_FORMATS_XML_XML_H
#define MWI_FORMATS_XML_XML_H

#include "base/arena.h"
#include "base/blob.h"
#include "base/map.h"
#include "base/text.h"

typedef struct mwi_xml mwi_xml;

struct mwi_xml {
    const char *name;        /* without a namespace prefix */
    const char **attributes; /* names and values in turn, and then NULL */
    const char *text;        /* trimmed; empty when there are children */
    size_t text_size;
    mwi_xml *parent;
    mwi_xml *first_child;
    mwi_xml *next;
    size_t line;
    size_t text_line;
    mw_index order; /* in the document; its descendants are those from here up to `end` */
    mw_index end;
    void *made; /* what the importer has made of it, so that nothing is read twice */
};

/* Takes an element as it is parsed, so that long lists need no tree. If it returns true, the
 * element and all in it are left out of the tree. It may fail the job. */
typedef bool mwi_xml_row_reader(void *user, mwi_xml *parent, const char *name,
                                const char **attributes);

typedef struct mwi_xml_document {
    mwi_job *job;
    mwi_xml_row_reader *read_row; /* may be NULL */
    void *user;
    const struct mwi_xml_parser *parser; /* while it is being parsed */
    mwi_arena *arena;
    MWI_LIST(mwi_xml *) elements; /* the root first */
    mwi_map by_id;
} mwi_xml_document;

/* Fills a document that has only its job, and any row reader. Free it even on failure. */
bool mwi_xml_parse(mwi_xml_document *doc, mwi_slice file);
void mwi_xml_free(mwi_xml_document *doc);

/* The line that a row reader is called for. Finding it is slow. */
size_t mwi_xml_current_line(const mwi_xml_document *doc);

/* Makes an element findable by its id, if it has one. The first with an id keeps it. */
bool mwi_xml_index(mwi_xml_document *doc, const mwi_xml *element);

/* The element of this name that "#id" or "id" stands for. Exporters repeat ids, so a child of
 * `near`, which may be NULL, comes first. */
mwi_xml *mwi_xml_find(const mwi_xml_document *doc, const char *name, const char *url,
                      const mwi_xml *near);

/* All of these accept NULL, and give NULL or empty text when there is no such thing. */
const char *mwi_xml_attribute(const mwi_xml *element, const char *name);
mwi_xml *mwi_xml_child(const mwi_xml *element, const char *name);
mwi_xml *mwi_xml_child_with(const mwi_xml *element, const char *name, const char *attribute,
                            const char *value);
mwi_xml *mwi_xml_descendant(const mwi_xml_document *doc, const mwi_xml *element, const char *name);

/* The first with this name, of `element` and the siblings after it. */
mwi_xml *mwi_xml_seek(mwi_xml *element, const char *name);

#define MWI_XML_EACH(child, element, name)                                                         \
    for (mwi_xml *child = mwi_xml_child(element, name); child != NULL;                             \
         child = mwi_xml_seek(child->next, name))

static inline const char *mwi_xml_text(const mwi_xml *element) {
    return element != NULL ? element->text : "";
}

static inline bool mwi_xml_is(const mwi_xml *element, const char *name) {
    return element != NULL && strcmp(element->name, name) == 0;
}

static inline bool mwi_xml_has(const mwi_xml *element, const char *attribute, const char *value) {
    return value != NULL && mwi_same_string(mwi_xml_attribute(element, attribute), value);
}

static inline bool mwi_xml_is_space(char character) {
    return character == ' ' || character == '\n' || character == '\t' || character == '\r';
}

/* Errors and warnings that name a line. */
void mwi_xml_set_error(mwi_job *job, size_t line, mw_status status, const char *format, ...)
    MWI_PRINTF(4, 5);
void mwi_xml_warn(mwi_job *job, const mwi_xml *element, const char *code, const char *format, ...)
    MWI_PRINTF(4, 5);

#define mwi_xml_fail(job, element, ...)                                                            \
    (mwi_xml_set_error(job, (element)->line, MW_ERROR_MALFORMED, __VA_ARGS__), mwi_false())

/* Counts what an element expands into against the context's limit, and fails the job past it. */
bool mwi_xml_budget(mwi_job *job, const mwi_xml *element, size_t count, size_t size);

#endif
