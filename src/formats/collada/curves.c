/* Reads a <sampler>, and evaluates its step, linear, Bézier and Hermite keys. */
#include "formats/collada/curves.h"

#include "formats/collada/transform.h"

/* The numbers of an input, if it has `size` finite ones for each value of each key. */
static const double *tangents_of(const mwi_dae_table *table, const mwi_dae_curve *curve,
                                 size_t size) {
    const size_t count = curve->count * curve->stride * size;
    return table != NULL && table->count * table->width == count &&
                   mwi_all_finite(table->numbers, count)
               ? table->numbers
               : NULL;
}

static void read_tangents(mwi_xml_document *doc, const mwi_xml *sampler, mwi_dae_curve *curve) {
    const mwi_dae_table *in = mwi_dae_numbers_of(doc, mwi_dae_input(sampler, "IN_TANGENT"));
    const mwi_dae_table *out = mwi_dae_numbers_of(doc, mwi_dae_input(sampler, "OUT_TANGENT"));
    for (size_t size = 1; size <= 2 && curve->tangent_size == 0; size++) {
        curve->in_tangents = tangents_of(in, curve, size);
        curve->out_tangents = tangents_of(out, curve, size);
        curve->tangent_size = curve->in_tangents != NULL && curve->out_tangents != NULL ? size : 0;
    }
}

static mwi_dae_interpolation kind_of(mwi_job *job, const mwi_xml *sampler,
                                     const mwi_dae_curve *curve, const char *name) {
    static const char *const names[] = {"LINEAR", "STEP", "BEZIER", "HERMITE"};
    const size_t usable = curve->tangent_size > 0 ? MWI_COUNT(names) : MWI_DAE_BEZIER;
    for (size_t kind = 0; kind < usable; kind++) {
        if (strcmp(name, names[kind]) == 0) {
            return (mwi_dae_interpolation)kind;
        }
    }
    mwi_xml_warn(job, sampler, "value-mended", "a %.20s key has no tangents, and became linear",
                 name);
    return MWI_DAE_LINEAR;
}

/* The last name stands for any keys that lack one. */
static bool read_kinds(mwi_xml_document *doc, const mwi_xml *sampler, mwi_dae_curve *curve) {
    const mwi_dae_table *names = mwi_dae_names_of(doc, mwi_dae_input(sampler, "INTERPOLATION"));
    uint8_t *kinds = mwi_arena_alloc(doc->job, doc->arena, curve->count, 1);
    for (size_t i = 0; kinds != NULL && names != NULL && names->count > 0 && i + 1 < curve->count;
         i++) {
        const char *name = names->names[mwi_min(i, names->count - 1)];
        kinds[i] = (uint8_t)kind_of(doc->job, sampler, curve, name);
        curve->curved |= kinds[i] >= MWI_DAE_BEZIER;
    }
    curve->kinds = kinds;
    return mwi_ok(doc->job);
}

static void warn_of_extension(const mwi_xml_document *doc, const mwi_xml *sampler) {
    static const char *const ends[] = {"pre_behavior", "post_behavior"};
    static const char *const maya_ends[] = {"pre_infinity", "post_infinity"};
    const mwi_xml *extra = mwi_xml_child(sampler->parent, "extra");
    for (size_t i = 0; i < MWI_COUNT(ends); i++) {
        const char *behavior = mwi_xml_attribute(sampler, ends[i]);
        if (behavior == NULL) {
            behavior = mwi_xml_text(mwi_xml_descendant(doc, extra, maya_ends[i]));
        }
        if (behavior[0] != '\0' && strcmp(behavior, "CONSTANT") != 0 &&
            strcmp(behavior, "UNDEFINED") != 0) {
            mwi_xml_warn(doc->job, sampler, "feature-dropped",
                         "a curve goes on past its keys by %.20s, and now holds still", behavior);
        }
    }
}

static bool check_keys(mwi_job *job, const mwi_xml *sampler, const mwi_dae_table *times,
                       const mwi_dae_table *values) {
    const size_t value_count = values->count * values->width;
    if (times->width != 1 || value_count == 0 || value_count % times->count != 0) {
        return mwi_xml_fail(job, sampler, "a sampler has %zu times and %zu values",
                            times->count * times->width, value_count);
    }
    for (size_t i = 1; i < times->count; i++) {
        if (times->numbers[i] < times->numbers[i - 1]) {
            return mwi_xml_fail(job, times->element, "key %zu is earlier than the one before", i);
        }
    }
    return mwi_dae_check_finite(job, times) && mwi_dae_check_finite(job, values);
}

const mwi_dae_curve *mwi_dae_read_curve(mwi_xml_document *doc, mwi_xml *sampler) {
    if (sampler->made != NULL) {
        return sampler->made;
    }
    const mwi_dae_table *times = mwi_dae_numbers_of(doc, mwi_dae_input(sampler, "INPUT"));
    const mwi_dae_table *values = mwi_dae_numbers_of(doc, mwi_dae_input(sampler, "OUTPUT"));
    if (times == NULL || values == NULL || times->count == 0 ||
        !check_keys(doc->job, sampler, times, values) ||
        !mwi_xml_budget(doc->job, sampler, values->count, values->width)) {
        return NULL;
    }
    mwi_dae_curve curve = {.times = times->numbers,
                           .values = values->numbers,
                           .count = times->count,
                           .stride = values->count * values->width / times->count};
    read_tangents(doc, sampler, &curve);
    warn_of_extension(doc, sampler);
    if (read_kinds(doc, sampler, &curve)) {
        sampler->made = mwi_arena_copy(doc->job, doc->arena, &curve, 1, sizeof curve);
    }
    return sampler->made;
}

static double mix(double from, double to, double share) {
    return from + (to - from) * share;
}

static double bezier(double from, double first, double second, double to, double s) {
    const double middle = mix(first, second, s);
    return mix(mix(mix(from, first, s), middle, s), mix(middle, mix(second, to, s), s), s);
}

/* Finds by bisection the Bézier parameter at which a fraction of the interval has passed. Control
 * points within [0, 1] make the curve monotonic. */
static double solve_time(double first, double second, double share) {
    double low = 0;
    double high = 1;
    for (int round = 0; round < 44; round++) {
        const double middle = (low + high) / 2;
        const bool early = bezier(0, first, second, 1, middle) < share;
        low = early ? middle : low;
        high = early ? high : middle;
    }
    return low;
}

/* Bézier keys store control points. Hermite keys store tangents, which are three times the offset
 * to those points. */
static double cubic_at(const mwi_dae_curve *curve, size_t key, size_t part, double share) {
    const bool hermite = curve->kinds[key] == MWI_DAE_HERMITE;
    const size_t size = curve->tangent_size;
    const size_t place = key * curve->stride + part;
    const double *out = curve->out_tangents + size * place;
    const double *in = curve->in_tangents + size * (place + curve->stride);
    if (size == 2) {
        const double start = curve->times[key];
        const double span = curve->times[key + 1] - start;
        const double first = hermite ? out[0] / 3 : out[0] - start;
        const double second = hermite ? span - in[0] / 3 : in[0] - start;
        share = solve_time(mwi_clamp(first / span, 0, 1), mwi_clamp(second / span, 0, 1), share);
    }
    const double from = curve->values[place];
    const double to = curve->values[place + curve->stride];
    return bezier(from, hermite ? from + out[size - 1] / 3 : out[size - 1],
                  hermite ? to - in[size - 1] / 3 : in[size - 1], to, share);
}

/* Interpolating matrix entries would shrink a rotating object, so translation, rotation, scale and
 * shear are interpolated separately. */
static void mix_matrices(const double *rows, size_t stride, double share, double *out) {
    const mwi_matrix ends[2] = {mwi_dae_matrix(rows), mwi_dae_matrix(rows + stride)};
    const mw_transform from = mwi_matrix_decompose(&ends[0]);
    const mw_transform to = mwi_matrix_decompose(&ends[1]);
    mw_transform between;
    for (size_t axis = 0; axis < 3; axis++) {
        between.translation[axis] = mix(from.translation[axis], to.translation[axis], share);
        between.scale[axis] = mix(from.scale[axis], to.scale[axis], share);
    }
    mwi_quat_store(between.rotation,
                   mwi_quat_slerp(mwi_quat_load(from.rotation), mwi_quat_load(to.rotation), share));
    const mwi_matrix square[3] = {mwi_matrix_compose(&from), mwi_matrix_compose(&to),
                                  mwi_matrix_compose(&between)};
    for (size_t i = 0; i < 16; i++) {
        out[4 * (i % 4) + i / 4] = square[2].m[i] + mix(ends[0].m[i] - square[0].m[i],
                                                        ends[1].m[i] - square[1].m[i], share);
    }
}

/* The last key that is not after `time`, or else the first. */
static size_t find_key(const mwi_dae_curve *curve, double time) {
    size_t low = 0;
    for (size_t high = curve->count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        if (curve->times[middle] <= time) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

void mwi_dae_curve_at(const mwi_dae_curve *curve, double time, double *out) {
    const size_t key = find_key(curve, time);
    const double *values = curve->values + key * curve->stride;
    const uint8_t kind = curve->kinds[key];
    if (key + 1 == curve->count || time <= curve->times[key] || kind == MWI_DAE_STEP) {
        memcpy(out, values, curve->width * sizeof *out);
        return;
    }
    const double share = (time - curve->times[key]) / (curve->times[key + 1] - curve->times[key]);
    if (kind == MWI_DAE_LINEAR && curve->in_matrix && curve->width == 16) {
        mix_matrices(values, curve->stride, share, out);
        return;
    }
    for (size_t part = 0; part < curve->width; part++) {
        out[part] = kind == MWI_DAE_LINEAR ? mix(values[part], values[curve->stride + part], share)
                                           : cubic_at(curve, key, part, share);
    }
}
