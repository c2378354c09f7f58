/* Tessellates UsdGeom's implicit shapes. Each is made about +Z, and then turned onto its axis. */
#include "formats/usd/importer.h"

enum {
    SEGMENTS = 32, /* a multiple of 4, so that the shape reaches its bounds */
    QUARTER = SEGMENTS / 4,
    MAX_RINGS = 2 * (QUARTER + 1)
};

/* A circle of a surface of revolution. Two in one place make a sharp edge. */
typedef struct ring {
    double radius;
    double height;
    double latitude; /* of its normal */
} ring;

/* From the bottom up. */
typedef struct profile {
    ring rings[MAX_RINGS];
    size_t count;
} profile;

typedef struct builder {
    mwi_usd_surface *surface;
    const mwi_usd_prim *prim;
    double time;
    char axis;
    double *points;
    double *normals;
    double *uvs;
    uint32_t *corners;
    uint32_t *face_starts;
} builder;

static double size_of(const builder *b, const char *name, double usual) {
    const mwi_usd_attribute attribute = mwi_usd_attribute_of(b->prim, name);
    double size = usual;
    mwi_usd_vector_at(&attribute, b->time, 1, &size);
    if (!(fabs(size) < 1e100)) {
        mwi_warn(b->surface->job, "value-mended", "the %s of %s is out of range, and became %g",
                 name, mwi_usd_show(b->prim->path).text, usual);
        return usual;
    }
    return fabs(size);
}

static bool reserve(builder *b, size_t points, size_t faces) {
    b->points = mwi_usd_surface_alloc(b->surface, points, 3 * sizeof *b->points);
    b->normals = mwi_usd_surface_alloc(b->surface, points, 3 * sizeof *b->normals);
    b->uvs = mwi_usd_surface_alloc(b->surface, points, 2 * sizeof *b->uvs);
    b->corners = mwi_usd_surface_alloc(b->surface, faces, 4 * sizeof *b->corners);
    b->face_starts = mwi_usd_surface_alloc(b->surface, faces + 1, sizeof *b->face_starts);
    if (!mwi_ok(b->surface->job)) {
        return false;
    }
    b->face_starts[0] = 0;
    return true;
}

/* The turns are those that put a Plane's width and length where its schema has them. */
static mwi_vec3 onto_axis(char axis, mwi_vec3 v) {
    if (axis == 'X') {
        return (mwi_vec3){v.z, v.y, 0 - v.x};
    }
    return axis == 'Y' ? (mwi_vec3){v.x, v.z, 0 - v.y} : v;
}

static uint32_t add_point(const builder *b, mwi_vec3 point, mwi_vec3 normal, double u, double v) {
    const size_t index = b->surface->polygons.point_count++;
    mwi_vec3_store(b->points + 3 * index, onto_axis(b->axis, point));
    mwi_vec3_store(b->normals + 3 * index, onto_axis(b->axis, normal));
    b->uvs[2 * index] = u;
    b->uvs[2 * index + 1] = v;
    return (uint32_t)index;
}

static void add_face(const builder *b, const uint32_t *corners, uint32_t count) {
    const size_t face = b->surface->polygons.face_count++;
    memcpy(b->corners + b->face_starts[face], corners, count * sizeof *corners);
    b->face_starts[face + 1] = b->face_starts[face] + count;
}

/* `right` and `up` lead from the centre to the sides. */
static void add_rectangle(const builder *b, mwi_vec3 center, mwi_vec3 right, mwi_vec3 up,
                          mwi_vec3 normal) {
    static const double uvs[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    uint32_t corners[4];
    for (size_t k = 0; k < 4; k++) {
        const mwi_vec3 offset =
            mwi_add(mwi_scale(right, 2 * uvs[k][0] - 1), mwi_scale(up, 2 * uvs[k][1] - 1));
        corners[k] = add_point(b, mwi_add(center, offset), normal, uvs[k][0], uvs[k][1]);
    }
    add_face(b, corners, 4);
}

static void make_plane(builder *b) {
    if (reserve(b, 4, 1)) {
        add_rectangle(b, (mwi_vec3){0, 0, 0}, (mwi_vec3){size_of(b, "width", 2) / 2, 0, 0},
                      (mwi_vec3){0, size_of(b, "length", 2) / 2, 0}, (mwi_vec3){0, 0, 1});
    }
}

static void make_cube(builder *b) {
    static const mwi_vec3 sides[6][2] = {{{1, 0, 0}, {0, 1, 0}},  {{0, 0, -1}, {0, 1, 0}},
                                         {{-1, 0, 0}, {0, 1, 0}}, {{0, 0, 1}, {0, 1, 0}},
                                         {{1, 0, 0}, {0, 0, -1}}, {{1, 0, 0}, {0, 0, 1}}};
    const double half = size_of(b, "size", 2) / 2;
    if (!reserve(b, 24, 6)) {
        return;
    }
    for (size_t i = 0; i < MWI_COUNT(sides); i++) {
        const mwi_vec3 normal = mwi_cross(sides[i][0], sides[i][1]);
        add_rectangle(b, mwi_scale(normal, half), mwi_scale(sides[i][0], half),
                      mwi_scale(sides[i][1], half), normal);
    }
}

/* Exactly 0 at a right angle, so that poles are points. */
static double cosine(double angle) {
    const double value = cos(angle);
    return fabs(value) < 1e-12 ? 0 : value;
}

static double distance_between(const ring *a, const ring *b) {
    return hypot(a->radius - b->radius, a->height - b->height);
}

/* The first and last points are in one place, with u of 0 and 1. */
static void add_ring(const builder *b, const ring *r, double v) {
    const double outward = cosine(r->latitude);
    for (size_t i = 0; i <= SEGMENTS; i++) {
        const double angle = 2 * MWI_PI * (double)(i % SEGMENTS) / SEGMENTS;
        const double x = cosine(angle);
        const double y = cosine(angle - MWI_PI / 2);
        add_point(b, (mwi_vec3){r->radius * x + 0.0, r->radius * y + 0.0, r->height},
                  (mwi_vec3){outward * x + 0.0, outward * y + 0.0, sin(r->latitude)},
                  (double)i / SEGMENTS, v);
    }
}

/* Joins a ring, whose points start at `first`, to the next. */
static void add_band(const builder *b, const ring *rings, uint32_t first) {
    for (uint32_t low = first; low < first + SEGMENTS; low++) {
        const uint32_t high = low + SEGMENTS + 1;
        const uint32_t quad[4] = {low + 1, high + 1, high, low};
        const uint32_t cap[3] = {low, low + 1, high};
        if (rings[0].radius == 0) {
            add_face(b, quad + 1, 3);
        } else if (rings[1].radius == 0) {
            add_face(b, cap, 3);
        } else {
            add_face(b, quad, 4);
        }
    }
}

/* v runs along the profile's length. */
static void revolve(builder *b, const profile *p) {
    if (!reserve(b, p->count * (SEGMENTS + 1), p->count * SEGMENTS)) {
        return;
    }
    double along[MAX_RINGS] = {0};
    for (size_t i = 1; i < p->count; i++) {
        along[i] = along[i - 1] + distance_between(&p->rings[i - 1], &p->rings[i]);
    }
    for (size_t i = 0; i < p->count; i++) {
        const ring *r = &p->rings[i];
        add_ring(b, r, along[i] > 0 ? along[i] / along[p->count - 1] : 0);
        if (i + 1 < p->count && along[i + 1] > along[i] && r[0].radius + r[1].radius > 0) {
            add_band(b, r, (uint32_t)i * (SEGMENTS + 1));
        }
    }
}

static void revolve_frustum(builder *b, double bottom, double top, double height) {
    const double slope = atan2(bottom - top, height);
    const double z = height / 2;
    const double pole = MWI_PI / 2;
    const profile p = {{{0, -z, -pole},
                        {bottom, -z, -pole},
                        {bottom, -z, slope},
                        {top, z, slope},
                        {top, z, pole},
                        {0, z, pole}},
                       6};
    revolve(b, &p);
}

static void add_arc(profile *p, double radius, double center, double from, double to) {
    for (size_t i = 0; i <= QUARTER; i++) {
        const double latitude = from + (to - from) * (double)i / QUARTER;
        p->rings[p->count++] =
            (ring){radius * cosine(latitude), center + radius * sin(latitude), latitude};
    }
}

/* The hull of two spheres, whose centres are `height` apart. */
static void revolve_capsule(builder *b, double bottom, double top, double height) {
    double centers[2] = {-height / 2, height / 2};
    double tangent = 0;
    if (fabs(bottom - top) < height) {
        tangent = asin((bottom - top) / height);
    } else {
        centers[0] = centers[1] = centers[top > bottom];
        bottom = top = fmax(bottom, top);
    }
    profile p = {0};
    add_arc(&p, bottom, centers[0], -MWI_PI / 2, tangent);
    add_arc(&p, top, centers[1], tangent, MWI_PI / 2);
    revolve(b, &p);
}

static void make_sphere(builder *b) {
    const double radius = size_of(b, "radius", 1);
    revolve_capsule(b, radius, radius, 0);
}

static void make_cone(builder *b) {
    const double radius = size_of(b, "radius", 1);
    revolve_frustum(b, radius, 0, size_of(b, "height", 2));
}

static void make_cylinder(builder *b) {
    const double radius = size_of(b, "radius", 1);
    const double bottom = size_of(b, "radiusBottom", radius);
    const double top = size_of(b, "radiusTop", radius);
    revolve_frustum(b, bottom, top, size_of(b, "height", 2));
}

static void make_capsule(builder *b) {
    const double radius = size_of(b, "radius", 0.5);
    const double bottom = size_of(b, "radiusBottom", radius);
    const double top = size_of(b, "radiusTop", radius);
    revolve_capsule(b, bottom, top, size_of(b, "height", 1));
}

typedef void shape_maker(builder *b);

static shape_maker *find_maker(const mwi_usd_prim *prim) {
    static const struct {
        const char *type_name;
        shape_maker *make;
    } shapes[] = {{"Cube", make_cube},         {"Plane", make_plane},
                  {"Sphere", make_sphere},     {"Cone", make_cone},
                  {"Cylinder", make_cylinder}, {"Cylinder_1", make_cylinder},
                  {"Capsule", make_capsule},   {"Capsule_1", make_capsule}};
    for (size_t i = 0; i < MWI_COUNT(shapes); i++) {
        if (mwi_usd_is_a(prim, shapes[i].type_name)) {
            return shapes[i].make;
        }
    }
    return NULL;
}

bool mwi_usd_is_implicit(const mwi_usd_prim *prim) {
    return find_maker(prim) != NULL;
}

static void add_layer(mwi_usd_surface *surface, mw_attribute attribute, uint32_t components,
                      const double *values) {
    surface->layers[surface->polygons.layer_count++] =
        (mwi_layer){.attribute = attribute,
                    .scope = MWI_PER_POINT,
                    .components = components,
                    .values = values,
                    .value_count = surface->polygons.point_count};
}

bool mwi_usd_tessellate(mwi_usd_surface *surface, const mwi_usd_prim *prim, double time) {
    builder b = {.surface = surface, .prim = prim, .time = time, .axis = 'Z'};
    const char *axis = mwi_usd_text(mwi_usd_value_of(prim, "axis"));
    if (axis != NULL) {
        b.axis = axis[0];
    }
    find_maker(prim)(&b);
    surface->polygons.points = b.points;
    surface->polygons.corners = b.corners;
    surface->polygons.face_starts = b.face_starts;
    add_layer(surface, MW_NORMAL, 3, b.normals);
    add_layer(surface, MW_UV, 2, b.uvs);
    return mwi_ok(surface->job);
}
