/* ASCII STL: any number of solids. Line endings matter only to their names. */
#include "base/sizes.h"
#include "base/unicode.h"
#include "formats/stl/solid.h"
#include "formats/word_reader.h"

#include <string.h>

enum {
    FACETS_IN_STEP = 1 << 14
};

/* The rest of the line, which in a file with no line endings stops at the first facet. */
static mwi_word read_name(mwi_word_reader *reader) {
    mwi_word name = {reader->at, 0};
    for (;;) {
        mwi_word_reader ahead = *reader;
        const mwi_word word = mwi_word_next_on_line(&ahead);
        const char *after = ahead.at;
        if (word.length == 0 || mwi_word_is(word, "endsolid") ||
            (mwi_word_is(word, "facet") && mwi_word_is(mwi_word_next_on_line(&ahead), "normal"))) {
            return name;
        }
        name.text = name.length == 0 ? word.text : name.text;
        name.length = (size_t)(after - name.text);
        reader->at = after;
    }
}

static bool accept(mwi_word_reader *reader, const char *keyword) {
    mwi_word_reader ahead = *reader;
    const bool found = mwi_word_is(mwi_word_next(&ahead), keyword);
    if (found) {
        *reader = ahead;
    }
    return found;
}

/* Some writers put a space after "end". */
static bool accept_end(mwi_word_reader *reader, const char *keyword) {
    mwi_word_reader ahead = *reader;
    if (accept(&ahead, keyword) ||
        (accept(&ahead, "end") && accept(&ahead, keyword + strlen("end")))) {
        *reader = ahead;
        return true;
    }
    return false;
}

static bool refuse_next(mwi_word_reader *reader, const char *expected) {
    const mwi_word found = mwi_word_next(reader);
    return mwi_word_unexpected(reader, found, expected);
}

static bool read_vector(mwi_word_reader *reader, double vector[3]) {
    for (size_t i = 0; i < 3; i++) {
        if (!mwi_word_to_number(reader, mwi_word_next(reader), &vector[i])) {
            return false;
        }
    }
    return true;
}

static bool read_corner(mwi_stl_solid *solid, mwi_word_reader *reader) {
    const size_t limit = mwi_plain_element_limit(solid->job);
    if (solid->points.count / 3 >= limit) {
        return mwi_fail(solid->job, MW_ERROR_LIMIT,
                        "line %zu: the solid passes the limit of %zu corners" MWI_32_BIT_NOTE,
                        mwi_word_line(reader), limit);
    }
    double *point = MWI_EXTEND(solid->job, &solid->points, 3);
    return point != NULL && read_vector(reader, point);
}

static bool read_facet(mwi_stl_solid *solid, mwi_word_reader *reader) {
    double normal[3] = {0};
    if (accept(reader, "normal") && !read_vector(reader, normal)) {
        return false;
    }
    if (!accept(reader, "outerloop") && !(accept(reader, "outer") && accept(reader, "loop"))) {
        return refuse_next(reader, "\"outer loop\"");
    }
    size_t corner_count = 0;
    for (; accept(reader, "vertex"); corner_count++) {
        if (!read_corner(solid, reader)) {
            return false;
        }
    }
    if (corner_count < 3) {
        return refuse_next(reader, "\"vertex\"");
    }
    if (!accept_end(reader, "endloop")) {
        return refuse_next(reader, "\"endloop\"");
    }
    if (!accept_end(reader, "endfacet")) {
        return refuse_next(reader, "\"endfacet\"");
    }
    return mwi_stl_end_facet(solid, normal, NULL);
}

static bool at_end(mwi_word_reader reader) {
    return mwi_word_next(&reader).length == 0;
}

static bool read_solid(mwi_stl_solid *solid, mwi_word_reader *reader) {
    mwi_job *job = solid->job;
    const mwi_word name = read_name(reader);
    if (name.length > 0) {
        solid->name = mwi_utf8_copy(job, solid->scene->arena, name.text, name.length);
    }
    if (accept(reader, "color")) {
        mwi_word_rest_of_line(reader);
        mwi_warn(job, "data-dropped", "a solid's \"color\" line was left out");
    }
    for (size_t count = 1; accept(reader, "facet"); count++) {
        if (!read_facet(solid, reader) ||
            (count % FACETS_IN_STEP == 0 &&
             !mwi_progress(job, "reading", (uint64_t)(reader->at - reader->start),
                           (uint64_t)(reader->end - reader->start)))) {
            return false;
        }
    }
    if (accept_end(reader, "endsolid")) {
        read_name(reader);
    } else if (at_end(*reader) && solid->points.count > 0) {
        mwi_warn(job, "value-mended", "there is no \"endsolid\", so the file may be cut short");
    } else {
        return refuse_next(reader, "\"facet\" or \"endsolid\"");
    }
    return mwi_stl_end_solid(solid);
}

/* With no line endings, "solid" and its name are taken as part of the name before them. */
static bool begins_solid(mwi_word_reader *reader) {
    mwi_word_reader ahead = *reader;
    return accept(reader, "solid") || accept(&ahead, "facet");
}

bool mwi_stl_read_ascii(mwi_stl_solid *solid, mwi_slice file) {
    mwi_job *job = solid->job;
    mwi_slice text;
    if (!mwi_text_decode(job, file, &text)) {
        return false;
    }
    mwi_word_reader reader = mwi_word_reader_begin(job, text);
    do {
        if (!begins_solid(&reader)) {
            refuse_next(&reader, "\"solid\"");
        } else if (solid->scene->nodes.count >= job->ctx->opts.max_objects) {
            mwi_set_error(job, MW_ERROR_LIMIT, "line %zu: the solids pass the limit of %zu",
                          mwi_word_line(&reader), solid->scene->nodes.count);
        } else {
            read_solid(solid, &reader);
        }
    } while (mwi_ok(job) && !at_end(reader));
    mwi_blob_release(text.blob);
    return mwi_ok(job);
}
