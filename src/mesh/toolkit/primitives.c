/* Box, sphere, cylinder and plane. Seen from outside, u runs to the right and v down, so an image
 * is not mirrored. The vertices on both sides of a seam have exactly one position. */
#include "base/number.h"
#include "base/sizes.h"
#include "mesh/operations.h"

typedef struct builder {
    mwi_job job;
    mw_mesh *mesh;
    double *positions;
    double *normals;
    double *uvs;
    uint32_t *corners;
    uint32_t vertex_count;
} builder;

static void check_length(builder *shape, const char *what, double length) {
    if (!isfinite(length) || length <= 0) {
        mwi_set_error(&shape->job, MW_ERROR_ARGUMENT, "the %s is %s, and must be more than 0", what,
                      mwi_show(length).text);
    }
}

static void check_count(builder *shape, const char *what, uint32_t count, uint32_t least) {
    if (count < least) {
        mwi_set_error(&shape->job, MW_ERROR_ARGUMENT, "there are %u %s, and must be at least %u",
                      count, what, least);
    }
}

static double *add_stream(builder *shape, mw_attribute attribute, uint32_t components) {
    mw_array *array = mwi_array_create(&shape->job, MW_F64, components, shape->mesh->vertex_count);
    return mwi_streams_put(&shape->job, &shape->mesh->streams, attribute, 0, array)
               ? mwi_array_data(array)
               : NULL;
}

/* The counts are doubles, so that the callers' products cannot overflow. */
static bool begin(builder *shape, double vertices, double triangles) {
    mwi_job *job = &shape->job;
    const uint64_t limit = job->ctx->opts.max_elements;
    if (fmax(vertices, 3 * triangles) > (double)limit) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "the shape has %s triangles, which passes the limit" MWI_32_BIT_NOTE,
                        mwi_show(triangles).text);
    }
    shape->mesh = mwi_ok(job) ? mwi_mesh_create(job, MW_TRIANGLES, (size_t)vertices) : NULL;
    if (shape->mesh == NULL) {
        return false;
    }
    shape->positions = add_stream(shape, MW_POSITION, 3);
    shape->normals = add_stream(shape, MW_NORMAL, 3);
    shape->uvs = add_stream(shape, MW_UV, 2);
    shape->mesh->indices = mwi_array_create(job, MW_U32, 1, 3 * (size_t)triangles);
    if (!shape->positions || !shape->normals || !shape->uvs || !shape->mesh->indices) {
        return false;
    }
    shape->corners = mwi_array_data(shape->mesh->indices);
    return true;
}

static void add_vertex(builder *shape, mwi_vec3 position, mwi_vec3 normal, double u, double v) {
    const size_t at = shape->vertex_count++;
    mwi_vec3_store(shape->positions + 3 * at, position);
    mwi_vec3_store(shape->normals + 3 * at, normal);
    shape->uvs[2 * at] = u;
    shape->uvs[2 * at + 1] = v;
}

static void add_triangle(builder *shape, uint32_t a, uint32_t b, uint32_t c) {
    *shape->corners++ = a;
    *shape->corners++ = b;
    *shape->corners++ = c;
}

/* Triangulates a grid with rows of `columns` + 1 vertices, which start at the top left. */
static void add_grid(builder *shape, uint32_t first, uint32_t columns, uint32_t rows) {
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t column = 0; column < columns; column++) {
            const uint32_t top = first + row * (columns + 1) + column;
            const uint32_t bottom = top + columns + 1;
            add_triangle(shape, top, bottom, bottom + 1);
            add_triangle(shape, top, bottom + 1, top + 1);
        }
    }
}

/* A side of the unit cube, or its middle when `lift` is 0, stretched to `size`. */
typedef struct panel {
    mwi_vec3 right;
    mwi_vec3 down;
    double lift;
} panel;

static void add_panel(builder *shape, panel side, mwi_vec3 size, uint32_t columns, uint32_t rows) {
    const mwi_vec3 normal = mwi_cross(side.down, side.right);
    add_grid(shape, shape->vertex_count, columns, rows);
    for (uint32_t row = 0; row <= rows; row++) {
        for (uint32_t column = 0; column <= columns; column++) {
            const double u = (double)column / columns;
            const double v = (double)row / rows;
            const mwi_vec3 across =
                mwi_add(mwi_scale(side.right, u - 0.5), mwi_scale(side.down, v - 0.5));
            const mwi_vec3 p = mwi_add(across, mwi_scale(normal, side.lift));
            add_vertex(shape, (mwi_vec3){p.x * size.x, p.y * size.y, p.z * size.z}, normal, u, v);
        }
    }
}

mw_mesh *mw_mesh_create_box(mw_context *ctx, double width, double height, double depth,
                            mw_error *err) {
    static const panel sides[] = {{{0, 0, -1}, {0, -1, 0}, 0.5}, {{0, 0, 1}, {0, -1, 0}, 0.5},
                                  {{1, 0, 0}, {0, 0, 1}, 0.5},   {{1, 0, 0}, {0, 0, -1}, 0.5},
                                  {{1, 0, 0}, {0, -1, 0}, 0.5},  {{-1, 0, 0}, {0, -1, 0}, 0.5}};
    builder shape = {.job = mwi_job_begin(ctx, NULL)};
    check_length(&shape, "width", width);
    check_length(&shape, "height", height);
    check_length(&shape, "depth", depth);
    if (begin(&shape, 24, 12)) {
        for (size_t i = 0; i < MWI_COUNT(sides); i++) {
            add_panel(&shape, sides[i], (mwi_vec3){width, height, depth}, 1, 1);
        }
    }
    return mwi_mesh_finish(&shape.job, shape.mesh, err);
}

mw_mesh *mw_mesh_create_plane(mw_context *ctx, double width, double depth, uint32_t columns,
                              uint32_t rows, mw_error *err) {
    builder shape = {.job = mwi_job_begin(ctx, NULL)};
    check_length(&shape, "width", width);
    check_length(&shape, "depth", depth);
    check_count(&shape, "columns", columns, 1);
    check_count(&shape, "rows", rows, 1);
    if (begin(&shape, (columns + 1.0) * (rows + 1.0), 2.0 * columns * rows)) {
        add_panel(&shape, (panel){{1, 0, 0}, {0, 0, 1}, 0}, (mwi_vec3){width, 0, depth}, columns,
                  rows);
    }
    return mwi_mesh_finish(&shape.job, shape.mesh, err);
}

/* The angle runs around Y from the back, so that the middle of an image faces +Z. */
static mwi_vec3 outwards(uint32_t segment, uint32_t segments) {
    const double angle = 2 * MWI_PI * (segment % segments) / segments;
    return (mwi_vec3){-sin(angle), 0, -cos(angle)};
}

/* A pole has a vertex for each of its triangles, with the u of that triangle's middle. */
static void add_pole(builder *shape, double radius, uint32_t segments, uint32_t ring, bool north) {
    const mwi_vec3 normal = {0, north ? 1 : -1, 0};
    for (uint32_t i = 0; i < segments; i++) {
        add_triangle(shape, shape->vertex_count, ring + i + !north, ring + i + north);
        add_vertex(shape, mwi_scale(normal, radius), normal, (i + 0.5) / segments, !north);
    }
}

mw_mesh *mw_mesh_create_sphere(mw_context *ctx, double radius, uint32_t segments, uint32_t rings,
                               mw_error *err) {
    builder shape = {.job = mwi_job_begin(ctx, NULL)};
    check_length(&shape, "radius", radius);
    check_count(&shape, "segments", segments, 3);
    check_count(&shape, "rings", rings, 2);
    const double circles = rings - 1.0;
    if (begin(&shape, circles * (segments + 1.0) + 2.0 * segments, 2 * circles * segments)) {
        add_pole(&shape, radius, segments, segments, true);
        add_grid(&shape, segments, segments, rings - 2);
        for (uint32_t ring = 1; ring < rings; ring++) {
            const double v = (double)ring / rings;
            const double reach = sin(MWI_PI * v);
            const double y = cos(MWI_PI * v);
            for (uint32_t i = 0; i <= segments; i++) {
                const mwi_vec3 out = outwards(i, segments);
                const mwi_vec3 normal = {reach * out.x, y, reach * out.z};
                add_vertex(&shape, mwi_scale(normal, radius), normal, (double)i / segments, v);
            }
        }
        add_pole(&shape, radius, segments, shape.vertex_count - segments - 1, false);
    }
    return mwi_mesh_finish(&shape.job, shape.mesh, err);
}

static void add_cap(builder *shape, double radius, double y, uint32_t segments, bool top) {
    const mwi_vec3 normal = {0, top ? 1 : -1, 0};
    const uint32_t centre = shape->vertex_count;
    add_vertex(shape, (mwi_vec3){0, y, 0}, normal, 0.5, 0.5);
    for (uint32_t i = 0; i < segments; i++) {
        const mwi_vec3 out = outwards(i, segments);
        add_vertex(shape, (mwi_vec3){radius * out.x, y, radius * out.z}, normal, (1 + out.x) / 2,
                   (1 + normal.y * out.z) / 2);
        add_triangle(shape, centre, centre + 1 + (i + !top) % segments,
                     centre + 1 + (i + top) % segments);
    }
}

mw_mesh *mw_mesh_create_cylinder(mw_context *ctx, double radius, double height, uint32_t segments,
                                 mw_error *err) {
    builder shape = {.job = mwi_job_begin(ctx, NULL)};
    check_length(&shape, "radius", radius);
    check_length(&shape, "height", height);
    check_count(&shape, "segments", segments, 3);
    if (begin(&shape, 4 * (segments + 1.0), 4.0 * segments)) {
        add_grid(&shape, 0, segments, 1);
        for (uint32_t v = 0; v < 2; v++) {
            for (uint32_t i = 0; i <= segments; i++) {
                const mwi_vec3 out = outwards(i, segments);
                add_vertex(&shape, (mwi_vec3){radius * out.x, (0.5 - v) * height, radius * out.z},
                           out, (double)i / segments, v);
            }
        }
        add_cap(&shape, radius, height / 2, segments, true);
        add_cap(&shape, radius, -height / 2, segments, false);
    }
    return mwi_mesh_finish(&shape.job, shape.mesh, err);
}
