/* Builds each object's meshes. OBJ's indices are global, so an object first gathers its own corners
 * and points. If the file is one object, its arrays are used in place. */
#include "base/threads.h"
#include "formats/obj/document.h"
#include "formats/plain_model.h"

#include <string.h>

enum {
    LARGE_OBJECT = 1 << 16, /* an object with this many faces is built on all threads */
    MOST_BLOCKS = 12
};

typedef struct object_builder {
    mwi_job *job;
    mwi_obj_importer *im;
    mwi_obj_object *object;
    mwi_polygons polygons;
    mwi_layer layers[3];
    const uint32_t *indices[MWI_OBJ_ARRAY_COUNT]; /* for each corner, into the file's arrays */
    size_t corner_count;
    bool smooth;
    MWI_LIST(mw_index) materials; /* for each group of faces */
    void *blocks[MOST_BLOCKS];
    size_t block_count;
} object_builder;

#define EACH_SPAN(span, b)                                                                         \
    for (const mwi_obj_span *span = span_at(b, (b)->object->first_span); span != NULL;             \
         span = span_at(b, span->next))

static const mwi_obj_span *span_at(const object_builder *b, mw_index index) {
    return index != MW_NONE ? &b->im->spans.items[index] : NULL;
}

/* Memory that lasts until the object is built. */
static void *scratch(object_builder *b, size_t count, size_t size) {
    return b->blocks[b->block_count++] = mwi_alloc(b->job, count, size);
}

static bool gather_corners(object_builder *b) {
    const mwi_obj_document *document = &b->im->document;
    const uint32_t *from = document->face_starts;
    uint32_t *starts = scratch(b, b->object->face_count + 1, sizeof *starts);
    if (starts == NULL) {
        return false;
    }
    b->polygons.face_starts = starts;
    *starts = 0;
    EACH_SPAN (span, b) {
        for (size_t face = span->first_face; face < span->first_face + span->face_count; face++) {
            starts[1] = starts[0] + (from[face + 1] - from[face]);
            starts++;
        }
    }
    b->corner_count = *starts;
    for (size_t k = 0; k < MWI_OBJ_ARRAY_COUNT; k++) {
        uint32_t *out = b->indices[k] != NULL ? scratch(b, b->corner_count, sizeof *out) : NULL;
        b->indices[k] = out;
        EACH_SPAN (span, b) {
            const size_t first = from[span->first_face];
            const size_t count = from[span->first_face + span->face_count] - first;
            if (out != NULL) {
                memcpy(out, document->indices[k] + first, count * sizeof *out);
                out += count;
            }
        }
    }
    return mwi_ok(b->job);
}

static bool renumber_points(object_builder *b, uint32_t *corners) {
    double *points = scratch(b, b->corner_count, 3 * sizeof *points);
    mwi_map numbers = {0};
    for (size_t i = 0; i < b->corner_count && mwi_ok(b->job); i++) {
        const uint32_t point = b->indices[MWI_OBJ_POINTS][i];
        corners[i] = mwi_map_get(&numbers, point);
        if (corners[i] == MW_NONE) {
            corners[i] = (uint32_t)numbers.count;
            mwi_vec3_store(points + 3 * numbers.count, mwi_vec3_at(b->polygons.points, point));
            mwi_map_set(b->job, &numbers, point, corners[i]);
        }
    }
    b->polygons.points = points;
    b->polygons.point_count = numbers.count;
    mwi_map_free(b->job->ctx, &numbers);
    return mwi_ok(b->job);
}

/* The polygon builder's time grows with the number of points, so pass only the object's range. */
static bool narrow_points(object_builder *b) {
    const uint32_t *indices = b->indices[MWI_OBJ_POINTS];
    uint32_t *corners = scratch(b, b->corner_count, sizeof *corners);
    if (corners == NULL) {
        return false;
    }
    b->polygons.corners = corners;
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (size_t i = 0; i < b->corner_count; i++) {
        lowest = indices[i] < lowest ? indices[i] : lowest;
        highest = indices[i] > highest ? indices[i] : highest;
    }
    if (highest - lowest > 8 * b->corner_count) {
        return renumber_points(b, corners);
    }
    for (size_t i = 0; i < b->corner_count; i++) {
        corners[i] = indices[i] - lowest;
    }
    b->polygons.points += (size_t)3 * lowest;
    b->polygons.point_count = (size_t)highest - lowest + 1;
    return true;
}

static void add_group(object_builder *b, mwi_map *groups, mw_index material) {
    if (mwi_map_get(groups, material) == MW_NONE && MWI_ADD(b->job, &b->materials, material)) {
        mwi_map_set(b->job, groups, material, (mw_index)b->materials.count - 1);
    }
}

/* Most objects have one material, and need no list of each face's. */
static bool group_faces(object_builder *b) {
    mwi_map groups = {0};
    EACH_SPAN (span, b) {
        add_group(b, &groups, span->material);
        b->smooth |= span->smoothing_group != 0;
    }
    uint32_t *out = b->materials.count > 1 ? scratch(b, b->object->face_count, sizeof *out) : NULL;
    b->polygons.face_groups = out;
    b->polygons.group_count = b->materials.count;
    EACH_SPAN (span, b) {
        const uint32_t group = mwi_map_get(&groups, span->material);
        for (size_t i = 0; out != NULL && i < span->face_count; i++) {
            *out++ = group;
        }
    }
    mwi_map_free(b->job->ctx, &groups);
    return mwi_ok(b->job) && b->materials.items != NULL;
}

static const uint32_t *list_smoothing_groups(object_builder *b) {
    uint32_t *groups = scratch(b, b->object->face_count, sizeof *groups);
    uint32_t *out = groups;
    EACH_SPAN (span, b) {
        for (size_t i = 0; out != NULL && i < span->face_count; i++) {
            *out++ = span->smoothing_group;
        }
    }
    return groups;
}

static bool any_corner_has(const object_builder *b, mwi_obj_array array) {
    for (size_t i = 0; b->indices[array] != NULL && i < b->corner_count; i++) {
        if (b->indices[array][i] != MW_NONE) {
            return true;
        }
    }
    return false;
}

static size_t corners_with(const object_builder *b, mwi_obj_array array) {
    size_t count = 0;
    for (size_t i = 0; b->indices[array] != NULL && i < b->corner_count; i++) {
        count += b->indices[array][i] != MW_NONE;
    }
    return count;
}

static mwi_layer *add_layer(object_builder *b, mw_attribute attribute, mwi_obj_array array) {
    const mwi_obj_document *document = &b->im->document;
    mwi_layer *layer = &b->layers[b->polygons.layer_count++];
    *layer = (mwi_layer){attribute,
                         MWI_PER_CORNER,
                         (uint32_t)mwi_obj_width(array),
                         document->values[array],
                         document->value_counts[array],
                         b->indices[array],
                         b->corner_count};
    return layer;
}

/* Smoothing groups fill in for the normals that the file lacks. With neither, the mesh has no
 * normals, which glTF shades flat. */
static bool add_normals(object_builder *b) {
    const size_t given = corners_with(b, MWI_OBJ_NORMALS);
    if (given == 0 && !b->smooth) {
        return true;
    }
    mwi_layer *layer = add_layer(b, MW_NORMAL, MWI_OBJ_NORMALS);
    if (given == b->corner_count) {
        return true;
    }
    const mwi_smoothing smoothing = {.face_groups = list_smoothing_groups(b)};
    if (smoothing.face_groups == NULL) {
        return false;
    }
    double *normals = b->blocks[b->block_count++] =
        mwi_polygons_smooth_normals(b->job, &b->polygons, smoothing);
    for (size_t i = 0; normals != NULL && i < b->corner_count; i++) {
        const bool own = given > 0 && layer->indices[i] != MW_NONE;
        mwi_vec3_store(normals + 3 * i, own ? mwi_vec3_at(layer->values, layer->indices[i])
                                            : mwi_unit(mwi_vec3_at(normals, i)));
    }
    *layer = (mwi_layer){MW_NORMAL, MWI_PER_CORNER, 3, normals, b->corner_count, NULL, 0};
    return normals != NULL;
}

static void add_colors(object_builder *b) {
    const mwi_obj_document *document = &b->im->document;
    const size_t width = mwi_obj_color_width(document);
    bool colored = false;
    for (size_t i = 0; document->colors != NULL && !colored && i < b->corner_count; i++) {
        colored = !isnan(document->colors[width * b->indices[MWI_OBJ_POINTS][i]]);
    }
    if (colored) {
        mwi_layer *layer = add_layer(b, MW_COLOR, MWI_OBJ_POINTS);
        layer->components = (uint32_t)width;
        layer->values = document->colors;
    }
}

/* Lines and points keep normals only in a point cloud. Generated ones would light them wrongly. */
static void finish_pieces(const object_builder *b, mwi_submeshes *pieces) {
    for (size_t i = 0; i < pieces->count; i++) {
        mwi_submesh *piece = &pieces->items[i];
        piece->group = b->materials.items[piece->group];
        if (piece->mesh->topology != MW_TRIANGLES && !b->im->document.is_cloud) {
            mwi_mesh_remove(piece->mesh, MW_NORMAL, 0);
        }
    }
}

static bool check_points(const object_builder *b) {
    const mw_index bad = mwi_polygons_find_bad_point(b->job->ctx, &b->polygons);
    if (bad == MW_NONE) {
        return true;
    }
    const mwi_slice text = b->im->document.text;
    const size_t offset = (size_t)mwi_vec3_at(b->polygons.points, bad).y;
    return mwi_fail(b->job, MW_ERROR_MALFORMED, "line %zu: the point is not finite",
                    mwi_line_number((const char *)text.data, text.size, offset));
}

/* The file's only object has the last use of its UVs and normals. */
static void release_layer(void *builder, const mwi_layer *layer) {
    const object_builder *b = builder;
    mwi_obj_document *document = &b->im->document;
    for (mwi_obj_array k = MWI_OBJ_UVS; k < MWI_OBJ_ARRAY_COUNT; k++) {
        if (layer->values == document->values[k]) {
            mwi_free(b->job->ctx, document->values[k]);
            mwi_free(b->job->ctx, document->indices[k]);
            document->values[k] = NULL;
            document->indices[k] = NULL;
        }
    }
}

static bool build_object(mwi_job *job, void *data, size_t index) {
    mwi_obj_importer *im = data;
    const mwi_obj_document *document = &im->document;
    object_builder b = {.job = job, .im = im, .object = &im->objects.items[index]};
    b.corner_count = document->face_starts[document->face_count];
    b.polygons = (mwi_polygons){.points = document->values[MWI_OBJ_POINTS],
                                .point_count = document->value_counts[MWI_OBJ_POINTS],
                                .corners = document->indices[MWI_OBJ_POINTS],
                                .face_starts = document->face_starts,
                                .face_count = b.object->face_count,
                                .layers = b.layers,
                                .matrix = mwi_matrix_identity(),
                                .v_up = true,
                                .release_layer = im->objects.count == 1 ? release_layer : NULL,
                                .user = &b};
    memcpy(b.indices, document->indices, sizeof b.indices);
    const bool gathered = im->objects.count == 1 || (gather_corners(&b) && narrow_points(&b));
    if (gathered && check_points(&b) && group_faces(&b) && add_normals(&b)) {
        if (any_corner_has(&b, MWI_OBJ_UVS)) {
            add_layer(&b, MW_UV, MWI_OBJ_UVS);
        }
        add_colors(&b);
        if (mwi_polygons_build(job, &b.polygons, &b.object->pieces)) {
            finish_pieces(&b, &b.object->pieces);
        }
    }
    for (size_t i = 0; i < b.block_count; i++) {
        mwi_free(job->ctx, b.blocks[i]);
    }
    mwi_free(job->ctx, b.materials.items);
    return mwi_ok(job);
}

static bool is_large(const void *data, size_t index) {
    const mwi_obj_importer *im = data;
    return im->objects.items[index].face_count >= LARGE_OBJECT;
}

/* `for_colors` is the material for coloured meshes that have none, made on first use. */
static bool add_geometry(mwi_obj_importer *im, const mwi_obj_object *object, mw_index *for_colors) {
    mw_scene *scene = im->scene;
    mw_geometry *geometry = MWI_PUSH(im->job, &scene->geometries);
    if (geometry == NULL) {
        return false;
    }
    geometry->name = scene->nodes.items[object->node].name;
    scene->nodes.items[object->node].geometry = (mw_index)scene->geometries.count - 1;
    for (size_t i = 0; i < object->pieces.count && mwi_ok(im->job); i++) {
        const mwi_submesh *piece = &object->pieces.items[i];
        const bool bare =
            piece->group == MW_NONE && mw_mesh_attribute_count(piece->mesh, MW_COLOR) > 0;
        if (bare && *for_colors == MW_NONE) {
            *for_colors = mwi_plain_add_material(im->job, scene, MW_NONE, im->document.has_alpha);
        }
        mwi_plain_add_part(im->job, scene, geometry, piece->mesh,
                           bare ? *for_colors : piece->group);
    }
    return mwi_ok(im->job);
}

bool mwi_obj_build_objects(mwi_obj_importer *im) {
    mw_index for_colors = MW_NONE;
    bool ok =
        mwi_parallel_by_size(im->job, "building", im->objects.count, is_large, build_object, im);
    for (size_t i = 0; ok && i < im->objects.count; i++) {
        ok = add_geometry(im, &im->objects.items[i], &for_colors);
    }
    return ok;
}
