/* Numbers in text, as exporters write them. */
#include "base/number.h"
#include "base/unicode.h"
#include "formats/collada/values.h"

#include <math.h>

typedef struct cursor {
    mwi_job *job;
    const mwi_xml *element;
    const char *at;
    const char *end;
    bool in_attribute;
} cursor;

static cursor text_of(mwi_job *job, const mwi_xml *element) {
    const char *text = mwi_xml_text(element);
    return (cursor){job, element, text, text + (element != NULL ? element->text_size : 0), false};
}

static inline bool find_word(cursor *c) {
    while (c->at < c->end && mwi_xml_is_space(*c->at)) {
        c->at++;
    }
    return c->at < c->end;
}

static inline bool ends_word(const cursor *c, const char *end) {
    return end != NULL && (end == c->end || mwi_xml_is_space(*end));
}

static size_t word_length(const cursor *c) {
    return strcspn(c->at, " \n\t\r");
}

static bool refuse_word(const cursor *c, const char *wanted) {
    const mwi_xml *element = c->element;
    size_t line = element->line;
    if (!c->in_attribute) {
        const size_t offset = (size_t)(c->at - element->text);
        line = element->text_line + mwi_line_number(element->text, element->text_size, offset) - 1;
    }
    const size_t length = word_length(c);
    const bool has_comma = memchr(c->at, ',', length) != NULL;
    mwi_xml_set_error(c->job, line, MW_ERROR_MALFORMED, "\"%s\" in <%s> is not %s%s",
                      mwi_excerpt_of(c->at, length).text, element->name, wanted,
                      has_comma ? ": it has a comma, and only spaces may part numbers" : "");
    return false;
}

/* XML's NaN and INF, C's nan and inf, and Visual C's 1.#IND and its kin. */
static bool is_not_finite(const char *word, size_t length) {
    const size_t sign = word[0] == '-' || word[0] == '+';
    return length >= sign + 3 &&
           (mwi_equal_ignoring_case(word + sign, "nan", 3) ||
            mwi_equal_ignoring_case(word + sign, "inf", 3) || mwi_starts_with(word + sign, "1.#") ||
            mwi_starts_with(word + sign, "1,#"));
}

/* Spaces part the numbers, so one comma between digits can only be a decimal comma. */
static bool read_with_comma(const cursor *c, size_t length, double *value) {
    char word[64] = "";
    memcpy(word, c->at, mwi_min(length, sizeof word - 1));
    char *comma = strchr(word, ',');
    if (length >= sizeof word || comma == NULL || !mwi_is_digit(comma[1])) {
        return false;
    }
    *comma = '.';
    return mwi_read_double(word, word + length, value) == word + length;
}

static bool read_odd_number(cursor *c, double *value) {
    const size_t length = word_length(c);
    if (is_not_finite(c->at, length)) {
        *value = (double)NAN;
    } else if (read_with_comma(c, length, value)) {
        mwi_xml_warn(c->job, c->element, "value-mended", "a decimal comma was read as a point");
    } else {
        return refuse_word(c, "a number");
    }
    c->at += length;
    return true;
}

static inline bool read_number(cursor *c, double *value) {
    const char *end = mwi_read_double(c->at, c->end, value);
    if (!ends_word(c, end)) {
        return read_odd_number(c, value);
    }
    c->at = end;
    return true;
}

static size_t read_finite(cursor c, double *out, size_t most) {
    size_t count = 0;
    for (; find_word(&c); count++) {
        const cursor before = c;
        double value = 0;
        if (!read_number(&c, &value) ||
            !(isfinite(value) || refuse_word(&before, "a finite number"))) {
            return 0;
        }
        if (count < most) {
            out[count] = value;
        }
    }
    return count;
}

size_t mwi_dae_numbers(mwi_job *job, const mwi_xml *element, double *out, size_t most) {
    return element != NULL ? read_finite(text_of(job, element), out, most) : 0;
}

double mwi_dae_number(mwi_job *job, const mwi_xml *element, double fallback) {
    mwi_dae_numbers(job, element, &fallback, 1);
    return fallback;
}

double mwi_dae_number_in(mwi_job *job, const mwi_xml *element, const char *name, double fallback) {
    const char *text = mwi_xml_attribute(element, name);
    if (text != NULL) {
        read_finite((cursor){job, element, text, text + strlen(text), true}, &fallback, 1);
    }
    return fallback;
}

uint32_t mwi_dae_whole_in(mwi_job *job, const mwi_xml *element, const char *name,
                          uint32_t fallback) {
    const double value = mwi_dae_number_in(job, element, name, fallback);
    if (value < 0 || value > UINT32_MAX || value != floor(value)) {
        mwi_xml_set_error(job, element->line, MW_ERROR_MALFORMED,
                          "the %s of <%s> is %s, and must be a whole number from 0 to 2^32 - 1",
                          name, element->name, mwi_show(value).text);
        return fallback;
    }
    return (uint32_t)value;
}

size_t mwi_dae_count_words(const mwi_xml *element) {
    const uint8_t *text = (const uint8_t *)element->text;
    size_t count = element->text_size > 0;
    for (size_t i = 1; i < element->text_size; i++) {
        count += (size_t)(text[i - 1] <= ' ') & (size_t)(text[i] > ' ');
    }
    return count;
}

bool mwi_dae_read_array(mwi_job *job, const mwi_xml *element, double *out, size_t count) {
    cursor c = text_of(job, element);
    bool sound = true;
    for (size_t i = 0; sound && i < count && find_word(&c); i++) {
        sound = read_number(&c, &out[i]);
    }
    return sound;
}

bool mwi_dae_read_indices(mwi_job *job, const mwi_xml *element, mwi_dae_indices *list) {
    if (element == NULL) {
        return true;
    }
    const size_t count = mwi_dae_count_words(element);
    if (list->count + count >= UINT32_MAX) {
        mwi_xml_set_error(job, element->line, MW_ERROR_LIMIT, "there are too many indices");
    }
    if (!mwi_xml_budget(job, element, count, sizeof(uint32_t)) || !MWI_RESERVE(job, list, count)) {
        return false;
    }
    for (cursor c = text_of(job, element); find_word(&c);) {
        const bool negative = *c.at == '-';
        uint64_t value = 0;
        const char *end = mwi_read_unsigned(c.at + (negative || *c.at == '+'), c.end, &value);
        if (!ends_word(&c, end)) {
            return refuse_word(&c, "a whole number");
        }
        list->items[list->count++] = negative || value > MW_NONE ? MW_NONE : (uint32_t)value;
        c.at = end;
    }
    return true;
}
