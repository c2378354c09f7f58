/* Points and curves, as glTF's points and lines. Neither has a width there. */
#include "formats/usd/importer.h"

#include "base/text.h"

enum {
    LINES_IN_SPAN = 4 /* of a cubic curve */
};

/* The weight of control point i at t is the sum over k of weights[i][k] t^k. */
typedef struct cubic_basis {
    const char *name;
    uint32_t step; /* control points from one span to the next */
    double weights[4][4];
} cubic_basis;

static const cubic_basis bases[] = {
    {"bezier", 3, {{1, -3, 3, -1}, {0, 3, -6, 3}, {0, 0, 3, -3}, {0, 0, 0, 1}}},
    {"bspline",
     1,
     {{1.0 / 6, -0.5, 0.5, -1.0 / 6},
      {4.0 / 6, 0, -1, 0.5},
      {1.0 / 6, 0.5, 0.5, -0.5},
      {0, 0, 0, 1.0 / 6}}},
    {"catmullRom",
     1,
     {{0, -0.5, 1, -0.5}, {1, 0, -2.5, 1.5}, {0, 0.5, 2, -1.5}, {0, 0, -0.5, 0.5}}},
};

typedef struct curve_form {
    const cubic_basis *basis; /* NULL to join the control points */
    bool periodic;
    bool pinned; /* a phantom point beyond each end makes the curve reach that end */
} curve_form;

typedef struct line_writer {
    curve_form form;
    const double *controls;
    double *points; /* on cubic curves */
    uint32_t *corners;
    uint32_t *stored_corners; /* the nearest control point */
    uint32_t *stored_faces;   /* the curve */
    size_t point_count;
    size_t line_count;
} line_writer;

static void warn_of_widths(mwi_job *job, const mwi_usd_prim *prim) {
    if (mwi_usd_value_of(prim, "widths") != NULL ||
        mwi_usd_value_of(prim, "primvars:widths") != NULL) {
        mwi_warn(job, "feature-dropped", "%s: the widths of points and curves were left out",
                 mwi_usd_show(prim->path).text);
    }
}

static uint32_t *count_up(mwi_usd_surface *surface, size_t count, uint32_t step) {
    uint32_t *numbers = mwi_usd_surface_alloc(surface, count, sizeof *numbers);
    for (size_t i = 0; numbers != NULL && i < count; i++) {
        numbers[i] = (uint32_t)i * step;
    }
    return numbers;
}

bool mwi_usd_add_points(mwi_usd_surface *surface, const mwi_usd_shape *shape) {
    mwi_polygons *polygons = &surface->polygons;
    const size_t count = polygons->point_count;
    warn_of_widths(surface->job, shape->prim);
    polygons->corners = polygons->face_starts = count_up(surface, count + 1, 1);
    polygons->face_count = surface->stored_face_count = surface->stored_corner_count = count;
    return polygons->corners != NULL;
}

static const char *token_or(const mwi_usd_prim *prim, const char *name, const char *fallback) {
    const char *text = mwi_usd_text(mwi_usd_value_of(prim, name));
    return text != NULL ? text : fallback;
}

/* A deformation moves the control points, so those must be the vertices. */
static curve_form find_form(mwi_job *job, const mwi_usd_shape *shape) {
    const mwi_usd_prim *prim = shape->prim;
    const char *wrap = token_or(prim, "wrap", "nonperiodic");
    curve_form form = {.periodic = strcmp(wrap, "periodic") == 0};
    const bool has_basis = mwi_usd_is_a(prim, "BasisCurves");
    if (has_basis && strcmp(token_or(prim, "type", "cubic"), "linear") == 0) {
        return form;
    }
    for (size_t i = 0; has_basis && shape->deformation == NULL && i < MWI_COUNT(bases); i++) {
        if (strcmp(token_or(prim, "basis", "bezier"), bases[i].name) == 0) {
            form.basis = &bases[i];
            form.pinned = bases[i].step == 1 && strcmp(wrap, "pinned") == 0;
            return form;
        }
    }
    mwi_warn(job, "feature-dropped", "%s: curves became lines through their control points",
             mwi_usd_show(prim->path).text);
    return form;
}

static size_t span_count(const curve_form *form, size_t controls) {
    const size_t step = form->basis != NULL ? form->basis->step : 1;
    if (controls < 2 || form->periodic) {
        return controls < 2 ? 0 : controls / step;
    }
    if (form->basis == NULL || form->pinned) {
        return controls - 1;
    }
    return controls < 4 ? 0 : (controls - 4) / step + 1;
}

static mwi_vec3 control_point(const curve_form *form, const double *controls, size_t count,
                              size_t index) {
    if (!form->pinned) {
        return mwi_vec3_at(controls, index % count);
    }
    if (index > 0 && index <= count) {
        return mwi_vec3_at(controls, index - 1);
    }
    const mwi_vec3 end = mwi_vec3_at(controls, index == 0 ? 0 : count - 1);
    return mwi_sub(mwi_scale(end, 2), mwi_vec3_at(controls, index == 0 ? 1 : count - 2));
}

static mwi_vec3 evaluate(const curve_form *form, const double *controls, size_t count, size_t span,
                         double t) {
    mwi_vec3 sum = {0, 0, 0};
    for (size_t i = 0; i < 4; i++) {
        const double *w = form->basis->weights[i];
        const mwi_vec3 control = control_point(form, controls, count, span * form->basis->step + i);
        sum = mwi_add_scaled(sum, control, w[0] + t * (w[1] + t * (w[2] + t * w[3])));
    }
    return sum;
}

/* Writes one end of a line. */
static void put_corner(line_writer *out, size_t corner, size_t point, size_t control) {
    out->corners[corner] = (uint32_t)point;
    out->stored_corners[corner] = (uint32_t)control;
}

static void write_linear(line_writer *out, size_t first, size_t count) {
    for (size_t i = 0; i < span_count(&out->form, count); i++, out->line_count++) {
        const size_t next = first + (i + 1) % count;
        put_corner(out, 2 * out->line_count, first + i, first + i);
        put_corner(out, 2 * out->line_count + 1, next, next);
    }
}

static void write_cubic(line_writer *out, size_t first, size_t count) {
    const curve_form *form = &out->form;
    const size_t lines = span_count(form, count) * LINES_IN_SPAN;
    const size_t lead = form->basis->step == 1 && !form->pinned ? 1 : 0;
    for (size_t i = 0; lines > 0 && i <= lines; i++) {
        const size_t span = mwi_min(i, lines - 1) / LINES_IN_SPAN;
        const double t = (double)(i - span * LINES_IN_SPAN) / LINES_IN_SPAN;
        const size_t point = out->point_count++;
        mwi_vec3_store(out->points + 3 * point,
                       evaluate(form, out->controls + 3 * first, count, span, t));
        const size_t nearest = lead + (i * form->basis->step + LINES_IN_SPAN / 2) / LINES_IN_SPAN;
        if (i > 0) {
            put_corner(out, 2 * out->line_count++ + 1, point, first + nearest % count);
        }
        if (i < lines) {
            put_corner(out, 2 * out->line_count, point, first + nearest % count);
        }
    }
}

static bool count_lines(mwi_usd_surface *surface, const mwi_usd_prim *prim, const curve_form *form,
                        mwi_usd_integers sizes, uint64_t *lines) {
    uint64_t controls = 0;
    for (size_t i = 0; i < sizes.count; i++) {
        controls += sizes.items[i];
        *lines +=
            (uint64_t)span_count(form, sizes.items[i]) * (form->basis != NULL ? LINES_IN_SPAN : 1);
    }
    if (controls != surface->polygons.point_count) {
        return mwi_fail(surface->job, MW_ERROR_MALFORMED,
                        "%s: curveVertexCounts does not add up to the %zu points",
                        mwi_usd_show(prim->path).text, surface->polygons.point_count);
    }
    return mwi_usd_budget(surface->job, prim, 2 * *lines, sizeof(mwi_vec3));
}

bool mwi_usd_add_curves(mwi_usd_surface *surface, const mwi_usd_shape *shape) {
    mwi_polygons *polygons = &surface->polygons;
    const mwi_usd_integers sizes =
        mwi_usd_integers_at(surface, shape->prim, "curveVertexCounts", shape->begin);
    line_writer out = {.form = find_form(surface->job, shape), .controls = polygons->points};
    uint64_t total = 0;
    if (!count_lines(surface, shape->prim, &out.form, sizes, &total)) {
        return false;
    }
    warn_of_widths(surface->job, shape->prim);
    const size_t lines = (size_t)total;
    const bool cubic = out.form.basis != NULL;
    out.points = mwi_usd_surface_alloc(surface, cubic ? lines + sizes.count : 0, sizeof(mwi_vec3));
    out.corners = mwi_usd_surface_alloc(surface, lines, 2 * sizeof(uint32_t));
    out.stored_corners = mwi_usd_surface_alloc(surface, lines, 2 * sizeof(uint32_t));
    out.stored_faces = mwi_usd_surface_alloc(surface, lines, sizeof(uint32_t));
    polygons->face_starts = count_up(surface, lines + 1, 2);
    if (!mwi_ok(surface->job)) {
        return false;
    }
    for (size_t curve = 0, first = 0; curve < sizes.count; first += sizes.items[curve++]) {
        size_t line = out.line_count;
        (cubic ? write_cubic : write_linear)(&out, first, sizes.items[curve]);
        while (line < out.line_count) {
            out.stored_faces[line++] = (uint32_t)curve;
        }
    }
    surface->stored_corners = out.stored_corners;
    surface->stored_corner_count = polygons->point_count;
    surface->stored_faces = out.stored_faces;
    surface->stored_face_count = sizes.count;
    polygons->corners = out.corners;
    polygons->face_count = lines;
    if (cubic) {
        polygons->points = out.points;
        polygons->point_count = out.point_count;
    }
    return true;
}
