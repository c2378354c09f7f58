#include "base/memory.h"
#include "base/unicode.h"
#include "formats/obj/document.h"
#include "formats/obj/library.h"

#include <string.h>

static const char *skip_blanks(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\t')) {
        at++;
    }
    return at;
}

/* The size of the line ending at `at`, or 0. */
static size_t ending_size(const char *at, const char *end) {
    if (at == end || (*at != '\r' && *at != '\n')) {
        return 0;
    }
    return *at == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1;
}

static const char *find(const char *at, const char *end, char character) {
    return memchr(at, character, (size_t)(end - at));
}

bool mwi_obj_has_irregular_lines(mwi_slice text) {
    const char *start = (const char *)text.data;
    const char *end = start + text.size;
    for (const char *at = find(start, end, '\\'); at != NULL; at = find(at + 1, end, '\\')) {
        if (ending_size(skip_blanks(at + 1, end), end) > 0) {
            return true;
        }
    }
    for (const char *at = find(start, end, '\r'); at != NULL; at = find(at + 1, end, '\r')) {
        if (ending_size(at, end) == 1) {
            return true;
        }
    }
    return false;
}

/* A comment is never continued, since one may end in a Windows folder's name. */
static size_t copy_normalized(const char *at, const char *end, char *out) {
    size_t written = 0;
    size_t held_back = 0;
    bool in_comment = false;
    while (at < end) {
        const char *after = *at == '\\' && !in_comment ? skip_blanks(at + 1, end) : at;
        const size_t ending = ending_size(after, end);
        if (ending == 0) {
            in_comment |= *at == '#' && (written == 0 || (unsigned char)out[written - 1] <= ' ');
            out[written++] = *at++;
        } else if (after != at) {
            out[written++] = ' ';
            held_back++;
            at = after + ending;
        } else {
            memset(out + written, '\n', held_back + 1);
            written += held_back + 1;
            held_back = 0;
            in_comment = false;
            at += ending;
        }
    }
    return written;
}

bool mwi_obj_normalize_lines(mwi_job *job, mwi_slice *text) {
    mwi_blob *copy = mwi_blob_create(job, text->size, 1);
    if (copy == NULL) {
        return false;
    }
    const char *start = (const char *)text->data;
    const size_t size = copy_normalized(start, start + text->size, (char *)copy->data);
    mwi_slice_page_out(*text);
    mwi_blob_release(text->blob);
    *text = mwi_subslice(mwi_blob_slice(copy), 0, size);
    return true;
}

mwi_word mwi_obj_next_word(mwi_word_reader *line) {
    const mwi_word word = mwi_word_next_on_line(line);
    if (word.length > 0 && word.text[0] == '#') {
        line->at = word.text;
        return (mwi_word){word.text, 0};
    }
    return word;
}

const char *mwi_obj_copy_name(mwi_job *job, mwi_arena *arena, mwi_word word) {
    return word.length > 0 ? mwi_utf8_copy(job, arena, word.text, word.length) : NULL;
}

void mwi_obj_warn(const mwi_word_reader *line, const char *code, const char *problem,
                  mwi_word word) {
    if (!mwi_warn_again(line->job, problem)) {
        mwi_warn_as(line->job, code, problem, "line %zu: \"%s\" %s", mwi_word_line(line),
                    mwi_excerpt_of(word.text, word.length).text, problem);
    }
}

static mwi_mtl_dialect dialect_of_comment(mwi_word_reader *text) {
    const mwi_word first = mwi_word_next_on_line(text);
    if (mwi_word_is(first, "Blender")) {
        return mwi_word_is(mwi_word_next_on_line(text), "MTL") ? MWI_MTL_OLD_BLENDER
                                                               : MWI_MTL_BLENDER;
    }
    if (mwi_word_is(first, "Meshwright")) {
        return MWI_MTL_OURS;
    }
    static const char *const sketchup[] = {"SketchUp", "SketchUp,"};
    for (mwi_word word = first; word.length > 0; word = mwi_word_next_on_line(text)) {
        if (mwi_word_is_among(word, sketchup, MWI_COUNT(sketchup))) {
            return MWI_MTL_SKETCHUP;
        }
    }
    return MWI_MTL_PLAIN;
}

mwi_mtl_dialect mwi_mtl_dialect_of(mwi_word_reader text) {
    mwi_mtl_dialect dialect = MWI_MTL_PLAIN;
    while (dialect == MWI_MTL_PLAIN) {
        const mwi_word mark = mwi_word_next(&text);
        if (mark.length == 0 || mark.text[0] != '#') {
            break;
        }
        dialect = dialect_of_comment(&text);
    }
    return dialect;
}
