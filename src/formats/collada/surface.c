/* Converts a <mesh> to pieces. Each primitive has its own inputs, so it is built separately. */
#include "formats/collada/importer.h"
#include "math/color.h"

enum {
    MAX_LAYERS = 1 + 2 * MWI_DAE_MOST_SETS
};

typedef struct surface {
    mwi_dae_importer *im;
    mwi_dae_primitive *primitive;
    mwi_dae_faces faces;
    mwi_layer layers[MAX_LAYERS];
    uint32_t *indices[MAX_LAYERS];
    size_t layer_count;
    size_t set_counts[MW_COLOR + 1];
} surface;

const mwi_dae_table *mwi_dae_point_table(mwi_dae_importer *im, const mwi_xml *geometry,
                                         const char *semantic) {
    const mwi_xml *vertices = mwi_xml_child(mwi_xml_child(geometry, "mesh"), "vertices");
    return mwi_dae_numbers_of(&im->doc, mwi_dae_input(vertices, semantic));
}

/* One index of each corner's tuple. The caller frees them. */
static uint32_t *gather(const surface *s, const mwi_xml *input, size_t offset) {
    const mwi_dae_faces *faces = &s->faces;
    mwi_job *job = s->im->job;
    uint32_t *indices = mwi_xml_budget(job, input, faces->corners.count, sizeof *indices)
                            ? mwi_alloc(job, faces->corners.count, sizeof *indices)
                            : NULL;
    for (size_t i = 0; indices != NULL && i < faces->corners.count; i++) {
        indices[i] = faces->tuples.items[faces->corners.items[i] * faces->stride + offset];
    }
    return indices;
}

/* MW_CUSTOM for what is not kept. */
static mw_attribute attribute_of(const char *semantic) {
    static const char *const names[] = {[MW_POSITION] = "POSITION",
                                        [MW_NORMAL] = "NORMAL",
                                        [MW_UV] = "TEXCOORD",
                                        [MW_COLOR] = "COLOR"};
    for (size_t i = 0; i < MWI_COUNT(names); i++) {
        if (names[i] != NULL && strcmp(semantic, names[i]) == 0) {
            return (mw_attribute)i;
        }
    }
    if (strcmp(semantic, "VERTEX") == 0) {
        return MW_POSITION;
    }
    return strcmp(semantic, "UV") == 0 ? MW_UV : MW_CUSTOM;
}

/* An index of -1 is how exporters say that a corner has no value. */
static void check_range(const surface *s, const mwi_xml *input, const mwi_layer *layer) {
    for (size_t i = 0; i < layer->index_count; i++) {
        if (layer->indices[i] >= layer->value_count && layer->indices[i] != MW_NONE) {
            mwi_xml_warn(s->im->job, input, "value-mended",
                         "a corner names value %u of an input that has %zu, and got none",
                         layer->indices[i], layer->value_count);
            return;
        }
    }
}

/* Blender writes the sRGB bytes that it stores, and SketchUp has only sRGB. */
static const double *color_rows(mwi_dae_importer *im, const mwi_dae_table *table, size_t width) {
    const double *rows = mwi_dae_rows(&im->doc, table, width);
    if (rows == NULL || !(mwi_dae_made_by(im, "Blender") || mwi_dae_made_by(im, "SketchUp"))) {
        return rows;
    }
    if (im->srgb_colors != table) {
        const size_t count = table->count * width;
        double *linear = mwi_xml_budget(im->job, table->element, count, sizeof *rows)
                             ? mwi_arena_copy(im->job, im->doc.arena, rows, count, sizeof *rows)
                             : NULL;
        for (size_t i = 0; linear != NULL && i < count; i++) {
            linear[i] = i % width < 3 && isfinite(rows[i]) ? mwi_srgb_to_linear(rows[i]) : rows[i];
        }
        im->srgb_colors = table;
        im->linear_colors = linear;
    }
    return im->linear_colors;
}

static void add_layer(surface *s, const mwi_xml *input, size_t offset) {
    mwi_job *job = s->im->job;
    const char *semantic = mwi_name_or_empty(mwi_xml_attribute(input, "semantic"));
    const mw_attribute attribute = attribute_of(semantic);
    if (attribute == MW_POSITION || (attribute == MW_NORMAL && s->set_counts[MW_NORMAL] > 0)) {
        return;
    }
    const bool kept =
        attribute != MW_CUSTOM && s->set_counts[attribute] < MWI_DAE_MOST_SETS &&
        mwi_xml_find(&s->im->doc, "source", mwi_xml_attribute(input, "source"), NULL) != NULL;
    if (!kept) {
        mwi_xml_warn(job, input, "attribute-dropped", "the input %.40s was left out", semantic);
        return;
    }
    const mwi_dae_table *table = mwi_dae_numbers_of(&s->im->doc, input);
    if (table == NULL || table->count == 0) {
        return;
    }
    const uint32_t width =
        attribute == MW_UV ? 2 : 3U + (attribute == MW_COLOR && table->width > 3);
    mwi_layer *layer = &s->layers[s->layer_count];
    const double *rows = attribute == MW_COLOR ? color_rows(s->im, table, width)
                                               : mwi_dae_rows(&s->im->doc, table, width);
    *layer = (mwi_layer){attribute, MWI_PER_POINT, width, rows, table->count, NULL, 0};
    if (offset != s->faces.point_offset || table->count < s->faces.point_count) {
        layer->scope = MWI_PER_CORNER;
        layer->indices = s->indices[s->layer_count] = gather(s, input, offset);
        layer->index_count = layer->indices != NULL ? s->faces.corners.count : 0;
        check_range(s, input, layer);
    }
    if (attribute == MW_UV) {
        s->primitive->uv_sets[s->primitive->uv_set_count++] =
            (uint32_t)mwi_clamp(mwi_dae_number_in(job, input, "set", 0), 0, UINT32_MAX);
    }
    s->set_counts[attribute]++;
    s->layer_count++;
}

static bool add_layers(surface *s, const mwi_xml *element) {
    MWI_XML_EACH (input, element, "input") {
        add_layer(s, input, mwi_dae_whole_in(s->im->job, input, "offset", 0));
    }
    MWI_XML_EACH (input, mwi_xml_child(element->parent, "vertices"), "input") {
        add_layer(s, input, s->faces.point_offset);
    }
    return mwi_ok(s->im->job);
}

static bool read_faces(surface *s, const mwi_xml *element) {
    mwi_job *job = s->im->job;
    const mwi_xml *vertex = mwi_dae_input(element, "VERTEX");
    vertex = vertex != NULL ? vertex : mwi_dae_input(element, "POSITION");
    MWI_XML_EACH (input, element, "input") {
        const size_t offset = mwi_dae_whole_in(job, input, "offset", 0);
        s->faces.stride = mwi_max(s->faces.stride, offset + 1);
    }
    s->faces.point_offset = mwi_dae_whole_in(job, vertex, "offset", 0);
    return mwi_ok(job) && mwi_dae_read_faces(job, element, &s->faces) &&
           (vertex != NULL || s->faces.corners.count == 0 ||
            mwi_xml_fail(job, element, "<%s> has no VERTEX input", element->name));
}

static void build_pieces(const surface *s, const mwi_xml *element, mwi_dae_mesh *shape) {
    mwi_job *job = s->im->job;
    uint32_t *corners = gather(s, element, s->faces.point_offset);
    const mwi_polygons polygons = {.points = s->faces.points,
                                   .point_count = s->faces.point_count,
                                   .corners = corners,
                                   .face_starts = s->faces.starts.items,
                                   .face_count = s->faces.starts.count - 1,
                                   .group_count = 1,
                                   .layers = s->layers,
                                   .layer_count = s->layer_count,
                                   .matrix = shape->matrix,
                                   .v_up = true};
    const size_t first = shape->pieces.count;
    const mw_index bad =
        corners != NULL ? mwi_polygons_find_bad_point(job->ctx, &polygons) : MW_NONE;
    if (bad != MW_NONE && shape->points != NULL) {
        mwi_xml_set_error(job, shape->points->element->line, MW_ERROR_MALFORMED,
                          "point %u is not finite, and a face uses it", bad);
    } else if (corners != NULL && mwi_polygons_build(job, &polygons, &shape->pieces)) {
        for (size_t i = first; i < shape->pieces.count; i++) {
            shape->pieces.items[i].group = (uint32_t)shape->primitives.count - 1;
            mwi_xml_budget(job, element, shape->pieces.items[i].mesh->vertex_count,
                           (1 + s->layer_count) * sizeof(mwi_vec3));
        }
    }
    mwi_free(job->ctx, corners);
}

static void build_primitive(mwi_dae_importer *im, mwi_dae_mesh *shape, const mwi_xml *element) {
    surface s = {.im = im, .primitive = MWI_PUSH(im->job, &shape->primitives), .faces.stride = 1};
    if (shape->points != NULL) {
        s.faces.points = mwi_dae_rows(&im->doc, shape->points, 3);
        s.faces.point_count = shape->points->count;
    }
    if (s.primitive != NULL && read_faces(&s, element) && s.faces.corners.count > 0 &&
        add_layers(&s, element)) {
        s.primitive->symbol = mwi_xml_attribute(element, "material");
        build_pieces(&s, element, shape);
    }
    for (size_t i = 0; i < s.layer_count; i++) {
        mwi_free(im->job->ctx, s.indices[i]);
    }
    mwi_dae_faces_free(im->job->ctx, &s.faces);
}

bool mwi_dae_build_surface(mwi_dae_importer *im, mwi_dae_mesh *shape) {
    const mwi_xml *mesh = mwi_xml_child(shape->geometry, "mesh");
    if (mesh == NULL) {
        mwi_xml_warn(im->job, shape->geometry, "feature-dropped",
                     "a geometry that is no mesh, such as a spline, was left out");
        return true;
    }
    shape->points = mwi_dae_point_table(im, shape->geometry, "POSITION");
    if (shape->points != NULL && shape->points->width < 2 && shape->points->count > 0) {
        return mwi_xml_fail(im->job, shape->points->element,
                            "the points have one number each: their accessor lacks its stride");
    }
    for (const mwi_xml *child = mesh->first_child; child != NULL && mwi_ok(im->job);
         child = child->next) {
        if (mwi_dae_is_primitive(child)) {
            build_primitive(im, shape, child);
        }
    }
    if (shape->pieces.count == 0) {
        mwi_xml_warn(im->job, mesh, "empty-dropped", "a mesh has no faces, and was left out");
    }
    return mwi_ok(im->job);
}
