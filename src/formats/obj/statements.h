/* The syntax that OBJ and MTL share: a statement to a line, comments, and continued lines. */
#ifndef MWI_FORMATS_OBJ_STATEMENTS_H
#define MWI_FORMATS_OBJ_STATEMENTS_H

#include "base/arena.h"
#include "base/unicode.h"
#include "formats/word_reader.h"

#include <string.h>

/* Whether the text has a continued line, or one that ends in CR alone. */
bool mwi_obj_has_irregular_lines(mwi_slice text);

/* Replaces `text` with a copy in which each statement is one line that ends in LF. Blank lines
 * follow a statement that was continued, so that the others keep their numbers. */
bool mwi_obj_normalize_lines(mwi_job *job, mwi_slice *text);

/* Takes the next line off `lines`, as a reader of its own. */
static inline mwi_word_reader mwi_obj_next_line(mwi_word_reader *lines) {
    mwi_word_reader line = *lines;
    const char *ending = memchr(lines->at, '\n', (size_t)(lines->end - lines->at));
    line.end = lines->at = ending != NULL ? ending + 1 : lines->end;

    /* Concatenated files may have a byte-order mark at the start of any line. */
    line.at += mwi_utf8_marks_size(line.at, (size_t)(line.end - line.at));
    return line;
}

/* The next word, which is empty at the line's end or at a comment. */
mwi_word mwi_obj_next_word(mwi_word_reader *line);

/* The word as valid UTF-8, or NULL when it is empty. */
const char *mwi_obj_copy_name(mwi_job *job, mwi_arena *arena, mwi_word word);

/* Warns with the line, which is counted only the first time. */
void mwi_obj_warn(const mwi_word_reader *line, const char *code, const char *problem,
                  mwi_word word);

#endif
