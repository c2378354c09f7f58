#include "base/suggestions.h"

#include "base/memory.h"
#include "base/unicode.h"

#include <stdio.h>

enum {
    LONGEST_WORD = 64
};

size_t mw_text_slips(const char *typed, size_t length, const char *word) {
    if (length > LONGEST_WORD) {
        return SIZE_MAX;
    }
    size_t row[LONGEST_WORD + 1];
    for (size_t i = 0; i <= length; i++) {
        row[i] = i;
    }
    for (; *word != '\0'; word++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            const size_t replaced = diagonal + !mwi_equal_ignoring_case(typed + i - 1, word, 1);
            diagonal = row[i];
            row[i] = mwi_min(replaced, mwi_min(row[i], row[i - 1]) + 1);
        }
    }
    return row[length] <= (length < 5 ? 1U : 2U) ? row[length] : SIZE_MAX;
}

void mwi_suggestion_consider(mwi_suggestion *suggestion, const char *word) {
    const size_t slips = mw_text_slips(suggestion->typed, strlen(suggestion->typed), word);
    if (slips < (suggestion->nearest != NULL ? suggestion->slips : SIZE_MAX)) {
        suggestion->nearest = word;
        suggestion->slips = slips;
    }
}

const char *mwi_suggestion_remark(mwi_suggestion *suggestion) {
    if (suggestion->nearest == NULL) {
        return "";
    }
    snprintf(suggestion->remark, sizeof suggestion->remark, "; did you mean %.70s?",
             suggestion->nearest);
    return suggestion->remark;
}
