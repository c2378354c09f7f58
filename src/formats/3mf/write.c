/* Writes the stored pose as 3MF, in millimetres with Z up: an object for each placement. */
#include "base/number.h"
#include "base/zip.h"
#include "formats/3mf/exporter.h"
#include "formats/formats.h"
#include "mesh/weld.h"

#define SCHEMAS "http://schemas.microsoft.com/3dmanufacturing/"
#define PACKAGE_SCHEMAS "http://schemas.openxmlformats.org/package/2006/"
#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
#define RELATIONSHIPS DECLARATION "<Relationships xmlns=\"" PACKAGE_SCHEMAS "relationships\">\n"

static const char content_types[] =
    DECLARATION "<Types xmlns=\"" PACKAGE_SCHEMAS "content-types\">\n"
                "<Default Extension=\"rels\" "
                "ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>\n"
                "<Default Extension=\"model\" "
                "ContentType=\"application/vnd.ms-package.3dmanufacturing-3dmodel+xml\"/>\n"
                "<Default Extension=\"png\" ContentType=\"image/png\"/>\n"
                "<Default Extension=\"jpg\" ContentType=\"image/jpeg\"/>\n"
                "</Types>\n";

static const char root_relationships[] =
    RELATIONSHIPS "<Relationship Id=\"model\" Target=\"/3D/3dmodel.model\" Type=\"" SCHEMAS
                  "2013/01/3dmodel\"/>\n</Relationships>\n";

/* The meshes of one placement. A printer needs their triangles to share vertices. */
typedef struct solid {
    const mwi_snapshot_mesh *meshes;
    const mwi_3mf_paint *paints;
    size_t mesh_count;
    double *points;
    size_t point_count;
    uint32_t *point_of_vertex; /* for the meshes' vertices in turn */
} solid;

typedef struct triangles {
    const mwi_snapshot_mesh *mesh;
    const uint32_t *point_of_vertex;
    const mwi_3mf_paint *paint; /* NULL when the object's own property holds */
} triangles;

static void add_index(mwi_text *text, const char *start, uint32_t index) {
    mwi_text_put(text, start);
    mwi_text_unsigned(text, index);
}

static uint32_t property_index(const mwi_3mf_paint *paint, uint32_t vertex) {
    return paint->indices != NULL ? paint->indices[vertex] : paint->index;
}

static void format_vertex(mwi_text *text, const void *data, size_t row) {
    static const char *const starts[3] = {"<vertex x=\"", "\" y=\"", "\" z=\""};
    for (size_t k = 0; k < 3; k++) {
        mwi_text_put(text, starts[k]);
        mwi_text_double(text, ((const double *)data)[3 * row + k] + 0.0);
    }
    mwi_text_put(text, "\"/>\n");
}

/* The format forbids a triangle with one vertex twice. */
static bool is_collapsed(const triangles *t, size_t row) {
    const uint32_t *corners = t->mesh->corners + 3 * row;
    const uint32_t *points = t->point_of_vertex;
    return points[corners[0]] == points[corners[1]] || points[corners[1]] == points[corners[2]] ||
           points[corners[2]] == points[corners[0]];
}

static void format_triangle(mwi_text *text, const void *data, size_t row) {
    static const char *const vertex_starts[3] = {"<triangle v1=\"", "\" v2=\"", "\" v3=\""};
    static const char *const property_starts[3] = {"\" p1=\"", "\" p2=\"", "\" p3=\""};
    const triangles *t = data;
    const uint32_t *corners = t->mesh->corners + 3 * row;
    if (is_collapsed(t, row)) {
        return;
    }
    for (size_t k = 0; k < 3; k++) {
        add_index(text, vertex_starts[k], t->point_of_vertex[corners[k]]);
    }
    if (t->paint != NULL) {
        add_index(text, "\" pid=\"", t->paint->group);
        for (size_t k = 0; k < (t->paint->indices != NULL ? 3 : 1); k++) {
            add_index(text, property_starts[k], property_index(t->paint, corners[k]));
        }
    }
    mwi_text_put(text, "\"/>\n");
}

/* Slicers read floats, so points are rounded first, if that is harmless, and then welded. */
static bool weld_solid(mwi_job *job, solid *s, bool as_floats) {
    size_t count = 0;
    for (size_t i = 0; i < s->mesh_count; i++) {
        count += s->meshes[i].vertex_count;
    }
    double *points = s->points = mwi_alloc(job, count, 3 * sizeof *points);
    uint32_t *leaders = s->point_of_vertex = mwi_alloc(job, count, sizeof *leaders);
    if (points == NULL || leaders == NULL) {
        return false;
    }
    for (size_t i = 0, at = 0; i < s->mesh_count; i++) {
        for (size_t k = 0; k < 3 * s->meshes[i].vertex_count; k++) {
            const double value = s->meshes[i].positions[k];
            points[at++] = as_floats ? (double)(float)value : value;
        }
    }
    if (!mwi_weld(job, &(mwi_weld_input){.positions = points, .count = count}, leaders)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const bool leads = leaders[i] == i;
        for (size_t k = 0; leads && k < 3; k++) {
            const double value = points[3 * i + k];
            points[3 * s->point_count + k] = as_floats ? mwi_shorten_float(value) : value;
        }
        leaders[i] = leads ? (uint32_t)s->point_count++ : leaders[leaders[i]];
    }
    return true;
}

static size_t count_triangles(mwi_job *job, const solid *s) {
    size_t count = 0;
    triangles t = {s->meshes, s->point_of_vertex, NULL};
    for (; t.mesh < s->meshes + s->mesh_count; t.point_of_vertex += t.mesh++->vertex_count) {
        for (size_t row = 0; row < t.mesh->primitive_count; row++) {
            if (is_collapsed(&t, row)) {
                mwi_warn_unavoidable(job, "data-dropped", "collapsed triangles",
                                     "3MF has no place for a triangle of \"%s\" that has no area",
                                     mwi_name_or_empty(t.mesh->name));
            } else {
                count++;
            }
        }
    }
    return count;
}

static void write_object(mwi_3mf_exporter *ex, const solid *s, uint32_t id) {
    mwi_text *text = &ex->text;
    const mwi_3mf_paint *first = s->paints;
    add_index(text, "<object type=\"model\" id=\"", id);
    if (s->meshes->name != NULL) {
        mwi_text_put(text, "\" name=\"");
        mwi_3mf_add_escaped(text, s->meshes->name);
    }
    if (first->group != MW_NONE) {
        add_index(text, "\" pid=\"", first->group);
        add_index(text, "\" pindex=\"", property_index(first, 0));
    }
    mwi_text_put(text, "\">\n<mesh>\n<vertices>\n");
    mwi_output_drain(&ex->model, text);
    mwi_output_rows(&ex->model, s->point_count, format_vertex, s->points);
    mwi_text_put(text, "</vertices>\n<triangles>\n");
    mwi_output_drain(&ex->model, text);
    const uint32_t *point_of_vertex = s->point_of_vertex;
    for (size_t i = 0; i < s->mesh_count; point_of_vertex += s->meshes[i++].vertex_count) {
        const mwi_3mf_paint *paint = &s->paints[i];
        const bool is_own =
            paint->indices == NULL && paint->group == first->group && paint->index == first->index;
        mwi_output_rows(&ex->model, s->meshes[i].primitive_count, format_triangle,
                        &(triangles){&s->meshes[i], point_of_vertex, is_own ? NULL : paint});
    }
    mwi_text_put(text, "</triangles>\n</mesh>\n</object>\n");
}

static void write_objects(mwi_3mf_exporter *ex) {
    const mwi_snapshot_mesh *meshes = ex->snapshot.meshes.items;
    const size_t count = ex->snapshot.meshes.count;
    const bool as_floats = mwi_snapshot_fits_floats(&ex->snapshot);
    for (size_t first = 0, end = 0; first < count && mwi_ok(ex->job); first = end) {
        while (end < count && meshes[end].placement == meshes[first].placement) {
            end++;
        }
        solid s = {meshes + first, ex->paints + first, .mesh_count = end - first};
        if (weld_solid(ex->job, &s, as_floats) && count_triangles(ex->job, &s) > 0) {
            write_object(ex, &s, ++ex->last_id);
        }
        mwi_free(ex->job->ctx, s.points);
        mwi_free(ex->job->ctx, s.point_of_vertex);
    }
}

static void write_model(mwi_3mf_exporter *ex) {
    mwi_text *text = &ex->text;
    mwi_output_open(&ex->model, NULL, 0);
    mwi_text_put(text, DECLARATION "<model unit=\"millimeter\" xml:lang=\"en-US\" xmlns=\"" SCHEMAS
                                   "core/2015/02\" xmlns:m=\"" SCHEMAS "material/2015/02\">\n"
                                   "<metadata name=\"Application\">Meshwright</metadata>\n"
                                   "<resources>\n");
    if (!mwi_3mf_write_paints(ex)) {
        return;
    }
    const uint32_t first_object = ex->last_id + 1;
    write_objects(ex);
    if (ex->last_id < first_object) {
        mwi_set_error(ex->job, MW_ERROR_UNSUPPORTED,
                      "the scene shows no triangles with an area to write as 3MF");
    }
    mwi_text_put(text, "</resources>\n<build>\n");
    for (uint32_t id = first_object; id <= ex->last_id; id++) {
        mwi_text_format(text, "<item objectid=\"%u\"/>\n", (unsigned)id);
    }
    mwi_text_put(text, "</build>\n</model>\n");
    mwi_output_drain(&ex->model, text);
}

static void write_package(mwi_3mf_exporter *ex, mwi_output *output, mw_bytes model) {
    mwi_job *job = ex->job;
    MWI_LIST(mwi_zip_entry) entries = {0};
    MWI_ADD(job, &entries,
            (mwi_zip_entry){"[Content_Types].xml", content_types, sizeof content_types - 1,
                            MWI_ZIP_DEFLATE});
    MWI_ADD(job, &entries,
            (mwi_zip_entry){"_rels/.rels", root_relationships, sizeof root_relationships - 1,
                            MWI_ZIP_DEFLATE});
    MWI_ADD(job, &entries,
            (mwi_zip_entry){"3D/3dmodel.model", model.data, model.size, MWI_ZIP_DEFLATE});
    mwi_text *text = &ex->text;
    mwi_text_put(text, RELATIONSHIPS);
    for (size_t i = 0; i < ex->images.count; i++) {
        const mwi_3mf_image *image = &ex->images.items[i];
        MWI_ADD(job, &entries,
                (mwi_zip_entry){image->name, image->bytes.data, image->bytes.size, MWI_ZIP_STORE});
        mwi_text_format(text,
                        "<Relationship Id=\"texture%zu\" Target=\"/%s\" Type=\"" SCHEMAS
                        "2013/01/3dtexture\"/>\n",
                        i, image->name);
    }
    mwi_text_put(text, "</Relationships>\n");
    if (ex->images.count > 0) {
        MWI_ADD(job, &entries,
                (mwi_zip_entry){"3D/_rels/3dmodel.model.rels", text->bytes.items, text->bytes.count,
                                MWI_ZIP_DEFLATE});
    }
    if (mwi_ok(job)) {
        mwi_zip_write(output, entries.items, entries.count);
    }
    mwi_free(job->ctx, entries.items);
}

bool mwi_3mf_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    static const mwi_format_features features = {
        .name = "3MF", .uvs = true, .colors = true, .materials = true, .objects = true};
    mwi_job *job = output->job;
    mw_save_opts frame = *opts;
    frame.z_up = true;
    frame.unit = MW_UNIT_MILLIMETRES;
    mwi_3mf_exporter ex = {job, scene, mwi_output_begin(job, NULL), .text = mwi_text_begin(job)};
    if (mwi_snapshot_create(job, scene, &features, &frame, &ex.snapshot)) {
        write_model(&ex);
    }
    mw_bytes model = {0};
    if (mwi_output_end(&ex.model, &model)) {
        write_package(&ex, output, model);
    }
    mwi_free(job->ctx, model.data);
    mwi_3mf_free_paints(&ex);
    mwi_snapshot_free(job->ctx, &ex.snapshot);
    mwi_text_free(&ex.text);
    return mwi_ok(job);
}
