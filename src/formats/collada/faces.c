/* Each kind of primitive to plain faces. A line is a face of two corners. */
#include "formats/collada/faces.h"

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
    MWI_XML_EACH (hole, polygon, "h") {
        ok = ok && read_tuples(job, hole, faces) && push(job, &rings, tuple_count(faces));
    }
    if (ok && outer_size >= 3) {
        /* Each hole looks at the whole outline so far. */
        ok = mwi_xml_budget(job, polygon, rings.count, tuple_count(faces) - first) &&
             mwi_dae_join_holes(job, faces, rings.items, rings.count - 1) &&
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
