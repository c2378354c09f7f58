/* One sample of a shape, checked and put in the polygon builder's terms. */
#include "formats/alembic/importer.h"

static uint32_t *make_indices(mwi_abc_importer *im, mwi_arena *arena, size_t count) {
    return mwi_arena_alloc(im->job, arena, count + 1, sizeof(uint32_t));
}

mwi_vec3 mwi_abc_point(mwi_abc_importer *im, const mwi_abc_geom *geom, mwi_abc_sample points,
                       size_t index) {
    double point[3];
    mwi_abc_numbers(points, 3 * index, 3, point);
    for (size_t axis = 0; axis < 3; axis++) {
        if (!isfinite(point[axis])) {
            mwi_warn(im->job, "value-mended", "a coordinate of \"%s\" is not finite, and became 0",
                     geom->object->name);
            point[axis] = 0;
        }
    }
    return mwi_vec3_load(point);
}

static bool read_points(mwi_abc_importer *im, const mwi_abc_geom *geom, double time,
                        mwi_abc_frame *frame) {
    const mwi_abc_sample sample = mwi_abc_at(im, geom->points, time);
    const size_t count = sample.count / 3;
    double *points = count > 0 && mwi_abc_budget(im, count, sizeof(mwi_vec3))
                         ? mwi_arena_alloc(im->job, frame->arena, count, sizeof(mwi_vec3))
                         : NULL;
    for (size_t i = 0; points != NULL && i < count; i++) {
        mwi_vec3_store(points + 3 * i, mwi_abc_point(im, geom, sample, i));
    }
    frame->polygons.points = points;
    frame->polygons.point_count = count;
    return points != NULL;
}

typedef struct face_list {
    mwi_abc_frame *frame;
    uint32_t *starts;
} face_list;

static void add_corner(const face_list *list, size_t stored) {
    mwi_abc_frame *frame = list->frame;
    frame->corners[frame->corner_count] = (uint32_t)stored;
    frame->stored_corners[frame->corner_count++] = (uint32_t)stored;
}

static void end_face(const face_list *list, size_t stored) {
    mwi_abc_frame *frame = list->frame;
    frame->stored_faces[frame->polygons.face_count++] = (uint32_t)stored;
    list->starts[frame->polygons.face_count] = (uint32_t)frame->corner_count;
}

static void add_curve(const face_list *list, size_t curve, size_t first, size_t size, bool closed) {
    for (size_t i = 0; i + 1 < size + (closed && size > 2 ? 1 : 0); i++) {
        add_corner(list, first + i);
        add_corner(list, first + (i + 1) % size);
        end_face(list, curve);
    }
}

/* For each face, whether it is a hole. NULL when there are none, or on failure. */
static bool *find_holes(mwi_abc_importer *im, mwi_abc_sample holes, size_t face_count,
                        mwi_arena *arena) {
    bool *is_hole = holes.count > 0 && mwi_abc_budget(im, holes.count, sizeof(uint32_t))
                        ? mwi_arena_alloc(im->job, arena, face_count + 1, sizeof(bool))
                        : NULL;
    for (size_t i = 0; is_hole != NULL && i < holes.count; i++) {
        is_hole[mwi_min(mwi_abc_index(holes, i), face_count)] = true;
    }
    return is_hole;
}

static bool add_counted(mwi_abc_importer *im, const mwi_abc_geom *geom, double time,
                        const face_list *list) {
    const mwi_abc_sample counts = mwi_abc_at(im, geom->counts, time);
    const mwi_abc_sample basis = mwi_abc_at(im, geom->basis, time);
    const size_t available = list->frame->stored_corner_count;
    if (!mwi_abc_budget(im, counts.count, sizeof(uint32_t))) {
        return false;
    }
    const bool *is_hole =
        find_holes(im, mwi_abc_at(im, geom->holes, time), counts.count, list->frame->arena);
    size_t first = 0;
    for (size_t face = 0; face < counts.count; face++) {
        const size_t size = mwi_abc_index(counts, face);
        if (size > available - first) {
            return mwi_abc_fail(
                &im->archive, mwi_abc_address(counts, face),
                "face or curve %zu of \"%s\" needs more than the %zu corners there are", face,
                geom->object->name, available);
        }
        if (is_hole != NULL && is_hole[face]) {
            first += size;
            continue;
        }
        if (geom->kind == MWI_ABC_CURVES && size >= 2) {
            add_curve(list, face, first, size, basis.count > 1 && mwi_abc_index(basis, 1) == 1);
        } else if (size >= 3) {
            for (size_t i = 0; i < size; i++) {
                add_corner(list, first + i);
            }
            end_face(list, face);
        } else {
            mwi_warn(im->job, "data-dropped", "a face or curve of \"%s\" has too few corners",
                     geom->object->name);
        }
        first += size;
    }
    list->frame->stored_face_count = counts.count;
    list->frame->stored_corner_count = first;
    return mwi_ok(im->job);
}

static bool look_up_points(mwi_abc_importer *im, const mwi_abc_geom *geom, mwi_abc_sample indices,
                           mwi_abc_frame *frame) {
    for (size_t i = 0; i < frame->corner_count; i++) {
        frame->corners[i] = mwi_abc_index(indices, frame->stored_corners[i]);
        if (frame->corners[i] >= frame->polygons.point_count) {
            return mwi_abc_fail(&im->archive, mwi_abc_address(indices, frame->stored_corners[i]),
                                "corner %u of \"%s\" is not one of its %zu points",
                                frame->stored_corners[i], geom->object->name,
                                frame->polygons.point_count);
        }
    }
    return true;
}

static bool read_faces(mwi_abc_importer *im, const mwi_abc_geom *geom, double time,
                       mwi_abc_frame *frame) {
    const bool mesh = geom->kind == MWI_ABC_MESH;
    const mwi_abc_sample indices = mwi_abc_at(im, geom->indices, time);
    const size_t stored = mesh ? indices.count : frame->polygons.point_count;
    const size_t corners = geom->kind == MWI_ABC_CURVES ? 2 * stored : stored;
    const size_t faces = mesh ? stored / 3 : stored;
    if (!mwi_abc_budget(im, corners, 4 * sizeof(uint32_t))) {
        return false;
    }
    const face_list list = {frame, make_indices(im, frame->arena, faces)};
    frame->stored_corner_count = stored;
    frame->stored_faces = make_indices(im, frame->arena, faces);
    frame->stored_corners = make_indices(im, frame->arena, corners);
    frame->polygons.corners = frame->corners = make_indices(im, frame->arena, corners);
    frame->polygons.face_starts = list.starts;
    if (!mwi_ok(im->job)) {
        return false;
    }
    if (geom->kind != MWI_ABC_POINTS) {
        return add_counted(im, geom, time, &list) &&
               (!mesh || look_up_points(im, geom, indices, frame));
    }
    for (size_t i = 0; i < stored; i++) {
        add_corner(&list, i);
        end_face(&list, i);
    }
    frame->stored_face_count = stored;
    return true;
}

/* Faces should be clockwise, but some writers' are not, and only the normals tell. */
static bool is_clockwise(const mwi_polygons *polygons) {
    if (polygons->layer_count == 0 || polygons->layers[0].attribute != MW_NORMAL) {
        return true;
    }
    int64_t votes = 0;
    for (size_t face = 0; face < polygons->face_count; face++) {
        const size_t start = polygons->face_starts[face];
        const size_t end = polygons->face_starts[face + 1];
        const mwi_vec3 own =
            mwi_polygon_normal(polygons->points, polygons->corners + start, end - start);
        double agreement = 0;
        for (size_t i = start; i < end; i++) {
            const double *normal = mwi_layer_value(polygons->layers, polygons, face, i);
            agreement += normal != NULL ? mwi_dot(own, mwi_vec3_load(normal)) : 0;
        }
        votes += (agreement < 0) - (agreement > 0);
    }
    return votes >= 0;
}

static void reverse_faces(const mwi_polygons *polygons, uint32_t *by_corner) {
    for (size_t face = 0; face < polygons->face_count; face++) {
        size_t high = polygons->face_starts[face + 1] - 1;
        for (size_t low = polygons->face_starts[face]; low < high; low++, high--) {
            const uint32_t held = by_corner[low];
            by_corner[low] = by_corner[high];
            by_corner[high] = held;
        }
    }
}

static void read_groups(mwi_abc_importer *im, const mwi_abc_geom *geom, double time,
                        mwi_abc_frame *frame) {
    uint32_t *groups = make_indices(im, frame->arena, frame->stored_face_count);
    for (size_t set = 0; groups != NULL && set < geom->face_sets.count; set++) {
        const mwi_abc_sample faces = mwi_abc_at(im, geom->face_sets.items[set].faces, time);
        if (!mwi_abc_budget(im, faces.count + 1, sizeof *groups)) {
            return;
        }
        for (size_t i = 0; i < faces.count; i++) {
            const uint32_t face = mwi_abc_index(faces, i);
            if (face < frame->stored_face_count && (groups[face] == 0 || groups[face] == set + 1)) {
                groups[face] = (uint32_t)set + 1;
            } else {
                mwi_warn(im->job, "data-dropped",
                         "face set \"%s\" lists a face that is in an earlier set, or not there",
                         geom->face_sets.items[set].name);
            }
        }
    }
    for (size_t face = 0; groups != NULL && face < frame->polygons.face_count; face++) {
        groups[face] = groups[frame->stored_faces[face]];
    }
    frame->polygons.face_groups = groups;
}

bool mwi_abc_read_frame(mwi_abc_importer *im, const mwi_abc_geom *geom, double time,
                        mwi_abc_frame *frame) {
    mwi_polygons *polygons = &frame->polygons;
    *polygons = (mwi_polygons){.group_count = geom->face_sets.count + 1,
                               .layers = frame->layers,
                               .matrix = mwi_matrix_identity(),
                               .v_up = true};
    if (!read_points(im, geom, time, frame) || !read_faces(im, geom, time, frame)) {
        return mwi_ok(im->job);
    }
    if (polygons->face_count == 0) {
        mwi_warn(im->job, "empty-dropped", "\"%s\" has points, but no faces or lines between them",
                 geom->object->name);
        return true;
    }
    uint32_t *layer_indices[MWI_ABC_MOST_PARAMS] = {0};
    size_t layer_count = 0;
    for (size_t i = 0; i < geom->param_count; i++) {
        uint32_t *indices =
            mwi_abc_read_layer(im, frame, &geom->params[i], time, &frame->layers[layer_count]);
        if (indices != NULL) {
            layer_indices[layer_count++] = indices;
        }
    }
    polygons->layer_count = layer_count;
    if (mwi_ok(im->job) && geom->kind == MWI_ABC_MESH && is_clockwise(polygons)) {
        reverse_faces(polygons, frame->corners);
        reverse_faces(polygons, frame->stored_corners);
        for (size_t i = 0; i < layer_count; i++) {
            reverse_faces(polygons, layer_indices[i]);
        }
    }
    if (geom->face_sets.count > 0) {
        read_groups(im, geom, time, frame);
    }
    return mwi_ok(im->job);
}
