#include "base/glob.h"

#include "base/accents.h"

#include <string.h>

static bool is_in_set(const char *set, const char *end, uint32_t character) {
    const bool negated = *set == '!';
    bool found = false;
    for (set += negated; set < end;) {
        const uint32_t low = mwi_take_letter(&set);
        const bool range = *set == '-' && set + 1 < end;
        set += range;
        const uint32_t high = range ? mwi_take_letter(&set) : low;
        found |= character >= low && character <= high;
    }
    return found != negated;
}

/* Steps past one item of the pattern, which is not a star, and one character of the name. */
static bool match_one(const char **pattern, const char **name) {
    const uint32_t character = mwi_take_letter(name);
    const char *start = *pattern;
    const char *end = start[0] == '[' && start[1] != '\0' ? strchr(start + 2, ']') : NULL;
    if (end != NULL) {
        *pattern = end + 1;
        return is_in_set(start + 1, end, character);
    }
    return mwi_take_letter(pattern) == character || *start == '?';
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
            mwi_take_letter(&resume);
            pattern = after_star;
            name = resume;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}
