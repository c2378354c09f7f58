/* Decimal text to double, in three tiers: one exact multiplication (Clinger, 1990), a 128-bit
 * product (Lemire, "Number Parsing at a Gigabyte per Second", 2021), and the C library for the few
 * numbers that lie too near the middle between two doubles for the product to tell. */
#include "base/number.h"
#include "base/powers_of_ten.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIGITS_IN_64_BITS = 19,
    DIGITS_THAT_MATTER = 770, /* a double, or a tie between two, has at most 768 */
    HUGE_EXPONENT = 1000000000
};

/* The number is digits × 10^exponent, when there are few enough for `digits` to hold. */
typedef struct decimal {
    uint64_t digits;
    int64_t exponent;
    size_t digit_count;
    const char *first; /* the digits and the point, in the text */
    const char *last;
} decimal;

/* An "e" with no digits after it is not part of the number. */
static const char *read_exponent(const char *mark, const char *end, int64_t *exponent) {
    if (mark == end || (*mark != 'e' && *mark != 'E')) {
        return mark;
    }
    const char *at = mark + 1;
    const bool negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    if (at == end || !mwi_is_digit(*at)) {
        return mark;
    }
    int64_t amount = 0;
    for (; at < end && mwi_is_digit(*at); at++) {
        amount = amount < HUGE_EXPONENT ? amount * 10 + (*at - '0') : amount;
    }
    *exponent += negative ? -amount : amount;
    return at;
}

static bool clinger_fast_path(uint64_t digits, int64_t exponent, double *value) {
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (digits > UINT64_C(1) << 53 || exponent < -22 || exponent > 22) {
        return false;
    }
    *value = exponent < 0 ? (double)digits / exact[-exponent] : (double)digits * exact[exponent];
    return true;
}

static bool eisel_lemire(uint64_t digits, int64_t exponent, double *value) {
    if (digits == 0 || exponent < MWI_LOWEST_POWER || exponent > MWI_HIGHEST_POWER) {
        return false;
    }
    const uint64_t *power = mwi_powers_of_ten[exponent - MWI_LOWEST_POWER];
    const int zeros = __builtin_clzll(digits);
    const uint64_t scaled = digits << zeros;
    const mwi_u128 product =
        mwi_multiply_add(scaled, power[0], mwi_multiply_add(scaled, power[1], 0).high);

    /* The true product is at most 2 above this one. Rounding is safe unless a tie lies there. */
    const int spare_bits = 10 + (int)(product.high >> 63); /* and the whole low half */
    const uint64_t half = UINT64_C(1) << (spare_bits - 1);
    const uint64_t rest = product.high & (2 * half - 1);
    const bool near_tie =
        rest == half ? product.low == 0 : rest == half - 1 && product.low >= UINT64_MAX - 1;
    const int biased = mwi_log2_of_power_of_ten((int)exponent) - zeros + spare_bits + 1076;
    if (near_tie || biased < 1 || biased > 2046) {
        return false;
    }
    const uint64_t significand = (product.high >> spare_bits) + (rest >= half);
    const uint64_t bits = ((uint64_t)(biased - 1) << 52) + significand;
    memcpy(value, &bits, sizeof bits);
    return true;
}

/* Copies the significant digits, up to `room` and then a 1 that stands for any others that are not
 * zero. Returns how many it wrote, and adjusts the exponent to match. */
static size_t gather_digits(const decimal *number, size_t room, char *out, int64_t *exponent) {
    size_t count = 0;
    bool inexact = false;
    *exponent = number->exponent;
    for (const char *at = number->first; at < number->last; at++) {
        if (*at == '.' || (count == 0 && *at == '0')) {
            continue;
        }
        if (count < room) {
            out[count++] = *at;
        } else {
            inexact |= *at != '0';
            ++*exponent;
        }
    }
    if (inexact) {
        out[count++] = '1';
        --*exponent;
    }
    return count;
}

/* A long number lies between its first 19 digits and those plus one. If both round to the same
 * double, that is the result. */
static bool convert_truncated(const decimal *number, double *value) {
    char text[DIGITS_IN_64_BITS + 1];
    int64_t exponent = 0;
    const size_t count = gather_digits(number, DIGITS_IN_64_BITS, text, &exponent);
    const bool inexact = count > DIGITS_IN_64_BITS;
    uint64_t digits = 0;
    mwi_append_few_digits(text, text + count - inexact, &digits);
    double above = 0;
    return eisel_lemire(digits, exponent + inexact, value) &&
           eisel_lemire(digits + inexact, exponent + inexact, &above) && above == *value;
}

/* With no decimal point in the text, strtod has nothing that depends on the locale. */
static double convert_with_strtod(const decimal *number) {
    char text[DIGITS_THAT_MATTER + MWI_NUMBER_SIZE];
    int64_t exponent = 0;
    const size_t count = gather_digits(number, DIGITS_THAT_MATTER, text, &exponent);
    snprintf(text + count, sizeof text - count, "e%lld", (long long)exponent);
    return count > 0 ? strtod(text, NULL) : 0.0;
}

static double to_double(const decimal *number) {
    double value = 0;
    const bool found = number->digit_count > DIGITS_IN_64_BITS
                           ? convert_truncated(number, &value)
                           : clinger_fast_path(number->digits, number->exponent, &value) ||
                                 eisel_lemire(number->digits, number->exponent, &value);
    return found ? value : convert_with_strtod(number);
}

const char *mwi_read_double(const char *text, const char *end, double *value) {
    const bool negative = text < end && *text == '-';
    decimal number = {.first = text + (text < end && (*text == '-' || *text == '+'))};
    const char *at = mwi_append_few_digits(number.first, end, &number.digits);
    number.digit_count = (size_t)(at - number.first);
    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = mwi_append_digits(fraction, end, &number.digits);
        number.digit_count += (size_t)(at - fraction);
        number.exponent = fraction - at;
    }
    if (number.digit_count == 0) {
        return NULL;
    }
    number.last = at;
    at = read_exponent(at, end, &number.exponent);
    const double magnitude = to_double(&number);
    *value = negative ? -magnitude : magnitude;
    return at;
}

const char *mwi_read_unsigned(const char *text, const char *end, uint64_t *value) {
    const char *at = text;
    uint64_t sum = 0;
    for (; at < end && mwi_is_digit(*at); at++) {
        if (__builtin_mul_overflow(sum, 10U, &sum) ||
            __builtin_add_overflow(sum, (unsigned)(*at - '0'), &sum)) {
            return NULL;
        }
    }
    *value = sum;
    return at > text ? at : NULL;
}

int mwi_hex_digit(char character) {
    const int letter = (character | 0x20) - 'a';
    if (mwi_is_digit(character)) {
        return character - '0';
    }
    return letter >= 0 && letter < 6 ? letter + 10 : -1;
}
