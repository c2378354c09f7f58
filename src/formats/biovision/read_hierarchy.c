/* The HIERARCHY section. Line endings matter only to names. */
#include "formats/biovision/capture.h"

/* Up to the line's end or a brace, since names may hold spaces and colons. */
static mwi_word read_name(mwi_word_reader *reader) {
    mwi_word_reader line = *reader;
    while (reader->at < reader->end && *reader->at != '{' && *reader->at != '\n' &&
           *reader->at != '\r') {
        reader->at++;
    }
    line.end = reader->at;
    return mwi_word_rest_of_line(&line);
}

static bool open_joint(mwi_biovision_capture *capture, mw_index parent, size_t depth,
                       bool is_end_site) {
    mwi_job *job = capture->job;
    mwi_word_reader *reader = &capture->reader;
    if (capture->joints.count >= job->ctx->opts.max_objects) {
        return mwi_fail(job, MW_ERROR_LIMIT, "line %zu: the joints pass the limit of %zu",
                        mwi_word_line(reader), capture->joints.count);
    }
    if (depth >= job->ctx->opts.max_nesting) {
        return mwi_fail(job, MW_ERROR_LIMIT, "line %zu: joints are nested past the limit of %zu",
                        mwi_word_line(reader), depth);
    }
    const mwi_biovision_joint joint = {read_name(reader), parent, .is_end_site = is_end_site};
    const mwi_word brace = mwi_biovision_next(reader);
    return mwi_word_is(brace, "{") ? MWI_ADD(job, &capture->joints, joint)
                                   : mwi_word_unexpected(reader, brace, "\"{\"");
}

static bool read_offset(mwi_word_reader *reader, mwi_biovision_joint *joint) {
    for (size_t axis = 0; axis < 3; axis++) {
        const mwi_word word = mwi_biovision_next(reader);
        if (!mwi_word_to_number(reader, word, &joint->offset[axis])) {
            return false;
        }
        if (!(fabs(joint->offset[axis]) <= MWI_BIOVISION_LARGEST)) {
            return mwi_word_unexpected(reader, word, "an offset between -1e30 and 1e30");
        }
    }
    joint->has_offset = true;
    return true;
}

static bool read_channel(mwi_biovision_capture *capture) {
    static const char *const names[][3] = {
        [MW_TRANSLATION] = {"Xposition", "Yposition", "Zposition"},
        [MW_ROTATION] = {"Xrotation", "Yrotation", "Zrotation"},
        [MW_SCALE] = {"Xscale", "Yscale", "Zscale"}};
    const mwi_word word = mwi_biovision_next(&capture->reader);
    for (mw_property property = MW_TRANSLATION; property <= MW_SCALE; property++) {
        for (size_t axis = 0; axis < 3; axis++) {
            if (mwi_word_is(word, names[property][axis])) {
                const mwi_biovision_channel channel = {property, axis};
                return MWI_ADD(capture->job, &capture->channels, channel);
            }
        }
    }
    return mwi_word_unexpected(&capture->reader, word, "a channel such as Xposition or Zrotation");
}

static bool read_channels(mwi_biovision_capture *capture, mwi_biovision_joint *joint) {
    double count = 0;
    mwi_biovision_read_count(&capture->reader, "the number of channels", &count);
    joint->first_channel = capture->channels.count;
    while (mwi_ok(capture->job) && (double)joint->channel_count < count && read_channel(capture)) {
        joint->channel_count++;
    }
    return mwi_ok(capture->job);
}

/* Reads from after ROOT to its closing brace. */
static bool read_tree(mwi_biovision_capture *capture) {
    mwi_word_reader *reader = &capture->reader;
    mw_index open = (mw_index)capture->joints.count;
    open_joint(capture, MW_NONE, 0, false);
    for (size_t depth = 1; depth > 0 && mwi_ok(capture->job);) {
        mwi_biovision_joint *joint = &capture->joints.items[open];
        const mwi_word word = mwi_biovision_next(reader);
        const bool is_end_site = mwi_word_is(word, "End") || mwi_word_is(word, "EndSite");
        if (mwi_word_is(word, "OFFSET") && !joint->has_offset) {
            read_offset(reader, joint);
        } else if (mwi_word_is(word, "CHANNELS") && joint->channel_count == 0) {
            read_channels(capture, joint);
        } else if (!joint->has_offset) {
            mwi_word_unexpected(reader, word, "\"OFFSET\"");
        } else if (mwi_word_is(word, "}")) {
            open = joint->parent;
            depth--;
        } else if (joint->is_end_site) {
            mwi_word_unexpected(reader, word, "\"}\"");
        } else if (is_end_site || mwi_word_is(word, "JOINT")) {
            open_joint(capture, open, depth++, is_end_site);
            open = (mw_index)capture->joints.count - 1;
        } else {
            mwi_word_unexpected(reader, word, "\"JOINT\", \"End Site\" or \"}\"");
        }
    }
    return mwi_ok(capture->job);
}

bool mwi_biovision_read_hierarchy(mwi_biovision_capture *capture) {
    mwi_word_reader *reader = &capture->reader;
    for (;;) {
        /* Some writers repeat the heading for each root. */
        const bool headed = mwi_biovision_accept(reader, "HIERARCHY");
        const mwi_word word = mwi_biovision_next(reader);
        if (mwi_word_is(word, "ROOT")) {
            if (!read_tree(capture)) {
                return false;
            }
        } else if (headed || capture->joints.count == 0) {
            return mwi_word_unexpected(reader, word, headed ? "\"ROOT\"" : "\"HIERARCHY\"");
        } else {
            return word.length == 0 || mwi_word_is(word, "MOTION") ||
                   mwi_word_unexpected(reader, word, "\"ROOT\" or \"MOTION\"");
        }
    }
}
