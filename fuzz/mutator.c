/* libFuzzer's mutations mostly break a file's syntax. These keep it, and change what it says. */
#include <ctype.h>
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

typedef struct span {
    size_t start;
    size_t end;
} span;

static int is_in_number(int byte) {
    return isdigit(byte) || byte == '.' || byte == '-';
}

static int is_in_word(int byte) {
    return isalnum(byte) || byte == '_' || byte == '-';
}

/* The run of bytes that `belongs` accepts, round the next that `marks` does. It may be empty. */
static span random_token(input *in, int (*marks)(int), int (*belongs)(int)) {
    size_t end = random_below(in, in->size);
    while (end < in->size && !marks(in->data[end])) {
        end++;
    }
    size_t start = end;
    while (start > 0 && belongs(in->data[start - 1])) {
        start--;
    }
    while (end < in->size && belongs(in->data[end])) {
        end++;
    }
    return (span){start, end};
}

/* This makes references point at other things, and puts keys where they do not belong. */
static void repeat_word(input *in) {
    const span from = random_token(in, isalpha, is_in_word);
    const span to = random_token(in, isalpha, is_in_word);
    char word[64];
    const size_t length = from.end - from.start;
    if (length <= sizeof word) {
        memcpy(word, in->data + from.start, length);
        replace(in, to.start, to.end, word, length);
    }
}

static void replace_written_number(input *in) {
    const span old = random_token(in, isdigit, is_in_number);
    char text[32];
    const int length = snprintf(text, sizeof text, "%.10g", random_number(in));
    replace(in, old.start, old.end, text, (size_t)length);
}

/* A glTF's buffer ends the input, so its floats lie at multiples of 4 from there. */
static void overwrite_binary_number(input *in) {
    size_t start = random_below(in, in->size);
    if (random_below(in, 2) == 0) {
        start += (in->size - start) % 4;
    }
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
    if (size == 0 || size > room || random_below(&in, 3) == 0) {
        return LLVMFuzzerMutate(data, size, room);
    }
    static void (*const mutations[])(input *) = {replace_written_number,  replace_written_number,
                                                 replace_written_number,  overwrite_binary_number,
                                                 overwrite_binary_number, repeat_word,
                                                 change_early_byte};
    mutations[random_below(&in, COUNT(mutations))](&in);
    return in.size;
}
