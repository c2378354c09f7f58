#include "base/glob.h"

#include <stdint.h>
#include <string.h>

/* A character's bytes as one number, which keeps the order of code points. */
static uint32_t take_character(const char **text) {
    uint32_t bytes = (unsigned char)*(*text)++;
    while (((unsigned char)**text & 0xc0) == 0x80) {
        bytes = bytes << 8 | (unsigned char)*(*text)++;
    }
    return bytes;
}

static bool is_in_set(const char *set, const char *end, uint32_t character) {
    const bool negated = *set == '!';
    bool found = false;
    for (set += negated; set < end;) {
        const uint32_t low = take_character(&set);
        const bool range = *set == '-' && set + 1 < end;
        set += range;
        const uint32_t high = range ? take_character(&set) : low;
        found |= character >= low && character <= high;
    }
    return found != negated;
}

/* Steps past one item of the pattern, which is not a star, and one character of the name. */
static bool match_one(const char **pattern, const char **name) {
    const uint32_t character = take_character(name);
    const char *start = *pattern;
    const char *end = start[0] == '[' && start[1] != '\0' ? strchr(start + 2, ']') : NULL;
    if (end != NULL) {
        *pattern = end + 1;
        return is_in_set(start + 1, end, character);
    }
    return take_character(pattern) == character || *start == '?';
}

/* Only the latest star ever needs to take more. */
bool mwi_glob_matches(const char *pattern, const char *name) {
    const char *after_star = NULL;
    const char *resume = NULL;
    if (strcmp(pattern, name) == 0) {
        return true;
    }
    while (*name != '\0') {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = name;
        } else if (*pattern == '\0' || !match_one(&pattern, &name)) {
            if (after_star == NULL) {
                return false;
            }
            take_character(&resume);
            pattern = after_star;
            name = resume;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}
