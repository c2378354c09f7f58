/* An XML file as a tree of elements, which can be found by their ids. */
#ifndef MWI_FORMATS_COLLADA_XML_H
#define MWI_FORMATS_COLLADA_XML_H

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

typedef struct mwi_xml_document {
    mwi_job *job;
    mwi_arena *arena;
    MWI_LIST(mwi_xml *) elements; /* the root first */
    mwi_map by_id;
} mwi_xml_document;

/* Fills a document that has only its job. Free it even on failure. */
bool mwi_xml_parse(mwi_xml_document *doc, mwi_slice file);
void mwi_xml_free(mwi_xml_document *doc);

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

/* Numbers in an element's text, and the tables of them that Collada calls sources. */

typedef MWI_LIST(uint32_t) mwi_dae_indices;

/* Reads up to `most` numbers, which must be finite, and returns how many the element has. It may
 * be NULL. */
size_t mwi_dae_numbers(mwi_job *job, const mwi_xml *element, double *out, size_t most);

/* An element's first number, or one in an attribute. */
double mwi_dae_number(mwi_job *job, const mwi_xml *element, double fallback);
double mwi_dae_number_in(mwi_job *job, const mwi_xml *element, const char *name, double fallback);
size_t mwi_dae_whole_in(mwi_job *job, const mwi_xml *element, const char *name, uint32_t fallback);

/* Adds an element's whole numbers to a list. A negative one becomes MW_NONE. */
bool mwi_dae_read_indices(mwi_job *job, const mwi_xml *element, mwi_dae_indices *list);

/* A <source> as its accessor shows it: `count` rows of `width` numbers, or of one name. */
typedef struct mwi_dae_table {
    const mwi_xml *element;
    const double *numbers; /* not always finite; NULL when it has names */
    const char **names;
    size_t count;
    size_t width;
} mwi_dae_table;

/* The table that an <input> names, which lasts as long as the document. NULL if `input` is, and on
 * failure. A table of the other kind, numbers or names, is a failure. */
const mwi_dae_table *mwi_dae_numbers_of(mwi_xml_document *doc, const mwi_xml *input);
const mwi_dae_table *mwi_dae_names_of(mwi_xml_document *doc, const mwi_xml *input);

/* A table's numbers in rows of another width up to 4, cut or filled with zeros. */
const double *mwi_dae_rows(mwi_xml_document *doc, const mwi_dae_table *table, size_t width);

/* Fails the job unless all of a table's numbers are finite. */
bool mwi_dae_check_finite(mwi_job *job, const mwi_dae_table *table);

static inline mwi_xml *mwi_dae_input(const mwi_xml *element, const char *semantic) {
    return mwi_xml_child_with(element, "input", "semantic", semantic);
}

static inline mwi_xml *mwi_dae_common(const mwi_xml *element) {
    return mwi_xml_child(element, "technique_common");
}

#endif
