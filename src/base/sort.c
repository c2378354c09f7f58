#include "base/sort.h"

#include <stdlib.h>

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    BATCH = 8,
    SHORT_LIST = 48
};

static void insertion_sort(uint64_t *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const uint64_t item = items[i];
        size_t at = i;
        for (; at > 0 && mwi_key_of(items[at - 1]) > mwi_key_of(item); at--) {
            items[at] = items[at - 1];
        }
        items[at] = item;
    }
}

static inline void count_digits(const uint64_t *items, size_t count, int shift, size_t *sizes) {
    size_t digits[BATCH];
    for (size_t i = 0; i < count; i++) {
        digits[i] = items[i] >> shift & (DIGITS - 1);
    }
    for (size_t i = 0; i < count; i++) {
        sizes[digits[i]]++;
    }
}

static inline void place_items(const uint64_t *items, size_t count, int shift, size_t *places,
                               uint64_t *to) {
    size_t at[BATCH];
    for (size_t i = 0; i < count; i++) {
        at[i] = items[i] >> shift & (DIGITS - 1);
    }
    for (size_t i = 0; i < count; i++) {
        at[i] = places[at[i]]++;
    }
    for (size_t i = 0; i < count; i++) {
        to[at[i]] = items[i];
    }
}

/* A batch is read before any of it is written: where speculative store bypass is off, as on many
 * virtual machines, a load waits for the addresses of all earlier stores. */
static void sort_by_digit(const uint64_t *from, uint64_t *to, size_t count, int shift) {
    size_t places[DIGITS] = {0};
    const size_t whole = count - count % BATCH;
    for (size_t i = 0; i < whole; i += BATCH) {
        count_digits(from + i, BATCH, shift, places);
    }
    count_digits(from + whole, count % BATCH, shift, places);
    for (size_t digit = 0, start = 0; digit < DIGITS; digit++) {
        const size_t size = places[digit];
        places[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < whole; i += BATCH) {
        place_items(from + i, BATCH, shift, places, to);
    }
    place_items(from + whole, count % BATCH, shift, places, to);
}

void mwi_sort_keyed(uint64_t *items, uint64_t *spare, size_t count) {
    if (count <= SHORT_LIST) {
        insertion_sort(items, count);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        differing |= items[i] ^ items[0];
    }
    uint64_t *from = items;
    for (int shift = 32; shift < 64; shift += DIGIT_BITS) {
        if ((differing >> shift & (DIGITS - 1)) != 0) {
            uint64_t *to = from == items ? spare : items;
            sort_by_digit(from, to, count, shift);
            from = to;
        }
    }
    if (from != items) {
        memcpy(items, from, count * sizeof *items);
    }
}

static int compare_doubles(const void *a, const void *b) {
    const double first = *(const double *)a;
    const double second = *(const double *)b;
    return (first > second) - (first < second);
}

void mwi_sort_doubles(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
}
