/* Numbers in an element's text, and the tables of them that Collada calls sources. */
#ifndef MWI_FORMATS_COLLADA_VALUES_H
#define MWI_FORMATS_COLLADA_VALUES_H

#include "formats/xml/xml.h"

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
