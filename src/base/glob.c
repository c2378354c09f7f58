#include "base/glob.h"

#include "base/names.h"

#include <string.h>

static bool is_in_set(const char *set, const char *end, uint64_t character) {
    const bool negated = *set == '!';
    bool found = false;
    for (set += negated; set < end;) {
        const uint64_t low = mwi_next_grapheme(&set, false);
        const bool range = *set == '-' && set + 1 < end;
        set += range;
        const uint64_t high = range ? mwi_next_grapheme(&set, false) : low;
        found |= character >= low && character <= high;
    }
    return found != negated;
}

/* Steps past one item of the pattern, which is not a star, and one character of the name. */
static bool match_one(const char **pattern, const char **name) {
    const uint64_t character = mwi_next_grapheme(name, false);
    const char *start = *pattern;
    const char *end = start[0] == '[' && start[1] != '\0' ? strchr(start + 2, ']') : NULL;
    if (end != NULL) {
        *pattern = end + 1;
        return is_in_set(start + 1, end, character);
    }
    return mwi_next_grapheme(pattern, false) == character || *start == '?';
}

/* On a mismatch it is enough to backtrack to the latest star, so the time is never exponential. */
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
            mwi_next_grapheme(&resume, false);
            pattern = after_star;
            name = resume;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}
