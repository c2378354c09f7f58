/* An object's mesh as a geometry. Plain, coloured and textured triangles are built apart, so that
 * each part has only the attributes that it uses. */
#include "formats/3mf/importer.h"
#include "formats/plain_model.h"

/* The triangles of one shading. */
typedef struct batch {
    MWI_LIST(uint32_t) corners;
    MWI_LIST(uint32_t) groups;
    MWI_LIST(double) values;
    MWI_LIST(mw_index) materials; /* of each group */
    mwi_map group_of_material;
} batch;

static const size_t value_widths[] = {
    [MWI_3MF_PLAIN] = 0, [MWI_3MF_COLORED] = 3, [MWI_3MF_TEXTURED] = 2};

static void add_triangle(mwi_job *job, batch *b, const uint32_t *corners,
                         const mwi_3mf_look *look) {
    mw_index group = mwi_map_get(&b->group_of_material, look->material);
    if (group == MW_NONE) {
        group = (mw_index)b->materials.count;
        MWI_ADD(job, &b->materials, look->material);
        mwi_map_set(job, &b->group_of_material, look->material, group);
    }
    MWI_ADD(job, &b->groups, group);
    const size_t width = value_widths[look->shading];
    uint32_t *added = MWI_EXTEND(job, &b->corners, 3);
    double *values = width > 0 ? MWI_EXTEND(job, &b->values, 3 * width) : NULL;
    for (size_t k = 0; added != NULL && k < 3; k++) {
        added[k] = corners[k];
        if (values != NULL) {
            memcpy(values + k * width, look->values[k], width * sizeof *values);
        }
    }
}

/* What a triangle leaves unstated is its object's, or else its first corner's. */
static mwi_3mf_property property_of(const mwi_3mf_rows *triangles, size_t index,
                                    const mwi_3mf_property *of_object) {
    if (index >= triangles->properties.count) {
        return *of_object;
    }
    mwi_3mf_property own = triangles->properties.items[index];
    if (own.indices[0] == MW_NONE) {
        return *of_object;
    }
    own.group = own.group != MW_NONE ? own.group : of_object->group;
    for (size_t k = 1; k < 3; k++) {
        own.indices[k] = own.indices[k] != MW_NONE ? own.indices[k] : own.indices[0];
    }
    return own;
}

/* The first triangle from `index` on that is not in one of PrusaSlicer's modifiers. It lists its
 * volumes in the order of their triangles. */
static size_t skip_modifiers(mwi_3mf_importer *im, mwi_xml **volume, size_t index) {
    for (; *volume != NULL && mwi_3mf_index(*volume, "firstid") <= index;
         *volume = mwi_xml_seek((*volume)->next, "volume")) {
        const uint32_t last = mwi_3mf_index(*volume, "lastid");
        if (last != MW_NONE && last >= index && mwi_3mf_is_modifier(im, *volume)) {
            index = (size_t)last + 1;
        }
    }
    return index;
}

static void sort_triangles(mwi_3mf_importer *im, const mwi_3mf_part *model, const mwi_xml *mesh,
                           const mwi_xml *settings, batch *batches) {
    const mwi_3mf_rows *triangles = mwi_3mf_rows_of(mwi_xml_child(mesh, "triangles"));
    const uint32_t stated = mwi_3mf_index(mesh->parent, "pindex");
    const uint32_t first = stated != MW_NONE ? stated : 0;
    const mwi_3mf_property of_object = {mwi_3mf_index(mesh->parent, "pid"), {first, first, first}};
    mwi_3mf_property last = {.group = MW_NONE};
    mwi_3mf_look look = {.material = MW_NONE};
    mwi_xml *volume = mwi_xml_child(settings, "volume");
    for (size_t i = 0; (i = skip_modifiers(im, &volume, i)) < triangles->count && mwi_ok(im->job);
         i++) {
        const mwi_3mf_property property = property_of(triangles, i, &of_object);
        if (memcmp(&property, &last, sizeof last) != 0) {
            look = mwi_3mf_look_of(im, model, &property);
            last = property;
        }
        add_triangle(im->job, &batches[look.shading], triangles->indices.items + 3 * i, &look);
    }
}

static void build(mwi_3mf_importer *im, const mwi_3mf_part *model, const mwi_3mf_rows *vertices,
                  const batch *b, mwi_3mf_shading shading, mw_geometry *geometry) {
    const size_t count = b->groups.count;
    uint32_t *starts = mwi_alloc(im->job, count + 1, sizeof *starts);
    if (starts == NULL) {
        return;
    }
    for (size_t i = 0; i <= count; i++) {
        starts[i] = (uint32_t)(3 * i);
    }
    const double unit = model->unit;
    const mwi_layer layer = {shading == MWI_3MF_COLORED ? MW_COLOR : MW_UV, MWI_PER_CORNER,
                             (uint32_t)value_widths[shading], b->values.items,
                             .value_count = 3 * count};
    const mwi_polygons polygons = {
        .points = vertices->numbers.items,
        .point_count = vertices->count,
        .corners = b->corners.items,
        .face_starts = starts,
        .face_count = count,
        .face_groups = b->materials.count > 1 ? b->groups.items : NULL,
        .group_count = b->materials.count,
        .layers = &layer,
        .layer_count = shading != MWI_3MF_PLAIN,
        .matrix = {{unit, 0, 0, 0, 0, 0, -unit, 0, 0, unit, 0, 0, 0, 0, 0, 1}},
        .v_up = true};
    mwi_plain_add_parts(im->job, im->scene, geometry, &polygons, b->materials.items,
                        b->materials.count);
    mwi_free(im->job->ctx, starts);
}

mw_index mwi_3mf_add_geometry(mwi_3mf_importer *im, const mwi_3mf_part *model, const mwi_xml *mesh,
                              const mwi_xml *settings, const char *name) {
    mwi_job *job = im->job;
    batch batches[MWI_COUNT(value_widths)] = {0};
    sort_triangles(im, model, mesh, settings, batches);
    const mwi_3mf_rows *vertices = mwi_3mf_rows_of(mwi_xml_child(mesh, "vertices"));
    mw_geometry *geometry = NULL;
    for (size_t i = 0; i < MWI_COUNT(batches); i++) {
        batch *b = &batches[i];
        if (b->groups.count > 0 && mwi_ok(job) &&
            (geometry != NULL || (geometry = MWI_PUSH(job, &im->scene->geometries)) != NULL)) {
            geometry->name = name;
            build(im, model, vertices, b, (mwi_3mf_shading)i, geometry);
        }
        mwi_free(job->ctx, b->corners.items);
        mwi_free(job->ctx, b->groups.items);
        mwi_free(job->ctx, b->values.items);
        mwi_free(job->ctx, b->materials.items);
        mwi_map_free(job->ctx, &b->group_of_material);
    }
    return geometry != NULL ? (mw_index)im->scene->geometries.count - 1 : MW_NONE;
}
