/* Double to the shortest decimal that reads back the same, by the method of Giulietti, "The
 * Schubfach way to render doubles", 2020: scale the interval that rounds to the double so that it
 * holds at least one whole number and at most one multiple of ten, and pick among those. */
#include "base/number.h"
#include "base/powers_of_ten.h"

#include <math.h>
#include <string.h>

typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

/* The top 64 bits of value × 10^power, made odd when any were lost, so comparisons stay exact. */
static uint64_t scale_to_odd(uint64_t value, int power) {
    const uint64_t *entry = mwi_powers_of_ten[power - MWI_LOWEST_POWER];
    const bool cut_off = power < 0 || power > MWI_HIGHEST_EXACT_POWER;
    const mwi_u128 low = mwi_multiply_add(value, entry[1], cut_off ? value : 0);
    const mwi_u128 product = mwi_multiply_add(value, entry[0], low.high);
    return product.high | (product.low > 1);
}

/* The bounds and the exact value are in units of a quarter of the last digit. */
static decimal choose_digits(uint64_t lowest, uint64_t exact, uint64_t highest, int exponent) {
    const uint64_t below = exact / 4;
    const uint64_t tens = below / 10;
    const bool ten_below_fits = 40 * tens >= lowest;
    const bool ten_above_fits = 40 * (tens + 1) <= highest;
    if (below >= 10 && ten_below_fits != ten_above_fits) {
        return (decimal){tens + ten_above_fits, exponent + 1};
    }
    const bool below_fits = 4 * below >= lowest;
    const bool above_fits = 4 * (below + 1) <= highest;
    if (below_fits != above_fits) {
        return (decimal){below + above_fits, exponent};
    }
    const uint64_t middle = 4 * below + 2;
    const bool round_up = exact > middle || (exact == middle && below % 2 == 1);
    return (decimal){below + round_up, exponent};
}

static decimal shortest_decimal(double magnitude) {
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    const uint64_t hidden_bit = UINT64_C(1) << 52;
    const uint64_t fraction = bits & (hidden_bit - 1);
    const int biased = (int)(bits >> 52);
    const uint64_t significand = biased > 0 ? fraction | hidden_bit : fraction;
    const int binary_exponent = (biased > 0 ? biased : 1) - 1075;

    /* Just above a power of two, the double below is half as far away as the one above. */
    const bool asymmetric = fraction == 0 && biased > 1;
    const int exponent = (binary_exponent * 1262611 - (asymmetric ? 524031 : 0)) >> 22;
    const int shift = binary_exponent + mwi_log2_of_power_of_ten(-exponent) + 1;

    /* Ties round to even, so the interval of an odd significand is open at both ends. */
    const uint64_t open = significand % 2;
    const uint64_t lowest = scale_to_odd((4 * significand - 2 + asymmetric) << shift, -exponent);
    const uint64_t exact = scale_to_odd(4 * significand << shift, -exponent);
    const uint64_t highest = scale_to_odd((4 * significand + 2) << shift, -exponent);
    return choose_digits(lowest + open, exact, highest - open, exponent);
}

static decimal without_trailing_zeros(decimal number) {
    while (number.digits % 10000 == 0) {
        number = (decimal){number.digits / 10000, number.exponent + 4};
    }
    while (number.digits % 10 == 0) {
        number = (decimal){number.digits / 10, number.exponent + 1};
    }
    return number;
}

static int count_digits(uint64_t value) {
    int count = 1;
    for (; value >= 10000; value /= 10000) {
        count += 4;
    }
    return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

char *mwi_write_unsigned(char *out, uint64_t value) {
    char *end = out + count_digits(value);
    char *at = end;
    for (; value >= 100; value /= 100) {
        const unsigned pair = (unsigned)(value % 100);
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    *--at = (char)('0' + value % 10);
    if (value >= 10) {
        *--at = (char)('0' + value / 10);
    }
    return end;
}

static char *write_zeros(char *out, int count) {
    memset(out, '0', (size_t)count);
    return out + count;
}

/* Writes the digits with a point after the first `whole` of them. */
static char *write_with_point(char *out, uint64_t digits, int whole) {
    char *end = mwi_write_unsigned(out + 1, digits);
    memmove(out, out + 1, (size_t)whole);
    out[whole] = '.';
    return end;
}

static char *write_scientific(char *out, uint64_t digits, int exponent) {
    out = digits < 10 ? mwi_write_unsigned(out, digits) : write_with_point(out, digits, 1);
    *out++ = 'e';
    if (exponent < 0) {
        *out++ = '-';
    }
    return mwi_write_unsigned(out, (uint64_t)(exponent < 0 ? -exponent : exponent));
}

static char *write_decimal(char *out, decimal number) {
    number = without_trailing_zeros(number);
    const int whole = count_digits(number.digits) + number.exponent;
    if (whole > 16 || whole < -4) {
        return write_scientific(out, number.digits, whole - 1);
    }
    if (number.exponent >= 0) {
        return write_zeros(mwi_write_unsigned(out, number.digits), number.exponent);
    }
    if (whole > 0) {
        return write_with_point(out, number.digits, whole);
    }
    *out++ = '0';
    *out++ = '.';
    return mwi_write_unsigned(write_zeros(out, -whole), number.digits);
}

static char *write_word(char *out, const char *word) {
    while (*word != '\0') {
        *out++ = *word++;
    }
    return out;
}

char *mwi_write_double(char *out, double value) {
    if (isnan(value)) {
        return write_word(out, "NaN");
    }
    if (signbit(value)) {
        *out++ = '-';
    }
    if (isinf(value)) {
        return write_word(out, "Infinity");
    }
    if (value == 0) {
        /* Many JSON readers take "-0" for the integer, and lose its sign. */
        return write_word(out, signbit(value) ? "0.0" : "0");
    }
    return write_decimal(out, shortest_decimal(fabs(value)));
}

double mwi_shorten_float(double value) {
    if (!isfinite(value) || value == 0) {
        return value;
    }
    const decimal exact = shortest_decimal(fabs(value));
    double shortest = value;
    uint64_t unit = 10;
    for (int dropped = 1; unit <= exact.digits; dropped++, unit *= 10) {
        const decimal rounded = {(exact.digits + unit / 2) / unit, exact.exponent + dropped};
        if (rounded.digits >= 1000000000) {
            continue; /* nine digits are always enough */
        }
        char text[MWI_NUMBER_SIZE];
        double read = 0;
        mwi_read_double(text, write_decimal(text, rounded), &read);
        if ((float)read != (float)fabs(value)) {
            break;
        }
        shortest = copysign(read, value);
    }
    return shortest;
}

mwi_shown mwi_show(double value) {
    mwi_shown shown = {{0}};
    if (!isfinite(value) || value == 0) {
        mwi_write_double(shown.text, value + 0.0);
        return shown;
    }
    decimal number = shortest_decimal(fabs(value));

    /* Digits before the point are kept, so that survey coordinates still show whole metres. */
    uint64_t dropped = 0;
    while (number.digits >= 1000000 && (number.exponent < 0 || fabs(value) >= 1e15)) {
        dropped = number.digits % 10;
        number = (decimal){number.digits / 10, number.exponent + 1};
    }
    number.digits += dropped >= 5;
    shown.text[0] = '-';
    write_decimal(shown.text + (value < 0), number);
    return shown;
}
