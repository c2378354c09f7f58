/* Rounding a mesh's numbers, into the types that its codec stores best. Floats on a grid serve
 * Draco and meshopt's filters, which make integers of them in the file. */
#include "formats/gltf/write/roles.h"
#include "math/color.h"
#include "math/packing.h"
#include "optimize/geometry/grid_groups.h"

enum {
    GLOSSY_DIRECTION_BITS = 8,
    MATTE_DIRECTION_BITS = 7,
    USUAL_COLOR_BITS = 10,
    UNREAD_TEXELS = 4096, /* for UVs that no texture of the file reads */
    MOST_STEPS = 1 << 22 /* from 0, for a float to hold a multiple of the step with room to spare */
};

typedef struct rounder {
    mwi_job *job;
    const mwi_grid_group_item *item;
    const mwi_grid_group *group;
    const mwi_geometry_goal *goal;
} rounder;

/* A value goes to the nearest multiple of `step`, and that count is stored times `unit`. */
typedef struct scaling {
    double step;
    double unit;
    bool whole;
} scaling;

static void scale_values(const void *data, double *values, size_t count, size_t components) {
    const scaling rule = *(const scaling *)data;
    for (size_t i = 0; i < count * components; i++) {
        const double value = mwi_nearest_whole(values[i] / rule.step) * rule.unit;
        values[i] = rule.whole ? mwi_nearest_whole(value) : value;
    }
}

typedef struct extent {
    double low;
    double high;
} extent;

/* Of all components, and 0. */
static extent extent_of(mw_array *array) {
    const mwi_range range = mwi_array_range(array);
    const double divisor = mwi_view_divisor(&array->view);
    extent found = {0, 0};
    for (size_t k = 0; k < array->view.components; k++) {
        found = (extent){fmin(found.low, range.low[k] / divisor),
                         fmax(found.high, range.high[k] / divisor)};
    }
    return found;
}

double mwi_max_abs(mw_array *array) {
    const extent found = extent_of(array);
    return fmax(-found.low, found.high);
}

static bool is_within_unit(mw_array *array) {
    const extent found = extent_of(array);
    return found.low >= 0 && found.high <= 1;
}

static mw_array *with_step(mw_array *array, mwi_vec3 step) {
    if (array != NULL) {
        mwi_vec3_store(array->steps, step);
    }
    return array;
}

static mw_array *as_floats(mwi_job *job, const mw_array *array, double step, double unit) {
    const scaling rule = {step, unit, false};
    return with_step(mwi_array_map(job, array, MW_F32, scale_values, &rule),
                     (mwi_vec3){unit, unit, unit});
}

mw_array *mwi_round_floats(mwi_job *job, mw_array *array, double step) {
    step = mwi_power_of_two_below(step);
    const bool useful = isnormal((float)step) && mwi_max_abs(array) / step < MOST_STEPS;
    return useful ? as_floats(job, array, step, step) : mwi_array_retain(array);
}

/* For values from -1 or 0 to 1. */
static mw_array *as_fractions(mwi_job *job, const mw_array *array, mw_type type, double step) {
    const mw_view fractions = {.type = type, .normalized = true};
    const scaling rule = {step, step * mwi_view_divisor(&fractions), true};
    mw_array *rounded = mwi_array_map(job, array, type, scale_values, &rule);
    if (rounded != NULL) {
        rounded->view.normalized = true;
    }
    return rounded;
}

static mw_array *round_positions(const rounder *work, mw_array *positions) {
    const mwi_grid *grid = &work->group->grid;
    if (grid->step.x == 0) {
        return mwi_array_retain(positions);
    }
    if (grid->integers) {
        mw_array *shorts = mwi_array_map(work->job, positions, MW_U16, mwi_grid_round, grid);
        if (shorts != NULL && mwi_array_highest(shorts) <= UINT8_MAX) {
            mwi_array_replace(&shorts, mwi_array_convert(work->job, shorts, MW_U8));
        }
        return shorts;
    }
    const bool fine = grid->has_fine_pins && work->goal->compression == MW_COMPRESS_DRACO;
    const mwi_vec3 fine_step = {grid->fine_step, grid->fine_step, grid->fine_step};
    return with_step(mwi_array_map(work->job, positions, MW_F32, mwi_grid_round, grid),
                     fine ? fine_step : grid->step);
}

static unsigned direction_bits(const rounder *work) {
    const int usual = work->item->glossy ? GLOSSY_DIRECTION_BITS : MATTE_DIRECTION_BITS;
    return (unsigned)(usual + work->goal->extra_bits);
}

static void round_to_lattice(const void *data, double *values, size_t count, size_t components) {
    const unsigned bits = *(const unsigned *)data;
    for (double *value = values; value < values + count * components; value += components) {
        const mwi_vec3 point = mwi_direction_to_lattice(mwi_vec3_load(value), bits);
        mwi_vec3_store(value, mwi_scale(point, 1 / mwi_length(point)));
        if (components == 4) {
            value[3] = value[3] < 0 ? -1 : 1;
        }
    }
}

/* Makes each direction unit, and stores it by the scaling. */
static void round_by_axis(const void *data, double *values, size_t count, size_t components) {
    for (double *value = values; value < values + count * components; value += components) {
        mwi_vec3_store(value, mwi_unit_or(mwi_vec3_load(value), (mwi_vec3){0, 1, 0}));
        if (components == 4) {
            value[3] = value[3] < 0 ? -1 : 1;
        }
    }
    scale_values(data, values, count, components);
}

/* Fewer than 8 bits an axis would not be of unit length, as glTF measures it. */
static mw_array *round_directions_by_axis(const rounder *work, const mw_array *directions) {
    const size_t bits = mwi_max(direction_bits(work), 8);
    const double step = 1 / (ldexp(1, (int)bits - 1) - 1);
    if (work->goal->compression == MW_COMPRESS_DRACO) {
        const scaling rule = {step, step, false};
        return with_step(mwi_array_map(work->job, directions, MW_F32, round_by_axis, &rule),
                         (mwi_vec3){step, step, step});
    }
    const scaling rule = {step, step * (bits > 8 ? INT16_MAX : INT8_MAX), true};
    mw_array *rounded =
        mwi_array_map(work->job, directions, bits > 8 ? MW_I16 : MW_I8, round_by_axis, &rule);
    if (rounded != NULL) {
        rounded->view.normalized = true;
    }
    return rounded;
}

static mw_array *round_directions_to_lattice(const rounder *work, const mw_array *directions) {
    const unsigned bits = direction_bits(work);
    mw_array *rounded = mwi_array_map(work->job, directions, MW_F32, round_to_lattice, &bits);
    if (rounded != NULL) {
        rounded->bits = bits;
    }
    return rounded;
}

/* Rounding would hide unsound directions from the writer, so they are mended and warned of here.
 * Draco has an octahedral form for normals alone. */
static mw_array *round_directions(const rounder *work, const mwi_stream *stream) {
    const mw_compression codec = work->goal->compression;
    const bool by_axis = codec == MW_COMPRESS_QUANTIZE ||
                         (codec == MW_COMPRESS_DRACO && stream->attribute == MW_TANGENT);
    const mwi_role_request request = {stream->array, 1U << stream->attribute, true, MW_GEOMETRIES,
                                      work->item->geometry};
    mw_array *array = mwi_role_comply(work->job, &request);
    if (array != NULL) {
        mwi_array_replace(&array, (by_axis ? round_directions_by_axis
                                           : round_directions_to_lattice)(work, array));
    }
    return array;
}

/* No UV moves by more than half a texel. */
static mw_array *round_uvs(const rounder *work, const mwi_stream *stream) {
    const double known = work->item->texels.sets[mwi_min(stream->set, MWI_NOTED_UV_SETS - 1)];
    const double texels = ldexp(known > 0 ? known : UNREAD_TEXELS,
                                work->goal->extra_bits > 0 ? work->goal->extra_bits : 0);
    const double step = mwi_power_of_two_below(1 / fmax(texels, 1));
    if (work->goal->compression == MW_COMPRESS_QUANTIZE && is_within_unit(stream->array) &&
        step * UINT16_MAX > 4) {
        return as_fractions(work->job, stream->array, MW_U16, step);
    }
    return mwi_round_floats(work->job, stream->array, step);
}

/* Bytes are coarse in the dark. They will do if a screen of 8 bits moves by under two steps. */
static bool bytes_will_do(const mw_array *colors) {
    const double bright = 0.02; /* above this they always do */
    bool good = true;
    for (size_t i = 0; good && i < colors->view.count; i++) {
        double color[4];
        mwi_view_read(colors->ctx, &colors->view, i, 1, color);
        for (size_t k = 0; k < 3; k++) {
            const double byte = mwi_nearest_whole(color[k] * UINT8_MAX) / UINT8_MAX;
            good &= color[k] > bright ||
                    fabs(mwi_linear_to_srgb(byte) - mwi_linear_to_srgb(color[k])) < 2.0 / UINT8_MAX;
        }
    }
    return good;
}

/* Colours outside 0 to 1 are left for the writer to mend, and to warn of. */
static mw_array *round_colors(const rounder *work, mw_array *colors) {
    const int extra_bits = work->goal->extra_bits;
    if (colors->view.type == MW_U8 || !is_within_unit(colors)) {
        return mwi_array_retain(colors);
    }
    if (extra_bits < 0 || (extra_bits == 0 && bytes_will_do(colors))) {
        return as_fractions(work->job, colors, MW_U8, 1.0 / UINT8_MAX);
    }
    const double step = 1 / (ldexp(1, (int)mwi_min(USUAL_COLOR_BITS + (size_t)extra_bits, 16)) - 1);
    return work->goal->compression == MW_COMPRESS_DRACO
               ? as_floats(work->job, colors, step, step)
               : as_fractions(work->job, colors, MW_U16, step);
}

static mw_array *round_stream(const rounder *work, const mwi_stream *stream) {
    switch (stream->attribute) {
    case MW_POSITION:
        return round_positions(work, stream->array);
    case MW_NORMAL:
    case MW_TANGENT:
        return round_directions(work, stream);
    case MW_UV:
        return round_uvs(work, stream);
    case MW_COLOR:
        return round_colors(work, stream->array);
    default:
        return mwi_array_retain(stream->array);
    }
}

/* The errors of all the targets that are in force add up. */
static double shift_step(const rounder *work) {
    const mwi_grid_group *group = work->group;
    const double bound =
        fmin(work->goal->morph_bound / group->stretch, MWI_LIMIT_MORPH_SHARE * group->limit.local);
    const double in_clips = bound / group->clip_weight;
    return 2 * fmin(group->tolerance / fmax(group->stored_weight, 1), in_clips) / sqrt(3);
}

static void divide_values(const void *data, double *values, size_t count, size_t components) {
    for (size_t i = 0; i < count * components; i++) {
        values[i] /= *(const double *)data;
    }
}

/* They are in the same units as the positions. */
static mw_array *round_shifts(const rounder *work, mw_array *shifts) {
    const mwi_grid *grid = &work->group->grid;
    const double unit = grid->integers ? grid->step.x : 1;
    const double step = mwi_power_of_two_below(shift_step(work) / unit);
    const double largest = mwi_max_abs(shifts) / unit;
    if (!(largest / step < MOST_STEPS) || !isnormal((float)step)) {
        return mwi_array_map(work->job, shifts, MW_F32, divide_values, &unit);
    }
    if (grid->integers && step >= 1 && largest + step < INT16_MAX) {
        const scaling rule = {step * unit, step, true};
        return mwi_array_map(work->job, shifts, largest + step < INT8_MAX ? MW_I8 : MW_I16,
                             scale_values, &rule);
    }
    return as_floats(work->job, shifts, step * unit, step);
}

/* These errors are of random sign, and a wrong shade is no crack, so their squares add. */
static mw_array *round_turns(const rounder *work, mw_array *turns) {
    const double overlap =
        sqrt(fmax(1, fmax(work->group->stored_weight, work->group->clip_weight)));
    const double step = mwi_power_of_two_below(ldexp(1.5, 1 - (int)direction_bits(work)) / overlap);
    if (step >= 1.0 / 128 && mwi_max_abs(turns) <= 1) {
        return as_fractions(work->job, turns, MW_I8, 1.0 / INT8_MAX);
    }
    return mwi_round_floats(work->job, turns, step);
}

static void round_target(const rounder *work, const mwi_streams *target) {
    for (size_t i = 0; i < target->count && mwi_ok(work->job); i++) {
        mwi_stream *stream = &target->items[i];
        if (stream->array->blob != NULL && stream->attribute <= MW_TANGENT) {
            const bool shifts = stream->attribute == MW_POSITION;
            mwi_array_replace(&stream->array,
                              (shifts ? round_shifts : round_turns)(work, stream->array));
        }
    }
}

bool mwi_item_round(mwi_job *job, mwi_grid_group_item *item, const mwi_grid_group *group,
                    const mwi_geometry_goal *goal) {
    const rounder work = {job, item, group, goal};
    mw_mesh *mesh = mwi_mesh_copy(job, item->mesh);
    if (mesh == NULL) {
        return false;
    }
    for (size_t i = 0; i < mesh->streams.count && mwi_ok(job); i++) {
        mwi_stream *stream = &mesh->streams.items[i];
        mwi_array_replace(&stream->array, round_stream(&work, stream));
    }
    for (size_t i = 0; i < mesh->targets.count; i++) {
        round_target(&work, &mesh->targets.items[i]);
    }
    if (goal->reduce && !item->keeps_vertices) {
        mwi_sort_influences_by_joint(job, mesh);
    }
    mwi_mesh_replace(&item->mesh, mesh);
    return mwi_ok(job);
}
