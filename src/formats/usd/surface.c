/* A gprim's points and faces at one time, as the polygon builder takes them. */
#include "formats/usd/importer.h"

#include "base/text.h"

#include <inttypes.h>

/* Memory. */

static bool keep(mwi_usd_surface *surface, mwi_blob *blob) {
    if (blob != NULL && !MWI_ADD(surface->job, &surface->blobs, mwi_blob_slice(blob))) {
        mwi_blob_release(blob);
        return false;
    }
    return blob != NULL;
}

void *mwi_usd_surface_alloc(mwi_usd_surface *surface, size_t count, size_t size) {
    mwi_blob *blob = mwi_blob_create(surface->job, count, size);
    return keep(surface, blob) ? blob->data : NULL;
}

const void *mwi_usd_surface_load(mwi_usd_surface *surface, const mwi_usd_value *value,
                                 mwi_usd_scalar as) {
    mwi_slice slice = {0};
    return value != NULL && value->count > 0 && mwi_usd_load(surface->job, value, as, &slice) &&
                   keep(surface, slice.blob)
               ? slice.data
               : NULL;
}

/* A block that lies within the file starts no blob, and stays. */
void mwi_usd_surface_release(mwi_usd_surface *surface, const void *block) {
    for (size_t i = surface->blobs.count; i-- > 0;) {
        if (surface->blobs.items[i].data == block) {
            mwi_blob_release(surface->blobs.items[i].blob);
            surface->blobs.items[i] = surface->blobs.items[--surface->blobs.count];
            return;
        }
    }
}

void mwi_usd_release_layer(void *surface, const mwi_layer *layer) {
    const mwi_usd_surface *own = surface;
    mwi_usd_surface_release(surface, layer->values);
    if (layer->indices != own->stored_corners && layer->indices != own->stored_faces) {
        mwi_usd_surface_release(surface, layer->indices);
    }
}

void mwi_usd_surface_free(mwi_usd_surface *surface) {
    for (size_t i = 0; i < surface->blobs.count; i++) {
        mwi_blob_release(surface->blobs.items[i].blob);
    }
    mwi_free(surface->job->ctx, surface->blobs.items);
}

const mwi_usd_value *mwi_usd_array_at(const mwi_usd_prim *prim, const char *name, size_t width,
                                      double time) {
    const mwi_usd_attribute attribute = mwi_usd_attribute_of(prim, name);
    const mwi_usd_value *value = mwi_usd_bracket_at(&attribute, time).before;
    return value != NULL && value->type == MWI_USD_NUMBERS && value->width == width ? value : NULL;
}

mwi_usd_integers mwi_usd_integers_at(mwi_usd_surface *surface, const mwi_usd_prim *prim,
                                     const char *name, double time) {
    const mwi_usd_value *value = mwi_usd_array_at(prim, name, 1, time);
    const uint32_t *items = mwi_usd_surface_load(surface, value, MWI_USD_INT32);
    return (mwi_usd_integers){items, items != NULL ? value->count : 0};
}

void mwi_usd_warn_of_changes(mwi_job *job, const mwi_usd_shape *shape, const char *name,
                             const mwi_usd_attribute *attribute) {
    if (attribute->sample_count < 2) {
        return;
    }
    const mwi_usd_value *first = mwi_usd_bracket_at(attribute, shape->begin).before;
    const mwi_usd_value *end = attribute->samples + attribute->sample_count;
    for (const mwi_usd_value *at = first != NULL ? first + 1 : end; at < end; at++) {
        if (mwi_usd_sample_time(attribute, (size_t)(at - attribute->samples)) >= shape->end) {
            return;
        }
        if (!mwi_usd_same_value(first, at)) {
            mwi_warn(job, "feature-dropped", "%s: the changes of \"%.80s\" were left out",
                     mwi_usd_show(shape->prim->path).text, name);
            return;
        }
    }
}

/* Meshes. */

static bool read_points(mwi_usd_surface *surface, const mwi_usd_shape *shape) {
    if (mwi_usd_array_at(shape->prim, "points", 3, shape->begin) == NULL) {
        return true;
    }
    const mwi_usd_attribute attribute = mwi_usd_attribute_of(shape->prim, "points");
    const mwi_usd_bracket bracket = mwi_usd_bracket_at(&attribute, shape->begin);
    double *points = mwi_usd_surface_alloc(surface, bracket.before->count, 3 * sizeof *points);
    surface->polygons.points = points;
    surface->polygons.point_count = bracket.before->count;
    return points != NULL && mwi_usd_read_between(surface->job, bracket, points);
}

static bool check_corners(mwi_usd_surface *surface, const mwi_usd_prim *prim,
                          mwi_usd_integers corners) {
    const size_t limit = surface->polygons.point_count;
    uint32_t highest = 0;
    for (size_t i = 0; i < corners.count; i++) {
        highest = corners.items[i] > highest ? corners.items[i] : highest;
    }
    return highest < limit ||
           mwi_fail(surface->job, MW_ERROR_MALFORMED,
                    "%s: faceVertexIndices has %" PRId32 ", but there are %zu points",
                    mwi_usd_show(prim->path).text, (int32_t)highest, limit);
}

/* Takes the faces as they are stored. `*degenerate` counts those with fewer than three corners. */
static bool read_faces(mwi_usd_surface *surface, const mwi_usd_shape *shape, size_t *degenerate) {
    const mwi_usd_prim *prim = shape->prim;
    const mwi_usd_integers sizes =
        mwi_usd_integers_at(surface, prim, "faceVertexCounts", shape->begin);
    const mwi_usd_integers corners =
        mwi_usd_integers_at(surface, prim, "faceVertexIndices", shape->begin);
    uint32_t *starts = mwi_usd_surface_alloc(surface, sizes.count + 1, sizeof *starts);
    if (starts == NULL || sizes.count == 0 || corners.count == 0) {
        return false;
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < sizes.count; i++) {
        starts[i] = (uint32_t)sum;
        sum += sizes.items[i];
        *degenerate += sizes.items[i] < 3;
    }
    starts[sizes.count] = (uint32_t)sum;
    mwi_usd_surface_release(surface, sizes.items);
    if (sum != corners.count) {
        return mwi_fail(surface->job, MW_ERROR_MALFORMED,
                        "%s: faceVertexCounts does not add up to the %zu of faceVertexIndices",
                        mwi_usd_show(prim->path).text, corners.count);
    }
    surface->polygons.corners = corners.items;
    surface->polygons.face_starts = starts;
    surface->polygons.face_count = surface->stored_face_count = sizes.count;
    surface->stored_corner_count = corners.count;
    return check_corners(surface, prim, corners);
}

/* Gives a label to each face that an attribute lists. */
static void label_faces(mwi_usd_surface *surface, const mwi_usd_prim *prim, const char *name,
                        double time, uint32_t label, uint32_t *labels) {
    const mwi_usd_integers faces = mwi_usd_integers_at(surface, prim, name, time);
    bool strays = false;
    for (size_t i = 0; i < faces.count; i++) {
        if (faces.items[i] < surface->stored_face_count) {
            labels[faces.items[i]] = label;
        } else {
            strays = true;
        }
    }
    mwi_usd_surface_release(surface, faces.items);
    if (strays) {
        mwi_warn(surface->job, "data-dropped", "%s: %s names faces that the mesh does not have",
                 mwi_usd_show(prim->path).text, name);
    }
}

/* Each stored face's group, or MW_NONE for a hole. NULL if all are 0. A face that is in two subsets
 * stays in the first. */
static uint32_t *find_groups(mwi_usd_surface *surface, const mwi_usd_shape *shape, bool has_holes) {
    const size_t count = surface->stored_face_count;
    uint32_t *groups = shape->subset_count > 0 || has_holes
                           ? mwi_usd_surface_alloc(surface, count, sizeof *groups)
                           : NULL;
    if (groups != NULL) {
        memset(groups, 0, count * sizeof *groups);
        for (size_t i = shape->subset_count; i > 0; i--) {
            const mwi_usd_prim *subset = shape->subsets[i - 1];
            const mwi_usd_attribute faces = mwi_usd_attribute_of(subset, "indices");
            mwi_usd_warn_of_changes(surface->job, shape, subset->name, &faces);
            label_faces(surface, subset, "indices", shape->begin, (uint32_t)i, groups);
        }
        label_faces(surface, shape->prim, "holeIndices", shape->begin, MW_NONE, groups);
    }
    return groups;
}

/* Leaves out holes and degenerate faces, and may reverse the rest. `groups` may be NULL. */
static bool rewrite_faces(mwi_usd_surface *surface, uint32_t *groups, bool reversed) {
    mwi_polygons *polygons = &surface->polygons;
    const size_t corner_count = surface->stored_corner_count;
    uint32_t *corners = mwi_usd_surface_alloc(surface, corner_count, sizeof *corners);
    uint32_t *stored_corners = mwi_usd_surface_alloc(surface, corner_count, sizeof *corners);
    uint32_t *starts = mwi_usd_surface_alloc(surface, polygons->face_count + 1, sizeof *starts);
    uint32_t *stored_faces = mwi_usd_surface_alloc(surface, polygons->face_count, sizeof *starts);
    if (!mwi_ok(surface->job)) {
        return false;
    }
    uint32_t next = 0;
    size_t kept = 0;
    for (uint32_t face = 0; face < polygons->face_count; face++) {
        const uint32_t start = polygons->face_starts[face];
        const uint32_t size = polygons->face_starts[face + 1] - start;
        if (size < 3 || (groups != NULL && groups[face] == MW_NONE)) {
            continue;
        }
        if (groups != NULL) {
            groups[kept] = groups[face];
        }
        stored_faces[kept] = face;
        starts[kept++] = next;
        for (uint32_t i = 0; i < size; i++, next++) {
            stored_corners[next] = start + (reversed && i > 0 ? size - i : i);
            corners[next] = polygons->corners[stored_corners[next]];
        }
    }
    starts[kept] = next;
    mwi_usd_surface_release(surface, polygons->corners);
    mwi_usd_surface_release(surface, polygons->face_starts);
    polygons->corners = corners;
    polygons->face_starts = starts;
    polygons->face_count = kept;
    surface->stored_corners = stored_corners;
    surface->stored_faces = stored_faces;
    return true;
}

static bool add_faces(mwi_usd_surface *surface, const mwi_usd_shape *shape) {
    const mwi_usd_prim *prim = shape->prim;
    size_t degenerate = 0;
    if (!read_faces(surface, shape, &degenerate)) {
        return mwi_ok(surface->job);
    }
    if (degenerate > 0) {
        mwi_warn(surface->job, "data-dropped", "%s: faces with under three corners were left out",
                 mwi_usd_show(prim->path).text);
    }
    const mwi_usd_value *holes = mwi_usd_array_at(prim, "holeIndices", 1, shape->begin);
    const bool has_holes = holes != NULL && holes->count > 0;
    const bool reversed =
        mwi_same_string(mwi_usd_text(mwi_usd_value_of(prim, "orientation")), "leftHanded");
    uint32_t *groups = find_groups(surface, shape, has_holes);
    surface->polygons.face_groups = groups;
    return (degenerate == 0 && !has_holes && !reversed) || rewrite_faces(surface, groups, reversed);
}

static bool check_points(mwi_usd_surface *surface, const mwi_usd_prim *prim) {
    const mw_index bad = mwi_polygons_find_bad_point(surface->job->ctx, &surface->polygons);
    return bad == MW_NONE ||
           mwi_fail(surface->job, MW_ERROR_MALFORMED, "%s: point %" PRIu32 " is not finite",
                    mwi_usd_show(prim->path).text, bad);
}

static bool read_elements(mwi_usd_surface *surface, const mwi_usd_shape *shape, mwi_usd_role role) {
    if (role == MWI_USD_ROLE_IMPLICIT) {
        return mwi_usd_tessellate(surface, shape->prim, shape->begin);
    }
    if (!read_points(surface, shape) || surface->polygons.point_count == 0) {
        return mwi_ok(surface->job);
    }
    if (role == MWI_USD_ROLE_MESH) {
        return add_faces(surface, shape);
    }
    return (role == MWI_USD_ROLE_POINTS ? mwi_usd_add_points : mwi_usd_add_curves)(surface, shape);
}

bool mwi_usd_read_surface(mwi_usd_surface *surface, const mwi_usd_importer *im,
                          mwi_usd_shape *shape) {
    surface->polygons = (mwi_polygons){.group_count = shape->subset_count + 1,
                                       .layers = surface->layers,
                                       .matrix = im->frame,
                                       .v_up = true};
    surface->role = mwi_usd_object_of(im, shape->prim)->role;
    if (!read_elements(surface, shape, surface->role) || !mwi_ok(surface->job)) {
        return false;
    }
    if (surface->polygons.face_count > 0) {
        return check_points(surface, shape->prim) && mwi_usd_add_layers(surface, shape);
    }
    if (shape->begin == im->start && isinf(shape->end)) {
        mwi_warn(surface->job, "empty-dropped", "%s has nothing to draw, and was left out",
                 mwi_usd_show(shape->prim->path).text);
    }
    return true;
}
