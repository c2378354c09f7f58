/* The MOTION section. The stated count of frames is only compared with the data: recorders write it
 * before they know it, and people trim files by deleting lines. */
#include "formats/biovision/capture.h"

#include <inttypes.h>

#define USUAL_FRAME_TIME (1.0 / 30)
#define SHORTEST_FRAME_TIME 1e-6
#define LONGEST_FRAME_TIME 1e6

enum {
    LINES_IN_STEP = 1 << 10
};

static bool read_label(mwi_word_reader *reader, const char *keyword, const char *expected) {
    const mwi_word word = mwi_biovision_next(reader);
    if (!mwi_word_is(word, keyword)) {
        return mwi_word_unexpected(reader, word, expected);
    }
    mwi_biovision_accept(reader, ":");
    return true;
}

/* A time of 0 is let through, since files of one pose have it. */
static bool read_frame_time(mwi_word_reader *reader, double *time) {
    if (!read_label(reader, "Frame", "\"Frame Time:\"") ||
        !read_label(reader, "Time", "\"Frame Time:\"")) {
        return false;
    }
    const mwi_word word = mwi_biovision_next(reader);
    return mwi_word_to_number(reader, word, time) &&
           (*time == 0 || (*time >= SHORTEST_FRAME_TIME && *time <= LONGEST_FRAME_TIME) ||
            mwi_word_unexpected(reader, word, "the seconds between frames, from 1e-6 to 1e6"));
}

/* Trackers write NaN while they have lost a marker. */
static double mend_value(const mwi_biovision_capture *capture) {
    static const char problem[] = "a value is not finite or is too large, so the last one is held";
    if (!mwi_warn_again(capture->job, problem)) {
        mwi_warn_as(capture->job, "value-mended", problem, "line %zu: %s",
                    mwi_word_line(&capture->reader), problem);
    }
    return (double)NAN;
}

/* Reads the numbers of the next line that has any. */
static void read_line(mwi_biovision_capture *capture) {
    mwi_word_reader *reader = &capture->reader;
    for (mwi_word word = mwi_biovision_next(reader); word.length > 0 && mwi_ok(capture->job);
         word = mwi_word_next_on_line(reader)) {
        double value = 0;
        if (mwi_word_to_number(reader, word, &value)) {
            value = fabs(value) <= MWI_BIOVISION_LARGEST ? value : mend_value(capture);
            MWI_ADD(capture->job, &capture->values, value);
        }
    }
}

static bool check_limits(mwi_biovision_capture *capture, size_t added) {
    mwi_job *job = capture->job;
    const uint64_t limit = job->ctx->opts.max_elements;
    if (capture->frame_count > limit) {
        return mwi_fail(job, MW_ERROR_LIMIT, "line %zu: the frames pass the limit of %zu",
                        mwi_word_line(&capture->reader), (size_t)limit);
    }

    /* A joint with one channel has a time and a quaternion for each number. */
    return mwi_budget_take(job, (uint64_t)added * 5 * sizeof(double)) ||
           mwi_fail(job, MW_ERROR_LIMIT,
                    "line %zu: the keys pass the limit of %" PRIu64 " decoded bytes",
                    mwi_word_line(&capture->reader), job->ctx->opts.max_decoded_bytes);
}

static bool refuse_line(const mwi_word_reader *line, size_t numbers, size_t channels) {
    return mwi_fail(line->job, MW_ERROR_MALFORMED,
                    "line %zu: a frame has %zu numbers, but the joints have %zu channels",
                    mwi_word_line(line), numbers, channels);
}

/* A frame may be wrapped over lines, and a line may hold several. Anything else means that a number
 * is lost or added, which would shift all later ones to the wrong channels. */
static bool read_frames(mwi_biovision_capture *capture, double stated) {
    mwi_word_reader *reader = &capture->reader;
    const size_t width = capture->channels.count;
    mwi_word_reader first_line = *reader; /* of the latest frame */
    size_t first_count = 0;
    bool wrapped = false;
    for (size_t lines = 1; reader->at < reader->end; lines++) {
        const size_t before = capture->values.count;
        read_line(capture);
        const size_t added = capture->values.count - before;
        if (!mwi_ok(capture->job) || added == 0) {
            break;
        }
        const size_t begun = width > 0 ? before % width : 0;
        first_line = begun == 0 ? *reader : first_line;
        first_count = begun == 0 ? added : first_count;
        wrapped |= begun > 0;
        if (width == 0 || (begun + added > width && (begun > 0 || added % width != 0))) {
            return refuse_line(&first_line, first_count, width);
        }
        capture->frame_count = capture->values.count / width;
        if (!check_limits(capture, added) ||
            (lines % LINES_IN_STEP == 0 &&
             !mwi_progress(capture->job, "reading", (uint64_t)(reader->at - reader->start),
                           (uint64_t)(reader->end - reader->start)))) {
            return false;
        }
    }

    /* Only the stated count tells wrapped frames from lines that are all too short. */
    return wrapped && (double)capture->frame_count != stated
               ? refuse_line(&first_line, first_count, width)
               : mwi_ok(capture->job);
}

/* A gap takes the value before it, or at the start the first that there is. */
static void fill_gaps(mwi_biovision_capture *capture) {
    const size_t width = capture->channels.count;
    const size_t count = capture->frame_count * width;
    double *values = capture->values.items;
    for (size_t column = 0; column < width && count > 0; column++) {
        size_t known = column;
        while (known < count && isnan(values[known])) {
            known += width;
        }
        const bool is_scale = capture->channels.items[column].property == MW_SCALE;
        values[column] = known < count ? values[known] : (double)is_scale;
    }
    for (size_t i = width; i < count; i++) {
        values[i] = isnan(values[i]) ? values[i - width] : values[i];
    }
}

bool mwi_biovision_read_motion(mwi_biovision_capture *capture) {
    mwi_job *job = capture->job;
    mwi_word_reader *reader = &capture->reader;
    if (mwi_biovision_accept(reader, "")) {
        mwi_warn(job, "value-mended", "line %zu: there is no motion, so the file may be cut short",
                 mwi_word_line(reader));
        return true;
    }
    double stated = 0;
    if (!read_label(reader, "Frames", "\"Frames:\"") ||
        !mwi_biovision_read_count(reader, "the number of frames", &stated)) {
        return false;
    }
    const size_t count_line = mwi_word_line(reader);
    if (!read_frame_time(reader, &capture->frame_time)) {
        return false;
    }
    const size_t time_line = mwi_word_line(reader);
    if (!read_frames(capture, stated)) {
        return false;
    }
    if (capture->values.count > capture->frame_count * capture->channels.count) {
        mwi_warn(job, "data-dropped", "line %zu: the last frame is cut short, and was left out",
                 mwi_word_line(reader));
    }
    if ((double)capture->frame_count != stated && capture->channels.count > 0) {
        mwi_warn(job, "value-mended", "line %zu: %.15g frames are stated, but the file has %zu",
                 count_line, stated, capture->frame_count);
    }
    if (capture->frame_time == 0 && capture->frame_count > 1) {
        mwi_warn(job, "value-mended", "line %zu: the frame time is 0, so 1/30 s is used",
                 time_line);
        capture->frame_time = USUAL_FRAME_TIME;
    }
    fill_gaps(capture);
    return mwi_ok(job);
}
