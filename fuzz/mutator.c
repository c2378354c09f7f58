/* libFuzzer's mutations mostly break a file's syntax. These keep it, and change what it says. */
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define COUNT(list) (sizeof(list) / sizeof *(list))

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

typedef struct input {
    uint8_t *data;
    size_t size;
    size_t room;
    uint64_t random;
} input;

static const double extremes[] = {
    0,          -1,           0.5,          255,      256,        65535, 65536,
    2147483647, 2147483648.0, 4294967295.0, 1e-7,     1e-20,      1e-44, 1e-160,
    5e-324,     1e5,          1e9,          1e19,     3e38,       -3e38, 1e39,
    1e160,      DBL_MAX,      -DBL_MAX,     HUGE_VAL, (double)NAN};

/* Knuth's generator for MMIX, whose high bits are the good ones. */
static size_t random_below(input *in, size_t limit) {
    in->random = in->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(in->random >> 33) % limit;
}

/* Half are small and whole, as indices, counts and kinds are. */
static double random_number(input *in) {
    const bool small = random_below(in, 2) == 0;
    return small ? (double)random_below(in, 9) : extremes[random_below(in, COUNT(extremes))];
}

static void replace(input *in, size_t start, size_t end, const void *bytes, size_t count) {
    const size_t size = in->size - (end - start) + count;
    if (end <= in->size && size <= in->room) {
        memmove(in->data + start + count, in->data + end, in->size - end);
        memcpy(in->data + start, bytes, count);
        in->size = size;
    }
}

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_in_number(uint8_t byte) {
    return is_digit(byte) || byte == '.' || byte == '-';
}

static void replace_written_number(input *in) {
    size_t end = random_below(in, in->size);
    while (end < in->size && !is_digit(in->data[end])) {
        end++;
    }
    size_t start = end;
    while (start > 0 && is_in_number(in->data[start - 1])) {
        start--;
    }
    while (end < in->size && is_in_number(in->data[end])) {
        end++;
    }
    char text[32];
    const int length = snprintf(text, sizeof text, "%.10g", random_number(in));
    replace(in, start, end, text, (size_t)length);
}

static void overwrite_binary_number(input *in) {
    const size_t start = random_below(in, in->size);
    const double wide = random_number(in);
    const float narrow = (float)wide;
    if (random_below(in, 2) == 0) {
        replace(in, start, start + sizeof wide, &wide, sizeof wide);
    } else {
        replace(in, start, start + sizeof narrow, &narrow, sizeof narrow);
    }
}

/* The first bytes are a header, or the choice of operations. */
static void change_early_byte(input *in) {
    const size_t place = random_below(in, in->size < 24 ? in->size : 24);
    in->data[place] = (uint8_t)random_below(in, 256);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    input in = {data, size, room, seed};
    const size_t choice = random_below(&in, 10);
    if (size == 0 || size > room || choice < 5) {
        return LLVMFuzzerMutate(data, size, room);
    }
    if (choice < 8) {
        replace_written_number(&in);
    } else if (choice < 9) {
        overwrite_binary_number(&in);
    } else {
        change_early_byte(&in);
    }
    return in.size;
}
