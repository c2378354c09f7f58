/* Numbers to and from text: exact, fast, and the same in every locale. */
#ifndef MWI_BASE_NUMBER_H
#define MWI_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MWI_NUMBER_SIZE = 32 /* holds any number that is written here, and a NUL */
};

/* Reads a sign, digits with a point, and an exponent, and rounds to the nearest double, which may
 * be infinite. Returns the end of the number, or NULL if there is none at `text`. */
const char *mwi_read_double(const char *text, const char *end, double *value);

/* Reads decimal digits alone. NULL if there are none, or they do not fit. */
const char *mwi_read_unsigned(const char *text, const char *end, uint64_t *value);

/* The shortest text that reads back as the same double, in JSON's syntax when it is finite.
 * These return the end of what they wrote, and add no NUL. */
char *mwi_write_double(char *out, double value);
char *mwi_write_unsigned(char *out, uint64_t value);

/* For messages, since printf's "%g" follows the locale: mwi_show(x).text has six digits. */
typedef struct mwi_shown {
    char text[MWI_NUMBER_SIZE];
} mwi_shown;
mwi_shown mwi_show(double value);

static inline bool mwi_is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* The value of a hexadecimal digit, or -1. */
int mwi_hex_digit(char character);

#endif
