/* Colours. The format gives them no range or colour space; in practice they are sRGB. */
#include "formats/ply/document.h"

#include <math.h>

/* Floats run to 1, but some scanners write a byte's range in them. */
static double full_scale(const mwi_ply_column *column, size_t count) {
    double highest = 0;
    for (size_t i = 0; i < count; i++) {
        highest = isfinite(column->values[i]) ? fmax(highest, column->values[i]) : highest;
    }
    if (column->type->is_float && highest < 2) {
        return 1;
    }
    return column->type->size > 1 && highest > 255 ? 65535 : 255;
}

static double read_channel(mwi_job *job, const mwi_ply_column *column, size_t at, double scale) {
    double value = column->values[at];
    if (column->type->size == 1 && column->type->is_signed && value < 0) {
        value += 256; /* a byte that was declared as "char" */
    }
    value /= scale;
    if (value >= 0 && value <= 1) {
        return value;
    }
    mwi_warn(job, "value-mended", "a colour outside its range was clamped");
    return value < 0 ? 0 : 1;
}

/* Alpha that is 0 everywhere was never set by the exporter, so it counts as opaque. */
static bool is_translucent(const mwi_ply_column *alpha, size_t count, double scale) {
    bool any_visible = false;
    bool any_clear = false;
    for (size_t i = 0; i < count; i++) {
        any_visible |= alpha->values[i] > 0;
        any_clear |= alpha->values[i] >= 0 && alpha->values[i] < scale;
    }
    return any_visible && any_clear;
}

/* A Gaussian splat has the constant term of its colour's spherical harmonics, about a mid grey, and
 * the logit of its opacity (Kerbl and others, 2023). Training leaves some colours out of range. */
static mwi_layer splat_color_layer(mwi_job *job, const mwi_ply_element *splats, size_t count) {
    const double constant_harmonic = 0.5 / sqrt(MWI_PI);
    const double *terms = splats->columns[MWI_PLY_SPLAT_COLOR].values;
    const double *logits = splats->columns[MWI_PLY_SPLAT_OPACITY].values;
    const uint32_t width = logits != NULL ? 4 : 3;
    double *values = mwi_alloc(job, count, width * sizeof *values);
    for (size_t row = 0; values != NULL && row < count; row++) {
        for (size_t i = 0; i < 3; i++) {
            values[row * width + i] =
                mwi_srgb_to_linear(fmax(0.5 + constant_harmonic * terms[3 * row + i], 0));
        }
        if (logits != NULL) {
            values[row * width + 3] = fmin(1 / (1 + exp(-logits[row])), 1);
        }
    }
    return (mwi_layer){.attribute = MW_COLOR,
                       .scope = MWI_PER_POINT,
                       .components = width,
                       .values = values,
                       .value_count = count};
}

mwi_layer mwi_ply_color_layer(mwi_job *job, const mwi_ply_element *element, size_t row_count) {
    const mwi_ply_column *color = &element->columns[MWI_PLY_COLOR];
    const mwi_ply_column *alpha = &element->columns[MWI_PLY_ALPHA];
    if (element->columns[MWI_PLY_SPLAT_COLOR].values != NULL) {
        return splat_color_layer(job, element, row_count);
    }
    if (color->values == NULL) {
        return (mwi_layer){0};
    }
    const double color_scale = full_scale(color, 3 * row_count);
    const double alpha_scale = alpha->values != NULL ? full_scale(alpha, row_count) : 1;
    const bool translucent = alpha->values != NULL && is_translucent(alpha, row_count, alpha_scale);
    const uint32_t width = translucent ? 4 : 3;
    double *values = mwi_alloc(job, row_count, width * sizeof *values);
    for (size_t row = 0; values != NULL && row < row_count; row++) {
        for (size_t i = 0; i < 3; i++) {
            values[row * width + i] =
                mwi_srgb_to_linear(read_channel(job, color, 3 * row + i, color_scale));
        }
        if (translucent) {
            values[row * width + 3] = read_channel(job, alpha, row, alpha_scale);
        }
    }
    return (mwi_layer){
        .attribute = MW_COLOR,
        .scope = element->kind == MWI_PLY_VERTICES ? MWI_PER_POINT : MWI_PER_FACE,
        .components = width,
        .values = values,
        .value_count = row_count,
    };
}
