/* A diff as text and as JSON. */
#include "base/report.h"
#include "diff/comparison.h"

enum {
    MAX_ROWS = 20 /* of the clips that differ, and of each kind of change */
};

static const char *const change_names[] = {"added", "removed", "renamed", "changed"};

static double largest_of(const mw_pose_distance *pose) {
    return mwi_greater(pose->a_to_b.largest, pose->b_to_a.largest);
}

static void put_quoted(mwi_text *text, const char *before, const char *name) {
    mwi_text_format(text, "%s\"", before);
    mwi_text_printable(text, name);
    mwi_text_char(text, '"');
}

static void print_distance(mwi_text *text, const char *way, const mw_surface_distance *distance,
                           bool differs) {
    if (!isfinite(distance->largest)) {
        mwi_text_format(text, "    %s: the other shows nothing\n", way);
        return;
    }
    mwi_text_format(text, "    %s: largest %s, mean %s", way,
                    mw_quantity_of_metres(distance->largest).text,
                    mw_quantity_of_metres(distance->mean).text);
    if (differs && distance->node != NULL) {
        put_quoted(text, ", furthest on ", distance->node);
    }
    mwi_text_char(text, '\n');
}

static void print_pose(mwi_text *text, const mw_pose_distance *pose) {
    mwi_text_put(text, pose->differs ? "! " : "  ");
    if (pose->clip == NULL) {
        mwi_text_put(text, "stored pose\n");
    } else {
        put_quoted(text, "clip ", pose->clip);
        mwi_text_format(text, " at %s s\n", mwi_quantity_fixed(pose->time, 3).text);
    }
    print_distance(text, "A to B", &pose->a_to_b, pose->differs);
    print_distance(text, "B to A", &pose->b_to_a, pose->differs);
}

/* Those that differ, or else the one that comes nearest to it. */
static void print_clips(mwi_text *text, const mw_diff *diff) {
    const mw_pose_distance *worst = diff->clips;
    size_t differing = 0;
    for (size_t i = 0; i < diff->clip_count; i++) {
        worst = largest_of(&diff->clips[i]) > largest_of(worst) ? &diff->clips[i] : worst;
        if (diff->clips[i].differs && differing++ < MAX_ROWS) {
            print_pose(text, &diff->clips[i]);
        }
    }
    if (diff->clip_count > 0 && differing == 0) {
        print_pose(text, worst);
    }
    if (diff->clip_count > 1) {
        mwi_text_format(text, "  %zu of %zu clips are within the tolerance\n",
                        diff->clip_count - differing, diff->clip_count);
    }
}

static void print_changes(mwi_text *text, const mw_diff *diff, bool those_that_differ) {
    size_t counts[MW_VARIANTS + 1] = {0};
    size_t left_out = 0;
    for (size_t i = 0; i < diff->change_count; i++) {
        const mw_change *change = &diff->changes[i];
        if (change->differs != those_that_differ) {
            continue;
        }
        if (counts[change->kind]++ >= MAX_ROWS) {
            left_out++;
            continue;
        }
        mwi_text_format(text, "%c %s", change->differs ? '!' : ' ', mwi_kind_noun(change->kind));
        put_quoted(text, " ", change->name);
        mwi_text_format(text, " %s", change_names[change->type]);
        if (change->type == MW_CHANGE_RENAMED) {
            put_quoted(text, " to ", change->detail);
        } else if (change->detail != NULL) {
            mwi_text_format(text, ": %s", change->detail);
        }
        mwi_text_char(text, '\n');
    }
    if (left_out > 0) {
        mwi_text_format(text, "%c and %zu more, which --json lists\n",
                        those_that_differ ? '!' : ' ', left_out);
    }
}

static void print_text(mwi_text *text, const mw_diff *diff) {
    print_pose(text, &diff->stored);
    print_clips(text, diff);
    print_changes(text, diff, true);
    print_changes(text, diff, false);
    mwi_text_format(text, "They %s, at a tolerance of %s.\n",
                    diff->same ? "look the same" : "differ where marked with !",
                    mw_quantity_of_metres(diff->tolerance).text);
}

static void put_metres(mwi_json_writer *json, const char *key, double metres) {
    if (isfinite(metres)) {
        mwi_json_put_double(json, key, metres);
    } else {
        mwi_json_put_key(json, key);
        mwi_text_put(&json->text, "null");
    }
}

static void put_distance(mwi_json_writer *json, const char *key, const mw_surface_distance *way) {
    mwi_json_open_object(json, key);
    put_metres(json, "largest", way->largest);
    put_metres(json, "mean", way->mean);
    mwi_json_put_string(json, "node", way->node);
    mwi_json_close(json);
}

static void put_pose(mwi_json_writer *json, const char *key, const mw_pose_distance *pose) {
    mwi_json_open_object(json, key);
    if (pose->clip != NULL) {
        mwi_json_put_string(json, "name", pose->clip);
        mwi_json_put_double(json, "time", pose->time);
    }
    mwi_json_put_bool(json, "differs", pose->differs);
    put_distance(json, "a_to_b", &pose->a_to_b);
    put_distance(json, "b_to_a", &pose->b_to_a);
    mwi_json_close(json);
}

static void put_diff(mwi_json_writer *json, const mw_diff *diff) {
    mwi_json_open_object(json, NULL);
    mwi_json_put_bool(json, "same", diff->same);
    put_metres(json, "tolerance", diff->tolerance);
    put_pose(json, "stored", &diff->stored);
    mwi_json_open_array(json, "clips");
    for (size_t i = 0; i < diff->clip_count; i++) {
        put_pose(json, NULL, &diff->clips[i]);
    }
    mwi_json_close(json);
    mwi_json_open_array(json, "changes");
    for (size_t i = 0; i < diff->change_count; i++) {
        const mw_change *change = &diff->changes[i];
        mwi_json_open_object(json, NULL);
        mwi_json_put_string(json, "kind", mwi_kind_noun(change->kind));
        mwi_json_put_string(json, "name", change->name);
        mwi_json_put_string(json, "change", change_names[change->type]);
        mwi_json_put_string(json, "detail", change->detail);
        mwi_json_put_bool(json, "differs", change->differs);
        mwi_json_close(json);
    }
    mwi_json_close_many(json, 2);
    mwi_text_char(&json->text, '\n');
}

mw_status mw_diff_describe(const mw_diff *diff, bool json, mw_bytes *out, mw_error *err) {
    mwi_job job = mwi_job_begin(((const mwi_diff_result *)diff)->ctx, NULL);
    mwi_json_writer writer;
    mwi_json_writer_init(&writer, &job, true);
    if (json) {
        put_diff(&writer, diff);
    } else {
        print_text(&writer.text, diff);
    }
    const size_t size = writer.text.bytes.count;
    out->data = mwi_text_take(&writer.text);
    out->size = out->data != NULL ? size : 0;
    mwi_json_writer_free(&writer);
    return mwi_job_end(&job, err);
}
