/* Biovision motion capture (.bvh), as its file states it: a tree of joints, and a table with a row
 * for each frame and a column for each channel. */
#ifndef MWI_FORMATS_BIOVISION_CAPTURE_H
#define MWI_FORMATS_BIOVISION_CAPTURE_H

#include "formats/word_reader.h"
#include "scene/scene.h"

/* With this bound, the sum of all offsets still fits a float. */
#define MWI_BIOVISION_LARGEST 1e30

typedef struct mwi_biovision_channel {
    mw_property property; /* translation, rotation or scale */
    size_t axis;
} mwi_biovision_channel;

/* A ROOT, a JOINT or an End Site. */
typedef struct mwi_biovision_joint {
    mwi_word name;
    mw_index parent; /* an earlier joint, or MW_NONE */
    bool is_end_site;
    bool has_offset;
    double offset[3];
    size_t first_channel;
    size_t channel_count;
} mwi_biovision_joint;

typedef struct mwi_biovision_capture {
    mwi_job *job;
    mwi_word_reader reader;
    MWI_LIST(mwi_biovision_joint) joints;
    MWI_LIST(mwi_biovision_channel) channels;
    MWI_LIST(double) values; /* frame by frame */
    size_t frame_count;
    double frame_time;
} mwi_biovision_capture;

/* The file's two sections, in this order. The first also takes the word MOTION. */
bool mwi_biovision_read_hierarchy(mwi_biovision_capture *capture);
bool mwi_biovision_read_motion(mwi_biovision_capture *capture);

/* Makes each position the joint's whole translation. If no bone has a length, the offsets are
 * taken from the first frame. */
void mwi_biovision_settle_positions(mwi_biovision_capture *capture);

/* The scene's nodes must be the joints, in their order. */
bool mwi_biovision_add_clip(const mwi_biovision_capture *capture, mw_scene *scene);

/* The next word after any comments. A brace or a colon is a word, even with no space round it. */
mwi_word mwi_biovision_next(mwi_word_reader *reader);

/* Takes the next word if it is the keyword, in any letter case. */
bool mwi_biovision_accept(mwi_word_reader *reader, const char *keyword);

/* A whole number, not negative. `what` describes it for an error. */
bool mwi_biovision_read_count(mwi_word_reader *reader, const char *what, double *count);

#endif
