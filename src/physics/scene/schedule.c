/* Chooses a run's frame count, and checks it against the size limits. */
#include "base/number.h"
#include "base/sizes.h"
#include "physics/scene/simulation.h"

#include <inttypes.h>

#define DEFAULT_SECONDS 5
#define SETTLING_SECONDS 60

#define MIN_FPS 0.01
#define MAX_FPS 1e5
#define MAX_SUBSTEPS 10000     /* of a frame */
#define MAX_TOTAL_SUBSTEPS 1e8 /* in a whole run */
#define MAX_FRAMES 0x1p23      /* more would repeat float times */

#define KEY_BYTES (9.0 * sizeof(float)) /* two times, a translation and a rotation */
#define GLB_BYTES 0x1p32

bool mwi_simulation_check_options(const mwi_simulation *run) {
    const mw_simulate_opts *opts = &run->opts;
    mwi_job *job = run->job;
    if (!isfinite(opts->from) || isinf(opts->to) || opts->to < opts->from) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "a run cannot go from %s s to %s s",
                        mwi_show(opts->from).text, mwi_show(opts->to).text);
    }
    if (!(opts->fps >= MIN_FPS && opts->fps <= MAX_FPS)) {
        return mwi_fail(job, opts->fps > 0 ? MW_ERROR_LIMIT : MW_ERROR_ARGUMENT,
                        "the fps must be from %s to %s, but is %s", mwi_show(MIN_FPS).text,
                        mwi_show(MAX_FPS).text, mwi_show(opts->fps).text);
    }
    if (opts->substeps > MAX_SUBSTEPS) {
        return mwi_fail(job, MW_ERROR_LIMIT, "%u substeps a frame pass the limit of %d",
                        opts->substeps, MAX_SUBSTEPS);
    }
    if (opts->tolerance.amount < 0 || isinf(opts->tolerance.amount)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the tolerance must be from 0 up, but is %s",
                        mwi_show(opts->tolerance.amount).text);
    }
    if (opts->bodies != NULL && opts->bodies->ctx != job->ctx) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the bodies were made with another context");
    }
    return opts->clip == MW_NONE || mwi_scene_check_index(job, run->source, MW_CLIPS, opts->clip);
}

/* What decides a run's length and size. */
typedef struct demand {
    size_t recorded; /* bodies */
    size_t moving;   /* parent frames */
    bool animates;   /* a static body that had to be animated does not count */
} demand;

static mw_body_type type_asked_for(const mwi_simulation *run, mw_index node) {
    return run->nodes[run->nodes[node].leader].body.type;
}

static demand demand_of_nodes(const mwi_simulation *run) {
    demand asked = {0};
    for (size_t i = 0; i < run->order.count; i++) {
        const mw_index node = run->order.items[i];
        if (run->nodes[node].first_mesh != MW_NONE) {
            asked.recorded += type_asked_for(run, node) == MW_BODY_DYNAMIC;
            asked.animates |= type_asked_for(run, node) == MW_BODY_ANIMATED;
        }
    }
    return asked;
}

static demand demand_of_bodies(const mwi_simulation *run) {
    demand asked = {.recorded = run->recorded.count};
    for (size_t i = 0; i < run->bodies.count; i++) {
        asked.animates |= type_asked_for(run, run->bodies.items[i].node) == MW_BODY_ANIMATED;
    }
    for (size_t i = 0; i < run->parent_frames.count; i++) {
        asked.moving += run->parent_frames.items[i].moves;
    }
    return asked;
}

static double seconds_wanted(const mwi_simulation *run, demand asked) {
    const mw_simulate_opts *opts = &run->opts;
    if (!isnan(opts->to)) {
        return opts->to - opts->from;
    }
    const bool driven = run->driver != NULL && asked.animates;
    const double clip_left = driven ? fmax(run->driver->duration - opts->from, 0) : 0;
    if (opts->until_settled) {
        return clip_left + SETTLING_SECONDS;
    }
    return clip_left > 0 ? clip_left : DEFAULT_SECONDS;
}

/* The result of key reduction is not known yet, so all keys must fit. */
static bool check_size(const mwi_simulation *run, demand asked, double frames) {
    const uint64_t most_bytes = run->job->ctx->opts.max_decoded_bytes;
    const size_t sample_size =
        asked.recorded * sizeof(mwi_rigid_pose) + asked.moving * sizeof(mwi_frame_sample);
    const double samples = frames * (double)sample_size;
    const double keys = frames * (double)asked.recorded * KEY_BYTES;
    if (samples > (double)most_bytes) {
        return mwi_fail(run->job, MW_ERROR_LIMIT,
                        "%s frames of %zu bodies need %s bytes, which passes the limit of %" PRIu64
                        "; end sooner, or lower the fps" MWI_32_BIT_NOTE,
                        mwi_show(frames).text, asked.recorded, mwi_show(samples).text, most_bytes);
    }
    if (keys >= GLB_BYTES) {
        return mwi_fail(run->job, MW_ERROR_LIMIT,
                        "%s frames of %zu bodies may take %s bytes, and a GLB's limit is 4 GiB",
                        mwi_show(frames).text, asked.recorded, mwi_show(keys).text);
    }
    return true;
}

static bool schedule(mwi_simulation *run, demand asked) {
    const double seconds = seconds_wanted(run, asked);
    const double frames = round(seconds * run->opts.fps) + 1;
    const double most_keys = (double)run->job->ctx->opts.max_elements;
    const double most = run->opts.rest ? MAX_FRAMES : fmin(MAX_FRAMES, most_keys);
    if (frames > most) {
        return mwi_fail(run->job, MW_ERROR_LIMIT,
                        "%s s at %s fps is %s frames, which passes the limit of %s",
                        mwi_show(seconds).text, mwi_show(run->opts.fps).text, mwi_show(frames).text,
                        mwi_show(most).text);
    }
    run->report.frames = (uint64_t)frames;
    return run->opts.rest || check_size(run, asked, frames);
}

static bool check_substeps(const mwi_simulation *run, uint64_t substeps) {
    const uint64_t frames = run->report.frames;
    if ((double)(frames - 1) * (double)substeps > MAX_TOTAL_SUBSTEPS) {
        return mwi_fail(run->job, MW_ERROR_LIMIT,
                        "%" PRIu64 " frames of %" PRIu64 " substeps pass the limit of %s in all",
                        frames, substeps, mwi_show(MAX_TOTAL_SUBSTEPS).text);
    }
    return true;
}

bool mwi_simulation_estimate(mwi_simulation *run) {
    return schedule(run, demand_of_nodes(run)) && check_substeps(run, run->opts.substeps);
}

bool mwi_simulation_schedule(mwi_simulation *run) {
    return schedule(run, demand_of_bodies(run));
}

bool mwi_simulation_check_substeps(const mwi_simulation *run) {
    return check_substeps(run, run->report.substeps);
}
