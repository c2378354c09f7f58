/* Adaptive sampling by recursive bisection of the intervals between keys. */
#include "formats/collada/importer.h"

#include "base/sizes.h"
#include "base/sort.h"
#include "scene/keys.h"

/* Relative to a unit quaternion, or to the range of any other value. */
#define TOLERANCE 5e-5

/* In seconds. Closer keys are taken as already baked, and are split only for large rotations. */
#define SHORTEST_SPLIT 0.02
#define MAX_DEGREES 90

enum {
    SAMPLES_IN_SPLIT = 4,
    MAX_SPLIT_DEPTH = 20
};

typedef struct sampler {
    mwi_dae_sampling *out;
    const mwi_dae_animatable *animatable;
    MWI_LIST(double) keys;
    double *values;     /* the target's, at one time */
    double *tolerances; /* for each number of a sample */
    double *probe;      /* a sample */
    double *ends;       /* a sample for each depth of splitting */
} sampler;

double mwi_dae_pose(const mwi_dae_frame *frame, const mwi_dae_animatable *animatable,
                    const double *values, double *sample) {
    if (animatable->stack == NULL) {
        memcpy(sample, values, animatable->value_count * sizeof *sample);
        return 0;
    }
    mw_transform outer;
    mw_transform inner = mwi_transform_identity();
    double shear = 0;
    if (animatable->sheared) {
        const mwi_matrix matrix = mwi_dae_stack_matrix(frame, animatable->stack, values);
        mwi_matrix_split(&matrix, &outer, &inner);
    } else {
        shear = mwi_dae_stack_transform(frame, animatable->stack, values, &outer);
    }
    memcpy(sample + MWI_DAE_AT_TRANSLATION, outer.translation, sizeof outer.translation);
    memcpy(sample + MWI_DAE_AT_ROTATION, outer.rotation, sizeof outer.rotation);
    memcpy(sample + MWI_DAE_AT_SCALE, outer.scale, sizeof outer.scale);
    memcpy(sample + MWI_DAE_AT_INNER_ROTATION, inner.rotation, sizeof inner.rotation);
    sample[MWI_DAE_AT_VISIBLE] = mwi_dae_stack_is_visible(animatable->stack, values);
    return shear;
}

/* Where channels animate the same value, the last to have started wins, or the first if none has.
 * */
static void apply_channels(const sampler *s, double time) {
    const mwi_dae_channel *channels = s->out->channels;
    size_t begun = s->out->channel_count;
    for (; begun > 0 && channels[begun - 1].curve.times[0] > time; begun--) {
        mwi_dae_curve_at(&channels[begun - 1].curve, time, s->values + channels[begun - 1].first);
    }
    for (size_t i = 0; i < begun; i++) {
        mwi_dae_curve_at(&channels[i].curve, time, s->values + channels[i].first);
    }
}

static double sample_at(const sampler *s, double time, double *sample) {
    apply_channels(s, time);
    return mwi_dae_pose(s->out->frame, s->animatable, s->values, sample);
}

/* The bytes charged for a sample cover its storage and the work of computing it. */
static size_t sample_cost(const sampler *s) {
    return (s->out->width + s->animatable->value_count + 4 * s->out->channel_count) *
           sizeof(double);
}

static bool charge_budget(const sampler *s, size_t samples) {
    return mwi_xml_budget(s->out->job, s->out->channels->element, samples, sample_cost(s));
}

static void add_key(sampler *s, double time) {
    if (time >= s->out->start && time <= s->out->end) {
        s->keys.items[s->keys.count++] = time;
    }
}

/* A jump gets a key just before it too. So does the start of a channel that takes over. */
static bool add_keys_of(sampler *s, size_t index) {
    const mwi_dae_channel *channels = s->out->channels;
    const mwi_dae_curve *curve = &channels[index].curve;
    if (!mwi_xml_budget(s->out->job, channels[index].element, curve->count, sizeof(double)) ||
        !MWI_RESERVE(s->out->job, &s->keys, 2 * curve->count + 2)) {
        return false;
    }
    for (size_t i = 0; i < curve->count; i++) {
        const double time = curve->times[i];
        const bool jumps = i > 0
                               ? curve->kinds[i - 1] == MWI_DAE_STEP || curve->times[i - 1] == time
                               : time > channels[0].curve.times[0];
        if (jumps) {
            add_key(s, time - MWI_JUMP_TIME);
        }
        add_key(s, time);
    }
    add_key(s, mwi_clamp(curve->times[0], s->out->start, s->out->end));
    add_key(s, mwi_clamp(curve->times[curve->count - 1], s->out->start, s->out->end));
    return true;
}

/* Times that differ only by rounding are merged, and the later one is kept. */
static bool list_keys(sampler *s) {
    bool ok = true;
    for (size_t i = 0; ok && i < s->out->channel_count; i++) {
        ok = add_keys_of(s, i);
    }
    double *keys = s->keys.items;
    if (!ok || keys == NULL) {
        return false;
    }
    size_t kept = 0;
    mwi_sort_doubles(keys, s->keys.count);
    for (size_t i = 0; i < s->keys.count; i++) {
        if (i + 1 == s->keys.count || keys[i + 1] - keys[i] > 2e-6) {
            keys[kept++] = keys[i];
        }
    }
    s->keys.count = kept;
    return charge_budget(s, kept);
}

static bool is_rotation(const sampler *s, size_t at) {
    return s->animatable->stack != NULL &&
           (at == MWI_DAE_AT_ROTATION || at == MWI_DAE_AT_INNER_ROTATION);
}

static void set_tolerances(const sampler *s) {
    const size_t width = s->out->width;
    double *first = s->ends;
    sample_at(s, s->keys.items[0], first);
    for (size_t i = 1; i < 2 * s->keys.count - 1; i++) {
        sample_at(s, (s->keys.items[i / 2] + s->keys.items[(i + 1) / 2]) / 2, s->probe);
        for (size_t k = 0; k < width; k++) {
            s->tolerances[k] = fmax(s->tolerances[k], TOLERANCE * fabs(s->probe[k] - first[k]));
        }
    }
    for (size_t k = 0; k < width; k++) {
        s->tolerances[k] += 1e-7 + 1e-12 * fabs(first[k]);
    }
    if (s->animatable->stack != NULL) {
        double *moves = s->tolerances + MWI_DAE_AT_TRANSLATION;
        moves[0] = moves[1] = moves[2] = fmax(moves[0], fmax(moves[1], moves[2]));
        s->tolerances[MWI_DAE_AT_VISIBLE] = 1;
    }
}

static bool is_between(const sampler *s, const double *from, const double *to, double share) {
    bool near = true;
    for (size_t k = 0; near && k < s->out->width; k += is_rotation(s, k) ? 4 : 1) {
        if (is_rotation(s, k)) {
            const mwi_quat arc =
                mwi_quat_slerp(mwi_quat_load(from + k), mwi_quat_load(to + k), share);
            const double cosine = fabs(mwi_quat_dot(arc, mwi_quat_load(s->probe + k)));
            near = !(2 * (1 - cosine) > TOLERANCE * TOLERANCE);
        } else {
            near = !(fabs(from[k] + (to[k] - from[k]) * share - s->probe[k]) > s->tolerances[k]);
        }
    }
    return near;
}

/* In degrees, from the rotation angles, since quaternions cannot show full revolutions. */
static double angle_between(const sampler *s, double from, double to) {
    const mwi_dae_stack *stack = s->animatable->stack;
    double turn = 0;
    if (stack == NULL) {
        return 0;
    }
    double *before = s->values + s->animatable->value_count;
    apply_channels(s, from);
    memcpy(before, s->values, s->animatable->value_count * sizeof *before);
    apply_channels(s, to);
    for (size_t i = 0; i < stack->op_count; i++) {
        const size_t angle = stack->ops[i].first + 3;
        turn += stack->ops[i].kind == MWI_DAE_ROTATE ? fabs(s->values[angle] - before[angle]) : 0;
    }
    return turn;
}

/* A few keys can ask for millions of turns. That is refused before sampling begins. */
static bool check_turns(const sampler *s) {
    double splits = 0;
    for (size_t i = 1; i < s->keys.count; i++) {
        const double from = s->keys.items[i - 1];
        const double to = s->keys.items[i];
        const double pieces =
            fmin(angle_between(s, from, to) / MAX_DEGREES, (to - from) / (4 * MWI_JUMP_TIME));
        splits += fmax(pieces - 1, 0);
    }
    const double samples = fmin(SAMPLES_IN_SPLIT * splits, 1e18);
    const double limit = (double)s->out->job->ctx->opts.max_decoded_bytes;
    return samples * (double)sample_cost(s) <= limit ||
           charge_budget(s, mwi_to_size((uint64_t)ceil(samples)));
}

static bool exceeds_tolerance(const sampler *s, double from, double to, const double *end) {
    const double *start = s->out->samples.items + s->out->samples.count - s->out->width;
    if (to - from <= 4 * MWI_JUMP_TIME) {
        return false;
    }
    bool exceeds = angle_between(s, from, to) > MAX_DEGREES;
    for (int quarter = 1; !exceeds && to - from > SHORTEST_SPLIT && quarter < 4; quarter++) {
        sample_at(s, from + (to - from) * quarter / 4, s->probe);
        exceeds = !is_between(s, start, end, quarter / 4.0);
    }
    return exceeds;
}

static bool keep(const sampler *s, double time, const double *sample) {
    mwi_dae_sampling *out = s->out;
    double *what = MWI_EXTEND(out->job, &out->samples, out->width);
    if (what == NULL || !MWI_ADD(out->job, &out->times, time)) {
        return false;
    }
    memcpy(what, sample, out->width * sizeof *what);
    return mwi_all_finite(what, out->width) ||
           mwi_xml_fail(out->job, out->channels->element,
                        "a channel reaches values that are not finite");
}

/* Appends the sample at `time`, bisecting the interval before it until it is within tolerance. */
static bool advance(const sampler *s, double time, bool refine) {
    mwi_dae_sampling *out = s->out;
    double goals[MAX_SPLIT_DEPTH] = {time};
    out->shear = fmax(out->shear, sample_at(s, time, s->ends));
    for (size_t depth = 1; depth > 0 && mwi_ok(out->job);) {
        const double goal = goals[depth - 1];
        double *end = s->ends + (depth - 1) * out->width;
        const double last = out->times.count > 0 ? out->times.items[out->times.count - 1] : goal;
        const double middle = (last + goal) / 2;
        if (refine && depth < MAX_SPLIT_DEPTH && last < middle && middle < goal &&
            exceeds_tolerance(s, last, goal, end) && charge_budget(s, SAMPLES_IN_SPLIT)) {
            goals[depth++] = middle;
            sample_at(s, middle, end + out->width);
        } else {
            keep(s, goal, end);
            depth--;
        }
    }
    return mwi_ok(out->job);
}

/* Linear matrix keys need no refinement: applications interpolate them as TRS, as glTF does. */
static bool has_only_poses(const mwi_dae_sampling *sampling) {
    bool poses = true;
    for (size_t i = 0; i < sampling->channel_count; i++) {
        poses &= sampling->channels[i].curve.in_matrix && !sampling->channels[i].curve.curved;
    }
    return poses;
}

bool mwi_dae_sample(mwi_dae_sampling *sampling, bool refine) {
    const mwi_dae_animatable *animatable = sampling->channels->animatable;
    const size_t count = animatable->value_count;
    const size_t width = sampling->width = animatable->stack != NULL ? MWI_DAE_NODE_WIDTH : count;
    sampler s = {.out = sampling,
                 .animatable = animatable,
                 .values = mwi_alloc_zeroed(
                     sampling->job, 2 * count + (2 + MAX_SPLIT_DEPTH) * width, sizeof(double))};
    if (s.values != NULL && list_keys(&s)) {
        memcpy(s.values, animatable->values, count * sizeof *s.values);
        s.tolerances = s.values + 2 * count;
        s.probe = s.tolerances + width;
        s.ends = s.probe + width;
        refine = refine && (animatable->sheared || !has_only_poses(sampling));
        if (refine) {
            set_tolerances(&s);
        }
        bool ok = !refine || check_turns(&s);
        for (size_t i = 0; ok && i < s.keys.count; i++) {
            ok = advance(&s, s.keys.items[i], refine);
        }
    }
    mwi_free(sampling->job->ctx, s.values);
    mwi_free(sampling->job->ctx, s.keys.items);
    return mwi_ok(sampling->job);
}

void mwi_dae_sampling_free(mwi_dae_sampling *sampling) {
    mwi_free(sampling->job->ctx, sampling->times.items);
    mwi_free(sampling->job->ctx, sampling->samples.items);
}
