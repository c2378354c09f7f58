/* Converts each kind of primitive to plain faces. A line is a face of two corners. */
#include "formats/collada/importer.h"

#include "math/vec3.h"

#include <stdlib.h>

/* Joins a polygon's holes to its outline, after Eberly, "Triangulation by Ear Clipping". Holes are
 * taken from right to left, and each is joined to a corner that its rightmost point can see. */

typedef struct flat_point {
    double x, y;
} flat_point;

typedef struct hole {
    uint32_t first;
    uint32_t count;
    uint32_t rightmost; /* counted from `first` */
    double x;
    bool reversed; /* it has the outline's winding, so it must be reversed */
} hole;

typedef struct joiner {
    const mwi_dae_faces *faces;
    mwi_vec3 origin;
    mwi_vec3 normal;
    mwi_vec3 right; /* with `up`, the plane in which the outline runs counter-clockwise */
    mwi_vec3 up;
    uint32_t *outline;
    size_t count;
} joiner;

static mwi_vec3 point_at(const joiner *j, size_t tuple) {
    return mwi_sub(mwi_vec3_at(j->faces->points, mwi_dae_point_of(j->faces, tuple)), j->origin);
}

static flat_point flatten(const joiner *j, size_t tuple) {
    const mwi_vec3 point = point_at(j, tuple);
    return (flat_point){mwi_dot(point, j->right), mwi_dot(point, j->up)};
}

static flat_point corner_at(const joiner *j, size_t place) {
    return flatten(j, j->outline[place % j->count]);
}

static mwi_vec3 ring_normal(const joiner *j, size_t first, size_t count) {
    mwi_vec3 normal = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        normal = mwi_add(normal,
                         mwi_cross(point_at(j, first + i), point_at(j, first + (i + 1) % count)));
    }
    return normal;
}

/* Positive when `c` is to the left of the way from `a` to `b`. */
static double side(flat_point a, flat_point b, flat_point c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* Earlier bridges duplicate vertices, and only one duplicate has `from` inside its interior angle.
 * */
static bool opens_towards(const joiner *j, size_t place, flat_point from) {
    const flat_point before = corner_at(j, place + j->count - 1);
    const flat_point corner = corner_at(j, place);
    const flat_point after = corner_at(j, place + 1);
    const bool left_of_first = side(before, corner, from) >= 0;
    const bool left_of_second = side(corner, after, from) >= 0;
    return side(before, corner, after) > 0 ? left_of_first && left_of_second
                                           : left_of_first || left_of_second;
}

/* The right end of the first edge that a ray to the right meets, or SIZE_MAX. */
static size_t cast_ray(const joiner *j, flat_point from, flat_point *hit) {
    size_t end = SIZE_MAX;
    *hit = (flat_point){HUGE_VAL, from.y};
    for (size_t i = 0; i < j->count; i++) {
        const flat_point a = corner_at(j, i);
        const flat_point b = corner_at(j, i + 1);
        if (a.y <= from.y && from.y <= b.y && a.y < b.y) {
            const double x = a.x + (from.y - a.y) / (b.y - a.y) * (b.x - a.x);
            if (x >= from.x && x < hit->x) {
                hit->x = x;
                end = a.x > b.x ? i : (i + 1) % j->count;
            }
        }
    }
    return end;
}

/* The hit edge's endpoint is visible unless other vertices occlude it. In that case the one at the
 * smallest angle to the ray is chosen. */
static size_t find_bridge(const joiner *j, flat_point from) {
    flat_point hit;
    size_t best = cast_ray(j, from, &hit);
    if (best == SIZE_MAX) {
        return best;
    }
    const flat_point end = corner_at(j, best);
    const double sense = end.y < from.y ? -1 : 1;
    flat_point least = {HUGE_VAL, HUGE_VAL}; /* the distance and slope of the best so far */
    for (size_t i = 0; i < j->count; i++) {
        const flat_point p = corner_at(j, i);
        const bool inside = p.x >= from.x && p.x <= end.x && sense * (p.y - from.y) >= 0 &&
                            sense * side(hit, end, p) >= 0 && sense * side(end, from, p) >= 0;
        const double slope = p.x > from.x ? fabs(p.y - from.y) / (p.x - from.x) : 0;
        const bool better = slope < least.y || (slope == least.y && p.x < least.x);
        if (inside && better && (p.x > from.x || p.y == from.y) && opens_towards(j, i, from)) {
            least = (flat_point){p.x, slope};
            best = i;
        }
    }
    return best;
}

static bool join(joiner *j, const hole *h) {
    const size_t bridge = find_bridge(j, flatten(j, h->first + h->rightmost));
    if (bridge == SIZE_MAX) {
        return false;
    }
    uint32_t *at = j->outline + bridge;
    memmove(at + h->count + 2, at, (j->count - bridge) * sizeof *at);
    for (size_t i = 0; i <= h->count; i++) {
        const size_t step = h->reversed ? h->count - i : i;
        at[i + 1] = h->first + (uint32_t)((h->rightmost + step) % h->count);
    }
    j->count += h->count + 2;
    return true;
}

static hole measure_hole(const joiner *j, uint32_t first, uint32_t count) {
    hole h = {first, count, 0, -HUGE_VAL, mwi_dot(ring_normal(j, first, count), j->normal) > 0};
    for (uint32_t i = 0; i < count; i++) {
        const double x = flatten(j, first + i).x;
        if (x > h.x) {
            h.x = x;
            h.rightmost = i;
        }
    }
    return h;
}

static int rightmost_first(const void *first, const void *second) {
    const hole *a = first;
    const hole *b = second;
    if (a->x != b->x) {
        return a->x > b->x ? -1 : 1;
    }
    return (a->first > b->first) - (a->first < b->first);
}

/* Ring i has the tuples from rings[i] to rings[i + 1], and the first is the outline. */
static bool join_holes(mwi_job *job, mwi_dae_faces *faces, const uint32_t *rings,
                       size_t ring_count) {
    hole *holes = mwi_alloc(job, ring_count, sizeof *holes);
    if (holes == NULL ||
        !MWI_RESERVE(job, &faces->corners, rings[ring_count] - rings[0] + 2 * ring_count)) {
        mwi_free(job->ctx, holes);
        return false;
    }
    joiner j = {.faces = faces,
                .origin = mwi_vec3_at(faces->points, mwi_dae_point_of(faces, rings[0])),
                .outline = faces->corners.items + faces->corners.count,
                .count = rings[1] - rings[0]};
    j.normal = mwi_unit_or(ring_normal(&j, rings[0], j.count), (mwi_vec3){0, 0, 1});
    j.right = mwi_unit(mwi_perpendicular(j.normal));
    j.up = mwi_cross(j.normal, j.right);
    for (uint32_t i = 0; i < j.count; i++) {
        j.outline[i] = rings[0] + i;
    }
    for (size_t i = 1; i < ring_count; i++) {
        holes[i - 1] = measure_hole(&j, rings[i], rings[i + 1] - rings[i]);
    }
    qsort(holes, ring_count - 1, sizeof *holes, rightmost_first);
    for (size_t i = 0; i + 1 < ring_count; i++) {
        if (holes[i].count >= 3 && !join(&j, &holes[i])) {
            mwi_warn(job, "data-dropped", "a hole lies outside its polygon, and was left out");
        }
    }
    faces->corners.count += j.count;
    mwi_free(job->ctx, holes);
    return mwi_ok(job);
}

static size_t tuple_count(const mwi_dae_faces *faces) {
    return faces->tuples.count / faces->stride;
}

static bool push(mwi_job *job, mwi_dae_indices *list, size_t value) {
    if (list->count == list->capacity && !MWI_RESERVE(job, list, 1)) {
        return false;
    }
    list->items[list->count++] = (uint32_t)value;
    return true;
}

static bool read_tuples(mwi_job *job, const mwi_xml *element, mwi_dae_faces *faces) {
    const size_t first = tuple_count(faces);
    if (!mwi_dae_read_indices(job, element, &faces->tuples)) {
        return false;
    }
    if (faces->tuples.count % faces->stride != 0) {
        return mwi_xml_fail(job, element, "<%s> has %zu indices, and each corner takes %zu",
                            element->name, faces->tuples.count - first * faces->stride,
                            faces->stride);
    }
    for (size_t i = first, end = tuple_count(faces); i < end; i++) {
        if (mwi_dae_point_of(faces, i) >= faces->point_count) {
            return mwi_xml_fail(job, element, "corner %zu is at point %d, and the mesh has %zu",
                                i - first, (int)mwi_dae_point_of(faces, i), faces->point_count);
        }
    }
    return true;
}

static bool read_all_tuples(mwi_job *job, const mwi_xml *primitive, mwi_dae_faces *faces) {
    MWI_XML_EACH (list, primitive, "p") {
        if (!read_tuples(job, list, faces)) {
            return false;
        }
    }
    return MWI_RESERVE(job, &faces->corners, tuple_count(faces));
}

static bool add_face(mwi_job *job, mwi_dae_faces *faces, size_t first, size_t count) {
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = push(job, &faces->corners, first + i);
    }
    return ok && (count == 0 || push(job, &faces->starts, faces->corners.count));
}

static bool add_triangle(mwi_job *job, mwi_dae_faces *faces, size_t a, size_t b, size_t c) {
    return push(job, &faces->corners, a) && push(job, &faces->corners, b) &&
           add_face(job, faces, c, 1);
}

/* Some exporters miscount their lines, so the indices decide how many faces there are. */
static bool read_list(mwi_job *job, const mwi_xml *primitive, mwi_dae_faces *faces) {
    const size_t size = mwi_xml_is(primitive, "lines") ? 2 : 3;
    bool ok = read_all_tuples(job, primitive, faces);
    const size_t count = tuple_count(faces) / size;
    if (ok && count * size != tuple_count(faces)) {
        return mwi_xml_fail(job, primitive, "<%s> has %zu corners, which is no multiple of %zu",
                            primitive->name, tuple_count(faces), size);
    }
    const size_t claimed = mwi_dae_whole_in(job, primitive, "count", (uint32_t)count);
    if (claimed != count && size == 3) {
        mwi_xml_warn(job, primitive, "value-mended", "<triangles> claims %zu faces, and has %zu",
                     claimed, count);
    }
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_face(job, faces, i * size, size);
    }
    return mwi_ok(job);
}

static bool read_polylist(mwi_job *job, const mwi_xml *primitive, mwi_dae_faces *faces) {
    mwi_dae_indices sizes = {0};
    bool ok = read_all_tuples(job, primitive, faces) &&
              mwi_dae_read_indices(job, mwi_xml_child(primitive, "vcount"), &sizes);
    size_t total = 0;
    for (size_t i = 0; i < sizes.count; i++) {
        total += sizes.items[i];
    }
    if (ok && total != tuple_count(faces)) {
        ok = mwi_xml_fail(job, primitive, "<vcount> adds up to %zu corners, and <p> has %zu", total,
                          tuple_count(faces));
    }
    for (size_t i = 0; ok && i < sizes.count; i++) {
        ok = add_face(job, faces, faces->corners.count, sizes.items[i]);
    }
    mwi_free(job->ctx, sizes.items);
    return ok;
}

static bool read_holed_polygon(mwi_job *job, const mwi_xml *polygon, mwi_dae_faces *faces) {
    mwi_dae_indices rings = {0};
    const size_t first = tuple_count(faces);
    bool ok = push(job, &rings, first) && read_tuples(job, mwi_xml_child(polygon, "p"), faces) &&
              push(job, &rings, tuple_count(faces));
    const size_t outer_size = tuple_count(faces) - first;
    MWI_XML_EACH (ring, polygon, "h") {
        ok = ok && read_tuples(job, ring, faces) && push(job, &rings, tuple_count(faces));
    }
    if (ok && outer_size >= 3) {
        /* Each hole looks at the whole outline so far. */
        ok = mwi_xml_budget(job, polygon, rings.count, tuple_count(faces) - first) &&
             join_holes(job, faces, rings.items, rings.count - 1) &&
             push(job, &faces->starts, faces->corners.count);
    }
    mwi_free(job->ctx, rings.items);
    return ok;
}

static bool read_polygons(mwi_job *job, const mwi_xml *primitive, mwi_dae_faces *faces) {
    bool ok = true;
    for (const mwi_xml *child = primitive->first_child; ok && child != NULL; child = child->next) {
        const size_t first = tuple_count(faces);
        if (mwi_xml_is(child, "p")) {
            ok = read_tuples(job, child, faces) &&
                 add_face(job, faces, first, tuple_count(faces) - first);
        } else if (mwi_xml_is(child, "ph")) {
            ok = read_holed_polygon(job, child, faces);
        }
    }
    return ok;
}

/* Strips are joined by triangles that name a point twice, which are not meant to be faces. */
static bool add_strip_triangle(mwi_job *job, mwi_dae_faces *faces, size_t first, size_t last) {
    const uint32_t a = mwi_dae_point_of(faces, last - 2);
    const uint32_t b = mwi_dae_point_of(faces, last - 1);
    const uint32_t c = mwi_dae_point_of(faces, last);
    const size_t odd = (last - first) % 2;
    return a == b || b == c || c == a ||
           add_triangle(job, faces, last - 2 + odd, last - 1 - odd, last);
}

static bool read_runs(mwi_job *job, const mwi_xml *primitive, mwi_dae_faces *faces) {
    const bool lines = mwi_xml_is(primitive, "linestrips");
    const bool fans = mwi_xml_is(primitive, "trifans");
    bool ok = true;
    MWI_XML_EACH (run, primitive, "p") {
        const size_t first = tuple_count(faces);
        ok = ok && read_tuples(job, run, faces);
        for (size_t last = first + (lines ? 1 : 2); ok && last < tuple_count(faces); last++) {
            if (lines) {
                ok = add_face(job, faces, last - 1, 2);
            } else {
                ok = fans ? add_triangle(job, faces, first, last - 1, last)
                          : add_strip_triangle(job, faces, first, last);
            }
        }
    }
    return ok;
}

typedef bool face_reader(mwi_job *job, const mwi_xml *primitive, mwi_dae_faces *faces);

static face_reader *reader_for(const mwi_xml *element) {
    static const struct {
        const char *name;
        face_reader *read;
    } kinds[] = {{"triangles", read_list},    {"lines", read_list},     {"polylist", read_polylist},
                 {"polygons", read_polygons}, {"tristrips", read_runs}, {"trifans", read_runs},
                 {"linestrips", read_runs}};
    for (size_t i = 0; i < MWI_COUNT(kinds); i++) {
        if (mwi_xml_is(element, kinds[i].name)) {
            return kinds[i].read;
        }
    }
    return NULL;
}

bool mwi_dae_is_primitive(const mwi_xml *element) {
    return reader_for(element) != NULL;
}

bool mwi_dae_read_faces(mwi_job *job, const mwi_xml *primitive, mwi_dae_faces *faces) {
    face_reader *read = reader_for(primitive);
    return read != NULL && push(job, &faces->starts, 0) && read(job, primitive, faces);
}

void mwi_dae_faces_free(const mw_context *ctx, mwi_dae_faces *faces) {
    mwi_free(ctx, faces->tuples.items);
    mwi_free(ctx, faces->corners.items);
    mwi_free(ctx, faces->starts.items);
}
