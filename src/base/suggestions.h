/* The word that was probably meant, by Levenshtein distance. */
#ifndef MWI_BASE_SUGGESTIONS_H
#define MWI_BASE_SUGGESTIONS_H

#include <meshwright/report.h>

/* The best candidate so far. Set `typed`, and leave the rest zero. */
typedef struct mwi_suggestion {
    const char *typed;
    const char *nearest;
    size_t slips;
    char remark[96];
} mwi_suggestion;

void mwi_suggestion_consider(mwi_suggestion *suggestion, const char *word);

/* Such as "; did you mean weld?", or "". */
const char *mwi_suggestion_remark(mwi_suggestion *suggestion);

#endif
