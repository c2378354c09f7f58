/* Colours of points, which OBJ's specification does not have: scanners write them after x, y and z,
 * and ZBrush in comments. Both mean sRGB. */
#include "base/number.h"
#include "base/threads.h"
#include "formats/obj/document.h"
#include "formats/plain_model.h"

enum {
    PAINT_DIGITS = 8 /* a mask, then red, green and blue */
};

typedef struct conversion {
    double *colors;
    size_t width;
    double full;
} conversion;

bool mwi_obj_start_colors(mwi_job *job, mwi_obj_document *document) {
    const size_t count = document->value_counts[MWI_OBJ_POINTS] * mwi_obj_color_width(document);
    if (document->colors == NULL) {
        document->colors = mwi_alloc(job, count, sizeof(double));
        for (size_t i = 0; document->colors != NULL && i < count; i++) {
            document->colors[i] = (double)NAN;
        }
    }
    return document->colors != NULL;
}

static void convert_colors(void *data, size_t begin, size_t end) {
    const conversion *work = data;
    for (size_t point = begin; point < end; point++) {
        double *color = work->colors + work->width * point;
        for (size_t k = 0; k < 3 && !isnan(color[k]); k++) {
            color[k] = mwi_srgb_to_linear(color[k] / work->full);
        }
        if (work->width == 4) {
            color[3] = isnan(color[3]) ? 1 : mwi_clamp(color[3] / work->full, 0, 1);
        }
    }
}

void mwi_obj_finish_colors(mwi_job *job, mwi_obj_document *document) {
    const size_t points = document->colors != NULL ? document->value_counts[MWI_OBJ_POINTS] : 0;
    const size_t width = mwi_obj_color_width(document);
    double highest = 0;
    bool whole = true;
    for (size_t i = 0; i < width * points; i++) {
        const double value = document->colors[i];
        highest = value > highest ? value : highest;
        whole &= isnan(value) || value == floor(value);
    }
    conversion work = {document->colors, width, whole && highest > 1 ? 255 : 1};
    if (highest > work.full) {
        mwi_warn(job, "value-mended", "colours as bright as %s were cut to white",
                 mwi_show(highest).text);
    }
    mwi_parallel_for(job->ctx, points, MWI_VERTEX_GRAIN, convert_colors, &work);
}

/* A statement's hex digits, or none unless it is #MRGB for the same points as `first`. */
static mwi_word polypaint_digits(mwi_job *job, const mwi_obj_document *document, size_t first,
                                 size_t index) {
    const mwi_obj_statement *all = document->statements.items;
    if (index == document->statements.count || all[index].at[0] != '#' ||
        all[index].points_before != all[first].points_before) {
        return (mwi_word){0};
    }
    mwi_word_reader line = mwi_obj_line_at(job, document, all[index].at);
    mwi_word_next(&line);
    return mwi_word_next(&line);
}

static void paint_point(const char *digits, double *color) {
    for (size_t k = 0; k < 3; k++) {
        const int high = mwi_hex_digit(digits[2 + 2 * k]);
        const int low = mwi_hex_digit(digits[3 + 2 * k]);
        color[k] =
            high < 0 || low < 0 ? (double)NAN : mwi_srgb_to_linear((16 * high + low) / 255.0);
    }
}

/* A block of #MRGB lines comes after the points that it colours. */
size_t mwi_obj_read_paint(mwi_job *job, mwi_obj_document *document, size_t first_statement) {
    size_t end = first_statement;
    size_t painted = 0;
    for (mwi_word digits;
         (digits = polypaint_digits(job, document, first_statement, end)).length > 0; end++) {
        painted += digits.length / PAINT_DIGITS;
    }
    const size_t points = document->statements.items[first_statement].points_before;
    if (painted > points) {
        mwi_warn(job, "attribute-dropped", "#MRGB has %zu colours for %zu points, and was left out",
                 painted, points);
    } else if (painted > 0 && mwi_obj_start_colors(job, document)) {
        const size_t width = mwi_obj_color_width(document);
        double *color = document->colors + width * (points - painted);
        for (size_t i = first_statement; i < end; i++) {
            const mwi_word digits = polypaint_digits(job, document, first_statement, i);
            for (size_t at = 0; at + PAINT_DIGITS <= digits.length; at += PAINT_DIGITS) {
                paint_point(digits.text + at, color);
                color += width;
            }
        }
    }
    return mwi_max(end - first_statement, 1);
}
