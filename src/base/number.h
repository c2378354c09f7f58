/* Numbers to and from text: exact, fast, and the same in every locale. */
#ifndef MWI_BASE_NUMBER_H
#define MWI_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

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

/* The number with the fewest digits that is the same float as `value`, which must be one. */
double mwi_shorten_float(double value);

/* For messages, since printf's "%g" follows the locale: mwi_show(x).text has six digits. */
typedef struct mwi_shown {
    char text[MWI_NUMBER_SIZE];
} mwi_shown;
mwi_shown mwi_show(double value);

static inline bool mwi_is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* Appends the decimal digits at `at` to `sum`, which may wrap, and returns their end. */
static inline const char *mwi_append_few_digits(const char *at, const char *end, uint64_t *sum) {
    uint64_t total = *sum;
    for (; at < end && mwi_is_digit(*at); at++) {
        total = total * 10 + (uint64_t)(*at - '0');
    }
    *sum = total;
    return at;
}

/* The same for a longer run. Up to seven digits are taken in one step, as the bytes of a word:
 * pairs are joined, then fours, then the halves. */
static inline const char *mwi_append_digits(const char *at, const char *end, uint64_t *sum) {
    static const uint32_t tens[8] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t word = 0;
    if (end - at >= 8) {
        memcpy(&word, at, sizeof word);
        word ^= '0' * ones;
        const uint64_t others = ((word + 0x76 * ones) | word) & 0x80 * ones;
        const int count = __builtin_ctzll(others | UINT64_C(1) << 63) / 8;
        word = word << 8 << (56 - 8 * count);
        word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
        word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
        *sum = *sum * tens[count] + (uint32_t)(word * 10000 + (word >> 32));
        at += count;
    }
    return mwi_append_few_digits(at, end, sum);
}

/* The value of a hexadecimal digit, or -1. */
int mwi_hex_digit(char character);

#endif
